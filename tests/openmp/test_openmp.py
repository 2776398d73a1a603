"""OpenMP programs run on libgomp, and what is lacking or faulty is refused by name."""

import subprocess
from pathlib import Path

import pytest
from link.toolchains import Toolchain, run

CORE = Path(__file__).parent / "core.c"


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -std=c99 -pedantic", "-O3 -flto -static"])
def test_the_core(ourocc, tmp_path, flags):
    common = "-fopenmp -fverify -D_DEFAULT_SOURCE -Wall -Wextra -Wshadow -Wno-sign-compare -Werror"
    ourocc(*common.split(), *flags.split(), CORE)
    run(tmp_path / "a.out")
    assert "RWE" not in run("readelf", "-lW", tmp_path / "a.out")


@pytest.mark.parametrize("target", ["i686", "aarch64"])
def test_other_targets(ourocc, tmp_path, target):
    toolchain = Toolchain(target)
    ourocc(f"--target={target}-linux-gnu", "-fopenmp", "-O2", CORE)
    toolchain.execute(tmp_path / "a.out")


def test_gcc_agrees_that_the_core_is_right(tmp_path):
    run("gcc", "-fopenmp", CORE, "-o", tmp_path / "a.out")
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_preprocessed_text_keeps_the_directives(ourocc, tmp_path):
    ourocc("-fopenmp", "-E", CORE, "-o", "core.i")
    ourocc("-fopenmp", "core.i")
    run(tmp_path / "a.out")


FAULTS = [
    ("target", "x++;", "'#pragma omp target' is not supported"),
    ("for linear(x)", "for (;;);", "'linear' is not supported"),
    ("parallel reduction(+ : a[:2])", ";", "not supported in a list"),
    ("parallel", "return;", "invalid branch"),
    ("for", "for (x = 0; x < 9; x++) if (x) break;", "invalid branch"),
    ("for", "for (x = 0; x < 9 && a[0]; x++);", "invalid controlling predicate"),
    ("for", "for (x = 0; x < 9; x *= 2);", "invalid increment"),
    ("for", "for (float f = 0; f < 9; f++);", "an integer or a pointer"),
    ("for", "for (x = 0; x < 2.5; x++);", "the bound of a loop"),
    ("for", "while (x);", "expected a 'for'"),
    ("for collapse(2)", "for (x = 0; x < 9; x++) for (int y = x; y < 9; y++);", "each other"),
    ("parallel default(none)", "x++;", "'x' not specified"),
    ("parallel private(x) shared(x)", ";", "more than once"),
    ("parallel private(y)", ";", "'y' is not a variable"),
    ("parallel num_threads(", ";", "operand"),
    ("atomic", "x = x - 1 - 2;", "invalid form"),
    ("task", "{ x++;", "end of input"),
    ("threadprivate(x)", ";", "automatic variable"),
    ("parallel", "", "expected a statement"),
]


@pytest.mark.parametrize("directive, statement, message", FAULTS)
def test_refused(ourocc, directive, statement, message):
    source = f"void f(int x, int *a) {{\n#pragma omp {directive}\n{statement}\n}}\n"
    assert message in ourocc("-fopenmp", "-fsyntax-only", "-", input=source, status=1).stderr
