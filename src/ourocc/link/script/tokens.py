"""The words and expressions of a linker script. What a word may hold depends on where it is."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.link.model import LinkError
from ourocc.link.script.tree import Node, number_node

MAX_DEPTH: Final = 200

_PRECEDENCE: Final = {
    "||": 1,
    "&&": 2,
    "|": 3,
    "^": 4,
    "&": 5,
    "==": 6,
    "!=": 6,
    "<": 7,
    "<=": 7,
    ">": 7,
    ">=": 7,
    "<<": 8,
    ">>": 8,
    "+": 9,
    "-": 9,
    "*": 10,
    "/": 10,
    "%": 10,
}
# Functions of a section, symbol or region, and functions of values with their arities.
_OF_NAME: Final = (
    "ADDR",
    "ALIGNOF",
    "CONSTANT",
    "DEFINED",
    "LENGTH",
    "LOADADDR",
    "ORIGIN",
    "SIZEOF",
)
_OF_VALUES: Final = {
    "ABSOLUTE": (1, 1),
    "ALIGN": (1, 2),
    "BLOCK": (1, 1),
    "DATA_SEGMENT_ALIGN": (2, 2),
    "DATA_SEGMENT_END": (1, 1),
    "DATA_SEGMENT_RELRO_END": (2, 2),
    "LOG2CEIL": (1, 1),
    "MAX": (2, 2),
    "MIN": (2, 2),
    "NEXT": (1, 1),
}
_MULTIPLIERS: Final = {"k": 1 << 10, "m": 1 << 20}
_BASES: Final = {"h": 16, "x": 16, "o": 8, "b": 2, "d": 10}


@final
class Tokens:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.removeprefix("\ufeff")
        self.index: i64 = 0
        self.counted: i64 = 0  # how far `line` has been brought
        self.line: i64 = 1
        self.was_quoted = False
        self.nodes: i64 = 0  # in the present expression

    def where(self) -> str:
        if self.index > self.counted:
            self.line += self.text.count("\n", self.counted, self.index)
            self.counted = self.index
        return f"{self.path}:{self.line}"

    def error(self, message: str) -> LinkError:
        return LinkError(f"{self.where()}: {message}")

    def unexpected(self, wanted: str) -> LinkError:
        found = (
            f"'{self.text[self.index : self.index + 30].split()[0]}'" if self.peek() else "the end"
        )
        return self.error(f"syntax error: expected {wanted} before {found}")

    def peek(self) -> str:
        """The next character after spaces and comments; empty at the end."""
        text = self.text
        while self.index < len(text):
            character = text[self.index]
            if character == "#":
                end: i64 = text.find("\n", self.index)
                self.index = len(text) if end < 0 else end
            elif character == "/" and text[self.index : self.index + 2] == "/*":
                end = text.find("*/", self.index + 2)
                if end < 0:
                    raise self.error("comment has no end")
                self.index = end + 2
            elif character.isspace():
                self.index += 1
            else:
                return character
        return ""

    def take(self, mark: str) -> bool:
        if self.peek() != mark[0] or self.text[self.index : self.index + len(mark)] != mark:
            return False
        self.index += len(mark)
        return True

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self.unexpected(f"'{mark}'")

    def take_keyword(self, keyword: str) -> bool:
        start = self.index
        if self.name() == keyword and not self.was_quoted:
            return True
        self.index = start
        return False

    def quoted(self) -> str:
        end: i64 = self.text.find('"', self.index + 1)
        if end < 0:
            raise self.error("string has no closing quote")
        start, self.index = self.index + 1, end + 1
        return self.text[start:end]

    def name(self) -> str:
        """A symbol, number or keyword, which may be empty."""
        self.was_quoted = self.peek() == '"'
        if self.was_quoted:
            return self.quoted()
        text = self.text
        start = self.index
        while self.index < len(text) and (text[self.index].isalnum() or text[self.index] in "_.$"):
            self.index += 1
        return text[start : self.index]

    def word(self, stops: str = "(){},;") -> str:
        """A file, section or pattern."""
        self.was_quoted = self.peek() == '"'
        if self.was_quoted:
            return self.quoted()
        text = self.text
        start = self.index
        while self.index < len(text) and ord(text[self.index]) > 32:
            if text[self.index] in stops:
                break
            self.index += 1
        if self.index == start:
            raise self.unexpected("a name")
        return text[start : self.index]

    def words(self) -> list[str]:
        """A list in parentheses."""
        self.expect("(")
        found: list[str] = []
        while not self.take(")"):
            found.append(self.word())
            self.take(",")
        return found

    def enclosed(self) -> Node:
        self.expect("(")
        node = self.expression()
        self.expect(")")
        return node

    def expression(self) -> Node:
        self.nodes = 0
        return self.conditional(0)

    def conditional(self, depth: i64) -> Node:
        node = self.binary(1, depth)
        if not self.take("?"):
            return node
        chosen = self.conditional(depth + 1)
        self.expect(":")
        return Node("?", [node, chosen, self.conditional(depth + 1)])

    def binary(self, least: i64, depth: i64) -> Node:
        left = self.unary(depth)
        while self.peek() and self.text[self.index : self.index + 9] != "/DISCARD/":
            operator = self.text[self.index : self.index + 2]
            if operator not in _PRECEDENCE:
                operator = operator[0]
            precedence: i64 = _PRECEDENCE.get(operator, 0)
            if precedence < least:
                break
            self.index += len(operator)
            left = Node(operator, [left, self.binary(precedence + 1, depth + 1)])
        return left

    def unary(self, depth: i64) -> Node:
        self.nodes += 1
        if depth > MAX_DEPTH or self.nodes > 50 * MAX_DEPTH:
            raise self.error("expression is too deeply nested or too long")
        mark = self.peek()
        if mark and mark in "-+~!":
            self.index += 1
            operand = self.unary(depth + 1)
            return operand if mark == "+" else Node("unary" + mark, [operand])
        if self.take("("):
            node = self.conditional(depth + 1)
            self.expect(")")
            return node
        name = self.name()
        if self.was_quoted:
            return Node("name", [], name)
        if not name:
            raise self.unexpected("an expression")
        if name[0].isdigit() or name[0] == "$" and name[1:].isalnum():
            return self.number(name)
        if name == "SIZEOF_HEADERS" or name == "sizeof_headers":
            return Node("SIZEOF_HEADERS", [])
        if name in _OF_NAME:
            self.expect("(")
            node = Node(name, [], self.word())
        elif name == "ASSERT":
            self.expect("(")
            condition = self.conditional(depth + 1)
            self.expect(",")
            node = Node(name, [condition], self.word())
        elif name == "SEGMENT_START":
            self.expect("(")
            segment = self.word()
            self.expect(",")
            node = Node(name, [self.conditional(depth + 1)], segment)
        elif name in _OF_VALUES:
            self.expect("(")
            node = Node(name, [self.conditional(depth + 1)])
            while self.take(","):
                node.operands.append(self.conditional(depth + 1))
            if not _OF_VALUES[name][0] <= len(node.operands) <= _OF_VALUES[name][1]:
                raise self.error(f"wrong number of arguments to {name}")
        else:
            return Node("name", [], name)
        self.expect(")")
        return node

    def number(self, text: str) -> Node:
        digits = text.lower()
        multiplier = _MULTIPLIERS.get(digits[-1], 1)
        digits = digits[:-1] if multiplier > 1 else digits
        base = 8 if digits.startswith("0") else 10
        if digits.startswith(("0x", "$")):
            base, digits = 16, digits.removeprefix("$")
        elif digits[-1] in _BASES:
            base, digits = _BASES[digits[-1]], digits[:-1]
        try:
            node = number_node(int(digits[:200], base) * multiplier)
        except ValueError:
            raise self.error(f"'{text}' is not a number") from None
        node.name = (
            digits[2:] if digits.startswith("0x") else ""
        )  # a fill is as long as it is spelt
        return node
