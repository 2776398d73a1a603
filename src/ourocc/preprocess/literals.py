"""Escape sequences and extended characters."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.preprocess.tokens import to_bytes, to_text

_SIMPLE_ESCAPES: Final = "abeEfnrtv"
_SIMPLE_MEANINGS: Final = "\a\b\x1b\x1b\f\n\r\t\v"
_HEX_DIGITS: Final = "0123456789abcdefABCDEF"

# What C11's Annex D allows in identifiers below U+10000, and `$`, as first and last of each range.
# fmt: off
_IDENTIFIER_RANGES: Final = (
    "$$\xa8\xa8\xaa\xaa\xad\xad\xaf\xaf\xb2\xb5\xb7\xba\xbc\xbe\xc0\xd6\xd8\xf6\xf8\u167f"
    "\u1681\u180d\u180f\u1fff\u200b\u200d\u202a\u202e\u203f\u2040\u2054\u2054\u2060\u218f"
    "\u2460\u24ff\u2776\u2793\u2c00\u2dff\u2e80\u2fff\u3004\u3007\u3021\u302f\u3031\ud7ff"
    "\uf900\ufd3d\ufd40\ufdcf\ufdf0\ufe44\ufe47\ufffd"
)
# fmt: on


def identifier_text(data: bytes, offset: i64) -> tuple[str, i64]:
    """The extended identifier character at `offset` and its size in bytes, or "" and 0."""
    size: i64
    if data[offset] >= 0xC0:
        character = to_text(data[offset : offset + 4])[0]
        code = ord(character)
        size = len(to_bytes(character))
    elif data[offset : offset + 2] in (b"\\u", b"\\U"):
        size = 6 if data[offset + 1] == ord("u") else 10
        digits = to_text(data[offset + 2 : offset + size])
        if digits.strip(_HEX_DIGITS):
            return "", 0
        code = int(digits, 16)
    else:
        return "", 0
    if 0x10000 <= code < 0xF0000 and code & 0xFFFF <= 0xFFFD:
        return chr(code), size
    for index in range(0, len(_IDENTIFIER_RANGES), 2):
        if ord(_IDENTIFIER_RANGES[index]) <= code <= ord(_IDENTIFIER_RANGES[index + 1]):
            return chr(code), size
    return "", 0


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def unquote(literal: str, position: i64) -> str:
    """The text that a string literal stands for."""
    body = literal[literal.index('"') + 1 : -1]
    if "\\" not in body:
        return body
    return to_text(bytes([unit & 0xFF for unit in code_units(body, False, position)]))


def code_units(body: str, is_wide: bool, position: i64, charset: str = "") -> list[int]:
    """The values between a literal's quotes: code points if it is wide, else bytes in `charset`,
    which is UTF-8 if it is empty.
    """
    units: list[int] = []
    index = 0
    while index < len(body):
        character = body[index]
        index += 1
        if character == "\\":
            character = body[index]
            index += 1
            if character in "01234567":
                end = _digits_end(body, index, "01234567", 2)
                units.append(int(body[index - 1 : end], 8))
                index = end
                continue
            if character in "xuU":
                wanted = len(body) if character == "x" else 4 if character == "u" else 8
                end = _digits_end(body, index, _HEX_DIGITS, wanted)
                if end == index or (character != "x" and end - index != wanted):
                    raise CompileError(position, f"incomplete escape sequence '\\{character}'")
                code = int(body[index:end], 16)
                index = end
                if character == "x":
                    units.append(code)
                    continue
                if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
                    raise CompileError(position, f"U+{code:04X} is not a valid character")
                character = chr(code)
            elif character in _SIMPLE_ESCAPES:
                character = _SIMPLE_MEANINGS[_SIMPLE_ESCAPES.index(character)]
        units.extend([ord(character)] if is_wide else list(_encoded(character, charset, position)))
    return units


def _encoded(character: str, charset: str, position: i64) -> bytes:
    try:
        return character.encode(charset, "surrogateescape") if charset else to_bytes(character)
    except UnicodeEncodeError:
        raise CompileError(position, f"{charset} has no character '{character}'") from None


def _digits_end(text: str, start: int, digits: str, most: int) -> int:
    end = start
    while end < len(text) and end - start < most and text[end] in digits:
        end += 1
    return end
