"""Packed structs that leave a member, or a pointer to one, less aligned than its type needs."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Call,
    Conditional,
    Conversion,
    Dereference,
    Expression,
    Member,
    Name,
    Unary,
    find_attribute,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn.extents import warn_about


def _is_packed(type: Type) -> bool:
    return type.is_record and find_attribute(type.members.attributes, "packed") is not None


def _packed_record_around(place: Expression, wanted: Type) -> Type | None:
    """The one whose packing leaves a member less aligned than an object of this type must be."""
    while True:
        if isinstance(place, Dereference):
            pointer = place.pointer.left if isinstance(place.pointer, Binary) else place.pointer
            if not isinstance(pointer, AddressOf):
                return None
            place = pointer.operand
        elif isinstance(place, Member):
            record, field = place.record.type, place.field
            if field.type.alignment > 1 and (field.is_packed or _is_packed(record)):
                if record.alignment < wanted.alignment or field.offset % wanted.alignment:
                    return record
            place = place.record
        elif isinstance(place, Unary):
            place = place.operand  # a part of a complex number
        else:
            return None


def check_packed_address(p: Parser, node: Expression, type: Type) -> None:
    """A pointer that is assigned to one of this type."""
    wanted = type.base
    if wanted.alignment <= 1 or not wanted.is_complete or p.unevaluated:
        return
    while True:
        if isinstance(node, Conditional):
            check_packed_address(p, node.then, type)
            node = node.otherwise
        elif isinstance(node, Binary) and node.operator == tok.COMMA:
            node = node.right
        elif isinstance(node, Conversion) and node.operand.type.kind == ty.POINTER:
            node = node.operand
        else:
            break
    source = node.type.base
    problem = ""
    if isinstance(node, AddressOf):
        record = _packed_record_around(node.operand, wanted)
        if record is not None:
            problem = f"taking address of packed member of {quoted(record.bare)}"
    elif isinstance(node, (Name, Call)) and source.alignment < wanted.alignment:
        if source.plain is not wanted.plain and _is_packed(source):
            problem = (
                f"converting a packed {quoted(source)} pointer (alignment {source.alignment}) "
                f"to a {quoted(wanted)} pointer (alignment {wanted.alignment})"
            )
    if problem:
        message = problem + " may result in an unaligned pointer value"
        warn_about(p, "address-of-packed-member", node.position, message, [node])


def check_packed_members(p: Parser, record: Type, end: i64) -> None:
    """Of a packed struct or union, whose closing brace is at `end`."""
    for field in record.members.fields:
        tag = field.type.tag
        if tag is not None and find_attribute(tag.attributes, "aligned") is not None:
            wanted = field.type.alignment
            if record.alignment < wanted:
                message = f"alignment {record.alignment} of {quoted(record)} is less than {wanted}"
                p.warn("packed-not-aligned", end, message)
            if field.offset % wanted:
                place = f"'{field.name}' offset {field.offset} in {quoted(record)}"
                p.warn("packed-not-aligned", field.position, f"{place} isn't aligned to {wanted}")
