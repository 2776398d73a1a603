"""What distributions' flags and build systems assume of a GCC."""

import os
import shutil
import signal
import statistics
import subprocess

import pytest
from link.toolchains import TARGETS, Toolchain, run

MAIN = "int main(void) { return 0; }\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    write({"m.c": MAIN})
    return write


def test_a_prefix_leads_to_headers_libraries_and_a_linker(ourocc, files):
    files(
        {
            "p/include/mine.h": "int f(void);",
            "l.c": "int f(void) { return 0; }",
            "u.c": "#include <mine.h>\nint main(void) { return f(); }",
            "p/ld": '#!/bin/sh\ntouch used\nexec ld "$@"\n',
        }
    )
    os.chmod("p/ld", 0o755)
    ourocc("-c", "l.c")
    run("ar", "rcs", "p/libmine.a", "l.o")
    ourocc("-Bp", "u.c", "-lmine")
    run("./a.out")
    assert os.path.exists("used")
    files({"p/as": ""})
    assert "no other assembler" in ourocc("-Bp", "-c", "l.c", status=1).stderr


def test_spec_files_add_options_on_conditions(ourocc, files):
    files(
        {
            "cc1": "*cc1_options:\r\n+ %{!fno-pie:%{!fPIC:-DHARDENED}}\r\n",
            "ld": "*link:\n+ %{!shared:-z now; :-z nodelete}\n",
            "h.c": "#ifndef HARDENED\n#error soft\n#endif\n" + MAIN,
            "bad": "*startfile:\nmine.o\n",
        }
    )
    ourocc("-specs=cc1", "--specs", "ld", "h.c")
    assert "NOW" in run("readelf", "-d", "a.out")
    assert "soft" in ourocc("-specs=cc1", "-fPIC", "-c", "h.c", status=1).stderr
    ourocc("-specs=ld", "-shared", "m.c")
    assert "NODELETE" in run("readelf", "-d", "a.out")
    assert "'*startfile' is not supported" in ourocc("-specs=bad", "m.c", status=1).stderr


@pytest.mark.parametrize(
    "spec, options, is_set",
    [
        ("*cpp:\n+ -DSET", "-USET", False),
        ("*cpp_options:\n+ -DSET", "-USET", True),
        ("*cpp:\n+ %{O2:-DSET}", "-O0 -O2", True),
        ("*cpp:\n+ %{O2:-DSET}", "-O2 -O0", False),
        ("*cpp:\n+ %{fwrapv:-DSET}", "-fwrapv -fno-wrapv", False),
        ("*cpp:\n+ %{DX*:-DSET}", "-D X1", True),
    ],
)
def test_specs_see_the_options_in_force_and_stand_where_gccs_do(
    ourocc, files, spec, options, is_set
):
    files({"spec": spec, "s.c": "SET"})
    text = ourocc("-specs=spec", *options.split(), "-E", "-P", "s.c").stdout
    assert text.strip() == ("1" if is_set else "SET")


def test_with_specs_a_plugin_runs_once_and_a_response_file_is_read_once(ourocc, files):
    plugin = "import ourocc\nopen('runs', 'a').write('x')\nidle = ourocc.module_pass(lambda m: 0)"
    files({"spec": "*cpp:\n+ %{DA:-DB=2}", "p.py": plugin, "inner": "-DA", "s.c": "A B C"})
    ourocc("-specs=spec", "-fplugin=p.py", "-c", "m.c")
    assert os.path.getsize("runs") == 1
    os.mkfifo("pipe")
    with subprocess.Popen("echo @inner -specs=spec -E >pipe; rm pipe", shell=True):
        assert ourocc("-P", "@pipe", "-DC=3", "s.c").stdout.split() == ["1", "2", "3"]


def test_a_precompiled_header_is_checked_and_then_read_as_text(ourocc, files):
    files({"all.h": "#define ANSWER 0\n", "bad.h": "int x = ;", "u.c": "int x = ANSWER;"})
    ourocc("-x", "c-header", "-c", "all.h", "-o", "all.h.gch", "-MD", "-MF", "all.d")
    assert os.path.getsize("all.h.gch") and os.path.getsize("all.d")
    ourocc("-Winvalid-pch", "-include", "all.h", "-fpch-preprocess", "-c", "u.c")
    ourocc("bad.h", status=1)
    assert not os.path.exists("bad.h.gch")


@pytest.mark.parametrize("choice, kept", [("obj", "d/m.i"), ("cwd", "m.i")])
def test_where_temporaries_are_kept(ourocc, choice, kept):
    os.mkdir("d")
    ourocc(f"-save-temps={choice}", "--compile", "m.c", "--output", "d/m.o")
    assert os.path.exists(kept)


def test_recorded_switches_hold_no_macro_or_path(ourocc):
    ourocc("-g", "-grecord-gcc-switches", "-O2", "-DKEY=7", "-ffile-prefix-map=/a=b", "-c", "m.c")
    [producer] = [line for line in run("readelf", "-wi", "m.o").splitlines() if "producer" in line]
    assert producer.endswith(" -g -O2")


def test_pragma_once_covers_a_copy_with_the_same_time(ourocc, files):
    files({"a.h": "#pragma once\nstruct s { int x; };\n", "u.c": '#include "a.h"\n#include "b.h"'})
    shutil.copy2("a.h", "b.h")
    ourocc("-c", "u.c")
    os.utime("b.h", (1, 1))
    assert "redefinition" in ourocc("-c", "u.c", status=1).stderr


def test_calls_of_libm_initialise_as_with_gcc(ourocc, files):
    calls = "sqrt(2.0) sinf(1e6f) powl(2,0.5L) -exp(1)*2 cbrt(-8) round(-0.4) log2(10) atan2(1,-3)"
    files({"t.c": f"#include <math.h>\nlong double t[] = {{{', '.join(calls.split())}}};"})
    ourocc("-c", "t.c", "-o", "ours.o")
    run("gcc", "-c", "t.c")
    assert run("readelf", "-x.data", "ours.o") == run("readelf", "-x.data", "t.o")
    files({"t.c": "#include <math.h>\ndouble t = sqrt(-1);"})
    assert "not constant" in ourocc("-c", "t.c", status=1).stderr


def test_a_thin_archive_may_hold_a_plain_one(ourocc, files):
    files({"l.c": "int f(void) { return 0; }", "u.c": "int f(void); int main() { return f(); }"})
    ourocc("-c", "l.c")
    run("ar", "rcs", "plain.a", "l.o")
    run("ar", "rcT", "thin.a", "plain.a")
    ourocc("u.c", "thin.a")
    run("./a.out")


def test_the_needed_processor_and_each_version_are_named(ourocc, files):
    note = '.section .note.gnu.property,"a",@note; .balign 8; .long 4, 16, 5; .asciz "GNU"'
    files({"n.s": note + "; .long 0xc0008002, 4, 4, 0\n", "v.map": "V_1 { main; };"})
    ourocc("-shared", "m.c", "n.s", "-Wl,--version-script=v.map")
    shown = run("readelf", "-nW", "--dyn-syms", "a.out")
    assert "x86-64-v3" in shown and "ABS V_1" in shown


def test_registered_frames_are_unwound(ourocc, files):
    source = r"""
        #include <string.h>
        #include <sys/mman.h>
        #include <unwind.h>
        void __register_frame(void *), __deregister_frame(void *);
        static _Unwind_Reason_Code count(struct _Unwind_Context *, void *n) { return !++*(int *)n; }
        static int depth(void) { int n = 0; _Unwind_Backtrace(count, &n); return n; }
        int main(void) {
          char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *table = code + 64;
          memcpy(code, "\x50\xff\xd7\x59\xc3", 5); /* push; call *%rdi; pop; ret */
          memcpy(table, "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x10\x90\1\0\0"
                        "\x10\0\0\0\x1c\0\0\0\xa0\xff\xff\xff\5\0\0\0\0\0\0\0", 44);
          int (*call)(void *) = (void *)code, blind = call(depth);
          __register_frame(table);
          int seeing = call(depth);
          __deregister_frame(table);
          return !(seeing > blind && call(depth) == blind);
        }
    """
    files({"j.c": source})
    ourocc("-static", "j.c")
    run("./a.out")


def test_riscv_objects_may_share_their_prologues(ourocc):
    riscv = Toolchain("riscv64")
    source = "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } main() { return f(9) - 34; }"
    riscv.compile("s.c", source, "-Os", "-msave-restore")
    assert "__riscv_save" in riscv.tool("nm", "s.o")
    ourocc("--target=riscv64-linux-gnu", "-static", "s.o")
    riscv.execute()


def test_riscv_objects_find_their_small_atomics_and_trapping_sums(ourocc):
    riscv = Toolchain("riscv64")
    source = """
        unsigned char c = 5; volatile __int128 wide = 3; __int128 __addvti3(__int128, __int128);
        int main(void) {
          int same = __sync_fetch_and_add(&c, 2) == 5 && __sync_nand_and_fetch(&c, 6) == 249;
          return !(same && __sync_bool_compare_and_swap(&c, 249, 1) && __addvti3(wide, c) == 4);
        }"""
    riscv.compile("s.c", source)
    ourocc("--target=riscv64-linux-gnu", "-static", "s.o")
    riscv.execute()


@pytest.mark.parametrize("target", TARGETS)
def test_descriptors_and_zeroing_keep_results(ourocc, files, target):
    library = """
        __thread double kept = 2;
        typedef struct { long a, b; } pair;
        pair split(long x) { return (pair){x + kept, x}; }
        long double scale(double x, double y) { return x * kept + y; }
    """
    user = """
        typedef struct { long a, b; } pair; pair split(long); long double scale(double, double);
        int main(void) { pair p = split(5); return p.a != 7 || p.b != 5 || scale(3, 1) != 7; }
    """
    files({"l.c": library, "u.c": user})
    toolchain = Toolchain(target)
    flags = [f"--target={target}-linux-gnu", "-O2", "-fzero-call-used-regs=all"]
    ourocc(*flags, *["-mtls-dialect=gnu2"] * ("86" in target), "-fPIC", "-shared", "-ol.so", "l.c")
    ourocc(*flags, "u.c", "./l.so")
    toolchain.execute()


PROTECTED = r"""
static void *context[5];
static __attribute__((noipa)) void jump(void) { __builtin_longjmp(context, 1); }
static __attribute__((noipa)) int pick(int x, int (*f)(int)) {
  static void *const labels[] = {&&even, &&odd};
  switch (x) {
  case 0: x = f(3); break;
  case 1: x = f(x) * 5; break;
  case 2: x = f(x) - 9; break;
  case 3: return f(4);
  case 4: x = f(f(x)); break;
  case 5: x = 77 / f(x); break;
  }
  goto *labels[x & 1];
even: return x;
odd: return -x;
}
static int twice(int x) { return 2 * x; }
int unmarked(int);
__asm__(".text; unmarked: ret");
void _start(void) {
  int sum = 0;
  for (int i = 0; i < 6; i++) sum += pick(i, FAULT ? unmarked : twice);
  if (!__builtin_setjmp(context)) jump();
  register long status __asm__("x0") = sum != 38, call __asm__("x8") = 93;
  __asm__ volatile("svc 0" : : "r"(status), "r"(call));
}
"""


@pytest.mark.parametrize(
    "level, fault, status", [("-O0", 0, 0), ("-O2", 0, 0), ("-O2", 1, -signal.SIGILL)]
)
def test_branch_protection_is_enforced(ourocc, files, level, fault, status):
    emulator = Toolchain("aarch64").emulator
    files({"p.c": PROTECTED})
    flags = "--target=aarch64-linux-gnu -mbranch-protection=standard -static -nostdlib".split()
    ourocc(*flags, level, f"-DFAULT={fault}", "-Wl,-z,force-bti,--fatal-warnings", "p.c")
    assert subprocess.run([*emulator, "./a.out"], capture_output=True).returncode == status


HIJACKED = r"""
static void leave(long code) {
  register long status __asm__("x0") = code, call __asm__("x8") = 93;
  __asm__ volatile("svc 0" : : "r"(status), "r"(call));
}
static void elsewhere(void) { leave(7); }
static __attribute__((noipa)) void overwrite(void *volatile *frame) {
  if (FAULT) frame[1] = elsewhere;
}
static __attribute__((noipa)) int victim(void) {
  overwrite(__builtin_frame_address(0));
  return 0;
}
void _start(void) { leave(victim()); }
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "protection, fault, statuses",
    [("standard", 0, [0]), ("none", 1, [7]), ("standard", 1, [-signal.SIGSEGV, -signal.SIGILL])],
)
def test_a_return_address_is_authenticated(ourocc, files, level, protection, fault, statuses):
    """One address in 128 passes for signed, so the verdict is that of most runs."""
    emulator = Toolchain("aarch64").emulator
    files({"p.c": HIJACKED})
    flags = ["--target=aarch64-linux-gnu", f"-mbranch-protection={protection}", f"-DFAULT={fault}"]
    ourocc(*flags, level, "-static", "-nostdlib", "p.c")
    runs = [subprocess.run([*emulator, "./a.out"], capture_output=True) for _ in range(7)]
    assert statistics.mode(each.returncode for each in runs) in statuses


def test_target_clones_is_one_function(ourocc, files):
    declared = '__attribute__((target_clones("avx2", "default"))) int f(int); void *own(void);'
    defined = "int f(int x) { static int n; return x + ++n; } void *own(void) { return f; }"
    user = "int main(void) { return f(1) + f(1) != 5 || own() != f; }"
    files({"f.c": declared + defined, "u.c": declared + user})
    ourocc("-O2", "u.c", "f.c")
    run("./a.out")


def test_darwin_s_option_for_dynamic_linking_is_what_happens_anyway(ourocc):
    ourocc("-dynamic", "m.c")
    assert "libc.so" in run("readelf", "-d", "a.out")
    assert "-dynamiclib" in ourocc("-dynamiclib", "m.c", status=1).stderr


def test_options_that_old_makefiles_give_and_that_change_nothing(ourocc):
    idle = "-ftrampolines -fno-split-stack -funsafe-loop-optimizations -mpush-args -mno-recip"
    usual = ourocc("-O2", "-S", "-o-", "m.c").stdout
    assert ourocc("-O2", *idle.split(), "-S", "-o-", "m.c").stdout == usual


def test_a_listing_is_refused_by_name(ourocc):
    assert "listing" in ourocc("-Wa,-adhlns=m.lst", "-c", "m.c", status=1).stderr
