"""Numbers, character constants and strings."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.floats import format_of
from ourocc.base.layout import WIDEST_BIT_INT
from ourocc.check.excess import has_excess, with_excess
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.literals import code_units
from ourocc.preprocess.tokens import Meaning, Word, to_bytes
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import survives_conversion
from ourocc.tree.nodes import Binary, Expression, FloatConstant, IntegerConstant, StringLiteral
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, array_of, fits, wrap
from ourocc.warn import lint
from ourocc.warn.suggestions import check_name_after_string

_MOST_DIGITS: Final = 600  # Python may be set to refuse more at once
_HEX_DIGITS: Final = "0123456789abcdefABCDEF"


@final
class _KnownInteger(Meaning):
    """Cached on a number's word, since the same few numbers come up again and again."""

    def __init__(self, type: Type, value: int) -> None:
        self.type = type
        self.value = value


@final
class _KnownString(Meaning):
    """Cached likewise: macros repeat the same strings, with all their escapes."""

    def __init__(self, prefix: str, body: str) -> None:
        self.prefix = prefix
        self.body = body
        self.narrow: bytes | None = None  # once it has been decoded with no cause for complaint


def number(p: Parser, word: Word, position: i64) -> Expression:
    known = word.binding
    if isinstance(known, _KnownInteger):
        return IntegerConstant(known.type, position, known.value)
    text = word.text
    if "'" in text:
        text = _without_separators(text, position)
    prefix = text[:2]
    base = 16 if prefix in ("0x", "0X") else 2 if prefix in ("0b", "0B") else 10
    if prefix in ("0o", "0O") and text[2:3].isdecimal():
        p.extension(position, "'0o' prefixed constants are a C2Y feature or GCC extension", 2026)
        base = 8
    start: i64 = 0 if base == 10 else 2
    end = _skip_digits(text, start, base)
    following = text[end : end + 1]
    if following and following in (".pP" if base == 16 else ".eE") and base != 8:
        return _floating(p, text, position, base, end)
    if end == start:
        raise CompileError(position, f'invalid suffix "{text[1:]}" on integer constant')
    if base == 2:
        p.extension(position, "binary constants are a C2X feature or GCC extension", 2023)
    elif base == 10 and text[0] == "0":
        base = 8
    digits = text[start:end]
    if base < 10 and int(max(digits)) >= base:
        kind = "octal" if base == 8 else "binary"
        raise CompileError(position, f'invalid digit "{max(digits)}" in {kind} constant')
    value = int(digits, base) if len(digits) <= _MOST_DIGITS else _long_number(digits, base)
    doubts = p.doubts
    result = _integer(p, value, text[end:], base == 10, position)
    if (
        isinstance(result, IntegerConstant)
        and value < 1 << 63
        and p.doubts == doubts
        and not (p.is_linting and "ll" in text[end:].lower() or base == 2)
    ):
        word.binding = _KnownInteger(result.type, result.value)
    return result


def _long_number(digits: str, base: int) -> int:
    """Digits beyond those that make it too large for any type are dropped."""
    digits, value = digits.lstrip("0")[: WIDEST_BIT_INT + 1], 0
    for start in range(0, len(digits), _MOST_DIGITS):
        piece = digits[start : start + _MOST_DIGITS]
        value = value * base ** len(piece) + int(piece, base)
    return value


def _without_separators(text: str, position: i64) -> str:
    digits = _HEX_DIGITS if text[:2] in ("0x", "0X") else _HEX_DIGITS[:10]
    pieces = text.split("'")
    for index in range(1, len(pieces)):
        before, after = pieces[index - 1][-1:], pieces[index][:1]
        if not before or not after or before not in digits or after not in digits:
            raise CompileError(position, "digit separator outside digit sequence")
    return "".join(pieces)


def _skip_digits(text: str, index: i64, base: int) -> i64:
    while index < len(text):
        code = ord(text[index])
        if not (48 <= code <= 57 or (base == 16 and 97 <= code | 32 <= 102)):
            break
        index += 1
    return index


def _without_imaginary_mark(suffix: str) -> str:
    for index, letter in enumerate(suffix):
        if letter in "iIjJ":
            return suffix[:index] + suffix[index + 1 :]
    return suffix


def _imaginary(p: Parser, zero: Expression, part: Expression) -> Expression:
    p.extension(part.position, "imaginary constants are a GCC extension")
    return Binary(p.types.complex_of(part.type), part.position, nodes.MAKE_COMPLEX, zero, part)


def _integer(p: Parser, value: int, suffix: str, is_decimal: bool, position: i64) -> Expression:
    types = p.types
    if not suffix and value < 1 << 31:
        return IntegerConstant(types.integer, position, value)
    real_suffix = _without_imaginary_mark(suffix)
    size = real_suffix.strip("uU")
    is_unsigned = size != real_suffix
    if len(real_suffix) - len(size) > 1 or size not in ("", "l", "L", "ll", "LL", "wb", "WB"):
        raise CompileError(position, f'invalid suffix "{suffix}" on integer constant')
    if size in ("wb", "WB"):
        width = max(value.bit_length(), 1) + (0 if is_unsigned else 1)
        if width > WIDEST_BIT_INT:
            raise CompileError(position, "integer constant is too large for '_BitInt'")
        type = types.odd_integer(width, is_unsigned, ty.BIT_PRECISE_RANK)
        return IntegerConstant(type, position, value)
    if value >> 64:
        p.violation("", position, "integer constant is too large for its type")
        value &= (1 << 64) - 1
    if len(size) == 2 and p.is_linting:
        lint.report_long_long(p, position)
    type = _integer_type(p, value, len(size), is_unsigned, is_decimal, position)
    result = IntegerConstant(type, position, value)
    if real_suffix != suffix:
        return _imaginary(p, IntegerConstant(type, position, 0), result)
    return result


def _integer_type(
    p: Parser, value: int, longs: int, is_unsigned: bool, is_decimal: bool, position: i64
) -> Type:
    types = p.types
    for signed in [types.integer, types.long, types.long_long][longs:]:
        if not is_unsigned and fits(value, signed):
            return signed
        is_c90_long = p.language.standard < 1999 and signed is not types.integer
        unsigned = types.with_sign(signed, True)
        if (is_unsigned or not is_decimal or is_c90_long) and fits(value, unsigned):
            return unsigned
    p.violation("", position, "integer constant is so large that it is unsigned")
    return types.int128 if p.layout.pointer_size == 8 else types.unsigned_long_long


def _floating(p: Parser, text: str, position: i64, base: int, end: i64) -> Expression:
    if base == 2:
        raise CompileError(position, 'invalid prefix "0b" for floating constant')
    if text[end] == ".":
        end = _skip_digits(text, end + 1, base)
    if text.count(".") > 1:
        raise CompileError(position, "too many decimal points in number")
    if base == 16:
        p.extension(position, "use of C99 hexadecimal floating constant", 1999)
        if not text[2:end].strip("."):
            raise CompileError(position, "no digits in hexadecimal floating constant")
    if text[end : end + 1].lower() == ("p" if base == 16 else "e"):
        start = end + (2 if text[end + 1 : end + 2] in ("+", "-") else 1)
        end = _skip_digits(text, start, 10)
        if end == start:
            raise CompileError(position, "exponent has no digits")
    elif base == 16:
        raise CompileError(position, "hexadecimal floating constants require an exponent")
    suffix = text[end:]
    real_suffix = _without_imaginary_mark(suffix)
    if suffix.lower() in ("df", "dd", "dl"):
        raise CompileError(position, "decimal floating-point is not supported")
    type = p.types.float_of_suffix(real_suffix[:1].lower() + real_suffix[1:])
    if type is None:
        raise CompileError(position, f'invalid suffix "{suffix}" on floating constant')
    if not real_suffix and p.language.float_constants:
        type = p.types.float_of_suffix("f") or type
    if real_suffix not in ("", "f", "F", "l", "L"):
        p.extension(position, "non-standard suffix on floating constant", 2023)
    format = format_of(type.width)
    bits = format.parse(text[:end])
    if format.is_infinite(bits):
        p.warn("overflow", position, f"floating constant exceeds range of {quoted(type)}")
    elif format.is_zero(bits) and text[:end].lower().partition(
        "p" if text[:2] in ("0x", "0X") else "e"
    )[0].strip("0x."):
        p.warn("overflow", position, "floating constant truncated to zero")
    result = FloatConstant(type, position, bits)
    if has_excess(p, type) and real_suffix == suffix:
        wide = FloatConstant(p.types.long_double, position, format_of(80).parse(text[:end]))
        return result if survives_conversion(wide, type) else with_excess(wide, type)
    return (
        result if real_suffix == suffix else _imaginary(p, FloatConstant(type, position, 0), result)
    )


def _decode(p: Parser, body: str, prefix: str, position: i64) -> bytes:
    """The text between the quotes, as the characters that `prefix` asks for."""
    size = _element_type(p, prefix).size
    charset = "" if prefix else p.language.execution_charset
    if size > 1 and any(0xDC80 <= ord(letter) <= 0xDCFF for letter in body):
        raise CompileError(position, "a wide literal's text is not valid UTF-8")
    if size == 1 and "\\" not in body and not charset:
        return to_bytes(body)
    units = code_units(body, size > 1, position, charset)
    _check_escapes(p, body, position)
    if size == 2:
        units = [half for unit in units for half in _surrogates(unit)]
    mask = (1 << (8 * int(size))) - 1
    if max(units, default=0) > mask:
        p.violation("", position, "escape sequence out of range")
    if size == 1:
        return bytes([unit & mask for unit in units])
    return b"".join([(unit & mask).to_bytes(size, "little") for unit in units])


def _surrogates(code: int) -> list[int]:
    if not 0x10000 <= code <= 0x10FFFF:
        return [code]
    return [0xD800 | (code - 0x10000) >> 10, 0xDC00 | code & 0x3FF]


def _check_escapes(p: Parser, body: str, position: i64) -> None:
    index = body.find("\\")
    while index >= 0:
        letter = body[index + 1]
        if letter in "eE({[%":
            p.extension(position, f"non-ISO-standard escape sequence, '\\{letter}'")
        elif letter in "uU":
            name = body[index : index + (6 if letter == "u" else 10)]
            code = int(name[2:], 16)
            if code < 0xA0 and chr(code) not in "$@`" and p.language.standard < 2023:
                raise CompileError(position, f"{name} is not a valid universal character")
        elif letter not in "'\"?\\abfnrtvx01234567":
            p.violation("", position, f"unknown escape sequence: '\\{letter}'")
        index = body.find("\\", index + 2)


def _element_type(p: Parser, prefix: str) -> Type:
    types = p.types
    if prefix == "u8" and p.language.standard >= 2023:
        return types.unsigned_char
    if prefix == "L":
        return types.wchar_t
    return (
        types.unsigned_short if prefix == "u" else types.unsigned if prefix == "U" else types.char
    )


def character(p: Parser, word: Word, position: i64) -> Expression:
    prefix, _, body = word.text[:-1].partition("'")
    element = _element_type(p, prefix)
    data = _decode(p, body, prefix, position)
    if not data:
        raise CompileError(position, "empty character constant")
    too_long = "character constant too long for its type"
    if prefix:
        if len(data) > element.size:
            if prefix == "u8":
                raise CompileError(position, too_long)
            p.warn("", position, too_long)
        value = int.from_bytes(data[len(data) - element.size :], "little")
        return IntegerConstant(element, position, wrap(value, element))
    if len(data) == 1:
        return IntegerConstant(p.types.integer, position, wrap(data[0], element))
    if len(data) > 4:
        p.warn("", position, too_long)
    else:
        p.warn("multichar", position, "multi-character character constant")
    value = wrap(int.from_bytes(data[-4:], "big"), p.types.integer)
    return IntegerConstant(p.types.integer, position, value)


def _piece(word: Word) -> _KnownString:
    known = word.binding
    if isinstance(known, _KnownString):
        return known
    prefix, _, body = word.text[:-1].partition('"')
    piece = word.binding = _KnownString(prefix, body)
    return piece


def _narrow(p: Parser, piece: _KnownString, position: i64) -> bytes:
    data = piece.narrow
    if data is None:
        doubts = p.doubts
        data = _decode(p, piece.body, "", position)
        if p.doubts == doubts:
            piece.narrow = data
    return data


def string(p: Parser) -> StringLiteral:
    """Adjacent string literals, joined."""
    position = p.position
    if p.kind != tok.STRING:
        raise p.expected("string literal")
    prefix = ""
    pieces: list[_KnownString] = []
    while p.kind == tok.STRING:
        piece = _piece(p.word)
        if piece.prefix and prefix and piece.prefix != prefix:
            p.error(p.position, "unsupported non-standard concatenation of string literals")
        prefix = prefix or piece.prefix
        pieces.append(piece)
        p.advance()
    if p.kind == tok.IDENTIFIER:
        check_name_after_string(p)
    element = _element_type(p, prefix)
    size = element.size
    parts = [
        _decode(p, each.body, prefix, position) if prefix else _narrow(p, each, position)
        for each in pieces
    ]
    parts.append(b"\0" if size == 1 else bytes(size))
    data = b"".join(parts)
    return StringLiteral(array_of(element, len(data) // size), position, data)


def narrow_string(p: Parser) -> str:
    """A string that is no expression: an `asm` template, say."""
    literal = string(p)
    if literal.type.base.size != 1:
        raise CompileError(literal.position, "a wide string is invalid in this context")
    return literal.text()


def string_of(p: Parser, text: str, position: i64) -> StringLiteral:
    data = to_bytes(text) + b"\0"
    return StringLiteral(array_of(p.types.char, len(data)), position, data)
