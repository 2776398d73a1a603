"""Our objects and GCC's call each other, with random signatures.

OUROCC_ABI_SEEDS=N in the environment tries more programs than the usual two.
"""

import os

import pytest
from cross import ARCHITECTURES, Tools
from signatures import program


@pytest.mark.parametrize("seed", range(int(os.environ.get("OUROCC_ABI_SEEDS", "2"))))
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_random_signatures(ourocc, tmp_path, architecture, seed):
    tools = Tools(architecture, tmp_path)
    sources = program(seed, 30, architecture != "i686")
    for name, text in zip(["caller", "callee"], sources, strict=True):
        (tmp_path / f"{name}.c").write_text(text)
        tools.gnu("gcc", "-w", "-Wno-psabi", "-c", f"{name}.c", "-o", f"gnu-{name}.o")
        level = "-O0" if seed % 2 else "-O2"
        ourocc(f"--target={tools.triple}", level, "-w", "-c", f"{name}.c")
    for objects in (["caller.o", "gnu-callee.o"], ["gnu-caller.o", "callee.o"]):
        tools.gnu("gcc", *objects)
        tools.execute()
