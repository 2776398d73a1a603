"""Records the pieces of headers as they are read, and plays them back in later units.

A piece starts and ends where no macro is being expanded. Reading it is then a function of the
text, the options, the open conditional, the context below and the macros that the recorder noted.
Anything else, such as `#include`, a pragma or a message, spoils it, and every unit reads it.
"""

from typing import cast, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.base.source import NO_POSITION
from ourocc.preprocess.boundaries import DeclarationEnds, repeatable_directive_follows
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.memory import Counting, HeaderMemory, Inclusion, Piece
from ourocc.preprocess.reader import OpenFile, Reader
from ourocc.preprocess.recorder import spell_pattern
from ourocc.preprocess.tokens import IDENTIFIER, WORD_MASK, Word, with_word


@final
class Reuse:
    def __init__(self, reader: Reader, memory: HeaderMemory) -> None:
        self.reader = reader
        self.recorder = reader.recorder
        self.memory = memory
        self.ends = DeclarationEnds(reader.words)
        self.poisoned = ""
        self.poisoned_count: i64 = 0
        # The piece that is being recorded, and how things stood at its start.
        self.inclusion: Inclusion | None = None
        self.context = ""
        self.entered_in: i64 = 0
        self.offset: i64 = 0
        self.index: i64 = 0
        self.remark_count: i64 = 0
        self.system_count: i64 = 0

    def before_token(self) -> None:
        """Between pieces, play back those that still hold, and begin to record the next."""
        if self.inclusion is not None:
            return
        reader = self.reader
        file = reader.files[-1]
        inclusion = file.inclusion
        if inclusion is None or not self._is_at_rest():
            return
        context = self._context()
        lexer = file.lexer
        while lexer.offset < len(lexer.data):
            piece = self._find(inclusion.pieces.get(lexer.offset), file, context)
            if piece is None:
                self._begin_piece(inclusion, file, context)
                return
            self._play(piece, file)

    def after_directive(self) -> None:
        if self.inclusion is None:
            return
        lexer = self.reader.lexer
        if self.recorder.is_spoilt or (
            self.reader.output.size == self.index
            and not repeatable_directive_follows(lexer.data, lexer.offset)
        ):
            self.end_piece()

    def after_token(self, word: i64) -> None:
        if self.inclusion is not None and self.ends.is_last(word):
            self.ends.restart()
            if self._is_at_rest():
                self.end_piece()

    def _is_at_rest(self) -> bool:
        """Whether the lexer's tokens come next, and no macro has left a space that would show."""
        reader = self.reader
        return reader.settle() and (reader.spacing == 0 or not reader.options.for_text)

    def _context(self) -> str:
        """What `#line` and pragmas have changed, of all that a piece can consult."""
        reader = self.reader
        if len(reader.poisoned) != self.poisoned_count:
            self.poisoned_count = len(reader.poisoned)
            self.poisoned = "\n" + " ".join(sorted(reader.poisoned))
        context = reader.diagnostics.pragma_switches() + self.poisoned
        regions = reader.lexer.file.regions
        if len(regions) > 1:
            region = regions[-1]
            context += f"\n\n{region.is_system} {region.line_shift} {region.path}"
        return context

    def _find(self, pieces: list[Piece] | None, file: OpenFile, context: str) -> Piece | None:
        if pieces is not None:
            entered_in = _open_conditional(file)
            for piece in pieces:
                if piece.entered_in == entered_in and piece.context == context and _holds(piece):
                    if piece.counting is None or self._respell(piece.counting):
                        return piece
        return None

    def _respell(self, counting: Counting) -> bool:
        """For the counter's present value. Returns False if that makes the name of a macro."""
        reader = self.reader
        spelled = vec[Word]()
        for index in range(len(counting.patterns)):
            text = spell_pattern(counting.patterns[index], reader.counter)
            word = reader.words.intern(counting.kinds[index], text)
            if word.macro is not None:
                return False
            spelled = append(spelled, word)
        counting.spelled = spelled
        return True

    def _play(self, piece: Piece, file: OpenFile) -> None:
        reader = self.reader
        for macro in piece.alike:
            cast(Macro, macro.name.macro).is_used = True
        for macro in piece.defined:
            macro.name.macro = macro
        for word in piece.undefined:
            word.macro = None
        file.lexer.offset, file.lexer.flags = piece.end, 0
        file.conditional = piece.conditional
        if piece.guard is not None:
            file.header.guard = piece.guard
        index = reader.output.size
        reader.output.push_all(piece.tokens)
        self._place(piece, index)
        counting = piece.counting
        if counting is not None:
            reader.counter += counting.steps
            self._put_counted_words(counting, index)

    def _place(self, piece: Piece, index: i64) -> None:
        if len(piece.tokens) > 0:
            piece.index = index
            self.memory.placed.append(piece)

    def _put_counted_words(self, counting: Counting, first: i64) -> None:
        tokens = self.reader.output.items
        for pair in range(0, len(counting.places), 2):
            index = first + counting.places[pair]
            word = counting.spelled[counting.places[pair + 1]]
            tokens[index] = with_word(tokens[index], word.number)
        counting.words = counting.spelled[: counting.used_count]

    def _begin_piece(self, inclusion: Inclusion, file: OpenFile, context: str) -> None:
        reader, memory = self.reader, self.memory
        if memory.is_full():
            return
        self.inclusion = inclusion
        self.context = context
        self.entered_in = _open_conditional(file)
        self.offset = file.lexer.offset
        self.index = reader.output.size
        self.remark_count = reader.diagnostics.remark_count()
        self.system_count = reader.diagnostics.system_count
        self.ends.restart()
        memory.time += 2
        self.recorder.begin(memory.time, reader.counter)
        reader.expansions = memory.positions.expansions

    def end_piece(self) -> None:
        inclusion, reader, recorder = self.inclusion, self.reader, self.recorder
        if inclusion is None:
            return
        counting = self._end_counting()
        if self._is_repeatable() and (counting is None or len(recorder.changed) == 0):
            piece = self._recorded_piece()
            piece.counting = counting
            self.memory.keep_piece(inclusion, self.offset, piece)
            self._place(piece, self.index)
        self.inclusion = None
        recorder.time = 0
        reader.expansions = reader.sources.expansions

    def _is_repeatable(self) -> bool:
        reader = self.reader
        diagnostics = reader.diagnostics
        # A macro that is only alike could bring to light what a system header's has hidden.
        has_hidden = diagnostics.system_count != self.system_count and not reader.in_system_header()
        has_spoken = diagnostics.remark_count() != self.remark_count
        return not (self.recorder.is_spoilt or has_hidden or has_spoken) and self._is_at_rest()

    def _recorded_piece(self) -> Piece:
        reader, recorder = self.reader, self.recorder
        tokens = reader.output.items[self.index : reader.output.size]
        piece = Piece(self.context, self.entered_in, reader.lexer.offset, tokens)
        piece.absent, piece.same, piece.alike = recorder.absent, recorder.same, recorder.alike
        for macro in piece.alike:
            if not macro.is_kept:
                macro.complete()  # or it would hold on to the main file
        for word in recorder.changed:
            if word.macro is None:
                piece.undefined = append(piece.undefined, word)
            else:
                piece.defined = append(piece.defined, cast(Macro, word.macro))
        piece.conditional = reader.files[-1].conditional
        piece.guard = recorder.guard
        return piece

    def _end_counting(self) -> Counting | None:
        """Put the real words in place of their stand-ins."""
        reader, recorder = self.reader, self.recorder
        if reader.counter == recorder.first_count:
            return None
        counting = Counting(reader.counter - recorder.first_count)
        indices: dict[str, int] = {}
        for index in range(self.index, reader.output.size):
            number = reader.output.items[index] & WORD_MASK
            if number in recorder.patterns:
                counting.places = append(counting.places, index - self.index)
                counting.places = append(counting.places, self._enter(counting, indices, number))
        counting.used_count = len(counting.patterns)
        for stand_in in recorder.patterns:
            if reader.words.all[stand_in].kind == IDENTIFIER:  # it must never name a macro
                self._enter(counting, indices, stand_in)
        recorder.patterns.clear()
        self._put_counted_words(counting, self.index)
        return counting

    def _enter(self, counting: Counting, indices: dict[str, int], number: i64) -> i64:
        """The index in `counting` of the pattern of a stand-in."""
        words, pattern = self.reader.words, self.recorder.patterns[number]
        if pattern not in indices:
            stand_in = words.all[number]
            indices[pattern] = len(counting.patterns)
            counting.patterns.append(pattern)
            counting.kinds = append(counting.kinds, stand_in.kind)
            counting.spelled = append(counting.spelled, words.intern(stand_in.kind, stand_in.text))
        return indices[pattern]


def _open_conditional(file: OpenFile) -> i64:
    conditional = file.conditional
    return NO_POSITION if conditional is None else conditional.position


def _holds(piece: Piece) -> bool:
    for macro in piece.same:
        if macro.name.macro is not macro:
            return False
    for word in piece.absent:
        if word.macro is not None:
            return False
    for macro in piece.alike:
        present = macro.name.macro
        if present is not macro:
            if not isinstance(present, Macro) or present.is_builtin or not present.same_as(macro):
                return False
    return True
