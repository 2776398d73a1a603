"""Vector operations, lane by lane."""

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.types import I32, I128, integer_of_size
from ourocc.ir.values import Value


def expand(build: Builder, value: Value, is_soft: bool) -> Value:
    """`is_soft` if vectors live in integer registers."""
    if value.op == ops.EXTRACT or value.op == ops.INSERT:
        return _by_shifting(build, value) if is_soft else _through_memory(build, value)
    lanes = [_lane_of_result(build, value, index) for index in range(value.type.lanes)]
    type = value.type
    if is_soft:
        bits = build.constant(I128, 0)
        for index, lane in enumerate(lanes):
            bits = build.binary(ops.OR, bits, _in_place(build, lane, index))
        return build.convert(ops.BITCAST, bits, type)
    access = Access(type.lane.size)
    memory = build.function.new_slot(type.size, type.size)
    for index, lane in enumerate(lanes):
        build.store(memory, index * type.lane.size, lane, access)
    return build.load(type, memory, 0, access)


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
    access = Access(lane.size)
    memory = build.function.new_slot(vector.type.size, vector.type.size)
    build.store(memory, 0, vector, access)
    if value.op == ops.EXTRACT:
        return build.load(lane, memory, value.number * lane.size, access)
    build.store(memory, value.number * lane.size, value.args[1], access)
    return build.load(vector.type, memory, 0, access)


def _lane(build: Builder, vector: Value, index: i64) -> Value:
    if not vector.type.is_vector:
        return vector
    return build.compute(ops.EXTRACT, vector.type.lane, [vector], index)


def _lane_of_result(build: Builder, value: Value, index: i64) -> Value:
    op, type = value.op, value.type
    if op == ops.SPLAT:
        return value.args[0]
    if op == ops.SHUFFLE:
        picked = value.number >> 8 * int(index) & 255
        return _lane(build, value.args[picked // type.lanes], picked % type.lanes)
    args = [_lane(build, argument, index) for argument in value.args]
    if ops.is_test(op):
        holds = build.compute(op, I32, args, 0, value.flags)
        return build.unary(ops.NEG, build.resize(holds, type.lane, False))
    if ops.has(op, ops.TAKES_COUNT):
        args[1] = build.resize(args[1], I32, False)
    return build.compute(op, type.lane, args)
