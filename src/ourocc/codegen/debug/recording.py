"""Notes lines, scopes and the places of variables as a function is emitted. It adds only labels
to the code, so `-g` never changes it.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import REGISTER, Label
from ourocc.asm.streamer import IS_STATEMENT, PROLOGUE_END
from ourocc.base.source import POSITION_MASK
from ourocc.codegen.debug.sections import Relocated, Span
from ourocc.codegen.debug.tracking import Location, Tracking
from ourocc.codegen.debug.unit import DebugUnit
from ourocc.codegen.machine import COPY, FIRST_SLOT, JUMP, MachineBlock, Step
from ourocc.dwarf import constants as dw
from ourocc.dwarf.leb128 import encoded
from ourocc.ir import ops
from ourocc.ir.bindings import activation_at
from ourocc.ir.debug import Activation, Entry, Local, SourceBlock, SourceVariable
from ourocc.ir.symbols import CODE_LABEL, THREAD_LOCAL
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.codegen.emission import Emitter

_IN_REGISTER: Final = [bytes([dw.OP_REG0 + number]) for number in range(32)]


@final
class _Scope:
    """One activation's instance of a source block."""

    def __init__(self, activation: Activation, block: SourceBlock, parent: _Scope | None) -> None:
        self.activation = activation
        self.block = block
        self.path: list[_Scope] = [self] if parent is None else [*parent.path, self]
        self.children: dict[object, _Scope] = {}
        self.spans: list[Span] = []

    def inner(self, key: object, activation: Activation, block: SourceBlock) -> _Scope:
        if key not in self.children:
            self.children[key] = _Scope(activation, block, self)
        return self.children[key]


@final
class Recorder:
    def __init__(self, unit: DebugUnit, tracking: Tracking, emitter: Emitter) -> None:
        self.unit = unit
        self.tracking = tracking
        self.emitter = emitter
        self.streamer = emitter.streamer
        self.function = emitter.function.source
        own = self.function.points[0].activation
        self.root = self.scope = _Scope(own, own.source.body, None)
        self.scopes: dict[tuple[Activation, i64], _Scope] = {}  # by position in the source
        self.start = self.streamer.temporary()
        self.here: Label | None = None
        self.position: i64 = 0
        self.row = (0, 0)
        self.is_in_prologue = True
        self.block: MachineBlock | None = None
        self.order: i64 = -1  # of the step that `known` is for
        self.known: dict[Local, Location] = {}
        self.shown: dict[Local, Location] = {}  # in a span that is still open
        self.is_hiding = True
        self.history: dict[Local, list[tuple[Location, Span]]] = {}
        self.locals: dict[tuple[Activation, SourceVariable], Local] = {}

    def begin(self) -> None:
        self.streamer.define(self.start)
        self.add_row(self.function.symbol.position, IS_STATEMENT)

    def label(self) -> Label:
        if self.here is None:
            self.here = self.streamer.temporary()
            self.streamer.define(self.here)
        return self.here

    def note(self, step: Step, block: MachineBlock) -> None:
        """Call just before the step's code."""
        self.here = None
        position = step.position & POSITION_MASK
        activation = activation_at(self.function, step.position)
        if position and (position != self.position or activation is not self.scope.activation):
            self.position = position
            scope = self.scope_at(step.position)
            ends_prologue = self.is_in_prologue and position != self.function.symbol.position
            if ends_prologue or scope.activation is not self.scope.activation:
                self.row = (0, 0)
            self.is_in_prologue = self.is_in_prologue and not ends_prologue
            self.enter(scope)
            self.add_row(position, IS_STATEMENT | PROLOGUE_END if ends_prologue else IS_STATEMENT)
        # Moves for an edge go before its jump, and liveness has not seen them.
        is_after_moves = step.kind == JUMP and self.is_hiding and block is self.block
        if step.order and not block.is_shared and not is_after_moves:
            self.block = block
            self.follow(step.order)
        elif block is self.block and not self.is_hiding:
            self.allow_for(step)
        else:
            self.hide_all()

    def forget_places(self) -> None:
        """Call before code that no step describes, such as an epilogue."""
        self.here = None
        self.hide_all()

    def add_row(self, position: i64, flags: i64) -> None:
        location = self.unit.sources.locate(position & POSITION_MASK)
        row = (self.unit.file_number(location.path), max(location.line, 0))
        if row != self.row:
            self.row = row
            self.streamer.source_line(row[0], row[1], location.column, flags)

    def scope_at(self, position: i64) -> _Scope:
        activation = activation_at(self.function, position)
        scope = self.scopes.get((activation, position & POSITION_MASK))
        if scope is None:
            scope = self.root
            if activation is not scope.activation:
                caller = self.scope_at(activation.call_position)
                scope = caller.inner(activation, activation, activation.source.body)
            in_file = self.unit.sources.outermost_use(position & POSITION_MASK)
            block = _block_around(scope.block.children, in_file)
            while block is not None:
                scope = scope.inner(block, activation, block)
                block = _block_around(block.children, in_file)
            self.scopes[activation, position & POSITION_MASK] = scope
        return scope

    def enter(self, scope: _Scope) -> None:
        if scope is not self.scope:
            old, new = self.scope.path, scope.path
            shared = 1
            while shared < min(len(old), len(new)) and old[shared] is new[shared]:
                shared += 1
            for left in old[shared:]:
                left.spans[-1].end = self.label()
            for entered in new[shared:]:
                entered.spans.append(Span(self.start, self.label()))
            self.scope = scope

    def follow(self, order: i64) -> None:
        """Show the variables where they are as this step begins."""
        first = self.tracking.block_starts[order]
        is_afresh = not first <= self.order <= order
        if is_afresh:
            self.known, self.order = {}, first - 1
        touched: list[Local] = []
        for index in range(self.order + 1, order + 1):
            for local, location in self.tracking.changes[index] or []:
                touched.append(local)
                if location is None:
                    self.known.pop(local, None)
                else:
                    self.known[local] = location
        if is_afresh or self.is_hiding:
            touched = [*self.shown, *self.known]
        self.order, self.is_hiding = order, False
        for local in touched:
            self.show(local, self.known.get(local))

    def allow_for(self, added: Step) -> None:
        """It is a move that allocation made, or took the place of some steps."""
        if added.kind != COPY or added.position:
            self.hide_all()
            return
        following = self.tracking.changes[min(self.order + 1, len(self.tracking.changes) - 1)]
        gone = [local for local, location in following or [] if location is None]
        if added.operands[1].kind == REGISTER:
            written = added.operands[1].register
            gone += [key for key, at in self.known.items() if isinstance(at, int) and at == written]
        for local in gone:
            self.known.pop(local, None)
            self.show(local, None)

    def hide_all(self) -> None:
        self.is_hiding = True
        for local in list(self.shown):
            self.show(local, None)

    def show(self, local: Local, location: Location) -> None:
        old = self.shown.get(local)
        if old is not location and not (isinstance(old, int) and old == location):
            if old is not None:
                del self.shown[local]
                self.history[local][-1][1].end = self.label()
            if location is not None:
                self.shown[local] = location
                span = Span(self.start, self.label())
                self.history.setdefault(local, []).append((location, span))

    # The entries

    def end(self) -> None:
        self.forget_places()
        self.enter(self.root)
        for local in [*self.history, *self.tracking.homes]:
            self.locals[local.activation, local.variable] = local
        unit = self.unit
        whole = Span(self.start, self.start)
        whole.end = self.label()
        unit.functions.append(whole)
        source = self.root.activation.source
        entry = source.entry
        if source.is_inlined:
            entry = Entry(dw.TAG_SUBPROGRAM).add(dw.AT_ABSTRACT_ORIGIN, unit.abstract_entry(source))
        unit.entry.children.append(entry)
        self.add_extent(entry, [whole])
        entry.add(dw.AT_FRAME_BASE, bytes([dw.OP_CALL_FRAME_CFA]))
        self.fill(entry, self.root)

    def add_extent(self, entry: Entry, spans: list[Span]) -> None:
        if len(spans) > 1:
            entry.add(dw.AT_RANGES, self.unit.sections.ranges(spans))
            return
        span = spans[0]
        entry.add(dw.AT_LOW_PC, Relocated(dw.FORM_ADDR, self.unit.target.word.size, span.start))
        entry.add(dw.AT_HIGH_PC, Relocated(dw.FORM_DATA4, 4, span.end, span.start))

    def fill(self, entry: Entry, scope: _Scope) -> None:
        unit, activation = self.unit, scope.activation
        for variable in scope.block.variables:
            if activation.source.is_inlined:
                child = entry.child(variable.entry.tag).add(dw.AT_ABSTRACT_ORIGIN, variable.entry)
            else:
                child = unit.with_static_location(variable)
                entry.children.append(child)
            if (activation, variable) in self.locals:
                self.add_location(child, self.locals[activation, variable])
        for inner in scope.children.values():
            if not inner.spans:
                continue
            child = entry.child(dw.TAG_LEXICAL_BLOCK)
            if inner.activation is not activation:
                child.tag = dw.TAG_INLINED_SUBROUTINE
                child.add(dw.AT_ABSTRACT_ORIGIN, unit.abstract_entry(inner.activation.source))
                position = inner.activation.call_position
                unit.add_position(child, position, dw.AT_CALL_FILE, dw.AT_CALL_LINE)
            self.add_extent(child, inner.spans)
            self.fill(child, inner)
        scope.path = []

    def add_location(self, entry: Entry, local: Local) -> None:
        loads = local.variable.indirections
        then = bytes([dw.OP_DEREF]) * (loads - 1) if loads else bytes([dw.OP_STACK_VALUE])
        if local in self.tracking.homes:
            entry.add(dw.AT_LOCATION, self.in_frame(self.tracking.homes[local]) + then)
            return
        spans: list[Span] = []
        for location, span in self.history[local]:
            if isinstance(location, int):
                span.expression = self.expression(location, loads)
            elif location is not None:
                self.describe_leaf(span, location, then)
            if span.expression:
                spans.append(span)
        if spans:
            entry.add(dw.AT_LOCATION, self.unit.sections.locations(spans))

    def describe_leaf(self, span: Span, leaf: Value, then: bytes) -> None:
        size = leaf.type.size
        if leaf in self.tracking.slots:
            span.expression = self.in_frame(self.tracking.slots[leaf]) + then
        elif leaf.op == ops.GLOBAL:
            if leaf.symbol.is_defined() and not leaf.symbol.has(THREAD_LOCAL | CODE_LABEL):
                if self.function.module.symbols.get(leaf.symbol.name) is leaf.symbol:
                    span.address, span.expression = self.unit.output.label(leaf.symbol), then
        elif leaf.op == ops.CONST and then == bytes([dw.OP_STACK_VALUE]):
            size = 16 if size == 10 else size  # a long double has padding
            content = (leaf.number & leaf.type.mask).to_bytes(size, "little")
            span.expression = bytes([dw.OP_IMPLICIT_VALUE, size]) + content

    def expression(self, place: i64, loads: i64) -> bytes:
        """The location of a variable that `loads` loads lead to, from the value in `place`."""
        if loads == 0 and place >= 0 and self.unit.target.dwarf_number(place) < 32:
            return _IN_REGISTER[self.unit.target.dwarf_number(place)]
        if place <= FIRST_SLOT:
            return self.in_frame(place) + bytes([dw.OP_DEREF]) * loads
        number = encoded(self.unit.target.dwarf_number(place), False)
        if loads == 0:
            return bytes([dw.OP_REGX]) + number
        return bytes([dw.OP_BREGX]) + number + b"\0" + bytes([dw.OP_DEREF]) * (loads - 1)

    def in_frame(self, base: i64) -> bytes:
        offset = self.emitter.frame_offset(self.emitter.function.slot_at(base))
        return bytes([dw.OP_FBREG]) + encoded(offset, True)


def _block_around(blocks: list[SourceBlock], position: i64) -> SourceBlock | None:
    index = bisect_right(blocks, position, key=_start_of) - 1
    return blocks[index] if index >= 0 and position <= blocks[index].end else None


def _start_of(block: SourceBlock) -> int:
    return block.start
