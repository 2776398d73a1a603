"""Arithmetic on vectors, lane for lane, by other arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.ir import ops, shuffles
from ourocc.ir.types import I32, Type, integer_of_size, truth_of
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.codegen.legalise.vector.forms import Forms


def uniform(vector: Value) -> int | None:
    """The bits that each lane of a constant has, if they all have the same."""
    type = vector.type
    bits = vector.number & type.lane.mask
    is_uniform = vector.op == ops.CONST and vector.number == bits * (type.mask // type.lane.mask)
    return bits if is_uniform else None


def simplified(f: Forms, value: Value) -> Value | None:
    """What is better done otherwise even if the target has it."""
    op, type, args = value.op, value.type, value.args
    first, last = args[0], args[-1]
    if op == ops.BLEND:
        return _simple_blend(f, first, args[1], last)
    if op == ops.NOT and first.op == op:
        return first.args[0]
    if op == ops.ADD and last.op == ops.NEG:
        return f.binary(ops.SUB, first, last.args[0])
    if op == ops.ADD and last.op == ops.SUB and last.args[0].is_constant(0):
        return f.binary(ops.SUB, first, last.args[1])
    bits = uniform(last) if last.type.is_vector else None
    if bits is None:
        return None
    if ops.has(op, ops.TAKES_COUNT):
        return f.with_constant(op, first, bits & 127)
    if bits == 0 and op in (ops.ADD, ops.SUB, ops.OR, ops.XOR):
        return first
    if op == ops.AND and bits == type.lane.mask:
        return first
    return _by_shifts(f, first, type.lane.wrap(bits)) if op == ops.MUL else None


def _simple_blend(f: Forms, mask: Value, first: Value, second: Value) -> Value | None:
    if mask.op == ops.NOT:
        return f.blend(mask.args[0], second, first)
    if first.is_constant(0) and not second.is_constant(0):
        mask, first, second = f.unary(ops.NOT, mask), second, first
    if second.is_constant(0):
        return f.cast(f.binary(ops.AND, f.cast(first, mask.type), mask), first.type)
    return None


def _by_shifts(f: Forms, vector: Value, factor: int) -> Value | None:
    """A product of small lanes is as quick as a sum; one of large lanes is not."""
    if factor <= 0:
        return None
    low = factor & -factor
    shift = low.bit_length() - 1
    if factor == low:
        return f.with_constant(ops.SHL, vector, shift)
    if f.has(ops.MUL, vector.type) and (shift or vector.type.lane.size < 4):
        return None
    for op, high in ((ops.ADD, factor - low), (ops.SUB, factor + low)):
        if high.bit_count() == 1 and high <= vector.type.lane.mask:
            upper = f.with_constant(ops.SHL, vector, high.bit_length() - 1)
            return f.binary(op, upper, f.with_constant(ops.SHL, vector, shift))
    return None


def expand(f: Forms, value: Value) -> Value | None:
    op, type, first, last = value.op, value.type, value.args[0], value.args[-1]
    if first.type.lane.size > 8 or not f.has(ops.SUB, truth_of(first.type)):
        return None
    if ops.is_comparison(op):
        return _comparison(f, op, first, last)
    if ops.has(op, ops.TAKES_COUNT):
        return _shift(f, op, first, last)
    if op == ops.MUL:
        return _product(f, first, last)
    if ops.has(op, ops.HIGH_PRODUCT):
        return _high_product(f, op == ops.SMUL_HIGH, first, last)
    if ops.has(op, ops.EXTREMUM):
        less, greater = (last, first) if ops.is_maximum(op) else (first, last)
        return f.blend(f.binary(ops.order_of(op), less, greater), first, last)
    if op == ops.NEG:
        return f.binary(ops.SUB, f.constant(type, 0), first)
    if op == ops.ABS:
        return _magnitude(f, first)
    if op == ops.DISTANCE:
        return f.binary(ops.SUB, f.binary(ops.UMAX, first, last), f.binary(ops.UMIN, first, last))
    if op == ops.BSWAP:
        return f.shuffle(first, first, shuffles.reversing(1, type.lane.size))
    if op == ops.POPCOUNT:
        return _count_ones(f, first)
    if op == ops.UINT_TO_FLOAT and first.type.lane is I32 and type.size == first.type.size:
        # Both halves convert exactly, so only the sum is rounded.
        high = f.make(ops.SINT_TO_FLOAT, type, [f.with_constant(ops.LSHR, first, 16)])
        low = f.make(ops.SINT_TO_FLOAT, type, [f.with_constant(ops.AND, first, 0xFFFF)])
        return f.binary(ops.FADD, f.with_constant(ops.FMUL, high, 0x47800000), low)
    return None


def _comparison(f: Forms, op: i64, left: Value, right: Value) -> Value | None:
    type = left.type
    if op == ops.NE or op == ops.SGE or op == ops.SLE:
        return f.unary(ops.NOT, f.binary(ops.negated(op), left, right))
    if op == ops.SLT:
        return f.binary(ops.SGT, right, left)
    if ops.has(op, ops.UNSIGNED_ORDER):
        if ops.has(op, ops.IF_EQUAL) and f.has(ops.UMIN, type):
            least = f.binary(ops.UMIN, left, right)
            return f.binary(ops.EQ, least, left if op == ops.ULE else right)
        left, right = [f.with_constant(ops.XOR, each, type.lane.smallest) for each in (left, right)]
        return f.binary(ops.as_signed(op), left, right)
    if op == ops.EQ and type.lane.size == 8:
        halves = f.binary(ops.EQ, f.as_lanes(left, 4), f.as_lanes(right, 4))
        swapped = f.shuffle(halves, halves, shuffles.reversing(4, 8))
        return f.cast(f.binary(ops.AND, halves, swapped), type)
    return None


def _shift(f: Forms, op: i64, vector: Value, count: Value) -> Value | None:
    lane, amount = vector.type.lane, count.number
    if count.op != ops.CONST or count.type.is_vector or not 0 <= amount < lane.bits:
        return None
    if op == ops.ROTL:
        low = f.with_constant(ops.LSHR, vector, -amount % lane.bits)
        return f.binary(ops.OR, f.with_constant(ops.SHL, vector, amount), low)
    if op == ops.ASHR:
        sign = (lane.largest + 1) >> amount
        moved = f.with_constant(ops.XOR, f.with_constant(ops.LSHR, vector, amount), sign)
        return f.with_constant(ops.SUB, moved, sign)
    if lane.size > 1:
        return None
    moved = f.cast(f.with_constant(op, f.as_lanes(vector, 2), amount), vector.type)
    return f.with_constant(ops.AND, moved, 255 << amount if op == ops.SHL else 255 >> amount)


def _product(f: Forms, left: Value, right: Value) -> Value | None:
    type = left.type
    if type.lane.size == 8:
        if not f.has(ops.UMUL_LOW, type):
            return None
        crossed = [
            f.binary(ops.UMUL_LOW, f.with_constant(ops.LSHR, a, 32), b)
            for a, b in ((left, right), (right, left))
        ]
        high = f.with_constant(ops.SHL, f.binary(ops.ADD, crossed[0], crossed[1]), 32)
        return f.binary(ops.ADD, f.binary(ops.UMUL_LOW, left, right), high)
    op = ops.MUL if type.lane.size == 1 else ops.UMUL_LOW
    even, odd = _even_and_odd_products(f, op, left, right)
    even = f.with_constant(ops.AND, even, type.lane.mask)
    return f.cast(f.binary(ops.OR, even, f.with_constant(ops.SHL, odd, type.lane.bits)), type)


def _even_and_odd_products(f: Forms, op: i64, left: Value, right: Value) -> tuple[Value, Value]:
    lane = left.type.lane
    pairs = [f.as_lanes(each, 2 * lane.size) for each in (left, right)]
    odds = [
        pair if uniform(each) is not None else f.with_constant(ops.LSHR, pair, lane.bits)
        for each, pair in zip((left, right), pairs, strict=True)
    ]
    return f.binary(op, pairs[0], pairs[1]), f.binary(op, odds[0], odds[1])


def _high_product(f: Forms, is_signed: bool, left: Value, right: Value) -> Value | None:
    type, lane = left.type, left.type.lane
    if lane.size == 8:
        return None
    wide: Type = f.type_of(integer_of_size(2 * lane.size), type.size)
    by_parts = ops.SMUL_PART if is_signed else ops.UMUL_PART
    if f.has(by_parts, type, wide):
        parts = [f.make(by_parts, wide, [left, right], first) for first in (0, wide.lanes)]
        picks = shuffles.unzipping(lane.size, True, type.size)
        return f.shuffle(f.cast(parts[0], type), f.cast(parts[1], type), picks)
    op = ops.SMUL_LOW if is_signed else ops.UMUL_LOW
    if f.has(op, wide):
        even, odd = _even_and_odd_products(f, op, left, right)
        even = f.with_constant(ops.LSHR, even, lane.bits)
        odd = f.with_constant(ops.AND, odd, ~lane.mask)
        return f.cast(f.binary(ops.OR, even, odd), type)
    if not is_signed:
        return None
    high = f.binary(ops.UMUL_HIGH, left, right)
    for a, b in ((left, right), (right, left)):
        excess = f.binary(ops.AND, f.with_constant(ops.ASHR, a, lane.bits - 1), b)
        high = f.binary(ops.SUB, high, excess)
    return high


def _magnitude(f: Forms, vector: Value) -> Value:
    type = vector.type
    for op in (ops.SMAX, ops.UMIN):
        if f.has(op, type):
            return f.binary(op, vector, f.unary(ops.NEG, vector))
    sign = f.with_constant(ops.ASHR, vector, type.lane.bits - 1)
    return f.binary(ops.SUB, f.binary(ops.XOR, vector, sign), sign)


def _count_ones(f: Forms, vector: Value) -> Value:
    """Sums of ever longer runs of bits, up to bytes; then sums of those."""
    type = vector.type
    if type.lane.size > 1:
        return f.make(ops.USUM, type, [f.unary(ops.POPCOUNT, f.as_lanes(vector, 1))])
    counts = f.as_lanes(vector, 2)
    for run, mask in ((1, 0x5555), (2, 0x3333), (4, 0x0F0F)):
        high = f.with_constant(ops.AND, f.with_constant(ops.LSHR, counts, run), mask)
        counts = f.binary(ops.ADD, f.with_constant(ops.AND, counts, mask), high)
    return f.cast(counts, type)
