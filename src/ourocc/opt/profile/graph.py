"""Which of a function's edges need counters, and what those say of the rest (after Knuth).

As much flows out of a block as flows in, so the edges of a spanning tree can be worked out from
the others. That fails where control may leave the function or come back into it, as at any call:
`exit`, `longjmp`, `fork` and writing the profile itself all happen in calls. Each such block is
therefore a root of the tree, and nothing is concluded from its own balance.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.loops import depth_of, find_loops
from ourocc.ir import ops
from ourocc.ir.calls import callee_of
from ourocc.ir.symbols import CAUGHT
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.profile.flow import Flow
from ourocc.opt.profile.format import hash_words

_MAY_LEAVE: Final = (ops.CALL, ops.ASM, ops.SAVE_CONTEXT, ops.RESUME_CONTEXT, ops.TRAP)


@final
class CountedGraph:
    """The first counter is for the entry, and each of the others for one of `counted`."""

    def __init__(self, function: Function) -> None:
        find_loops(function)
        self.blocks = function.blocks.copy()
        self.edges = [(block, to) for block in self.blocks for to in block.successors]
        self.roots = [block for block in self.blocks if _may_leave(block)]
        self.counted: list[int] = []  # by their places in `edges`, as the next are
        self.derived: list[list[int]] = [[] for _ in self.blocks]  # at each block
        self.span()
        self.indirect_calls = [v for block in self.blocks for v in block.body if _is_indirect(v)]

    def span(self) -> None:
        """Kruskal's algorithm. The tree takes the edges that would cost most to count."""
        outside = len(self.blocks)
        parents = list(range(outside + 1))
        for block in self.roots:
            parents[block.order] = outside
        for _, index in sorted([(-_cost(a, b), at) for at, (a, b) in enumerate(self.edges)]):
            source, target = self.edges[index]
            one, other = _find(parents, source.order), _find(parents, target.order)
            if one == other:
                self.counted.append(index)
            else:
                parents[min(one, other)] = max(one, other)
                self.derived[source.order].append(index)
                self.derived[target.order].append(index)
        self.counted.sort()

    def counter_count(self) -> int:
        return 1 + len(self.counted)

    def checksum(self) -> int:
        """Equal for graphs whose counters mean the same."""
        ends = [source.order << 32 | target.order for source, target in self.edges]
        return hash_words([len(ends), *ends, *self.counted])

    def flow(self) -> Flow:
        edges: list[tuple[int, int]] = [(a.order, b.order) for a, b in self.edges]
        steps: list[tuple[int, int]] = [(block.order, index) for block, index in self.descend()]
        return Flow(edges, self.counted, steps[::-1])

    def descend(self) -> list[tuple[Block, int]]:
        """The blocks below the roots, parents first, each with the edge to its parent."""
        pending = self.roots.copy() or self.blocks[:1]
        seen = set(pending)
        found: list[tuple[Block, int]] = []
        while pending:
            for index in self.derived[pending.pop().order]:
                for end in self.edges[index]:
                    if end not in seen:
                        seen.add(end)
                        pending.append(end)
                        found.append((end, index))
        return found


def _may_leave(block: Block) -> bool:
    return not block.successors or any([value.op in _MAY_LEAVE for value in block.body])


def _is_indirect(value: Value) -> bool:
    """Nothing may come between a caught call and its `catch`."""
    return value.op == ops.CALL and callee_of(value) is None and not value.site.traits & CAUGHT


def _cost(source: Block, target: Block) -> i64:
    """By the graph's shape alone, so that any level of optimisation makes the same choice."""
    needs_block = len(source.successors) > 1 and len(target.predecessors) > 1
    return 2 * min(depth_of(source), depth_of(target)) + int(needs_block)


def _find(parents: list[int], node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
