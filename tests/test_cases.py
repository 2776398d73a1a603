"""Whole programs: those in cases/run must exit with 0, and those in cases/reject be refused."""

import re
import subprocess
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"


def cases(folder):
    paths = sorted((CASES / folder).glob("*.c"))
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


@cases("run")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_runs(ourocc, tmp_path, path, level):
    ourocc(level, "-fverify", "-w", path, "-lm")
    result = subprocess.run([tmp_path / "a.out"], capture_output=True, timeout=60)
    assert result.returncode == 0, result.stdout


@cases("reject")
def test_is_refused_on_the_marked_line(ourocc, path):
    lines = path.read_text().splitlines()
    marked = [number for number, line in enumerate(lines, 1) if "/* error */" in line]
    first = re.search(r":(\d+):\d+: error: ", ourocc("-c", path, status=1).stderr)
    assert first and int(first[1]) in marked
