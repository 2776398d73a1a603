"""Well-known ways to misuse memset, abs and their kin."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    AddressOf,
    Conversion,
    Expression,
    IntegerConstant,
    Member,
    Name,
    Symbol,
    find_attribute,
)
from ourocc.tree.queries import alike
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn.extents import warn_about
from ourocc.warn.spelling import measured_by

# For each function, the index of its size and those of the pointers that the size is for.
_SIZED: Final = {
    "bcmp": (2, 0, 1),
    "bcopy": (2, 1, 0),
    "bzero": (1, 0, 0),
    "memchr": (2, 0, 0),
    "memcmp": (2, 0, 1),
    "memcpy": (2, 0, 1),
    "memmove": (2, 0, 1),
    "mempcpy": (2, 0, 1),
    "memset": (2, 0, 0),
    "snprintf": (1, 0, 0),
    "stpncpy": (2, 0, 1),
    "strncasecmp": (2, 0, 1),
    "strncat": (2, 0, 1),
    "strncmp": (2, 0, 1),
    "strncpy": (2, 0, 1),
    "strndup": (1, 0, 0),
    "vsnprintf": (1, 0, 0),
}


def check_arguments(p: Parser, symbol: Symbol, arguments: list[Expression], position: i64) -> None:
    """Of a builtin, before they are converted."""
    name = symbol.builtin.removeprefix("__").removesuffix("_chk")
    if name in _SIZED:
        size, first, second = _SIZED[name]
        if size < len(arguments):
            _check_sizes(p, name, arguments[size], arguments[first], arguments[second])
            if name == "memset":
                _check_memset(p, arguments, position)
            elif name in ("stpncpy", "strncat", "strncpy"):
                _check_bound(p, name, arguments[0], arguments[1], arguments[2])
    elif name.endswith("abs") and len(arguments) == 1 and symbol.type.function.parameters:
        _check_absolute(p, symbol, arguments[0], position)
    elif (name == "frame_address" or name == "return_address") and arguments:
        if fold_integer(arguments[0]) and not p.unevaluated:
            p.warn(
                "frame-address",
                position,
                f"calling '{symbol.name}' with a nonzero argument is unsafe",
            )


def _undecayed(node: Expression) -> Expression:
    while isinstance(node, Conversion) and node.operand.type.kind == ty.POINTER:
        node = node.operand
    return node


def _check_sizes(
    p: Parser, name: str, size: Expression, first: Expression, second: Expression
) -> None:
    measured = measured_by(size)
    if measured is None or measured.type.kind != ty.POINTER:
        return
    for pointer in (first, second):
        type = _undecayed(pointer).type
        if type.kind in (ty.POINTER, ty.ARRAY) and compatible_unqualified(type.base, measured.type):
            return  # a pointer is what is copied
    if not _check_size(p, name, size, measured, first, False) and second is not first:
        _check_size(p, name, size, measured, second, True)


def _check_size(
    p: Parser,
    name: str,
    size: Expression,
    measured: Expression,
    pointer: Expression,
    is_source: bool,
) -> bool:
    """Returns whether it is the pointer's size, where that of what it points to was meant."""
    type = measured.type
    is_text = name.startswith("st") or name.endswith("printf")
    role = (
        "source"
        if is_source
        else "first argument"
        if name.endswith(("cmp", "chr", "dup"))
        else "destination"
    )
    if alike(measured, pointer):
        advice = "dereference it"
        if isinstance(pointer, AddressOf):
            advice = "remove the '&'"
        elif is_text or type.base.size <= 1:
            advice = "provide an explicit length"
        problem = f"the same expression as the {role}; did you mean to {advice}?"
    elif not is_text and type.base.kind != ty.VOID and compatible_unqualified(type, pointer.type):
        problem = f"the same pointer type {quoted(type)} as the {role}"
        problem += f"; expected {quoted(type.base)} or an explicit length"
    else:
        return False
    message = f"argument to 'sizeof' in '{name}' call is {problem}"
    warn_about(p, "sizeof-pointer-memaccess", size.position, message, [pointer])
    return True


def _check_bound(
    p: Parser, name: str, target: Expression, source: Expression, size: Expression
) -> None:
    measured = measured_by(size)
    if measured is None or measured.type.kind != ty.ARRAY or not alike(measured, source):
        return
    attributes = (
        source.field.attributes
        if isinstance(source, Member)
        else source.symbol.attributes
        if isinstance(source, Name)
        else None
    )
    if target.type.size != source.type.size and find_attribute(attributes, "nonstring") is None:
        message = (
            f"argument to 'sizeof' in '{name}' call is the same expression as the source; did you "
            "mean to use the size of the destination?"
        )
        warn_about(p, "sizeof-pointer-memaccess", size.position, message, [source])


def _is_literal_zero(p: Parser, node: Expression) -> bool:
    """Of the last argument, where the parser has just passed the call."""
    token = p.tokens[p.index - 2]
    is_alone = p.tokens[p.index - 3] & tok.WORD_MASK == tok.COMMA
    is_literal = p.words.of(token).kind in (tok.NUMBER, tok.CHARACTER)
    return is_alone and is_literal and fold_integer(node) == 0


def _is_plain_zero(node: Expression) -> bool:
    return isinstance(node, IntegerConstant) and node.value == 0 and node.origin is None


def _check_memset(p: Parser, arguments: list[Expression], position: i64) -> None:
    place, value, size = arguments[:3]
    if not isinstance(size, IntegerConstant):
        return
    if _is_literal_zero(p, size) and not _is_plain_zero(value):
        message = "'memset' used with constant zero length; are its arguments transposed?"
        p.warn("memset-transposed-args", position, message)
    place = _undecayed(place)
    type = place.operand.type if isinstance(place, AddressOf) else place.type
    if type.kind == ty.ARRAY and type.base.size > 1 and size.value == int(type.length) > 1:
        message = "'memset' used with the number of elements, not multiplied by their size"
        p.warn("memset-elt-size", position, message)


def _kind_of_number(type: Type) -> str:
    return (
        "integer" if type.is_integer else "floating-point" if type.kind == ty.FLOAT else "complex"
    )


def _check_absolute(p: Parser, symbol: Symbol, argument: Expression, position: i64) -> None:
    given, wanted = argument.type.bare, symbol.type.function.parameters[0]
    if not given.is_arithmetic or p.unevaluated:
        return
    if _kind_of_number(given) != _kind_of_number(wanted):
        message = (
            f"using {_kind_of_number(wanted)} absolute value function '{symbol.name}' when "
            f"argument is of {_kind_of_number(given)} type {quoted(given)}"
        )
    elif given.is_integer and given.is_unsigned:
        message = f"taking the absolute value of unsigned type {quoted(given)} has no effect"
    elif given.size > wanted.size:
        message = (
            f"absolute value function '{symbol.name}' given an argument of type {quoted(given)} "
            f"but has parameter of type {quoted(wanted)} which may cause truncation of value"
        )
    else:
        return
    warn_about(p, "absolute-value", position, message, [argument])
