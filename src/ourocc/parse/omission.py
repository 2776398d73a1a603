"""Leaves out the declarations of headers that were checked in an earlier unit and are not used.

A name is *needed* if it is among the tokens that are parsed. Every piece that declares a needed
name is parsed too, in its place, so each unit builds its own tree and shares none of it.

The choice of pieces is a forecast. While parsing, a piece is passed over only if a check holds
which says that it is dormant and that it changes no needed name. Otherwise the attempt is given up
and the whole unit is parsed.
"""

from __future__ import annotations

from typing import Final, cast, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.parse.checks import MEANING, MEANINGS, Check, Examiner, has_fresh_names, hold
from ourocc.parse.dormancy import refers_by_text
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.memory import HeaderMemory, Piece

_ZEROS: Final = vec[i64]([0] * 1024)
_NEEDED: Final = -1


def _zeros(count: i64) -> vec[i64]:
    numbers = vec[i64](capacity=count + len(_ZEROS))
    while len(numbers) < count:
        numbers = extend(numbers, _ZEROS)
    return numbers


def _end_of(piece: Piece) -> i64:
    return piece.index + len(piece.tokens)


def _check_for(p: Parser, piece: Piece, states: vec[i64], context: str | None) -> Check | None:
    """One that holds in whole. It becomes the first that a forecast will try."""
    checks = piece.checks
    for index in range(len(checks)):
        check = cast(Check, checks[index])
        if check.is_whole and hold(check.facts, len(check.facts), states):
            if context is None or check.context == context:
                if index > 0:
                    checks.insert(0, checks.pop(index))
                return check if has_fresh_names(p, piece, states) else None
    return None


@final
class _Forecast:
    """Works out, from the checks alone, which piece declares what."""

    def __init__(self, p: Parser, pieces: list[Piece]) -> None:
        self.p = p
        self.pieces = pieces
        self.states = _zeros(len(p.words.all))
        # For each word, _NEEDED or the start of a chain in `links`: pairs of a piece's index and
        # where the next pair is, or 0.
        self.declarers = _zeros(len(p.words.all))
        self.links = vec[i64]([0, 0])
        self.omitted = _zeros(len(pieces))
        self.waiting = vec[i64]()  # pairs: the ranges of tokens that will be parsed

    def run(self) -> None:
        covered: i64 = 0
        for index in range(len(self.pieces)):
            piece = self.pieces[index]
            self._parse(covered, piece.index)
            covered = _end_of(piece)
            if self._declare(index, piece):
                self.omitted[index] = 1
            else:
                self._parse(piece.index, covered)
        self._parse(covered, len(self.p.tokens))
        done: i64 = 0
        while done < len(self.waiting):
            self._need_names(self.waiting[done], self.waiting[done + 1])
            done += 2

    def _parse(self, start: i64, end: i64) -> None:
        if start < end:
            self.waiting = append(append(self.waiting, start), end)

    def _declare(self, index: i64, piece: Piece) -> bool:
        """Returns whether the piece is dormant."""
        check = _check_for(self.p, piece, self.states, None)
        if piece.counting is not None:
            for word in piece.counting.words:
                self._change(index, word.number, MEANING, MEANING)
        if check is not None:
            self._apply(index, check.effects, len(check.effects))
            return check.is_dormant
        if piece.checks:
            self._guess(index, piece)
        return False

    def _guess(self, index: i64, piece: Piece) -> None:
        """It will declare the same names as before; with the same meaning, if its head holds."""
        check = cast(Check, piece.checks[0])
        sure: i64 = 0
        for each in piece.checks:
            other = cast(Check, each)
            if hold(other.facts, other.head_facts, self.states):
                check, sure = other, other.head_effects
                break
        self._apply(index, check.effects, sure)

    def _apply(self, index: i64, effects: vec[i64], sure: i64) -> None:
        for at in range(0, len(effects), 3):
            mask, value = effects[at + 1], effects[at + 2]
            self._change(index, effects[at], mask, value if at < sure else value | mask & MEANINGS)

    def _change(self, index: i64, number: i64, mask: i64, value: i64) -> None:
        state = self.states[number]
        if mask != 0 or state | value != state:
            self.states[number] = state & ~mask | value
            self.links = append(append(self.links, index), self.declarers[number])
            self.declarers[number] = len(self.links) - 2

    def _need_names(self, start: i64, end: i64) -> None:
        tokens, declarers = self.p.tokens, self.declarers
        previous: i64 = tok.END
        for at in range(start, end):
            number = tokens[at] & tok.WORD_MASK
            link = declarers[number]
            if link != _NEEDED and previous != tok.DOT and previous != tok.ARROW:
                declarers[number] = _NEEDED
                while link != 0:
                    index = self.links[link]
                    if self.omitted[index]:
                        self.omitted[index] = 0
                        self._parse(self.pieces[index].index, _end_of(self.pieces[index]))
                    link = self.links[link + 1]
            previous = number


@final
class Omission:
    """Follows the parser from one declaration at file scope to the next."""

    def __init__(self, p: Parser, memory: HeaderMemory) -> None:
        self.p = p
        self.pieces = memory.placed
        self.states = _zeros(len(p.words.all))
        self.examiner = Examiner(p, memory, self.states)
        p.outline = self.examiner.outline
        self.forecast: _Forecast | None = None  # if it leaves anything out
        self.has_failed = False
        self.next_piece: i64 = 0
        self.context = ""
        self.pragma_count: i64 = -1  # when that was made
        # What is being parsed.
        self.is_examining = False
        self.piece: Piece | None = None
        self.check: Check | None = None

    def choose(self) -> None:
        """Until this is called, nothing is left out."""
        forecast = _Forecast(self.p, self.pieces)
        forecast.run()
        if 1 in forecast.omitted:
            self.forecast = forecast

    def between_declarations(self) -> bool:
        """Passes over what is left out here. Returns False if there is no point in going on."""
        p = self.p
        self.has_failed |= p.needs_whole_unit or p.diagnostics.error_count > 0
        if not self.has_failed and (self.piece is None or p.index >= _end_of(self.piece)):
            if self.is_examining:
                self._end_declarations()
            self._find_next()
        return not self.has_failed or self.forecast is None

    def went_unnoticed(self) -> bool:
        """At the end: whether the tree and the messages are as good as the whole unit's."""
        p, forecast = self.p, self.forecast
        if forecast is None:
            return True
        if self.has_failed or p.needs_whole_unit or p.diagnostics.error_count:
            return False
        names = list(p.pragmas.renamed)
        for name, target, _ in p.pragmas.weak_names:
            names += [name, target]
        for symbol in p.unit.symbols:
            if symbol.attributes is not None:
                names += refers_by_text(symbol)
        for name in names:
            word = p.words.lookup(name)
            if word is not None and word.number < len(forecast.declarers):
                if forecast.declarers[word.number] != _NEEDED and self.states[word.number] != 0:
                    return False
        return True

    def _end_declarations(self) -> None:
        piece, check = self.piece, self.check
        if piece is not None and not self._has_just_ended(piece):
            piece = check = None
        if check is None:
            check = self.examiner.examine(piece, self.context)
        self.examiner.clear_marks()
        self._apply(check, piece)

    def _has_just_ended(self, piece: Piece) -> bool:
        p = self.p
        for index in range(_end_of(piece), p.index):
            if p.words.of(p.tokens[index]).kind != tok.PRAGMA:
                return False
        return True

    def _find_next(self) -> None:
        p, forecast = self.p, self.forecast
        self.piece = self.check = None
        while self.next_piece < len(self.pieces):
            piece = self.pieces[self.next_piece]
            if piece.index > p.index:
                break
            is_omitted = forecast is not None and forecast.omitted[self.next_piece] != 0
            self.next_piece += 1
            check: Check | None = None
            if piece.index == p.index:  # if not, it was part of a longer declaration
                check = _check_for(p, piece, self.states, self._context())
                if not is_omitted:
                    self.piece, self.check = piece, check
                    break
            if is_omitted:
                if check is None or not check.is_dormant or self._apply(check, piece):
                    self.has_failed = True
                    return
                self._pass_over(piece, check)
        self.is_examining = self.piece is not None or self.next_piece < len(self.pieces)
        self.examiner.begin()

    def _pass_over(self, piece: Piece, check: Check) -> None:
        for word in check.statics_used:
            symbol = self.p.unit.linked.get(word.text)
            if symbol is not None:
                symbol.is_used = True
        self.p.rewind(_end_of(piece))

    def _context(self) -> str:
        p = self.p
        if self.pragma_count != p.pragmas.count:
            self.pragma_count = p.pragmas.count
            self.context = f"{p.pragmas.state()}\n{p.diagnostics.pragma_switches()}"
        return self.context

    def _apply(self, check: Check, piece: Piece | None) -> bool:
        """Returns whether that declares a needed name."""
        is_needed = False
        effects = check.effects
        for at in range(0, len(effects), 3):
            is_needed |= self._change(effects[at], effects[at + 1], effects[at + 2])
        if piece is not None and piece.counting is not None:
            for word in piece.counting.words:
                is_needed |= self._change(word.number, MEANING, MEANING)
        return is_needed

    def _change(self, number: i64, mask: i64, value: i64) -> bool:
        state, forecast = self.states[number], self.forecast
        if mask == 0 and state | value == state:
            return False
        self.states[number] = state & ~mask | value
        return forecast is not None and forecast.declarers[number] == _NEEDED
