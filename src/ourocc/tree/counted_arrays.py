"""Flexible array members whose length another member holds, as `counted_by` says."""

from ourocc.tree.nodes import Expression, Member, find_attribute
from ourocc.tree.types import Field, Type


def counter_name(field: Field) -> str:
    attribute = find_attribute(field.attributes, "counted_by")
    return "" if attribute is None else attribute.identifier


def find_field(record: Type, name: str) -> tuple[Field, int] | None:
    """With its offset, which may be within anonymous members."""
    field, offset = record.members.by_name.get(name), 0
    while field is not None and not field.name:
        offset += int(field.offset)
        field = field.type.members.by_name.get(name)
    return None if field is None else (field, offset + int(field.offset))


def counter_of(array: Expression) -> tuple[Type, int] | None:
    """Its type, and its distance from the array."""
    name = counter_name(array.field) if isinstance(array, Member) else ""
    offset = 0
    while name and isinstance(array, Member):
        offset += int(array.field.offset)
        found = find_field(array.record.type, name)
        if found is not None:
            is_fit = found[0].type.is_integer and not found[0].is_bit_field
            return (found[0].type, found[1] - offset) if is_fit else None
        array = array.record
    return None
