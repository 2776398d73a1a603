"""Straight-line vectorisation (SLP): does at once the like statements that fill adjacent memory.

    p[0] = a[0] + b[0]; ... p[3] = a[3] + b[3]    ->    p[0:4] = a[0:4] + b[0:4]

From the stores back, each bundle of like operations becomes one expression, for lanes.py. The
stores are made where the last of them was, and so are a bundle's loads, if nothing between may
touch their memory. A load reads no byte outside the span of those that it stands for.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.cache import require
from ourocc.codegen.legalise.vector.forms import Forms, NoForm
from ourocc.ir import analyses, ops, shuffles
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.store_runs import LONGEST_GROUP, Insertions, store_runs
from ourocc.opt.vector.costs import STEP, cost_of
from ourocc.opt.vector.expressions import Expressions, sharing
from ourocc.opt.vector.lanes import Lanes

_DEEPEST: Final = 14
_MOST_BUNDLES: Final = 100
_MOST_LANES: Final = 16
_SUMS: Final = {ops.SUB: ops.ADD, ops.FSUB: ops.FADD}


def vectorise_statements(function: Function, blocks: list[Block], context: Context) -> bool:
    if not context.settings.vectorises_statements or not context.target.vector_width:
        return False
    changed = False
    for block in blocks:
        if not (runs := store_runs(block, True)):
            continue
        require(function, analyses.ESCAPES)
        edits = Insertions(block)
        for run in runs:
            at = 0
            while at < len(run) - 1:
                at += _vectorise_first(function, edits, run[at : at + LONGEST_GROUP], context)
        if edits.removed:
            edits.apply()
            changed = True
    return changed


def _vectorise_first(
    function: Function, edits: Insertions, run: list[Value], context: Context
) -> int:
    """Returns how many of the stores are done with."""
    size = run[0].args[1].type.size
    for length in (context.target.vector_width, BLOCK, 8):
        stores = run[: length // size]
        is_long = len(stores) * size == length and 2 <= len(stores) <= _MOST_LANES
        if is_long and _is_promising(stores, length) and edits.can_gather(stores):
            try:
                if _Bundles(function, edits, context, stores).replace():
                    context.remark(
                        "optimized",
                        stores[0].position,
                        f"basic block part vectorized using {length} byte vectors",
                    )
                    return len(stores)
            except NoForm:
                pass
    return 1


def _is_promising(stores: list[Value], length: int) -> bool:
    """Two words that are merely copied gain little, and stall if they were just stored apart."""
    first, last = stores[0].args[1], stores[-1].args[1]
    if first.op == ops.CONST or first is last:
        return length >= BLOCK and last.op == first.op
    if first.op == ops.LOAD:
        return length >= BLOCK and len(stores) > 2 and last.op == ops.LOAD
    is_alike = _SUMS.get(first.op, first.op) == _SUMS.get(last.op, last.op)
    return first.has(ops.PURE) and is_alike and (length >= BLOCK or len(stores) > 2)


@final
class _Bundles(Lanes):
    def __init__(
        self, function: Function, edits: Insertions, context: Context, stores: list[Value]
    ) -> None:
        self.stores = stores
        self.edits = edits
        self.expressions = Expressions(function)
        self.build = sharing(Builder(function), Block(-1))
        forms = Forms(self.build, context.target)
        super().__init__(forms, self.expressions.ranges, context.target.vector_width, len(stores))
        self.found: dict[tuple[Value, ...], Value] = {}
        self.leaves: dict[Value, list[Value]] = {}  # for those that are made of no other bundles
        self.anchors: dict[Value, Value] = {}  # the old load that each new one follows
        self.absorbed: set[Value] = set()

    def replace(self) -> bool:
        """Unless it would cost more."""
        stores = self.stores
        first, last = stores[0], self.edits.last_of(stores)
        self.build.position = last.position
        size = first.args[1].type.size
        vector = self.of(self.bundle([store.args[1] for store in stores], 0), size)[0]
        if size * self.count < BLOCK:
            vector = self.as_short(vector, self.short_type(size))
        self.build.store(first.args[0], first.number, vector, UNALIGNED)
        needed = {self.build.block.body[-1]}
        for value in reversed(self.build.block.body):
            needed.update(value.args if value in needed else [])
        code = [value for value in self.build.block.body if value in needed]
        constants = [each for each in needed if each.op == ops.CONST and each.type.is_vector]
        if sum([cost_of(value) for value in code]) + STEP * len(constants) >= self.saving(
            stores, needed
        ):
            return False
        for value in code:
            self.edits.add(self.anchors.get(value, last), value)
        self.edits.removed.update(stores)
        return True

    def saving(self, stores: list[Value], needed: set[Value]) -> int:
        """The cost of what then has no other use."""
        lost: dict[Value, int] = {}
        pending, total = stores.copy(), 0
        while pending:
            dead = pending.pop()
            total += cost_of(dead)
            for argument in dead.args:
                lost[argument] = lost.get(argument, 0) + 1
                if (
                    argument in self.absorbed
                    and lost[argument] == argument.uses
                    and argument not in needed
                ):
                    pending.append(argument)
        return total

    # From bundles to expressions

    def bundle(self, members: list[Value], depth: int) -> Value:
        if all([member is members[0] for member in members]):
            return members[0]
        key = tuple(members)
        if key not in self.found:
            is_near = depth < _DEEPEST and len(self.found) < _MOST_BUNDLES
            self.found[key] = (
                self.operation(members, depth + 1) if is_near else None
            ) or self.leaf(members)
        return self.found[key]

    def leaf(self, members: list[Value]) -> Value:
        leaf = self.expressions.build.emit(ops.LOAD, members[0].type, [])
        self.leaves[leaf] = members
        if all([member.op == ops.CONST for member in members]) and leaf.type.is_integer:
            numbers = [member.number for member in members]
            self.ranges.known[leaf] = min(numbers), max(numbers)
        return leaf

    def operation(self, members: list[Value], depth: int) -> Value | None:
        first, make = members[0], self.expressions.make
        op = _SUMS.get(first.op, first.op)
        for member in members:
            if (
                member.block is not self.edits.block
                or not member.has(ops.PURE)
                or member.has(ops.MOVES_LANES)
            ):
                return None
            if _SUMS.get(member.op, member.op) != op or member.flags & ops.QUIET:
                return None
            if [each.type for each in member.args] != [
                each.type for each in first.args
            ] or first.args[0].type.is_vector:
                return None
        rows = [first.args]
        for member in members[1:]:
            is_crossed = member.has(ops.COMMUTES) and _likeness(
                rows[-1], member.args[::-1]
            ) > _likeness(rows[-1], member.args)
            rows.append(member.args[::-1] if is_crossed else member.args)
        args = [
            self.bundle([row[index] for row in rows], depth) for index in range(len(first.args))
        ]
        self.absorbed.update(members)
        if all([member.op == first.op for member in members]):
            return make(first.op, first.type, args)
        # Some lanes subtract. To add the negative is the same, and raises the same exceptions.
        bits = integer_of_size(first.type.size)
        flip = bits.smallest if first.type.is_float else -1
        flips = self.leaf(
            [self.build.constant(bits, flip * (member.op != op)) for member in members]
        )
        convert = self.expressions.build.convert
        flipped = make(ops.XOR, bits, [convert(ops.BITCAST, args[1], bits), flips])
        negated = (
            convert(ops.BITCAST, flipped, first.type)
            if first.type.is_float
            else make(ops.SUB, bits, [flipped, flips])
        )
        return make(op, first.type, [args[0], negated])

    # What expressions are made of

    def is_uniform(self, value: Value) -> bool:
        return value.block is not self.expressions.block

    def is_given(self, value: Value) -> bool:
        return self.is_uniform(value) or value in self.leaves

    def given_size(self, value: Value) -> i64:
        is_any = self.is_uniform(value) or all(
            [each.op == ops.CONST for each in self.leaves[value]]
        )
        return 0 if is_any and value.type.is_integer else value.type.size

    def given(self, value: Value, size: i64) -> list[Value]:
        if self.is_uniform(value):
            return self.spread(value, size)
        members, type = self.leaves[value], self.type_for(self.lane_for(value, size))
        if all([member.op == ops.CONST for member in members]):
            content = b"".join(
                [(each.number & type.lane.mask).to_bytes(size, "little") for each in members]
            )
            starts = range(0, len(content), type.size)
            return [
                self.build.constant(type, int.from_bytes(content[at : at + type.size], "little"))
                for at in starts
            ]
        return self.loaded(members, type) or self.assembled(members)

    def loaded(self, loads: list[Value], type: Type) -> list[Value]:
        """Nothing, unless they are loads from within one run of that length."""
        f, first, size = self.forms, loads[0], type.lane.size
        for load in loads:
            if load.op != ops.LOAD or load not in self.edits.places or not load.access.is_plain:
                return []
            if load.args[0] is not first.args[0] or (load.number - first.number) % size:
                return []
        start = min([load.number for load in loads])
        picks = [(load.number - start) // size for load in loads]
        is_in_order = picks == list(range(len(loads)))
        if max(picks) != len(loads) - 1 or not (is_in_order or len(loads) == type.lanes):
            return []
        if not self.edits.can_gather(loads, self.stores):
            return []
        self.absorbed.update(loads)
        moved = type if size * self.count >= BLOCK else self.short_type(size)
        offsets = range(start, start + size * self.count, moved.size)
        vectors = [self.build.load(moved, first.args[0], offset, UNALIGNED) for offset in offsets]
        self.anchors.update({vector: self.edits.last_of(loads) for vector in vectors})
        if moved is not type:
            return [self.as_vector(vectors[0], type)]
        return (
            vectors
            if is_in_order
            else [f.shuffle(vectors[0], vectors[0], shuffles.in_bytes(picks, size))]
        )


def _likeness(row: list[Value], other: list[Value]) -> int:
    """How well two instructions' operands would make bundles."""
    total = 0
    for a, b in zip(row, other, strict=True):
        if a is b or (a.op == b.op == ops.LOAD and a.args[0] is b.args[0]):
            total += 2
        elif a.op == b.op:
            total += 1
    return total
