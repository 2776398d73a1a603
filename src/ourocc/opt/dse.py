"""Dead store elimination: removes a store whose bytes are overwritten before anything reads them,
and every store to a slot that is never read.

    store p, 1; store p, 2    ->    store p, 2

A load in between is tested against the earlier store, since the later one may give the memory a
new type.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.analysis.alias import may_observe, size_of
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context

_STORES_KEPT_IN_MIND: Final = 16
_MOST_READERS_BETWEEN: Final = 32


def remove_dead_stores(function: Function, context: Context) -> bool:
    read: set[Value] = set()
    if function.slots:
        for block in function.blocks:
            for value in block.body:
                if value.op == ops.LOAD or value.op == ops.COPY:
                    origin = origin_of(value.args[-1])
                    if origin.op == ops.SLOT:
                        read.add(origin)
    changed = False
    for block in function.blocks:
        changed = _sweep(block, read) or changed
    return changed


def _sweep(block: Block, read: set[Value]) -> bool:
    """Goes backwards. A later store's `mark` counts the readers that come after it."""
    later: list[Value] = []
    readers: list[Value] = []
    dead: set[Value] | None = None
    for value in reversed(block.body):
        op = value.op
        if value.has(ops.TRANSFER) and op != ops.LOAD and value.access.is_plain:
            origin = origin_of(value.args[0])
            is_unread = origin.op == ops.SLOT and not origin.slot.escapes and origin not in read
            if is_unread or (op == ops.STORE and _is_overwritten(value, later, readers)):
                dead = dead or set()
                dead.add(value)
                continue
        if op == ops.STORE and value.access.is_plain:
            value.mark = len(readers)
            later.append(value)
        elif later and (value.has(ops.READS) or (op == ops.STORE and value.access.order != 0)):
            readers.append(value)
    if dead is not None:
        block.body = [value for value in block.body if value not in dead]
    return dead is not None


def _is_overwritten(store: Value, later: list[Value], readers: list[Value]) -> bool:
    count: i64 = len(later)
    for index in range(count - 1, max(count - _STORES_KEPT_IN_MIND, 0) - 1, -1):
        other = later[index]
        if other.args[0] is store.args[0] and other.number <= store.number:
            if store.number + size_of(store) <= other.number + size_of(other):
                if len(readers) - other.mark > _MOST_READERS_BETWEEN:
                    return False
                return not any([may_observe(reader, store) for reader in readers[other.mark :]])
    return False
