"""Rewritten loops, switches and recursions compute what they do unoptimised."""

import subprocess

import pytest
from random_loops import program


@pytest.mark.parametrize("seed", range(3))
def test_levels_agree(ourocc, tmp_path, seed):
    outputs = []
    for level in ("-O0", "-O3" if seed else "-O2"):
        ourocc(level, "-fverify", "-w", "-", input=program(seed, 40))
        outputs.append(subprocess.check_output([tmp_path / "a.out"], text=True).splitlines())
    assert len(outputs[0]) == 40 and outputs[0] == outputs[1]


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "aarch64-linux-gnu"])
def test_vectors_are_used_only_where_allowed(ourocc, target):
    source = "void f(int *p, int *q, int n) { while (n--) *p++ += *q++; }"

    def uses_vectors(*flags):
        text = ourocc(f"--target={target}", "-O2", "-S", "-o-", *flags, "-", input=source).stdout
        return "paddd" in text or ".4s" in text

    assert uses_vectors()
    assert not uses_vectors("-mgeneral-regs-only") and not uses_vectors("-fno-tree-vectorize")
