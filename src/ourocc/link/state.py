"""Everything that the passes of one link share."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.elf.constants import STT_GNU_IFUNC
from ourocc.elf.records import encode_name
from ourocc.link.inputs import ObjectFile, SharedFile
from ourocc.link.machine import Machine
from ourocc.link.model import (
    IMPORTED,
    REQUIRED,
    UNDEFINED,
    Chunk,
    InputSection,
    LinkError,
    OutputSection,
    Recall,
    Segment,
    Symbol,
)
from ourocc.link.options import Options
from ourocc.link.script.tree import Script
from ourocc.link.symbols import SymbolTable, definition_in
from ourocc.link.tables import Tables

_MAX_ERRORS: Final = 50


@final
class Link:
    def __init__(self, options: Options, diagnostics: Diagnostics, machine: Machine) -> None:
        self.options = options
        self.diagnostics = diagnostics
        self.machine = machine
        self.script = Script()
        self.symbols = SymbolTable(options)
        self.objects: list[ObjectFile] = []
        self.libraries: list[SharedFile] = []  # that the output needs
        self.dropped: list[SharedFile] = []  # by --as-needed
        # A static PIE's start-up code runs before its GOT is filled, and counts on this.
        is_static_pie = options.is_pie and not options.on("interpreter", True)
        self.relaxes_got = options.on("relax", True) or is_static_pie
        self.is_dynamic = False  # the output has a .dynamic section
        self.tables = Tables(machine)
        self.synthetic: list[Chunk] = []  # the linker's own, yet to be placed
        self.sections: list[InputSection] = []  # the live ones
        self.outputs: list[OutputSection] = []  # those that layout kept, in order
        self.segments: list[Segment] = []
        self.printed: list[str] = []
        self.has_executable_stack = False
        self.cautions: dict[Symbol, str] = {}  # to show where a symbol is first used
        self.header = Chunk("", 0, 0, 1)  # stands for the ELF header, where that is loaded
        self.boundaries: list[tuple[Symbol, str]] = []  # __start_ and __stop_, with their sections

    def retarget(self, machine: Machine) -> None:
        """Without -m, the first object file tells the target."""
        self.machine = machine
        self.tables = Tables(machine)

    def page_size(self) -> i64:
        return self.options.sizes.get("max-page-size", self.machine.page_size)

    def error(self, message: str) -> None:
        """Report a fault, and go on to find more."""
        self.diagnostics.error(0, message)
        if self.diagnostics.error_count >= _MAX_ERRORS:
            raise LinkError("too many errors")

    def warn(self, message: str) -> None:
        if self.options.on("fatal-warnings"):
            self.error(message)
        else:
            self.diagnostics.warn("", 0, message)

    def find(self, name: str) -> Symbol | None:
        return self.symbols.by_name.get(encode_name(name))

    def recall_libraries(self, missing: list[Symbol]) -> None:
        """Before symbols are reported as undefined: a library may have come before its users."""
        sonames: set[str] = set()
        for symbol in missing:
            owners = [each.soname for each in self.dropped if definition_in(each, symbol)]
            sonames.update(owners[:1])
        if sonames:
            raise Recall(sonames)

    def caution(self, switch: str, message: str) -> None:
        """A warning, unless this switch makes it an error."""
        if self.options.on(switch):
            self.error(message)
        else:
            self.warn(message)

    def report_undefined(self, message: str) -> None:
        if self.options.on("warn-unresolved-symbols"):
            self.warn(message)
        else:
            self.error(message)

    def is_absent(self, symbol: Symbol) -> bool:
        """Whether a weak symbol is undefined for good, and so stands for address 0."""
        return symbol.state == UNDEFINED and not symbol.flags & (IMPORTED | REQUIRED)

    def is_near_and_fixed(self, symbol: Symbol) -> bool:
        """Whether code may reach a symbol directly, and not through its GOT slot."""
        if symbol.section is None or symbol.flags & IMPORTED or symbol.kind == STT_GNU_IFUNC:
            return False
        return self.relaxes_got
