"""Attributes that do not suit a declaration, or that contradict one another."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.context.state import Parser
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.attribute_table import without_underscores
from ourocc.tree.nodes import (
    Attribute,
    Symbol,
    joined,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn.casts import are_called_alike

_RESULTS: Final = "alloc_align alloc_size malloc"
# Each rules out those that follow it.
_EXCLUSIONS: Final = {
    "always_inline": "noinline",
    "cold": "hot",
    "common": "nocommon",
    "const": f"pure {_RESULTS}",
    "gnu_inline": "noinline",
    "no_stack_protector": "stack_protect",
    "noreturn": f"const pure returns_twice warn_unused_result {_RESULTS}",
    "pure": _RESULTS,
}
_PROMISES: Final = f"{_RESULTS} cold const hot leaf nonnull noreturn nothrow pure returns_nonnull"
_OF_POINTER_RESULTS: Final = ("alloc_align", "alloc_size", "assume_aligned", "malloc")
# Most attributes of most headers are not among these, and so cost one look-up.
MAY_CONFLICT: Final = frozenset(
    [*_EXCLUSIONS, *" ".join(_EXCLUSIONS.values()).split(), "access", "aligned"]
)


def misuse(attribute: Attribute, function: Type) -> str:
    """What is wrong with having it on a function of this type, if anything."""
    name, result = attribute.name, function.base
    if result.kind != ty.POINTER and name in _OF_POINTER_RESULTS:
        return f"'{name}' attribute ignored on a function returning {quoted(result)}"
    if result.kind == ty.VOID and (name == "warn_unused_result" or name == "nodiscard"):
        return f"'{name}' attribute ignored on a function returning 'void'"
    signature = function.function
    if name == "sentinel" and not signature.is_variadic:
        return "'sentinel' attribute only applies to variadic functions"
    if name == "sentinel" and attribute.arguments and attribute.number(0) < 0:
        return "'sentinel' attribute's position is less than zero"
    if name == "assume_aligned":
        alignment = attribute.number(0)
        if alignment <= 0 or alignment & (alignment - 1):
            return f"'{name}' attribute argument {alignment} is not a power of 2"
        if len(attribute.arguments) > 1 and not 0 <= attribute.number(1) < alignment:
            return f"'{name}' attribute argument {attribute.number(1)} is not below {alignment}"
    elif name == "nonnull" or name == "alloc_size" or name == "alloc_align":
        for index in range(len(attribute.arguments)):
            number = attribute.number(index)
            if number < 1 or (signature.is_prototype and number > len(signature.parameters)):
                return f"'{name}' attribute argument value '{number}' does not refer to a parameter"
            if signature.is_prototype:
                type = signature.parameters[number - 1]
                if not _suits_parameter(name, type):
                    return (
                        f"'{name}' attribute refers to parameter {number}, of type {quoted(type)}"
                    )
    return ""


def _suits_parameter(name: str, type: Type) -> bool:
    if name == "nonnull":
        return type.kind == ty.POINTER or type.kind == ty.UNION  # which may be transparent
    return type.kind == ty.INTEGER or type.kind == ty.ENUM


def report_unknown_attribute(p: Parser, name: str, position: i64) -> None:
    """It is put at a macro's use, but a pragma within the macro holds."""
    diagnostics, parts = p.diagnostics, _parts_of_name(name)
    for ignored in diagnostics.ignored_attributes:
        if len(parts) == 2 and _parts_of_name(ignored) in (parts, [parts[0], ""]):
            diagnostics.unseen_count += 1
            return
    if not diagnostics.is_turned_off("attributes", position):
        message = f"'{without_underscores(name)}' attribute directive ignored"
        p.warn("attributes", diagnostics.sources.outermost_use(position), message)


def _parts_of_name(name: str) -> list[str]:
    return [without_underscores(part) for part in name.split("::")]


def _numbers(attribute: Attribute) -> list[int]:
    return [attribute.number(index) for index in range(len(attribute.arguments))]


def _conflicts(new: Attribute, old: Attribute) -> bool:
    if new.name != old.name:
        return (
            old.name in _EXCLUSIONS.get(new.name, "").split()
            or new.name in _EXCLUSIONS.get(old.name, "").split()
        )
    if new.name == "access":
        is_same = _numbers(new) == _numbers(old) and new.identifier == old.identifier
        return new.number(0) == old.number(0) and not is_same
    return new.name.startswith("alloc_") and _numbers(new) != _numbers(old)


def check_conflicts(
    p: Parser, symbol: Symbol, attribute: Attribute, others: list[Attribute], position: i64
) -> bool:
    """`attribute` is among `others`, which a declaration at `position` adds to the symbol's.

    Returns whether an earlier one rules it out.
    """
    name = attribute.name
    if symbol.kind == nodes.FUNCTION_NAME and symbol.type.base.kind == ty.VOID:
        if name == "const" or name == "pure":
            p.warn("attributes", position, f"'{name}' attribute on function returning 'void'")
    for old in joined(symbol.attributes, others) or []:
        if old is attribute:
            break
        if not old.position or old.name not in MAY_CONFLICT:
            continue
        if name == "aligned" == old.name and symbol.kind == nodes.FUNCTION_NAME:
            is_bad = _numbers(attribute) < _numbers(old) and len(attribute.arguments) > 0
        else:
            is_bad = _conflicts(attribute, old)
        if is_bad:
            message = f"attribute '{name}' conflicts with previous '{old.name}'"
            if p.warn("attributes", position, message):
                p.note(old.position, "which is here")
            return old.name != name
    return False


def check_placement(p: Parser, symbol: Symbol, attribute: Attribute, position: i64) -> None:
    name = attribute.name
    problem = ""
    if name == "externally_visible" and symbol.linkage != nodes.EXTERNAL:
        problem = "has effect only on public objects"
    elif name == "nonstring" and not _holds_characters(symbol.type):
        problem = f"ignored on objects of type {quoted(symbol.type)}"
    if problem:
        p.warn("attributes", position, f"'{name}' attribute {problem}")


def _holds_characters(type: Type) -> bool:
    return (type.kind == ty.ARRAY or type.kind == ty.POINTER) and (
        type.base.is_character or _holds_characters(type.base)
    )


def check_alias(p: Parser, symbol: Symbol, target: Symbol) -> None:
    """Both are functions. Its callers see only the alias's type and attributes."""
    if symbol.type.function.is_prototype and not are_called_alike(symbol.type, target.type):
        message = (
            f"'{symbol.name}' alias between functions of incompatible types "
            f"{quoted(symbol.type)} and {quoted(target.type)}"
        )
        if p.warn("attribute-alias", symbol.position, message):
            p.note(target.position, "aliased declaration here")
        return
    missing = [name for name in _PROMISES.split() if target.has(name) and not symbol.has(name)]
    if missing and not symbol.builtin and not target.builtin:
        message = (
            f"'{symbol.name}' lacks the attribute '{missing[0]}' of its target '{target.name}'"
        )
        p.warn("missing-attributes", symbol.position, message)
