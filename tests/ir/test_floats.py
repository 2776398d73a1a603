"""Exact floating point, against the host's doubles and singles."""

import math
import operator
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ourocc.base.floats import BINARY16, BINARY32, BINARY64, BINARY128, EXTENDED80

doubles = st.floats(allow_nan=False)


def bits(number, code="d"):
    return int.from_bytes(struct.pack(code, number), "little")


@pytest.mark.parametrize(
    "ours, theirs",
    [
        (BINARY64.add, operator.add),
        (BINARY64.subtract, operator.sub),
        (BINARY64.multiply, operator.mul),
        (BINARY64.divide, operator.truediv),
    ],
)
@given(doubles, doubles.filter(bool))
def test_arithmetic_rounds_as_the_host_does(ours, theirs, a, b):
    expected, found = theirs(a, b), ours(bits(a), bits(b))
    assert BINARY64.is_nan(found) if math.isnan(expected) else found == bits(expected)


@given(st.integers(0, 10**25), st.integers(-350, 320))
def test_decimal_literals(digits, exponent):
    text = f"{digits}e{exponent}"
    assert BINARY64.parse(text) == bits(float(text))


@given(st.floats(0, allow_infinity=False))
def test_hexadecimal_literals(number):
    assert BINARY64.parse(number.hex()) == bits(number)


@given(st.floats(-65000, 65000))
def test_narrowing(number):
    assert BINARY64.convert(bits(number), BINARY32) == bits(number, "f")
    assert BINARY64.convert(bits(number), BINARY16) == bits(number, "e")


@pytest.mark.parametrize("wide", [EXTENDED80, BINARY128])
@given(doubles)
def test_widening_loses_nothing(wide, number):
    assert wide.convert(BINARY64.convert(bits(number), wide), BINARY64) == bits(number)


def test_the_x87_format_stores_its_leading_bit():
    assert EXTENDED80.round(1) == 0x3FFF_8000_0000_0000_0000
    assert EXTENDED80.infinity == 0x7FFF_8000_0000_0000_0000
