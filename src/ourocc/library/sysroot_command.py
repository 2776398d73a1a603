"""`ourocc-sysroot`: fetches a glibc from conda-forge. rattler checks and unpacks its packages."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from ourocc import __version__
from ourocc.driver.sysroots import FETCHABLE, folder_of_sysroots, installed_sysroots, version_of

_EXAMPLE = "x86_64-linux-gnu.2.17"


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("ourocc-sysroot", description="Keep C libraries for --target.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for command, purpose in [("add", "fetch one"), ("remove", "delete one")]:
        commands.add_parser(command, help=purpose).add_argument("name", type=_name, help=_EXAMPLE)
    commands.add_parser("list", help="name those that are here")
    try:
        chosen = parser.parse_args(arguments)
        if chosen.command == "list":
            print("".join(name + "\n" for name in installed_sysroots()), end="")
        elif chosen.command == "add":
            _add(chosen.name)
        elif chosen.name in installed_sysroots():
            shutil.rmtree(Path(folder_of_sysroots(), chosen.name))
        else:
            raise OSError(f"{chosen.name} is not installed")
    except SystemExit as ending:
        return int(ending.code or 0)
    except OSError as error:
        print(f"ourocc-sysroot: error: {error}", file=sys.stderr)
        return 1
    finally:
        sys.stdout.flush()
    return 0


def _name(text: str) -> str:
    if not version_of(text):
        triples = " or ".join(FETCHABLE)
        raise argparse.ArgumentTypeError(f"give {triples} and a version of glibc, as in {_EXAMPLE}")
    return text


def _add(name: str) -> None:
    """It takes its place whole, or not at all."""
    place = Path(folder_of_sysroots(), name)
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=place.parent) as scratch:
            asyncio.run(_fetch(name, Path(scratch)))
            [tree] = Path(scratch).glob("prefix/*-conda-linux-gnu/sysroot")
            tree.rename(place)
    print(f"{name} is in {place}; use it with --target={name}")


async def _fetch(name: str, scratch: Path) -> None:
    try:
        import rattler
    except ImportError:
        raise OSError("fetching needs an extra: pip install 'ourocc[sysroots]'") from None
    machine, version = name.partition("-")[0].removeprefix("x86_"), name.partition(".")[2]
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [f"sysroot_linux-{machine} =={version}"],
            gateway=rattler.Gateway(scratch / "index"),
            platforms=["noarch"],
        )
        await rattler.install(
            records,
            scratch / "prefix",
            cache_dir=scratch / "packages",
            execute_link_scripts=False,
            show_progress=False,
        )
    except Exception as error:  # rattler's have no class in common
        raise OSError(f"cannot fetch {name}: {error}") from None
