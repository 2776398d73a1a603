"""Comparisons whose result is fixed, or that mix signs or enums."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import exact
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Binary,
    Dereference,
    Expression,
    IntegerConstant,
    Unary,
)
from ourocc.tree.queries import (
    alike,
    as_written,
    bit_field_of,
    has_side_effects,
    operands_of,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, fits, wrap, wrap_to_width
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import is_in_macro, written_type
from ourocc.warn.values import (
    followed,
    is_fixed,
    is_never_negative,
    is_truth_value,
    range_of,
    unwidened,
    width_of,
)


def mirrored(operator: i64) -> i64:
    """The comparison that says the same with its operands swapped."""
    if operator >= tok.EQUAL:
        return operator
    return operator + 1 if operator == tok.LESS or operator == tok.LESS_EQUAL else operator - 1


def check_comparison(
    p: Parser, operator: i64, left: Expression, right: Expression, type: Type, position: i64
) -> None:
    """Of numbers, which are about to be converted to `type`."""
    if p.unevaluated:
        return
    if not type.is_integer:
        if operator >= tok.EQUAL:
            p.warn("float-equal", position, "comparing floating-point with '==' or '!=' is unsafe")
        return
    one, other = written_type(left), written_type(right)
    if one.kind == ty.ENUM and other.kind == ty.ENUM and one.plain is not other.plain:
        message = f"comparison between {quoted(one.bare)} and {quoted(other.bare)}"
        warn_about(p, "enum-compare", position, message, [left, right])
    if isinstance(right, IntegerConstant):
        if not isinstance(left, IntegerConstant):
            if _check_with_constant(p, operator, left, right.value, type, position):
                return
    elif isinstance(left, IntegerConstant):
        if _check_with_constant(p, mirrored(operator), right, left.value, type, position):
            return
    else:
        check_self_comparison(p, operator, left, right, position)
    if type.is_unsigned:
        _check_signs(p, operator, left, right, type, position)
    _check_complement(p, left, right, position)
    _check_complement(p, right, left, position)


def _outcome(operator: i64, low: int, high: int, constant: int) -> str:
    """Of comparing each value from `low` to `high` with the constant; empty if it varies."""
    first = exact(operator, low, constant)
    if first != exact(operator, high, constant) or (
        operator >= tok.EQUAL and low <= constant <= high
    ):
        return ""
    return "true" if first else "false"


def _check_with_constant(
    p: Parser, operator: i64, node: Expression, constant: int, type: Type, position: i64
) -> bool:
    """Returns whether the result is fixed."""
    constant = wrap(constant, type)
    if is_truth_value(node):
        outcome = _outcome(operator, 0, 1, constant)
        if outcome:
            message = (
                f"comparison of constant '{constant}' with boolean expression is always {outcome}"
            )
            warn_about(p, "bool-compare", position, message, [node])
        return outcome != ""
    if operator >= tok.EQUAL:
        _check_bits(p, operator, node, constant, type, position)
    narrow = unwidened(node)
    width, is_unsigned = width_of(narrow), narrow.type.is_unsigned
    if width < type.width and (is_unsigned or not type.is_unsigned):
        low, high = range_of(width, is_unsigned)
        outcome = _outcome(operator, low, high, constant)
        message = "comparison is always {} due to limited range of data type"
    elif type.is_unsigned and constant == 0 and operator in (tok.LESS, tok.GREATER_EQUAL):
        outcome = "false" if operator == tok.LESS else "true"
        message = (
            f"comparison of unsigned expression in '{p.words.all[operator].text} 0' is always {{}}"
        )
    else:
        return False
    is_plain = narrow.type.kind == ty.INTEGER and bit_field_of(narrow) is None
    if outcome and is_plain and p.diagnostics.is_enabled("type-limits"):
        if not is_in_macro(p, position):
            warn_about(p, "type-limits", position, message.format(outcome), [node])
    return outcome != "" and is_unsigned


def _check_bits(
    p: Parser, operator: i64, node: Expression, constant: int, type: Type, position: i64
) -> None:
    node = as_written(node)
    if not isinstance(node, Binary) or node.operator not in (tok.AMPERSAND, tok.BAR):
        return
    mask = node.right if isinstance(node.right, IntegerConstant) else node.left
    if isinstance(mask, IntegerConstant):
        if exact(node.operator, wrap(mask.value, type), constant) != constant:
            if not is_in_macro(p, position) and not is_from_macro(node.position):
                outcome = "false" if operator == tok.EQUAL else "true"
                message = f"bitwise comparison always evaluates to {outcome}"
                warn_about(p, "tautological-compare", position, message, [node])


def _is_plain_place(root: Expression) -> bool:
    """Whether no macro, cast or constant index may differ in another configuration."""
    pending = [root]
    while pending:
        node = pending.pop()
        if is_from_macro(node.position) or node.flags & nodes.WRITTEN_CAST:
            return False
        if isinstance(node, Dereference) and isinstance(node.pointer, Binary):
            if isinstance(node.pointer.right, IntegerConstant):
                return False
        pending += operands_of(node)
    return True


def check_self_comparison(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> None:
    if alike(left, right) and not isinstance(left, IntegerConstant) and not has_side_effects(left):
        if _is_plain_place(left) and _is_plain_place(right) and not is_in_macro(p, position):
            outcome = "true" if exact(operator, 0, 0) else "false"
            message = f"self-comparison always evaluates to {outcome}"
            warn_about(p, "tautological-compare", position, message, [left, right])


def _check_signs(
    p: Parser, operator: i64, left: Expression, right: Expression, type: Type, position: i64
) -> None:
    if is_never_negative(left):
        signed, other = right, left
        if is_never_negative(right):
            return
    else:
        signed, other = left, right
    if operator >= tok.EQUAL:
        constant = fold_integer(followed(unwidened(other)))
        if constant is not None:
            if fits(constant, p.types.with_sign(type, False)):
                return
        elif other.type.kind == ty.ENUM or width_of(unwidened(other)) < type.width:
            return
        elif is_fixed(other):
            return
    if signed.type.kind != ty.ENUM or other.type.kind != ty.ENUM:
        types = f"{quoted(left.type.bare)} and {quoted(right.type.bare)}"
        message = f"comparison of integer expressions of different signedness: {types}"
        warn_about(p, "sign-compare", position, message, [left, right])


def _check_complement(p: Parser, node: Expression, other: Expression, position: i64) -> None:
    """`~` sets the upper bits of a narrow unsigned value, which the other side lacks."""
    if not isinstance(node, Unary) or node.operator != tok.TILDE:
        return
    inner, other = unwidened(node.operand), unwidened(other)
    width = int(width_of(inner))
    if not inner.type.is_unsigned or width >= node.type.width or inner.type.kind == ty.BOOL:
        return
    if isinstance(other, IntegerConstant):
        if wrap_to_width(other.value, node.type.width, False) >> width == -1:
            return
    elif not other.type.is_unsigned or width_of(other) >= node.type.width:
        return
    what = "constant" if isinstance(other, IntegerConstant) else "unsigned"
    message = f"comparison of promoted bitwise complement of an unsigned value with {what}"
    warn_about(p, "sign-compare", position, message, [node])


def check_vectors(p: Parser, left: Expression, right: Expression, position: i64) -> None:
    if left.type.base.is_unsigned != right.type.base.is_unsigned and not p.unevaluated:
        message = f"comparison between types {quoted(left.type)} and {quoted(right.type)}"
        warn_about(p, "sign-compare", position, message, [left, right])


def check_arms(p: Parser, then: Expression, otherwise: Expression, type: Type) -> None:
    """Of a `?:` whose result has this type."""
    if type.is_integer and type.is_unsigned and not p.unevaluated:
        for one, other in ((then, otherwise), (otherwise, then)):
            if not is_never_negative(one) and other.type.is_unsigned:
                message = (
                    f"operand of '?:' changes signedness from {quoted(one.type.bare)} to "
                    f"{quoted(type)} due to unsignedness of other operand"
                )
                warn_about(p, "sign-compare", one.position, message, [one])
