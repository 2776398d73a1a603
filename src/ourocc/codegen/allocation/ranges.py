"""Live ranges: where each virtual register holds a value, and which steps mention it."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64, mypyc_attr

from ourocc.asm.instructions import READ, REGISTER, WRITE
from ourocc.codegen.machine import (
    FIRST_VIRTUAL,
    NOTHING,
    FrameSlot,
    MachineBlock,
    MachineFunction,
    Step,
    Virtual,
    pseudo,
)

STACK: Final = -1  # the place of a value that is in no register


@final
@mypyc_attr(acyclic=True)
class Stretch:
    """A part of a split range that has one place: a mention, or a gap, within one block."""

    def __init__(self, start: i64, end: i64, block: MachineBlock, role: i64) -> None:
        self.start = start
        self.end = end
        self.block = block
        self.role = role  # 0 for a gap
        self.place: i64 = STACK
        self.taken: i64 = 0  # registers that others hold somewhere in it
        self.is_stored = False  # the slot holds the value as it ends


@final
@mypyc_attr(acyclic=True)
class Range:
    def __init__(self, virtual: Virtual, number: i64) -> None:
        self.virtual = virtual
        self.number = number
        self.segments = vec[i64]()  # start, end, start, end, ... ascending
        self.mentions = vec[i64]()  # step << 2 | role, ascending, one for a step
        self.batches = vec[vec[i64]]()  # segments absorbed since `settle`; the longest first
        self.merged_into: Range | None = None
        self.benefit: i64 = 0  # the summed frequency of its mentions
        self.write_frequency: i64 = 0
        self.wish: i64 = STACK  # a physical register that it is copied to or from
        self.wish_frequency: i64 = 0
        self.partner: Range | None = None  # likewise a range that it could not merge with
        self.partner_frequency: i64 = 0
        self.place: i64 = STACK  # its register; if it is split, the main one
        self.stretches: list[Stretch] | None = None  # if it is split
        self.slot: FrameSlot | None = None

    def cover(self, start: i64, end: i64) -> None:
        """Add a segment at or after the others."""
        count = len(self.segments)
        if count and self.segments[count - 1] >= start:
            self.segments[count - 1] = end
        else:
            self.segments = append(append(self.segments, start), end)

    def meets(self, other: Range) -> bool:
        """Whether the two share a point."""
        for batch in other.batches:
            if self._meets_segments(batch):
                return True
        return self._meets_segments(other.segments)

    def _meets_segments(self, segments: vec[i64]) -> bool:
        for batch in self.batches:
            if _overlap(batch, segments):
                return True
        return _overlap(self.segments, segments)

    def absorb(self, other: Range) -> None:
        """Inserting into a long list moves all of it, so only lists of like length are united."""
        other.settle()
        added = other.segments
        while len(self.batches) and len(self.batches[len(self.batches) - 1]) <= 4 * len(added):
            self.batches, batch = pop(self.batches)
            added = _unite(batch, added)
        if len(self.segments) <= 16 * len(added):
            self.segments = _unite(self.segments, added)
        else:
            self.batches = append(self.batches, added[:])

    def settle(self) -> None:
        while len(self.batches):
            self.batches, batch = pop(self.batches)
            self.segments = _unite(self.segments, batch)

    def mention(self, step: i64, role: i64) -> None:
        last = len(self.mentions) - 1
        if last >= 0 and self.mentions[last] >> 2 == step:
            self.mentions[last] |= role
        else:
            self.mentions = append(self.mentions, step << 2 | role)


@final
class Liveness:
    """Numbers the steps, and finds the range of each virtual register."""

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.steps: list[Step] = []
        self.block_of: list[MachineBlock] = []
        self.ranges = [
            Range(virtual, FIRST_VIRTUAL + index) for index, virtual in enumerate(function.virtuals)
        ]
        filler = pseudo(NOTHING)
        for block in function.blocks:
            block.start = 2 * len(self.steps)
            self.steps.append(filler)
            self.steps += block.steps
            block.end = 2 * len(self.steps)
            for _ in range(len(block.steps) + 1):
                self.block_of.append(block)
        # For each point, the physical registers that are taken.
        self.busy = vec[i64]([0] * (2 * len(self.steps)))
        # Stamped with a range's number while it is being built.
        self.live_in = vec[i64]([0] * len(function.blocks))
        self.live_out = vec[i64]([0] * len(function.blocks))
        self.mentioned = vec[i64]([0] * len(function.blocks))
        self.written = vec[i64]([0] * len(function.blocks))
        for block in function.blocks:
            self.collect_mentions(block)
            self.mark_physical(block)
        for each in self.ranges:
            if len(each.mentions):
                self.build_segments(each)

    def range_of(self, number: i64) -> Range:
        return self.ranges[number - FIRST_VIRTUAL]

    def is_range(self, number: i64, live: Range) -> bool:
        return number >= FIRST_VIRTUAL and self.range_of(number) is live

    def collect_mentions(self, block: MachineBlock) -> None:
        index = (block.start >> 1) + 1
        for step in block.steps:
            if step.kind != NOTHING:
                roles = step.roles
                for operand in step.operands:
                    if operand.register >= FIRST_VIRTUAL:
                        role = roles & 3 if operand.kind == REGISTER else READ
                        self.range_of(operand.register).mention(index, role)
                    if operand.index >= FIRST_VIRTUAL:
                        self.range_of(operand.index).mention(index, READ)
                    roles >>= 2
            index += 1

    def mark_physical(self, block: MachineBlock) -> None:
        busy = self.busy
        live: i64 = 0
        point = block.end
        while point > block.start:
            point -= 2
            step = self.steps[point >> 1]
            reads, writes, roles = step.reads, step.writes, step.roles
            for operand in step.operands:
                if 0 <= operand.register < 63:
                    if operand.kind != REGISTER or roles & READ:
                        reads |= 1 << operand.register
                    if operand.kind == REGISTER and roles & WRITE:
                        writes |= 1 << operand.register
                roles >>= 2
            self.function.clobbered |= writes
            busy[point + 1] = live | writes
            live = live & ~writes | reads
            busy[point] = live

    def build_segments(self, live: Range) -> None:
        mentions = live.mentions
        first_block = self.block_of[mentions[0] >> 2]
        if mentions[0] & READ == 0 and 2 * (mentions[len(mentions) - 1] >> 2) < first_block.end:
            self.cover_block(live, first_block, 0, False, False)
            return
        cursor: i64 = 0
        for index in self.find_live_blocks(live):
            block = self.function.blocks[index]
            is_live_in = self.live_in[index] == live.number
            is_live_out = self.live_out[index] == live.number
            cursor = self.cover_block(live, block, cursor, is_live_in, is_live_out)

    def find_live_blocks(self, live: Range) -> list[int]:
        """Walk back from each block that reads it before writing it, to the writes."""
        stamp = live.number
        found: list[int] = []
        pending: list[MachineBlock] = []
        for mention in live.mentions:
            block = self.block_of[mention >> 2]
            if self.mentioned[block.index] != stamp:
                self.mentioned[block.index] = stamp
                found.append(block.index)
                if mention & READ:
                    self.live_in[block.index] = stamp
                    pending.append(block)
            if mention & WRITE:
                self.written[block.index] = stamp
        while pending:
            for edge in pending.pop().incoming:
                index = edge.source.index
                self.live_out[index] = stamp
                if self.written[index] != stamp and self.live_in[index] != stamp:
                    self.live_in[index] = stamp
                    found.append(index)
                    pending.append(edge.source)
        found.sort()
        return found

    def cover_block(
        self, live: Range, block: MachineBlock, cursor: i64, is_live_in: bool, is_live_out: bool
    ) -> i64:
        """Add the segments in `block`, whose mentions begin at `cursor`. Returns the next."""
        mentions = live.mentions
        start: i64 = block.start if is_live_in else -1
        end = start
        while cursor < len(mentions) and 2 * (mentions[cursor] >> 2) < block.end:
            mention = mentions[cursor]
            point = 2 * (mention >> 2)
            if mention & READ == 0:
                if start >= 0:
                    live.cover(start, end)
                start = point + 1
            end = point + 2 if mention & WRITE else point + 1
            cursor += 1
        live.cover(start, block.end if is_live_out else end)
        return cursor


def _overlap(a: vec[i64], b: vec[i64]) -> bool:
    """Whether two lists of segments share a point."""
    if len(a) > len(b):
        a, b = b, a
    low: i64 = 0
    for index in range(0, len(a), 2):
        # Find the first segment of b that ends after this one starts.
        high = len(b) >> 1
        while low < high:
            middle = (low + high) >> 1
            if b[2 * middle + 1] <= a[index]:
                low = middle + 1
            else:
                high = middle
        if 2 * low < len(b) and b[2 * low] < a[index + 1]:
            return True
    return False


def _unite(into: vec[i64], other: vec[i64]) -> vec[i64]:
    """Merge disjoint lists of segments, from the back, so that appending costs little."""
    mine = len(into) - 2
    theirs = len(other) - 2
    for bound in other:
        into = append(into, bound)
    free = len(into) - 2
    while theirs >= 0:
        if mine >= 0 and into[mine] > other[theirs]:
            into[free], into[free + 1] = into[mine], into[mine + 1]
            mine -= 2
        else:
            into[free], into[free + 1] = other[theirs], other[theirs + 1]
            theirs -= 2
        free -= 2
    return into
