"""The pure operations on vectors. A lane is never poison: it gets arbitrary bits instead."""

from collections.abc import Callable
from functools import reduce
from math import prod

from ourocc.ir import ops
from ourocc.ir.types import Type
from ourocc.ir.values import Value
from ourolab.interpreter.arithmetic import compute, saturated, signed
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
    elif op == ops.BLEND:
        rows = zip(*columns, strict=True)
        meanings = ({0: b, to.lane.mask: a}.get(mask) for mask, a, b in rows)
        lanes = [arbitrary(to.lane) if lane is None else lane for lane in meanings]
    elif op == ops.LOOK_UP:
        lanes = [
            lanes[place & -16 | index] if index < 16 else 0 if index >= 128 else arbitrary(to.lane)
            for place, index in enumerate(columns[1])
        ]
    elif value.has(ops.RESHAPES):
        lanes = [frozen(lane, to.lane) & to.lane.mask for lane in _reshaped(value, columns)]
    elif op != ops.SPLAT:
        rows = zip(*columns, strict=True)
        results = [compute(op, value.flags, types[0].lane, to.lane, list(row)) for row in rows]
        lanes = [frozen(result, to.lane) for result in results]
        if ops.is_test(op):
            lanes = [lane * to.lane.mask for lane in lanes]
    return sum(lane << index * to.lane.bits for index, lane in enumerate(lanes))


def _reshaped(value: Value, columns: list[list[int]]) -> list[Datum]:
    op, source, to = value.op, value.args[0].type.lane, value.type
    if op in ops.JOINS:
        columns = [columns[0] + columns[1]]
    elif op not in ops.SUMS:
        columns = [column[value.number : value.number + to.lanes] for column in columns]
    if op in (ops.FLOAT_PART, ops.PACK_FLOATS):
        from_floats = ops.FLOAT_CONVERT if to.lane.is_float else ops.FLOAT_TO_SINT
        conversion = from_floats if source.is_float else ops.SINT_TO_FLOAT
        return [compute(conversion, 0, source, to.lane, [lane]) for lane in columns[0]]
    if op not in (ops.ZEXT_PART, ops.UMUL_PART, ops.USUM):
        columns = [[signed(lane, source) for lane in column] for column in columns]
    terms = [prod(row) for row in zip(*columns, strict=True)]
    if op in (ops.PACK_SIGNED, ops.PACK_UNSIGNED):
        return [saturated(term, to.lane, op == ops.PACK_SIGNED) for term in terms]
    group = len(terms) // to.lanes
    return [sum(terms[start : start + group]) for start in range(0, len(terms), group)]


def _lanes(bits: int, type: Type) -> list[int]:
    return [bits >> index * type.lane.bits & type.lane.mask for index in range(type.lanes)]
