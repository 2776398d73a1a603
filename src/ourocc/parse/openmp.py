"""Parses what an OpenMP directive is rewritten as, in place of the directive and its statement."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.openmp.constructs import declares, rewritten
from ourocc.openmp.directives import Directive
from ourocc.openmp.phrases import STANDING_ALONE, Phrase, Skipper
from ourocc.openmp.regions import must_be_listed
from ourocc.openmp.writing import Writer
from ourocc.parse import expressions, statements
from ourocc.preprocess import tokens as tok
from ourocc.tree.nodes import Compound, Statement


def directive_at_file_scope(p: Parser) -> None:
    directive = _directive(p)
    if not declares(directive):
        p.error(directive.position, f"'#pragma omp {directive.name}' must be in a function")
    p.advance()


def _directive(p: Parser) -> Directive:
    p.needs_whole_unit = True  # its clauses have names that are not among the tokens
    return Directive(p, p.tokens[p.index])


def directive_statement(p: Parser, is_in_block: bool) -> Statement:
    directive = _directive(p)
    if directive.name in STANDING_ALONE and not is_in_block:
        raise directive.fault(f"'#pragma omp {directive.name}' may only be used in a block")
    if declares(directive):
        p.advance()
        return Compound(directive.position, [])
    scope, start = p.enter_scope(), p.index + 1
    if "collapse" in directive.clauses:
        with _reading(p, directive.operand("collapse"), start):
            directive.depth = expressions.integer_constant(p, "'collapse'")
    w, skipper = Writer(p, directive), Skipper(p, start)
    phrase = w.whole(rewritten(w, skipper))
    forbidden = [
        (each.symbol, each.symbol.reads) for each in must_be_listed(w, skipper.since(start))
    ]
    with _reading(p, phrase, skipper.index):
        statement = statements.compound(p)
    for symbol, reads in forbidden:
        if symbol.reads != reads:
            p.error(directive.position, f"'{symbol.name}' not specified in '{directive.name}'")
    p.leave_scope(scope)
    p.advance()
    return statement


@contextmanager
def _reading(p: Parser, phrase: Phrase, end: i64) -> Iterator[None]:
    """Leaves the parser on the token before `end`, the last that the phrase stands for."""
    tokens = p.tokens
    p.tokens = vec[i64](phrase + [tok.make_token(tok.END, p.position)])
    p.furthest_oddity = -1
    try:
        p.rewind(0)
        yield
    finally:
        p.tokens, p.index, p.kind, p.furthest_oddity = tokens, end - 1, tok.SEMICOLON, end - 1
