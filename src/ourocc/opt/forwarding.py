"""Finds loads whose value is already at hand, from an earlier load or store.

The address of a thread-local variable is treated as a load that only a change of thread disturbs.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.analysis.alias import may_change_thread, may_clobber, orders_memory
from ourocc.ir import ops
from ourocc.ir.values import Block, Function, Value, datum_of

_BUDGET: Final = 120  # blocks and writes looked at for one load
MOST_WAYS_IN: Final = 4
_FURTHEST_BACK: Final = 40  # instructions, on one of them


@final
class Forwarding:
    """Show it the memory operations in dominator-tree preorder.

    It keeps the last access to each address. Only when a load has one that dominates it are
    the paths between them searched for a write that may interfere.
    """

    def __init__(self, function: Function, expected: i64) -> None:
        size: i64 = 16
        while size < expected:
            size *= 2
        self.buckets: list[Value | None] = [None] * size
        self.mask = size - 1
        self.writes: list[list[Value] | None] = [None] * len(function.blocks)
        self.current: list[Value] = []
        self.old_body: list[Value] = []
        self.terminator = function.entry.terminator
        self.old_writes: list[Value] | None = None
        self.visited = vec[i64]([0] * len(function.blocks))
        self.search: i64 = 0
        self.budget: i64 = 0

    def enter(self, block: Block) -> None:
        """Call before the block's body is rebuilt."""
        self.old_body, self.terminator = block.body, block.terminator
        self.old_writes = None
        self.current = self.writes[block.order] = []

    def note_write(self, writer: Value) -> None:
        self.current.append(writer)

    def remember(self, access: Value) -> None:
        """A plain load or store, just appended. Its `mark` counts the block's writes so far."""
        access.mark = len(self.current)
        bucket = self.bucket_of(access)
        access.link = self.newest_in(bucket, access.home)
        self.buckets[bucket] = access

    def newest_in(self, bucket: i64, block: Block) -> Value | None:
        """Drops what does not dominate `block`, so that each entry dominates those above it."""
        newest = self.buckets[bucket]
        while newest is not None and not newest.home.dominates(block):
            newest = newest.link
        self.buckets[bucket] = newest
        return newest

    def bucket_of(self, access: Value) -> i64:
        displacement: i64 = access.number & 0xFFFFF
        return (access.args[0].id * 37 + displacement * 5 + (displacement >> 3)) & self.mask

    def known_value(self, load: Value, block: Block) -> Value | None:
        """What the bytes at the load's address were last seen to hold, in a type of any size."""
        earlier = self.newest_in(self.bucket_of(load), block)
        while earlier is not None:
            if earlier.args[0] is load.args[0] and earlier.number == load.number:
                value = datum_of(earlier)
                if value.type.size >= load.type.size and self.is_undisturbed(earlier, load, block):
                    return value
                return None
            earlier = earlier.link
        return None

    def values_from_predecessors(self, load: Value, block: Block) -> list[Value] | None:
        """What the load would give as each edge is taken, if each way in has just seen it."""
        if not 2 <= len(block.predecessors) <= MOST_WAYS_IN or load.args[0].block is block:
            return None
        self.budget = _BUDGET
        if not self.spares(self.current, 0, load):
            return None
        values: list[Value] = []
        for source in block.predecessors:
            value = value_at_end(source, load) if source.tree_entry < block.tree_entry else None
            if value is None:
                return None
            values.append(value)
        return values

    def is_undisturbed(self, earlier: Value, load: Value, block: Block) -> bool:
        self.budget = _BUDGET
        start = earlier.home
        if start is block:
            return self.spares(self.current, earlier.mark, load)
        if not self.spares(self.current, 0, load):
            return False
        if not self.spares(self.writes_in(start), earlier.mark, load):
            return False
        self.search += 1
        self.visited[start.order] = self.search
        pending = [block]
        while pending:
            for source in pending.pop().predecessors:
                if self.visited[source.order] != self.search:
                    self.visited[source.order] = self.search
                    # Around a loop, the rest of the load's own block comes before it too.
                    writes = self.whole_block() if source is block else self.writes_in(source)
                    if not self.spares(writes, 0, load):
                        return False
                    pending.append(source)
        return True

    def spares(self, writes: list[Value], first: i64, load: Value) -> bool:
        self.budget -= 1 + len(writes) - first
        if self.budget < 0:
            return False
        for index in range(first, len(writes)):
            writer = writes[index]
            if may_clobber(writer, load) if load.op == ops.LOAD else may_change_thread(writer):
                return False
        return True

    def writes_in(self, block: Block) -> list[Value]:
        writes = self.writes[block.order]
        if writes is None:
            writes = self.writes[block.order] = _writes_of(block.body, block.terminator)
        return writes

    def whole_block(self) -> list[Value]:
        if self.old_writes is None:
            self.old_writes = _writes_of(self.old_body, self.terminator)
        return self.old_writes


def value_at_end(block: Block, load: Value) -> Value | None:
    """What the load would give there, if the only way to there has just seen it."""
    address = load.args[0]
    budget: i64 = _FURTHEST_BACK
    while not orders_memory(block.terminator):
        for earlier in reversed(block.body):
            budget -= 1
            op = earlier.op
            if (op == ops.LOAD or op == ops.STORE) and earlier.args[0] is address:
                value = datum_of(earlier)
                if earlier.number == load.number and earlier.access.is_plain:
                    return value if value.type is load.type else None
            if budget < 0 or (orders_memory(earlier) and may_clobber(earlier, load)):
                return None
        budget -= 1
        if len(block.predecessors) != 1 or block is address.block or budget < 0:
            break
        block = block.predecessors[0]
    return None


def first_loads(block: Block, window: i64) -> list[Value]:
    """Those among its first instructions that might as well be done on entry."""
    loads: list[Value] = []
    stores: list[Value] = []
    for value in block.body[:window]:
        if value.op == ops.LOAD and value.access.is_plain:
            if not any([may_clobber(store, value) for store in stores]):
                loads.append(value)
        elif value.op == ops.STORE and value.access.is_plain:
            stores.append(value)
        elif not value.has(ops.PURE):
            break
    return loads


def _writes_of(body: list[Value], terminator: Value) -> list[Value]:
    writes = [value for value in body if orders_memory(value)]
    if orders_memory(terminator):
        writes.append(terminator)
    return writes
