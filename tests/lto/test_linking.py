"""What a name means, and what must stay, are the linker's to say."""

from pathlib import Path

import pytest

CALLER = "int f(void); int main(void) { return f() != %d; }"
F = "int f(void) { return %d; }"
WEAK = "__attribute__((weak)) "


def test_only_the_winning_definition_is_inlined(project):
    project.compile(main=CALLER % 2, weak=WEAK + F % 1, strong=F % 2, second=WEAK + F % 2)
    project.gnu.compile("foreign.c", F % 2)
    for others, again in [
        (["weak.o", "strong.o"], {"main"}),
        (["second.o", "weak.o"], {"main"}),
        (["weak.o", "foreign.o"], set()),
    ]:
        assert project.link("main.o", *others) == again
        project.execute()


def test_a_weak_definition_beside_its_caller(project):
    main = WEAK + F % 1 + "int main(void) { return f() != 2; }"
    assert project.run(main=main, b=F % 2) == {"main"}


def test_commons_and_absent_weak_names(project):
    again = project.run(
        "-fcommon",
        main="int n, f(void); int main(void) { n = 3; return f() != 3; }",
        b=f"int n; {WEAK} int absent(void); int f(void) {{ return absent ? absent() : n; }}",
    )
    assert again == {"main"}


@pytest.mark.parametrize("flags", ["rcs", "rcS", "rcsT"])
def test_archives_from_the_systems_tools(project, flags):
    project.compile(main=CALLER % 1, b=F % 1, c="void absent(void); int main(void) { absent(); }")
    project.gnu.tool("ar", flags, "lib.a", "b.o", "c.o")
    if flags == "rcS":
        project.gnu.tool("ranlib", "lib.a")
    assert " T f\n" in project.gnu.tool("nm", "lib.a")
    assert project.link("main.o", "lib.a") == {"main"}
    project.execute()


def test_a_weak_reference_holds_back_only_its_user(project):
    main = """
        int f(void); static int maybe(void) __attribute__((weakref("absent")));
        __attribute__((noinline)) int g(void) { return maybe ? maybe() : f(); }
        int main(void) { return f() - g(); }"""
    assert project.run(main=main, b=F % 1) == {"main"}


def test_two_names_that_wrapping_makes_one(project):
    main = "int f(void), g(void), __wrap_g(void); int main(void) { return f() + g() - __wrap_g(); }"
    objects = project.compile(main=main, b=F % 0, c="int __wrap_g(void) { return 3; }")
    assert project.link(*objects, "-Wl,--wrap=g") == set() and "one symbol" in project.report
    project.execute()


def test_wrap_and_defsym(project):
    project.compile(
        main=CALLER % 11,
        b=F % 1,
        c="int __real_f(void); int __wrap_f(void) { return __real_f() + 10; }",
        d="int g(void) { return 11; }",
    )
    assert "main" in project.link("main.o", "b.o", "c.o", "-Wl,--wrap=f")
    project.execute()
    assert project.link("main.o", "b.o", "d.o", "-Wl,--defsym,f=g") == set()
    project.execute()


@pytest.mark.parametrize(
    "compiling, linking, is_inlined",
    [
        ([], [], False),
        ([], ["-Wl,-Bsymbolic"], True),
        ([], ["-Wl,--version-script=map"], True),
        (["-fvisibility=protected"], [], True),
        (["-fno-semantic-interposition"], [], True),
    ],
)
def test_a_library_inlines_only_what_cannot_be_interposed(cross, compiling, linking, is_inlined):
    Path("map").write_text("{ global: g; local: *; };")
    objects = cross.compile(
        "-fPIC", *compiling, a="int f(void); int g(void) { return f(); }", b=F % 1
    )
    assert cross.link("-shared", *objects, *linking, "-o", "libx.so") == (
        {"g"} if is_inlined else set()
    )
    assert ("f" in cross.names("libx.so")) == ("map" not in "".join(linking))
    main = F % 2 + f"int g(void); int main(void) {{ return g() != {1 if is_inlined else 2}; }}"
    cross.link(*cross.compile(main=main), "./libx.so")
    cross.execute()


def test_what_something_else_may_use_is_kept(project):
    names = "exported called required started marked retained visible by_script placed".split()
    Path("extra.ld").write_text("also = by_script;")
    project.cc(
        "-shared",
        "-xc",
        "-",
        "-o",
        "libx.so",
        input="void called(void); void g(void) { called(); }",
    )
    objects = project.compile(
        main="""
        void g(void); int ready;
        void exported(void) {} void called(void) {} void required(void) {} void by_script(void) {}
        __attribute__((constructor)) static void started(void) { ready = 1; }
        __attribute__((used)) static int marked = 1;
        __attribute__((retain)) int retained = 1;
        __attribute__((externally_visible)) void visible(void) {}
        __attribute__((section("list"))) int placed = 1;
        void spare(void) {}
        int main(void) { g(); return !ready; }"""
    )
    options = ["-Wl,--export-dynamic-symbol=exported", "-u", "required", "extra.ld", "./libx.so"]
    project.link(*objects, *options)
    project.execute()
    assert project.names() >= set(names) and "spare" not in project.names()
    project.link(*objects, *options, "-Wl,--gc-sections")
    assert "marked" in project.names() and "placed" not in project.names()
    project.link(*objects, *options, "-rdynamic")
    assert "spare" in project.names()


def test_code_stays_where_a_script_puts_it(project):
    Path("x.ld").write_text(
        "ENTRY(start) SECTIONS { . = 0x10000; .ram : { b.o(.text) } .text : { *(.text) } }"
    )
    objects = project.compile(
        "-fno-pie",
        "-fno-asynchronous-unwind-tables",
        a="int f(void), g(void); int start(void) { return f() + g(); }",
        b=F % 1,
        c="int g(void) { return 2; }",
    )
    assert project.link(*objects, "-nostdlib", "-static", "-T", "x.ld") == {"start"}
    assert project.gnu.symbols()["f"][0] == 0x10000 and "g" not in project.names()
    Path("x.ld").write_text("SECTIONS { .text 0x10000 : { *(.text) } }")
    project.link(*objects, "-nostdlib", "-static", "-T", "x.ld")
    assert "start" in project.names()


def test_versioned_names(project):
    Path("map").write_text("OLD { global: f; g; local: *; }; NEW { global: f; } OLD;")
    objects = project.compile(
        "-fPIC",
        a="""
        __attribute__((symver("f@OLD"))) int old(void) { return 1; }
        __attribute__((symver("f@@NEW"))) int new(void) { return 2; }""",
        b="int f(void), h(void); int g(void) { return f() + h(); }",
        c="int h(void) { return 10; }",
    )
    assert project.link("-shared", *objects, "-Wl,--version-script=map", "-o", "libx.so") == {"g"}
    project.link(
        *project.compile(main="int g(void); int main(void) { return g() != 12; }"), "./libx.so"
    )
    project.execute()


def test_a_library_that_comes_before_its_users(project):
    objects = project.compile(
        main="double root(double); volatile double n = 8; int main(void) { return root(n) != 2; }",
        b="double cbrt(double); double root(double x) { return cbrt(x); }",
    )
    assert project.link("-lm", *objects) == {"main"}
    project.execute()


def test_an_undefined_name_is_reported_where_it_is_used(project):
    objects = project.compile(
        "-g", main=CALLER % 1, b="int gone(void);\nint f(void) { return gone(); }"
    )
    said = project.cc(*objects, status=1).stderr
    assert "b.c:2: main.o: in function 'main': undefined reference to 'gone'" in said


def test_whole_program_leaves_names_for_the_link(project):
    assert project.run("-fwhole-program", main=CALLER % 1, b=F % 1) == {"main"}
