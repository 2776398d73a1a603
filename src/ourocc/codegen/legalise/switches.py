"""Lowers each switch to jump tables, bit tests and a search among them.

A SWITCH that remains has a word-sized argument, already checked to lie between 0 and its last
case, and no gaps.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.frequencies import is_measured
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import predecessor_index, remove_predecessor
from ourocc.ir.details import LIKELY, Case, do_masks_pay
from ourocc.ir.types import I32
from ourocc.ir.values import Block, Function, Value

_FEWEST_FOR_A_TABLE: Final = 5
_ENTRIES_FOR_A_CASE: Final = 8  # the sparsest table worth having
_ENTRIES_FOR_A_CASE_FOR_SIZE: Final = 3
_MOST_ADDED_ENTRIES: Final = 3
_LONGEST_CHAIN: Final = 3
_MOST_TESTED_FIRST: Final = 3
_CASES_TRIED: Final = 64  # past the longest table so far, before it is ended


def lower_switches(function: Function, settings: Settings) -> None:
    for block in function.blocks.copy():
        if block.terminator.op == ops.SWITCH:
            _Lowering(function, block, settings).run()


@final
class _Lowering:
    def __init__(self, function: Function, block: Block, settings: Settings) -> None:
        self.build = Builder(function)
        self.block = block
        self.settings = settings
        self.value = block.terminator.args[0]
        self.cases = [case for case in block.terminator.cases if case.successor != 0]
        self.targets = block.successors
        self.default = block.successors[0]
        self.weights = block.terminator.weights
        self.case_weights: dict[Case, int] = {}
        self.has_counts = self.weights is not None and is_measured(function)

    def run(self) -> None:
        block, build = self.block, self.build
        cases = _merged(self.cases)
        incoming: list[list[Value]] = []
        for target in self.targets:
            index = predecessor_index(target, block)
            incoming.append([phi.args[index] for phi in target.phis])
            remove_predecessor(target, block)
        block.successors = []
        build.position = block.terminator.position
        build.enter(block)
        if self.value.type.size < 4:
            self.value = build.resize(self.value, I32, True)
        if self.weights is not None:
            cases = self.test_likeliest(cases, self.weights)
        self.search(self.cluster(cases), self.value.type.smallest, self.value.type.largest)
        for index, target in enumerate(self.targets):
            for position, phi in enumerate(target.phis):
                phi.args += [incoming[index][position]] * (len(target.predecessors) - len(phi.args))

    def test_likeliest(self, cases: list[Case], weights: list[int]) -> list[Case]:
        """A case that is taken more often than all the rest comes first. Returns the rest."""
        counts, total = [0] * len(weights), sum(weights)
        for case in cases:
            counts[case.successor] += 1
        for case in cases:
            self.case_weights[case] = weights[case.successor] // counts[case.successor]
        for _ in range(_MOST_TESTED_FIRST if self.has_counts else 1):
            likely = [case for case in cases if 2 * self.case_weights[case] > total]
            if not likely:
                break
            total -= self.case_weights[likely[0]]
            miss = self.build.function.new_block()
            self.dispatch(likely, miss, self.value.type.smallest, self.value.type.largest, total)
            self.build.enter(miss)
            cases = [case for case in cases if case is not likely[0]]
        return cases

    def weight(self, clusters: list[list[Case]]) -> int:
        if self.weights is None:
            return 0
        return sum([self.case_weights[case] for cases in clusters for case in cases])

    def default_weight_within(self, cases: list[Case]) -> int:
        """A profile does not tell the gaps among them from what lies outside, so each gets half."""
        if self.weights is None or not self.has_counts:
            return 0
        covered = sum([case.high - case.low + 1 for case in cases])
        return self.weights[0] // 2 if covered <= cases[-1].high - cases[0].low else 0

    def odds(self, first: int, second: int) -> list[int] | None:
        return None if self.weights is None else [first, second]

    def cluster(self, cases: list[Case]) -> list[list[Case]]:
        """Group the cases: each group is one case, a jump table, or a few bit tests."""
        clusters: list[list[Case]] = []
        first: i64 = 0
        while first < len(cases):
            end = max(self.table_end(cases, first), self.bit_test_end(cases, first))
            clusters.append(cases[first:end])
            first = end
        return clusters

    def table_end(self, cases: list[Case], first: i64) -> i64:
        settings = self.settings
        end = first + 1
        if not settings.jump_tables or settings.indirect_thunk != "keep":
            return end
        if self.value.type.size > self.build.pointer.size:
            return end
        entries = _ENTRIES_FOR_A_CASE_FOR_SIZE if settings.for_size else _ENTRIES_FOR_A_CASE
        last = first + _FEWEST_FOR_A_TABLE - 1
        while last < len(cases) and last < end + _CASES_TRIED:
            if cases[last].high - cases[first].low < int(entries * (last - first + 1)):
                end = last + 1
            last += 1
        return end

    def bit_test_end(self, cases: list[Case], first: i64) -> i64:
        end = first + 1
        word = self.build.pointer
        if self.value.type.size > word.size:
            return end
        successors: set[i64] = set()
        for last in range(first, len(cases)):
            if cases[last].high - cases[first].low >= int(word.bits):
                break
            successors.add(cases[last].successor)
            if do_masks_pay(len(successors), last - first + 1):
                end = last + 1
        return end

    def search(self, clusters: list[list[Case]], low: int, high: int) -> None:
        """Branch on a value known to lie from `low` to `high`."""
        build = self.build
        if len(clusters) > _LONGEST_CHAIN:
            middle = self.middle_of(clusters)
            pivot = clusters[middle][0].low
            below, above = build.function.new_block(), build.function.new_block()
            odds = self.odds(self.weight(clusters[:middle]), self.weight(clusters[middle:]))
            build.branch(build.with_constant(ops.SLT, self.value, pivot), below, above, odds)
            build.enter(below)
            self.search(clusters[:middle], low, pivot - 1)
            build.enter(above)
            self.search(clusters[middle:], pivot, high)
            return
        rest = 0 if self.weights is None else self.weight(clusters) + self.weights[0]
        ranks = [self.weight([each]) if self.has_counts else len(each) for each in clusters]
        for _, index in sorted([(-rank, index) for index, rank in enumerate(ranks)]):
            cluster = clusters[index]
            miss = build.function.new_block()
            rest -= self.weight([cluster])
            self.dispatch(cluster, miss, low, high, rest)
            build.enter(miss)
        build.jump(self.default)

    def middle_of(self, clusters: list[list[Case]]) -> int:
        """Where to split them. Half of a share goes by number, so the search stays shallow."""
        total = self.weight(clusters) if self.has_counts else 0
        if total == 0:
            return len(clusters) // 2
        middle, below = 1, self.weight(clusters[:1])
        while middle < len(clusters) - 1 and below / total + middle / len(clusters) < 1.0:
            below += self.weight([clusters[middle]])
            middle += 1
        return middle

    def dispatch(self, cases: list[Case], miss: Block, low: int, high: int, rest: int) -> None:
        """`rest` is the weight of the way to `miss`."""
        build = self.build
        first, last = cases[0].low, cases[-1].high
        in_gaps = min(self.default_weight_within(cases), rest)
        odds = self.odds(self.weight([cases]) + in_gaps, rest - in_gaps)
        if first == last:
            build.branch(
                build.with_constant(ops.EQ, self.value, first), self.to(cases[0]), miss, odds
            )
            return
        is_table = self.bit_test_end(cases, 0) < len(cases) and len(cases) > 1
        if is_table and 0 < first <= _MOST_ADDED_ENTRIES and self.is_lowest(cases[0]):
            first = 0  # a few more entries, for the default, cost less than a subtraction
        index = build.with_constant(ops.SUB, self.value, first)
        inside = self.to(cases[0]) if len(cases) == 1 else build.function.new_block()
        if first <= low and high <= last:
            build.jump(inside)
        else:
            is_inside = build.with_constant(ops.ULE, index, last - first)
            build.branch(
                is_inside,
                inside,
                miss,
                odds or (LIKELY if len(cases) >= _FEWEST_FOR_A_TABLE else None),
            )
        if len(cases) > 1:
            build.enter(inside)
            if is_table:
                self.jump_through_table(cases, index, first)
            else:
                self.test_bits(cases, index)

    def is_lowest(self, case: Case) -> bool:
        return not any([each.high >= 0 and each.low < case.low for each in self.cases])

    def to(self, case: Case) -> Block:
        return self.targets[case.successor]

    def test_bits(self, cases: list[Case], index: Value) -> None:
        build = self.build
        masks: dict[Block, int] = {}
        for case in cases:
            bits = (2 << (case.high - case.low)) - 1 << (case.low - cases[0].low)
            masks[self.to(case)] = masks.get(self.to(case), 0) | bits
        count = build.resize(index, I32, False)
        rest = self.weight([cases]) + self.default_weight_within(cases)
        for target, mask in masks.items():
            shifted = build.binary(ops.LSHR, build.constant(build.pointer, mask), count)
            miss = build.function.new_block()
            taken = self.weight([[case for case in cases if self.to(case) is target]])
            rest -= taken
            odds = [taken, rest] if self.has_counts else None
            build.branch(build.with_constant(ops.AND, shifted, 1), target, miss, odds)
            build.enter(miss)
        build.jump(self.default)

    def jump_through_table(self, cases: list[Case], index: Value, first: int) -> None:
        entries: list[tuple[int, int, Block]] = []
        expected = first
        for case in cases:
            if case.low > expected:
                entries.append((expected - first, case.low - 1 - first, self.default))
            entries.append((case.low - first, case.high - first, self.to(case)))
            expected = case.high + 1
        weights: dict[Block, int] = {}
        for case in cases if self.weights is not None else []:
            weights[self.to(case)] = weights.get(self.to(case), 0) + self.case_weights[case]
        if in_gaps := self.default_weight_within(cases):
            weights[self.default] = in_gaps
        index = self.build.resize(index, self.build.pointer, False)
        self.build.switch(index, entries, entries[0][2], weights or None)


def _merged(cases: list[Case]) -> list[Case]:
    """Neighbouring cases with one successor become a range."""
    merged: list[Case] = []
    for case in cases:
        if merged and merged[-1].successor == case.successor and merged[-1].high + 1 == case.low:
            merged[-1] = Case(merged[-1].low, case.high, case.successor)
        else:
            merged.append(case)
    return merged
