"""The name space of struct, union and enum tags."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.context import usage
from ourocc.context.state import Parser, TagBinding
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Word
from ourocc.tree import types as ty
from ourocc.tree.compatibility import compatible
from ourocc.tree.spelling import quoted
from ourocc.tree.types import Tag, Type, complete_variants
from ourocc.warn import lint


def new_tagged_type(p: Parser, kind: i64, word: Word | None, position: i64) -> Type:
    type = Type(kind, ty.UNKNOWN, 1)
    type.tag = Tag("" if word is None else word.text, position)
    if kind == ty.ENUM:
        type.width = 32
        type.is_unsigned = True
    if word is not None:
        p.bind_tag(word, type)
        if p.outline is not None and p.depth == 0:
            type.tag.watch = p.outline.watch
    return type


def tagged_type(p: Parser, kind: i64, word: Word, position: i64, is_declaration: bool) -> Type:
    """The type that the tag names. A declaration does not look past the current scope."""
    binding = word.tag
    if p.depth == 0:
        word.usage |= usage.TAG_NAMED
        if is_declaration and kind == ty.ENUM:  # it is given its underlying type
            word.usage |= usage.TAG_DEFINED
    elif not is_declaration and not word.usage & usage.TAG_NAMED:
        word.usage |= usage.TAG_SOUGHT
    if not isinstance(binding, TagBinding) or (is_declaration and binding.depth != p.depth):
        return new_tagged_type(p, kind, word, position)
    type = binding.type
    if type.kind != kind:
        raise CompileError(position, f"'{word.text}' defined as wrong kind of tag")
    attributes = None if type.tag is None else type.tag.attributes  # the name consults no more
    if not is_declaration and attributes is not None and p.kind != tok.SEMICOLON:
        lint.check_deprecated(p, word.text, attributes, position)
    return type


def begin_definition(p: Parser, kind: i64, word: Word | None, position: i64) -> Type:
    type = (
        new_tagged_type(p, kind, None, position)
        if word is None
        else tagged_type(p, kind, word, position, True)
    )
    if type.members.is_defined:
        if p.language.standard < 2023 or not type.is_complete:
            p.error(
                position, f"{'' if type.is_complete else 'nested '}redefinition of {quoted(type)}"
            )
            p.note(type.members.position, "originally defined here")
        earlier = type
        type = new_tagged_type(p, kind, word, position)
        type.members.earlier = earlier if p.language.standard >= 2023 else None
    type.members.is_defined = True
    type.members.position, type.members.defined_at = position, p.index
    if word is not None and p.depth == 0:
        word.usage |= usage.TAG_DEFINED
    type.members.compares_by_content = word is not None and p.language.standard >= 2023
    return type


def end_definition(p: Parser, type: Type) -> None:
    complete_variants(type)
    earlier = type.members.earlier
    if earlier is not None and not compatible(earlier, type):
        p.error(type.members.position, f"redefinition of {quoted(type)} with other members")
