"""A hash table of computations, for sharing equal ones."""

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.values import Block, Value


@final
class ValueTable:
    """Visit blocks in dominator-tree preorder: then an entry that does not dominate the
    current block never will again, and is dropped. Buckets are chained through `link`.
    """

    def __init__(self, expected: i64) -> None:
        size: i64 = 16
        while size < expected:
            size *= 2
        self.buckets: list[Value | None] = [None] * size
        self.mask = size - 1

    def find_or_add(self, value: Value, block: Block) -> Value | None:
        """An equal value that dominates `block`; failing that, remember this one."""
        bucket = self.bucket_of(value)
        first = self.buckets[bucket]
        while first is not None and not first.home.dominates(block):
            first = first.link
        candidate = first
        while candidate is not None:
            if _equal(candidate, value):
                candidate.flags &= value.flags
                return candidate
            candidate = candidate.link
        value.link = first
        self.buckets[bucket] = value
        return None

    def bucket_of(self, value: Value) -> i64:
        # A sum, so that the operands of a commutative operation may come in either order.
        hashed = (ops.EQ if ops.is_comparison(value.op) else value.op) * 7919
        for argument in value.args:
            hashed += (argument.id * 40503 + argument.op) ^ (argument.id >> 3)
        return (hashed ^ hashed >> 11) & self.mask


def _equal(a: Value, b: Value) -> bool:
    if a.op != b.op:
        is_mirrored = ops.is_comparison(a.op) and ops.mirrored(a.op) == b.op
        return is_mirrored and a.type is b.type and a.args == [b.args[1], b.args[0]]
    if a.type is not b.type or a.number != b.number or len(a.args) != len(b.args):
        return False
    if (a.flags ^ b.flags) & ops.QUIET:  # the one raises an exception that the other must not
        return False
    if a.has(ops.COMMUTES) and a.args[0] is b.args[1] and a.args[1] is b.args[0]:
        return True
    for index in range(len(a.args)):
        if a.args[index] is not b.args[index]:
            return False
    return True
