"""The `ourocc-strip` command."""

from functools import partial
from typing import Final

from ourocc.binutils.model import ToolError
from ourocc.binutils.request import Request
from ourocc.binutils.stripping import LEVELS
from ourocc.driver.tools.copier import SHARED_OPTIONS, prepare, rewrite
from ourocc.driver.tools.utility import Utility

_OPTIONS: Final = """\
-o --output=FILE | write this, and leave the input alone
-s --strip-all | remove all symbols and relocations (the default)
-g -S -d --strip-debug | remove debugging sections
"""


def main(arguments: list[str]) -> int:
    utility = Utility("strip", "file...", _OPTIONS + SHARED_OPTIONS)
    return utility.run(arguments, partial(_run, utility))


def _run(utility: Utility, request: Request, paths: list[str]) -> None:
    if not paths or (request.has("output") and len(paths) > 1):
        raise ToolError("-o takes one input" if paths else "no file is named")
    if not request.choice(LEVELS + " discard-all discard-locals strip-symbol"):
        request.given.append(("strip-all", ""))
    prepare(request)
    for path in paths:
        utility.attempt(
            path, partial(rewrite, utility, request, path, request.last("output", path))
        )
