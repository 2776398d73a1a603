"""The `ourocc-ranlib` command."""

from ourocc.driver.files import say
from ourocc.driver.tools import archiver


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["--version"], ["-v"], ["-V"]):
        return archiver.main(["--version"])
    paths = [argument for argument in arguments if argument not in ("-D", "-t")]
    if not paths or any([path.startswith("-") for path in paths]):
        say(2, "Usage: ourocc-ranlib [-D] archive...\n")
        return 0 if arguments == ["--help"] else 1
    return max([archiver.main(["s", path]) for path in paths])
