"""Relocation specifiers (`:lo12:symbol`), the fields that they fill, and their ELF types."""

from typing import Final

from mypy_extensions import i64

from ourocc.elf import relocation_types
from ourocc.targets.risc.table import NO_NUMBER, Field

MODIFIER_NAMES: Final = (
    "- lo12 pg_hi21 got got_lo12 gotpage_lo15 abs_g0 abs_g0_nc abs_g1 abs_g1_nc abs_g2 abs_g2_nc "
    "abs_g3 abs_g0_s abs_g1_s abs_g2_s gottprel gottprel_lo12 tprel_hi12 tprel_lo12 "
    "tprel_lo12_nc tlsdesc tlsdesc_lo12 tlsgd tlsgd_lo12"
).split()
LO12: Final = 1
PAGE: Final = 2
GOT: Final = 3
GOT_LO12: Final = 4
GOTPAGE_LO15: Final = 5
ABS_G0: Final = 6  # each group of 16 bits has two, the second unchecked
ABS_G3: Final = 12
ABS_G0_SIGNED: Final = 13
# The rest refer to thread-local symbols.
GOTTPREL: Final = 16
GOTTPREL_LO12: Final = 17
TPREL_HI12: Final = 18
TPREL_LO12: Final = 19
TPREL_LO12_NC: Final = 20
TLSDESC: Final = 21
TLSDESC_LO12: Final = 22
TLSGD: Final = 23
TLSGD_LO12: Final = 24

_TYPES: Final = relocation_types.numbers_of(relocation_types.AARCH64)
DATA_RELOCATIONS: Final = {
    8: _TYPES["ABS64"],
    4: _TYPES["ABS32"],
    2: _TYPES["ABS16"],
    -8: _TYPES["PREL64"],
    -4: _TYPES["PREL32"],
    -2: _TYPES["PREL16"],
}


def group_of(modifier: i64) -> i64:
    """Which 16 bits of an address an `abs_g` specifier picks."""
    return modifier - ABS_G0_SIGNED if modifier >= ABS_G0_SIGNED else (modifier - ABS_G0) >> 1


def fields() -> dict[str, Field]:
    sums = {
        0: 0,
        LO12: _TYPES["ADD_ABS_LO12_NC"],
        TPREL_LO12: _TYPES["TLSLE_ADD_TPREL_LO12"],
        TPREL_LO12_NC: _TYPES["TLSLE_ADD_TPREL_LO12_NC"],
    }
    pointers = {
        GOT_LO12: _TYPES["LD64_GOT_LO12_NC"],
        GOTPAGE_LO15: _TYPES["LD64_GOTPAGE_LO15"],
        GOTTPREL_LO12: _TYPES["TLSIE_LD64_GOTTPREL_LO12_NC"],
        TLSDESC_LO12: _TYPES["TLSDESC_LD64_LO12"],
    }
    pages = {
        0: _TYPES["ADR_PREL_PG_HI21"],
        PAGE: _TYPES["ADR_PREL_PG_HI21"],
        GOT: _TYPES["ADR_GOT_PAGE"],
        GOTTPREL: _TYPES["TLSIE_ADR_GOTTPREL_PAGE21"],
        TLSDESC: _TYPES["TLSDESC_ADR_PAGE21"],
        TLSGD: _TYPES["TLSGD_ADR_PAGE21"],
    }
    return {
        "sum12": Field(
            "u(11:0@10)",
            False,
            {
                **sums,
                TLSDESC_LO12: _TYPES["TLSDESC_ADD_LO12"],
                TLSGD_LO12: _TYPES["TLSGD_ADD_LO12_NC"],
            },
        ),
        "offset1": Field("u(11:0@10)", False, {0: 0, LO12: _TYPES["LDST8_ABS_LO12_NC"]}),
        "offset2": Field("u(12:1@10)", False, {0: 0, LO12: _TYPES["LDST16_ABS_LO12_NC"]}),
        "offset4": Field("u(13:2@10)", False, {0: 0, LO12: _TYPES["LDST32_ABS_LO12_NC"]}),
        "offset8": Field(
            "u(14:3@10)", False, {0: 0, LO12: _TYPES["LDST64_ABS_LO12_NC"], **pointers}
        ),
        "offset16": Field("u(15:4@10)", False, {0: 0, LO12: _TYPES["LDST128_ABS_LO12_NC"]}),
        "high12": Field(NO_NUMBER, False, {TPREL_HI12: _TYPES["TLSLE_ADD_TPREL_HI12"]}),
        "number12": Field("u(11:0@10)", False, {0: 0}),
        "number16": Field("u(15:0@5)", False, {0: 0}),
        "group": Field(
            "u(15:0@5)",
            False,
            {0: 0, **{ABS_G0 + n: _TYPES["MOVW_UABS_G0"] + n for n in range(10)}},
        ),
        "kept": Field(
            "u(15:0@5)", False, {0: 0, **{ABS_G0 + n: _TYPES["MOVW_UABS_G0"] + n for n in range(7)}}
        ),
        "near": Field("s(1:0@29,20:2@5)", True, {0: _TYPES["ADR_PREL_LO21"]}),
        "page": Field("s(13:12@29,32:14@5)", True, pages),
        "literal": Field(
            "s(20:2@5)",
            True,
            {
                0: _TYPES["LD_PREL_LO19"],
                GOT: _TYPES["GOT_LD_PREL19"],
                GOTTPREL: _TYPES["TLSIE_LD_GOTTPREL_PREL19"],
            },
        ),
        "branch14": Field("s(15:2@5)", True, {0: _TYPES["TSTBR14"]}),
        "branch19": Field("s(20:2@5)", True, {0: _TYPES["CONDBR19"]}),
        "jump26": Field("s(27:2@0)", True, {0: _TYPES["JUMP26"]}),
        "call26": Field("s(27:2@0)", True, {0: _TYPES["CALL26"]}),
        "descriptor": Field(NO_NUMBER, False, {0: _TYPES["TLSDESC_CALL"]}),
    }
