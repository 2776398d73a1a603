"""RISC-V's operands whose bits are more than a rearrangement of their value."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, Operand
from ourocc.targets.risc.forms import NO_FIT, Form, word_of
from ourocc.targets.risc.table import numbered

_CONTROL_REGISTERS: Final = (
    "fflags=1 frm=2 fcsr=3 cycle=c00 time=c01 instret=c02 sstatus=100 sie=104 stvec=105 "
    "scounteren=106 senvcfg=10a sscratch=140 sepc=141 scause=142 stval=143 sip=144 satp=180 "
    "mvendorid=f11 marchid=f12 mimpid=f13 mhartid=f14 mstatus=300 misa=301 medeleg=302 "
    "mideleg=303 mie=304 mtvec=305 mcounteren=306 menvcfg=30a mcountinhibit=320 mscratch=340 "
    "mepc=341 mcause=342 mtval=343 mip=344 pmpcfg0=3a0 pmpcfg2=3a2 mcycle=b00 minstret=b02"
)


@final
class ControlRegister(Form):
    """By name or by number."""

    def __init__(self) -> None:
        super().__init__()
        self.names = numbered(_CONTROL_REGISTERS)
        self.names.update({f"pmpaddr{index}": 0x3B0 + index for index in range(16)})

    def knows(self, word: str) -> bool:
        return word in self.names

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        number = (
            operand.value if operand.kind == IMMEDIATE else self.names.get(word_of(operand), -1)
        )
        return number << 20 if 0 <= number < 4096 else NO_FIT


@final
class UpperSix(Form):
    """`c.lui`'s six bits, which are signed though `lui`'s twenty are written unsigned."""

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        value = operand.value
        if operand.kind != IMMEDIATE or not (0 < value < 32 or 0xFFFE0 <= value <= 0xFFFFF):
            return NO_FIT
        return (value & 31) << 2 | (value & 32) << 7


@final
class AnyConstant(Form):
    """The assembler builds it with as many instructions as that takes."""

    def bits(self, operand: Operand, operands: list[Operand]) -> i64:
        return 0 if operand.kind == IMMEDIATE else NO_FIT
