"""The constants that A64's instructions can hold."""

from mypy_extensions import i64

from ourocc.base.floats import format_of
from ourocc.targets.risc.forms import NO_FIT


def is_sum_immediate(value: int) -> bool:
    """Whether `add` or `sub` can add it."""
    magnitude = abs(value)
    return magnitude < 1 << 12 or (magnitude < 1 << 24 and magnitude & 0xFFF == 0)


def pattern_bits(value: int, bits: int) -> i64:
    """N:immr:imms for a repeated, rotated run of ones, as the logical instructions take."""
    mask = (1 << bits) - 1
    value &= mask
    if value == 0 or value == mask:
        return NO_FIT
    while bits > 2 and value >> bits // 2 == value & mask >> bits // 2:
        bits //= 2
        mask >>= bits
        value &= mask
    # Where the run begins: the bit that is set while the one below it, going round, is not.
    start = value & ~(value << 1 | value >> (bits - 1))
    if start & (start - 1):
        return NO_FIT
    rotation = (1 - start.bit_length()) % bits
    return (bits >> 6) << 12 | rotation << 6 | -2 * bits & 63 | value.bit_count() - 1


def wide_bits(value: int, bits: int) -> i64:
    """hw:imm16 for a constant whose ones all lie in one aligned group of 16 bits."""
    value &= (1 << bits) - 1
    group = max(value.bit_length() - 1, 0) >> 4
    return NO_FIT if value & ((1 << 16 * group) - 1) else group << 16 | value >> 16 * group


def is_one_move(value: int, bits: int) -> bool:
    if -0x10000 <= value <= 0xFFFF:
        return True
    return max(wide_bits(value, bits), wide_bits(~value, bits), pattern_bits(value, bits)) >= 0


def small_float(code: int) -> float:
    """The value of `fmov`'s eight bits."""
    exponent = ((code >> 4 & 7) ^ 4) - 3
    return (-1.0 if code & 128 else 1.0) * (16 + (code & 15)) * 2.0 ** (exponent - 4)


def small_float_code(value: int, bits: int) -> i64:
    """`fmov`'s eight bits for a float that is given by its own."""
    fraction_bits = format_of(bits).precision - 1
    bias = (1 << (bits - fraction_bits - 2)) - 1
    exponent = (value >> fraction_bits & 2 * bias + 1) - bias
    if value & ((1 << (fraction_bits - 4)) - 1) or not -3 <= exponent <= 4:
        return NO_FIT
    return (
        (value >> (bits - 1) & 1) << 7
        | ((exponent + 3) ^ 4) << 4
        | value >> (fraction_bits - 4) & 15
    )


def byte_mask_code(value: int) -> i64:
    """`movi`'s eight bits for 64 in which each byte is all ones or all zeros."""
    code = 0
    for index in range(8):
        byte = value >> 8 * index & 0xFF
        if byte != 0 and byte != 0xFF:
            return NO_FIT
        code |= (byte & 1) << index
    return code
