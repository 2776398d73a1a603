"""The allocator under pressure, and its checker."""

import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ourocc.asm.instructions import READ, WRITE, register
from ourocc.codegen.allocation.checker import Checker, WrongAllocation
from ourocc.codegen.machine import NO_MNEMONIC, PLAIN, STOP, Bank, MachineFunction, Step, pseudo
from ourocc.codegen.moves import sequence


@given(st.dictionaries(st.integers(0, 7), st.integers(0, 7)))
def test_moves_in_sequence_do_what_they_would_all_at_once(sources):
    held = list(range(8))
    for source, to, is_swap in sequence(sources):
        held[source], held[to] = held[to] if is_swap else held[source], held[source]
    assert held == [sources.get(number, number) for number in range(8)]


@pytest.mark.parametrize("places, is_right", [((0, 1), True), ((0, 0), False), ((0, 2), False)])
def test_the_checker_accepts_only_a_right_allocation(places, is_right):
    function = MachineFunction(None)
    a, b = (function.new_virtual(Bank([0, 1]), 8) for _ in range(2))
    steps = [
        Step(PLAIN, NO_MNEMONIC, [register(n, 8)], role) for role in (WRITE, READ) for n in (a, b)
    ]
    function.new_block(1).steps = [*steps, pseudo(STOP)]
    checker = Checker(function)
    for index, step in enumerate(steps):
        step.operands[0].register = places[index % 2]
    if is_right:
        checker.check()
    else:
        with pytest.raises(WrongAllocation):
            checker.check()


def crowded_program(seed, count=24):
    """C with many values live through loops, branches and calls; and the sum that it prints."""
    chance = random.Random(seed)
    names = [f"v{index}" for index in range(count)]
    c, python = [], []

    def statement(depth, indent):
        a, b, d = chance.choices(names, k=3)
        kind = chance.randrange(10 if depth else 7)
        if kind < 7:
            right = chance.choice(
                [
                    f"{b} + {d}",
                    f"{b} * 5 ^ {d}",
                    f"{b} >> ({d} & 7)",
                    f"{b} % ({d} | 1)",
                    f"mix({b}, {d})",
                ]
            )
            swap = kind == 0
            c.append(f"{{ unsigned t = {a}; {a} = {b}; {b} = t; }}" if swap else f"{a} += {right};")
            python.append(
                indent + (f"{a}, {b} = {b}, {a}" if swap else f"{a} = ({a} + ({right})) & M")
            )
            return
        c.append(f"if ({a} & 2) {{" if kind < 9 else "for (int i = 0; i < rounds; i++) {")
        python.append(indent + (f"if {a} & 2:" if kind < 9 else "for _ in range(3):"))
        for _ in range(chance.randint(1, 6)):
            statement(depth - 1, indent + " ")
        c.append("}")

    for _ in range(30):
        statement(3, "")
    values = {
        "M": 0xFFFFFFFF,
        "mix": lambda a, b: a ^ b >> 1,
        **{n: 3 + i for i, n in enumerate(names)},
    }
    exec("\n".join(python), values)
    source = f"""int printf(const char *, ...);
        volatile int rounds = 3;
        __attribute__((noipa)) unsigned mix(unsigned a, unsigned b) {{ return a ^ b >> 1; }}
        int main(void) {{
          unsigned {", ".join(f"{name} = rounds + {index}" for index, name in enumerate(names))};
          {" ".join(c)}
          printf("%u", {" + ".join(names)});
        }}"""
    return source, sum(values[name] for name in names) & 0xFFFFFFFF


@pytest.mark.parametrize("seed", range(8))
def test_crowded_functions(ourocc, tmp_path, seed):
    source, expected = crowded_program(seed)
    ourocc("-Os" if seed % 4 == 3 else "-O2", "-fverify", "-", input=source)
    assert int(subprocess.run([tmp_path / "a.out"], capture_output=True).stdout) == expected
