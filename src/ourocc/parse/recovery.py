"""Carrying on after an error, and guessing what a misspelt name was meant to be."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64, mypyc_attr

from ourocc.base.diagnostics import CompileError
from ourocc.parse import keywords as kw
from ourocc.parse import tree
from ourocc.parse.state import MAX_NESTING, Parser, begins_type_name, binding_of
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
    if error.message:
        p.error(error.position, error.message)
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


def _distance(first: str, second: str) -> int:
    """Edits, counted double so that a change of case can count half."""
    before: list[int] = []
    previous = list(range(0, 2 * len(second) + 1, 2))
    for row, a in enumerate(first):
        current = [2 * row + 2]
        for column, b in enumerate(second):
            change = 0 if a == b else 1 if a.lower() == b.lower() else 2
            best = min(previous[column] + change, previous[column + 1] + 2, current[column] + 2)
            if row and column and a == second[column - 1] and first[row - 1] == b:
                best = min(best, before[column - 1] + 2)
            current.append(best)
        before, previous = previous, current
    return previous[-1]


def did_you_mean(name: str, candidates: list[str]) -> str:
    """The end of a message that offers the nearest candidate, if any is near."""
    best = ""
    limit = 2 * ((len(name) + 1) // 3) + 1
    letters = set(name.lower())
    for candidate in candidates:
        if 2 * abs(len(candidate) - len(name)) >= limit or candidate == name or len(name) > 80:
            continue
        if candidate.startswith("__") and not name.startswith("_"):
            continue
        if 2 * len(letters.difference(candidate.lower())) >= limit:
            continue
        distance = _distance(name, candidate)
        if distance < limit:
            best, limit = candidate, distance
    return f"; did you mean '{best}'?" if best else ""


def suggest_name(p: Parser, name: str, kind: i64) -> str:
    """Offer a typedef, a function or (for any other `kind`) a value in scope."""
    if p.diagnostics.error_count > 50:
        return ""
    if name.startswith(("__m512", "__mmask")):
        return "; AVX-512 is not supported"
    candidates = []
    for word in p.words.all:
        binding = binding_of(word)
        if binding is None:
            if kind == tree.TYPEDEF and begins_type_name(word):
                candidates.append(word.text)
        elif binding.symbol.kind == kind or (
            kind == tree.OBJECT and binding.symbol.kind != tree.TYPEDEF
        ):
            if not binding.symbol.is_implicit:
                candidates.append(word.text)
    return did_you_mean(name, candidates)
