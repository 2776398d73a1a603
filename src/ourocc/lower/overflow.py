"""The builtins that compute as if exactly, and say whether the result fits its type."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.builder import Builder
from ourocc.ir.values import Value
from ourocc.lower import expressions, limbs, storage
from ourocc.lower.operations import is_nonzero, narrowed, signed_overflow_test
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering, Place
from ourocc.preprocess import tokens as tok
from ourocc.tree.nodes import Expression, IntegerConstant, Intrinsic
from ourocc.tree.types import Type, fits


def _fits_in(node: Expression, type: Type) -> bool:
    if isinstance(node, IntegerConstant):
        return fits(node.value, type)
    source = node.type
    if source.is_unsigned == type.is_unsigned:
        return source.width <= type.width
    return source.is_unsigned and source.width < type.width


def checked_arithmetic(f: Lowering, node: Intrinsic) -> Value:
    b = f.build
    left, right, result = node.arguments
    is_test = node.name.endswith("_p")
    type = result.type if is_test else result.type.base
    operation = ops.ADD if node.name[0] == "a" else ops.SUB if node.name[0] == "s" else ops.MUL
    if type.has_limbs or left.type.has_limbs or right.type.has_limbs:
        operator = (
            tok.PLUS if operation == ops.ADD else tok.MINUS if operation == ops.SUB else tok.STAR
        )
        x, y, address = [expressions.scalar(f, each) for each in node.arguments]
        stored, is_lost = limbs.operate_exactly(f, operator, type, [x, y], [left.type, right.type])
        if not is_test:
            storage.store(f, Place(type, address, type.alignment), stored)
        return b.resize(is_lost, ir.I8, False)
    narrow = value_type(type)
    is_direct = (
        type.width == narrow.bits
        and type.width >= 32
        and _fits_in(left, type)
        and _fits_in(right, type)
    )
    wide = (
        narrow
        if is_direct
        else ir.integer_of_size(max(left.type.size, right.type.size, type.size, 4))
    )
    x = b.resize(expressions.scalar(f, left), wide, not left.type.is_unsigned)
    y = b.resize(expressions.scalar(f, right), wide, not right.type.is_unsigned)
    address = expressions.scalar(f, result)
    value = b.binary(operation, x, y)
    stored = narrowed(b, b.resize(value, narrow, False), type.width, type.is_unsigned)
    if is_direct:
        overflows = b.test(_direct_test(operation, type.is_unsigned), x, y)
    else:
        overflows = _overflows_wide(
            b,
            operation,
            x,
            y,
            value,
            _sign(b, x, left.type),
            _sign(b, y, right.type),
            _sign(b, value, type),
        )
        is_cut = b.test(ops.NE, b.resize(stored, wide, not type.is_unsigned), value)
        overflows = b.binary(ops.OR, overflows, is_cut)
    if not is_test:
        storage.store(f, Place(type, address, type.alignment), stored)
    return b.resize(overflows, ir.I8, False)


def _direct_test(operation: i64, is_unsigned: bool) -> i64:
    if not is_unsigned:
        return signed_overflow_test(operation)
    if operation == ops.SUB:
        return ops.ULT
    return ops.UADD_OVERFLOWS if operation == ops.ADD else ops.UMUL_OVERFLOWS


def _sign(b: Builder, value: Value, type: Type) -> Value:
    """An i32 that is 1 if `value` is negative, read with the signedness of `type`."""
    return b.constant(ir.I32, 0) if type.is_unsigned else b.with_constant(ops.SLT, value, 0)


def _overflows_wide(
    b: Builder,
    operation: i64,
    x: Value,
    y: Value,
    value: Value,
    x_sign: Value,
    y_sign: Value,
    sign: Value,
) -> Value:
    """Whether the exact result differs from `value`, taken to be negative if `sign` says so.

    Each operand is its bits less its sign times two to the width. So is the exact result, with
    some multiple for its sign, which must come out as `sign`.
    """
    if operation == ops.ADD:
        multiple = b.binary(ops.SUB, b.binary(ops.ADD, x_sign, y_sign), b.test(ops.ULT, value, x))
        return b.test(ops.NE, multiple, sign)
    if operation == ops.SUB:
        multiple = b.binary(ops.ADD, b.binary(ops.SUB, x_sign, y_sign), b.test(ops.ULT, x, y))
        return b.test(ops.NE, multiple, sign)
    x_size = b.select(x_sign, b.unary(ops.NEG, x), x)
    y_size = b.select(y_sign, b.unary(ops.NEG, y), y)
    is_negative = b.binary(ops.AND, b.binary(ops.XOR, x_sign, y_sign), is_nonzero(b, value))
    return b.binary(
        ops.OR, b.test(ops.UMUL_OVERFLOWS, x_size, y_size), b.test(ops.NE, is_negative, sign)
    )
