"""What changes in a function that may use AVX.

Processors are slow to mix SSE's encodings with registers whose upper halves are in use. So such
a function uses only AVX's encodings, and clears the upper halves before other code runs.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import REGISTER, Instruction, Mnemonic, Operand, register
from ourocc.codegen.machine import MachineFunction
from ourocc.ir import ops
from ourocc.ir.details import Placement
from ourocc.targets.x86.registers import RIP, XMM0
from ourocc.targets.x86.table import known_mnemonic, mnemonic

_BITWISE_IN_AVX512: Final = {
    "vpand": "vpandq",
    "vpandn": "vpandnq",
    "vpor": "vporq",
    "vpxor": "vpxorq",
    "xorps": "vpxorq",
}


def encoded(instruction: Mnemonic, operands: list[Operand]) -> tuple[Mnemonic, list[Operand]]:
    """The AVX form of an SSE instruction. Any other is unchanged."""
    is_sse = _has_vector(operands)
    if is_sse and operands[-1].size == 64:
        instruction = mnemonic(_BITWISE_IN_AVX512.get(instruction.name, instruction.name))
        if instruction.name == "vpxorq" and len(operands) == 2:
            return instruction, [*operands, operands[-1]]
    if not is_sse or instruction.name.startswith("v"):
        return instruction, operands
    twin = mnemonic("v" + instruction.name)
    return twin, operands if twin.accepts(operands) else [*operands, operands[-1]]


def upgraded(instruction: Instruction, mode: i64) -> Instruction:
    """For -msse2avx, where the instruction may be any that a person wrote."""
    name, operands = instruction.mnemonic.name, instruction.operands
    twin = known_mnemonic("v" + name)
    if twin is None or not (_has_vector(operands) or (operands and name.endswith("mxcsr"))):
        return instruction
    if "blendv" in name and len(operands) == 2:
        operands = [register(XMM0, 16), *operands]
    for form in (operands, [*operands, operands[-1]]):
        if twin.match(form, mode) is not None:
            result = Instruction(twin, form)
            result.prefixes = instruction.prefixes
            return result
    return instruction


def _has_vector(operands: list[Operand]) -> bool:
    return any([each.kind == REGISTER and XMM0 <= each.register < RIP for each in operands])


def longest_vector(function: MachineFunction) -> i64:
    longest: i64 = 16
    for virtual in function.virtuals:
        longest = max(longest, virtual.size)
    return longest


def passes_upper_halves(function: MachineFunction) -> bool:
    """Whether it takes or gives a whole register, in its own signature or in a call."""
    placements: list[Placement | None] = [function.source.placement]
    for block in function.source.blocks:
        placements += [value.site.placement for value in block.body if value.op == ops.CALL]
    places = [place for each in placements if each for place in each.arguments + each.results]
    return any([place.type.size >= 32 for place in places])
