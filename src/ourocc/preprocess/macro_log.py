"""Each change to a macro and each file that is entered, in order, for -g3."""

from typing import cast, final

from mypy_extensions import i64

from ourocc.base.source import NO_POSITION, Sources
from ourocc.dwarf import constants as dw
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.tokens import Word, Words


@final
class MacroLog:
    def __init__(self, words: Words, sources: Sources) -> None:
        self.words = words
        self.sources = sources
        self.predefined: list[tuple[int, int, str]] = []  # they come before any file, on line 0
        self.later: list[tuple[int, int, str]] = []
        self.is_real: list[bool] = []  # for each open file: it is not the compiler's own text

    def line(self, position: i64) -> int:
        is_placed = position != NO_POSITION and bool(self.is_real) and self.is_real[-1]
        return max(self.sources.locate(position).line, 1) if is_placed else 0

    def enter(self, path: str, included_at: i64) -> None:
        is_real = not self.is_real or path not in ("<built-in>", "<command-line>")
        if is_real:
            self.later.append((dw.MACRO_START_FILE, self.line(included_at), path))
        self.is_real.append(is_real)

    def leave(self) -> None:
        if self.is_real.pop():
            self.later.append((dw.MACRO_END_FILE, 0, ""))

    def note(self, name: Word, position: i64) -> None:
        """What the name means now."""
        events, line = self.later if self.is_real[-1] else self.predefined, self.line(position)
        if name.macro is None:
            events.append((dw.MACRO_UNDEF, line, name.text))
        elif not cast(Macro, name.macro).is_builtin:
            definition = cast(Macro, name.macro).definition(self.words)
            events.append((dw.MACRO_DEFINE, line, definition.removeprefix("#define ")))

    def events(self) -> list[tuple[int, int, str]]:
        return self.predefined + self.later
