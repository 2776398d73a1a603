"""Which physical registers are taken at each point, and which to take next."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.asm.instructions import READ
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.machine import COPY, ONCE

_CHUNK_SHIFT: Final = 5
_CHUNK: Final = 32


@final
class _Timeline:
    """A set of registers for each point. Unions over chunks make long ranges cheap to ask about."""

    def __init__(self, masks: vec[i64]) -> None:
        self.masks = masks
        self.chunks: _Timeline | None = None
        if len(masks) > 2 * _CHUNK:
            unions = vec[i64]([0] * ((len(masks) >> _CHUNK_SHIFT) + 1))
            for point in range(len(masks)):
                unions[point >> _CHUNK_SHIFT] |= masks[point]
            self.chunks = _Timeline(unions)

    def union(self, start: i64, end: i64) -> i64:
        union: i64 = 0
        if self.chunks is not None and end - start > 2 * _CHUNK:
            first, last = (start >> _CHUNK_SHIFT) + 1, end >> _CHUNK_SHIFT
            union = self.union(start, first << _CHUNK_SHIFT) | self.chunks.union(first, last)
            start = last << _CHUNK_SHIFT
        masks = self.masks
        for point in range(start, end):
            union |= masks[point]
        return union

    def add(self, start: i64, end: i64, mask: i64) -> None:
        masks = self.masks
        for point in range(start, end):
            masks[point] |= mask
        if self.chunks is not None and start < end:
            self.chunks.add(start >> _CHUNK_SHIFT, (end - 1 >> _CHUNK_SHIFT) + 1, mask)


@final
class Registers:
    def __init__(self, liveness: Liveness, callee_saved: i64) -> None:
        self.function = liveness.function
        self.busy = _Timeline(liveness.busy)
        self.steps = liveness.steps
        self.callee_saved = callee_saved
        self.saving_cost: i64 = ONCE  # of the first use of a callee-saved register
        # For each point, registers that a range which has not had its turn would like.
        self.wished = _Timeline(vec[i64]([0] * len(liveness.busy)))

    def allowed(self, live: Range) -> i64:
        return live.virtual.allowed & ~self.function.reserved

    def unsaved(self) -> i64:
        """The callee-saved registers that the prologue would not have to save so far."""
        return self.callee_saved & ~self.function.clobbered

    def taken_in(self, stretch: Stretch) -> i64:
        taken = self.busy.union(stretch.start, stretch.end)
        step = self.steps[stretch.start >> 1]
        if stretch.role == READ and step.kind == COPY and step.operands[1].register < 63:
            # A copy to a physical register leaves the value there too, as far as its end.
            taken &= self.busy.masks[stretch.start] | ~(1 << step.operands[1].register)
        return taken

    def free_throughout(self, live: Range) -> i64:
        free = self.allowed(live)
        segments = live.segments
        for index in range(0, len(segments), 2):
            free &= ~self.busy.union(segments[index], segments[index + 1])
            if free == 0:
                break
        return free

    def take(self, number: i64, start: i64, end: i64) -> None:
        self.function.clobbered |= 1 << number
        self.busy.add(start, end, 1 << number)

    def withhold_callee_saved(self, start: i64, end: i64) -> None:
        self.busy.add(start, end, self.callee_saved)

    def take_throughout(self, live: Range, number: i64) -> None:
        live.place = number
        segments = live.segments
        for index in range(0, len(segments), 2):
            self.take(number, segments[index], segments[index + 1])

    def note_wish(self, live: Range) -> None:
        if live.wish != STACK and self.free_throughout(live) >> live.wish & 1:
            segments = live.segments
            for index in range(0, len(segments), 2):
                self.wished.add(segments[index], segments[index + 1], 1 << live.wish)

    def choose(self, live: Range, free: i64, start: i64, end: i64) -> i64:
        """The best of `free`, which is not empty, for `live` from `start` to `end`."""
        if free & ~self.unsaved():
            free &= ~self.unsaved()
        partner = live.partner
        wish, second_wish = live.wish, STACK
        if partner is not None:
            second_wish = partner.place if partner.place != STACK else partner.wish
            if live.partner_frequency > live.wish_frequency:
                wish, second_wish = second_wish, wish
        if wish != STACK and free >> wish & 1:
            return wish
        if second_wish != STACK and free >> second_wish & 1:
            return second_wish
        if free & ~self.callee_saved:
            free &= ~self.callee_saved
        unwished = free & ~self.wished.union(start, end)
        if unwished:
            free = unwished
        for number in live.virtual.bank.order:
            if free >> number & 1:
                return number
        raise AssertionError("no register is free")
