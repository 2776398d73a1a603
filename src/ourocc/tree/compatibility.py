"""When two types are compatible, and their composite."""

from __future__ import annotations

from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.nodes import find_attribute, joined, value_of_enumerator
from ourocc.tree.types import Signature, Tag, Type, array_of, function_returning, qualified


def compatible(first: Type, second: Type) -> bool:
    return first.qualifiers == second.qualifiers and compatible_unqualified(first, second)


def compatible_unqualified(first: Type, second: Type) -> bool:
    """Ignores the outermost qualifiers, which for an array are its elements'."""
    if first.plain is second.plain:
        return True
    kind = first.kind
    if kind != second.kind:
        if kind == ty.ENUM:
            return first.is_complete and first.base.plain is second.plain
        return second.kind == ty.ENUM and second.is_complete and second.base.plain is first.plain
    if kind == ty.POINTER:
        return compatible(first.base, second.base)
    if kind == ty.ARRAY or kind == ty.VECTOR:
        if first.length >= 0 and second.length >= 0 and first.length != second.length:
            return False
        return compatible_unqualified(first.base, second.base)
    if kind == ty.FUNCTION:
        return compatible(first.base, second.base) and _compatible_signatures(
            first.function, second.function
        )
    if first.tag is None or second.tag is None or first.tag.name != second.tag.name:
        return False
    return (
        first.members.compares_by_content
        and second.is_complete
        and first.size == second.size
        and _same_members(first.tag, second.tag)
    )


def _same_members(first: Tag, second: Tag) -> bool:
    if first.is_being_compared:
        return True
    first.is_being_compared = True
    is_same = len(first.fields) == len(second.fields) and _enumerators(first) == _enumerators(
        second
    )
    for one, other in zip(first.fields, second.fields, strict=False):
        is_same = is_same and (one.name, one.width, one.offset) == (
            other.name,
            other.width,
            other.offset,
        )
        if one.type.tag is not None and other.type.tag is not None and not one.type.tag.name:
            is_same = is_same and _same_members(one.type.tag, other.type.tag)
        else:
            is_same = is_same and compatible(one.type, other.type)
    first.is_being_compared = False
    return is_same


def _enumerators(tag: Tag) -> dict[str, int]:
    return {symbol.name: value_of_enumerator(symbol) for symbol in tag.enumerators}


def _compatible_values(first: Type, second: Type) -> bool:
    """For parameters, of whose qualifiers only _Atomic counts."""
    if (first.qualifiers ^ second.qualifiers) & ty.ATOMIC:
        return False
    return compatible_unqualified(first, second)


def _is_transparent_for(union: Type, member: Type) -> bool:
    if union.kind != ty.UNION or not union.members.is_transparent:
        return False
    return any(compatible_unqualified(field.type, member) for field in union.members.fields)


def _compatible_signatures(first: Signature, second: Signature) -> bool:
    if first.attributes is not None or second.attributes is not None:
        if (find_attribute(first.attributes, "ms_abi") is None) != (
            find_attribute(second.attributes, "ms_abi") is None
        ):
            return False
    if not first.is_prototype or not second.is_prototype:
        prototype = first if first.is_prototype else second
        return not prototype.is_variadic and all(
            survives_promotion(t) for t in prototype.parameters
        )
    if first.is_variadic != second.is_variadic or len(first.parameters) != len(second.parameters):
        return False
    for index, one in enumerate(first.parameters):
        other = second.parameters[index]
        if not _compatible_values(one, other):
            if not _is_transparent_for(one, other) and not _is_transparent_for(other, one):
                return False
    return True


def survives_promotion(type: Type) -> bool:
    if type.is_integer:
        return type.width >= 32 or type.rank == ty.BIT_PRECISE_RANK
    return type.name != "float"


def composite(types: Types, first: Type, second: Type) -> Type:
    """What two compatible types say together. It has the qualifiers of the first."""
    if first.plain is second.plain or first.kind != second.kind:
        return first
    if first.kind == ty.POINTER:
        base = composite(types, first.base, second.base)
        return first if base is first.base else qualified(types.pointer_to(base), first.qualifiers)
    if first.kind == ty.ARRAY:
        element = composite(types, first.base, second.base)
        is_first_better = first.length >= 0 or second.length == ty.UNKNOWN
        if first.length == ty.VARIABLE and second.length == ty.VARIABLE:
            is_first_better = first.size_variable is not None
        known = first if is_first_better else second
        if element is known.base or known.size == ty.VARIABLE:
            return qualified(known, first.qualifiers)
        return array_of(element, known.length)
    if first.kind == ty.FUNCTION:
        one, other = first.function, second.function
        known_signature = one if one.is_prototype else other
        parameters = known_signature.parameters
        if one.is_prototype and other.is_prototype:
            parameters = [
                composite(types, t, other.parameters[i]) for i, t in enumerate(parameters)
            ]
        signature = Signature(parameters, known_signature.is_prototype, known_signature.is_variadic)
        signature.attributes = joined(one.attributes, other.attributes)
        return function_returning(composite(types, first.base, second.base), signature)
    return first


def same_type(first: Type, second: Type) -> bool:
    """Stricter than compatible, as a repeated typedef must be."""
    if not compatible(first, second):
        return False
    while first.plain is not second.plain:
        if first.kind != second.kind or first.length != second.length:
            return False
        if (
            first.kind == ty.FUNCTION
            and first.function.is_prototype != second.function.is_prototype
        ):
            return False
        first, second = first.base, second.base
    return True
