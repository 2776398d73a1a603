"""The vectors that hold an expression's value for several trips, or several statements, at once.

C widens small integers to work on them. Here each operation is done in the smallest lanes that
give the bits that are wanted of it: either no higher bit bears on those, or the value's range
shows that it has none. A value that is too long for one vector has several. An integer that is
too short fills only the start of one.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.codegen.legalise.vector.forms import Forms, NoForm
from ourocc.ir import ops, shuffles
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.types import F32, F64, I32, Type, integer_of_size, truth_of
from ourocc.ir.values import Value
from ourocc.opt.vector.ranges import Ranges

_LOW_BITS: Final = ops.RING | ops.LOGIC


class Lanes:
    """For `count` values at once, in vectors of at most `width` bytes."""

    def __init__(self, forms: Forms, ranges: Ranges, width: i64, count: i64) -> None:
        self.forms = forms
        self.ranges = ranges
        self.width = width
        self.count = count
        self.vectors: dict[tuple[Value, i64], list[Value]] = {}
        self.masks: dict[tuple[Value, i64], tuple[list[Value], bool]] = {}
        self.floors: dict[Value, i64] = {}

    def is_given(self, value: Value) -> bool:
        """Whether it is no expression, but what expressions are made of."""
        raise NotImplementedError

    def given(self, value: Value, size: i64) -> list[Value]:
        raise NotImplementedError

    def given_size(self, value: Value) -> i64:
        """Of the lanes that it comes in; 0 if any will do."""
        raise NotImplementedError

    # Shapes

    def type_for(self, lane: Type) -> Type:
        if lane.size > 8 or (lane.is_float and (lane.size < 4 or lane.size * self.count < BLOCK)):
            raise NoForm(f"there is no vector of {self.count} of {lane.name}")
        return self.forms.type_of(lane, max(BLOCK, min(self.width, lane.size * self.count)))

    def length_for(self, size: i64) -> int:
        return max(1, int(size * self.count // self.width))

    def lane_for(self, value: Value, size: i64) -> Type:
        return integer_of_size(size) if value.type.is_integer else value.type

    def spread(self, scalar: Value, size: i64) -> list[Value]:
        build, type = self.forms.build, self.type_for(self.lane_for(scalar, size))
        if scalar.type.is_integer:
            scalar = build.resize(scalar, type.lane, False)
        if scalar.op == ops.CONST:
            return [self.forms.constant(type, scalar.number)] * self.length_for(size)
        return [self.forms.make(ops.SPLAT, type, [scalar])] * self.length_for(size)

    def assembled(self, scalars: list[Value]) -> list[Value]:
        """From one for each lane. Each round joins runs that are twice as long."""
        f, lane = self.forms, scalars[0].type
        type, block = self.type_for(lane), f.type_of(lane, BLOCK)
        vectors = [f.make(ops.INSERT, block, [f.build.undefined(block), s]) for s in scalars]
        run = int(lane.size)
        while len(vectors) > 1 and run < type.size:
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            picks = shuffles.zipping(run, False) if run < BLOCK else []
            vectors = [f.shuffle(a, b, picks) if picks else f.join(a, b) for a, b in pairs]
            run *= 2
        return vectors

    def short_type(self, size: i64) -> Type:
        """The scalar that moves lanes of this size to and from memory, if they fill no vector."""
        if size * self.count < 4 or self.forms.target.word.size < 8:
            raise NoForm("it has too few bytes for a vector")
        return F64 if size * self.count == 8 else F32

    def as_vector(self, short: Value, type: Type) -> Value:
        f = self.forms
        block = f.type_of(short.type, BLOCK)
        return f.cast(f.make(ops.INSERT, block, [f.build.undefined(block), short]), type)

    def as_short(self, vector: Value, type: Type) -> Value:
        f = self.forms
        return f.make(ops.EXTRACT, type, [f.cast(vector, f.type_of(type, BLOCK))])

    def extracted(self, value: Value, index: int) -> Value:
        vectors = self.of(value, value.type.size)
        count = int(vectors[0].type.lanes)
        return self.forms.make(ops.EXTRACT, value.type, [vectors[index // count]], index % count)

    def by_parts(self, op: i64, lane: Type, operands: list[list[Value]]) -> list[Value]:
        """An operation whose lanes are longer than its operands'."""
        type, step = self.type_for(lane), int(operands[0][0].type.lanes)
        firsts = [index * int(type.lanes) for index in range(self.length_for(lane.size))]
        return [
            self.forms.make(op, type, [each[first // step] for each in operands], first % step)
            for first in firsts
        ]

    def packed(self, op: i64, lane: Type, vectors: list[Value]) -> list[Value]:
        """An operation whose lanes are half as long as its operands'."""
        f, type = self.forms, self.type_for(lane)
        if len(vectors) == 1:
            whole = vectors[0]
            vectors = [f.part(whole, 0), f.part(whole, whole.type.size - BLOCK)]
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        return [f.truncate(a, b) if op == ops.TRUNC else f.make(op, type, [a, b]) for a, b in pairs]

    def resized(self, vectors: list[Value], size: i64, low: int, high: int) -> list[Value]:
        """Of integers that lie from `low` to `high`. If the lanes grow, the old ones held them."""
        if vectors[0].type.lane.size < size:
            op = ops.SEXT_PART if low < 0 else ops.ZEXT_PART
            return self.by_parts(op, integer_of_size(size), [vectors])
        while vectors[0].type.lane.size > size:
            source = self.forms.type_of(vectors[0].type.lane, BLOCK)
            lane = integer_of_size(source.lane.size // 2)
            op = ops.PACK_UNSIGNED if low >= 0 and lane.largest < high <= lane.mask else ops.TRUNC
            op = ops.PACK_SIGNED if lane.smallest <= low and high <= lane.largest else op
            can_pack = self.forms.target.shuffles_halves and op != ops.TRUNC
            can_pack = can_pack and self.forms.has(op, source, self.forms.type_of(lane, BLOCK))
            vectors = self.packed(op if can_pack else ops.TRUNC, lane, vectors)
        return vectors

    # Sizes

    def floor(self, value: Value) -> i64:
        """The size below which it could be worked out only by narrowing what it is made of."""
        if value not in self.floors:
            size: i64 = value.type.size
            if self.is_given(value):
                size = self.given_size(value) or 1
            elif value.has(ops.TEST):
                size = self.compared_size(value.args)
            elif value.has(ops.RESIZE | ops.SHIFT):
                size = self.floor(value.args[0])
            elif value.type.is_integer and _works_in_any_lanes(value):
                size = max([self.floor(each) for each in value.args])
            self.floors[value] = min(size, value.type.size)
        return self.floors[value]

    def compared_size(self, values: list[Value]) -> i64:
        if values[0].type.is_float:
            return values[0].type.size
        return max(self.ranges.least_size(values), max([self.floor(each) for each in values]))

    def working_size(self, value: Value, size: i64) -> i64:
        """Of the lanes to do its own operation in, if lanes of `size` are wanted."""
        op, args, ranges = value.op, value.args, self.ranges
        if self.is_given(value):
            return self.given_size(value) or size
        if not value.type.is_integer:
            return value.type.size
        if value.has(ops.RESIZE):
            return min(size, args[0].type.size)
        if value.has(ops.EXTREMUM):
            return self.compared_size(args)
        if op == ops.ABS:
            is_small = ranges.fits(args[0], 2, True) and self.floor(value) <= 2
            return min(value.type.size, 2) if is_small else value.type.size
        if value.has(ops.SHIFT) and args[1].op != ops.CONST:
            return value.type.size
        if op == ops.LSHR or op == ops.ASHR:
            is_exact = op == ops.ASHR or ranges.of(args[0])[0] >= 0
            needed = integer_of_size(size + (args[1].number + 7) // 8).size
            needed = min(needed, ranges.least_size(args[:1]) if is_exact else value.type.size)
            return min(max(self.floor(value), needed), value.type.size)
        if value.has(ops.TEST):
            return min(size, self.floor(value))
        if _works_in_any_lanes(value) or op == ops.SHL:
            return max(self.floor(value), min(size, ranges.least_size([value])))
        return value.type.size

    # Values

    def of(self, value: Value, size: i64) -> list[Value]:
        """Its low `size` bytes."""
        if (value, size) not in self.vectors:
            own = self.working_size(value, size)
            if self.is_given(value) and own == size:
                vectors = self.given(value, size)
            elif own == size:
                vectors = self.computed(value, size)
            else:
                vectors = self.from_own_size(value, own, size)
            self.vectors[value, size] = vectors
        return self.vectors[value, size]

    def from_own_size(self, value: Value, own: i64, size: i64) -> list[Value]:
        low, high = self.ranges.of(value)
        is_right_shift = value.op in (ops.LSHR, ops.ASHR) and not self.is_given(value)
        if is_right_shift and not self.ranges.fits(value.args[0], own, low < 0):
            # It brings zeros in where its operand has more bits, which nobody has asked for.
            high = integer_of_size(own).mask >> value.args[1].number % value.type.bits
            return self.resized(self.computed(value, own), size, 0, high)
        return self.resized(self.of(value, own), size, low, high)

    def each(self, op: i64, operands: list[list[Value]]) -> list[Value]:
        type = operands[-1][0].type
        type = truth_of(type) if ops.is_test(op) else type
        count = len(operands[0])
        return [self.forms.make(op, type, [o[index] for o in operands]) for index in range(count)]

    def computed(self, value: Value, size: i64) -> list[Value]:
        f, op, args = self.forms, value.op, value.args
        if value.has(ops.RESIZE):
            return self.of(args[0], size)
        if value.has(ops.CONVERSION):
            return self.converted(op, args[0], value.type)
        if value.has(ops.TEST):
            masks, is_inverted = self.mask(value, size)
            return [
                f.with_constant(ops.ADD, m, 1) if is_inverted else f.unary(ops.NEG, m)
                for m in masks
            ]
        if op == ops.SELECT:
            masks, is_inverted = self.mask(args[0], size)
            arms = [self.of(arm, size) for arm in args[1:]]
            return self.each(ops.BLEND, [masks, *(arms[::-1] if is_inverted else arms)])
        if value.has(ops.TAKES_COUNT):
            return self.shifted(value, size)
        if op == ops.PACK_SIGNED or op == ops.PACK_UNSIGNED:
            start = 2 if self.ranges.fits(args[0], 2, True) and self.floor(args[0]) <= 2 else 4
            vectors = self.of(args[0], min(max(start, 2 * size), args[0].type.size))
            if vectors[0].type.lane.size > 2 * size:
                vectors = self.packed(ops.PACK_SIGNED, integer_of_size(2 * size), vectors)
            return self.packed(op, value.type, vectors)
        if op == ops.MUL and size > 1:
            half = size // 2
            for is_signed in (False, True):
                if self.ranges.all_fit(args, half, is_signed) and self.floor(value) <= half:
                    halves = [self.of(each, half) for each in args]
                    name = ops.SMUL_PART if is_signed else ops.UMUL_PART
                    return self.by_parts(name, integer_of_size(size), halves)
        if value.has(ops.EXTREMUM) and value.type.is_integer:
            op = ops.extremum(self.order_for(ops.order_of(op), args, size), ops.is_maximum(op))
        if not value.has(ops.PURE) or value.has(ops.QUESTION | ops.DIVISION):
            raise NoForm(f"there is no '{ops.NAMES[op]}' for vectors")
        return self.each(ops.ADD if op == ops.OFFSET else op, [self.of(a, size) for a in args])

    def order_for(self, test: i64, values: list[Value], size: i64) -> i64:
        """The test that orders their low bytes as `test` orders them."""
        if size == values[0].type.size and min([self.ranges.of(v)[0] for v in values]) < 0:
            return test
        if not self.ranges.all_fit(values, size, True):
            return ops.as_unsigned(test)
        is_either = min([self.ranges.of(value)[0] for value in values]) >= 0
        return ops.as_signed(test) if is_either and size > 1 else test

    def shifted(self, value: Value, size: i64) -> list[Value]:
        f, op, (operand, count) = self.forms, value.op, value.args
        vectors = self.of(operand, size)
        if count.op == ops.CONST:
            amount = count.number % value.type.bits
            if op == ops.ASHR and size < value.type.size:
                is_signed = self.ranges.of(operand)[0] < 0 and self.ranges.fits(operand, size, True)
                op = op if is_signed else ops.LSHR
            if amount >= 8 * size and op != ops.ASHR:
                return [f.constant(each.type, 0) for each in vectors]
            return [f.with_constant(op, each, min(amount, 8 * size - 1)) for each in vectors]
        if self.is_uniform(count):
            return [f.binary(op, each, count) for each in vectors]
        counts = self.resized(self.of(count, 4), size, 0, 63)
        return [f.binary(op, a, b) for a, b in zip(vectors, counts, strict=True)]

    def is_uniform(self, value: Value) -> bool:
        """Whether it is one scalar for all the lanes."""
        raise NotImplementedError

    def converted(self, op: i64, operand: Value, to: Type) -> list[Value]:
        f, source = self.forms, operand.type
        is_signed = op != ops.UINT_TO_FLOAT
        if op == ops.BITCAST:
            return [f.cast(each, self.type_for(to)) for each in self.of(operand, source.size)]
        if source.is_integer:
            low, high = self.ranges.of(operand)
            if low < 0 and not is_signed:
                low, high = 0, source.mask
            is_word = I32.smallest <= low and high <= I32.largest
            op, size = (ops.SINT_TO_FLOAT, 4) if is_word else (op, source.size)
            vectors = self.resized(self.of(operand, min(size, source.size)), size, low, high)
        else:
            vectors = self.of(operand, source.size)
        if to.is_integer and to.size < 4:
            words = self.converted(ops.FLOAT_TO_SINT, operand, I32)
            return self.resized(words, to.size, I32.smallest, I32.largest)
        sizes, is_plain = (
            (vectors[0].type.lane.size, to.size),
            op != ops.UINT_TO_FLOAT and op != ops.FLOAT_TO_UINT,
        )
        if sizes == (4, 8) and to is F64 and is_plain:
            return self.by_parts(ops.FLOAT_PART, to, [vectors])
        if sizes == (8, 4) and source is F64 and is_plain:
            return self.packed(ops.PACK_FLOATS, to, vectors)
        if sizes[0] != sizes[1]:
            raise NoForm(f"there is no conversion of vectors from {source.name} to {to.name}")
        return [f.make(op, self.type_for(to), [each]) for each in vectors]

    # Conditions

    def mask(self, test: Value, size: i64) -> tuple[list[Value], bool]:
        """All ones where it is nonzero or, if the second result is true, where it is zero."""
        if (test, size) not in self.masks:
            masks, is_inverted = self.own_mask(test, size)
            self.masks[test, size] = self.resized(masks, size, -1, 0), is_inverted
        return self.masks[test, size]

    def plain_mask(self, test: Value, size: i64) -> list[Value]:
        masks, is_inverted = self.mask(test, size)
        return self.each(ops.NOT, [masks]) if is_inverted else masks

    def is_truth(self, value: Value) -> bool:
        return (
            value.type.is_integer
            and self.ranges.of(value)[0] >= 0
            and self.ranges.of(value)[1] <= 1
        )

    def own_mask(self, test: Value, size: i64) -> tuple[list[Value], bool]:
        op, args = test.op, test.args
        if op == ops.CONST:
            return self.spread(
                self.forms.build.constant(integer_of_size(size), -(test.number != 0)), size
            ), False
        if self.is_given(test) or not self.is_truth(test):
            return self.compared(ops.NE, test, self.forms.build.constant(test.type, 0))
        if test.has(ops.EQUALITY) and args[1].is_constant(0) and self.is_truth(args[0]):
            masks, is_inverted = self.mask(args[0], size)
            return masks, is_inverted != (op == ops.EQ)
        if test.has(ops.COMPARISON):
            return self.compared(op, args[0], args[1])
        if test.has(ops.FLOAT_TEST) and not test.flags & ops.QUIET:
            return self.each(op, [self.of(each, each.type.size) for each in args]), False
        if test.has(ops.TEST):
            raise NoForm(f"there is no such '{ops.NAMES[op]}' for vectors")
        if (op == ops.SELECT or test.has(ops.LOGIC | ops.RESIZE)) and all(
            [self.is_truth(each) for each in args]
        ):
            if test.has(ops.RESIZE):
                return self.mask(args[0], size)
            own = self.floor(test) if self.floor(test) < 4 else max(size, 4)
            operands = [self.plain_mask(each, own) for each in args]
            return self.each(ops.BLEND if op == ops.SELECT else op, operands), False
        return self.compared(ops.NE, test, self.forms.build.constant(test.type, 0))

    def compared(self, op: i64, left: Value, right: Value) -> tuple[list[Value], bool]:
        size = self.compared_size([left, right])
        op = op if ops.has(op, ops.EQUALITY) else self.order_for(op, [left, right], size)
        masks = self.each(op, [self.of(left, size), self.of(right, size)])
        if masks[0].op == ops.NOT:
            return [each.args[0] for each in masks], True
        return masks, False


def _works_in_any_lanes(value: Value) -> bool:
    """Whether its low bits depend on no other bits of its operands, but for a condition."""
    return value.has(_LOW_BITS | ops.EXTREMUM) or value.op in (
        ops.NEG,
        ops.NOT,
        ops.SELECT,
        ops.ABS,
    )
