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
from ourocc.ir.types import I8, I32, Type, integer_of_size
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context


def expand_library_calls(function: Function, context: Context) -> bool:
    tests: dict[Value, list[Value]] = {}  # by their calls
    for block in function.blocks:
        for value in block.body:
            if value.op == ops.CALL and _is_short(value, function.module.pointer, context.target):
                tests[value] = []
    for block in function.blocks if tests else []:
        for user in [*block.phis, *block.body, block.terminator]:
            for argument in user.args:
                if argument in tests:
                    if user.has(ops.EQUALITY) and user.args[1].is_constant(0):
                        tests[argument].append(user)
                    else:
                        del tests[argument]
    return bool(tests) and _Expander(function, tests).run()


def _is_short(call: Value, word: Type, target: Target) -> bool:
    """Whether a few loads tell if it gives zero."""
    name, args = library_name(call), call.args
    if name == "strlen":
        return len(args) == 2 and call.type is args[1].type is word
    if name != "memcmp" or len(args) != 4 or args[3].op != ops.CONST or call.type is not I32:
        return False
    return 2 <= args[3].number <= 2 * word.size and not target.needs_alignment


@final
class _Expander(Rewriter):
    def __init__(self, function: Function, tests: dict[Value, list[Value]]) -> None:
        super().__init__(function)
        self.tests = tests

    def concerns(self, value: Value) -> bool:
        return value in self.tests

    def rewrite(self, value: Value) -> Value | None:
        """Only the tests get the stand-in, so that no debugger shows it as the call's result."""
        stand_in = self.stand_in_for(value)
        for test in self.tests[value]:
            test.args[0] = stand_in
        value.flags |= ops.REMOVED
        return None

    def stand_in_for(self, value: Value) -> Value:
        """What is zero just when the call's result is."""
        build = self.build
        if len(value.args) == 2:
            return build.resize(build.load(I8, value.args[1], 0, UNALIGNED), value.type, False)
        # Two loads from each side cover the bytes, overlapping if need be.
        size = value.args[3].number
        type = integer_of_size(min(1 << size.bit_length() - 1, build.pointer.size))
        difference = build.constant(type, 0)
        for offset in sorted({0, size - type.size}):
            left, right = [build.load(type, side, offset, UNALIGNED) for side in value.args[1:3]]
            difference = build.binary(ops.OR, difference, build.binary(ops.XOR, left, right))
        return build.with_constant(ops.NE, difference, 0)
