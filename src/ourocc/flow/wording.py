"""Phrases that several warnings share."""

from __future__ import annotations

from ourocc.tree import types as ty
from ourocc.tree.nodes import AddressOf, Call, Dereference, Expression, Member, Name
from ourocc.tree.queries import without_conversions
from ourocc.tree.types import Type


def byte_count(least: int, most: int) -> str:
    """`most` is negative if there is no limit."""
    if least == most:
        return "1 byte" if least == 1 else f"{least} bytes"
    return f"{least} or more bytes" if most < 0 else f"between {least} and {most} bytes"


def between(least: int, most: int) -> str:
    return str(least) if least == most else f"between {least} and {most}"


def bracketed(least: int, most: int) -> str:
    return str(least) if least == most else f"[{least}, {most}]"


def callee_name(call: Call) -> str:
    """In quotes."""
    symbol = call.function()
    return "the function" if symbol is None else f"'{symbol.name}'"


def spelled(node: Expression) -> str:
    """A variable or a chain of members as the source has it, or else ""."""
    node = without_conversions(node)
    if isinstance(node, Name):
        return node.symbol.name
    if isinstance(node, AddressOf):
        return spelled(node.operand)
    if not isinstance(node, Member):
        return ""
    record = node.record
    is_indirect = isinstance(record, Dereference)
    outer = spelled(record.pointer if isinstance(record, Dereference) else record)
    return outer and outer + ("->" if is_indirect else ".") + node.field.name


def part_of(type: Type, offset: int, size: int) -> str | None:
    """The members and subscripts that lead to these bytes. None if only bit-fields are there."""
    path = ""
    while offset or size < type.size or (type.is_aggregate and size <= 8):
        if type.kind == ty.ARRAY and size <= type.base.size:
            path += f"[{offset // type.base.size}]"
            type, offset = type.base, offset % type.base.size
        elif type.is_record:
            fields = [each for each in type.members.fields if not each.is_bit_field]
            fields = [f for f in fields if f.offset <= offset <= f.offset + f.type.size - size]
            if not fields:
                return None if size <= 8 else path
            path += f".{fields[0].name}" if fields[0].name else ""
            type, offset = fields[0].type, offset - fields[0].offset
        else:
            break
    return path
