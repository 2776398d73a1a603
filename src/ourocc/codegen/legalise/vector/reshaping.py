"""The operations that widen, narrow, spread or gather lanes, by shuffles and arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.ir import ops, shuffles
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.types import I16, I32, I32X4, Type, integer_of_size
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.codegen.legalise.vector.forms import Forms


def expand(f: Forms, value: Value) -> Value | None:
    op, type, first, last = value.op, value.type, value.args[0], value.args[-1]
    if not f.has(ops.SUB, I32X4) or max(type.lane.size, first.type.lane.size) > 8:
        return None
    if op == ops.SPLAT:
        return _splat(f, first, type)
    if op == ops.EXTRACT:
        return _extract(f, first, value.number)
    if op == ops.REDUCE:
        return reduce(f, value.number, first)
    if not f.has(ops.SUB, f.type_of(I32, max(type.size, first.type.size))):
        return None
    if op == ops.PACK_SIGNED or op == ops.PACK_UNSIGNED:
        is_signed, lane = op == ops.PACK_SIGNED, type.lane
        low, high = (lane.smallest, lane.largest) if is_signed else (0, lane.mask)
        clamped = [
            f.with_constant(ops.SMIN, f.with_constant(ops.SMAX, each, low), high)
            for each in value.args
        ]
        return f.truncate(clamped[0], clamped[1])
    if op == ops.USUM or op == ops.SSUM:
        return _sums(f, op, first, type)
    if op == ops.PACK_FLOATS and type.lane is I32 and f.has(ops.FLOAT_TO_SINT, first.type):
        wide = [f.make(ops.FLOAT_TO_SINT, f.as_lanes(each, 8).type, [each]) for each in value.args]
        return f.truncate(wide[0], wide[1])
    if value.number % type.lanes:
        return None
    if op == ops.FLOAT_PART and first.type.lane is I32 and f.has(ops.FLOAT_TO_SINT, type):
        wide_type = f.type_of(integer_of_size(8), type.size)
        whole = f.make(ops.SEXT_PART, wide_type, [first], value.number)
        return f.make(ops.SINT_TO_FLOAT, type, [whole])
    if op == ops.SEXT_PART or op == ops.ZEXT_PART:
        return _extend(f, op, first, type, value.number)
    if op == ops.SMUL_PART or op == ops.UMUL_PART:
        return _long_product(f, op == ops.SMUL_PART, first, last, type, value.number)
    return None


def _splat(f: Forms, scalar: Value, type: Type) -> Value | None:
    build = f.build
    if type.size > BLOCK:
        half = f.make(ops.SPLAT, f.type_of(type.lane, BLOCK), [scalar])
        return f.join(half, half)
    if not scalar.type.is_integer or scalar.type.size == 4:
        return None
    if scalar.type.size == 8:
        words = [build.with_constant(ops.LSHR, scalar, shift) for shift in (0, 32)]
        low, high = [f.make(ops.SPLAT, I32X4, [build.resize(each, I32, False)]) for each in words]
        return f.cast(f.shuffle(low, high, shuffles.zipping(4, False)), type)
    word = build.with_constant(
        ops.MUL, build.resize(scalar, I32, False), I32.mask // type.lane.mask
    )
    return f.cast(f.make(ops.SPLAT, I32X4, [word]), type)


def _extract(f: Forms, vector: Value, index: int) -> Value | None:
    build, lane = f.build, vector.type.lane
    start = index * int(lane.size)
    if vector.type.size > BLOCK:
        half = f.part(vector, start - start % BLOCK)
        return f.make(ops.EXTRACT, lane, [half], start % BLOCK // lane.size)
    if not lane.is_integer or lane.size == 4:
        return None
    words = f.cast(vector, I32X4)
    low = f.make(ops.EXTRACT, I32, [words], start // 4)
    if lane.size < 4:
        return build.resize(build.with_constant(ops.LSHR, low, start % 4 * 8), lane, False)
    high = build.resize(f.make(ops.EXTRACT, I32, [words], start // 4 + 1), lane, False)
    high = build.with_constant(ops.SHL, high, 32)
    return build.binary(ops.OR, build.resize(low, lane, False), high)


def reduce(f: Forms, op: i64, vector: Value) -> Value:
    """Fold the upper half onto the lower, until one lane is left. It may be of floats."""
    lane = vector.type.lane
    if vector.type.size > BLOCK:
        vector = f.binary(op, f.part(vector, 0), f.part(vector, BLOCK))
    whole = f.build.make(ops.REDUCE, lane, [vector], op, None)
    if lane.is_integer and f.target.supports(whole):
        return f.build.simplified(whole)
    for size in (8, 4, 2, 1):
        if size >= max(lane.size, 4):
            moved = f.shuffle(vector, vector, shuffles.reversing(size, 2 * size))
        elif size >= lane.size:
            moved = f.with_constant(ops.LSHR, f.as_lanes(vector, 4), 8 * size)
        else:
            break
        vector = f.binary(op, vector, f.cast(moved, vector.type))
    return f.make(ops.EXTRACT, lane, [vector])


def _sums(f: Forms, op: i64, vector: Value, type: Type) -> Value:
    lane = vector.type.lane
    pairs = f.as_lanes(vector, 2 * lane.size)
    if pairs.type is not type:
        return f.make(op, type, [f.make(op, pairs.type, [vector])])
    if op == ops.SSUM and f.has(ops.DOT, vector.type, type):
        return f.make(ops.DOT, type, [vector, f.constant(vector.type, 1)])
    if op == ops.USUM:
        even = f.with_constant(ops.AND, pairs, lane.mask)
        return f.binary(ops.ADD, even, f.with_constant(ops.LSHR, pairs, lane.bits))
    even = f.with_constant(ops.ASHR, f.with_constant(ops.SHL, pairs, lane.bits), lane.bits)
    return f.binary(ops.ADD, even, f.with_constant(ops.ASHR, pairs, lane.bits))


def _extend(f: Forms, op: i64, vector: Value, type: Type, first: int) -> Value | None:
    lane = vector.type.lane
    if type.size != BLOCK or vector.type.size != BLOCK:
        return None
    if type.lane.size > 2 * lane.size:
        middle = f.type_of(integer_of_size(2 * lane.size), BLOCK)
        within = first % middle.lanes
        return f.make(op, type, [f.make(op, middle, [vector], first - within)], within)
    picks, upper = shuffles.zipping(lane.size, first > 0), f.constant(vector.type, 0)
    if op == ops.SEXT_PART and f.has(ops.ASHR, type):
        return f.with_constant(ops.ASHR, f.cast(f.shuffle(vector, vector, picks), type), lane.bits)
    if op == ops.SEXT_PART:
        upper = f.binary(ops.SGT, upper, vector)
    return f.cast(f.shuffle(vector, upper, picks), type)


def _long_product(
    f: Forms, is_signed: bool, left: Value, right: Value, type: Type, first: int
) -> Value:
    is_doubled = type.lane.size == 2 * left.type.lane.size
    if left.type.lane is I16 and is_doubled and type.size == left.type.size == BLOCK:
        high = f.binary(ops.SMUL_HIGH if is_signed else ops.UMUL_HIGH, left, right)
        picks = shuffles.zipping(2, first > 0)
        return f.cast(f.shuffle(f.binary(ops.MUL, left, right), high, picks), type)
    op = ops.SMUL_LOW if is_signed else ops.UMUL_LOW
    op = op if f.has(op, type) else ops.MUL
    extension = ops.SEXT_PART if is_signed else ops.ZEXT_PART
    wide = [f.make(extension, type, [each], first) for each in (left, right)]
    return f.binary(op, wide[0], wide[1])
