"""The steps of register allocation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.base.settings import Settings
from ourocc.codegen.allocation.assignment import Assignment
from ourocc.codegen.allocation.coalescing import coalesce, weigh
from ourocc.codegen.allocation.ranges import Liveness
from ourocc.codegen.allocation.registers import Registers
from ourocc.codegen.allocation.rewriting import Rewriting
from ourocc.codegen.machine import MachineFunction
from ourocc.codegen.target import Target

if TYPE_CHECKING:
    from ourocc.codegen.debug.tracking import Tracking


def allocate_registers(
    function: MachineFunction, target: Target, settings: Settings, tracking: Tracking | None
) -> None:
    liveness = Liveness(function)
    if tracking is not None:
        tracking.note_ranges(liveness)
    coalesce(liveness)
    ranges = weigh(liveness)
    registers = Registers(liveness, target.callee_saved)
    if settings.for_size or settings.level == 0:
        registers.saving_cost = 0
    for block in function.blocks:
        if not block.has_frame:
            registers.withhold_callee_saved(block.start, block.end)
    try:
        Assignment(liveness, registers, target).run(ranges)
    finally:
        for live in ranges:
            live.partner = None  # the collector cannot see a cycle of ranges
    Rewriting(liveness).run(ranges)
    if tracking is not None:
        tracking.note_places(liveness)
