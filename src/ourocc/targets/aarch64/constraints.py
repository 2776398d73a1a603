"""AArch64's constraint letters and operand modifiers in `asm` statements."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, MEMORY, NO_REGISTER, Operand, register
from ourocc.codegen.selection import Selection
from ourocc.ir.details import InlineAsm
from ourocc.ir.types import Type
from ourocc.ir.values import Value
from ourocc.targets.aarch64 import immediates
from ourocc.targets.aarch64.assembler import A64Machine
from ourocc.targets.aarch64.keywords import keyword_set
from ourocc.targets.aarch64.registers import SIZE_OF, V0, register_name, register_named
from ourocc.targets.risc.constraints import RiscDialect
from ourocc.targets.risc.forms import keyword
from ourocc.targets.risc.target import RiscTarget

_LOW_VECTORS: Final = {"x": 0xFFFF << V0, "y": 0xFF << V0}


@final
class A64Dialect(RiscDialect):
    def __init__(self, target: RiscTarget) -> None:
        super().__init__(target, A64Machine(), "w")

    def registers_for(self, letter: str, type: Type) -> i64:
        if letter in _LOW_VECTORS:
            return super().registers_for("w", type) & _LOW_VECTORS[letter]
        return super().registers_for(letter, type)

    def fits(self, letter: str, number: int) -> bool:
        if letter == "I" or letter == "J":
            is_right_sign = number >= 0 if letter == "I" else number <= 0
            return is_right_sign and immediates.is_sum_immediate(number)
        if letter in "KLMN":
            bits = 32 if letter in "KM" else 64
            if not -(1 << bits) <= number < 1 << bits:
                return False
            if letter in "MN":
                return immediates.is_one_move(number, bits)
            return immediates.pattern_bits(number, bits) >= 0
        return letter in "YZ" and number == 0

    def register_number(self, name: str) -> i64:
        return register_named("x" + name[1:] if name.startswith("r") else name)[0]

    def is_special(self, constraint: str) -> bool:
        return constraint.startswith("@cc") and constraint[3:] in keyword_set("opposite")

    def after(self, selection: Selection, statement: InlineAsm, results: list[Value]) -> None:
        for result in results:
            constraint = statement.operands[result.number].constraint
            if constraint.startswith("@cc"):
                flag = register(selection.register_of(result), 4)
                self.target.emit(selection, "cset", [flag, keyword(constraint[3:])])

    def spell(self, operand: Operand, modifier: str) -> str | None:
        is_sized = modifier == "w" or modifier == "x"
        if operand.kind == IMMEDIATE:
            if is_sized and operand.value == 0 and operand.symbol is None:
                return modifier + "zr"
            return self.spell_constant(operand, "" if is_sized else modifier)
        if operand.kind == MEMORY:
            return self.printer.operand_text(operand) if modifier in ("", "a") else None
        number = operand.register
        if number == NO_REGISTER:
            return None
        if number >= V0:
            is_known = not modifier or modifier in SIZE_OF
            return register_name(number, SIZE_OF.get(modifier, 0)) if is_known else None
        if modifier == "a":
            return f"[{register_name(number, 8)}]"
        return (
            register_name(number, 4 if modifier == "w" else 8) if is_sized or not modifier else None
        )
