"""The `ourocc-size` command."""

from functools import partial
from typing import Final

from ourocc.binutils.request import Request
from ourocc.binutils.sizes import Sizer
from ourocc.driver.files import say
from ourocc.driver.tools.utility import Utility
from ourocc.link.options import read_file

_OPTIONS: Final = """\
--format=FORMAT | berkeley, sysv or gnu
-A | as --format=sysv
-B | as --format=berkeley
-G | as --format=gnu
--radix=RADIX | 8, 10 or 16
-d | as --radix=10
-o | as --radix=8
-x | as --radix=16
-t --totals | end with the sums
--common | count common symbols
-h | as --help
-v | as --version
"""


def main(arguments: list[str]) -> int:
    utility = Utility("size", "[file...]", _OPTIONS)
    return utility.run(arguments, partial(_run, utility))


def _run(utility: Utility, request: Request, paths: list[str]) -> None:
    sizer = Sizer(request)
    for path in paths or ["a.out"]:
        utility.attempt(path, partial(_measure, utility, sizer, path))
    if request.has("totals"):
        say(1, sizer.grand_total())


def _measure(utility: Utility, sizer: Sizer, path: str) -> None:
    utility.show_objects(
        path,
        read_file(path),
        False,
        lambda image, archive, name: say(1, sizer.lines(image, archive, name)),
    )
