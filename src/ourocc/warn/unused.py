"""Values, variables, functions and types that nothing uses."""

from __future__ import annotations

from typing import Final

from ourocc.base.source import is_from_macro
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Assignment,
    Attribute,
    Binary,
    Call,
    Dereference,
    Expression,
    Intrinsic,
    Symbol,
    Update,
    find_attribute,
)
from ourocc.tree.queries import (
    has_side_effects,
    variable_of,
)

_ALLOCATORS: Final = ("aligned_alloc", "calloc", "malloc", "realloc", "strdup", "strndup")


def check_discarded(p: Parser, node: Expression, is_before_comma: bool) -> None:
    """An expression whose value nothing uses."""
    while isinstance(node, Binary) and node.operator == tok.COMMA:
        node = node.right
    if isinstance(node, Call):
        attribute = node.attribute("warn_unused_result") or node.attribute("nodiscard")
        if node.type.tag is not None:
            attribute = attribute or find_attribute(node.type.tag.attributes, "nodiscard")
        symbol = node.function()
        if symbol is not None and symbol.builtin in _ALLOCATORS:
            attribute = Attribute("warn_unused_result", 0)
        if attribute is not None and node.type.kind != ty.VOID and not p.unevaluated:
            name = "function" if symbol is None else f"'{symbol.name}'"
            p.warn(
                "unused-result",
                node.position,
                f"ignoring return value of {name} declared with attribute '{attribute.name}'",
            )
    elif not p.is_linting:
        return
    elif isinstance(node, Assignment):
        variable = variable_of(node.target)
        if variable is not None:
            variable.reads -= 1
    elif node.type.kind != ty.VOID and not p.unevaluated and not isinstance(node, Update):
        if (
            not has_side_effects(node)
            and not is_from_macro(node.position)
            and not isinstance(node, Intrinsic)
        ):
            what = (
                "left-hand operand of comma expression has" if is_before_comma else "statement with"
            )
            p.warn("unused-value", node.position, f"{what} no effect")
        elif _computes(node):
            p.warn("unused-value", node.position, "value computed is not used")


def _computes(node: Expression) -> bool:
    """Whether its last step is work that only makes a value, as in `*p++`."""
    if isinstance(node, Dereference):
        return (
            isinstance(node.pointer, Update)
            and not node.type.qualifiers & ty.VOLATILE
            and not is_from_macro(node.position)
        )
    return isinstance(node, Binary) and node.operator < tok.AND_AND and node.operator != tok.COMMA


def may_be_unused(symbol: Symbol) -> bool:
    type = symbol.type
    if type.typedef is not None and type.typedef.has("unused"):
        return True
    if type.tag is not None and find_attribute(type.tag.attributes, "unused") is not None:
        return True
    keeps = ("alias", "constructor", "destructor", "naked", "unused", "used", "weakref")
    if symbol.attributes is not None and any([each.name in keeps for each in symbol.attributes]):
        return True
    return not symbol.name or symbol.has_private_copies


def check_unused(p: Parser, symbols: list[Symbol]) -> None:
    """At the end of their scope."""
    for symbol in symbols:
        if symbol.reads > 0 or may_be_unused(symbol) or p.diagnostics.error_count:
            continue
        name, position = symbol.name, symbol.position
        kind = "parameter" if symbol.kind == nodes.PARAMETER else "variable"
        if symbol.kind == nodes.TYPEDEF:
            if not symbol.is_used:
                p.warn(
                    "unused-local-typedefs",
                    position,
                    f"typedef '{name}' locally defined but not used",
                )
        elif symbol.kind == nodes.FUNCTION_NAME:
            p.warn("unused-function", position, f"'{name}' defined but not used")
        elif not symbol.is_used:
            p.warn(f"unused-{kind}", position, f"unused {kind} '{name}'")
        elif not symbol.is_address_taken or symbol.type.kind == ty.ARRAY:
            p.warn(f"unused-but-set-{kind}", position, f"{kind} '{name}' set but not used")


def check_unused_at_file_scope(p: Parser) -> None:
    sources = p.diagnostics.sources
    aliased: set[str] | None = None
    for symbol in p.unit.symbols:
        if (
            symbol.linkage != nodes.INTERNAL
            or symbol.is_used
            or symbol.is_inline
            or symbol.is_constexpr
        ):
            continue
        if may_be_unused(symbol) or symbol.type.qualifiers & ty.VOLATILE:
            continue
        if symbol.kind != nodes.FUNCTION_NAME and symbol.type.qualifiers & ty.CONST:
            is_in_main = sources.locate(symbol.position).path == sources.files[0].path
            if not is_in_main and p.diagnostics.policy.levels.get("unused-const-variable") != "2":
                continue
        if aliased is None:
            aliased = _aliased_names(p)
        if symbol.name in aliased:
            continue
        message = f"'{symbol.name}' defined but not used"
        if symbol.kind == nodes.FUNCTION_NAME:
            if symbol.definition is None:
                message = f"'{symbol.name}' declared 'static' but never defined"
            p.warn("unused-function", symbol.position, message)
        elif not symbol.type.qualifiers & ty.CONST:
            p.warn("unused-variable", symbol.position, message)
        else:
            p.warn("unused-const-variable", symbol.position, message)


def _aliased_names(p: Parser) -> set[str]:
    return {
        attribute.text(0)
        for symbol in p.unit.symbols
        for attribute in symbol.attributes or []
        if attribute.name in ("alias", "ifunc", "weakref") and attribute.arguments
    }
