"""Struct and union specifiers."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.check.attribute_rules import (
    attributed_type,
    check_member_alignment,
    make_transparent,
    requested_alignment,
    suitable,
)
from ourocc.check.record_layout import lay_out
from ourocc.check.tags import begin_definition, end_definition, tagged_type
from ourocc.context import keywords as kw
from ourocc.context.state import Parser
from ourocc.context.syntax import Declarator, Specifiers
from ourocc.parse import attribute_syntax, declarations, declarators, expressions, specifiers
from ourocc.parse.recovery import Checkpoint, recover
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Word
from ourocc.tree import types as ty
from ourocc.tree.counted_arrays import counter_name, find_field
from ourocc.tree.nodes import find_attribute, joined, value_of_enumerator
from ourocc.tree.spelling import quoted, tag_keyword
from ourocc.tree.types import (
    MAX_DERIVATIONS,
    Field,
    Tag,
    Type,
    innermost_element,
    qualified,
    wrap_to_width,
)
from ourocc.warn.byte_order import check_union
from ourocc.warn.packing import check_packed_members


def record_specifier(p: Parser, specs: Specifiers) -> Type:
    kind = ty.STRUCT if p.kind == kw.STRUCT else ty.UNION
    position = p.position
    is_first = position == specs.position
    p.advance()
    attributes = attribute_syntax.any_attributes(p)
    word: Word | None = None
    if p.kind == tok.IDENTIFIER:
        word, position = p.word, p.position
        p.advance()
    if p.kind != tok.LBRACE:
        if word is None:
            raise p.expected("'{'")
        return tagged_type(
            p, kind, word, position, is_first and p.kind == tok.SEMICOLON and not p.records
        )
    specs.defines_tag = True
    type = begin_definition(p, kind, word, position)
    tag = type.members
    p.advance()
    p.descend()
    p.records += 1
    while p.kind != tok.RBRACE:
        checkpoint = Checkpoint(p)
        try:
            _member_declaration(p, tag)
        except CompileError as error:
            recover(p, checkpoint, error, tok.RBRACE)
    p.records -= 1
    p.nesting -= 1
    packing, is_big_endian, end = p.pragmas.packing, p.pragmas.is_big_endian, p.position
    p.advance()
    tag.attributes = suitable(p, joined(attributes, attribute_syntax.gnu_attributes(p)), "r", type)
    order = find_attribute(tag.attributes, "scalar_storage_order")
    tag.is_big_endian = is_big_endian if order is None else order.text(0) == "big-endian"
    _check_members(p, type)
    lay_out(p, type, packing)
    for field in tag.fields:
        if field.attributes is not None and counter_name(field):
            _check_counter(p, field, word is None and p.records > 0)
    if p.checks_member_alignment:
        check_member_alignment(p, type)
    if kind == ty.UNION:
        check_union(p, type)
    if tag.attributes is not None:
        if kind == ty.UNION and find_attribute(tag.attributes, "designated_init") is not None:
            p.error(specs.position, "'designated_init' attribute is only valid on 'struct' type")
        if p.is_linting and find_attribute(tag.attributes, "packed") is not None:
            check_packed_members(p, type, end)
        type.may_alias = find_attribute(tag.attributes, "may_alias") is not None
        if find_attribute(tag.attributes, "transparent_union") is not None:
            make_transparent(p, type, position)
    end_definition(p, type)
    return type


def _member_declaration(p: Parser, tag: Tag) -> None:
    if p.kind == tok.SEMICOLON:
        p.extension(p.position, "extra semicolon in struct or union specified")
        p.advance()
        return
    was_pedantic = p.is_pedantic
    while p.accept(kw.EXTENSION):
        p.is_pedantic = False
    if p.kind == kw.STATIC_ASSERT:
        declarations.static_assertion(p)
    else:
        leading = attribute_syntax.standard_attributes(p)
        specs = specifiers.declaration_specifiers(p)
        specs.attributes = joined(leading, specs.attributes)
        if specs.is_empty:
            raise p.expected("specifier-qualifier-list")
        if (
            specs.storage
            or specs.is_thread_local
            or specs.is_inline
            or specs.is_noreturn
            or specs.is_constexpr
            or specs.is_inferred
        ):
            raise CompileError(specs.position, "storage class or function specifier on a member")
        if p.kind == tok.SEMICOLON or p.kind == tok.RBRACE:
            _anonymous_member(p, tag, specs)
        else:
            _member(p, tag, specs)
            while p.accept(tok.COMMA):
                _member(p, tag, specs)
        if p.kind == tok.RBRACE:
            p.violation("", p.position, "no semicolon at end of struct or union")
        else:
            p.expect(tok.SEMICOLON)
    p.is_pedantic = was_pedantic


def _anonymous_member(p: Parser, tag: Tag, specs: Specifiers) -> None:
    type = specs.type
    is_anonymous = specs.defines_tag and type.is_untagged_record
    if not is_anonymous and not (p.language.ms_extensions and type.is_record and type.is_complete):
        p.violation("", p.position, "declaration does not declare anything")
        return
    p.extension(p.position, "ISO C99 doesn't support unnamed structs/unions", 2011)
    field = Field("", type, specs.position)
    field.alignment = max(specs.alignment, 0)
    for name in type.members.by_name:
        _add_name(p, tag, name, field)
    if p.language.plan9_extensions and type.typedef is not None:
        tag.by_name.setdefault(type.typedef.name, field)
    tag.fields.append(field)


def _add_name(p: Parser, tag: Tag, name: str, field: Field) -> None:
    if name in tag.by_name:
        position = field.position if field.name else field.type.members.by_name[name].position
        p.error(position, f"duplicate member '{name}'")
    tag.by_name[name] = field


def _member(p: Parser, tag: Tag, specs: Specifiers) -> None:
    attributes = joined(specs.attributes, attribute_syntax.gnu_attributes(p))
    if p.kind == tok.COLON:
        parsed = Declarator(specs.type, p.position)
    else:
        parsed = declarators.declarator(p, specs.type, declarators.NAMED)
    width = expressions.integer_constant(p, "bit-field width") if p.accept(tok.COLON) else None
    attributes = joined(joined(attributes, parsed.attributes), attribute_syntax.gnu_attributes(p))
    field = Field(parsed.name, parsed.type, parsed.position)
    if attributes is not None:
        attributes = field.attributes = suitable(p, attributes, "m", field.type, field.position)
        field.type = attributed_type(p, field.type, attributes)
        field.alignment = requested_alignment(p, attributes)
        field.is_packed = find_attribute(attributes, "packed") is not None
    type, position = field.type, field.position
    if not specs.has_type:
        declarators.implicit_int(p, position, f"declaration of {parsed.describe()}")
    if type.kind == ty.FUNCTION:
        raise CompileError(position, f"field '{field.name}' declared as a function")
    if not type.is_complete and type.kind != ty.ARRAY:
        raise CompileError(position, f"field '{field.name}' has incomplete type")
    if type.qualifiers & ty.ADDRESS_SPACES:
        p.error(position, f"address space specified for structure field '{field.name}'")
    if type.is_variably_modified:
        if p.depth == 0:
            raise CompileError(position, f"variably modified '{field.name}' at file scope")
        p.extension(
            position, "a member of a structure or union cannot have a variably modified type"
        )
    if specs.alignment >= 0:
        if width is not None:
            p.error(position, f"alignment specified for bit-field '{field.name}'")
        elif 0 < specs.alignment < type.alignment:
            p.error(position, f"'_Alignas' specifiers cannot reduce alignment of '{field.name}'")
        field.alignment = max(field.alignment, specs.alignment)
    if width is not None:
        field.width = _checked_width(p, field, width)
        if not p.language.signed_bit_fields and not specs.is_signed and type.kind == ty.INTEGER:
            field.type = qualified(p.types.with_sign(type, True), type.qualifiers)
    if field.name:
        _add_name(p, tag, field.name, field)
    tag.fields.append(field)


def _checked_width(p: Parser, field: Field, width: int) -> i64:
    type, position = field.type, field.position
    if not type.is_integer or type.qualifiers & ty.ATOMIC:
        problem = "bit-field '{}' has invalid type"
    elif width < 0:
        problem = "negative width in bit-field '{}'"
    elif width == 0 and field.name:
        problem = "zero width for bit-field '{}'"
    elif width > int(type.width):
        problem = "width of '{}' exceeds its type"
    else:
        if type.kind != ty.BOOL and (type.rank != ty.INT_RANK or type.kind == ty.ENUM):
            p.extension(position, f"type of bit-field '{field.name}' is a GCC extension", 1999)
        if type.kind == ty.ENUM and width and type.is_complete:
            values = [value_of_enumerator(each) for each in type.members.enumerators]
            if any([wrap_to_width(value, width, type.is_unsigned) != value for value in values]):
                p.warn("", position, f"'{field.name}' is narrower than values of its type")
        return width
    raise CompileError(position, problem.format(field.name or "<anonymous>"))


def _check_counter(p: Parser, array: Field, may_be_anonymous: bool) -> None:
    name = counter_name(array)
    found = find_field(array.record, name)
    if array.type.kind != ty.ARRAY or array.type.is_complete:
        p.error(array.position, "'counted_by' is only supported on a flexible array member")
    elif found is None and not may_be_anonymous:
        p.error(array.position, f"'{name}' in 'counted_by' is not a member of the same struct")
    elif found is not None and (not found[0].type.is_integer or found[0].is_bit_field):
        p.error(array.position, f"'{name}' in 'counted_by' must be an integer, and no bit-field")


def _check_members(p: Parser, type: Type) -> None:
    tag = type.members
    if not tag.by_name:
        p.extension(tag.position, f"{tag_keyword(type.kind)} has no named members")
    for index, field in enumerate(tag.fields):
        field.index = index
        field.record = type
        element = innermost_element(field.type)
        if field.type.kind == ty.ARRAY and not field.type.is_complete:
            p.extension(field.position, "ISO C90 does not support flexible array members", 1999)
            tag.has_flexible_array = True
            if type.kind == ty.UNION:
                p.error(field.position, "flexible array member in union")
            elif index + 1 < len(tag.fields):
                p.error(field.position, "flexible array member not at end of struct")
            elif all(other.is_bit_field and not other.name for other in tag.fields[:index]):
                p.error(field.position, "flexible array member in a struct with no named members")
        if tag.is_big_endian and (element.width == 80 or element.qualifiers & ty.ATOMIC):
            p.error(
                field.position, f"a big-endian member of type {quoted(element)} is not supported"
            )
        if element.qualifiers & ty.CONST:
            tag.has_const_member = True
        if element.qualifiers & ty.VOLATILE:
            tag.has_volatile_member = True
        if element.is_variably_modified:
            type.is_variably_modified = True
        if element.is_record:
            inner = element.members
            tag.has_const_member = tag.has_const_member or inner.has_const_member
            tag.has_volatile_member = tag.has_volatile_member or inner.has_volatile_member
            tag.nesting = max(tag.nesting, inner.nesting + field.type.derivations + 1)
            if inner.has_flexible_array and type.kind == ty.UNION:
                tag.has_flexible_array = True
            elif inner.has_flexible_array:
                p.extension(field.position, "invalid use of structure with flexible array member")
    if tag.nesting > MAX_DERIVATIONS:
        raise CompileError(tag.position, f"members are nested more than {MAX_DERIVATIONS} deep")
