"""Checks of a call against its callee's attributes: -Wformat and -Wnonnull."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.marks import token_end
from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Attribute,
    Call,
    Conditional,
    Expression,
    IntegerConstant,
    Intrinsic,
    Name,
    find_attribute,
    joined,
)
from ourocc.tree.promotions import argument_type
from ourocc.tree.queries import (
    as_written,
    bit_field_of,
    string_in,
    variable_of,
    without_conversions,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn.extents import underline

_PRINTING: Final = ("printf", "gnu_printf")
_SCANNING: Final = ("scanf", "gnu_scanf")
_LENGTHS: Final = {
    "size_t": "z",
    "ssize_t": "z",
    "ptrdiff_t": "t",
    "intmax_t": "j",
    "uintmax_t": "j",
}


def check_call(p: Parser, call: Call) -> None:
    symbol = call.function()
    attributes = joined(
        None if symbol is None else symbol.attributes, call.callee.type.base.function.attributes
    )
    if attributes is None or p.unevaluated:
        return
    arguments = call.arguments
    format = find_attribute(attributes, "format")
    if (
        format is not None
        and format.identifier in _PRINTING + _SCANNING
        and format.number(0) <= len(arguments)
    ):
        if p.diagnostics.is_enabled("format") or p.diagnostics.is_enabled("format-security"):
            _check_format(p, call, format)
    if (
        find_attribute(attributes, "nonnull") is None
        and find_attribute(attributes, "sentinel") is None
    ):
        return
    required: set[int] = set()
    for attribute in attributes:
        if attribute.name == "nonnull":
            numbers = [attribute.number(index) for index in range(len(attribute.arguments))]
            required.update(numbers or range(1, len(arguments) + 1))
        elif attribute.name == "sentinel" and attribute is find_attribute(attributes, "sentinel"):
            index = len(arguments) - 1 - (attribute.number(0) if attribute.arguments else 0)
            if not 0 <= index < len(arguments) or not _is_null(arguments[index]):
                p.warn("format", call.position, "missing sentinel in function call")
    for number in sorted(required):
        if 1 <= number <= len(arguments) and _is_null(arguments[number - 1]):
            p.warn("nonnull", call.position, f"argument {number} null where non-null expected")


def _is_null(node: Expression) -> bool:
    return isinstance(node, IntegerConstant) and node.value == 0 and node.type.kind >= ty.POINTER


def _format_strings(node: Expression, depth: i64) -> list[bytes | None]:
    """Each string that `node` may be; None for one that is unknown."""
    node = without_conversions(node)
    if depth < 20 and isinstance(node, Conditional):
        return _format_strings(node.then, depth + 1) + _format_strings(node.otherwise, depth + 1)
    if depth < 20 and isinstance(node, Call):
        attribute = node.attribute("format_arg")
        if attribute is not None and attribute.number(0) <= len(node.arguments):
            return _format_strings(node.arguments[attribute.number(0) - 1], depth + 1)
    variable = variable_of(node.operand) if isinstance(node, AddressOf) else None
    if isinstance(node, Name) and node.type.qualifiers & ty.CONST:
        variable = node.symbol
    if _is_null(node) or (
        variable is not None and variable.type.qualifiers & ty.CONST and variable.initialiser
    ):
        return []
    return [string_in(node)]


def _check_format(p: Parser, call: Call, attribute: Attribute) -> None:
    node = call.arguments[attribute.number(0) - 1]
    first = attribute.number(1)
    has_spare_arguments: list[bool] = []
    for data in _format_strings(node, 0):
        if data is not None:
            text = data.partition(b"\0")[0].decode("latin-1")
            if data[len(text) :].strip(b"\0") and isinstance(without_conversions(node), AddressOf):
                p.warn("format-contains-nul", node.position, "embedded '\\0' in format")
            checker = _Checker(p, call, first, node.position, attribute.identifier in _SCANNING)
            has_spare_arguments.append(checker.run(text))
        elif first > len(call.arguments):
            message = "format not a string literal and no format arguments"
            if not p.warn("format-security", node.position, message):
                p.warn("format-nonliteral", node.position, message)
        elif first:
            p.warn(
                "format-nonliteral",
                node.position,
                "format not a string literal, argument types not checked",
            )
    if has_spare_arguments and all(has_spare_arguments):
        p.warn("format-extra-args", node.position, "too many arguments for format")


@final
class _Checker:
    def __init__(self, p: Parser, call: Call, first: int, position: i64, is_scanning: bool) -> None:
        self.p = p
        self.arguments = call.arguments
        self.next = first - 1  # negative when the arguments are in a va_list
        self.position = position
        self.is_scanning = is_scanning
        self.checks_signs = p.diagnostics.is_enabled("format-signedness")
        self.text = ""
        self.index: i64 = 0  # of the directive in hand
        last = call.arguments[-1]
        if isinstance(last, Intrinsic) and last.name == "va_arg_pack":
            self.next = -1

    def warn(self, message: str) -> None:
        self.p.warn("format", self.position, message)

    def run(self, text: str) -> bool:
        """Returns whether arguments are left over."""
        if not text:
            self.p.warn("format-zero-length", self.position, "zero-length format string")
        self.text = text
        index = text.find("%")
        while index >= 0:
            self.index = index
            end = index + 1
            while (
                end < len(text)
                and text[end] in "-+ #0123456789.*'I$hlLqjzZt" + "m" * self.is_scanning
            ):
                end += 1
            if end == len(text):
                self.warn("spurious trailing '%' in format")
                return False
            if "$" in text[index:end]:
                return False  # numbered arguments are not checked
            self.conversion(text[index : end + 1])
            if text[end] == "[":
                end = text.find("]", end + (3 if text[end + 1 : end + 2] == "^" else 2))
                if end < 0:
                    self.warn("no closing ']' for '%[' format")
                    return False
            index = text.find("%", end + 1)
        return 0 <= self.next < len(self.arguments)

    def conversion(self, directive: str) -> None:
        types = self.p.types
        letter = directive[-1]
        if letter == "%" or (letter == "m" and not self.is_scanning):
            return
        length = directive[:-1].lstrip("%-+ #0123456789.*'Im")
        if not self.is_scanning:
            for _ in range(directive.count("*")):
                self.take(directive, types.integer)
        type = self.type_of(letter, length)
        if type is None:
            self.warn(f"unknown conversion '{directive}' in format")
            self.next = -1
        elif not (self.is_scanning and "*" in directive):
            if len(directive) > 2 and not self.is_scanning:
                self.check_flags(directive)
            if self.is_scanning and "m" in directive:
                type = types.pointer_to(type)
            is_indirect = self.is_scanning or letter in "snS"
            self.take(
                directive, types.pointer_to(type) if is_indirect else argument_type(types, type)
            )

    def type_of(self, letter: str, length: str) -> Type | None:
        types = self.p.types
        if letter in "diouxXnbB":
            names = ["", "hh", "h", "l", "ll", "q", "L", "j", "z", "Z", "t"]
            choices = [types.integer, types.signed_char, types.short, types.long] + [
                types.long_long
            ] * 3
            choices += [types.integer_of_size(8, False)] + [types.size_t] * 3
            return (
                types.with_sign(choices[names.index(length)], letter not in "din")
                if length in names
                else None
            )
        if letter in "aAeEfFgG" and length in ("", "l", "L", "ll"):
            return (
                types.long_double
                if length in ("L", "ll")
                else types.double
                if length
                else types.single
            )
        if letter in "cs[CS" and length in ("", "l"):
            return types.wchar_t if length or letter in "CS" else types.char
        return types.void_pointer if letter == "p" and not length else None

    def take(self, directive: str, wanted: Type) -> None:
        if self.next < 0:
            return
        self.next += 1
        if self.next > len(self.arguments):
            self.warn(f"format '{directive}' expects a matching {quoted(wanted)} argument")
            return
        node = self.arguments[self.next - 1]
        if not _suits(node.type, wanted) and not (
            bit_field_of(as_written(node)) and node.type.size >= wanted.size
        ):
            self.mismatch("format", directive, wanted, node)
        elif self.checks_signs and _differs_in_sign(node, wanted):
            self.mismatch("format-signedness", directive, wanted, node)

    def mismatch(self, warning: str, directive: str, wanted: Type, node: Expression) -> None:
        p = self.p
        message = (
            f"format '{directive}' expects argument of type {quoted(wanted)}, but "
            f"argument {self.next} has type {quoted(node.type.bare)}"
        )
        is_width = wanted is p.types.integer and "*" in directive and not self.is_scanning
        better = "" if is_width else _directive_for(node.type, directive, self.is_scanning)
        if better and better != directive:
            message += f"; use '{better}'"
        place = self.place_of(directive)
        if p.warn(warning, place or self.position, message):
            underline(p, node)
            if place:
                p.diagnostics.underline(place, place + len(directive))
                if better and better != directive:
                    p.diagnostics.suggest(place, len(directive), better)

    def place_of(self, directive: str) -> i64:
        """Where it is written, if that is in the format's first literal; or else 0."""
        sources = self.p.diagnostics.sources
        if is_from_macro(self.position):
            return 0
        start = sources.own(self.position)
        file = sources.file_at(start)
        literal = file.data[start - file.start : token_end(sources, start) - file.start]
        parts = literal.split(b"%", self.text.count("%", 0, self.index) + 1)
        if len(parts) < self.text.count("%", 0, self.index) + 2:
            return 0
        is_there = parts[-1].startswith(directive[1:].encode("latin-1"))
        return start + len(literal) - len(parts[-1]) - 1 if is_there else 0

    def check_flags(self, directive: str) -> None:
        letter, inner = directive[-1], directive[1:-1]
        flags = inner[: len(inner) - len(inner.lstrip("-+ #0"))]
        allowed = "-" + " +" * (letter in "diaAeEfFgG") + "0" * (letter not in "csCSpnm")
        allowed += "#" * (letter in "oxXbBaAeEfFgGm")
        for flag in flags:
            if flag not in allowed:
                return self.warn(f"'{flag}' flag used with '%{letter}' format")
            if flags.count(flag) > 1:
                return self.warn(f"repeated '{flag}' flag in format")
        if "." in inner and letter in "cCpn":
            self.warn(f"precision used with '%{letter}' format")
        elif " " in flags and "+" in flags:
            self.warn("' ' flag ignored with '+' flag in format")
        elif "0" in flags and "-" in flags:
            self.warn("'0' flag ignored with '-' flag in format")
        elif "0" in flags and "." in inner and letter in "diouxX":
            self.warn(f"'0' flag ignored with precision and '%{letter}' format")


def _suits(given: Type, wanted: Type) -> bool:
    """Signedness does not matter."""
    while wanted.kind == ty.POINTER:
        if given.kind != ty.POINTER:
            return given.kind == ty.NULLPTR
        if wanted.base.kind == ty.VOID:
            return True
        given, wanted = given.base, wanted.base
    return (
        given.rank == wanted.rank and given.is_integer
        if wanted.is_integer
        else given.plain is wanted.plain
    )


def _differs_in_sign(node: Expression, wanted: Type) -> bool:
    given = node.type
    if given.kind == ty.POINTER and wanted.kind == ty.POINTER:
        given, wanted = given.base, wanted.base
    elif isinstance(node, IntegerConstant) or as_written(node).type.width < given.width:
        return False
    is_number = given.kind == ty.INTEGER and wanted.kind == ty.INTEGER and not given.is_character
    return is_number and given.is_unsigned != wanted.is_unsigned


def _directive_for(type: Type, directive: str, is_scanning: bool) -> str:
    """`directive` with the length and letter that suit an argument of `type`, if any do."""
    letter = directive[-1]
    head = directive[:-1].rstrip("hlLqjzZt")
    if letter in "n[" or "m" in head or (is_scanning and type.kind != ty.POINTER):
        return ""
    reads_number = is_scanning and letter in "diouxX"
    if type.kind == ty.POINTER and type.base.is_character and not reads_number:
        return head + "s"
    if is_scanning:
        type = type.base
    if type.kind == ty.POINTER:
        return "" if "*" in head else "%p"
    if type.kind == ty.FLOAT:
        length = {"float": "", "double": "l" * is_scanning, "long double": "L"}.get(type.plain.name)
        return "" if length is None else head + length + (letter if letter in "aAeEFgG" else "f")
    if type.kind != ty.INTEGER and type.kind != ty.ENUM:
        return ""
    length = _LENGTHS.get("" if type.typedef is None else type.typedef.name)
    if length is None:
        if not 0 <= type.rank - ty.CHAR_RANK < 5:
            return ""
        length = ["hh", "h", "", "l", "ll"][type.rank - ty.CHAR_RANK]
    if letter not in "oxX":
        letter = "u" if type.is_unsigned and type.kind == ty.INTEGER else "d"
    return (head if "*" in head else head.partition(".")[0]) + length + letter
