"""What the linker works on: chunks of output, symbols and relocations.

Addresses are signed 64-bit numbers, so that a kernel's stay machine integers.
"""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.elf.constants import (
    SHF_ALLOC,
    SHF_TLS,
    SHT_NOBITS,
    SHT_PROGBITS,
    STB_GLOBAL,
    STT_SECTION,
)
from ourocc.elf.records import decode_name

# A symbol's state.
UNDEFINED: Final = 0
SHARED: Final = 1  # defined by a shared library
COMMON: Final = 2
DEFINED: Final = 3

# A symbol's flags.
REFERENCED: Final = 1  # by an object file, a script or the command line
REQUIRED: Final = 2  # by such a reference that is not weak
SEEN_SHARED: Final = 4  # a shared library refers to it or defines it too
REQUIRED_SHARED: Final = 8  # a shared library refers to it, not weakly
EXPORTED: Final = 16
IMPORTED: Final = 32  # the dynamic loader decides what it means
CANONICAL: Final = 64  # its address is that of its PLT entry
COPIED: Final = 128  # the loader copies a library's data into the program
LOCALIZED: Final = 256  # by a version script or --exclude-libs
SCRIPTED: Final = 512  # defined by the linker alone
RELOCATED: Final = 1024  # a relocation in the output names it
VERSIONED: Final = 2048  # its name goes on with @version
PROMISED: Final = 4096  # --defsym will define it, so no library need

# Version numbers of dynamic symbols.
VERSION_GLOBAL: Final = 1
VERSION_HIDDEN: Final = 0x8000

# A relocation's value is a target, plus the addend, less a base. The targets:
NOTHING: Final = 0
ADDRESS: Final = 1
CALL: Final = 2  # the PLT entry, if there is one
GOT_SLOT: Final = 3
TP_SLOT: Final = 4  # a GOT slot that holds an offset from the thread pointer
TLS_PAIR: Final = 5  # two that hold a module and an offset
TLS_DESCRIPTOR: Final = 6
MODULE_PAIR: Final = 7  # two that hold this module and 0
GOT_ITSELF: Final = 8
TP_OFFSET: Final = 9
NEGATED_TP_OFFSET: Final = 10
MODULE_OFFSET: Final = 11
SYMBOL_SIZE: Final = 12
PAIRED: Final = 13  # the whole value of another relocation

# The bases:
ABSOLUTE: Final = 0
INVARIANT: Final = 1  # none, and yet the field is right wherever the file is loaded
PLACE: Final = 2
GOT_BASE: Final = 3
PLACE_PAGE: Final = 4  # the target's page less the place's
GOT_PAGE: Final = 5


class LinkError(Exception):
    """A fault that ends the link."""


class Recall(Exception):
    """The link must begin again, and keep these libraries, which --as-needed dropped."""

    def __init__(self, sonames: set[str]) -> None:
        super().__init__()
        self.sonames = sonames


@final
class Howto:
    """What a relocation type means."""

    def __init__(self, number: i64, name: str, target: i64, base: i64) -> None:
        self.number = number
        self.name = name
        self.target = target
        self.base = base
        self.size: i64 = 0  # of the place, in bytes
        self.form: i64 = 0  # 0 for a whole integer; any other is the machine's own
        self.shift: i64 = 0
        self.low: i64 = 0  # the range of values; none if both ends are 0
        self.high: i64 = 0


class InputFile:
    def __init__(self, name: str) -> None:
        self.name = name
        self.archive = ""  # that it came from
        self.symbols: list[Symbol] = []

    def describe(self) -> str:
        return f"{self.archive}({self.name})" if self.archive else self.name


class Chunk:
    """A run of the output: an input section, or a table that the linker makes."""

    def __init__(self, name: str, kind: i64, flags: i64, alignment: i64) -> None:
        self.name = name
        self.kind = kind
        self.flags = flags
        self.alignment = alignment
        self.size: i64 = 0
        self.entry_size: i64 = 0
        self.address: i64 = 0
        self.output: OutputSection | None = None
        self.file: InputFile | None = None
        self.linked: Chunk | None = None  # for sh_link
        self.info: i64 = 0
        self.is_live = True

    def content(self) -> bytes:
        """Before relocation. A table may be asked only once layout is final."""
        raise NotImplementedError

    def describe(self) -> str:
        file = self.file
        return self.name if file is None else f"{file.describe()}:({self.name})"


@final
class Blob(Chunk):
    """A chunk whose bytes are given to it."""

    def __init__(self, name: str, kind: i64, flags: i64, alignment: i64) -> None:
        super().__init__(name, kind, flags, alignment)
        self.data = b""

    def fill(self, data: bytes) -> None:
        self.data = data
        self.size = len(data)

    def content(self) -> bytes:
        return self.data


@final
class InputSection(Chunk):
    def __init__(self, name: str, kind: i64, flags: i64, alignment: i64, data: bytes) -> None:
        super().__init__(name, kind, flags, alignment)
        self.data = data  # the whole file, until the section is rewritten
        self.offset: i64 = 0
        self.table = b""  # the file that holds its relocations
        self.table_start: i64 = 0
        self.table_end: i64 = 0
        self.decoded: list[Relocation] | None = None
        self.edits: list[tuple[int, bytes]] | None = None  # instructions that were relaxed
        self.group: Group | None = None
        self.is_kept = False  # by a script's KEEP
        self.dependents: list[InputSection] | None = None  # live if this is
        self.needs: list[Symbol] | None = None  # what its unwinding entries refer to
        self.stand_in: InputSection | None = None  # its twin in the COMDAT group that was kept
        self.pieces: Pieces | None = None

    def content(self) -> bytes:
        if self.kind == SHT_NOBITS:
            return bytes(self.size)
        return self.data[self.offset : self.offset + self.size]

    def rewrite(self, data: bytes) -> None:
        self.data, self.offset, self.size = data, 0, len(data)

    def byte(self, offset: i64) -> i64:
        """A byte as the input has it, or -1 outside the section."""
        if offset < 0 or offset >= self.size or self.kind == SHT_NOBITS:
            return -1
        return self.data[self.offset + offset]

    def has(self, offset: i64, expected: bytes) -> bool:
        for index in range(len(expected)):
            if self.byte(offset + index) != expected[index]:
                return False
        return True

    def edit(self, offset: i64, replacement: bytes) -> None:
        if self.edits is None:
            self.edits = []
        self.edits.append((offset, replacement))


@final
class Pieces:
    """Where the parts of a section went, when it was merged into another."""

    def __init__(self, home: Symbol, starts: vec[i64], places: vec[i64]) -> None:
        self.home = home  # the section symbol of the merged whole
        self.starts = starts
        self.places = places
        # For each 16 bytes, the part that they begin in, so that finding one is no search.
        blocks = vec[i64]()
        for index in range(1, len(starts)):
            while len(blocks) << 4 < starts[index]:
                blocks = append(blocks, index - 1)
        self.blocks = append(blocks, len(starts) - 1)

    def moved(self, offset: i64) -> i64:
        starts, blocks = self.starts, self.blocks
        index = blocks[max(0, min(offset >> 4, len(blocks) - 1))]
        while index + 1 < len(starts) and starts[index + 1] <= offset:
            index += 1
        return self.places[index] + offset - starts[index]


@final
class Group:
    def __init__(self, signature: Symbol, flags: i64) -> None:
        self.signature = signature
        self.flags = flags
        self.members: list[InputSection] = []


@final
class Symbol:
    def __init__(self, name: bytes) -> None:
        self.name = name
        self.state: i64 = UNDEFINED
        self.flags: i64 = 0
        self.file: InputFile | None = None  # that defines it, or else first refers to it
        self.section: Chunk | None = None
        self.value: i64 = 0  # of a common symbol, its alignment
        self.size: i64 = 0
        self.kind: i64 = 0
        self.binding: i64 = STB_GLOBAL
        self.other: i64 = 0  # the visibility, in its low two bits
        self.version: i64 = 0  # in this output, or of a shared symbol in its library
        self.hash: i64 = -1  # of its name, once a library has been asked for it
        self.shared_index: i64 = 0  # in its library's table
        self.index: i64 = 0  # in .symtab
        self.slots: Slots | None = None

    def address(self) -> i64:
        section = self.section
        return self.value if section is None else section.address + self.value

    def is_absolute(self) -> bool:
        """Whether its value stays the same wherever the file is loaded."""
        return self.section is None and not self.flags & CANONICAL

    def describe(self) -> str:
        section = self.section
        if self.kind == STT_SECTION and section is not None:
            return section.name
        return decode_name(self.name)

    def own_slots(self) -> Slots:
        slots = self.slots
        if slots is None:
            slots = self.slots = Slots()
        return slots


@final
class Slots:
    """A symbol's entries in the linker's tables, -1 where it has none. Few symbols have any."""

    def __init__(self) -> None:
        self.got: i64 = -1
        self.tp: i64 = -1
        self.pair: i64 = -1
        self.descriptor: i64 = -1
        self.plt: i64 = -1
        self.dynamic: i64 = -1


@final
class Relocation:
    def __init__(self, offset: i64, howto: Howto, symbol: Symbol, addend: i64) -> None:
        self.offset = offset
        self.howto = howto
        self.symbol = symbol
        self.addend = addend
        self.is_dynamic = False  # the loader fills the place
        self.partner: Relocation | None = None


@final
class OutputSection:
    def __init__(self, name: str) -> None:
        self.name = name
        self.kind: i64 = SHT_NOBITS
        self.flags: i64 = 0
        self.alignment: i64 = 1
        self.entry_size: i64 = 0
        self.address: i64 = 0
        self.load_address: i64 = 0
        self.size: i64 = 0
        self.offset: i64 = -1
        self.index: i64 = 0  # 0 if it is left out for being empty
        self.chunks: list[Chunk] = []
        self.fills: list[tuple[int, bytes]] = []  # what gaps hold, from each address on
        self.segment_names: list[str] = []
        self.is_relro = False
        self.symbol_index: i64 = 0
        # A script's symbols hold whole addresses, and belong to the section through this.
        self.origin = Chunk(name, SHT_PROGBITS, 0, 1)
        self.origin.output = self

    def is_allocated(self) -> bool:
        return self.flags & SHF_ALLOC != 0

    def takes_memory(self) -> bool:
        """.tbss is only a pattern for each thread's block, and overlaps what follows it."""
        return self.is_allocated() and not (self.flags & SHF_TLS and self.kind == SHT_NOBITS)


@final
class Segment:
    def __init__(self, kind: i64, flags: i64, sections: list[OutputSection]) -> None:
        self.kind = kind
        self.flags = flags
        self.sections = sections
        self.has_headers = False
        self.offset: i64 = 0
        self.address: i64 = 0
        self.load_address: i64 = 0
        self.file_size: i64 = 0
        self.size: i64 = 0
        self.alignment: i64 = 1


def defined_at(name: bytes, section: Chunk, value: i64, kind: i64) -> Symbol:
    """A local symbol of the linker's own."""
    symbol = Symbol(name)
    symbol.state, symbol.binding, symbol.kind = DEFINED, 0, kind
    symbol.section, symbol.value = section, value
    return symbol
