"""How an expression was written, which the typed tree does not say."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess.tokens import position_of
from ourocc.tree import nodes
from ourocc.tree.nodes import (
    Expression,
    IntegerConstant,
    Member,
    Name,
)
from ourocc.tree.types import Type

_FURTHEST: Final = 300  # tokens


def is_in_macro(p: Parser, position: i64) -> bool:
    """Whether a token that the parser has just passed is a macro's, or in a macro's argument.

    What is odd there is often right for another use of the macro. An argument keeps its own
    positions, so it is known by a later token whose macro was used before it.
    """
    if is_from_macro(position):
        return True
    sources = p.diagnostics.sources
    position = sources.own(position)
    file_start = sources.file_at(position).start
    for index in range(max(p.index - _FURTHEST, 0), min(p.index + _FURTHEST, len(p.tokens))):
        other = position_of(p.tokens[index])
        if not is_from_macro(other):
            if sources.own(other) == position:
                return _is_enclosed(p, index, file_start, position)
    return False


def _is_enclosed(p: Parser, start: i64, file_start: i64, position: i64) -> bool:
    for index in range(start, min(start + _FURTHEST, len(p.tokens))):
        other = position_of(p.tokens[index])
        if is_from_macro(other):
            if file_start <= p.diagnostics.sources.outermost_use(other) < position:
                return True
    return False


def blamed(p: Parser, position: i64) -> i64:
    """It is the program that misuses `INT_MAX` or `NULL`, and not the header that defines it."""
    sources = p.diagnostics.sources
    return sources.outermost_use(position) if sources.is_system(position) else position


def has_macro_tokens(p: Parser, start: i64, end: i64) -> bool:
    for index in range(start, end):
        if is_from_macro(position_of(p.tokens[index])):
            return True
    return False


def is_bare(node: Expression) -> bool:
    return not node.flags & (nodes.PARENTHESISED | nodes.SYNTHETIC)


def measured_by(node: Expression) -> Expression | None:
    """The operand, if `node` is a `sizeof`. For a type, it is a node of no special class."""
    if isinstance(node, IntegerConstant) and node.flags & nodes.MEASUREMENT:
        return node.origin
    return None


def unfolded(node: Expression) -> Expression:
    """The operation that gave a constant, unless parentheses are around it."""
    if isinstance(node, IntegerConstant) and not node.flags & (
        nodes.MEASUREMENT | nodes.PARENTHESISED
    ):
        return node.origin or node
    return node


def written_type(node: Expression) -> Type:
    """An enumerator's is its enum, where C says `int`."""
    if isinstance(node, IntegerConstant) and isinstance(node.origin, Name):
        if not node.flags & (nodes.MEASUREMENT | nodes.LOOSELY_CONSTANT):
            return node.origin.type
    return node.type


def name_in(node: Expression) -> str:
    """What a message can call the object; empty if it has no name."""
    if isinstance(node, Name):
        return node.symbol.name
    return node.field.name if isinstance(node, Member) else ""
