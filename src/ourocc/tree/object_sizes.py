"""What the tree knows of the size of the object that a pointer points into."""

from __future__ import annotations

from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Dereference,
    Expression,
    IntegerConstant,
    Member,
    Name,
    StringLiteral,
    Unary,
)
from ourocc.tree.queries import variable_of, without_conversions


def bytes_left(pointer: Expression, in_member: bool, offset: int, strictness: int) -> int | None:
    """For a constant distance into a named object, whose answer is a constant expression."""
    while True:
        pointer = without_conversions(pointer)
        if (
            isinstance(pointer, Binary)
            and pointer.operator == tok.PLUS
            and isinstance(pointer.right, IntegerConstant)
        ):
            offset += pointer.right.value
            pointer = pointer.left
            continue
        if not isinstance(pointer, AddressOf) or offset < 0:
            return None
        node = pointer.operand
        if in_member and is_part(node) and member_size(node, strictness) >= 0:
            room = bytes_left(pointer, False, offset, strictness)
            return None if room is None else min(room, member_size(node, strictness) - offset)
        while isinstance(node, Member):
            offset += int(node.field.offset)
            node = node.record
        if isinstance(node, Dereference):
            pointer = node.pointer
        elif isinstance(node, Name) and node.symbol.initialiser is not None:
            return int(node.symbol.initialiser.size) - offset
        elif (
            isinstance(node, (Name, StringLiteral))
            and node.type.is_complete
            and node.type.size >= 0
        ):
            return int(node.type.size) - offset
        else:
            return None


def is_part(node: Expression) -> bool:
    return isinstance(node, Member) or (
        isinstance(node, Unary) and node.operator >= nodes.REAL_PART
    )


def member_size(node: Expression, strictness: int) -> int:
    """-1 if the member may run on to the end of its object. See -fstrict-flex-arrays."""
    variable = variable_of(node)
    if not node.type.is_complete or node.type.size < 0:
        return -1
    if variable is not None and not variable.type.is_complete:
        return -1
    may_run_on = node.type.kind == ty.ARRAY and variable is None and _is_trailing(node)
    may_run_on = may_run_on and (strictness == 0 or node.type.length <= 2 - strictness)
    return -1 if may_run_on else int(node.type.size)


def _is_trailing(array: Expression) -> bool:
    """Whether it ends a struct that a pointer reaches. As in GCC, an array that has a length
    is held to it inside a struct within a struct.
    """
    node, structs = array, 0
    while isinstance(node, Member):
        record = node.record.type
        if record.kind == ty.STRUCT:
            if node.field is not record.members.fields[-1]:
                return False
            structs += node.field.name != ""
        node = node.record
    if array.type.size == 0:
        return True
    pointer = node.pointer if isinstance(node, Dereference) else None
    is_element = isinstance(pointer, Binary) and isinstance(pointer.left, AddressOf)
    return structs <= 1 and not is_element
