"""Loop vectorisation: does a counted loop's work sixteen bytes at a time, and leaves it the trips
that remain.

    for (i = 0; i < n; i++) a[i] += b[i]    ->    for (; i + 4 <= n; i += 4) a[i:4] += b[i:4]; ...

Every access must go forward through elements of one size, no store may reach what a nearby trip
accesses, and every operation must be one that the target has for vectors. Floats are never summed
in another order, so results do not change.
"""

from typing import Final, final

from ourocc.analysis.alias import can_swap, size_of
from ourocc.ir import ops
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.counted import CountedLoop, is_simple_loop
from ourocc.opt.vector.lanes import VECTOR_SIZE, Lanes, extremum_of, has_vectors

_LONGEST_BODY: Final = 64
_MOST_CHECKS: Final = 3  # for overlap, at run time; three times that at -O3


def vectorise_loops(function: Function, context: Context) -> bool:
    if not context.settings.vectorises or not has_vectors(context.target):
        return False
    blocks = [block for block in function.blocks if is_simple_loop(block) and _is_uniform(block)]
    changed = False
    for block in blocks:
        loop = CountedLoop(function, block)
        most_checks = _MOST_CHECKS * (3 if context.settings.level > 2 else 1)
        changed = (loop.is_counted() and _Vectoriser(loop, context).run(most_checks)) or changed
    if blocks:
        apply_replacements(function)
        order_blocks(function)
    return changed


def _is_uniform(block: Block) -> bool:
    sizes: set[int] = set()
    for value in block.body:
        if (value.op == ops.LOAD or value.op == ops.STORE) and value.access.is_plain:
            sizes.add(size_of(value))
        elif not value.has(ops.PURE):
            return False
    return len(sizes) == 1 and max(sizes) <= 8 and len(block.body) <= _LONGEST_BODY


@final
class _Vectoriser:
    def __init__(self, loop: CountedLoop, context: Context) -> None:
        self.loop = loop
        self.context = context
        self.build = loop.build
        self.accesses = [value for value in loop.block.body if not value.has(ops.PURE)]
        self.size = size_of(self.accesses[0])
        self.totals = [phi for phi in loop.block.phis if phi not in loop.strides]

    def run(self, most_checks: int) -> bool:
        loop, build, function = self.loop, self.build, self.loop.function
        if not all([loop.stride(access.args[0]) == self.size for access in self.accesses]):
            return False
        updates = [phi.args[loop.again] for phi in self.totals]
        if not all([value in loop.strides or value in updates for value in loop.escaping()]):
            return False
        if not all([self.is_reduction(phi) for phi in self.totals]):
            return False
        start = loop.begin_detour()
        repeats = loop.repeats()
        trips = build.with_constant(ops.ADD, repeats, 1)
        done = build.with_constant(ops.AND, trips, -(VECTOR_SIZE // self.size))
        checks = self.overlap_checks()
        if checks is None or len(checks) > most_checks or done.is_constant(0):
            return False
        rest = function.new_block()
        for condition in [done, *checks]:
            following = function.new_block()
            build.branch(condition, following, rest)
            build.enter(following)
        skips = len(rest.predecessors)
        results = self.vector_loop(build.with_constant(ops.MUL, done, self.size))
        if results is None:
            return False
        resumed = [
            results.get(phi.args[loop.again]) or loop.after(phi, done) for phi in self.phis()
        ]
        is_finished = build.test(ops.EQ, done, trips)
        build.terminate(ops.BRANCH, [is_finished], [loop.join_exit(repeats, results), rest])
        for phi, value in zip(self.phis(), resumed, strict=True):
            arguments = [loop.initial(phi)] * skips + [value]
            phi.args[1 - loop.again] = function.new_phi(rest, phi.type, arguments)
        build.enter(rest)
        loop.take_detour(start)
        return True

    def phis(self) -> list[Value]:
        return self.loop.block.phis

    def is_reduction(self, phi: Value) -> bool:
        """Whether it gathers a result in a way that can be done in any order."""
        loop, update = self.loop, phi.args[self.loop.again]
        if not phi.type.is_integer or phi.type.size != self.size or update.block is not loop.block:
            return False
        if loop.uses_within[update] != 1:
            return False
        if update.op == ops.SELECT:
            test = update.args[0]
            is_order = test.has(ops.ORDER) and test.uses == 1 and phi.uses == 2
            return is_order and phi in test.args and set(test.args) == set(update.args[1:])
        chain = phi
        for value in loop.block.body:
            if chain.uses == 1 and chain is not update and chain in value.args:
                is_taken_from = value.op == ops.SUB and value.args[0] is chain
                if (ops.ADD if is_taken_from else value.op) != _gathering(update):
                    return False
                chain = value
        return chain is update and chain is not phi

    def overlap_checks(self) -> list[Value] | None:
        """What must be true at run time; None if it cannot be.

        An access is done for several trips before a later one is done for the first of them. That
        goes wrong only if the later one is a little ahead in memory.
        """
        build, checks = self.build, {}
        for index, later in enumerate(self.accesses):
            for earlier in self.accesses[:index]:
                store, other = (later, earlier) if later.op == ops.STORE else (earlier, later)
                if store.op != ops.STORE or can_swap(store, other):
                    continue
                key = (later.args[0], earlier.args[0], later.number - earlier.number)
                lead = build.binary(ops.SUB, self.loop.first(key[0]), self.loop.first(key[1]))
                lead = build.with_constant(ops.ADD, lead, key[2] - 1)
                is_clear = build.with_constant(ops.UGE, lead, VECTOR_SIZE - 1)
                if is_clear.is_constant(0):
                    return None
                if is_clear.op != ops.CONST:
                    checks[key] = is_clear
        return list(checks.values())

    def vector_loop(self, length: Value) -> dict[Value, Value] | None:
        """Returns what each reduction's update comes to; None if the target cannot do the work."""
        loop, build, function = self.loop, self.build, self.loop.function
        body, after = function.new_block(), function.new_block()
        addresses = [loop.first(access.args[0]) for access in self.accesses]
        lanes = Lanes(loop, body, self.size, self.context.target)
        for phi in self.totals:
            is_sum = _gathering(phi.args[loop.again]) in (ops.ADD, ops.XOR)
            lanes.carry(
                phi, lanes.spread(build.constant(phi.type, 0) if is_sum else loop.initial(phi))
            )
        position = function.new_phi(body, length.type, [build.constant(length.type, 0)])
        inside = lanes.build
        for access, address in zip(self.accesses, addresses, strict=True):
            lanes.access(access, inside.binary(ops.OFFSET, address, position))
        for phi in self.totals:
            lanes.of(phi).args.append(lanes.of(phi.args[loop.again]))
        if not lanes.is_native():
            return None
        position.args.append(inside.with_constant(ops.ADD, position, VECTOR_SIZE))
        build.jump(body)
        inside.branch(inside.test(ops.NE, position.args[1], length), body, after)
        build.enter(after)
        return {phi.args[loop.again]: self.gather(phi, lanes) for phi in self.totals}

    def gather(self, phi: Value, lanes: Lanes) -> Value:
        build, update, total = self.build, phi.args[self.loop.again], self.loop.initial(phi)
        op = extremum_of(update) if update.op == ops.SELECT else _gathering(update)
        result = build.compute(ops.REDUCE, phi.type, [lanes.of(update)], op)
        # The lanes of the others began with the initial value.
        return build.binary(op, total, result) if op == ops.ADD or op == ops.XOR else result


def _gathering(update: Value) -> int:
    """The operation that joins partial results, or NONE."""
    if update.op == ops.SUB:
        return ops.ADD
    return int(update.op) if update.op in (ops.ADD, ops.AND, ops.OR, ops.XOR) else ops.NONE
