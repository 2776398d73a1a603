"""What the functions of one module share as they are written out: labels and constants."""

from typing import final

from mypy_extensions import i64

from ourocc.asm.instructions import Label
from ourocc.asm.streamer import Streamer
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.settings import Settings
from ourocc.elf import constants as elf
from ourocc.ir.symbols import CODE_LABEL, LOCAL, USED, WEAK, WEAK_REFERENCE, Symbol


@final
class Output:
    def __init__(self, streamer: Streamer, settings: Settings, diagnostics: Diagnostics) -> None:
        self.streamer = streamer
        self.settings = settings
        self.diagnostics = diagnostics
        self.labels: dict[Symbol, Label] = {}
        self.constants: dict[bytes, Label] = {}
        self.asm_count: i64 = 0  # for %= in templates
        self.latest_section: tuple[str, str] | None = (".text", "ax")
        self.needs_executable_stack = False
        self.clobbers: dict[Symbol, int] = {}  # of the functions so far, where they are known
        self.unwinds_by_jumping = False  # which leaves a shadow stack behind
        self.is_patchable = False  # as in Module

    def enter_section(self, name: str, flags: str, owner: Symbol) -> None:
        """For a function or a variable."""
        self.latest_section = name, flags
        self.open_section(name, flags, owner)

    def open_section(self, name: str, flags: str, owner: Symbol) -> None:
        """For that, or a table that goes with it."""
        if not self.is_patchable or owner.section:
            self.switch_section(name, flags, owner.position)
            return
        settings = self.settings
        is_apart = settings.function_sections if owner.is_function else settings.data_sections
        # Its neighbours would have saved it from --gc-sections.
        self.streamer.unique_section(name, flags + "R" * (owner.has(USED) and not is_apart))

    def switch_section(self, name: str, flags: str, position: i64) -> None:
        """GCC pastes a name into a directive, so programs add flags and hide GCC's in a comment."""
        if "," in name or "\n" in name or "#" in name or '"' in name:
            self.streamer.assembly(f'.section {name},"{flags}"', position)
        else:
            self.streamer.section(name, flags)

    def note_features(self, property: int, features: int, word_size: i64) -> None:
        """Tell the linker of the protections that all of this object's code suits."""
        if features:
            header = [4, 8 + int(word_size), elf.NT_GNU_PROPERTY_TYPE_0]
            self.streamer.section(".note.gnu.property", "a", "note")
            self.streamer.align(word_size)
            self.streamer.data(_words(header) + b"GNU\0" + _words([property, 4, features]))
            self.streamer.data(bytes(word_size - 4))

    def resume_section(self) -> None:
        """Go back to that of the latest definition, unless an `asm` has come since."""
        if self.latest_section is not None:
            self.switch_section(*self.latest_section, 0)
        self.latest_section = None

    def label(self, symbol: Symbol) -> Label:
        """A symbol's binding is declared when it is first mentioned, and so only if it is."""
        label = self.labels.get(symbol)
        if label is None:
            label = self.labels[symbol] = self.streamer.named(symbol.name)
            label.is_pinned = self.is_patchable and not symbol.has(CODE_LABEL)
            if symbol.has(WEAK_REFERENCE) or symbol.linkage == LOCAL:
                return label
            if symbol.linkage == WEAK:
                self.streamer.declare(label, "weak")
            elif symbol.is_defined():
                self.streamer.declare(label, "globl")
            if symbol.visibility != "default":
                self.streamer.declare(label, symbol.visibility)
        return label

    def constant(self, bits: int, size: i64) -> Label:
        """Read-only memory, aligned to its size, that holds these bits."""
        content = bits.to_bytes(size, "little")
        label = self.constants.get(content)
        if label is None:
            label = self.constants[content] = self.streamer.temporary()
        return label

    def emit_constants(self) -> None:
        for content, label in self.constants.items():
            if self.settings.merges_constants:
                self.streamer.section(f".rodata.cst{len(content)}", "aM", "progbits", len(content))
            else:
                self.streamer.section(".rodata", "a")
            self.streamer.align(len(content))
            self.streamer.define(label)
            self.streamer.data(content)


def _words(numbers: list[int]) -> bytes:
    return b"".join([number.to_bytes(4, "little") for number in numbers])
