"""Runs of tokens that the parser has yet to read: where they end, and how they split."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context import keywords as kw
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import precedence_of
from ourocc.preprocess.tokens import position_of

Phrase = list[int]

_OPENERS: Final = (tok.LPAREN, tok.LBRACKET, tok.LBRACE)
_CLOSERS: Final = (tok.RPAREN, tok.RBRACKET, tok.RBRACE)
_ENDS_OPERAND: Final = (tok.IDENTIFIER, tok.NUMBER, tok.CHARACTER, tok.RPAREN, tok.RBRACKET)
STANDING_ALONE: Final = ("barrier", "flush", "taskwait", "taskyield", "threadprivate")


def kind_of(p: Parser, token: i64) -> i64:
    return p.words.of(token).terminal


def text_of(p: Parser, phrase: Phrase) -> str:
    return " ".join([p.words.of(token).text for token in phrase])


def outermost(p: Parser, phrase: Phrase) -> list[int]:
    """The indices of the tokens that are in no brackets, and of the outermost brackets."""
    indices: list[int] = []
    depth = 0
    for index, token in enumerate(phrase):
        depth -= kind_of(p, token) in _CLOSERS
        if depth <= 0:
            indices.append(index)
        depth += kind_of(p, token) in _OPENERS
    return indices


def split(p: Parser, phrase: Phrase, separator: i64, most: int = -1) -> list[Phrase]:
    cuts = [index for index in outermost(p, phrase) if kind_of(p, phrase[index]) == separator]
    cuts = cuts if most < 0 else cuts[:most]
    starts = [0] + [cut + 1 for cut in cuts]
    return [phrase[start:end] for start, end in zip(starts, cuts + [len(phrase)], strict=True)]


def unwrapped(p: Parser, phrase: Phrase, opener: i64 = tok.LPAREN) -> Phrase:
    while phrase and kind_of(p, phrase[0]) == opener and len(outermost(p, phrase)) == 2:
        phrase = phrase[1:-1]
    return phrase


def binds_above(p: Parser, phrase: Phrase, rank: int) -> bool:
    """Whether it stays one operand beside an operator of this precedence."""
    for index in outermost(p, phrase):
        kind = kind_of(p, phrase[index])
        if kind == tok.COMMA or kind == tok.QUESTION or tok.ASSIGN <= kind <= tok.BAR_ASSIGN:
            return False
        before = kind_of(p, phrase[index - 1]) if index else tok.END
        is_binary = before in _ENDS_OPERAND or before in (tok.INCREMENT, tok.DECREMENT)
        if is_binary and 0 < precedence_of(kind) <= rank:
            return False
    return len(phrase) > 0


def directive_name(p: Parser, token: i64) -> str:
    """The first word after `omp`, if the token is such a pragma."""
    word = p.words.of(token)
    if word.kind != tok.PRAGMA or not word.text.startswith("omp "):
        return ""
    return word.text.replace("(", " ").split()[1]


@final
class Skipper:
    """Finds the ends of statements, for which their brackets and keywords suffice."""

    def __init__(self, p: Parser, index: i64) -> None:
        self.p = p
        self.index = index

    def kind(self, distance: i64 = 0) -> i64:
        return kind_of(self.p, self.p.tokens[self.index + distance])

    def fault(self, message: str) -> CompileError:
        return CompileError(position_of(self.p.tokens[self.index]), message)

    def since(self, start: i64) -> Phrase:
        return [self.p.tokens[index] for index in range(start, self.index)]

    def take(self, kind: i64) -> bool:
        is_there = self.kind() == kind
        self.index += is_there
        return is_there

    def up_to(self, end: i64) -> Phrase:
        """Passes that token, or stops at a closing bracket that was not opened."""
        start, depth = self.index, 0
        while depth or (self.kind() != end and self.kind() not in _CLOSERS):
            if self.kind() == tok.END:
                raise self.fault("expected the end of a statement at end of input")
            depth += (self.kind() in _OPENERS) - (self.kind() in _CLOSERS)
            self.index += 1
        phrase = self.since(start)
        self.take(end)
        return phrase

    def parenthesised(self) -> Phrase:
        if not self.take(tok.LPAREN):
            raise self.fault("expected '('")
        return self.up_to(tok.RPAREN)

    def block(self, may_continue: bool = False) -> Phrase:
        """A statement that is left only at its end."""
        start = self.index
        if directive_name(self.p, self.p.tokens[start]) in STANDING_ALONE:
            raise self.fault("expected a statement")
        self.statement(False, may_continue)
        return self.since(start)

    def statement(self, may_break: bool, may_continue: bool) -> None:
        while self.kind() == tok.PRAGMA:
            self.index += 1
            if directive_name(self.p, self.p.tokens[self.index - 1]) in STANDING_ALONE:
                return
            if self.kind() == tok.RBRACE:
                return
        kind = self.kind()
        is_exit = (kind == kw.BREAK and not may_break) or (kind == kw.CONTINUE and not may_continue)
        if is_exit or kind == kw.RETURN:
            raise self.fault("invalid branch out of an OpenMP structured block")
        if kind in _CLOSERS or kind == tok.END:
            raise self.fault("expected a statement")
        self.p.descend()
        if self.take(tok.LBRACE):
            while not self.take(tok.RBRACE):
                self.statement(may_break, may_continue)
        elif self.take(kw.IF):
            self.parenthesised()
            self.statement(may_break, may_continue)
            if self.take(kw.ELSE):
                self.statement(may_break, may_continue)
        elif self.take(kw.FOR) or self.take(kw.WHILE) or self.take(kw.SWITCH):
            self.parenthesised()
            self.statement(True, may_continue or kind != kw.SWITCH)
        elif self.take(kw.DO):
            self.statement(True, True)
            self.up_to(tok.SEMICOLON)
        elif kind in (kw.CASE, kw.DEFAULT) or self.kind(1) == tok.COLON and kind == tok.IDENTIFIER:
            self.up_to(tok.COLON)
            if self.kind() != tok.RBRACE:
                self.statement(may_break, may_continue)
        else:
            self.up_to(tok.SEMICOLON)
        self.p.nesting -= 1
