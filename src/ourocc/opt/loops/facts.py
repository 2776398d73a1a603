"""What the passes that move work out of a loop need to know of it."""

from typing import Final, final

from ourocc.analysis.alias import orders_memory, size_of
from ourocc.analysis.frequencies import edge_frequency
from ourocc.ir import ops
from ourocc.ir.addresses import leaf_behind, size_of_object
from ourocc.ir.calls import callee_of
from ourocc.ir.cfg import merge_predecessors, split_edge
from ourocc.ir.dead_code import has_effect
from ourocc.ir.linkage import may_be_null
from ourocc.ir.values import Block, Function, Loop, Value

_MOST_ENDS: Final = 16
# What `errno` and the macros of <ctype.h> call. The Linux Standard Base says that they cannot fail.
_LOCATORS: Final = (
    "__errno_location",
    "__ctype_b_loc",
    "__ctype_tolower_loc",
    "__ctype_toupper_loc",
)


@final
class LoopFacts:
    """For a loop with one entry."""

    def __init__(self, function: Function, loop: Loop, entry: Block) -> None:
        self.function = function
        self.loop = loop
        self.entry = entry
        self.entry_frequency = edge_frequency(entry, loop.header)
        self.writes: list[Value] = []
        self.may_stop = False  # in the middle of a trip
        self.ends: list[Block] = []  # where a trip can end, by leaving or by going round
        call_frequency = 0.0
        for block in loop.blocks:
            for value in block.body:
                if not value.has(ops.PURE):
                    if orders_memory(value):
                        self.writes.append(value)
                    self.may_stop = self.may_stop or may_stop(value)
                    if value.op == ops.CALL and not is_safe_anywhere(value):
                        call_frequency += block.frequency
            if orders_memory(block.terminator):
                self.writes.append(block.terminator)
            for successor in block.successors:
                if successor is loop.header or not loop.contains(successor):
                    self.ends.append(block)
        self.is_call_heavy = call_frequency > 0.3 * loop.header.frequency

    def is_invariant(self, value: Value) -> bool:
        return value.block is None or not self.loop.contains(value.block)

    def runs_every_trip(self, block: Block) -> bool:
        if self.may_stop or len(self.ends) > _MOST_ENDS:
            return False
        return all([block.dominates(end) for end in self.ends])

    def preheader(self) -> Block:
        if len(self.entry.successors) > 1:
            self.entry = split_edge(self.function, self.entry, self.loop.header)
            self.entry.frequency = self.entry_frequency
            self.entry.tree_entry = self.loop.header.tree_entry
            self.entry.tree_exit = self.loop.header.tree_exit
            self.entry.loop = self.loop.parent
            self.loop.preheader = self.entry
        return self.entry


def merge_entries(function: Function) -> bool:
    """Give one entry to each loop that has several. Needs the blocks in order."""
    count = len(function.blocks)
    for header in [block for block in function.blocks if len(block.predecessors) > 2]:
        entries = [source for source in header.predecessors if source.order < header.order]
        if 1 < len(entries) < len(header.predecessors) and header.label is None:
            merge_predecessors(function, header, entries)
    return len(function.blocks) > count


def facts_of(function: Function, loop: Loop) -> LoopFacts | None:
    entries = [block for block in loop.header.predecessors if not loop.contains(block)]
    return LoopFacts(function, loop, entries[0]) if len(entries) == 1 else None


def innermost_loops(function: Function) -> list[LoopFacts]:
    found = [facts_of(function, loop) for loop in function.loops if loop.height == 1]
    return [facts for facts in found if facts is not None]


def may_stop(value: Value) -> bool:
    """Whether what follows it might never run."""
    return value.op != ops.STORE and has_effect(value)


def is_safe_anywhere(call: Value) -> bool:
    """Whether it may be made where the program would not have made it."""
    callee = callee_of(call)
    if callee is None or len(call.args) > 1 or callee.name not in _LOCATORS:
        return False
    return not may_be_null(callee) and not callee.is_defined() and not has_effect(call)


def cannot_fault(access: Value) -> bool:
    base = leaf_behind(access.args[0])
    if base.op == ops.GLOBAL and may_be_null(base.symbol):
        return False
    return 0 <= access.number and access.number + size_of(access) <= size_of_object(base)
