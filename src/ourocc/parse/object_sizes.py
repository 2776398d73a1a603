"""What the tree knows of the size of the object that a pointer points into.

`_FORTIFY_SOURCE` asks inside an always-inline wrapper, and the optimiser knows only whole
objects. So a call to such a wrapper passes it the size of the member, as its static chain.
"""

from __future__ import annotations

from ourocc.parse import tree
from ourocc.parse import types as ty
from ourocc.parse.queries import variable_of, without_conversions
from ourocc.parse.tree import (
    AddressOf,
    Binary,
    Dereference,
    Expression,
    FunctionDefinition,
    IntegerConstant,
    Member,
    Name,
    StringLiteral,
    Symbol,
)
from ourocc.preprocess import tokens as tok


def bytes_left(pointer: Expression, in_member: bool, offset: int) -> int | None:
    """Only the tree knows the member that a pointer came from; whole objects can wait."""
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
        if in_member and isinstance(node, Member):
            if node.type.size < 0 or (node.type.kind == ty.ARRAY and _may_run_on(node)):
                return None
            return int(node.type.size) - offset
        while isinstance(node, Member):
            offset += int(node.field.offset)
            node = node.record
        if isinstance(node, Dereference):
            pointer = node.pointer
        elif isinstance(node, Name) and node.symbol.initialiser is not None:
            return int(node.symbol.initialiser.size) - offset
        elif isinstance(node, (Name, StringLiteral)) and node.type.size >= 0:
            return int(node.type.size) - offset
        else:
            return None


def _may_run_on(node: Expression) -> bool:
    """Whether it is an array at the very end of a struct that was reached through a pointer."""
    while isinstance(node, Member):
        record = node.record.type
        if record.kind == ty.STRUCT and node.field is not record.members.fields[-1]:
            return False
        node = node.record
    return isinstance(node, Dereference) and variable_of(node) is None


def measured_parameter(definition: FunctionDefinition | None) -> Symbol | None:
    """The parameter whose member size this function's callers pass, if they pass one."""
    if definition is None or definition.measured is None:
        return None
    function, parameter = definition.symbol, definition.measured
    is_wrapper = function.has("always_inline") and (
        function.is_inline_only or function.linkage == tree.INTERNAL
    )
    if not is_wrapper or function.is_address_taken or function.type.function.is_variadic:
        return None
    return None if parameter.is_modified or parameter.is_address_taken else parameter
