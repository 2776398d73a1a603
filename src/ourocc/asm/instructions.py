"""Machine instructions, as both the code generator and the assembler's parser build them.

An instruction names a mnemonic, not a table row: the encoder picks the shortest row that
fits the operands, so compiled code and parsed text get the same bytes.
"""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from ourocc.asm.sections import Expression as Expression
from ourocc.asm.sections import Label as Label

REGISTER: Final = 0
IMMEDIATE: Final = 1
MEMORY: Final = 2
TARGET: Final = 3  # where a direct branch or call goes

NO_REGISTER: Final = -1

# What an instruction does with an operand. A memory operand's registers are only read.
READ: Final = 1
WRITE: Final = 2


@final
@mypyc_attr(acyclic=True)
class Operand:
    def __init__(self, kind: i64, register: i64, size: i64, value: i64) -> None:
        self.kind = kind
        self.register = register  # or a memory operand's base
        self.size = size  # in bytes: of a register, or of an address's registers if unusual
        self.value = value  # immediate, displacement or addend
        self.index: i64 = NO_REGISTER
        self.scale: i64 = 1
        self.index_size: i64 = 0  # of an index that is a vector register
        self.segment: i64 = NO_REGISTER
        self.symbol: Expression | None = None  # added to `value`
        self.modifier: i64 = 0  # the target's relocation specifier, such as @PLT
        self.variant: i64 = 0  # the target's, such as AArch64's lanes and addressing modes


def register(number: i64, size: i64) -> Operand:
    return Operand(REGISTER, number, size, 0)


def immediate(value: i64) -> Operand:
    return Operand(IMMEDIATE, NO_REGISTER, 0, value)


def memory(base: i64, displacement: i64) -> Operand:
    return Operand(MEMORY, base, 0, displacement)


def target(label: Label, modifier: i64 = 0) -> Operand:
    operand = Operand(TARGET, NO_REGISTER, 0, 0)
    operand.symbol = label
    operand.modifier = modifier
    return operand


class Mnemonic:
    """The rows of a target's table that share a spelling."""

    def __init__(self, name: str) -> None:
        self.name = name

    def roles(self, operand_count: i64) -> i64:
        """READ and WRITE bits, two an operand, the first operand's lowest."""
        raise NotImplementedError

    def accepts(self, operands: list[Operand]) -> bool:
        """Whether some row takes these operands."""
        raise NotImplementedError


@final
@mypyc_attr(acyclic=True)
class Instruction:
    def __init__(self, mnemonic: Mnemonic, operands: list[Operand]) -> None:
        self.mnemonic = mnemonic
        self.operands = operands  # in the order of the target's GNU syntax
        self.prefixes: i64 = 0  # the target's, such as x86's lock and rep
