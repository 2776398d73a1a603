"""Proves an allocation right by running it on names instead of values.

Each place holds the set of original registers whose current value it has. A definition gives
its place one name and takes that name from everywhere else; moves carry sets about; paths
meet by intersection. Every operand that is read must hold the name that it had at first.
"""

from typing import final

from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, READ, REGISTER, WRITE, Operand
from ourocc.codegen.machine import (
    COPY,
    FIRST_VIRTUAL,
    NOTHING,
    SWAP,
    MachineBlock,
    MachineFunction,
    Step,
    duplicate,
)

Names = dict[int, frozenset[int]]


class WrongAllocation(Exception):
    pass


@final
class Checker:
    """Make one before allocating, and call `check` after."""

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.original: dict[Step, Step] = {}
        for block in function.blocks:
            for step in block.steps:
                operands = [duplicate(operand) for operand in step.operands]
                self.original[step] = Step(step.kind, step.mnemonic, operands, step.roles)
        self.names: Names = {}
        self.is_final = False

    def check(self) -> None:
        entry = self.function.blocks[0]
        at_entry: dict[MachineBlock, Names] = {entry: {n: frozenset([n]) for n in range(63)}}
        pending = {entry.index}
        while pending:
            block = self.function.blocks[min(pending)]
            pending.remove(block.index)
            self.run(block, at_entry[block])
            for edge in block.outgoing:
                known = at_entry.get(edge.target)
                met = self.names if known is None else _meet(known, self.names)
                if met != known:
                    at_entry[edge.target] = met
                    pending.add(edge.target.index)
        self.is_final = True
        for block, names in at_entry.items():
            self.run(block, names)

    def run(self, block: MachineBlock, at_entry: Names) -> None:
        self.names = at_entry.copy()
        for step in block.steps:
            original = self.original.get(step)
            recipe = step.detail
            if isinstance(recipe, Step):
                made = self.original[recipe].operands[-1].register
                self.names[step.operands[-1].register] = frozenset([made])
                if original is not None:
                    self.alias(made, original.operands[1].register)
            elif step.kind in (COPY, SWAP) or (original is not None and original.kind == COPY):
                self.move(step, original)
            elif original is not None and step.kind != NOTHING:
                self.execute(step, original)

    def held(self, place: i64) -> frozenset[int]:
        return self.names.get(place, frozenset())

    def move(self, step: Step, original: Step | None) -> None:
        source, to = step.operands[0].register, step.operands[1].register
        if step.kind == SWAP:
            self.names[source], self.names[to] = self.held(to), self.held(source)
        elif step.kind == COPY:
            if original is not None:
                self.expect(step, source, original.operands[0].register)
            self.names[to] = self.held(source)
        if original is not None:
            self.alias(original.operands[0].register, original.operands[1].register)

    def alias(self, name: int, new_name: int) -> None:
        for place, names in self.names.items():
            if name in names:
                self.names[place] = names | {new_name}
            elif new_name in names:
                self.names[place] = names - {new_name}

    def execute(self, step: Step, original: Step) -> None:
        pairs = list(zip(step.operands, original.operands, strict=True))
        for position, (operand, before) in enumerate(pairs):
            if before.kind == MEMORY or (before.kind == REGISTER and step.role(position) & READ):
                self.expect(step, operand.register, before.register)
                self.expect(step, operand.index, before.index)
            self.check_constraint(step, operand, before)
        for number in range(63):
            if step.reads >> number & 1:
                self.expect(step, number, number)
        for number in range(63):
            if step.writes >> number & 1:
                self.define(number, number)
        for position, (operand, before) in enumerate(pairs):
            if before.kind == REGISTER and step.role(position) & WRITE:
                self.define(operand.register, before.register)

    def define(self, place: int, name: int) -> None:
        for other, names in self.names.items():
            if name in names:
                self.names[other] = names - {name}
        self.names[place] = frozenset([name])

    def expect(self, step: Step, place: i64, name: i64) -> None:
        is_tracked = name >= FIRST_VIRTUAL or (
            0 <= name < 63 and self.function.reserved >> name & 1 == 0
        )
        if self.is_final and is_tracked and name not in self.held(place):
            raise WrongAllocation(f"'{step.mnemonic.name}' wants {name} in {place}")

    def check_constraint(self, step: Step, operand: Operand, before: Operand) -> None:
        if operand.kind == REGISTER and before.register >= FIRST_VIRTUAL:
            allowed = self.function.virtual(before.register).allowed & ~self.function.reserved
            if operand.register < 0 or allowed >> operand.register & 1 == 0:
                raise WrongAllocation(f"'{step.mnemonic.name}' may not use {operand.register}")


def _meet(a: Names, b: Names) -> Names:
    met = {place: names & b[place] for place, names in a.items() if place in b}
    return {place: names for place, names in met.items() if names}
