"""Carrying on after an error, and guessing what a misspelt name was meant to be."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64, mypyc_attr

from ourocc.base.diagnostics import CompileError
from ourocc.context import keywords as kw
from ourocc.context.state import MAX_NESTING, Parser
from ourocc.preprocess import tokens as tok


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Checkpoint:
    """The state to go back to when the construct that starts here fails."""

    def __init__(self, p: Parser) -> None:
        self.index = p.index
        self.depth = p.depth
        self.nesting = p.nesting
        self.prototypes = p.prototypes
        self.records = p.records
        self.unevaluated = p.unevaluated
        self.is_pedantic = p.is_pedantic
        self.body = p.body


def recover(p: Parser, checkpoint: Checkpoint, error: CompileError, closer: i64) -> None:
    """Report `error`, and skip to the end of the construct that began at the checkpoint.

    That is past a semicolon or a braced body, or just before the `closer` of what encloses it.
    """
    if p.nesting > MAX_NESTING or (p.kind == tok.END and closer != tok.END):
        raise error
    p.report(error)
    mark = len(p.bindings)
    while mark and p.bindings[mark - 1].depth > checkpoint.depth:
        mark -= 1
    p.unbind(mark)
    p.depth = checkpoint.depth
    p.nesting = checkpoint.nesting
    p.prototypes = checkpoint.prototypes
    p.records = checkpoint.records
    p.unevaluated = checkpoint.unevaluated
    p.is_pedantic = checkpoint.is_pedantic
    p.body = checkpoint.body
    p.pending_sizes = []
    failed_at = p.index
    p.rewind(checkpoint.index)
    _skip(p, failed_at, closer)


def _skip(p: Parser, failed_at: i64, closer: i64) -> None:
    braces = 0
    parentheses = 0
    is_for = p.kind == kw.FOR
    while p.kind != tok.END:
        kind = p.kind
        is_past = p.index >= failed_at
        if not braces and is_past and (kind == closer or kind == tok.RBRACE):
            if closer != tok.END and (kind == tok.RBRACE or parentheses <= 0):
                return
        p.advance()
        if kind == tok.LBRACE:
            braces += 1
        elif kind == tok.LPAREN:
            parentheses += 1
        elif kind == tok.RPAREN:
            parentheses -= 1
        elif kind == tok.RBRACE:
            braces = max(braces - 1, 0)
            goes_on = p.kind in (tok.SEMICOLON, tok.COMMA, tok.RPAREN, kw.ELSE)
            if not braces and is_past and not goes_on and closer != tok.RPAREN:
                return
        elif kind == tok.SEMICOLON and not braces and is_past and p.kind != kw.ELSE:
            if not is_for or parentheses <= 0:
                return
