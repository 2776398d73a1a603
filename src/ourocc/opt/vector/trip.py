"""One trip of a loop, with its branches turned into choices between values.

All arms are then worked out for every lane. So where an arm is not taken, an operation that could
raise a floating-point exception is given operands that raise none, and an access has a guard
unless every path makes it.
"""

from typing import final

from ourocc.base.floats import format_of
from ourocc.base.language import Language
from ourocc.codegen.legalise.vector.forms import NoForm
from ourocc.ir import ops
from ourocc.ir.cfg import predecessor_index
from ourocc.ir.types import I32, VOID
from ourocc.ir.values import Block, Value, datum_of
from ourocc.opt.expand_math import operation_of
from ourocc.opt.loops.counted import CountedLoop
from ourocc.opt.loops.facts import cannot_fault
from ourocc.opt.vector.expressions import Expressions


def obstacle_in(blocks: list[Block]) -> str:
    """What no vector can do, if there is any such thing."""
    for block in blocks:
        for value in block.body:
            if value.has(ops.SCALAR_ACCESS):
                if not value.access.is_plain:
                    return "it has a volatile or atomic access"
                if datum_of(value).type.is_vector or datum_of(value).type.size > 8:
                    return f"it accesses {datum_of(value).type.name}"
            elif not value.has(ops.PURE) and operation_of(value) != ops.FSQRT:
                return f"it has a '{ops.NAMES[value.op]}'"
            elif value.type.is_vector or (value.args and value.args[0].type.is_vector):
                return "it works on vectors already"
    return ""


@final
class Place:
    """Memory that the trip reads, or that it writes: one address, and one type."""

    def __init__(self, access: Value, address: Value) -> None:
        self.accesses = [access]
        self.address = address
        self.displacement = access.number
        self.type = datum_of(access).type
        self.value = access  # the expression that stands for what is read, or that is written
        self.guard: Value | None = None  # nonzero on the trips that may touch it

    def is_at(self, address: Value, access: Value) -> bool:
        is_same = self.address is address and self.displacement == access.number
        return is_same and self.type is datum_of(access).type


@final
class Trip:
    def __init__(self, loop: CountedLoop, expressions: Expressions, language: Language) -> None:
        self.loop = loop
        self.expressions = expressions
        self.language = language
        self.copies: dict[Value, Value] = {}
        self.addresses: dict[tuple[Value, int], Value] = {}
        self.loads: list[Place] = []
        self.stores: list[Place] = []
        self.ordered: list[Value] = []  # invariants that must not be NaNs
        self.compared: set[Value] = set()  # floats that every trip compares
        self.root: Value | None = None  # a call that sets errno
        self.failures: list[Value] = []  # the conditions on which it does
        self.reach: dict[Block, set[Block]] = {}
        for block in reversed(loop.blocks):
            self.reach[block] = {block}
            for successor in block.successors if block is not loop.latch else []:
                self.reach[block] |= self.reach[successor]
        for block in loop.blocks:
            self.copy_block(block)
        for place in self.loads + self.stores:
            self.guard_place(place)
        self.refuse_circular_guards()
        for place in self.stores:
            place.value = self.last_stored(place)

    def refuse_circular_guards(self) -> None:
        """A place has one guard for all its loads, and the first may decide on the second."""
        guards = {place.value: place.guard for place in self.loads if place.guard is not None}
        for load, guard in guards.items():
            pending, seen = [guard], set[Value]()
            while pending:
                value = pending.pop()
                if value is load:
                    raise NoForm("whether it reads a place depends on what it reads there")
                if value not in seen and value.block is self.expressions.block:
                    seen.add(value)
                    pending += value.args + ([guards[value]] if value in guards else [])

    def of(self, value: Value) -> Value:
        return self.copies.get(value, value)

    def precedes(self, first: Value, second: Value) -> bool:
        """Whether one trip may make these accesses in this order."""
        if first.block is second.block:
            return first.home.body.index(first) < first.home.body.index(second)
        return second.home in self.reach[first.home]

    # Paths

    def choice(
        self, block: Block, ends: dict[Block, Value], edges: dict[Block, Value], join: Block
    ) -> Value | None:
        """From `block` on: the value of the first of `ends` that is reached, or of the edge into
        `join` that is taken. None where there is neither, which does not matter.
        """
        if block in ends:
            return ends[block]
        if block is self.loop.latch or block is join:
            return None
        arms = [
            edges.get(block) if each is join and edges else self.choice(each, ends, edges, join)
            for each in block.successors
        ]
        chosen = arms[0] or arms[-1]
        if len(arms) == 2 and arms[0] is not None and arms[1] is not None:
            chosen = self.expressions.choose(self.of(block.terminator.args[0]), arms[0], arms[1])
        if chosen is not None:
            ends[block] = chosen
        return chosen

    def merged(self, join: Block, edges: dict[Block, Value]) -> Value | None:
        return self.choice(join.dominator or self.loop.header, {}, edges, join) if edges else None

    def guard_of(self, blocks: list[Block]) -> Value | None:
        """Nonzero if the trip goes through any of these; None if it must."""
        build, ends = self.expressions.build, {}
        for block, reach in self.reach.items():
            if block in blocks or reach.isdisjoint(blocks):
                ends[block] = build.constant(I32, block in blocks)
        guard = self.choice(self.loop.header, ends, {}, self.loop.latch)
        return None if guard is None or guard.is_constant(1) else guard

    # Values

    def copy_block(self, block: Block) -> None:
        loop = self.loop
        for phi in block.phis if block is not loop.header else []:
            edges = {s: self.of(phi.args[predecessor_index(block, s)]) for s in block.predecessors}
            self.copies[phi] = self.merged(block, edges) or phi
        guard = None if block is loop.header else self.guard_of([block])
        for value in block.body:
            if value.has(ops.SCALAR_ACCESS):
                self.note_access(value)
            elif value.op == ops.CALL:
                self.copies[value] = self.square_root(value, guard)
            elif value not in loop.strides:
                args = [self.of(each) for each in value.args]
                if value.has(ops.RAISES_FLAGS) and self.language.trapping_math:
                    args = self.harmless(value.op, args, guard)
                self.copies[value] = self.expressions.make(value.op, value.type, args, value.flags)

    def harmless(self, op: int, args: list[Value], guard: Value | None) -> list[Value]:
        """Where the guard fails, they are zeros, or one for a divisor, or finite constants."""
        is_test = ops.is_test(op)
        if guard is None:
            self.compared.update(args if op == ops.FLT or op == ops.FLE else [])
            return args
        if is_test and not self.language.signalling_nans:
            if op != ops.FLT and op != ops.FLE:
                return args
            others = [each for each in args if each not in self.compared]
            if all(
                [
                    each.block is not self.expressions.block and not self.loop.contains(each)
                    for each in others
                ]
            ):
                self.ordered += others
                return args
        results: list[Value] = []
        for index, argument in enumerate(args):
            type, is_divisor = argument.type, op == ops.FDIV and index == 1
            is_constant = (
                argument.op == ops.CONST and len(args) == 2 and args[1 - index].op != ops.CONST
            )
            if is_constant and _is_ordinary(argument):
                results.append(argument)
            else:
                bits = format_of(type.bits).round(1) if is_divisor else 0
                safe = self.expressions.build.constant(type, bits)
                results.append(self.expressions.choose(guard, argument, safe))
        return results

    def square_root(self, call: Value, guard: Value | None) -> Value:
        """It fails just where it makes a NaN of a number."""
        make, type = self.expressions.make, call.type
        if self.language.rounding_math:
            raise NoForm("it calls a function that depends on the rounding mode")
        operand = self.harmless(ops.FSQRT, [self.of(call.args[1])], guard)[0]
        root = make(ops.FSQRT, type, [operand])
        tests = [make(ops.FEQ, I32, [operand, operand]), make(ops.FNE, I32, [root, root])]
        self.root = call
        self.failures.append(make(ops.AND, I32, tests))
        return root

    # Memory

    def note_access(self, access: Value) -> None:
        is_load, address = access.op == ops.LOAD, self.of(access.args[0])
        if address in self.loop.strides:  # each arm may have worked it out for itself
            key = (self.loop.first(address), self.loop.strides[address])
            address = self.addresses.setdefault(key, address)
        places = self.loads if is_load else self.stores
        place = next((each for each in places if each.is_at(address, access)), None)
        if place is not None:
            place.accesses.append(access)
        else:
            place = Place(access, address)
            places.append(place)
            type = access.type if is_load else VOID
            place.value = self.expressions.build.emit(access.op, type, [address], access.number)
        self.copies[access] = place.value

    def guard_place(self, place: Place) -> None:
        """What some path of each trip touches may be read on all, but written only if all write."""
        first, accesses = place.accesses[0], place.accesses
        if first.op == ops.LOAD:
            if cannot_fault(first):
                return
            for store in self.stores:
                accesses = accesses + store.accesses * store.is_at(place.address, first)
        place.guard = self.guard_of([each.home for each in accesses])

    def last_stored(self, place: Place) -> Value:
        held = {store.home: self.of(store.args[1]) for store in place.accesses}
        for block in self.loop.blocks[1:]:
            if block not in held:
                value = self.merged(block, {s: held[s] for s in block.predecessors if s in held})
                if value is not None:
                    held[block] = value
        return held[self.loop.latch]


def _is_ordinary(constant: Value) -> bool:
    format = format_of(constant.type.bits)
    return format.is_finite(constant.number) and not format.is_zero(constant.number)
