"""What a debugger is told about the source: types, variables, blocks and inlined calls.

Above the 32 bits of its source position, an instruction's `position` has the index of its `Point`
in `Function.points`. So whatever keeps positions keeps the instruction's place among the
assignments to variables, and no pass has anything to step over. bindings.py has the rules.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

if TYPE_CHECKING:
    from ourocc.ir.symbols import Symbol
    from ourocc.ir.values import Value

POINT_SHIFT: Final = 32


@final
class Entry:
    """A DWARF debugging information entry."""

    def __init__(self, tag: i64) -> None:
        self.tag = tag
        self.attributes: list[tuple[int, object]] = []
        self.children: list[Entry] = []
        self.position: i64 = 0  # of the declaration
        self.offset: i64 = 0  # in the unit, once that is laid out

    def add(self, attribute: int, value: object) -> Entry:
        self.attributes.append((attribute, value))
        return self

    def child(self, tag: i64) -> Entry:
        entry = Entry(tag)
        self.children.append(entry)
        return entry


@final
class SourceVariable:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry  # its name and type; each activation adds a location
        self.static: Symbol | None = None
        self.indirections: i64 = 0  # loads that lead from the tracked value to the variable's
        self.is_length = False  # of an array: it has no name, and its entry is among the types
        # For a piece of a variable whose memory was turned into values.
        self.whole: SourceVariable | None = None
        self.whole_size = 0
        self.offset = 0
        self.size = 0


@final
class SourceBlock:
    """A function's body, or a block in it that declares something."""

    def __init__(self, start: i64, end: i64) -> None:
        self.start = start  # positions in a file, not in a macro
        self.end = end
        self.variables: list[SourceVariable] = []
        self.children: list[SourceBlock] = []


@final
class SourceFunction:
    def __init__(self, entry: Entry, body: SourceBlock) -> None:
        self.entry = entry
        self.body = body
        self.is_inlined = False


@final
class Activation:
    """The function itself, or a call that was inlined into it."""

    def __init__(self, source: SourceFunction, call_position: i64) -> None:
        self.source = source
        self.call_position = call_position  # whose point has the caller's activation


@final
class Local:
    """One activation's instance of a variable."""

    def __init__(self, variable: SourceVariable, activation: Activation) -> None:
        self.variable = variable
        self.activation = activation


@final
class Point:
    """A moment in a block: where `local` comes to hold `value` or, without those, a mere mark."""

    def __init__(
        self, index: i64, activation: Activation, local: Local | None, value: Value | None
    ) -> None:
        self.index = index
        self.activation = activation  # of the instructions that follow it
        self.local = local
        self.value = value


@final
class SourceUnit:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry  # its children are the types
        self.directory = ""  # that it was compiled in, if that is not the current one
        self.split_path = ""  # of its .dwo file, with -gsplit-dwarf
        self.macros: list[tuple[int, int, str]] = []  # for -g3: DWARF's operation, a line, a text
        self.variables: list[SourceVariable] = []
