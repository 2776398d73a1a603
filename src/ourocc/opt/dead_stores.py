"""Removes stores that nothing can read."""

from typing import Final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.alias import find_escapes, may_read, size_of

_STORES_KEPT_IN_MIND: Final = 16


def remove_dead_stores(function: Function, settings: Settings) -> bool:
    find_escapes(function)
    read: set[Value] = set()
    if function.slots:
        for block in function.blocks:
            for value in block.body:
                if value.op == ops.LOAD or value.op == ops.COPY:
                    origin = origin_of(value.args[-1])
                    if origin.op == ops.SLOT:
                        read.add(origin)
    for block in function.blocks:
        _sweep(block, read)
    return False


def _sweep(block: Block, read: set[Value]) -> None:
    later: list[Value] = []  # stores whose bytes nothing reads between here and there
    dead: set[Value] | None = None
    for value in reversed(block.body):
        op = value.op
        if ops.STORE <= op <= ops.FILL and value.access.is_plain:
            origin = origin_of(value.args[0])
            is_unread = origin.op == ops.SLOT and not origin.slot.escapes and origin not in read
            if is_unread or (op == ops.STORE and _is_overwritten(value, later)):
                dead = dead or set()
                dead.add(value)
                continue
        if later and (value.has(ops.READS) or (op == ops.STORE and value.access.order != 0)):
            later = [store for store in later if op != ops.STORE and not may_read(value, store)]
        if op == ops.STORE and value.access.is_plain and len(later) < _STORES_KEPT_IN_MIND:
            later.append(value)
    if dead is not None:
        block.body = [value for value in block.body if value not in dead]


def _is_overwritten(store: Value, later: list[Value]) -> bool:
    end = store.number + size_of(store)
    for other in later:
        if other.args[0] is store.args[0] and other.number <= store.number:
            if end <= other.number + size_of(other):
                return True
    return False
