"""Does with one instruction what two of a block's do, now that registers are known."""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import IMMEDIATE, MEMORY, WRITE, Operand, immediate, memory, register
from ourocc.codegen.machine import COPY, PLAIN, Step
from ourocc.ir.details import Access
from ourocc.targets.aarch64.table import TABLE
from ourocc.targets.risc.emitter import is_float
from ourocc.targets.risc.forms import word_of
from ourocc.targets.risc.macros import BUNDLE
from ourocc.targets.risc.table import WRITES_BACK

_COMPARISONS: Final = ("cmp", "cmn", "tst", "fcmp", "fcmpe")
_WINDOW: Final = 8  # how far back to look


def improve(steps: list[Step]) -> None:
    _pair_accesses(steps)
    index: i64 = 1
    while index < len(steps):
        name = steps[index].mnemonic.name
        if (name in _COMPARISONS and _is_repeated(steps, index)) or (
            (name == "add" or name == "sub") and _merge_into_access(steps, index)
        ):
            del steps[index]
        else:
            index += 1


def _is_simple(step: Step) -> bool:
    """Whether its operands tell all that it does."""
    return step.kind == COPY or (step.kind == PLAIN and step.mnemonic is not BUNDLE)


def _mentions(step: Step, number: i64) -> bool:
    return any([each.register == number or each.index == number for each in step.operands])


def _is_repeated(steps: list[Step], index: i64) -> bool:
    """Whether the flags still hold this comparison's result."""
    comparison = steps[index]
    for at in range(index - 1, max(index - _WINDOW, -1), -1):
        step = steps[at]
        if step.mnemonic.name in _COMPARISONS:
            is_alike = step.mnemonic is comparison.mnemonic
            return is_alike and _key(step.operands) == _key(comparison.operands)
        if not _is_simple(step) or step.mnemonic.name in ("adds", "subs"):
            break
        for position, operand in enumerate(step.operands):
            is_changed = operand.kind == MEMORY or step.role(position) & WRITE
            if is_changed and operand.register >= 0 and _mentions(comparison, operand.register):
                return False
    return False


def _key(operands: list[Operand]) -> list[tuple[i64, i64, i64, str]]:
    return [(each.register, each.size, each.value, word_of(each)) for each in operands]


def _merge_into_access(steps: list[Step], index: i64) -> bool:
    """Have the last access through a pointer also move it, if that is all that this sum does."""
    operands = steps[index].operands
    pointer, amount = operands[0].register, operands[-1].value
    if len(operands) != 3 or operands[2].kind != IMMEDIATE or not 0 <= amount < 256:
        return False
    if operands[0].size != 8 or operands[1].register != pointer:
        return False
    amount = amount if steps[index].mnemonic.name == "add" else -amount
    at = index - 1
    while (
        at > max(index - _WINDOW, 0) and _is_simple(steps[at]) and not _mentions(steps[at], pointer)
    ):
        at -= 1
    access = steps[at]
    if access.kind != PLAIN or not access.mnemonic.name.startswith(("ldr", "str")):
        return False
    data, place = access.operands[0], access.operands[-1]
    if place.register != pointer or place.variant or data.register == pointer:
        return False
    if place.symbol is not None or (place.value != 0 and place.value != amount):
        return False
    merged = [data, memory(pointer, place.value)]
    if place.value:
        merged[1].variant = WRITES_BACK
    else:
        merged.append(immediate(amount))
    steps[at] = Step(PLAIN, access.mnemonic, merged, access.roles)
    steps[at].position, steps[at].order = access.position, access.order
    for between in steps[at + 1 : index]:
        between.order = 0  # a debugger would find the pointer moved too soon
    return True


def _pair_accesses(steps: list[Step]) -> None:
    """Join neighbouring loads, or stores, of neighbouring memory."""
    index: i64 = 1
    while index < len(steps):
        first, second = steps[index - 1], steps[index]
        if first.number >= 4 and first.number == second.number:
            pair = _paired(first, second)
            if pair is not None:
                steps[index - 1] = pair
                del steps[index]
        index += 1


def _parts(step: Step) -> tuple[str, Operand, Operand] | None:
    """`ldp` or `stp`, the register and the memory."""
    if step.kind == COPY:
        source, destination = step.operands
        if source.kind == MEMORY:
            return "ldp", destination, source
        return ("stp", source, destination) if destination.kind == MEMORY else None
    name = step.mnemonic.name
    if step.kind != PLAIN or (name != "ldr" and name != "str"):
        return None
    if isinstance(step.detail, Access) and not step.detail.is_plain:
        return None
    return name[:2] + "p", step.operands[0], step.operands[1]


def _paired(first: Step, second: Step) -> Step | None:
    one, other = _parts(first), _parts(second)
    if one is None or other is None or one[0] != other[0]:
        return None
    (name, a, a_place), (_, b, b_place) = one, other
    if a_place.register != b_place.register or is_float(a.register) != is_float(b.register):
        return None
    if a_place.variant or b_place.variant or a_place.symbol is not None:
        return None
    if name == "ldp" and (a.register == b.register or a.register == b_place.register):
        return None
    size = first.number
    if a_place.value > b_place.value:
        a, b, a_place, b_place = b, a, b_place, a_place
    offset = a_place.value
    if b_place.value != offset + size or offset % size or not -64 <= offset // size < 64:
        return None
    operands = [register(a.register, size), register(b.register, size), a_place]
    mnemonic = TABLE.mnemonic(name)
    pair = Step(PLAIN, mnemonic, operands, mnemonic.roles(3))
    pair.position, pair.order = first.position, first.order
    return pair
