"""Rules for extensions, truncations and other changes of type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.ir import ops
from ourocc.ir.bits import is_nonnegative
from ourocc.ir.evaluate import evaluate_unary
from ourocc.ir.rules.bitwise import without_irrelevant
from ourocc.ir.types import F32, F64, I32, Type
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.ir.builder import Builder


def rewrite(build: Builder, value: Value) -> Value | None:
    op, type, operand = value.op, value.type, value.args[0]
    inner_op = operand.op
    if inner_op == ops.UNDEF:
        return build.undefined(type) if op in (ops.TRUNC, ops.BITCAST) else build.constant(type, 0)
    if op == ops.TRUNC:
        return _truncate(build, operand, type)
    if op == ops.ZEXT or op == ops.SEXT:
        if inner_op == op or inner_op == ops.ZEXT:
            return build.convert(inner_op, operand.args[0], type)
        if op == ops.SEXT:
            return build.convert(ops.ZEXT, operand, type) if is_nonnegative(operand) else None
        if inner_op == ops.TRUNC and (operand.type is not I32 or operand.args[0].type is type):
            wide = operand.args[0]
            if wide.type.size < type.size:
                masked = build.with_constant(ops.AND, wide, operand.type.mask)
                return build.convert(ops.ZEXT, masked, type)
            return build.with_constant(ops.AND, build.resize(wide, type, False), operand.type.mask)
    if op == ops.BITCAST and inner_op == op:
        return build.convert(op, operand.args[0], type)
    if op == ops.FLOAT_CONVERT and inner_op == op and operand.args[0].type.bits < operand.type.bits:
        return build.convert(op, operand.args[0], type)
    if op == ops.FLOAT_CONVERT and type is F32 and operand.type is F64:
        return _in_single_precision(build, operand)
    return None


def _in_single_precision(build: Builder, value: Value) -> Value | None:
    """A double has over twice a float's digits, so rounding to it first changes no result."""
    if value.op not in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV):
        return None
    left, right = _as_single(build, value.args[0]), _as_single(build, value.args[1])
    return None if left is None or right is None else build.binary(value.op, left, right)


def _as_single(build: Builder, value: Value) -> Value | None:
    if value.op == ops.CONST:
        single = evaluate_unary(ops.FLOAT_CONVERT, F32, F64, value.number)
        if (
            single is not None
            and evaluate_unary(ops.FLOAT_CONVERT, F64, F32, single) == value.number
        ):
            return build.constant(F32, single)
    return value.args[0] if value.op == ops.FLOAT_CONVERT and value.args[0].type is F32 else None


def _truncate(build: Builder, value: Value, type: Type) -> Value | None:
    op = value.op
    if ops.has(op, ops.RESIZE):
        return build.resize(value.args[0], type, op == ops.SEXT)
    relevant = without_irrelevant(value, type.mask)
    if relevant is not value:
        return build.convert(ops.TRUNC, relevant, type)
    is_ring = value.has(ops.RING | ops.LOGIC)
    if (
        is_ring
        and type.size >= 4
        and _is_narrow(value.args[0], type)
        and _is_narrow(value.args[1], type)
    ):
        left = build.convert(ops.TRUNC, value.args[0], type)
        return build.binary(op, left, build.convert(ops.TRUNC, value.args[1], type))
    return None


def _is_narrow(value: Value, type: Type) -> bool:
    is_extension = value.op == ops.SEXT or value.op == ops.ZEXT
    return value.op == ops.CONST or (is_extension and value.args[0].type is type)
