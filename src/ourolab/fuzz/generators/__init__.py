"""Each generator writes one case, of shapes that csmith does not make."""

from collections.abc import Callable
from random import Random

from ourolab.fuzz.cases import Case
from ourolab.fuzz.generators import arrays, calls, flow, loops, memory, numbers, scopes, signatures
from ourolab.fuzz.generators.callbacks import callbacks
from ourolab.fuzz.machines import Machine
from ourolab.fuzz.writer import Writer

GENERATORS: dict[str, Callable[[Writer], Case]] = {
    "storage": memory.retyped_storage,
    "copies": memory.copies,
    "scopes": scopes.scopes,
    "effects": calls.helpers,
    "callbacks": callbacks,
    "loops": loops.loop,
    "arrays": arrays.arrays,
    "floats": numbers.floats,
    "vectors": numbers.vectors,
    "integers": numbers.integers,
    "flow": flow.flow,
    "pressure": calls.pressure,
    "signatures": signatures.signature,
}
_PROGRAM_LENGTH = 120_000  # characters: past this, starting the tools no longer dominates


def draw_cases(
    kind: str, random: Random, machine: Machine, length: int = _PROGRAM_LENGTH
) -> list[Case]:
    cases: list[Case] = []
    while length > 0:
        cases.append(GENERATORS[kind](Writer(random, machine, f"f{len(cases)}")))
        length -= len(cases[-1].text) + len(cases[-1].other_unit)
    return cases
