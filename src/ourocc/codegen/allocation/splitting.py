"""Splits a range that no register is free for throughout.

The range is cut into stretches, which form a graph along the flow of control. Where two
neighbours differ in place, a move, load or store runs; a mention on the stack costs a memory
access. For a candidate register, every stretch where it is free starts out in it, and then
each changes sides for as long as that is no dearer. So spills sink into cold code, and reloads
wait until they are needed. What is left on the stack may try another register.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, WRITE
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.allocation.registers import Registers
from ourocc.codegen.machine import MachineBlock

# Costs, for each run, in eighths of a load.
_MOVE: Final = 3
_LOAD: Final = 8
_STORE: Final = 6
_MEMORY_OPERAND: Final = 7
_MOST_REGISTERS: Final = 3
_MOST_SWEEPS: Final = 4


def cut(liveness: Liveness, live: Range) -> list[Stretch]:
    """The stretches of a range, in order, all on the stack."""
    stretches: list[Stretch] = []
    segments, mentions = live.segments, live.mentions
    cursor: i64 = 0
    index: i64 = 0
    while index < len(segments):
        point, end = segments[index], segments[index + 1]
        index += 2
        while index < len(segments) and segments[index] == end:
            end = segments[index + 1]
            index += 2
        while point < end:
            block = liveness.block_of[point >> 1]
            stop = min(end, block.end)
            role: i64 = 0
            if cursor < len(mentions) and mentions[cursor] >> 2 == point >> 1:
                role = mentions[cursor] & 3
                stop = min(stop, (point | 1) + 1)
                cursor += 1
            elif cursor < len(mentions):
                stop = min(stop, 2 * (mentions[cursor] >> 2))
            stretches.append(Stretch(point, stop, block, role))
            point = stop
    return stretches


def flows_into(earlier: Stretch, later: Stretch) -> bool:
    """Whether the value passes from one stretch to the next of the same block."""
    return earlier.end == later.start and later.role != WRITE and earlier.block is later.block


@final
class Splitter:
    def __init__(self, liveness: Liveness, registers: Registers) -> None:
        self.liveness = liveness
        self.registers = registers
        self.stretches: list[Stretch] = []
        self.store_limit: i64 = 0
        # For each block, the stretch of the range in hand that enters it, and that leaves it.
        self.entering: list[Stretch | None] = [None] * len(liveness.function.blocks)
        self.leaving: list[Stretch | None] = [None] * len(liveness.function.blocks)

    def split(self, live: Range, stretches: list[Stretch]) -> i64:
        """Give the stretches their places, but take no register yet. Returns the cost."""
        self.stretches = stretches
        # However many stores there would be, one after each definition does as well.
        self.store_limit = 0 if live.virtual.recipe is not None else live.write_frequency
        for stretch in stretches:
            stretch.taken = self.registers.taken_in(stretch)
        self.link(True)
        cost = self.total_cost()
        opened: i64 = 0
        for _ in range(_MOST_REGISTERS):
            chosen = self.best_register(live, cost, opened)
            if chosen == STACK:
                break
            opened |= 1 << chosen
            cost = self.total_cost()
        self.link(False)
        return cost + self.opening_cost(opened)

    def link(self, linked: bool) -> None:
        for stretch in self.stretches:
            if stretch.start == stretch.block.start:
                self.entering[stretch.block.index] = stretch if linked else None
            if stretch.end == stretch.block.end:
                self.leaving[stretch.block.index] = stretch if linked else None

    def opening_cost(self, mask: i64) -> i64:
        count = int(mask & self.registers.unsaved()).bit_count()
        return count * self.registers.saving_cost * _LOAD

    def best_register(self, live: Range, cost_now: i64, opened: i64) -> i64:
        """Move stretches from the stack to the register that gains most, if any gains."""
        best: i64 = STACK
        moved: list[Stretch] = []
        for candidate in self.candidates(live, self.registers.allowed(live) & ~opened):
            self.try_register(candidate)
            cost = self.total_cost() + self.opening_cost(1 << candidate)
            if cost < cost_now:
                best, cost_now = candidate, cost
                moved = [each for each in self.stretches if each.trial == candidate]
        for stretch in moved:
            stretch.place = best
        for stretch in self.stretches:
            stretch.trial = stretch.place
        if live.place == STACK:
            live.place = best
        return best

    def candidates(self, live: Range, allowed: i64) -> list[i64]:
        """The least obstructed callee-saved register, and the least obstructed other one."""
        by_obstruction: dict[i64, i64] = {}
        any_mention = False
        for stretch in self.stretches:
            if stretch.place == STACK:
                any_mention = any_mention or (stretch.role != 0 and allowed & ~stretch.taken != 0)
                taken = stretch.taken & allowed
                if taken and taken != allowed:
                    by_obstruction[taken] = by_obstruction.get(taken, 0) + stretch.block.frequency
        found: list[i64] = []
        if any_mention:
            saved = self.registers.callee_saved
            for group in (allowed & ~saved, allowed & saved):
                if group:
                    found.append(self.least_obstructed(live, group, by_obstruction))
        return found

    def least_obstructed(self, live: Range, group: i64, by_obstruction: dict[i64, i64]) -> i64:
        best: i64 = STACK
        least: i64 = 0
        unsaved = self.registers.unsaved()
        for number in live.virtual.bank.order:
            if group >> number & 1:
                weight = self.registers.saving_cost if unsaved >> number & 1 else 0
                if number == live.wish:
                    weight -= live.wish_frequency
                for taken, frequency in by_obstruction.items():
                    if taken >> number & 1:
                        weight += frequency
                if best == STACK or weight < least:
                    best, least = number, weight
        return best

    def try_register(self, number: i64) -> None:
        """Set each stretch's `trial` for a good split with this register."""
        stretches = self.stretches
        self.balance_loops(number)
        for stretch in stretches:
            if stretch.place == STACK:
                loop = stretch.block.loop
                is_usable = stretch.taken >> number & 1 == 0
                stretch.trial = (
                    number if is_usable and (loop is None or loop.balance >= 0) else STACK
                )
        count: i64 = len(stretches)
        for sweep in range(_MOST_SWEEPS):
            changed = False
            for offset in range(count):
                index = offset if sweep & 1 else count - 1 - offset
                stretch = stretches[index]
                if stretch.place == STACK and stretch.taken >> number & 1 == 0:
                    before = stretch.trial
                    stretch.trial = number if self.gain(index, number) > 0 else STACK
                    changed = changed or stretch.trial != before
            if not changed:
                break

    def balance_loops(self, number: i64) -> None:
        """Single stretches cannot see that a whole loop would be better off on the stack."""
        if not self.liveness.function.loops:
            return
        for stretch in self.stretches:
            loop = stretch.block.loop
            while loop is not None and loop.balance != 0:
                loop.balance = 0
                loop = loop.parent
        was_taken = False
        for stretch in self.stretches:
            is_taken = stretch.taken >> number & 1 != 0
            change: i64 = 0
            if is_taken and not was_taken:
                change = -stretch.block.frequency
            elif stretch.role and not is_taken:
                change = stretch.block.frequency
            was_taken = is_taken and stretch.end != stretch.block.end
            loop = stretch.block.loop
            while loop is not None and change:
                loop.balance += change
                loop = loop.parent

    def gain(self, index: i64, number: i64) -> i64:
        """What one stretch saves in the register over the stack, its neighbours as they are."""
        stretches = self.stretches
        stretch = stretches[index]
        block = stretch.block
        gain = self.stack_cost(stretch)
        if stretch.start == block.start:
            for edge in block.incoming:
                source = _trial_of(self.leaving[edge.source.index])
                gain += self.transition(source, STACK, edge.frequency)
                gain -= self.transition(source, number, edge.frequency)
        elif index > 0 and flows_into(stretches[index - 1], stretch):
            source = stretches[index - 1].trial
            gain += self.transition(source, STACK, block.frequency)
            gain -= self.transition(source, number, block.frequency)
        if stretch.end == block.end:
            for edge in block.outgoing:
                following = self.entering[edge.target.index]
                if following is not None:
                    gain += self.transition(STACK, following.trial, edge.frequency)
                    gain -= self.transition(number, following.trial, edge.frequency)
        elif index + 1 < len(stretches) and flows_into(stretch, stretches[index + 1]):
            destination = stretches[index + 1].trial
            gain += self.transition(STACK, destination, block.frequency)
            gain -= self.transition(number, destination, block.frequency)
        return gain

    def total_cost(self) -> i64:
        cost: i64 = 0
        previous: Stretch | None = None
        for stretch in self.stretches:
            if stretch.trial == STACK:
                cost += self.stack_cost(stretch)
            if stretch.start == stretch.block.start:
                cost += self.entry_cost(stretch.block, stretch.trial)
            elif previous is not None and flows_into(previous, stretch):
                cost += self.transition(previous.trial, stretch.trial, stretch.block.frequency)
            previous = stretch
        return cost

    def entry_cost(self, block: MachineBlock, place: i64) -> i64:
        cost: i64 = 0
        for edge in block.incoming:
            cost += self.transition(
                _trial_of(self.leaving[edge.source.index]), place, edge.frequency
            )
        return cost

    def stack_cost(self, stretch: Stretch) -> i64:
        cost: i64 = _MEMORY_OPERAND if stretch.role & READ else 0
        if stretch.role & WRITE:
            cost += _MEMORY_OPERAND
        return cost * stretch.block.frequency

    def transition(self, source: i64, destination: i64, frequency: i64) -> i64:
        if source == destination:
            return 0
        if source == STACK:
            return _LOAD * frequency
        if destination == STACK:
            return _STORE * min(frequency, self.store_limit)
        return _MOVE * frequency


def _trial_of(stretch: Stretch | None) -> i64:
    return STACK if stretch is None else stretch.trial
