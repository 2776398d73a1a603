"""What the assembler gathers before layout: sections, fragments, fixups and labels.

A subsection keeps all its bytes of known length in one buffer. Whatever has a length that
only layout can tell (a branch, padding) is a fragment, to be inserted at a position of that
buffer. A place is therefore a position and the last fragment before it, and its address is
that position plus the fragment's `shift`: layout never has to visit labels or fixups.
"""

from __future__ import annotations

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

# Kinds of fragment.
START: Final = 0  # empty; opens each subsection
BRANCH: Final = 1  # to `expression` + `addend`; `argument` is the target's own
ALIGN: Final = 2  # to `argument` bytes, unless that takes more than `limit`
RUN: Final = 3  # `fill`, repeated to a size that is already known
SPACE: Final = 4  # `fill`, `expression` times
ORIGIN: Final = 5  # `fill`, up to the offset `expression`
LEB128: Final = 6  # of `expression`; signed if `argument` is 1

UNBOUND: Final = -1  # a label's binding, until a directive gives it one

# The kind of fixup that every target has: a whole little-endian integer.
DATA_FIELD: Final = 0


class AssemblyError(Exception):
    """A fault in one statement. Whoever catches it knows the position."""


class Expression:
    """A value that layout or the linker settles."""


@final
class Label(Expression):
    """A symbol of the object file. Get one from the streamer."""

    def __init__(self, name: str) -> None:
        self.name = name  # empty for a temporary
        self.fragment: Fragment | None = None
        self.offset: i64 = 0
        self.definition: Expression | None = None  # from .set
        self.size: Expression | None = None
        self.binding: i64 = UNBOUND
        self.kind: i64 = 0  # STT_*
        self.visibility: i64 = 0  # with the other bits of st_other
        self.common_alignment: i64 = 0  # nonzero for a common symbol
        self.index: i64 = 0  # in the symbol table
        self.is_needed = False  # a relocation names it
        self.is_pinned = False  # if defined it is in the table, and no section stands in for it
        self.is_weak_reference = False
        self.is_visiting = False  # guards against a definition in terms of itself

    def is_defined(self) -> bool:
        return self.fragment is not None or self.definition is not None

    def address(self) -> i64:
        """The offset in its section, as far as layout has got."""
        fragment = self.fragment
        assert fragment is not None
        return self.offset + fragment.shift


@final
class Fragment:
    def __init__(self, kind: i64, section: Section, position: i64, size: i64) -> None:
        self.kind = kind
        self.section = section
        self.position = position
        self.size = size
        self.shift: i64 = 0  # address minus position, for what follows this fragment
        self.order: i64 = 0  # its rank in the section
        self.region: i64 = 0  # how many ALIGN and ORIGIN fragments there are up to here
        self.run_start: Fragment | None = None  # for a RUN: the last fragment that is no RUN
        self.expression: Expression | None = None
        self.target: Label | None = None  # of a branch that the assembler can settle
        self.addend: i64 = 0
        self.modifier: i64 = 0
        self.argument: i64 = 0
        self.limit: i64 = 0
        self.fill = b""  # empty for no-ops, of the mode in `modifier`
        self.source: i64 = 0


@final
class Fixup:
    """A field to fill with `expression` + `addend`, less its own address if it is relative."""

    def __init__(self, position: i64, size: i64, expression: Expression, addend: i64) -> None:
        self.position = position
        self.size = size
        self.expression = expression
        self.addend = addend
        self.fragment: Fragment | None = None
        self.kind: i64 = DATA_FIELD
        self.modifier: i64 = 0
        self.is_relative = False
        self.source: i64 = 0


@final
class Relocation:
    def __init__(self, offset: i64, kind: i64, label: Label | None, addend: i64) -> None:
        self.offset = offset
        self.kind = kind
        self.label = label
        self.addend = addend


@final
class Subsection:
    def __init__(self, section: Section, number: i64) -> None:
        self.section = section
        self.number = number
        self.content = BytesWriter()
        self.last = Fragment(START, section, 0, 0)
        self.fragments = [self.last]
        self.fixups: list[Fixup] = []
        self.source: i64 = 0  # the position of the statement being assembled

    def place(self, label: Label) -> Label:
        label.fragment = self.last
        label.offset = len(self.content)
        return label

    def add_fragment(self, kind: i64, size: i64) -> Fragment:
        fragment = Fragment(kind, self.section, len(self.content), size)
        fragment.source = self.source
        self.fragments.append(fragment)
        self.last = fragment
        return fragment

    def add_fixup(self, size: i64, expression: Expression, addend: i64) -> Fixup:
        """A fixup for the bytes that the caller writes next."""
        fixup = Fixup(len(self.content), size, expression, addend)
        fixup.fragment = self.last
        fixup.source = self.source
        self.fixups.append(fixup)
        return fixup


@final
class Section:
    def __init__(self, name: str, kind: i64, flags: i64) -> None:
        self.name = name
        self.kind = kind
        self.flags = flags
        self.entry_size: i64 = 0
        self.alignment: i64 = 1
        self.group = ""
        self.is_comdat = False
        self.linked: Label | None = None
        self.subsections: list[Subsection] = []  # in order of number
        self.symbol = Label(name)
        self.size: i64 = 0
        self.index: i64 = 0
        self.pieces: list[bytes] = []
        self.relocations: list[Relocation] = []

    def subsection(self, number: i64) -> Subsection:
        index = 0
        for subsection in self.subsections:
            if subsection.number == number:
                return subsection
            if subsection.number < number:
                index += 1
        subsection = Subsection(self, number)
        self.subsections.insert(index, subsection)
        if index == 0:
            self.symbol.fragment = subsection.last
        return subsection
