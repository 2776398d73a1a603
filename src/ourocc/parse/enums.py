"""Enumerations."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.attribute_rules import requested_alignment, suitable, type_of_mode
from ourocc.check.conversions import require_integer, rvalue
from ourocc.check.linkage import declare_unlinked
from ourocc.check.tags import begin_definition, end_definition, tagged_type
from ourocc.context.state import Parser, begins_type_name
from ourocc.context.syntax import Specifiers
from ourocc.parse import attribute_syntax, expressions, specifiers
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import (
    Attribute,
    IntegerConstant,
    Symbol,
    find_attribute,
    joined,
    value_of_enumerator,
)
from ourocc.tree.promotions import promoted_type
from ourocc.tree.types import Type, fits, wrap


def enum_specifier(p: Parser, specs: Specifiers) -> Type:
    position = p.position
    p.advance()
    attributes = attribute_syntax.any_attributes(p)
    word: Word | None = None
    if p.kind == tok.IDENTIFIER:
        word, position = p.word, p.position
        p.advance()
    fixed: Type | None = None
    if p.kind == tok.COLON and begins_type_name(p.peek_word()):
        p.extension(
            p.position, "ISO C does not support specifying 'enum' underlying types before C23", 2023
        )
        p.advance()
        fixed = specifiers.declaration_specifiers(p).type.plain
        if fixed.kind not in (ty.BOOL, ty.INTEGER) or fixed.rank == ty.BIT_PRECISE_RANK:
            raise CompileError(position, "invalid 'enum' underlying type")
    if p.kind != tok.LBRACE:
        if word is None or (fixed is not None and p.kind != tok.SEMICOLON):
            raise p.expected("'{'")
        type = tagged_type(p, ty.ENUM, word, position, fixed is not None)
        _fix_type(p, type, fixed, position)
        if not type.is_complete:
            p.extension(position, "ISO C forbids forward references to 'enum' types")
        return type
    specs.defines_tag = True
    type = begin_definition(p, ty.ENUM, word, position)
    if fixed is None and type.members.has_fixed_type:
        p.error(position, "'enum' declared with but defined without fixed underlying type")
    _fix_type(p, type, fixed, position)
    p.advance()
    _enumerators(p, type)
    attributes = suitable(p, joined(attributes, attribute_syntax.gnu_attributes(p)), "r", type)
    type.members.attributes = attributes
    if not type.members.has_fixed_type:
        _choose_type(p, type, attributes)
    end_definition(p, type)
    return type


def _fix_type(p: Parser, type: Type, fixed: Type | None, position: i64) -> None:
    if fixed is not None:
        if type.is_complete and (type.base is not fixed or not type.members.has_fixed_type):
            p.error(position, "'enum' underlying type incompatible with previous declaration")
        type.members.has_fixed_type = True
        _represent_as(type, fixed)


def _represent_as(type: Type, underlying: Type) -> None:
    type.base = underlying
    type.size = underlying.size
    type.alignment = underlying.alignment
    type.width = underlying.width
    type.rank = underlying.rank
    type.is_unsigned = underlying.is_unsigned


def _enumerators(p: Parser, type: Type) -> None:
    tag = type.members
    value, value_type = -1, p.types.integer
    if p.kind == tok.RBRACE:
        p.error(p.position, "empty enum is invalid")
    while p.kind != tok.RBRACE:
        position = p.position
        word = p.expect_identifier()
        attributes = suitable(p, attribute_syntax.any_attributes(p), "e", type)
        if p.accept(tok.ASSIGN):
            node = rvalue(p, expressions.conditional_expression(p))
            value = require_integer(p, node, f"enumerator value for '{word.text}'")
            value_type = promoted_type(p.types, node.type)
        else:
            value += 1
            if not tag.has_fixed_type and not fits(value, value_type):
                if p.language.standard < 2023 or value_type.size >= 8:
                    p.error(position, "overflow in enumeration values")
                value_type = p.types.integer_of_size(8, value_type.is_unsigned)
        if tag.has_fixed_type:
            value_type = type
            if not fits(value, type):
                p.error(position, "enumerator value outside the range of underlying type")
        elif fits(value, p.types.integer):
            value_type = p.types.integer
        else:
            p.extension(position, "ISO C restricts enumerator values to range of 'int'", 2023)
        symbol = Symbol(nodes.ENUMERATOR, word.text, value_type, position)
        symbol.constant = IntegerConstant(value_type, position, value)
        symbol.attributes = attributes
        symbol.aliased_type = type
        if tag.earlier is None:
            declare_unlinked(p, word, symbol)
        tag.enumerators.append(symbol)
        if p.kind != tok.RBRACE:
            if not p.accept(tok.COMMA):
                raise p.expected("',' or '}'")
            if p.kind == tok.RBRACE:
                p.extension(position, "comma at end of enumerator list", 1999)
    p.advance()


def _choose_type(p: Parser, type: Type, attributes: list[Attribute] | None) -> None:
    """The least type that holds every value; no less than int, unless it is packed."""
    enumerators = type.members.enumerators
    values = [value_of_enumerator(symbol) for symbol in enumerators] or [0]
    low, high = min(values), max(values)
    width = (
        high.bit_length() if low >= 0 else max((~low).bit_length(), max(high, 0).bit_length()) + 1
    )
    if width > 64:
        p.violation("", type.members.position, "enumeration values exceed range of largest integer")
    is_packed = p.language.short_enums or find_attribute(attributes, "packed") is not None
    underlying = p.types.integer_holding(min(width if is_packed else max(width, 32), 64), low >= 0)
    mode = find_attribute(attributes, "mode")
    if mode is not None:
        underlying = type_of_mode(p, underlying, mode)
        if underlying.width < width or not underlying.is_integer:
            raise CompileError(mode.position, "specified mode too small for enumerated values")
    _represent_as(type, underlying)
    alignment = requested_alignment(p, attributes)
    if alignment > type.alignment:
        type.alignment = alignment
    all_fit_int = fits(low, p.types.integer) and fits(high, p.types.integer)
    for symbol in enumerators:
        value = value_of_enumerator(symbol)
        if not all_fit_int and (p.language.standard >= 2023 or not fits(value, p.types.integer)):
            symbol.type = type
            symbol.constant = IntegerConstant(type, symbol.position, wrap(value, type))
