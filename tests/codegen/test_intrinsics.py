"""Intrinsics that take an immediate, and so are macros, give what they do with GCC's headers."""

import shutil
import subprocess
from pathlib import Path

import pytest

from ourocc.tree.processor_names import FEATURES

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


BUILTINS = """
#define VECTOR(type, name) typedef type name __attribute__((vector_size(16)));
VECTOR(char, B) VECTOR(int, I) VECTOR(long long, L) VECTOR(float, F) VECTOR(double, D)
int printf(const char *, ...);
volatile F f = {1.5, -2.25, 9, 70000.5}, g = {2.5, 3, 0.5, 4};
#define SHOW(name, ...) { __auto_type r = __builtin_ia32_##name(__VA_ARGS__); \\
  printf("\\n" #name); \\
  for (int i = 0; i < sizeof r; i++) printf(" %02x", ((unsigned char *)&r)[i]); }
#define TWO(name, T) SHOW(name, (T)f, (T)g)
int main(void) {
  TWO(aesdec128, L) TWO(aesdeclast128, L) TWO(aesenc128, L) TWO(aesenclast128, L) TWO(pshufb128, B)
  TWO(maxpd, D) TWO(maxps, F) TWO(minpd, D) TWO(minps, F) SHOW(sqrtps, g) SHOW(sqrtpd, (D)g)
  SHOW(movmskpd, (D)f) SHOW(movmskps, f) SHOW(pmovmskb128, (B)f) SHOW(rcpps, g) SHOW(rsqrtps, g)
  SHOW(pclmulqdq128, (L)f, (L)g, 1) SHOW(pshufd, (I)f, 0x9C) SHOW(shufps, f, g, 0x9C)
  SHOW(cvtdq2pd, (I)f) SHOW(cvtdq2ps, (I)f) SHOW(cvtpd2dq, (D)g) SHOW(cvtpd2ps, (D)f)
  SHOW(cvtps2dq, f) SHOW(cvtps2pd, f) SHOW(cvttpd2dq, (D)g) SHOW(cvttps2dq, f)
  SHOW(pdep_si, f[3], 0xF0F3) SHOW(pext_si, f[3], 0xF0F3)
  SHOW(pdep_di, f[3], 0xF0F3000001) SHOW(pext_di, ((L)f)[0], 0xF0F3000001)
}
"""


@pytest.mark.skipif("bmi2" not in Path("/proc/cpuinfo").read_text(), reason="this needs BMI2")
def test_builtins_of_single_instructions(ourocc, tmp_path):
    options = ["-maes", "-mpclmul", "-mssse3", "-mbmi2"]
    (tmp_path / "x.c").write_text(BUILTINS)
    ourocc(*options, "-fverify", "x.c", "-o", "ours")
    subprocess.run(["gcc", *options, "x.c", "-o", "theirs"], cwd=tmp_path, check=True)
    ours, theirs = (subprocess.check_output([tmp_path / name]) for name in ("ours", "theirs"))
    assert ours.splitlines() == theirs.splitlines()
    assert "'__builtin_ia32_aesdec128' needs aes" in ourocc("-c", "x.c", status=1).stderr


def test_the_processor_supports_what_gcc_says_it_does(ourocc, tmp_path):
    calls = [
        f'printf("{name} %d\\n", !!__builtin_cpu_supports("{name}"));' for name in FEATURES.split()
    ]
    (tmp_path / "x.c").write_text("#include <stdio.h>\nint main(void) {" + "\n".join(calls) + "}")
    ourocc("x.c", "-o", "ours")
    subprocess.run(["gcc", "x.c", "-o", "theirs"], cwd=tmp_path, check=True)
    ours, theirs = (subprocess.check_output([tmp_path / name]) for name in ("ours", "theirs"))
    assert ours.splitlines() == theirs.splitlines()
