"""Sets of integers as wrapped intervals: arcs of the circle that a type's values lie on.

One arc serves both signednesses, and can also say "anything but zero".
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.types import ALL_TYPES, Type


@final
class Span:
    """`low` is a signed number. `high` may pass the largest, and is below `low` if it is empty."""

    def __init__(self, type: Type, low: int, high: int) -> None:
        self.type = type
        self.low = low
        self.high = high

    def is_empty(self) -> bool:
        return self.high < self.low

    def is_single(self) -> bool:
        return self.high == self.low

    def is_whole(self) -> bool:
        return self.low == self.type.smallest and self.high == self.type.largest

    def is_zero(self) -> bool:
        return self.low == 0 and self.high == 0

    def signed(self) -> tuple[int, int]:
        if self.high > self.type.largest:
            return self.type.smallest, self.type.largest
        return self.low, self.high

    def unsigned(self) -> tuple[int, int]:
        if self.low >= 0 or self.is_empty():
            return (self.low, self.high) if self.high <= self.type.mask else (0, self.type.mask)
        if self.high < 0:
            return self.type.unsigned(self.low), self.type.unsigned(self.high)
        return 0, self.type.mask

    def holds(self, number: int) -> bool:
        number = self.type.wrap(number)
        return self.low <= number <= self.high or (
            self.high > self.type.largest and number + self.type.mask < self.high
        )

    def is_within(self, other: Span) -> bool:
        return self.meet(other.complement()).is_empty()

    def complement(self) -> Span:
        if self.is_empty():
            return whole(self.type)
        return wrapped(self.type, self.high + 1, self.low + self.type.mask)

    def meet(self, other: Span) -> Span:
        """Where that would be two arcs, it is the shorter of the two that were given."""
        if self.is_whole() or other.is_empty():
            return other
        if other.is_whole() or self.is_empty():
            return self
        type = self.type
        low, high = max(self.low, other.low), min(self.high, other.high)
        if self.high <= type.largest and other.high <= type.largest:
            return Span(type, low, high)
        first, second = (self, other) if self.low <= other.low else (other, self)
        round_again = min(first.high, second.high - type.mask - 1)
        if round_again < first.low:
            return Span(type, low, high)
        if high < low:
            return Span(type, first.low, round_again)
        return self if self.high - self.low <= other.high - other.low else other

    def join(self, other: Span) -> Span:
        if self.is_empty() or other.is_whole():
            return other
        if other.is_empty() or self.is_whole():
            return self
        first, second = (self, other) if self.low <= other.low else (other, self)
        high = max(first.high, second.high)
        if high - first.low > self.type.largest:
            round_again = max(second.high, first.high + self.type.mask + 1)
            if round_again - second.low < high - first.low:
                return wrapped(self.type, second.low, round_again)
        return wrapped(self.type, first.low, high)


_wholes: list[Span | None] = [None] * len(ALL_TYPES)


def whole(type: Type) -> Span:
    """Of a scalar type."""
    span = _wholes[type.number]
    if span is None:
        span = _wholes[type.number] = Span(type, type.smallest, type.largest)
    return span


def empty(type: Type) -> Span:
    return Span(type, 1, 0)


def wrapped(type: Type, low: int, high: int) -> Span:
    """The numbers from `low` to `high`, modulo the type's width."""
    if high < low:
        return empty(type)
    if high - low >= type.mask:
        return whole(type)
    start = type.wrap(low)
    return Span(type, start, high - low + start)


def clamped(type: Type, low: int, high: int) -> Span:
    """Those of them that fit as signed numbers, since the others are undefined."""
    if low > type.largest or high < type.smallest:
        return whole(type)
    return Span(type, max(low, type.smallest), min(high, type.largest))


def satisfying(comparison: i64, other: Span) -> Span:
    """The x for which `x comparison y` holds of some y in `other`."""
    type = other.type
    if comparison == ops.EQ or other.is_empty():
        return other
    if comparison == ops.NE:
        return other.complement() if other.is_single() else whole(type)
    is_unsigned = ops.has(comparison, ops.UNSIGNED_ORDER)
    low, high = other.unsigned() if is_unsigned else other.signed()
    margin = 0 if ops.has(comparison, ops.IF_EQUAL) else 1
    if ops.has(comparison, ops.IF_LESS):
        return wrapped(type, 0 if is_unsigned else type.smallest, high - margin)
    return wrapped(type, low + margin, type.mask if is_unsigned else type.largest)


def converted(op: i64, span: Span, to: Type) -> Span:
    """By SEXT, ZEXT or TRUNC."""
    if op == ops.TRUNC:
        return wrapped(to, span.low, span.high)
    low, high = span.signed() if op == ops.SEXT else span.unsigned()
    return Span(to, low, high)


def combined(op: i64, left: Span, right: Span, never_wraps: bool) -> Span:
    """The results of a binary operation on integers."""
    type = left.type
    if left.is_empty() or right.is_empty():
        return empty(type)
    if op == ops.SHL and right.is_single() and 0 <= right.low < int(type.bits) - 1:
        op, right = ops.MUL, Span(type, 1 << right.low, 1 << right.low)
    if op == ops.ADD or op == ops.SUB or op == ops.MUL:
        a, b = left.signed() if never_wraps else (left.low, left.high)
        c, d = right.signed() if never_wraps else (right.low, right.high)
        if op == ops.MUL:
            products = [a * c, a * d, b * c, b * d]
            low, high = min(products), max(products)
        else:
            low, high = (a + c, b + d) if op == ops.ADD else (a - d, b - c)
        return clamped(type, low, high) if never_wraps else wrapped(type, low, high)
    if op == ops.SDIV or op == ops.SREM or op == ops.ASHR:
        return _signed_part(op, left, right)
    a, b = left.unsigned()
    c, d = right.unsigned()
    if op == ops.AND:
        return wrapped(type, 0, min(b, d))
    if op == ops.OR or op == ops.XOR:
        return wrapped(type, max(a, c) if op == ops.OR else 0, (1 << max(b, d).bit_length()) - 1)
    if op == ops.LSHR and c < int(type.bits):
        return wrapped(type, a >> min(d, int(type.bits)), b >> c)
    if op == ops.UDIV and d:
        return wrapped(type, a // d, b // max(c, 1))
    if op == ops.UREM and d:
        return left if b < c else wrapped(type, 0, min(b, d - 1))
    return whole(type)


def _signed_part(op: i64, left: Span, right: Span) -> Span:
    type = left.type
    a, b = left.signed()
    c, d = right.signed()
    if op == ops.ASHR:
        if c == d and 0 <= c < int(type.bits):
            return Span(type, a >> c, b >> c)
        return Span(type, min(a, 0), max(b, 0))
    if c <= 0:
        return whole(type)
    if op == ops.SREM:
        return Span(type, max(min(a, 0), 1 - d), min(max(b, 0), d - 1))
    return Span(type, a // d if a >= 0 else -(-a // c), b // c if b >= 0 else -(-b // d))
