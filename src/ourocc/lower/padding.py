"""The bits of an object that hold no value."""

from __future__ import annotations

from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED
from ourocc.ir.symbols import Chunk
from ourocc.ir.values import Value
from ourocc.lower import storage
from ourocc.lower.representation import part_count
from ourocc.lower.state import Lowering, Place
from ourocc.lower.symbols import read_only_data
from ourocc.tree import types as ty
from ourocc.tree.types import Type, innermost_element


def _value_bits(type: Type, known: dict[Type, int]) -> int:
    """A mask of the bits of an object that are not padding."""
    if type.is_record:
        if type not in known:
            mask = 0
            for field in type.members.fields:
                if field.is_bit_field:
                    bits = (1 << int(field.width)) - 1 if field.name else 0
                else:
                    bits = _value_bits(field.type, known)
                mask |= bits << (8 * int(field.offset) + int(field.bit_offset))
            known[type] = mask
        return known[type]
    if type.kind in (ty.ARRAY, ty.COMPLEX, ty.VECTOR):
        element = _value_bits(type.base, known).to_bytes(type.base.size, "little")
        return int.from_bytes(element * int(part_count(type)), "little")
    return (1 << int(type.width if type.kind == ty.FLOAT else 8 * type.size)) - 1


def clear_padding(f: Lowering, address: Value, type: Type) -> None:
    b = f.build
    for offset, mask in enumerate(_value_bits(type, {}).to_bytes(type.size, "little")):
        if mask != 0xFF:
            kept = b.with_constant(ops.AND, b.load(ir.I8, address, offset, UNALIGNED), mask)
            b.store(address, offset, kept, UNALIGNED)


def fill_all_but_padding(f: Lowering, place: Place, byte: int) -> None:
    """Padding gets zeros. An array of variable length is filled throughout."""
    type, element = place.type, innermost_element(place.type)
    if byte and type.size > 0 and (element.is_record or element.width == 80):
        filled = int.from_bytes(bytes([byte]) * element.size, "little")
        pattern = filled & _value_bits(element, {})
        if pattern != filled:
            content = pattern.to_bytes(element.size, "little") * int(type.size // element.size)
            image = read_only_data(f.owner, [Chunk(0, content)], type.size, place.alignment, 0)
            storage.copy_memory(
                f, place, Place(type.plain, f.build.address_of(image), place.alignment)
            )
            return
    storage.fill_memory(f, place, byte)
