"""What a process keeps of the headers that it has read under one set of options."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.language import Language
from ourocc.base.source import NO_POSITION, KeptPositions, Sources
from ourocc.preprocess.builtin_macros import new_builtins
from ourocc.preprocess.expander import Stack
from ourocc.preprocess.headers import Text
from ourocc.preprocess.lexer import Dialect
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.reader import Conditional
from ourocc.preprocess.tokens import Meaning, Word, Words

MOST_BYTES: Final = 160 << 20  # in all the memories of a process
_MOST_TEXTS: Final = 4  # at one path
_MOST_INCLUSIONS: Final = 32  # of one text in one unit
_MOST_PIECES: Final = 8  # that start at one place

# What each thing takes, with its share of the tables that hold it.
_WORD_BYTES: Final = 220
_MACRO_BYTES: Final = 300
_EXPANSION_BYTES: Final = 40
_INCLUSION_BYTES: Final = 1200
_PIECE_BYTES: Final = 600


@final
@mypyc_attr(acyclic=True)
class Counting:
    """How a piece uses `__COUNTER__`."""

    def __init__(self, steps: i64) -> None:
        self.steps = steps
        self.kinds = vec[i64]()  # of the words that are made from its values
        self.patterns: list[str] = []
        self.used_count: i64 = 0  # of the patterns; the rest were only pasted or dropped
        self.places = vec[i64]()  # pairs: the index of a token, and that of its pattern
        # In the present unit: the words that the patterns spell, and those among the tokens.
        self.spelled = vec[Word]()
        self.words = vec[Word]()


@final
@mypyc_attr(acyclic=True)
class Piece:
    """A run of directives, or a declaration: what reading it consulted, and what that did."""

    def __init__(self, context: str, entered_in: i64, end: i64, tokens: vec[i64]) -> None:
        self.context = context
        self.entered_in = entered_in  # the position of the conditional that was open
        self.absent = vec[Word]()  # these three are as in the Recorder
        self.same = vec[Macro]()
        self.alike = vec[Macro]()

        self.end = end  # an offset in the text
        self.tokens = tokens
        self.defined = vec[Macro]()
        self.undefined = vec[Word]()
        self.conditional: Conditional | None = None
        self.guard: Word | None = None
        self.counting: Counting | None = None

        self.checks: list[Meaning] = []  # what the parser has found
        self.index: i64 = 0  # of its first token in the present unit

    def size(self) -> i64:
        names = len(self.absent) + len(self.same) + len(self.alike)
        return _PIECE_BYTES + 8 * (len(self.tokens) + 2 * names + len(self.defined))


@final
class Inclusion:
    """The first time that a unit includes a text, or the second, and so on."""

    def __init__(self, start: i64) -> None:
        self.start = start
        self.pieces: dict[int, list[Piece]] = {}  # by the offset where they start, latest first


@final
class HeaderMemory:
    def __init__(
        self, diagnostics: Diagnostics, language: Language, options: PreprocessorOptions
    ) -> None:
        self.words = Words()
        self.dialect = Dialect(self.words, diagnostics, language, options)
        self.builtins = new_builtins(self.words)
        self.words.keep()
        self.positions = KeptPositions()
        self.texts: dict[str, list[Text]] = {}  # by path, latest first
        self.macros: dict[int, Macro] = {}  # by position
        self.meanings: dict[bytes, int] = {}  # the parser's numbering of declarations
        self.time: i64 = 0  # the recorder's
        self.other_bytes: i64 = 0  # beside the words, macros and expansions
        # Of the present unit.
        self.output = Stack()  # its room is kept
        self.inclusion_counts: dict[Text, int] = {}
        self.placed: list[Piece] = []  # those that gave it tokens, in order

    def size(self) -> i64:
        """In bytes, roughly. What has been dropped still counts, so this bounds all the tables."""
        return (
            len(self.words.all) * _WORD_BYTES
            + len(self.macros) * _MACRO_BYTES
            + len(self.positions.expansions.starts) * _EXPANSION_BYTES
            + len(self.output.items) * 8
            + self.other_bytes
        )

    def is_full(self) -> bool:
        return self.size() > MOST_BYTES or not self.positions.expansions.has_room(1 << 24)

    def begin_unit(self, diagnostics: Diagnostics) -> Dialect:
        diagnostics.sources.kept = self.positions
        self.dialect.diagnostics = diagnostics
        return self.dialect

    def end_unit(self) -> None:
        self.words.forget_meanings()
        self.words.drop_unkept()
        self.dialect.diagnostics = Diagnostics(Sources())
        self.inclusion_counts = {}
        self.placed = []
        self.output.size = 0

    def text_of(self, path: str, data: bytes, trigraphs: bool) -> Text:
        """Every unit reads every header, so only the very same bytes find an earlier text."""
        known = self.texts.setdefault(path, [])
        for text in known:
            if text.original == data:
                return text
        text = Text(data, trigraphs)
        if self.size() + 2 * len(data) < MOST_BYTES:
            text.inclusions = {}
            self.other_bytes += len(data) if text.data is data else 2 * len(data)
            known.insert(0, text)
            del known[_MOST_TEXTS:]
        return text

    def include(self, text: Text, is_system: bool) -> Inclusion | None:
        """None if this one is not kept."""
        inclusions = text.inclusions
        count = self.inclusion_counts[text] = self.inclusion_counts.get(text, 0) + 1
        if inclusions is None or count > _MOST_INCLUSIONS:
            return None
        key = -count if is_system else count
        inclusion = inclusions.get(key)
        if inclusion is None:
            start = self.positions.allot(len(text.data) + 1)
            if start != NO_POSITION:
                inclusion = inclusions[key] = Inclusion(start)
                self.other_bytes += _INCLUSION_BYTES
        return inclusion

    def keep_macro(self, macro: Macro) -> Macro:
        """The one object for the definition that `macro` was read from."""
        kept = self.macros.setdefault(macro.position, macro)
        if kept is macro:
            macro.is_kept = True
            self.words.keep()
        return kept

    def keep(self, size: i64) -> None:
        """Count something new that takes `size` bytes, and may hold any word."""
        self.other_bytes += size
        self.words.keep()

    def keep_piece(self, inclusion: Inclusion, offset: i64, piece: Piece) -> None:
        pieces = inclusion.pieces.setdefault(offset, [])
        pieces.insert(0, piece)
        del pieces[_MOST_PIECES:]
        self.keep(piece.size())
