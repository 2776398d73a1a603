"""Declaration specifiers."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import WIDEST_BIT_INT
from ourocc.check.accessors import measured
from ourocc.check.attribute_rules import attributed_typedef, checked_alignment, suitable
from ourocc.context import keywords as kw
from ourocc.context.state import Parser, begins_type_name, binding_of, is_typedef_name
from ourocc.context.syntax import Specifiers
from ourocc.parse import attribute_syntax, declarators, enums, expressions, records
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.attribute_table import without_underscores
from ourocc.tree.nodes import Attribute, Member, Symbol, find_attribute, joined
from ourocc.tree.spelling import spell_qualifiers
from ourocc.tree.types import Type, innermost_element, qualified
from ourocc.warn import lint
from ourocc.warn.spelling import has_macro_tokens
from ourocc.warn.suggestions import report_unknown_type


def qualifier_of(kind: i64) -> i64:
    """The keywords from CONST to SEG_GS are in the order of the qualifiers' bits."""
    return 1 << (kind - kw.CONST) if kw.CONST <= kind <= kw.SEG_GS else 0


def begins_specifiers(word: Word) -> bool:
    return kw.TYPEDEF <= word.terminal <= kw.REFUSED_TYPE or is_typedef_name(word)


def begins_declaration(p: Parser) -> bool:
    if p.kind == tok.IDENTIFIER:
        return is_typedef_name(p.word) or _is_unknown_type_name(p, False)
    return kw.TYPEDEF <= p.kind <= kw.REFUSED_TYPE or p.kind == kw.STATIC_ASSERT


def _is_unknown_type_name(p: Parser, is_sure: bool) -> bool:
    """An undeclared name that can only be meant as a type."""
    if binding_of(p.word) is not None:
        return False
    following = p.peek()
    return (
        following == tok.IDENTIFIER or following == tok.STAR or (is_sure and following == kw.CONST)
    )


def declaration_specifiers(p: Parser) -> Specifiers:
    result = Specifiers(p.types.integer, p.position)
    base: Type | None = None  # whatever `short`, `long`, a sign and `_Complex` may modify
    is_named = False  # by a typedef, a tag or `typeof`, which take no modifier
    named: Symbol | None = None  # the typedef
    qualifiers: i64 = 0
    sign: i64 = 0
    longs: i64 = 0  # -1 for short
    is_complex = False
    start = p.index
    while True:
        kind = p.kind
        position = p.position
        if kind == tok.IDENTIFIER:
            if base is not None or sign or longs or is_complex or result.is_inferred:
                break
            base = _typedef_name(p)
            if base is None:
                break
            is_named = True
            named = base.typedef
        elif kind < kw.TYPEDEF or kind > kw.REFUSED_TYPE:
            break
        elif kind <= kw.NORETURN:
            if base is not None or qualifiers or sign or longs:
                p.warn(
                    "old-style-declaration",
                    position,
                    f"'{p.word.text}' is not at beginning of declaration",
                )
            _storage_class(p, result)
        elif kind == kw.ATTRIBUTE:
            result.attributes = joined(result.attributes, attribute_syntax.gnu_attributes(p))
        elif kind == kw.ALIGNAS:
            result.alignment = max(result.alignment, _alignment_specifier(p))
        elif kind <= kw.SEG_GS and not (kind == kw.ATOMIC and p.peek() == tok.LPAREN):
            qualifiers = add_qualifier(p, qualifiers)
        elif kw.SHORT <= kind <= kw.COMPLEX:
            if kind == kw.COMPLEX:
                is_valid = not is_complex
                is_complex = True
                p.extension(position, "ISO C90 does not support complex types", 1999)
            elif kind == kw.SHORT or kind == kw.LONG:
                is_valid = longs == 0 or (kind == kw.LONG and longs == 1)
                longs = -1 if kind == kw.SHORT else min(longs + 1, 2)
            else:
                is_valid = not sign
                sign = kind
            if not is_valid:
                p.error(
                    position, f"duplicate or conflicting '{p.word.text}' in declaration specifiers"
                )
            p.advance()
        else:
            if base is not None:
                if result.defines_tag:
                    raise p.expected("';', identifier or '('")
                p.error(position, "two or more data types in declaration specifiers")
            is_named = kind >= kw.STRUCT or kind == kw.ATOMIC or kind == kw.AUTO_TYPE
            base = _type_specifier(p, result)
    result.is_empty = p.index == start
    result.is_signed = sign == kw.SIGNED or (
        is_named and base is not None and _is_explicitly_signed(base)
    )
    if base is not None and base.qualifiers & qualifiers & (ty.CONST | ty.VOLATILE):
        p.extension(
            result.position, f"duplicate '{spell_qualifiers(base.qualifiers & qualifiers)}'", 1999
        )
    if named is not None and named.attributes is not None:
        if not _is_retired_too(p, result, named):
            lint.check_deprecated(p, named.name, named.attributes, result.position)
    result.has_type = base is not None or sign != 0 or longs != 0 or is_complex
    if sign or longs or is_complex:
        if is_named:
            raise CompileError(result.position, "two or more data types in declaration specifiers")
        base = _modified(p, base, sign, longs, is_complex, result.position)
    if base is None and result.storage == kw.AUTO and p.language.standard >= 2023:
        result.storage = 0
        result.is_inferred = result.has_type = True
    result.type = checked_qualified(p, base or result.type, qualifiers, result.position)
    if p.kind == tok.LBRACKET and result.has_type:
        trailing = attribute_syntax.standard_attributes(p)
        result.type = attributed_typedef(p, result.type, type_attributes(p, trailing, result.type))
    return result


def _is_retired_too(p: Parser, result: Specifiers, named: Symbol) -> bool:
    """Whether the declaration is itself deprecated or unavailable, and so may use what is."""
    names = [attribute.name for attribute in result.attributes or []]
    if find_attribute(named.attributes, "deprecated") or find_attribute(
        named.attributes, "unavailable"
    ):
        distance: i64 = 0
        while distance < 200 and p.peek(distance) not in (tok.SEMICOLON, tok.LBRACE, tok.END):
            names.append(without_underscores(p.peek_word(distance).text))
            distance += 1
    return "deprecated" in names or "unavailable" in names


def _is_explicitly_signed(type: Type) -> bool:
    return type.typedef is None or type.typedef.is_signed


def type_attributes(
    p: Parser, attributes: list[Attribute] | None, type: Type
) -> list[Attribute] | None:
    """Those of `[[attributes]]` that can belong to a type rather than to a declaration."""
    for attribute in attributes or []:
        if attribute.is_standard and attribute.name not in ("reproducible", "unsequenced"):
            p.violation("attributes", attribute.position, f"'{attribute.name}' attribute ignored")
            return None
    return suitable(p, attributes, "t", type)


def add_qualifier(p: Parser, qualifiers: i64) -> i64:
    qualifier = qualifier_of(p.kind)
    if qualifiers & qualifier:
        p.extension(p.position, f"duplicate '{p.word.text}'", 1999)
        if not has_macro_tokens(p, max(p.index - 3, 0), p.index + 1):
            p.warn(
                "duplicate-decl-specifier",
                p.position,
                f"duplicate '{p.word.text}' declaration specifier",
            )
    if qualifier == ty.ATOMIC:
        p.extension(p.position, "ISO C99 does not support the '_Atomic' qualifier", 2011)
    p.advance()
    return qualifiers | qualifier


def checked_qualified(p: Parser, type: Type, qualifiers: i64, position: i64) -> Type:
    if not qualifiers:
        return type
    if qualifiers & ty.RESTRICT:
        element = innermost_element(type)
        if element.kind != ty.POINTER or element.base.kind == ty.FUNCTION:
            p.error(position, "invalid use of 'restrict'")
    if qualifiers & ty.ATOMIC and type.kind >= ty.ARRAY:
        raise CompileError(
            position, f"'_Atomic'-qualified {'array' if type.kind == ty.ARRAY else 'function'} type"
        )
    if (qualifiers | type.qualifiers) & ty.ADDRESS_SPACES == ty.ADDRESS_SPACES:
        raise CompileError(position, "incompatible address space qualifiers")
    if type.kind == ty.FUNCTION:
        p.extension(position, "ISO C forbids qualified function types")
        return type
    return qualified(type, qualifiers)


def _typedef_name(p: Parser) -> Type | None:
    binding = binding_of(p.word)
    if binding is None:
        if not _is_unknown_type_name(p, True):
            return None
        report_unknown_type(p)
        p.advance()
        return p.types.integer
    symbol = binding.symbol
    if symbol.kind != nodes.TYPEDEF:
        return None
    symbol.is_used = True
    p.advance()
    return binding.type


def _storage_class(p: Parser, result: Specifiers) -> None:
    kind, position, text = p.kind, p.position, p.word.text
    p.advance()
    if kind == kw.INLINE:
        result.is_inline = True
    elif kind == kw.NORETURN:
        p.extension(position, "ISO C99 does not support '_Noreturn'", 2011)
        result.is_noreturn = True
    elif kind == kw.CONSTEXPR:
        result.is_constexpr = True
    elif kind == kw.THREAD_LOCAL:
        if result.is_thread_local:
            p.error(position, f"duplicate '{text}'")
        if text == "__thread" and p.kind in (kw.STATIC, kw.EXTERN):
            p.error(position, f"'__thread' before '{p.word.text}'")
        if text == "_Thread_local":
            p.extension(position, "ISO C99 does not support '_Thread_local'", 2011)
        result.is_thread_local = True
    elif not result.storage:
        result.storage = kind
    elif result.storage == kind:
        p.error(position, f"duplicate '{text}'")
    elif (
        p.language.standard >= 2023
        and kw.AUTO in (kind, result.storage)
        and kw.TYPEDEF not in (kind, result.storage)
    ):
        result.storage += kind - kw.AUTO
        result.is_inferred = True
    else:
        p.error(position, "multiple storage classes in declaration specifiers")
    if result.is_thread_local and result.storage in (kw.TYPEDEF, kw.REGISTER):
        raise CompileError(position, "thread-local storage used with another storage class")
    if result.is_constexpr and (
        result.is_thread_local or result.storage in (kw.TYPEDEF, kw.EXTERN)
    ):
        raise CompileError(position, "'constexpr' used with another storage class")


def _alignment_specifier(p: Parser) -> i64:
    position = p.position
    p.extension(position, "ISO C99 does not support '_Alignas'", 2011)
    p.advance()
    p.expect(tok.LPAREN)
    if begins_type_name(p.word):
        type = declarators.type_name(p).type
        measured(p, type, "_Alignof", position)
        alignment = type.alignment
    else:
        alignment = checked_alignment(
            p, expressions.integer_constant(p, "requested alignment"), position
        )
    p.expect(tok.RPAREN)
    return alignment


def _type_specifier(p: Parser, result: Specifiers) -> Type:
    kind, position, text = p.kind, p.position, p.word.text
    types = p.types
    if kw.STRUCT <= kind <= kw.ENUM:
        result.names_tag = True
        return (
            enums.enum_specifier(p, result)
            if kind == kw.ENUM
            else records.record_specifier(p, result)
        )
    p.advance()
    if kind == kw.INT:
        return types.integer
    if kind == kw.CHAR:
        return types.char
    if kind == kw.VOID:
        return types.void
    if kind == kw.DOUBLE or kind == kw.FLOAT:
        return types.double if kind == kw.DOUBLE else types.single
    if kind == kw.BOOL:
        p.extension(position, "ISO C90 does not support boolean types", 1999)
        return types.boolean
    if kind == kw.AUTO_TYPE:
        result.is_inferred = True
        return types.integer
    if kind == kw.TYPEOF or kind == kw.TYPEOF_UNQUAL:
        type = _typeof(p)
        return type if kind == kw.TYPEOF else type.bare
    if kind == kw.INT128 and p.layout.pointer_size == 8:
        p.extension(position, "ISO C does not support '__int128' types")
        return types.int128
    if kind == kw.FLOAT_N:
        p.extension(position, f"ISO C does not support the '{text}' type", 2023)
        return [type for type in types.interchange_floats() if type.name == text][0]
    if kind == kw.BIT_INT:
        return _bit_precise_integer(p, position)
    if kind == kw.ATOMIC:
        p.extension(position, "ISO C99 does not support the '_Atomic' qualifier", 2011)
        p.expect(tok.LPAREN)
        name = declarators.type_name(p)
        p.expect(tok.RPAREN)
        p.pending_sizes += name.sizes
        if name.type.qualifiers:
            raise CompileError(position, "'_Atomic' applied to a qualified type")
        return checked_qualified(p, name.type, ty.ATOMIC, position)
    raise CompileError(position, f"'{text}' is not supported")


def _bit_precise_integer(p: Parser, position: i64) -> Type:
    p.extension(position, "ISO C does not support '_BitInt' before C23", 2023)
    p.expect(tok.LPAREN)
    width = expressions.integer_constant(p, "'_BitInt' argument")
    p.expect(tok.RPAREN)
    if not 1 <= width <= WIDEST_BIT_INT:
        message = f"'_BitInt' width {width} is not between 1 and {WIDEST_BIT_INT}"
        raise CompileError(position, message)
    return p.types.odd_integer(width, width == 1, ty.BIT_PRECISE_RANK)


def _typeof(p: Parser) -> Type:
    p.expect(tok.LPAREN)
    p.descend()
    p.unevaluated += 1
    if begins_type_name(p.word):
        name = declarators.type_name(p)
        type = name.type
        p.pending_sizes += name.sizes
    else:
        node = expressions.expression(p)
        type = node.type
        if isinstance(node, Member) and node.field.is_bit_field:
            raise CompileError(node.position, "'typeof' applied to a bit-field")
        if type.is_variably_modified:
            p.pending_sizes.append(node)
    p.unevaluated -= 1
    p.nesting -= 1
    p.expect(tok.RPAREN)
    return type


def _modified(
    p: Parser, base: Type | None, sign: i64, longs: i64, is_complex: bool, position: i64
) -> Type:
    types = p.types
    if base is None:
        base = types.integer if sign or longs else types.double
        if base is types.double:
            p.extension(position, "ISO C does not support plain 'complex' meaning 'double complex'")
    type = base
    if longs and base is types.integer:
        type = types.short if longs < 0 else types.long if longs == 1 else types.long_long
        if longs == 2 and p.is_linting:
            lint.report_long_long(p, position)
    elif longs == 1 and base is types.double:
        type = types.long_double
    elif longs:
        modifier = "short" if longs < 0 else "long"
        raise CompileError(
            position, f"both '{modifier}' and '{base.name}' in declaration specifiers"
        )
    if (sign and type.kind != ty.INTEGER) or (
        is_complex and (type.kind not in (ty.INTEGER, ty.FLOAT) or type.has_limbs)
    ):
        modifier = "complex" if not sign else "signed" if sign == kw.SIGNED else "unsigned"
        raise CompileError(
            position, f"both '{modifier}' and '{base.name}' in declaration specifiers"
        )
    if sign:
        type = types.with_sign(type, sign == kw.UNSIGNED)
    if is_complex and type.kind == ty.INTEGER:
        p.extension(position, "ISO C does not support complex integer types")
    return types.complex_of(type) if is_complex else type
