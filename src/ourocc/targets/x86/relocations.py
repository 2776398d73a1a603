"""Relocation specifiers (`symbol@PLT`) and the relocation type that each field gets."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.sections import AssemblyError, Fixup
from ourocc.elf import relocation_types

PLT: Final = 1
GOTPCREL: Final = 2
GOT: Final = 3
GOTOFF: Final = 4
GOTPLT: Final = 5
PLTOFF: Final = 6
SIZE: Final = 7
# The rest refer to thread-local symbols.
TLSGD: Final = 8
TLSLD: Final = 9
TLSLDM: Final = 10
DTPOFF: Final = 11
GOTTPOFF: Final = 12
TPOFF: Final = 13
NTPOFF: Final = 14
GOTNTPOFF: Final = 15
INDNTPOFF: Final = 16
TLSDESC: Final = 17
TLSCALL: Final = 18

MODIFIER_NAMES: Final = (
    "- PLT GOTPCREL GOT GOTOFF GOTPLT PLTOFF SIZE TLSGD TLSLD TLSLDM DTPOFF GOTTPOFF TPOFF "
    "NTPOFF GOTNTPOFF INDNTPOFF TLSDESC TLSCALL"
).split()

# Kinds of fixup, after the assembler's DATA_FIELD.
OPERAND_FIELD: Final = 1
SIGNED_FIELD: Final = 2  # the processor extends its sign to 64 bits
BRANCH_FIELD: Final = 3
RELAXABLE_FIELD: Final = 4  # a load from the GOT, in an instruction that the linker may rewrite
RELAXABLE_REX_FIELD: Final = 5

GOT_SYMBOL: Final = "_GLOBAL_OFFSET_TABLE_"

_NUMBERS_64: Final = relocation_types.numbers_of(relocation_types.X86_64)
_NUMBERS_32: Final = relocation_types.numbers_of(relocation_types.I386)
# With no specifier, by size: absolute, and relative.
_PLAIN: Final = {1: ["8", "PC8"], 2: ["16", "PC16"], 4: ["32", "PC32"], 8: ["64", "PC64"]}
# By specifier, for fields of 4 and 8 bytes.
_TYPES_64: Final = {
    PLT: ("PLT32", ""),
    GOTPCREL: ("GOTPCREL", "GOTPCREL64"),
    GOT: ("GOT32", "GOT64"),
    GOTOFF: ("", "GOTOFF64"),
    GOTPLT: ("", "GOTPLT64"),
    PLTOFF: ("", "PLTOFF64"),
    SIZE: ("SIZE32", "SIZE64"),
    TLSGD: ("TLSGD", ""),
    TLSLD: ("TLSLD", ""),
    DTPOFF: ("DTPOFF32", "DTPOFF64"),
    GOTTPOFF: ("GOTTPOFF", ""),
    TPOFF: ("TPOFF32", "TPOFF64"),
    TLSDESC: ("GOTPC32_TLSDESC", ""),
}
_TYPES_32: Final = {
    PLT: "PLT32",
    GOT: "GOT32",
    GOTOFF: "GOTOFF",
    SIZE: "SIZE32",
    TLSGD: "TLS_GD",
    TLSLDM: "TLS_LDM",
    DTPOFF: "TLS_LDO_32",
    GOTTPOFF: "TLS_IE_32",
    TPOFF: "TLS_LE_32",
    NTPOFF: "TLS_LE",
    GOTNTPOFF: "TLS_GOTIE",
    INDNTPOFF: "TLS_IE",
    TLSDESC: "TLS_GOTDESC",
}


def relocation_64(fixup: Fixup, is_got: bool, is_section: bool) -> i64:
    return _NUMBERS_64[_name_64(fixup, is_got, is_section)]


def relocation_32(fixup: Fixup, is_got: bool, is_section: bool) -> i64:
    return _NUMBERS_32[_name_32(fixup, is_got, is_section)]


def _name_64(fixup: Fixup, is_got: bool, is_section: bool) -> str:
    size, modifier = fixup.size, fixup.modifier
    if modifier == TLSCALL:
        return "TLSDESC_CALL"
    if modifier == 0 or (modifier == PLT and is_section):
        if is_got and size >= 4:
            return "GOTPC32" if size == 4 else "GOTPC64"
        if size == 4 and fixup.is_relative and fixup.kind == BRANCH_FIELD and not is_section:
            return "PLT32"
        if size == 4 and not fixup.is_relative and fixup.kind == SIGNED_FIELD:
            return "32S"
        return _PLAIN[size][fixup.is_relative]
    if modifier == GOTPCREL and fixup.kind >= RELAXABLE_FIELD:
        return "GOTPCRELX" if fixup.kind == RELAXABLE_FIELD else "REX_GOTPCRELX"
    narrow, wide = _TYPES_64.get(modifier, ("", ""))
    return _checked(narrow if size == 4 else wide if size == 8 else "", fixup)


def _name_32(fixup: Fixup, is_got: bool, is_section: bool) -> str:
    size, modifier = fixup.size, fixup.modifier
    if modifier == TLSCALL:
        return "TLS_DESC_CALL"
    if size == 8:
        raise AssemblyError("a 32-bit object file has no 8-byte relocation")
    if modifier == 0 or (modifier == PLT and is_section):
        return "GOTPC" if is_got and size == 4 else _PLAIN[size][fixup.is_relative]
    if modifier == GOT and fixup.kind >= RELAXABLE_FIELD:
        return "GOT32X"
    return _checked(_TYPES_32.get(modifier, "") if size == 4 else "", fixup)


def _checked(type: str, fixup: Fixup) -> str:
    if not type:
        name = MODIFIER_NAMES[fixup.modifier]
        raise AssemblyError(f"@{name} cannot fill a {fixup.size}-byte field on this target")
    return type
