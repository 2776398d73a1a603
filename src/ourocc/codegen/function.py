"""From a function's legal IR to its machine code."""

from ourocc.codegen.allocation.allocator import allocate_registers
from ourocc.codegen.allocation.checker import Checker
from ourocc.codegen.frames import plan_frameless_blocks
from ourocc.codegen.legalise.leaves import hoist_from_loops
from ourocc.codegen.machine import MachineFunction
from ourocc.codegen.output import Output
from ourocc.codegen.selection import Selection
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.frequency import estimate_frequencies
from ourocc.ir.values import Function


def select_instructions(function: Function, target: Target, output: Output) -> MachineFunction:
    loops = estimate_frequencies(function)
    if loops and output.settings.level > 1 and not output.settings.for_size:
        hoist_from_loops(function, target, output.settings)
    remove_dead_code(function)
    selection = Selection(function, target, output)
    machine = selection.machine
    machine.reserved = target.fixed_registers
    for name in function.module.reserved_registers:
        machine.reserved |= 1 << target.asm_dialect().register_number(name.lstrip("%"))
    if output.settings.keep_frame_pointer or _moves_stack_pointer(function, target):
        machine.needs_frame_pointer = True
        machine.reserved |= 1 << target.frame_pointer
    return selection.run(loops)


def _moves_stack_pointer(function: Function, target: Target) -> bool:
    """Or otherwise needs a frame pointer."""
    for block in function.blocks:
        for value in block.body:
            if ops.ALLOCA <= value.op <= ops.SAVE_CONTEXT:
                return True
            if value.op == ops.CALL:
                placement = value.site.placement
                if placement is not None and placement.stack_alignment > target.stack_alignment:
                    return True
    return False


def allocate(machine: MachineFunction, target: Target, output: Output) -> None:
    settings = output.settings
    if settings.level > 1 and not settings.for_size:
        plan_frameless_blocks(machine)
    checker = Checker(machine) if settings.verify else None
    allocate_registers(machine, target, settings)
    if checker is not None:
        checker.check()
