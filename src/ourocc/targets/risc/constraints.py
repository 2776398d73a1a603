"""The part of `asm` operands that these machines have in common."""

from mypy_extensions import i64

from ourocc.asm.instructions import Operand
from ourocc.codegen.inline_asm import AsmDialect
from ourocc.codegen.machine import Bank
from ourocc.ir.types import Type
from ourocc.targets.risc.assembler import RiscMachine
from ourocc.targets.risc.target import RiscTarget


class RiscDialect(AsmDialect):
    def __init__(self, target: RiscTarget, printer: RiscMachine, float_letter: str) -> None:
        super().__init__()
        self.target = target
        self.printer = printer
        self.float_letter = float_letter
        self.address_letters += "S"

    def registers_for(self, letter: str, type: Type) -> i64:
        if letter == "r":
            return self.target.general.mask if type.size <= 8 else 0
        if letter != self.float_letter or (type.size > 8 and type.is_integer):
            return 0
        return self.target.floats.mask if type.is_integer else self.target.bank_of(type).mask

    def bank_holding(self, mask: i64) -> Bank:
        return self.target.floats if mask >> 32 else self.target.general

    def spell_constant(self, operand: Operand, modifier: str) -> str | None:
        if modifier == "n" and operand.symbol is None:
            return str(-operand.value)
        return self.printer.value_text(operand) if modifier in ("", "a", "c", "l") else None
