"""-Wformat: a call's arguments against its format string."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.marks import token_end
from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.constants import fold, fold_integer
from ourocc.tree.nodes import (
    AddressConstant,
    AddressOf,
    Attribute,
    Binary,
    Call,
    Conditional,
    Conversion,
    Expression,
    IntegerConstant,
    Intrinsic,
    Name,
    StringLiteral,
    joined,
)
from ourocc.tree.promotions import argument_type
from ourocc.tree.queries import (
    as_written,
    bit_field_of,
    string_in,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn.extents import underline
from ourocc.warn.format_syntax import EXTENSION, Directive
from ourocc.warn.values import is_truth_value, is_zero, only_value

_LENGTHS: Final = {
    "size_t": "z",
    "ssize_t": "z",
    "ptrdiff_t": "t",
    "intmax_t": "j",
    "uintmax_t": "j",
}


def _format_strings(node: Expression, depth: i64) -> list[Expression]:
    """Each string that `node` may be."""
    while isinstance(node, Conversion) and node.operand.type.kind == ty.POINTER:
        node = node.operand
    if depth < 20 and isinstance(node, Conditional):
        known = fold_integer(node.condition)
        arms = (
            [node.then, node.otherwise]
            if known is None
            else [node.then if known else node.otherwise]
        )
        return [each for arm in arms for each in _format_strings(arm, depth + 1)]
    if isinstance(node, Binary) and node.operator == tok.PLUS and is_truth_value(node.right):
        return _format_strings(node.left, depth + 1)  # it leaves out one character, or not
    if depth < 20 and isinstance(node, Call):
        symbol = node.function()
        attributes = joined(
            None if symbol is None else symbol.attributes, node.callee.type.base.function.attributes
        )
        numbers = {each.number(0) for each in attributes or [] if each.name == "format_arg"}
        chosen = [node.arguments[n - 1] for n in sorted(numbers) if n <= len(node.arguments)]
        if chosen:
            return [each for argument in chosen for each in _format_strings(argument, depth + 1)]
    if depth < 20 and isinstance(node, Name):
        value = only_value(node.symbol)
        if value is not None:
            return _format_strings(value, depth + 1)
    return [] if is_zero(node) else [node]


def _text_of(node: Expression) -> bytes | None:
    """To the end of its literal or its constant array."""
    address = fold(node)
    if isinstance(address, AddressConstant) and isinstance(address.base, Name):
        symbol = address.base.symbol
    elif isinstance(node, AddressOf) and isinstance(node.operand, Name):
        symbol = node.operand.symbol
    else:
        return string_in(node)
    value = only_value(symbol)
    if symbol.type.kind != ty.ARRAY or not isinstance(value, StringLiteral):
        return None
    start = address.offset if isinstance(address, AddressConstant) else 0
    return value.data[start : int(symbol.type.size)]


def check_format(p: Parser, call: Call, attribute: Attribute) -> None:
    dialect = attribute.identifier.removeprefix("gnu_")
    if dialect not in ("printf", "scanf", "strfmon", "strftime") or attribute.number(0) > len(
        call.arguments
    ):
        return
    node = call.arguments[attribute.number(0) - 1]
    first = attribute.number(1)
    last = call.arguments[-1]
    if isinstance(last, Intrinsic) and last.name == "va_arg_pack":
        first = 0
    has_spare_arguments: list[bool] = []
    are_empty: list[bool] = []
    for string in _format_strings(node, 0):
        data = _text_of(string)
        is_literal = isinstance(string, AddressOf) and isinstance(string.operand, StringLiteral)
        position = string.position if is_literal else node.position
        if data is None:
            _report_unknown(p, position, dialect, first, len(call.arguments))
        elif is_literal and string.type.base.size > 1:
            p.warn("format", position, "format is a wide character string")
        elif 0 not in data:
            p.warn("format", position, "unterminated format string")
        else:
            text = data.partition(b"\0")[0].decode("latin-1")
            if len(text) + 1 < len(data):
                p.warn("format-contains-nul", position, "embedded '\\0' in format")
            are_empty.append(len(data) == 1)
            has_spare_arguments.append(_Checker(p, call, first, position, dialect, text).run())
    if are_empty and all(are_empty):
        p.warn("format-zero-length", node.position, f"zero-length {dialect} format string")
    if has_spare_arguments and all(has_spare_arguments):
        p.warn("format-extra-args", node.position, "too many arguments for format")


def _report_unknown(p: Parser, position: i64, dialect: str, first: int, count: int) -> None:
    if first > count:
        message = "format not a string literal and no format arguments"
        if not p.warn("format-security", position, message):
            p.warn("format-nonliteral", position, message)
    elif first or dialect == "strftime":
        p.warn("format-nonliteral", position, "format not a string literal, so it is not checked")


@final
class _Checker:
    def __init__(
        self, p: Parser, call: Call, first: int, position: i64, dialect: str, text: str
    ) -> None:
        self.p = p
        self.first = first  # 0 when the arguments are in a va_list
        self.arguments = call.arguments[first - 1 :] if first else []
        self.position = position
        self.dialect = dialect
        self.text = text
        self.taken: list[int] = []  # the indices of the arguments
        self.is_numbered = False  # as in `%1$d`
        self.is_lost = False  # it is not known which argument comes next

    def warn(self, directive: Directive, message: str, name: str = "format") -> bool:
        place = self.place_of(directive)
        is_shown = self.p.warn(name, place or self.position, message)
        if is_shown and place:
            self.p.diagnostics.underline(place, place + len(directive.text))
        return is_shown

    def run(self) -> bool:
        """Returns whether arguments are left over."""
        text, language = self.text, self.p.language
        index: i64 = text.find("%")
        while index >= 0:
            if text.startswith("%%", index):
                index = text.find("%", index + 2)
                continue
            directive = Directive(self.dialect, text, index, language.standard < 1999)
            self.check(directive)
            index = text.find("%", directive.end)
        if self.is_lost:
            return False
        count = max(self.taken, default=-1) + 1
        for index in range(count if self.is_numbered else 0):
            is_skippable = self.dialect == "scanf" and (
                not self.first or self.arguments[index].type.kind == ty.POINTER
            )
            if index not in self.taken and not is_skippable:
                message = f"format argument {index + 1} unused before used argument {count}"
                self.p.warn("format", self.position, message)
                break
        return count < len(self.arguments)

    def check(self, directive: Directive) -> None:
        p, letter = self.p, directive.letter
        if not directive.is_known():
            message = f"unknown conversion '{directive.text}' in format"
            if letter == "%" or not letter:
                message = "conversion lacks type at end of format"
            self.warn(
                directive, "spurious trailing '%' in format" if directive.text == "%" else message
            )
            self.is_lost = True
            return
        problem = directive.problem()
        if (
            not problem
            and p.is_pedantic
            and directive.year() > p.language.standard
            and not _allows_long_long(p, directive)
        ):
            edition = "" if directive.year() == EXTENSION else f" before {directive.year()}"
            problem = (
                f"ISO C does not support the '{directive.text}' {self.dialect} format{edition}"
            )
        if problem:
            self.warn(directive, problem)
        if self.dialect == "strftime":
            if letter in "Dgycx":
                extent = " in some locales" if letter in "cx" or "E" in directive.flags else ""
                self.warn(
                    directive,
                    f"'%{letter}' yields only last 2 digits of year{extent}",
                    "format-y2k",
                )
            return
        for number in directive.stars:
            self.take(directive, number, p.types.integer)
        if problem and (letter == "m" or "*" in directive.flags):
            self.is_lost = True
        elif letter != "m" and "*" not in directive.flags:
            self.take(directive, directive.number, self.type_of(directive))
        elif directive.number >= 0:
            self.warn(directive, "operand number specified for format taking no argument")

    def type_of(self, directive: Directive) -> Type | None:
        """Of its argument; None if its length makes no sense."""
        types, letter, length = self.p.types, directive.letter, directive.length
        if not directive.has_known_length():
            return None
        is_scanning = self.dialect == "scanf"
        if letter in "aAeEfFgG" or self.dialect == "strfmon":
            type = (
                types.long_double
                if length == "L"
                else types.double
                if length or not is_scanning
                else types.single
            )
            return types.pointer_to(type) if is_scanning else type
        if letter in "diouxXnbB":
            type = types.with_sign(_integer_of_length(types, length), letter not in "din")
        elif letter == "p":
            type = types.void_pointer
        elif not is_scanning and (letter == "C" or (letter == "c" and length)):
            type = types.unsigned  # wint_t
        else:
            type = types.wchar_t if length or letter in "CS" else types.char
        if "m" in directive.flags or "a" in directive.flags:
            type = types.pointer_to(type) if letter in "cs[CS" else type
        return (
            types.pointer_to(type) if is_scanning or letter in "snS" else argument_type(types, type)
        )

    def take(self, directive: Directive, number: int, wanted: Type | None) -> None:
        if self.is_lost:
            return
        index = len(self.taken) if number < 0 else number - 1
        problem = ""
        if self.taken and self.is_numbered != (number >= 0):
            problem = "some directives of this format have a '$' operand number, and some do not"
        elif number == 0 or number > (len(self.arguments) if self.first else 4096):
            problem = "operand number out of range in format"
        elif self.first and index >= len(self.arguments):
            what = "" if wanted is None else f" {quoted(wanted)}"
            problem = f"format '{directive.text}' expects a matching{what} argument"
        elif self.dialect == "scanf" and number > 0 and index in self.taken:
            problem = f"format argument {number} used more than once in scanf format"
        if problem:
            self.warn(directive, problem)
            self.is_lost = True
            return
        self.is_numbered = number >= 0
        self.taken.append(index)
        if self.first and wanted is not None:
            self.compare(directive, index, wanted)

    def compare(self, directive: Directive, index: int, wanted: Type) -> None:
        p, node = self.p, self.arguments[index]
        is_written = self.dialect == "scanf" or (
            self.dialect == "printf" and directive.letter == "n"
        )
        if not _suits(node.type, wanted, p.is_pedantic):
            if not (bit_field_of(as_written(node)) and node.type.size >= wanted.size):
                self.mismatch(directive, index, wanted)
        elif _differs_in_sign(node, wanted) and (
            p.diagnostics.is_enabled("format-signedness") or (is_written and p.is_pedantic)
        ):
            self.mismatch(directive, index, wanted)
        elif is_written and wanted.kind == ty.POINTER:
            if is_zero(node):
                self.warn(
                    directive, f"writing through null pointer (argument {self.first + index})"
                )
            elif node.type.base.qualifiers & ty.CONST:
                self.warn(
                    directive, f"writing into constant object (argument {self.first + index})"
                )

    def mismatch(self, directive: Directive, index: int, wanted: Type) -> None:
        p, node, text = self.p, self.arguments[index], directive.text
        message = (
            f"format '{text}' expects argument of type {quoted(wanted)}, but "
            f"argument {self.first + index} has type {quoted(node.type.bare)}"
        )
        better = ""
        if not (wanted is p.types.integer and directive.stars) and self.dialect != "strfmon":
            better = _directive_for(node.type, text, self.dialect == "scanf")
        is_mended = better not in ("", text)
        if self.warn(directive, message + (f"; use '{better}'" if is_mended else "")):
            underline(p, node)
            if is_mended:
                p.diagnostics.suggest(self.place_of(directive), len(text), better)

    def place_of(self, directive: Directive) -> i64:
        """Where it is written, if that is in literals that follow one another; or else 0."""
        sources = self.p.diagnostics.sources
        if is_from_macro(self.position):
            return 0
        start = sources.own(self.position)
        file = sources.file_at(start)
        before = self.text.count("%", 0, directive.start)
        while file.data[start - file.start : start - file.start + 1] == b'"':
            end = token_end(sources, start)
            literal = file.data[start - file.start : end - file.start]
            parts = literal.split(b"%", before + 1)
            if len(parts) == before + 2:
                is_there = parts[-1].startswith(directive.text[1:].encode("latin-1"))
                return end - len(parts[-1]) - 1 if is_there else 0
            before -= len(parts) - 1
            gap = file.data[end - file.start : end - file.start + 200]
            start = end + len(gap) - len(gap.lstrip())
        return 0


def _allows_long_long(p: Parser, directive: Directive) -> bool:
    return directive.length == "ll" and not p.diagnostics.policy.switches.get("long-long", True)


def _integer_of_length(types: Types, length: str) -> Type:
    if length in ("", "h", "l"):
        return types.long if length == "l" else types.short if length else types.integer
    if length == "hh" or length == "j":
        return types.integer_of_size(1 if length == "hh" else 8, False)
    return types.size_t if length in "zZt" else types.long_long


def _suits(given: Type, wanted: Type, is_pedantic: bool) -> bool:
    """Signedness does not matter."""
    is_outermost = True
    while wanted.kind == ty.POINTER:
        if given.kind != ty.POINTER:
            return given.kind == ty.NULLPTR
        if wanted.base.kind == ty.VOID:
            return (
                not is_pedantic
                or given.base.kind == ty.VOID
                or (given.base.is_character and is_outermost)
            )
        is_outermost = False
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
