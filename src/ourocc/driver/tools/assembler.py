"""The `ourocc-as` command."""

import os
import sys
from typing import Final

from ourocc.asm.object_streamer import ObjectStreamer
from ourocc.asm.options import INSTRUCTIONS_BANNER, VERSION_BANNER, Options
from ourocc.asm.sections import AssemblyError
from ourocc.base import deferral
from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.driver.files import describe, is_same_file, say, write_output
from ourocc.driver.system import canonical_triple
from ourocc.targets.platform import load

_USAGE: Final = """\
Usage: ourocc-as [options] [file...]
  -o FILE               the object to write (a.out)
  --32, --64            for i686 or x86-64
  --target=TRIPLE       for another target than the host
  -I DIR                look here for .include and .incbin
  --defsym NAME=VALUE   define a symbol
  -g, --gdwarf-N        make a line table for the source
  -W, --fatal-warnings  hide warnings, or make them errors
  --noexecstack, --execstack
  --version, --help
"""


def main(arguments: list[str]) -> int:
    diagnostics = Diagnostics(Sources())
    try:
        _assemble(Options(arguments, True), diagnostics)
    except (AssemblyError, CompileError) as error:
        diagnostics.error(0, str(error))
    except OSError as failure:
        diagnostics.error(0, describe(failure))
    say(2, render(diagnostics))
    return 1 if diagnostics.error_count else 0


def _assemble(options: Options, diagnostics: Diagnostics) -> None:
    if options.shows_version or options.shows_help:
        say(1, _USAGE if options.shows_help else VERSION_BANNER + "\n")
        return
    if options.announces_version:
        say(2, INSTRUCTIONS_BANNER + "\n")
    target = options.target or os.uname().machine
    if options.bits and (not options.target or "86" in options.target):
        target = "i686" if options.bits == 32 else "x86_64"
    streamer = load(canonical_triple(target) or target).new_streamer(diagnostics, False, options)
    assert isinstance(streamer, ObjectStreamer)
    output = options.output or "a.out"
    for path in options.inputs or ["-"]:
        if is_same_file(output, path):
            raise AssemblyError(f"input file '{path}' is the same as the output file")
        if path == "-":
            deferral.prepare_input(sys.maxsize)
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            streamer.assemble_file("<stdin>" if path == "-" else path, file.read())
    content = streamer.finish()
    if not diagnostics.error_count:
        write_output(output, content)
