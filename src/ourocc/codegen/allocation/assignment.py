"""Gives every range its places.

Brief ranges go first and pack into a few registers, since spilling one frees nothing. The rest
follow, those that are used most for their length first. A mention that is left on the stack is
folded into its instruction or given a register for that step alone, evicting another range if
none is free.
"""

from bisect import bisect_left, bisect_right
from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import REGISTER, WRITE
from ourocc.base.diagnostics import CompileError
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.allocation.registers import Registers
from ourocc.codegen.allocation.splitting import Splitter, cut, flows_into
from ourocc.codegen.machine import ASSEMBLY, COPY, DEFINE, Step
from ourocc.codegen.target import Target

_BRIEF: Final = 16  # points
_INDEX_BITS: Final = 24


@final
class Assignment:
    def __init__(self, liveness: Liveness, registers: Registers, target: Target) -> None:
        self.liveness = liveness
        self.registers = registers
        self.target = target
        self.splitter = Splitter(liveness, registers)
        self.unserved: list[tuple[Range, Stretch]] = []

    def run(self, ranges: list[Range]) -> None:
        narrow: list[Range] = []
        brief: list[Range] = []
        keys: list[int] = []
        for index, live in enumerate(ranges):
            self.registers.note_wish(live)
            if live.virtual.is_confined():
                narrow.append(live)
            elif live.segments[len(live.segments) - 1] - live.segments[0] <= _BRIEF:
                brief.append(live)
            else:
                keys.append(index - (self.priority(live) << _INDEX_BITS))
        narrow.sort(key=_choice_count)
        keys.sort()
        for live in narrow:
            self.assign(live)
        # Selection numbers registers from the end of the code, so this is nearly a linear scan.
        for live in reversed(brief):
            self.assign(live)
        for key in keys:
            self.assign(ranges[key & ((1 << _INDEX_BITS) - 1)])
        if self.unserved:
            self.evict(ranges)

    def priority(self, live: Range) -> int:
        """Benefit, times benefit for each step of the time that it would hold a register."""
        held = 1.0
        segments = live.segments
        for index in range(0, len(segments), 2):
            point, end = segments[index], segments[index + 1]
            while point < end:
                block = self.liveness.block_of[point >> 1]
                held += float((min(end, block.end) - point) * block.frequency)
                point = block.end
        benefit = float(live.benefit)
        return int(min(64.0 * benefit * benefit / held, 1e11))

    def assign(self, live: Range) -> None:
        registers = self.registers
        free = registers.free_throughout(live)
        if free & ~registers.unsaved() == 0 and not (free and registers.saving_cost == 0):
            stretches = cut(self.liveness, live)
            cost = self.splitter.split(live, stretches) if live.virtual.allowed else 0
            if free == 0 or cost < self.splitter.opening_cost(free & -free):
                self.settle(live, stretches)
                return
        number = registers.choose(live, free, live.segments[0], live.segments[1])
        registers.take_throughout(live, number)

    def settle(self, live: Range, stretches: list[Stretch]) -> None:
        """Take the registers of a split, and see to the mentions that it left on the stack."""
        live.stretches = stretches
        for stretch in stretches:
            if stretch.place != STACK:
                self.registers.take(stretch.place, stretch.start, stretch.end)
        if live.virtual.allowed:
            for index, stretch in enumerate(stretches):
                if stretch.role and stretch.place == STACK:
                    self.serve(live, stretches, index)

    def serve(self, live: Range, stretches: list[Stretch], first: i64) -> None:
        """Keep the value in a register over a run of mentions in one block, or just for one."""
        registers = self.registers
        mention = stretches[first]
        free = registers.allowed(live) & ~registers.taken_in(mention)
        last, run_free = first, free
        reach = free & ~registers.unsaved()
        index = first + 1
        while index < len(stretches) and stretches[index].place == STACK:
            stretch = stretches[index]
            reach &= ~stretch.taken
            if reach == 0 or not flows_into(stretches[index - 1], stretch):
                break
            if stretch.role:
                last, run_free = index, reach
            index += 1
        if last == first and self.fold(live, mention):
            return
        if run_free == 0:
            self.unserved.append((live, mention))
            return
        number = registers.choose(live, run_free, mention.start, stretches[last].end)
        registers.take(number, mention.start, stretches[last].end)
        for index in range(first, last + 1):
            stretches[index].place = number

    def fold(self, live: Range, mention: Stretch) -> bool:
        """Let the instruction work on the stack slot itself, if it can."""
        step = self.liveness.steps[mention.start >> 1]
        if step.kind == DEFINE or (live.virtual.recipe is not None and mention.role == WRITE):
            return True
        position = self.sole_operand(step, live)
        if step.has_folded_slot or position < 0:
            return False
        if step.kind != COPY:
            # A narrower write would leave the rest of the slot stale.
            size = step.operands[position].size
            if size > live.virtual.size or (mention.role & WRITE and size < live.virtual.size):
                return False
            if step.kind == ASSEMBLY or live.virtual.recipe is not None:
                return False
            if not self.target.takes_memory(self.liveness.function, step, position):
                return False
        step.has_folded_slot = True
        return True

    def sole_operand(self, step: Step, live: Range) -> i64:
        """The position of the register operand that is `live`, or -1 unless it is the only use."""
        found: i64 = -1
        for position, operand in enumerate(step.operands):
            if self.liveness.is_range(operand.index, live):
                return -1
            if self.liveness.is_range(operand.register, live):
                if found >= 0 or operand.kind != REGISTER:
                    return -1
                found = position
        return found

    def evict(self, ranges: list[Range]) -> None:
        """Serve each remaining mention with a register whose holder is idle during that step."""
        holders = self.idle_holders(ranges)
        for live, mention in sorted(self.unserved, key=_point_of):
            step = mention.start >> 1
            allowed = self.registers.allowed(live)
            victim: Range | None = None
            for holder, number in holders[step]:
                if allowed >> number & 1 and (victim is None or _dearer(victim, holder)):
                    victim, mention.place = holder, number
            if victim is None:
                position = self.liveness.steps[step].position
                raise CompileError(position, "'asm' operand has impossible constraints")
            holders[step].remove((victim, mention.place))
            self.carve(victim, 2 * step)

    def idle_holders(self, ranges: list[Range]) -> dict[i64, list[tuple[Range, i64]]]:
        """For each step with an unserved mention, who merely passes through it in a register."""
        holders: dict[i64, list[tuple[Range, i64]]] = {}
        for _, mention in self.unserved:
            holders[mention.start >> 1] = []
        steps = sorted(holders)
        for live in ranges:
            last_step = live.segments[len(live.segments) - 1] >> 1
            first = bisect_left(steps, live.segments[0] >> 1)
            if first == len(steps) or steps[first] > last_step:
                continue
            for stretch in live.stretches or self.cut_in_place(live):
                if stretch.role == 0 and stretch.place != STACK:
                    index = bisect_left(steps, (stretch.start + 1) >> 1)
                    while index < len(steps) and 2 * steps[index] + 2 <= stretch.end:
                        holders[steps[index]].append((live, stretch.place))
                        index += 1
        return holders

    def cut_in_place(self, live: Range) -> list[Stretch]:
        stretches = cut(self.liveness, live)
        for stretch in stretches:
            stretch.place = live.place
        return stretches

    def carve(self, victim: Range, point: i64) -> None:
        """Put the victim on the stack for the step at `point`."""
        stretches = victim.stretches = victim.stretches or self.cut_in_place(victim)
        index = bisect_right(stretches, point, key=_start_of) - 1
        whole = stretches[index]
        parts: list[Stretch] = []
        # If it has just been reloaded, and not used since, it might as well have stayed there.
        was_spilled = index > 0 and stretches[index - 1].place == STACK
        was_spilled = was_spilled and flows_into(stretches[index - 1], whole)
        for start, end in ((whole.start, point), (point, point + 2), (point + 2, whole.end)):
            if start < end:
                parts.append(Stretch(start, end, whole.block, 0))
                parts[-1].place = (
                    STACK if start == point or (was_spilled and start < point) else whole.place
                )
        stretches[index : index + 1] = parts


def _choice_count(live: Range) -> int:
    return int(live.virtual.allowed).bit_count()


def _point_of(unserved: tuple[Range, Stretch]) -> int:
    return unserved[1].start


def _start_of(stretch: Stretch) -> int:
    return stretch.start


def _dearer(a: Range, b: Range) -> bool:
    """To evict: one that is seldom written is stored once, and only reloaded."""
    return a.write_frequency > b.write_frequency
