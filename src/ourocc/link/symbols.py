"""The global symbols, and the rules by which one definition wins over another."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf import records
from ourocc.elf.libraries import gnu_hash
from ourocc.elf.reader import ElfFile, FormatError, SymbolCursor, get32
from ourocc.elf.records import encode_name
from ourocc.link.inputs import ObjectFile, SharedFile, add_dependent
from ourocc.link.model import (
    COMMON,
    DEFINED,
    REFERENCED,
    REQUIRED,
    REQUIRED_SHARED,
    SEEN_SHARED,
    SHARED,
    UNDEFINED,
    VERSION_HIDDEN,
    VERSIONED,
    Group,
    InputFile,
    InputSection,
    Symbol,
)
from ourocc.link.options import Options


@final
class SymbolTable:
    def __init__(self, options: Options) -> None:
        self.by_name: dict[bytes, Symbol] = {}
        self.all: list[Symbol] = []  # in the order that they were met
        self.libraries: list[SharedFile] = []  # their names are looked up as they are met
        self.groups: dict[bytes, Group] = {}
        self.duplicates: list[tuple[Symbol, Symbol]] = []  # the winner, and what lost
        self.commons_met: list[tuple[Symbol, InputFile]] = []
        self.default_versions: dict[Symbol, bytes] = {}  # from definitions of name@@version
        self.keeps_versions = options.is_relocatable
        self.renamed: dict[bytes, bytes] = {}  # undefined references, by --wrap
        for name in options.values["wrap"]:
            wrapped = encode_name(name)
            self.renamed.update({wrapped: b"__wrap_" + wrapped, b"__real_" + wrapped: wrapped})

    def intern(self, name: bytes) -> Symbol:
        symbol = self.by_name.get(name)
        if symbol is None:
            symbol = self.by_name[name] = Symbol(name)
            self.all.append(symbol)
            if _at_sign(name) >= 0:
                symbol.flags = VERSIONED
            for library in self.libraries:
                _look_up(symbol, library)
        return symbol

    def require(self, name: str) -> Symbol:
        """A reference from the command line or a script."""
        symbol = self.intern(encode_name(name))
        symbol.flags |= REFERENCED | REQUIRED
        return symbol

    def add_object(
        self, file: ObjectFile, elf_file: ElfFile, sections: list[InputSection | None]
    ) -> None:
        table = elf_file.find(elf.SHT_SYMTAB)
        if table is None:
            return
        cursor = SymbolCursor(elf_file, table)
        if not 0 < cursor.first_global <= cursor.count:
            raise FormatError("its symbol table is damaged")
        signatures = self.read_groups(file, elf_file, cursor, sections)
        file.first_global = cursor.first_global
        for index in range(cursor.count):
            cursor.read(index)
            section = sections[cursor.section] if cursor.section > 0 else None
            if index >= cursor.first_global:
                file.symbols.append(self.add_global(file, cursor, section))
            else:
                symbol = Symbol(cursor.name)
                _define(symbol, file, cursor, section)
                file.symbols.append(symbol)
        for group, number in zip(file.groups, signatures, strict=True):
            group.signature = file.symbols[number]

    def read_groups(
        self,
        file: ObjectFile,
        elf_file: ElfFile,
        cursor: SymbolCursor,
        sections: list[InputSection | None],
    ) -> list[int]:
        """Drop the COMDAT groups that were met before. Returns the others' signature symbols."""
        signatures: list[int] = []
        for header in elf_file.sections:
            if header.kind != elf.SHT_GROUP:
                continue
            cursor.read(header.info)
            name = cursor.name or encode_name(elf_file.sections[cursor.section].name)
            group = Group(Symbol(name), get32(elf_file.data, header.offset))
            for index in range(1, header.size // 4):
                member = sections[get32(elf_file.data, header.offset + 4 * index)]
                if member is not None:
                    member.group = group
                    group.members.append(member)
            kept = self.groups.setdefault(name, group) if group.flags & elf.GRP_COMDAT else group
            if kept is group:
                file.groups.append(group)
                signatures.append(header.info)
                _tie(group.members)
                continue
            for lost in group.members:
                lost.is_live = False
                for twin in kept.members:
                    if twin.name == lost.name and twin.size == lost.size:
                        lost.stand_in = twin
        for section in file.sections:
            if section.group is None and section.name.startswith(".gnu.linkonce."):
                name = encode_name(section.name)
                section.is_live = name not in self.groups
                self.groups.setdefault(name, Group(Symbol(name), 0))
        return signatures

    def add_global(
        self, file: ObjectFile, cursor: SymbolCursor, section: InputSection | None
    ) -> Symbol:
        name = cursor.name
        is_weak = cursor.binding == elf.STB_WEAK
        is_reference = cursor.section == elf.SHN_UNDEF or (
            section is not None and not section.is_live
        )
        if is_reference:
            symbol = self.intern(self.renamed.get(name, name) if self.renamed else name)
        elif _has_default_version(name) and not self.keeps_versions:
            plain, _, version = name.partition(b"@@")
            symbol = self.intern(plain)
            self.default_versions[symbol] = version
            self.by_name.setdefault(plain + b"@" + version, symbol)
        else:
            symbol = self.intern(name)
        symbol.flags |= REFERENCED
        visibility, before = cursor.other & 3, symbol.other & 3
        if visibility and (not before or visibility < before):
            symbol.other = symbol.other & ~3 | visibility
            if symbol.state == SHARED:  # a library's definition cannot serve a hidden reference
                symbol.state = UNDEFINED

        if is_reference:
            if not is_weak:
                symbol.flags |= REQUIRED
            if symbol.state == UNDEFINED:
                symbol.file = symbol.file or file
                symbol.kind = symbol.kind or cursor.kind
        elif cursor.section == records.COMMON:
            self.add_common(symbol, file, cursor)
        elif symbol.state < COMMON or (not is_weak and symbol.binding == elf.STB_WEAK):
            _define(symbol, file, cursor, section)
        elif symbol.state == COMMON and not is_weak:
            self.commons_met.append((symbol, file))
            _define(symbol, file, cursor, section)
        elif not is_weak and (symbol.section is not section or symbol.value != cursor.value):
            loser = Symbol(name)
            _define(loser, file, cursor, section)
            self.duplicates.append((symbol, loser))
        return symbol

    def add_common(self, symbol: Symbol, file: ObjectFile, cursor: SymbolCursor) -> None:
        if not 0 <= cursor.size < 1 << 56 or not 0 <= cursor.value <= 1 << 32:
            raise FormatError("a common symbol has an impossible size or alignment")
        if symbol.state < COMMON or symbol.binding == elf.STB_WEAK:
            _define(symbol, file, cursor, None)
            symbol.state = COMMON
            return
        self.commons_met.append((symbol, file))
        if symbol.state == COMMON:
            symbol.size, symbol.value = (
                max(symbol.size, cursor.size),
                max(symbol.value, cursor.value),
            )

    def add_library(self, library: SharedFile) -> None:
        self.libraries.append(library)
        for known in self.all:
            _look_up(known, library)
        cursor = library.cursor
        for index in range(max(1, cursor.first_global), cursor.count):
            if cursor.is_undefined(index):
                cursor.read(index)
                # A reference to a version is to the library that has that version.
                is_required = cursor.binding != elf.STB_WEAK and library.version_of(index) <= 1
                symbol = self.intern(cursor.name)
                symbol.flags |= SEEN_SHARED
                if is_required:
                    symbol.flags |= REQUIRED_SHARED
                    library.required.append(symbol)

    def bind_versioned(self, libraries: list[SharedFile], objects: list[ObjectFile]) -> None:
        """Settle references that ask for a version, as `memcpy@GLIBC_2.2.5` does."""
        wanted = [each for each in self.all if each.state == UNDEFINED and each.flags & VERSIONED]
        for symbol in wanted:
            name, _, version = symbol.name.partition(b"@")
            own = self.by_name.get(name)
            if own is not None and self.default_versions.get(own) == version:
                symbol.flags = 0
                for file in objects:
                    file.symbols = [own if each is symbol else each for each in file.symbols]
                continue
            for library in libraries:
                for index in library.find(name, gnu_hash(name)) or []:
                    number = library.version_of(index) & ~VERSION_HIDDEN
                    if symbol.state == UNDEFINED and library.version_names.get(number) == version:
                        _share(symbol, library, index)


def _look_up(symbol: Symbol, library: SharedFile) -> None:
    if symbol.hash < 0:
        symbol.hash = gnu_hash(symbol.name)
    indices = library.find(symbol.name, symbol.hash)
    if indices is None:
        return
    for index in indices:
        if 0 < library.version_of(index) < VERSION_HIDDEN:
            symbol.flags |= SEEN_SHARED
            library.symbols.append(symbol)
            if symbol.state == UNDEFINED and not symbol.other & 3:
                _share(symbol, library, index)


def _at_sign(name: bytes) -> i64:
    for index in range(len(name) - 1):
        if name[index] == ord("@"):
            return index
    return -1


def _has_default_version(name: bytes) -> bool:
    at = _at_sign(name)
    return at >= 0 and name[at + 1] == ord("@")


def _tie(members: list[InputSection]) -> None:
    """A group's members live and die together."""
    for index in range(len(members) if len(members) > 1 else 0):
        add_dependent(members[index - 1], members[index])


def _define(
    symbol: Symbol, file: InputFile, cursor: SymbolCursor, section: InputSection | None
) -> None:
    symbol.state, symbol.file, symbol.section = DEFINED, file, section
    symbol.value, symbol.size = cursor.value, cursor.size
    symbol.kind, symbol.binding = cursor.kind, cursor.binding
    symbol.other = cursor.other & ~3 | (symbol.other & 3 or cursor.other & 3)
    symbol.version = 0


def _share(symbol: Symbol, library: SharedFile, index: i64) -> None:
    cursor = library.cursor
    cursor.read(index)
    symbol.state, symbol.file, symbol.size = SHARED, library, cursor.size
    symbol.other |= cursor.other & ~3
    symbol.kind = elf.STT_FUNC if cursor.kind == elf.STT_GNU_IFUNC else cursor.kind
    symbol.version, symbol.shared_index = library.version_of(index) & ~VERSION_HIDDEN, index
