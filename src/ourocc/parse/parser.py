"""The translation unit: the parser's entry point, and what waits for the end of the input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.function_options import OptionReader
from ourocc.base.layout import VA_LIST_X86_64, DataLayout
from ourocc.check.linkage import add_attributes, declare_linked
from ourocc.context import keywords as kw
from ourocc.context.keywords import reserve_keywords
from ourocc.context.state import Parser, binding_of
from ourocc.parse import assembly, attribute_syntax, declarations
from ourocc.parse.literals import string_of
from ourocc.parse.recovery import Checkpoint, recover
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Words
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Attribute, Symbol, TranslationUnit, find_attribute
from ourocc.tree.types import array_of
from ourocc.warn.attributes import check_alias
from ourocc.warn.unused import check_unused_at_file_scope

if TYPE_CHECKING:
    from ourocc.parse.omission import Omission
    from ourocc.preprocess.memory import HeaderMemory


def parse(
    tokens: vec[i64],
    words: Words,
    diagnostics: Diagnostics,
    layout: DataLayout,
    options: OptionReader,
    memory: HeaderMemory | None = None,
) -> TranslationUnit:
    """`tokens` ends in END. The tree is fit to lower only if `diagnostics` counts no error.

    With the `memory` that the tokens came through, the tree may lack what the unit does not use.
    """
    reserve_keywords(words, options.common.language, layout)
    p = Parser(tokens, words, diagnostics, layout, options)
    if memory is None or diagnostics.error_count:
        _translation_unit(p, None)
        return p.unit
    from ourocc.parse.omission import Omission

    report_count = len(diagnostics.reports)
    omission = Omission(p, memory)
    omission.choose()
    _translation_unit(p, omission)
    if not omission.went_unnoticed():
        diagnostics.take_back(report_count)
        words.forget_meanings()
        p = Parser(tokens, words, diagnostics, layout, options)
        _translation_unit(p, Omission(p, memory))
    return p.unit


def _translation_unit(p: Parser, omission: Omission | None) -> None:
    _predefine_types(p)
    p.advance()
    if p.kind == tok.END and p.index == 0:
        p.extension(p.position, "ISO C forbids an empty translation unit")
    try:
        while (omission is None or omission.between_declarations()) and p.kind != tok.END:
            checkpoint = Checkpoint(p)
            p.declaration_start = p.index
            try:
                _external_declaration(p)
            except CompileError as error:
                recover(p, checkpoint, error, tok.END)
    except CompileError as error:
        p.report(error)
        return
    _finish_unit(p)


def _finish_unit(p: Parser) -> None:
    _apply_late_pragmas(p)
    for symbol in p.unit.symbols:
        if symbol.kind == nodes.FUNCTION_NAME:
            _finish_function(p, symbol)
        elif (
            symbol.is_defined
            and symbol.initialiser is None
            and symbol.type.length > 1
            and _is_incomplete_here(p, symbol)
        ):
            p.error(
                symbol.position,
                f"type of array '{symbol.name}' completed incompatibly with implicit "
                "initialization",
            )
        elif symbol.is_defined and not symbol.type.is_complete:
            _finish_tentative_definition(p, symbol)
    if p.is_linting and not p.diagnostics.error_count:
        check_unused_at_file_scope(p)


def _predefine_types(p: Parser) -> None:
    types = p.types
    named = {"__builtin_va_list": types.va_list}
    if p.layout.pointer_size == 8:
        named["__int128_t"] = types.int128
        named["__uint128_t"] = types.unsigned_int128
    if p.layout.long_double_bits == 80:
        named["__float80"] = types.long_double
        named["__float128"] = types.float128
    if p.layout.va_list == VA_LIST_X86_64:
        named["__builtin_sysv_va_list"] = types.va_list
        named["__builtin_ms_va_list"] = types.pointer_to(types.char)
    for name, type in named.items():
        word = p.words.intern(tok.IDENTIFIER, name)
        p.bind(word, Symbol(nodes.TYPEDEF, name, type, 0))
        word.usage = 0  # no declaration has made it


def _external_declaration(p: Parser) -> None:
    was_pedantic = p.is_pedantic
    while p.accept(kw.EXTENSION):
        p.is_pedantic = False
    if p.kind == tok.SEMICOLON:
        p.extension(p.position, "ISO C does not allow extra ';' outside of a function")
        p.advance()
    elif p.kind == kw.OPENMP:
        from ourocc.parse.openmp import directive_at_file_scope

        directive_at_file_scope(p)
    elif p.kind == kw.ASM:
        assembly.file_scope_asm(p)
    else:
        declarations.declaration(p, None, attribute_syntax.standard_attributes(p))
    p.is_pedantic = was_pedantic


def _apply_late_pragmas(p: Parser) -> None:
    """`weak` and `redefine_extname` may come before or after the declaration."""
    unit = p.unit
    for name, target, position in p.pragmas.weak_names:
        symbol, original = unit.linked.get(name), unit.linked.get(target)
        if symbol is None and original is not None:
            symbol = declare_linked(
                p, p.words.intern(tok.IDENTIFIER, name), original.type, position, kw.EXTERN
            )
        if symbol is not None:
            attributes = [Attribute("weak", position)]
            if target:
                attributes.append(Attribute("alias", position))
                attributes[1].arguments = [string_of(p, target, position)]
            add_attributes(p, symbol, attributes, position)
    unit.assembly += [nodes.Asm(position, ".ident " + text) for text, position in p.pragmas.idents]
    for name, new_name in p.pragmas.renamed.items():
        symbol = unit.linked.get(name)
        if symbol is not None and symbol.linkage == nodes.EXTERNAL and not symbol.assembler_name:
            symbol.assembler_name = new_name


def _finish_function(p: Parser, symbol: Symbol) -> None:
    definition = symbol.definition
    if definition is None:
        if symbol.linkage == nodes.INTERNAL and symbol.is_referenced and not symbol.attributes:
            p.violation("", symbol.position, f"'{symbol.name}' used but never defined")
        elif symbol.linkage == nodes.EXTERNAL and symbol.is_inline and not symbol.attributes:
            if not p.language.has_gnu89_inline():
                p.violation(
                    "",
                    symbol.position,
                    f"inline function '{symbol.name}' declared but never defined",
                )
        alias = find_attribute(symbol.attributes, "alias")
        target = None if alias is None else p.unit.linked.get(alias.text(0))
        if target is not None and target.kind == nodes.FUNCTION_NAME:
            check_alias(p, symbol, target)
        return
    if symbol.linkage != nodes.EXTERNAL:
        symbol.is_inline_only = False
        return
    if p.language.has_gnu89_inline() or symbol.has("gnu_inline"):
        symbol.is_inline_only = symbol.is_inline_only and not symbol.has_inline_declaration
    else:
        symbol.is_inline_only = symbol.has_inline_declaration and not symbol.has_other_declaration
    use = definition.static_use
    if symbol.is_inline_only and use is not None and not symbol.has("gnu_inline"):
        message = (
            f"'{use.symbol.name}' is static but used in inline function '{symbol.name}' which "
            "is not static"
        )
        p.violation("", use.position, message)


def _is_incomplete_here(p: Parser, symbol: Symbol) -> bool:
    """Whether only a declaration inside a block has completed its type."""
    binding = binding_of(p.words.intern(tok.IDENTIFIER, symbol.name))
    return binding is not None and binding.symbol is symbol and not binding.type.is_complete


def _finish_tentative_definition(p: Parser, symbol: Symbol) -> None:
    if symbol.type.kind == ty.ARRAY:
        if not p.diagnostics.error_count:  # its initialiser may have been the error
            p.warn("", symbol.position, f"array '{symbol.name}' assumed to have one element")
        symbol.type = array_of(symbol.type.base, 1)
    elif symbol.linkage:
        p.error(symbol.position, f"storage size of '{symbol.name}' isn't known")
