"""Instructions in AT&T syntax."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import (
    IMMEDIATE,
    MEMORY,
    NO_REGISTER,
    REGISTER,
    TARGET,
    Instruction,
    Label,
    Operand,
)
from ourocc.asm.text_streamer import addend_text, symbol_text
from ourocc.targets.x86.registers import register_name
from ourocc.targets.x86.relocations import MODIFIER_NAMES
from ourocc.targets.x86.table import LOCK, NOTRACK, OPERAND_SIZE, REP, REPNE, REX_W

_PREFIXES: Final = (
    (LOCK, "lock "),
    (REP, "rep "),
    (REPNE, "repne "),
    (NOTRACK, "notrack "),
    (OPERAND_SIZE, "data16 "),
    (REX_W, "rex64 "),
)
_BRANCHES: Final = ("jmp", "jmpq", "jmpl", "jmpw", "call", "callq", "calll", "callw")


def modified_text(symbol: str, modifier: i64) -> str:
    return f"{symbol}@{MODIFIER_NAMES[modifier]}" if modifier else symbol


def value_text(operand: Operand) -> str:
    """The symbol and number of an immediate, displacement or target, with no `$`."""
    symbol = operand.symbol
    if not isinstance(symbol, Label):
        return str(operand.value)
    return modified_text(symbol_text(symbol.name), operand.modifier) + addend_text(operand.value)


def operand_text(operand: Operand, address_size: i64) -> str:
    """`address_size` is the width of an address's registers, unless the operand has its own."""
    if operand.kind == REGISTER:
        return "%" + register_name(operand.register, operand.size)
    if operand.kind != MEMORY:
        return ("$" if operand.kind == IMMEDIATE else "") + value_text(operand)
    segment = "" if operand.segment == NO_REGISTER else f"%{register_name(operand.segment, 2)}:"
    size = operand.size or address_size
    inside = "" if operand.register == NO_REGISTER else "%" + register_name(operand.register, size)
    if operand.index != NO_REGISTER:
        inside += f",%{register_name(operand.index, operand.index_size or size)},{operand.scale}"
    if not inside:
        return segment + value_text(operand)
    is_bare = operand.symbol is None and operand.value == 0
    return f"{segment}{'' if is_bare else value_text(operand)}({inside})"


def instruction_text(instruction: Instruction, address_size: i64) -> str:
    name = instruction.mnemonic.name
    text = "".join([word for bit, word in _PREFIXES if instruction.prefixes & bit]) + name
    operands = instruction.operands
    if not operands:
        return text
    star = "*" if name in _BRANCHES and operands[0].kind != TARGET else ""
    return f"{text}\t{star}" + ", ".join([operand_text(each, address_size) for each in operands])
