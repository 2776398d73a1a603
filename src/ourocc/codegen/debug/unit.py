"""The debugging information of one compilation unit."""

import os
from typing import final

from mypy_extensions import i64

from ourocc import __version__
from ourocc.base.source import POSITION_MASK
from ourocc.codegen.debug.macros import write_macros
from ourocc.codegen.debug.sections import Relocated, Sections, Span
from ourocc.codegen.output import Output
from ourocc.codegen.target import Target
from ourocc.dwarf import constants as dw
from ourocc.dwarf.dialects import Dialect
from ourocc.ir.debug import Entry, SourceBlock, SourceFunction, SourceUnit, SourceVariable
from ourocc.ir.symbols import ELSEWHERE, THREAD_LOCAL, Symbol


@final
class DebugUnit:
    def __init__(self, source: SourceUnit, path: str, target: Target, output: Output) -> None:
        self.source = source
        self.entry = source.entry
        self.target = target
        self.output = output
        self.sources = output.diagnostics.sources
        version = output.settings.dwarf_version
        self.linked = Sections(output.streamer, target.word.size, version)  # those of the object
        self.sections = self.linked.split_off() if source.split_path else self.linked
        self.files: dict[str, int] = {}
        self.functions: list[Span] = []
        self.abstract: set[SourceFunction] = set()
        self.dialect = Dialect(version)
        self.calls: list[tuple[Entry, Symbol]] = []
        self.callees: dict[Symbol, Entry] = {}
        self.lengths: dict[SourceVariable, list[Span]] = {}
        self.path = self.mapped(path)
        self.directory = source.directory or self.mapped(os.getcwd())
        if version == 5:  # with no file 0, an assembler writes the older line table
            output.streamer.source_file(0, self.path, self.directory)
        self.file_number(path)
        language = dw.LANG_C11 if version == 5 else dw.LANG_C99
        options = (
            output.settings.recorded_options if output.settings.names_options_in_producer else ""
        )
        self.entry.add(dw.AT_PRODUCER, f"ourocc {__version__} {options}".rstrip()).add(
            dw.AT_LANGUAGE, language
        )

    def mapped(self, path: str) -> str:
        return self.output.settings.recorded_path(path)

    def file_number(self, path: str) -> int:
        if path not in self.files:
            self.files[path] = len(self.files) + 1
            self.output.streamer.source_file(self.files[path], self.mapped(path))
        return self.files[path]

    def add_position(self, entry: Entry, position: i64, file: int, line: int) -> None:
        location = self.sources.locate(position & POSITION_MASK)
        entry.add(file, self.file_number(location.path)).add(line, max(location.line, 0))

    def abstract_entry(self, function: SourceFunction) -> Entry:
        """What every copy of an inlined function refers to."""
        if function not in self.abstract:
            self.abstract.add(function)
            self.entry.children.append(function.entry.add(dw.AT_INLINE, dw.INL_INLINED))
            self.add_abstract_block(function.entry, function.body)
        return function.entry

    def add_abstract_block(self, entry: Entry, block: SourceBlock) -> None:
        entry.children += [
            self.with_static_location(each) for each in block.variables if not each.is_length
        ]
        for inner in block.children:
            self.add_abstract_block(entry.child(dw.TAG_LEXICAL_BLOCK), inner)

    def with_static_location(self, variable: SourceVariable) -> Entry:
        symbol = variable.static
        if symbol is not None and (symbol.data is not None or symbol.has(ELSEWHERE)):
            if not symbol.has(THREAD_LOCAL) or (
                self.target.thread_offset_modifier
                and self.output.streamer.can_locate_thread_locals()
            ):
                variable.entry.add(dw.AT_LOCATION, self.address_of(symbol))
        return variable.entry

    def address_of(self, symbol: Symbol) -> Relocated:
        size = self.target.word.size
        expression = Relocated(dw.FORM_EXPRLOC, size, self.output.label(symbol))
        expression.before = bytes([dw.OP_ADDR])
        if symbol.has(THREAD_LOCAL):
            expression.before = bytes([dw.OP_CONST8U if size == 8 else dw.OP_CONST4U])
            expression.modifier = self.target.thread_offset_modifier
            expression.addend = self.target.thread_offset_bias
            expression.after = bytes([dw.OP_FORM_TLS_ADDRESS])
        return expression

    def callee(self, symbol: Symbol) -> Entry:
        if symbol not in self.callees:
            entry = self.callees[symbol] = self.entry.child(dw.TAG_SUBPROGRAM)
            entry.add(dw.AT_NAME, symbol.name).add(dw.AT_EXTERNAL, True)
            entry.add(dw.AT_DECLARATION, True)
        return self.callees[symbol]

    def finish(self) -> None:
        linked, addresses = self.linked, self.sections.addresses
        skeleton = self.entry if addresses is None else Entry(dw.TAG_SKELETON_UNIT)
        self.entry.add(
            dw.AT_NAME, linked.shared_string(self.path) if addresses is None else self.path
        )
        skeleton.add(dw.AT_COMP_DIR, linked.shared_string(self.directory))
        for site, symbol in self.calls:
            site.add(self.dialect.origin, self.callee(symbol))
        for length, spans in self.lengths.items():
            if spans:
                length.entry.add(dw.AT_LOCATION, spans)
        if self.source.macros:
            self.entry.add(
                self.dialect.macros,
                write_macros(self.source.macros, self.sections, self.file_number),
            )
        self.entry.children += [self.with_static_location(each) for each in self.source.variables]
        if self.functions:
            start = self.functions[0].start
            zero = Relocated(dw.FORM_ADDR, self.target.word.size, start, start)
            skeleton.add(dw.AT_LOW_PC, zero)  # the base of its lists; some readers need one
            skeleton.add(dw.AT_RANGES, linked.ranges(self.functions))
        pending = [self.entry]
        while pending:
            entry = pending.pop()
            pending += entry.children
            if entry.position:
                self.add_position(entry, entry.position, dw.AT_DECL_FILE, dw.AT_DECL_LINE)
        signature = b""
        if addresses is not None:
            skeleton.add(dw.AT_DWO_NAME, linked.shared_string(self.mapped(self.source.split_path)))
            skeleton.add(dw.AT_ADDR_BASE, Relocated(dw.FORM_SEC_OFFSET, 4, addresses.base))
            signature = self.sections.write_split(self.entry)
        linked.write(skeleton, self.functions, signature)
