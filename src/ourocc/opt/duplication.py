"""Gives some of a block's predecessors a copy of it, and restores SSA form afterwards."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bindings import copy_points, moved, rebind
from ourocc.ir.cfg import add_edge, predecessor_index, take_predecessors
from ourocc.ir.ssa import Variable, Variables
from ourocc.ir.types import VOID
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.copied_bindings import repair_bindings

_COPIED: Final = -1  # a value's mark, which spares most arguments a look-up


def can_duplicate(block: Block, most_instructions: int) -> bool:
    if block.label is not None or len(block.body) > most_instructions:
        return False
    for value in block.body:
        if value.has(ops.UNIQUE):
            return False
    return not block.terminator.has(ops.UNIQUE)


@final
class Duplication:
    """Until `finish`, a value of a copied block stands, elsewhere, for whichever copy ran."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.variables = Variables(function)
        self.variable_of: dict[Value, Variable] = {}
        self.copies: dict[Block, dict[Value, Value]] = {}  # for each new block
        self.twins: dict[Block, list[Block]] = {}  # of each copied block; only with -g

    def duplicate(self, block: Block, sources: list[Block], only_to: Block | None = None) -> Block:
        """The copy jumps to `only_to` if that is given. Do not copy a copy."""
        function = self.function
        twin = take_predecessors(function, block, sources)
        copies = self.copies[twin] = dict(zip(block.phis, twin.phis, strict=True))
        points = copy_points(function, block.points, twin)
        for value in block.body:
            copies[value] = self.copy_of(value, twin, points)
            twin.body.append(copies[value])
        if only_to is None:
            twin.terminator = self.copy_of(block.terminator, twin, points)
        else:
            twin.terminator = function.new_value(ops.JUMP, VOID, [])
            twin.terminator.block = twin
        for successor in block.successors if only_to is None else [only_to]:
            index = predecessor_index(successor, block)
            add_edge(twin, successor)
            for phi in successor.phis:
                phi.args.append(phi.args[index])
        if function.points:
            rebind(twin, copies)
            self.twins.setdefault(block, []).append(twin)
        if block.successors:
            self.note_definitions(block, twin)
        return twin

    def copy_of(self, value: Value, twin: Block, points: dict[i64, i64]) -> Value:
        copies = self.copies[twin]
        copy = self.function.new_value(value.op, value.type, [copies.get(a, a) for a in value.args])
        copy.number, copy.flags, copy.detail = value.number, value.flags, value.detail
        copy.position = moved(value.position, points)
        copy.block = twin
        return copy

    def note_definitions(self, block: Block, twin: Block) -> None:
        for value, copy in self.copies[twin].items():
            if value.type is not VOID:
                variable = self.variable_of.get(value)
                if variable is None:
                    variable = self.variable_of[value] = self.variables.new(value.type)
                    variable.phis = {} if self.twins else None
                    self.variables.write(variable, block, value)
                self.variables.write(variable, twin, copy)

    def finish(self) -> bool:
        """Returns whether anything was copied."""
        if not self.copies:
            return False
        if self.variable_of:
            for value in self.variable_of:
                value.mark = _COPIED
            for block in self.function.blocks:
                for phi in block.phis:
                    for index, argument in enumerate(phi.args):
                        phi.args[index] = self.seen_in(block.predecessors[index], argument)
                for value in block.body:
                    self.repair(value, block)
                self.repair(block.terminator, block)
            for value in self.variable_of:
                value.mark = 0
        self.variables.finish()
        if self.twins:
            repair_bindings(self.variables, self.variable_of, self.twins)
        return True

    def repair(self, user: Value, block: Block) -> None:
        args = user.args
        for index in range(len(args)):
            args[index] = self.seen_in(block, args[index])

    def seen_in(self, block: Block, value: Value) -> Value:
        if value.mark != _COPIED or value.block is block:
            return value
        if block in self.copies and value in self.copies[block]:
            return self.copies[block][value]
        return self.variables.on_entry(self.variable_of[value], block)
