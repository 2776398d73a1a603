"""Vector operations that the target lacks: by others that it has, or else lane by lane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.codegen.legalise.vector.forms import Forms, NoForm
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED, Access
from ourocc.ir.types import I8X16, I32, I128, Type, integer_of_size
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from collections.abc import Callable


def expand(build: Builder, value: Value, target: Target) -> Value | None:
    is_soft, type = I8X16 in target.soft_types, value.type
    whole = by_forms(build, value, target) if value.has(ops.PURE) else None
    if whole is not None:
        return whole
    if value.op == ops.EXTRACT or value.op == ops.INSERT:
        return _by_shifting(build, value) if is_soft else _through_memory(build, value)

    def lane_of(vector: Value, index: int) -> Value:
        return build.compute(ops.EXTRACT, vector.type.lane, [vector], index)

    if value.op == ops.REDUCE:
        return reduced(build, value, lane_of)
    if value.has(ops.PURE):
        lanes = [lane_of_result(build, value, index, lane_of) for index in range(int(type.lanes))]
    else:
        lanes = masked_lanes(build, value, lane_of)
    if not lanes:
        return None
    if is_soft:
        bits = build.constant(I128, 0)
        for index, lane in enumerate(lanes):
            bits = build.binary(ops.OR, bits, _in_place(build, lane, index))
        return build.convert(ops.BITCAST, bits, type)
    access, memory = Access(type.lane.size), slot_for(build, type)
    for index, lane in enumerate(lanes):
        build.store(memory, index * type.lane.size, lane, access)
    return build.load(type, memory, 0, access)


def by_forms(build: Builder, value: Value, target: Target) -> Value | None:
    try:
        return Forms(build, target).legal(value)
    except NoForm:
        return None


def slot_for(build: Builder, type: Type) -> Value:
    return build.function.new_slot(type.size, min(type.size & -type.size, 16))


def masked_lanes(
    build: Builder, access: Value, lane_of: Callable[[Value, int], Value]
) -> list[Value]:
    """Returns those of a load. A lane that is left out goes to or from the frame instead."""
    is_store, mask = access.op == ops.MASKED_STORE, access.args[1]
    lane = (access.args[2] if is_store else access).type.lane
    spare, loaded = slot_for(build, lane), []
    build.store(spare, 0, build.constant(lane, 0), UNALIGNED)
    for index in range(int(mask.type.lanes)):
        address = build.offset(access.args[0], access.number + index * lane.size)
        place = build.select(build.with_constant(ops.NE, lane_of(mask, index), 0), address, spare)
        if is_store:
            build.store(place, 0, lane_of(access.args[2], index), UNALIGNED)
        else:
            loaded.append(build.load(lane, place, 0, UNALIGNED))
    return loaded


def _in_place(build: Builder, lane: Value, index: int) -> Value:
    bits = build.convert(ops.BITCAST, lane, integer_of_size(lane.type.size))
    return build.with_constant(ops.SHL, build.resize(bits, I128, False), index * lane.type.bits)


def _by_shifting(build: Builder, value: Value) -> Value:
    lane = value.args[0].type.lane
    bits, shift = build.convert(ops.BITCAST, value.args[0], I128), value.number * int(lane.bits)
    if value.op == ops.EXTRACT:
        lowered = build.with_constant(ops.LSHR, bits, shift)
        return build.convert(
            ops.BITCAST, build.resize(lowered, integer_of_size(lane.size), False), lane
        )
    others = build.with_constant(ops.AND, bits, ~(lane.mask << shift))
    bits = build.binary(ops.OR, others, _in_place(build, value.args[1], value.number))
    return build.convert(ops.BITCAST, bits, value.type)


def _through_memory(build: Builder, value: Value) -> Value:
    vector = value.args[0]
    lane = vector.type.lane
    access, memory = Access(lane.size), slot_for(build, vector.type)
    build.store(memory, 0, vector, access)
    if value.op == ops.EXTRACT:
        return build.load(lane, memory, value.number * lane.size, access)
    build.store(memory, value.number * lane.size, value.args[1], access)
    return build.load(vector.type, memory, 0, access)


def reduced(build: Builder, value: Value, lane_of: Callable[[Value, int], Value]) -> Value:
    total = lane_of(value.args[0], 0)
    for index in range(1, int(value.args[0].type.lanes)):
        total = on_scalars(build, value.number, value.type, [total, lane_of(value.args[0], index)])
    return total


def lane_of_result(
    build: Builder, value: Value, index: int, lane_of: Callable[[Value, int], Value]
) -> Value:
    op, type = value.op, value.type
    if op == ops.SPLAT:
        return value.args[0]
    if op == ops.SHUFFLE:
        picked = value.number >> 8 * index & 255
        return lane_of(value.args[picked // type.lanes], picked % type.lanes)
    if op == ops.LOOK_UP:
        return _looked_up(build, value, index, lane_of)
    if value.has(ops.RESHAPES):
        return _reshaped(build, value, index, lane_of)
    args = [lane_of(each, index) if each.type.is_vector else each for each in value.args]
    if ops.is_test(op):
        holds = build.compute(op, I32, args, 0, value.flags)
        return build.unary(ops.NEG, build.resize(holds, type.lane, False))
    if ops.has(op, ops.TAKES_COUNT):
        args[1] = build.resize(args[1], I32, False)
    return on_scalars(build, op, type.lane, args)


def _looked_up(
    build: Builder, value: Value, index: int, lane_of: Callable[[Value, int], Value]
) -> Value:
    wanted, found = lane_of(value.args[1], index), build.constant(value.type.lane, 0)
    for place in range(16):
        entry = lane_of(value.args[0], index - index % 16 + place)
        is_wanted = build.resize(build.with_constant(ops.EQ, wanted, place), entry.type, False)
        found = build.binary(ops.OR, found, build.binary(ops.MUL, entry, is_wanted))
    return found


def _reshaped(
    build: Builder, value: Value, index: int, lane_of: Callable[[Value, int], Value]
) -> Value:
    op, lane, count = value.op, value.type.lane, int(value.args[0].type.lanes)
    if op in ops.JOINS:
        source = lane_of(value.args[index // count], index % count)
    else:
        source = lane_of(value.args[0], value.number + index)
    if op == ops.PART or op == ops.JOIN:
        return source
    if op == ops.FLOAT_PART or op == ops.PACK_FLOATS:
        conversion = ops.FLOAT_CONVERT if lane.is_float else ops.FLOAT_TO_SINT
        return build.convert(
            conversion if source.type.is_float else ops.SINT_TO_FLOAT, source, lane
        )
    if op in ops.JOINS:
        return _saturated(build, source, lane, op == ops.PACK_SIGNED)
    is_signed = op not in (ops.ZEXT_PART, ops.UMUL_PART, ops.USUM)
    group = count // int(value.type.lanes) if op in ops.SUMS else 1
    total = build.constant(lane, 0)
    for place in range(value.number + index * group, value.number + (index + 1) * group):
        factors = [build.resize(lane_of(each, place), lane, is_signed) for each in value.args]
        term = build.binary(ops.MUL, factors[0], factors[1]) if factors[1:] else factors[0]
        total = build.binary(ops.ADD, total, term)
    return total


def _saturated(build: Builder, value: Value, type: Type, is_signed: bool) -> Value:
    low, high = (type.smallest, type.largest) if is_signed else (0, type.mask)
    value = on_scalars(build, ops.SMAX, value.type, [value, build.constant(value.type, low)])
    value = on_scalars(build, ops.SMIN, value.type, [value, build.constant(value.type, high)])
    return build.resize(value, type, False)


def on_scalars(build: Builder, op: i64, type: Type, args: list[Value]) -> Value:
    first, last = args[0], args[-1]
    if op == ops.BLEND:
        return build.select(build.with_constant(ops.NE, first, 0), args[1], last)
    if op == ops.DISTANCE:
        greater, less = [on_scalars(build, each, type, args) for each in (ops.UMAX, ops.UMIN)]
        return build.binary(ops.SUB, greater, less)
    if op == ops.AVERAGE:
        half = build.with_constant(ops.LSHR, build.binary(ops.XOR, first, last), 1)
        return build.binary(ops.SUB, build.binary(ops.OR, first, last), half)
    if op == ops.SMUL_LOW or op == ops.UMUL_LOW:
        down = ops.ASHR if op == ops.SMUL_LOW else ops.LSHR
        lifted = [build.with_constant(ops.SHL, each, type.bits // 2) for each in args]
        first, last = [build.with_constant(down, each, type.bits // 2) for each in lifted]
        return build.binary(ops.MUL, first, last)
    if ops.has(op, ops.SATURATES):
        is_signed = op == ops.SADD_SATURATE or op == ops.SSUB_SATURATE
        wide = integer_of_size(2 * type.size)
        first, last = [build.resize(each, wide, is_signed) for each in args]
        exact = build.binary(ops.ADD if ops.has(op, ops.COMMUTES) else ops.SUB, first, last)
        return _saturated(build, exact, type, is_signed)
    if op == ops.ABS:
        return build.select(
            build.with_constant(ops.SLT, first, 0), build.unary(ops.NEG, first), first
        )
    if ops.has(op, ops.EXTREMUM):
        less, greater = (last, first) if ops.is_maximum(op) else (first, last)
        return build.select(build.test(ops.order_of(op), less, greater), first, last)
    return (
        build.convert(op, first, type)
        if ops.has(op, ops.CONVERSION)
        else build.compute(op, type, args)
    )
