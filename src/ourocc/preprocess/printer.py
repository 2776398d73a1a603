"""Tokens back to text, for -E and for the assembler."""

from typing import Final, cast, final

from librt.strings import StringWriter
from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.source import Sources, is_from_macro
from ourocc.preprocess.literals import quote
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.tokens import (
    AFTER_SPACE,
    CHARACTER,
    COMMENT,
    DOT,
    EMBEDDED,
    END,
    HASH,
    IDENTIFIER,
    MARKER,
    NUMBER,
    POSITION_SHIFT,
    PRAGMA,
    PUNCTUATOR,
    SEMICOLON,
    STARTS_LINE,
    STRING,
    VERBATIM,
    Word,
    Words,
    to_bytes,
)

_MAX_BLANK_LINES: Final = 8
_MAX_INDENT: Final = 200


def print_tokens(tokens: vec[i64], words: Words, sources: Sources, line_markers: bool) -> bytes:
    return to_bytes(_Printer(words, sources, line_markers).print(tokens))


def print_macros(words: Words) -> bytes:
    macros = [cast(Macro, word.macro) for word in words.all if word.macro is not None]
    lines = [macro.definition(words) + "\n" for macro in macros if not macro.is_builtin]
    return to_bytes("".join(lines))


def _spellings() -> list[str]:
    return [f",{byte}" for byte in range(256)]


@final
class _Printer:
    def __init__(self, words: Words, sources: Sources, line_markers: bool) -> None:
        self.words = words
        self.sources = sources
        self.line_markers = line_markers
        self.out = StringWriter()
        self.path = ""
        self.line: i64 = 0  # that of the output's current line, as a reader would count it
        self.line_is_empty = True

    def print(self, tokens: vec[i64]) -> str:
        out = self.out
        previous = self.words.all[END]
        previous_position: i64 = 0
        for token in tokens:
            word = self.words.of(token)
            position = token >> POSITION_SHIFT
            kind = word.kind
            if kind == MARKER:
                self.marker(position, word.text)
            elif kind == PRAGMA or kind == VERBATIM:
                self.start_line(position)
                out.write("#pragma " + word.text if kind == PRAGMA else word.text)
                self.line_is_empty = False
                self.end_line()
            elif word.number != END:
                if self.line_is_empty or (token & STARTS_LINE and previous.kind != COMMENT):
                    self.indent(self.start_line(position), token, word)
                elif token & STARTS_LINE:
                    self.after_comment(position, previous)
                elif token & AFTER_SPACE or (
                    self.joins(previous, word) and not self.touch(previous_position, previous, word)
                ):
                    out.append(ord(" "))
                out.write(word.text if kind != EMBEDDED else word.text.translate(_spellings())[1:])
                if kind == COMMENT:
                    self.line += word.text.count("\n")
                self.line_is_empty = False
                previous, previous_position = word, position
        self.end_line()
        return out.getvalue()

    def indent(self, column: i64, token: i64, word: Word) -> None:
        # A `#` that a macro made must not read as a directive.
        if token & AFTER_SPACE or (word.number == HASH and is_from_macro(token >> POSITION_SHIFT)):
            for _ in range(min(max(column - 1, 1), _MAX_INDENT)):
                self.out.append(ord(" "))

    def after_comment(self, position: i64, comment: Word) -> None:
        if comment.text.startswith("//") or self.sources.locate(position).line != self.line:
            self.start_line(position)
        else:
            self.out.append(ord(" "))

    def end_line(self) -> None:
        if not self.line_is_empty:
            self.out.append(ord("\n"))
            self.line += 1
            self.line_is_empty = True

    def start_line(self, position: i64) -> i64:
        """Begin an output line that a reader will take for that of `position`; give its column."""
        self.end_line()
        location = self.sources.locate(position)
        if self.line_markers:
            if location.path == self.path and 0 <= location.line - self.line < _MAX_BLANK_LINES:
                while self.line < location.line:
                    self.out.append(ord("\n"))
                    self.line += 1
            else:
                self.marker(position, "")
        self.line = location.line
        return location.column

    def marker(self, position: i64, flags: str) -> None:
        self.end_line()
        if self.line_markers:
            location = self.sources.locate(position)
            self.path = location.path
            self.line = location.line
            is_system = self.sources.is_system(self.sources.outermost_use(position))
            if is_system and self.path != "<built-in>":  # dtc reads only one flag
                flags += " 3 4"
            self.out.write(f"# {self.line} {quote(self.path)}{flags}\n")

    def touch(self, position: i64, left: Word, right: Word) -> bool:
        """Whether the source has the two with no space between, and so they read rightly."""
        position = self.sources.spelling(position)
        file = self.sources.file_at(position)
        both = to_bytes(left.text + right.text)
        return file.data[position - file.start : position - file.start + len(both)] == both

    def joins(self, left: Word, right: Word) -> bool:
        """Whether two words would read differently with no space between them."""
        kind = right.kind
        if left.kind == IDENTIFIER:
            if kind == STRING or kind == CHARACTER:
                return len(left.text) <= 3 or right.text[0].isalpha()
            return kind == IDENTIFIER or (kind == NUMBER and right.text[0] != ".")
        if left.kind == NUMBER:
            if kind == PUNCTUATOR:
                return right.text[0] == "." or (right.text[0] in "+-" and left.text[-1] in "eEpP")
            return kind == IDENTIFIER or kind == NUMBER or kind == CHARACTER
        if left.kind == PUNCTUATOR and kind == PUNCTUATOR:
            if left.number <= SEMICOLON or right.number <= SEMICOLON:
                return False
            longer = left.text + right.text[0]
            return longer in ("..", "//", "/*", "%:%") or self.words.lookup(longer) is not None
        if left.kind == PUNCTUATOR:
            return left.number == DOT and kind == NUMBER
        return left.text == "\\" and kind == IDENTIFIER and right.text[0] in "uU"
