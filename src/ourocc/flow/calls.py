"""A call that the checks of buffers, formats and the heap look into."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.flow.library import plain_name
from ourocc.flow.notes import Sighting
from ourocc.flow.pointers import (
    UNKNOWN,
    Target,
    roomiest_target,
    tightest,
)
from ourocc.flow.strings import String, string_at
from ourocc.flow.study import Study
from ourocc.flow.wording import callee_name
from ourocc.ir import ops
from ourocc.ir.symbols import READ_ONLY
from ourocc.ir.values import Value
from ourocc.tree.nodes import AddressOf, Binary, Call, Dereference, Member, Name, find_attribute
from ourocc.tree.queries import without_conversions

BOUNDS: Final = "array-bounds"
OVERFLOW: Final = "stringop-overflow"
OVERREAD: Final = "stringop-overread"
_FACTS_TRIED: Final = 16


@final
class LibraryCall:
    """A call, with what is known of its arguments. They count from 0."""

    def __init__(self, study: Study, sighting: Sighting, roles: str) -> None:
        node = sighting.node
        assert isinstance(node, Call)
        self.study = study
        self.node = node
        self.value = sighting.value
        self.block = sighting.block
        self.roles = roles
        self.name = plain_name(node)
        self.strings: dict[int, String] = {}

    def is_regular(self) -> bool:
        """Whether the instruction has the source's arguments and no others."""
        return len(self.value.args) == len(self.node.arguments) + 1

    def argument(self, index: i64) -> Value:
        return self.value.args[index + 1]

    def count(self, index: i64) -> tuple[int, int]:
        span = self.study.ranges.at(self.argument(index), self.block)
        is_unsigned = self.node.arguments[index].type.is_unsigned
        return span.unsigned() if is_unsigned else span.signed()

    def bound(self) -> tuple[int, int]:
        """The argument `n`. The most is UNKNOWN if it has no limit to speak of."""
        least, most = self.count(self.roles.index("n"))
        return max(least, 0), most if 0 <= most < self.study.unit.largest_object // 2 else UNKNOWN

    def target(self, index: i64, in_member: bool) -> Target | None:
        study, pointer = self.study, self.argument(index)
        if in_member:
            return tightest(study, self.node.arguments[index], pointer, self.block)
        return roomiest_target(study, pointer, self.block)

    def destination(self, in_member: bool) -> Target | None:
        """A checking function is also told its size."""
        target = self.target(self.roles.index("w"), in_member)
        if "o" in self.roles:
            least, most = self.count(self.roles.index("o"))
            if least == most < self.study.unit.largest_object:
                if target is None or most < target.room():
                    target = Target(self.argument(self.roles.index("o")), 0, 0)
                    target.least_size = target.size = most
        return target

    def string(self, index: i64) -> String:
        if index not in self.strings:
            pointer, node = self.argument(index), self.node.arguments[index]
            self.strings[index] = string_at(self.study, pointer, self.value, node)
        return self.strings[index]

    def is_nonstring(self, index: i64) -> bool:
        node = without_conversions(self.node.arguments[index])
        while isinstance(node, (AddressOf, Binary, Dereference)):
            if isinstance(node, AddressOf):
                node = node.operand
            else:
                node = without_conversions(node.left if isinstance(node, Binary) else node.pointer)
        if isinstance(node, Member):
            return find_attribute(node.field.attributes, "nonstring") is not None
        return isinstance(node, Name) and node.symbol.has("nonstring")

    def measured_string(self, index: i64) -> tuple[Value, int] | None:
        """If an argument is `strlen (s) + c`, those two."""
        return as_length(self.study, self.argument(index))

    def has_tested_a_length(self) -> bool:
        """Whether a branch above it is on what some `strlen` gave."""
        fact = self.study.nearest_fact(self.block)
        for _ in range(_FACTS_TRIED):
            if fact is None:
                break
            if as_length(self.study, fact.left) or as_length(self.study, fact.right):
                return True
            fact = fact.older
        return False

    def warn(self, option: str, message: str, is_named: bool = True) -> bool:
        message = f"{callee_name(self.node)} {message}" if is_named else message
        return self.study.warn(option, self.block, self.node.position, message)

    def warn_of(self, option: str, message: str, target: Target) -> bool:
        """As in GCC, -Warray-bounds speaks of a copy that leaves a variable and of an offset
        outside a constant. It stands in where the warning's own option is off.
        """
        unit = self.study.unit
        policy = unit.diagnostics.policy
        base = target.base
        is_copy = self.name.endswith(("cpy", "move", "set"))
        is_bounds = is_copy and target.member is None and base.op in (ops.SLOT, ops.GLOBAL)
        if base.op == ops.GLOBAL and base.symbol.has(READ_ONLY) and not target.room():
            is_bounds = True
        is_bounds = is_bounds and message.startswith(("reading", "writing"))
        is_bounds = is_bounds and policy.severity(BOUNDS, False) >= policy.severity(option, False)
        chosen = option if unit.is_on(option) and not is_bounds else BOUNDS
        if self.warn(chosen, message):
            target.explain(
                self.study, "destination object" if option == OVERFLOW else "source object"
            )
        return True


def as_length(study: Study, value: Value) -> tuple[Value, int] | None:
    addend = 0
    while value.has(ops.RESIZE) or (value.op == ops.ADD and value.args[1].op == ops.CONST):
        addend += value.args[1].number if value.op == ops.ADD else 0
        value = value.args[0]
    is_length = value.op == ops.CALL and study.unit.library_name(value) == "strlen"
    return (value.args[1], addend) if is_length and len(value.args) == 2 else None
