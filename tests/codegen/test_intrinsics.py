"""Intrinsics that take an immediate, and so are macros, give what they do with GCC's headers."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")

PROGRAM = """
#include <emmintrin.h>
int printf(const char *, ...);
volatile __m128 floats[] = {{1.5, -2.25, 9, 70000.5}, {1.5, 3, -0.5, 4}};
volatile __m128i words[] = {{0x8001fe7f12345678, -77}, {3, 0x7fff800001ff80ff}};
#define SHOW(type, call) { type r = call; printf("\\n" #call); \\
  for (int i = 0; i < sizeof r; i++) printf(" %02x", ((unsigned char *)&r)[i]); }
int main(void) {
  SHOW(__m128i, _mm_shuffle_epi32(words[0], 27))
  SHOW(__m128i, _mm_shufflehi_epi16(words[0], 177))
  SHOW(__m128i, _mm_srli_si128(words[1], 3))
  SHOW(__m128i, _mm_slli_epi32(words[1], 5))
  SHOW(__m128, _mm_shuffle_ps(floats[0], floats[1], 78))
  SHOW(int, _mm_extract_epi16(words[0], 5))
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_they_agree_with_gcc(ourocc, tmp_path, level):
    (tmp_path / "x.c").write_text(PROGRAM)
    ourocc(level, "-Wall", "-Werror", "x.c", "-o", "ours")
    subprocess.run(["gcc", "x.c", "-o", "theirs"], cwd=tmp_path, check=True)
    ours, theirs = (subprocess.check_output([tmp_path / name]) for name in ("ours", "theirs"))
    assert ours.splitlines() == theirs.splitlines()
