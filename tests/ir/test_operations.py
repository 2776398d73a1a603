"""The table of operations."""

import subprocess
import sys
from pathlib import Path

import pytest

from ourocc.ir import ops

ROOT = Path(__file__).parents[2]
# Runs the compiler with the operations' numbers in another order.
SHUFFLED = """
import random, re, sys, types
sys.path[0] = sys.argv.pop(1)
import ourocc.ir
rest, start, rows = open(ourocc.ir.__path__[0] + "/ops.py").read().partition("NONE: Final = 0")
numbers = re.findall(r"(?<=Final = )\\d+", rows)
random.Random(1).shuffle(numbers)
ourocc.ir.ops = sys.modules["ourocc.ir.ops"] = types.ModuleType("ourocc.ir.ops")
rows = re.sub(r"(?<=Final = )\\d+", lambda _: numbers.pop(), rows)
exec(rest + start + rows, vars(ourocc.ir.ops))
import ourocc.__main__
"""


@pytest.mark.parametrize("machine", ["x86_64", "i686", "aarch64", "riscv64"])
def test_nothing_depends_on_their_order(ourocc, machine):
    source = ROOT / "tests/targets/programs/operations.c"
    arguments = [f"--target={machine}-linux-gnu", "-O2", "-w", "-S", "-o-", str(source)]
    command = [sys.executable, "-c", SHUFFLED, str(ROOT / "src"), *arguments]
    assert subprocess.check_output(command, text=True) == ourocc(*arguments).stdout


def test_each_number_has_a_row():
    assert all(ops.NAMES[1:]) and len(set(ops.NAMES)) == ops.COUNT
    assert all(getattr(ops, name.upper()) == op for op, name in enumerate(ops.NAMES) if name)
