"""Scalar expressions, said in the operations that vectors have. They are never part of a function.

    select (slt a, b), a, b              ->    smin a, b
    smax (smin (add a, b), 255), 0       ->    zext (uadd_saturate a, b)      for bytes a and b

So here an operation that the IR has only for vectors may have a scalar's type. Each rewrite holds
for all values in its operands' ranges. No flag is kept, so nothing here is poison but a shift.
"""

from typing import final

from mypy_extensions import i64

from ourocc.codegen.legalise.division import divide_by_constant
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.numbering import ValueTable
from ourocc.ir.rules.floating import chooses_extremum
from ourocc.ir.types import I16, I32, Type, integer_of_size
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.vector.ranges import Ranges


def sharing(build: Builder, block: Block) -> Builder:
    """Have it build in a block that is in no tree of dominators yet, and each value once."""
    block.tree_entry, block.tree_exit = 0, 1
    build.enter(block)
    build.table = ValueTable(128)
    return build


@final
class Expressions:
    def __init__(self, function: Function) -> None:
        self.block = Block(-1)
        self.build = sharing(Builder(function), self.block)
        self.ranges = Ranges()
        self.made: dict[tuple[i64, Type, Value, Value], Value] = {}

    def make(self, op: i64, type: Type, args: list[Value], flags: i64 = 0) -> Value:
        result: Value | None = None
        if op == ops.SELECT:
            result = self.select(args[0], args[1], args[2])
        elif ops.has(op, ops.DIVISION) and args[1].op == ops.CONST and abs(args[1].number) > 1:
            result = self.quotient(op, args[0], args[1]) if type.size <= 4 else None
        elif (op == ops.LSHR or op == ops.ASHR) and args[1].op == ops.CONST:
            result = self.average(args[0], args[1].number) or self.high_product(
                op, args[0], args[1]
            )
        result = result or self.build.compute(op, type, args, 0, flags & ops.QUIET)
        if type.is_integer:
            self.ranges.of(result)  # now, so that no depth cuts short what its operands show
        return result

    def choose(self, test: Value, first: Value, second: Value) -> Value:
        return self.make(ops.SELECT, first.type, [test, first, second])

    def special(self, op: i64, type: Type, args: list[Value]) -> Value:
        """One that the rewrite rules do not know on scalars."""
        key = (op, type, args[0], args[-1])
        if key not in self.made:
            self.made[key] = self.build.emit(op, type, args)
        return self.made[key]

    def in_small_lanes(self, op: i64, args: list[Value], size: i64, is_signed: bool) -> Value:
        build, type = self.build, integer_of_size(size)
        small = self.special(op, type, [build.resize(each, type, False) for each in args])
        return build.resize(small, args[0].type, is_signed)

    # Arithmetic

    def quotient(self, op: i64, dividend: Value, divisor: Value) -> Value:
        build, type = self.build, dividend.type
        low, high = self.ranges.of(dividend)
        is_quotient, by = op == ops.SDIV or op == ops.UDIV, divisor.number
        if low >= 0 and by > 0:
            op = ops.UDIV if is_quotient else ops.UREM
        is_signed = op == ops.SDIV or op == ops.SREM
        is_small = type is I32 and self.ranges.all_fit([dividend, divisor], 2, is_signed)
        operand = build.resize(dividend, I16 if is_small else type, False)
        result = build.resize(divide_by_constant(build, op, operand, by, False), type, is_signed)
        if by > 0 and (is_signed or low >= 0) and result.block is self.block:
            bounds = (low // by, high // by + 1) if is_quotient else (1 - by, by - 1)
            self.ranges.known[result] = (
                (0, high // by if is_quotient else by - 1) if low >= 0 else bounds
            )
        return result

    def average(self, total: Value, shift: int) -> Value | None:
        if shift != 1 or total.op != ops.ADD:
            return None
        left, right = total.args if total.args[0].op == ops.ADD else total.args[::-1]
        terms = [*left.args, right] if left.op == ops.ADD else []
        others = [term for term in terms if not term.is_constant(1)]
        for size in (1, 2):
            if (
                len(others) == 2
                and size < total.type.size
                and self.ranges.all_fit(others, size, False)
            ):
                return self.in_small_lanes(ops.AVERAGE, others, size, False)
        return None

    def high_product(self, op: i64, product: Value, count: Value) -> Value | None:
        size: i64 = product.type.size // 2
        is_signed, rest = op == ops.ASHR, count.number - 8 * size
        if product.op != ops.MUL or size not in (2, 4) or not 0 <= rest < 8 * size:
            return None
        if not self.ranges.all_fit(product.args, size, is_signed):
            return None
        name = ops.SMUL_HIGH if is_signed else ops.UMUL_HIGH
        return self.build.with_constant(
            op, self.in_small_lanes(name, product.args, size, is_signed), rest
        )

    # Choices

    def select(self, test: Value, first: Value, second: Value) -> Value:
        result: Value | None = None
        if chooses_extremum(test, first, second):
            op = ops.FMIN if test.args[0] is first else ops.FMAX
            result = self.special(op, first.type, [first, second])
        elif test.has(ops.ORDER) and first.type.is_integer:
            order, left, right = test.op, test.args[0], test.args[1]
            if ops.has(order, ops.IF_GREATER):
                order, first, second = ops.negated(order), second, first
            result = self.extremum(order, left, right, first, second)
            result = result or self.magnitude(order, left, right, first, second)
            first, second = (first, second) if order == test.op else (second, first)
        return result or self.build.select(test, first, second)

    def extremum(
        self, less: i64, left: Value, right: Value, first: Value, second: Value
    ) -> Value | None:
        """For `left less right ? first : second`, if its arms are those two, converted alike."""
        bounds = [right]
        if right.op == ops.CONST:  # x < 5 ? x : 4, and x <= 4 ? x : 5
            step = 1 if ops.has(less, ops.IF_EQUAL) else -1
            if _is_far(less, right, step):
                bounds.append(self.build.constant(left.type, right.number + step))
        for is_maximum, own, other in ((False, first, second), (True, second, first)):
            conversion = own.op if own.has(ops.RESIZE) and own is not left else ops.NONE
            subject = own.args[0] if conversion else own
            if subject is not left and not self.is_compared_alike(subject, less, left, right):
                continue
            for bound in bounds:
                if other is (
                    self.build.convert(conversion, bound, own.type) if conversion else bound
                ):
                    chosen = self.special(
                        ops.extremum(less, is_maximum), left.type, [subject, bound]
                    )
                    chosen = self.saturated(chosen) or chosen
                    return self.build.convert(conversion, chosen, own.type)
        return None

    def is_compared_alike(self, clamp: Value, less: i64, left: Value, right: Value) -> bool:
        """Whether it is `left`, clamped only beyond `right`, and so on the same side of that."""
        if not clamp.has(ops.EXTREMUM) or clamp.args[0] is not left or right.op != ops.CONST:
            return False
        bound = clamp.args[1]
        if (
            bound.op != ops.CONST
            or not ops.has(less, ops.SIGNED_ORDER)
            or ops.order_of(clamp.op) != ops.SLT
        ):
            return False
        return (
            bound.number < right.number if ops.is_maximum(clamp.op) else bound.number > right.number
        )

    def magnitude(
        self, less: i64, left: Value, right: Value, first: Value, second: Value
    ) -> Value | None:
        """For `x < 0 ? -x : x`, and `a < b ? b - a : a - b`, and either with 0 as its first arm."""
        build, ranges, type = self.build, self.ranges, second.type
        is_signed = ops.has(less, ops.SIGNED_ORDER)
        is_sign_test = (
            is_signed
            and right.op == ops.CONST
            and right.number in (0, 1 if less == ops.SLT else -1)
        )
        if (
            is_sign_test
            and second is build.resize(left, type, True)
            and type.size >= left.type.size
        ):
            return self.absolute(second) if first is build.unary(ops.NEG, second) else None
        if type.size < left.type.size or second.op != ops.SUB:
            return None
        a, b = [build.resize(each, type, is_signed) for each in (left, right)]
        is_exact = ranges.of(second) != (type.smallest, type.largest)
        if not is_exact or not (is_signed or min(ranges.of(a)[0], ranges.of(b)[0]) >= 0):
            return None
        if second.args != [a, b]:
            return None
        if first.is_constant(0):
            chosen = self.special(ops.SMAX, type, [second, first])
            return self.saturated(chosen) or chosen
        return self.absolute(second) if first.op == ops.SUB and first.args == [b, a] else None

    def absolute(self, value: Value) -> Value:
        for size in (1, 2) if value.op == ops.SUB else ():
            if size < value.type.size and self.ranges.all_fit(value.args, size, False):
                return self.in_small_lanes(ops.DISTANCE, value.args, size, False)
        return self.special(ops.ABS, value.type, [value])

    def saturated(self, clamp: Value) -> Value | None:
        """If it keeps a value to just the range of a narrower type."""
        ranges, value = self.ranges, clamp
        while value.has(ops.EXTREMUM) and value.args[1].op == ops.CONST:
            if (
                ops.order_of(value.op) != ops.SLT
                and min(ranges.of(value.args[0])[0], value.args[1].number) < 0
            ):
                return None
            value = value.args[0]
        low, high = ranges.of(value)
        for size in (1, 2):
            lane = integer_of_size(size)
            for is_signed in (False, True) if size < value.type.size else ():
                least, most = (lane.smallest, lane.largest) if is_signed else (0, lane.mask)
                is_clamped = low < least or high > most
                if is_clamped and ranges.of(clamp) == (max(low, least), min(high, most)):
                    return self.narrowed(value, lane, is_signed)
        return None

    def narrowed(self, value: Value, lane: Type, is_signed: bool) -> Value | None:
        is_sum = value.op == ops.ADD
        if (is_sum or value.op == ops.SUB) and self.ranges.all_fit(
            value.args, lane.size, is_signed
        ):
            signed = ops.SADD_SATURATE if is_sum else ops.SSUB_SATURATE
            unsigned = ops.UADD_SATURATE if is_sum else ops.USUB_SATURATE
            op = signed if is_signed else unsigned
            return self.in_small_lanes(op, value.args, lane.size, is_signed)
        if value.type.size > 4:
            return None
        packed = self.special(ops.PACK_SIGNED if is_signed else ops.PACK_UNSIGNED, lane, [value])
        return self.build.resize(packed, value.type, is_signed)


def _is_far(less: i64, bound: Value, step: int) -> bool:
    """Whether it can move by that step without wrapping, in this order."""
    type = bound.type
    if ops.has(less, ops.SIGNED_ORDER):
        return bound.number != (type.largest if step > 0 else type.smallest)
    return bound.number != (-1 if step > 0 else 0)
