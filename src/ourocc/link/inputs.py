"""Object files and shared libraries, as the linker keeps them."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.libraries import LibraryTables, gnu_hash
from ourocc.elf.reader import (
    ElfFile,
    FormatError,
    get16,
    get32,
    get_signed,
    get_word,
    string_at,
)
from ourocc.elf.records import SectionHeader, decode_name
from ourocc.link.machine import Machine
from ourocc.link.model import (
    VERSION_HIDDEN,
    Group,
    InputFile,
    InputSection,
    LinkError,
    Relocation,
    Symbol,
)

_UNPLACED_KINDS: Final = (
    elf.SHT_NULL,
    elf.SHT_SYMTAB,
    elf.SHT_STRTAB,
    elf.SHT_RELA,
    elf.SHT_REL,
    elf.SHT_GROUP,
    elf.SHT_SYMTAB_SHNDX,
    elf.SHT_LLVM_ADDRSIG,
)
_ZLIB: Final = 1


@final
class ObjectFile(InputFile):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.sections: list[InputSection] = []
        self.first_global: i64 = 0
        self.groups: list[Group] = []
        self.ir: InputSection | None = None  # from -flto

    def read_sections(self, file: ElfFile, machine: Machine) -> list[InputSection | None]:
        """Returns them by number, with None for the file's own bookkeeping."""
        numbered: list[InputSection | None] = []
        for header in file.sections:
            if header.kind in _UNPLACED_KINDS and not header.flags & elf.SHF_ALLOC:
                numbered.append(None)
                continue
            if header.flags & elf.SHF_GNU_MBIND:
                raise FormatError(f"SHF_GNU_MBIND, on section '{header.name}', is not supported")
            section = InputSection(
                header.name, header.kind, header.flags, header.alignment, file.data
            )
            section.offset, section.size = header.offset, header.size
            section.entry_size, section.file = header.entry_size, self
            if header.flags & elf.SHF_COMPRESSED:
                _decompress(section, file.word)
            elif header.flags & elf.SHF_EXCLUDE and header.name == elf.IR_SECTION:
                self.ir = section
                numbered.append(None)
                continue
            numbered.append(section)
            self.sections.append(section)
        for index, header in enumerate(file.sections):
            own = numbered[index]
            if own is None and (header.kind == elf.SHT_RELA or header.kind == elf.SHT_REL):
                target = numbered[header.info]
                if header.kind != machine.format.relocation_kind:
                    raise FormatError(f"'{header.name}' is not this target's kind of table")
                if target is not None:
                    target.table, target.table_start = file.data, header.offset
                    target.table_end = header.offset + header.size
            elif own is not None and header.flags & elf.SHF_LINK_ORDER:
                own.linked = leader = numbered[header.link]
                if leader is not None:
                    add_dependent(leader, own)
        return numbered


def add_dependent(leader: InputSection, dependent: InputSection) -> None:
    if leader.dependents is None:
        leader.dependents = []
    leader.dependents.append(dependent)


def _decompress(section: InputSection, word: i64) -> None:
    import zlib

    data = section.content()
    if get32(data, 0) != _ZLIB:
        raise FormatError(f"section '{section.name}' is compressed by a method other than zlib")
    size = get_word(data, word, word)
    try:
        section.rewrite(zlib.decompressobj().decompress(data[3 * word :], max(1, size)))
    except zlib.error:
        section.size = -1
    alignment = get_word(data, 2 * word, word) or 1
    if section.size != size or not 0 < alignment <= 1 << 32 or alignment & (alignment - 1):
        raise FormatError(f"section '{section.name}' does not decompress")
    section.alignment = alignment
    section.flags &= ~elf.SHF_COMPRESSED


def referenced_symbols(section: InputSection, machine: Machine) -> list[Symbol]:
    file = section.file
    if file is None:
        return []
    word = machine.format.word
    found: list[Symbol] = []
    at = section.table_start
    while at + machine.format.relocation_size <= section.table_end:
        index = get32(section.table, at + 12) if word == 8 else get32(section.table, at + 4) >> 8
        if index < len(file.symbols):
            found.append(file.symbols[index])
        at += machine.format.relocation_size
    return found


def relocations_of(section: InputSection, machine: Machine) -> list[Relocation]:
    """Those of loaded sections are kept, since passes retype them; the rest are read once."""
    relocations = section.decoded
    if relocations is None:
        relocations = []
        at = section.table_start
        while at + machine.format.relocation_size <= section.table_end:
            relocations.append(read_relocation(section, machine, at, None))
            at += machine.format.relocation_size
        if section.flags & elf.SHF_ALLOC:
            section.decoded = relocations
    return relocations


def read_relocation(
    section: InputSection, machine: Machine, at: i64, spent: Relocation | None
) -> Relocation:
    """`spent` is one that was only applied, and is filled anew to save making another."""
    table, file, howtos = section.table, section.file, machine.howtos
    is_wide = machine.format.word == 8
    if is_wide:
        offset, kind, index = get_word(table, at, 8), get32(table, at + 8), get32(table, at + 12)
    else:
        info = get32(table, at + 4)
        offset, kind, index = get32(table, at), info & 255, info >> 8
    howto = howtos[kind] if kind < len(howtos) else None
    if howto is None:
        raise LinkError(f"{section.describe()}: relocation type {kind} is not supported")
    if file is None or index >= len(file.symbols) or not 0 <= offset <= section.size - howto.size:
        raise LinkError(f"{section.describe()}: a relocation is damaged")
    if section.kind == elf.SHT_NOBITS and howto.size:
        raise LinkError(f"{section.describe()}: a section without contents is relocated")
    if is_wide:
        addend = get_word(table, at + 16, 8)
    else:
        addend = get_signed(section.data, section.offset + offset, howto.size)
    if spent is None:
        return Relocation(offset, howto, file.symbols[index], addend)
    spent.offset, spent.howto, spent.symbol, spent.addend = (
        offset,
        howto,
        file.symbols[index],
        addend,
    )
    return spent


@final
class SharedFile(InputFile):
    """Its `symbols` are the names that it defines and that something else in the link mentions."""

    def __init__(self, name: str, tables: LibraryTables, default_soname: str) -> None:
        super().__init__(name)
        self.tables = tables
        self.elf = file = tables.file
        self.soname = default_soname
        self.dependencies: list[str] = []
        self.version_names: dict[int, bytes] = {}
        self.required: list[Symbol] = []  # its own undefined symbols, but for weak ones and:
        self.versioned: list[tuple[Symbol, bytes]] = []  # those that ask for a version, and which
        self.auditors: list[str] = []
        self.run_path = ""
        self.position: i64 = 0  # among the libraries of the command line
        self.is_indirect = False  # only another library names it
        self.cursor = tables.cursor
        versions = file.find(elf.SHT_GNU_VERSYM)
        self.versions: i64 = -1 if versions is None else versions.offset
        if versions is not None and versions.size < 2 * self.cursor.count:
            raise FormatError("its table of versions is cut short")
        self.read_dynamic()
        self.read_version_names()

    def version_of(self, index: i64) -> i64:
        return 1 if self.versions < 0 else get16(self.elf.data, self.versions + 2 * index)

    def find(self, name: bytes, hashed: i64) -> list[int] | None:
        try:
            return self.tables.definitions.find(name, hashed)
        except IndexError:
            raise LinkError(f"cannot use {self.name}: it is cut short or damaged") from None

    def find_version(self, name: bytes, version: bytes) -> i64:
        """The index of that definition, or 0."""
        for index in self.find(name, gnu_hash(name)) or []:
            if self.version_names.get(self.version_of(index) & ~VERSION_HIDDEN) == version:
                return index
        return 0

    def needed_versions(self) -> dict[int, bytes]:
        """By the numbers that its undefined symbols have for them."""
        file = self.elf
        table = file.find(elf.SHT_GNU_VERNEED)
        found: dict[int, bytes] = {}
        if table is not None:
            names, at = file.sections[table.link].offset, table.offset
            room = table.size // 16
            for _ in range(min(table.info, room)):
                entry = at + get32(file.data, at + 8)
                for _ in range(min(get16(file.data, at + 2), room)):
                    name = string_at(file.data, names + get32(file.data, entry + 8))
                    found[get16(file.data, entry + 6) & ~VERSION_HIDDEN] = name
                    entry, room = entry + get32(file.data, entry + 12), room - 1
                at += get32(file.data, at + 12)
        return found

    def home_of(self, index: i64) -> SectionHeader | None:
        """The section of a symbol, which the cursor is left on. None if it is absolute."""
        self.cursor.read(index)
        number = self.cursor.section
        return self.elf.sections[number] if 0 < number < len(self.elf.sections) else None

    def read_dynamic(self) -> None:
        file = self.elf
        dynamic = file.find(elf.SHT_DYNAMIC)
        if dynamic is None:
            raise FormatError("it has no dynamic section")
        names = file.sections[dynamic.link].offset
        for index in range(dynamic.size // (2 * file.word)):
            at = dynamic.offset + 2 * file.word * index
            tag, value = get32(file.data, at), get32(file.data, at + file.word)
            if tag == elf.DT_SONAME:
                self.soname = decode_name(string_at(file.data, names + value))
            elif tag == elf.DT_NEEDED:
                self.dependencies.append(decode_name(string_at(file.data, names + value)))
            elif tag == elf.DT_RUNPATH or (tag == elf.DT_RPATH and not self.run_path):
                self.run_path = decode_name(string_at(file.data, names + value))
            elif tag == elf.DT_AUDIT:
                self.auditors = decode_name(string_at(file.data, names + value)).split(":")
            elif tag == elf.DT_FLAGS_1 and value & elf.DF_1_PIE:
                raise FormatError("it is a program, not a library")

    def read_version_names(self) -> None:
        file = self.elf
        definitions = file.find(elf.SHT_GNU_VERDEF)
        if definitions is None:
            return
        names = file.sections[definitions.link].offset
        at = definitions.offset
        for _ in range(min(definitions.info, 0x8000)):
            name = get32(file.data, at + get32(file.data, at + 12))
            self.version_names[get16(file.data, at + 4)] = string_at(file.data, names + name)
            at += get32(file.data, at + 16)
