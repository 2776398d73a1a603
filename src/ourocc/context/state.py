"""The parser's state: where it is in the tokens, and what is in scope.

A word points at its innermost binding, and each binding at the one that it hides, so a look-up
is one load. An error that leaves nothing to build on raises CompileError; statements, members
and declarations catch it and skip to their end.
"""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, mypyc_attr

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.extensions import computes_on_x87
from ourocc.base.function_options import OptionReader
from ourocc.base.layout import DataLayout
from ourocc.base.source import is_from_macro
from ourocc.base.warnings import COMPATIBILITY
from ourocc.context import keywords as kw
from ourocc.context import usage
from ourocc.context.pragmas import Pragmas
from ourocc.context.strays import conflict_marker, report_stray
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.lexer import lex_pragma
from ourocc.preprocess.tokens import Meaning, Word, Words, position_of
from ourocc.tree import nodes
from ourocc.tree.basic_types import Types
from ourocc.tree.nodes import (
    NO_EXPRESSIONS,
    Expression,
    FunctionDefinition,
    Guard,
    Label,
    Name,
    Switch,
    Symbol,
    TranslationUnit,
)
from ourocc.tree.types import TagWatch, Type

MAX_NESTING: Final = 20_000
_NO_LABELS: Final[list[Label]] = []
_NARROWING: Final = ("conversion", "double-promotion", "float-conversion", "sign-conversion")


@final
class Binding(Meaning):
    """An ordinary identifier in one scope."""

    def __init__(self, word: Word, symbol: Symbol, depth: i64) -> None:
        self.word = word
        self.symbol = symbol
        self.type = symbol.type  # what this scope knows: another may have completed it
        self.depth = depth
        self.hidden = word.binding


@final
class TagBinding(Meaning):
    def __init__(self, word: Word, type: Type, depth: i64) -> None:
        self.word = word
        self.type = type
        self.depth = depth
        self.hidden = word.tag


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Body:
    """What is open in the function being parsed."""

    def __init__(self, definition: FunctionDefinition, outer: Body | None) -> None:
        self.definition = definition
        self.outer = outer
        self.labels: dict[str, Label] = {}
        self.local_labels: list[Label] = []  # declared by __label__, innermost last
        self.undeclared: set[str] = set()  # names that have been reported
        self.null_tests: list[Name] = []  # of parameters, for -Wnonnull-compare
        self.label_count: i64 = 0
        self.guard: Guard | None = None
        self.break_label: Label | None = None
        self.continue_label: Label | None = None
        self.switch: Switch | None = None
        self.names = _NO_LABELS  # before the loop or `switch` that is about to begin
        self.named_exits: dict[Label, tuple[Label, Label | None]] = {}  # to break, and to continue

    def take_names(self) -> list[Label]:
        names, self.names = self.names, _NO_LABELS
        return names


@final
class Outline:
    """Tells the bodies of functions from the rest, which is all that later declarations see."""

    def __init__(self) -> None:
        self.watch = TagWatch()
        self.braces = vec[i64]()  # the indices of each body's first token and its last
        self.head_tags: list[str] = []  # those whose definitions were consulted
        self.body_tags: list[str] = []

    def end_head(self, index: i64) -> None:
        self.braces = append(self.braces, index)
        self.head_tags += self.watch.take()

    def end_body(self, index: i64) -> None:
        self.braces = append(self.braces, index)
        self.body_tags += self.watch.take()

    def restart(self) -> None:
        self.watch.take()
        self.braces = vec[i64]()
        self.head_tags.clear()
        self.body_tags.clear()


@final
class Parser:
    def __init__(
        self,
        tokens: vec[i64],
        words: Words,
        diagnostics: Diagnostics,
        layout: DataLayout,
        options: OptionReader,
    ) -> None:
        language = options.common.language
        self.tokens = tokens
        self.words = words
        self.diagnostics = diagnostics
        self.layout = layout
        self.options = options
        self.machine = options.machine
        self.checks_member_alignment = False  # `warn_if_not_aligned` has been seen
        self.language = language  # in a function's body, the function's own
        self.types = Types(layout, language)
        self.keeps_excess_precision = (
            language.excess_precision == "standard"
            if language.excess_precision
            else not language.gnu
        ) and computes_on_x87(options.common.settings.features)
        self.unit = TranslationUnit(self.types, language)
        self.pragmas = Pragmas(words, diagnostics, options)

        # The current token.
        self.index: i64 = -1
        self.word = words.all[tok.END]
        self.kind: i64 = -1
        self.position: i64 = 0
        self.furthest_oddity: i64 = -1

        # For leaving out the declarations of headers: see parse/omission.py.
        self.outline: Outline | None = None
        self.declaration_start: i64 = 0  # the index of the first token of the one at file scope
        self.needs_whole_unit = False  # something has counted that no name in the tokens leads to
        self.doubts: i64 = 0  # calls of `violation` and `extension`, whether or not they reported

        self.depth: i64 = 0  # of scopes; 0 is the file's
        self.bindings: list[Binding | TagBinding] = []  # below file scope, innermost last
        self.body: Body | None = None
        self.outlining: i64 = 0  # the kind of OpenMP construct that the next function stands for
        self.prototypes: i64 = 0  # how many parameter lists are open
        self.records: i64 = 0  # how many lists of members are
        self.nesting: i64 = 0
        self.unevaluated: i64 = 0  # inside sizeof, or an arm that a constant rules out
        # What computes the sizes of the variably modified types parsed lately.
        self.pending_sizes: list[Expression] = []
        self.is_pedantic = diagnostics.is_enabled("pedantic")  # false inside __extension__
        self.is_linting = wants_lint(diagnostics)  # if not, the costlier checks are skipped
        self.minds_narrowing = self.is_linting and any(
            [diagnostics.is_enabled(name) for name in _NARROWING]
        )
        self.stores: i64 = 0  # how many assignments the full expression has so far
        self.has_const_strings = diagnostics.policy.is_on("write-strings")

    def advance(self) -> None:
        if self.kind == tok.END:
            return
        self.index += 1
        token = self.tokens[self.index]
        self.word = self.words.all[token & tok.WORD_MASK]
        self.position = token >> tok.POSITION_SHIFT
        self.kind = self.word.terminal
        if self.kind == tok.PRAGMA or self.kind == tok.STRAY:
            self._pass_oddities()
        elif self.kind == tok.EMBEDDED:
            self._spell_out()

    def embedded_after_comma(self) -> str:
        """The middle of an `#embed`, if it comes next. It can then be passed over whole."""
        word = self.words.of(self.tokens[self.index + 1])
        return word.text if word.kind == tok.EMBEDDED else ""

    def _spell_out(self) -> None:
        self.needs_whole_unit = True  # the tokens move
        numbers = tok.as_numbers(self.words, self.word.text, self.position)
        rest = self.tokens[self.index + 1 :]
        self.tokens = extend(extend(self.tokens[: self.index], numbers), rest)
        self.rewind(self.index)

    def _pass_oddities(self) -> None:
        """Obey pragmas and report stray characters, once each however often the parser rewinds."""
        while True:
            token = self.tokens[self.index]
            word = self.words.of(token)
            if word.kind != tok.PRAGMA and word.kind != tok.STRAY:
                return self.rewind(self.index)
            if self.language.openmp and word.kind == tok.PRAGMA and word.text.startswith("omp "):
                self.word, self.position, self.kind = word, position_of(token), kw.OPENMP
                return
            if self.index > self.furthest_oddity:
                self.furthest_oddity = self.index
                if word.kind == tok.PRAGMA:
                    self.pragmas.obey(lex_pragma(self.words, self.diagnostics, token))
                else:
                    report_stray(self.diagnostics, position_of(token), word.text)
            self.index += 1

    def rewind(self, index: i64) -> None:
        self.index = index - 1
        self.kind = -1
        self.advance()

    def peek_word(self, distance: i64 = 1) -> Word:
        index = self.index
        word = self.word
        while distance and word.number != tok.END:
            index += 1
            word = self.words.of(self.tokens[index])
            if word.kind != tok.PRAGMA:
                distance -= 1
        return word

    def peek(self, distance: i64 = 1) -> i64:
        return self.peek_word(distance).terminal

    def accept(self, kind: i64) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, punctuator: i64) -> None:
        if self.kind != punctuator:
            error = self.expected(f"'{self.words.all[punctuator].text}'")
            is_closer = punctuator in (tok.SEMICOLON, tok.RPAREN, tok.RBRACKET)
            if is_closer and error.message.startswith("expected"):
                error.position = self.end_of_previous_token()
                error.insertion = self.words.all[punctuator].text
            raise error
        self.advance()

    def expect_identifier(self) -> Word:
        word = self.word
        if self.kind != tok.IDENTIFIER:
            raise self.expected("identifier")
        self.advance()
        return word

    def end_of_previous_token(self) -> i64:
        token = self.tokens[max(self.index - 1, 0)]
        start = position_of(token)
        return (
            start if is_from_macro(start) else start + len(tok.to_bytes(self.words.of(token).text))
        )

    def expected(self, what: str) -> CompileError:
        if self.kind == tok.END:
            return CompileError(self.end_of_previous_token(), f"expected {what} at end of input")
        marker = conflict_marker(self.diagnostics.sources, self.position)
        if marker:
            return CompileError(marker, "version control conflict marker in file")
        found = f"'{self.word.text}'"
        if self.kind == tok.NUMBER:
            found = "numeric constant"
        elif self.kind == tok.STRING:
            found = "string constant"
        elif self.kind < tok.PUNCTUATOR:
            found += " token"
        return CompileError(self.position, f"expected {what} before {found}")

    def descend(self) -> None:
        """Count a level of recursion. Whoever calls this takes one from `nesting` afterwards."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise CompileError(self.position, f"nested more than {MAX_NESTING} levels deep")

    def error(self, position: i64, message: str) -> None:
        self.diagnostics.error(position, message)

    def report(self, error: CompileError) -> None:
        """One without a message has been reported already."""
        if error.message:
            self.error(error.position, error.message)
        if error.insertion:
            self.diagnostics.suggest(error.position, 0, error.insertion)

    def note(self, position: i64, message: str) -> None:
        if position:
            self.diagnostics.note(position, message)

    def warn(self, name: str, position: i64, message: str) -> bool:
        return self.diagnostics.warn(name, position, message)

    def violation(self, name: str, position: i64, message: str) -> bool:
        """A constraint violation that GNU C lets pass with a warning."""
        self.doubts += 1
        return self.diagnostics.pedantic(name, position, message)

    def extension(self, position: i64, message: str, until: i64 = 9999) -> None:
        """Something that ISO C lacks, or lacked until some standard: for -pedantic."""
        self.doubts += 1
        if self.is_pedantic and self.language.standard < until:
            if not self.diagnostics.is_turned_off(COMPATIBILITY.get(until, "pedantic"), position):
                self.diagnostics.pedantic("pedantic", position, message)

    def asks_about_implicit(self, name: str) -> bool:
        """C90 allows implicit declarations, so there the warnings are off unless asked for."""
        policy = self.diagnostics.policy
        return policy.switches.get(name, False) or policy.is_on("implicit")

    def enter_scope(self) -> i64:
        """Returns the mark to hand to `leave_scope`."""
        self.depth += 1
        return len(self.bindings)

    def leave_scope(self, mark: i64) -> None:
        self.depth -= 1
        self.unbind(mark)

    def unbind(self, mark: i64) -> None:
        while len(self.bindings) > mark:
            binding = self.bindings.pop()
            if isinstance(binding, Binding):
                binding.word.binding = binding.hidden
            else:
                binding.word.tag = binding.hidden

    def bind(self, word: Word, symbol: Symbol) -> Binding:
        binding = word.binding = Binding(word, symbol, self.depth)
        word.usage |= usage.BOUND_INSIDE if self.depth else usage.DECLARED
        if self.depth:
            self.bindings.append(binding)
        return binding

    def bind_tag(self, word: Word, type: Type) -> None:
        binding = word.tag = TagBinding(word, type, self.depth)
        if self.depth:
            self.bindings.append(binding)

    def take_sizes(self, mark: i64) -> list[Expression]:
        """What has joined `pending_sizes` since it had `mark` entries."""
        if len(self.pending_sizes) <= mark:
            return NO_EXPRESSIONS
        sizes = self.pending_sizes[mark:]
        del self.pending_sizes[mark:]
        return sizes

    def function(self) -> FunctionDefinition | None:
        return None if self.body is None else self.body.definition

    def temporary(self, type: Type, position: i64) -> Symbol:
        """An unnamed local variable, which needs no declaration."""
        symbol = Symbol(nodes.OBJECT, "", type, position)
        symbol.owner = self.function()
        return symbol


def wants_lint(diagnostics: Diagnostics) -> bool:
    """Whether anything asks for a warning that is off by default."""
    policy = diagnostics.policy
    return not policy.silent and (
        any(policy.switches.values()) or diagnostics.pragma_switches() != ""
    )


def binding_to_hide(word: Word) -> Binding | None:
    """For a declaration of `word`, to which an outer scope's matters only under -Wshadow."""
    binding = word.binding
    return binding if isinstance(binding, Binding) else None


def binding_of(word: Word) -> Binding | None:
    binding = binding_to_hide(word)
    if binding is None or binding.depth == 0:
        word.usage |= usage.LOOKED_UP
    return binding


def is_typedef_name(word: Word) -> bool:
    word.usage |= usage.TESTED
    binding = word.binding
    return isinstance(binding, Binding) and binding.symbol.kind == nodes.TYPEDEF


def begins_type_name(word: Word) -> bool:
    return kw.ALIGNAS <= word.terminal <= kw.REFUSED_TYPE or is_typedef_name(word)
