"""The `ourocc-ld` command."""

import os
from typing import Final

from ourocc.base import deferral
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.driver.files import describe, is_same_file, say, write_output, write_pieces
from ourocc.link.loader import Supplier
from ourocc.link.main import Result, link

_finished: Final[list[Result]] = []  # a command ends sooner if it frees nothing


def run_linker(arguments: list[str], supplier: Supplier) -> tuple[bool, Result]:
    """Link, show the messages, and write every file but the output itself."""
    diagnostics = Diagnostics(Sources())
    result = link(arguments, diagnostics, supplier)
    if not deferral.current:
        _finished.append(result)
    for output in [result.path, *[path for path, _ in result.other_files]]:
        for path in result.inputs if os.path.isfile(output) else []:
            if is_same_file(output, path):
                diagnostics.error(0, f"input file '{path}' is the same as the output file")
                result.pieces, result.other_files = [], []
    say(1, result.printed)
    say(2, render(diagnostics))
    for path, content in result.other_files:
        write_output(path, content)
    return bool(result.pieces) or not diagnostics.error_count, result


def main(arguments: list[str]) -> int:
    try:
        succeeded, result = run_linker(arguments, Supplier())
        if result.pieces:
            write_pieces(result.path, result.pieces, 0o777 if result.is_executable else 0o666)
    except OSError as error:
        say(2, f"ourocc: error: {describe(error)}\n")
        return 1
    return 0 if succeeded else 1
