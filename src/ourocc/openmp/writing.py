"""Writes tokens from templates of C.

They seem to come from a system macro that was used at the directive, so they bring no warnings,
and a debugger shows them on its line.
"""

from __future__ import annotations

from typing import Final, final

from ourocc.context.state import Parser
from ourocc.openmp.directives import Directive
from ourocc.openmp.phrases import Phrase
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.lexer import lex_pragma
from ourocc.preprocess.tokens import Word, make_token
from ourocc.tree import nodes
from ourocc.tree.nodes import Symbol
from ourocc.tree.types import Type

COUNT: Final = "unsigned long long"
_CHUNK: Final = f"{COUNT} *, {COUNT} *"
_RANGE: Final = f"_Bool, {COUNT}, {COUNT}, {COUNT}"
# The result and parameters of libgomp's functions. Any other has neither.
_TYPES: Final = {
    "GOMP_critical_name_end": ("void", "void **"),
    "GOMP_critical_name_start": ("void", "void **"),
    "GOMP_parallel": ("void", "void (*)(void *), void *, unsigned, unsigned"),
    "GOMP_sections_next": ("unsigned", "void"),
    "GOMP_sections_start": ("unsigned", "unsigned"),
    "GOMP_single_copy_end": ("void", "void *"),
    "GOMP_single_copy_start": ("void *", "void"),
    "GOMP_single_start": ("_Bool", "void"),
    "GOMP_task": (
        "void",
        "void (*)(void *), void *, void *, long, long, _Bool, unsigned, void **, int, void *",
    ),
    "omp_get_thread_num": ("int", "void"),
}


def _prototype(name: str) -> str:
    result, parameters = _TYPES.get(name, ("void", "void"))
    if name.startswith("GOMP_loop_ull"):
        size = "" if "runtime" in name else COUNT + ","
        result, parameters = "_Bool", _CHUNK if "next" in name else f"{_RANGE}, {size} {_CHUNK}"
    return f'__attribute__((__visibility__("default"))) {result} {name}({parameters});'


@final
class Writer:
    """Binds names as it goes, so the parser must be in a scope that lasts for the construct."""

    def __init__(self, p: Parser, directive: Directive) -> None:
        self.p = p
        self.directive = directive
        sources = p.diagnostics.sources
        start = sources.add("<OpenMP>", b" \n", True).start
        name = "#pragma omp " + directive.name
        self.position = start + sources.expansions.add(name, directive.position, start, 1)
        self.own_words: dict[str, Word] = {}
        self.called: list[str] = []

    def code(self, template: str, **pieces: Phrase) -> Phrase:
        """A name is one of the pieces, a reserved one, libgomp's, or else hidden from the user."""
        p, tokens = self.p, list[int]()
        line = p.words.add(tok.PRAGMA, " ".join(template.split()))
        for token in lex_pragma(p.words, p.diagnostics, self.name(line)[0]):
            word = p.words.of(token)
            if word.text in pieces:
                tokens += pieces[word.text]
            elif word.terminal == tok.IDENTIFIER and not word.text.startswith("__"):
                tokens += self.name(self.word_for(word))
            elif word.terminal != tok.END:
                tokens.append(token)
        return tokens

    def word_for(self, word: Word) -> Word:
        text = word.text
        if text.startswith(("GOMP_", "omp_")):
            self.called += [text] * (text not in self.called)
            return word
        if text not in self.own_words:
            self.own_words[text] = self.p.words.add(tok.IDENTIFIER, "__omp_" + text)
        return self.own_words[text]

    def name(self, word: Word) -> Phrase:
        return [make_token(word.number, self.position)]

    def alias(self, symbol: Symbol) -> Phrase:
        """A name for it that nothing can hide."""
        word = self.p.words.add(tok.IDENTIFIER, symbol.name)
        self.p.bind(word, symbol)
        return self.name(word)

    def type_name(self, type: Type) -> Phrase:
        return self.alias(Symbol(nodes.TYPEDEF, "", type, self.position))

    def whole(self, statement: Phrase) -> Phrase:
        prototypes = " ".join([_prototype(name) for name in self.called])
        return self.code("{" + prototypes + " statement }", statement=statement)
