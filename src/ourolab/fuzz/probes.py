"""Runs one case's function in the interpreter, on a few inputs of the kind that harness.c gives."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from ourocc.opt.vector.twin import HAS_AVX2
from ourolab.interpreter.frames import run
from ourolab.interpreter.memory import Object
from ourolab.interpreter.outcomes import defined
from ourolab.interpreter.program import Program

_PLAIN_TRIALS = 4
# The elements to go through, and how many of them q is ahead of p.
_LOOP_TRIALS = [(0, 0), (1, 2), (5, 1), (9, -4), (19, 44)]
_ARRAY_TRIALS = [(3, 1), (17, 2), (16, 0), (67, 280)]


@dataclass(frozen=True)
class Probe:
    name: str
    element_sizes: tuple[int, ...] = ()  # as in a Case

    @classmethod
    def parse(cls, text: str) -> Probe:
        name, *sizes = text.split(",")
        return cls(name, tuple(map(int, sizes)))

    def __str__(self) -> str:
        return ",".join(map(str, [self.name, *self.element_sizes]))

    def observe(self, program: Program) -> list[object]:
        """All that the harness would see of each call."""
        symbols = program.module.symbols
        function, hashed = symbols[self.name].function, program.object_of(symbols["hash"])
        assert function is not None and hashed is not None
        if HAS_AVX2 in symbols and (answer := program.object_of(symbols[HAS_AVX2])):
            answer.content[0] = 1  # as its constructor would find
        seen: list[object] = []
        for trial, (arguments, areas) in enumerate(self.inputs(program)):
            if program.variables is not None:
                program.variables.trial = trial
            seen.append(defined(run(program, function, [*arguments]), "the result"))
            seen += [program.memory.read(a.start, len(a.content)) for a in [*areas, hashed]]
        return seen

    def inputs(self, program: Program) -> Iterator[tuple[list[int], list[Object]]]:
        """The arguments of each call, and the memory that they lead to."""
        random, memory = Random(self.name), program.memory
        for _ in range(0 if self.element_sizes else _PLAIN_TRIALS):
            area = memory.holding("the harness's area", _elements(random, 16, 8), 128)
            p = area.start
            yield [p, p, p + 16, _draw(random), _draw(random)], [area]
        if not self.element_sizes:
            return
        size, r_size, spread = [*self.element_sizes, 1][:3]
        for count, lead in _LOOP_TRIALS if spread == 1 else _ARRAY_TRIALS:
            area = memory.holding("the array of p and q", _elements(random, 144 * spread, size), 16)
            r = memory.holding(
                "the array r", _elements(random, count * spread, r_size), abs(r_size)
            )
            p = area.start + 20 * abs(size)
            yield [p, p + lead * abs(size), r.start, count, _draw(random)], [area, r]


def _draw(random: Random) -> int:
    """Often small, or near the end of some type's range."""
    edge = (1 << 8 * random.randint(1, 8) - random.randint(0, 1)) - random.randint(0, 3)
    return random.choice([random.getrandbits(4), edge % (1 << 64), *[random.getrandbits(64)] * 2])


def _elements(random: Random, count: int, size: int) -> bytes:
    if size > 0:
        return b"".join(_draw(random).to_bytes(8, "little")[:size] for _ in range(count))
    reals = [random.randrange(-128, 128) / 4 for _ in range(count)]
    return struct.pack(f"<{count}{'f' if size == -4 else 'd'}", *reals)
