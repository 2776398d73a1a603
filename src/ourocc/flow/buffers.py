"""-Wstringop-overflow and -Wstringop-overread: calls that write or read past an object's end.

A call is reported only if the least that it touches is more than the most that there may be.
The string functions are held to a member that is an array, and the others to the whole object.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.flow.library import attributes_of, plain_name
from ourocc.flow.notes import Sighting
from ourocc.flow.pointers import (
    UNKNOWN,
    Target,
    are_equal,
    is_trailing,
    may_be_sized,
    roomiest_target,
    size_arguments,
    tightest,
)
from ourocc.flow.strings import String, string_at
from ourocc.flow.study import Study
from ourocc.flow.wording import between, bracketed, byte_count, callee_name
from ourocc.ir import ops
from ourocc.ir.calls import library_name
from ourocc.ir.values import Value
from ourocc.tree import types as ty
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
        return as_length(self.argument(index))

    def has_tested_a_length(self) -> bool:
        """Whether a branch above it is on what some `strlen` gave."""
        fact = self.study.nearest_fact(self.block)
        for _ in range(_FACTS_TRIED):
            if fact is None:
                break
            if as_length(fact.left) is not None or as_length(fact.right) is not None:
                return True
            fact = fact.older
        return False

    def warn(self, option: str, message: str, is_named: bool = True) -> bool:
        message = f"{callee_name(self.node)} {message}" if is_named else message
        return self.study.warn(option, self.block, self.node.position, message)

    def warn_of(self, option: str, message: str, target: Target) -> bool:
        """As in GCC, -Warray-bounds speaks of a copy that leaves a variable, and stands in
        where the warning's own option is off.
        """
        unit = self.study.unit
        policy = unit.diagnostics.policy
        is_copy = self.name.endswith(("cpy", "move", "set"))
        is_bounds = is_copy and target.member is None and target.base.op in (ops.SLOT, ops.GLOBAL)
        is_bounds = is_bounds and message.startswith(("reading", "writing"))
        is_bounds = is_bounds and policy.severity(BOUNDS, False) >= policy.severity(option, False)
        chosen = option if unit.is_on(option) and not is_bounds else BOUNDS
        if self.warn(chosen, message):
            target.explain(
                self.study, "destination object" if option == OVERFLOW else "source object"
            )
        return True


def as_length(value: Value) -> tuple[Value, int] | None:
    addend = 0
    while value.has(ops.RESIZE) or (value.op == ops.ADD and value.args[1].op == ops.CONST):
        addend += value.args[1].number if value.op == ops.ADD else 0
        value = value.args[0]
    is_length = value.op == ops.CALL and library_name(value) == "strlen" and len(value.args) == 2
    return (value.args[1], addend) if is_length else None


def check_buffers(call: LibraryCall) -> bool:
    """Returns whether it has a fault."""
    roles = call.roles
    if "n" in roles and _exceeds_any_object(call):
        return True
    if "w" in roles and "f" not in roles and _overflows(call):
        return True
    for index, role in enumerate(roles):
        if role == "r" and _overreads(call, index):
            return True
        if role in "sbf" and _overreads_string(call, index, role == "b"):
            return True
    return False


def _exceeds_any_object(call: LibraryCall) -> bool:
    least, most = call.count(call.roles.index("n"))
    largest = call.study.unit.largest_object
    if least <= largest or "f" in call.roles:
        return False
    is_written = "w" in call.roles
    size = between(least, most) if is_written else bracketed(least, most)
    message = f"specified bound {size} exceeds maximum object size {largest}"
    call.warn(OVERFLOW if is_written else OVERREAD, message)
    return True


def _overflows(call: LibraryCall) -> bool:
    name, level = call.name, call.study.unit.level(OVERFLOW, 2)
    is_string = name.startswith("st")
    if name in ("strcpy", "stpcpy") and _lacks_room_for_null(call):
        return True
    if name == "strncpy" and _is_bound_by_source(call):
        return True
    target = call.destination(is_string and level != 1)
    if target is not None and target.member is not None and "n" not in call.roles:
        target = call.destination(False) if is_trailing(target.member) else target
    if target is None:
        return False
    room = target.room()
    if "n" in call.roles and name != "strncat":
        least, most = call.bound()
    else:
        source = call.string(1)
        least, most = source.least + 1, source.most + 1 if source.most != UNKNOWN else UNKNOWN
        if name == "strncat":
            bound, length = call.bound()[0], call.measured_string(2)
            if length is not None and are_equal(call.study, length[0], call.argument(1)):
                if call.bound()[1] == UNKNOWN and not call.has_tested_a_length():
                    message = "specified bound depends on the length of the source argument"
                    return call.warn_of(OVERFLOW, message, target)
            if bound >= room and bound and not source.is_measured:
                relation = f"exceeds destination size {room}"
                relation = "equals destination size" if bound == room else relation
                return call.warn_of(OVERFLOW, f"specified bound {bound} {relation}", target)
            least = most = min(least, bound + 1)
        if name.endswith("cat") and least <= room:
            room = max(room - call.string(0).least, 0)
    if least <= room:
        return False
    region = between(min(target.least_room(), room), room) if target.low == target.high else room
    message = f"writing {byte_count(least, most)} into a region of size {region}"
    return call.warn_of(OVERFLOW, message + " overflows the destination", target)


def _lacks_room_for_null(call: LibraryCall) -> bool:
    """As in `strcpy (malloc (strlen (s)), s)`."""
    study = call.study
    base = study.same(call.argument(0))
    sizes = size_arguments(study, base) if base.op == ops.CALL or base.op == ops.ALLOCA else []
    sizes = [each for each in sizes if not each.is_constant(1)]
    length = as_length(sizes[0]) if len(sizes) == 1 else None
    if length is None or length[1] > 0 or not are_equal(study, length[0], call.argument(1)):
        return False
    message = "writing one too many bytes into a region of a size that depends on 'strlen'"
    if call.warn(OVERFLOW, message):
        study.note(base.position, "allocated here, with no room for the terminating nul")
    return True


def _is_bound_by_source(call: LibraryCall) -> bool:
    """A bound that guards nothing. That with no room for the null is -Wstringop-truncation's."""
    length = call.measured_string(2)
    if length is None or length[1] <= 0 or not are_equal(call.study, length[0], call.argument(1)):
        return False
    target = call.destination(True)
    if target is None or not target.base.has(ops.LEAF) or call.bound()[1] != UNKNOWN:
        return False
    return not call.has_tested_a_length() and call.warn(
        "stringop-truncation", "specified bound depends on the length of the source argument"
    )


def _overreads(call: LibraryCall, index: i64) -> bool:
    target = call.target(index, False)
    if target is None:
        return False
    least, most = call.bound()
    if least <= target.room():
        return False
    message = f"reading {byte_count(least, most)} from a region of size {target.room()}"
    if "w" not in call.roles:
        message = f"specified bound {bracketed(least, max(most, least))} exceeds source size "
        message += str(target.room())
    return call.warn_of(OVERREAD, message, target)


def _ends_in_time(call: LibraryCall, index: i64) -> bool:
    """Whether a comparison stops within an array, because the other string is shorter."""
    if call.roles not in ("ss", "bbn"):
        return False
    other, target = call.string(1 - index), call.target(index, True)
    is_short = target is None or other.most < target.room() or not other.is_measured
    return other.most != UNKNOWN and is_short


def _overreads_string(call: LibraryCall, index: i64, is_bounded: bool) -> bool:
    is_nonstring = call.is_nonstring(index) and not call.string(index).is_measured
    if is_nonstring and _ends_in_time(call, index):
        return False
    if is_nonstring and not is_bounded:
        message = f"argument {index + 1} declared attribute 'nonstring'"
        call.warn(OVERREAD, message)
        return True
    if (
        not may_be_sized(call.study, call.argument(index))
        and call.argument(index).op != ops.PHI
        and not is_nonstring
    ):
        return False
    target = call.target(index, is_nonstring)
    least, most = call.bound() if is_bounded else (1, UNKNOWN)
    if target is not None and target.room() == 0 and least:
        count = byte_count(1, most if call.name != "memchr" else least)
        return call.warn_of(OVERREAD, f"reading {count} from a region of size 0", target)
    bound = bracketed(least, max(most, least))
    if call.name == "memchr":
        if target is None or least <= target.room():
            return False
        message = f"specified bound {bound} exceeds source size {target.room()}"
        return call.warn_of(OVERREAD, message, target)
    if is_nonstring:
        if target is None or least <= target.room():
            return False
        message = f"argument {index + 1} declared attribute 'nonstring' is smaller than the "
        return call.warn_of(OVERREAD, f"{message}specified bound {bound}", target)
    array = call.string(index).unterminated
    if array is None or (is_bounded and least <= array.room()):
        return False
    message = "argument missing terminating nul"
    if is_bounded:
        size = f"{array.room()}" if array.low == array.high else f"of at most {array.room()}"
        message = f"specified bound {bound} exceeds the size {size} of unterminated array"
    return call.warn_of(OVERREAD, message, array)


def check_declared_access(call: LibraryCall) -> None:
    """By the attribute `access`."""
    arguments = call.node.arguments
    parameters = call.node.callee.type.base.function.parameters
    for attribute in attributes_of(call.node, "access"):
        indices = [attribute.number(index) - 1 for index in range(len(attribute.arguments))]
        if not indices or not all([0 <= each < len(parameters) for each in indices]):
            continue
        pointer, least, most = indices[0], 1, 1
        if parameters[pointer].kind != ty.POINTER:
            continue
        if len(indices) > 1:
            if not arguments[indices[1]].type.is_integer:
                continue
            least, most = call.count(indices[1])
            value = f"{'value' if least == most else 'range'} {bracketed(least, most)}"
            if most < 0:
                call.warn(OVERFLOW, f"argument {indices[1] + 1} {value} is negative", False)
                continue
            if least > 0 and call.study.ranges.at(call.argument(pointer), call.block).is_zero():
                message = f"argument {pointer + 1} is null but the corresponding size argument "
                message += f"{indices[1] + 1} {value.replace(' ', ' is ', 1)}"
                call.warn("nonnull", message, False)
                continue
        elif attribute.identifier == "none" or parameters[pointer].base.kind == ty.VOID:
            continue
        target = call.target(pointer, False)
        unit = max(int(parameters[pointer].base.size), 1)
        if target is not None and least * unit > target.room():
            _report_access(call, attribute.identifier, least * unit, most * unit, target)


def _report_access(call: LibraryCall, mode: str, least: int, most: int, target: Target) -> None:
    count = byte_count(least, most if most < call.study.unit.largest_object else UNKNOWN)
    region = f"a region of size {target.room()}"
    if mode == "read_only":
        call.warn_of(OVERREAD, f"reading {count} from {region}", target)
    elif mode == "write_only":
        call.warn_of(OVERFLOW, f"writing {count} into {region} overflows the destination", target)
    elif mode == "none":
        call.warn_of(OVERREAD, f"expecting {count} in {region}", target)
    else:
        call.warn_of(OVERFLOW, f"accessing {count} in {region}", target)
