"""Changes the names, flags, addresses and contents of sections, and adds them."""

import os
import zlib
from typing import Final

from ourocc.binutils.model import LARGEST, Image, Names, Section, ToolError, number
from ourocc.binutils.request import Request
from ourocc.elf import constants as elf
from ourocc.elf.reader import FormatError
from ourocc.elf.records import SectionHeader, encode_name

ADDRESS_OPTIONS: Final = (
    "change-addresses change-section-address change-section-lma change-section-vma"
)

# Those with no bit say what a section with contents is anyway.
_FLAGS: Final = {
    "alloc": elf.SHF_ALLOC,
    "code": elf.SHF_EXECINSTR,
    "contents": 0,
    "data": 0,
    "debug": 0,
    "exclude": elf.SHF_EXCLUDE,
    "load": 0,
    "merge": elf.SHF_MERGE,
    "noload": 0,
    "readonly": 0,
    "rom": 0,
    "strings": elf.SHF_STRINGS,
}


def add_sections(image: Image, request: Request) -> None:
    for name, path in request.assignments("add-section"):
        kind = elf.SHT_NOTE if name.startswith(".note") else elf.SHT_PROGBITS
        _add(image, Section(name, kind, 0, request.files[path]))
    for name, path in request.assignments("update-section"):
        _update(image, image.named(name), request.files[path])
    path = request.last("add-gnu-debuglink")
    if path:
        text = encode_name(os.path.basename(path))
        text += bytes(4 - len(text) % 4) + zlib.crc32(request.files[path]).to_bytes(4, "little")
        link = Section(".gnu_debuglink", elf.SHT_PROGBITS, 0, text)
        link.alignment = 4
        _add(image, link)


def _add(image: Image, section: Section) -> None:
    if any([each.name == section.name for each in image.sections]):
        raise ToolError(f"there is a section '{section.name}' already")
    image.sections.append(section)


def _update(image: Image, section: Section, data: bytes) -> None:
    if not section.has_contents() or section.holds_link_relocations() or section.members:
        raise ToolError(f"section '{section.name}' has no contents to replace")
    if image.segments and section.is_allocated():
        for other in image.sections:
            is_in_the_way = section.size <= other.address - section.address < len(data)
            if is_in_the_way and other is not section and other.takes_memory() and other.size:
                raise ToolError(f"section '{section.name}' would grow into '{other.name}'")
    section.flags &= ~elf.SHF_COMPRESSED
    section.fill(data)


def change_sections(image: Image, request: Request) -> None:
    """Every option names a section as the input does."""
    for pattern, flags in request.assignments("set-section-flags"):
        for section in _matching(image, pattern):
            _set_flags(section, flags)
    for pattern, text in request.assignments("set-section-alignment"):
        alignment = number(text)
        if not 0 < alignment <= LARGEST or alignment & (alignment - 1):
            raise ToolError(f"the alignment {text} is not a power of two up to 2**32")
        for section in _matching(image, pattern):
            section.alignment = alignment
    _move(image, request)
    renamed = dict(request.assignments("rename-section"))
    prefix, allocated = request.last("prefix-sections"), request.last("prefix-alloc-sections")
    changed: set[Section] = set()
    for section in image.sections:
        name, _, flags = renamed.get(section.name, "").partition(",")
        if section.name not in renamed:
            name, flags = section.name, ""
        if flags:
            _set_flags(section, flags)
        name = (prefix or (allocated if section.is_allocated() else "")) + name
        if name != section.name:
            section.name = name
            changed.add(section)
    for section in image.sections:
        if section.holds_link_relocations() and section.target and section.target in changed:
            section.name = (
                ".rela" if section.kind == elf.SHT_RELA else ".rel"
            ) + section.target.name


def _matching(image: Image, pattern: str) -> list[Section]:
    names = Names([pattern], True)
    return [
        each
        for each in image.sections
        if names.has(each.name) and not each.holds_link_relocations()
    ]


def _set_flags(section: Section, text: str) -> None:
    words = text.lower().split(",")
    flags = section.flags & ~elf.SHF_WRITE
    for bit in _FLAGS.values():
        flags &= ~bit
    for word in words:
        if word not in _FLAGS:
            raise ToolError(f"the section flag '{word}' is not supported")
        flags |= _FLAGS[word]
    section.flags = flags if "readonly" in words else flags | elf.SHF_WRITE
    if "noload" in words and section.is_allocated():
        section.kind, section.data = elf.SHT_NOBITS, b""
    elif not section.has_contents() and ("contents" in words or "load" in words):
        if section.size > LARGEST:
            raise ToolError(f"section '{section.name}' is too large to fill: over 4 GiB")
        section.kind, section.data = elf.SHT_PROGBITS, bytes(section.size)


def _move(image: Image, request: Request) -> None:
    mask = (1 << 8 * image.word) - 1
    shift = number(request.last("change-addresses", "0"))
    moved: set[Section] = set()
    for option, text in request.given:
        if option in ADDRESS_OPTIONS.split()[1:]:
            at = text.find("=") if "=" in text else max(text.rfind("+"), text.rfind("-"))
            if at <= 0:
                raise ToolError(f"--{option} takes NAME=, NAME+ or NAME- and a number")
            is_absolute, value = text[at] == "=", number(text[at:].removeprefix("="))
            for section in _matching(image, text[:at]):
                moved.add(section)
                if option != "change-section-lma":
                    section.address = value + (0 if is_absolute else section.address) & mask
                if option != "change-section-vma":
                    old = 0 if is_absolute else section.load_address
                    section.load_address = value + old & mask
    for section in image.sections:
        if section.is_allocated() and section not in moved:
            section.address = section.address + shift & mask
            section.load_address = section.load_address + shift & mask
    start = request.last("set-start")
    image.entry = (number(start) if start else image.entry) + shift & mask


def compress_debugging(image: Image) -> None:
    for section in image.sections:
        if section.is_debugging() and section.data and not section.flags & elf.SHF_COMPRESSED:
            header = SectionHeader(section.name, section.kind, 0, section.alignment)
            header.add(section.data)
            header.compress(image.word)
            if section.name.startswith(".debug") and header.size < section.size:
                section.fill(header.pieces[0])
                section.flags |= elf.SHF_COMPRESSED
                section.alignment = image.word


def decompress(image: Image) -> None:
    word = image.word
    for section in image.sections:
        if section.flags & elf.SHF_COMPRESSED:
            data = section.data
            if data[:4] != b"\1\0\0\0":
                raise ToolError(f"section '{section.name}' is not compressed with zlib")
            size = int.from_bytes(data[word : 2 * word], "little")
            alignment = int.from_bytes(data[2 * word : 3 * word], "little")
            try:
                section.fill(
                    zlib.decompressobj().decompress(data[3 * word :], min(size, LARGEST) + 1)
                )
            except zlib.error:
                size = -1
            if section.size != size or alignment > LARGEST:
                raise FormatError(f"the compressed section '{section.name}' is damaged")
            section.flags &= ~elf.SHF_COMPRESSED
            section.alignment = alignment or 1
