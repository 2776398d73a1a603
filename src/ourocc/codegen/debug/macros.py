"""Writes .debug_macro, for -g3."""

from __future__ import annotations

from typing import TYPE_CHECKING

from librt.strings import BytesWriter

from ourocc.codegen.debug.sections import Relocated, Sections
from ourocc.dwarf import constants as dw
from ourocc.dwarf.leb128 import write_unsigned

if TYPE_CHECKING:
    from collections.abc import Callable


def write_macros(
    events: list[tuple[int, int, str]], sections: Sections, file_number: Callable[[str], int]
) -> Relocated:
    """Each event is one of DWARF's operations, a line, and a definition, a name or a path."""
    out = BytesWriter()
    for operation, line, text in events:
        write_unsigned(out, operation)
        if operation != dw.MACRO_END_FILE:
            write_unsigned(out, line)
        if operation == dw.MACRO_START_FILE:
            write_unsigned(out, file_number(text))
        elif operation != dw.MACRO_END_FILE:
            out.write(text.encode("utf-8", "surrogateescape").replace(b"\0", b" ") + b"\0")
    lines, streamer = sections.start_of(".debug_line"), sections.streamer
    start = sections.start_of(".debug_macro")
    streamer.data(bytes([max(sections.version, 4), 0, dw.MACRO_HAS_LINE_TABLE]))
    streamer.address(4, lines)
    streamer.data(out.getvalue() + b"\0")
    return Relocated(dw.FORM_SEC_OFFSET, 4, start)
