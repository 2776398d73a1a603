"""The interval that an integer lies in, by how it is made; and so the lanes that can hold it."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bits import possible_bits
from ourocc.ir.values import Value

_DEEPEST: Final = 24


@final
class Ranges:
    """Intervals are signed, and rest on no flag."""

    def __init__(self) -> None:
        self.known: dict[Value, tuple[int, int]] = {}

    def of(self, value: Value, depth: i64 = 0) -> tuple[int, int]:
        if value.op == ops.CONST:
            return value.number, value.number
        if value not in self.known:
            type, bits = value.type, possible_bits(value)
            low, high = (0, bits) if bits >= 0 else (type.smallest, type.largest)
            if value.has(ops.PURE) and value.args and depth < _DEEPEST:
                least, most = self.computed(value, depth + 1)
                if type.smallest <= least <= most <= type.largest:
                    low, high = max(low, least), min(high, most)
            self.known[value] = low, high
        return self.known[value]

    def computed(self, value: Value, depth: i64) -> tuple[int, int]:
        """Without wrapping. An empty interval says nothing."""
        op, first, last = value.op, value.args[0], value.args[-1]
        if not last.type.is_integer:
            return 1, 0
        a, b = self.of(value.args[1] if op == ops.SELECT else first, depth)
        c, d = self.of(last, depth)
        if op == ops.ZEXT and a < 0:
            return 0, first.type.mask
        if ops.has(op, ops.RESIZE):
            return a, b
        if op == ops.SELECT:
            return min(a, c), max(b, d)
        if op == ops.ADD or op == ops.SUB:
            return (a + c, b + d) if op == ops.ADD else (a - d, b - c)
        if op == ops.NEG or op == ops.NOT:
            return (-b, -a) if op == ops.NEG else (~b, ~a)
        if op == ops.ABS:
            return 0, max(-a, b)
        if op == ops.MUL:
            return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)
        if ops.has(op, ops.SHIFT) and c == d and 0 <= c < value.type.bits:
            if op == ops.SHL:
                return a << c, b << c
            return (a >> c, b >> c) if op == ops.ASHR or a >= 0 else (1, 0)
        if ops.has(op, ops.EXTREMUM) and (ops.order_of(op) == ops.SLT or min(a, c) >= 0):
            return (max(a, c), max(b, d)) if ops.is_maximum(op) else (min(a, c), min(b, d))
        return (0, d) if op == ops.UMIN and c >= 0 else (1, 0)

    def fits(self, value: Value, size: i64, is_signed: bool) -> bool:
        """Whether extending its low bytes in that way gives it back."""
        low, high = self.of(value)
        limit = 1 << 8 * int(size) - is_signed
        return size >= value.type.size or (high < limit and low >= (-limit if is_signed else 0))

    def all_fit(self, values: list[Value], size: i64, is_signed: bool) -> bool:
        return all([self.fits(value, size, is_signed) for value in values])

    def least_size(self, values: list[Value]) -> i64:
        """Of the lanes that hold them all, as signed or all as unsigned."""
        size: i64 = 1
        while not self.all_fit(values, size, False) and not self.all_fit(values, size, True):
            size *= 2
        return size
