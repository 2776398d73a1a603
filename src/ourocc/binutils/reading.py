"""From a file's bytes to an `Image`."""

import struct

from ourocc.binutils.model import Image, Relocation, Section, Segment, Symbol
from ourocc.elf import constants as elf
from ourocc.elf.reader import (
    MAGIC,
    ElfFile,
    FormatError,
    SymbolCursor,
    get16,
    get32,
    get_word,
    string_at,
)
from ourocc.elf.records import ABSOLUTE, SectionHeader, decode_name, unsigned


def read_image(data: bytes, dynamic: bool = False, relocations: bool = True) -> Image:
    """With `dynamic`, its symbols are the loader's. One without relocations is only for listing."""
    if not data.startswith(MAGIC):
        raise FormatError("file format not recognized")
    try:
        return _Reader(data).read(dynamic, relocations)
    except (IndexError, KeyError, OverflowError, ValueError, struct.error):
        raise FormatError("it is damaged: a record refers to something that is not there") from None


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.file = ElfFile(data)
        self.word = int(self.file.word)
        self.image = Image(int(self.file.machine), self.word, int(self.file.kind))
        self.sections: dict[int, Section] = {}  # by number
        self.symbols: list[Symbol | None] = [None]

    def word_at(self, at: int) -> int:
        return unsigned(int(get_word(self.data, at, self.word)))

    def read(self, dynamic: bool, relocations: bool) -> Image:
        image = self.image
        image.flags, image.abi, image.entry = int(self.file.flags), self.data[7:9], self.word_at(24)
        self.read_sections()
        table = self.file.find(elf.SHT_DYNSYM if dynamic else elf.SHT_SYMTAB)
        if table is not None:
            self.read_symbols(table)
        if dynamic:
            self.read_versions()
        if relocations:
            for section in image.sections:
                if section.holds_link_relocations():
                    self.read_relocations(section)
                elif section.kind == elf.SHT_GROUP:
                    self.read_group(section)
        self.read_segments()
        return image

    def read_sections(self) -> None:
        headers, word = self.file.sections, self.word
        names = int(get16(self.data, 38 + 3 * word))
        remade = {0, int(headers[0].link) if names == elf.SHN_XINDEX else names}
        for index, header in enumerate(headers):
            if header.kind == elf.SHT_SYMTAB:
                remade.update([index, int(header.link)])
            elif header.kind == elf.SHT_SYMTAB_SHNDX:
                remade.add(index)
        table = self.word_at(24 + 2 * word)
        for index, header in enumerate(headers):
            if index in remade:
                continue
            section = Section(header.name, int(header.kind), unsigned(int(header.flags)), b"")
            section.size = int(header.size)
            if section.has_contents():
                section.offset = int(header.offset)
                section.data = self.data[section.offset : section.offset + section.size]
            section.address = self.word_at(table + index * (16 + 6 * word) + 8 + word)
            section.load_address = section.address
            section.alignment, section.entry_size = int(header.alignment), int(header.entry_size)
            section.number, section.info = index, int(header.info)
            self.sections[index] = section
        for index, section in self.sections.items():
            link = int(headers[index].link)
            section.link = self.sections.get(link)
            section.links_to_symbols = headers[link].kind == elf.SHT_SYMTAB
            if section.kind in (elf.SHT_REL, elf.SHT_RELA) or section.flags & elf.SHF_INFO_LINK:
                section.target, section.info = self.sections.get(section.info), 0
        self.image.sections = list(self.sections.values())

    def read_symbols(self, table: SectionHeader) -> None:
        cursor = SymbolCursor(self.file, table)
        for index in range(1, int(cursor.count)):
            cursor.read(index)
            number = int(cursor.section)
            section = self.sections.get(number)
            value = unsigned(int(cursor.value))
            symbol = Symbol(decode_name(cursor.name), int(cursor.binding), section, value)
            symbol.size = unsigned(int(cursor.size))
            symbol.kind, symbol.other = int(cursor.kind), int(cursor.other)
            self.symbols.append(symbol)
            if section is None and number > 0:
                if symbol.kind == elf.STT_SECTION:  # of a table that is made anew
                    continue
                if table.kind == elf.SHT_SYMTAB:
                    raise FormatError(f"the section of symbol '{symbol.name}' is not there")
                number = int(ABSOLUTE)  # GNU strip does not renumber the loader's symbols
            symbol.special = min(number, 0)
            self.image.symbols.append(symbol)

    def read_versions(self) -> None:
        defined: dict[int, str] = {}
        needed: dict[int, str] = {}
        numbers = b""
        for section in self.image.sections:
            data = section.data
            strings = b"" if section.link is None else section.link.data
            if section.kind == elf.SHT_GNU_VERSYM:
                numbers = data
            elif section.kind == elf.SHT_GNU_VERDEF:
                for at in _chain(data, 0, 16):
                    name = get32(data, at + int(get32(data, at + 12)))
                    defined[int(get16(data, at + 4))] = decode_name(string_at(strings, name))
            elif section.kind == elf.SHT_GNU_VERNEED:
                for library in _chain(data, 0, 12):
                    for at in _chain(data, library + int(get32(data, library + 8)), 12):
                        name = get32(data, at + 8)
                        needed[int(get16(data, at + 6))] = decode_name(string_at(strings, name))
        for index, symbol in enumerate(self.symbols if numbers else []):
            version = int(get16(numbers, 2 * index))
            number = version & 0x7FFF
            if symbol is None or number < 2:
                continue
            if number not in defined:
                symbol.version = "@" + needed[number]
            elif defined[number] != symbol.name:
                is_default = version == number and not symbol.is_undefined()
                symbol.version = ("@@" if is_default else "@") + defined[number]

    def read_relocations(self, section: Section) -> None:
        has_addends = section.kind == elf.SHT_RELA
        shape = ("<QQq" if self.word == 8 else "<IIi")[: 3 + has_addends]
        shift = 32 if self.word == 8 else 8
        for fields in struct.iter_unpack(shape, section.data):
            info: int = fields[1]
            kind, symbol = info & ((1 << shift) - 1), self.symbols[info >> shift]
            addend: int = fields[2] if has_addends else 0
            section.relocations.append(Relocation(fields[0], kind, symbol, addend))

    def read_group(self, section: Section) -> None:
        section.signature = self.symbols[section.info]
        for at in range(4, section.size, 4):
            section.members.append(self.sections[int(get32(section.data, at))])
        section.data = section.data[:4]

    def read_segments(self) -> None:
        image, word = self.image, self.word
        table, count = self.word_at(24 + word), int(get16(self.data, 32 + 3 * word))
        image.has_moved_segment_table = count > 0 and table != 40 + 3 * word
        for index in range(count):
            at = table + index * (8 + 6 * word)
            fields = [self.word_at(at + word * field) for field in range(1, 6)]
            fields.append(self.word_at(at + 4 + 6 * word if word == 4 else at + 48))
            flags = int(get32(self.data, at + (4 if word == 8 else 24)))
            segment = Segment(int(get32(self.data, at)), flags, fields)
            if segment.file_size and segment.offset + segment.file_size > len(self.data):
                raise FormatError("a segment lies outside it; is the file cut short?")
            if segment.alignment > 1 << 32:
                raise FormatError("a segment has an impossible alignment")
            segment.sections = [each for each in image.sections if _holds(segment, each)]
            segment.shapes = [(each.kind, each.size) for each in segment.sections]
            image.segments.append(segment)
        loads = [segment for segment in image.segments if segment.kind == elf.PT_LOAD]
        # Some linkers leave every physical address as zero.
        if len(loads) == 1 or any([segment.load_address for segment in loads]):
            for segment in loads:
                for section in segment.sections:
                    section.load_address = segment.load_address + section.address - segment.address


def _chain(data: bytes, at: int, link: int) -> list[int]:
    """The offsets of records, each of which has the distance to the next at `link`."""
    found = [at]
    while get32(data, found[-1] + link):
        found.append(found[-1] + int(get32(data, found[-1] + link)))
    return found


def _holds(segment: Segment, section: Section) -> bool:
    in_file, in_memory = section.offset - segment.offset, section.address - segment.address
    fits_file = in_file >= 0 and in_file + section.size <= segment.file_size
    if not section.size or segment.kind == elf.PT_NULL:
        return False
    if not section.is_allocated():
        return segment.kind != elf.PT_LOAD and section.has_contents() and fits_file
    if segment.kind == elf.PT_TLS:
        if not section.flags & elf.SHF_TLS:
            return False
    elif not section.takes_memory():
        return False
    fits_memory = in_memory >= 0 and in_memory + section.size <= segment.memory_size
    if not section.has_contents():
        return fits_memory
    return fits_file and (fits_memory or segment.kind == elf.PT_LOAD)
