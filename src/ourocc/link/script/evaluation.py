"""The values of a script's expressions, at a point of the layout."""

from __future__ import annotations

from typing import Final, final

from ourocc.elf.records import signed
from ourocc.link.model import COMMON, OutputSection
from ourocc.link.options import parse_number
from ourocc.link.script.tree import Node
from ourocc.link.state import Link

MASK: Final = (1 << 64) - 1


@final
class Value:
    """A number, or an address that moves with a section when the file is loaded elsewhere."""

    def __init__(
        self, number: int, section: OutputSection | None = None, is_address: bool = False
    ) -> None:
        self.number = number & MASK
        self.section = section
        self.is_address = is_address or section is not None


def round_up(value: int, alignment: int) -> int:
    return (value + alignment - 1) // alignment * alignment if alignment > 1 else value


@final
class Evaluator:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.dot = 0
        self.home: OutputSection | None = None  # the section that `.` counts as part of
        self.is_inside = False  # of an output section's braces
        self.where = ""
        self.headers_size = 0
        self.makes_room_for_headers = False
        self.is_relro = False
        self.relro_end = 0
        self.assigned: set[str] = set()  # so far in this pass
        self.predefined: set[str] = set()  # by an object file, and assigned by the script too
        self.scripted: set[str] = set()
        self.open_regions: set[str] = set()  # guards against one defined by itself
        self.faults: list[str] = []  # only the last pass's are real
        self.sections = {each.section.name: each.section for each in link.script.descriptions()}

    def fault(self, message: str) -> Value:
        self.faults.append(f"{self.where}: {message}" if self.where else message)
        return Value(0)

    def number(self, node: Node) -> int:
        return self.value(node).number

    def value(self, node: Node) -> Value:
        operator, operands = node.operator, node.operands
        if operator == "number":
            return Value(node.number)
        if operator == "name":
            return Value(self.dot, self.home, True) if node.name == "." else self.symbol(node.name)
        if operator == "?":
            return self.value(operands[1] if self.number(operands[0]) else operands[2])
        if not operands:
            return self.of_name(operator, node.name)
        first = self.value(operands[0])
        if len(operands) == 1:
            return self.of_one(node, first)
        second = self.value(operands[1])
        return (
            self.of_two(operator, first, second)
            if operator.isupper()
            else self.binary(operator, first, second)
        )

    def symbol(self, name: str) -> Value:
        symbol = self.link.find(name)
        if symbol is None or symbol.state < COMMON:
            return self.fault(f"undefined symbol '{name}' in an expression")
        chunk = symbol.section
        if chunk is None:
            return Value(symbol.value, None, not self.is_inside)
        if not chunk.is_live:
            return self.fault(f"symbol '{name}' is in a discarded section")
        return Value(
            symbol.address(), chunk.output or next(iter(self.sections.values()), None), True
        )

    def of_name(self, function: str, name: str) -> Value:
        link = self.link
        if function == "SIZEOF_HEADERS":
            self.makes_room_for_headers = True
            return Value(self.headers_size)
        if function == "DEFINED":
            symbol = link.find(name)
            if name in self.scripted:
                return Value(int(name in self.assigned or name in self.predefined))
            return Value(int(symbol is not None and symbol.state >= COMMON))
        if function == "CONSTANT":
            if name == "COMMONPAGESIZE":
                return Value(link.options.sizes.get("common-page-size", 4096))
            return (
                Value(link.page_size())
                if name == "MAXPAGESIZE"
                else self.fault(f"unknown constant '{name}'")
            )
        if function == "ORIGIN" or function == "LENGTH":
            region = link.script.regions.get(name)
            if region is None or name in self.open_regions:
                return self.fault(f"there is no memory region '{name}'")
            self.open_regions.add(name)
            number = self.number(region.origin if function == "ORIGIN" else region.length)
            self.open_regions.remove(name)
            return Value(number, None, function == "ORIGIN")
        section = self.sections.get(name)
        if section is None:
            return self.fault(f"there is no section '{name}'")
        if function == "ADDR":
            return Value(section.address, section)
        if function == "LOADADDR":
            return Value(section.load_address, None, True)
        return Value(section.size if function == "SIZEOF" else section.alignment)

    def of_one(self, node: Node, value: Value) -> Value:
        function, number = node.operator, value.number
        if function == "ALIGN" or function == "BLOCK" or function == "NEXT":
            return Value(round_up(self.dot, number), self.home, True)
        if function == "ABSOLUTE":
            return Value(number, None, True)
        if function == "ASSERT":
            return value if number else self.fault(node.name)
        if function == "LOG2CEIL":
            return Value(max(0, number - 1).bit_length())
        if function == "SEGMENT_START":
            options = self.link.options
            given = options.last("T" + node.name) if "T" + node.name in options.values else ""
            given = given or (options.last("image-base") if node.name == "text-segment" else "")
            return Value(parse_number(given, 16, "-T" + node.name) if given else number, None, True)
        if function == "DATA_SEGMENT_END":
            return value
        return Value(
            -number
            if function == "unary-"
            else ~number
            if function == "unary~"
            else int(not number)
        )

    def of_two(self, function: str, first: Value, second: Value) -> Value:
        if function == "ALIGN":
            return Value(round_up(first.number, second.number), first.section, first.is_address)
        if function == "MAX" or function == "MIN":
            return first if (first.number > second.number) == (function == "MAX") else second
        has_relro = self.link.options.on("relro", True)
        if function == "DATA_SEGMENT_ALIGN":  # a new page in memory, but not in the file
            self.is_relro = has_relro
            page = max(1, first.number)
            return Value(round_up(self.dot, page) + self.dot % page, self.home, True)
        self.is_relro = False
        if not has_relro:
            return second
        self.relro_end = round_up(second.number + first.number, self.link.page_size())
        return Value(self.relro_end - first.number, self.home, True)

    def binary(self, operator: str, left: Value, right: Value) -> Value:
        a, b = left.number, right.number
        is_address = left.is_address != right.is_address or (
            left.is_address and left.section is not right.section
        )
        if operator == "+":
            section = None if left.section and right.section else left.section or right.section
            return Value(a + b, section, is_address)
        if operator == "-":
            return Value(a - b, None if right.section else left.section, is_address)
        # Within a section, arithmetic between its addresses and numbers works on the offsets.
        section = (
            left.section if not right.is_address else right.section if not left.is_address else None
        )
        start = int(section.address) & MASK if section is not None and self.is_inside else 0
        if start:
            a, b = (a - start, b) if left.section else (a, b - start)
        if operator in ("==", "!=", "<", "<=", ">", ">="):
            return Value(
                int(
                    "=" in operator and operator != "!="
                    if a == b
                    else operator[0] in ("!", "<" if a < b else ">")
                )
            )
        if operator == "&&" or operator == "||":
            return Value(int(bool(a and b) if operator == "&&" else bool(a or b)))
        if (operator == "/" or operator == "%") and b == 0:
            return self.fault("division by zero")
        if not self.is_inside and operator != "&" and operator != "|":
            section = None
        return Value(_arithmetic(operator, a, b) + start, section, is_address)


def _arithmetic(operator: str, a: int, b: int) -> int:
    if operator == "*":
        return a * b
    if operator == "&" or operator == "|" or operator == "^":
        return a & b if operator == "&" else a | b if operator == "|" else a ^ b
    if operator == "<<" or operator == ">>":
        return a << (b & 63) if operator == "<<" else a >> (b & 63)
    a, b = signed(a), signed(b)
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient if operator == "/" else a - quotient * b
