"""What waits for inlining: is this a constant, and has that call been optimised away?

    is_constant 4    ->    1        is_constant x    ->    0

A program must be right whenever the answer is 0, so it can be given at any time.
"""

from typing import final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.ir import ops
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context


def answer_is_constant(function: Function, context: Context) -> bool:
    return _IsConstant(function).run()


@final
class _IsConstant(Rewriter):
    def concerns(self, value: Value) -> bool:
        return value.op == ops.IS_CONSTANT

    def rewrite(self, value: Value) -> Value | None:
        return self.build.constant(value.type, int(value.args[0].op == ops.CONST))


def report_forbidden_calls(function: Function, diagnostics: Diagnostics) -> None:
    """What was meant to be optimised away, and was not."""
    if not function.has_forbidden_calls and not function.has_deferred_builtins:
        return
    for block in function.blocks:
        for value in block.body:
            if value.op == ops.VA_PACK_LENGTH or (
                value.op == ops.CALL and value.site.forwards_variadic
            ):
                raise CompileError(value.position, "invalid use of '__builtin_va_arg_pack'")
            forbidden = value.site.forbidden if value.op == ops.CALL else None
            if forbidden is not None and forbidden.is_error:
                diagnostics.error(value.position, forbidden.message)
            elif forbidden is not None:
                diagnostics.warn("attribute-warning", value.position, forbidden.message)
