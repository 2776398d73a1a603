"""Guesses where a piece of a header should end. A bad guess costs time and nothing else."""

from typing import final

from mypy_extensions import i64

from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Words


@final
class DeclarationEnds:
    """Follows the brackets of the tokens that are put out."""

    def __init__(self, words: Words) -> None:
        self.attribute = words.intern(tok.IDENTIFIER, "__attribute__").number
        self.depth: i64 = 0
        self.previous: i64 = tok.END
        self.is_function = False  # the last parentheses held parameters
        self.is_in_body = False
        self.is_initialised = False

    def restart(self) -> None:
        self.depth, self.previous = 0, tok.END
        self.is_function = self.is_in_body = self.is_initialised = False

    def is_last(self, word: i64) -> bool:
        """Take the next word. Returns whether it seems to end a declaration at file scope."""
        previous, self.previous = self.previous, word
        if word == tok.RPAREN or word == tok.RBRACE:
            self.depth -= 1
            return self.depth <= 0 and self.is_in_body
        if self.depth <= 0:
            if word == tok.SEMICOLON:
                return True
            if word == tok.ASSIGN:
                self.is_initialised = True
            elif word == tok.LPAREN:
                self.is_function = previous != self.attribute and not self.is_initialised
            elif word == tok.LBRACE:
                self.is_in_body = self.is_function and previous == tok.RPAREN
        if word == tok.LPAREN or word == tok.LBRACE:
            self.depth += 1
        return False


def repeatable_directive_follows(data: bytes, offset: i64) -> bool:
    """Whether a definition or a part of a conditional comes next, after any comments."""
    has_hash = False
    while 0 <= offset < len(data) - 1:
        byte: i64 = data[offset]
        following: i64 = data[offset + 1]
        if byte <= ord(" "):
            offset += 1
        elif byte == ord("/") and following == ord("*"):
            end: i64 = data.find(b"*/", offset + 2)
            offset = end if end < 0 else end + 2
        elif byte == ord("/") and following == ord("/"):
            offset = data.find(b"\n", offset)
        elif byte == ord("#") and not has_hash:
            has_hash = True
            offset += 1
        else:
            return has_hash and data[offset : offset + 2] in (b"de", b"un", b"if", b"el", b"en")
    return False
