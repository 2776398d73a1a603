"""Folds constants, and hands everything else to the rules for its operation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.ir import ops
from ourocc.ir.evaluate import evaluate_binary, evaluate_unary
from ourocc.ir.rules import arithmetic, bitwise, comparisons, conversions, floating
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    op, args = value.op, value.args
    if op == ops.SELECT or value.has(ops.MOVES_LANES | ops.QUESTION):
        return _rewrite_other(build, value)
    left = args[0]
    if (left.type.is_vector and op != ops.BITCAST) or op == ops.FMA:
        return None
    if left.op == ops.CONST:
        if args[-1].op == ops.CONST:
            return _fold(build, value)
        if value.has(ops.COMMUTES) or ops.is_comparison(op):
            args[0], args[1] = args[1], left
            op = value.op = ops.mirrored(op) if ops.is_comparison(op) else op
    if value.has(ops.CONVERSION):
        return conversions.rewrite(build, value)
    if left.type.is_float:
        return floating.rewrite(build, value)
    if value.has(ops.TEST):
        return comparisons.rewrite(build, value)
    if value.has(ops.LOGIC | ops.TAKES_COUNT):
        return bitwise.rewrite(build, value)
    return arithmetic.rewrite(build, value)


def _fold(build: Builder, value: Value) -> Value | None:
    left = value.args[0]
    if len(value.args) == 1:
        number = evaluate_unary(value.op, value.type, left.type, left.number)
    else:
        number = evaluate_binary(value.op, left.type, left.number, value.args[1].number)
    return None if number is None else build.constant(value.type, number)


def _rewrite_other(build: Builder, value: Value) -> Value | None:
    op, type, args = value.op, value.type, value.args
    if op == ops.SELECT:
        return comparisons.rewrite_select(build, value)
    if op == ops.VA_PACK_LENGTH or args[0].op != ops.CONST:
        return None
    if op == ops.IS_CONSTANT:
        return build.constant(type, 1)
    if op == ops.EXTRACT:
        return build.constant(type, args[0].number >> value.number * int(type.bits))
    if op == ops.SPLAT:
        ones = type.mask // type.lane.mask
        return build.constant(type, ones * (args[0].number & type.lane.mask))
    if op == ops.INSERT and args[1].op == ops.CONST:
        shift = value.number * int(type.lane.bits)
        others = args[0].number & ~(type.lane.mask << shift)
        return build.constant(type, others | (args[1].number & type.lane.mask) << shift)
    return None
