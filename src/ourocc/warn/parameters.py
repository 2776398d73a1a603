"""Array parameters whose bounds differ from one declaration of a function to the next."""

from __future__ import annotations

from ourocc.context.state import Parser
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Binary,
    Expression,
    IntegerConstant,
    Name,
    Symbol,
    WrittenArray,
)
from ourocc.tree.queries import parts_of
from ourocc.tree.spelling import quoted


def _describe(symbol: Symbol) -> str:
    return quoted(symbol.type if symbol.written_array is None else symbol.written_array.type)


def _same_bound(
    one: Expression, other: Expression, firsts: list[Symbol], seconds: list[Symbol]
) -> bool:
    """Parameters count as the same if they have the same place."""
    return _names_in(one, firsts) == _names_in(other, seconds)


def _names_in(root: Expression, parameters: list[Symbol]) -> list[str]:
    """Its leaves and operators, in an order that swapping operands does not change."""
    found: list[str] = []
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, Name):
            symbol = node.symbol
            found.append(f"#{parameters.index(symbol)}" if symbol in parameters else symbol.name)
        elif isinstance(node, IntegerConstant):
            found.append(str(node.value))
        elif isinstance(node, Binary):
            found.append(f"op{node.operator}")
        pending += parts_of(node)
    return sorted(found)


def _has_hidden_bounds(array: WrittenArray | None) -> bool:
    """Those of a typedef are not known here."""
    if array is None:
        return False
    type = array.type
    while type.typedef is None and (type.kind == ty.ARRAY or type.kind == ty.POINTER):
        type = type.base
    return type.typedef is not None and type.is_variably_modified


def _mismatch(firsts: list[Symbol], seconds: list[Symbol], index: int, level: str) -> str:
    """The name of the warning that the later declaration of this parameter earns, if any."""
    before, now = firsts[index].written_array, seconds[index].written_array
    old_bounds = [] if before is None else before.variable_bounds
    new_bounds = [] if now is None else now.variable_bounds
    if _has_hidden_bounds(before) or _has_hidden_bounds(now):
        return ""
    if old_bounds or new_bounds:
        if len(old_bounds) != len(new_bounds):
            return "vla-parameter"
        for old, new in zip(old_bounds, new_bounds, strict=True):
            if old is None or new is None:
                if old is not new:
                    return "vla-parameter"
            elif not _same_bound(old, new, firsts, seconds):
                return "vla-parameter"
    old_length = ty.UNKNOWN if before is None else before.type.length
    new_length = ty.UNKNOWN if now is None else now.type.length
    if old_length == new_length or max(old_length, new_length) <= 0:
        return ""
    is_promised = (before is not None and before.is_static) or (now is not None and now.is_static)
    return "array-parameter" if is_promised or level != "1" else ""


def check_redeclaration(p: Parser, firsts: list[Symbol], seconds: list[Symbol]) -> None:
    level = p.diagnostics.policy.levels.get("array-parameter", "")
    for index in range(min(len(firsts), len(seconds))):
        first, second = firsts[index], seconds[index]
        if first.written_array is None and second.written_array is None:
            continue
        name = _mismatch(firsts, seconds, index, level)
        if name:
            message = f"argument {index + 1} of type {_describe(second)} with mismatched bound"
            if p.warn(name, second.position, message):
                p.note(first.position, f"previously declared as {_describe(first)}")
