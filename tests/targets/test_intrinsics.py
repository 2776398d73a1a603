"""Every intrinsic that is a function must give what GCC's gives, on the same random operands.

The calls are written from our own headers' prototypes, so a new intrinsic is tested as it is added.
"""

import re
from pathlib import Path

import pytest
from cross import Tools

PROTOTYPE = re.compile(r"__always_inline__\)\)\s*([\w ]+?)\s+(\w+) ?\(([^)]*)\)\s*\{")
# They are internal, or their results are not functions of their operands.
UNCALLED = re.compile(
    r"^vreinterpretq?(_\w+)\1$|"
    r"^__(?:setr|neon)|undefined|csr|rdtsc|rdrand|rdseed|cast\w+128_\w+256|mulx_u32|xgetbv|^__bs[fr]|"
    r"^vfm[as]_n_f64|"  # unoptimised, GCC's are not fused
    # Few processors have these, or let a program use them.
    r"_n?m(acc|sub|addsub|subadd)_|^_x(begin|end|test)|ssp$|ssbsy|^_wru?ss|monitor|mwait"
)
# GCC lacks these there, or QEMU does.
UNCALLED_IN_32_BITS = re.compile(
    r"_sha|popcnt_u64|^__\w+q$|cvtsi64_(m64|si128)|cvt(m64|si128)_si64"
)
X86_OPTIONS = "-mavx2 -mfma -mf16c -maes -mpclmul -msha -mbmi -mbmi2 -mlzcnt -madx".split()
HARNESS = """
#include <stdio.h>
static _Alignas(32) unsigned char pool[1024], memory[128];
static unsigned long long seed, hash;
static unsigned char *next;

/* By turns: any bytes, small numbers, extremes, and ordinary floats of each width. */
static void fill(int round) {
  for (int i = 0; i < 1024 + 128; i++) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    unsigned char byte = seed >> 56, *to = i < 1024 ? &pool[i] : &memory[i - 1024];
    switch (round) {
    case 0: *to = byte; break;
    case 1: *to = i % 8 ? 0 : byte % 40; break;
    case 2: *to = "\\0\\1\\177\\200\\377\\377\\0\\0"[byte % 8]; break;
    case 3: *to = i % 4 == 3 ? 0x40 | (byte & 0x83) : byte; break;
    default: *to = i % 8 == 7 ? 0x40 | (byte & 0x80) : i % 8 == 3 ? 0x41 : byte & 0x7f;
    }
  }
  next = pool;
}
static void mix(const void *data, int size) {
  for (int i = 0; i < size; i++) hash = hash * 1000003 + ((const unsigned char *)data)[i];
}
static void try(const char *name, void (*call)(void), int first_round) {
  seed = hash = 0;
  for (int round = 0; round < 20; round++) {
    fill(first_round + round % (5 - first_round));
    call();
    mix(memory, sizeof memory);
  }
  printf("%s %llx\\n", name, hash);
}
#define TAKE(type, name) type name; __builtin_memcpy(&name, next, sizeof name); next += sizeof name;
"""


def program(header, prototypes, is_floating):
    """Which NaN an operation gives may depend on the order of its operands, so none is passed."""
    calls, tries = [], []
    for result, name, parameters in prototypes:
        # These must be constants. 1 is in range for all but the lanes of a one-lane vector.
        parameters = parameters.replace("int __shift", "1 x")
        is_single = re.search(r"64x1", parameters)
        parameters = re.sub(r"int __lane\d?", "0 x" if is_single else "1 x", parameters)
        types = [re.sub(r"\s*\w+\s*$", "", each).strip() for each in parameters.split(",")]
        types = [each for each in types if each]
        arguments = [
            "(void *)memory" if "*" in each else each if each.isdigit() else f"a{i}"
            for i, each in enumerate(types)
        ]
        takes = [f"TAKE({types[i]}, a{i})" for i, each in enumerate(arguments) if each[0] == "a"]
        call = f"{name}({', '.join(arguments)});"
        body = call if result == "void" else f"{result} r = {call} mix(&r, sizeof r);"
        calls.append(f"static void call_{name}(void) {{ {' '.join(takes)} {body} }}")
        tries.append(f'try("{name}", call_{name}, {3 if is_floating(name) else 0});')
    return "\n".join([f"#include <{header}>", HARNESS, *calls, "int main(void) {", *tries, "}"])


def compare(ourocc, tools, header, options, is_floating):
    target = f"--target={tools.triple}"
    text = ourocc(target, "-E", "-P", "-xc", "-", input=f"#include <{header}>").stdout
    prototypes = [each for each in PROTOTYPE.findall(text) if not UNCALLED.search(each[1])]
    if tools.triple.startswith("i686"):
        prototypes = [each for each in prototypes if not UNCALLED_IN_32_BITS.search(each[1])]
    assert len(prototypes) > 500
    (tools.folder / "calls.c").write_text(program(header, prototypes, is_floating))
    tools.gnu("gcc", "-O0", "-w", *options, "calls.c", "-o", "theirs")
    ourocc(target, "-O2", "-fverify", *options, "calls.c", "-o", "ours")
    expected, ours = tools.execute("theirs").splitlines(), tools.execute("ours").splitlines()
    assert len(ours) == len(prototypes)
    assert [line.split()[0] for line in ours if line not in expected] == []


@pytest.mark.parametrize("architecture", ["x86_64", "i686"])
def test_x86(ourocc, tmp_path, architecture):
    if not {"avx2", "sha_ni", "adx"} <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip("this processor lacks some of the instructions")
    floating = re.compile(r"(add|sub|mul|div|comi\w+|setr?)_[ps][sd]$")
    compare(ourocc, Tools(architecture, tmp_path), "x86intrin.h", X86_OPTIONS, floating.search)


def test_neon(ourocc, tmp_path):
    tools = Tools("aarch64", tmp_path).require()
    floating = re.compile(r"_f(32|64)").search
    compare(ourocc, tools, "arm_neon.h", ["-march=armv8.2-a+crypto+sha3+dotprod"], floating)


@pytest.mark.parametrize("architecture", ["x86_64", "i686"])
def test_intrinsics_that_few_processors_have_make_gccs_instructions(ourocc, tmp_path, architecture):
    calls = "_xbegin() _xend() _xtest() _xabort(7) _get_ssp() _inc_ssp(n) _saveprevssp()".split()
    calls += "_rstorssp(p) _setssbsy() _clrssbsy(p) _wrssd(n,p) _wrussd(n,p)".split()
    calls += ["_mm_monitor(p, n, 0)", "_mm_mwait(n, 0)"]
    functions = [f"void f{i}(int n, void *p) {{ {call}; }}" for i, call in enumerate(calls)]
    for name in ("macc", "msub", "nmacc", "nmsub", "maddsub", "msubadd"):
        functions.append(
            f"__m128d {name}(__m128d a, __m128d b) {{ return _mm_{name}_pd(a, b, b); }}"
        )
    (tmp_path / "a.c").write_text("\n".join(["#include <x86intrin.h>", *functions]))
    tools, options = Tools(architecture, tmp_path), "-O2 -S -mrtm -mshstk -mfma4 a.c".split()
    tools.gnu("gcc", *options, "-o", "theirs.s")
    ourocc(f"--target={tools.triple}", *options, "-o", "ours.s")
    rare = re.compile(r"(?m)^\s+(x(?:begin|end|test|abort)|\w+ss[pdb]\w*|vf\w+|monitor|mwait)\b")
    ours, theirs = (rare.findall((tmp_path / name).read_text()) for name in ("ours.s", "theirs.s"))
    assert len(ours) == len(functions) and sorted(ours) == sorted(theirs)


@pytest.mark.parametrize(
    ("architecture", "header", "pattern"),
    [
        ("x86_64", "nmmintrin.h", r"\b_(?:mm|m|MM)_\w+"),
        ("aarch64", "arm_neon.h", r"\bv[a-z0-9_]+_[supf]\d+\w*(?= ?\()"),
    ],
)
def test_no_name_of_gccs_is_missing(ourocc, tmp_path, architecture, header, pattern):
    (tmp_path / "a.c").write_text(f"#include <{header}>\n")
    tools, options = Tools(architecture, tmp_path).require(), ["-O2", "-E", "-dD", "a.c"]
    tools.gnu("gcc", *options, "-o", "theirs.i")
    ours = re.findall(pattern, ourocc(f"--target={tools.triple}", *options).stdout)
    missing = set(re.findall(pattern, (tmp_path / "theirs.i").read_text())) - set(ours)
    later = re.compile(r"f16|^v(bf|cadd|cmla|qrdml|rnd[36]|sm[34]|usdot|sudot)|mmla")
    assert len(ours) > 400 and sorted(name for name in missing if not later.search(name)) == []


def test_an_intrinsic_needs_its_extension(ourocc, tmp_path):
    body = "__m128i f(__m128i a) { return _mm_abs_epi8(a); }"
    (tmp_path / "plain.c").write_text(f"#include <tmmintrin.h>\n{body}")
    assert "it needs sse3, ssse3" in ourocc("-c", "plain.c", status=1).stderr
    ourocc("-c", "-march=core2", "plain.c")


def test_avx_code_has_no_sse_encodings_and_clears_the_upper_halves(ourocc):
    source = """
    #include <immintrin.h>
    float f(const float *p, float x) {
      __m256 squares = _mm256_mul_ps(_mm256_loadu_ps(p), _mm256_loadu_ps(p + 8));
      return _mm_cvtss_f32(_mm_max_ps(_mm256_extractf128_ps(squares, 1), _mm_set1_ps(x))) + x;
    }"""
    lines = ourocc("-O2", "-mavx", "-S", "-o-", "-xc", "-", input=source).stdout.splitlines()
    instructions = [line.split()[0] for line in lines if "mm" in line or "zeroupper" in line]
    assert all(name.startswith("v") for name in instructions) and instructions[-1] == "vzeroupper"
    assert not any("(%rsp)" in line or "(%rbp)" in line for line in lines)
