"""The vectors that hold a loop's values for several trips at once.

C widens small integers to work on them. A lane keeps only the low bits of a wider value, so such
a value may go only through operations whose low bits depend on no others.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.codegen.legalise.vectors import has_vector_form
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.rules.floating import chooses_extremum
from ourocc.ir.types import BASIC_VECTORS, I32, I32X4, Type, integer_of_size, vector_of
from ourocc.ir.values import Block, Value
from ourocc.opt.loops.counted import CountedLoop

VECTOR_SIZE: Final = 16


def has_vectors(target: Target) -> bool:
    """Whether it has vector registers, which it can load from any address."""
    return not target.needs_alignment and target.has(ops.ADD, I32X4)


def extremum_of(select: Value) -> i64:
    """The operation that a select is, of its two arms in order; or NONE."""
    test, first, second = select.args
    is_order = test.has(ops.ORDER) or chooses_extremum(test, first, second)
    if not is_order or test.args not in ([first, second], [second, first]):
        return ops.NONE
    return ops.extremum(test.op, test.has(ops.IF_GREATER) == (test.args[0] is first))


@final
class Lanes:
    """Builds in `body`, and what does not change from trip to trip with the loop's builder."""

    def __init__(self, loop: CountedLoop, body: Block, size: int, target: Target) -> None:
        self.target = target
        self.loop = loop
        self.body = body
        self.size = size
        self.build = Builder(loop.function)
        self.build.enter(body)
        self.build.position = loop.build.position
        self.vectors: dict[Value, Value] = {}
        self.has_failed = False

    def is_native(self) -> bool:
        target = self.target
        return not self.has_failed and all(
            [target.supports(each) or has_vector_form(each, target) for each in self.body.body]
        )

    def type_for(self, scalar: Type) -> Type:
        lane = integer_of_size(self.size) if scalar.is_integer else scalar
        vector = vector_of(lane, VECTOR_SIZE // self.size)
        if vector is None or vector not in BASIC_VECTORS or scalar.size < self.size:
            self.has_failed = True
            return I32X4
        return vector

    def carry(self, value: Value, initial: Value) -> Value:
        """Give it a phi, whose second argument is the caller's to add."""
        self.vectors[value] = self.loop.function.new_phi(self.body, initial.type, [initial])
        return self.vectors[value]

    def spread(self, scalar: Value) -> Value:
        before, type = self.loop.build, self.type_for(scalar.type)
        if self.has_failed:
            return before.undefined(type)
        if scalar.type.is_integer:
            scalar = before.resize(scalar, type.lane, False)
        if self.size >= 4:
            return before.compute(ops.SPLAT, type, [scalar])
        word = before.resize(scalar, I32, False)
        word = before.with_constant(ops.MUL, word, I32.mask // type.lane.mask)
        return before.convert(ops.BITCAST, before.compute(ops.SPLAT, I32X4, [word]), type)

    def access(self, access: Value, address: Value) -> None:
        build, old = self.build, access.access
        build.position = access.position
        how = Access(min(old.alignment, self.size), old.alias_class)
        if access.op == ops.STORE:
            build.store(address, access.number, self.of(access.args[1]), how)
        else:
            self.vectors[access] = build.load(
                self.type_for(access.type), address, access.number, how
            )

    def of(self, value: Value) -> Value:
        if value not in self.vectors:
            type = self.type_for(value.type)
            vector = None if self.has_failed else self.compute(value, type)
            self.has_failed |= vector is None
            self.vectors[value] = vector or self.build.undefined(type)
        return self.vectors[value]

    def compute(self, value: Value, type: Type) -> Value | None:
        build, op, args = self.build, value.op, value.args
        if value.block is not self.loop.block:
            return self.spread(value)
        if value in self.loop.strides:
            return self.count(value, type)
        if ops.has(op, ops.RESIZE):
            return self.of(args[0])
        if ops.is_test(op):
            mask, is_inverted = self.mask(value)
            one = self.spread(build.constant(value.type, 1))
            return build.binary(ops.ADD if is_inverted else ops.AND, mask, one)
        if op == ops.SELECT:
            return self.extremum(value, type) or self.choose(value, type)
        if op == ops.SINT_TO_FLOAT or op == ops.FLOAT_TO_SINT:
            is_whole = value.type.size == self.size and args[0].type.size == self.size
            return build.convert(op, self.of(args[0]), type) if is_whole else None
        if ops.has(op, ops.SHIFT):
            is_low = op == ops.SHL or value.type.size == self.size
            is_short = args[1].op == ops.CONST and 0 <= args[1].number < 8 * self.size
            return build.binary(op, self.of(args[0]), args[1]) if is_low and is_short else None
        if value.has(ops.RING | ops.LOGIC | ops.FLOAT_ARITHMETIC) or op in (ops.NEG, ops.NOT):
            return build.compute(op, type, [self.of(each) for each in args])
        return None

    def extremum(self, select: Value, type: Type) -> Value | None:
        """A minimum, a maximum or a magnitude, if that is what it chooses and the target has."""
        test, first, second = select.args
        if select.type.size != self.size:
            return None
        if first.op == ops.NEG and first.args[0] is second and self.target.has(ops.ABS, type):
            if test.op == ops.SLT and test.args[0] is second and test.args[1].is_constant(0):
                return self.build.unary(ops.ABS, self.of(second))
        op = extremum_of(select)
        if op == ops.NONE or not self.target.has(op, type):
            return None
        return self.build.binary(op, self.of(first), self.of(second))

    def count(self, value: Value, type: Type) -> Value:
        """A counter whose own value is wanted."""
        before, stride, lane = self.loop.build, self.loop.strides[value], type.lane
        steps = [(stride * n & lane.mask) << n * int(lane.bits) for n in range(int(type.lanes))]
        first = self.spread(self.loop.first(value))
        phi = self.carry(value, before.binary(ops.ADD, first, before.constant(type, sum(steps))))
        step = self.spread(before.constant(lane, stride * int(type.lanes)))
        phi.args.append(self.build.binary(ops.ADD, phi, step))
        return phi

    def choose(self, select: Value, type: Type) -> Value:
        build = self.build
        mask, is_inverted = self.mask(select.args[0])
        first, second = [build.convert(ops.BITCAST, self.of(v), mask.type) for v in select.args[1:]]
        changes = build.binary(ops.AND, build.binary(ops.XOR, first, second), mask)
        chosen = build.binary(ops.XOR, first if is_inverted else second, changes)
        return build.convert(ops.BITCAST, chosen, type)

    def mask(self, test: Value) -> tuple[Value, bool]:
        """All ones where the test holds or, if the second result is true, where it does not."""
        build = self.build
        op: i64 = test.op
        is_plain = (
            test.has(ops.COMPARISON | ops.FLOAT_TEST)
            and op != ops.UNORDERED
            and test.flags & ops.QUIET == 0
        )
        if not is_plain or test.args[0].type.size != self.size:
            self.has_failed = True
            return build.undefined(I32X4), False
        left, right = self.of(test.args[0]), self.of(test.args[1])
        if test.has(ops.FLOAT_TEST):
            return build.test(op, left, right), False
        if ops.has(op, ops.UNSIGNED_ORDER):
            sign = self.spread(build.constant(left.type.lane, left.type.lane.smallest))
            left, right = build.binary(ops.XOR, left, sign), build.binary(ops.XOR, right, sign)
            op = ops.as_signed(op)
        is_inverted = op == ops.NE or op == ops.SGE or op == ops.SLE
        if op == ops.SLT or op == ops.SGE:
            left, right = right, left
        return build.test(
            ops.EQ if ops.has(op, ops.EQUALITY) else ops.SGT, left, right
        ), is_inverted
