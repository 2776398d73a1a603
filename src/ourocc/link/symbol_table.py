"""The output's symbols."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf import records
from ourocc.elf.records import StringTable, SymbolTable, unsigned
from ourocc.link.model import (
    CANONICAL,
    COMMON,
    COPIED,
    DEFINED,
    LOCALIZED,
    REFERENCED,
    RELOCATED,
    REQUIRED,
    UNDEFINED,
    OutputSection,
    Symbol,
)
from ourocc.link.state import Link


@final
class SymbolWriter:
    def __init__(self, link: Link, table: SymbolTable) -> None:
        self.link = link
        self.table = table
        self.neighbours: dict[OutputSection, int] = {}

    def reference_binding(self, symbol: Symbol) -> i64:
        return elf.STB_GLOBAL if symbol.flags & REQUIRED else elf.STB_WEAK

    def add(self, symbol: Symbol, name: i64, binding: i64) -> i64:
        tables = self.link.tables
        chunk = symbol.section
        kind, size = symbol.kind, symbol.size
        value = tables.address_of(symbol)
        index: i64 = records.ABSOLUTE
        if symbol.flags & CANONICAL and symbol.state == DEFINED:  # an indirect function
            chunk, kind = tables.plt, elf.STT_FUNC
        output = None if chunk is None else chunk.output
        if output is not None:
            index = output.index or self.neighbour(output)
            if kind == elf.STT_TLS and not self.link.options.is_relocatable:
                value -= tables.block.address
        elif symbol.state == COMMON:
            index = records.COMMON
        elif symbol.state != DEFINED:
            index, size = elf.SHN_UNDEF, 0
        return self.table.add(name, binding << 4 | kind, symbol.other, index, value, size)

    def neighbour(self, empty: OutputSection) -> i64:
        """A symbol of a section that was left out moves to the nearest that is there."""
        index = self.neighbours.get(empty)
        if index is None:
            alike = [
                each for each in self.link.outputs if each.takes_memory() == empty.is_allocated()
            ]
            before = [each for each in alike if unsigned(each.address) <= unsigned(empty.address)]
            before.sort(key=lambda section: unsigned(section.address))
            index = before[-1].index if before else alike[0].index if alike else records.ABSOLUTE
            self.neighbours[empty] = index
        return index

    def add_named(self, symbol: Symbol, binding: i64) -> None:
        symbol.index = self.add(symbol, self.table.names.append(symbol.name), binding)


def write_symbols(link: Link) -> SymbolTable:
    options = link.options
    table = SymbolTable(link.machine.format, StringTable())
    writer = SymbolWriter(link, table)
    if options.keeps_relocations:
        for section in link.outputs:
            section.symbol_index = table.add(
                0, elf.STT_SECTION, 0, section.index, section.address, 0
            )
    keeps_locals = not options.on("discard-all")
    keeps_temporaries = options.on("discard-none")
    for file in link.objects:
        for index in range(1, file.first_global):
            symbol = file.symbols[index]
            if symbol.kind == elf.STT_SECTION or not _is_present(symbol):
                continue
            is_temporary = not symbol.name or symbol.name.startswith(b".L")
            if symbol.flags & RELOCATED or (
                keeps_locals and (keeps_temporaries or not is_temporary)
            ):
                writer.add_named(symbol, elf.STB_LOCAL)

    exposed: list[Symbol] = []
    has_hidden = False
    for symbol in link.symbols.all:
        if not (symbol.flags & REFERENCED and _is_present(symbol)):
            continue
        is_hidden = symbol.flags & LOCALIZED or symbol.other & 3 in (
            elf.STV_HIDDEN,
            elf.STV_INTERNAL,
        )
        if not is_hidden or symbol.state != DEFINED or options.is_relocatable:
            exposed.append(symbol)
        elif keeps_locals or symbol.flags & RELOCATED:
            if not has_hidden:  # so that these do not seem to be the last file's
                table.add(0, elf.STT_FILE, 0, records.ABSOLUTE, 0, 0)
                has_hidden = True
            writer.add_named(symbol, elf.STB_LOCAL)
    for symbol in exposed:
        if symbol.state >= COMMON or symbol.flags & COPIED:
            writer.add_named(symbol, symbol.binding)
        elif (
            symbol.slots is not None
            or symbol.flags & RELOCATED
            or options.is_relocatable
            or (symbol.state == UNDEFINED and not symbol.flags & REQUIRED and link.is_dynamic)
        ):
            writer.add_named(symbol, writer.reference_binding(symbol))
    return table


def _is_present(symbol: Symbol) -> bool:
    section = symbol.section
    return section is None or section.is_live
