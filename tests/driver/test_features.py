"""Options whose effect shows outside the program's own result."""

import struct
import subprocess

import pytest

CALLS = """
__attribute__((noipa)) int leaf(int x) { return x + 1; }
__attribute__((noipa, no_instrument_function)) int unseen(int x) { return x; }
int main(void) { int sum = 0; while (sum < 1234) sum = unseen(leaf(sum)); }
"""


def test_gprof_gets_the_number_of_calls(ourocc, tmp_path):
    ourocc("-O2", "-pg", "-fverify", "-", input=CALLS)
    subprocess.run([tmp_path / "a.out"], cwd=tmp_path, check=True)
    profile = (tmp_path / "gmon.out").read_bytes()
    [bins] = struct.unpack_from("<I", profile, 37)
    arcs = struct.iter_unpack("<BQQI", profile[61 + 2 * bins :])
    assert [count for *_, count in arcs] == [1234]


def test_sources_in_another_encoding(ourocc, tmp_path):
    (tmp_path / "main.c").write_bytes('const char *text = "né";\n'.encode("latin-1"))
    assert '"né"' in ourocc("-finput-charset=latin1", "-E", "main.c").stdout
    assert "superset of ASCII" in ourocc("-fexec-charset=UTF-16", "main.c", status=1).stderr
    refusal = ourocc("-fexec-charset=latin1", "-c", "-", input='char *s = "€";', status=1)
    assert "latin1 has no character '€'" in refusal.stderr


def test_a_fault_cannot_run_its_own_functions_cleanup(ourocc):
    source = "void done(int *); int f(int *p) { int x __attribute__((cleanup(done))); return %s; }"
    ourocc("-fnon-call-exceptions", "-c", "-", input=source % "f(p)")
    refusal = ourocc("-fnon-call-exceptions", "-c", "-", input=source % "*p", status=1)
    assert "can fault is not supported" in refusal.stderr


@pytest.mark.parametrize(
    ("options", "is_announced"),
    [
        ("", False),
        ("-mcx16", True),
        ("-march=nocona", True),
        ("-march=core2 -mno-cx16", False),
        ("-m32 -mcx16", False),
        ("--target=aarch64-linux-gnu", True),
        ("--target=riscv64-linux-gnu", False),
    ],
)
def test_a_wide_compare_and_swap_is_announced(ourocc, options, is_announced):
    macros = ourocc(*options.split(), "-dM", "-E", "-", input="").stdout
    assert ("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16" in macros) == is_announced


@pytest.mark.parametrize(("processor", "sizes"), [("i386", ""), ("i486", "124"), ("i586", "1248")])
def test_old_processors_lack_atomic_instructions(ourocc, processor, sizes):
    flags = ["-m32", f"-march={processor}", "-xc", "-"]
    macros = ourocc(*flags, "-dM", "-E", input="").stdout
    assert [n for n in "1248" if f"COMPARE_AND_SWAP_{n} " in macros] == list(sizes)
    assert ("LLONG_LOCK_FREE 2" in macros) == ("8" in sizes)
    text = f"""_Static_assert(__atomic_always_lock_free(8, 0) == {int("8" in sizes)}, "");
        _Atomic int a; _Atomic long long b; int f(void) {{ return a++ + b++; }}"""
    code = ourocc(*flags, "-S", "-o-", input=text).stdout
    assert [n for n in "48" if f"__atomic_fetch_add_{n}" not in code] == list(sizes[2:])


@pytest.mark.parametrize(
    ("target", "known", "foreign"),
    [
        ("x86_64", "cannonlake", "pentium4"),
        ("i686", "pentium4", "x86-64-v2"),
        ("aarch64", "cortex-a72", "skylake"),
        ("riscv64", "sifive-7-series", "generic"),
    ],
)
def test_only_the_targets_own_processors_can_be_tuned_for(ourocc, target, known, foreign):
    ourocc(f"--target={target}", f"-mtune={known}", "-E", "-", input="")
    refusal = ourocc(f"--target={target}", f"-mtune={foreign}", "-E", "-", input="", status=1)
    assert foreign in refusal.stderr


def test_a_pass_must_exist_to_be_named(ourocc):
    for option in ["--dump-ir=inlining", "-fpass-exempt=inlining"]:
        assert "no pass 'inlining'" in ourocc(option, "-c", "-", input="", status=1).stderr
    dump = ourocc("--dump-ir=all", "--dump-function=g", "-c", "-", input="void f(void) {}")
    assert "no function 'g'" in dump.stderr


@pytest.mark.parametrize(
    ("target", "source", "message"),
    [
        ("x86_64", "int f(int x) { return _mm512_set1_ph(x); }", "'_mm512_set1_ph' is not"),
        ("aarch64", "#include <arm_neon.h>\nvoid f(void) { vmmlaq_s32(); }", "'vmmlaq_s32' is not"),
    ],
)
def test_a_missing_intrinsic_is_not_left_to_the_linker(ourocc, target, source, message):
    assert message in ourocc(f"--target={target}", "-w", "-c", "-", input=source, status=1).stderr


def test_a_faulty_option_in_a_pragma_is_reported_once(ourocc):
    source = '#pragma GCC optimize("O2,wings")\nvoid f(void) {} void g(void) {}'
    [line] = [each for each in ourocc("-c", "-", input=source).stderr.split("\n") if "bad" in each]
    assert line.startswith("<stdin>:1:") and "'-fwings'" in line and "-Wpragmas" in line


def test_limits_h_seeks_no_second_c_library(ourocc, tmp_path):
    """A library's own build would take the system's header for one that it must install."""
    (tmp_path / "limits.h").write_text("#define _LIBC_LIMITS_H_\n#include_next <limits.h>\n")
    rule = ourocc("-M", "-I.", "-xc", "-", input="#include <limits.h>\n").stdout
    assert rule.count("limits.h") == 2


def test_a_tiny_extern_inline_needs_no_definition_even_in_cold_code(ourocc):
    source = """
    extern int (*hook)(int), failed(void) __attribute__((cold));
    extern inline __attribute__((gnu_inline)) int wrapper(int x) { return hook(x); }
    int f(int x) { return x == 7 ? failed() + wrapper(x) : 0; }"""
    assert "wrapper" not in ourocc("-O2", "-S", "-o-", "-xc", "-", input=source).stdout


@pytest.mark.parametrize("options", ["-O0", "-O2 -frounding-math"])
def test_a_library_can_define_its_square_roots_by_the_builtins(ourocc, options):
    source = """
    double sqrt(double) __asm__("own");
    double own(double x) { return __builtin_sqrt(x); }
    float sqrtf(float x) { return __builtin_sqrtf(x); }
    long double sqrtl(long double x) { return __builtin_sqrtl(x); }"""
    flags = [*options.split(), "--target=x86_64-linux-gnu", "-fno-math-errno", "-fverify"]
    words = ourocc(*flags, "-S", "-o-", "-xc", "-", input=source).stdout.split()
    assert {"sqrtsd", "sqrtss", "fsqrt"} <= set(words) and not {"call", "jmp"} & set(words)
