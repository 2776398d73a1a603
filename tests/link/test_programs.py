"""Whole programs on every target, in every kind of output."""

import shutil
from pathlib import Path

import pytest
from link.toolchains import PROGRAMS, ld, run

import ourocc

RUNTIME = Path(ourocc.__file__).parent / "runtime"


@pytest.mark.parametrize(
    ("compiled", "linked"),
    [
        ("-fPIE", "-pie -Wl,-z,now,-z,pack-relative-relocs"),
        ("-fno-pie -g -gz -ffunction-sections", "-no-pie -Wl,--gc-sections,--hash-style=sysv"),
        ("-fPIC -fno-plt", "-pie -Wl,--emit-relocs"),
    ],
)
def test_program_and_shared_library(cross, compiled, linked):
    cross.link("-shared", cross.compile("library.c", None, "-fPIC"), "-o", "libl.so")
    main = cross.compile("main.c", None, *compiled.split())
    assert cross.link(main, *linked.split(), "-L.", "-ll", "-lm", "-Wl,-rpath,.") == ""
    assert cross.execute() == "done\n"


def test_relative_relocations_are_in_the_order_of_their_places(cross):
    objects = [cross.compile(name, None, "-fPIE") for name in ("main.c", "library.c")]
    cross.link("-pie", *objects, "-lm")
    lines = cross.tool("readelf", "-rW", "a.out").splitlines()
    places = [line.split()[0] for line in lines if "_RELATIVE" in line]
    assert len(places) > 3 and places == sorted(places)


@pytest.mark.parametrize("kind", ["-static", "-static-pie"])
def test_static_program_through_a_partial_link(cross, kind):
    if kind == "-static-pie" and "riscv" in cross.prefix:
        pytest.skip("this C library has no rcrt1.o")
    objects = [cross.compile(name, None, "-fPIC", "-g") for name in ("main.c", "library.c")]
    ld("-r", *objects, "-o", "both.o")
    cross.link(kind, "both.o", "-lm")
    assert cross.execute() == "done\n"
    cross.tool("gcc", "both.o", "-lm")  # GNU ld takes our object too
    assert cross.execute() == "done\n"


def test_a_static_pie_starts_without_relaxation(cross):
    if "riscv" in cross.prefix:
        pytest.skip("this C library has no rcrt1.o")
    cross.link("-static-pie", "-Wl,--no-relax", cross.compile("m.c", "main() { return 0; }"))
    cross.execute()


def test_a_weak_function_is_tested_through_its_slot_at_a_fixed_address(cross):
    text = "__attribute__((weak)) int absent(); main() { return absent ? absent() : 0; }"
    cross.link("-no-pie", cross.compile("m.c", text, "-O1", "-fno-pie", "-fno-plt"))
    cross.execute()


def test_thread_local_descriptors(cross):
    if "86" not in cross.prefix:
        pytest.skip("descriptors are AArch64's default, and RISC-V has none")
    objects = [
        cross.compile(name, None, "-fPIC", "-mtls-dialect=gnu2") for name in ("main.c", "library.c")
    ]
    cross.link("-shared", objects[1], "-o", "libl.so")
    for second in (objects[1], "./libl.so"):
        cross.link(objects[0], second, "-lm")
        assert cross.execute() == "done\n"


def test_runtime_does_what_libgcc_does(cross):
    names = ["integers", "floats", "complex", "atomics", "unwind", "module"]
    names += ["processor"] * ("86" in cross.prefix)
    flags = ["-fPIC", "-funwind-tables", "-I", RUNTIME.parent / "include"] + [
        "-mno-outline-atomics"
    ] * ("aarch" in cross.prefix)
    cross.tool("gcc", "-O1", "-c", *flags, *[RUNTIME / f"{name}.c" for name in names])
    start, first, last = [cross.tool("gcc", f"-print-file-name=crt{n}.o").strip() for n in "1in"]

    def link_without_gcc(program):
        objects = [start, first, program, *[f"{name}.o" for name in names]]
        cross.link("-static", "-nostdlib", "-Wl,--eh-frame-hdr", *objects, "-lm", "-lc", last)

    program = cross.compile("arithmetic.c", None, "-frounding-math")
    cross.tool("gcc", "-static", program, "-lm")
    expected = cross.execute()
    link_without_gcc(program)
    assert cross.execute() == expected
    link_without_gcc(
        cross.compile("unwinding.c", None, "-fexceptions", "-fasynchronous-unwind-tables")
    )
    assert cross.execute() == "done\n"


@pytest.mark.parametrize("kind", ["-pie", "-static"])
def test_ourocc_needs_nothing_of_gcc(ourocc, tmp_path, kind):
    ourocc("-O1", kind, PROGRAMS / "unwinding.c", "-Wl,-Map,map")
    assert run(tmp_path / "a.out") == "done\n"
    assert "/gcc" not in (tmp_path / "map").read_text()


def test_ourocc_compiles_its_runtime(ourocc, gcc):
    program = gcc.compile("arithmetic.c", None, "-frounding-math")
    gcc.tool("gcc", program, "-lm")
    expected = gcc.execute()
    ourocc(program, "-lm")
    assert gcc.execute() == expected


@pytest.mark.skipif(not shutil.which("ld.bfd"), reason="GNU ld is not installed")
def test_another_linker_on_request_only(ourocc, tmp_path):
    (tmp_path / "t.c").write_text("int main(int n, char **v) { return (__int128)4 / n - 4; }")
    assert "ld.bfd" in ourocc("-v", "-fuse-ld=bfd", "t.c").stderr
    run(tmp_path / "a.out")
    assert "cannot find the linker" in ourocc("-fuse-ld=absent", "t.c", status=1).stderr


def test_aarch64_veneers_and_erratum(cross):
    if "aarch64" not in cross.prefix:
        pytest.skip("only AArch64 has these")
    text = """
        .globl _start; _start: bl far; b 1f
        .balign 4096; .skip 4092
        1: adrp x1, value; str xzr, [sp, -16]; ldr w2, [x1, :lo12:value]
        add x0, x0, x2; mov x8, 93; svc 0
        .section .far, "ax"; far: mov x0, -7; ret
        .data; value: .long 7"""
    ld(cross.compile("t.s", text), "--section-start=.far=0x40000000", "--fix-cortex-a53-843419")
    cross.execute()
    code = cross.tool("objdump", "-d", "a.out")
    assert "br\tx16" in code and "ldr" not in code.partition("xzr")[2].splitlines()[1]


def test_riscv_calls_shrink_and_alignment_holds(cross):
    if "riscv" not in cross.prefix:
        pytest.skip("only RISC-V has this")
    text = (
        ".globl _start; _start: call f; li a7, 93; ecall; .balign 16; f: tail g; g: li a0, 0; ret"
    )
    ld(cross.compile("t.s", text))
    cross.execute()
    symbols = cross.symbols()
    assert symbols["f"][0] % 16 == 0 and symbols["g"][0] - symbols["f"][0] == 2
    assert "auipc" not in cross.tool("objdump", "-d", "a.out")
