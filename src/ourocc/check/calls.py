"""The types of calls and their arguments."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check import builtin_calls
from ourocc.check.conversions import assignable, promote_argument, rvalue, usable
from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.nodes import Call, Conversion, Expression, Member, Name
from ourocc.tree.queries import returns_twice
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Signature
from ourocc.warn.calls import check_call


def call(p: Parser, function: Expression, arguments: list[Expression], position: i64) -> Expression:
    symbol = function.symbol if isinstance(function, Name) else None
    callee = rvalue(p, function)
    name = "the function"
    if symbol is not None:
        name = symbol.name
    elif isinstance(function, Member):
        name = function.field.name
    if callee.type.kind != ty.POINTER or callee.type.base.kind != ty.FUNCTION:
        what = "" if symbol is None else f" '{name}'"
        raise CompileError(position, f"called object{what} is not a function or function pointer")
    type = callee.type.base
    if type.base.kind != ty.VOID and not type.base.is_complete:
        raise CompileError(position, f"invalid use of undefined type {quoted(type.base)}")
    if symbol is not None and symbol.attributes is not None and symbol.has("interrupt"):
        raise CompileError(position, "an interrupt handler cannot be called directly")
    if isinstance(callee, Conversion):
        from ourocc.warn.prototypes import check_cast_callee

        check_cast_callee(p, callee, position)
    signature = type.function
    if signature.is_prototype:
        count = len(signature.parameters)
        if len(arguments) < count or (len(arguments) > count and not signature.is_variadic):
            amount = "few" if len(arguments) < count else "many"
            p.error(position, f"too {amount} arguments to function '{name}'")
            p.note(0 if symbol is None else symbol.position, "declared here")
            raise CompileError(position, "")
    if p.is_linting and symbol is not None and symbol.builtin:
        from ourocc.warn.library_calls import check_arguments

        check_arguments(p, symbol, arguments, position)
    if p.is_linting and type.base.is_record:
        p.warn("aggregate-return", position, "function call has aggregate value")
    convert_arguments(p, signature, arguments, name)
    result = Call(type.base.bare, position, callee, arguments)
    if symbol is not None and p.body is not None:
        caller, definition = p.body.definition, symbol.definition
        caller.calls_setjmp |= returns_twice(symbol)
        if definition is not None and (symbol.is_inline or symbol.has("always_inline")):
            caller.measures_members |= definition.measures_members
            caller.measures_at_run_time |= definition.measures_at_run_time
    if symbol is not None and symbol.builtin:
        return builtin_calls.refine(p, result, symbol)
    if p.is_linting:
        check_call(p, result)
    return result


def convert_arguments(
    p: Parser, signature: Signature, arguments: list[Expression], name: str
) -> None:
    parameters = signature.parameters
    for index in range(len(arguments)):
        argument = arguments[index]
        if signature.is_prototype and index < len(parameters):
            if not parameters[index].is_complete:
                raise CompileError(
                    argument.position, f"type of formal parameter {index + 1} is incomplete"
                )
            arguments[index] = assignable(p, argument, parameters[index], index + 1, name)
        else:
            arguments[index] = promote_argument(
                p, rvalue(p, argument) if argument.type.kind == ty.ARRAY else usable(p, argument)
            )
