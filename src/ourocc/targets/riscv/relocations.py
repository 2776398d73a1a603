"""Relocation specifiers (`%lo(symbol)`), the fields that they fill, and their ELF types."""

from typing import Final

from ourocc.elf import relocation_types
from ourocc.targets.risc.table import NO_NUMBER, Field

MODIFIER_NAMES: Final = (
    "- hi lo pcrel_hi pcrel_lo got_pcrel_hi tprel_hi tprel_lo tprel_add tls_ie_pcrel_hi "
    "tls_gd_pcrel_hi dtprel"
).split()
HI: Final = 1
LO: Final = 2
PCREL_HI: Final = 3
PCREL_LO: Final = 4
GOT: Final = 5
# The rest refer to thread-local symbols.
TPREL_HI: Final = 6
TPREL_LO: Final = 7
TPREL_ADD: Final = 8
TLS_IE: Final = 9
TLS_GD: Final = 10
DTPREL: Final = 11  # only in data, where a directive stands for it

_TYPES: Final = relocation_types.numbers_of(relocation_types.RISCV)
DTPREL_BIAS: Final = 0x800  # it counts from this far into the module's block
DTPREL_RELOCATIONS: Final = {4: _TYPES["TLS_DTPREL32"], 8: _TYPES["TLS_DTPREL64"]}
DATA_RELOCATIONS: Final = {4: _TYPES["32"], 8: _TYPES["64"], -4: _TYPES["32_PCREL"]}
# Any other distance is a sum and a difference, by size.
ADD_RELOCATIONS: Final = {
    1: _TYPES["ADD8"],
    2: _TYPES["ADD16"],
    4: _TYPES["ADD32"],
    8: _TYPES["ADD64"],
}
ADD_TO_SUB: Final = _TYPES["SUB8"] - _TYPES["ADD8"]

# The fields of the pseudo-instructions that begin with `auipc`, and the specifier that it gets.
PAIRS: Final = {"nearby": PCREL_HI, "in_got": GOT, "tls_ie": TLS_IE, "tls_gd": TLS_GD}


def fields() -> dict[str, Field]:
    return {
        "low": Field(
            "s(11:0@20)",
            False,
            {
                0: 0,
                LO: _TYPES["LO12_I"],
                PCREL_LO: _TYPES["PCREL_LO12_I"],
                TPREL_LO: _TYPES["TPREL_LO12_I"],
            },
        ),
        "low_store": Field(
            "s(4:0@7,11:5@25)",
            False,
            {
                0: 0,
                LO: _TYPES["LO12_S"],
                PCREL_LO: _TYPES["PCREL_LO12_S"],
                TPREL_LO: _TYPES["TPREL_LO12_S"],
            },
        ),
        "high": Field(
            "u(19:0@12)", False, {0: 0, HI: _TYPES["HI20"], TPREL_HI: _TYPES["TPREL_HI20"]}
        ),
        "pc_high": Field(
            "u(19:0@12)",
            False,
            {
                0: 0,
                PCREL_HI: _TYPES["PCREL_HI20"],
                GOT: _TYPES["GOT_HI20"],
                TLS_IE: _TYPES["TLS_GOT_HI20"],
                TLS_GD: _TYPES["TLS_GD_HI20"],
            },
        ),
        "thread": Field(NO_NUMBER, False, {TPREL_ADD: _TYPES["TPREL_ADD"]}),
        "branch": Field("s(12@31,10:5@25,4:1@8,11@7)", True, {0: _TYPES["BRANCH"]}),
        "jump": Field("s(20@31,10:1@21,11@20,19:12@12)", True, {0: _TYPES["JAL"]}),
        "short_branch": Field("s(8@12,4:3@10,7:6@5,2:1@3,5@2)", True, {0: _TYPES["RVC_BRANCH"]}),
        "short_jump": Field(
            "s(11@12,4@11,9:8@9,10@8,6@7,7@6,3:1@3,5@2)", True, {0: _TYPES["RVC_JUMP"]}
        ),
        "callee": Field(NO_NUMBER, True, {0: _TYPES["CALL_PLT"]}),
        **{name: Field(NO_NUMBER, False, {0: _TYPES["PCREL_HI20"]}) for name in PAIRS},
    }
