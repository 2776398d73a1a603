"""Loops that are left only at their bottom, and whose trips can be counted before they start.

A value's first trip may be one that does not use it, and on which it wraps. So an extension's start
is worked out wide.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.branch_facts import as_comparison
from ourocc.analysis.induction import Induction, is_step
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.bindings import forget, hand_on, rebind
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import predecessor_index, put_on_edge, split_edge
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.types import Type
from ourocc.ir.values import Block, Function, Value, resolve_arguments

_FEW: Final = [3, 1]


def has_few_trips(latch: Block) -> bool:
    """By the weights of the branch at its bottom."""
    weights = latch.terminator.weights
    return weights is not None and max(weights) < 8 * min(weights)


def is_simple_loop(blocks: list[Block]) -> bool:
    """Whether these, in order, have one way in, one way round and one way out, and no cycle."""
    header, latch = blocks[0], blocks[-1]
    if latch.terminator.op != ops.BRANCH or header not in latch.successors:
        return False
    for index, block in enumerate(blocks):
        if block.label is not None or block.terminator.op not in (ops.JUMP, ops.BRANCH):
            return False
        is_onward = [each in blocks[index + 1 :] for each in block.successors]
        if block is not latch and not all(is_onward):
            return False
    is_closed = len([each for each in latch.successors if each in blocks]) == 1
    is_fixed = any([source.terminator.has(ops.FIXED_EDGES) for source in header.predecessors])
    return is_closed and len(header.predecessors) == 2 and not is_fixed


@final
class CountedLoop:
    """Needs the function's uses counted. What it builds is for blocks before the loop.

    If it `assumes`, an index that might wrap is taken not to, and `is_as_assumed` must hold.
    """

    def __init__(self, function: Function, blocks: list[Block], assumes: bool = False) -> None:
        self.function = function
        self.blocks = blocks
        header, latch = self.header, self.latch = blocks[0], blocks[-1]
        self.build = Builder(function)
        self.build.position = latch.terminator.position
        self.again = predecessor_index(header, latch)
        self.strides: dict[Value, int] = {}
        self.exact: set[Value] = set()
        self.uses_within: dict[Value, int] = {}
        for user in self.users():
            resolve_arguments(user)
            for argument in user.args:
                self.uses_within[argument] = self.uses_within.get(argument, 0) + 1
        # It goes round again while `moving order bound`.
        order, moving, bound = as_comparison(latch.terminator.args[0], self.build.leaves)
        if latch.successors[0] is not header:
            order = ops.negated(order)
        if self.contains(bound):
            order, moving, bound = ops.mirrored(order), bound, moving
        self.order: i64 = order
        self.moving: Value = moving
        self.bound: Value = bound
        steps = {phi: self.update(phi) for phi in header.phis if phi.type.is_integer}
        steps = {phi: step for phi, step in steps.items() if is_step(step, phi)}
        rising = next((phi for phi in steps if self.counts_up(phi)), None)
        induction = Induction(blocks, steps, rising, assumes)
        self.assumed = induction.assumed
        for value, recurrence in induction.recurrences.items():
            if recurrence.stride is not None:
                self.strides[value] = recurrence.stride
                if recurrence.is_exact:
                    self.exact.add(value)
        self.firsts = {phi: self.initial(phi) for phi in header.phis}
        self.extended_firsts: dict[tuple[Value, Type], Value] = {}

    def contains(self, value: Value) -> bool:
        return value.block in self.blocks

    def users(self) -> list[Value]:
        return [v for block in self.blocks for v in [*block.phis, *block.body, block.terminator]]

    def initial(self, phi: Value) -> Value:
        return phi.args[1 - self.again]

    def update(self, phi: Value) -> Value:
        return phi.args[self.again]

    def escaping(self) -> list[Value]:
        """The values that are used after the loop."""
        values = [value for block in self.blocks for value in block.phis + block.body]
        return [value for value in values if value.uses > self.uses_within.get(value, 0)]

    # Strides

    def stride(self, value: Value) -> int | None:
        return self.strides.get(value) if self.contains(value) else 0

    def counts_up(self, counter: Value) -> bool:
        """Whether it goes up by one from a constant, and stops before it wraps as unsigned."""
        start, step = self.initial(counter), self.update(counter)
        is_small = start.op == ops.CONST and start.number >= 0
        return (
            is_small
            and step is self.moving
            and step.args[1].is_constant(1)
            and self.order == ops.ULT
        )

    def first(self, value: Value) -> Value:
        """What a value that has a stride is on the first trip."""
        if not self.contains(value):
            return value
        if value in self.assumed:
            narrow = value.args[0]
            has_addend = self.contains(narrow) and has_constant(narrow, ops.ADD)
            start = self.first(narrow.args[0] if has_addend else narrow)
            start = self.build.convert(value.op, start, value.type)
            return self.build.with_constant(
                ops.ADD, start, narrow.args[1].number if has_addend else 0
            )
        if value.op == ops.SEXT:
            return self.extended_first(value.args[0], value.type)
        if value not in self.firsts:
            args = [self.first(argument) for argument in value.args]
            self.firsts[value] = self.build.compute(value.op, value.type, args)
        return self.firsts[value]

    def extended_first(self, exact: Value, type: Type) -> Value:
        """What an exact value would be on the first trip, were it computed in `type`."""
        build, op = self.build, exact.op
        if not self.contains(exact) or op == ops.PHI or op == ops.ZEXT:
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
        is_pointer = (self.update(value) if value.op == ops.PHI else value).op == ops.OFFSET
        return build.binary(ops.OFFSET if is_pointer else ops.ADD, self.first(value), distance)

    def first_address(self, access: Value) -> Value:
        return self.build.offset(self.first(access.args[0]), access.number)

    # Counting

    def is_counted(self) -> bool:
        moving, bound, order = self.moving, self.bound, self.order
        stride = self.strides.get(moving, 0)
        if not stride or self.contains(bound) or moving.type.size > self.build.pointer.size:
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

    def is_as_assumed(self, repeats: Value) -> list[Value]:
        """What must hold. An index is right modulo its width, so is right if it is in range."""
        build = self.build
        tests = [build.with_constant(ops.ULT, repeats, 1 << 31)] if self.assumed else []
        for index in self.assumed:
            narrow = index.args[0].type
            for end in (self.first(index), self.after(index, repeats)):
                if index.op == ops.SEXT:
                    end = build.with_constant(ops.SUB, end, narrow.smallest)
                tests.append(build.with_constant(ops.ULE, end, narrow.mask))
        return tests

    # Rewiring

    def expect_few_trips(self) -> None:
        """For a loop that is left only what a detour does not do."""
        self.latch.terminator.detail = (
            _FEW if self.latch.successors[0] is self.header else _FEW[::-1]
        )

    def begin_detour(self) -> Block:
        """A block to build in. Nothing reaches it until `take_detour`."""
        start = self.function.new_block()
        for block in self.blocks:
            forget(self.function, block, start)
        self.build.enter(start)
        return start

    def take_detour(self, start: Block) -> None:
        """Enter at `start`, and let the builder's block go on into the loop."""
        self.build.terminate(ops.JUMP, [], [])
        put_on_edge(self.header.predecessors[1 - self.again], self.header, start, self.build.block)

    def join_exit(self, repeats: Value, results: dict[Value, Value]) -> Block:
        """Returns a block for the builder's to go to if it has done all of the loop's work.

        `results` has what each escaping value without a stride then is. Afterwards the
        function has replacements to apply.
        """
        latch, function = self.latch, self.function
        join = split_edge(function, latch, latch.successors[latch.successors[0] is self.header])
        hand_on(latch, join)
        for block in self.blocks[:-1]:
            forget(function, block, join)
        twins: dict[Value, Value] = {}
        merged: dict[Value, Value] = {}
        for value in self.escaping():
            origin = origin_of(value)
            if origin.op == ops.SLOT:
                origin.slot.escapes = True  # later loops will reach it through the phi
            last = results[value] if value in results else self.after(value, repeats)
            twin = twins[value] = function.new_value(value.op, value.type, value.args)
            twin.number, twin.flags, twin.detail = value.number, value.flags, value.detail
            twin.position, twin.block = value.position, value.block
            merged[value] = function.new_phi(join, value.type, [twin, last])
        for block in self.blocks:
            rebind(block, twins)
            block.phis = [twins.get(value, value) for value in block.phis]
            block.body = [twins.get(value, value) for value in block.body]
        for value, phi in merged.items():
            # Until it is replaced, no rule may look through it into the loop.
            value.op, value.args, value.number, value.block = ops.PHI, [], 0, join
            value.replacement = phi
        for user in self.users():
            user.args[:] = [twins.get(argument, argument) for argument in user.args]
        return join


def _is_strict(order: i64) -> bool:
    return not ops.has(order, ops.IF_EQUAL)
