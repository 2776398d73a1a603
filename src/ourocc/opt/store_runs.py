"""Runs of stores that fill adjacent memory, and whether they may all wait for the last of them."""

from typing import Final, final

from ourocc.analysis.alias import can_swap, never_feeds, size_of
from ourocc.ir import ops
from ourocc.ir.types import Type
from ourocc.ir.values import Block, Value

_FARTHEST: Final = 400  # instructions that an access may be moved past
LONGEST_GROUP: Final = 32  # stores that are looked at together, from a run of any length


def may_have_runs(block: Block) -> bool:
    """Whether a store goes through the same pointer as one of the two before it."""
    last: Value | None = None
    earlier: Value | None = None
    for value in block.body:
        if value.op == ops.STORE:
            if value.args[0] is last or value.args[0] is earlier:
                return True
            earlier, last = last, value.args[0]
    return False


def store_runs(block: Block, by_type: bool) -> list[list[Value]]:
    """Each in the order of its addresses, from one pointer; of one type, if that is asked."""
    groups: dict[tuple[Value, Type | None], list[Value]] = {}
    for store in [value for value in block.body if value.op == ops.STORE]:
        type = store.args[1].type
        if store.access.is_plain and type.size <= 8 and not type.is_vector:
            groups.setdefault((store.args[0], type if by_type else None), []).append(store)
    runs: list[list[Value]] = []
    for group in groups.values():
        end: int | None = None
        for store in sorted(group, key=_displacement) if len(group) > 1 else []:
            if store.number != end:
                runs.append([])
            runs[-1].append(store)
            end = store.number + size_of(store)
    return [run for run in runs if len(run) > 1]


def _displacement(access: Value) -> int:
    return access.number


@final
class Insertions:
    """Changes to a block, which are made at the end so that until then it can be asked about."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.places = {value: index for index, value in enumerate(block.body)}
        self.following: dict[Value, list[Value]] = {}
        self.removed: set[Value] = set()

    def last_of(self, values: list[Value]) -> Value:
        return self.block.body[max([self.places[value] for value in values])]

    def can_gather(self, accesses: list[Value], delayed: list[Value] | None = None) -> bool:
        """Whether these loads, or stores, may all be made where the last of them is.

        The `delayed` will be made later still.
        """
        last = self.places[self.last_of(accesses)]
        first = min([self.places[access] for access in accesses])
        if last - first > _FARTHEST:
            return False
        passed: list[Value] = []
        for value in self.block.body[first : last + 1]:
            for other in [value, *self.following.get(value, [])]:
                if other in accesses:
                    passed.append(other)
                elif other.has(ops.PURE) or (delayed and other in delayed):
                    continue
                elif not all([_may_pass(a, other) for a in passed]):
                    return False
        return True

    def add(self, anchor: Value, value: Value) -> None:
        value.block = self.block
        self.following.setdefault(anchor, []).append(value)

    def apply(self) -> None:
        body = [
            each for value in self.block.body for each in [value, *self.following.get(value, [])]
        ]
        self.block.body = [value for value in body if value not in self.removed]


def _may_pass(access: Value, later: Value) -> bool:
    if not later.has(ops.SCALAR_ACCESS) or not later.access.is_plain:
        return False
    if access.op == ops.LOAD and later.op == ops.LOAD:
        return True
    if access.args[0] is later.args[0]:
        lead = later.number - access.number
        return lead >= size_of(access) or -lead >= size_of(later)
    if later.op == ops.LOAD:
        return never_feeds(access, later)
    return can_swap(later, access)
