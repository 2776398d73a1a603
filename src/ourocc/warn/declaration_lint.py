"""Warnings about declarations: unused, shadowing, or lacking a prototype."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.context import keywords as kw
from ourocc.context.state import Binding, Parser, binding_of
from ourocc.context.syntax import Declarator, Specifiers
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.builtin_table import find_builtin
from ourocc.tree.compatibility import compatible
from ourocc.tree.nodes import FunctionDefinition, Symbol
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
            is_alike = compatible(earlier.type, symbol.type)
            is_narrower = is_alike and p.diagnostics.is_enabled("shadow=compatible-local")
            name = "shadow=compatible-local" if is_narrower else "shadow=local"
    if not p.diagnostics.is_enabled(name) or not earlier.position:
        return
    if not p.diagnostics.sources.is_system(earlier.position):
        if p.warn(name, symbol.position, f"declaration of '{symbol.name}' shadows {what}"):
            p.note(earlier.position, "shadowed declaration is here")


def check_function_declarator(
    p: Parser, result: Type, signature: Signature, word: Word | None, position: i64
) -> None:
    if result.qualifiers & (ty.CONST | ty.VOLATILE | ty.RESTRICT | ty.ATOMIC):
        p.warn("ignored-qualifiers", position, "type qualifiers ignored on function return type")
    if not signature.is_prototype and (word is not None or p.prototypes):
        binding = None if word is None else binding_of(word)
        if (
            binding is None
            or binding.type.signature is None
            or not binding.type.signature.is_prototype
        ):
            p.warn("strict-prototypes", position, "function declaration isn't a prototype")


def _has_array(parameters: list[Symbol]) -> bool:
    return any(each.written_array is not None for each in parameters)


def _check_parameters(p: Parser, name: str, parameters: list[Symbol]) -> None:
    firsts = p.unit.first_parameters.setdefault(name, parameters)
    if firsts is not parameters and (_has_array(firsts) or _has_array(parameters)):
        from ourocc.warn.parameters import check_redeclaration

        check_redeclaration(p, firsts, parameters)


def check_linked_declaration(
    p: Parser, specs: Specifiers, parsed: Declarator, is_definition: bool
) -> None:
    name, position = parsed.name, parsed.position
    earlier = p.unit.linked.get(name)
    if earlier is not None and earlier.is_implicit:
        earlier = None
    is_function = parsed.type.kind == ty.FUNCTION
    if parsed.parameters is not None and parsed.parameters.symbols:
        _check_parameters(p, name, parsed.parameters.symbols)
    if (
        is_function
        and not parsed.type.function.is_prototype
        and not is_definition
        and earlier is None
    ):
        builtin = find_builtin(name, p.language) if p.diagnostics.is_enabled("extra") else None
        if builtin is not None and not builtin.letters.endswith(":") and specs.storage != kw.STATIC:
            message = f"declaration of built-in function '{name}' without a prototype"
            p.warn("builtin-declaration-mismatch", position, message)
    if p.depth:
        p.warn("nested-externs", position, f"nested extern declaration of '{name}'")
    elif earlier is not None and not is_definition and (is_function or specs.storage == kw.EXTERN):
        if not any([each.name in ("alias", "ifunc") for each in parsed.attributes or []]):
            p.warn("redundant-decls", position, f"redundant redeclaration of '{name}'")
    is_exported = specs.storage != kw.STATIC and name != "main" and not specs.is_inline
    if is_function and is_definition and is_exported:
        if not parsed.type.function.is_prototype and p.diagnostics.is_enabled("strict-prototypes"):
            return  # that has been said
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
    if symbol.type.base.is_record:
        p.warn("aggregate-return", symbol.position, "function returns an aggregate")
    if not is_prototype:
        p.warn("old-style-definition", symbol.position, "old-style function definition")
    if symbol.name == "main" and p.language.hosted and symbol.linkage:
        problem = _problem_with_main(p, definition)
        if problem:
            p.violation("main", symbol.position, problem)


def _problem_with_main(p: Parser, definition: FunctionDefinition) -> str:
    types = [each.type for each in definition.parameters]
    if definition.symbol.type.base.plain is not p.types.integer:
        return "return type of 'main' is not 'int'"
    if types and types[0].plain is not p.types.integer:
        return "first argument of 'main' should be 'int'"
    for type in types[1:3]:
        if not (type.kind == type.base.kind == ty.POINTER and type.base.base.plain is p.types.char):
            return "the arguments of 'main' after the first should be 'char **'"
    if len(types) == 1 or len(types) > 3 or definition.symbol.type.function.is_variadic:
        return "'main' takes only zero or two arguments"
    return ""


def check_variable(p: Parser, symbol: Symbol, assembler_name: str) -> None:
    if symbol.name == "main" and symbol.linkage == nodes.EXTERNAL and p.language.hosted:
        p.warn("main", symbol.position, "'main' is usually a function")
    if symbol.is_register and assembler_name and symbol.type.qualifiers & ty.VOLATILE:
        message = "optimization may eliminate reads and/or writes to register variables"
        p.warn("volatile-register-var", symbol.position, message)
