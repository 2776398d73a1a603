"""Cuts the text into lines of words."""

import json
import re
from collections.abc import Iterator
from typing import Final, NoReturn, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.source import SourceFile

_QUOTED: Final = re.compile(r'(@?"(?:[^"\\]|\\.)*"|"|;.*)')  # or a comment
_MARKS: Final = [(mark, f" {mark} ") for mark in "(){}[],="]
_NUMBER: Final = re.compile(r"-?(?:0x[0-9a-f]+|0|[1-9][0-9]{0,99})")
END: Final = ""


@final
class Line:
    """A cursor over one line's words. Every error is given at the line's start."""

    def __init__(self, words: list[str], position: i64) -> None:
        self.words = words
        self.position = position
        self.index: i64 = 0

    def fail(self, message: str) -> NoReturn:
        raise CompileError(self.position, message)

    def refuse(self, wanted: str, word: str) -> NoReturn:
        self.fail(
            f"expected {wanted}, not " + (f"'{word[:40]}'" if word else "the end of the line")
        )

    def peek(self, ahead: i64 = 0) -> str:
        return self.words[self.index + ahead] if self.index + ahead < len(self.words) else END

    def take(self) -> str:
        self.index += 1
        return self.peek(-1)

    def accept(self, word: str) -> bool:
        is_there = self.peek() == word
        self.index += is_there
        return is_there

    def expect(self, word: str) -> None:
        if not self.accept(word):
            self.refuse(f"'{word}'" if word else "nothing more", self.peek())

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at each item of a list with commas, for the caller to read it."""
        self.expect(opening)
        if not self.accept(closing):
            yield None
            while self.accept(","):
                yield None
            self.expect(closing)

    def number(self, word: str) -> int:
        if word.isdecimal() and "1" <= word < ":" and len(word) < 19:  # as most are
            return int(word)
        if not _NUMBER.fullmatch(word):
            self.refuse("a number", word)
        return int(word, 0)

    def size(self, word: str) -> i64:
        size = self.number(word)
        if not 0 <= size < 1 << 63:
            self.refuse("a size", word)
        return size

    def alignment(self, word: str) -> i64:
        alignment = self.size(word)
        if alignment == 0 or alignment & alignment - 1:
            self.refuse("a power of two", word)
        return alignment

    def text(self, word: str) -> str:
        try:
            text = json.loads(word) if word.startswith('"') else None
        except ValueError:
            text = None
        if not isinstance(text, str):
            self.refuse("text in quotes", word)
        return text

    def choice(self, word: str, choices: dict[str, int], what: str) -> int:
        if word not in choices:
            self.refuse(what, word)
        return choices[word]


def words_of(line: str) -> list[str]:
    if '"' not in line and ";" not in line:
        for mark, spaced in _MARKS:
            line = line.replace(mark, spaced)
        return line.split()
    words: list[str] = []
    parts: list[str] = _QUOTED.split(line)
    for index, part in enumerate(parts):
        if index & 1 == 0:
            words += words_of(part)
        elif part[0] != ";":
            words.append(part)
    return words


def scan(file: SourceFile) -> list[Line]:
    lines: list[Line] = []
    position = file.start
    for raw in file.data.split(b"\n"):
        words = words_of(raw.decode("utf-8-sig", "surrogateescape"))
        if words:
            lines.append(Line(words, position + len(raw) - len(raw.lstrip())))
        position += len(raw) + 1
    return lines
