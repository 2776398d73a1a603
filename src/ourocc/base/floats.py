"""Exact IEEE 754 arithmetic on bit patterns, rounding to nearest, ties to even.

The host's floats play no part, so every host folds constants as the target would compute them.
"""

from typing import Final, final

# What `compare` gives.
LESS: Final = -1
EQUAL: Final = 0
GREATER: Final = 1
UNORDERED: Final = 2


@final
class Format:
    def __init__(self, bits: int, precision: int, stores_leading_bit: bool = False) -> None:
        self.bits = bits
        self.precision = precision
        self.fraction_bits = precision if stores_leading_bit else precision - 1
        self.top_exponent = (1 << (bits - 1 - self.fraction_bits)) - 1  # biased
        self.bias = self.top_exponent >> 1
        self.sign = 1 << (bits - 1)
        self.leading_bit = 1 << (precision - 1)
        self.stored_leading_bit = self.leading_bit if stores_leading_bit else 0
        self.quiet_bit = self.leading_bit >> 1
        self.infinity = self.top_exponent << self.fraction_bits | self.stored_leading_bit
        self.nan = self.infinity | self.quiet_bit
        self.least_exponent = 2 - self.bias - precision  # of the smallest subnormal

    def is_negative(self, value: int) -> bool:
        return value & self.sign != 0

    def magnitude(self, value: int) -> int:
        return value & (self.sign - 1)

    def is_zero(self, value: int) -> bool:
        return self.magnitude(value) == 0

    def is_infinite(self, value: int) -> bool:
        return self.magnitude(value) == self.infinity

    def is_nan(self, value: int) -> bool:
        return self.magnitude(value) > self.infinity

    def is_finite(self, value: int) -> bool:
        return self.magnitude(value) < self.infinity

    def split(self, value: int) -> tuple[int, int]:
        """A finite value as (m, e), where it equals m * 2**e."""
        biased = self.magnitude(value) >> self.fraction_bits
        mantissa = value & ((1 << self.fraction_bits) - 1)
        if biased:
            mantissa |= self.leading_bit
        exponent = self.least_exponent + max(biased - 1, 0)
        return -mantissa if self.is_negative(value) else mantissa, exponent

    def round(self, numerator: int, denominator: int = 1, exponent: int = 0) -> int:
        """The value nearest to numerator / denominator * 2**exponent; the denominator is > 0."""
        if numerator == 0:
            return 0
        sign = self.sign if numerator < 0 else 0
        numerator = abs(numerator)
        # Divide to two or three bits more than are kept; the remainder makes a sticky bit.
        scale = self.precision + 2 - numerator.bit_length() + denominator.bit_length()
        quotient, remainder = divmod(numerator << max(scale, 0), denominator << max(-scale, 0))
        exponent -= scale
        dropped = max(quotient.bit_length() - self.precision, self.least_exponent - exponent)
        if dropped > quotient.bit_length():
            return sign
        mantissa = quotient >> dropped
        rest = quotient - (mantissa << dropped)
        half = 1 << (dropped - 1)
        if rest > half or (rest == half and (remainder != 0 or mantissa & 1 == 1)):
            mantissa += 1
        exponent += dropped
        if mantissa >> self.precision:
            mantissa >>= 1
            exponent += 1
        if mantissa < self.leading_bit:
            return sign | mantissa
        biased = exponent - self.least_exponent + 1
        if biased >= self.top_exponent:
            return sign | self.infinity
        fraction = mantissa - self.leading_bit + self.stored_leading_bit
        return sign | biased << self.fraction_bits | fraction

    def from_decimal(self, digits: int, exponent: int) -> int:
        """The value nearest to digits * 10**exponent."""
        decimal_size = exponent + digits.bit_length() * 3 // 10
        if digits == 0 or decimal_size < -6000:
            return 0
        if decimal_size > 6000:
            return self.infinity
        power: int = 5 ** abs(exponent)
        if exponent >= 0:
            return self.round(digits * power, 1, exponent)
        return self.round(digits, power, exponent)

    def parse(self, text: str) -> int:
        """A well-formed decimal or hexadecimal literal, without sign, suffix or separators."""
        text = text.lower()
        is_hex = text.startswith("0x")
        digits, _, exponent_text = text.partition("p" if is_hex else "e")
        whole, _, fraction = digits.partition(".")
        exponent = _decimal(exponent_text.lstrip("+-"))
        if exponent_text.startswith("-"):
            exponent = -exponent
        if is_hex:
            return self.round(int(whole + fraction, 16), 1, exponent - 4 * len(fraction))
        return self.from_decimal(_decimal(whole + fraction), exponent - len(fraction))

    def to_integer(self, value: int) -> int | None:
        """Rounded towards zero; None for an infinity or a NaN."""
        if not self.is_finite(value):
            return None
        mantissa, exponent = self.split(value)
        size = abs(mantissa) << exponent if exponent >= 0 else abs(mantissa) >> -exponent
        return -size if mantissa < 0 else size

    def convert(self, value: int, to: "Format") -> int:
        sign = to.sign if self.is_negative(value) else 0
        if self.is_nan(value):
            payload = (value & (self.leading_bit - 1)) << to.precision >> self.precision
            return sign | to.nan | payload
        if self.is_infinite(value):
            return sign | to.infinity
        mantissa, exponent = self.split(value)
        return sign | to.round(mantissa, 1, exponent)

    def negate(self, value: int) -> int:
        return value ^ self.sign

    def compare(self, a: int, b: int) -> int:
        if self.is_nan(a) or self.is_nan(b):
            return UNORDERED
        left = -self.magnitude(a) if self.is_negative(a) else a
        right = -self.magnitude(b) if self.is_negative(b) else b
        return LESS if left < right else GREATER if left > right else EQUAL

    def first_nan(self, a: int, b: int) -> int:
        return (a if self.is_nan(a) else b) | self.quiet_bit

    def add(self, a: int, b: int) -> int:
        if self.is_nan(a) or self.is_nan(b):
            return self.first_nan(a, b)
        if self.is_infinite(a):
            return self.nan if b == self.negate(a) else a
        if self.is_infinite(b):
            return b
        left, left_exponent = self.split(a)
        right, right_exponent = self.split(b)
        exponent = min(left_exponent, right_exponent)
        total = (left << (left_exponent - exponent)) + (right << (right_exponent - exponent))
        return self.round(total, 1, exponent) if total else a & b & self.sign

    def subtract(self, a: int, b: int) -> int:
        return self.add(a, b if self.is_nan(b) else self.negate(b))

    def multiply(self, a: int, b: int) -> int:
        if self.is_nan(a) or self.is_nan(b):
            return self.first_nan(a, b)
        sign = (a ^ b) & self.sign
        if self.is_infinite(a) or self.is_infinite(b):
            return self.nan if self.is_zero(a) or self.is_zero(b) else sign | self.infinity
        left, left_exponent = self.split(a)
        right, right_exponent = self.split(b)
        return sign | self.round(abs(left * right), 1, left_exponent + right_exponent)

    def divide(self, a: int, b: int) -> int:
        if self.is_nan(a) or self.is_nan(b):
            return self.first_nan(a, b)
        sign = (a ^ b) & self.sign
        if self.is_infinite(a):
            return self.nan if self.is_infinite(b) else sign | self.infinity
        if self.is_infinite(b):
            return sign
        if self.is_zero(b):
            return self.nan if self.is_zero(a) else sign | self.infinity
        left, left_exponent = self.split(a)
        right, right_exponent = self.split(b)
        return sign | self.round(abs(left), abs(right), left_exponent - right_exponent)


def _decimal(digits: str) -> int:
    """As `int`, which refuses more than a few thousand digits at once."""
    number = 0
    for start in range(0, len(digits), 500):
        piece = digits[start : start + 500]
        number = number * 10 ** len(piece) + int(piece)
    return number


BINARY16: Final = Format(16, 11)
BINARY32: Final = Format(32, 24)
BINARY64: Final = Format(64, 53)
EXTENDED80: Final = Format(80, 64, stores_leading_bit=True)
BINARY128: Final = Format(128, 113)


def format_of(bits: int) -> Format:
    if bits <= 32:
        return BINARY32 if bits == 32 else BINARY16
    return BINARY64 if bits == 64 else EXTENDED80 if bits == 80 else BINARY128
