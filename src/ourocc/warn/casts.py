"""Casts that lose a qualifier, an alignment or a function's type, or that pun types."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.nodes import (
    AddressOf,
    Call,
    Conversion,
    Dereference,
    Expression,
)
from ourocc.tree.queries import (
    is_null_pointer_constant,
    variable_of,
)
from ourocc.tree.spelling import quoted, spell_qualifiers
from ourocc.tree.types import Type, innermost_element
from ourocc.warn.extents import warn_about


def check_pointer_cast(p: Parser, node: Expression, type: Type, position: i64) -> None:
    source, target = node.type.base, type.base
    if p.diagnostics.is_enabled("cast-qual"):
        _check_qualifiers(p, node.type, type, position)
    if p.diagnostics.policy.levels.get("strict-aliasing", "") in ("1", "2"):
        _check_punning_cast(p, node, target, position)
    if source.kind == ty.FUNCTION and target.kind == ty.FUNCTION:
        if not are_called_alike(source, target):
            types = f"from {quoted(node.type.bare)} to {quoted(type)}"
            message = f"cast between incompatible function types {types}"
            p.warn("cast-function-type", position, message)
    elif source.kind == ty.FUNCTION or target.kind == ty.FUNCTION:
        if not is_null_pointer_constant(node):
            p.extension(
                position, "ISO C forbids conversion between function pointer and object pointer"
            )
    elif source.kind != ty.VOID and p.diagnostics.is_enabled("cast-align"):
        is_strict = (
            p.machine == "riscv" or p.diagnostics.policy.levels.get("cast-align") == "strict"
        )
        if (
            is_strict
            and source.is_complete
            and target.is_complete
            and target.alignment > source.alignment
        ):
            p.warn("cast-align", position, "cast increases required alignment of target type")


def _check_qualifiers(p: Parser, source: Type, target: Type, position: i64) -> None:
    lost: i64 = 0
    is_all_const = True  # of the levels above
    is_unsafe = False
    is_same = compatible_unqualified(_pointee(source), _pointee(target))
    while source.kind == ty.POINTER and target.kind == ty.POINTER:
        source, target = source.base, target.base
        if source.kind != ty.FUNCTION and target.kind != ty.FUNCTION:
            lost |= source.qualifiers & ~target.qualifiers & (ty.CONST | ty.VOLATILE)
            is_unsafe |= target.qualifiers & ~source.qualifiers != 0 and not is_all_const
        is_all_const &= target.qualifiers & ty.CONST != 0
    if lost:
        message = f"cast discards '{spell_qualifiers(lost)}' qualifier from pointer target type"
        p.warn("cast-qual", position, message)
    elif is_unsafe and is_same and source.kind == target.kind:
        message = "to be safe all intermediate pointers in this cast must be 'const' qualified"
        p.warn("cast-qual", position, message)


def _pointee(type: Type) -> Type:
    while type.kind == ty.POINTER:
        type = type.base
    return type


def _is_passed_alike(one: Type, other: Type) -> bool:
    if one.is_integer and other.is_integer and one.width == other.width:
        return one.width >= 32 or one.is_unsigned == other.is_unsigned
    return (one.kind == ty.POINTER and other.kind == ty.POINTER) or compatible_unqualified(
        one, other
    )


def are_called_alike(one: Type, other: Type) -> bool:
    """`void (void)` is how programs say any function."""
    for type in (one, other):
        if (
            type.base.kind == ty.VOID
            and type.function.is_prototype
            and not type.function.parameters
        ):
            return True
    firsts, seconds = one.function, other.function
    is_open = (
        firsts.is_variadic
        or seconds.is_variadic
        or not (firsts.is_prototype and seconds.is_prototype)
    )
    if len(firsts.parameters) != len(seconds.parameters) and not is_open:
        return False
    pairs = zip([one.base, *firsts.parameters], [other.base, *seconds.parameters], strict=False)
    return all([_is_passed_alike(first, second) for first, second in pairs])


def check_cast_of_call(p: Parser, call: Call, type: Type, position: i64) -> None:
    if type.kind != call.type.kind:
        types = f"{quoted(call.type)} to non-matching type {quoted(type)}"
        message = f"cast from function call of type {types}"
        p.warn("bad-function-cast", position, message)


def _may_hold(outer: Type, inner: Type, depth: i64) -> bool:
    outer = innermost_element(outer)
    if outer.may_alias or outer.is_character or outer.kind == ty.VOID or depth > 20:
        return True
    if outer.is_record:
        if not outer.is_complete or outer.plain is inner.plain:
            return True
        return any([_may_hold(field.type, inner, depth + 1) for field in outer.members.fields])
    if outer.kind == ty.VECTOR or outer.kind == ty.COMPLEX:
        return outer.kind == inner.kind or _may_hold(outer.base, inner, depth + 1)
    if outer.is_integer and inner.is_integer:
        return outer.rank == inner.rank
    return outer.kind == inner.kind and (outer.kind == ty.POINTER or outer.plain is inner.plain)


def _is_pun(p: Parser, actual: Type, wanted: Type) -> bool:
    if not p.language.strict_aliasing or p.unevaluated or ty.FUNCTION in (actual.kind, wanted.kind):
        return False
    if wanted.kind == ty.POINTER and wanted.base.may_alias:
        return False
    actual, wanted = innermost_element(actual), innermost_element(wanted)
    return not _may_hold(wanted, actual, 0) and not _may_hold(actual, wanted, 0)


def _check_punning_cast(p: Parser, node: Expression, wanted: Type, position: i64) -> None:
    """The lower levels do not wait for the pointer to be used."""
    if isinstance(node, AddressOf) or p.diagnostics.policy.levels["strict-aliasing"] == "1":
        if _is_pun(p, node.type.base, wanted):
            message = "dereferencing type-punned pointer might break strict-aliasing rules"
            p.warn("strict-aliasing", position, message)


def check_punning(p: Parser, pointer: Conversion) -> None:
    """One that is dereferenced."""
    address = pointer.operand
    if not isinstance(address, AddressOf) or not p.diagnostics.is_enabled("strict-aliasing"):
        return
    if isinstance(address.operand, Dereference) and variable_of(address.operand) is None:
        return
    if p.diagnostics.policy.levels.get("strict-aliasing", "") not in ("1", "2"):
        if _is_pun(p, address.operand.type, pointer.type.base):
            message = "dereferencing type-punned pointer will break strict-aliasing rules"
            warn_about(p, "strict-aliasing", pointer.position, message, [pointer])
