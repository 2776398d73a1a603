"""Vector operations that the target lacks: by others that it has, or else lane by lane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.types import I8X16, I32, I128, Type, integer_of_size, truth_of
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from collections.abc import Callable


def expand(build: Builder, value: Value, target: Target) -> Value:
    is_soft, type = I8X16 in target.soft_types, value.type
    if value.op == ops.EXTRACT or value.op == ops.INSERT:
        return _by_shifting(build, value) if is_soft else _through_memory(build, value)
    if has_vector_form(value, target):
        return _by_other_operations(build, value)

    def lane_of(vector: Value, index: int) -> Value:
        return build.compute(ops.EXTRACT, vector.type.lane, [vector], index)

    if value.op == ops.REDUCE:
        return reduced(build, value, lane_of)
    lanes = [lane_of_result(build, value, index, lane_of) for index in range(int(type.lanes))]
    if is_soft:
        bits = build.constant(I128, 0)
        for index, lane in enumerate(lanes):
            bits = build.binary(ops.OR, bits, _in_place(build, lane, index))
        return build.convert(ops.BITCAST, bits, type)
    access, memory = Access(type.lane.size), slot_for(build, type)
    for index, lane in enumerate(lanes):
        build.store(memory, index * type.lane.size, lane, access)
    return build.load(type, memory, 0, access)


def slot_for(build: Builder, type: Type) -> Value:
    return build.function.new_slot(type.size, min(type.size & -type.size, 16))


def has_vector_form(value: Value, target: Target) -> bool:
    """Whether a few operations that the target has can stand for it."""
    if not value.type.is_vector:
        return False
    if ops.is_comparison(value.op):
        return target.has(ops.SGT, value.type) and target.has(ops.EQ, value.type)
    is_bitwise = value.op in (ops.NEG, ops.NOT, ops.FNEG, ops.FABS)
    return is_bitwise and target.has(ops.SUB, truth_of(value.type))


def _by_other_operations(build: Builder, value: Value) -> Value:
    op, type, left, right = value.op, value.type, value.args[0], value.args[-1]
    if op == ops.NEG or op == ops.NOT:
        return build.binary(ops.SUB, build.constant(type, 0 if op == ops.NEG else -1), left)
    if op == ops.FNEG or op == ops.FABS:
        bits = build.convert(ops.BITCAST, left, truth_of(type))
        signs = _signs(type)
        bits = (
            build.with_constant(ops.XOR, bits, signs)
            if op == ops.FNEG
            else build.with_constant(ops.AND, bits, ~signs)
        )
        return build.convert(ops.BITCAST, bits, type)
    if ops.has(op, ops.UNSIGNED_ORDER):
        left, right = [build.with_constant(ops.XOR, each, _signs(type)) for each in value.args]
        op = ops.as_signed(op)
    if op == ops.NE or op == ops.SGE or op == ops.SLE:
        return build.with_constant(ops.XOR, build.test(ops.negated(op), left, right), -1)
    return build.test(ops.SGT, right, left) if op == ops.SLT else build.test(op, left, right)


def _signs(type: Type) -> int:
    return (type.lane.largest + 1) * (type.mask // type.lane.mask)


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
        total = _on_scalars(build, value.number, value.type, [total, lane_of(value.args[0], index)])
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
    args = [lane_of(each, index) if each.type.is_vector else each for each in value.args]
    if ops.is_test(op):
        holds = build.compute(op, I32, args, 0, value.flags)
        return build.unary(ops.NEG, build.resize(holds, type.lane, False))
    if ops.has(op, ops.TAKES_COUNT):
        args[1] = build.resize(args[1], I32, False)
    return _on_scalars(build, op, type.lane, args)


def _on_scalars(build: Builder, op: i64, type: Type, args: list[Value]) -> Value:
    first, last = args[0], args[-1]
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
