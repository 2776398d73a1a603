"""What C's operators make of whole numbers, for `#if` and for constant expressions alike."""

from mypy_extensions import i64

from ourocc.base import floats
from ourocc.base.layout import WIDEST_BIT_INT
from ourocc.preprocess import tokens as tok


def is_comparison(operator: i64) -> bool:
    return tok.LESS <= operator <= tok.NOT_EQUAL


def is_shift(operator: i64) -> bool:
    return operator == tok.SHIFT_LEFT or operator == tok.SHIFT_RIGHT


def precedence_of(kind: i64) -> i64:
    """0 for what is no binary operator."""
    if not tok.STAR <= kind <= tok.OR_OR:
        return 0
    if kind <= tok.PERCENT:
        return 10
    if kind <= tok.MINUS:
        return 9
    if kind <= tok.SHIFT_RIGHT:
        return 8
    if kind <= tok.GREATER_EQUAL:
        return 7
    # From the equality operators on, each word number binds less tightly than the last.
    return 6 if kind <= tok.NOT_EQUAL else 1 + tok.OR_OR - kind


def holds(operator: i64, order: int) -> bool:
    """Whether a comparison is true of operands in this `order`, as `floats` numbers them."""
    if operator == tok.NOT_EQUAL:
        return order != floats.EQUAL
    if order == floats.LESS:
        return operator == tok.LESS or operator == tok.LESS_EQUAL
    if order == floats.GREATER:
        return operator == tok.GREATER or operator == tok.GREATER_EQUAL
    return order == floats.EQUAL and tok.LESS_EQUAL <= operator <= tok.EQUAL


def exact(operator: i64, left: int, right: int) -> int | None:
    """The result before it wraps to its type; None if there is none."""
    if operator == tok.PLUS:
        return left + right
    if operator == tok.MINUS:
        return left - right
    if operator == tok.STAR:
        return left * right
    if operator == tok.BAR:
        return left | right
    if operator == tok.AMPERSAND:
        return left & right
    if operator == tok.CARET:
        return left ^ right
    if is_shift(operator):
        if right < 0:
            return None
        right = min(right, WIDEST_BIT_INT)
        return left << right if operator == tok.SHIFT_LEFT else left >> right
    if is_comparison(operator):
        order = floats.LESS if left < right else floats.GREATER if left > right else floats.EQUAL
        return 1 if holds(operator, order) else 0
    if right == 0:
        return None
    quotient = abs(left) // abs(right)
    if (left < 0) != (right < 0):
        quotient = -quotient
    return quotient if operator == tok.SLASH else left - quotient * right
