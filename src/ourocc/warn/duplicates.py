"""Conditions and branches that were copied and not changed."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree.constants import fold
from ourocc.tree.nodes import (
    Expression,
)
from ourocc.tree.queries import (
    alike,
    has_side_effects,
)
from ourocc.warn.spelling import has_macro_tokens, is_in_macro

_MOST_COMPARED: Final = 200  # of the conditions before


def check_conditions(p: Parser, conditions: list[Expression]) -> None:
    """Of a chain of `else if`."""
    seen: list[Expression] = []
    for condition in conditions:
        if has_side_effects(condition):
            seen = []
        elif fold(condition) is None:
            earlier = [each for each in seen[-_MOST_COMPARED:] if alike(each, condition)]
            if not earlier:
                seen.append(condition)
            elif p.warn("duplicated-cond", condition.position, "duplicated 'if' condition"):
                p.note(earlier[0].position, "previously used here")


def _words_in(p: Parser, start: i64, end: i64) -> list[int]:
    """Without the braces around them all."""
    words = [int(p.tokens[index] & tok.WORD_MASK) for index in range(start, end)]
    return words[1:-1] if words[0] == tok.LBRACE else words


def check_branches(p: Parser, position: i64, start: i64, middle: i64) -> None:
    """The tokens from `start` to the one in hand are two branches, with `else` at `middle`."""
    if abs((middle - start) - (p.index - middle - 1)) > 2 or is_from_macro(position):
        return
    words = _words_in(p, start, middle)
    if len(words) > 1 and words == _words_in(p, middle + 1, p.index):
        if not has_macro_tokens(p, start, p.index):
            p.warn("duplicated-branches", position, "this condition has identical branches")


def check_choices(
    p: Parser, then: Expression, otherwise: Expression, start: i64, position: i64
) -> None:
    """Of a `?:` whose second operand begins at the token `start`."""
    if alike(then, otherwise) and not p.unevaluated and not has_macro_tokens(p, start, p.index):
        if not is_in_macro(p, position):
            p.warn("duplicated-branches", position, "this condition has identical branches")
