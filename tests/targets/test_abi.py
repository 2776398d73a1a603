"""Our objects and GCC's call each other. `ourolab fuzz signatures` tries many more."""

from pathlib import Path
from random import Random

import pytest
from cross import ARCHITECTURES, Tools

from ourolab.fuzz.cases import Case
from ourolab.fuzz.generators import draw_cases
from ourolab.fuzz.machines import Machine
from ourolab.fuzz.trial import Trial
from ourolab.suites.model import Target

# Types whose passing the ABIs' documents leave open, or that few programs have. Each has an `x`.
RARE = """
struct { float x; int none[0]; }
struct { float x, y; int none[0]; }
struct { struct {} empty[2]; float x, y; }
struct { double first, x __attribute__((aligned(64))); }
struct { struct __attribute__((packed)) { short a; char b; } pair[2]; char x; }
union { float x; int : 0; }
struct { float a; int : 0; float x; }
struct { float x; float rest[]; }
struct { _Complex float x; char none[0]; }
struct { double __attribute__((vector_size(8))) lone; float x; }
struct { char c; float __attribute__((vector_size(32))) wide; int x; }
""".strip().splitlines()


def call_both_ways(ourocc_command, tmp_path, machine, cases):
    Tools(machine.target.architecture, tmp_path).require()
    trial = Trial(ourocc_command, machine, tmp_path)
    expected = trial.expect(cases)
    for trial.our_file in ("main.c", "other.c"):
        assert trial.compare(expected) == "", trial.messages


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("machine", [*ARCHITECTURES, "i686 -msse2 -mfpmath=sse", "x86_64 -mavx"])
def test_random_signatures(ourocc_command, tmp_path, machine, level):
    architecture, *options = machine.split()
    if "-mavx" in options and "avx" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor lacks AVX")
    machine = Machine(Target(architecture), tuple(options), (level,))
    cases = draw_cases("signatures", Random(level), machine, 60_000)
    call_both_ways(ourocc_command, tmp_path, machine, cases)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_rare_shapes(ourocc_command, tmp_path, architecture):
    cases = []
    for number, type in enumerate(RARE):
        head = f"typedef {type} T{number}; T{number} f{number}(T{number} t, int by)"
        trial = f'printf("%d\\n", (int)f{number}((T{number}){{.x = 21}}, 2).x);'
        cases.append(Case(f"f{number}", head + ";", trial, 1, head + " { t.x *= by; return t; }"))
    call_both_ways(ourocc_command, tmp_path, Machine(Target(architecture), (), ("-O1",)), cases)


# Records that i686 may hold as one scalar, and so align to 4 as members.
SMALL = """
struct { int x, y; Floats none[0]; }
struct { int x, y; Floats rest[]; }
struct { Floats none[0]; char odd[3]; }
struct { Floats none[0]; _Complex float x; }
struct { Floats none[0]; _Complex double x; }
struct { Floats none[0]; _Alignas(4) int x; }
union { Floats both; long long x; }
union { Integers both; long long x; }
struct { Integers both; }
struct { _Atomic long long x; }
struct { _Atomic _Complex double x; }
struct { struct { _Atomic double x[1]; } inner; int after; }
struct { struct { _Alignas(8) long long x; } inner; }
""".strip().splitlines()


@pytest.mark.parametrize("option", ["-mno-mmx", "-msse2"])
def test_small_records_align_as_in_gcc_on_i686(ourocc_command, tmp_path, option):
    tools = Tools("i686", tmp_path).require()
    text = "typedef float Floats __attribute__((vector_size(8)));\n"
    text += "typedef int Integers __attribute__((vector_size(8)));\n"
    for number, type in enumerate(SMALL):
        text += f"typedef {type} T{number};\nchar facts{number}[] = {{ __alignof__(T{number}),"
        text += f" _Alignof(T{number}), sizeof(struct {{ char c; T{number} t; }}) }};\n"
    (tmp_path / "a.c").write_text(text)
    facts = []
    for command in (["i686-linux-gnu-gcc"], [*ourocc_command, "--target=i686-linux-gnu"]):
        tools.run(*command, option, "-c", "a.c")
        tools.gnu("objcopy", "-Obinary", "-j.data", "a.o", "a.bin")
        facts.append((tmp_path / "a.bin").read_bytes())
    assert facts[0] == facts[1] != b""


def test_an_empty_variadic_argument_takes_no_register_on_riscv(ourocc_command, tmp_path):
    head = "typedef struct __attribute__((aligned(16))) {} empty; int f(int first, ...)"
    body = """{
        __builtin_va_list list;
        __builtin_va_start(list, first);
        __builtin_va_arg(list, empty);
        return __builtin_va_arg(list, int);
    }"""
    case = Case("f", head + ";", 'printf("%d\\n", f(1, (empty){}, 42, 7));', 1, head + body)
    call_both_ways(ourocc_command, tmp_path, Machine(Target("riscv64"), (), ("-O1",)), [case])


# Likewise, where a record may go in registers as if it were its one part.
SMALL = """
struct { int x; char rest[]; }
struct { char three[3], x; }
struct { struct { char a, b, c; } three; char x; }
union { char three[3]; int x; }
struct { char __attribute__((vector_size(4))) lanes; }
struct { float __attribute__((vector_size(8))) lanes; }
struct { int __attribute__((vector_size(16))) lanes; }
""".strip().splitlines()


BESIDE_NOTHING = """
struct { int none[0]; int __attribute__((vector_size(16))) lanes; }
struct __attribute__((packed)) { int none[0]; int __attribute__((vector_size(8))) lanes; }
struct __attribute__((packed)) { int none[0]; _Complex float x; }
""".strip().splitlines()


@pytest.mark.parametrize(
    ("machine", "types"),
    [
        ("i686 -freg-struct-return", SMALL),
        ("i686 -freg-struct-return -msse2 -mno-mmx", SMALL),
        ("aarch64", BESIDE_NOTHING),
        ("aarch64 -mstrict-align", BESIDE_NOTHING),
        ("riscv64", BESIDE_NOTHING),
        ("riscv64 -mno-strict-align", BESIDE_NOTHING),
    ],
)
def test_small_records_in_registers(ourocc_command, tmp_path, machine, types):
    architecture, *options = machine.split()
    cases = []
    for number, type in enumerate(types):
        x = "lanes[1]" if "lanes" in type else "x"
        head = f"typedef {type} T{number}; T{number} f{number}(T{number} t, int by)"
        head = head.replace("; T", "; __attribute__((regparm(3))) T")
        trial = f'T{number} t = {{}}; t.{x} = 21; printf("%d\\n", (int)f{number}(t, 2).{x});'
        body = head + f" {{ t.{x} *= by; return t; }}"
        cases.append(Case(f"f{number}", head + ";", "{" + trial + "}", 1, body))
    machine = Machine(Target(architecture), tuple(options), ("-O1",))
    call_both_ways(ourocc_command, tmp_path, machine, cases)


@pytest.mark.parametrize("machine", ["i686", "i686 -msse2 -mno-mmx", "aarch64"])
def test_vectors_of_one_lane(ourocc_command, tmp_path, machine):
    architecture, *options = machine.split()
    cases = []
    for number, lane in enumerate(["char", "int", "float", "long long", "double"]):
        head = f"typedef {lane} T{number} __attribute__((vector_size(sizeof({lane}))));"
        head += f" __attribute__((fastcall)) T{number} f{number}(T{number} t, int by)"
        trial = f'printf("%d\\n", (int)f{number}((T{number}){{21}}, 2)[0]);'
        cases.append(Case(f"f{number}", head + ";", trial, 1, head + " { t[0] *= by; return t; }"))
    machine = Machine(Target(architecture), tuple(options), ("-O1",))
    call_both_ways(ourocc_command, tmp_path, machine, cases)


def test_a_vector_that_would_go_in_an_mmx_register_is_refused(ourocc):
    source = "typedef int v __attribute__((vector_size(8))); v same(v a) { return a; }"
    result = ourocc("-m32", "-msse2", "-S", "-xc", "-", input=source, status=1)
    assert "MMX register is not supported" in result.stderr
