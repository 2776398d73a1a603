"""Directives for call frames and line tables."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from ourocc.asm.frames import OMITTED
from ourocc.asm.lines import RESETS_VIEW
from ourocc.asm.scanner import END, Scanner, is_digit
from ourocc.asm.sections import AssemblyError, Label
from ourocc.asm.streamer import (
    BASIC_BLOCK,
    CFI_DIRECTIVES,
    EPILOGUE_BEGIN,
    IS_STATEMENT,
    PROLOGUE_END,
)

if TYPE_CHECKING:
    from ourocc.asm.parser import Parser

_OPERATIONS: Final = {
    f".cfi_{CFI_DIRECTIVES[number][0]}": number for number in range(len(CFI_DIRECTIVES))
}
_ROW_FLAGS: Final = {
    "prologue_end": PROLOGUE_END,
    "epilogue_begin": EPILOGUE_BEGIN,
    "basic_block": BASIC_BLOCK,
}


def run(parser: Parser, name: str, scanner: Scanner) -> bool:
    if name == ".loc":
        _location(parser, scanner)
    elif name == ".file":
        _file(parser, scanner)
    else:
        return name.startswith(".cfi_") and _call_frame(parser, name, scanner)
    return True


def _call_frame(parser: Parser, name: str, scanner: Scanner) -> bool:
    streamer = parser.streamer
    if name == ".cfi_startproc":
        word = scanner.word()
        if word not in ("", "simple"):
            raise AssemblyError(f"unexpected '{word}' after '.cfi_startproc'")
        streamer.start_frame(word == "simple")
    elif name in _OPERATIONS:
        operation = _OPERATIONS[name]
        takes = CFI_DIRECTIVES[operation][1]
        register = _register(parser, scanner) if takes.startswith("r") else 0
        offset: i64 = 0
        if len(takes) == 2:
            scanner.expect(",")
        if takes != "r" and takes != "":
            offset = _register(parser, scanner) if takes == "rr" else scanner.integer()
        streamer.cfi(operation, register, offset)
        while takes == "r" and scanner.take(","):
            streamer.cfi(operation, _register(parser, scanner))
    elif name == ".cfi_escape":
        content = [scanner.constant() & 0xFF]
        while scanner.take(","):
            content.append(scanner.constant() & 0xFF)
        streamer.cfi_escape(bytes(content))
    elif name == ".cfi_signal_frame":
        streamer.frame().is_signal_frame = True
    elif name == ".cfi_return_column":
        streamer.frame().return_register = _register(parser, scanner)
    elif name == ".cfi_personality" or name == ".cfi_lsda":
        frame = streamer.frame()
        encoding = scanner.integer()
        label: Label | None = None
        if encoding != OMITTED:
            if encoding & ~0x9F or encoding & 7 not in (0, 2, 3, 4):
                raise AssemblyError(f"pointer encoding {hex(encoding)} is not supported")
            scanner.expect(",")
            label = scanner.label()
        if name == ".cfi_lsda":
            frame.handler_data, frame.handler_encoding = label, encoding
        else:
            frame.personality, frame.personality_encoding = label, encoding
    elif name == ".cfi_sections":
        names = scanner.rest().replace(",", " ").split()
        for section in names:
            if section not in (".eh_frame", ".debug_frame"):
                raise AssemblyError(f"call frames cannot be written to '{section}'")
        streamer.cfi_sections(".eh_frame" in names, ".debug_frame" in names)
    else:
        return False
    return True


def _register(parser: Parser, scanner: Scanner) -> i64:
    number = parser.syntax.dwarf_register(scanner)
    if number < 0:
        number = scanner.integer()
    if number < 0:
        raise AssemblyError("a register's number cannot be negative")
    return number


def _file(parser: Parser, scanner: Scanner) -> None:
    streamer = parser.streamer
    if scanner.peek() == ord('"'):
        streamer.unit_name(scanner.string_text())
        return
    number = _natural(scanner)
    directory, path = "", scanner.string_text()
    if scanner.peek() == ord('"'):
        directory, path = path, scanner.string_text()
    if scanner.peek() != END and scanner.word() == "md5":
        scanner.constant()  # a checksum is optional in the table
    if parser.marks_lines:  # the source describes its own lines
        parser.marks_lines = False
        streamer.lines.files.clear()
        streamer.lines.rows.clear()
    streamer.source_file(number, path, directory)


def _natural(scanner: Scanner) -> i64:
    number = scanner.integer()
    if number < 0:
        raise AssemblyError("expected a number that is not negative")
    return number


def _location(parser: Parser, scanner: Scanner) -> None:
    streamer = parser.streamer
    file = _natural(scanner)
    line = _natural(scanner)
    column = _natural(scanner) if is_digit(scanner.peek()) else 0
    if file not in streamer.lines.files:
        raise AssemblyError(f"file number {file} has no '.file' directive")
    row = streamer.lines.add_row(streamer.out, file, line, column, 0)
    while scanner.peek() != END:
        word = scanner.word()
        if word == "view":
            if scanner.take("-") or is_digit(scanner.peek()):
                is_reset = scanner.text[scanner.index - 1] == "-"
                row.flags |= RESETS_VIEW if scanner.integer() == 0 and is_reset else 0
            else:
                row.view = scanner.label()
        elif word == "is_stmt":
            parser.line_flags = IS_STATEMENT if scanner.integer() else 0
        elif word == "discriminator":
            row.discriminator = _natural(scanner)
        elif word in _ROW_FLAGS:
            row.flags |= _ROW_FLAGS[word]
        elif word != "isa" or scanner.integer() != 0:
            raise AssemblyError(f"unknown or unsupported '.loc' option '{word}'")
    row.flags |= parser.line_flags


def mark_line(parser: Parser) -> None:
    """For -g: a row for the instruction that is about to be assembled."""
    streamer = parser.streamer
    if not streamer.is_in_code():
        return
    location = streamer.diagnostics.sources.locate(streamer.out.source)
    number = parser.marked_files.get(location.path)
    if number is None:
        number = parser.marked_files[location.path] = len(parser.marked_files) + 1
        if number == 1:
            streamer.source_file(0, location.path, os.getcwd())
        streamer.source_file(number, location.path)
    streamer.source_line(number, max(0, location.line), 0)
