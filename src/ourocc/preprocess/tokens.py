"""Tokens, packed in an i64, and the interned words that they spell.

From bit 0: 27 bits of word number, 4 of flags, 32 of source position.
Punctuators have fixed word numbers, so the parser compares `word_of(token)` to a constant.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i32, i64

WORD_MASK: Final = (1 << 27) - 1
AFTER_SPACE: Final = 1 << 27
STARTS_LINE: Final = 1 << 28
NEVER_EXPAND: Final = 1 << 29
STARTS_DIRECTIVE: Final = 1 << 30
SPACING: Final = AFTER_SPACE | STARTS_LINE
POSITION_SHIFT: Final = 31

# The kinds of word. They follow the punctuators' numbers, so that either can be a terminal.
PUNCTUATOR: Final = 50
IDENTIFIER: Final = 51  # keywords too
NUMBER: Final = 52
CHARACTER: Final = 53  # spelled with its prefix and quotes
STRING: Final = 54  # spelled with its prefix and quotes
PRAGMA: Final = 55  # a whole pragma, for the parser: its text after the word `pragma`
STRAY: Final = 56
# These reach only the text of -E.
COMMENT: Final = 57
VERBATIM: Final = 58  # a line to copy
MARKER: Final = 59  # a change of file or numbering: its text is the line marker's flags
# Numbers with commas between, from the middle of an `#embed`. Each character of its text is one.
EMBEDDED: Final = 60

# fmt: off
PUNCTUATORS: Final = (
    "<end of input>", "(", ")", "[", "]", "{", "}", ",", ";", ":", "?", ".", "->", "...",
    "++", "--", "~", "!", "*", "/", "%", "+", "-", "<<", ">>", "<", ">", "<=", ">=", "==", "!=",
    "&", "^", "|", "&&", "||", "=", "*=", "/=", "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|=",
    "#", "##", "::",
)
# fmt: on
END: Final = 0
LPAREN: Final = 1
RPAREN: Final = 2
LBRACKET: Final = 3
RBRACKET: Final = 4
LBRACE: Final = 5
RBRACE: Final = 6
COMMA: Final = 7
SEMICOLON: Final = 8
COLON: Final = 9
QUESTION: Final = 10
DOT: Final = 11
ARROW: Final = 12
ELLIPSIS: Final = 13
INCREMENT: Final = 14
DECREMENT: Final = 15
TILDE: Final = 16
BANG: Final = 17
STAR: Final = 18
SLASH: Final = 19
PERCENT: Final = 20
PLUS: Final = 21
MINUS: Final = 22
SHIFT_LEFT: Final = 23
SHIFT_RIGHT: Final = 24
LESS: Final = 25
GREATER: Final = 26
LESS_EQUAL: Final = 27
GREATER_EQUAL: Final = 28
EQUAL: Final = 29
NOT_EQUAL: Final = 30
AMPERSAND: Final = 31
CARET: Final = 32
BAR: Final = 33
AND_AND: Final = 34
OR_OR: Final = 35
ASSIGN: Final = 36
STAR_ASSIGN: Final = 37
SLASH_ASSIGN: Final = 38
PERCENT_ASSIGN: Final = 39
PLUS_ASSIGN: Final = 40
MINUS_ASSIGN: Final = 41
SHIFT_LEFT_ASSIGN: Final = 42
SHIFT_RIGHT_ASSIGN: Final = 43
AMPERSAND_ASSIGN: Final = 44
CARET_ASSIGN: Final = 45
BAR_ASSIGN: Final = 46
HASH: Final = 47
HASH_HASH: Final = 48
COLON_COLON: Final = 49

# Digraphs keep their spelling, and so their own words, until they leave the preprocessor.
DIGRAPHS: Final = ("<:", ":>", "<%", "%>", "%:", "%:%:")
FIRST_DIGRAPH: Final = 50
LAST_DIGRAPH: Final = 55
_DIGRAPH_MEANINGS: Final = bytes([LBRACKET, RBRACKET, LBRACE, RBRACE, HASH, HASH_HASH])


class Meaning:
    """What a later stage hangs on a word: a macro, a declaration, a tag, a literal's value."""


@final
class Word:
    def __init__(self, number: i64, kind: i64, text: str) -> None:
        self.number = number
        self.kind = kind
        self.text = text  # encode("utf-8", "surrogateescape") gives the source bytes back
        self.macro: Meaning | None = None
        self.is_expanding = False  # a macro does not expand within its own expansion
        self.terminal = number if kind == PUNCTUATOR else kind  # the parser numbers its keywords
        self.binding: Meaning | None = None
        self.tag: Meaning | None = None
        self.usage: i64 = 0  # what the parser has lately done with it: see context/usage.py
        self.noted_at: i64 = 0  # when a header's use of it was last recorded


@final
class Words:
    """The words of one translation unit at a time. Their numbers reach no output."""

    def __init__(self) -> None:
        self.all = vec[Word]()
        # An open-addressed index, which can find a word from source bytes without making a string.
        # A slot holds a word's number below four bits of its digest, or 0. Lexing waits on this
        # table more than on anything else, so it is kept small.
        self._slots = vec[i32]([0] * 8192)
        self._digests = vec[i64]()  # of each indexed word, above its number
        self._kept_count: i64 = 0
        for text in list(PUNCTUATORS) + list(DIGRAPHS):
            self.intern(PUNCTUATOR, text)

    def intern(self, kind: i64, text: str) -> Word:
        digest = _digest(text)
        index = self._slot_of(text, digest)
        slot = i64(self._slots[index])
        return self.all[slot & WORD_MASK] if slot else self._insert(index, digest, kind, text)

    def lookup(self, text: str) -> Word | None:
        slot = i64(self._slots[self._slot_of(text, _digest(text))])
        return self.all[slot & WORD_MASK] if slot else None

    def add(self, kind: i64, text: str) -> Word:
        """A word that is equal to no other, whatever its text."""
        word = Word(len(self.all), kind, text)
        self.all = append(self.all, word)
        return word

    def find(self, kind: i64, data: bytes, start: i64, end: i64, digest: i64) -> i64:
        """As `intern`, for ASCII text that the caller has passed through `digest_step`."""
        mask = len(self._slots) - 1
        index = _home_slot(digest) & mask
        while True:
            slot = i64(self._slots[index])
            if slot == 0:
                return self._insert(index, digest, kind, data[start:end].decode("ascii")).number
            number = slot & WORD_MASK
            if slot >> 27 == digest & 15 and _spells(self.all[number].text, data, start, end):
                return number
            index = (index + 1) & mask

    def _slot_of(self, text: str, digest: i64) -> i64:
        mask = len(self._slots) - 1
        index = _home_slot(digest) & mask
        while True:
            slot = i64(self._slots[index])
            if slot == 0 or (slot >> 27 == digest & 15 and self.all[slot & WORD_MASK].text == text):
                return index
            index = (index + 1) & mask

    def _insert(self, index: i64, digest: i64, kind: i64, text: str) -> Word:
        word = self.add(kind, text)
        self._slots[index] = i32((digest & 15) << 27 | word.number)
        self._digests = append(self._digests, digest << 27 | word.number)
        if len(self._digests) * 2 > len(self._slots):
            self._grow()
        return word

    def _grow(self) -> None:
        slots = vec[i32]([0] * (len(self._slots) * 2))
        mask = len(slots) - 1
        for entry in self._digests:
            index = _home_slot(entry >> 27) & mask
            while slots[index] != 0:
                index = (index + 1) & mask
            slots[index] = i32(entry & 0x7FFFFFFF)
        self._slots = slots

    def keep(self) -> None:
        """Something that outlives the unit may hold any of the words so far."""
        self._kept_count = len(self.all)

    def drop_unkept(self) -> None:
        """Latest first, so that no search has passed over a slot that is emptied."""
        mask = len(self._slots) - 1
        while len(self.all) > self._kept_count:
            self.all, word = pop(self.all)
            entry = self._digests[len(self._digests) - 1]
            if entry & WORD_MASK == word.number:
                index = _home_slot(entry >> 27) & mask
                while i64(self._slots[index]) & WORD_MASK != word.number:
                    index = (index + 1) & mask
                self._slots[index] = 0
                self._digests, _ = pop(self._digests)

    def forget_meanings(self) -> None:
        for word in self.all:
            word.macro = word.binding = word.tag = None
            word.is_expanding = False
            word.usage = 0

    def of(self, token: i64) -> Word:
        return self.all[token & WORD_MASK]


def as_numbers(words: Words, embedded: str, position: i64) -> vec[i64]:
    """The tokens that the text of an EMBEDDED word stands for."""
    numbers = vec[i64]([words.intern(NUMBER, str(byte)).number for byte in range(256)])
    tokens = vec[i64]()
    for character in embedded:
        tokens = append(tokens, make_token(COMMA, position))
        tokens = append(tokens, make_token(numbers[ord(character)], position))
    return tokens[1:]


def digest_step(digest: i64, code: i64) -> i64:
    return (digest * 131 + code) & 0x7FFFFFFF


def _digest(text: str) -> i64:
    digest: i64 = 0
    length: i64 = len(text)
    for index in range(length):
        digest = digest_step(digest, ord(text[index]))
    return digest


def _home_slot(digest: i64) -> i64:
    return digest * 0x61C88647 >> 20


def _spells(text: str, data: bytes, start: i64, end: i64) -> bool:
    length: i64 = len(text)
    if length != end - start:
        return False
    for index in range(length):
        if ord(text[index]) != data[start + index]:
            return False
    return True


def make_token(word: i64, position: i64) -> i64:
    return word | position << POSITION_SHIFT


def word_of(token: i64) -> i64:
    return token & WORD_MASK


def position_of(token: i64) -> i64:
    return token >> POSITION_SHIFT


def punctuator_of(token: i64) -> i64:
    """As `word_of`, but a digraph gives the punctuator that it stands for."""
    word = token & WORD_MASK
    if FIRST_DIGRAPH <= word <= LAST_DIGRAPH:
        return _DIGRAPH_MEANINGS[word - FIRST_DIGRAPH]
    return word


def with_word(token: i64, word: i64) -> i64:
    return token & ~WORD_MASK | word


def spell(words: Words, tokens: vec[i64]) -> str:
    """The tokens as text, with one space wherever the source had any."""
    parts: list[str] = []
    for token in tokens:
        if token & SPACING and parts:
            parts.append(" ")
        parts.append(words.of(token).text)
    return "".join(parts)


def to_text(source: bytes) -> str:
    return source.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
