"""Relocation specifiers (`:lo12:symbol`), the fields that they fill, and their ELF types."""

from typing import Final

from mypy_extensions import i64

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

DATA_RELOCATIONS: Final = {8: 257, 4: 258, 2: 259, -8: 260, -4: 261, -2: 262}


def group_of(modifier: i64) -> i64:
    """Which 16 bits of an address an `abs_g` specifier picks."""
    return modifier - ABS_G0_SIGNED if modifier >= ABS_G0_SIGNED else (modifier - ABS_G0) >> 1


def fields() -> dict[str, Field]:
    sums = {0: 0, LO12: 277, TPREL_LO12: 550, TPREL_LO12_NC: 551}
    pointers = {GOT_LO12: 312, GOTPAGE_LO15: 313, GOTTPREL_LO12: 542, TLSDESC_LO12: 563}
    pages = {0: 275, PAGE: 275, GOT: 311, GOTTPREL: 541, TLSDESC: 562, TLSGD: 513}
    return {
        "sum12": Field("u(11:0@10)", False, {**sums, TLSDESC_LO12: 564, TLSGD_LO12: 514}),
        "offset1": Field("u(11:0@10)", False, {0: 0, LO12: 278}),
        "offset2": Field("u(12:1@10)", False, {0: 0, LO12: 284}),
        "offset4": Field("u(13:2@10)", False, {0: 0, LO12: 285}),
        "offset8": Field("u(14:3@10)", False, {0: 0, LO12: 286, **pointers}),
        "offset16": Field("u(15:4@10)", False, {0: 0, LO12: 299}),
        "high12": Field(NO_NUMBER, False, {TPREL_HI12: 549}),
        "number12": Field("u(11:0@10)", False, {0: 0}),
        "number16": Field("u(15:0@5)", False, {0: 0}),
        "group": Field("u(15:0@5)", False, {0: 0, **{ABS_G0 + n: 263 + n for n in range(10)}}),
        "kept": Field("u(15:0@5)", False, {0: 0, **{ABS_G0 + n: 263 + n for n in range(7)}}),
        "near": Field("s(1:0@29,20:2@5)", True, {0: 274}),
        "page": Field("s(13:12@29,32:14@5)", True, pages),
        "literal": Field("s(20:2@5)", True, {0: 273, GOT: 309, GOTTPREL: 543}),
        "branch14": Field("s(15:2@5)", True, {0: 279}),
        "branch19": Field("s(20:2@5)", True, {0: 280}),
        "jump26": Field("s(27:2@0)", True, {0: 282}),
        "call26": Field("s(27:2@0)", True, {0: 283}),
        "descriptor": Field(NO_NUMBER, False, {0: 569}),
    }
