"""RISC-V's constraint letters and operand modifiers in `asm` statements."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, NO_REGISTER, Operand
from ourocc.targets.risc.constraints import RiscDialect
from ourocc.targets.risc.target import RiscTarget
from ourocc.targets.riscv.assembler import RiscvMachine
from ourocc.targets.riscv.registers import register_named

_RANGES: Final = {"I": (-2048, 2047), "J": (0, 0), "K": (0, 31)}


@final
class RiscvDialect(RiscDialect):
    def __init__(self, target: RiscTarget) -> None:
        super().__init__(target, RiscvMachine(), "f")

    def fits(self, letter: str, number: int) -> bool:
        return letter in _RANGES and _RANGES[letter][0] <= number <= _RANGES[letter][1]

    def register_number(self, name: str) -> i64:
        return register_named(name)

    def spell(self, operand: Operand, modifier: str) -> str | None:
        if modifier == "i":
            return "i" if operand.kind == IMMEDIATE else ""
        if operand.kind == IMMEDIATE:
            if modifier == "z" and operand.value == 0 and operand.symbol is None:
                return "zero"
            return self.spell_constant(operand, "" if modifier == "z" else modifier)
        if operand.register == NO_REGISTER or modifier not in ("", "z", "a"):
            return None
        text = self.printer.operand_text(operand)
        return f"0({text})" if modifier == "a" else text
