"""An ELF file as objects that name each other directly, so that any may go or be renamed.

Addresses are unsigned. The symbol table and the string tables are made anew on writing, so they
are not among the sections.
"""

from fnmatch import fnmatchcase
from typing import Final, final

from ourocc.elf import constants as elf
from ourocc.elf.records import COMMON

LARGEST: Final = 1 << 32  # bytes that are made out of nothing: zeros, or a gap's filling
_DEBUGGING: Final = (".debug", ".zdebug", ".gnu.debuglto_", ".gnu.linkonce.wi.", ".line", ".stab")


class ToolError(Exception):
    """What was asked cannot be done."""


@final
class Section:
    def __init__(self, name: str, kind: int, flags: int, data: bytes) -> None:
        self.name = name
        self.kind = kind
        self.flags = flags
        self.data = data
        self.size = len(data)
        self.address = 0
        self.load_address = 0
        self.number = 0  # in the file that it was read from
        self.offset = -1  # of its contents there
        self.alignment = 1
        self.entry_size = 0
        self.link: Section | None = None
        self.links_to_symbols = False
        self.target: Section | None = None  # where `info` is a section's number
        self.info = 0
        self.relocations: list[Relocation] = []  # these stand in for `data`
        self.members: list[Section] = []  # of a group, whose `data` is only its flags
        self.signature: Symbol | None = None

    def is_allocated(self) -> bool:
        return self.flags & elf.SHF_ALLOC != 0

    def has_contents(self) -> bool:
        return self.kind != elf.SHT_NOBITS

    def takes_memory(self) -> bool:
        """Zeroed thread-local data has addresses, but lies under the sections that follow it."""
        return self.is_allocated() and (self.has_contents() or not self.flags & elf.SHF_TLS)

    def is_debugging(self) -> bool:
        is_named_so = self.name.startswith(_DEBUGGING) or self.name == ".gdb_index"
        return is_named_so and not self.is_allocated()

    def holds_link_relocations(self) -> bool:
        """Those for the linker. The loader's are data like any other."""
        is_table = self.kind == elf.SHT_REL or self.kind == elf.SHT_RELA
        return is_table and self.links_to_symbols and not self.is_allocated()

    def fill(self, data: bytes) -> None:
        self.data, self.size = data, len(data)


@final
class Symbol:
    def __init__(self, name: str, binding: int, section: Section | None, value: int) -> None:
        self.name = name
        self.binding = binding
        self.section = section
        self.special = 0  # without a section: SHN_UNDEF, ABSOLUTE or COMMON
        self.value = value
        self.size = 0
        self.kind = 0
        self.other = 0
        self.version = ""  # of a dynamic symbol, with its @ or @@

    def is_undefined(self) -> bool:
        return self.section is None and self.special == elf.SHN_UNDEF

    def is_common(self) -> bool:
        return self.special == COMMON

    def is_mapping(self, machine: int) -> bool:
        """Whether it only marks where code or data begins."""
        if machine == elf.EM_RISCV:
            return self.name in ("$x", "$d") or self.name.startswith("$xrv")
        return machine == elf.EM_AARCH64 and self.name.partition(".")[0] in ("$x", "$d")


@final
class Relocation:
    def __init__(self, offset: int, kind: int, symbol: Symbol | None, addend: int) -> None:
        self.offset = offset
        self.kind = kind
        self.symbol = symbol
        self.addend = addend


@final
class Segment:
    def __init__(self, kind: int, flags: int, fields: list[int]) -> None:
        self.kind = kind
        self.flags = flags
        self.offset = fields[0]
        self.address = fields[1]
        self.load_address = fields[2]
        self.file_size = fields[3]
        self.memory_size = fields[4]
        self.alignment = fields[5]
        self.sections: list[Section] = []
        self.shapes: list[tuple[int, int]] = []  # the kinds and sizes that those were read with


@final
class Image:
    def __init__(self, machine: int, word: int, kind: int) -> None:
        self.machine = machine
        self.word = word
        self.kind = kind
        self.flags = 0
        self.abi = b"\0\0"  # the system and its version
        self.entry = 0
        self.sections: list[Section] = []
        self.symbols: list[Symbol] = []
        self.segments: list[Segment] = []
        self.has_moved_segment_table = False  # it does not follow the file's header

    def named(self, name: str) -> Section:
        for section in self.sections:
            if section.name == name:
                return section
        raise ToolError(f"there is no section '{name}'")


@final
class Names:
    """Names or shell patterns. A pattern that begins with `!` makes an exception."""

    def __init__(self, names: list[str], has_wildcards: bool) -> None:
        self.is_empty = not names
        self.exact: set[str] = set()
        self.patterns: list[str] = []
        self.exceptions: list[str] = []
        for name in names:
            if has_wildcards and name.startswith("!"):
                self.exceptions.append(name[1:].replace("[^", "[!"))
            elif has_wildcards and ("*" in name or "?" in name or "[" in name):
                self.patterns.append(name.replace("[^", "[!"))
            else:
                self.exact.add(name)

    def has(self, name: str) -> bool:
        is_named = name in self.exact or _matches(name, self.patterns)
        return is_named and not _matches(name, self.exceptions)


def _matches(name: str, patterns: list[str]) -> bool:
    for pattern in patterns:
        if fnmatchcase(name, pattern):
            return True
    return False


def number(text: str) -> int:
    """As C writes it."""
    try:
        return int(text, 8 if text.lstrip("+-").startswith("0") and "x" not in text.lower() else 0)
    except ValueError:
        raise ToolError(f"'{text}' is not a number") from None


def assignment(option: str, text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise ToolError(f"--{option} takes NAME=VALUE, not '{text}'")
    return name, value
