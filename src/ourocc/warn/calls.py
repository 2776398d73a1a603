"""A call against its callee's attributes: `nonnull`, `sentinel` and `format`."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Call,
    Conditional,
    Expression,
    IntegerConstant,
    Symbol,
    find_attribute,
    joined,
)
from ourocc.warn.addresses import required_arguments
from ourocc.warn.extents import warn_about


def check_call(p: Parser, call: Call) -> None:
    symbol = call.function()
    if symbol is not None and not p.unevaluated:
        _check_static_arrays(p, call, symbol)
    attributes = joined(
        None if symbol is None else symbol.attributes, call.callee.type.base.function.attributes
    )
    if attributes is None or p.unevaluated:
        return
    formats: list[str] = []  # a redeclaration repeats them
    for attribute in attributes:
        if attribute.name == "format" and _minds_formats(p):
            from ourocc.warn.formats import check_format

            key = f"{attribute.identifier.removeprefix('gnu_')} {attribute.number(0)}"
            if key not in formats:
                formats.append(key)
                check_format(p, call, attribute)
    sentinel = find_attribute(attributes, "sentinel")
    if sentinel is not None:
        _check_sentinel(p, call, sentinel.number(0) if sentinel.arguments else 0)
    for index, argument in enumerate(call.arguments):
        if argument.type.kind >= ty.POINTER and _may_be_null_constant(argument, 0):
            if index + 1 in required_arguments(attributes, len(call.arguments)):
                message = f"argument {index + 1} null where non-null expected"
                warn_about(p, "nonnull", call.position, message, [argument])


def _check_static_arrays(p: Parser, call: Call, function: Symbol) -> None:
    for index in range(len(call.arguments)):
        argument = call.arguments[index]
        if _is_null(argument):
            parameters = p.unit.first_parameters.get(function.name, [])
            array = parameters[index].written_array if index < len(parameters) else None
            if array is not None and array.is_static and not function.has("nonnull"):
                message = (
                    f"argument {index + 1} to a 'static' array is null where non-null expected"
                )
                warn_about(p, "nonnull", call.position, message, [argument])


def _minds_formats(p: Parser) -> bool:
    return p.diagnostics.is_enabled("format") or p.diagnostics.is_enabled("format-security")


def _is_null(node: Expression) -> bool:
    return isinstance(node, IntegerConstant) and node.value == 0 and node.type.kind >= ty.POINTER


def _may_be_null_constant(node: Expression, depth: i64) -> bool:
    if depth < 20 and isinstance(node, Conditional):
        if fold_integer(node.condition) is None:
            return _may_be_null_constant(node.then, depth + 1) or _may_be_null_constant(
                node.otherwise, depth + 1
            )
    return _is_null(node)


def _check_sentinel(p: Parser, call: Call, distance: int) -> None:
    index = len(call.arguments) - 1 - distance
    if index < len(call.callee.type.base.function.parameters):
        p.warn("format", call.position, "not enough variable arguments to fit a sentinel")
    elif not _is_null(call.arguments[index]):
        p.warn("format", call.position, "missing sentinel in function call")
