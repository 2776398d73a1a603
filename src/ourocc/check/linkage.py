"""Entering names into scopes, and merging the declarations of one object or function."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.attribute_rules import requested_alignment
from ourocc.context import keywords as kw
from ourocc.context import usage
from ourocc.context.state import Binding, Parser, binding_of, binding_to_hide
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.builtin_table import SPECIAL, Builtin, find_builtin
from ourocc.tree.compatibility import compatible, compatible_unqualified, composite, same_type
from ourocc.tree.nodes import Attribute, Symbol, find_attribute, joined
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Signature, Type, function_returning
from ourocc.warn.attributes import MAY_CONFLICT, check_conflicts, check_placement
from ourocc.warn.declaration_lint import check_shadowing
from ourocc.warn.suggestions import report_unknown


def _conflict(p: Parser, position: i64, message: str, earlier: Symbol) -> CompileError:
    p.error(position, message)
    kind = "definition" if earlier.definition or earlier.initialiser else "declaration"
    kind = "implicit declaration" if earlier.is_implicit else kind
    p.note(
        earlier.position, f"previous {kind} of '{earlier.name}' with type {quoted(earlier.type)}"
    )
    return CompileError(position, "")


def declare_unlinked(p: Parser, word: Word, symbol: Symbol) -> Symbol:
    """A typedef, an enumerator or a local variable."""
    binding = binding_to_hide(word)
    if binding is not None:
        earlier = binding.symbol
        if binding.depth == p.depth and earlier.position:
            if earlier.kind != symbol.kind:
                problem = "'{}' redeclared as different kind of symbol"
            elif symbol.kind == nodes.ENUMERATOR:
                problem = "redeclaration of enumerator '{}'"
            elif symbol.kind != nodes.TYPEDEF:
                problem = "redeclaration of '{}' with no linkage"
            elif not same_type(earlier.type, symbol.type):
                problem = "conflicting types for '{}'"
            elif symbol.type.is_variably_modified:
                problem = "redefinition of typedef '{}' with variably modified type"
            else:
                p.extension(symbol.position, f"redefinition of typedef '{word.text}'", 2011)
                symbol.is_used = earlier.is_used = True
                symbol.attributes = joined(earlier.attributes, symbol.attributes)
                if symbol.type.alignment <= earlier.type.alignment:
                    symbol.type = earlier.type
                problem = ""
            if problem:
                raise _conflict(p, symbol.position, problem.format(word.text), earlier)
        elif p.is_linting:
            check_shadowing(p, symbol, binding)
    p.bind(word, symbol)
    return symbol


def declare_linked(p: Parser, word: Word, type: Type, position: i64, storage: i64) -> Symbol:
    """An object or function at file scope, or declared `extern` in a block."""
    name = word.text
    word.usage |= usage.LINKED_INSIDE if p.depth else usage.DECLARED
    kind = nodes.FUNCTION_NAME if type.kind == ty.FUNCTION else nodes.OBJECT
    binding = binding_of(word)
    if binding is not None and not binding.symbol.position:
        binding = None
    visible = binding.symbol if binding is not None and binding.symbol.linkage else None
    if binding is not None and visible is None and binding.depth == p.depth:
        problem = "extern declaration of '{}' follows declaration with no linkage"
        if binding.symbol.kind != kind:
            problem = "'{}' redeclared as different kind of symbol"
        raise _conflict(p, position, problem.format(name), binding.symbol)
    linkage = nodes.INTERNAL if storage == kw.STATIC else nodes.EXTERNAL
    if (
        visible is not None
        and storage != kw.STATIC
        and (storage == kw.EXTERN or kind == nodes.FUNCTION_NAME)
    ):
        linkage = visible.linkage
    symbol = p.unit.linked.get(name)
    if symbol is None:
        symbol = _new_linked(p, kind, name, type, position, linkage)
        type = symbol.type
    else:
        _merge(p, symbol, kind, type, position, linkage, binding is not None and visible is None)
        if binding is not None and visible is not None:
            type = (
                composite(p.types, type, binding.type) if compatible(type, binding.type) else type
            )
        if symbol.builtin:
            type = symbol.type
    if binding is None or binding.depth != p.depth:
        binding = p.bind(word, symbol)
    binding.type = type
    return symbol


def _new_linked(p: Parser, kind: i64, name: str, type: Type, position: i64, linkage: i64) -> Symbol:
    symbol = p.unit.linked[name] = Symbol(kind, name, type, position)
    symbol.linkage = linkage
    symbol.is_static = True
    p.unit.symbols.append(symbol)
    builtin = find_builtin(name, p.language) if linkage == nodes.EXTERNAL else None
    if builtin is not None and kind != nodes.FUNCTION_NAME:
        message = f"built-in function '{name}' declared as non-function"
        p.warn("builtin-declaration-mismatch", position, message)
    elif builtin is not None and (builtin.has("generic") or not builtin.has(SPECIAL)):
        _recognise(p, symbol, builtin)
    return symbol


def _recognise(p: Parser, symbol: Symbol, builtin: Builtin) -> None:
    """A library function is the builtin of its name, if it is declared near enough rightly."""
    expected = builtin.type(p.types)
    declared, wanted = symbol.type.function, expected.function
    is_alike = _is_alike(symbol.type.base, expected.base)
    if declared.is_prototype:
        is_alike = is_alike and declared.is_variadic == wanted.is_variadic
        is_alike = is_alike and len(declared.parameters) == len(wanted.parameters)
        is_alike = is_alike and all(
            _is_alike(t, wanted.parameters[i]) for i, t in enumerate(declared.parameters)
        )
    if is_alike:
        symbol.builtin = builtin.name
        symbol.attributes = builtin.attributes(p.types)
    else:
        message = (
            f"conflicting types for built-in function '{symbol.name}'; expected {quoted(expected)}"
        )
        p.warn("builtin-declaration-mismatch", symbol.position, message)


def _is_alike(first: Type, second: Type) -> bool:
    return first.kind == second.kind and first.size == second.size and first.width == second.width


def _merge(
    p: Parser, symbol: Symbol, kind: i64, type: Type, position: i64, linkage: i64, is_hidden: bool
) -> None:
    name = symbol.name
    if symbol.kind != kind:
        raise _conflict(p, position, f"'{name}' redeclared as different kind of symbol", symbol)
    if symbol.is_implicit and symbol.builtin:
        symbol.type, symbol.builtin, symbol.attributes = type, "", None
        builtin = find_builtin(name, p.language)
        if builtin is not None and linkage == nodes.EXTERNAL:
            _recognise(p, symbol, builtin)
    elif symbol.is_implicit and type.base.kind == ty.VOID:
        p.violation("", position, f"conflicting types for '{name}'; have {quoted(type)}")
        symbol.type = type
    elif not compatible(symbol.type, type) and not _suits_old_definition(p, symbol, type):
        problem = "type qualifiers" if compatible_unqualified(symbol.type, type) else "types"
        raise _conflict(
            p, position, f"conflicting {problem} for '{name}'; have {quoted(type)}", symbol
        )
    elif (
        symbol.definition is not None
        and symbol.definition.is_finished
        and type.function.is_prototype
        and not symbol.type.function.is_prototype
    ):
        if not _suits_old_definition(p, symbol, type):
            raise _conflict(
                p,
                position,
                f"prototype for '{name}' does not match its old-style definition",
                symbol,
            )
        if symbol.definition.parameters:
            p.warn("", position, f"prototype for '{name}' follows non-prototype definition")
    if symbol.linkage != linkage:
        if linkage == nodes.INTERNAL and symbol.is_inline_only:
            symbol.linkage = linkage
        elif linkage == nodes.INTERNAL:
            raise _conflict(
                p,
                position,
                f"static declaration of '{name}' follows non-static declaration",
                symbol,
            )
        elif not (is_hidden and kind == nodes.FUNCTION_NAME):
            raise _conflict(
                p,
                position,
                f"non-static declaration of '{name}' follows static declaration",
                symbol,
            )
    symbol.type = composite(p.types, type, symbol.type)
    symbol.is_implicit = False


def _suits_old_definition(p: Parser, symbol: Symbol, type: Type) -> bool:
    if symbol.definition is None or symbol.type.function.is_prototype:
        return False
    passed = Signature(symbol.definition.passed_types, True, type.function.is_variadic)
    return compatible(function_returning(symbol.type.base, passed), type)


def declare_builtin(p: Parser, word: Word, builtin: Builtin) -> Binding:
    """On first use, and at file scope: nothing has the name yet."""
    symbol = Symbol(nodes.FUNCTION_NAME, word.text, builtin.type(p.types), 0)
    symbol.builtin = builtin.name
    symbol.attributes = builtin.attributes(p.types)
    symbol.linkage = nodes.EXTERNAL
    symbol.is_static = True
    binding = word.binding = Binding(word, symbol, 0)
    return binding


def declare_implicitly(p: Parser, word: Word, position: i64) -> Binding:
    from ourocc.check.missing_intrinsics import describe_missing_intrinsic, is_missing_intrinsic

    name = word.text
    word.usage |= usage.LINKED_INSIDE
    message = f"implicit declaration of function '{name}'"
    builtin = find_builtin(name, p.language)
    symbol = p.unit.linked.get(name)
    if symbol is None and builtin is None and is_missing_intrinsic(p, name):
        p.error(position, describe_missing_intrinsic(name))
    elif symbol is None or not symbol.is_implicit:
        if p.language.standard >= 1999 or p.asks_about_implicit("implicit-function-declaration"):
            if p.diagnostics.policy.silent:
                p.violation("implicit-function-declaration", position, message)
            else:
                report_unknown(p, name, nodes.FUNCTION_NAME, position, message)
    if symbol is None:
        type = function_returning(p.types.integer, Signature([], False, False))
        if builtin is not None:
            type = builtin.type(p.types)
            if type.base.plain is not p.types.integer or type.function.is_variadic:
                message = f"incompatible implicit declaration of built-in function '{name}'"
                p.warn("builtin-declaration-mismatch", position, message)
            if type.base.plain is p.types.integer and not type.function.is_variadic:
                type = function_returning(type.base, Signature([], False, False))
        symbol = _new_linked(p, nodes.FUNCTION_NAME, name, type, position, nodes.EXTERNAL)
        symbol.is_implicit = True
    elif symbol.kind != nodes.FUNCTION_NAME:
        raise _conflict(
            p, position, f"incompatible implicit declaration of function '{name}'", symbol
        )
    return p.bind(word, symbol)


def redefinition(p: Parser, symbol: Symbol, position: i64) -> CompileError:
    return _conflict(p, position, f"redefinition of '{symbol.name}'", symbol)


def add_attributes(
    p: Parser, symbol: Symbol, attributes: list[Attribute], declared_at: i64
) -> None:
    for attribute in attributes:
        name, position = attribute.name, attribute.position
        if name in MAY_CONFLICT and check_conflicts(p, symbol, attribute, attributes, declared_at):
            attributes = [each for each in attributes if each is not attribute]
        elif name == "externally_visible" or name == "nonstring":
            check_placement(p, symbol, attribute, declared_at)
        earlier = find_attribute(symbol.attributes, name)
        if name == "section" and earlier is not None and earlier.text(0) != attribute.text(0):
            p.error(position, f"{name} of '{symbol.name}' conflicts with previous declaration")
        elif (
            name == "weak"
            and symbol.linkage != nodes.EXTERNAL
            and not find_attribute(attributes, "weakref")
        ):
            p.error(position, f"weak declaration of '{symbol.name}' must be public")
        elif name == "visibility" and earlier is not None and earlier.text(0) != attribute.text(0):
            p.warn("attributes", position, f"'{symbol.name}' redeclared with different visibility")
            attributes = [each for each in attributes if each is not attribute]
        elif name == "weakref" and symbol.linkage != nodes.INTERNAL:
            p.error(position, "'weakref' symbol must have static linkage")
        elif name == "tls_model" and not symbol.is_thread_local:
            p.warn(
                "attributes",
                position,
                "'tls_model' attribute ignored: the variable is not thread-local",
            )
        elif name in ("alias", "ifunc") and (
            (symbol.definition is not None and not symbol.is_inline_only)
            or symbol.initialiser is not None
        ):
            p.error(position, f"'{symbol.name}' defined both normally and as '{name}' attribute")
        elif name == "alias" and symbol.is_inline_only:
            symbol.definition, symbol.is_defined, symbol.is_inline_only = None, False, False
    symbol.alignment = max(symbol.alignment, requested_alignment(p, attributes))
    if symbol.attributes is not None:  # headers repeat themselves
        attributes = [
            a for a in attributes if a.arguments or not _has_bare(symbol.attributes, a.name)
        ]
    symbol.attributes = joined(symbol.attributes, attributes)


def _has_bare(attributes: list[Attribute], name: str) -> bool:
    return any(each.name == name and not each.arguments for each in attributes)
