"""-Wconversion and its family: implicit conversions that may change a value."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base.floats import format_of
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import survives_conversion
from ourocc.tree.constants import fold, truth_of
from ourocc.tree.nodes import (
    Binary,
    Conditional,
    Conversion,
    Expression,
    FloatConstant,
    IntegerConstant,
    Name,
    Unary,
)
from ourocc.tree.queries import (
    as_written,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Field, Type, wrap_to_width
from ourocc.warn.conversions import describe_target
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import blamed
from ourocc.warn.values import (
    DEEPEST,
    DEPTH_OF_NAME,
    followed,
    is_truth_value,
    only_value,
    range_of,
    unwidened,
    width_of,
)


@final
class _Target:
    def __init__(self, p: Parser, type: Type, field: Field | None) -> None:
        self.type = type
        self.part = type.base if type.kind == ty.COMPLEX else type
        self.width = self.part.width if field is None else field.width
        self.minds_arithmetic = p.diagnostics.is_enabled("arith-conversion")

    def holds(self, value: int) -> bool:
        return wrap_to_width(value, self.width, self.part.is_unsigned) == value

    def danger(self, node: Expression, depth: i64) -> str:
        """The name of the warning that converting `node` earns, if any."""
        while isinstance(node, Binary) and node.operator == tok.COMMA:
            node = node.right
        if depth > DEEPEST or node.type.kind == ty.BOOL or node.type.kind == ty.ENUM:
            return ""
        if is_truth_value(node) and not isinstance(node, IntegerConstant):
            return "" if not self.part.is_integer or self.holds(1) else "conversion"
        if isinstance(node, Conditional):
            then, otherwise = as_written(node.then), as_written(node.otherwise)
            known = truth_of(fold(node.condition))
            if known is not None:
                return self.danger(then if known else otherwise, depth + 1)
            if isinstance(then, Unary) and then.operator == tok.BANG:
                return ""  # the other arm is taken for a truth value too
            return self.danger(then, depth + 1) or self.danger(otherwise, depth + 1)
        constant = fold(followed(node))
        if isinstance(constant, IntegerConstant) or isinstance(constant, FloatConstant):
            return self.danger_to_constant(constant)
        source = node.type
        if source.kind == ty.COMPLEX:
            if isinstance(constant, Binary):
                if self.type.kind != ty.COMPLEX and truth_of(constant.right):
                    return "conversion"
                return self.danger(constant.left, depth) or self.danger(constant.right, depth)
            if self.type.kind != ty.COMPLEX:
                return "conversion"
            return self.danger(Expression(source.base, node.position), depth)
        danger = (
            self.danger_to_float(node) if source.kind == ty.FLOAT else self.danger_to_integer(node)
        )
        if not danger:
            return danger
        operands = _arithmetic_operands(node)
        dangers = [self.danger_to_operand(node, each, depth) for each in operands]
        if operands and not any(dangers):
            return "arith-conversion" if self.minds_arithmetic and depth == 0 else ""
        if isinstance(node, Binary) and tok.AMPERSAND <= node.operator <= tok.BAR:
            # Where fields are being packed together, GCC trusts each to fit.
            for index in range(len(operands)):
                if not dangers[index] and isinstance(as_written(operands[index]), Binary):
                    return ""
            return "sign-conversion" if "sign-conversion" in dangers else danger
        return danger

    def danger_to_operand(self, operation: Expression, operand: Expression, depth: i64) -> str:
        if isinstance(operand, IntegerConstant) and self.part.is_integer:
            is_sum = isinstance(operation, Binary) and operation.operator == tok.PLUS
            if is_sum and self.part.is_unsigned and self.holds(-operand.value):
                return ""
        return self.danger(as_written(operand), depth + 1)

    def danger_to_constant(self, constant: Expression) -> str:
        if not isinstance(constant, IntegerConstant) or not self.part.is_integer:
            return "" if survives_conversion(constant, self.part) else "float-conversion"
        if self.holds(constant.value):
            return ""
        if self.part.is_unsigned:
            return "sign-conversion" if constant.value < 0 else "conversion"
        return "sign-conversion" if constant.type.is_unsigned else "conversion"

    def danger_to_float(self, node: Expression) -> str:
        while isinstance(node, Conversion) and node.operand.type.kind == ty.FLOAT:
            if node.operand.type.width > node.type.width:
                break
            node = node.operand
        return "float-conversion" if self.part.is_integer or node.type.width > self.width else ""

    def danger_to_integer(self, node: Expression) -> str:
        low, high = _bounds(node, 0)
        if not self.part.is_integer:
            limit = 1 << int(format_of(self.width).precision)
            return "" if -limit <= low and high <= limit else "conversion"
        if self.holds(low) and self.holds(high):
            return ""
        return "conversion" if width_of(unwidened(node)) > self.width else "sign-conversion"


def _arithmetic_operands(node: Expression) -> list[Expression]:
    """If these suit the target, only the promotions of C have made the result wider."""
    if isinstance(node, Unary) and node.operator in (nodes.NEGATE, tok.TILDE):
        return [node.operand]
    if not isinstance(node, Binary) or node.flags & (nodes.SYNTHETIC | nodes.IN_BYTES):
        return []
    return [node.left] if is_shift(node.operator) else [node.left, node.right]


def _bounds(node: Expression, depth: i64) -> tuple[int, int]:
    """Of an integer, by its type and by the masks, shifts and divisions that make it."""
    if isinstance(node, IntegerConstant):
        return node.value, node.value
    if is_truth_value(node):
        return 0, 1
    least, most = range_of(width_of(node), node.type.is_unsigned)
    low, high = least, most
    if depth > DEEPEST:
        return low, high
    value = only_value(node.symbol) if isinstance(node, Name) else None
    if value is not None:
        low, high = _bounds(value, depth + DEPTH_OF_NAME)
    elif isinstance(node, Conversion) and node.operand.type.is_integer:
        low, high = _bounds(node.operand, depth + 1)
    elif isinstance(node, Conditional):
        one, other = _bounds(node.then, depth + 1), _bounds(node.otherwise, depth + 1)
        low, high = min(one[0], other[0]), max(one[1], other[1])
    elif isinstance(node, Binary) and node.left.type.is_integer:
        one, other = _bounds(node.left, depth + 1), _bounds(node.right, depth + 1)
        low, high = _result_bounds(node.operator, one, other) or (least, most)
    return (low, high) if least <= low and high <= most else (least, most)


def _result_bounds(
    operator: i64, left: tuple[int, int], right: tuple[int, int]
) -> tuple[int, int] | None:
    if operator == tok.AMPERSAND and (left[0] >= 0 or right[0] >= 0):
        return 0, min([side[1] for side in (left, right) if side[0] >= 0])
    if tok.AMPERSAND <= operator <= tok.BAR:
        top = 1 << max([(~each if each < 0 else each).bit_length() for each in (*left, *right)])
        return (0 if left[0] >= 0 and right[0] >= 0 else -top), top - 1
    if operator == tok.SHIFT_RIGHT and 0 <= right[0] < 1000:
        return min(left[0] >> right[0], 0), max(left[1] >> right[0], 0)
    if operator == tok.SLASH and right[0] > 0:
        return min(-(-left[0] // right[0]), 0), max(left[1] // right[0], 0)
    if operator == tok.PERCENT and right[0] > 0:
        return (0 if left[0] >= 0 else 1 - right[1]), right[1] - 1
    return None


def check_narrowing(p: Parser, node: Expression, type: Type, field: Field | None) -> None:
    """Both are arithmetic."""
    if type.is_boolean or type.kind == ty.ENUM or p.unevaluated:
        return
    if node.type.plain is type.plain and field is None:
        return
    name = _Target(p, type, field).danger(node, 0)
    if name == "arith-conversion" and not p.diagnostics.is_enabled("conversion"):
        return
    if name and p.diagnostics.is_enabled(name):
        is_constant = fold(node) is not None
        effect = "changes" if is_constant else "may change"
        effect += " the sign of the result" if name == "sign-conversion" else " value"
        message = (
            f"conversion from {quoted(node.type.bare)} to {describe_target(type, field)} {effect}"
        )
        warn_about(
            p, name, blamed(p, node.position) if is_constant else node.position, message, [node]
        )


def check_promotion(p: Parser, node: Expression, type: Type, purpose: str) -> None:
    source = node.type.base if node.type.kind == ty.COMPLEX else node.type
    target = type.base if type.kind == ty.COMPLEX else type
    if source.plain is p.types.single and target.plain is p.types.double and not p.unevaluated:
        message = f"implicit conversion from {quoted(node.type.bare)} to {quoted(type)} {purpose}"
        warn_about(p, "double-promotion", node.position, message, [node])


def check_operands(
    p: Parser, operator: i64, left: Expression, right: Expression, type: Type
) -> None:
    """The usual arithmetic conversions. A comparison's signs are for -Wsign-compare."""
    for operand, other in ((left, right), (right, left)):
        check_promotion(p, operand, type, "to match other operand")
        if operator == tok.AMPERSAND and isinstance(other, IntegerConstant):
            if other.value >> int(operand.type.width - 1) == 0:
                continue  # the mask drops the sign
        if not is_comparison(operator):
            check_narrowing(p, operand, type, None)
