"""A `_BitInt` wider than two words, which is an array of words with the lowest first.

While it is computed with, its value is the address of a copy that nothing changes, in which the
bits above its width repeat its sign. In an object those bits are padding, and may be anything.
Products, quotients and floats are left to routines with libgcc's names; the rest are loops.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED, Access
from ourocc.ir.symbols import Chunk
from ourocc.ir.values import Block, Value
from ourocc.lower import multipart, operations, storage
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering, Place
from ourocc.lower.symbols import read_only_data
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_shift
from ourocc.tree import types as ty
from ourocc.tree.types import Field, Type, array_of, qualified


@final
class _Loop:
    """Between its making and `finish`, code runs for each limb, and may hand `carry` on."""

    def __init__(self, f: Lowering, count: int, carry: Value) -> None:
        self.f = f
        self.end = count * int(f.pointer.size)
        self.counter, self.carried = f.variables.new(f.pointer), f.variables.new(carry.type)
        f.write(self.counter, f.word(0))
        f.write(self.carried, carry)
        self.head = f.new_block()
        f.build.jump(self.head)
        f.build.enter(self.head)
        self.offset, self.carry = f.read(self.counter), f.read(self.carried)

    def load(self, number: Value, ahead: int = 0) -> Value:
        return _limb(self.f, self.f.build.binary(ops.OFFSET, number, self.offset), ahead)

    def store(self, number: Value, limb: Value) -> None:
        _set_limb(self.f, self.f.build.binary(ops.OFFSET, number, self.offset), 0, limb)

    def finish(self) -> Value:
        f, b, done = self.f, self.f.build, self.f.new_block()
        following = b.with_constant(ops.ADD, self.offset, f.pointer.size)
        f.write(self.counter, following)
        f.write(self.carried, self.carry)
        b.branch(b.with_constant(ops.ULT, following, self.end), self.head, done)
        b.enter(done)
        return self.carry


def _limb(f: Lowering, number: Value, index: int) -> Value:
    return f.build.load(f.pointer, number, index * int(f.pointer.size), Access(f.pointer.size))


def _set_limb(f: Lowering, number: Value, index: int, limb: Value) -> None:
    f.build.store(number, index * int(f.pointer.size), limb, Access(f.pointer.size))


def _new(f: Lowering, count: int) -> Value:
    return f.function.new_slot(count * int(f.pointer.size), f.pointer.size * 2, f.scope)


def _extend(f: Lowering, number: Value, width: int, is_unsigned: bool, count: int) -> Value:
    """Fill `count` limbs from the low `width` bits of them."""
    b, size = f.build, int(f.pointer.size)
    top, spare = divmod(width - 1, 8 * size)
    limb = operations.narrowed(b, _limb(f, number, top), spare + 1, is_unsigned)
    _set_limb(f, number, top, limb)
    sign = f.word(0) if is_unsigned else b.with_constant(ops.ASHR, limb, 8 * size - 1)
    rest = b.offset(number, (top + 1) * size)
    b.fill(rest, b.resize(sign, ir.I8, False), (count - top - 1) * size, Access(size))
    return number


def _wrapped(f: Lowering, number: Value, type: Type) -> Value:
    return _extend(f, number, type.width, type.is_unsigned, type.length)


def _copy(f: Lowering, to: Value, source: Value, count: int) -> None:
    f.build.copy(to, source, count * int(f.pointer.size), Access(f.pointer.size))


def constant(f: Lowering, type: Type, number: int) -> Value:
    if f.pointer.smallest <= number <= f.pointer.largest:
        return convert(f, f.word(number), f.types.long, type)
    content = (number & (1 << 8 * int(type.size)) - 1).to_bytes(type.size, "little")
    data = read_only_data(f.owner, [Chunk(0, content)], type.size, type.plain.alignment, 0)
    return f.build.address_of(data)


def load(f: Lowering, place: Place) -> Value:
    type, field = place.type, place.bit_field
    _check_order(f, place)
    if field is None:
        whole = f.temporary(type.plain)
        storage.copy_memory(f, whole, place)
        return _wrapped(f, f.address(whole), type)
    stored, copy = _bytes_of(f, place, field), _new(f, type.length + 1)
    f.build.fill(copy, f.build.constant(ir.I8, 0), type.size + f.pointer.size, UNALIGNED)
    storage.copy_memory(f, Place(stored.type.bare, copy, 1), stored)
    number = _window(f, copy, f.word(field.bit_offset), type.length)
    return _extend(f, number, field.width, type.is_unsigned, type.length)


def store(f: Lowering, place: Place, number: Value) -> None:
    b, type, field = f.build, place.type.plain, place.bit_field
    _check_order(f, place)
    if field is None:
        storage.copy_memory(f, place, Place(type, number, type.alignment))
        return
    stored = _bytes_of(f, place, field)
    moved = _shifted_left(f, number, f.word(field.bit_offset), type.length, type.length + 1)
    # The bytes at each end are shared with its neighbours.
    below, above = int(field.bit_offset), int(-(field.bit_offset + field.width) & 7)
    for offset, theirs in ((0, (1 << below) - 1), (int(stored.type.size) - 1, 0xFF00 >> above)):
        if theirs & 0xFF:
            old = storage.load(f, stored.part(stored.type.base, offset))
            ours = b.with_constant(ops.AND, b.load(ir.I8, moved, offset, UNALIGNED), ~theirs)
            byte = b.binary(ops.OR, ours, b.with_constant(ops.AND, old, theirs))
            b.store(moved, offset, byte, UNALIGNED)
    storage.copy_memory(f, stored, Place(stored.type.bare, moved, 1))


def as_stored(f: Lowering, number: Value, field: Field) -> Value:
    count = field.type.length
    copy = _new(f, count)
    _copy(f, copy, number, count)
    return _extend(f, copy, field.width, field.type.is_unsigned, count)


def _check_order(f: Lowering, place: Place) -> None:
    if place.is_big_endian:
        message = "'scalar_storage_order' is not supported for a '_BitInt' wider than two words"
        raise CompileError(f.build.position, message)


def _bytes_of(f: Lowering, place: Place, field: Field) -> Place:
    byte = qualified(f.types.unsigned_char, place.type.qualifiers)
    part = place.part(array_of(byte, (field.bit_offset + field.width + 7) >> 3), field.offset)
    part.aliases_anything = True
    return part


def _window(f: Lowering, number: Value, position: Value, count: int) -> Value:
    """`count` limbs of the bits from `position` up. It reads one limb beyond them."""
    b, bits, result = f.build, int(f.pointer.bits), _new(f, count)
    skipped = b.with_constant(ops.LSHR, b.with_constant(ops.AND, position, -bits), 3)
    places = b.with_constant(ops.AND, b.resize(position, ir.I32, False), bits - 1)
    others = b.with_constant(ops.XOR, places, bits - 1)
    start = b.binary(ops.OFFSET, number, skipped)
    loop = _Loop(f, count, f.word(0))
    upper = b.binary(ops.SHL, b.with_constant(ops.SHL, loop.load(start, 1), 1), others)
    loop.store(result, b.binary(ops.OR, b.binary(ops.LSHR, loop.load(start), places), upper))
    loop.finish()
    return result


def _shifted_left(f: Lowering, number: Value, places: Value, count: int, wanted: int) -> Value:
    b, size, total = f.build, int(f.pointer.size), count + wanted + 1
    padded = _new(f, total)
    b.fill(padded, b.constant(ir.I8, 0), total * size, Access(size))
    _copy(f, b.offset(padded, count * size), number, count)
    return _window(f, padded, b.binary(ops.SUB, f.word(8 * size * count), places), wanted)


def _shifted(f: Lowering, is_left: bool, type: Type, number: Value, places: Value) -> Value:
    """A count that is out of range has no defined result, but it reads nothing stray."""
    b, count = f.build, int(type.length)
    places = b.resize(places, f.pointer, False)
    places = b.select(b.with_constant(ops.ULT, places, type.width), places, f.word(type.width))
    if is_left:
        return _wrapped(f, _shifted_left(f, number, places, count, count), type)
    padded = _new(f, 2 * count + 1)
    _copy(f, padded, number, count)
    return _window(
        f, _extend(f, padded, type.width, type.is_unsigned, 2 * count + 1), places, count
    )


def _precision(f: Lowering, type: Type) -> Value:
    """As the routines take it."""
    return f.integer(type.width if type.is_unsigned else -type.width)


def operate(f: Lowering, operator: i64, type: Type, left: Value, right: Value) -> Value:
    if is_shift(operator):
        return _shifted(f, operator == tok.SHIFT_LEFT, type, left, right)
    b, result, precision = f.build, _new(f, type.length), _precision(f, type)
    op = operations.operation_of(operator, type)
    if op == ops.MUL or ops.has(op, ops.MAY_TRAP):
        unwanted = [] if op == ops.MUL else [f.word(0), f.integer(0)]
        results = [result, precision]
        results = unwanted + results if operator == tok.PERCENT else results + unwanted
        routine = "__mulbitint3" if op == ops.MUL else "__divmodbitint4"
        storage.call_library(f, routine, ir.VOID, [*results, left, precision, right, precision])
        return _wrapped(f, result, type)
    loop = _Loop(f, type.length, f.word(0))
    x, y = loop.load(left), loop.load(right)
    limb = b.binary(op, x, y)
    if op == ops.ADD or op == ops.SUB:
        partial, limb = limb, b.binary(op, limb, loop.carry)
        if op == ops.ADD:
            first, second = b.test(ops.ULT, partial, x), b.test(ops.ULT, limb, partial)
        else:
            first, second = b.test(ops.ULT, x, y), b.test(ops.ULT, partial, loop.carry)
        loop.carry = b.resize(b.binary(ops.OR, first, second), f.pointer, False)
    loop.store(result, limb)
    loop.finish()
    return _wrapped(f, result, type)


def is_nonzero(f: Lowering, type: Type, number: Value) -> Value:
    loop = _Loop(f, type.length, f.word(0))
    loop.carry = f.build.binary(ops.OR, loop.carry, loop.load(number))
    return operations.is_nonzero(f.build, loop.finish())


def compare(f: Lowering, operator: i64, type: Type, left: Value, right: Value) -> Value:
    """The highest limbs that differ decide. Only the top ones have a sign."""
    b, top = f.build, int(type.length) - 1
    if_equal = operator in (tok.EQUAL, tok.LESS_EQUAL, tok.GREATER_EQUAL)
    loop = _Loop(f, top, f.integer(int(if_equal)))
    x, y = loop.load(left), loop.load(right)
    holds = operations.compared(b, operator, f.types.unsigned_long, x, y)
    loop.carry = b.select(b.test(ops.EQ, x, y), loop.carry, holds)
    below = loop.finish()
    x, y = _limb(f, left, top), _limb(f, right, top)
    return b.select(b.test(ops.EQ, x, y), below, operations.compared(b, operator, type, x, y))


def switch(
    f: Lowering, type: Type, number: Value, cases: list[tuple[int, int, Block]], default: Block
) -> None:
    """Each case in turn."""
    for low, high, block in cases:
        is_above = compare(f, tok.GREATER_EQUAL, type, number, constant(f, type, low))
        is_below = compare(f, tok.LESS_EQUAL, type, number, constant(f, type, high))
        following = f.new_block()
        f.build.branch(f.build.binary(ops.AND, is_above, is_below), block, following)
        f.build.enter(following)
    f.build.jump(default)


def convert(f: Lowering, value: Value, source: Type, to: Type) -> Value:
    """Between real and pointer types, of which one at least has limbs."""
    b = f.build
    if to.is_boolean:
        return b.resize(is_nonzero(f, source, value), ir.I8, False)
    if to.kind == ty.FLOAT:
        routine = f"__floatbitint{multipart.machine_letter(to)}f"
        return storage.call_library(f, routine, value_type(to), [value, _precision(f, source)])
    if not to.has_limbs:
        low = b.load(value_type(to), value, 0, UNALIGNED)
        return operations.narrowed(b, low, to.width, to.is_unsigned)
    result = _new(f, to.length)
    if source.kind == ty.FLOAT:
        routine = f"__fix{multipart.machine_letter(source)}fbitint"
        storage.call_library(f, routine, ir.VOID, [result, _precision(f, to), value])
        return _wrapped(f, result, to)
    is_unsigned = source.is_unsigned and source.kind != ty.POINTER
    if source.has_limbs:
        _copy(f, result, value, min(source.length, to.length))
    else:
        whole = value.type if value.type.size > f.pointer.size else f.pointer
        b.store(result, 0, b.resize(value, whole, not is_unsigned), UNALIGNED)
    if source.width < to.width:
        _extend(f, result, source.width, is_unsigned, to.length)
    return _wrapped(f, result, to)


def operate_exactly(
    f: Lowering, operator: i64, to: Type, operands: list[Value], types: list[Type]
) -> tuple[Value, Value]:
    """A sum, difference or product in the type `to`, and whether that lost anything."""
    one, other = types[0].width + 1, types[1].width + 1
    width = max(one + other if operator == tok.STAR else max(one, other) + 1, to.width + 1)
    roomy = f.types.odd_integer(width, False, ty.BIT_PRECISE_RANK)
    left, right = [convert(f, operands[index], types[index], roomy) for index in (0, 1)]
    exact = operate(f, operator, roomy, left, right)
    result = convert(f, exact, roomy, to)
    return result, compare(f, tok.NOT_EQUAL, roomy, convert(f, result, to, roomy), exact)
