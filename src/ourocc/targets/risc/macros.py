"""Steps that the emitter turns into several instructions, once registers and offsets are known.

Each is one step to the allocator, so nothing comes between its instructions, and a constant or
an address can be made again instead of being spilled.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import (
    READ,
    REGISTER,
    WRITE,
    Label,
    Mnemonic,
    Operand,
    immediate,
    register,
)
from ourocc.codegen.machine import FIRST_VIRTUAL, LABEL, PLAIN, READ_THEN_WRITE, Step, pseudo
from ourocc.codegen.selection import Selection
from ourocc.ir.types import I64

CONSTANT: Final = Mnemonic("constant")  # (an immediate, or pooled memory; register)
ADDRESS: Final = Mnemonic("address")  # (memory with any displacement, register)
BUNDLE: Final = Mnemonic("bundle")


def load_constant(selection: Selection, bits: i64, size: i64, destination: i64) -> None:
    operands = [immediate(bits), register(destination, size)]
    selection.add(Step(PLAIN, CONSTANT, operands, READ_THEN_WRITE))


def load_address(selection: Selection, place: Operand, destination: i64) -> None:
    selection.add(Step(PLAIN, ADDRESS, [place, register(destination, 8)], READ_THEN_WRITE))


@final
class Bundle:
    """Gathers the steps that are selected between its making and `close`. They may branch to
    its labels, which the emitter renews each time that it emits them.
    """

    def __init__(self, selection: Selection) -> None:
        self.start: i64 = len(selection.steps)
        self.steps: list[Step] = []
        self.virtuals: list[int] = []  # what the fused step's operands were, before allocation

    def place(self, selection: Selection, label: Label) -> None:
        selection.add(pseudo(LABEL)).detail = label

    def close(self, selection: Selection, scratch: list[int]) -> Step:
        """`scratch` are the registers whose old values do not matter. They get places of their
        own, as they are written while the inputs are still needed.
        """
        self.steps = selection.steps[self.start :]
        del selection.steps[self.start :]
        fused = Step(PLAIN, BUNDLE, [], 0)
        for step in self.steps:
            for position, operand in enumerate(step.operands):
                if operand.register >= FIRST_VIRTUAL:
                    if operand.register not in self.virtuals:
                        self.virtuals.append(operand.register)
                        fused.operands.append(register(operand.register, 8))
                    role = READ | (step.role(position) & WRITE if operand.kind == REGISTER else 0)
                    fused.roles |= role << 2 * self.virtuals.index(operand.register)
        for number in scratch:
            selection.define(number, I64)
        fused.detail = self
        return selection.add(fused)
