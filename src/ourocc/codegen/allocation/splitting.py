"""Splits a range that no register is free for throughout.

The range is cut into stretches, which form a graph along the flow of control. Where two
neighbours differ in place, a move, load or store runs; a mention on the stack costs a memory
access. For a candidate register, every stretch where it is free starts out in it, and then
each changes sides for as long as that is no dearer. So spills sink into cold code, and reloads
wait until they are needed. What is left on the stack may try another register.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.asm.instructions import READ, WRITE
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.allocation.registers import Registers

# Costs, for each run, in eighths of a load.
_MOVE: Final = 3
_LOAD: Final = 8
_STORE: Final = 6
_MEMORY_OPERAND: Final = 7
_MOST_REGISTERS: Final = 3
_MOST_SWEEPS: Final = 4

# The fields of a link between stretches.
_SOURCE: Final = 0
_TARGET: Final = 1
_FREQUENCY: Final = 2
_NEXT_OUT: Final = 3
_LINK_SIZE: Final = 4
_NONE: Final = -1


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
class _Graph:
    """A range's stretches by their indices, and the links along which its value flows. The
    search goes over these many times, so they are plain numbers.
    """

    def __init__(self, stretches: list[Stretch], leaving: vec[i64], store_limit: i64) -> None:
        count = len(stretches)
        self.store_limit = store_limit
        self.taken = vec[i64]([0] * count)
        self.stack_costs = vec[i64]([0] * count)
        self.places = vec[i64]([STACK] * count)
        self.trials = vec[i64]([STACK] * count)  # the places in the split being weighed
        self.first_in = vec[i64]([0] * (count + 1))  # a stretch's links in are consecutive
        self.first_out = vec[i64]([_NONE] * count)  # and its links out are chained
        index: i64 = 0
        for stretch in stretches:
            self.taken[index] = stretch.taken
            accesses = (stretch.role & READ != 0) + (stretch.role & WRITE != 0)
            self.stack_costs[index] = accesses * _MEMORY_OPERAND * stretch.block.frequency
            if stretch.end == stretch.block.end:
                leaving[stretch.block.index] = index
            index += 1
        links = vec[i64]()
        index = 0
        for stretch in stretches:
            block = stretch.block
            if stretch.start == block.start:
                for edge in block.incoming:
                    links = self.add_link(links, leaving[edge.source.index], index, edge.frequency)
            elif index > 0 and flows_into(stretches[index - 1], stretch):
                links = self.add_link(links, index - 1, index, block.frequency)
            index += 1
            self.first_in[index] = len(links)
        self.links = links

    def add_link(self, links: vec[i64], source: i64, target: i64, frequency: i64) -> vec[i64]:
        following = self.first_out[source]
        self.first_out[source] = len(links)
        return append(append(append(append(links, source), target), frequency), following)

    def settle(self, number: i64) -> None:
        """Let each stretch on the stack change sides for as long as that is no dearer."""
        places, trials, taken = self.places, self.trials, self.taken
        count = len(places)
        for sweep in range(_MOST_SWEEPS):
            changed = False
            for offset in range(count):
                index = offset if sweep & 1 else count - 1 - offset
                if places[index] == STACK and taken[index] >> number & 1 == 0:
                    trial = number if self.gain(index, number) > 0 else STACK
                    changed = changed or trial != trials[index]
                    trials[index] = trial
            if not changed:
                break

    def gain(self, index: i64, number: i64) -> i64:
        """What one stretch saves in the register over the stack, its neighbours as they are."""
        links, trials = self.links, self.trials
        gain = self.stack_costs[index]
        for link in range(self.first_in[index], self.first_in[index + 1], _LINK_SIZE):
            source, frequency = trials[links[link + _SOURCE]], links[link + _FREQUENCY]
            gain += self.transition(source, STACK, frequency)
            gain -= self.transition(source, number, frequency)
        link = self.first_out[index]
        while link != _NONE:
            target, frequency = trials[links[link + _TARGET]], links[link + _FREQUENCY]
            gain += self.transition(STACK, target, frequency)
            gain -= self.transition(number, target, frequency)
            link = links[link + _NEXT_OUT]
        return gain

    def total_cost(self) -> i64:
        links, trials, stack_costs = self.links, self.trials, self.stack_costs
        cost: i64 = 0
        for index in range(len(trials)):
            if trials[index] == STACK:
                cost += stack_costs[index]
        for link in range(i64(0), len(links), _LINK_SIZE):
            source, target = trials[links[link + _SOURCE]], trials[links[link + _TARGET]]
            cost += self.transition(source, target, links[link + _FREQUENCY])
        return cost

    def transition(self, source: i64, destination: i64, frequency: i64) -> i64:
        if source == destination:
            return 0
        if source == STACK:
            return _LOAD * frequency
        if destination == STACK:
            return _STORE * min(frequency, self.store_limit)
        return _MOVE * frequency


@final
class Splitter:
    def __init__(self, liveness: Liveness, registers: Registers) -> None:
        self.liveness = liveness
        self.registers = registers
        self.stretches: list[Stretch] = []
        # For each block, the stretch of the range in hand that leaves it.
        self.leaving = vec[i64]([0] * len(liveness.function.blocks))

    def split(self, live: Range, stretches: list[Stretch]) -> i64:
        """Give the stretches their places, but take no register yet. Returns the cost."""
        self.stretches = stretches
        for stretch in stretches:
            stretch.taken = self.registers.taken_in(stretch)
        # However many stores there would be, one after each definition does as well.
        store_limit = 0 if live.virtual.recipe is not None else live.write_frequency
        graph = _Graph(stretches, self.leaving, store_limit)
        cost = graph.total_cost()
        opened: i64 = 0
        for _ in range(_MOST_REGISTERS):
            chosen = self.best_register(live, graph, cost, opened)
            if chosen == STACK:
                break
            opened |= 1 << chosen
            cost = graph.total_cost()
        index: i64 = 0
        for stretch in stretches:
            stretch.place = graph.places[index]
            index += 1
        return cost + self.opening_cost(opened)

    def opening_cost(self, mask: i64) -> i64:
        count = int(mask & self.registers.unsaved()).bit_count()
        return count * self.registers.saving_cost * _LOAD

    def best_register(self, live: Range, graph: _Graph, cost_now: i64, opened: i64) -> i64:
        """Move stretches from the stack to the register that gains most, if any gains."""
        best: i64 = STACK
        places = graph.places
        for candidate in self.candidates(live, graph, self.registers.allowed(live) & ~opened):
            self.start_trial(graph, candidate)
            graph.settle(candidate)
            cost = graph.total_cost() + self.opening_cost(1 << candidate)
            if cost < cost_now:
                best, cost_now = candidate, cost
                places = graph.trials[:]
        graph.places = places
        graph.trials = places[:]
        if live.place == STACK:
            live.place = best
        return best

    def candidates(self, live: Range, graph: _Graph, allowed: i64) -> vec[i64]:
        """The least obstructed callee-saved register, and the least obstructed other one."""
        found = vec[i64]()
        any_mention = False
        for index in range(len(graph.places)):
            if graph.places[index] == STACK and graph.stack_costs[index]:
                any_mention = any_mention or allowed & ~graph.taken[index] != 0
        if any_mention:
            obstruction = self.obstruction(graph, allowed)
            saved = self.registers.callee_saved
            for group in (allowed & ~saved, allowed & saved):
                if group:
                    found = append(found, self.least_obstructed(live, group, obstruction))
        return found

    def obstruction(self, graph: _Graph, allowed: i64) -> vec[i64]:
        """For each register, how often others hold it where some register is free."""
        weights = vec[i64]([0] * 64)
        mask: i64 = 0  # neighbouring stretches mostly have the same one
        frequency: i64 = 0
        index: i64 = 0
        for stretch in self.stretches:
            taken = stretch.taken & allowed
            if graph.places[index] == STACK and taken != allowed:
                if taken != mask:
                    _add_to_each(weights, mask, frequency)
                    mask, frequency = taken, 0
                frequency += stretch.block.frequency
            index += 1
        _add_to_each(weights, mask, frequency)
        return weights

    def least_obstructed(self, live: Range, group: i64, obstruction: vec[i64]) -> i64:
        best: i64 = STACK
        least: i64 = 0
        unsaved = self.registers.unsaved()
        for number in live.virtual.bank.order:
            if group >> number & 1:
                weight = self.registers.saving_cost if unsaved >> number & 1 else 0
                if number == live.wish:
                    weight -= live.wish_frequency
                weight += obstruction[number]
                if best == STACK or weight < least:
                    best, least = number, weight
        return best

    def start_trial(self, graph: _Graph, number: i64) -> None:
        self.balance_loops(number)
        places, trials = graph.places, graph.trials
        index: i64 = 0
        for stretch in self.stretches:
            if places[index] == STACK:
                loop = stretch.block.loop
                is_usable = stretch.taken >> number & 1 == 0 and (loop is None or loop.balance >= 0)
                trials[index] = number if is_usable else STACK
            index += 1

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


def _add_to_each(weights: vec[i64], mask: i64, amount: i64) -> None:
    number: i64 = 0
    while mask:
        weights[number] += amount & -(mask & 1)
        mask >>= 1
        number += 1
