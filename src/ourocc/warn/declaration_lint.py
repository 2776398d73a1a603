"""Warnings about declarations: unused, shadowing, or lacking a prototype."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context import keywords as kw
from ourocc.context.state import Binding, Parser, binding_of
from ourocc.context.syntax import Declarator, Specifiers
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible
from ourocc.tree.nodes import FunctionDefinition, Symbol, find_attribute
from ourocc.tree.types import Signature, Type


def check_shadowing(p: Parser, symbol: Symbol, hidden: Binding) -> None:
    earlier = hidden.symbol
    if earlier.kind == nodes.FUNCTION_NAME and ty.FUNCTION not in (
        symbol.type.kind,
        symbol.type.base.kind,
    ):
        return
    name, what = "shadow", "a global declaration"
    if hidden.depth:
        what = "a parameter" if earlier.kind == nodes.PARAMETER else "a previous local"
        if not p.diagnostics.is_enabled("shadow"):
            name = (
                "shadow=compatible-local"
                if compatible(earlier.type, symbol.type)
                else "shadow=local"
            )
    if not p.diagnostics.is_enabled(name) or not earlier.position:
        return
    if not p.diagnostics.sources.is_system(earlier.position):
        if p.warn(name, symbol.position, f"declaration of '{symbol.name}' shadows {what}"):
            p.note(earlier.position, "shadowed declaration is here")


def check_function_declarator(
    p: Parser, result: Type, signature: Signature, word: Word | None, position: i64
) -> None:
    if result.qualifiers & (ty.CONST | ty.VOLATILE):
        p.warn("ignored-qualifiers", position, "type qualifiers ignored on function return type")
    if not signature.is_prototype and (word is not None or p.prototypes):
        binding = None if word is None else binding_of(word)
        if (
            binding is None
            or binding.type.signature is None
            or not binding.type.signature.is_prototype
        ):
            p.warn("strict-prototypes", position, "function declaration isn't a prototype")


def check_linked_declaration(
    p: Parser, specs: Specifiers, parsed: Declarator, is_definition: bool
) -> None:
    name, position = parsed.name, parsed.position
    earlier = p.unit.linked.get(name)
    if earlier is not None and earlier.is_implicit:
        earlier = None
    is_function = parsed.type.kind == ty.FUNCTION
    if p.depth:
        p.warn("nested-externs", position, f"nested extern declaration of '{name}'")
    elif earlier is not None and not is_definition and (is_function or specs.storage == kw.EXTERN):
        p.warn("redundant-decls", position, f"redundant redeclaration of '{name}'")
    if (
        is_function
        and is_definition
        and specs.storage != kw.STATIC
        and name != "main"
        and not specs.is_inline
    ):
        if earlier is None or (
            earlier.linkage == nodes.EXTERNAL
            and earlier.type.signature is not None
            and not earlier.type.signature.is_prototype
        ):
            if (
                not p.warn("missing-prototypes", position, f"no previous prototype for '{name}'")
                and earlier is None
            ):
                p.warn("missing-declarations", position, f"no previous declaration for '{name}'")


def check_definition(p: Parser, definition: FunctionDefinition, is_prototype: bool) -> None:
    symbol = definition.symbol
    if not is_prototype:
        p.warn("old-style-definition", symbol.position, "old-style function definition")
    if (
        symbol.name == "main"
        and p.language.hosted
        and symbol.linkage
        and symbol.type.base.plain is not p.types.integer
    ):
        p.violation(
            "main" if p.diagnostics.is_enabled("main") else "pedantic",
            symbol.position,
            "return type of 'main' is not 'int'",
        )


def may_be_unused(symbol: Symbol) -> bool:
    type = symbol.type
    if type.typedef is not None and type.typedef.has("unused"):
        return True
    if type.tag is not None and find_attribute(type.tag.attributes, "unused") is not None:
        return True
    keeps = ("alias", "constructor", "destructor", "naked", "unused", "used", "weakref")
    if symbol.attributes is not None and any([each.name in keeps for each in symbol.attributes]):
        return True
    return not symbol.name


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
            if sources.file_at(sources.outermost_use(symbol.position)) is not sources.files[0]:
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
