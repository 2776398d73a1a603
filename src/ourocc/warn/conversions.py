"""Implicit conversions that change a constant, or that mix enums."""

from __future__ import annotations

from ourocc.context.state import Parser
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import real_conversion
from ourocc.tree.nodes import (
    Expression,
    FloatConstant,
    IntegerConstant,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Field, Type, wrap_to_width
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import blamed, written_type


def describe_target(type: Type, field: Field | None) -> str:
    return quoted(type.bare) if field is None else f"bit-field '{field.name}' of {field.width} bits"


def check_overflow(p: Parser, node: Expression, type: Type, field: Field | None) -> bool:
    """A value that fits the width with either sign is taken to be meant. Returns whether not."""
    if not ty.INTEGER <= type.kind <= ty.ENUM or p.unevaluated or node.flags & nodes.OVERFLOWED:
        return False
    width = int(type.width if field is None else field.width)
    if isinstance(node, FloatConstant):
        if field is not None or not (real_conversion(node, type) or node).flags & nodes.OVERFLOWED:
            return False
        message = f"overflow in conversion from {quoted(node.type)} to {quoted(type.bare)}"
        p.warn("overflow", blamed(p, node.position), message + " changes value")
        return True
    if not isinstance(node, IntegerConstant):
        return False
    value = node.value
    result = wrap_to_width(value, width, type.is_unsigned)
    if result == value:
        return False
    if wrap_to_width(value, width, not type.is_unsigned) == value:
        if type.is_unsigned or not p.is_pedantic or node.type.width == width:
            return False
    message = (
        f"conversion from {quoted(node.type)} to {describe_target(type, field)} changes value "
        f"from '{value}' to '{result}'"
    )
    p.warn("overflow", blamed(p, node.position), message)
    return True


def check_enum_conversion(p: Parser, node: Expression, type: Type) -> None:
    source = written_type(node)
    if source.kind == ty.ENUM and source.plain is not type.plain:
        message = f"implicit conversion from {quoted(source.bare)} to {quoted(type.bare)}"
        warn_about(p, "enum-conversion", node.position, message, [node])
