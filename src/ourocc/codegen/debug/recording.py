"""Notes lines, scopes and the places of variables as a function is emitted. It adds only labels
to the code, so `-g` never changes it.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING, final

from mypy_extensions import i64

from ourocc.asm.instructions import Label
from ourocc.asm.streamer import IS_STATEMENT, PROLOGUE_END
from ourocc.base.source import POSITION_MASK
from ourocc.codegen.debug.sections import Relocated, Span
from ourocc.codegen.debug.tracking import Tracking
from ourocc.codegen.debug.unit import DebugUnit
from ourocc.codegen.machine import FIRST_SLOT, Step
from ourocc.dwarf import constants as dw
from ourocc.dwarf.leb128 import encoded
from ourocc.ir import ops
from ourocc.ir.debug import ACTIVATION_SHIFT, Activation, Entry, SourceBlock, SourceVariable
from ourocc.ir.symbols import CODE_LABEL, THREAD_LOCAL
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.codegen.emission import Emitter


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
        own = self.function.activations[0]
        self.root = self.scope = _Scope(own, own.source.body, None)
        self.scopes: dict[i64, _Scope] = {}  # by position
        self.start = self.streamer.temporary()
        self.here: Label | None = None
        self.position: i64 = 0
        self.row = (0, 0)
        self.is_in_prologue = True
        self.places: dict[Value, i64] = {}
        self.history: dict[Value, list[tuple[i64, Span]]] = {}

    def begin(self) -> None:
        self.streamer.define(self.start)
        self.add_row(self.function.symbol.position, IS_STATEMENT)

    def label(self) -> Label:
        if self.here is None:
            self.here = self.streamer.temporary()
            self.streamer.define(self.here)
        return self.here

    def note(self, step: Step, is_shared: bool) -> None:
        """Call just before the step's code."""
        self.here = None
        position = step.position
        if position & POSITION_MASK and position != self.position:
            self.position = position
            scope = self.scope_at(position)
            ends_prologue = self.is_in_prologue and position != self.function.symbol.position
            if ends_prologue or scope.activation is not self.scope.activation:
                self.row = (0, 0)
            self.is_in_prologue = self.is_in_prologue and not ends_prologue
            self.enter(scope)
            self.add_row(position, IS_STATEMENT | PROLOGUE_END if ends_prologue else IS_STATEMENT)
        if self.tracking.before:
            self.move_to({} if is_shared else self.tracking.before.get(step) or {})

    def forget_places(self) -> None:
        """Call before code that no step describes, such as an epilogue."""
        self.here = None
        self.move_to({})

    def add_row(self, position: i64, flags: i64) -> None:
        location = self.unit.sources.locate(position & POSITION_MASK)
        row = (self.unit.file_number(location.path), max(location.line, 0))
        if row != self.row:
            self.row = row
            self.streamer.source_line(row[0], row[1], location.column, flags)

    def scope_at(self, position: i64) -> _Scope:
        scope = self.scopes.get(position)
        if scope is None:
            activation = self.function.activations[position >> ACTIVATION_SHIFT]
            scope = self.root
            if activation is not scope.activation:
                caller = self.scope_at(activation.call_position)
                scope = caller.inner(activation, activation, activation.source.body)
            in_file = self.unit.sources.outermost_use(position & POSITION_MASK)
            block = _block_around(scope.block.children, in_file)
            while block is not None:
                scope = scope.inner(block, activation, block)
                block = _block_around(block.children, in_file)
            self.scopes[position] = scope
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

    def move_to(self, places: dict[Value, i64]) -> None:
        if places != self.places:
            for value, place in self.places.items():
                if value not in places or places[value] != place:
                    self.history[value][-1][1].end = self.label()
            for value, place in places.items():
                if value not in self.places or self.places[value] != place:
                    self.history.setdefault(value, []).append(
                        (place, Span(self.start, self.label()))
                    )
            self.places = places

    # The entries

    def end(self) -> None:
        self.forget_places()
        self.enter(self.root)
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
            if variable in activation.values:
                self.add_location(child, variable, activation.values[variable])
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

    def add_location(self, entry: Entry, variable: SourceVariable, value: Value) -> None:
        loads = variable.indirections
        then = bytes([dw.OP_DEREF]) * (loads - 1) if loads else bytes([dw.OP_STACK_VALUE])
        if value in self.tracking.slots:
            entry.add(dw.AT_LOCATION, self.in_frame(self.tracking.slots[value]) + then)
        elif value.op == ops.CONST and not loads:
            size = value.type.size
            content = (value.number & value.type.mask).to_bytes(size, "little")
            if size != 10:  # whose size in memory is the target's
                entry.add(dw.AT_LOCATION, bytes([dw.OP_IMPLICIT_VALUE, size]) + content)
        elif value.op == ops.GLOBAL:
            if value.symbol.is_defined() and not value.symbol.has(THREAD_LOCAL | CODE_LABEL):
                entry.add(dw.AT_LOCATION, self.unit.address_of(value.symbol, then))
        elif value in self.history:
            spans: list[Span] = []
            for place, span in self.history[value]:
                spans.append(Span(span.base, span.start, self.expression(place, loads)))
                spans[-1].end = span.end
            entry.add(dw.AT_LOCATION, self.unit.sections.locations(spans))

    def expression(self, place: i64, loads: i64) -> bytes:
        """The location of a variable that `loads` loads lead to, from the value in `place`."""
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
