"""Notes lines, scopes, calls and the places of variables as a function is emitted. It adds only
labels to the code, so `-g` never changes it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from mypy_extensions import i64

from ourocc.asm.instructions import Label
from ourocc.asm.streamer import IS_STATEMENT, PROLOGUE_END
from ourocc.base.source import POSITION_MASK
from ourocc.codegen.debug.scopes import Followed, Scope
from ourocc.codegen.debug.sections import Location, Relocated, Span
from ourocc.codegen.debug.timetable import Timetable
from ourocc.codegen.debug.tracking import Tracking
from ourocc.codegen.debug.unit import DebugUnit
from ourocc.codegen.machine import LEAVE, MachineBlock, Step
from ourocc.dwarf import constants as dw
from ourocc.ir.bindings import activation_at
from ourocc.ir.debug import Entry

if TYPE_CHECKING:
    from ourocc.codegen.emission import Emitter


@final
class Recorder:
    def __init__(self, unit: DebugUnit, tracking: Tracking, emitter: Emitter) -> None:
        self.unit = unit
        self.timetable = Timetable(tracking, unit, emitter)
        self.scopes = self.timetable.scopes
        self.streamer = emitter.streamer
        self.function = emitter.function.source
        self.scope = self.scopes.root
        self.start = self.streamer.temporary()
        self.here: Label | None = None
        self.position: i64 = 0
        self.row = (0, 0)
        self.is_in_prologue = True
        self.order: i64 = -1  # of the step that `known` is for
        self.known: dict[Followed, Location] = {}
        self.shown: dict[Followed, Location] = {}  # in a span that is still open
        self.is_hiding = True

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
            scope = self.scopes.at(step.position)
            ends_prologue = self.is_in_prologue and position != self.function.symbol.position
            if ends_prologue or scope.activation is not self.scope.activation:
                self.row = (0, 0)
            self.is_in_prologue = self.is_in_prologue and not ends_prologue
            self.enter(scope)
            self.add_row(position, IS_STATEMENT | PROLOGUE_END if ends_prologue else IS_STATEMENT)
        self.follow(0 if block.is_shared else step.order)

    def note_prologue(self, block: MachineBlock) -> None:
        """It leaves the registers as they are."""
        self.here = None
        starts, order = self.timetable.block_starts, block.steps[0].order
        self.follow(starts[order] if order < len(starts) else 0)

    def note_return_from(self, step: Step, block: MachineBlock) -> None:
        """Call just after a call's code, or that of a tail call."""
        call = self.timetable.calls.get(step.order)
        if call is None or block.is_shared:
            return
        self.here = None
        unit, dialect = self.unit, self.unit.dialect
        after = Relocated(dw.FORM_ADDR, unit.target.word.size, self.label())
        site = Entry(dialect.call_site).add(dialect.return_pc, after)
        if step.kind == LEAVE:
            site.add(dialect.tail_call, True)
        if call.callee is not None:
            unit.calls.append((site, call.callee))
        elif call.target is not None:
            site.add(dialect.target, call.target)
        for register, given in call.arguments:
            site.child(dialect.parameter).add(dw.AT_LOCATION, register).add(dialect.value, given)
        self.scope.calls.append(site)

    def add_row(self, position: i64, flags: i64) -> None:
        location = self.unit.sources.locate(position & POSITION_MASK)
        row = (self.unit.file_number(location.path), max(location.line, 0))
        if row != self.row:
            self.row = row
            self.streamer.source_line(row[0], row[1], location.column, flags)

    def enter(self, scope: Scope) -> None:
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
        """Show the variables where they are as this step begins; or for 0, nowhere."""
        timetable = self.timetable
        if order == 0 or not timetable.changes:
            self.is_hiding = True
            while self.shown:
                self.show(next(iter(self.shown)), None)
            return
        first = timetable.block_starts[order]
        is_afresh = not first <= self.order <= order
        if is_afresh:
            self.known, self.order = {}, first - 1
        touched: list[Followed] = []
        for index in range(self.order + 1, order + 1):
            changes = timetable.changes[index]
            if changes is not None:
                for followed, location in changes:
                    touched.append(followed)
                    if location is None:
                        self.known.pop(followed, None)
                    else:
                        self.known[followed] = location
        if is_afresh or self.is_hiding:
            touched = [*self.shown, *self.known]
        self.order, self.is_hiding = order, False
        for followed in touched:
            self.show(followed, self.known.get(followed))

    def show(self, followed: Followed, location: Location | None) -> None:
        old = self.shown.get(followed)
        if old is not location and (location is None or not location.is_same(old)):
            if old is not None:
                del self.shown[followed]
                followed.spans[-1].end = self.label()
            if location is not None:
                self.shown[followed] = location
                followed.spans.append(Span(self.start, self.label(), location))

    # The entries

    def end(self) -> None:
        self.here = None
        self.follow(0)
        unit, root = self.unit, self.scopes.root
        self.enter(root)
        whole = Span(self.start, self.start)
        whole.end = self.label()
        root.spans.append(whole)
        unit.functions.append(whole)
        source = root.activation.source
        entry = source.entry
        if source.is_inlined:
            entry = Entry(dw.TAG_SUBPROGRAM).add(dw.AT_ABSTRACT_ORIGIN, unit.abstract_entry(source))
        unit.entry.children.append(entry)
        unit.callees[self.function.symbol] = entry
        self.add_extent(entry, root.spans)
        entry.add(dw.AT_FRAME_BASE, bytes([dw.OP_CALL_FRAME_CFA]))
        entry.add(unit.dialect.all_tail_calls, True)
        self.fill(entry, root)
        self.scopes.discard()

    def add_extent(self, entry: Entry, spans: list[Span]) -> None:
        if len(spans) > 1:
            entry.add(dw.AT_RANGES, self.unit.sections.ranges(spans))
            return
        span, word = spans[0], self.unit.target.word.size
        entry.add(dw.AT_LOW_PC, Relocated(dw.FORM_ADDR, word, span.start))
        sections = self.unit.sections
        if sections.version >= 4 and (
            sections.addresses is None or sections.streamer.can_measure_code()
        ):
            entry.add(dw.AT_HIGH_PC, Relocated(dw.FORM_DATA4, 4, span.end, span.start))
        else:
            entry.add(dw.AT_HIGH_PC, Relocated(dw.FORM_ADDR, word, span.end))

    def fill(self, entry: Entry, scope: Scope) -> None:
        unit, activation = self.unit, scope.activation
        for variable in scope.block.variables:
            followed = self.scopes.followed.get((activation, variable))
            if variable.is_length:
                if followed is not None:
                    unit.lengths.setdefault(variable, []).extend(self.spans_of(followed, scope))
                continue
            if activation.source.is_inlined:
                child = entry.child(variable.entry.tag).add(dw.AT_ABSTRACT_ORIGIN, variable.entry)
            else:
                child = unit.with_static_location(variable)
                entry.children.append(child)
            if followed is not None and followed.home is not None:
                child.add(dw.AT_LOCATION, followed.home)
            elif followed is not None and followed.spans:
                child.add(dw.AT_LOCATION, followed.spans)
        entry.children += scope.calls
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

    def spans_of(self, followed: Followed, scope: Scope) -> list[Span]:
        if followed.home is None:
            return followed.spans
        spans = [Span(self.start, each.start, followed.home) for each in scope.spans]
        for span, each in zip(spans, scope.spans, strict=True):
            span.end = each.end
        return spans
