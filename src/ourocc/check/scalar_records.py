"""Records that i686 aligns as it does a `long long` or a `double`: to 4 bytes, as members.

GCC applies that limit to whatever it can hold as one integer or as doubles, and so to a small
record that an atomic member or an empty array of vectors would align to more.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.types import Type

# How a value is held.
_IN_MEMORY: Final = 0
_AS_INTEGER_OR_DOUBLES: Final = 1
_AS_OTHER_SCALAR: Final = 2


def limit_alignment(types: Types, record: Type) -> None:
    limit, tag = types.layout.eight_byte_alignment, record.members
    if limit < 8:
        tag.held_as = _held_together(types, record, [field.type for field in tag.fields])
        if tag.held_as == _AS_INTEGER_OR_DOUBLES and not record.is_user_aligned:
            record.alignment = min(record.alignment, limit)


def _held(types: Types, type: Type) -> i64:
    if type.size < 0:
        return _IN_MEMORY
    if type.kind == ty.VECTOR:
        if not type.base.is_integer or type.size > 8:
            return _IN_MEMORY
        is_long_long = types.layout.integer_vector_alignment < 8
        return _AS_INTEGER_OR_DOUBLES if is_long_long else _AS_OTHER_SCALAR
    if not type.is_aggregate:
        part = type.base if type.kind == ty.COMPLEX else type
        is_other = part.kind == ty.FLOAT and part.width != 64
        return _AS_OTHER_SCALAR if is_other else _AS_INTEGER_OR_DOUBLES
    if type.kind == ty.ARRAY:
        return _held_together(types, type, [type.base])
    return type.members.held_as


def _held_together(types: Types, type: Type, parts: list[Type]) -> i64:
    result = _AS_INTEGER_OR_DOUBLES if type.size in (1, 2, 4, 8) else _IN_MEMORY
    for part in parts:
        if part.size != 0:
            held = _held(types, part)
            if held == _IN_MEMORY:
                return held
            if part.size == type.size and type.kind != ty.UNION:
                result = held
    return result
