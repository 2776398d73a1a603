"""What names mean among programs, archives and shared libraries. GNU ld must agree."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from link.toolchains import TARGETS, Toolchain, ld, run


@pytest.fixture(params=[*TARGETS, "GNU ld"])
def tools(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Gnu("x86_64") if request.param == "GNU ld" else Toolchain(request.param)


class Gnu(Toolchain):
    def link(self, *flags, fails=False):
        done = subprocess.run(
            [self.prefix + "gcc", *flags, "-Wl,-rpath-link,."], capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stderr
        return done.stderr.replace("`", "'")


def library(tools, name, text, *flags):
    path = f"./lib{name}.so"
    tools.link("-shared", tools.compile(f"{name}.c", text, "-fPIC"), *flags, "-o", path)
    return path


def archive(tools, name, text, *flags):
    run("ar", "rcs", f"lib{name}.a", tools.compile(f"{name}.c", text, *flags))
    return f"lib{name}.a"


def program(tools, declarations, value, *flags):
    text = f'int printf(const char *, ...); {declarations} int main() {{ printf("%d", {value}); }}'
    return tools.compile("main.c", text, *flags)


def answer(tools, *inputs):
    tools.link(*inputs)
    return int(tools.execute())


@pytest.mark.parametrize("way", ["origin", "rpath-link", "environment"])
def test_a_program_exports_what_a_library_s_library_uses(tools, way, monkeypatch):
    os.mkdir("deep")
    deep = "int level = 1; __attribute__((weak)) int hook() { return 10; }"
    deep += "int inner() { return level + hook(); }"
    os.rename(library(tools, "deep", deep, "-Wl,-h,libdeep.so"), "deep/libdeep.so")
    path = ["-Wl,-rpath,$ORIGIN/deep"] * (way == "origin")
    text = "int inner(); int outer() { return inner(); }"
    outer = library(tools, "outer", text, "deep/libdeep.so", *path)
    main = program(tools, "int outer(), level = 2; int hook() { return 20; }", "outer()")
    if way == "environment":
        monkeypatch.setenv("LD_LIBRARY_PATH", "deep")
    tools.link(main, outer, "-Wl,--gc-sections", *["-Wl,-rpath-link,deep"] * (way == "rpath-link"))
    assert {"level", "hook"} <= set(tools.symbols("a.out", "-D"))
    assert way != "origin" or tools.execute() == "22"
    assert "libdeep" not in tools.tool("readelf", "-d", "a.out")


def test_what_a_library_s_library_lacks_is_reported(tools):
    deep = library(tools, "deep", "int nowhere(); int inner() { return nowhere(); }")
    outer = library(tools, "outer", "int inner(); int outer() { return inner(); }", deep)
    main = program(tools, "int outer();", "outer()")
    assert "libdeep.so: undefined reference to 'nowhere'" in tools.link(main, outer, fails=True)
    tools.link(main, outer, "-Wl,--allow-shlib-undefined")
    os.remove(deep)
    complaint = tools.link(main, outer, fails=True)
    assert "-rpath-link" in complaint and "reference to 'inner'" in complaint


def test_a_program_cannot_use_a_library_that_it_does_not_name(tools):
    deep = library(tools, "deep", "int inner() { return 1; }")
    outer = library(tools, "outer", "int inner(); int outer() { return inner(); }", deep)
    main = program(tools, "int outer(), inner();", "outer() + inner()")
    assert "command line" in tools.link(main, outer, fails=True)


def test_a_version_that_is_gone_is_reported(tools):
    Path("map").write_text("NEW { inner; };")
    deep = library(tools, "deep", "int inner() { return 1; }", "-Wl,--version-script=map")
    outer = library(tools, "outer", "int inner(); int outer() { return inner(); }", deep)
    Path("map").write_text("OLD { inner; };")
    library(tools, "deep", "int inner() { return 1; }", "-Wl,--version-script=map")
    assert "'inner@NEW'" in tools.link(program(tools, "int outer();", "outer()"), outer, fails=True)


@pytest.mark.parametrize("version", ["FIRST", "SECOND"])
def test_of_old_versions_only_the_first_serves_a_library_s_plain_name(cross, version):
    Path("map").write_text("FIRST { }; SECOND { };")
    text = f'int own() {{ return 1; }} __asm__(".symver own, inner@{version}");'
    deep = library(cross, "deep", text, "-Wl,--version-script=map")
    outer = library(cross, "outer", "int inner(); int outer() { return inner(); }")
    main = program(cross, "int outer();", "outer()")
    cross.link(main, "-Wl,--no-as-needed", outer, deep, fails=version == "SECOND")
    assert version == "SECOND" or cross.execute() == "1"


def test_as_needed_is_decided_where_the_library_stands(tools):
    early = library(tools, "early", "int extra(); int f() { return extra(); }")
    late = archive(tools, "late", "int f() { return 2; }")
    spare = archive(tools, "spare", "int missing(); int extra() { return missing(); }")
    main = program(tools, "int f();", "f()")
    assert answer(tools, "-Wl,--as-needed", early, main, late, spare) == 2
    assert "early" not in tools.tool("readelf", "-d", "a.out")


def test_a_group_looks_again_at_an_as_needed_library(tools):
    shared = library(tools, "g", "int g() { return 1; }")
    user, rival = archive(tools, "f", "int g(); f() { return g(); }"), archive(tools, "r", "g() {}")
    main = program(tools, "int f();", "f()")
    assert answer(tools, main, "-Wl,--as-needed,-(", shared, user, "-Wl,-)", rival) == 1
    later = library(tools, "h", "int h() { return 0; } int g() { return 2; }")
    main = program(tools, "int f(), h();", "f() + h()")
    assert answer(tools, main, "-Wl,--as-needed,-(", shared, user, later, "-Wl,-)") == 2
    other = library(tools, "h", "int h() { return 0; }")
    tools.link(main, "-Wl,--as-needed,-(", shared, user, other, "-Wl,-)")
    assert re.findall(r"lib(.)\.so\]", tools.tool("readelf", "-d", "a.out")) == ["g", "h"]


def test_a_library_may_come_first_where_nothing_else_would_link(cross):
    last = library(cross, "last", "int g() { return 5; }")
    first = library(cross, "first", "int g(); int f() { return g(); }")
    assert answer(cross, "-Wl,--as-needed", last, first, program(cross, "int f();", "f()")) == 5


@pytest.mark.parametrize(
    ("definition", "from_later", "from_earlier"),
    [
        ("int count = 5;", 5, 5),
        ("__attribute__((weak)) int count = 5;", 0, 5),
        ("void count(void) {}", 0, 0),
    ],
)
def test_what_outranks_a_common_symbol(tools, definition, from_later, from_earlier):
    main = program(tools, "int count;", "count", "-fcommon")
    assert answer(tools, main, archive(tools, "a", definition)) == from_later
    shared = library(tools, "s", definition)
    assert answer(tools, main, shared) == from_later
    assert answer(tools, "-Wl,--no-as-needed", shared, main) == from_earlier


def test_a_common_symbol_grows_to_a_library_s_zeros(tools):
    shared = library(tools, "s", "int row[100]; int f() { return row[99] = 1; }")
    assert answer(tools, program(tools, "int row[1], f();", "f()", "-fcommon"), shared) == 1
    assert " 400 OBJECT" in tools.tool("readelf", "--dyn-syms", "a.out")


def test_protected_data_is_never_copied(cross):
    shared = library(cross, "s", '__attribute__((visibility("protected"))) int v = 3;')
    fixed = program(cross, "extern int v;", "v", "-fno-pie")
    assert "protected 'v'" in cross.link("-no-pie", fixed, shared, fails=True)
    assert answer(cross, program(cross, "extern int v;", "v", "-fPIC"), shared) == 3


def test_a_protected_function_has_one_address(cross):
    shared = library(cross, "s", '__attribute__((visibility("protected"))) int f() { return 3; }')
    caller = program(cross, "int f();", "f()", "-fno-pie")
    assert cross.link("-no-pie", caller, shared) == "" and cross.execute() == "3"
    taker = program(cross, "int f();", "(long)f", "-fno-pie")
    assert "protected 'f'" in cross.link("-no-pie", taker, shared, fails="86" in cross.prefix)


@pytest.mark.parametrize(
    ("script", "text", "expected"),
    [
        ("A { a*; }; B { ab*; };", "", "aa@@A ab@@B zz"),
        ("A { ab*; }; B { a*; };", "", "aa@@B ab@@B zz"),
        ("A { ab; }; B { a*; *; };", "", "aa@@B ab@@A zz@@B"),
        ("A { global: *; local: a*; }; B { ?b; };", "", "ab@@B zz@@A"),
        ("A { global: a*; local: ab; };", "", "aa@@A zz"),
        ("A { global: aa; local: *; };", "zz, q@@A", "aa@@A"),
        ("A { global: q; local: *; };", "zz, q@A", "q@A"),
        ("A { aa; };", "zz, aa@A", "aa@A ab zz"),
        ("A { }; B { };", "aa, aa@A", "aa@A ab zz"),
        ("A { aa; }; B { aa; };", "aa, aa@A; .symver ab, aa@@B", "aa@@B aa@A ab zz"),
        ("A { aa; };", "zz, q@@", "aa@@A ab q zz"),
    ],
)
def test_which_version_a_name_gets(tools, script, text, expected):
    Path("map").write_text(script)
    source = "aa() {} ab() {} zz() {}" + f'__asm__(".symver {text}");' * bool(text)
    exported = tools.symbols(library(tools, "v", source, "-Wl,--version-script=map"), "-D")
    assert sorted(name for name, (_, kind) in exported.items() if kind == "T") == expected.split()


@pytest.mark.parametrize(
    "script", ["B { f; } A;", "A { }; A { };", "{ f; }; A { };", "A { f; }; B { local: f; };"]
)
def test_faulty_version_scripts(tools, script):
    Path("map").write_text(script)
    source = tools.compile("l.c", "f() {}", "-fPIC")
    assert "version" in tools.link("-shared", source, "-Wl,--version-script=map", fails=True)


def test_an_older_version_is_still_a_strong_definition(tools):
    Path("map").write_text("A { v; }; B { f; };")
    weak = tools.compile("w.c", "__attribute__((weak)) int v = 1; f() { return v; }", "-fPIC")
    old = tools.compile("o.c", 'int v = 2; __asm__(".symver v, v@A");', "-fPIC")
    tools.link("-shared", weak, old, "-Wl,--version-script=map", "-o", "l.so")
    assert answer(tools, program(tools, "int f();", "f()"), "./l.so") == 2


def test_an_older_version_has_the_visibility_of_its_name(tools):
    Path("map").write_text("A { v; f; };")
    old = tools.compile("o.c", 'int v = 2; __asm__(".symver v, v@A");', "-fPIC")
    text = '__attribute__((weak, visibility("protected"))) int v = 1; f() { return v; }'
    near = tools.compile("n.c", text, "-fPIE")
    tools.link("-shared", old, near, "-Wl,--version-script=map", "-o", "l.so")
    assert answer(tools, program(tools, "int f();", "f()"), "./l.so") == 2


def test_a_library_shares_an_older_version_of_a_variable(tools):
    Path("map").write_text("A { v; f; };")
    text = 'int v = 2; __asm__(".symver v, v@A"); f() { return v; }'
    shared = library(tools, "l", text, "-Wl,--version-script=map")
    user = 'extern int v, f(); __asm__(".symver v, v@A");'
    assert answer(tools, "-no-pie", program(tools, user, "(v = 7, f())", "-fno-pie"), shared) == 7


@pytest.mark.parametrize("wanted", ["f", "f@V"])
def test_an_archive_s_default_version_serves(tools, wanted):
    member = archive(tools, "a", 'int own() { return 4; } __asm__(".symver own, f@@V");')
    rename = f'__asm__(".symver f, {wanted}");' * ("@" in wanted)
    assert answer(tools, program(tools, "int f();" + rename, "f()"), member) == 4


def test_old_lists_of_constructors_and_destructors_run_backwards(tools):
    text = "".join(f'static void {name}() {{ printf("{name}"); }}' for name in "abcdefg")
    for section, names in [("ctors", "a, b, c"), ("dtors", "d, e"), ("ctors.65000", "f, g")]:
        text += f'__attribute__((section(".{section}"), used, aligned(sizeof(long))))'
        text += f"static void (*list_{names[0]}[])() = {{{names}}};"
    tools.link(program(tools, text, "0"))
    assert tools.execute() == "gfcba0de"


@pytest.mark.parametrize("use", ["pick()", "held()"])
def test_a_resolver_may_call_another_library(cross, use):
    other = library(cross, "other", "int is_fast() { return 1; }")
    text = f"""
        int is_fast(); static int fast() {{ return 8; }}
        static void *choose() {{ return is_fast() ? fast : 0; }}
        static int pick() __attribute__((ifunc("choose")));
        static int (*volatile held)() = pick;
        int f() {{ return {use}; }}"""
    assert answer(cross, program(cross, "int f();", "f()"), library(cross, "l", text, other)) == 8


@pytest.mark.parametrize("name", ["_end", "end", "_edata", "__bss_start", "etext"])
def test_a_library_sees_the_program_s_boundaries(tools, name):
    shared = library(tools, "l", f"extern char {name}[]; char *f() {{ return {name}; }}")
    main = program(tools, "char *f();", "(unsigned long)(f() - (char *)main) < 1 << 18")
    tools.link(main, shared)
    assert name in tools.symbols("a.out", "-D") and tools.execute() == "1"


@pytest.mark.parametrize("kind", ["-pie", "-static"])
def test_thread_locals_in_the_large_model(gcc, kind):
    text = "static __thread int a = 1, b = 20; __thread int c = 300;"
    main = program(gcc, text, "a++ + b++ + c++", "-fPIC", "-mcmodel=large", "-O1")
    assert answer(gcc, kind, main) == 321


def test_a_call_with_its_own_convention_is_not_bound_lazily(ourocc, cross):
    if "86" in cross.prefix:
        pytest.skip("x86 has no such mark")
    text = ".variant_cc g; tail g@plt" if "riscv" in cross.prefix else ".variant_pcs g; b g"
    ourocc("--target=" + cross.prefix[:-1], "-c", "-xassembler", "-", "-o", "t.o", input=text)
    ld("-shared", "t.o")
    assert "VARIANT" in cross.tool("readelf", "-d", "a.out")


def test_a_variable_does_not_stand_in_for_the_c_library_s_function(tools):
    user = library(tools, "user", "long time(long *); int is_late() { return time(0) > 0; }")
    main = program(tools, "int is_late(), time = 4, optind = 2;", "is_late() + time", "-w")
    assert answer(tools, main, user) == 5
    assert {"time", "optind"} & set(tools.symbols("a.out", "-D")) == {"optind"}


def test_a_common_symbol_is_as_large_as_that_of_a_library_s_library(tools):
    deep = library(tools, "deep", "int all[64]; int fill() { return all[63] = 1; }", "-fcommon")
    outer = library(tools, "outer", "int fill(); int outer() { return fill(); }", deep)
    tools.link(program(tools, "int outer(), all[1];", "outer()", "-fcommon"), outer)
    assert re.search(r" 256 OBJECT .* all\b", tools.tool("readelf", "-sW", "a.out"))


@pytest.mark.parametrize(
    "listing", ["--dynamic-list-data", "--export-dynamic-symbol=level", "--dynamic-list=open"]
)
def test_what_is_listed_is_not_bound_symbolically(tools, listing):
    os.mkdir("lists")
    Path("lists/open").write_text("{ level; };")
    text = "int level = 1; int get() { return level; }"
    own = library(tools, "own", text, "-Llists", f"-Wl,-Bsymbolic,{listing}")
    assert answer(tools, program(tools, "int get(), level = 2;", "get()"), own) == 2


def test_a_resolver_runs_after_what_it_uses_is_relocated(tools):
    text = """int hook(); static int one() { return 1; }
        static int (*volatile both[2])();
        static void *choose() { both[1](); return one; }
        int chosen() __attribute__((ifunc("choose")));
        static int (*volatile both[2])() = {chosen, hook};
        int get() { return both[0](); }"""
    main = program(tools, "int get(); void hook() {}", "get()", "-fPIC")
    assert answer(tools, main, library(tools, "own", text)) == 1


def test_the_loader_gives_the_size_of_what_may_be_interposed(tools):
    if "x86_64" not in tools.prefix:
        pytest.skip("only x86 has such relocations")
    own = library(tools, "own", 'char all[10]; asm(".data; .globl size; size: .quad all@SIZE");')
    main = program(tools, "char all[20]; extern int size;", "size", "-fPIC")
    assert answer(tools, main, own) == 20


def test_a_call_leaves_a_function_its_library_s_address(cross):
    source = """int f(void) { return 1; } int g(void) __attribute__((alias("f")));
        int same(void) { int (*volatile p)(void) = g; return p == f; }"""
    main = program(cross, "int g(void), same(void);", "g() + same()", "-fno-pie")
    assert answer(cross, "-no-pie", main, library(cross, "s", source)) == 2


def test_a_common_symbol_that_yields_is_imported(tools):
    shared = library(tools, "s", "int count = 5;")
    assert answer(tools, program(tools, "int count;", "3", "-fcommon"), shared) == 3
    assert "UND count" in tools.tool("readelf", "--dyn-syms", "a.out")
