"""Reads the initialisers of constant data."""

from bisect import bisect_right

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.addresses import split_address
from ourocc.ir.builder import Builder
from ourocc.ir.linkage import is_final
from ourocc.ir.symbols import READ_ONLY, STRING_LITERAL, Chunk, Symbol
from ourocc.ir.values import Value


def _chunks_of(symbol: Symbol, settings: Settings) -> list[Chunk] | None:
    is_constant = symbol.has(READ_ONLY | STRING_LITERAL) and is_final(symbol, settings)
    return symbol.data.chunks if is_constant and symbol.data is not None else None


def _offset_of(chunk: Chunk) -> int:
    return chunk.offset


def constant_bytes(
    pointer: Value, displacement: int, size: int, settings: Settings
) -> bytes | None:
    """Up to `size` bytes, or fewer where the object ends. None unless they are all known."""
    base, start = split_address(pointer)
    start += displacement
    chunks = _chunks_of(base.symbol, settings) if base.op == ops.GLOBAL else None
    if chunks is None or not 0 <= start < base.symbol.size:
        return None
    end = min(start + size, base.symbol.size)
    content = bytearray(end - start)
    for index in range(max(bisect_right(chunks, start, key=_offset_of) - 1, 0), len(chunks)):
        chunk = chunks[index]
        if chunk.offset >= end:
            break
        low, high = max(chunk.offset, start), min(chunk.offset + chunk.size, end)
        if low < high:
            if chunk.symbol is not None:
                return None
            content[low - start : high - start] = chunk.content[
                low - chunk.offset : high - chunk.offset
            ]
    return bytes(content)


def fold_load(build: Builder, load: Value, settings: Settings) -> Value | None:
    """For a load straight from a global."""
    chunks = _chunks_of(load.args[0].symbol, settings)
    if chunks is None:
        return None
    content = constant_bytes(load.args[0], load.number, load.type.size, settings)
    if content is not None and len(content) == load.type.size:
        return build.constant(load.type, int.from_bytes(content, "little"))
    if not chunks or load.type is not build.pointer:
        return None
    chunk = chunks[bisect_right(chunks, load.number, key=_offset_of) - 1]
    if chunk.symbol is None or chunk.minus is not None:
        return None
    if chunk.offset != load.number or chunk.size != load.type.size:
        return None
    return build.offset(build.address_of(chunk.symbol), chunk.addend)
