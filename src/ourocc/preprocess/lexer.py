"""Bytes to tokens, one at a time.

The text has been through `logical_lines`: it has no continued lines and ends in a newline. No
token but a comment or raw string spans a newline, so scanning loops need no other bound.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.language import Language
from ourocc.base.source import SourceFile, last_at_most
from ourocc.preprocess.literals import identifier_text, quote
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.tokens import (
    AFTER_SPACE,
    CHARACTER,
    COLON_COLON,
    COMMENT,
    DIGRAPHS,
    END,
    FIRST_DIGRAPH,
    HASH,
    IDENTIFIER,
    NUMBER,
    POSITION_SHIFT,
    PUNCTUATORS,
    STARTS_DIRECTIVE,
    STARTS_LINE,
    STRAY,
    STRING,
    Words,
    digest_step,
    punctuator_of,
    to_bytes,
    to_text,
    word_of,
)

# The classes of byte. Those up to _DIGIT continue an identifier.
_LETTER: Final = 0
_DIGIT: Final = 1
_BLANK: Final = 2
_QUOTE: Final = 3
_EXTENDED: Final = 4  # may begin a character outside ASCII
_OTHER: Final = 5

_NEWLINE: Final = 10


@final
class Dialect:
    """The lexical rules in force, and what the lexers share."""

    def __init__(
        self,
        words: Words,
        diagnostics: Diagnostics,
        language: Language,
        options: PreprocessorOptions,
    ) -> None:
        self.words = words
        self.diagnostics = diagnostics
        self.assembly = options.assembly
        standard = language.standard
        self.line_comments = language.gnu or standard >= 1999
        self.hex_floats = language.gnu or standard >= 1999
        self.digit_separators = standard >= 2023 and not options.assembly
        self.raw_strings = language.gnu and standard >= 1999 and not options.assembly
        self.string_prefixes = ["L"]
        if standard >= (1999 if language.gnu else 2011) and not options.assembly:
            self.string_prefixes += ["u", "U", "u8"]
        self.utf8_characters = standard >= 2023
        self.checks_comments = diagnostics.is_enabled("comment")
        self.classes = _byte_classes(options.dollars and not options.assembly)
        # Punctuators are matched by a state machine whose states are their word numbers:
        # `steps[word << 7 | byte]` is the punctuator that is one byte longer, or 0.
        self.steps = vec[i64]([0] * (64 << 7))
        for number, text in enumerate(list(PUNCTUATORS) + list(DIGRAPHS)):
            if number >= FIRST_DIGRAPH and not language.gnu and standard < 1994:
                break
            if number == COLON_COLON and not language.gnu and standard < 2023:
                continue
            shorter = words.lookup(text[:-1])
            if len(text) == 1 or shorter is not None:
                state = 0 if shorter is None else shorter.number
                self.steps[state << 7 | ord(text[-1])] = number


def _byte_classes(dollars: bool) -> bytes:
    classes = bytearray([_OTHER]) * 128 + bytearray([_EXTENDED]) * 128
    for kind, members in (
        (_LETTER, b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"),
        (_LETTER, b"$" if dollars else b""),
        (_DIGIT, b"0123456789"),
        (_BLANK, b" \t\f\v\0"),
        (_QUOTE, b"'\""),
        (_EXTENDED, b"\\"),
    ):
        for byte in members:
            classes[byte] = kind
    return bytes(classes)


@final
class Lexer:
    def __init__(self, dialect: Dialect, file: SourceFile, start: i64) -> None:
        self.dialect = dialect
        self.words = dialect.words
        self.classes = dialect.classes
        self.file = file
        self.data = file.data
        self.start = start  # the position of the first byte
        self.offset: i64 = 0
        self.flags: i64 = STARTS_LINE  # for the next token
        self.in_directive = False  # the end of the line gives END, again and again
        self.keep_comments = False
        self.has_line_comments = dialect.line_comments or file.is_system

    def next(self) -> i64:
        data = self.data
        classes = self.classes
        offset = self.offset
        flags = self.flags
        word: i64 = END
        self.flags = 0
        while offset < len(data):
            byte: i64 = data[offset]
            kind: i64 = classes[byte]
            if kind == _BLANK:
                flags |= AFTER_SPACE
                offset += 1
                continue
            if kind == _LETTER:
                word = self._identifier(offset)
            elif byte == _NEWLINE:
                if self.in_directive:
                    break
                flags = STARTS_LINE
                offset += 1
                continue
            elif kind == _OTHER:
                if byte == ord("/") and self._starts_comment(offset):
                    end = self._comment_end(offset)
                    if not self.keep_comments or self.in_directive:
                        flags |= AFTER_SPACE
                        offset = end
                        continue
                    self.offset = end
                    self.flags = flags & STARTS_LINE
                    word = self.words.add(COMMENT, to_text(data[offset:end])).number
                else:
                    word = self._punctuator(offset)
                    if flags & STARTS_LINE and punctuator_of(word) == HASH:
                        flags |= STARTS_DIRECTIVE
            elif kind == _DIGIT:
                word = self._number(offset)
            elif kind == _QUOTE:
                word = self._quoted(offset, offset)
            else:
                word = self._extended_identifier(offset, offset)
            return word | flags | (self.start + offset) << POSITION_SHIFT
        self.offset = offset
        return END | (self.start + min(offset, len(data) - 1)) << POSITION_SHIFT

    def _identifier(self, start: i64) -> i64:
        data = self.data
        classes = self.classes
        end = start
        digest: i64 = 0
        while True:
            byte: i64 = data[end]
            kind: i64 = classes[byte]
            if kind > _DIGIT:
                break
            digest = digest_step(digest, byte)
            end += 1
        if kind == _EXTENDED:
            return self._extended_identifier(start, end)
        if kind == _QUOTE:
            prefix = to_text(data[start:end])
            dialect = self.dialect
            if prefix in dialect.string_prefixes:
                if prefix != "u8" or byte == ord('"') or dialect.utf8_characters:
                    return self._quoted(start, end)
            elif dialect.raw_strings and byte == ord('"') and prefix.endswith("R"):
                if prefix == "R" or prefix[:-1] in dialect.string_prefixes:
                    return self._raw_string(prefix[:-1], end)
        self.offset = end
        return self.words.find(IDENTIFIER, data, start, end, digest)

    def _extended_identifier(self, start: i64, end: i64) -> i64:
        """An identifier that may go on at `end` with UTF-8 or a universal character name."""
        text = to_text(self.data[start:end])
        while True:
            if self.classes[self.data[end]] <= _DIGIT:
                text += chr(self.data[end])
                end += 1
                continue
            character, size = identifier_text(self.data, end)
            if not character or (character == "$" and self.classes[ord("$")] > _DIGIT):
                break
            text += character
            end += size
        if end == start:
            character = to_text(self.data[start : start + 4])[0]
            return self._word(STRAY, start, start + len(to_bytes(character)))
        self.offset = end
        if not text.isascii():
            from ourocc.preprocess.deceptions import check_normal_form

            check_normal_form(self.dialect.diagnostics, text, self.start + start)
        return self.words.intern(IDENTIFIER, text).number

    def _number(self, start: i64) -> i64:
        data = self.data
        end = start
        digest: i64 = 0
        while True:
            byte: i64 = data[end]
            if self.classes[byte] > _DIGIT and not self._continues_number(end):
                break
            digest = digest_step(digest, byte)
            end += 1
        self.offset = end
        return self.words.find(NUMBER, data, start, end, digest)

    def _continues_number(self, offset: i64) -> bool:
        byte: i64 = self.data[offset]
        if byte == ord("+") or byte == ord("-"):
            letter: i64 = self.data[offset - 1] | 0x20
            if self.data[offset - 2] == ord("'"):
                return False  # a separator comes before a digit, never an exponent
            return letter == ord("e") or (letter == ord("p") and self.dialect.hex_floats)
        if byte == ord("'") and self.dialect.digit_separators:
            return self.classes[self.data[offset + 1]] <= _DIGIT
        return byte == ord(".")

    def _punctuator(self, start: i64) -> i64:
        data = self.data
        dialect = self.dialect
        first: i64 = data[start]
        if first == ord("."):
            if self.classes[data[start + 1]] == _DIGIT:
                return self._number(start)
            if data[start + 1] == ord(".") and data[start + 2] == ord("."):
                return self._word(STRAY, start, start + 3)
        word = dialect.steps[first]
        if word == 0:
            return self._word(STRAY, start, start + 1)
        end = start + 1
        while True:
            byte: i64 = data[end]
            if byte >= 128 or dialect.steps[word << 7 | byte] == 0:
                break
            word = dialect.steps[word << 7 | byte]
            end += 1
        # Like "...", this one cannot be reached a byte at a time.
        if word >= FIRST_DIGRAPH and data[start : start + 4] == b"%:%:":
            return self._word(STRAY, start, start + 4)
        self.offset = end
        return word

    def _word(self, kind: i64, start: i64, end: i64) -> i64:
        """Take `data[start:end]` as a word, which is of `kind` unless it is known already."""
        self.offset = end
        return self.words.intern(kind, to_text(self.data[start:end])).number

    def _quoted(self, start: i64, opening: i64) -> i64:
        end = self._quote_end(opening)
        mark = self.data[opening]
        if self.data[end] == mark:
            return self._word(STRING if mark == ord('"') else CHARACTER, start, end + 1)
        if not self.dialect.assembly:
            message = f"missing terminating {chr(mark)} character"
            self.dialect.diagnostics.pedantic("", self.start + start, message)
        return self._word(STRAY, start, end)

    def _quote_end(self, opening: i64) -> i64:
        """The offset of the closing quote, or else of the end of the line."""
        data = self.data
        mark: i64 = data[opening]
        offset = opening + 1
        while True:
            byte: i64 = data[offset]
            if byte == mark or byte == _NEWLINE:
                return offset
            offset += 2 if byte == ord("\\") and data[offset + 1] != _NEWLINE else 1

    def _raw_string(self, prefix: str, opening: i64) -> i64:
        """R"delimiter(text)delimiter" becomes the ordinary literal of the same value."""
        data = self.data
        body: i64 = data.find(b"(", opening, opening + 18) + 1
        closing = b")" + data[opening + 1 : body - 1] + b'"'
        end: i64 = data.find(closing, body) if body else -1
        splices = self.file.splices
        # A backslash and newline are part of the text, and so break what looks like its end.
        while end >= 0 and last_at_most(splices, end + len(closing) - 1) > last_at_most(
            splices, end
        ):
            end = data.find(closing, end + 1)
        if end < 0:
            raise CompileError(self.start + opening, "unterminated raw string")
        self.offset = end + len(closing)
        pieces: list[bytes] = []
        for splice in splices:
            if body <= splice <= end:
                pieces.append(data[body:splice])
                body = splice
        pieces.append(data[body:end])
        return self.words.intern(STRING, prefix + quote(to_text(b"\\\n".join(pieces)))).number

    def _starts_comment(self, slash: i64) -> bool:
        byte: i64 = self.data[slash + 1]
        return byte == ord("*") or (byte == ord("/") and self.has_line_comments)

    def _comment_end(self, start: i64) -> i64:
        data = self.data
        if data[start + 1] == ord("/"):
            end = self._line_end(start)
            if self.dialect.checks_comments and len(self.file.splices) > 0:
                splice = last_at_most(self.file.splices, end)
                if splice >= 0 and self.file.splices[splice] > start:
                    self.dialect.diagnostics.warn(
                        "comment", self.start + start, "multi-line comment"
                    )
            return end
        slash: i64 = data.find(ord("/"), start + 3)
        while slash >= 0:
            if data[slash - 1] == ord("*"):
                return slash + 1
            if self.dialect.checks_comments and data[slash + 1] == ord("*"):
                if data[slash + 2] != ord("/"):
                    message = '"/*" within comment'
                    self.dialect.diagnostics.warn("comment", self.start + slash, message)
            slash = data.find(ord("/"), slash + 1)
        raise CompileError(self.start + start, "unterminated comment")

    def _line_end(self, offset: i64) -> i64:
        data = self.data
        while data[offset] != _NEWLINE:
            offset += 1
        return offset

    def skip_blanks(self, offset: i64, across_lines: bool) -> i64:
        """The first offset from `offset` on that is not in white space or a comment."""
        data = self.data
        while offset < len(data):
            byte: i64 = data[offset]
            if self.classes[byte] == _BLANK or (across_lines and byte == _NEWLINE):
                offset += 1
            elif byte == ord("/") and self._starts_comment(offset):
                offset = self._comment_end(offset)
            else:
                break
        return offset

    def skip_line(self) -> None:
        """Move to the end of the line without making tokens."""
        data = self.data
        offset = self.offset
        while offset < len(data):
            byte: i64 = data[offset]
            if byte == _NEWLINE:
                break
            if byte == ord("/") and self._starts_comment(offset):
                offset = self._comment_end(offset)
            elif byte == ord('"') or (byte == ord("'") and not self._separates_digits(offset)):
                offset = self._quote_end(offset)
                if data[offset] != _NEWLINE:
                    offset += 1
            else:
                offset += 1
        self.offset = offset

    def skip_plain_line(self) -> bool:
        """Move to the end of the line if it has only names, numbers, comments and punctuators,
        with no `#` or `__VA_ARGS__` among them. Lexing such text reports nothing.
        """
        data = self.data
        classes = self.classes
        offset = self.offset
        while True:
            byte: i64 = data[offset]
            kind: i64 = classes[byte]
            if kind == _OTHER:
                if byte == _NEWLINE:
                    self.offset = offset
                    return True
                if byte == ord("#") or (byte == ord("%") and data[offset + 1] == ord(":")):
                    return False
                if byte == ord("/") and self._starts_comment(offset):
                    offset = self._plain_comment_end(offset)
                    if offset < 0:
                        return False
                    continue
            elif kind > _BLANK:
                return False
            elif byte == ord("V") and data[offset - 1] == ord("_") and data[offset + 1] == ord("A"):
                return False
            offset += 1

    def _plain_comment_end(self, start: i64) -> i64:
        """Of a block comment whose first slash closes it. -1 for any other."""
        data = self.data
        end: i64 = data.find(ord("/"), start + 2)
        is_plain = data[start + 1] == ord("*") and end > start + 2 and data[end - 1] == ord("*")
        return end + 1 if is_plain else -1

    def line_at(self, offset: i64) -> vec[i64]:
        """The tokens of a directive from `offset` on, wherever the lexer has got to since."""
        resumed, flags, in_directive = self.offset, self.flags, self.in_directive
        self.offset, self.flags, self.in_directive = offset, 0, True
        tokens = self.rest_of_line()
        self.offset, self.flags, self.in_directive = resumed, flags, in_directive
        return tokens

    def _separates_digits(self, offset: i64) -> bool:
        if not self.dialect.digit_separators:
            return False
        start = offset
        while self.classes[self.data[start - 1]] <= _DIGIT or self.data[start - 1] == ord("'"):
            start -= 1
        return self.classes[self.data[start]] == _DIGIT

    def skip_to_directive(self) -> bool:
        """Move past the `#` of the next directive. Returns False at the end of the file."""
        data = self.data
        while True:
            self.skip_line()
            offset = self.offset = self.skip_blanks(self.offset, True)
            if offset == len(data):
                return False
            if data[offset] == ord("#") or data[offset] == ord("%"):
                if punctuator_of(self._punctuator(offset)) == HASH:
                    return True

    def header_name(self) -> str:
        """Take `<name>` or `"name"` if one comes next. Neither has escapes or comments."""
        start = self.skip_blanks(self.offset, False)
        opening = self.data[start]
        if opening != ord("<") and opening != ord('"'):
            return ""
        closing = b">" if opening == ord("<") else b'"'
        end: i64 = self.data.find(closing, start + 1, self._line_end(start))
        if end < 0:
            return ""
        self.offset = end + 1
        return to_text(self.data[start : end + 1])

    def rest_of_line(self) -> vec[i64]:
        tokens = vec[i64]()
        while True:
            token = self.next()
            if word_of(token) == END:
                return tokens
            tokens = append(tokens, token)


def line_lexer(dialect: Dialect, text: str, position: i64) -> Lexer:
    """A lexer of one line that no file holds. Its positions mean nothing."""
    lexer = Lexer(dialect, SourceFile("", to_bytes(text) + b"\n", position, False), position)
    lexer.in_directive = True
    lexer.flags = 0
    return lexer


def lex_text(dialect: Dialect, text: str, position: i64) -> vec[i64]:
    """The tokens of one line of `text`, all at `position`."""
    tokens = line_lexer(dialect, text, position).rest_of_line()
    for index in range(len(tokens)):
        tokens[index] = tokens[index] & ((1 << POSITION_SHIFT) - 1) | position << POSITION_SHIFT
    return tokens


def lex_pragma(words: Words, diagnostics: Diagnostics, pragma: i64) -> vec[i64]:
    """The tokens within a PRAGMA token, and then END."""
    dialect = Dialect(words, diagnostics, Language(), PreprocessorOptions())
    position = pragma >> POSITION_SHIFT
    tokens = lex_text(dialect, words.of(pragma).text, position)
    return append(tokens, END | position << POSITION_SHIFT)
