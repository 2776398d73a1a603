"""x86's constraint letters and operand modifiers in `asm` statements."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, MEMORY, NO_REGISTER, REGISTER, Operand, register
from ourocc.codegen.inline_asm import AsmDialect, Binding
from ourocc.codegen.machine import Bank, duplicate, mask_of
from ourocc.codegen.selection import Selection
from ourocc.ir.details import InlineAsm
from ourocc.ir.types import Type
from ourocc.ir.values import Value
from ourocc.targets.x86 import registers as r
from ourocc.targets.x86.printer import operand_text, value_text
from ourocc.targets.x86.select import x87
from ourocc.targets.x86.select.conditions import set_from_flags
from ourocc.targets.x86.select.vocabulary import CONDITION_NAMES, GENERAL, HAVE_BYTES, SSE

_CLASSES: Final = {
    "a": 1 << r.RAX,
    "b": 1 << r.RBX,
    "c": 1 << r.RCX,
    "d": 1 << r.RDX,
    "A": 1 << r.RAX | 1 << r.RDX,
    "D": 1 << r.RDI,
    "l": GENERAL.mask,
    "Q": HAVE_BYTES,
    "q": GENERAL.mask,
    "R": GENERAL.mask & 0xFF,
    "r": GENERAL.mask,
    "S": 1 << r.RSI,
    "U": mask_of([r.RAX, r.RCX, r.RDX]),
    "v": SSE.mask,
    "x": SSE.mask,
    "z": 1 << r.XMM0,  # as Yz
}
_RANGES: Final = {
    "e": (-0x80000000, 0x7FFFFFFF),
    "I": (0, 31),
    "J": (0, 63),
    "K": (-128, 127),
    "M": (0, 3),
    "N": (0, 255),
    "O": (0, 127),
    "Z": (0, 0xFFFFFFFF),
}
# A clobber or a register variable may give GCC's own number for a register.
_BY_NUMBER: Final = [r.RAX, r.RDX, r.RCX, r.RBX, r.RSI, r.RDI, r.RBP, r.RSP]
_SIZE_MODIFIERS: Final = {"b": 1, "w": 2, "k": 4, "q": 8, "x": 16, "t": 32, "g": 64}
_CONDITION_SYNONYMS: Final = {"c": "b", "z": "e", "pe": "p", "po": "np"}


def _condition_named(name: str) -> i64:
    name = _CONDITION_SYNONYMS.get(name, name)
    if name in CONDITION_NAMES:
        return CONDITION_NAMES.index(name)
    return _condition_named(name[1:]) ^ 1 if name.startswith("n") else -1


def _is_x87(constraint: str) -> bool:
    return "@" not in constraint and any([letter in constraint for letter in "tuf"])


@final
class X86Dialect(AsmDialect):
    def __init__(self, word_size: i64, vector_size: i64, features: set[str]) -> None:
        super().__init__()
        self.word_size = word_size
        self.vector_size = vector_size  # of the longest register, if there is any
        self.has_avx = vector_size > 16
        self.escapes["v"] = "v" if self.has_avx else ""
        # For the headers: VNNI's short forms belong to two extensions, with an encoding each.
        self.escapes["^"] = "{vex} " if "avxvnni" in features else ""

    def registers_for(self, letter: str, type: Type) -> i64:
        mask: i64 = _CLASSES.get(letter, 0)
        if self.word_size == 4 and (letter == "q" or type.size == 1):
            mask &= HAVE_BYTES | SSE.mask
        if mask & GENERAL.mask:
            return mask if type.size <= self.word_size else 0
        return mask if type.size != 10 and type.size <= self.vector_size else 0

    def bank_holding(self, mask: i64) -> Bank:
        return SSE if mask & GENERAL.mask == 0 else GENERAL

    def fits(self, letter: str, number: int) -> bool:
        if letter == "L":
            return number in (0xFF, 0xFFFF, 0xFFFFFFFF)
        return letter in _RANGES and _RANGES[letter][0] <= number <= _RANGES[letter][1]

    def register_number(self, name: str) -> i64:
        if name in ("flags", "fpsr", "dirflag"):
            return r.ST0
        if name.isdecimal() and int(name) < len(_BY_NUMBER):
            return _BY_NUMBER[int(name)]
        number = r.register_named(name)[0]
        return number - r.AH if r.AH <= number <= r.BH else number

    def register_after(self, number: i64) -> i64:
        return _BY_NUMBER[_BY_NUMBER.index(number) + 1] if number in _BY_NUMBER[:-1] else number + 1

    def is_special(self, constraint: str) -> bool:
        if constraint.startswith("@cc"):
            return _condition_named(constraint[3:]) >= 0
        return _is_x87(constraint)

    def has_dialect_braces(self) -> bool:
        return True

    def before(self, selection: Selection, binding: Binding) -> None:
        """Push the x87 inputs: any that may be anywhere, then the second, then the top."""
        stack: list[tuple[int, i64]] = []
        for index, constraint in enumerate(binding.constraints):
            tie = binding.tie_of(constraint)
            constraint = binding.constraints[tie] if tie >= 0 else constraint
            if _is_x87(constraint):
                depth = 0 if "t" in constraint else 1 if "u" in constraint else 2
                binding.step.operands[index] = register(r.ST0 + depth, 10)
                if index in binding.inputs:
                    stack.append((depth, index))
        stack.sort()
        for place in range(len(stack) - 1, -1, -1):
            x87.push(selection, binding.inputs[stack[place][1]], 0)
            binding.step.operands[stack[place][1]].register = r.ST0 + place

    def after(self, selection: Selection, statement: InlineAsm, results: list[Value]) -> None:
        by_index = {result.number: result for result in results}
        outputs = [each.constraint for each in statement.operands if each.is_output]
        for index, constraint in enumerate(outputs):
            if constraint.startswith("@cc") and index in by_index:
                result = selection.register_of(by_index[index])
                set_from_flags(selection, _condition_named(constraint[3:]), result)
        for letter in "tu":
            for index, constraint in enumerate(outputs):
                if _is_x87(constraint) and letter in constraint:
                    x87.pop(selection, by_index.get(index))
        # An input that is neither tied to an output nor clobbered is still on the stack.
        left = len([e for e in statement.operands if not e.is_output and _is_x87(e.constraint)])
        for _ in range(left - len([name for name in statement.clobbers if name.startswith("st")])):
            x87.pop(selection, None)

    def spell(self, operand: Operand, modifier: str) -> str | None:
        operand = duplicate(operand)
        if modifier == "z":
            return {1: "b", 2: "w", 4: "l", 8: "q"}.get(operand.size)
        if operand.kind == IMMEDIATE:
            return _spell_constant(operand, modifier, self.word_size)
        if operand.kind == MEMORY:
            operand.value += 8 if modifier == "H" else 0
            if modifier in ("P", "p") and operand.register == r.RIP:
                operand.register = NO_REGISTER
            return ("*" if modifier == "A" else "") + operand_text(operand, self.word_size)
        if operand.kind != REGISTER or operand.register == NO_REGISTER:
            return None
        if modifier in _SIZE_MODIFIERS:
            operand.size = _SIZE_MODIFIERS[modifier]
            if operand.register < r.XMM0:
                operand.size = min(operand.size, self.word_size)
        elif modifier == "h":
            return (
                "%" + r.register_name(r.AH + operand.register, 1) if operand.register < 4 else None
            )
        elif modifier in ("a", "A", "V"):
            name = r.register_name(operand.register, self.word_size)
            return f"(%{name})" if modifier == "a" else f"*%{name}" if modifier == "A" else name
        elif modifier == "d" and self.has_avx:  # as the source too
            return f"{operand_text(operand, 8)}, {operand_text(operand, 8)}"
        elif modifier not in ("", "d", "P"):
            return None
        return operand_text(operand, 8)


def _spell_constant(operand: Operand, modifier: str, word_size: i64) -> str | None:
    if modifier == "n" and operand.symbol is None:
        return str(-operand.value)
    if modifier in ("c", "P", "p", "l"):
        return value_text(operand)
    if modifier == "a":
        return value_text(operand) + ("" if operand.symbol is None or word_size == 4 else "(%rip)")
    return operand_text(operand, 8) if modifier == "" or modifier in _SIZE_MODIFIERS else None
