"""The IR's symbols for C's functions, static objects and strings.

Asking for a symbol is what makes it reachable: its definition then joins the queue.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import VA_LIST_X86_64
from ourocc.ir import symbols as objects
from ourocc.ir.symbols import Chunk, Data
from ourocc.lower.attributes import function_options
from ourocc.lower.state import Destination, Global, UnitLowering
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.builtin_table import find_builtin
from ourocc.tree.function_attributes import listed_in
from ourocc.tree.nodes import (
    Attribute,
    Expression,
    Label,
    LabelAddress,
    Name,
    StringLiteral,
    Symbol,
)
from ourocc.tree.queries import returns_twice
from ourocc.tree.types import innermost_element

_TRAITS: Final = {
    "always_inline": objects.ALWAYS_INLINE,
    "cold": objects.COLD,
    "common": objects.COMMON,
    "const": objects.READS_NOTHING | objects.WRITES_NOTHING,
    "flatten": objects.FLATTEN,
    "hot": objects.HOT,
    "indirect_return": objects.RETURNS_BY_JUMP,
    "interrupt": objects.NEVER_INLINE | objects.OPAQUE,
    "malloc": objects.RETURNS_FRESH_MEMORY,
    "naked": objects.NAKED | objects.NEVER_INLINE | objects.OPAQUE,
    "no_profile_instrument_function": objects.UNCOUNTED,
    "nocf_check": objects.UNTRACKED,
    "noinline": objects.NEVER_INLINE,
    "noipa": objects.NEVER_INLINE | objects.OPAQUE,
    "noplt": objects.NO_PLT,
    "noreturn": objects.NO_RETURN,
    "pure": objects.WRITES_NOTHING,
    "retain": objects.RETAINED,
    "returns_twice": objects.RETURNS_TWICE,
    "used": objects.USED,
}


def traits_of(attributes: list[Attribute] | None) -> i64:
    traits: i64 = 0
    if attributes is not None:
        for attribute in attributes:
            if attribute.name != "malloc" or not attribute.arguments:  # those name a deallocator
                traits |= _TRAITS.get(attribute.name, 0)
    return traits


def is_exported(u: UnitLowering, symbol: Symbol) -> bool:
    """Or imported."""
    if symbol.linkage != nodes.EXTERNAL or not u.language.is_whole_program:
        return symbol.linkage == nodes.EXTERNAL
    if not symbol.is_defined or symbol.is_inline_only or symbol.name == "main":
        return True
    is_asked_for = symbol.has("externally_visible") or symbol.has("used") or symbol.has("weak")
    # Even in freestanding code, `__builtin_memcpy` and the compiler itself call `memcpy`.
    builtin = find_builtin("__builtin_" + symbol.name, u.language)
    return is_asked_for or (builtin is not None and builtin.has("library"))


def global_symbol(u: UnitLowering, symbol: Symbol) -> objects.Symbol:
    home = symbol.home
    if isinstance(home, Global):
        return home.symbol
    name = _object_name(u, symbol)
    is_function = symbol.kind == nodes.FUNCTION_NAME
    linkage = objects.EXTERNAL if is_exported(u, symbol) else objects.LOCAL
    options = u.reader.common if symbol.definition is None else function_options(u, symbol)
    has_inline_body = symbol.is_inline_only and (
        options.settings.level > 0 or symbol.has("always_inline")
    )
    if has_inline_body:
        # Under a key of its own, since the body may call the real function by another C name.
        result = objects.Symbol(name, True, linkage, symbol.position)
        u.module.symbols[f"{symbol.name}.inline"] = result
        result.traits = objects.INLINE_ONLY
    else:
        result = u.module.declare(name, is_function, linkage, symbol.position)
    symbol.home = Global(result)
    u.declared[result] = symbol
    is_defined = symbol.is_defined and (has_inline_body or not symbol.is_inline_only)
    if is_defined:
        result.linkage = linkage  # a builtin may have asked for the name first
        result.options = None if options is u.reader.common else options
    if is_function:
        _describe_function(symbol, result)
    else:
        _describe_object(u, symbol, result)
    if is_exported(u, symbol):
        is_here = (symbol.is_defined and not symbol.is_inline_only) or symbol.has("alias")
        default = u.language.default_visibility if is_here else result.visibility
        result.visibility = symbol.visibility or default
    for attribute in symbol.attributes or []:
        _apply_attribute(u, symbol, result, attribute)
    if result.alias_of is None and is_defined:
        u.pending.append(symbol)
    elif result.alias_of is None and linkage == objects.LOCAL:
        if is_function and not symbol.linkage:
            raise CompileError(
                symbol.position, f"nested function '{symbol.name}' declared but never defined"
            )
        result.linkage = objects.EXTERNAL  # assembly may define it
    return result


def _object_name(u: UnitLowering, symbol: Symbol) -> str:
    if symbol.assembler_name:
        return symbol.assembler_name.removeprefix("*")
    if not symbol.linkage:
        u.local_count += 1
        return f"{symbol.name or '__compound_literal'}.{u.local_count}"
    if not symbol.builtin or not symbol.name.startswith("__builtin_"):
        return symbol.name
    name = symbol.name.removeprefix("__builtin_")
    declared = u.unit.linked.get(name)
    return declared.assembler_name if declared is not None and declared.assembler_name else name


def _describe_function(symbol: Symbol, result: objects.Symbol) -> None:
    result.traits |= traits_of(symbol.attributes) | traits_of(symbol.type.function.attributes)
    result.alignment = max(result.alignment, symbol.alignment)
    if symbol.is_inline:
        result.traits |= objects.DECLARED_INLINE
    if (
        symbol.builtin
        and not symbol.is_inline_only
        and result.name == symbol.name.removeprefix("__builtin_")
    ):
        result.traits |= objects.LIBRARY
    if returns_twice(symbol):
        result.traits |= objects.RETURNS_TWICE
    for attribute in nodes.joined(symbol.attributes, symbol.type.function.attributes) or []:
        if attribute.name == "alloc_size" or attribute.name == "access":
            _describe_sizes(symbol.type.function.parameters, attribute, result)


def _describe_sizes(parameters: list[ty.Type], attribute: Attribute, to: objects.Symbol) -> None:
    indices = [attribute.number(index) - 1 for index in range(len(attribute.arguments))]
    if not all([0 <= index < len(parameters) for index in indices]):
        return
    sizes = to.object_sizes = to.object_sizes or {}
    if attribute.name == "alloc_size":
        sizes[objects.RESULT] = indices, 1
    elif len(indices) == 2 and parameters[indices[0]].kind == ty.POINTER:
        element = parameters[indices[0]].base
        if element.size > 0 or element.kind == ty.VOID:
            sizes[indices[0]] = indices[1:], max(element.size, 1)


def alignment_of_object(types: Types, symbol: Symbol) -> i64:
    """What it may be assumed to have."""
    return symbol.alignment or types.preferred_alignment(symbol.type)


def _describe_object(u: UnitLowering, symbol: Symbol, result: objects.Symbol) -> None:
    type, initialiser = symbol.type, symbol.initialiser
    result.traits |= traits_of(symbol.attributes)
    result.size = max(result.size, type.size if initialiser is None else initialiser.size)
    if (
        initialiser is None
        and not symbol.is_defined
        and type.is_record
        and type.members.has_flexible_array
    ):
        result.size = 0
    result.alignment = max(result.alignment, alignment_of_object(u.types, symbol))
    is_free = symbol.is_defined and not symbol.alignment and not type.is_user_aligned
    if (
        is_free
        and type.kind == ty.ARRAY
        and type.size >= 16
        and u.types.layout.va_list == VA_LIST_X86_64
    ):
        result.alignment = max(result.alignment, 16)  # as the x86-64 ABI asks
    if symbol.is_thread_local:
        result.traits |= objects.THREAD_LOCAL
        result.tls_model = result.tls_model or u.settings.tls_model
    element = innermost_element(type)
    is_volatile = type.qualifiers & ty.VOLATILE or (
        element.is_record and element.members.has_volatile_member
    )
    if type.qualifiers & ty.CONST and not is_volatile:
        result.traits |= objects.READ_ONLY
    if u.language.common and not symbol.has("nocommon"):
        result.traits |= objects.COMMON
    is_tentative = symbol.is_defined and initialiser is None and is_exported(u, symbol)
    if not is_tentative or symbol.is_thread_local or symbol.has("section") or symbol.has("weak"):
        result.traits &= ~objects.COMMON
    if result.has(objects.COMMON):
        result.traits &= ~objects.READ_ONLY


def _apply_attribute(
    u: UnitLowering, symbol: Symbol, result: objects.Symbol, attribute: Attribute
) -> None:
    name = attribute.name
    if name == "weak" and is_exported(u, symbol):
        result.linkage = objects.WEAK
    elif name == "visibility" and is_exported(u, symbol):
        result.visibility = attribute.text(0)
    elif name == "externally_visible" and is_exported(u, symbol):
        result.traits |= objects.USED
    elif name == "section":
        result.section = attribute.text(0)
    elif name == "noinit" or name == "persistent":
        result.section = "." + name
    elif name == "no_sanitize" and not result.is_function and u.settings.sanitisers:
        from ourocc.base.sanitisers import ADDRESS, excused_by

        result.traits |= (
            objects.UNSANITISED if excused_by(name, listed_in(attribute)) & ADDRESS else 0
        )
    elif name == "tls_model":
        result.tls_model = attribute.text(0)
    elif name == "symver" and (symbol.is_defined or symbol.has("alias")):
        result.traits |= objects.USED
        for index in range(len(attribute.arguments)):
            u.module.assembly.append(
                (f".symver {result.name}, {attribute.text(index)}", attribute.position)
            )
    elif name in ("alias", "ifunc", "weakref") and attribute.arguments:
        _make_alias(u, symbol, result, attribute)


def _find_by_object_name(u: UnitLowering, name: str) -> Symbol | None:
    symbol = u.unit.linked.get(name)
    if symbol is not None and _has_definition(symbol) and not symbol.assembler_name:
        return symbol
    renamed = [each for each in u.unit.symbols if each.assembler_name == name]
    renamed = [each for each in renamed if _has_definition(each)] or renamed
    return renamed[0] if renamed else symbol


def _has_definition(symbol: Symbol) -> bool:
    return symbol.is_defined or symbol.has("alias") or symbol.has("ifunc")


def _make_alias(
    u: UnitLowering, symbol: Symbol, result: objects.Symbol, attribute: Attribute
) -> None:
    name = attribute.text(0)
    target = _find_by_object_name(u, name)
    seen = [symbol]
    while target is not None and target.has("weakref") and target not in seen:
        seen.append(target)
        link = target.attribute("alias") or target.attribute("weakref")
        if link is not None and link.arguments:
            name = link.text(0)
            target = _find_by_object_name(u, name)
    is_defined = target is not None and not target.is_inline_only and _has_definition(target)
    if not is_defined and not symbol.has("weakref"):
        raise CompileError(symbol.position, f"'{symbol.name}' aliased to undefined symbol '{name}'")
    if target is None or target.is_inline_only:
        result.alias_of = u.module.declare(name, result.is_function, objects.EXTERNAL)
    elif target.kind != symbol.kind:
        raise CompileError(
            symbol.position, f"'{symbol.name}' alias between function and variable is not supported"
        )
    else:
        result.alias_of = global_symbol(u, target)
    original: objects.Symbol | None = result.alias_of
    while original is not None:
        if original is result:
            result.alias_of = None
            raise CompileError(symbol.position, f"'{symbol.name}' is part of an alias cycle")
        original = original.alias_of
    if symbol.has("weakref") and not is_defined:
        result.traits |= objects.WEAK_REFERENCE
    if attribute.name == "ifunc":
        result.traits |= objects.INDIRECT_FUNCTION


def library_function(u: UnitLowering, name: str, traits: i64) -> objects.Symbol:
    """One that the generated code calls of its own accord."""
    declared = u.unit.linked.get(name)
    if declared is not None and declared.assembler_name:
        name = declared.assembler_name
    symbol = u.module.declare(name, True, objects.EXTERNAL)
    symbol.traits |= traits
    return symbol


def read_only_data(
    u: UnitLowering, chunks: list[Chunk], size: int, alignment: i64, traits: i64
) -> objects.Symbol:
    symbol = u.module.anonymous(objects.READ_ONLY | traits)
    symbol.size = size
    symbol.alignment = alignment
    symbol.data = Data(chunks)
    return symbol


def string_symbol(u: UnitLowering, literal: StringLiteral) -> objects.Symbol:
    data, alignment = literal.data, literal.type.base.size
    symbol = u.strings.get(data)
    if symbol is None:
        symbol = u.strings[data] = read_only_data(
            u, [Chunk(0, data)], len(data), alignment, objects.STRING_LITERAL
        )
    symbol.alignment = max(symbol.alignment, alignment)
    return symbol


def label_symbol(label: Label) -> objects.Symbol:
    home = label.home
    assert isinstance(home, Destination) and home.address is not None
    return home.address


def base_symbol(u: UnitLowering, base: Expression) -> objects.Symbol:
    """The symbol of an AddressConstant's base."""
    if isinstance(base, Name):
        return global_symbol(u, base.symbol)
    if isinstance(base, StringLiteral):
        return string_symbol(u, base)
    assert isinstance(base, LabelAddress)
    return label_symbol(base.label)
