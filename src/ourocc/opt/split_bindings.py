"""Gives debug values to the pieces of a variable whose memory is turned into values."""

from typing import final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK
from ourocc.ir import ops
from ourocc.ir.bindings import Cursor, activation_at, all_bindings, new_point
from ourocc.ir.debug import POINT_SHIFT, Local, SourceVariable
from ourocc.ir.ssa import Variable
from ourocc.ir.values import Block, Function, Value, resolve


@final
class _Assignment:
    def __init__(self, index: i64, position: i64, local: Local, value: Value) -> None:
        self.index = index  # in the body, of the instruction that follows it
        self.position = position  # of the store that it was
        self.local = local
        self.value = value


@final
class SplitBindings:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.residents: dict[Value, Local] = {}  # of each slot
        self.assignments: dict[Block, list[_Assignment]] = {}
        for block in function.blocks:
            if block.bindings is not None or block.points is not None:
                for local, bound in all_bindings(block):
                    if local.variable.indirections == 1 and resolve(bound).op == ops.SLOT:
                        self.residents[resolve(bound)] = local

    def watch(self, address: Value, pieces: dict[int, Variable]) -> None:
        resident = self.residents.get(address)
        if resident is not None:
            for offset, piece in pieces.items():
                part = SourceVariable(resident.variable.entry)
                part.whole, part.whole_size = resident.variable, address.slot.size
                part.offset, part.size = offset, piece.type.size
                piece.local, piece.phis = Local(part, resident.activation), {}

    def note_write(self, block: Block, position: i64, local: Local, value: Value) -> None:
        """It comes after all that the block has so far."""
        assignment = _Assignment(len(block.body), position, local, value)
        self.assignments.setdefault(block, []).append(assignment)

    def finish(self) -> None:
        for block, assignments in self.assignments.items():
            self.weave(block, assignments)

    def weave(self, block: Block, assignments: list[_Assignment]) -> None:
        """An instruction that follows an assignment must have a point that follows it too."""
        function, cursor = self.function, Cursor(block.points)
        points = block.points = []
        pending = assignments[::-1]
        is_behind = False  # the latest of the old points is before a new one
        for index, value in enumerate([*block.body, block.terminator]):
            while pending and pending[-1].index == index:
                each = pending.pop()
                points += cursor.advance(each.position) or []
                new_point(function, block, each.local.activation, each.local, each.value)
                is_behind = True
            passed = cursor.advance(value.position)
            if passed is not None:
                points += passed
                is_behind = False
            elif is_behind and value.position and value.position >> POINT_SHIFT in cursor.counts:
                point = new_point(function, block, activation_at(function, value.position))
                value.position = value.position & POSITION_MASK | point
        points += cursor.finish()
