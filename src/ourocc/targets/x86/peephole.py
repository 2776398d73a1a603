"""Shorter instructions for a block whose registers are known. It is read backwards, to know
where the flags are dead.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, MEMORY, REGISTER, memory, register
from ourocc.codegen.machine import BRANCH, COPY, JUMP, KEEPS_FLAGS, NOTHING, PLAIN, Step
from ourocc.targets.x86.registers import RSP, XMM0
from ourocc.targets.x86.select import vocabulary as x

_INC: Final = x.Sized("inc")
_DEC: Final = x.Sized("dec")


def improve(steps: list[Step], for_size: bool) -> None:
    last = steps[-1]
    flags_are_live = last.kind == BRANCH or (last.kind == JUMP and last.number == KEEPS_FLAGS)
    tests_for_zero = last.kind == BRANCH and last.number | 1 == x.NOT_EQUAL
    wants_carry = False
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        if step.kind != PLAIN:
            continue
        if step.number == x.READS_FLAGS:
            flags_are_live, tests_for_zero = True, False
            wants_carry = step.mnemonic.name.startswith("adc")
        elif step.number == x.SETS_FLAGS:
            if index and (
                (tests_for_zero and _repeats_flags(steps[index - 1], step))
                or (wants_carry and _repeats_carry(steps[index - 1], step))
            ):
                steps[index - 1].number = x.SETS_FLAGS
                step.kind = NOTHING
            else:
                flags_are_live = False
            tests_for_zero = wants_carry = False
        elif index > 1 and _zeroes_again(steps[index - 2], steps[index - 1], step):
            step.kind = NOTHING
        elif len(step.operands) == 2 and _is_general(step, 1):
            size = step.operands[1].size
            if step.mnemonic is x.MOV.of(size):
                _shorten_move(step, flags_are_live)
            elif index and step.mnemonic is x.ADD.of(size):
                _merge_into_lea(steps[index - 1], step)
    if for_size:
        for step in steps:
            _count_by_one(step)


def _zeroes_again(earlier: Step, store: Step, step: Step) -> bool:
    """Whether it clears a vector register that has just been cleared, and only stored since."""
    if (
        step.mnemonic is not x.XORPS
        or earlier.mnemonic is not x.XORPS
        or store.mnemonic is not x.MOVUPS
    ):
        return False
    registers = {operand.register for operand in earlier.operands + step.operands}
    return len(registers) == 1 and store.operands[1].kind == MEMORY and earlier.kind == PLAIN


def _count_by_one(step: Step) -> None:
    """`inc` and `dec` leave the carry alone, which matters only where the flags are wanted."""
    if step.kind != PLAIN or step.number or len(step.operands) != 2:
        return
    amount = step.operands[0]
    if amount.kind == IMMEDIATE and abs(amount.value) == 1 and amount.symbol is None:
        for size in (1, 2, 4, 8):
            if step.mnemonic is x.ADD.of(size):
                step.mnemonic = (_INC if amount.value == 1 else _DEC).of(size)
                step.operands = step.operands[1:]


def _is_general(step: Step, position: i64) -> bool:
    operand = step.operands[position]
    return operand.kind == REGISTER and operand.register < XMM0 and operand.size >= 4


def _shorten_move(step: Step, flags_are_live: bool) -> None:
    source, to = step.operands[0], step.operands[1]
    if source.kind == IMMEDIATE and source.value >= 0 and source.symbol is None:
        to.size = 4
        step.mnemonic = x.MOV.of(4)
        if source.value == 0 and not flags_are_live:
            step.mnemonic = x.XOR.of(4)
            step.operands[0] = register(to.register, 4)


def _merge_into_lea(copy: Step, add: Step) -> None:
    addend, to = add.operands[0], add.operands[1]
    if copy.kind != COPY or not _is_general(copy, 0) or copy.operands[1].register != to.register:
        return
    if copy.number < to.size or addend.register == to.register or addend.register == RSP:
        return
    if addend.symbol is not None:
        return
    address = memory(copy.operands[0].register, addend.value)
    if addend.kind == REGISTER:
        address.index = addend.register
    elif addend.kind != IMMEDIATE:
        return
    copy.kind = NOTHING
    add.order = copy.order if copy.position else 0  # a debugger must not take the copy as made
    add.mnemonic = x.LEA.of(to.size)
    add.operands[0] = address


def _repeats_flags(earlier: Step, test: Step) -> bool:
    """Whether `test` asks if the result of `earlier` is zero, which the flags already say."""
    if earlier.kind != PLAIN or len(earlier.operands) != 2 or not _is_general(earlier, 1):
        return False
    result = earlier.operands[1]
    if test.mnemonic is not x.TEST.of(result.size):
        return False
    for operand in test.operands:
        if operand.kind != REGISTER or operand.register != result.register:
            return False
    return any([earlier.mnemonic is stem.of(result.size) for stem in (x.ADD, x.SUB, x.AND)])


def _repeats_carry(earlier: Step, compare: Step) -> bool:
    """Whether `compare` asks if a sum is below what was added, which is the sum's carry."""
    if earlier.kind != PLAIN or len(earlier.operands) != 2 or not _is_general(earlier, 0):
        return False
    addend, total = earlier.operands
    if earlier.mnemonic is not x.ADD.of(addend.size) or compare.mnemonic is not x.CMP.of(
        addend.size
    ):
        return False
    if total.kind != REGISTER or addend.register == total.register:
        return False
    pairs = zip(compare.operands, earlier.operands, strict=True)
    return all([a.kind == REGISTER and a.register == b.register for a, b in pairs])
