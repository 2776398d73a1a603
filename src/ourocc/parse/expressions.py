"""The grammar of expressions."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.accessors import (
    address_of,
    alignment_of,
    complex_part,
    dereference,
    increment,
    logical_not,
    measured,
    member,
    pointed_member,
    subscript,
    unary,
)
from ourocc.check.calls import call
from ourocc.check.conversions import cast, condition, promote, require_integer, rvalue
from ourocc.check.excess import has_excess, passed_on, with_excess
from ourocc.check.labels import address_of_label
from ourocc.check.operators import (
    after,
    assignment,
    binary,
    conditional,
    logical,
    name_of,
    require_modifiable,
    saved,
    size_of,
    update,
)
from ourocc.context import keywords as kw
from ourocc.context.state import Parser, begins_type_name
from ourocc.parse import declarators, initialisers, primaries
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import precedence_of
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.constants import truth_of
from ourocc.tree.nodes import (
    AddressOf,
    Binary,
    Conversion,
    Expression,
    IntegerConstant,
    Member,
    Name,
)
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Type
from ourocc.warn import operators as operator_warnings
from ourocc.warn.sequencing import check_sequencing
from ourocc.warn.unused import check_discarded


def expression(p: Parser) -> Expression:
    node = assignment_expression(p)
    while p.kind == tok.COMMA:
        position = p.position
        p.advance()
        left = rvalue(p, node)
        check_discarded(p, left, True)
        right = rvalue(p, assignment_expression(p))
        node = passed_on(Binary(right.type.bare, position, tok.COMMA, left, right), right)
    return node


def full_expression(p: Parser) -> Expression:
    node = expression(p)
    if p.is_linting:
        check_sequencing(p, node)
    return node


def _operator_of_assignment(kind: i64) -> i64:
    if kind <= tok.SHIFT_RIGHT_ASSIGN:
        return kind - tok.STAR_ASSIGN + tok.STAR
    return kind - tok.AMPERSAND_ASSIGN + tok.AMPERSAND


def assignment_expression(p: Parser) -> Expression:
    target = conditional_expression(p)
    kind = p.kind
    if not tok.ASSIGN <= kind <= tok.BAR_ASSIGN:
        return target
    position = p.position
    p.advance()
    p.descend()
    value = assignment_expression(p)
    p.nesting -= 1
    if kind == tok.ASSIGN:
        return assignment(p, target, value, position)
    require_modifiable(p, target, "assignment", position)
    return update(p, _operator_of_assignment(kind), target, value, position)


def integer_constant(p: Parser, what: str) -> int:
    return require_integer(p, rvalue(p, conditional_expression(p)), what)


def conditional_expression(p: Parser) -> Expression:
    first = _cast_expression(p)
    if tok.STAR <= p.kind <= tok.OR_OR:
        first = _binary_expression(p, first, 1)
    if p.kind != tok.QUESTION:
        return first
    position = p.position
    p.advance()
    p.descend()
    start = p.index
    test = condition(p, first)
    is_true = truth_of(test) if isinstance(test, IntegerConstant) else None
    setup: list[Expression] = []
    if p.kind == tok.COLON:
        p.extension(position, "ISO C forbids omitting the middle term of a '?:' expression")
        if p.is_linting:
            operator_warnings.check_omitted_operand(p, test, position)
        test = then = saved(p, promote(p, test), setup)
        if has_excess(p, first.type):
            then = with_excess(test, first.type.bare)
    else:
        p.unevaluated += is_true is False
        then = expression(p)
        p.unevaluated -= is_true is False
    colon = p.position
    p.expect(tok.COLON)
    p.unevaluated += is_true is True
    otherwise = conditional_expression(p)
    p.unevaluated -= is_true is True
    p.nesting -= 1
    if p.is_linting and p.diagnostics.is_enabled("duplicated-branches"):
        from ourocc.warn.duplicates import check_choices

        check_choices(p, then, otherwise, start, colon)
    return after(setup, conditional(p, test, then, otherwise, colon))


def _binary_expression(p: Parser, left: Expression, least: i64) -> Expression:
    while True:
        operator = p.kind
        precedence = precedence_of(operator)
        if precedence < least:
            return left
        position = p.position
        p.advance()
        is_skipped = False
        if operator >= tok.AND_AND:
            left = condition(p, left)
            if isinstance(left, IntegerConstant):
                is_skipped = (left.value != 0) == (operator == tok.OR_OR)
        p.unevaluated += is_skipped
        right = _cast_expression(p)
        if precedence_of(p.kind) > precedence:
            right = _binary_expression(p, right, precedence + 1)
        if operator >= tok.AND_AND:
            right = condition(p, right)
        p.unevaluated -= is_skipped
        if p.is_linting:
            operator_warnings.check_operands(p, operator, left, right, position)
        if operator >= tok.AND_AND:
            result = logical(p, operator, left, right, position)
        else:
            result = binary(p, operator, left, right, position)
        if p.is_linting and isinstance(result, IntegerConstant):
            result.origin = Binary(result.type, position, operator, left, right)
        left = result


def _opens_type_name(p: Parser) -> bool:
    if p.kind != tok.LPAREN:
        return False
    word = p.peek_word()
    if word.terminal in (kw.STATIC, kw.REGISTER, kw.CONSTEXPR, kw.THREAD_LOCAL):
        return p.language.standard >= 2023
    return begins_type_name(word)


def _cast_expression(p: Parser) -> Expression:
    if p.kind >= tok.IDENTIFIER and p.kind <= tok.STRING:
        return postfix_operators(p, primaries.primary(p))
    p.descend()
    if _opens_type_name(p):
        position = p.position
        p.advance()
        name = declarators.type_name(p, True)
        p.expect(tok.RPAREN)
        if p.kind == tok.LBRACE:
            node = postfix_operators(p, initialisers.compound_literal(p, name, position))
        else:
            declarators.require_plain_type_name(name)
            node = after(name.sizes, cast(p, _cast_expression(p), name.type, position))
    else:
        node = _unary_expression(p)
    p.nesting -= 1
    return node


def _unary_expression(p: Parser) -> Expression:
    kind = p.kind
    position = p.position
    if kind == kw.SIZEOF or kind == kw.ALIGNOF or kind == kw.GNU_ALIGNOF or kind == kw.COUNTOF:
        return _measurement(p)
    if kind == kw.EXTENSION:
        was_pedantic = p.is_pedantic
        p.is_pedantic = False
        p.advance()
        node = _cast_expression(p)
        p.is_pedantic = was_pedantic
        return node
    if kind == tok.AND_AND:
        p.advance()
        return address_of_label(p, p.expect_identifier(), position)
    is_prefix = tok.INCREMENT <= kind <= tok.STAR or kind == tok.PLUS or kind == tok.MINUS
    if not (is_prefix or kind == tok.AMPERSAND or kind == kw.REAL or kind == kw.IMAG):
        return postfix_operators(p, primaries.primary(p))
    p.advance()
    operand = _cast_expression(p)
    if kind == tok.STAR:
        return dereference(p, operand, position)
    if kind == tok.AMPERSAND:
        return address_of(p, operand, position)
    if kind == tok.BANG:
        return logical_not(p, operand, position)
    if kind <= tok.DECREMENT:
        return increment(p, kind, operand, position)
    if kind == kw.REAL or kind == kw.IMAG:
        return complex_part(
            p, nodes.REAL_PART if kind == kw.REAL else nodes.IMAGINARY_PART, operand, position
        )
    return unary(p, kind, operand, position)


def _measurement(p: Parser) -> Expression:
    """`sizeof`, `_Alignof` or `_Countof`."""
    kind, spelling, position = p.kind, p.word.text, p.position
    if kind == kw.ALIGNOF:
        p.extension(position, f"ISO C99 does not support '{spelling}'", 2011)
    p.advance()
    p.unevaluated += 1
    operand: Expression | None = None
    setup: list[Expression] = []
    if _opens_type_name(p):
        p.advance()
        name = declarators.type_name(p, True)
        p.expect(tok.RPAREN)
        type, setup = name.type, name.sizes
        if p.kind == tok.LBRACE:
            operand = postfix_operators(p, initialisers.compound_literal(p, name, position))
        else:
            declarators.require_plain_type_name(name)
    else:
        operand = _cast_expression(p)
    p.unevaluated -= 1
    if kind == kw.COUNTOF:
        if operand is not None:
            type = operand.type
            setup = [AddressOf(p.types.pointer_to(type), position, operand)]
        return _length_of(p, type, setup, position)
    if operand is not None:
        type = operand.type
        if isinstance(operand, Member) and operand.field.is_bit_field:
            raise CompileError(position, f"'{spelling}' applied to a bit-field")
        if kind == kw.ALIGNOF:
            p.extension(position, f"ISO C does not allow '{spelling} (expression)'")
        if kind != kw.SIZEOF:
            if not isinstance(operand, Name) and not isinstance(operand, Member):
                measured(p, type, spelling, position)
            return IntegerConstant(p.types.size_t, position, alignment_of(p, operand))
        operator_warnings.check_sizeof(p, operand, position)
        if type.size == ty.VARIABLE:
            setup = [AddressOf(p.types.pointer_to(type), position, operand)]
    measured(p, type, spelling, position)
    if kind == kw.SIZEOF:
        size = size_of(p, type, position)
        if not isinstance(size, IntegerConstant):
            return after(setup, Conversion(size.type, position, size))
        if p.is_linting:
            size.flags |= nodes.MEASUREMENT
            size.origin = operand or Expression(type, position)
        return size
    alignment = type.alignment if kind == kw.ALIGNOF else p.types.preferred_alignment(type)
    return IntegerConstant(p.types.size_t, position, alignment)


def _length_of(p: Parser, type: Type, setup: list[Expression], position: i64) -> Expression:
    p.extension(position, "ISO C does not support '_Countof' before C2Y", 2026)
    if type.kind != ty.ARRAY:
        raise CompileError(position, f"invalid application of '_Countof' to type {quoted(type)}")
    measured(p, type, "_Countof", position)
    if type.length_variable is None:
        return IntegerConstant(p.types.size_t, position, max(type.length, 0))
    length = name_of(p, type.length_variable, position)
    return after(setup, Conversion(length.type, position, length))


def postfix_operators(p: Parser, node: Expression) -> Expression:
    while p.kind <= tok.DECREMENT:
        kind = p.kind
        position = p.position
        if kind == tok.ARROW or kind == tok.DOT:
            p.advance()
            name = p.expect_identifier().text
            node = (
                pointed_member(p, node, name, position)
                if kind == tok.ARROW
                else member(p, node, name, position)
            )
        elif kind == tok.LPAREN:
            node = call(p, node, arguments(p), node.position)
        elif kind == tok.LBRACKET:
            p.advance()
            p.descend()
            index = expression(p)
            p.nesting -= 1
            p.expect(tok.RBRACKET)
            node = subscript(p, node, index, position)
        elif kind >= tok.INCREMENT:
            p.advance()
            node = step = increment(p, kind, node, position)
            step.is_postfix = True
        else:
            break
    return node


def arguments(p: Parser) -> list[Expression]:
    """A parenthesised list."""
    p.expect(tok.LPAREN)
    p.descend()
    nodes: list[Expression] = []
    if p.kind != tok.RPAREN:
        nodes.append(assignment_expression(p))
        while p.accept(tok.COMMA):
            nodes.append(assignment_expression(p))
    p.nesting -= 1
    p.expect(tok.RPAREN)
    return nodes
