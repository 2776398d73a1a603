"""Addresses that are never null, that do not outlive a function, or that may not be written."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.constants import fold_integer, may_be_null
from ourocc.tree.nodes import (
    AddressOf,
    Attribute,
    Binary,
    Conversion,
    Dereference,
    Expression,
    FunctionDefinition,
    IntegerConstant,
    LabelAddress,
    Name,
    StringLiteral,
)
from ourocc.tree.queries import (
    enclosing_object,
    is_null_pointer_constant,
    variable_of,
    without_conversions,
)
from ourocc.warn.comparisons import check_self_comparison
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import is_in_macro, name_in
from ourocc.warn.values import is_zero


def _never_null(p: Parser, node: Expression) -> str:
    """Why a pointer cannot be null; empty if it can."""
    while isinstance(node, Conversion) and node.operand.type.kind == ty.POINTER:
        node = node.operand
    if isinstance(node, Binary) and node.operator in (tok.PLUS, tok.MINUS):
        is_moved = fold_integer(node.right) != 0
        return "the result of pointer arithmetic" if is_moved else _never_null(p, node.left)
    if isinstance(node, LabelAddress):
        return "the address of a label"
    if not isinstance(node, AddressOf):
        return ""
    place = node.operand
    name = name_in(place)
    whole = enclosing_object(place)
    if isinstance(whole, Name):
        if may_be_null(whole.symbol) or p.pragmas.weak_names:
            return ""
    elif isinstance(whole, Dereference):
        if whole is place and not (whole.flags & nodes.SUBSCRIPT):
            return _never_null(p, whole.pointer)
        if isinstance(whole.pointer, IntegerConstant):
            return ""  # as in `offsetof`
        variable = variable_of(whole)
        if variable is not None and may_be_null(variable):
            return ""
        name = name or ("" if variable is None else variable.name)
        return f"the address of '{name}'" if name else "the address of an element"
    else:
        return ""
    return f"the address of '{name}'"


def check_truth(p: Parser, node: Expression, position: i64, outcome: str = "") -> None:
    """A pointer that is tested at `position`; with an `outcome`, by comparing it with null."""
    if not isinstance(node, (AddressOf, Binary, Conversion, LabelAddress)):
        if isinstance(node, Name) and node.symbol.kind == nodes.PARAMETER and p.body is not None:
            if p.body.definition.symbol.attributes is not None and not p.unevaluated:
                p.body.null_tests.append(node)
        return
    what = "" if p.unevaluated else _never_null(p, node)
    if what and not is_in_macro(p, position) and not is_from_macro(node.position):
        message = f"{what} will always evaluate as 'true'"
        if outcome:
            message = f"the comparison is always {outcome}, for {what} is never NULL"
        warn_about(p, "address", position, message, [node])


def check_null_tests(p: Parser, definition: FunctionDefinition, tests: list[Name]) -> None:
    """At the end of a function, when it is known which parameters keep their values."""
    if definition.symbol.is_inline:
        return  # its tests serve whoever ignores the attribute, and most units never use it
    required = required_arguments(definition.symbol.attributes, len(definition.parameters))
    for test in tests:
        symbol = test.symbol
        is_kept = not symbol.is_modified and not symbol.is_address_taken
        if is_kept and symbol in definition.parameters:
            if definition.parameters.index(symbol) + 1 in required:
                message = f"'nonnull' argument '{symbol.name}' compared to NULL"
                p.warn("nonnull-compare", test.position, message)


def required_arguments(attributes: list[Attribute] | None, count: int) -> list[int]:
    """The numbers of those that are declared `nonnull`."""
    required: set[int] = set()
    for attribute in attributes or []:
        if attribute.name == "nonnull":
            numbers = [attribute.number(index) for index in range(len(attribute.arguments))]
            required.update(numbers or range(1, count + 1))
    return sorted(required)


def _is_array(node: Expression) -> bool:
    """One that has decayed."""
    return (
        isinstance(node, AddressOf)
        and isinstance(node.operand, Name)
        and node.operand.type.kind == ty.ARRAY
        and node.position == node.operand.position
    )


def _is_string(node: Expression) -> bool:
    return isinstance(node, AddressOf) and isinstance(node.operand, StringLiteral)


def check_pointer_comparison(
    p: Parser, operator: i64, left: Expression, right: Expression, position: i64
) -> None:
    if is_zero(left) or is_zero(right):
        pointer, null = (left, right) if is_zero(right) else (right, left)
        if operator >= tok.EQUAL:
            check_truth(p, pointer, position, "false" if operator == tok.EQUAL else "true")
        elif null.type.kind == ty.POINTER:
            if null.type.base.plain is pointer.type.base.plain and is_null_pointer_constant(null):
                p.warn("extra", position, "ordered comparison of pointer with null pointer")
        elif not p.is_pedantic:
            p.warn("extra", position, "ordered comparison of pointer with integer zero")
    elif _is_string(left) or _is_string(right):
        if not is_from_macro(position):
            message = "comparison with string literal results in unspecified behavior"
            warn_about(p, "address", position, message, [left, right])
    elif _is_array(left) and _is_array(right):
        warn_about(p, "array-compare", position, "comparison between two arrays", [left, right])
    elif not p.unevaluated:
        check_self_comparison(p, operator, left, right, position)


def check_null_character(p: Parser, zero: Expression, position: i64) -> None:
    """What a pointer is compared with."""
    if zero.type.is_character or zero.flags & nodes.CHARACTER != 0:
        message = "comparison between pointer and zero character constant"
        if p.warn("pointer-compare", position, message):
            p.note(position, "did you mean to dereference the pointer?")


def check_returned_address(p: Parser, value: Expression) -> None:
    """The plainest cases; the rest need the flow."""
    pointer = without_conversions(value)
    symbol = variable_of(pointer.operand) if isinstance(pointer, AddressOf) else None
    if isinstance(pointer, LabelAddress):
        p.warn("return-local-addr", value.position, "function returns address of label")
    elif symbol is not None and not symbol.is_static and symbol.owner is p.function():
        if symbol.kind != nodes.FUNCTION_NAME:
            message = "function returns address of local variable"
            if warn_about(p, "return-local-addr", value.position, message, [value]):
                p.note(symbol.position, "declared here")


def check_written_place(p: Parser, place: Dereference, action: str, position: i64) -> None:
    pointer = place.pointer.left if isinstance(place.pointer, Binary) else place.pointer
    if _is_string(pointer) and not p.unevaluated and not place.type.qualifiers & ty.CONST:
        p.warn("", position, f"{action} of read-only location in a string literal")
