"""What -ffast-math and its parts allow: arithmetic as if on real numbers.

    (x * 2.0) * 3.0    ->    x * 6.0                 x / y, in a loop    ->    x * (1.0 / y)

Each rewrite is exact but for what an option has waived, which the test before it names.
"""

from typing import Final, final

from ourocc.analysis.cache import require
from ourocc.base.floats import format_of
from ourocc.base.language import Language
from ourocc.ir import analyses, ops
from ourocc.ir.calls import call_has, library_name
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.symbols import READS_NOTHING
from ourocc.ir.types import F32, F64, I32
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context

_HIGHEST_POWER: Final = 32
_EXTREMA: Final = ("fmin", "fminf", "fmax", "fmaxf")


def relax_arithmetic(function: Function, context: Context) -> bool:
    language = function.module.options_of(function.symbol).language
    if language.signed_zeros and not (
        language.finite_math or language.reciprocal_math or language.unsafe_math
    ):
        return False
    require(function, analyses.LOOPS)
    return _Relaxer(function, language).run()


@final
class _Relaxer(Rewriter):
    def __init__(self, function: Function, language: Language) -> None:
        super().__init__(function)
        self.language = language

    def concerns(self, value: Value) -> bool:
        is_real = value.has(ops.FLOAT_ARITHMETIC | ops.FLOAT_TEST) or value.op == ops.CALL
        return is_real and value.args[-1].type.is_float

    def number(self, like: Value, whole: int, divisor: int = 1) -> Value:
        return self.build.constant(like.type, format_of(like.type.bits).round(whole, divisor))

    def rewrite(self, value: Value) -> Value | None:
        if value.op == ops.CALL:
            return self.call(value, library_name(value)) or value
        if len(value.args) != 2:
            return value
        left, right = value.args
        if value.has(ops.FLOAT_TEST):
            return self.test(value, left, right) if self.language.finite_math else value
        if right.op == ops.CONST:
            return self.with_constant(value, left, right) or value
        return self.with_variable(value, left, right) or value

    def test(self, value: Value, left: Value, right: Value) -> Value:
        build, op = self.build, value.op
        if op == ops.UNORDERED or left is right:
            return build.constant(I32, value.has(ops.IF_EQUAL))
        if op == ops.FLE:  # which then can be a minimum or a maximum
            return build.with_constant(ops.EQ, build.test(ops.FLT, right, left), 0)
        return build.test(op, left, right) if value.flags & ops.QUIET else value

    def with_constant(self, value: Value, left: Value, right: Value) -> Value | None:
        build, op, language = self.build, value.op, self.language
        format = format_of(value.type.bits)
        if format.is_zero(right.number) and not language.signed_zeros:
            is_sum = op == ops.FADD or op == ops.FSUB
            return left if is_sum else right if op == ops.FMUL and language.finite_math else None
        if op == ops.FDIV and language.reciprocal_math:
            inverse = format.divide(format.round(1), right.number)
            if format.is_finite(inverse) and not format.is_zero(inverse):
                return self.regrouped(ops.FMUL, left, build.constant(value.type, inverse))
        if op == ops.FSUB and language.may_reassociate():
            return self.regrouped(ops.FADD, left, build.unary(ops.FNEG, right))
        return (
            self.regrouped(op, left, right) if op != ops.FDIV and has_constant(left, op) else None
        )

    def regrouped(self, op: int, left: Value, constant: Value) -> Value:
        if self.language.may_reassociate() and has_constant(left, op):
            both = self.build.binary(op, left.args[1], constant)
            if both.op == ops.CONST and not format_of(both.type.bits).is_zero(both.number):
                left, constant = left.args[0], both
        return self.build.binary(op, left, constant)

    def with_variable(self, value: Value, left: Value, right: Value) -> Value | None:
        build, op, language = self.build, value.op, self.language
        if (
            left is right
            and language.finite_math
            and not language.rounding_math
            and op in (ops.FSUB, ops.FDIV)
        ):
            return self.number(value, int(op == ops.FDIV))
        if (
            op == ops.FSUB
            and left.op == ops.FADD
            and right in left.args
            and language.may_reassociate()
        ):
            return left.args[left.args[0] is right]
        loop = value.home.loop
        if (
            op == ops.FDIV
            and language.reciprocal_math
            and loop is not None
            and left.op != ops.CONST
        ):
            if right.block is None or not loop.contains(right.block):
                return build.binary(ops.FMUL, left, build.binary(op, self.number(value, 1), right))
        return None

    def call(self, call: Value, name: str) -> Value | None:
        build, language, args = self.build, self.language, call.args[1:]
        if [each.type for each in args] != [call.type] * 2 or call.type not in (F32, F64):
            return None
        if name in _EXTREMA and language.finite_math and not language.signed_zeros:
            less, greater = args if name.startswith("fmin") else args[::-1]
            return build.select(build.test(ops.FLT, less, greater), args[0], args[1])
        is_power = name in ("pow", "powf") and args[1].op == ops.CONST
        if not is_power or not language.unsafe_math or not call_has(call, READS_NOTHING):
            return None
        for exponent in range(-_HIGHEST_POWER, _HIGHEST_POWER + 1):
            if exponent and args[1] is self.number(call, exponent):
                power = self.power(args[0], abs(exponent))
                return (
                    power if exponent > 0 else build.binary(ops.FDIV, self.number(call, 1), power)
                )
        is_root = args[1] is self.number(call, 1, 2) and language.finite_math
        return build.unary(ops.FSQRT, args[0]) if is_root else None

    def power(self, base: Value, exponent: int) -> Value:
        if exponent == 1:
            return base
        half = self.power(base, exponent // 2)
        square = self.build.binary(ops.FMUL, half, half)
        return self.build.binary(ops.FMUL, square, base) if exponent % 2 else square
