"""Resolution, versions, archives, and what is said when they go wrong."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from link.toolchains import ld, run

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import Sources
from ourocc.driver.tools import archiver
from ourocc.link.main import link

MAIN = "int f(void);\nint main(void)\n{\n    return f() + 0 * f();\n}"


def test_undefined_symbol_names_file_function_and_line(cross):
    message = cross.link(cross.compile("m.c", MAIN, "-g"), fails=True)
    assert "m.c:4: m.o: in function 'main': undefined reference to 'f'" in message


def test_duplicate_symbol_names_both(gcc):
    objects = [
        gcc.compile(name, "\nint f(void) { return 0; }", "-gdwarf-4") for name in ("a.c", "b.c")
    ]
    message = ld("-shared", *objects, fails=True)
    assert "b.c:2: b.o: multiple definition of 'f'" in message and "a.c:2: a.o: first" in message
    ld("-shared", *objects, "-z", "muldefs")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (
            "movl $far, %eax",
            "--defsym=far=0x100000000",
            "R_X86_64_32 against 'far' is out of range",
        ),
        ("here: movl $here, %eax", "-pie", "recompile with -fPIE"),
        ("movl x(%rip), %eax", "-shared", "recompile with -fPIC"),
        ("here: .quad here", "-shared -z text", "read-only"),
        (".hidden x; call x", "-shared", "undefined reference to hidden symbol 'x'"),
        ("call x", "-shared --no-undefined", "undefined reference to 'x'"),
        ("lea _binary_t_s_size(%rip), %rax", "-pie -b binary t.s", "is absolute"),
        ("nop", "-lnowhere", "cannot find -lnowhere"),
        ("nop", "--wings=all", "unrecognized linker option '--wings=all'"),
        ("nop", "-z nonsense", "unrecognized linker option"),
        ("nop", "-m elf_i386", "for another target"),
    ],
)
def test_refusals(gcc, text, options, expected):
    assert expected in ld(gcc.compile("t.s", text), *options.split(), fails=True)


def test_damaged_inputs_never_crash(gcc):
    data = Path(gcc.compile("library.c", None, "-fPIC", "-g")).read_bytes()
    Path("bad.o").write_bytes(data[:-30])
    assert "cut short" in ld("-shared", "bad.o", fails=True)
    chance = random.Random(1)
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(6):
            damaged[chance.randrange(len(data))] = chance.choice([0, 1, 0x7F, 0xFF])
        Path("bad.o").write_bytes(damaged)
        diagnostics = Diagnostics(Sources())
        result = link(["-shared", "bad.o", "--eh-frame-hdr"], diagnostics)
        assert (not result.pieces) == (diagnostics.error_count > 0)


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_libraries_are_searched_by_either_table_and_may_be_damaged(gcc, style):
    library = gcc.compile("l.c", "int one = 1; int two(void) { return 2; }", "-fPIC")
    ld("-shared", library, "--hash-style=" + style, "-z", "noseparate-code", "-o", "l.so")
    user = gcc.compile("u.c", "extern int one, two(); int _start() { return one + two(); }")
    ld(user, "l.so")
    ld("l.so", user)
    data = Path("l.so").read_bytes()
    chance = random.Random(1)
    places = [at for at in range(len(data)) if any(data[at & -8 : at + 8])]
    for _ in range(100):
        damaged = bytearray(data)
        for _ in range(8):
            damaged[chance.choice(places)] = chance.choice([0, 1, 0x7F, 0xFF])
        Path("l.so").write_bytes(damaged)
        diagnostics = Diagnostics(Sources())
        result = link(chance.sample([user, "l.so"], 2), diagnostics)
        assert (not result.pieces) == (diagnostics.error_count > 0)


@pytest.mark.parametrize("letters", ["rcs", "rcsT", "rcS"])
def test_archives_serve_what_precedes_them(gcc, letters):
    main = gcc.compile("m.c", MAIN)
    first = gcc.compile("first_with_a_long_name.c", "int g(void); int f(void) { return g(); }")
    second = gcc.compile("b.c", "int h(void); int g(void) { return h(); }")
    third = gcc.compile("c.c", "int h(void) { return 0; }")
    unused = gcc.compile("d.c", "int unused;")
    os.mkdir("lib")
    assert archiver.main([letters, "lib/liba.a", first, third, unused]) == 0
    assert archiver.main([letters, "lib/libb.a", second]) == 0
    run("ar", letters + "D", "lib/gnu.a", first, third, unused)
    assert Path("lib/liba.a").read_bytes() == Path("lib/gnu.a").read_bytes()
    assert "reference to 'h'" in gcc.link(main, "-Llib", "-la", "-lb", fails=True)
    gcc.link(main, "-Llib", "-Wl,-(", "-la", "-lb", "-Wl,-)")
    gcc.execute()
    assert "unused" not in gcc.symbols()
    gcc.link(main, "-Llib", "-Wl,--whole-archive", "-la", "-lb", "-Wl,--no-whole-archive")
    assert "unused" in gcc.symbols()


def test_archiver_edits_as_gnu_ar_does(gcc):
    for name in "abcd":
        Path(name).write_text(name * (ord(name) % 3))
    for words in ["qc X a b c", "r X d a", "mb b X d", "d X c", "q X a", "ra d X c"]:
        assert archiver.main(words.replace("X", "ours.a").split()) == 0
        run("ar", *words.replace("X", "gnu.a").split())
        assert Path("ours.a").read_bytes() == Path("gnu.a").read_bytes(), words
    os.remove("b")
    assert archiver.main(["x", "ours.a", "b"]) == 0 and Path("b").read_text() == "bb"
    assert archiver.main(["r", "b", "a"]) == 1 and Path("b").read_text() == "bb"


def test_versions(gcc):
    text = """
        int old(void) { return 1; } int new(void) { return 0; } int g(void) { return 0; }
        __asm__(".symver old, f@V1; .symver new, f@@V2");"""
    Path("map").write_text("V1 { global: f; g; local: *; }; # old\nV2 { f; } V1;")
    gcc.link(
        "-shared",
        gcc.compile("l.c", text, "-fPIC"),
        "-Wl,--version-script=map,-h,libl.so",
        "-o",
        "libl.so",
    )
    assert set(gcc.symbols("libl.so", "-D")) >= {"f@V1", "f@@V2", "g@@V1"}
    assert "old" not in gcc.symbols("libl.so", "-D")
    text = (
        'int f(), first(); __asm__(".symver first, f@V1"); int main() { return f() + first() - 1; }'
    )
    for linker in (gcc.link, lambda *flags: gcc.tool("gcc", *flags)):
        linker(gcc.compile("m.c", text), "libl.so", "-Wl,-rpath,.")
        gcc.execute()


def test_the_default_version_is_the_library_s_name(gcc):
    library = gcc.compile("l.c", "int f(void) { return 1; }", "-fPIC")
    gcc.link("-shared", library, "-Wl,--default-symver,-h,libl.so.1", "-o", "libl.so")
    assert "f@@libl.so.1" in gcc.symbols("libl.so", "-D")


def test_wrap_as_needed_and_garbage(gcc):
    text = """
        int __real_atoi(const char *), atoi(const char *), missing(void);
        int __wrap_atoi(const char *s) { return __real_atoi(s) - 1; }
        int dead(void) { return missing(); }
        int main(void) { return atoi("1"); }"""
    main = gcc.compile("m.c", text, "-ffunction-sections", "-fno-builtin")
    gcc.link(main, "-Wl,--wrap=atoi,--gc-sections,--as-needed", "-lm")
    gcc.execute()
    assert "dead" not in gcc.symbols() and "libm" not in gcc.tool("readelf", "-d", "a.out")


def test_equal_strings_are_merged_and_debugging_works(gcc):
    first = gcc.compile("a.c", 'const char *f(void) { return "one copy"; }', "-g")
    second = gcc.compile("b.c", 'char *f(); int main() { return f() != "one copy"; }', "-g")
    gcc.link(first, second, "-Wl,--compress-debug-sections=zlib")
    gcc.execute()
    assert "b.c:1" in gcc.tool("addr2line", hex(gcc.symbols()["main"][0]))
    headers = gcc.tool("readelf", "-lW", "a.out")
    assert "GNU_RELRO" in headers and "RWE" not in headers
    assert subprocess.run(["readelf", "-aw", "a.out"], capture_output=True).stderr == b""


def test_thin_member_whose_name_would_just_fit_the_header(gcc):
    run("ar", "rcT", "thin.a", gcc.compile("fifteen_chars.c", "int f;"))
    ld("-r", "--whole-archive", "thin.a")
    assert "f" in gcc.symbols()


def test_a_section_attribute_may_hide_its_flags_in_a_comment(ourocc, tmp_path):
    (tmp_path / "old.c").write_text(r"""
    __asm__(".section .gnu.warning.old\n.previous\n.section cleared, \"aw\", %nobits\n.previous");
    __attribute__((used, section(".gnu.warning.old\n#APP\n\t#"))) static char why[] = "avoid it";
    void *slot __attribute__((section("cleared\n#APP\n\t#")));
    extern void *__start_cleared[];
    int old(void) { return __start_cleared != &slot; }""")
    (tmp_path / "main.c").write_text("int old(void); int main(void) { return old(); }")
    assert "avoid it" in ourocc("-O2", "-g", "main.c", "old.c").stderr
    subprocess.run([tmp_path / "a.out"], check=True)
