"""Checks of a call against its callee's attributes: -Wformat and -Wnonnull."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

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

_PRINTING: Final = ("printf", "gnu_printf")
_SCANNING: Final = ("scanf", "gnu_scanf")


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
        last = call.arguments[-1]
        if isinstance(last, Intrinsic) and last.name == "va_arg_pack":
            self.next = -1

    def warn(self, message: str) -> None:
        self.p.warn("format", self.position, message)

    def run(self, text: str) -> bool:
        """Returns whether arguments are left over."""
        if not text:
            self.p.warn("format-zero-length", self.position, "zero-length format string")
        index = text.find("%")
        while index >= 0:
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
            self.warn(
                f"format '{directive}' expects argument of type {quoted(wanted)}, but "
                f"argument {self.next} has type {quoted(node.type.bare)}"
            )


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
