"""Where each variable is at each step of allocated code, and what each call is passed.

One walk down the dominator tree has both the bindings in force and the contents of the registers.
It takes no back edge: a loop keeps only what none of its steps overwrites. So no place can be
thought to hold a value from an earlier trip.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.codegen.debug.contents import Contents, Writes
from ourocc.codegen.debug.locations import Locator
from ourocc.codegen.debug.scopes import Followed, Scope, Scopes
from ourocc.codegen.debug.sections import Location
from ourocc.codegen.debug.tracking import Tracking
from ourocc.codegen.debug.unit import DebugUnit
from ourocc.codegen.machine import CALL, LEAVE, MachineBlock, MachineLoop, Step
from ourocc.dwarf import constants as dw
from ourocc.dwarf.leb128 import encoded
from ourocc.ir import ops
from ourocc.ir.bindings import DEEPEST_FORMULA, Cursor
from ourocc.ir.debug import Local, Point
from ourocc.ir.dominators import tree_preorder
from ourocc.ir.symbols import Symbol
from ourocc.ir.values import Block, Value

if TYPE_CHECKING:
    from ourocc.codegen.emission import Emitter

_MOST_VISIBLE: Final = 256  # in one block: each is looked for again in every block
_REBOUND: Final = 1 << 62  # no value has this bit


@final
class Call:
    """What its caller can still tell of a call, while the callee runs."""

    def __init__(self, callee: Symbol | None, target: Location | None) -> None:
        self.callee = callee
        self.target = target
        self.arguments: list[tuple[bytes, Location]] = []  # a register, and what it was given


@final
class Timetable:
    """Making one gives each step its `order`."""

    def __init__(self, tracking: Tracking, unit: DebugUnit, emitter: Emitter) -> None:
        selection = self.selection = tracking.selection
        self.tracking = tracking
        self.contents = Contents()
        self.locator = Locator(selection, unit, emitter, self.contents)
        for followed, (slot, loads) in tracking.homes.items():
            followed.home = self.locator.locate(slot, loads)
        self.scopes = Scopes(selection.function, unit.sources, tracking.followed)
        # By order: what changes as the step begins. A block's first has all that is known.
        self.changes: list[list[tuple[Followed, Location | None]] | None] = [None]
        self.block_starts = vec[i64]([0])
        self.calls: dict[i64, Call] = {}
        self.bound: dict[Local, Value] = {}
        self.log: list[tuple[Local, Value | None]] = []  # to undo that by
        self.path: list[tuple[Block, int]] = []  # with the length of the log before each
        self.scope = self.scopes.root  # of the latest step
        self.visible: list[Followed] = []
        self.rebound: list[Followed] = []
        self.stamp: i64 = 0
        self.exits: dict[MachineBlock, vec[i64]] = {}
        self.loop_writes: dict[MachineLoop, Writes] = {}
        self.on_leaving = Writes()
        self.on_leaving.registers, self.on_leaving.slots = emitter.saved, -1
        if selection.settings.zeroed_registers != "skip":
            self.on_leaving.registers = -1
        if selection.calls or any([each.home is None for each in tracking.followed.values()]):
            self.walk()
        else:
            self.changes = []

    def walk(self) -> None:
        selection = self.selection
        self.find_loop_writes()
        for block in tree_preorder(selection.function):
            twin = selection.machine_block(block)
            self.enter(block, twin)
            self.visit(block, twin)
            for edge in twin.outgoing:
                while edge.target.index >= len(selection.function.blocks):  # it is on an edge
                    self.contents.restore(self.exits[edge.source])
                    self.pass_through(edge.target)
                    edge = edge.target.outgoing[0]

    def find_loop_writes(self) -> None:
        machine = self.selection.machine
        self.loop_writes = {loop: Writes() for loop in machine.loops}
        for block in machine.blocks:
            if block.loop is not None:
                writes = self.loop_writes[block.loop]
                for step in block.steps:
                    writes.add(step)
        for loop in reversed(machine.loops):
            if loop.parent is not None:
                self.loop_writes[loop.parent].absorb(self.loop_writes[loop])

    # Contents

    def gather(self, block: Block, twin: MachineBlock) -> None:
        """What all the ways in have in common."""
        contents, is_first = self.contents, True
        contents.count = 0
        for held in [] if twin.incoming else self.tracking.on_entry:
            contents.add(held)
        for edge in twin.incoming:
            if edge.source in self.exits:
                if is_first:
                    contents.restore(self.exits[edge.source])
                else:
                    contents.keep_shared_with(self.exits[edge.source])
                is_first = False
        waiting = [edge.source for edge in twin.incoming if edge.source not in self.exits]
        if waiting:
            loop = twin.loop
            is_header = block.loop is not None and block.loop.header is block
            if is_header and loop is not None and all([_is_inside(each, loop) for each in waiting]):
                contents.remove(self.loop_writes[loop])
            else:
                contents.count = 0
        self.learn(twin.start >> 1)

    def learn(self, order: i64) -> None:
        holdings = self.tracking.holdings[order]
        if holdings is not None:
            for held in holdings:
                self.contents.add(held)

    def pass_through(self, block: MachineBlock) -> None:
        """One with no place in the source, where no variable is shown."""
        for step in block.steps:
            self.contents.run(step)
            step.order = 0
        self.exits[block] = self.contents.saved()

    # Bindings

    def enter(self, block: Block, twin: MachineBlock) -> None:
        while self.path and not self.path[-1][0].dominates(block):
            length = self.path.pop()[1]
            while len(self.log) > length:
                local, earlier = self.log.pop()
                if earlier is None:
                    del self.bound[local]
                else:
                    self.bound[local] = earlier
        self.path.append((block, len(self.log)))
        self.stamp += 1
        self.visible.clear()
        if block.bindings is not None:
            for local, value in block.bindings.items():
                self.bind(local, value)
        self.gather(block, twin)

    def bind(self, local: Local, value: Value) -> None:
        self.log.append((local, self.bound.get(local)))
        self.bound[local] = value
        followed = self.tracking.owners[local]
        if followed.stamp == self.stamp:
            self.rebound.append(followed)

    def pass_points(self, points: list[Point]) -> None:
        for point in points:
            if point.local is not None and point.value is not None:
                self.bind(point.local, point.value)

    def see(self, innermost: Scope) -> None:
        """From here to the end of the block, follow the variables of these scopes."""
        for scope in reversed(innermost.path):
            if scope.stamp == self.stamp:
                return
            scope.stamp = self.stamp
            for followed in scope.moving:
                if len(self.visible) == _MOST_VISIBLE:
                    return
                followed.stamp, followed.location = self.stamp, None
                self.visible.append(followed)
                self.rebound.append(followed)

    # Steps

    def visit(self, block: Block, twin: MachineBlock) -> None:
        contents, cursor = self.contents, Cursor(block.points)
        first: i64 = len(self.changes)
        position: i64 = 0
        self.rebound.clear()
        self.see(self.scopes.root)
        for step in twin.steps:
            if step.order:
                self.learn(step.order)
            step.order = len(self.changes)
            if step.position and step.position != position:
                position = step.position
                passed = cursor.advance(position)
                if passed is not None:
                    self.pass_points(passed)
                self.scope = self.scopes.at(position)
                self.see(self.scope)
            is_long = step.kind == CALL or step.kind == LEAVE
            if is_long:
                self.run_call(step)
            self.changes.append(self.update() if self.rebound or contents.changed else None)
            self.block_starts = append(self.block_starts, first)
            if not is_long:
                contents.run(step)
        self.pass_points(cursor.finish())
        self.exits[twin] = contents.saved()

    def run_call(self, step: Step) -> None:
        """A debugger looks into a call or an epilogue when its registers are already spoilt."""
        contents = self.contents
        contents.run(step)
        if step.kind == LEAVE or self.selection.function.returns_twice:
            contents.remove(self.on_leaving)
        if step.kind == LEAVE and step.operands:
            contents.count, contents.changed = 0, -1
        call = self.selection.calls.get(step)
        if call is not None:
            self.calls[step.order] = self.describe(call)

    def describe(self, call: Value) -> Call:
        locator, callee, placement = self.locator, call.args[0], call.site.placement
        assert placement is not None
        locator.is_inlined = self.scope.activation is not self.scopes.root.activation
        if callee.op == ops.GLOBAL:
            described = Call(callee.symbol, None)
        else:
            described = Call(None, locator.formula(callee, DEEPEST_FORMULA))
        for index, place in enumerate(placement.arguments):
            if place.register >= 0 and place.type.is_integer:
                given = locator.formula(call.args[index + 1], DEEPEST_FORMULA)
                if given is not None:
                    described.arguments.append((locator.in_place(place.register).expression, given))
        return described

    def update(self) -> list[tuple[Followed, Location | None]] | None:
        changed, self.contents.changed = self.contents.changed, 0
        for followed in self.rebound:
            followed.consulted, changed = -1, changed | _REBOUND
        self.rebound.clear()
        changes: list[tuple[Followed, Location | None]] | None = None
        for followed in self.visible:
            if followed.consulted & changed:
                self.locator.consulted, self.locator.is_inlined = 0, followed.is_inlined
                location, old = self.locate(followed), followed.location
                followed.consulted = self.locator.consulted
                if location is not old and (location is None or not location.is_same(old)):
                    followed.location = location
                    if changes is None:
                        changes = []
                    changes.append((followed, location))
        return changes

    def locate(self, followed: Followed) -> Location | None:
        if followed.pieces:
            return self.locate_pieces(followed.pieces)
        value = None if followed.whole is None else self.bound.get(followed.whole)
        if followed.whole is None or value is None or value.op == ops.UNDEF:
            return None
        return self.locator.locate(value, followed.whole.variable.indirections)

    def locate_pieces(self, pieces: list[Local]) -> Location | None:
        """Only the first can have an address in it."""
        whole: Location | None = None
        end = 0
        for piece in sorted(pieces, key=_offset_of):
            value, variable = self.bound.get(piece), piece.variable
            found = None if value is None else self.locator.locate(value, 0)
            if found is not None and (found.address is None or variable.offset == 0):
                if variable.offset > end:
                    whole = (whole or Location(b"")).then(_piece(variable.offset - end))
                whole = found if whole is None else whole.then(found.expression)
                whole, end = whole.then(_piece(variable.size)), variable.offset + variable.size
        if whole is not None and pieces[0].variable.whole_size > end:
            return whole.then(_piece(pieces[0].variable.whole_size - end))
        return whole


def _piece(size: int) -> bytes:
    return bytes([dw.OP_PIECE]) + encoded(size, False)


def _offset_of(piece: Local) -> int:
    return piece.variable.offset


def _is_inside(block: MachineBlock, loop: MachineLoop) -> bool:
    around = block.loop
    while around is not None and around is not loop:
        around = around.parent
    return around is loop
