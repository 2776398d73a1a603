"""The type and flags that a `.section` directive asks for, or that its name implies."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.sections import AssemblyError
from ourocc.elf import constants as elf

_FLAGS: Final = {
    "a": elf.SHF_ALLOC,
    "w": elf.SHF_WRITE,
    "x": elf.SHF_EXECINSTR,
    "M": elf.SHF_MERGE,
    "S": elf.SHF_STRINGS,
    "G": elf.SHF_GROUP,
    "T": elf.SHF_TLS,
    "o": elf.SHF_LINK_ORDER,
    "R": elf.SHF_GNU_RETAIN,
    "e": elf.SHF_EXCLUDE,
    "l": elf.SHF_X86_64_LARGE,
}

_KINDS: Final = {
    "progbits": elf.SHT_PROGBITS,
    "nobits": elf.SHT_NOBITS,
    "note": elf.SHT_NOTE,
    "init_array": elf.SHT_INIT_ARRAY,
    "fini_array": elf.SHT_FINI_ARRAY,
    "preinit_array": elf.SHT_PREINIT_ARRAY,
    "unwind": elf.SHT_X86_64_UNWIND,
}

# A name that ends in a dot also covers the names that extend it, as .text.hot does .text.
_STANDARD: Final = {
    ".text.": ("ax", "progbits"),
    ".data.": ("aw", "progbits"),
    ".rodata.": ("a", "progbits"),
    ".bss.": ("aw", "nobits"),
    ".tdata.": ("awT", "progbits"),
    ".lbss.": ("awl", "nobits"),
    ".tbss.": ("awT", "nobits"),
    ".init_array.": ("aw", "init_array"),
    ".fini_array.": ("aw", "fini_array"),
    ".preinit_array.": ("aw", "preinit_array"),
    ".noinit.": ("aw", "nobits"),
    ".note.": ("", "note"),
    ".note.GNU-stack": ("", "progbits"),
    ".init": ("ax", "progbits"),
    ".fini": ("ax", "progbits"),
    ".data1": ("aw", "progbits"),
    ".rodata1": ("a", "progbits"),
    ".got": ("aw", "progbits"),
    ".plt": ("ax", "progbits"),
}


def flag_bits(letters: str) -> i64:
    bits: i64 = 0
    for letter in letters:
        if letter not in _FLAGS:
            raise AssemblyError(f"unknown section flag '{letter}'")
        bits |= _FLAGS[letter]
    return bits


def section_attributes(name: str, letters: str, kind: str) -> tuple[i64, i64]:
    """The section's type and flags."""
    family = "." + name[1:].partition(".")[0] + "." if name.startswith(".") else ""
    usual_letters, usual_kind = _STANDARD.get(name) or _STANDARD.get(family) or ("", "progbits")
    flags, usual = flag_bits(letters), flag_bits(usual_letters)
    if not flags & ~usual & (elf.SHF_ALLOC | elf.SHF_WRITE | elf.SHF_EXECINSTR):
        flags |= usual
    if not kind or (kind == "progbits" and usual_kind.endswith("_array")):
        kind = usual_kind
    if kind.isascii() and kind.isdigit() and len(kind) < 11:
        return int(kind), flags
    if kind not in _KINDS:
        raise AssemblyError(f"unknown section type '{kind}'")
    return _KINDS[kind], flags
