"""Declarators, parameter lists and type names."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from ourocc.base.diagnostics import CompileError
from ourocc.check.attribute_rules import attributed_type, attributed_typedef, suitable
from ourocc.check.conversions import convert, usable
from ourocc.check.operators import computed_size, name_of, operate, size_of
from ourocc.context import keywords as kw
from ourocc.context.state import Parser, TagBinding, binding_of, binding_to_hide, is_typedef_name
from ourocc.context.syntax import Declarator, ParameterList, Specifiers, TypeName
from ourocc.parse import attribute_syntax, expressions, specifiers
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.attribute_table import attribute_rule
from ourocc.tree.compatibility import compatible
from ourocc.tree.constants import fold_integer, is_strict_integer
from ourocc.tree.nodes import (
    Attribute,
    Binary,
    Expression,
    IntegerConstant,
    Symbol,
    WrittenArray,
    joined,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import (
    MAX_DERIVATIONS,
    Signature,
    Type,
    array_of,
    function_returning,
    qualified,
)
from ourocc.warn.declaration_lint import check_function_declarator
from ourocc.warn.lint import report_of_c99
from ourocc.warn.suggestions import report_unknown_type

# Whether a declarator has a name.
NAMED: Final = 0
ABSTRACT: Final = 1
PARAMETER: Final = 2  # either


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class _Step:
    """One derivation: a pointer, array or function; or, as VOID, attributes alone."""

    def __init__(self, kind: i64, position: i64) -> None:
        self.kind = kind
        self.position = position
        self.qualifiers: i64 = 0
        self.attributes: list[Attribute] | None = None
        self.length: Expression | None = None
        self.is_static = False
        self.is_star = False
        self.signature: Signature | None = None
        self.parameters: ParameterList | None = None


def type_name(p: Parser, allows_storage: bool = False) -> TypeName:
    mark = len(p.pending_sizes)
    p.descend()
    specs = specifiers.declaration_specifiers(p)
    if specs.is_empty:
        if p.kind == tok.IDENTIFIER:
            report_unknown_type(p)
            raise CompileError(p.position, "")
        raise p.expected("specifier-qualifier-list")
    if not specs.has_type:
        implicit_int(p, specs.position, "type name")
    parsed = declarator(p, specs.type, ABSTRACT)
    p.nesting -= 1
    type = parsed.type
    attributes = joined(specs.attributes, parsed.attributes)
    if attributes is not None:
        type = attributed_typedef(p, type, suitable(p, attributes, "t", type))
    name = TypeName(type, specs, p.take_sizes(mark))
    if not allows_storage:
        require_plain_type_name(name)
    return name


def require_plain_type_name(name: TypeName) -> None:
    """Only a compound literal's may have a storage class or an alignment."""
    specs = name.specifiers
    if specs.alignment >= 0:
        raise CompileError(specs.position, "alignment specified for type name")
    if specs.storage or specs.is_constexpr or specs.is_thread_local or specs.is_inferred:
        raise CompileError(specs.position, "storage class specified for type name")
    if specs.is_inline or specs.is_noreturn:
        raise CompileError(specs.position, "function specifier in type name")


def implicit_int(p: Parser, position: i64, what: str) -> None:
    message = f"type defaults to 'int' in {what}"
    if p.language.standard >= 1999:
        p.violation("implicit-int", position, message)
    elif p.asks_about_implicit("implicit-int"):
        p.warn("implicit-int", position, message)


def declarator(p: Parser, base: Type, naming: i64) -> Declarator:
    result = Declarator(base, p.position)
    steps = _steps(p, result, naming)
    if steps is not None:
        outermost = len(steps) - 1
        while outermost and steps[outermost].kind == ty.VOID:
            outermost -= 1
        for index, step in enumerate(steps):
            _apply(p, result, step, naming == PARAMETER and index == outermost)
    return result


def _steps(p: Parser, result: Declarator, naming: i64) -> list[_Step] | None:
    """The derivations, in the order in which they apply to the base type."""
    steps: list[_Step] | None = None
    while p.kind == tok.STAR:
        step = _Step(ty.POINTER, p.position)
        p.advance()
        _qualifiers(p, step)
        if steps is None:
            steps = []
        steps.append(step)
    inner: list[_Step] | None = None
    result.position = p.position
    if p.kind == tok.IDENTIFIER and naming != ABSTRACT:
        result.word = p.word
        p.advance()
        if p.kind == tok.LBRACKET:
            result.attributes = attribute_syntax.standard_attributes(p)
    elif p.kind == tok.LPAREN and (naming == NAMED or _opens_declarator(p, naming)):
        inner = _parenthesised(p, result, naming)
    elif naming == NAMED:
        raise p.expected("identifier or '('")
    if p.kind == tok.LPAREN or p.kind == tok.LBRACKET:
        suffixes: list[_Step] = []
        while p.kind == tok.LPAREN or p.kind == tok.LBRACKET:
            suffixes.append(
                _function_suffix(p, result.word is not None)
                if p.kind == tok.LPAREN
                else _array_suffix(p)
            )
            if attribute_syntax.at_standard_attributes(p):
                step = _Step(ty.VOID, p.position)
                step.attributes = attribute_syntax.standard_attributes(p)
                suffixes.insert(len(suffixes) - 1, step)
        suffixes.reverse()
        steps = suffixes if steps is None else steps + suffixes
    if inner is None:
        return steps
    return inner if steps is None else steps + inner


def _opens_declarator(p: Parser, naming: i64) -> bool:
    """Whether this parenthesis groups a declarator, rather than beginning parameters."""
    distance: i64 = 1
    while p.peek(distance) == kw.ATTRIBUTE:
        depth = 0
        while True:
            distance += 1
            kind = p.peek(distance)
            depth += 1 if kind == tok.LPAREN else -1 if kind == tok.RPAREN else 0
            if depth <= 0 or kind == tok.END or distance > 1000:
                break
        distance += 1
    kind = p.peek(distance)
    if kind == tok.IDENTIFIER:
        return naming == PARAMETER and not is_typedef_name(p.peek_word(distance))
    if kind == tok.LBRACKET:
        return p.peek(distance + 1) != tok.LBRACKET
    return kind == tok.STAR or kind == tok.LPAREN


def _parenthesised(p: Parser, result: Declarator, naming: i64) -> list[_Step] | None:
    step = _Step(ty.VOID, p.position)
    p.advance()
    p.descend()
    step.attributes = attribute_syntax.gnu_attributes(p)
    inner = _steps(p, result, naming)
    p.nesting -= 1
    p.expect(tok.RPAREN)
    return inner if step.attributes is None else [step] + (inner or [])


def _qualifiers(p: Parser, step: _Step) -> None:
    if p.kind == tok.LBRACKET:
        step.attributes = attribute_syntax.standard_attributes(p)
    while kw.ATTRIBUTE <= p.kind <= kw.SEG_GS:
        if p.kind == kw.ATTRIBUTE:
            step.attributes = joined(step.attributes, attribute_syntax.gnu_attributes(p))
        else:
            step.qualifiers = specifiers.add_qualifier(p, step.qualifiers)


def _array_suffix(p: Parser) -> _Step:
    step = _Step(ty.ARRAY, p.position)
    p.advance()
    _qualifiers(p, step)
    if p.accept(kw.STATIC):
        step.is_static = True
        if not step.qualifiers:
            _qualifiers(p, step)
    step.attributes = None
    if p.kind == tok.STAR and p.peek() == tok.RBRACKET and not step.is_static:
        step.is_star = True
        p.advance()
    elif p.kind != tok.RBRACKET or step.is_static:
        p.descend()
        step.length = usable(p, expressions.assignment_expression(p))
        p.nesting -= 1
    if step.is_static or step.qualifiers or step.is_star:
        p.extension(
            step.position,
            "ISO C90 does not support 'static', '*' or qualifiers in array declarators",
            1999,
        )
    p.expect(tok.RBRACKET)
    return step


def _function_suffix(p: Parser, is_named: bool) -> _Step:
    step = _Step(ty.FUNCTION, p.position)
    parameters = step.parameters = ParameterList()
    p.advance()
    if p.kind == tok.RPAREN:
        step.signature = Signature([], p.language.standard >= 2023, False)
    elif p.kind == kw.VOID and p.peek() == tok.RPAREN:
        p.advance()
        step.signature = Signature([], True, False)
    elif (
        is_named
        and p.kind == tok.IDENTIFIER
        and not is_typedef_name(p.word)
        and p.peek() in (tok.COMMA, tok.RPAREN)
    ):
        step.signature = Signature([], False, False)
        parameters.identifiers.append(p.expect_identifier())
        while p.accept(tok.COMMA):
            if is_typedef_name(p.word):
                raise p.expected("')'")
            parameters.identifiers.append(p.expect_identifier())
    else:
        step.signature = _prototype(p, parameters)
    p.expect(tok.RPAREN)
    return step


def _prototype(p: Parser, parameters: ParameterList) -> Signature:
    scope = p.enter_scope()
    sizes = len(p.pending_sizes)
    p.descend()
    p.prototypes += 1
    is_variadic = False
    while True:
        if p.kind == tok.ELLIPSIS:
            if not parameters.symbols and p.language.standard < 2023:
                p.error(p.position, "ISO C requires a named argument before '...'")
            p.advance()
            is_variadic = True
            break
        parameters.symbols.append(_parameter(p, parameters))
        if p.kind == tok.SEMICOLON and (
            p.peek() == tok.RPAREN or specifiers.begins_specifiers(p.peek_word())
        ):
            p.extension(p.position, "ISO C forbids forward parameter declarations")
            for symbol in parameters.symbols:
                symbol.is_implicit = True
            parameters.symbols = []
        elif p.kind != tok.COMMA:
            break
        p.advance()
        if p.kind == tok.RPAREN and not parameters.symbols:
            break
    p.prototypes -= 1
    p.nesting -= 1
    parameters.bindings = p.bindings[scope:]
    parameters.sizes = p.take_sizes(sizes)
    p.leave_scope(scope)
    for binding in parameters.bindings:
        if isinstance(binding, TagBinding):
            name = quoted(binding.type)
            p.warn(
                "",
                binding.type.members.position,
                f"{name} declared inside parameter list will not be visible outside of this "
                "definition or declaration",
            )
        elif binding.symbol.is_implicit and binding.symbol.kind == nodes.PARAMETER:
            p.error(
                binding.symbol.position,
                f"parameter '{binding.symbol.name}' has just a forward declaration",
            )
    for symbol in parameters.symbols:
        if symbol.type.kind == ty.VOID and not symbol.name:
            if len(parameters.symbols) > 1 or is_variadic:
                raise CompileError(symbol.position, "'void' must be the only parameter")
            if symbol.type.qualifiers or symbol.is_register:
                p.error(symbol.position, "'void' as only parameter may not be qualified")
            parameters.symbols = []
    return Signature([symbol.type for symbol in parameters.symbols], True, is_variadic)


def _parameter(p: Parser, parameters: ParameterList) -> Symbol:
    leading = attribute_syntax.standard_attributes(p)
    specs = specifiers.declaration_specifiers(p)
    if specs.is_empty:
        if p.kind == tok.IDENTIFIER and binding_of(p.word) is None:
            report_unknown_type(p)
            raise CompileError(p.position, "")
        raise p.expected("declaration specifiers or '...'")
    specs.attributes = joined(leading, specs.attributes)
    parsed = declarator(p, specs.type, PARAMETER)
    parameters.has_star = parameters.has_star or parsed.has_star
    return declare_parameter(p, specs, parsed)


def declare_parameter(p: Parser, specs: Specifiers, parsed: Declarator) -> Symbol:
    type, position, word = parsed.type, parsed.position, parsed.word
    if (
        (specs.storage and specs.storage != kw.REGISTER)
        or specs.is_thread_local
        or specs.is_constexpr
        or specs.is_inferred
    ):
        p.error(position, f"storage class specified for parameter {parsed.describe()}")
    if specs.alignment >= 0:
        p.error(position, f"alignment specified for parameter {parsed.describe()}")
    if specs.is_inline or specs.is_noreturn:
        p.violation(
            "", position, f"parameter {parsed.describe()} declared with a function specifier"
        )
    if not specs.has_type:
        implicit_int(p, position, f"declaration of {parsed.describe()}")
    array: WrittenArray | None = None
    if type.kind == ty.ARRAY:
        array = WrittenArray(type, parsed.is_static_array, parsed.variable_bounds or [])
        type = qualified(p.types.pointer_to(type.base), parsed.array_qualifiers)
    elif type.kind == ty.FUNCTION:
        type = p.types.pointer_to(type)
    elif type.qualifiers & ty.ADDRESS_SPACES:
        p.error(position, f"address space specified for parameter {parsed.describe()}")
    attributes = joined(
        joined(specs.attributes, parsed.attributes), attribute_syntax.gnu_attributes(p)
    )
    if attributes is not None:
        attributes = suitable(p, attributes, "p", type, position)
        type = attributed_type(p, type, attributes)
    symbol = Symbol(nodes.PARAMETER, parsed.name, type, position)
    if word is not None:
        binding = binding_to_hide(word)
        if binding is None or binding.depth != p.depth:
            p.bind(word, symbol)
        elif binding.symbol.is_implicit and compatible(binding.type, type):
            symbol = binding.symbol
            symbol.is_implicit = False
        else:
            p.error(position, f"redefinition of parameter '{word.text}'")
    symbol.attributes = attributes
    symbol.written_array = array
    symbol.is_register = specs.storage == kw.REGISTER
    symbol.owner = p.function()
    return symbol


def _apply(p: Parser, result: Declarator, step: _Step, is_parameter: bool) -> None:
    type = result.type
    if type.derivations > MAX_DERIVATIONS:
        raise CompileError(step.position, f"type is derived more than {MAX_DERIVATIONS} times")
    if step.kind != ty.VOID:
        if result.parameters is not None and result.parameters.identifiers:
            p.violation(
                "", step.position, "parameter names (without types) in function declaration"
            )
        result.parameters = step.parameters
        result.is_plain = False
    if step.kind == ty.POINTER:
        type = specifiers.checked_qualified(
            p, p.types.pointer_to(type), step.qualifiers, step.position
        )
    elif step.kind == ty.ARRAY:
        if (step.qualifiers or step.is_static) and not is_parameter:
            p.error(result.position, "static or type qualifiers in non-parameter array declarator")
        result.array_qualifiers = step.qualifiers
        result.is_static_array = step.is_static
        type = _array(p, result, step)
        if type.length == ty.VARIABLE:
            result.variable_bounds = [step.length, *(result.variable_bounds or [])]
    elif step.signature is not None:
        if type.kind >= ty.ARRAY:
            what = "an array" if type.kind == ty.ARRAY else "a function"
            raise CompileError(
                result.position, f"{result.describe()} declared as function returning {what}"
            )
        if p.is_linting:
            check_function_declarator(p, type, step.signature, result.word, result.position)
        type = function_returning(_result_type(p, type), step.signature)
    result.type = type
    if step.attributes is not None:
        _apply_attributes(p, result, step.attributes)


def _result_type(p: Parser, type: Type) -> Type:
    """Since C11, only _Atomic qualifies one."""
    return type if p.language.standard < 2011 else qualified(type.bare, type.qualifiers & ty.ATOMIC)


def _apply_attributes(p: Parser, result: Declarator, attributes: list[Attribute]) -> None:
    """Inside a declarator, those that suit the type so far go to it, and the rest are passed on."""
    type = result.type
    for attribute in attributes:
        rule = attribute_rule(attribute.name)
        assert rule is not None
        is_for_type = attribute.name in ("aligned", "may_alias", "mode", "vector_size")
        if (
            is_for_type
            or attribute.is_standard
            or ("F" in rule.places and type.kind == ty.FUNCTION)
        ):
            type = attributed_typedef(p, type, specifiers.type_attributes(p, [attribute], type))
        else:
            result.attributes = joined(result.attributes, [attribute])
    result.type = type


def _array(p: Parser, result: Declarator, step: _Step) -> Type:
    element, position, node = result.type, result.position, step.length
    if not element.is_complete:
        if element.kind == ty.VOID or element.kind == ty.FUNCTION:
            plural = "voids" if element.kind == ty.VOID else "functions"
            raise CompileError(position, f"declaration of {result.describe()} as array of {plural}")
        raise CompileError(position, f"array type has incomplete element type {quoted(element)}")
    if element.size > 0 and element.size % element.alignment and element.is_user_aligned:
        raise CompileError(position, "alignment of array elements is greater than element size")
    if element.is_record and element.members.has_flexible_array:
        p.extension(position, "invalid use of structure with flexible array member")
    if step.is_star:
        if not p.prototypes:
            raise CompileError(position, "'[*]' not allowed in other than function prototype scope")
        result.has_star = True
        return array_of(element, ty.VARIABLE)
    if node is None:
        return array_of(element, ty.UNKNOWN)
    what = "unnamed array" if result.word is None else f"array {result.describe()}"
    if not node.type.is_integer:
        raise CompileError(position, f"size of {what} has non-integer type")
    length = fold_integer(node)
    if length is not None:
        if length < 0:
            raise CompileError(position, f"size of {what} is negative")
        if length * int(max(element.size, 1)) > p.types.largest_size:
            raise CompileError(position, f"size of {what} is too large")
        if length == 0:
            p.extension(position, f"ISO C forbids zero-size {what}")
        if p.depth == 0 and not is_strict_integer(node):
            p.violation("", position, f"variably modified {result.describe()} at file scope")
        elif node.flags & nodes.OVERFLOWED:
            p.extension(position, "overflow in constant expression")
    else:
        report_of_c99(p, "vla", position, f"ISO C90 forbids variable length {what}")
    type = array_of(element, ty.VARIABLE if length is None else length)
    if type.size == ty.VARIABLE:
        size_t = p.types.size_t
        count = convert(node, size_t)
        if length is None:
            count = Binary(size_t, position, tok.STAR, count, IntegerConstant(size_t, position, 1))
            count.flags |= nodes.ARRAY_LENGTH
            type.length_variable = type.bare.length_variable = computed_size(p, count)
            type.length_variable.is_length = True
            count = name_of(p, type.length_variable, position)
        size = operate(p, tok.STAR, size_t, count, size_of(p, element, position), position)
        type.size_variable = type.bare.size_variable = computed_size(p, size)
    return type
