"""Constant initialisers as bytes and relocations. Long runs of zeros take no memory."""

from __future__ import annotations

from typing import Final, final

from ourocc.ir.symbols import Chunk, address_chunk
from ourocc.lower.state import UnitLowering
from ourocc.lower.symbols import base_symbol, label_symbol
from ourocc.tree.arithmetic import bits_of
from ourocc.tree.nodes import AddressConstant, Binary, Entry, Expression, Intrinsic, StringLiteral
from ourocc.tree.queries import operands_of
from ourocc.tree.types import Field, wrap_to_width

_LONGEST_FILLED_GAP: Final = 256


@final
class _Image:
    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self.start = 0
        self.content = bytearray()

    def flush(self) -> None:
        if self.content.count(0) != len(self.content):
            self.chunks.append(Chunk(self.start, bytes(self.content)))
        self.content = bytearray()

    def write(self, offset: int, data: bytes) -> None:
        at = offset - self.start
        gap = at - len(self.content)
        if not self.content or gap > _LONGEST_FILLED_GAP:
            self.flush()
            self.start = offset
        elif gap < 0:
            self.content[at : at + len(data)] = data
            return
        elif gap:
            self.content.extend(bytes(gap))
        self.content.extend(data)

    def write_bit_field(self, entry: Entry, field: Field, bits: int) -> None:
        at = entry.offset - self.start
        old = self.content[at : at + entry.size].ljust(entry.size, b"\0")
        step = -1 if entry.is_big_endian else 1
        shift = int(
            8 * entry.size - field.bit_offset - field.width
            if entry.is_big_endian
            else field.bit_offset
        )
        mask = ((1 << int(field.width)) - 1) << shift
        new = int.from_bytes(old[::step], "little") & ~mask | bits << shift & mask
        self.write(entry.offset, new.to_bytes(entry.size, "little")[::step])


def bytes_of(constant: Expression, is_big_endian: bool) -> bytes:
    if isinstance(constant, (Binary, Intrinsic)):
        return b"".join([bytes_of(part, is_big_endian) for part in operands_of(constant)])
    return bits_of(constant).to_bytes(constant.type.size, "big" if is_big_endian else "little")


def chunks_of(u: UnitLowering, entries: list[Entry]) -> list[Chunk]:
    """Every entry's value must be a constant or a string."""
    image = _Image()
    for entry in entries:
        value, field = entry.value, entry.field
        if value is None:
            image.write(entry.offset, bytes(entry.size))
        elif field is not None:
            image.write_bit_field(entry, field, bits_of(value))
        elif isinstance(value, StringLiteral):
            image.write(entry.offset, value.data[: entry.size])
        elif isinstance(value, AddressConstant):
            image.flush()
            addend = wrap_to_width(value.offset, u.module.pointer.bits, False)
            chunk = address_chunk(entry.offset, entry.size, base_symbol(u, value.base), addend)
            chunk.minus = None if value.minus is None else label_symbol(value.minus.label)
            image.chunks.append(chunk)
        else:
            image.write(entry.offset, bytes_of(value, entry.is_big_endian))
    image.flush()
    return image.chunks
