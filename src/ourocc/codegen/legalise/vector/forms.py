"""Builds a vector operation from those that the target has, without leaving its vectors.

The legaliser and the vectoriser both build with this, so what the latter counts is what runs.
"""

from typing import final

from mypy_extensions import i64

from ourocc.codegen.legalise.vector import arithmetic, reshaping, shuffling
from ourocc.codegen.target import Target
from ourocc.ir import ops, shuffles
from ourocc.ir.builder import Builder
from ourocc.ir.types import I32, Type, integer_of_size, truth_of, vector_of
from ourocc.ir.values import Value


class NoForm(Exception):
    """What was built before it was raised is legal, and dead."""


@final
class Forms:
    def __init__(self, build: Builder, target: Target) -> None:
        self.build = build
        self.target = target

    def make(self, op: i64, type: Type, args: list[Value], number: int = 0) -> Value:
        return self.legal(self.build.make(op, type, args, number, None))

    def legal(self, value: Value) -> Value:
        """`value` is in no block yet."""
        result = arithmetic.simplified(self, value) or shuffling.simplified(self, value)
        if result is None and self.target.supports(value):
            return self.build.simplified(value)
        if result is None and value.has(ops.MOVES_LANES):
            is_shuffle = value.op == ops.SHUFFLE
            result = shuffling.expand(self, value) if is_shuffle else reshaping.expand(self, value)
        elif result is None:
            result = arithmetic.expand(self, value)
        if result is None:
            raise NoForm(
                f"the target has no '{ops.NAMES[value.op]}' for {value.args[-1].type.name}"
            )
        return result

    def has(self, op: i64, source: Type, to: Type | None = None) -> bool:
        """As one step."""
        return self.target.has(op, source, to)

    # Shorthands

    def unary(self, op: i64, operand: Value) -> Value:
        return self.make(op, operand.type, [operand])

    def binary(self, op: i64, left: Value, right: Value) -> Value:
        return self.make(op, truth_of(left.type) if ops.is_test(op) else left.type, [left, right])

    def with_constant(self, op: i64, left: Value, number: int) -> Value:
        if ops.has(op, ops.TAKES_COUNT):
            return self.binary(op, left, self.build.constant(I32, number)) if number else left
        return self.binary(op, left, self.constant(left.type, number))

    def constant(self, type: Type, number: int) -> Value:
        """With these bits in every lane."""
        return self.build.constant(type, (number & type.lane.mask) * (type.mask // type.lane.mask))

    def blend(self, mask: Value, first: Value, second: Value) -> Value:
        return self.make(ops.BLEND, first.type, [mask, first, second])

    def cast(self, vector: Value, type: Type) -> Value:
        return self.build.convert(ops.BITCAST, vector, type)

    def as_lanes(self, vector: Value, size: i64) -> Value:
        """The same bits, as integers of this size."""
        return self.cast(vector, self.type_of(integer_of_size(size), vector.type.size))

    def type_of(self, lane: Type, size: i64) -> Type:
        type = vector_of(lane, size // lane.size)
        if type is None:
            raise NoForm(f"there is no vector of {size} bytes of {lane.name}")
        return type

    def part(self, vector: Value, start: int, size: i64 = 16) -> Value:
        """So many bytes, from that byte on."""
        type = self.type_of(vector.type.lane, size)
        return self.make(ops.PART, type, [vector], start // type.lane.size)

    def join(self, low: Value, high: Value) -> Value:
        return self.make(ops.JOIN, self.type_of(low.type.lane, 2 * low.type.size), [low, high])

    def shuffle(self, first: Value, second: Value, picks: list[int]) -> Value:
        """By bytes. The picks for one block are made in every block."""
        type = first.type
        if len(picks) < type.size:
            picks = shuffles.in_every_block(picks, type.size)
        lanes = shuffles.in_lanes(picks, type.lane.size)
        if lanes:
            return self.make(ops.SHUFFLE, type, [first, second], shuffles.number_of(lanes))
        as_bytes = self.shuffle(self.as_lanes(first, 1), self.as_lanes(second, 1), picks)
        return self.cast(as_bytes, type)

    def looked_up(self, vector: Value, picks: list[int]) -> Value:
        """Those bytes of each block; zero for a negative pick."""
        table, indices = self.as_lanes(vector, 1), [pick if pick >= 0 else 128 for pick in picks]
        number = shuffles.number_of(indices * (table.type.size // shuffles.BLOCK))
        return self.binary(ops.LOOK_UP, table, self.build.constant(table.type, number))

    def truncate(self, low: Value, high: Value) -> Value:
        """The lanes of both, at half their size."""
        size = low.type.lane.size // 2
        picks = shuffles.unzipping(size, False, low.type.size)
        return self.shuffle(self.as_lanes(low, size), self.as_lanes(high, size), picks)
