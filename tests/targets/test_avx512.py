"""AVX-512's intrinsics must give what GCC's give, on the same random operands.

GCC lists their prototypes. One in STEP is tried; set AVX512_STEP=1 to try them all.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STEP = int(os.environ.get("AVX512_STEP", "60"))
EXTENSIONS = "f vl bw dq cd ifma vbmi vbmi2 vnni bitalg vpopcntdq".split()
OPTIONS = [f"-mavx512{each}" for each in EXTENSIONS] + ["-mgfni", "-mvaes", "-mvpclmulqdq"]
FLAGS = set(Path("/proc/cpuinfo").read_text().split())
needs_processor = pytest.mark.skipif(
    not {"avx512_bitalg", "gfni", "vaes"} <= FLAGS or not shutil.which("gcc"),
    reason="this needs gcc, and a processor with AVX-512",
)
PROTOTYPE = re.compile(r"\*/ (?:extern|static) ([\w ]+?) (_\w+) \(([^)]*)\);")
UNCALLED = re.compile(r"undefined|cast\w+(128|256)_\w+512")  # some lanes may hold anything
ONLY_SUPPRESSES = re.compile(
    r"cvtt|_(min|max|get\w+|range|reduce|roundscale|fixupimm|cmp|comi)_r|round(ps_pd|ph_ps|ss_sd)"
)
HARNESS = """
#include <immintrin.h>
int printf(const char *, ...);
_Alignas(64) unsigned char pool[1024], memory[256];
_Alignas(64) int indices32[16] = {9, 3, 0, 14, 7, 1, 30, 2, 5, 21, 8, 11, 4, 17, 6, 13};
_Alignas(64) long long indices64[8] = {9, 3, 0, 14, 7, 1, 30, 2};
struct call { const char *name; void (*function)(void); int first_round; };
extern const struct call calls[];

/* By turns: any bytes, small numbers, extremes, and ordinary floats of each width. */
static unsigned char pick(int round, int i, unsigned char byte) {
  switch (round) {
  case 0: return byte;
  case 1: return i % 8 ? 0 : byte % 40;
  case 2: return "\\0\\1\\177\\200\\377\\377\\0\\0"[byte % 8];
  case 3: return i % 4 == 3 ? 0x40 | (byte & 0x83) : byte;
  default: return i % 8 == 7 ? 0x40 | (byte & 0x80) : i % 8 == 3 ? 0x41 : byte;
  }
}
int main(void) {
  for (const struct call *call = calls; call->name; call++) {
    unsigned long long seed = 0, hash = 0;
    for (int round = 0; round < 20; round++) {
      for (int i = 0; i < 1024 + 256; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        int kind = call->first_round + round % (5 - call->first_round);
        *(i < 1024 ? &pool[i] : &memory[i - 1024]) = pick(kind, i, seed >> 56);
      }
      call->function();
      for (int i = 0; i < 256; i++) hash = hash * 1000003 + memory[i];
    }
    printf("%s %llx\\n", call->name, hash);
  }
}
"""


def prototypes(folder):
    """Those of GCC's headers for these extensions."""
    (folder / "all.c").write_text("#include <immintrin.h>\n")
    command = ["gcc", "-O1", "-fsyntax-only", "-aux-info", "all.txt", "all.c"]
    subprocess.run(command, cwd=folder, check=True)
    headers = re.compile(r"/(avx512(?!\w*(er|pf|4|fp16|bf16|vp2)\w*intrin)|gfni|vaes|vpclmul)")
    lines = [line for line in (folder / "all.txt").read_text().splitlines() if headers.search(line)]
    found = [PROTOTYPE.search(line).groups() for line in lines]
    return [each for each in found if not UNCALLED.search(each[1])]


def arguments(name, parameters):
    types = [re.sub(r"\s*\w+$", "", each) for each in parameters.split(", ") if each != "void"]
    size = 8 if "_set" in name and len(types) > 4 else 64
    values = [f"*({each} *)(pool + {size * n})" for n, each in enumerate(types)]
    takes_numbers = re.search(r"_set|2mask|cvt(_round)?(s?i|u)(32|64)_", name)
    for n, type in enumerate(types):
        if "*" in type:
            values[n] = "(void *)memory"
        elif re.search(r"\bint\b|ENUM", type) and "long" not in type and not takes_numbers:
            is_small = re.search("extract|insert|getmant|256.*shuffle_[if]|ph$", name)
            values[n] = (
                "1" if is_small else "5" if re.search("cmp|comi|range|[lra]i_", name) else "0x9C"
            )
    if "_round" in name.replace("_roundscale", "") and not name.endswith("_ph"):
        values[-1] = "8" if ONLY_SUPPRESSES.search(name) else str(8 + len(name) % 4)
    if found := re.search(r"i(32|64)(gather|scatter)", name):
        values[-3] = f"*({types[-3]} *)indices{found[1]}"
        values[-1] = "4"
    return ", ".join(values)


def program(prototypes):
    """Which NaN an operation gives may depend on the order of its operands, so none is passed."""
    functions, rows = [], []
    for result, name, parameters in prototypes:
        keep = "" if result == "void" else f"*({result} *)(memory + 192) = "
        functions.append(
            f"static void t{name}(void) {{ {keep}{name}({arguments(name, parameters)}); }}"
        )
        is_floating = re.search(r"(add|sub|mul|div|min|max)(_round)?_[ps][sd]$", name)
        rows.append(f'{{"{name}", t{name}, {3 if is_floating else 0}}},')
    return "\n".join([HARNESS, *functions, "const struct call calls[] = {", *rows, "{0}};"])


def assert_same_output(ourocc, folder, source, *options):
    (folder / "x.c").write_text(source)
    theirs = ["gcc", *options, "-O1", "-w", "-fno-strict-aliasing", "x.c", "-o", "theirs"]
    subprocess.run(theirs, cwd=folder, check=True)
    ourocc(*options, "-fverify", "-fno-strict-aliasing", "x.c", "-o", "ours")
    ours, theirs = (subprocess.check_output([folder / name]) for name in ("ours", "theirs"))
    assert sorted(set(theirs.splitlines()) - set(ours.splitlines())) == []


def test_the_header_is_what_its_table_gives():
    script = "from avx512.__main__ import *; assert header_text() == OUTPUT.read_text()"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tools", check=True)


@needs_processor
def test_intrinsics_agree_with_gcc(ourocc, tmp_path):
    every = prototypes(tmp_path)
    assert len(every) > 4000
    assert_same_output(ourocc, tmp_path, program(every[::STEP]), "-O2", *OPTIONS)


CALLEE = """
typedef int V __attribute__((vector_size(64)));
typedef double D __attribute__((vector_size(64)));
typedef signed char B __attribute__((vector_size(64)));
struct wrapped { D d; };
#define WIDE __attribute__((target("avx512bw"), noinline))
WIDE V NAME(mix)(V a, int n, struct wrapped w, V b, V c, V d, V e, V f, V g, V on_stack) {
  for (int i = 0; i < n; i++) a = ((a + b) * c ^ ~d) - (e >> 3) + (n & 1 ? f : g) / 7;
  B bytes = (B)a + (B)on_stack * (B)c;
  return (V)bytes + (a > b) + (V)(w.d * w.d - 1.5) + a[5];
}
"""
CALLER = """
V theirs_mix(V, int, struct wrapped, V, V, V, V, V, V, V);
WIDE int main(void) {
  V v = {1, -2, 3, 4, 5, 600, 7, 8, -9, 10, 11, 12, 13, 1400, 15, 16};
  struct wrapped w = {{1, 2, 3, 4, 5, 6, 7, 8}};
  V a = ours_mix(v, 3, w, v + 1, v << 2, -v, v * v, v - 9, v | 5, v + v);
  V b = theirs_mix(v, 3, w, v + 1, v << 2, -v, v * v, v - 9, v | 5, v + v);
  return __builtin_memcmp(&a, &b, 64) != 0;
}
"""


@needs_processor
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_operators_and_calls(ourocc, tmp_path, level):
    (tmp_path / "theirs.c").write_text(CALLEE.replace("NAME(mix)", "theirs_mix"))
    (tmp_path / "ours.c").write_text(CALLEE.replace("NAME(mix)", "ours_mix") + CALLER)
    subprocess.run(["gcc", "-c", "theirs.c"], cwd=tmp_path, check=True)
    ourocc(level, "-fverify", "ours.c", "theirs.o", "-o", "both")
    subprocess.run([tmp_path / "both"], check=True)
