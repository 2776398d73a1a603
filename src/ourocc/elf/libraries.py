"""Reading little of a shared library: only its tables, and of those only the names asked for."""

import os
from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.reader import MAGIC, ElfFile, SymbolCursor, get16, get32, get_word
from ourocc.elf.records import SectionHeader, patch

_TABLES: Final = (
    elf.SHT_DYNAMIC,
    elf.SHT_DYNSYM,
    elf.SHT_GNU_HASH,
    elf.SHT_GNU_VERDEF,
    elf.SHT_GNU_VERNEED,
    elf.SHT_GNU_VERSYM,
    elf.SHT_STRTAB,
)
_MOST_KEPT_BYTES: Final = 16 << 20


def read_tables(descriptor: int) -> bytes | None:
    """A library as a smaller ELF file, in which other sections are empty.

    None for any other file, or for anything unusual, which ElfFile then judges from the whole.
    """
    file_size: i64 = os.fstat(descriptor).st_size
    header = os.pread(descriptor, 64, 0) if file_size else b""
    if len(header) < 64 or not header.startswith(MAGIC) or get16(header, 16) != elf.ET_DYN:
        return None
    word: i64 = 8 if header[4] == 2 else 4
    stride, count = 16 + 6 * word, get16(header, 36 + 3 * word)
    start = get_word(header, 24 + 2 * word, word)
    if count == 0 or not 0 < start <= file_size - count * stride:
        return None
    table = os.pread(descriptor, count * stride, start)
    front = BytesWriter()
    front.write(header + table)
    patch(front, 24 + 2 * word, len(header), word)
    end: i64 = len(front)
    parts: list[bytes] = []
    for index in range(1, count):
        at = index * stride
        offset, size = [get_word(table, at + 8 + field * word, word) for field in (2, 3)]
        if get32(table, at + 4) not in _TABLES:
            patch(front, len(header) + at + 8 + 2 * word, 0, word)
            patch(front, len(header) + at + 8 + 3 * word, 0, word)
        elif 0 <= offset and 0 <= size <= min(file_size - offset, file_size - end):
            parts.append(os.pread(descriptor, size, offset))
            patch(front, len(header) + at + 8 + 2 * word, end, word)
            end += size
        else:
            return None
    return b"".join([front.getvalue(), *parts])


def gnu_hash(name: bytes) -> i64:
    value: i64 = 5381
    for index in range(len(name)):
        value = (value * 33 + i64(name[index])) & 0xFFFFFFFF
    return value


@final
class Definitions:
    """Finds a library's symbols by name, as the loader does."""

    def __init__(self, file: ElfFile, cursor: SymbolCursor) -> None:
        self.cursor = cursor
        self.data = file.data
        self.bucket_count: i64 = 0
        self.buckets: i64 = 0
        self.chains: i64 = 0  # where the entry of symbol 0 would be
        self.unhashed: dict[bytes, list[int]] = {}
        table = file.find(elf.SHT_GNU_HASH)
        if table is not None:
            self.bucket_count = get32(file.data, table.offset)
            self.buckets = table.offset + 16 + file.word * get32(file.data, table.offset + 8)
            self.chains = self.buckets + 4 * (
                self.bucket_count - get32(file.data, table.offset + 4)
            )
            end = table.offset + table.size
            if self.chains >= 0 and self.chains + 4 * cursor.count <= end:
                if self.bucket_count and self.buckets + 4 * self.bucket_count <= end:
                    return
        self.bucket_count = 0
        for index in range(max(1, cursor.first_global), cursor.count):
            cursor.read(index)
            if cursor.section != elf.SHN_UNDEF:
                self.unhashed.setdefault(cursor.name, []).append(index)

    def find(self, name: bytes, hashed: i64) -> list[int] | None:
        """The indices of the versions of a name, if there are any."""
        if not self.bucket_count:
            return self.unhashed.get(name)
        found: list[int] | None = None
        cursor = self.cursor
        index = get32(self.data, self.buckets + 4 * (hashed % self.bucket_count))
        while 0 < index < cursor.count:
            entry = get32(self.data, self.chains + 4 * index)
            if entry | 1 == hashed | 1:
                cursor.read(index)
                if cursor.name == name and cursor.section != elf.SHN_UNDEF:
                    found = [*(found or []), index]
            index = 0 if entry & 1 else index + 1
        return found


@final
class LibraryTables:
    """What every link works out from a library. None changes it."""

    def __init__(self, data: bytes) -> None:
        self.file = file = ElfFile(data)
        table = file.find(elf.SHT_DYNSYM) or SectionHeader("", elf.SHT_DYNSYM)
        self.cursor = cursor = SymbolCursor(file, table)
        self.definitions = Definitions(file, cursor)
        self._undefined: list[int] | None = None

    def undefined(self) -> list[int]:
        if self._undefined is None:
            cursor = self.cursor
            indices = range(max(1, cursor.first_global), cursor.count)
            self._undefined = [index for index in indices if cursor.is_undefined(index)]
        return self._undefined


_kept: Final[list[LibraryTables]] = []  # the most recently used is last


def library_tables(data: bytes) -> LibraryTables:
    """They last from link to link. They are found by their bytes, so they are never stale."""
    for index, tables in enumerate(_kept):
        if tables.file.data == data:
            _kept.append(_kept.pop(index))
            return tables
    fresh = LibraryTables(data)
    _kept.append(fresh)
    while sum([len(each.file.data) for each in _kept]) > _MOST_KEPT_BYTES or len(_kept) > 64:
        del _kept[0]
    return fresh
