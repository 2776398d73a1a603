"""The `ourolab` command."""

import sys


def main() -> None:
    try:
        import click

        from ourolab.bench.command import bench
        from ourolab.bench.jobs import jobs
        from ourolab.bisect.command import bisect
        from ourolab.reduce import reduce
        from ourolab.suites.command import test
    except ModuleNotFoundError as error:
        sys.exit(f"ourolab: {error.name} is missing. In ourocc's folder: pip install '.[lab]'")
    lab = click.Group(
        "ourolab", [bench, bisect, jobs, reduce, test], help="Test and time C compilers."
    )
    lab(prog_name="ourolab")


if __name__ == "__main__":
    main()
