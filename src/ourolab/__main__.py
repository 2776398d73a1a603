"""The `ourolab` command."""

import sys


def main() -> None:
    try:
        import click

        from ourolab.archive.command import archive
        from ourolab.bench.builds import builds
        from ourolab.bench.calls import calls
        from ourolab.bench.command import bench
        from ourolab.bench.jobs import jobs
        from ourolab.bisect.command import bisect
        from ourolab.coverage import coverage
        from ourolab.debugging.command import debug
        from ourolab.fuzz.command import fuzz
        from ourolab.fuzz.headers.command import fuzz_headers
        from ourolab.linux.command import linux
        from ourolab.reduce import reduce
        from ourolab.suites.command import test
    except ModuleNotFoundError as error:
        sys.exit(f"ourolab: {error.name} is missing. In ourocc's folder: pip install '.[lab]'")
    if sys.argv[1:3] == ["test", "linux"]:  # a suite with options of its own
        linux(sys.argv[3:], prog_name="ourolab test linux")
    lab = click.Group(
        "ourolab",
        [
            archive,
            bench,
            bisect,
            builds,
            calls,
            coverage,
            debug,
            fuzz,
            fuzz_headers,
            jobs,
            reduce,
            test,
        ],
        help="Test and time C compilers.",
    )
    lab(prog_name="ourolab")


if __name__ == "__main__":
    main()
