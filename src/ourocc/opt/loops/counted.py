"""Loops of one block whose trips can be counted before they start.

A value's first trip may be one that does not use it, and on which it wraps. So an extension's start
is worked out wide.
"""

from typing import final

from mypy_extensions import i64

from ourocc.analysis.branch_facts import as_comparison
from ourocc.analysis.induction import Induction, is_step
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.bindings import forget, hand_on, rebind
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import predecessor_index, put_on_edge, split_edge
from ourocc.ir.types import Type
from ourocc.ir.values import Block, Function, Value, resolve_arguments


def is_simple_loop(block: Block) -> bool:
    is_loop = block.terminator.op == ops.BRANCH and block in block.successors
    if not is_loop or len(block.predecessors) != 2 or block.label is not None:
        return False
    return not any([source.terminator.has(ops.FIXED_EDGES) for source in block.predecessors])


@final
class CountedLoop:
    """Needs the function's uses counted. What it builds is for blocks before the loop."""

    def __init__(self, function: Function, block: Block) -> None:
        self.function = function
        self.block = block
        self.build = Builder(function)
        self.build.position = block.terminator.position
        self.again = predecessor_index(block, block)
        self.strides: dict[Value, int] = {}
        self.exact: set[Value] = set()
        self.uses_within: dict[Value, int] = {}
        for user in self.users():
            resolve_arguments(user)
            for argument in user.args:
                self.uses_within[argument] = self.uses_within.get(argument, 0) + 1
        # It goes round again while `moving order bound`.
        order, moving, bound = as_comparison(block.terminator.args[0], self.build.leaves)
        if block.successors[0] is not block:
            order = ops.negated(order)
        if bound.block is block:
            order, moving, bound = ops.mirrored(order), bound, moving
        self.order: i64 = order
        self.moving: Value = moving
        self.bound: Value = bound
        steps = {phi: phi.args[self.again] for phi in block.phis if phi.type.is_integer}
        steps = {phi: step for phi, step in steps.items() if is_step(step, phi)}
        rising = next((phi for phi in steps if self.counts_up(phi)), None)
        for value, recurrence in Induction([block], steps, rising).recurrences.items():
            if recurrence.stride is not None:
                self.strides[value] = recurrence.stride
                if recurrence.is_exact:
                    self.exact.add(value)
        self.firsts = {phi: self.initial(phi) for phi in block.phis}
        self.extended_firsts: dict[tuple[Value, Type], Value] = {}

    def users(self) -> list[Value]:
        return [*self.block.phis, *self.block.body, self.block.terminator]

    def initial(self, phi: Value) -> Value:
        return phi.args[1 - self.again]

    def escaping(self) -> list[Value]:
        """The values that are used after the loop."""
        values = self.block.phis + self.block.body
        return [value for value in values if value.uses > self.uses_within.get(value, 0)]

    # Strides

    def stride(self, value: Value) -> int | None:
        return self.strides.get(value) if value.block is self.block else 0

    def counts_up(self, counter: Value) -> bool:
        """Whether it goes up by one from a constant, and stops before it wraps as unsigned."""
        start, step = self.initial(counter), counter.args[self.again]
        is_small = start.op == ops.CONST and start.number >= 0
        return (
            is_small
            and step is self.moving
            and step.args[1].is_constant(1)
            and self.order == ops.ULT
        )

    def first(self, value: Value) -> Value:
        """What a value that has a stride is on the first trip."""
        if value.block is not self.block:
            return value
        if value.op == ops.SEXT:
            return self.extended_first(value.args[0], value.type)
        if value not in self.firsts:
            args = [self.first(argument) for argument in value.args]
            self.firsts[value] = self.build.compute(value.op, value.type, args)
        return self.firsts[value]

    def extended_first(self, exact: Value, type: Type) -> Value:
        """What an exact value would be on the first trip, were it computed in `type`."""
        build, op = self.build, exact.op
        if exact.block is not self.block or op == ops.PHI or op == ops.ZEXT:
            return build.resize(self.first(exact), type, True)
        if (exact, type) not in self.extended_firsts:
            start = self.extended_first(exact.args[0], type)
            if op == ops.SHL:
                start = build.binary(op, start, exact.args[1])
            elif len(exact.args) == 2:
                start = build.binary(op, start, self.extended_first(exact.args[1], type))
            self.extended_firsts[exact, type] = start
        return self.extended_firsts[exact, type]

    def after(self, value: Value, trips: Value) -> Value:
        """What it is after so many trips."""
        build = self.build
        count = build.resize(trips, value.type, False)
        distance = build.with_constant(ops.MUL, count, self.strides[value])
        is_pointer = (value.args[self.again] if value.op == ops.PHI else value).op == ops.OFFSET
        return build.binary(ops.OFFSET if is_pointer else ops.ADD, self.first(value), distance)

    def first_address(self, access: Value) -> Value:
        return self.build.offset(self.first(access.args[0]), access.number)

    # Counting

    def is_counted(self) -> bool:
        moving, bound, order = self.moving, self.bound, self.order
        stride = self.strides.get(moving, 0)
        if not stride or bound.block is self.block or moving.type.size > self.build.pointer.size:
            return False
        if ops.has(order, ops.EQUALITY):
            return order == ops.NE and (abs(stride) == 1 or moving.op == ops.OFFSET)
        is_rising = ops.has(order, ops.IF_LESS)
        if is_rising != (stride > 0):
            return False
        if moving.op == ops.OFFSET if ops.has(order, ops.UNSIGNED_ORDER) else moving in self.exact:
            return True
        ends = (
            [0, -1]
            if ops.has(order, ops.UNSIGNED_ORDER)
            else [moving.type.smallest, moving.type.largest]
        )
        can_fail = _is_strict(order) or (bound.op == ops.CONST and bound.number not in ends)
        return abs(stride) == 1 and can_fail

    def repeats(self) -> Value:
        """How many times it goes round again: one less than its trips. Build this first."""
        build, order, bound = self.build, self.order, self.bound
        for value in self.strides:
            self.first(value)
        start, stride = self.first(self.moving), self.strides[self.moving]
        low, high = (start, bound) if stride > 0 else (bound, start)
        count = build.resize(build.binary(ops.SUB, high, low), build.pointer, False)
        if order == ops.NE:
            return build.with_constant(ops.UDIV, count, abs(stride))
        if _is_strict(order) and abs(stride) == 1:
            # With no distance the count is right too, and this is what a guard will have tested.
            order = ops.negated(ops.mirrored(order))
        else:
            count = build.with_constant(ops.ADD, count, -1 if _is_strict(order) else 0)
            count = build.with_constant(
                ops.ADD, build.with_constant(ops.UDIV, count, abs(stride)), 1
            )
        return build.select(build.test(order, start, bound), count, build.constant(count.type, 0))

    # Rewiring

    def begin_detour(self) -> Block:
        """A block to build in. Nothing reaches it until `take_detour`."""
        start = self.function.new_block()
        forget(self.function, self.block, start)
        self.build.enter(start)
        return start

    def take_detour(self, start: Block) -> None:
        """Enter at `start`, and let the builder's block go on into the loop."""
        self.build.terminate(ops.JUMP, [], [])
        put_on_edge(self.block.predecessors[1 - self.again], self.block, start, self.build.block)

    def join_exit(self, repeats: Value, results: dict[Value, Value]) -> Block:
        """Returns a block for the builder's to go to if it has done all of the loop's work.

        `results` has what each escaping value without a stride then is. Afterwards the
        function has replacements to apply.
        """
        block, function = self.block, self.function
        join = split_edge(function, block, block.successors[block.successors[0] is block])
        hand_on(block, join)
        twins: dict[Value, Value] = {}
        merged: dict[Value, Value] = {}
        for value in self.escaping():
            origin = origin_of(value)
            if origin.op == ops.SLOT:
                origin.slot.escapes = True  # later loops will reach it through the phi
            last = results[value] if value in results else self.after(value, repeats)
            twin = twins[value] = function.new_value(value.op, value.type, value.args)
            twin.number, twin.flags, twin.detail = value.number, value.flags, value.detail
            twin.position, twin.block = value.position, block
            merged[value] = function.new_phi(join, value.type, [twin, last])
        rebind(block, twins)
        for value, phi in merged.items():
            value.replacement = phi
        block.phis = [twins.get(value, value) for value in block.phis]
        block.body = [twins.get(value, value) for value in block.body]
        for user in self.users():
            user.args[:] = [twins.get(argument, argument) for argument in user.args]
        return join


def _is_strict(order: i64) -> bool:
    return not ops.has(order, ops.IF_EQUAL)
