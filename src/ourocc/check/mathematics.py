"""Calls to the mathematical library, where an initialiser must be constant.

As in GCC, the result is the correctly rounded one, which the C library's need not be.
"""

import importlib
from typing import Final

from ourocc.base.floats import Format, format_of
from ourocc.base.host import expect_foreign_code
from ourocc.tree import types as ty
from ourocc.tree.constants import fold
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Call,
    Conversion,
    Expression,
    FloatConstant,
    Name,
    Unary,
)
from ourocc.tree.queries import without_conversions

_AS_IN_MPMATH: Final = (
    "acos acosh asin asinh atan atan2 atanh ceil cos cosh erf erfc exp expm1 floor hypot log log10 "
    "log1p sin sinh sqrt tan tanh"
)
_OTHERS: Final = "cbrt exp10 exp2 fmax fmin log2 pow round tgamma trunc"
_PRECISION: Final = 512  # in bits: far more than any case that is known to be hard to round


def with_calls_worked_out(node: Expression) -> Expression:
    if isinstance(node, Binary):
        node.left = with_calls_worked_out(node.left)
        node.right = with_calls_worked_out(node.right)
    elif isinstance(node, Unary) or isinstance(node, Conversion):
        node.operand = with_calls_worked_out(node.operand)
    elif isinstance(node, Call) and node.type.kind == ty.FLOAT:
        callee = without_conversions(node.callee)
        callee = callee.operand if isinstance(callee, AddressOf) else callee
        name = callee.symbol.builtin if isinstance(callee, Name) else ""
        if name in f"{_AS_IN_MPMATH} {_OTHERS}".split():
            arguments = [fold(with_calls_worked_out(each)) for each in node.arguments]
            given = [each.bits for each in arguments if isinstance(each, FloatConstant)]
            if given and len(given) == len(arguments):
                bits = _result(name, given, format_of(node.type.width))
                return node if bits is None else FloatConstant(node.type, node.position, bits)
    return node


def _result(name: str, given: list[int], format: Format) -> int | None:
    """None unless all is finite and real. mpmath has no negative zero."""
    if not all([format.is_finite(bits) and bits != format.sign for bits in given]):
        return None
    expect_foreign_code()
    mpmath = importlib.import_module("mpmath")
    with mpmath.workprec(_PRECISION):
        x, *others = [mpmath.ldexp(*format.split(bits)) for bits in given]
        try:
            if name == "cbrt":
                exact = mpmath.sign(x) * mpmath.cbrt(abs(x))
            elif name == "exp2" or name == "exp10":
                exact = mpmath.power(int(name[3:]), x)
            elif name == "fmax" or name == "fmin":
                exact = max(x, others[0]) if name == "fmax" else min(x, others[0])
            elif name == "round" or name == "trunc":
                exact = mpmath.sign(x) * mpmath.floor(abs(x) + (0.5 if name == "round" else 0))
            elif name == "log2":
                exact = mpmath.log(x, 2)
            else:
                exact = getattr(mpmath, {"pow": "power", "tgamma": "gamma"}.get(name, name))(
                    x, *others
                )
        except (ArithmeticError, ValueError):
            return None
        if not isinstance(exact, mpmath.mpf) or not mpmath.isfinite(exact):
            return None
        if exact == 0:
            return format.sign if x < 0 and name in ("ceil", "round", "trunc") else 0
        fraction, exponent = mpmath.frexp(exact)
        if abs(exponent) > 1 << 15:
            return None
        bits = format.round(int(mpmath.ldexp(fraction, _PRECISION)), 1, int(exponent) - _PRECISION)
    return bits if format.is_finite(bits) else None
