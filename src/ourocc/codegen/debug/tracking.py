"""Follows the IR's debug values through selection and allocation, to where each variable is."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.asm.instructions import WRITE
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.machine import CALL, MachineBlock
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.bindings import Cursor, all_bindings, holder
from ourocc.ir.debug import Local, Point
from ourocc.ir.dominators import tree_preorder
from ourocc.ir.values import Block, Value

# A physical register or the base of a spill slot; a leaf that is the value itself; or unknown.
Location = int | Value | None

_MOST_LEAVES: Final = 64  # that are shown at once: each is listed again for every block


@final
class Tracking:
    def __init__(self, selection: Selection) -> None:
        function = selection.function
        self.blocks = [(block, selection.machine_block(block)) for block in tree_preorder(function)]
        self.slots = {address: selection.frame_slot(address).base for address in function.slots}
        self.homes: dict[Local, i64] = {}  # of the variables that live in the frame
        self.registers: dict[Value, i64] = {}  # virtual; 0 for a bound value that has none
        self.phi_registers: set[i64] = set()
        self.segments: dict[i64, vec[i64]] = {}
        # By a step's order: what changes as it begins. A block's first has all that is known.
        self.changes: list[list[tuple[Local, Location]] | None] = []
        self.block_starts = vec[i64]()
        for block, _ in self.blocks:
            for phi in block.phis:
                self.phi_registers.add(selection.existing_register(phi))
            for local, value in all_bindings(block):
                self.note_binding(selection, local, holder(value))

    def note_binding(self, selection: Selection, local: Local, value: Value) -> None:
        if value in self.slots and local.variable.indirections:
            self.homes[local] = self.slots[value]
        elif not value.has(ops.LEAF) and value not in self.registers:
            self.registers[value] = selection.existing_register(value)

    def note_ranges(self, liveness: Liveness) -> None:
        """Before coalescing, after which a range also covers other values."""
        for number in self.registers.values():
            if number and number not in self.segments:
                live = liveness.range_of(number)
                self.segments[number] = _while_whole(liveness, live, number in self.phi_registers)

    def note_places(self, liveness: Liveness) -> None:
        moves: list[list[tuple[i64, i64]] | None] = [None] * len(liveness.steps)
        for number, segments in self.segments.items():
            for index in range(0, len(segments), 2):
                _list_moves(liveness, number, segments[index], segments[index + 1], moves)
        for order, step in enumerate(liveness.steps):
            step.order = order
            self.block_starts = append(self.block_starts, liveness.block_of[order].start >> 1)
        self.changes = [None] * len(liveness.steps)
        walk = _Walk(self, liveness, moves)
        for block, twin in self.blocks:
            walk.visit(block, twin)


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


def _list_moves(
    liveness: Liveness, number: i64, start: i64, end: i64, moves: list[list[tuple[i64, i64]] | None]
) -> None:
    """Note each step that finds the register in a new place, and the first of each block."""
    live = liveness.range_of(number)
    order, limit = (start + 1) >> 1, (end + 1) >> 1
    if end & 1 and liveness.steps[end >> 1].kind == CALL:
        limit -= 1  # a debugger looks into a call while the callee has its registers
    stretches, index = live.stretches, 0
    if stretches is not None and order < limit:
        index = bisect_right(stretches, 2 * order, key=_start_of) - 1
    place: i64 = STACK
    while order < limit:
        block = liveness.block_of[order]
        new_place, following = live.place, block.end >> 1
        if stretches is not None:
            while index + 1 < len(stretches) and stretches[index + 1].start <= 2 * order:
                index += 1
            new_place = stretches[index].place
            if new_place == STACK and live.slot is not None:
                new_place = live.slot.base
            following = max(order + 1, min(following, (stretches[index].end + 1) >> 1))
        if new_place != (STACK if 2 * order == block.start else place):
            _add_move(moves, order, number, new_place)
        place, order = new_place, min(following, limit)
        if order == limit and 2 * order < block.end:
            _add_move(moves, order, number, STACK)


def _add_move(moves: list[list[tuple[i64, i64]] | None], order: i64, number: i64, to: i64) -> None:
    listed = moves[order]
    if listed is None:
        moves[order] = [(number, to)]
    else:
        listed.append((number, to))


def _start_of(stretch: Stretch) -> int:
    return stretch.start


@final
class _Walk:
    """Down the dominator tree, with the bindings in force and a log to undo them by."""

    def __init__(
        self, tracking: Tracking, liveness: Liveness, moves: list[list[tuple[i64, i64]] | None]
    ) -> None:
        self.tracking = tracking
        self.steps = liveness.steps
        self.moves = moves
        self.bound: dict[Local, Value] = {}
        self.in_register: dict[i64, dict[Local, None]] = {}  # by virtual register
        self.on_leaves: dict[Local, Value] = {}
        self.log: list[tuple[Local, Value | None]] = []
        self.path: list[tuple[Block, int]] = []  # with the length of the log before each
        self.places: dict[i64, i64] = {}

    def visit(self, block: Block, twin: MachineBlock) -> None:
        while self.path and not self.path[-1][0].dominates(block):
            length = self.path.pop()[1]
            while len(self.log) > length:
                local, earlier = self.log.pop()
                self.put(local, earlier)
        self.path.append((block, len(self.log)))
        for local, value in (block.bindings or {}).items():
            self.bind(local, value)
        self.places = {}
        cursor = Cursor(block.points)
        changes: list[tuple[Local, Location]] = list(self.on_leaves.items())
        for order in range(twin.start >> 1, twin.end >> 1):
            for number, place in self.moves[order] or []:
                self.places[number] = place
                for local in self.in_register.get(number) or {}:
                    changes.append((local, None if place == STACK else place))
            passed = cursor.advance(self.steps[order].position)
            if passed is not None:
                self.pass_points(passed, changes)
            if changes:
                self.tracking.changes[order], changes = changes, []
        self.pass_points(cursor.finish(), changes)

    def pass_points(self, points: list[Point], changes: list[tuple[Local, Location]]) -> None:
        for point in points:
            local = point.local
            if local is not None and point.value is not None:
                self.bind(local, point.value)
                place = self.places.get(self.tracking.registers.get(self.bound[local], 0), STACK)
                changes.append((local, self.on_leaves.get(local) if place == STACK else place))

    def bind(self, local: Local, value: Value) -> None:
        self.log.append((local, self.bound.get(local)))
        self.put(local, holder(value))

    def put(self, local: Local, value: Value | None) -> None:
        registers, old = self.tracking.registers, self.bound.pop(local, None)
        if old is not None and old in registers:
            del self.in_register[registers[old]][local]
        self.on_leaves.pop(local, None)
        if value is None:
            return
        self.bound[local] = value
        if value in registers:
            self.in_register.setdefault(registers[value], {})[local] = None
        elif value.op != ops.UNDEF and local not in self.tracking.homes:
            if len(self.on_leaves) < _MOST_LEAVES:
                self.on_leaves[local] = value
