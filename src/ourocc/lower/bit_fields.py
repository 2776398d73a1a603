"""Reading and writing bit-fields.

An access never strays outside the run of adjacent bit-fields, which C makes one memory location.
"""

from __future__ import annotations

from ourocc.ir import details, ops
from ourocc.ir import types as ir
from ourocc.ir.details import Access
from ourocc.ir.values import Value
from ourocc.lower.operations import byte_swapped, narrowed
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering, Place
from ourocc.tree import types as ty
from ourocc.tree.types import Field, Type


def _run_of(record: Type, field: Field) -> tuple[int, int, int]:
    """The index of the first field of the run that holds `field`, and its extent in bytes."""
    fields = record.members.fields
    if record.kind == ty.UNION:
        return 0, 0, max(record.size, field.type.size if record.size < 0 else 0)
    first, last = field.run_first, field.run_last
    end = fields[last].offset + ((fields[last].bit_offset + fields[last].width + 7) >> 3)
    if record.size >= 0:
        end = fields[last + 1].offset if last + 1 < len(fields) else record.size
    return first, fields[first].offset, end


def _units(place: Place, field: Field) -> list[Place]:
    """The integers to access: one if that is possible, and the smallest unless it is volatile."""
    first, low, high = _run_of(field.record, field)
    start = int(field.offset)
    end = start + int((field.bit_offset + field.width + 7) >> 3)
    sizes = [1, 2, 4, 8]
    if place.type.qualifiers & ty.VOLATILE and field.type.size <= 8:
        sizes.insert(0, field.type.size)
    spans = [(start & -size, size) for size in sizes] + [
        (min(start, high - size), size) for size in sizes
    ]
    spans = [(at, size) for at, size in spans if low <= at and end <= at + size <= high][:1]
    while not spans or spans[-1][0] + spans[-1][1] < end:
        size = 1 << (min(end - start, 8).bit_length() - 1)
        spans.append((start, size))
        start += size
    units = []
    for at, size in spans:
        type = Type(ty.VOID, size, 1)
        type.qualifiers = place.type.qualifiers
        unit = place.part(type, at)
        unit.member = first
        units.append(unit)
    return units


def _access(f: Lowering, unit: Place) -> Access:
    record = 0 if unit.aliases_anything or not f.is_strict_aliasing else unit.record
    member = unit.member if record else 0
    return f.representations.access(
        unit.alignment, 0, record, member, unit.type.qualifiers, details.NOT_ATOMIC
    )


def _overlap(place: Place, field: Field, unit: Place) -> tuple[int, int, int]:
    """Where the bits that they share start in the unit and in the field, and how many they are."""
    distance = 8 * (place.offset + int(field.offset) - unit.offset) + int(field.bit_offset)
    in_unit, in_field = max(distance, 0), max(-distance, 0)
    count = min(8 * int(unit.type.size) - in_unit, int(field.width) - in_field)
    if place.is_big_endian:  # counted from the other end of each
        return 8 * int(unit.type.size) - in_unit - count, int(field.width) - in_field - count, count
    return in_unit, in_field, count


def load_bit_field(f: Lowering, place: Place, field: Field) -> Value:
    b = f.build
    assert place.address is not None
    type = value_type(field.type)
    result = b.constant(type, 0)
    for unit in _units(place, field):
        in_unit, in_field, count = _overlap(place, field, unit)
        piece = b.load(
            ir.integer_of_size(unit.type.size), place.address, unit.offset, _access(f, unit)
        )
        if place.is_big_endian:
            piece = byte_swapped(b, piece)
        if piece.type.bits < 32:
            piece = b.resize(piece, ir.I32, False)
        is_signed = not field.type.is_unsigned and in_field + count == field.width
        if is_signed:
            piece = b.with_constant(ops.SHL, piece, piece.type.bits - in_unit - count)
            piece = b.with_constant(ops.ASHR, piece, piece.type.bits - count)
        else:
            piece = b.with_constant(ops.LSHR, piece, in_unit)
            if in_unit + count < 8 * unit.type.size:
                piece = narrowed(b, piece, count, True)
        piece = b.resize(piece, type, is_signed)
        result = (
            b.binary(ops.OR, result, b.with_constant(ops.SHL, piece, in_field))
            if count < field.width
            else piece
        )
    return result


def store_bit_field(f: Lowering, place: Place, field: Field, value: Value) -> None:
    b = f.build
    assert place.address is not None
    for unit in _units(place, field):
        in_unit, in_field, count = _overlap(place, field, unit)
        type, access = ir.integer_of_size(unit.type.size), _access(f, unit)
        piece = b.resize(b.with_constant(ops.LSHR, value, in_field), type, False)
        if count < type.bits:
            mask = ((1 << count) - 1) << in_unit
            piece = b.with_constant(ops.AND, b.with_constant(ops.SHL, piece, in_unit), mask)
            old = b.load(type, place.address, unit.offset, access)
            old = byte_swapped(b, old) if place.is_big_endian else old
            piece = b.binary(ops.OR, b.with_constant(ops.AND, old, ~mask), piece)
        b.store(
            place.address,
            unit.offset,
            byte_swapped(b, piece) if place.is_big_endian else piece,
            access,
        )
