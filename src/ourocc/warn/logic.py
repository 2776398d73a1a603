"""-Wlogical-op: an `&&` or `||` whose operands cannot both matter."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison
from ourocc.tree.nodes import (
    Binary,
    Call,
    Expression,
    IntegerConstant,
    Unary,
)
from ourocc.tree.queries import (
    alike,
    has_side_effects,
    operands_of,
)
from ourocc.warn.comparisons import mirrored
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import is_in_macro
from ourocc.warn.values import is_truth_value, range_of, unwidened, width_of


@final
class _Test:
    """Holds when `subject` is from `low` to `high`; or, if not `is_inside`, when it is not."""

    def __init__(self, subject: Expression, operator: i64, constant: int, is_negated: bool) -> None:
        self.subject = subject
        self.least, self.most = range_of(max(width_of(subject), 1), subject.type.is_unsigned)
        self.low = self.high = constant
        self.is_inside = (operator != tok.NOT_EQUAL) != is_negated
        if operator == tok.LESS or operator == tok.LESS_EQUAL:
            self.low, self.high = self.least, constant - int(operator == tok.LESS)
        elif operator < tok.EQUAL:
            self.low, self.high = constant + int(operator == tok.GREATER), self.most

    def holds(self, value: int) -> bool:
        return (self.low <= value <= self.high) == self.is_inside

    def samples(self) -> list[int]:
        """Each side of its edges."""
        edges = [self.least, self.low - 1, self.low, self.high, self.high + 1, self.most]
        return [value for value in edges if self.least <= value <= self.most]


def _test_of(node: Expression) -> _Test:
    is_negated = False
    while isinstance(node, Unary) and node.operator == tok.BANG:
        node, is_negated = node.operand, not is_negated
    if isinstance(node, Binary) and is_comparison(node.operator):
        left, right = node.left, node.right
        if isinstance(right, IntegerConstant):
            return _Test(unwidened(left), node.operator, right.value, is_negated)
        if isinstance(left, IntegerConstant):
            return _Test(unwidened(right), mirrored(node.operator), left.value, is_negated)
    return _Test(unwidened(node), tok.NOT_EQUAL, 0, is_negated)


def _involves_macro(root: Expression) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if is_from_macro(node.position):
            return True
        pending += operands_of(node)
    return False


def _problem(is_or: bool, left: Expression, right: Expression) -> str:
    if isinstance(right, IntegerConstant):
        is_odd = right.value not in (0, 1) and not is_truth_value(left)
        return "applied to non-boolean constant" if is_odd and right.type.is_integer else ""
    one, other = _test_of(left), _test_of(right)
    if not one.subject.type.is_integer or isinstance(one.subject, Call):
        return ""
    if not alike(one.subject, other.subject) or has_side_effects(left):
        return ""
    if _involves_macro(left) or _involves_macro(right):
        return ""
    samples = one.samples() + other.samples()
    firsts, seconds = [one.holds(each) for each in samples], [other.holds(each) for each in samples]
    if len(set(firsts)) == 1 or len(set(seconds)) == 1:
        return ""  # it is the type that settles it
    if firsts == seconds:
        return "of equal expressions"
    if is_or and all([a or b for a, b in zip(firsts, seconds, strict=True)]):
        return "of collectively exhaustive tests is always true"
    if not is_or and not any([a and b for a, b in zip(firsts, seconds, strict=True)]):
        return "of mutually exclusive tests is always false"
    return ""


def check_logic(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> None:
    if isinstance(left, IntegerConstant) or p.unevaluated:
        return
    problem = _problem(operator == tok.OR_OR, left, right)
    if problem and not is_in_macro(p, position):
        message = f"logical '{'or' if operator == tok.OR_OR else 'and'}' {problem}"
        warn_about(p, "logical-op", position, message, [left, right])
