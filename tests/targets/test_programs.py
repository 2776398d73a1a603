"""Programs for AArch64 and RISC-V, run under qemu."""

import re
import subprocess
from pathlib import Path

import pytest
from cross import LOAD_STORE, Tools

HERE = Path(__file__).parent
PORTABLE = [path for path in sorted(HERE.glob("../cases/run/*.c")) if "_x86" not in path.name]
OWN = sorted(HERE.glob("programs/*.c"))

pytestmark = pytest.mark.parametrize("architecture", LOAD_STORE)


@pytest.fixture
def tools(architecture, tmp_path):
    return Tools(architecture, tmp_path).require()


@pytest.fixture
def cc(ourocc, tools):
    return lambda *arguments, **options: ourocc(f"--target={tools.triple}", *arguments, **options)


def named(paths):
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


@named(PORTABLE + OWN)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_runs(cc, tools, path, level):
    cc(level, "-fverify", "-w", path, "-lm")
    tools.execute()


@named(PORTABLE[::3] + OWN)
def test_text_through_gnu_as_runs_too(cc, tools, path):
    cc("-O2", "-g", "-w", "-S", path, "-o", "t.s")
    tools.gnu("gcc", "t.s", "-lm", "-latomic")
    tools.execute()


def test_text_through_our_own_assembler_runs_too(cc, tools):
    """Its labels must not be taken for those that the assembler makes to pair relocations."""
    source = "volatile double x = 1.1; int main(void) { return x * 2.3 + 4.7 > 9.9; }"
    cc("-O2", "-S", "-xc", "-", "-o", "t.s", input=source)
    cc("t.s")
    tools.execute()


VARIANTS = {
    "aarch64": ["-march=armv8.1-a", "-mstrict-align", "-fno-pic -no-pie -Os"],
    "riscv64": ["-march=rv64gc_zba_zbb", "-march=rv64g -mno-strict-align", "-fno-pic -no-pie -Os"],
}


@pytest.mark.parametrize("variant", range(3))
def test_other_options(cc, tools, architecture, variant):
    for name in ["programs/operations.c", "../cases/run/atomic_ops.c"]:
        cc("-O2", "-fverify", "-w", *VARIANTS[architecture][variant].split(), HERE / name)
        tools.execute()


@pytest.mark.parametrize("option", ["-m32", "-msse2", "-march=z80", "-mabi=ilp32"])
def test_foreign_options_are_refused(ourocc, architecture, option):
    arguments = [option, f"--target={architecture}-linux-gnu", "-E", "-"]
    assert option in ourocc(*arguments, input="", status=1).stderr


@pytest.mark.parametrize("model", ["global-dynamic", "initial-exec"])
def test_shared_library_with_thread_locals(cc, tools, tmp_path, model):
    (tmp_path / "library.c").write_text(f"""
        __attribute__((tls_model("{model}"))) __thread int shared = 5;
        static __thread long own[300] = {{[299] = 7}};
        int global = 1;
        int hook(void) {{ return 100; }}
        double sum(double a, int b) {{ return a + b + shared++ + own[299]++ + global + hook(); }}
    """)
    (tmp_path / "main.c").write_text("""
        extern __thread int shared;
        extern int global;
        __thread char mine[5000] = {[4999] = 3};
        double sum(double, int);
        int hook(void) { return 200; }
        int main(void) { global = 2; return sum(1, mine[4999]) != 218 || shared != 6; }
    """)
    cc("-O2", "-fPIC", "-shared", "library.c", "-o", "libt.so")
    cc("-O2", "main.c", "./libt.so")
    tools.execute()


@pytest.mark.parametrize("linker", ["ourocc", "bfd"])
def test_debuggers_find_thread_locals(cc, architecture, tmp_path, linker):
    if architecture == "aarch64":
        pytest.skip("no linker takes the relocation that a location needs")
    (tmp_path / "t.c").write_text("""
        __thread long first[3] = {1};
        static __thread long second = 2;
        int main(void) { return first[0] + second++ != 3; }
    """)
    cc("-g", "t.c", "-fuse-ld=" + linker)
    listing = subprocess.check_output(["readelf", "-s", "-wi", tmp_path / "a.out"], text=True)
    offsets = re.findall(r"(\w+) +\d+ TLS .* (?:first|second)$", listing, re.MULTILINE)
    locations = re.findall(r"DW_OP_const8u: (\d+); DW_OP_form_tls_address", listing)
    assert sorted(map(int, locations)) == sorted(int(each, 16) for each in offsets) != []


@pytest.mark.parametrize("assembler", ["ours", "gnu"])
def test_branches_across_a_huge_function(cc, tools, tmp_path, assembler):
    """More than a megabyte, which is beyond every conditional branch and RISC-V's jump."""
    padding = 'asm volatile("' + "nop;" * 1000 + '");'
    (tmp_path / "t.c").write_text(f"""
        #define TEN(x) x x x x x x x x x x
        #define SIX(x) x x x x x x
        #define PADDING {padding}
        __attribute__((noinline)) int f(int n, int m) {{
            int turns = 0;
            do {{
                if (n & 4) {{ TEN(PADDING) turns += 100; }}
                if (n < m) {{ SIX(TEN(TEN(PADDING))) turns++; }}
            }} while (--n);
            return turns;
        }}
        int main(void) {{ return f(5, 3) != 202; }}
    """)
    if assembler == "ours":
        cc("-O2", "t.c")
    else:
        cc("-O2", "-S", "t.c")
        tools.gnu("gcc", "t.s")
    tools.execute()


def test_without_floating_point_registers(cc, tools, architecture, tmp_path):
    """AArch64 refuses floats then. RISC-V calls routines, which an ABI of its own would have."""
    options = (
        ["-mgeneral-regs-only"] if architecture == "aarch64" else ["-march=rv64imac", "-mabi=lp64"]
    )
    (tmp_path / "t.c").write_text("""
        struct big { long a[8]; };
        void copy(struct big *to, struct big *from) { *to = *from; }
        long first(int n, ...) {
            __builtin_va_list list;
            __builtin_va_start(list, n);
            return __builtin_va_arg(list, long);
        }
        #ifdef FLOATS
        float sum(float a, double b) { return a + b; }
        #endif
    """)
    cc("-O2", *options, "-S", "t.c")
    assert not re.search(r"\b([qdv]\d+|f[ast]\d+)\b", (tmp_path / "t.s").read_text())
    if architecture == "aarch64":
        assert "'fp' extension" in cc(*options, "-DFLOATS", "-c", "t.c", status=1).stderr
    else:
        assert "__adddf3" in cc(*options, "-DFLOATS", "-S", "t.c", "-o", "-").stdout


def test_split_accesses_are_costed_and_not_rejoined(cc, tools, architecture, tmp_path):
    (tmp_path / "t.c").write_text("""
        typedef struct __attribute__((packed)) { long v; } word;
        static long mix(word *p) { return p[0].v ^ p[1].v; }
        long twice(word *p, word *q) { return mix(p) + mix(q); }
        void copy(void *to, void *from) { __builtin_memcpy(to, from, 8); }
        int main(void) {
            char text[] = "_0123456789abcdefg";
            void (*volatile unseen)(void *, void *) = copy;
            unseen(text + 1, text + 2);
            return __builtin_strcmp(text, "_1234567889abcdefg");
        }
    """)
    options = ["-O2", "-fverify", "-mstrict-align", "t.c"]
    text = cc(*options, "-S", "-o-").stdout
    assert "mix:" in text and not re.search(
        "ls[lr]|s[lr]li", text.split("copy:")[1].split("ret")[0]
    )
    cc(*options)
    tools.execute()


def test_sync_builtins_are_full_barriers(ourocc, architecture):
    source = "int f(int *p) { return __sync_fetch_and_add(p, 1); }"
    arguments = [f"--target={architecture}-linux-gnu", "-O2", "-S", "-xc", "-", "-o", "-"]
    pattern = r"stlxr.*dmb\sish\b" if architecture == "aarch64" else r"amoadd\.w\.aqrl"
    assert re.search(pattern, ourocc(*arguments, input=source).stdout, re.DOTALL)
