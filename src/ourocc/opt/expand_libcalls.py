"""Expands library calls that an instruction or two can do, given how their results are used.

    memcmp(p, q, 4) == 0    ->    load.i32 p == load.i32 q
    sqrt(x)                 ->    x < 0 ? sqrt(x) : fsqrt x
    fma(a, b, c)            ->    fma a, b, c

`memcmp` may read all its bytes, and its sign is not looked at. Only a negative `x` sets errno.
Where the rounding mode may change, arithmetic stays a call, which is never moved.
"""

from typing import final

from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.calls import call_has, library_name
from ourocc.ir.details import UNALIGNED, UNLIKELY
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import READS_NOTHING
from ourocc.ir.types import F32, F64, I32, integer_of_size
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context


def expand_library_calls(function: Function, context: Context) -> bool:
    return _Expander(function, context.target).run()


@final
class _Expander(Rewriter):
    def __init__(self, function: Function, target: Target) -> None:
        super().__init__(function)
        self.target = target
        self.language = function.module.options_of(function.symbol).language
        self.ordered: set[Value] | None = None  # comparisons whose sign is looked at

    def concerns(self, value: Value) -> bool:
        if value.op != ops.CALL:
            return False
        name, args = library_name(value), value.args
        if name in ("sqrt", "sqrtf", "fma", "fmaf"):
            is_root = name.startswith("sqrt")
            if [each.type for each in args[1:]] != [value.type] * (1 if is_root else 3):
                return False
            is_native = value.type in (F32, F64) and (
                is_root or self.target.has(ops.FMA, value.type)
            )
            return is_native and not self.language.rounding_math
        if name != "memcmp" or len(args) != 4 or args[3].op != ops.CONST or value.type is not I32:
            return False
        is_short = 2 <= args[3].number <= 2 * self.build.pointer.size
        return is_short and not self.target.needs_alignment and not self.is_ordered(value)

    def is_ordered(self, call: Value) -> bool:
        if self.ordered is None:
            self.ordered = {
                argument
                for block in self.function.blocks
                for user in [*block.phis, *block.body, block.terminator]
                if not (user.has(ops.EQUALITY) and user.args[1].is_constant(0))
                for argument in user.args
                if argument.op == ops.CALL
            }
        return call in self.ordered

    def run(self) -> bool:
        # Asked now, while every block still has its body.
        chosen = [v for block in self.function.blocks for v in block.body if self.concerns(v)]
        return bool(chosen) and super().run()

    def rewrite(self, value: Value) -> Value | None:
        if len(value.args) == 2:
            return self.square_root(value)
        if value.type is I32:
            return self.differ(value)
        return self.build.compute(ops.FMA, value.type, value.args[1:])

    def differ(self, call: Value) -> Value:
        """Two loads from each side cover the bytes, overlapping if need be."""
        build, size = self.build, call.args[3].number
        type = integer_of_size(min(1 << size.bit_length() - 1, build.pointer.size))
        difference = build.constant(type, 0)
        for offset in sorted({0, size - type.size}):
            left, right = [build.load(type, side, offset, UNALIGNED) for side in call.args[1:3]]
            difference = build.binary(ops.OR, difference, build.binary(ops.XOR, left, right))
        return build.with_constant(ops.NE, difference, 0)

    def square_root(self, call: Value) -> Value:
        """Only a negative argument needs the library, to set errno."""
        build, function, operand = self.build, self.function, call.args[1]
        if call_has(call, READS_NOTHING):
            return build.unary(ops.FSQRT, operand)
        slow, quick, done = function.new_block(), function.new_block(), function.new_block()
        is_negative = build.test(ops.FLT, operand, build.constant(call.type, 0), ops.QUIET)
        build.branch(is_negative, slow, quick, UNLIKELY)
        results: list[Value] = []
        for block in (slow, quick):
            build.enter(block)
            if block is slow:
                results.append(build.call(call.args[0], [operand], call.site))
            else:
                results.append(build.unary(ops.FSQRT, operand))
            build.jump(done)
        build.enter(done)
        return function.new_phi(done, call.type, results)
