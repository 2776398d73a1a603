"""C's operators and conversions on constants, as the target computes them."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.floats import format_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import exact, holds, is_comparison
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Expression, FloatConstant, IntegerConstant
from ourocc.tree.types import Type, maximum, minimum, wrap


def real_operation(
    operator: i64, type: Type, left: Expression, right: Expression
) -> Expression | None:
    """An arithmetic operator or a comparison, on two integer or two floating constants."""
    position = left.position
    if isinstance(left, IntegerConstant) and isinstance(right, IntegerConstant):
        value = exact(operator, left.value, right.value)
        return None if value is None else IntegerConstant(type, position, wrap(value, type))
    if not isinstance(left, FloatConstant) or not isinstance(right, FloatConstant):
        return None
    format = format_of(left.type.width)
    if is_comparison(operator):
        is_true = holds(operator, format.compare(left.bits, right.bits))
        return IntegerConstant(type, position, 1 if is_true else 0)
    if operator == tok.PLUS:
        return FloatConstant(type, position, format.add(left.bits, right.bits))
    if operator == tok.MINUS:
        return FloatConstant(type, position, format.subtract(left.bits, right.bits))
    if operator == tok.STAR:
        return FloatConstant(type, position, format.multiply(left.bits, right.bits))
    return FloatConstant(type, position, format.divide(left.bits, right.bits))


def real_conversion(constant: Expression, type: Type) -> Expression | None:
    """An integer or floating constant in another scalar type. Integers saturate, as in GCC."""
    position = constant.position
    if isinstance(constant, IntegerConstant):
        if type.kind == ty.FLOAT:
            return FloatConstant(type, position, format_of(type.width).round(constant.value))
        return IntegerConstant(type, position, wrap(constant.value, type))
    if not isinstance(constant, FloatConstant):
        return None
    format = format_of(constant.type.width)
    bits = constant.bits
    if type.kind == ty.FLOAT:
        if type.width != constant.type.width:
            bits = format.convert(bits, format_of(type.width))
        return FloatConstant(type, position, bits)
    if type.is_boolean:
        return IntegerConstant(type, position, 0 if format.is_zero(bits) else 1)
    value = format.to_integer(bits)
    if value is None:
        beyond = 1 << int(type.width)
        value = 0 if format.is_nan(bits) else -beyond if format.is_negative(bits) else beyond
    result = IntegerConstant(type, position, min(max(value, minimum(type)), maximum(type)))
    if result.value != value:
        result.flags = nodes.OVERFLOWED
    return result


def negated(constant: Expression) -> Expression:
    type, position = constant.type, constant.position
    if isinstance(constant, FloatConstant):
        return FloatConstant(type, position, format_of(type.width).negate(constant.bits))
    assert isinstance(constant, IntegerConstant)
    return IntegerConstant(type, position, wrap(-constant.value, type))


def zero_of(type: Type, position: i64) -> Expression:
    if type.kind == ty.FLOAT:
        return FloatConstant(type, position, 0)
    return IntegerConstant(type, position, 0)


def bits_of(constant: Expression) -> int:
    """An integer or floating constant as it lies in memory."""
    if isinstance(constant, FloatConstant):
        return constant.bits
    assert isinstance(constant, IntegerConstant)
    return constant.value & ((1 << (8 * int(constant.type.size))) - 1)


def from_bits(type: Type, position: i64, bits: int) -> Expression:
    if type.kind == ty.FLOAT:
        return FloatConstant(type, position, bits & ((1 << int(type.width)) - 1))
    return IntegerConstant(type, position, wrap(bits, type))


def survives_conversion(constant: Expression, type: Type) -> bool:
    """Whether an integer or floating constant has the same value in the real type `type`."""
    result = real_conversion(constant, type)
    if isinstance(constant, IntegerConstant) and isinstance(result, IntegerConstant):
        return result.value == constant.value
    restored = None if result is None else real_conversion(result, constant.type)
    return restored is not None and not restored.flags and bits_of(restored) == bits_of(constant)
