"""-ffast-math and its parts have GCC's macros and defaults, and its effect on subnormals."""

import re
import shutil
import subprocess

import pytest

MACROS = re.compile(r"#define __(\w*MATH\w*|NO_SIGNED_ZEROS__|GCC_IEC_559\w*|FP_FAST_FMAF?) .*")


@pytest.mark.skipif(not shutil.which("gcc"), reason="GCC is the oracle")
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-ffast-math",
        "-Ofast",
        "-ffast-math -fno-fast-math",
        "-Ofast -fmath-errno",
        "-ffast-math -fno-finite-math-only",
        "-fsigned-zeros -ffast-math",
        "-ffast-math -ftrapping-math",
        "-funsafe-math-optimizations",
        "-fassociative-math",
        "-freciprocal-math",
        "-fcx-limited-range",
        "-mfma -std=c11 -ffp-contract=fast",
    ],
)
def test_macros_are_those_of_gcc(ourocc, flags):
    words = [*flags.split(), "-dM", "-E", "-xc", "-"]
    theirs = subprocess.run(["gcc", *words], input="", capture_output=True, text=True).stdout
    ours = ourocc(*words, input="").stdout
    assert {m[0] for m in MACROS.finditer(ours)} == {m[0] for m in MACROS.finditer(theirs)}


@pytest.mark.parametrize("flags, is_flushed", [([], False), (["-Ofast"], True)])
def test_a_program_linked_with_it_flushes_subnormals(ourocc, tmp_path, flags, is_flushed):
    source = "#include <math.h>\nvolatile float x = 1e-38f; int main() { x /= 8; return x == 0; }"
    ourocc(*flags, "-", input=source)
    assert subprocess.run([tmp_path / "a.out"]).returncode == is_flushed
