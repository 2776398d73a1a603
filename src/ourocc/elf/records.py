"""Writing ELF's fixed-size records, little-endian, in either class.

Addresses and other words travel as signed 64-bit numbers, so that the kernel's addresses
stay machine integers. They are cut to the record's width here.
"""

from typing import Final, final

from librt.strings import BytesWriter, write_i64_le, write_u16_le, write_u32_le
from mypy_extensions import i64, u8, u16, u32

from ourocc.elf.constants import (
    SHF_COMPRESSED,
    SHN_ABS,
    SHN_COMMON,
    SHN_LORESERVE,
    SHN_XINDEX,
    SHT_NOBITS,
    SHT_REL,
    SHT_RELA,
    SHT_STRTAB,
    SHT_SYMTAB,
    SHT_SYMTAB_SHNDX,
)

# A symbol's section number where it has no section. Real numbers may reach SHN_ABS and beyond.
ABSOLUTE: Final = -1
COMMON: Final = -2


def signed(value: int) -> i64:
    """The low 64 bits of `value`, as a signed number."""
    if -0x4000000000000000 < value < 0x4000000000000000:
        return value
    return ((value + (1 << 63)) & ((1 << 64) - 1)) - (1 << 63)


def unsigned(value: int) -> int:
    return value & ((1 << 64) - 1)


def put16(out: BytesWriter, value: i64) -> None:
    write_u16_le(out, u16(value & 0xFFFF))


def put32(out: BytesWriter, value: i64) -> None:
    write_u32_le(out, u32(value & 0xFFFFFFFF))


def put(out: BytesWriter, value: i64, size: i64) -> None:
    """Append the low `size` bytes of `value`."""
    if size == 4:
        put32(out, value)
    elif size == 8:
        write_i64_le(out, value)
    else:
        for _ in range(size):
            out.append(u8(value & 0xFF))
            value >>= 8


def patch(out: BytesWriter, position: i64, value: i64, size: i64) -> None:
    """Overwrite `size` bytes with the low ones of `value`."""
    for index in range(position, position + size):
        out[index] = u8(value & 0xFF)
        value >>= 8


def align_up(value: i64, alignment: i64) -> i64:
    return (value + alignment - 1) & -alignment


def encode_name(name: str) -> bytes:
    return name.encode() if name.isascii() else name.encode("utf-8", "surrogateescape")


def decode_name(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


@final
class StringTable:
    def __init__(self) -> None:
        self.out = BytesWriter()
        self.out.append(0)
        self.offsets: dict[bytes, int] = {}

    def append(self, name: bytes) -> i64:
        """Add a name that is unlikely to come again."""
        if not name:
            return 0
        offset: i64 = len(self.out)
        self.out.write(name)
        self.out.append(u8(0))
        return offset

    def intern(self, name: bytes) -> i64:
        offset = self.offsets.get(name)
        if offset is None:
            offset = self.offsets[name] = self.append(name)
        return offset


@final
class SectionHeader:
    """A section as the file shows it, with its content in pieces that are joined only once."""

    def __init__(self, name: str, kind: i64, flags: i64 = 0, alignment: i64 = 1) -> None:
        self.name = name
        self.kind = kind
        self.flags = flags
        self.alignment = alignment
        self.address: i64 = 0
        self.offset: i64 = -1  # until it has a place in the file
        self.size: i64 = 0
        self.link: i64 = 0
        self.info: i64 = 0
        self.entry_size: i64 = 0
        self.pieces: list[bytes] = []

    def compress(self, word: i64) -> None:
        import zlib

        out = BytesWriter()
        for field in (1, self.size, self.alignment):
            put(out, field, word)
        data = out.getvalue() + zlib.compress(b"".join(self.pieces), 1)
        self.pieces, self.size, self.alignment = [data], len(data), word
        self.flags |= SHF_COMPRESSED

    def add(self, piece: bytes) -> None:
        self.pieces.append(piece)
        self.size += len(piece)


@final
class Format:
    """What a target's ELF files have in common."""

    def __init__(self, machine: i64, word: i64, has_addends: bool) -> None:
        self.machine = machine
        self.word = word  # bytes in an address
        self.has_addends = has_addends  # RELA, not REL
        self.header_size: i64 = 64 if word == 8 else 52
        self.segment_size: i64 = 56 if word == 8 else 32
        self.section_size: i64 = 64 if word == 8 else 40
        self.symbol_size: i64 = 24 if word == 8 else 16
        self.relocation_size: i64 = word * (3 if has_addends else 2)
        self.relocation_kind: i64 = SHT_RELA if has_addends else SHT_REL
        self.relocation_prefix = ".rela" if has_addends else ".rel"

    def relocation(
        self, out: BytesWriter, offset: i64, kind: i64, symbol: i64, addend: i64
    ) -> None:
        put(out, offset, self.word)
        put(out, symbol << (32 if self.word == 8 else 8) | kind, self.word)
        if self.has_addends:
            put(out, addend, self.word)


@final
class SymbolTable:
    def __init__(self, format: Format, names: StringTable) -> None:
        self.format = format
        self.names = names
        self.out = BytesWriter()
        self.out.write(bytes(format.symbol_size))
        self.count: i64 = 1
        self.first_global: i64 = 1
        self.wide_sections = BytesWriter()  # .symtab_shndx, filled only as far as it is needed

    def add(self, name: i64, info: i64, other: i64, section: i64, value: i64, size: i64) -> i64:
        """Append a symbol, locals first, and give its index. `name` is an offset in `names`."""
        if section < 0:
            section = SHN_ABS if section == ABSOLUTE else SHN_COMMON
        elif section >= SHN_LORESERVE:
            self.wide_sections.write(bytes(4 * self.count - len(self.wide_sections)))
            put32(self.wide_sections, section)
            section = SHN_XINDEX
        out = self.out
        put32(out, name)
        if self.format.word == 8:
            put32(out, info | other << 8 | section << 16)
            write_i64_le(out, value)
            write_i64_le(out, size)
        else:
            put32(out, value)
            put32(out, size)
            put32(out, info | other << 8 | section << 16)
        self.count += 1
        if info < 0x10:
            self.first_global = self.count
        return self.count - 1

    def sections(self, index: i64) -> list[SectionHeader]:
        """.symtab, to stand at `index`, and its companions, to follow it."""
        table = SectionHeader(".symtab", SHT_SYMTAB, 0, self.format.word)
        table.add(self.out.getvalue())
        table.link, table.info = index + 1, self.first_global
        table.entry_size = self.format.symbol_size
        names = SectionHeader(".strtab", SHT_STRTAB)
        names.add(self.names.out.getvalue())
        if not len(self.wide_sections):
            return [table, names]
        wide = SectionHeader(".symtab_shndx", SHT_SYMTAB_SHNDX, 0, 4)
        wide.add(self.wide_sections.getvalue().ljust(4 * self.count, b"\0"))
        wide.link, wide.entry_size = index, 4
        return [table, names, wide]


@final
class FileImage:
    """A whole file. Sections that have no offset yet go after those that do."""

    def __init__(self, format: Format, kind: i64) -> None:
        self.format = format
        self.kind = kind
        self.flags: i64 = 0
        self.os_abi: i64 = 0
        self.entry: i64 = 0
        self.segments = b""  # the program header table
        self.sections: list[SectionHeader] = []  # numbered from 1

    def pieces(self) -> list[bytes]:
        format = self.format
        names = StringTable()
        name_section = SectionHeader(".shstrtab", SHT_STRTAB)
        sections = [*self.sections, name_section]
        name_offsets = [names.intern(encode_name(section.name)) for section in sections]
        name_section.add(names.out.getvalue())

        pieces = [b"", self.segments]
        end: i64 = format.header_size + len(self.segments)
        placed = [section for section in sections if section.offset >= 0]
        placed.sort(key=lambda section: int(section.offset))
        for section in placed + [section for section in sections if section.offset < 0]:
            if section.offset < 0:
                section.offset = align_up(end, max(1, min(section.alignment, 4096)))
            if section.kind != SHT_NOBITS and section.size:
                pieces.append(bytes(section.offset - end))
                pieces.extend(section.pieces)
                end = section.offset + section.size
        table_offset = align_up(end, format.word)
        pieces.append(bytes(table_offset - end))

        # Counts too large for the file header go into section 0.
        count: i64 = len(sections) + 1
        first = SectionHeader("", 0, 0, 0)
        first.offset = 0
        first.size = count if count >= SHN_LORESERVE else 0
        first.link = count - 1 if count - 1 >= SHN_LORESERVE else 0
        table = BytesWriter()
        self.write_section(table, first, 0)
        for index, section in enumerate(sections):
            self.write_section(table, section, name_offsets[index])
        pieces.append(table.getvalue())
        pieces[0] = self.header(table_offset, count)
        return pieces

    def write_section(self, out: BytesWriter, section: SectionHeader, name: i64) -> None:
        word = self.format.word
        put32(out, name)
        put32(out, section.kind)
        put(out, section.flags, word)
        put(out, section.address, word)
        put(out, section.offset, word)
        put(out, section.size, word)
        put32(out, section.link)
        put32(out, section.info)
        put(out, section.alignment, word)
        put(out, section.entry_size, word)

    def header(self, table_offset: i64, count: i64) -> bytes:
        format = self.format
        out = BytesWriter()
        out.write(b"\x7fELF" + bytes([format.word // 4, 1, 1, self.os_abi]) + bytes(8))
        put16(out, self.kind)
        put16(out, format.machine)
        put32(out, 1)
        put(out, self.entry, format.word)
        put(out, format.header_size if self.segments else 0, format.word)
        put(out, table_offset, format.word)
        put32(out, self.flags)
        put16(out, format.header_size)
        put16(out, format.segment_size if self.segments else 0)
        put16(out, len(self.segments) // format.segment_size)
        put16(out, format.section_size)
        put16(out, count if count < SHN_LORESERVE else 0)
        put16(out, count - 1 if count - 1 < SHN_LORESERVE else SHN_XINDEX)
        return out.getvalue()
