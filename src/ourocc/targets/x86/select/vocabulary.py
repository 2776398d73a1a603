"""The register banks, mnemonics and condition codes that the rules speak in."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import Mnemonic
from ourocc.codegen.machine import Bank, mask_of
from ourocc.targets.x86 import registers as r
from ourocc.targets.x86.table import mnemonic

# Registers that need no prefix come first, and those that arguments arrive in last among them.
GENERAL: Final = Bank(
    [r.RAX, r.RCX, r.RDX, r.RSI, r.RDI, r.R8, r.R9, r.R10, r.R11]
    + [r.RBX, r.RBP, r.R14, r.R15, r.R12, r.R13]
)
SSE: Final = Bank(list(range(r.XMM0, r.XMM0 + 16)))
X87: Final = Bank([])  # a value is on the x87's stack only during one operation
EVERY_REGISTER: Final = GENERAL.mask | SSE.mask
HAVE_BYTES: Final = mask_of([r.RAX, r.RCX, r.RDX, r.RBX])  # outside 64-bit mode

# In the `number` of a plain step. Between a setter and its reader, the flags must be left alone.
SETS_FLAGS: Final = 1
READS_FLAGS: Final = 2

# Conditions, in the order of their encoding, so that `^ 1` negates one.
CONDITION_NAMES: Final = "o no b ae e ne be a s ns p np l ge le g".split()
OVERFLOW: Final = 0
BELOW: Final = 2
NOT_BELOW: Final = 3
EQUAL: Final = 4
NOT_EQUAL: Final = 5
NOT_ABOVE: Final = 6
ABOVE: Final = 7
SIGN: Final = 8
PARITY: Final = 10
LESS: Final = 12
NOT_LESS: Final = 13
NOT_GREATER: Final = 14
GREATER: Final = 15
# These take two instructions.
ORDERED_AND_EQUAL: Final = 16
UNORDERED_OR_UNEQUAL: Final = 17


@final
class Sized:
    """A mnemonic that takes a suffix for its operands' size."""

    def __init__(self, stem: str, suffixes: str = " bw l   q") -> None:
        self.stem = stem
        self.suffixes = suffixes
        self.by_size: list[Mnemonic | None] = [None] * 9

    def of(self, size: i64) -> Mnemonic:
        found = self.by_size[size]
        if found is None:
            found = self.by_size[size] = mnemonic(self.stem + self.suffixes[size])
        return found


def scalar_sse(stem: str) -> Sized:
    return Sized(stem + "s", "    s   d")


ADD: Final = Sized("add")
AND: Final = Sized("and")
CMP: Final = Sized("cmp")
IMUL: Final = Sized("imul")
LEA: Final = Sized("lea")
MOV: Final = Sized("mov")
OR: Final = Sized("or")
SUB: Final = Sized("sub")
TEST: Final = Sized("test")
XOR: Final = Sized("xor")
MOV_FLOAT: Final = scalar_sse("mov")
CMOV: Final = [Sized("cmov" + name) for name in CONDITION_NAMES]
SET: Final = [mnemonic("set" + name) for name in CONDITION_NAMES]
JUMP_IF: Final = [mnemonic("j" + name) for name in CONDITION_NAMES]
JMP: Final = mnemonic("jmp")
MOVAPS: Final = mnemonic("movaps")
MOVUPS: Final = mnemonic("movups")
XORPS: Final = mnemonic("xorps")
# By the size of the source.
ZERO_EXTEND: Final = [mnemonic(name) for name in ("nop", "movzbl", "movzwl", "nop", "movl")]
SIGN_EXTEND_FROM: Final = [Sized(stem) for stem in ("", "movsb", "movsw", "", "movsl")]


def fits_32_bits(number: int) -> bool:
    return -0x80000000 <= number <= 0x7FFFFFFF
