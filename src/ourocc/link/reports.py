"""Faults among symbols, and places as a person would name them."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.dwarf.line_reader import LineReader, Relocated
from ourocc.elf import constants as elf
from ourocc.elf.libraries import gnu_hash
from ourocc.elf.reader import string_at
from ourocc.elf.records import decode_name, encode_name
from ourocc.link.inputs import ObjectFile, SharedFile, relocations_of
from ourocc.link.model import (
    DEFINED,
    LOCALIZED,
    UNDEFINED,
    VERSION_HIDDEN,
    InputSection,
    LinkError,
    Relocation,
    Symbol,
)
from ourocc.link.state import Link


@final
class LineFields(Relocated):
    def __init__(self, relocations: list[Relocation], section: InputSection) -> None:
        self.fields = {int(relocation.offset): relocation for relocation in relocations[::-1]}
        self.section = section

    def address(self, at: i64) -> int | None:
        field = self.fields.get(at)
        if field is None or field.symbol.section is not self.section:
            return None
        return field.symbol.value + field.addend

    def string(self, at: i64) -> bytes:
        field = self.fields[at]
        home = field.symbol.section
        return b"" if home is None else string_at(home.content(), field.symbol.value + field.addend)


@final
class Places:
    def __init__(self, link: Link) -> None:
        self.link = link

    def describe(self, section: InputSection, offset: i64) -> str:
        """As `main.c:3: main.o: in function 'main'`, with whichever parts are known."""
        file = section.file
        if not isinstance(file, ObjectFile):
            return f"{section.name}+{hex(offset)}"
        text = f"{file.describe()}:({section.name}+{hex(offset)})"
        for symbol in file.symbols:
            if symbol.section is section and symbol.value <= offset < symbol.value + symbol.size:
                kind = "function " if symbol.kind == elf.STT_FUNC else ""
                text = f"{file.describe()}: in {kind}'{symbol.describe()}'"
        line = self.source_line(file, section, offset)
        return f"{line}: {text}" if line else text

    def source_line(self, file: ObjectFile, section: InputSection, offset: i64) -> str:
        for table in file.sections:
            if table.name == ".debug_line":
                try:
                    fields = LineFields(relocations_of(table, self.link.machine), section)
                    return LineReader(table.content(), fields).find(offset)
                except (LookupError, ArithmeticError, ValueError, LinkError):
                    pass  # the fault is worth reporting without its line
        return ""

    def definition(self, symbol: Symbol) -> str:
        section, file = symbol.section, symbol.file
        if not isinstance(file, ObjectFile):
            return "the linker script" if file is None else file.describe()
        line = (
            self.source_line(file, section, symbol.value)
            if isinstance(section, InputSection)
            else ""
        )
        return f"{line}: {file.describe()}" if line else file.describe()


def check_symbols(link: Link) -> None:
    options = link.options
    places = Places(link)
    if not options.on("allow-multiple-definition"):
        for winner, loser in link.symbols.duplicates:
            if loser.section is None or loser.section.is_live:
                link.error(
                    f"{places.definition(loser)}: multiple definition of '{winner.describe()}'"
                )
                link.diagnostics.note(0, f"{places.definition(winner)}: first defined here")
    if options.on("warn-common"):
        for symbol, file in link.symbols.commons_met:
            link.warn(f"{file.describe()}: '{symbol.describe()}' is merged with a common symbol")
    for name in options.values["require-defined"]:
        if link.symbols.require(name).state == UNDEFINED:
            link.recall_libraries([link.symbols.require(name)])
            link.error(f"required symbol '{name}' is not defined")
    for name in options.values["trace-symbol"]:
        traced = link.symbols.intern(encode_name(name))
        for user in [*link.objects, *link.libraries]:
            if traced in user.symbols or (isinstance(user, SharedFile) and traced in user.required):
                is_owner = traced.file is user and traced.state != UNDEFINED
                link.diagnostics.note(
                    0,
                    f"{user.describe()}: {'definition of' if is_owner else 'reference to'} {name}",
                )
    _check_libraries(link)


def _check_libraries(link: Link) -> None:
    if not link.options.checks_libraries:
        return
    everything = link.symbols.libraries
    faults: list[str] = []
    missing: list[Symbol] = []
    for library in everything:
        for symbol in library.required:
            is_hidden = symbol.state == DEFINED and (
                symbol.other & 3 in (elf.STV_HIDDEN, elf.STV_INTERNAL)
                or symbol.flags & LOCALIZED != 0
            )
            if symbol.state == UNDEFINED or is_hidden:
                if not any([_has_plain(each, symbol.name) for each in everything]):
                    what = "hidden symbol " if is_hidden else ""
                    missing.append(symbol)
                    faults.append(
                        f"{library.name}: undefined reference to {what}'{symbol.describe()}'"
                    )
        for symbol, version in library.versioned:
            if symbol.state != DEFINED and not _has_version(everything, symbol.name, version):
                name = decode_name(symbol.name + b"@" + version)
                faults.append(f"{library.name}: undefined reference to '{name}'")
    link.recall_libraries(missing)
    for fault in faults:
        link.report_undefined(fault)


def _has_plain(library: SharedFile, name: bytes) -> bool:
    """Without a version, the loader finds a name's default, or else its library's first."""
    for index in library.find(name, gnu_hash(name)) or []:
        if library.version_of(index) <= VERSION_HIDDEN | 2:
            return True
    return False


def _has_version(libraries: list[SharedFile], name: bytes, version: bytes) -> bool:
    for library in libraries[::-1]:  # what a library needs tends to come after it
        if library.find_version(name, version):
            return True
    return False
