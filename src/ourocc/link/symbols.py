"""The global symbols, and the rules by which one definition wins over another."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf import records
from ourocc.elf.libraries import gnu_hash
from ourocc.elf.reader import ElfFile, FormatError, SymbolCursor, get32
from ourocc.elf.records import SectionHeader, encode_name
from ourocc.link.inputs import ObjectFile, SharedFile, add_dependent
from ourocc.link.model import (
    COMMON,
    DEFINED,
    LOCALIZED,
    PROMISED,
    REFERENCED,
    REQUIRED,
    REQUIRED_SHARED,
    SEEN_SHARED,
    SHARED,
    UNDEFINED,
    VERSION_GLOBAL,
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
        # After `.symver f, f@OLD`, f means f@OLD, unless an f@@NEW takes the name.
        self.retired: dict[Symbol, bytes] = {}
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
        older = _older_versions(cursor, elf_file.sections[table.link])
        for index in range(cursor.count):
            cursor.read(index)
            section = sections[cursor.section] if cursor.section > 0 else None
            if index >= cursor.first_global:
                twin = older.get((cursor.name, cursor.section, cursor.value)) if older else None
                if twin is not None:
                    file.symbols.append(self.add_retired(file, cursor, section, twin))
                else:
                    file.symbols.append(self.add_global(file, cursor, section))
            else:
                symbol = Symbol(cursor.name)
                define(symbol, file, cursor, section)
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

    def add_retired(
        self, file: ObjectFile, cursor: SymbolCursor, section: InputSection | None, twin: bytes
    ) -> Symbol:
        """A definition that is also an older version of its own name."""
        symbol = self.intern(cursor.name)
        if symbol not in self.default_versions:
            self.add_global(file, cursor, section)
            if symbol.file is file:
                self.retired[symbol] = twin
        return symbol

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
            if symbol in self.retired:
                del self.retired[symbol]
                symbol.state = UNDEFINED
            self.by_name.setdefault(plain + b"@" + version, symbol)
        else:
            symbol = self.intern(name)
        symbol.flags |= REFERENCED
        _restrict(symbol, cursor.other & 3)
        if is_reference:
            if not is_weak:
                symbol.flags |= REQUIRED
            if symbol.state == UNDEFINED:
                symbol.file = symbol.file or file
                symbol.kind = symbol.kind or cursor.kind
            symbol.other |= cursor.other & ~3  # such as an unusual calling convention
        elif cursor.section == records.COMMON:
            self.add_common(symbol, file, cursor)
        elif symbol.state < COMMON:
            define(symbol, file, cursor, section)
        elif not is_weak and symbol.binding == elf.STB_WEAK:
            self.retired.pop(symbol, None)
            define(symbol, file, cursor, section)
        elif symbol.state == COMMON and not is_weak:
            self.commons_met.append((symbol, file))
            define(symbol, file, cursor, section)
        elif not is_weak and (symbol.section is not section or symbol.value != cursor.value):
            loser = Symbol(name)
            define(loser, file, cursor, section)
            self.duplicates.append((symbol, loser))
        return symbol

    def add_common(self, symbol: Symbol, file: ObjectFile, cursor: SymbolCursor) -> None:
        if not 0 <= cursor.size < 1 << 56 or not 0 <= cursor.value <= 1 << 32:
            raise FormatError("a common symbol has an impossible size or alignment")
        if symbol.state < COMMON or symbol.binding == elf.STB_WEAK:
            library = symbol.file if symbol.state == SHARED else None
            define(symbol, file, cursor, None)
            symbol.state = COMMON
            if isinstance(library, SharedFile):
                _meet_common(symbol, library, symbol.shared_index, True)
            return
        self.commons_met.append((symbol, file))
        if symbol.state == COMMON:
            symbol.size, symbol.value = (
                max(symbol.size, cursor.size),
                max(symbol.value, cursor.value),
            )

    def add_addresses(self, file: InputFile, elf_file: ElfFile) -> None:
        """--just-symbols: a file's definitions, as absolute addresses."""
        table = elf_file.find(elf.SHT_SYMTAB)
        if table is None:
            return
        cursor = SymbolCursor(elf_file, table)
        for index in range(cursor.first_global, cursor.count):
            cursor.read(index)
            if cursor.section != elf.SHN_UNDEF and cursor.section != records.COMMON:
                symbol = self.intern(cursor.name)
                if symbol.state != DEFINED:
                    define(symbol, file, cursor, None)
                    symbol.binding = elf.STB_WEAK  # the link's own definitions win
                    symbol.flags |= REFERENCED

    def is_served_by(self, library: SharedFile) -> bool:
        """Whether an --as-needed library is needed, at this point of the link."""
        is_implied = any([library.soname in each.dependencies for each in self.libraries])
        wanted = REQUIRED if is_implied else REQUIRED | REQUIRED_SHARED
        for symbol in self.all:
            if symbol.state == COMMON or (symbol.state == UNDEFINED and symbol.flags & wanted):
                index = 0 if symbol.other & 3 else definition_in(library, symbol)
                if index and not symbol.flags & PROMISED:
                    if symbol.state == UNDEFINED or _outranks_common(library, index, False):
                        return True
        return False

    def is_namesake(self, symbol: Symbol) -> bool:
        """Whether libraries mean another kind of thing by its name, as with `int time`.

        They ask for theirs by version, but the loader would give them ours if it were exported.
        """
        if symbol.kind == elf.STT_NOTYPE or symbol.flags & REQUIRED_SHARED:
            return False
        for library in self.libraries:
            index = definition_in(library, symbol)
            if index:
                library.cursor.read(index)
                kind = library.cursor.kind
                is_typed = kind != elf.STT_NOTYPE and library.version_of(index) > VERSION_GLOBAL
                return is_typed and _sort_of(kind) != _sort_of(symbol.kind)
        return False

    def add_library(self, library: SharedFile) -> None:
        self.libraries.append(library)
        for known in self.all:
            _look_up(known, library)
        cursor = library.cursor
        versions = library.needed_versions()
        for index in library.tables.undefined():
            cursor.read(index)
            is_weak = cursor.binding == elf.STB_WEAK
            symbol = self.intern(cursor.name)
            symbol.flags |= SEEN_SHARED
            version = versions.get(library.version_of(index) & ~VERSION_HIDDEN)
            if is_weak:
                continue
            if version is None:
                symbol.flags |= REQUIRED_SHARED
                library.required.append(symbol)
            else:  # that is for the library which has the version, and not for an archive
                library.versioned.append((symbol, version))

    def bind_versioned(self, objects: list[ObjectFile]) -> None:
        """Join retired names to their versions, and `name@version` to a later `name@@version`."""
        meant = {plain: self.by_name[twin] for plain, twin in self.retired.items()}
        for plain, older in meant.items():
            plain.flags |= LOCALIZED
            _restrict(older, plain.other & 3)
        for own, version in self.default_versions.items():
            symbol = self.by_name[own.name + b"@" + version]
            if symbol is not own and symbol.state < COMMON:
                symbol.flags, meant[symbol] = 0, own
                _restrict(own, symbol.other & 3)
        for file in objects if meant else []:
            file.symbols = [meant.get(each, each) for each in file.symbols]


def _restrict(symbol: Symbol, visibility: i64) -> None:
    """A symbol has the narrowest visibility that any of its names is given."""
    before = symbol.other & 3
    if visibility and (not before or visibility < before):
        symbol.other = symbol.other & ~3 | visibility
        if symbol.state == SHARED:  # a library's definition cannot serve a hidden reference
            symbol.state, symbol.file = UNDEFINED, None


def definition_in(library: SharedFile, symbol: Symbol) -> i64:
    """The index of what a reference to `symbol` would mean there, or 0."""
    if symbol.flags & VERSIONED:
        name, _, version = symbol.name.partition(b"@")
        return library.find_version(name, version)
    if symbol.hash < 0:
        symbol.hash = gnu_hash(symbol.name)
    indices = library.find(symbol.name, symbol.hash)
    if indices is not None:
        for index in indices:
            if 0 < library.version_of(index) < VERSION_HIDDEN:
                return index
    return 0


def _look_up(symbol: Symbol, library: SharedFile) -> None:
    index = definition_in(library, symbol)
    if not index:
        return
    symbol.flags |= SEEN_SHARED
    library.symbols.append(symbol)
    if symbol.state == COMMON:
        _meet_common(symbol, library, index, False)
    elif symbol.state == UNDEFINED and not symbol.other & 3:
        if not (library.is_indirect and symbol.flags & REQUIRED):
            _share(symbol, library, index)


def _sort_of(kind: i64) -> i64:
    return elf.STT_FUNC if kind == elf.STT_GNU_IFUNC else kind


def _is_variable(cursor: SymbolCursor, may_be_weak: bool) -> bool:
    is_function = cursor.kind == elf.STT_FUNC or cursor.kind == elf.STT_GNU_IFUNC
    return not is_function and (may_be_weak or cursor.binding != elf.STB_WEAK)


def defines_variable(file: ElfFile, name: bytes) -> bool:
    """Whether an archive's member is worth taking in place of a common symbol."""
    table = file.find(elf.SHT_SYMTAB)
    if table is not None:
        cursor = SymbolCursor(file, table)
        for index in range(cursor.first_global, cursor.count):
            cursor.read(index)
            if cursor.name == name:
                is_defined = cursor.section != elf.SHN_UNDEF and cursor.section != records.COMMON
                return is_defined and _is_variable(cursor, False)
    return False


def _outranks_common(library: SharedFile, index: i64, came_first: bool) -> bool:
    """A variable of zeros may itself have been a common symbol, and counts as one."""
    home = library.home_of(index)
    is_zeros = home is not None and home.kind == elf.SHT_NOBITS and library.cursor.size > 0
    return _is_variable(library.cursor, came_first) and not is_zeros


def _meet_common(symbol: Symbol, library: SharedFile, index: i64, came_first: bool) -> None:
    if symbol.other & 3:
        return
    if not library.is_indirect and _outranks_common(library, index, came_first):
        symbol.flags |= REQUIRED
        symbol.value = 0
        _share(symbol, library, index)
        return
    home, cursor = library.home_of(index), library.cursor
    if home is not None and _is_variable(cursor, came_first) and cursor.size < 1 << 56:
        # The library will use this one, so it must be as large and as aligned as its own.
        symbol.size, symbol.value = max(symbol.size, cursor.size), max(symbol.value, home.alignment)


def _older_versions(
    cursor: SymbolCursor, names: SectionHeader
) -> dict[tuple[bytes, int, int], bytes]:
    """An object's definitions `name@version`, by their plain names, sections and values."""
    found: dict[tuple[bytes, int, int], bytes] = {}
    if cursor.data.find(b"@", names.offset, names.offset + names.size) >= 0:
        for index in range(cursor.first_global, cursor.count):
            cursor.read(index)
            if cursor.section > 0 and b"@" in cursor.name and b"@@" not in cursor.name:
                found[cursor.name.partition(b"@")[0], cursor.section, cursor.value] = cursor.name
    return found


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


def define(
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
    symbol.version = 0 if library.is_indirect else library.version_of(index) & ~VERSION_HIDDEN
    symbol.shared_index = index
