"""Directives that emit bytes or padding."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from ourocc.asm.expressions import Constant
from ourocc.asm.scanner import END, Scanner, split_addend
from ourocc.asm.sections import LEB128, ORIGIN, SPACE, AssemblyError, Expression
from ourocc.base import floats
from ourocc.dwarf.leb128 import encoded
from ourocc.elf.records import put, signed

if TYPE_CHECKING:
    from ourocc.asm.parser import Parser

MAX_ALIGNMENT: Final = 1 << 31

# 0 is the target's word and -1 its address.
_INTEGERS: Final = {
    ".byte": 1,
    ".dc.b": 1,
    ".short": 2,
    ".hword": 2,
    ".value": 2,
    ".2byte": 2,
    ".dc.w": 2,
    ".long": 4,
    ".int": 4,
    ".4byte": 4,
    ".dc.l": 4,
    ".quad": 8,
    ".8byte": 8,
    ".octa": 16,
    ".word": 0,
    ".dc.a": -1,
}
# The bytes in a character, and whether a zero ends each string.
_STRINGS: Final = {
    ".ascii": (1, False),
    ".asciz": (1, True),
    ".string": (1, True),
    ".string8": (1, True),
    ".string16": (2, True),
    ".string32": (4, True),
    ".string64": (8, True),
}
# The size of each of their units.
_BLOCKS: Final = {
    stem + suffix: size
    for stem in (".dcb", ".ds")
    for suffix, size in (("", 2), (".b", 1), (".w", 2), (".l", 4))
}
_FLOATS: Final = {".hfloat": 16, ".float": 32, ".single": 32, ".double": 64, ".tfloat": 80}
_ALIGNMENTS: Final = (
    ".p2align",
    ".balign",
    ".align",
    ".p2alignw",
    ".p2alignl",
    ".balignw",
    ".balignl",
)


def run(parser: Parser, name: str, scanner: Scanner) -> bool:
    if name in _INTEGERS:
        size: i64 = _INTEGERS[name] or parser.syntax.word_size
        integers(parser, scanner, size if size > 0 else parser.streamer.machine.format.word)
    elif name == ".uleb128" or name == ".sleb128":
        _leb128(parser, scanner, name == ".sleb128")
    elif name in _STRINGS:
        _strings(parser, scanner, name)
    elif name in _ALIGNMENTS:
        _align(parser, scanner, name)
    elif name == ".zero" or name == ".skip" or name == ".space":
        count = scanner.expression()
        _repeat(parser, count, bytes([scanner.optional_integer(0) & 0xFF]))
    elif name in _BLOCKS:
        count, width = scanner.expression(), _BLOCKS[name]
        _repeat(parser, count, _bytes_of(scanner.optional_integer(0), width))
    elif name == ".nop" and scanner.peek() == END:
        parser.syntax.instruction(parser, "nop", scanner)
    elif name == ".fill":
        count = scanner.expression()
        width = min(scanner.optional_integer(1), 8)
        value = scanner.optional_integer(0) & 0xFFFFFFFF
        if width > 0:
            _repeat(parser, count, _bytes_of(value, width))
    elif name == ".nops":
        fragment = parser.streamer.out.add_fragment(SPACE, 0)
        fragment.expression, fragment.modifier = scanner.expression(), parser.streamer.machine.mode
    elif name == ".org":
        origin(parser, scanner)
    elif name in _FLOATS:
        for text in scanner.rest().split(","):
            parser.streamer.data(_float(text.strip().lower(), floats.format_of(_FLOATS[name])))
    elif name == ".incbin":
        _include_binary(parser, scanner)
    else:
        return False
    return True


def _bytes_of(value: int, size: int) -> bytes:
    return (value & ((1 << 8 * size) - 1)).to_bytes(size, "little")


def integers(parser: Parser, scanner: Scanner, size: i64) -> None:
    out = parser.streamer.out
    while scanner.peek() != END:
        symbol, addend = split_addend(scanner.expression())
        if size == 16:
            if symbol is not None:
                raise AssemblyError("'.octa' takes only numbers")
            out.content.write(_bytes_of(addend, size))
        elif symbol is not None:
            out.add_fixup(size, symbol, signed(addend)).modifier = scanner.modifier
            put(out.content, 0, size)
        else:
            value = signed(addend)
            if size < 8 and value >> 8 * size != 0 and value >> 8 * size != -1:
                parser.warn(f"value {hex(addend)} is cut to {8 * size} bits")
            put(out.content, value, size)
        if not scanner.take(","):
            break


def _leb128(parser: Parser, scanner: Scanner, is_signed: bool) -> None:
    while scanner.peek() != END:
        expression = scanner.expression()
        if isinstance(expression, Constant):
            parser.streamer.data(encoded(expression.value, is_signed))
        else:
            fragment = parser.streamer.out.add_fragment(LEB128, 1)
            fragment.expression, fragment.argument = expression, int(is_signed)
        if not scanner.take(","):
            break


def _strings(parser: Parser, scanner: Scanner, name: str) -> None:
    width, is_terminated = _STRINGS[name]
    while scanner.peek() != END:
        content = scanner.string()
        while scanner.peek() == ord('"'):
            content += scanner.string()
        if is_terminated:
            content += b"\0"
        if width > 1:
            content = b"".join([_bytes_of(byte, width) for byte in content])
        parser.streamer.data(content)
        if not scanner.take(","):
            break


def _float(text: str, form: floats.Format) -> bytes:
    if text.startswith(("0f", "0d", "0r", "0e")):
        text = text[2:]
    number = text.lstrip("+-")
    try:
        float.fromhex(number) if "0x" in number else float(number)
    except ValueError:
        raise AssemblyError(f"'{text}' is not a floating-point number") from None
    except OverflowError:
        pass  # well formed, and too large only for the host
    if number.startswith("inf"):
        bits = form.infinity
    else:
        bits = form.sign - 1 if number == "nan" else form.parse(number.replace("_", ""))
    return _bytes_of(form.negate(bits) if text.startswith("-") else bits, form.bits // 8)


def _align(parser: Parser, scanner: Scanner, name: str) -> None:
    amount: i64 = 0 if scanner.peek() == END else scanner.integer()
    if name.startswith(".p2") or (name == ".align" and not parser.syntax.aligns_by_bytes):
        amount = 1 << amount if 0 <= amount < 62 else -1
    if amount < 0 or amount > MAX_ALIGNMENT or amount & (amount - 1):
        raise AssemblyError(f"alignment must be a power of two, at most {MAX_ALIGNMENT}")
    fill = b""
    before = scanner.index
    value = scanner.optional_integer(0)
    if scanner.text[before : scanner.index].strip(", \t"):
        fill = _bytes_of(value, 2 if name.endswith("w") else 4 if name.endswith("l") else 1)
    streamer = parser.streamer
    is_no_op = fill != b"\0" and fill == streamer.machine.padding(1, streamer.machine.mode)
    if is_no_op and streamer.is_in_code():
        fill = b""  # filling code with one-byte no-ops asks for good ones
    streamer.pad(amount, max(0, scanner.optional_integer(0)), fill)


def _repeat(parser: Parser, count: Expression, fill: bytes) -> None:
    if not isinstance(count, Constant):
        fragment = parser.streamer.out.add_fragment(SPACE, 0)
        fragment.expression, fragment.fill = count, fill
    elif signed(count.value) < 0:
        parser.warn("a negative count is ignored")
    else:
        parser.streamer.repeat(fill, count.value)


def origin(parser: Parser, scanner: Scanner) -> None:
    expression = scanner.expression()
    fill = bytes([scanner.optional_integer(0) & 0xFF])
    fragment = parser.streamer.out.add_fragment(ORIGIN, 0)
    fragment.expression, fragment.fill = expression, fill


def _include_binary(parser: Parser, scanner: Scanner) -> None:
    path, data = parser.load(scanner.string_text())
    skip = scanner.optional_integer(0)
    count = scanner.optional_integer(len(data) - skip)
    if skip < 0 or count < 0 or count > len(data) - skip:
        raise AssemblyError(f"'{path}' has only {len(data)} bytes")
    parser.streamer.data(data[skip : skip + count])
