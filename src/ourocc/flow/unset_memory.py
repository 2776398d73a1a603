"""-Wuninitialized for memory: arrays, records, variables whose addresses are taken, and what
`malloc` gives.

Each piece that is read gets an SSA variable, which is written by whatever may write the piece.
Once the address has gone anywhere else, all of the object counts as written.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import size_of
from ourocc.flow.callees import path_without_store
from ourocc.flow.contents import index_of
from ourocc.flow.library import READS, UNREAD, reading_of
from ourocc.flow.paths import Path, sources_of
from ourocc.flow.study import Study
from ourocc.flow.uninitialised import Reporter, is_seen_outside, place_of_effect
from ourocc.flow.wording import part_of
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of, split_address
from ourocc.ir.ssa import Variable
from ourocc.ir.values import Value, resolve
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Call

_ALL: Final = 1 << 62
_BLOCKS_A_STEP: Final = 64
_CALLS_TRIED: Final = 16
_PIECES: Final = 32  # that are followed in one object

_READ: Final = 0
_PASSED: Final = 1  # to a function that reads it
_SHOWN: Final = 2  # to one that is likely to
_WRITE: Final = 3
_ESCAPE: Final = 4


@final
class _Event:
    def __init__(self, kind: i64, instruction: Value, start: int, end: int) -> None:
        self.kind = kind
        self.instruction = instruction
        self.start = start
        self.end = end


def check_memory(study: Study) -> None:
    notes = study.notes
    histories: dict[Value, list[_Event]] = {}
    for slot, variable in notes.objects.items():
        is_bare = variable.initialiser is None and variable.kind == nodes.OBJECT
        if is_bare and variable.name and not variable.type.qualifiers & ty.VOLATILE:
            histories[slot] = []
    for allocation, variable in notes.variable_arrays.items():
        if variable.initialiser is None:
            histories[allocation] = []
    for call in notes.calls:
        if study.unit.library_name(call.value) == "malloc":
            histories[call.value] = []
    if not histories:
        return
    _gather(study, histories)
    reporter = Reporter(study)
    for base, events in histories.items():
        reads = [event for event in events if event.kind <= _SHOWN]
        if not reads:
            continue
        if events[0].kind == _ESCAPE and _dominates_all(events[0], reads):
            _check_out_parameter(study, base, events[0].instruction, events[1].instruction)
            continue
        pieces = dict.fromkeys([(event.start, event.end) for event in reads])
        for start, end in list(pieces)[:_PIECES]:
            study.steps_left -= len(study.function.blocks) // _BLOCKS_A_STEP
            if study.steps_left >= 0:
                _check_piece(reporter, base, events, start, end)


def _dominates_all(first: _Event, reads: list[_Event]) -> bool:
    return all([first.instruction.home.dominates(each.instruction.home) for each in reads])


def _may_be_followed(pointer: Value) -> bool:
    op = pointer.op
    return op == ops.SLOT or op == ops.OFFSET or op == ops.CALL or op == ops.ALLOCA


def _gather(study: Study, histories: dict[Value, list[_Event]]) -> None:
    for block in study.function.blocks:
        for phi in block.phis:
            for argument in phi.args:
                if _may_be_followed(argument):
                    histories.pop(origin_of(argument), None)
        for value in block.body:
            if value.op != ops.OFFSET:
                _add_events(study, histories, value)
        _add_events(study, histories, block.terminator)


def _add_events(study: Study, histories: dict[Value, list[_Event]], user: Value) -> None:
    args = user.args
    for index in range(len(args) - 1, -1, -1):  # what a copy reads comes before what it writes
        argument = args[index]
        if not _may_be_followed(argument):
            continue
        events = histories.get(origin_of(argument))
        if events is None or user.has(ops.COMPARISON) or user.op == ops.BRANCH:
            continue
        kind: i64 = _ESCAPE
        base, start = split_address(argument)
        end = _ALL
        if user.has(ops.TRANSFER) and user.access.is_plain and (index == 0 or user.op == ops.COPY):
            kind = _READ if user.op == ops.LOAD or index == 1 else _WRITE
            start += user.number if user.has(ops.SCALAR_ACCESS) else 0
            end = start + size_of(user)
        elif user.op == ops.CALL and index:
            reading = _reading(study, user, index - 1)
            is_inside = base.op != ops.SLOT or 0 <= start < base.slot.size
            if reading != UNREAD and is_inside:
                events.append(_Event(_PASSED if reading == READS else _SHOWN, user, 0, _ALL))
        if base.op == ops.OFFSET or kind == _ESCAPE:
            start, end = 0, _ALL
        events.append(_Event(kind, user, start, end))


def _reading(study: Study, call: Value, index: i64) -> i64:
    sighting = study.call_of(call)
    if sighting is None or call.site.writes_result or study.unit.callee_of(call) is not None:
        return UNREAD
    node = sighting.node
    assert isinstance(node, Call)
    # Given a count that may be zero, it need read nothing.
    for count in call.args[index + 2 :]:
        if count.is_constant(0):
            return UNREAD
    reading = reading_of(node, index)
    # `const` is weak evidence. GCC goes by it only before any other call, and code relies on that.
    return UNREAD if reading != READS and not _is_first_call(study, call) else reading


def _is_first_call(study: Study, call: Value) -> bool:
    for sighting in study.notes.calls[:_CALLS_TRIED]:
        if not study.unit.library_name(sighting.value):
            return sighting.value is call
    return False


def _check_piece(
    reporter: Reporter, base: Value, events: list[_Event], start: int, end: int
) -> None:
    study = reporter.study
    variables, variable = study.promotion.variables, Variable(base.type)
    reads: list[tuple[_Event, Value]] = []
    is_simple = base.op == ops.SLOT  # each access is of a known piece
    for event in events:
        block = event.instruction.home
        is_simple = is_simple and event.end != _ALL
        if event.kind <= _SHOWN:
            if event.start == start and event.end == end:
                reads.append((event, variables.read(variable, block)))
        elif event.start < end and start < event.end:
            variables.write(variable, block, event.instruction)
    if not variable.placeholders:
        return
    study.promotion.resolver().resolve(variable, variable.placeholders)
    for event, read in reads:
        state, user = resolve(read), event.instruction
        if reporter.is_done_with(base) or (state.op != ops.UNDEF and state.op != ops.PHI):
            continue
        if state.op == ops.PHI:
            if not is_simple or user.op != ops.LOAD:
                continue
            if not any([each.op == ops.UNDEF for each in sources_of(state)]):
                continue
        name = _name_of(study, base, event)
        if not name or (user.op == ops.LOAD and not _has_effect(study, user)):
            continue
        path: Path | None = None
        if state.op == ops.PHI:
            path = reporter.path_to(base, state, user.home)
            if path is None:
                continue
        position = study.position_of(user)
        if event.kind == _SHOWN:
            message = f"'{name}' may be used uninitialized"
            is_said = study.warn("maybe-uninitialized", user.home, position, message)
        else:
            is_said = reporter.report(base, name, user.home, position, path)
        declared = study.symbol_of(base)
        if is_said and declared is not None:
            study.note(declared.position, f"'{declared.name}' was declared here")
        elif is_said:
            study.note(base.position, "it was allocated here")


def _check_out_parameter(study: Study, base: Value, call: Value, load: Value) -> None:
    """Of the first two uses of an object, in case they are `get (&v); use (v)`."""
    if call.op != ops.CALL or load.op != ops.LOAD or load.block is not call.block:
        return
    variable = study.symbol_of(base)
    if variable is None or not variable.type.is_scalar:
        return
    found = path_without_store(study, call, base)
    if found is not None and _has_effect(study, load):
        message = f"'{variable.name}' may be used uninitialized"
        if study.warn("maybe-uninitialized", load.home, study.position_of(load), message):
            found[1].explain(found[0], "it is not set")
            study.note(variable.position, f"'{variable.name}' was declared here")


def _has_effect(study: Study, load: Value) -> bool:
    return place_of_effect(study, load, load.home, load.id + 1) is load.home


def _name_of(study: Study, base: Value, event: _Event) -> str:
    """Or "", where reading what is not set is no fault: as beside a bit-field that is stored."""
    user, variable = event.instruction, study.symbol_of(base)
    if user.op == ops.COPY and origin_of(user.args[0]).op == ops.SLOT:
        if not is_seen_outside(study, origin_of(user.args[0])):
            return ""
    if variable is None:
        pointer = study.name_of(base, user)
        is_typed = user.op != ops.LOAD or not _is_masked(user)
        return f"*{pointer}" if pointer and is_typed else ""
    if base.op == ops.ALLOCA:
        return "" if user.op == ops.LOAD and _is_masked(user) else variable.name
    if event.end == _ALL:
        return variable.name if variable.type.size > 0 else ""
    if event.start < 0 or event.end > int(variable.type.size):
        return ""
    part = part_of(variable.type, event.start, event.end - event.start)
    return "" if part is None and _is_masked(user) else variable.name + (part or "")


def _is_masked(load: Value) -> bool:
    """Whether it is stored again nearby, as the bits around a bit-field are."""
    start = index_of(load)
    for other in load.home.body[start : start + 8]:
        if other.op == ops.STORE and other.args[0] is load.args[0] and other.number == load.number:
            return True
    return False
