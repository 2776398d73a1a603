"""Declarations, at file scope and in blocks."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.attribute_rules import attributed_type, attributed_typedef, suitable
from ourocc.check.calls import call
from ourocc.check.conversions import take_address, usable
from ourocc.check.linkage import add_attributes, declare_linked, declare_unlinked, redefinition
from ourocc.context import keywords as kw
from ourocc.context.state import Parser, binding_of
from ourocc.context.syntax import Declarator, Specifiers
from ourocc.parse import (
    attribute_syntax,
    declarators,
    expressions,
    functions,
    initialisers,
    specifiers,
)
from ourocc.parse.literals import narrow_string, string, string_of
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible
from ourocc.tree.nodes import (
    Attribute,
    Compound,
    Declare,
    Evaluate,
    Expression,
    Guard,
    Member,
    Name,
    Symbol,
    find_attribute,
    joined,
)
from ourocc.tree.types import Type, innermost_element, qualified, variant
from ourocc.warn.declaration_lint import check_linked_declaration, check_variable


def static_assertion(p: Parser) -> None:
    position = p.position
    p.extension(position, "ISO C99 does not support '_Static_assert'", 2011)
    p.advance()
    p.expect(tok.LPAREN)
    value = expressions.integer_constant(p, "expression in static assertion")
    message = ""
    if p.accept(tok.COMMA):
        literal = string(p)
        message = f': "{literal.text()}"' if not value and literal.type.base.size == 1 else ""
    else:
        p.extension(
            position, "ISO C11 does not support omitting the string in '_Static_assert'", 2023
        )
    p.expect(tok.RPAREN)
    if not value:
        p.error(position, "static assertion failed" + message)
    p.expect(tok.SEMICOLON)


def declaration(
    p: Parser, block: Compound | None, leading: list[Attribute] | None, is_in_head: bool = False
) -> None:
    """One declaration or function definition. What it does at run time is added to `block`.

    In the head of an `if` or a `switch` it may stop at the parenthesis.
    """
    if p.kind == kw.STATIC_ASSERT:
        static_assertion(p)
        return
    mark = len(p.pending_sizes)
    specs = specifiers.declaration_specifiers(p)
    specs.attributes = joined(leading, specs.attributes)
    if p.kind == tok.SEMICOLON:
        _check_empty_declaration(p, specs)
        _evaluate_sizes(p, block, mark)
        p.advance()
        return
    attributes = specs.attributes
    is_first = True
    while True:
        parsed = declarators.declarator(p, specs.type, declarators.NAMED)
        parsed.attributes = joined(attributes, parsed.attributes)
        if is_first and parsed.parameters is not None and _begins_body(p):
            _evaluate_sizes(p, block, mark)
            functions.function_definition(p, specs, parsed, block)
            return
        if specifiers.begins_specifiers(p.word) and p.kind != kw.ATTRIBUTE:
            raise CompileError(p.end_of_previous_token(), f"expected ';' before '{p.word.text}'")
        if specs.is_empty and is_first:
            if p.kind not in (tok.SEMICOLON, tok.COMMA, tok.ASSIGN, kw.ASM, kw.ATTRIBUTE):
                raise p.expected("'=', ',', ';', 'asm' or '__attribute__'")
            p.violation("", specs.position, "data definition has no type or storage class")
        if specs.is_inferred and not is_first:
            raise CompileError(
                parsed.position, "an inferred type may only be used with a single declarator"
            )
        _evaluate_sizes(p, block, mark)
        _declared(p, specs, parsed, block)
        if not p.accept(tok.COMMA):
            break
        is_first = False
        attributes = joined(specs.attributes, attribute_syntax.gnu_attributes(p))
    if is_in_head and p.kind == tok.RPAREN:
        return
    if p.kind != tok.SEMICOLON:
        error = p.expected("',' or ';'")
        if specifiers.begins_specifiers(p.word):
            error.position = p.end_of_previous_token()
        raise error
    p.advance()


def _begins_body(p: Parser) -> bool:
    return p.kind == tok.LBRACE or (p.kind != kw.ATTRIBUTE and specifiers.begins_specifiers(p.word))


def _evaluate_sizes(p: Parser, block: Compound | None, mark: i64) -> None:
    for size in p.take_sizes(mark):
        if block is not None:
            block.statements.append(Evaluate(size))


def _check_empty_declaration(p: Parser, specs: Specifiers) -> None:
    type, position = specs.type, specs.position
    if specs.is_inline or specs.is_noreturn or specs.is_constexpr or specs.is_inferred:
        p.error(position, "function specifier, 'constexpr' or 'auto' in empty declaration")
    elif p.depth == 0 and specs.storage in (kw.AUTO, kw.REGISTER):
        p.error(position, "'auto' or 'register' in file-scope empty declaration")
    elif not specs.has_type:
        if not specs.is_empty or any(each.is_standard for each in specs.attributes or []):
            p.violation("", position, "empty declaration")
    elif not specs.names_tag:
        p.violation("", position, "useless type name in empty declaration")
    elif type.is_untagged_record:
        p.violation("", position, "unnamed struct/union that defines no instances")
    elif specs.storage or specs.is_thread_local or type.qualifiers or specs.alignment >= 0:
        p.warn("", position, "useless specifier in empty declaration")


def _declared(p: Parser, specs: Specifiers, parsed: Declarator, block: Compound | None) -> None:
    """The rest of one declarator: its assembler name, attributes and initialiser."""
    assembler_name = ""
    if p.accept(kw.ASM):
        p.expect(tok.LPAREN)
        assembler_name = narrow_string(p)
        p.expect(tok.RPAREN)
    parsed.attributes = joined(parsed.attributes, attribute_syntax.gnu_attributes(p))
    if p.kind == tok.LBRACE and parsed.parameters is not None and not assembler_name:
        raise CompileError(
            parsed.position,
            "attributes should be specified before the declarator in a function definition",
        )
    if not specs.has_type and not specs.is_inferred:
        declarators.implicit_int(p, parsed.position, f"declaration of {parsed.describe()}")
    if parsed.parameters is not None and parsed.parameters.identifiers:
        p.violation("", parsed.position, "parameter names (without types) in function declaration")
    is_function = parsed.type.kind == ty.FUNCTION and specs.storage != kw.TYPEDEF
    if not is_function and (specs.is_inline or specs.is_noreturn):
        keyword = "inline" if specs.is_inline else "_Noreturn"
        p.violation(
            "", parsed.position, f"{parsed.describe()} is no function but is declared '{keyword}'"
        )
    if parsed.type.is_variably_modified and block is None:
        raise CompileError(parsed.position, f"variably modified {parsed.describe()} at file scope")
    if specs.storage == kw.TYPEDEF:
        symbol = _typedef(p, specs, parsed)
    elif is_function:
        symbol = declare_function(p, specs, parsed, False)
    else:
        symbol = _variable(p, specs, parsed, assembler_name)
    if p.kind == tok.ASSIGN:
        raise CompileError(
            parsed.position, f"{parsed.describe()} is no variable but is initialized"
        )
    if assembler_name and symbol.kind != nodes.TYPEDEF:
        _rename(p, symbol, assembler_name, parsed.position)
    if block is None:
        if symbol.kind == nodes.TYPEDEF:
            p.unit.typedefs.append(symbol)
    elif not symbol.linkage:
        _add_to_block(p, symbol, block)


def _rename(p: Parser, symbol: Symbol, name: str, position: i64) -> None:
    if not symbol.is_static and not symbol.is_register:
        p.warn(
            "", position, f"ignoring 'asm' specifier for non-static local variable '{symbol.name}'"
        )
    elif symbol.assembler_name and symbol.assembler_name != name:
        p.warn(
            "pragmas", position, "'asm' declaration ignored due to conflict with previous rename"
        )
    else:
        symbol.assembler_name = name


def _add_to_block(p: Parser, symbol: Symbol, block: Compound) -> None:
    block.symbols.append(symbol)
    guard: Guard | None = None
    body = p.body
    cleanup = find_attribute(symbol.attributes, "cleanup")
    if body is not None and (symbol.type.is_variably_modified or cleanup is not None):
        guard = body.guard = Guard(body.guard, symbol)
        if cleanup is not None:
            symbol.is_used = True
            symbol.reads += 1
            variable = Name(symbol.type, symbol.position, symbol)
            address = take_address(p, variable, p.types.pointer_to(symbol.type), symbol.position)
            guard.cleanup = call(p, cleanup.arguments[0], [address], symbol.position)
    if guard is not None or (symbol.kind == nodes.OBJECT and not symbol.is_static):
        block.statements.append(Declare(symbol, guard))


def _typedef(p: Parser, specs: Specifiers, parsed: Declarator) -> Symbol:
    assert parsed.word is not None
    if specs.alignment >= 0 or specs.is_inferred:
        p.error(
            parsed.position,
            f"alignment or an inferred type specified for typedef {parsed.describe()}",
        )
    attributes = suitable(p, parsed.attributes, "t", parsed.type, parsed.position)
    meaning = attributed_typedef(p, parsed.type, attributes)
    symbol = Symbol(nodes.TYPEDEF, parsed.name, variant(meaning), parsed.position)
    symbol.type.typedef = symbol
    symbol.attributes = attributes
    symbol.aliased_type = meaning
    symbol.is_signed = specs.is_signed
    return declare_unlinked(p, parsed.word, symbol)


def declare_function(
    p: Parser, specs: Specifiers, parsed: Declarator, is_definition: bool
) -> Symbol:
    word, type, position, storage = parsed.word, parsed.type, parsed.position, specs.storage
    assert word is not None
    is_nested = p.depth > 0 and (is_definition or storage == kw.AUTO)
    if storage == kw.AUTO and p.depth == 0 and is_definition:
        p.violation("", position, "function definition declared 'auto'")
        storage = 0
    is_misplaced = storage == (kw.STATIC if p.depth else kw.AUTO) or (
        is_nested and storage == kw.EXTERN
    )
    if (
        is_misplaced
        or storage == kw.REGISTER
        or specs.is_thread_local
        or specs.is_constexpr
        or specs.is_inferred
    ):
        raise CompileError(position, f"invalid storage class for function '{word.text}'")
    if specs.alignment >= 0:
        p.error(position, f"alignment specified for function '{word.text}'")
    if type.is_variably_modified and not is_nested:
        raise CompileError(position, "non-nested function with variably modified type")
    attributes = parsed.attributes
    if specs.is_noreturn:
        if word.text == "main" and p.language.hosted:
            p.violation("", position, "'main' declared '_Noreturn'")
        attributes = joined(attributes, [Attribute("noreturn", position)])
    if attributes is not None:
        attributes = suitable(p, attributes, "f", type, position)
        type = attributed_type(p, type, attributes, True)
    if is_nested:
        symbol = _nested_function(p, word, type, position)
    else:
        if p.is_linting:
            check_linked_declaration(p, specs, parsed, is_definition)
        symbol = declare_linked(p, word, type, position, storage)
        _apply_pragmas(p, symbol)
    if p.pragmas.optimize or p.pragmas.target:
        _add_options(p, symbol, position)
    if attributes is not None:
        add_attributes(p, symbol, attributes, position)
    if p.depth == 0:
        if not specs.is_inline or storage == kw.EXTERN:
            symbol.has_other_declaration = True
        else:
            symbol.has_inline_declaration = True
    if specs.is_inline and word.text == "main" and p.language.hosted and not is_nested:
        p.violation("", position, "cannot inline function 'main'")
    elif specs.is_inline:
        symbol.is_inline = True
    if symbol.is_inline and symbol.attributes is not None and symbol.has("noinline"):
        if specs.is_inline or find_attribute(attributes, "noinline") is not None:
            p.warn(
                "attributes", position, f"inline function '{word.text}' given attribute 'noinline'"
            )
    return symbol


def _nested_function(p: Parser, word: Word, type: Type, position: i64) -> Symbol:
    p.extension(position, "ISO C forbids nested functions")
    binding = binding_of(word)
    if binding is not None and binding.depth == p.depth and not binding.symbol.linkage:
        if binding.symbol.kind == nodes.FUNCTION_NAME and compatible(binding.type, type):
            return binding.symbol
    symbol = Symbol(nodes.FUNCTION_NAME, word.text, type, position)
    symbol.owner = p.function()
    return declare_unlinked(p, word, symbol)


def _apply_pragmas(p: Parser, symbol: Symbol) -> None:
    if p.pragmas.visibilities and not symbol.visibility:
        symbol.visibility = p.pragmas.visibilities[-1]


def _add_options(p: Parser, symbol: Symbol, position: i64) -> None:
    """What the pragmas ask for, as the attributes of the same names."""
    for name, text in [("optimize", p.pragmas.optimize), ("target", p.pragmas.target)]:
        if text:
            attribute = Attribute(name, position)
            attribute.arguments = [string_of(p, text, position)]
            symbol.attributes = joined(symbol.attributes, [attribute])


def _variable(p: Parser, specs: Specifiers, parsed: Declarator, assembler_name: str) -> Symbol:
    word, position, storage = parsed.word, parsed.position, specs.storage
    assert word is not None
    name = word.text
    is_linked = p.depth == 0 or storage == kw.EXTERN
    is_static = is_linked or storage == kw.STATIC
    inferred = _inferred_initialiser(p, specs, parsed) if specs.is_inferred else None
    attributes = suitable(p, parsed.attributes, "v" if is_static else "a", parsed.type, position)
    type = attributed_type(p, parsed.type, attributes)
    if specs.is_constexpr:
        type = _constexpr_type(p, type, position, inferred is not None)
        storage = kw.STATIC if is_linked else storage
    _check_variable(p, specs, type, parsed, is_static, bool(assembler_name))
    if is_linked:
        is_new = name not in p.unit.linked
        if p.is_linting:
            check_linked_declaration(p, specs, parsed, p.kind == tok.ASSIGN)
        symbol = declare_linked(p, word, type, position, storage)
        is_thread_local = specs.is_thread_local or symbol.is_thread_private
        if not is_new and symbol.is_thread_local != is_thread_local:
            raise CompileError(
                position, f"thread-local and non-thread-local declarations of '{name}'"
            )
        if storage != kw.EXTERN and not symbol.is_defined:
            symbol.is_defined, symbol.defined_at = True, p.index
        _apply_pragmas(p, symbol)
    else:
        symbol = declare_unlinked(p, word, Symbol(nodes.OBJECT, name, type, position))
        symbol.owner = p.function()
        symbol.is_static = symbol.is_defined = is_static
        if is_static:
            symbol.defined_at = p.index
            p.unit.symbols.append(symbol)
    symbol.is_thread_local = specs.is_thread_local or symbol.is_thread_private
    symbol.is_register = storage == kw.REGISTER
    if p.is_linting:
        check_variable(p, symbol, assembler_name)
    symbol.is_constexpr = specs.is_constexpr
    if specs.alignment > symbol.alignment:
        symbol.alignment = specs.alignment
    if attributes is not None:
        add_attributes(p, symbol, attributes, position)
    if inferred is not None or p.accept(tok.ASSIGN):
        _initialise(p, symbol, word, specs, position, inferred)
    elif not is_linked and not type.is_complete:
        problem = (
            "array size missing in '{}'"
            if type.kind == ty.ARRAY
            else "storage size of '{}' isn't known"
        )
        raise CompileError(position, problem.format(name))
    elif storage == kw.STATIC and not type.is_complete:
        p.extension(position, f"storage size of '{name}' isn't known")
    return symbol


def _suits_a_register(p: Parser, type: Type, is_global: bool) -> bool:
    if is_global:
        is_odd_vector = type.kind == ty.VECTOR and type.size != 16
        is_pair = type.kind == ty.COMPLEX or (type.is_integer and type.size > p.layout.pointer_size)
        return not (type.is_aggregate or is_odd_vector or is_pair)
    return not type.is_aggregate or type.size <= 16


def _check_variable(
    p: Parser, specs: Specifiers, type: Type, parsed: Declarator, is_static: bool, is_renamed: bool
) -> None:
    storage = specs.storage
    problem = ""
    if type.kind == ty.VOID and storage != kw.EXTERN:
        problem = "variable or field {} declared void"
    elif p.depth == 0 and storage == kw.AUTO:
        problem = "file-scope declaration of {} specifies 'auto'"
    elif p.depth == 0 and storage == kw.REGISTER and not is_renamed:
        problem = "register name not specified for {}"
    elif storage == kw.REGISTER and is_renamed and not _suits_a_register(p, type, is_static):
        problem = "data type of {} isn't suitable for a register"
    elif specs.is_thread_local and not is_static:
        problem = "function-scope {} implicitly auto and declared thread-local"
    elif type.qualifiers & ty.ADDRESS_SPACES and not is_static:
        problem = "address space specified for auto variable {}"
    elif type.is_variably_modified and storage == kw.EXTERN:
        problem = "object {} with variably modified type must have no linkage"
    elif type.size == ty.VARIABLE and is_static:
        problem = "storage size of {} isn't constant"
    elif specs.alignment >= 0 and storage == kw.REGISTER:
        problem = "alignment specified for 'register' object {}"
    elif 0 < specs.alignment < type.alignment:
        problem = "'_Alignas' specifiers cannot reduce alignment of {}"
    if problem:
        raise CompileError(parsed.position, problem.format(parsed.describe()))


def _constexpr_type(p: Parser, type: Type, position: i64, has_initialiser: bool) -> Type:
    if not has_initialiser and p.kind != tok.ASSIGN:
        raise CompileError(position, "'constexpr' requires an initialized data declaration")
    element = innermost_element(type)
    is_volatile = element.is_record and element.members.has_volatile_member
    if type.is_variably_modified or type.qualifiers & ~ty.CONST or is_volatile:
        raise CompileError(position, "invalid type for a 'constexpr' object")
    return qualified(type, ty.CONST)


def _inferred_initialiser(p: Parser, specs: Specifiers, parsed: Declarator) -> Expression:
    if not parsed.is_plain:
        raise CompileError(
            parsed.position, "an inferred type requires a plain identifier as declarator"
        )
    if not p.accept(tok.ASSIGN):
        raise CompileError(
            parsed.position, "an inferred type requires an initialized data declaration"
        )
    node = usable(p, expressions.assignment_expression(p))
    if isinstance(node, Member) and node.field.is_bit_field:
        raise CompileError(node.position, "an inferred type used with a bit-field initializer")
    parsed.type = qualified(node.type.bare, specs.type.qualifiers)
    return node


def _initialise(
    p: Parser,
    symbol: Symbol,
    word: Word,
    specs: Specifiers,
    position: i64,
    value: Expression | None,
) -> None:
    name = symbol.name
    if specs.storage == kw.EXTERN:
        if p.depth:
            raise CompileError(position, f"'{name}' has both 'extern' and initializer")
        if not symbol.type.qualifiers & ty.CONST:
            p.warn("", position, f"'{name}' initialized and declared 'extern'")
    if symbol.initialiser is not None:
        raise redefinition(p, symbol, position)
    if symbol.is_register and symbol.is_static:
        raise CompileError(position, "global register variable has initial value")
    if not symbol.type.is_complete and symbol.type.kind != ty.ARRAY:
        raise CompileError(position, f"variable '{name}' has initializer but incomplete type")
    if (
        symbol.type.size == ty.VARIABLE
        and value is None
        and not (p.kind == tok.LBRACE and p.peek() == tok.RBRACE)
    ):
        raise CompileError(position, "variable-sized object may not be initialized")
    symbol.is_defined = True
    symbol.position, symbol.defined_at = position, p.index
    initialisers.initialise(p, symbol, value)
    binding = binding_of(word)
    if binding is not None:
        binding.type = symbol.type
