"""Each program has many faults, one of which an argument chooses. Without one it has none."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from ourocc.driver.command_line import parse_command_line
from ourocc.driver.invocation import UsageError

HERE = Path(__file__).parent
EVERY_UNDEFINED = "-fsanitize=undefined,float-divide-by-zero,float-cast-overflow"
UNDEFINED = {
    "add": "signed integer overflow: 2147483647 + 1 cannot be represented in type 'int'",
    "subtract": "-9223372036854775807 - 2 cannot be represented in type 'long long int'",
    "multiply": "1073741824 * 2 cannot",
    "negate": "negation of -2147483648",
    "limbs": "cannot be represented in type '_BitInt(200)'",
    "abs": "negation of -2147483648",
    "lanes": "2147483646 + 2 cannot",
    "quotient": "division of -2147483648 by -1",
    "remainder": "division by zero",
    "float-divide": "division by zero",
    "float-cast": "256.5 is outside the range of representable values of type 'unsigned char'",
    "float-least": "-4.29497e+09 is outside",
    "exponent": "shift exponent 32 is too large for 32-bit type 'unsigned int'",
    "base": "left shift of 1 by 31 places",
    "index": "index 4 out of bounds for type 'int [4]'",
    "one-past": "index 3 out of bounds for type 'int [2]'",
    "vla-index": "index 4 out of bounds for type 'int [*]'",
    "vla-length": "non-positive value 0",
    "null": "store to null pointer of type 'int'",
    "row": "store to null pointer of type 'int'",
    "returns": "unreachable program point",
    "member": "member access within null pointer of type 'struct pair'",
    "misaligned": "load of misaligned address",
    "wraps": "pointer",
    "bool": "load of value 2, which is not a valid value for type '_Bool'",
    "clz": "passing zero to clz()",
    "argument": "null pointer passed as argument 2",
    "result": "null pointer returned",
    "unreachable": "unreachable program point",
}
ADDRESSES = {
    "heap": "0 bytes to the right of 20-byte region",
    "before": "1 bytes to the left of 20-byte region",
    "straddles": "READ of size 4",
    "atomic": "WRITE of size 4",
    "copy": "63-byte region",
    "passed": "READ of size 64",
    "freed": "heap-use-after-free",
    "overlap": "memcpy-param-overlap",
    "stack": "'local' (line ",
    "aligned": "stack-buffer-overflow",
    "parameter": "stack-buffer-overflow",
    "scope": "stack-use-after-scope",
    "break": "stack-use-after-scope",
    "vla": "dynamic-stack-buffer-overflow",
    "global": "global variable 'global' defined in",
    "literal": "global variable '<string literal>'",
}


def needs(library):
    if not list(Path("/usr/lib/gcc").glob(f"*/*/lib{library}.so")):
        pytest.skip(f"lib{library} is not installed")


@pytest.fixture
def run(tmp_path):
    def run(*arguments, options=""):
        # Finding leaks needs `ptrace`, which some containers forbid.
        environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0:" + options}
        return subprocess.run(
            [tmp_path / "a.out", *arguments],
            capture_output=True,
            text=True,
            env=environment,
            timeout=60,
        )

    return run


def assert_clean(result):
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_undefined_behaviour_is_reported_on_its_line(ourocc, run, level):
    needs("ubsan")
    source = HERE / "undefined.c"
    ourocc(level, "-fverify", EVERY_UNDEFINED, source)
    assert_clean(run())
    lines = source.read_text().splitlines()
    found_by_optimising = {"room": "insufficient space"} if level == "-O2" else {}
    for case, message in (UNDEFINED | found_by_optimising).items():
        report = run(case).stderr.splitlines()[0]
        assert message in report
        assert case == "result" or f'"{case}"' in lines[int(report.split(":")[1]) - 1]


def test_trapping_needs_no_library(ourocc, run):
    ourocc("-O1", EVERY_UNDEFINED, "-fsanitize-trap", "-static", HERE / "undefined.c")
    assert_clean(run())
    for case in UNDEFINED:
        assert -run(case).returncode in (signal.SIGILL, signal.SIGTRAP), case


def test_each_check_has_its_own_ending(ourocc, run):
    needs("ubsan")
    options = "-fno-sanitize=bool -fno-sanitize-recover=shift -fsanitize-trap=alignment".split()
    ourocc("-fsanitize=undefined", *options, HERE / "undefined.c")
    assert_clean(run("bool"))
    assert_clean(run("float-cast"))
    assert (run("add").returncode, run("base").returncode) == (0, 1)
    assert run("misaligned").stderr == "" != run("member").stderr


@pytest.mark.parametrize("options", ["-O0 -g", "-O2 -fPIC", "-Os -flto -fstack-protector-strong"])
def test_misuse_of_memory_is_reported(ourocc, run, options):
    needs("asan")
    ourocc(*options.split(), "-fverify", "-fsanitize=address", HERE / "addresses.c")
    assert_clean(run())
    for case, message in ADDRESSES.items():
        assert message in run(case).stderr, case
    lending = "detect_stack_use_after_return=1"
    assert_clean(run(options=lending))
    assert "stack-use-after-return" in run("returned", options=lending).stderr


def test_through_the_irs_text(ourocc, run):
    needs("asan")
    options = ["-O1", "-fsanitize=address,undefined"]
    ourocc(*options, "--emit-ir", HERE / "addresses.c", "-o", "text.ir")
    ourocc(*options, "-fverify", "text.ir")
    assert_clean(run())
    assert "stack-use-after-scope" in run("scope").stderr


def test_a_link_inlines_checked_code(ourocc, run, tmp_path):
    needs("asan")
    (tmp_path / "a.c").write_text("int get(int); int main(int n, char **v) { return get(n + 1); }")
    (tmp_path / "b.c").write_text("int table[3]; int get(int i) { return table[i]; }")
    built = ourocc("-O2", "-flto", "-flto-report", "-fsanitize=address,bounds", "a.c", "b.c")
    assert "main" in built.stderr
    assert_clean(run())
    report = run("past").stderr
    assert "index 3 out of bounds" in report and "global variable 'table'" in report


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs GCC")
def test_a_library_mixes_with_gccs_program(ourocc, run, tmp_path):
    """The program has its own copy of the variable, which the library's red zone must not spoil."""
    needs("asan")
    (tmp_path / "l.c").write_text("char shared[3]; void put(char *p, int i) { p[i] = shared[0]; }")
    (tmp_path / "m.c").write_text(
        "extern char shared[3]; char own[64]; void put(char *, int);"
        "int main(int n, char **v) { char a[2]; put(a, n); put(own, 0); return shared[2]; }"
    )
    ourocc("-fsanitize=address", "-fPIC", "-shared", "l.c", "-o", "l.so")
    command = ["gcc", "-fsanitize=address", "m.c", tmp_path / "l.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_clean(run())
    assert "stack-buffer-overflow" in run("past").stderr


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs GDB")
def test_a_debugger_finds_guarded_variables(ourocc, tmp_path):
    needs("asan")
    (tmp_path / "a.c").write_text(
        "void stop(int *p) {}\nint main(void) {\nint a[2] = {5, 6}, b = 7;\nstop(a);\nstop(&b); }"
    )
    ourocc("-g", "-fsanitize=address", "a.c")
    steps = ["break stop", "run", "up", "print a", "print b"]
    command = ["gdb", "-batch", *[word for step in steps for word in ("-ex", step)], "a.out"]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "$1 = {5, 6}\n$2 = 7" in shown.stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_races_are_reported(ourocc, run, level):
    needs("tsan")
    ourocc(level, "-fverify", "-fsanitize=thread", "-pthread", HERE / "threads.c")
    clean = run()
    if "unexpected memory mapping" in clean.stderr:
        pytest.skip("this libtsan does not know the kernel's layout")
    assert_clean(clean)
    assert "Location is global 'shared'" in run("race").stderr


def test_a_fuzzer_hears_of_blocks_and_comparisons(ourocc, run, tmp_path):
    (tmp_path / "a.c").write_text("""
        #include <stdio.h>
        #define HOOK(name) __attribute__((no_sanitize_coverage)) void __sanitizer_cov_trace_##name
        typedef unsigned long long u64;
        HOOK(pc)(void) { printf("pc "); }
        HOOK(const_cmp4)(unsigned a, unsigned b) { printf("%u?%u ", a, b); }
        HOOK(cmpd)(double a, double b) { printf("%g<%g ", a, b); }
        HOOK(switch)(u64 x, u64 *t) {
            printf("%llu:%llu,%llu,%llu,%llu ", x, t[0], t[1], t[2], t[3]);
        }
        int main(int n, char **v) {
            if (n == 77 || n < 0.5) return 1;
            switch (n) { case 9: return 2; case 4: return 3; }
        }""")
    ourocc("-fverify", "-fsanitize-coverage=trace-pc,trace-cmp", "a.c")
    heard = run().stdout.split()
    assert [each for each in heard if each != "pc"] == ["77?1", "1<0.5", "1:2,32,4,9"]
    assert heard[0] == "pc" and heard.count("pc") >= 3


def test_a_kernel_has_only_the_parts_that_it_asks_for(ourocc):
    source = "int g[2]; void f(int *); int h(int *p) { int a[2]; f(a); return *p; }"
    options = ["-O2", "-S", "-o-", "-xc", "-", "-fsanitize=kernel-address"]
    text = ourocc(*options, input=source).stdout
    assert "__asan_load4_noabort" in text and "register_globals" not in text
    options += ["-fasan-shadow-offset=0xdffffc0000000000", "--param", "asan-stack=1"]
    options += ["--param=asan-globals=1", "--param=asan-instrumentation-with-call-threshold=10000"]
    text = ourocc(*options, input=source).stdout
    assert "__asan_report_load4_noabort" in text and "__asan_register_globals" in text
    assert str(0xDFFFFC0000000000 - (1 << 64)) in text and "1 32 8 3 a:1" in text
    assert "__asan_init" not in text and "stack_malloc" not in text


@pytest.mark.parametrize("name", ["address", "kernel-address", "thread"])
def test_macros(ourocc, name):
    macros = ourocc(f"-fsanitize={name}", "-dM", "-E", "-xc", "-", input="").stdout
    assert f"#define __SANITIZE_{name.removeprefix('kernel-').upper()}__ 1" in macros


def test_a_missing_library_is_named(ourocc, tmp_path):
    (tmp_path / "a.c").write_text("int main(void) {}")
    result = ourocc("-fsanitize=address", f"--sysroot={tmp_path}", "-nostartfiles", "a.c", status=1)
    assert "install libasan8" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-fsanitize=hwaddress", "'-fsanitize=hwaddress' is not supported"),
        ("-fsanitize=memory", "does not support 'memory'"),
        ("-fsanitize=all", "not valid"),
        ("-fsanitize=address,thread", "incompatible"),
        ("-fsanitize=pointer-compare", "needs '-fsanitize=address'"),
        ("-fsanitize-recover=unreachable", "not supported"),
        ("-fsanitize-trap=address", "not supported"),
        ("-fsanitize-sections=.x", "not supported"),
        ("-fsanitize-coverage=trace-div", "does not support 'trace-div'"),
        ("-fsanitize=thread -m32", "not supported for i686"),
        ("-fsanitize=address -fasan-shadow-offset=8", "only for"),
        ("-fsanitize=kernel-address -fasan-shadow-offset=high", "takes an address"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(UsageError, match=message):
        parse_command_line(options.split())
