"""The types that C promotes operands and arguments to."""

from __future__ import annotations

from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.types import Type


def promoted_type(types: Types, type: Type) -> Type:
    if type.kind == ty.ENUM:
        type = type.base
    if type.is_integer and type.width < 32 and type.rank != ty.BIT_PRECISE_RANK:
        return types.integer
    return type.bare


def argument_type(types: Types, type: Type) -> Type:
    """After the default argument promotions."""
    return types.double if type.plain is types.single else promoted_type(types, type)


def common_type(types: Types, first: Type, second: Type) -> Type:
    """The usual arithmetic conversions, on promoted types."""
    if first.plain is second.plain:
        return first if first is second else first.plain
    if first.kind == ty.COMPLEX or second.kind == ty.COMPLEX:
        one = first.base if first.kind == ty.COMPLEX else first
        other = second.base if second.kind == ty.COMPLEX else second
        return types.complex_of(common_type(types, one, other))
    if first.kind != second.kind:
        return first.plain if first.kind == ty.FLOAT else second.plain
    if first.width != second.width:
        return first.plain if first.width > second.width else second.plain
    higher = first if first.rank > second.rank else second
    if first.is_unsigned != second.is_unsigned:
        return types.with_sign(higher, True)
    return higher.plain
