"""Calls that go round a prototype: through a cast, or to a builtin declared without one."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible
from ourocc.tree.nodes import (
    AddressOf,
    Call,
    Conversion,
    Expression,
    IntegerConstant,
    Name,
)
from ourocc.tree.queries import (
    as_written,
    is_null_pointer_constant,
    without_conversions,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Signature, Type


def check_cast_callee(p: Parser, callee: Conversion, position: i64) -> None:
    function = without_conversions(callee)
    if isinstance(function, AddressOf) and isinstance(function.operand, Name):
        actual = function.operand.type
        if (
            actual.kind == ty.FUNCTION
            and not compatible(actual, callee.type.base)
            and not p.unevaluated
        ):
            p.warn("", position, "function called through a non-compatible type")


def _suits(node: Expression, wanted: Type) -> bool:
    given = node.type
    if not (given.is_integer and wanted.is_integer):
        return given.plain is wanted.plain or given.kind == wanted.kind == ty.POINTER
    written = as_written(node).type
    if isinstance(node, IntegerConstant) or written.kind == ty.ENUM:
        return given.size <= wanted.size
    return given.size == wanted.size and given.is_unsigned == wanted.is_unsigned


def check_builtin_call(p: Parser, call: Call, name: str, signature: Signature) -> None:
    """`signature` is the one that the program has not declared."""
    parameters, arguments = signature.parameters, call.arguments
    if len(arguments) < len(parameters) or (
        len(arguments) > len(parameters) and not signature.is_variadic
    ):
        amount = "few" if len(arguments) < len(parameters) else "many"
        message = (
            f"too {amount} arguments to built-in function '{name}' expecting {len(parameters)}"
        )
        p.warn("builtin-declaration-mismatch", call.position, message)
    for index in range(min(len(arguments), len(parameters))):
        node, wanted = arguments[index], parameters[index]
        if _suits(node, wanted) or (wanted.kind == ty.POINTER and is_null_pointer_constant(node)):
            continue
        kinds = {node.type.kind, wanted.kind}
        is_pun = ty.POINTER in kinds and (node.type.is_integer or wanted.is_integer)
        message = (
            f"'{name}' argument {index + 1} type is {quoted(node.type)} where {quoted(wanted)} is "
            "expected in a call to built-in function declared without prototype"
        )
        p.warn(
            "int-conversion" if is_pun else "builtin-declaration-mismatch", node.position, message
        )
