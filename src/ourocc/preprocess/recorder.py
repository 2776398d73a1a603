"""Notes what a piece of a header consults and changes while the preprocessor reads it.

What `__COUNTER__` gives depends on the headers that came before. So its value, and each word that
is pasted or stringified from it, has a stand-in until the piece ends. The stand-in has a pattern,
which spells the word for any first value of the counter.
"""

from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.preprocess.macros import Macro
from ourocc.preprocess.tokens import IDENTIFIER, NUMBER, Word, Words

_AROUND_COUNT: Final = "\n"  # in a pattern, as no token has one


def spell_pattern(pattern: str, first_count: i64) -> str:
    parts = pattern.split(_AROUND_COUNT)
    for index in range(1, len(parts), 2):
        parts[index] = str(first_count + int(parts[index]))
    return "".join(parts)


@final
class Recorder:
    def __init__(self, words: Words) -> None:
        self.words = words
        # A word is worth noting if it was last noted before this. It is 0 between pieces.
        self.time: i64 = 0
        self.is_spoilt = False  # the piece has consulted something that is not noted here
        self.first_count: i64 = 0
        self.absent = vec[Word]()  # names that were no macros
        self.same = vec[Macro]()
        self.alike = vec[Macro]()  # those that left no token, so that only their text counted
        self.changed = vec[Word]()
        self.guard: Word | None = None
        self.patterns: dict[int, str] = {}  # by the number of the stand-in

    def begin(self, time: i64, first_count: i64) -> None:
        """`time` is at least 2 more than any before."""
        self.time = time
        self.is_spoilt = False
        self.first_count = first_count
        self.absent = vec[Word]()
        self.same = vec[Macro]()
        self.alike = vec[Macro]()
        self.changed = vec[Word]()
        self.guard = None

    def spoil(self) -> None:
        self.is_spoilt = True

    def note(self, word: Word) -> None:
        """The result depends on which macro `word` names, if any."""
        if word.noted_at >= self.time:
            return
        word.noted_at = self.time
        if word.macro is not None:
            macro = cast(Macro, word.macro)
            self.same = append(self.same, macro)
            self.is_spoilt |= not macro.is_kept
        elif word.kind == IDENTIFIER and not (self.patterns and word.number in self.patterns):
            self.absent = append(self.absent, word)

    def note_in_condition(self, word: Word) -> None:
        """A condition uses the macro, and any other with the same text would do."""
        if word.macro is None or cast(Macro, word.macro).is_builtin:
            self.note(word)
        elif word.noted_at < self.time - 1:
            word.noted_at = self.time - 1
            self.alike = append(self.alike, cast(Macro, word.macro))

    def note_change(self, word: Word) -> None:
        """Before the macro that `word` names is replaced or removed."""
        if self.time:
            self.note(word)
            self.changed = append(self.changed, word)

    def count(self, value: i64) -> i64:
        """The word for a value of `__COUNTER__`."""
        if not self.time:
            return self.words.intern(NUMBER, str(value)).number
        pattern = f"{_AROUND_COUNT}{value - self.first_count}{_AROUND_COUNT}"
        return self.stand_in(NUMBER, pattern)

    def pattern_of(self, word: Word) -> str:
        return self.patterns.get(word.number, word.text)

    def stand_in(self, kind: i64, pattern: str) -> i64:
        text = spell_pattern(pattern, self.first_count)
        if _AROUND_COUNT not in pattern:
            return self.words.intern(kind, text).number
        real = self.words.lookup(text)
        if real is not None and real.macro is not None:
            self.spoil()
            return real.number
        number = self.words.add(kind, text).number
        self.patterns[number] = pattern
        return number

    def pasted(self, left: Word, right: Word, result: i64) -> i64:
        """What to use for the word `result`, which the two have been joined to make."""
        if left.number not in self.patterns and right.number not in self.patterns:
            return result
        if IDENTIFIER <= left.kind <= NUMBER and IDENTIFIER <= right.kind <= NUMBER:
            return self.stand_in(left.kind, self.pattern_of(left) + self.pattern_of(right))
        self.spoil()
        return result
