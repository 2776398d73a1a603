"""Expands `strlen`, and `memcmp` of a few bytes, where all that is asked is whether they give zero.

    memcmp(p, q, 4) == 0    ->    load.i32 p == load.i32 q
    strlen(s) == 0    ->    load.i8 s == 0

`memcmp` may read all its bytes, and `strlen` reads its first.
"""

from typing import final

from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.calls import library_name
from ourocc.ir.details import UNALIGNED
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import I8, I32, integer_of_size
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context


def expand_library_calls(function: Function, context: Context) -> bool:
    return _Expander(function, context.target).run()


@final
class _Expander(Rewriter):
    def __init__(self, function: Function, target: Target) -> None:
        super().__init__(function)
        self.target = target
        self.ordered: set[Value] | None = None  # calls of which more is asked

    def concerns(self, value: Value) -> bool:
        if value.op != ops.CALL:
            return False
        name, args = library_name(value), value.args
        if name == "strlen" and len(args) == 2 and value.type is args[1].type is self.build.pointer:
            return not self.is_ordered(value)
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
        """Two loads from each side cover the bytes, overlapping if need be."""
        build = self.build
        if len(value.args) == 2:
            return build.resize(build.load(I8, value.args[1], 0, UNALIGNED), value.type, False)
        size = value.args[3].number
        type = integer_of_size(min(1 << size.bit_length() - 1, build.pointer.size))
        difference = build.constant(type, 0)
        for offset in sorted({0, size - type.size}):
            left, right = [build.load(type, side, offset, UNALIGNED) for side in value.args[1:3]]
            difference = build.binary(ops.OR, difference, build.binary(ops.XOR, left, right))
        return build.with_constant(ops.NE, difference, 0)
