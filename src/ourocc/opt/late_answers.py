"""Questions that wait for inlining: is this a constant, and how large is that object?"""

from typing import final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of, size_of_object, split_address
from ourocc.ir.calls import callee_of, library_name
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import COMMON, STRING_LITERAL, WEAK
from ourocc.ir.values import Function, Value


def answer_object_size(function: Function, settings: Settings) -> bool:
    return _LateAnswers(function, ops.OBJECT_SIZE).run()


def answer_is_constant(function: Function, settings: Settings) -> bool:
    return _LateAnswers(function, ops.IS_CONSTANT).run()


@final
class _LateAnswers(Rewriter):
    def __init__(self, function: Function, op: int) -> None:
        super().__init__(function)
        self.op = op

    def concerns(self, value: Value) -> bool:
        return value.op == self.op

    def rewrite(self, value: Value) -> Value | None:
        operand = value.args[0]
        if value.op == ops.IS_CONSTANT:
            is_literal = operand.op == ops.GLOBAL and operand.symbol.has(STRING_LITERAL)
            return self.build.constant(value.type, int(operand.op == ops.CONST or is_literal))
        wants_least = value.number & 2 != 0
        left = _bytes_left(operand, wants_least, 3) if value.number != 3 else -1
        return self.build.constant(value.type, max(left, 0) if wants_least else left)


def _bytes_left(pointer: Value, wants_least: bool, depth: int) -> int:
    """From `pointer` to the end of its object, at least or at most; -1 if it is not known."""
    base, offset = split_address(pointer)
    if (base.op == ops.PHI or base.op == ops.SELECT) and depth and offset >= 0:
        choices = base.args[1:] if base.op == ops.SELECT else base.args
        sizes = [_bytes_left(choice, wants_least, depth - 1) for choice in choices]
        size = min(sizes) if wants_least or min(sizes) < 0 else max(sizes)
    elif base.op == ops.OFFSET:
        return -1 if wants_least else _size_of(origin_of(base))
    else:
        size = _size_of(base)
    return -1 if size < 0 else max(size - offset, 0) if offset >= 0 else 0


def _size_of(base: Value) -> int:
    if base.op == ops.GLOBAL and (base.symbol.linkage == WEAK or base.symbol.has(COMMON)):
        return -1
    is_allocation = base.op == ops.CALL and library_name(base) in ("malloc", "calloc")
    if not is_allocation and base.op != ops.ALLOCA:
        return size_of_object(base) or -1
    size = 1
    for factor in base.args[1:] if is_allocation else base.args:
        size = size * factor.number if factor.op == ops.CONST and size >= 0 else -1
    return max(size, -1)


def report_forbidden_calls(function: Function, diagnostics: Diagnostics) -> None:
    """What was meant to be optimised away, and was not."""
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
