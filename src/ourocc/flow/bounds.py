"""-Warray-bounds, -Wzero-length-bounds and -Waggressive-loop-optimizations.

A subscript is held to its array's type, and an access to the size of its object. Either is
reported only if all of its range is outside, or if a counted loop is sure to carry it there.
"""

from __future__ import annotations

from typing import Final

from ourocc.analysis.alias import size_of
from ourocc.flow.counted_loops import first_trip_outside, may_count
from ourocc.flow.notes import Sighting
from ourocc.flow.pointers import FAR, Target, is_trailing, may_be_sized, roomiest, targets_of
from ourocc.flow.ranges import subject_of
from ourocc.flow.study import Study
from ourocc.flow.wording import bracketed, byte_count
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of, size_of_object, split_address
from ourocc.ir.values import Block, Value, resolve
from ourocc.tree import types as ty
from ourocc.tree.nodes import AddressOf, Binary, Dereference, Expression, Member
from ourocc.tree.queries import variable_of
from ourocc.tree.spelling import quoted

_BY_NAME: Final = "array-bounds"
_VAGUE: Final = 1 << 24


def check_subscripts(study: Study) -> None:
    for sighting in study.notes.subscripts:
        if sighting.block.order >= 0:
            _check_subscript(study, sighting)


def _check_subscript(study: Study, sighting: Sighting) -> None:
    node, block = sighting.node, sighting.block
    assert isinstance(node, Dereference) and isinstance(node.pointer, Binary)
    assert isinstance(node.pointer.left, AddressOf)
    array, step = node.pointer.left.operand, int(node.type.size)
    distance = resolve(sighting.value)
    if distance.op == ops.SHL and distance.args[1].is_constant(step.bit_length() - 1):
        distance, scale = distance.args[0], 1
    elif distance.op == ops.MUL and distance.args[1].is_constant(step):
        distance, scale = distance.args[0], 1
    else:
        scale = step
    if not study.unit.is_on(_BY_NAME) and not may_count(distance) and distance.op != ops.CONST:
        return
    low, high = study.ranges.roughly_at(distance, block).signed()
    low, high = low // scale, high // scale
    if high < low:
        return
    length = _length_of(study, array, step)
    last = length if sighting.is_address_only else length - 1
    if (high < 0 or low > last) and high - low > _VAGUE and _may_never_run(distance, block):
        return
    option = _BY_NAME
    if low > last:
        problem = f"{low} is above array bounds of"
        if length == 0 and isinstance(array, Member):
            option = "zero-length-bounds"
            problem = f"{low} is outside the bounds of an interior zero-length array"
    elif high < 0:
        problem = f"{high} is below array bounds of"
    else:
        if low != high and length and not sighting.is_address_only:
            _check_trips(study, block, node, distance, 0, length * scale - 1)
        return
    message = f"array subscript {problem} {quoted(array.type.bare)}"
    if study.warn(option, block, node.position, message):
        study.faulted.add(node)
        variable = variable_of(array)
        if isinstance(array, Member):
            study.note(array.field.position, f"while referencing '{array.field.name}'")
        elif variable is not None and variable.name:
            study.note(variable.position, f"while referencing '{variable.name}'")


def _may_never_run(index: Value, block: Block) -> bool:
    """If only a test bounds a counter, that may be the test of a loop that is not entered."""
    counter = subject_of(index)
    if counter.op != ops.PHI:
        return False
    exits = counter.home.successors[1:] if may_count(counter) else []
    return not (len(exits) == 1 and len(exits[0].predecessors) == 1 and exits[0].dominates(block))


def _length_of(study: Study, array: Expression, step: int) -> int:
    """For one that may run on, that of the largest array that there can be."""
    type = array.type
    is_open = not type.is_complete or type.size < 0
    if not is_open and type.length <= 1:
        if isinstance(array, Member):
            is_open = is_trailing(array)
            if is_open and type.length == 1 and study.unit.level(_BY_NAME, 1) > 1:
                is_open = False
            if type.length == 0 and variable_of(array) is not None:
                is_open = is_open or array.field is array.record.type.members.fields[-1]
        else:
            is_open = _is_in_trailing(array)
    return study.unit.largest_object // step if is_open else int(type.length)


def _is_in_trailing(row: Expression) -> bool:
    while isinstance(row, Dereference):
        pointer = row.pointer.left if isinstance(row.pointer, Binary) else row.pointer
        if not isinstance(pointer, AddressOf):
            return False
        row = pointer.operand
    return isinstance(row, Member) and is_trailing(row)


def _check_trips(
    study: Study, block: Block, node: Expression, value: Value, least: int, most: int
) -> None:
    overrun = first_trip_outside(study, value, block, least, most)
    if overrun is None:
        return
    trip, test = overrun
    message = f"iteration {trip} invokes undefined behavior: it is outside the array"
    is_on = study.unit.is_on("aggressive-loop-optimizations")
    is_on = is_on and (_is_subscript(node) or not study.unit.is_on(_BY_NAME))
    option = "aggressive-loop-optimizations" if is_on else _BY_NAME
    if study.warn(option, block, node.position, message):
        study.faulted.add(node)
        study.note(study.position_of(test), "within this loop")


def check_accesses(study: Study) -> None:
    for block in study.function.blocks:
        for value in block.body:
            if value.has(ops.ACCESS):
                _check_access(study, value, value.args[0])
                if value.op == ops.COPY:
                    _check_access(study, value, value.args[1])


def _check_access(study: Study, access: Value, pointer: Value) -> None:
    origin = origin_of(pointer)
    if origin.op == ops.PARAM or origin.op == ops.LOAD or origin.op == ops.CONST:
        return
    is_update = access.has(ops.ATOMIC_UPDATE)
    start = access.number if access.has(ops.SCALAR_ACCESS) else 0
    size = int(access.type.size) if is_update else size_of(access)
    base, offset = split_address(pointer)
    if base.has(ops.LEAF) and 0 <= start + offset <= size_of_object(base) - size:
        return
    node = study.place_of(access)
    if origin.has(ops.LEAF) and base is not origin and node is not None:
        if _is_subscript(node) and variable_of(node) is study.symbol_of(origin):
            return
    if not may_be_sized(study, origin):
        return
    targets = targets_of(study, pointer, access.home)
    for each in targets:
        each.low, each.high = each.low + start, each.high + start
    target = roomiest(targets)
    if target is None or (node is not None and _is_faulted(study, node)):
        return
    if target.room() >= size and target.high >= 0:
        if node is not None and len(targets) == 1 and pointer.op != ops.SLOT:
            if target.low != target.high and not _is_subscript(node):
                _check_trips(study, access.home, node, pointer, -start, target.size - size - start)
        return
    position, is_read = study.position_of(access), access.op == ops.LOAD
    is_read = is_read or (access.op == ops.COPY and pointer is not access.args[0])
    if access.op == ops.COPY and node is None and is_read:
        return
    is_atomic = is_update or access.access.order != 0
    if study.unit.is_on(_BY_NAME) and not is_atomic:
        message = outside_message(study, target, size, node)
        is_said = study.warn(_BY_NAME, access.home, position, message)
    elif is_atomic or (not is_read and (size == 1 or _is_text(study, target))):
        verb = "reading" if is_read else "writing"
        message = f"{verb} {byte_count(size, size)} {'from' if is_read else 'into'} a region "
        message += f"of size {target.room()}"
        is_said = study.warn("stringop-overflow", access.home, position, message)
    else:
        return
    if is_said:
        target.explain(study, "object")


def _is_text(study: Study, target: Target) -> bool:
    variable = study.symbol_of(target.base)
    return variable is not None and variable.type.kind == ty.ARRAY and variable.type.base.size == 1


def _is_subscript(node: Expression) -> bool:
    """Of an array, so that it has been checked by its type."""
    pointer = node.pointer if isinstance(node, Dereference) else None
    return isinstance(pointer, Binary) and isinstance(pointer.left, AddressOf)


def _is_faulted(study: Study, node: Expression) -> bool:
    """Whether it, or a subscript on the way to it, has been reported."""
    while study.faulted and node not in study.faulted:
        if isinstance(node, Member):
            node = node.record
        elif isinstance(node, Dereference) and isinstance(node.pointer, Binary):
            node = node.pointer.left
        elif isinstance(node, AddressOf):
            node = node.operand
        else:
            return False
    return bool(study.faulted)


def outside_message(study: Study, target: Target, size: int, node: Expression | None) -> str:
    variable = study.symbol_of(target.base)
    element = None if node is None or node.type.size <= 0 else node.type.bare
    step = size if element is None else int(element.size)
    if variable is not None:
        type = variable.type.bare
        whole = quoted(type if type.kind == ty.ARRAY else ty.array_of(type, 1))
    elif element is not None and target.size % step == 0:
        whole = quoted(ty.array_of(element, target.size // step))
    else:
        whole = f"'unsigned char[{target.size}]'"
    low, high = target.low // step, target.high // step
    if target.room() and element is not None:
        return f"array subscript {low} is partly outside array bounds of {whole}"
    if target.high >= FAR or target.low <= -FAR:
        low = high = low if target.high >= 0 else high
    return f"array subscript {bracketed(low, high)} is outside array bounds of {whole}"
