"""From a function's legal IR to its machine code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.analysis.frequencies import estimate_frequencies
from ourocc.base.settings import Settings
from ourocc.codegen.allocation.allocator import allocate_registers
from ourocc.codegen.clobbers import note_clobbers
from ourocc.codegen.frames import plan_frameless_blocks
from ourocc.codegen.legalise.leaves import hoist_from_loops
from ourocc.codegen.machine import MachineFunction
from ourocc.codegen.output import Output
from ourocc.codegen.selection import Selection
from ourocc.codegen.target import PAGE, Target
from ourocc.ir import ops
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.symbols import NAKED
from ourocc.ir.values import Function

if TYPE_CHECKING:
    from ourocc.codegen.debug.tracking import Tracking
    from ourocc.codegen.debug.unit import DebugUnit


def generate(function: Function, target: Target, output: Output, debug: DebugUnit | None) -> None:
    output.diagnostics.begin("select", function.symbol.name)
    selection = _select(function, target, output)
    try:
        _allocate_and_emit(selection, target, output, debug)
    finally:
        selection.machine.discard()


def _allocate_and_emit(
    selection: Selection, target: Target, output: Output, debug: DebugUnit | None
) -> None:
    machine, function = selection.machine, selection.function
    settings, name = output.settings, function.symbol.name
    tracking: Tracking | None = None
    if debug is not None and function.points:
        from ourocc.codegen.debug.tracking import Tracking

        tracking = Tracking(selection)
    output.diagnostics.begin("allocate", name)
    _allocate(machine, target, settings, tracking)
    output.diagnostics.begin("emit", name)
    if settings.level > 1:
        note_clobbers(machine, output)
    emitter = target.new_emitter(machine, output)
    if debug is not None and tracking is not None:
        from ourocc.codegen.debug.recording import Recorder

        emitter.recorder = Recorder(debug, tracking, emitter)
    emitter.emit_function()
    if output.diagnostics.policy.limits or output.diagnostics.stack_usage is not None:
        from ourocc.codegen.stack_usage import report_stack_usage

        report_stack_usage(machine, emitter.stack_size(), output.diagnostics)


def _select(function: Function, target: Target, output: Output) -> Selection:
    loops = estimate_frequencies(function)
    if loops and output.settings.level > 1 and not output.settings.for_size:
        hoist_from_loops(function, target, output.settings)
    remove_dead_code(function)
    selection = Selection(function, target, output)
    machine = selection.machine
    machine.reserved = target.fixed_registers | target.reserved_registers
    machine.moves_stack_pointer = _moves_stack_pointer(function, target)
    keeps_frame_pointer = output.settings.keep_frame_pointer and not function.symbol.has(NAKED)
    if keeps_frame_pointer or machine.moves_stack_pointer:
        machine.needs_frame_pointer = True
        machine.reserved |= 1 << target.frame_pointer
    selection.run(loops)
    return selection


def _moves_stack_pointer(function: Function, target: Target) -> bool:
    """Or otherwise needs a frame pointer."""
    for block in function.blocks:
        for value in block.body:
            if value.has(ops.NEEDS_FRAME_POINTER):
                return True
            if value.op == ops.CALL:
                placement = value.site.placement
                alignment = 1 if placement is None else placement.stack_alignment
                if max(alignment, target.call_alignment) > target.stack_alignment:
                    return True
    return False


def _may_delay_prologue(machine: MachineFunction, settings: Settings) -> bool:
    """Only on entry is a register sure to be free for a loop of probes."""
    if settings.saves_every_register or "shrink-wrap" in settings.disabled_passes:
        return False
    if settings.signs_returns == "all":
        return False
    if not settings.probes_stack:
        return True
    return sum([slot.size for slot in machine.slots]) + machine.outgoing_size < PAGE


def _allocate(
    machine: MachineFunction, target: Target, settings: Settings, tracking: Tracking | None
) -> None:
    if settings.level > 1 and not settings.for_size and _may_delay_prologue(machine, settings):
        plan_frameless_blocks(machine)
    if not settings.verify:
        allocate_registers(machine, target, settings, tracking)
        return
    from ourocc.codegen.allocation.checker import Checker

    checker = Checker(machine)
    allocate_registers(machine, target, settings, tracking)
    checker.check()
