"""What a small function of the unit does with a pointer that it is given: before any branch, in a
counted loop that comes first, or on a way out that stores nothing there.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import size_of
from ourocc.analysis.cache import require
from ourocc.flow.bounds import outside_message
from ourocc.flow.counted_loops import first_trip_outside, may_count
from ourocc.flow.library import builtin_of
from ourocc.flow.notes import Sighting
from ourocc.flow.paths import Path, Search, has_unseen_callers
from ourocc.flow.pointers import Target, may_be_sized, roomiest_target
from ourocc.flow.ranges import Ranges
from ourocc.flow.spans import wrapped
from ourocc.flow.strings import string_at
from ourocc.flow.study import Study, Unit
from ourocc.flow.wording import byte_count
from ourocc.ir import analyses, ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Function, Value
from ourocc.tree.nodes import Call, Name
from ourocc.tree.queries import without_conversions

_LARGEST_CALLEE: Final = 120  # in values
_CALLS_TRIED: Final = 16
_WRITERS: Final = ("memcpy", "memmove", "memset", "strcpy", "strncpy")


@final
class Callees:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.freed: dict[Function, int] = {}

    def freed_parameter(self, callee: Function) -> i64:
        """Its index, or -1."""
        found = self.freed.get(callee)
        if found is None:
            notes, found = self.unit.notes[callee], -1
            parameters = notes.definition.parameters
            for sighting in notes.calls[:_CALLS_TRIED]:
                node = sighting.node
                if sighting.block is callee.entry and isinstance(node, Call) and node.arguments:
                    name = without_conversions(node.arguments[0])
                    if builtin_of(node) == "free" and isinstance(name, Name):
                        is_changed = name.symbol.is_modified or name.symbol.is_address_taken
                        if name.symbol in parameters and not is_changed:
                            found = parameters.index(name.symbol)
            self.freed[callee] = found
        return found

    def check_accesses(self, study: Study, call: Sighting, callee: Function) -> None:
        """-Warray-bounds, for the objects of the caller."""
        args = call.value.args
        if callee.value_count > _LARGEST_CALLEE or len(args) != len(callee.parameters) + 1:
            return
        for index in range(1, len(args)):
            if args[index].type is args[0].type and may_be_sized(study, args[index]):
                break
        else:
            return
        visit = _Visit(study, call, self.unit.study_of(callee))
        for value in callee.entry.body:
            if value.op == ops.CALL:  # which may check the arguments, and not return
                visit.check_library_call(value)
                return
            if value.op == ops.LOAD or value.op == ops.STORE:
                visit.check_access(value)
        if callee.entry.terminator.op == ops.JUMP:
            visit.check_loop(callee.entry.successors[0])


def path_without_store(study: Study, call: Value, pointer: Value) -> tuple[Study, Path] | None:
    """Through a small callee that only stores through the pointer, if its result is ignored."""
    callee, arguments = study.unit.callee_of(call), call.args[1:]
    if callee is None or callee.value_count > _LARGEST_CALLEE or has_unseen_callers(callee.symbol):
        return None
    if len(arguments) != len(callee.parameters) or arguments.count(pointer) != 1:
        return None
    inner, parameter = study.unit.study_of(callee), callee.parameters[arguments.index(pointer)]
    search = Search(inner, (study, call))
    for user in inner.users_of(parameter):
        if user.op != ops.STORE or user.args[1] is parameter:
            return None
        search.avoided.append(user.home)
    if not search.avoided or callee.entry in search.avoided or study.users_of(call):
        return None
    for exit in callee.blocks:
        if exit.terminator.op == ops.RETURN:
            for path in search.wander(Path(callee.entry), exit):
                return inner, path
    return None


@final
class _Visit:
    """A callee, with the arguments of one call."""

    def __init__(self, study: Study, call: Sighting, inner: Study) -> None:
        self.study = study
        self.call = call
        self.inner = inner
        self.arguments = call.value.args[1:]

    def object_of(self, pointer: Value) -> Target | None:
        """Where the parameter behind a pointer points."""
        origin = origin_of(pointer)
        given = self.arguments[origin.number] if origin.op == ops.PARAM else None
        if given is None or given.type is not pointer.type:
            return None
        return roomiest_target(self.study, given, self.call.block)

    def ranges(self) -> Ranges:
        outer, block = self.study.ranges, self.call.block
        spans = [outer.at(a, block) if a.type.is_integer else None for a in self.arguments]
        return Ranges(self.inner, spans, 1)

    def target_of(self, pointer: Value, user: Value, displacement: int) -> Target | None:
        target = self.object_of(pointer)
        if target is None:
            return None
        target.low, target.high = target.low + displacement, target.high + displacement
        while pointer.op == ops.OFFSET:
            least, most = self.ranges().at(pointer.args[1], user.home).signed()
            target.low, target.high = target.low + least, target.high + most
            pointer = pointer.args[0]
        return target if target.low <= target.high else None

    def report(self, position: i64, message: str, target: Target) -> None:
        if self.study.warn("array-bounds", self.call.block, position, message):
            self.study.note(self.call.node.position, "in this call")
            target.explain(self.study, "object")

    def check_access(self, access: Value) -> None:
        target, size = self.target_of(access.args[0], access, access.number), size_of(access)
        if target is not None and target.room() < size:
            message = outside_message(self.study, target, size, self.inner.place_of(access))
            self.report(self.inner.position_of(access), message, target)

    def check_library_call(self, value: Value) -> None:
        """Of one that fills or copies."""
        name = self.study.unit.library_name(value)
        if len(value.args) != (3 if name == "strcpy" else 4) or name not in _WRITERS:
            return
        target, last = self.target_of(value.args[1], value, 0), value.args[-1]
        if target is None or not last.type.is_integer:
            return
        if name != "strcpy":
            least = self.ranges().at(last, value.home).unsigned()[0]
        elif last.op == ops.PARAM:
            given = self.arguments[last.number]
            least = string_at(self.study, given, self.call.value, None).least + 1
        else:
            least = string_at(self.inner, last, value, None).least + 1
        if least > target.room():
            message = f"'{name}' writing {byte_count(least, least)} into a region of size "
            message += f"{target.room()} overflows the destination"
            self.report(self.inner.position_of(value), message, target)

    def check_loop(self, header: Block) -> None:
        """Of a counted loop that it begins with, if that calls nothing."""
        function = self.inner.function
        if not header.phis or len(header.predecessors) != 2:
            return
        accesses: list[Value] = []
        for block in function.blocks[header.order : header.predecessors[1].order + 1]:
            for value in block.body:
                if value.op == ops.CALL:
                    return
                if (value.op == ops.LOAD or value.op == ops.STORE) and may_count(value.args[0]):
                    accesses.append(value)
        for access in accesses:
            self.check_trips(access, header)

    def check_trips(self, access: Value, header: Block) -> None:
        inner, pointer = self.inner, access.args[0]
        target = self.object_of(pointer)
        if target is None or target.low != target.high:
            return
        require(inner.function, analyses.LOOPS)
        loop = access.home.loop
        if loop is None or loop.header is not header:
            return
        # The parameter is taken for its distance into the object.
        ranges, index = self.ranges(), origin_of(pointer).number
        ranges.arguments[index] = wrapped(pointer.type, target.low, target.low)
        usual, inner.made_ranges = inner.made_ranges, ranges
        most = target.size - size_of(access) - access.number
        overrun = first_trip_outside(inner, pointer, access.home, -access.number, most)
        inner.made_ranges = usual
        if overrun is not None:
            message = f"iteration {overrun[0]} invokes undefined behavior: it is outside the array"
            self.report(inner.position_of(access), message, target)
