"""What is known about an integer from how it was computed."""

from typing import Final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.values import Value

_DEPTH: Final = 4


def possible_bits(value: Value, depth: i64 = _DEPTH) -> int:
    """The bits that may be set, sign-extended as constants are. So -1 says nothing, and a
    result that is not negative is also an upper bound.
    """
    op = value.op
    if op == ops.CONST:
        return value.number
    if ops.is_test(op):
        return 1
    if op == ops.PHI:
        return ~value.number
    if depth == 0 or not value.has(ops.PURE) or value.replacement is not None:
        return -1
    type, args = value.type, value.args
    depth -= 1
    if op == ops.ZEXT:
        return args[0].type.unsigned(possible_bits(args[0], depth))
    if op == ops.SEXT or op == ops.TRUNC:
        return type.wrap(possible_bits(args[0], depth))
    if op == ops.AND:
        return possible_bits(args[0], depth) & possible_bits(args[1], depth)
    if op == ops.OR or op == ops.XOR or op == ops.SELECT:
        last = possible_bits(args[-1], depth)
        return -1 if last == -1 else last | possible_bits(args[-2], depth)
    if ops.has(op, ops.SHIFT):
        return _shifted_bits(value, depth)
    if ops.has(op, ops.BIT_COUNT):
        return 2 * int(type.bits) - 1
    if op == ops.UDIV and args[1].op == ops.CONST and args[1].number > 1:
        return _up_to(type.unsigned(possible_bits(args[0], depth)) // args[1].number)
    if op == ops.UREM or op == ops.UDIV:
        return _up_to(possible_bits(args[1 if op == ops.UREM else 0], depth))
    if op == ops.ADD or op == ops.MUL:
        left = possible_bits(args[0], depth)
        right = possible_bits(args[1], depth) if left >= 0 else -1
        most = left + right if op == ops.ADD else left * right
        return _up_to(most) if right >= 0 and most <= type.largest else -1
    return -1


def note_clear_bits(phi: Value) -> None:
    """Record in the phi which bits are clear on every way in, so that no query follows a cycle."""
    bits = 0
    for argument in phi.args:
        bits |= possible_bits(argument)
        if bits == -1:
            return
    phi.number |= ~bits


def _up_to(most: int) -> int:
    return (1 << most.bit_length()) - 1 if most >= 0 else -1


def _shifted_bits(shift: Value, depth: i64) -> int:
    type, count = shift.type, shift.args[1]
    bits = possible_bits(shift.args[0], depth)
    if count.op != ops.CONST or not 0 <= count.number < type.bits:
        return -1 if shift.op == ops.SHL else _up_to(bits)
    if shift.op == ops.SHL:
        return type.wrap(bits << count.number)
    return (
        bits >> count.number
        if shift.op == ops.ASHR
        else type.wrap(type.unsigned(bits) >> count.number)
    )


def is_nonnegative(value: Value) -> bool:
    return possible_bits(value) >= 0


def decide_by_range(op: i64, low: int, high: int, limit: int) -> i64:
    """Whether `x op limit` holds for every x from low to high (1), for none (0), or else -1.

    The three numbers are in the comparison's own signedness.
    """
    possible: i64 = ops.IF_EQUAL if low <= limit <= high else 0
    possible |= (ops.IF_LESS if low < limit else 0) | (ops.IF_GREATER if high > limit else 0)
    return decide_by_outcomes(op, possible)


def decide_by_outcomes(test: i64, possible: i64) -> i64:
    """1 if each of the possible outcomes satisfies the test, 0 if none does, else -1."""
    satisfying = ops.outcomes(test)
    return 1 if possible & ~satisfying == 0 else 0 if possible & satisfying == 0 else -1
