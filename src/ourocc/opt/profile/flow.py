"""Works out the count of every edge from the counters of some. graph.py chooses those."""

from typing import final


@final
class Flow:
    """Blocks and edges are numbers, and block 0 is the entry."""

    def __init__(
        self, edges: list[tuple[int, int]], counted: list[int], steps: list[tuple[int, int]]
    ) -> None:
        self.edges = edges  # each a source and a target
        self.counted = counted
        self.steps = steps  # in turn, a block and its one edge that is still unknown

    def edge_counts(self, counters: list[int]) -> list[int]:
        """Some may be negative, if threads raced for the counters."""
        counts = [0] * len(self.edges)
        surplus = [0] * (len(self.edges) + 1)  # of what is known to flow in, over what flows out
        surplus[0] = counters[0]
        for index, count in zip(self.counted, counters[1:], strict=True):
            self.note(index, count, counts, surplus)
        for block, index in self.steps:
            leads_out = self.edges[index][0] == block
            self.note(index, surplus[block] * (1 if leads_out else -1), counts, surplus)
        return counts

    def note(self, index: int, count: int, counts: list[int], surplus: list[int]) -> None:
        source, target = self.edges[index]
        counts[index] = count
        surplus[source] -= count
        surplus[target] += count
