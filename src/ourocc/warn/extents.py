"""Underlining expressions. A node has one position, so its extent is found among the tokens."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.marks import token_end
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import position_of
from ourocc.tree.nodes import Assignment, Expression, Update
from ourocc.tree.queries import operands_of

_MOST_TOKENS: Final = 400


def _positions_in(root: Expression) -> set[int]:
    positions: set[int] = set()
    pending = [root]
    while pending and len(positions) < _MOST_TOKENS:
        node = pending.pop()
        positions.add(node.position)
        if isinstance(node, Assignment):
            pending += [node.target, node.value]
        elif isinstance(node, Update):
            pending += [node.target, node.operand]
        else:
            pending += operands_of(node)
    return positions


def _kind(p: Parser, index: i64) -> i64:
    return p.words.of(p.tokens[index]).terminal


def _nesting(kind: i64) -> i64:
    if kind == tok.LPAREN or kind == tok.LBRACKET:
        return 1
    return -1 if kind == tok.RPAREN or kind == tok.RBRACKET else 0


def underline(p: Parser, node: Expression) -> None:
    """In the latest report. The parser has just passed `node`."""
    positions = _positions_in(node)
    earliest: i64 = max(p.index - _MOST_TOKENS, 0)
    found = [at for at in range(earliest, p.index) if position_of(p.tokens[at]) in positions]
    if not found:
        return
    first: i64 = found[0]
    last: i64 = found[-1]
    if _kind(p, last) == tok.DOT or _kind(p, last) == tok.ARROW:
        last += 1
    depth: i64 = 0
    for index in range(first, last + 1):
        depth += _nesting(_kind(p, index))
        while depth < 0 and first > earliest:
            first -= 1
            depth += _nesting(_kind(p, first))
    while last + 1 < p.index and (depth > 0 or _kind(p, last + 1) == tok.LPAREN):
        last += 1
        depth += _nesting(_kind(p, last))
    sources = p.diagnostics.sources
    start = sources.outermost_use(position_of(p.tokens[first]))
    end = token_end(sources, sources.outermost_use(position_of(p.tokens[last])))
    p.diagnostics.underline(start, end)


def warn_about(p: Parser, name: str, position: i64, message: str, nodes: list[Expression]) -> bool:
    """Warn, and underline `nodes`."""
    is_shown = p.warn(name, position, message)
    if is_shown:
        for node in nodes:
            underline(p, node)
    return is_shown
