"""Stack-clash protection: has `alloca` take a page at a time, and touch each.

    p = alloca n    ->    while (n > page) { alloca page; touch; n -= page }; p = alloca n; touch

The stack pointer has been touched whenever it is about to move: by the prologue at first, and then
here. It is the stack pointer that is touched, and not the new memory, since the outgoing arguments
lie between. At least a byte is taken, so nothing live is there.
"""

from typing import final

from ourocc.codegen.target import PAGE
from ourocc.ir import ops
from ourocc.ir.details import Access
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import I8
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context


def probe_allocations(function: Function, context: Context) -> bool:
    return context.settings.probes_stack and _Probes(function).run()


@final
class _Probes(Rewriter):
    def concerns(self, value: Value) -> bool:
        return value.op == ops.ALLOCA

    def rewrite(self, value: Value) -> Value | None:
        build, function = self.build, self.function
        total = build.with_constant(ops.ADD, value.args[0], value.number)
        test, step, rest = function.new_block(), function.new_block(), function.new_block()
        build.jump(test)
        build.enter(test)
        left = function.new_phi(test, build.pointer, [total])
        build.branch(build.with_constant(ops.UGT, left, PAGE), step, rest)
        build.enter(step)
        self.take(build.constant(build.pointer, PAGE))
        left.args.append(build.with_constant(ops.SUB, left, PAGE))
        build.jump(test)
        build.enter(rest)
        end = build.offset(self.take(left), value.number - 1)
        return build.with_constant(ops.AND, end, -value.number)

    def take(self, size: Value) -> Value:
        build = self.build
        memory = build.emit(ops.ALLOCA, build.pointer, [size], 1)
        bottom = build.emit(ops.STACK_SAVE, build.pointer, [])
        build.store(bottom, 0, build.constant(I8, 0), Access(1, volatile=True))
        return memory
