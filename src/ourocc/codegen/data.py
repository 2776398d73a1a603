"""Writes out everything but code: variables, literals, aliases and constructor tables."""

from typing import Final, final

from ourocc.asm.sections import AssemblyError
from ourocc.asm.streamer import Streamer
from ourocc.base.settings import FIXED_ADDRESS
from ourocc.codegen.output import Output
from ourocc.ir.linkage import is_large
from ourocc.ir.symbols import (
    COMMON,
    ELSEWHERE,
    INDIRECT_FUNCTION,
    READ_ONLY,
    RETAINED,
    STRING_LITERAL,
    THREAD_LOCAL,
    WEAK_REFERENCE,
    Data,
    Module,
    Symbol,
)

_DEFAULT_PRIORITY: Final = 65535


@final
class DataWriter:
    def __init__(self, module: Module, output: Output) -> None:
        self.module = module
        self.output = output
        self.section_flags = _flags_of_named_sections(module, output)

    def write(self, symbol: Symbol) -> None:
        if symbol.data is not None and not symbol.has(ELSEWHERE):
            try:
                _emit_variable(symbol, symbol.data, self.section_flags, self.output)
            except AssemblyError as error:
                self.output.diagnostics.error(symbol.position, f"'{symbol.name}': {error}")
        elif symbol.alias_of is not None:
            _emit_alias(symbol, symbol.alias_of, self.output)

    def write_all_but(self, written: set[Symbol | int]) -> None:
        module, output = self.module, self.output
        for symbol in module.symbols.values():
            if symbol not in written:
                self.write(symbol)
        _emit_table("init_array", module.constructors, module, output)
        _emit_table("fini_array", module.destructors, module, output)
        output.emit_constants()


def _flags_of_named_sections(module: Module, output: Output) -> dict[str, str]:
    """A section that the user named is writable if anything in it is."""
    flags: dict[str, str] = {}
    for symbol in module.symbols.values():
        if symbol.section and symbol.function is not None:
            flags[symbol.section] = "ax"
        elif symbol.section and symbol.data is not None and not symbol.has(ELSEWHERE):
            own = _section_of(symbol, symbol.data, output)[1]
            if ("T" in own) != ("T" in flags.get(symbol.section, own)):
                output.diagnostics.error(
                    symbol.position, f"'{symbol.name}' causes a section type conflict"
                )
            if (symbol.section + ".").startswith(".bss.") and not _is_zero(symbol.data):
                message = f"only zero initializers are allowed in section '{symbol.section}'"
                output.diagnostics.error(symbol.position, message)
            flags[symbol.section] = max(flags.get(symbol.section, ""), own)
    return flags


def _is_zero(data: Data) -> bool:
    return all([chunk.symbol is None and not chunk.content.strip(b"\0") for chunk in data.chunks])


def _section_of(symbol: Symbol, data: Data, output: Output) -> tuple[str, str]:
    has_addresses = any([chunk.symbol is not None and not chunk.minus for chunk in data.chunks])
    is_zero = _is_zero(data) and (output.settings.zeros_in_bss or not data.chunks)
    if symbol.has(THREAD_LOCAL):
        return ".tbss" if is_zero else ".tdata", "awT"
    if not symbol.has(READ_ONLY | STRING_LITERAL):
        return ".bss" if is_zero else ".data", "aw"
    if has_addresses and output.settings.relocation_model != FIXED_ADDRESS:
        return ".data.rel.ro", "aw"
    return ".rodata", "a"


def _is_mergeable_string(symbol: Symbol, data: Data) -> bool:
    if not symbol.has(STRING_LITERAL) or symbol.alignment != 1 or len(data.chunks) != 1:
        return False
    chunk = data.chunks[0]
    return chunk.offset == 0 and (chunk.content + b"\0").find(0) == symbol.size - 1


def _emit_variable(symbol: Symbol, data: Data, named: dict[str, str], output: Output) -> None:
    streamer = output.streamer
    label = output.label(symbol)
    if symbol.has(COMMON):
        streamer.common(label, symbol.size, symbol.alignment)
        return
    name, flags = _section_of(symbol, data, output)
    if symbol.section:
        name, flags = symbol.section, named[symbol.section]
    else:
        if is_large(symbol, output.settings):
            name, flags = ".l" + name[1:], flags + "l"
        if output.settings.data_sections or symbol.has(RETAINED):
            name += "." + symbol.name
    flags += "R" if symbol.has(RETAINED) else ""
    if output.settings.merges_constants and _is_mergeable_string(symbol, data):
        streamer.section(".rodata.str1.1", "aMS", "progbits", 1)
    elif name.startswith((".bss", ".lbss")):  # no `asm` could carry on there
        output.open_section(name, flags, symbol)
        output.latest_section = output.latest_section or (".text", "ax")
    else:
        output.enter_section(name, flags, symbol)
    if symbol.alignment > 1:
        streamer.align(symbol.alignment)
    is_named = not symbol.name.startswith(".L")
    if is_named:
        streamer.declare(label, "object")
    streamer.define(label)
    _emit_content(symbol, data, output, streamer)
    if is_named:
        streamer.end_symbol(label)
    if symbol.padding:
        streamer.zeros(symbol.padding)


def _emit_content(symbol: Symbol, data: Data, output: Output, streamer: Streamer) -> None:
    written = 0
    for chunk in data.chunks:
        if chunk.symbol is None and not chunk.content.strip(b"\0"):
            continue
        if chunk.offset > written:
            streamer.zeros(chunk.offset - written)
        if chunk.symbol is None:
            streamer.data(chunk.content)
        else:
            minus = None if chunk.minus is None else output.label(chunk.minus)
            streamer.address(chunk.size, output.label(chunk.symbol), chunk.addend, minus)
        written = chunk.offset + chunk.size
    if symbol.size > written:
        streamer.zeros(symbol.size - written)


def _emit_alias(symbol: Symbol, original: Symbol, output: Output) -> None:
    streamer = output.streamer
    label = output.label(symbol)
    if symbol.has(INDIRECT_FUNCTION):
        streamer.declare(label, "gnu_indirect_function")
    streamer.alias(label, output.label(original), symbol.has(WEAK_REFERENCE))


def _emit_table(
    kind: str, entries: list[tuple[int, Symbol]], module: Module, output: Output
) -> None:
    for priority, function in entries:
        suffix = "" if priority == _DEFAULT_PRIORITY else f".{priority:05}"
        output.streamer.section(f".{kind}{suffix}", "aw", kind)
        output.streamer.align(module.pointer.size)
        output.streamer.address(module.pointer.size, output.label(function))
