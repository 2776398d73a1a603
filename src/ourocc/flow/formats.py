"""-Wformat-overflow and -Wformat-truncation: whether what `sprintf` and its kin print will fit."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.flow.calls import LibraryCall
from ourocc.flow.directives import (
    INT_MAX,
    Directive,
    Output,
    directives_of,
    float_output,
    integer_output,
    string_output,
    wide_output,
)
from ourocc.flow.extremes import may_fill_its_array, reaches_its_extremes
from ourocc.flow.pointers import UNKNOWN, distance_between
from ourocc.flow.spans import converted, whole
from ourocc.flow.wording import between, byte_count, spelled
from ourocc.ir import ops
from ourocc.ir.types import F64, integer_of_size
from ourocc.ir.values import Value
from ourocc.tree import types as ty
from ourocc.tree.nodes import AddressOf, Binary, Dereference, Expression
from ourocc.tree.queries import without_conversions

_SIZES: Final = {"hh": 1, "h": 2, "": 4, "ll": 8, "q": 8, "L": 8, "j": 8}


def check_format(call: LibraryCall) -> None:
    checker = _Checker(call)
    if checker.level or (call.study.unit.is_on("restrict") and "w" in call.roles):
        checker.run()


@final
class _Checker:
    def __init__(self, call: LibraryCall) -> None:
        self.call = call
        self.is_bounded = "n" in call.roles
        self.option = "format-truncation" if self.is_bounded else "format-overflow"
        self.level = call.study.unit.level(self.option, 1)
        self.first: i64 = call.roles.index("f") + 1
        self.size = UNKNOWN  # of the destination
        self.total = Output(0, 0, 0)
        self.is_settled = False  # something has been said

    def warn(self, message: str, is_named: bool = False) -> bool:
        self.is_settled = True
        return self.call.warn(self.option, message, is_named)

    def is_null(self, index: i64) -> bool:
        call = self.call
        return call.study.ranges.at(call.argument(index), call.block).is_zero()

    def run(self) -> None:
        call = self.call
        if "w" in call.roles:
            self.measure_destination()
        elif not any([each.type.kind == ty.POINTER for each in call.node.arguments[self.first :]]):
            return
        format = call.string(self.first - 1).text
        if format is None:
            if self.is_null(self.first - 1):
                self.warn("null format string")
            return
        outputs: list[tuple[Directive, Output]] = []
        for directive in directives_of(format.decode("latin-1")):
            if "w" not in call.roles and directive.letter != "s":
                continue
            output = self.output_of(directive)
            if output is None:
                return
            outputs.append((directive, output))
        if "w" in call.roles and not self.is_settled:
            self.add_up(outputs)

    def measure_destination(self) -> None:
        call, largest = self.call, self.call.study.unit.largest_object
        target = call.destination(True)
        self.size = UNKNOWN if target is None else target.room()
        least, most = call.count(call.roles.index("n")) if self.is_bounded else (1, 1)
        if least > 0 and self.is_null(0):
            self.warn("null destination pointer")
        if not self.is_bounded:
            return
        whole_object = call.destination(False)
        if least > INT_MAX:
            limit = f"maximum object size {largest}" if least > largest else "'INT_MAX'"
            self.warn(f"specified bound {between(least, most)} exceeds {limit}", True)
        elif whole_object is not None and least > whole_object.room():
            self.is_settled = True
            message = f"specified bound {between(least, most)} exceeds destination size"
            call.warn_of("stringop-overflow", f"{message} {whole_object.room()}", whole_object)
        self.size = (least if self.level > 1 and least else most) if 0 < most < INT_MAX else UNKNOWN

    def value_at(self, number: i64) -> Value | None:
        index = self.first + number
        is_given = "v" not in self.call.roles and index + 1 < len(self.call.value.args)
        return self.call.argument(index) if is_given else None

    def star(self, number: i64) -> tuple[int, int]:
        value = self.value_at(number)
        if value is None or not value.type.is_integer or value.type.size != 4:
            return -INT_MAX - 1, INT_MAX
        return self.call.study.ranges.at(value, self.call.block).signed()

    def output_of(self, directive: Directive) -> Output | None:
        letter = directive.letter
        if not letter or letter == "%":
            size = 1 if letter else len(directive.text)
            return Output(size, size, size)
        if directive.width_from >= 0:
            low, high = self.star(directive.width_from)
            directive.width = 0 if low <= 0 <= high else min(abs(low), abs(high)), max(-low, high)
        if directive.precision_from >= 0:
            low, high = self.star(directive.precision_from)
            directive.precision = max(low, -1), max(high, -1)
        value = self.value_at(directive.argument)
        if letter in "diouxXbB":
            output = self.integer(directive, value)
        elif letter in "aAeEfFgG":
            output = float_output(directive, _float_of(value), self.level)
        elif letter in "CS" or (letter in "cs" and directive.length):
            output = wide_output(directive, self.level)
        elif letter == "s":
            output = self.string(directive, value)
        elif letter in "cn":
            output = Output(int(letter == "c"), int(letter == "c"), int(letter == "c"))
        elif letter in "pm":
            output = Output(0, UNKNOWN, 0)
        else:
            return None
        return output.padded(directive.width)

    def integer(self, directive: Directive, value: Value | None) -> Output:
        study = self.call.study
        type = integer_of_size(_SIZES.get(directive.length, int(study.unit.types.long.size)))
        span = whole(type)
        if value is not None and value.type.is_integer and value.type.size >= type.size:
            span = converted(ops.TRUNC, study.ranges.at(value, self.call.block), type)
        low, high = span.signed() if directive.letter in "di" else span.unsigned()
        # A range that only reaches to an end of the type says little, as of a counter.
        is_known = low == high or (high - low < type.largest // 2 and type.size > 2)
        is_known = is_known or (type.size <= 2 and high - low < type.mask)
        if is_known and low != high and value is not None:
            is_known = reaches_its_extremes(study, value, self.call.block)
        return integer_output(directive, low, max(low, high), is_known, self.level)

    def string(self, directive: Directive, value: Value | None) -> Output:
        call, index = self.call, self.first + directive.argument
        if value is None or call.node.arguments[index].type.kind != ty.POINTER:
            return string_output(directive, 0, UNKNOWN, UNKNOWN, self.level)
        if self.is_null(index) and directive.precision[1] != 0:
            self.warn(f"'{directive.text}' directive argument is null")
        string = call.string(index)
        array, limit = string.unterminated, directive.precision[0]
        if array is not None and (directive.precision[1] < 0 or limit > array.room()):
            if self.warn(f"'{directive.text}' directive argument is not a nul-terminated string"):
                array.explain(call.study, "source object")
        if "w" in call.roles:
            self.check_overlap(index, string.least)
        longest = string.longest_known
        if longest > 0 and self.size != UNKNOWN and not string.is_measured:
            if call.has_tested_a_length() or not may_fill_its_array(call.study, value):
                longest = UNKNOWN
        return string_output(directive, string.least, string.most, longest, self.level)

    def check_overlap(self, index: i64, length: int) -> None:
        """With the destination. Members and rows that differ are taken to be apart."""
        call = self.call
        distance = distance_between(call.study, call.argument(0), call.argument(index), call.block)
        if distance is None or call.argument(0).op == ops.CONST:
            return
        low, high = distance
        if low == high and (low == 0 or (length and -length <= low <= length)):
            verb = "overlaps"
        else:
            nodes = call.node.arguments
            name = _root_name(nodes[0])
            if not name or name != _root_name(nodes[index]) or self.is_bounded or low != high:
                return
            if low < 0 or call.string(index).is_measured or length:
                return
            verb = "may overlap"
        message = f"argument {index + 1} {verb} destination object"
        name = _root_name(call.node.arguments[0])
        call.warn("restrict", message + (f" '{name}'" if name else ""))

    def add_up(self, outputs: list[tuple[Directive, Output]]) -> None:
        total, is_said = self.total, False
        for directive, output in [*outputs, (Directive(""), Output(1, 1, 1))]:
            if not self.is_settled:
                is_said = self.check_fit(directive, output, len(outputs))
            is_endless = UNKNOWN in (total.most, output.most)
            total.most = UNKNOWN if is_endless else total.most + output.most
            total.least, total.likely = total.least + output.least, total.likely + output.likely
        if is_said and self.size != UNKNOWN:
            message = f"the output is {byte_count(total.least, total.most)}, with its nul, for a "
            self.call.study.note(
                self.call.node.position, f"{message}destination of size {self.size}"
            )

    def check_fit(self, directive: Directive, output: Output, count: i64) -> bool:
        total, size = self.total, self.size
        quoted = f"'{_shown(directive.text)}' directive"
        if size == UNKNOWN or total.likely + output.likely <= size:
            if directive.text and total.least + output.least > INT_MAX:
                amount = byte_count(output.least, output.most)
                return self.warn(f"{quoted} output of {amount} causes result to exceed 'INT_MAX'")
            return False
        if self.is_bounded and self.level < 2 and self.call.study.users_of(self.call.value):
            self.is_settled = True
            return False
        is_certain = total.least + output.least > size
        if not directive.text:
            if self.is_bounded:
                verb = "truncated" if is_certain else "may be truncated"
                return self.warn(f"output {verb} before the last format character", True)
            verb = "writing" if is_certain else "may write"
            return self.warn(f"{verb} a terminating nul past the end of the destination", True)
        most_room = max(size - total.least, 0)
        least_room = max(size - total.most, 0) if total.most != UNKNOWN else 0
        if total.most == UNKNOWN or total.most >= INT_MAX:
            least_room = max(size - total.likely, 0)
        region = f"into a region of size {between(least_room, most_room)}"
        amount = byte_count(output.least, output.most)
        if output.least == 0 and output.most > 0:
            amount = "up to " + byte_count(output.most, output.most)
        elif output.least == 0:
            amount = f"likely {output.likely} or more bytes"
        if self.is_bounded:
            quoted += " output truncated" if is_certain else " output may be truncated"
        return self.warn(f"{quoted} writing {amount} {region}")


def _shown(text: str) -> str:
    text = text if len(text) <= 30 else text[:27] + "..."
    return text.encode("unicode_escape").decode()


def _root_name(node: Expression) -> str:
    """What a pointer is an offset from."""
    node = without_conversions(node)
    while isinstance(node, Binary):
        node = without_conversions(node.left)
    if isinstance(node, AddressOf) and isinstance(node.operand, Dereference):
        return _root_name(node.operand.pointer) if node.operand.type.size == 1 else ""
    return spelled(node)


def _float_of(value: Value | None) -> float | None:
    if value is None or value.op != ops.CONST or value.type is not F64:
        return None
    import struct

    number: float = struct.unpack("<d", value.number.to_bytes(8, "little"))[0]
    return number
