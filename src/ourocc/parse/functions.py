"""Function definitions."""

from __future__ import annotations

from ourocc.base.diagnostics import CompileError
from ourocc.check.labels import finish_labels
from ourocc.check.linkage import redefinition
from ourocc.check.operators import name_of
from ourocc.context import keywords as kw
from ourocc.context.state import Binding, Body, Parser, binding_of, binding_to_hide
from ourocc.context.syntax import Declarator, ParameterList, Specifiers
from ourocc.parse import declarations, declarators, specifiers, statements
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible_unqualified
from ourocc.tree.function_attributes import options_of
from ourocc.tree.nodes import (
    Assignment,
    Compound,
    Evaluate,
    Expression,
    FunctionDefinition,
    Name,
    Symbol,
    Update,
)
from ourocc.tree.promotions import argument_type
from ourocc.tree.queries import operands_of
from ourocc.tree.types import Type, function_returning
from ourocc.warn.addresses import check_null_tests
from ourocc.warn.declaration_lint import check_definition, check_shadowing
from ourocc.warn.unused import check_unused


def function_definition(
    p: Parser, specs: Specifiers, parsed: Declarator, block: Compound | None
) -> None:
    parameters, position, word = parsed.parameters, parsed.position, parsed.word
    assert parameters is not None and word is not None
    if specs.storage == kw.TYPEDEF:
        raise CompileError(position, "function definition declared 'typedef'")
    if not specs.has_type:
        declarators.implicit_int(p, position, f"the return type of '{word.text}'")
    if parameters.has_star:
        p.error(position, "'[*]' not allowed in other than function prototype scope")
    result = parsed.type.base
    if result.kind != ty.VOID and not result.is_complete:
        raise CompileError(position, "return type is an incomplete type")
    earlier = p.unit.linked.get(word.text) if block is None else None
    is_prototype = parsed.type.function.is_prototype
    prototype = None if earlier is None or earlier.is_implicit else earlier.type.signature
    if not is_prototype and prototype is not None and prototype.is_prototype:
        # An old-style definition takes on the prototype before it, and is checked against it later.
        parsed.type = function_returning(result, prototype)
    symbol = declarations.declare_function(p, specs, parsed, True)
    is_inline_only = specs.is_inline and specs.storage == kw.EXTERN
    is_inline_only = is_inline_only and (p.language.has_gnu89_inline() or symbol.has("gnu_inline"))
    if symbol.definition is not None and (is_inline_only or not symbol.is_inline_only):
        raise redefinition(p, symbol, position)
    if symbol.has("alias") or symbol.has("ifunc"):
        raise redefinition(p, symbol, position)
    if not is_prototype and p.language.standard >= 2023:
        p.violation("", position, "old-style function definition")
    symbol.is_inline_only = is_inline_only
    symbol.is_defined = True
    symbol.position, symbol.defined_at = position, p.index
    definition = FunctionDefinition(symbol, p.function())
    definition.outlined, p.outlining = p.outlining, 0
    if definition.outer is not None and block is not None:
        definition.outer.nested.append(definition)
        block.symbols.append(symbol)

    _claim_sizes(definition, parameters)
    scope = p.enter_scope()
    outer = p.body
    body = p.body = Body(definition, outer)
    unevaluated, records_open, prototypes = p.unevaluated, p.records, p.prototypes
    p.unevaluated = p.records = p.prototypes = 0
    around = definition.outer
    while around is not None:  # any type in scope may turn out to need its size
        for size in around.sizes:
            name_of(p, size, position)
        around = around.outer
    if is_prototype:
        _adopt_parameters(p, definition, parameters)
    else:
        _old_style_parameters(p, definition, parameters)
    symbol.definition = definition
    if p.is_linting:
        check_definition(p, definition, is_prototype)
    language = p.language
    if symbol.attributes is not None:
        p.language = options_of(p.options, symbol).language
        if symbol.linkage == nodes.EXTERNAL and not specs.is_inline:
            _check_promises(p, symbol)
    outline = p.outline if outer is None else None
    if outline is not None:
        outline.end_head(p.index)
    statements.block_items(p, definition.body)
    if outline is not None:
        outline.end_body(p.index)
    p.language = language
    finish_labels(p, body)
    definition.is_finished = True
    if p.is_linting:
        check_unused(p, definition.parameters)
        if body.null_tests:
            check_null_tests(p, definition, body.null_tests)
    p.body = outer
    p.unevaluated, p.records, p.prototypes = unevaluated, records_open, prototypes
    p.leave_scope(scope)
    p.advance()


def _check_promises(p: Parser, symbol: Symbol) -> None:
    """Our calls need neither, but another compiler's would count on them."""
    if symbol.has("aarch64_vector_pcs"):
        p.error(symbol.position, "'aarch64_vector_pcs' is not supported on a definition")
    if symbol.has("simd"):
        p.error(symbol.position, "'simd' is not supported on a definition: no variants are made")


def _claim_sizes(definition: FunctionDefinition, parameters: ParameterList) -> None:
    for size in parameters.sizes:
        if (
            isinstance(size, Assignment)
            and isinstance(size.target, Name)
            and not size.target.symbol.name
        ):
            variable = size.target.symbol
            if variable.owner is not None and variable in variable.owner.sizes:
                variable.owner.sizes.remove(variable)
            definition.sizes.append(variable)


def _adopt_parameters(p: Parser, definition: FunctionDefinition, parameters: ParameterList) -> None:
    """Bring the prototype's scope back, as the function's."""
    for binding in parameters.bindings:
        if isinstance(binding, Binding):
            hidden = binding_to_hide(binding.word)
            if p.is_linting and hidden is not None:
                check_shadowing(p, binding.symbol, hidden)
            p.bind(binding.word, binding.symbol)
        else:
            p.bind_tag(binding.word, binding.type)
    for symbol in parameters.symbols:
        if not symbol.name:
            p.extension(
                symbol.position,
                "ISO C does not support omitting parameter names in function definitions "
                "before C2X",
                2023,
            )
        _add_parameter(p, definition, symbol, symbol.type)
    for size in parameters.sizes:
        _adopt_size(p, definition, size)


def _add_parameter(p: Parser, definition: FunctionDefinition, symbol: Symbol, passed: Type) -> None:
    if not symbol.type.is_complete:
        raise CompileError(symbol.position, f"parameter '{symbol.name}' has incomplete type")
    symbol.owner = definition
    definition.parameters.append(symbol)
    definition.passed_types.append(passed)


def _adopt_size(p: Parser, definition: FunctionDefinition, size: Expression) -> None:
    """A size among the parameters was parsed before anyone knew which function it is part of."""
    definition.body.statements.append(Evaluate(size))
    pending = [size]
    while pending:
        node = pending.pop()
        if isinstance(node, Assignment) or isinstance(node, Update):
            if isinstance(node.target, Name) and not node.target.symbol.name:
                node.target.symbol.owner = definition
            pending += [node.target, node.value if isinstance(node, Assignment) else node.operand]
        elif isinstance(node, Name):
            name_of(p, node.symbol, node.position)
        pending += operands_of(node)


def _old_style_parameters(
    p: Parser, definition: FunctionDefinition, parameters: ParameterList
) -> None:
    mark = len(p.pending_sizes)
    position = definition.symbol.position
    while p.kind != tok.LBRACE:
        specs = specifiers.declaration_specifiers(p)
        if specs.is_empty:
            raise p.expected("declaration specifiers")
        while p.kind != tok.SEMICOLON:
            parsed = declarators.declarator(p, specs.type, declarators.PARAMETER)
            if parsed.word is None or parsed.word not in parameters.identifiers:
                raise CompileError(
                    parsed.position,
                    f"declaration for parameter {parsed.describe()} but no such parameter",
                )
            declarators.declare_parameter(p, specs, parsed)
            if not p.accept(tok.COMMA):
                break
        p.expect(tok.SEMICOLON)
    prototype = definition.symbol.type.function
    if prototype.is_prototype and len(prototype.parameters) != len(parameters.identifiers):
        raise CompileError(position, "number of arguments doesn't match prototype")
    for index, word in enumerate(parameters.identifiers):
        binding = binding_of(word)
        if binding is None or binding.depth != p.depth:
            if p.language.standard >= 1999:
                declarators.implicit_int(p, position, f"declaration of '{word.text}'")
            else:
                p.warn(
                    "missing-parameter-type", position, f"type of '{word.text}' defaults to 'int'"
                )
            binding = p.bind(word, Symbol(nodes.PARAMETER, word.text, p.types.integer, position))
        symbol = binding.symbol
        if symbol in definition.parameters:
            raise CompileError(position, f"multiple parameters named '{word.text}'")
        passed = argument_type(p.types, symbol.type)
        if prototype.is_prototype and not compatible_unqualified(
            prototype.parameters[index], passed
        ):
            passed = prototype.parameters[index]
            if not compatible_unqualified(passed, symbol.type):
                raise CompileError(
                    symbol.position, f"argument '{word.text}' doesn't match prototype"
                )
            p.extension(symbol.position, f"promoted argument '{word.text}' doesn't match prototype")
        _add_parameter(p, definition, symbol, passed)
    for size in p.take_sizes(mark):
        definition.body.statements.append(Evaluate(size))
