"""Follows the values that a debugger may want through selection and allocation."""

from __future__ import annotations

from bisect import bisect_right
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.asm.instructions import WRITE
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.debug.contents import holding
from ourocc.codegen.debug.locations import number_of
from ourocc.codegen.debug.scopes import Followed
from ourocc.codegen.machine import FIRST_VIRTUAL, LEAVE
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.bindings import DEEPEST_FORMULA, all_bindings
from ourocc.ir.debug import Activation, Local, SourceVariable
from ourocc.ir.values import Value, resolve


@final
class Tracking:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.followed: dict[tuple[Activation, SourceVariable], Followed] = {}
        self.owners: dict[Local, Followed] = {}
        self.homes: dict[Followed, tuple[Value, i64]] = {}  # a slot, and the loads from there
        self.sizes: dict[i64, i64] = {}  # of the wanted values, by virtual register
        self.segments: dict[i64, vec[i64]] = {}
        self.on_entry: list[i64] = []  # what the registers hold as the function begins
        # By a step's order: holdings that are new as it begins. A block's first has them all.
        self.holdings: list[list[i64] | None] = []
        self.note_parameters()
        for block in selection.function.blocks:
            if block.bindings is not None or block.points is not None:
                for local, value in all_bindings(block):
                    self.note_binding(local, resolve(value))
            last = selection.machine_block(block).steps[-1]
            if last.kind == LEAVE and last.operands and selection.settings.level > 0:
                selection.calls[last] = [each for each in block.body if each.op == ops.CALL][-1]
        for call in selection.calls.values():
            for argument in call.args:
                self.want(argument, DEEPEST_FORMULA)

    def note_parameters(self) -> None:
        function, numbers = self.selection.function, self.selection.registers
        assert function.placement is not None
        for index, parameter in enumerate(function.parameters):
            if numbers[parameter.id] == 0:  # nothing reads it, so it needs a number of its own
                numbers[parameter.id] = index + 1
            register = function.placement.arguments[index].register
            if 0 <= register < 63:
                self.on_entry.append(holding(numbers[parameter.id], parameter.type.size, register))

    def note_binding(self, local: Local, value: Value) -> None:
        followed, variable = self.owners.get(local), local.variable
        if followed is None:
            key = (local.activation, variable.whole or variable)
            is_inlined = local.activation is not self.selection.function.points[0].activation
            followed = self.owners[local] = self.followed.setdefault(key, Followed(is_inlined))
            if variable.whole is None:
                followed.whole = local
            else:
                followed.pieces.append(local)
        if value.op == ops.SLOT and variable.indirections:
            self.homes[followed] = value, variable.indirections
        else:
            self.want(value, DEEPEST_FORMULA)

    def want(self, value: Value, depth: i64) -> None:
        """With what it could be computed from."""
        value = resolve(value)
        number = number_of(self.selection.registers, value)
        if number >= FIRST_VIRTUAL:
            self.sizes[number] = value.type.size
        if depth and value.has(ops.PURE):
            for argument in value.args:
                self.want(argument, depth - 1)

    def note_ranges(self, liveness: Liveness) -> None:
        """Before coalescing, after which a range also covers other values."""
        numbers = self.selection.registers
        phis = {numbers[phi.id] for block in self.selection.function.blocks for phi in block.phis}
        for number in self.sizes:
            self.segments[number] = _while_whole(
                liveness, liveness.range_of(number), number in phis
            )

    def note_places(self, liveness: Liveness) -> None:
        self.holdings = [None] * len(liveness.steps)
        for order, step in enumerate(liveness.steps):
            step.order = order
        for number, segments in self.segments.items():
            for index in range(0, len(segments), 2):
                self.list_holdings(liveness, number, segments[index], segments[index + 1])

    def list_holdings(self, liveness: Liveness, number: i64, start: i64, end: i64) -> None:
        """At each step that finds the value in a new place, and at the first of each block."""
        live, size = liveness.range_of(number), self.sizes[number]
        order, limit = (start + 1) >> 1, (end + 1) >> 1
        stretches, index = live.stretches, 0
        if stretches is not None and order < limit:
            index = bisect_right(stretches, 2 * order, key=_start_of) - 1
        while order < limit:
            place, following = live.place, liveness.block_of[order].end >> 1
            if stretches is not None:
                while index + 1 < len(stretches) and stretches[index + 1].start <= 2 * order:
                    index += 1
                place = stretches[index].place
                if place == STACK and live.slot is not None:
                    place = live.slot.base
                following = max(order + 1, min(following, (stretches[index].end + 1) >> 1))
            if place != STACK:
                listed = self.holdings[order]
                if listed is None:
                    self.holdings[order] = [holding(number, size, place)]
                else:
                    listed.append(holding(number, size, place))
            order = following


def _while_whole(liveness: Liveness, live: Range, is_phi: bool) -> vec[i64]:
    """Its segments, less where it holds half a result, or the phi's value for the next trip."""
    last_write: i64 = 0
    for mention in live.mentions:
        if mention & WRITE:
            last_write = 2 * (mention >> 2) + 1
    kept = vec[i64]()
    for index in range(0, len(live.segments), 2):
        start, end = live.segments[index], live.segments[index + 1]
        if start & 1:  # it begins with a write
            start = liveness.block_of[start >> 1].end if is_phi else max(start, last_write)
        if start < end:
            kept = append(append(kept, start), end)
    return kept


def _start_of(stretch: Stretch) -> int:
    return stretch.start
