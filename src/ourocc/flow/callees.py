"""What a function of the unit is sure to do with a pointer that it is given, before any branch."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import size_of
from ourocc.flow.bounds import outside_message
from ourocc.flow.library import builtin_of
from ourocc.flow.notes import Sighting
from ourocc.flow.pointers import may_be_sized, roomiest_target
from ourocc.flow.ranges import Ranges
from ourocc.flow.study import Study, Unit
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Function, Value
from ourocc.tree.nodes import Call, Name
from ourocc.tree.queries import without_conversions

_LARGEST_CALLEE: Final = 120  # in values
_CALLS_TRIED: Final = 16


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
        arguments = call.value.args[1:]
        if callee.value_count > _LARGEST_CALLEE or len(arguments) != len(callee.parameters):
            return
        pointer = callee.module.pointer
        if not any([each.type is pointer and may_be_sized(study, each) for each in arguments]):
            return
        inner = self.unit.study_of(callee)
        for access in callee.entry.body:
            if access.op == ops.CALL:  # which may check the arguments, and not return
                return
            if access.op == ops.LOAD or access.op == ops.STORE:
                parameter = origin_of(access.args[0])
                if parameter.op == ops.PARAM:
                    _check_access(study, call, inner, access, arguments[parameter.number])


def _check_access(study: Study, call: Sighting, inner: Study, access: Value, given: Value) -> None:
    block, pointer = call.block, access.args[0]
    is_pointer = given.type is pointer.type
    target = roomiest_target(study, given, block) if is_pointer else None
    if target is None:
        return
    target.low, target.high = target.low + access.number, target.high + access.number
    if pointer.op == ops.OFFSET:
        arguments = call.value.args[1:]
        spans = [study.ranges.at(a, block) if a.type.is_integer else None for a in arguments]
        ranges = Ranges(inner, spans, 1)
        while pointer.op == ops.OFFSET:
            least, most = ranges.at(pointer.args[1], access.home).signed()
            target.low, target.high, pointer = (
                target.low + least,
                target.high + most,
                pointer.args[0],
            )
    size = size_of(access)
    if target.low <= target.high and target.room() < size:
        message = outside_message(study, target, size, inner.place_of(access))
        if study.warn("array-bounds", block, inner.position_of(access), message):
            study.note(call.node.position, "in this call")
            target.explain(study, "object")
