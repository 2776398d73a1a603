"""Our objects and GCC's call each other, with random signatures.

OUROCC_ABI_SEEDS=N in the environment tries more programs than the usual two.
"""

import os
from pathlib import Path

import pytest
from cross import ARCHITECTURES, Tools
from signatures import program


@pytest.mark.parametrize("seed", range(int(os.environ.get("OUROCC_ABI_SEEDS", "2"))))
@pytest.mark.parametrize("machine", [*ARCHITECTURES, "i686 -msse2 -mfpmath=sse", "i686 -mavx"])
def test_random_signatures(ourocc, tmp_path, machine, seed):
    architecture, *options = machine.split()
    if "-mavx" in options and "avx" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor lacks AVX")
    tools = Tools(architecture, tmp_path)
    vectors = ["v8hi", "v4sf", "v8si" if options else "v2si"]  # SSE would pass that in MMX
    sources = program(seed, 30, architecture != "i686", vectors)
    for name, text in zip(["caller", "callee"], sources, strict=True):
        (tmp_path / f"{name}.c").write_text(text)
        tools.gnu("gcc", *options, "-w", "-Wno-psabi", "-c", f"{name}.c", "-o", f"gnu-{name}.o")
        level = "-O0" if seed % 2 else "-O2"
        ourocc(f"--target={tools.triple}", *options, level, "-w", "-c", f"{name}.c")
    for objects in (["caller.o", "gnu-callee.o"], ["gnu-caller.o", "callee.o"]):
        tools.gnu("gcc", *objects)
        tools.execute()


def test_a_vector_that_would_go_in_an_mmx_register_is_refused(ourocc):
    source = "typedef int v __attribute__((vector_size(8))); v same(v a) { return a; }"
    result = ourocc("-m32", "-msse2", "-S", "-xc", "-", input=source, status=1)
    assert "MMX register is not supported" in result.stderr
