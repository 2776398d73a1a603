"""Reading ELF's records. Anything that lies outside the file raises FormatError or IndexError."""

from typing import Final, final

from librt.strings import read_i32_le, read_i64_le, read_u16_le, read_u32_le
from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.elf.records import ABSOLUTE, COMMON, SectionHeader, decode_name

MAGIC: Final = b"\x7fELF"


class FormatError(Exception):
    pass


def get16(data: bytes, at: i64) -> i64:
    return i64(read_u16_le(data, at))


def get32(data: bytes, at: i64) -> i64:
    return i64(read_u32_le(data, at))


def get_word(data: bytes, at: i64, word: i64) -> i64:
    return read_i64_le(data, at) if word == 8 else get32(data, at)


def get_signed(data: bytes, at: i64, size: i64) -> i64:
    if size == 4:
        return i64(read_i32_le(data, at))
    if size == 8:
        return read_i64_le(data, at)
    if size == 2:
        return (get16(data, at) ^ 0x8000) - 0x8000
    return (i64(data[at]) ^ 0x80) - 0x80 if size == 1 else 0


def string_at(data: bytes, start: i64) -> bytes:
    end = start
    while data[end] != 0:
        end += 1
    return data[start:end]


@final
class SymbolCursor:
    """Reads a symbol table one entry at a time, into its own fields."""

    def __init__(self, file: "ElfFile", table: SectionHeader) -> None:
        self.data = file.data
        self.is_wide = file.word == 8
        self.start = table.offset
        self.count: i64 = table.size // (24 if self.is_wide else 16)
        self.first_global = table.info
        self.names = file.sections[table.link].offset
        wide = file.find(elf.SHT_SYMTAB_SHNDX)
        self.wide_sections: i64 = -1 if wide is None else wide.offset
        self.name = b""
        self.binding: i64 = 0
        self.kind: i64 = 0
        self.other: i64 = 0
        self.section: i64 = 0  # a number, SHN_UNDEF, ABSOLUTE or COMMON
        self.value: i64 = 0
        self.size: i64 = 0

    def is_undefined(self, index: i64) -> bool:
        """Without reading the rest."""
        at = 24 * index + 6 if self.is_wide else 16 * index + 14
        return get16(self.data, self.start + at) == elf.SHN_UNDEF

    def value_of(self, index: i64) -> i64:
        if self.is_wide:
            return read_i64_le(self.data, self.start + 24 * index + 8)
        return get32(self.data, self.start + 16 * index + 4)

    def read(self, index: i64) -> None:
        data = self.data
        if self.is_wide:
            at = self.start + 24 * index
            packed = get32(data, at + 4)
            self.value, self.size = read_i64_le(data, at + 8), read_i64_le(data, at + 16)
        else:
            at = self.start + 16 * index
            packed = get32(data, at + 12)
            self.value, self.size = get32(data, at + 4), get32(data, at + 8)
        name = get32(data, at)
        self.name = string_at(data, self.names + name) if name else b""
        self.kind, self.binding, self.other = packed & 15, packed >> 4 & 15, packed >> 8 & 255
        section = packed >> 16
        if section == elf.SHN_XINDEX and self.wide_sections >= 0:
            section = get32(data, self.wide_sections + 4 * index)
        elif section >= elf.SHN_LORESERVE:
            section = ABSOLUTE if section == elf.SHN_ABS else COMMON
        self.section = section


@final
class ElfFile:
    def __init__(self, data: bytes) -> None:
        if data[4] not in (1, 2) or data[5] != 1:
            raise FormatError("it is not a little-endian ELF file of 32 or 64 bits")
        word: i64 = 4 * i64(data[4])
        self.data = data
        self.word = word
        self.kind = get16(data, 16)
        self.machine = get16(data, 18)
        self.flags = get32(data, 24 + 3 * word)
        self.sections: list[SectionHeader] = []
        self.read_sections()

    def read_sections(self) -> None:
        data, word = self.data, self.word
        table = get_word(data, 24 + 2 * word, word)
        if table <= 0 or table > len(data):
            raise FormatError("its section table is missing; is the file cut short?")
        stride = 16 + 6 * word
        count = get16(data, 36 + 3 * word) or get_word(data, table + 8 + 3 * word, word)
        names_index = get16(data, 38 + 3 * word)
        if names_index == elf.SHN_XINDEX:
            names_index = get32(data, table + 8 + 4 * word)
        if count <= 0 or count > (len(data) - table) // stride or names_index >= count:
            raise FormatError("its section table is incomplete; is the file cut short?")
        names = get_word(data, table + names_index * stride + 8 + 2 * word, word)
        if not 0 <= names <= len(data):
            raise FormatError("its section names lie outside it")
        for index in range(count):
            at = table + index * stride
            name = decode_name(string_at(data, names + get32(data, at)))
            section = SectionHeader(name, get32(data, at + 4), get_word(data, at + 8, word), 1)
            section.offset = get_word(data, at + 8 + 2 * word, word)
            section.size = get_word(data, at + 8 + 3 * word, word)
            section.link = get32(data, at + 8 + 4 * word)
            section.info = get32(data, at + 12 + 4 * word)
            section.alignment = get_word(data, at + 16 + 4 * word, word) or 1
            section.entry_size = get_word(data, at + 16 + 5 * word, word)
            limit: i64 = 1 << 56 if section.kind == elf.SHT_NOBITS else len(data) - section.offset
            if index and not (section.offset >= 0 and 0 <= section.size <= limit):
                raise FormatError(f"section '{name}' lies outside it")
            if not 0 < section.alignment <= 1 << 32 or section.alignment & (section.alignment - 1):
                raise FormatError(f"section '{name}' has an impossible alignment")
            self.sections.append(section)

    def find(self, kind: i64) -> SectionHeader | None:
        for section in self.sections:
            if section.kind == kind:
                return section
        return None

    def defined_globals(self, kind: i64 = elf.SHT_SYMTAB) -> list[bytes]:
        """What an archive's index lists for this file; from SHT_DYNSYM, what a library exports."""
        table = self.find(kind)
        names: list[bytes] = []
        if table is not None:
            cursor = SymbolCursor(self, table)
            for index in range(cursor.first_global, cursor.count):
                cursor.read(index)
                if cursor.section != elf.SHN_UNDEF:
                    names.append(cursor.name)
        return names
