"""Relocation specifiers (`symbol@PLT`) and the relocation type that each field gets."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.sections import AssemblyError, Fixup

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

# By specifier, for fields of 4 and 8 bytes.
_TYPES_64: Final = {
    PLT: (4, 0),
    GOTPCREL: (9, 28),
    GOT: (3, 27),
    GOTOFF: (0, 25),
    GOTPLT: (0, 30),
    PLTOFF: (0, 31),
    SIZE: (32, 33),
    TLSGD: (19, 0),
    TLSLD: (20, 0),
    DTPOFF: (21, 17),
    GOTTPOFF: (22, 0),
    TPOFF: (23, 18),
    TLSDESC: (34, 0),
}
_TYPES_32: Final = {
    PLT: 4,
    GOT: 3,
    GOTOFF: 9,
    SIZE: 38,
    TLSGD: 18,
    TLSLDM: 19,
    DTPOFF: 32,
    GOTTPOFF: 33,
    TPOFF: 34,
    NTPOFF: 17,
    GOTNTPOFF: 16,
    INDNTPOFF: 15,
    TLSDESC: 39,
}


def relocation_64(fixup: Fixup, is_got: bool, is_section: bool) -> i64:
    size, modifier = fixup.size, fixup.modifier
    if modifier == TLSCALL:
        return 35
    if modifier == 0 or (modifier == PLT and is_section):
        if is_got and size >= 4:
            return 26 if size == 4 else 29
        if size == 4:
            if fixup.is_relative:
                return 4 if fixup.kind == BRANCH_FIELD and not is_section else 2
            return 11 if fixup.kind == SIGNED_FIELD else 10
        if size == 8:
            return 24 if fixup.is_relative else 1
        return (12 if size == 2 else 14) + int(fixup.is_relative)
    if modifier == GOTPCREL and fixup.kind >= RELAXABLE_FIELD:
        return 41 if fixup.kind == RELAXABLE_FIELD else 42
    narrow, wide = _TYPES_64.get(modifier, (0, 0))
    return _checked(narrow if size == 4 else wide if size == 8 else 0, fixup)


def relocation_32(fixup: Fixup, is_got: bool, is_section: bool) -> i64:
    size, modifier = fixup.size, fixup.modifier
    if modifier == TLSCALL:
        return 40
    if size == 8:
        raise AssemblyError("a 32-bit object file has no 8-byte relocation")
    if modifier == 0 or (modifier == PLT and is_section):
        if is_got and size == 4:
            return 10
        return (1 if size == 4 else 20 if size == 2 else 22) + int(fixup.is_relative)
    if modifier == GOT and fixup.kind >= RELAXABLE_FIELD:
        return 43
    return _checked(_TYPES_32.get(modifier, 0) if size == 4 else 0, fixup)


def _checked(kind: i64, fixup: Fixup) -> i64:
    if not kind:
        name = MODIFIER_NAMES[fixup.modifier]
        raise AssemblyError(f"@{name} cannot fill a {fixup.size}-byte field on this target")
    return kind
