"""Joins two neighbouring loads, or stores, of neighbouring memory into one instruction."""

from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, Operand, register
from ourocc.codegen.machine import COPY, PLAIN, Step
from ourocc.ir.details import Access
from ourocc.targets.aarch64.table import TABLE
from ourocc.targets.risc.emitter import is_float


def pair_accesses(steps: list[Step]) -> None:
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
    pair.position = first.position
    return pair
