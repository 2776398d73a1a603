"""Every SSE and SSE2 intrinsic that takes only values gives what it does with GCC's headers."""

import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")

DEFINITION = re.compile(r"__always_inline__\)\) ([\w ]+?) (_mm_\w+)\(([\w ,\n]+)\) *\{")
WITH_IMMEDIATES = """
  SHOW(__m128i, _mm_shuffle_epi32(__m128i_[0], 27))
  SHOW(__m128i, _mm_shufflehi_epi16(__m128i_[0], 177))
  SHOW(__m128i, _mm_srli_si128(__m128i_[1], 3)) SHOW(__m128i, _mm_slli_epi32(__m128i_[1], 5))
  SHOW(__m128, _mm_shuffle_ps(__m128_[0], __m128_[1], 78))
  SHOW(int, _mm_extract_epi16(__m128i_[0], 5))
"""
PROGRAM = """
#include <emmintrin.h>
int printf(const char *, ...);
volatile __m128 __m128_[] = {{1.5, -2.25, 9, 70000.5}, {1.5, 3, -0.5, 4}};
volatile __m128d __m128d_[] = {{2.5, 7.75}, {6.25, 7.75}};
volatile __m128i __m128i_[] = {{0x8001fe7f12345678, -77}, {3, 0x7fff800001ff80ff}};
#define SHOW(type, call) { type r = call; printf("\\n" #call); \\
  for (int i = 0; i < sizeof r; i++) printf(" %02x", ((unsigned char *)&r)[i]); }
int main(int one, char **argv) { CALLS }
"""


def call(name, parameters):
    types = [each.split()[0] for each in parameters.split(",") if each != "void"]
    values = [
        f"{t}_[{n % 2}]" if t.startswith("__m") else f"one * {3 + n}" for n, t in enumerate(types)
    ]
    return f"{name}({', '.join(values)})"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_they_agree_with_gcc(ourocc, tmp_path, level):
    header = ourocc("-E", "-P", "-", input="#include <emmintrin.h>").stdout
    calls = [
        f"SHOW({result}, {call(name, parameters)})"
        for result, name, parameters in DEFINITION.findall(header)
        if result != "void" and not re.search("undefined|extract|insert|csr", name)
    ]
    assert len(calls) > 200
    (tmp_path / "x.c").write_text(PROGRAM.replace("CALLS", "\n".join(calls) + WITH_IMMEDIATES))
    ourocc(level, "-Wall", "-Werror", "x.c", "-o", "ours")
    subprocess.run(["gcc", "x.c", "-o", "theirs"], cwd=tmp_path, check=True)
    ours, theirs = (subprocess.check_output([tmp_path / name]) for name in ("ours", "theirs"))
    assert ours.splitlines() == theirs.splitlines()
