"""Reading within one statement: names, strings, numbers and expressions."""

from __future__ import annotations

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.asm.expressions import MAX_DEPTH, Binary, Constant, Register, constant_value, fold
from ourocc.asm.object_streamer import ObjectStreamer
from ourocc.asm.sections import AssemblyError, Expression, Label
from ourocc.asm.syntax import Syntax
from ourocc.elf.records import decode_name, encode_name, signed

END: Final = -1

PRECEDENCE: Final = {
    "||": 1,
    "&&": 2,
    "==": 3,
    "!=": 3,
    "<>": 3,
    "<": 3,
    "<=": 3,
    ">": 3,
    ">=": 3,
    "+": 4,
    "-": 4,
    "|": 5,
    "&": 5,
    "^": 5,
    "!": 5,
    "*": 6,
    "/": 6,
    "%": 6,
    "<<": 6,
    ">>": 6,
}
_ESCAPES: Final = {"b": 8, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}
_HEX_DIGITS: Final = "0123456789abcdefABCDEF"
_MAX_DIGITS: Final = 200


def is_digit(code: i64) -> bool:
    return ord("0") <= code <= ord("9")


def is_name_part(code: i64) -> bool:
    if code >= ord("a"):
        return code <= ord("z") or code > 127
    if code >= ord("A"):
        return code <= ord("Z") or code == ord("_")
    return is_digit(code) or code == ord(".") or code == ord("$")


@final
class Scanner:
    def __init__(self, streamer: ObjectStreamer, syntax: Syntax) -> None:
        self.streamer = streamer
        self.syntax = syntax
        self.text = ""
        self.index: i64 = 0
        self.modifier: i64 = 0  # the `@specifier` within the last expression
        self.numeric_counts: dict[int, int] = {}  # how often each numeric label was defined

    def start(self, text: str) -> None:
        self.text = text
        self.index = 0

    def at(self, index: i64) -> i64:
        return ord(self.text[index]) if index < len(self.text) else END

    def peek(self) -> i64:
        """The next character that is no space."""
        code = self.at(self.index)
        while 0 <= code <= 32:
            self.index += 1
            code = self.at(self.index)
        return code

    def take(self, character: str) -> bool:
        if self.peek() != ord(character):
            return False
        self.index += 1
        return True

    def expect(self, character: str) -> None:
        if not self.take(character):
            raise self.unexpected(f"'{character}'")

    def unexpected(self, wanted: str) -> AssemblyError:
        rest = self.text[self.index :].strip()
        where = f"before '{rest[:40]}'" if rest else "at the end of the statement"
        return AssemblyError(f"expected {wanted} {where}")

    def finish(self) -> None:
        if self.peek() != END:
            raise self.unexpected("the end of the statement")

    def rest(self) -> str:
        text = self.text[self.index :].strip()
        self.index = len(self.text)
        return text

    def word(self) -> str:
        """A run of the characters of names, which may be empty."""
        self.peek()
        start = index = self.index
        while is_name_part(self.at(index)):
            index += 1
        self.index = index
        return self.text[start:index]

    def until(self, stops: str) -> str:
        """A string, or else the characters before the first of `stops` or a space."""
        if self.peek() == ord('"'):
            return self.string_text()
        start = self.index
        while self.at(self.index) > 32 and self.text[self.index] not in stops:
            self.index += 1
        return self.text[start : self.index]

    def name(self) -> str:
        name = self.string_text() if self.peek() == ord('"') else self.word()
        if not name:
            raise self.unexpected("a name")
        return name

    def label(self) -> Label:
        return self.streamer.named(self.name())

    def string_text(self) -> str:
        return decode_name(self.string())

    def string(self) -> bytes:
        if not self.take('"'):
            raise self.unexpected("a string")
        out = BytesWriter()
        while self.at(self.index) != ord('"'):
            code = self.at(self.index)
            if code == END:
                raise AssemblyError("string has no closing quote")
            if code > 127:
                out.write(encode_name(self.text[self.index]))
                self.index += 1
            else:
                out.append(self.character() & 0xFF)
        self.index += 1
        return out.getvalue()

    def character(self) -> i64:
        code = self.at(self.index)
        self.index += 1
        if code != ord("\\") or self.index >= len(self.text):
            return code
        letter = self.text[self.index]
        value: i64 = 0
        if "0" <= letter <= "9":
            stop = self.index + 3
            while self.index < stop and is_digit(self.at(self.index)):
                value = value * 8 + self.at(self.index) - ord("0")
                self.index += 1
            return value
        self.index += 1
        if letter != "x" and letter != "X":
            return _ESCAPES.get(letter, ord(letter))
        while self.index < len(self.text) and self.text[self.index] in _HEX_DIGITS:
            value = (value & 15) * 16 + int(self.text[self.index], 16)
            self.index += 1
        return value

    # Expressions

    def constant(self) -> int:
        value = constant_value(self.expression(), False)
        if value is None:
            raise AssemblyError("expected an expression whose value is known at this point")
        return value

    def integer(self) -> i64:
        return signed(self.constant())

    def optional_integer(self, default: i64) -> i64:
        """A further argument after a comma, which may be absent or left empty."""
        if not self.take(",") or self.peek() == ord(",") or self.peek() == END:
            return default
        return self.integer()

    def expression(self) -> Expression:
        self.modifier = 0
        return self.binary(1, 0)

    def binary(self, least: i64, depth: i64) -> Expression:
        left = self.unary(depth)
        while True:
            code = self.peek()
            if code == END or code == ord(",") or code == ord("(") or code == ord(")"):
                return left
            operator = self.text[self.index : self.index + 2]
            if operator not in PRECEDENCE:
                operator = operator[0]
            precedence: i64 = PRECEDENCE.get(operator, 0)
            if precedence < least:
                return left
            self.index += len(operator)
            right = self.binary(precedence + 1, depth + 1)
            left = combined("!=" if operator == "<>" else operator, left, right)

    def unary(self, depth: i64) -> Expression:
        if depth > MAX_DEPTH // 2:
            raise AssemblyError(f"expression is nested more than {MAX_DEPTH // 2} deep")
        code = self.peek()
        result: Expression
        if is_digit(code):
            result = self.number()
        elif is_name_part(code) or code == ord('"'):
            result = self.symbol(self.name())
        elif code == ord("%"):
            register = self.syntax.register(self)
            if register is None:
                raise self.unexpected("an expression")
            return register
        elif self.take("(") or self.take("["):
            result = self.binary(1, depth + 1)
            self.expect(")" if code == ord("(") else "]")
        elif self.take("-"):
            return combined("-", Constant(0), self.unary(depth + 1))
        elif self.take("+"):
            return self.unary(depth + 1)
        elif self.take("~"):
            return combined("^", self.unary(depth + 1), Constant(-1))
        elif self.take("!"):
            is_zero = combined("==", self.unary(depth + 1), Constant(0))
            return combined("&", is_zero, Constant(1))
        elif self.take("'"):
            result = Constant(self.character())
            if self.at(self.index) == ord("'"):
                self.index += 1
        else:
            raise self.unexpected("an expression")
        if self.take("@"):
            name = self.word()
            self.modifier = self.syntax.modifier(name)
            if not self.modifier:
                raise AssemblyError(f"unknown relocation specifier '@{name}'")
        return result

    def symbol(self, name: str) -> Expression:
        if name == ".":
            return self.streamer.here()
        if self.syntax.has_bare_registers:
            register = self.syntax.bare_register(self, name)
            if register is not None:
                return register
        label = self.streamer.labels.get(name)
        if label is None:
            section = self.streamer.sections.get(name)
            return self.streamer.named(name) if section is None else section.symbol
        definition = label.definition
        if definition is None:
            return label
        if isinstance(definition, Constant) or isinstance(definition, Register):
            return definition
        value = constant_value(label, False)
        return label if value is None else Constant(value)

    def number(self) -> Expression:
        start = self.index
        value: i64 = 0
        while is_digit(self.at(self.index)) and self.index - start < 18:
            value = value * 10 + self.at(self.index) - ord("0")
            self.index += 1
        is_octal = self.at(start) == ord("0") and self.index > start + 1
        if not is_octal and not is_name_part(self.at(self.index)):
            return Constant(value)
        self.index = start
        word = self.word()
        digits = word.lower()
        if len(word) > _MAX_DIGITS:
            raise AssemblyError("number is too long")
        if word[:-1].isdigit() and word[-1] in "bf" and word.isascii():
            return self.numeric_label(int(word[:-1]), word[-1] == "f")
        digits = digits.rstrip("ul")
        base = 16 if digits.startswith("0x") else 2 if digits.startswith("0b") else 10
        try:
            return Constant(int(digits, 8 if base == 10 and digits.startswith("0") else base))
        except ValueError:
            raise AssemblyError(f"'{word}' is not a number") from None

    def numeric_label(self, number: int, is_forward: bool) -> Label:
        count = self.numeric_counts.get(number, 0) + is_forward
        if count == 0:
            raise AssemblyError(f"local label '{number}b' is not defined")
        return self.streamer.named(f".L{number}\x02{count}")

    def define_numeric(self, number: int) -> None:
        self.streamer.define(self.numeric_label(number, True))
        self.numeric_counts[number] = self.numeric_counts.get(number, 0) + 1


def combined(operator: str, left: Expression, right: Expression) -> Expression:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return Constant(fold(operator, left.value, right.value))
    if isinstance(left, Register) or isinstance(right, Register):
        if operator != "==" and operator != "!=":
            raise AssemblyError(f"a register cannot be an operand of '{operator}'")
        is_same = (
            isinstance(left, Register)
            and isinstance(right, Register)
            and (left.number, left.size) == (right.number, right.size)
        )
        return Constant(-int(is_same == (operator == "==")))
    result = Binary(operator, left, right)
    if isinstance(left, Constant) or isinstance(right, Constant):
        if operator == "+" or operator == "-":
            return result
    value = constant_value(result, False)
    return result if value is None else Constant(value)


def split_addend(expression: Expression) -> tuple[Expression | None, int]:
    """Take the constants that are added or subtracted last off an expression."""
    addend = 0
    while isinstance(expression, Binary):
        operator, left, right = expression.operator, expression.left, expression.right
        if isinstance(right, Constant) and (operator == "+" or operator == "-"):
            addend += right.value if operator == "+" else -right.value
            expression = left
        elif isinstance(left, Constant) and operator == "+":
            addend += left.value
            expression = right
        else:
            break
    if isinstance(expression, Constant):
        return None, addend + expression.value
    if isinstance(expression, Register):
        raise AssemblyError("a register cannot stand where a number is needed")
    return expression, addend
