"""GNU's names for the kinds of ELF file, and conversion among them."""

from typing import Final

from ourocc.binutils.model import Image, Section, ToolError
from ourocc.binutils.sections import decompress
from ourocc.elf import constants as elf

# The machine, and the bytes in an address. Those without a machine fit any.
ELF_FORMATS: Final = {
    "elf64-x86-64": (elf.EM_X86_64, 8),
    "elf32-x86-64": (elf.EM_X86_64, 4),
    "elf32-i386": (elf.EM_386, 4),
    "elf64-littleaarch64": (elf.EM_AARCH64, 8),
    "elf64-littleriscv": (elf.EM_RISCV, 8),
    "elf64-little": (0, 8),
    "elf32-little": (0, 4),
}
ARCHITECTURES: Final = {
    "aarch64": elf.EM_AARCH64,
    "i386": elf.EM_386,
    "i386:x86-64": elf.EM_X86_64,
    "riscv": elf.EM_RISCV,
    "riscv:rv64": elf.EM_RISCV,
}


def is_in_format(image: Image, name: str) -> bool:
    machine, word = ELF_FORMATS[name]
    return word == image.word and machine in (0, image.machine)


def convert(image: Image, name: str, architecture: str) -> None:
    machine, word = ELF_FORMATS[name]
    machine = machine or image.machine or ARCHITECTURES.get(architecture, 0)
    if machine != image.machine and image.machine:
        is_x86 = {machine, image.machine} == {elf.EM_386, elf.EM_X86_64}
        if not is_x86 or any([section.relocations for section in image.sections]):
            raise ToolError(f"cannot convert it to {name}, which is for another machine")
    image.machine = machine
    if word == image.word:
        return
    if any([section.kind == elf.SHT_DYNAMIC for section in image.sections]):
        raise ToolError(f"cannot convert a dynamically linked file to {name}")
    decompress(image)
    for section in image.sections:
        _check_width(section, word)
        if section.name == ".note.gnu.property" and not image.segments:
            section.fill(_repadded(section.data, image.word, word))
            section.alignment = word
    image.word = word


def _check_width(section: Section, word: int) -> None:
    fits = section.load_address >> 32 in (0, 0xFFFFFFFF) and section.size < 1 << 32
    for each in section.relocations:
        fits = fits and each.kind < 256 and -(1 << 31) <= each.addend < 1 << 32
    if word == 4 and not fits:
        raise ToolError(f"section '{section.name}' does not fit a 32-bit file")


def _repadded(notes: bytes, old: int, new: int) -> bytes:
    """Each property in a note is padded to the size of an address."""
    done: list[bytes] = []
    start = 0
    while start < len(notes):
        at = start + 16
        end = min(len(notes), at + int.from_bytes(notes[start + 4 : start + 8], "little"))
        properties: list[bytes] = []
        while at < end:
            size = 8 + int.from_bytes(notes[at + 4 : at + 8], "little")
            properties.append(notes[at : at + size] + bytes(-size % new))
            at += size + -size % old
        body = b"".join(properties)
        done += [notes[start : start + 4], len(body).to_bytes(4, "little")]
        done += [notes[start + 8 : start + 16], body]
        start = at
    return b"".join(done)
