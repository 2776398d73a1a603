"""What waits for inlining: is this a constant, and has that call been optimised away?"""

from typing import final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.calls import callee_of
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.values import Function, Value


def answer_is_constant(function: Function, settings: Settings) -> bool:
    return _IsConstant(function).run()


@final
class _IsConstant(Rewriter):
    def concerns(self, value: Value) -> bool:
        return value.op == ops.IS_CONSTANT

    def rewrite(self, value: Value) -> Value | None:
        return self.build.constant(value.type, int(value.args[0].op == ops.CONST))


def report_forbidden_calls(function: Function, diagnostics: Diagnostics) -> None:
    """What was meant to be optimised away, and was not."""
    is_suspect = any([bool(each.call_error or each.call_warning) for each in function.references])
    if not is_suspect and not function.has_open_questions:
        return
    for block in function.blocks:
        for value in block.body:
            if value.op == ops.VA_PACK_LENGTH or (
                value.op == ops.CALL and value.site.forwards_variadic
            ):
                raise CompileError(value.position, "invalid use of '__builtin_va_arg_pack'")
            callee = callee_of(value) if value.op == ops.CALL else None
            if callee is not None and (callee.call_error or callee.call_warning):
                text = f"call to '{callee.name}' declared with attribute "
                if callee.call_error:
                    diagnostics.error(value.position, f"{text}error: {callee.call_error}")
                else:
                    message = f"{text}warning: {callee.call_warning}"
                    diagnostics.warn("attribute-warning", value.position, message)
