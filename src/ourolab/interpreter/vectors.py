"""The pure operations on vectors. A lane is never poison: it gets arbitrary bits instead."""

from collections.abc import Callable
from functools import reduce

from ourocc.ir import ops
from ourocc.ir.types import Type
from ourocc.ir.values import Value
from ourolab.interpreter.arithmetic import compute
from ourolab.interpreter.outcomes import Datum, Poison


def compute_on_lanes(value: Value, operands: list[Datum], arbitrary: Callable[[Type], int]) -> int:
    """For an operation that takes or gives a vector."""
    op, to = value.op, value.type

    def frozen(datum: Datum, type: Type) -> int:
        return arbitrary(type) if isinstance(datum, Poison) else datum

    types = [argument.type for argument in value.args]
    bits = [frozen(operand, type) for operand, type in zip(operands, types, strict=True)]
    if op == ops.BITCAST:
        return bits[0]
    columns = [
        _lanes(each, type) if type.is_vector else [each] * to.lanes
        for each, type in zip(bits, types, strict=True)
    ]
    lanes = columns[0]
    if op == ops.EXTRACT:
        return lanes[value.number]
    if op == ops.REDUCE:
        return reduce(lambda a, b: frozen(compute(value.number, 0, to, to, [a, b]), to), lanes)
    if op == ops.INSERT:
        lanes[value.number] = bits[1]
    elif op == ops.SHUFFLE:
        lanes = [(lanes + columns[1])[pick] for pick in value.number.to_bytes(to.lanes, "little")]
    elif op != ops.SPLAT:
        rows = zip(*columns, strict=True)
        results = [compute(op, value.flags, types[0].lane, to.lane, list(row)) for row in rows]
        lanes = [frozen(result, to.lane) for result in results]
        if ops.is_test(op):
            lanes = [lane * to.lane.mask for lane in lanes]
    return sum(lane << index * to.lane.bits for index, lane in enumerate(lanes))


def _lanes(bits: int, type: Type) -> list[int]:
    return [bits >> index * type.lane.bits & type.lane.mask for index in range(type.lanes)]
