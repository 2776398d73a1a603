"""The pieces of a declaration, on their way to becoming a symbol."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64, mypyc_attr

from ourocc.context.state import Binding, TagBinding
from ourocc.preprocess.tokens import Word
from ourocc.tree.nodes import NO_EXPRESSIONS, Attribute, Expression, Symbol
from ourocc.tree.types import Type


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Specifiers:
    def __init__(self, type: Type, position: i64) -> None:
        self.type = type
        self.position = position
        self.storage: i64 = 0  # a keyword
        self.alignment: i64 = -1  # from _Alignas
        self.attributes: list[Attribute] | None = None
        self.is_empty = True
        self.has_type = False  # if not, it is an implicit int
        self.is_signed = False  # by the keyword, if only in a typedef
        self.is_inferred = False  # `__auto_type`, or C23's `auto`
        self.is_thread_local = False
        self.is_constexpr = False
        self.is_inline = False
        self.is_noreturn = False
        self.names_tag = False  # the type was written with `struct`, `union` or `enum`
        self.defines_tag = False


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class ParameterList:
    """What a function declarator keeps in case a body follows."""

    def __init__(self) -> None:
        self.symbols: list[Symbol] = []
        self.identifiers: list[Word] = []  # of an old-style list
        self.bindings: list[Binding | TagBinding] = []  # all that it declared, tags too
        self.sizes = NO_EXPRESSIONS
        self.has_star = False  # an array of unspecified size: [*]


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Declarator:
    def __init__(self, type: Type, position: i64) -> None:
        self.type = type
        self.position = position
        self.word: Word | None = None
        self.attributes: list[Attribute] | None = None
        self.parameters: ParameterList | None = None  # if it declares a function
        self.array_qualifiers: i64 = 0  # from inside a parameter's brackets
        self.is_static_array = False
        self.variable_bounds: list[Expression | None] | None = None  # None in it for `[*]`
        self.has_star = False
        self.is_plain = True  # nothing but a name

    @property
    def name(self) -> str:
        return "" if self.word is None else self.word.text

    def describe(self) -> str:
        return "type name" if self.word is None else f"'{self.word.text}'"


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class TypeName:
    def __init__(self, type: Type, specifiers: Specifiers, sizes: list[Expression]) -> None:
        self.type = type
        self.specifiers = specifiers
        self.sizes = sizes  # to evaluate before the type is used
