"""Programs that check themselves, and random ones whose output must be GCC's."""

import shutil
import subprocess
from pathlib import Path

import pytest
import random_programs

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.c"))
GENERATORS = {
    "expressions": random_programs.expressions,
    "records": random_programs.records,
    "microsoft": lambda seed: random_programs.records(seed, "ms_struct"),
    "big-endian": lambda seed: random_programs.records(seed, 'scalar_storage_order("big-endian")'),
}


def output_of(program):
    result = subprocess.run([program], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, "a check that fails exits with its line"
    return result.stdout


@pytest.mark.parametrize("path", PROGRAMS, ids=[path.stem for path in PROGRAMS])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_checks_itself(ourocc, tmp_path, path, level):
    first_line = path.read_text().splitlines()[0]
    flags = first_line.strip("/* ").split() if first_line[2:4] == " -" else []
    ourocc(level, "-fverify", "-w", *flags, path, "-lm")
    output_of(tmp_path / "a.out")


@pytest.mark.skipif(not shutil.which("gcc"), reason="GCC is the oracle")
@pytest.mark.parametrize("kind", GENERATORS)
def test_agrees_with_gcc(ourocc, tmp_path, kind):
    (tmp_path / "main.c").write_text(GENERATORS[kind](1))
    flags = ["-w", "-fwrapv", "main.c"]
    subprocess.run(["gcc", *flags, "-o", "expected"], cwd=tmp_path, check=True)
    ourocc(*flags)
    assert output_of(tmp_path / "a.out") == output_of(tmp_path / "expected")
