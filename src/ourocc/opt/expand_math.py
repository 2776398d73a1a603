"""Expands the mathematical functions that an instruction can do.

    floor(x)    ->    floor x
    sqrt(x)     ->    x < 0 ? sqrt(x) : fsqrt x

Only a negative `x` sets errno. That test comes after vectorising, which has its own way to it.
Where the rounding mode may change, arithmetic stays a call, which is never moved.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.extensions import computes_on_x87
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.calls import call_has, library_name
from ourocc.ir.details import UNLIKELY
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import READS_NOTHING
from ourocc.ir.types import F32, F64
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context

_OPERATIONS: Final = {
    stem + suffix: op
    for stem, op in (
        ("ceil", ops.CEIL),
        ("floor", ops.FLOOR),
        ("fma", ops.FMA),
        ("sqrt", ops.FSQRT),
        ("trunc", ops.FTRUNC),
    )
    for suffix in ("", "f")
}


def expand_math(function: Function, context: Context) -> bool:
    return _mentions_any(function) and _Expander(function, context.target, False).run()


def expand_square_roots(function: Function, context: Context) -> bool:
    return _mentions_any(function) and _Expander(function, context.target, True).run()


def _mentions_any(function: Function) -> bool:
    for symbol in function.references:
        if symbol.name in _OPERATIONS:
            return True
    return False


def operation_of(call: Value) -> i64:
    """That which it does, errno aside; or NONE."""
    op: i64 = _OPERATIONS.get(library_name(call), ops.NONE) if call.op == ops.CALL else ops.NONE
    if op == ops.NONE or (call.type is not F32 and call.type is not F64):
        return ops.NONE
    return (
        op if [each.type for each in call.args[1:]] == [call.type] * ops.ARITIES[op] else ops.NONE
    )


@final
class _Expander(Rewriter):
    def __init__(self, function: Function, target: Target, may_branch: bool) -> None:
        super().__init__(function)
        self.target = target
        self.may_branch = may_branch
        options = function.module.options_of(function.symbol)
        self.language = options.language
        self.is_on_x87 = computes_on_x87(options.settings.features)

    def concerns(self, value: Value) -> bool:
        op = operation_of(value)
        if op == ops.NONE or (self.language.rounding_math and not ops.has(op, ops.ROUNDS)):
            return False
        if op == ops.FSQRT:
            if self.is_on_x87 and value.type is F64 and not self.language.unsafe_math:
                return False  # it would round twice, and the library's does not
            return self.may_branch or call_has(value, READS_NOTHING)
        return self.target.has(op, value.type)

    def rewrite(self, value: Value) -> Value | None:
        build, function, op = self.build, self.function, operation_of(value)
        if op != ops.FSQRT or call_has(value, READS_NOTHING):
            return build.compute(op, value.type, value.args[1:])
        operand = value.args[1]
        slow, quick, done = function.new_block(), function.new_block(), function.new_block()
        is_negative = build.test(ops.FLT, operand, build.constant(value.type, 0), ops.QUIET)
        build.branch(is_negative, slow, quick, UNLIKELY)
        results: list[Value] = []
        for block in (slow, quick):
            build.enter(block)
            if block is slow:
                results.append(build.call(value.args[0], [operand], value.site))
            else:
                results.append(build.unary(ops.FSQRT, operand))
            build.jump(done)
        build.enter(done)
        return function.new_phi(done, value.type, results)
