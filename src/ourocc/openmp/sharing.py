"""Which variables each thread or task has copies of, and how those begin and end."""

from __future__ import annotations

from typing import Final, final

from ourocc.check.accessors import alignment_of
from ourocc.context.state import Binding, Parser, binding_of
from ourocc.openmp.directives import Directive
from ourocc.openmp.phrases import Phrase, kind_of, text_of
from ourocc.openmp.writing import Writer
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.lexer import lex_pragma
from ourocc.preprocess.tokens import Word
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.nodes import Name, Symbol
from ourocc.tree.types import Type, minimum

_IDENTITIES: Final = {"*": "1", "&": "~(type) 0", "&&": "1"}
_REDUCTIONS: Final = "+ - * & | ^ && || max min"
_LISTS: Final = ("firstprivate", "lastprivate", "private", "shared")


def variable(directive: Directive, item: Phrase) -> Binding:
    p = directive.p
    if len(item) != 1:
        raise directive.fault(f"'{text_of(p, item)}' is not supported in a list of variables")
    binding = binding_of(p.words.of(item[0]))
    if binding is None or binding.symbol.kind not in (nodes.OBJECT, nodes.PARAMETER):
        raise directive.fault(f"'{text_of(p, item)}' is not a variable")
    binding.symbol.is_used = True
    return binding


def variables(directive: Directive, clause: str) -> list[Binding]:
    return [variable(directive, item) for item in directive.listed(clause)]


def mentioned(p: Parser, phrase: Phrase) -> list[Binding]:
    """The variables whose names occur, though an inner declaration may hide them there."""
    found: dict[Word, Binding] = {}
    for index, token in enumerate(phrase):
        word = p.words.of(token)
        if word.kind == tok.PRAGMA:
            for each in mentioned(p, list(lex_pragma(p.words, p.diagnostics, token))):
                found[each.word] = each
        elif not index or kind_of(p, phrase[index - 1]) not in (tok.DOT, tok.ARROW):
            binding = word.binding
            if isinstance(binding, Binding):
                if binding.symbol.kind in (nodes.OBJECT, nodes.PARAMETER):
                    found[word] = binding
    return list(found.values())


def is_shared_by_team(p: Parser, symbol: Symbol) -> bool:
    """Whether it was declared outside the innermost parallel region."""
    function = p.function()
    while function is not None and function is not symbol.owner:
        if function.outlined == nodes.PARALLEL_REGION:
            return True
        function = function.outer
    return symbol.is_static


def assign(w: Writer, type: Type, to: Phrase, source: Phrase) -> Phrase:
    if type.kind == ty.ARRAY or type.is_record:  # which may have constant members
        copy = "__builtin_memcpy((void *) &to, (void *) &source, sizeof to);"
        return w.code(copy, to=to, source=source)
    return w.code("to = source;", to=to, source=source)


@final
class Copies:
    """The code that goes before and after a construct's statement."""

    def __init__(self, w: Writer) -> None:
        self.w = w
        self.made: set[Word] = set()
        self.begin: Phrase = []
        self.after_last: Phrase = []  # for the thread that did the last iteration or section
        self.end: Phrase = []

    def declare(self, binding: Binding) -> Phrase:
        name = self.w.name(binding.word)
        if binding.symbol.is_thread_local:
            raise self.w.directive.fault(f"'{binding.word.text}' is already private to each thread")
        if binding.word not in self.made:
            self.made.add(binding.word)
            binding.symbol.has_private_copies = True
            type = self.w.type_name(binding.type.bare)
            alignment = alignment_of(self.w.p, Name(binding.type, 0, binding.symbol))
            declaration = f"type name __attribute__((__aligned__({alignment})));"
            self.begin += self.w.code(declaration, type=type, name=name)
        return name

    def initialise(self, binding: Binding, source: Phrase) -> None:
        name = self.declare(binding)
        self.begin += assign(self.w, binding.type, name, source)

    def follow_clauses(self) -> Copies:
        w, directive = self.w, self.w.directive
        firsts, lasts = variables(directive, "firstprivate"), variables(directive, "lastprivate")
        for binding in variables(directive, "private"):
            self.declare(binding)
        for binding in firsts:
            self.initialise(binding, w.alias(binding.symbol))
        for binding in lasts:
            name = self.declare(binding)
            self.after_last += assign(w, binding.type, w.alias(binding.symbol), name)
        if any([binding in firsts for binding in lasts]):
            self.begin += w.code("GOMP_barrier();")  # all read the original before one writes it
        for operator, item in directive.qualified("reduction", _REDUCTIONS):
            self.reduce(operator, variable(directive, item))
        if self.end:
            self.end = w.code("GOMP_atomic_start(); each GOMP_atomic_end();", each=self.end)
        return self

    def reduce(self, operator: str, binding: Binding) -> None:
        w, type = self.w, binding.type.bare
        if not type.is_arithmetic:
            message = (
                f"a reduction of '{binding.word.text}', which is not a number, is not supported"
            )
            raise w.directive.fault(message)
        start = _IDENTITIES.get(operator, "0")
        merge = f"all = all {operator.replace('-', '+')} own;"
        if operator == "max" or operator == "min":
            start = _extreme(type, operator == "min")
            merge = f"if (own {'<' if operator == 'min' else '>'} all) all = own;"
        self.initialise(binding, w.code(start, type=w.type_name(type)))
        self.end += w.code(merge, all=w.alias(binding.symbol), own=w.name(binding.word))


def _extreme(type: Type, is_greatest: bool) -> str:
    if not type.is_integer:
        return "__builtin_inf()" if is_greatest else "-__builtin_inf()"
    if not is_greatest and minimum(type) == 0:
        return "0"
    greatest = (
        "(type) -1" if type.is_unsigned else f"((((type) 1 << {type.width - 2}) - 1) * 2 + 1)"
    )
    return greatest if is_greatest else f"(-{greatest} - 1)"


def with_clauses(directive: Directive) -> list[Binding]:
    """The variables whose sharing the directive states."""
    bindings = [each for clause in _LISTS for each in variables(directive, clause)]
    reduced = directive.qualified("reduction", _REDUCTIONS)
    return bindings + [variable(directive, item) for _, item in reduced]


def refuse_conflicts(directive: Directive) -> None:
    """Only `firstprivate` and `lastprivate` may name the same variable."""
    others = with_clauses(directive)
    for binding in variables(directive, "lastprivate"):
        if binding in variables(directive, "firstprivate"):
            others.remove(binding)
    for binding in others:
        if others.count(binding) > 1:
            raise directive.fault(f"'{binding.word.text}' appears more than once in data clauses")
