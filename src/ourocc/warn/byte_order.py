"""-Wscalar-storage-order: memory that is reached in both byte orders."""

from __future__ import annotations

from ourocc.context.state import Parser
from ourocc.tree.nodes import Call, Expression
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type, innermost_element


def _is_reversed(type: Type) -> bool:
    return type.is_record and type.members.is_big_endian


def check_untyped_pointer(p: Parser, node: Expression, type: Type, callee: str) -> None:
    """One of the two is a `void *`. The library's functions allocate and copy mere bytes."""
    if _is_reversed(node.type.base) != _is_reversed(type.base) and not isinstance(node, Call):
        function = p.unit.linked.get(callee)
        if not callee.startswith("__builtin_") and (function is None or not function.builtin):
            types = f"from {quoted(node.type.bare)} to {quoted(type.bare)}"
            message = f"conversion {types} changes the scalar storage order"
            p.warn("scalar-storage-order", node.position, message)


def check_union(p: Parser, union: Type) -> None:
    for field in union.members.fields:
        element = innermost_element(field.type)
        if element.is_record and _is_reversed(element) != _is_reversed(union):
            message = "type punning toggles scalar storage order"
            p.warn("scalar-storage-order", field.position, message)
