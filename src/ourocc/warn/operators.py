"""Operators that may not do what they seem to: precedence, shifts and ratios of sizes."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Binary,
    Conversion,
    Expression,
    Name,
    Unary,
)
from ourocc.tree.queries import operands_of
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import is_bare, measured_by, unfolded
from ourocc.warn.values import is_truth_value


def check_operands(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> None:
    """Of a binary operator, as they were written."""
    left, right = unfolded(left), unfolded(right)
    if isinstance(left, Binary) and is_bare(left):
        _check_nesting(p, operator, left)
    if isinstance(right, Binary) and is_bare(right):
        _check_nesting(p, operator, right)
    if isinstance(left, Unary):
        if left.operator == tok.BANG and is_bare(left):
            _check_negation(p, operator, left, right)
    elif operator == tok.SLASH and left.flags & right.flags & nodes.MEASUREMENT:
        _check_ratio(p, left, right, position)


def _check_nesting(p: Parser, operator: i64, operand: Binary) -> None:
    inner = operand.operator
    is_sum = inner == tok.PLUS or inner == tok.MINUS
    if is_shift(operator):
        is_unclear = is_sum
    elif tok.AMPERSAND <= operator <= tok.BAR:
        is_unclear = is_sum or is_comparison(inner) or tok.AMPERSAND <= inner < operator
    elif is_comparison(operator):
        is_unclear = is_comparison(inner)
    else:
        is_unclear = operator == tok.OR_OR and inner == tok.AND_AND
    if is_unclear:
        texts = p.words.all[inner].text, p.words.all[operator].text
        message = f"suggest parentheses around '{texts[0]}' in operand of '{texts[1]}'"
        if tok.LESS <= operator <= tok.GREATER_EQUAL:
            message = "comparisons like 'X<=Y<=Z' do not have their mathematical meaning"
        warn_about(p, "parentheses", operand.position, message, [operand])


def _is_boolean(root: Expression) -> bool:
    """Whether it is made of truth values alone, by casts and bitwise operators."""
    pending = [root]
    while pending:
        node = pending.pop()
        if is_truth_value(node):
            continue
        is_bitwise = isinstance(node, Binary) and tok.AMPERSAND <= node.operator <= tok.BAR
        is_complement = isinstance(node, Unary) and node.operator == tok.TILDE
        if not (is_bitwise or is_complement or isinstance(node, Conversion)):
            return False
        pending += operands_of(node)
    return True


def _check_negation(p: Parser, operator: i64, left: Unary, right: Expression) -> None:
    if _is_boolean(right):
        return
    if is_comparison(operator):
        is_same_either_way = operator >= tok.EQUAL and fold_integer(right) == 0
        if not is_truth_value(left.operand) and not is_same_either_way:
            message = "logical not is only applied to the left hand side of comparison"
            warn_about(p, "logical-not-parentheses", left.position, message, [left])
    elif (operator == tok.AMPERSAND or operator == tok.BAR) and fold_integer(right) not in (0, 1):
        text = p.words.all[operator].text
        message = (
            f"suggest parentheses around operand of '!' or change '{text}' to '{text}{text}' "
            "or '!' to '~'"
        )
        warn_about(p, "parentheses", left.position, message, [left])


def _check_ratio(p: Parser, left: Expression, right: Expression, position: i64) -> None:
    whole, part = measured_by(left), measured_by(right)
    if whole is None or part is None:
        return
    type = whole.type
    if type.kind == ty.POINTER:
        is_parameter = isinstance(whole, Name) and whole.symbol.written_array is not None
        if compatible_unqualified(type.base, part.type) and not is_parameter:
            message = (
                f"dividing the size of {quoted(type)} does not compute the number of array elements"
            )
            p.warn("sizeof-pointer-div", position, message)
    elif type.kind == ty.ARRAY and type.base.kind != ty.ARRAY and not type.base.is_character:
        if type.base.size != part.type.size and is_bare(right):
            message = (
                "expression does not compute the number of elements in this array; element type "
                f"is {quoted(type.base)}, not {quoted(part.type)}"
            )
            if p.warn("sizeof-array-div", position, message):
                p.note(right.position, "add parentheses around this 'sizeof' if that is meant")


def check_complement(p: Parser, operand: Expression, position: i64) -> None:
    if is_truth_value(operand):
        if p.warn("bool-operation", position, "'~' on a boolean expression; did you mean '!'?"):
            p.diagnostics.suggest(position, 1, "!")


def check_omitted_operand(p: Parser, test: Expression, position: i64) -> None:
    if is_truth_value(test):
        message = "the omitted middle operand in '?:' will always be 'true'"
        p.warn("parentheses", position, message)


def report_shift_count(p: Parser, operator: i64, count: int, position: i64) -> None:
    direction = "left" if operator == tok.SHIFT_LEFT else "right"
    if count < 0:
        p.warn("shift-count-negative", position, f"{direction} shift count is negative")
    else:
        p.warn("shift-count-overflow", position, f"{direction} shift count >= width of type")


def check_shifted_constant(p: Parser, value: int, count: int, type: Type, position: i64) -> None:
    """A signed one, to the left. At the first level it may reach the sign bit."""
    bits = (~value if value < 0 else value).bit_length() + count + 1
    spare = int(value > 0 and p.diagnostics.policy.levels.get("shift-overflow") != "2")
    if value and bits > int(type.width) + spare and not p.language.signed_overflow_wraps:
        if p.language.standard >= 1999 or "shift-overflow" in p.diagnostics.policy.switches:
            message = (
                f"result of '{value} << {count}' requires {bits} bits to represent, but "
                f"{quoted(type)} only has {type.width} bits"
            )
            p.warn("shift-overflow", position, message)


def check_sizeof(p: Parser, operand: Expression, position: i64) -> None:
    if isinstance(operand, Name) and operand.symbol.written_array is not None:
        message = (
            f"'sizeof' on array function parameter '{operand.symbol.name}' will return size "
            f"of {quoted(operand.type)}"
        )
        p.warn("sizeof-array-argument", position, message)
