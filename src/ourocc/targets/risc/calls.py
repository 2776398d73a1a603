"""Calls, tail calls and returns."""

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, memory
from ourocc.base.layout import align_up
from ourocc.codegen.machine import CALL, LEAVE, Step
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.calls import call_has
from ourocc.ir.details import Placement
from ourocc.ir.symbols import NO_PLT, RETURNS_BY_JUMP, RETURNS_TWICE
from ourocc.ir.values import Value
from ourocc.targets.risc.forms import symbolic
from ourocc.targets.risc.operands import is_direct, store_to
from ourocc.targets.risc.target import RiscTarget, whole


def select_call(target: RiscTarget, selection: Selection, call: Value) -> None:
    placement = _placement_of(call)
    machine = selection.machine
    machine.outgoing_size = max(machine.outgoing_size, align_up(placement.stack_size, 16))
    for index, place in enumerate(placement.arguments):
        if place.register < 0:
            to = memory(target.stack_pointer, place.stack_offset)
            store_to(target, selection, call.args[index + 1], to)
    callee = _direct(selection, call.args[0])
    name = target.call_register if callee is None else target.call
    callee = callee or whole(selection.register_of(call.args[0]))
    reads = selection.pass_in_registers(call)
    emit_call(target, selection, name, callee).reads = reads
    if call_has(call, RETURNS_TWICE | RETURNS_BY_JUMP):
        target.mark_landing(selection)
    for result in selection.results_of(call):
        place = placement.results[result.number]
        selection.copy(place.register, selection.register_of(result), place.type)


def emit_call(target: RiscTarget, selection: Selection, name: str, callee: Operand) -> Step:
    selection.machine.makes_calls = True
    step = target.emit(selection, name, [callee])
    step.kind, step.roles, step.writes = CALL, 1, target.caller_saved
    return step


def _placement_of(call: Value) -> Placement:
    placement = call.site.placement
    assert placement is not None
    return placement


def _direct(selection: Selection, callee: Value) -> Operand | None:
    if callee.op != ops.GLOBAL:
        return None
    settings = selection.settings
    if (not settings.uses_plt or callee.symbol.has(NO_PLT)) and not is_direct(
        callee.symbol, settings
    ):
        return None
    return symbolic(selection.label(callee), 0, 0)


def select_return(target: RiscTarget, selection: Selection, value: Value) -> None:
    call = selection.tail_call()
    if call is not None:
        _tail_call(target, selection, call)
        return
    placement = selection.function.placement
    assert placement is not None
    reads: i64 = 0
    for index, result in enumerate(value.args):
        selection.move_into(result, placement.results[index].register)
        reads |= 1 << placement.results[index].register
    step = target.emit(selection, "ret", [])
    step.kind, step.reads = LEAVE, reads


def _tail_call(target: RiscTarget, selection: Selection, call: Value) -> None:
    selection.skip(call)
    selection.position = call.position
    callee = _direct(selection, call.args[0])
    name = target.tail_call
    if callee is None:
        selection.move_into(call.args[0], target.tail_register)
        name, callee = target.jump_register, whole(target.tail_register)
    reads = selection.pass_in_registers(call)
    step = target.emit(selection, name, [callee])
    step.kind, step.reads = LEAVE, reads
