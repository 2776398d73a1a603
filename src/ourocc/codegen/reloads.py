"""Takes a spilled value from the register that has just stored or loaded it, within a block."""

from ourocc.asm.instructions import MEMORY, REGISTER, WRITE, register
from ourocc.codegen.machine import COPY, FIRST_SLOT, NOTHING, PLAIN, MachineFunction, Step


def forward_spills(function: MachineFunction) -> None:
    """Nothing but a step that names a spill slot can change it."""
    for block in function.blocks:
        latest: Step | None = None  # a copy between a register and a slot, which are still equal
        for step in block.steps:
            if step.kind == COPY and step.operands[0].kind != step.operands[1].kind:
                if latest is not None and _reloads(step, latest):
                    held = latest.operands[latest.operands[0].kind == MEMORY]
                    step.operands[0] = register(held.register, step.number)
                    latest = None
                elif latest is not None and _stores_again(step, latest):
                    step.kind = NOTHING
                else:
                    base = min(step.operands[0].register, step.operands[1].register)
                    latest = (
                        step if base <= FIRST_SLOT and function.slot_at(base).is_spill else None
                    )
            elif latest is not None and _disturbs(step, latest):
                latest = None


def _reloads(step: Step, latest: Step) -> bool:
    slot, held = latest.operands if latest.operands[0].kind == MEMORY else latest.operands[::-1]
    source = step.operands[0]
    is_same = (
        source.kind == MEMORY and source.register == slot.register and source.value == slot.value
    )
    return is_same and step.number == latest.number and held.kind == REGISTER


def _stores_again(step: Step, latest: Step) -> bool:
    places = {operand.register for operand in step.operands + latest.operands}
    offsets = step.operands[1].value, latest.operands[0].value + latest.operands[1].value
    is_store = step.operands[1].kind == MEMORY and step.number == latest.number
    return is_store and len(places) == 2 and offsets[0] == offsets[1]


def _disturbs(step: Step, latest: Step) -> bool:
    if step.kind != PLAIN and step.kind != COPY:
        return step.kind != NOTHING
    first, second = latest.operands[0].register, latest.operands[1].register
    for position, operand in enumerate(step.operands):
        if operand.register == first or operand.register == second:
            if operand.kind == MEMORY or step.role(position) & WRITE:
                return True
    return step.writes >> max(first, second) & 1 != 0
