"""From an `Image` to a file's bytes."""

from librt.strings import BytesWriter

from ourocc.binutils.layout import place_segments
from ourocc.binutils.model import Image, Section, Symbol, ToolError
from ourocc.elf import constants as elf
from ourocc.elf.records import (
    FileImage,
    Format,
    SectionHeader,
    StringTable,
    SymbolTable,
    encode_name,
    put,
    put32,
    signed,
)


def write_image(image: Image) -> list[bytes]:
    format = Format(image.machine, image.word, True)
    file = FileImage(format, image.kind)
    file.flags, file.entry = image.flags, signed(image.entry)
    table_size = len(image.segments) * int(format.segment_size)
    offsets = place_segments(image, int(format.header_size), table_size)
    file.segments = _segment_table(image)
    numbers = {section: index + 1 for index, section in enumerate(image.sections)}
    table_number = len(numbers) + 1
    table = SymbolTable(format, StringTable())
    indices = _add_symbols(image, table, numbers)
    has_table = bool(indices) or any([each.holds_link_relocations() for each in image.sections])
    for section in image.sections:
        header = SectionHeader(section.name, section.kind, signed(section.flags), section.alignment)
        header.address, header.offset = signed(section.address), offsets.get(section, -1)
        header.entry_size, header.info = section.entry_size, section.info
        if section.link is not None:
            header.link = numbers.get(section.link, 0)
        # Any other kind of section would hold the symbols' old numbers, so it loses its link.
        if section.links_to_symbols and section.kind in (elf.SHT_REL, elf.SHT_RELA, elf.SHT_GROUP):
            header.link = table_number if has_table else 0
        if section.target is not None:
            header.info = numbers.get(section.target, 0)
        if section.holds_link_relocations():
            _add_relocations(image, section, header, indices)
        elif section.signature is not None:
            header.info = indices[section.signature]
            members = [numbers[member].to_bytes(4, "little") for member in section.members]
            header.add(section.data + b"".join(members))
        elif section.kind == elf.SHT_DYNSYM:
            header.add(_renumbered(image, section.data, numbers))
        elif section.has_contents():
            header.add(section.data)
        else:
            header.size = section.size
        file.sections.append(header)
    if has_table:
        file.sections += table.sections(table_number)
    pieces = file.pieces()
    pieces[0] = pieces[0][:7] + image.abi + pieces[0][9:]
    return pieces


def _add_symbols(
    image: Image, table: SymbolTable, numbers: dict[Section, int]
) -> dict[Symbol, int]:
    indices: dict[Symbol, int] = {}
    for symbol in sorted(image.symbols, key=lambda each: each.binding != elf.STB_LOCAL):
        name = table.names.intern(encode_name(symbol.name))
        place = symbol.special if symbol.section is None else numbers[symbol.section]
        info, value, size = symbol.binding << 4 | symbol.kind, symbol.value, symbol.size
        indices[symbol] = int(
            table.add(name, info, symbol.other, place, signed(value), signed(size))
        )
    return indices


def _add_relocations(
    image: Image, section: Section, header: SectionHeader, indices: dict[Symbol, int]
) -> None:
    format = Format(image.machine, image.word, section.kind == elf.SHT_RELA)
    out = BytesWriter()
    for each in section.relocations:
        if each.symbol is not None and each.symbol not in indices:
            name = each.symbol.name or (each.symbol.section or section).name
            raise ToolError(f"'{name}' would be removed, but '{section.name}' refers to it")
        index = 0 if each.symbol is None else indices[each.symbol]
        format.relocation(out, signed(each.offset), each.kind, index, each.addend)
    header.add(out.getvalue())
    header.entry_size, header.alignment = format.relocation_size, format.word


def _renumbered(image: Image, symbols: bytes, numbers: dict[Section, int]) -> bytes:
    """The loader's symbols, with their sections' new numbers."""
    moves = {section.number: number for section, number in numbers.items() if section.number}
    size, field = (24, 6) if image.word == 8 else (16, 14)
    out = bytearray(symbols)
    for at in range(field, len(symbols) - 1, size):
        old = int.from_bytes(symbols[at : at + 2], "little")
        if moves.get(old, elf.SHN_LORESERVE) < elf.SHN_LORESERVE:
            out[at : at + 2] = moves[old].to_bytes(2, "little")
    return bytes(out)


def _segment_table(image: Image) -> bytes:
    out = BytesWriter()
    for each in image.segments:
        put32(out, each.kind)
        if image.word == 8:
            put32(out, each.flags)
        for field in [each.offset, each.address, each.load_address, each.file_size]:
            put(out, signed(field), image.word)
        put(out, signed(each.memory_size), image.word)
        if image.word == 4:
            put32(out, each.flags)
        put(out, each.alignment, image.word)
    return out.getvalue()
