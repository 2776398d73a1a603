"""The warnings that follow the flow. Each C file here names its warnings in comments."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ourocc.flow import spans
from ourocc.ir import ops
from ourocc.ir.evaluate import evaluate_binary, integer_test
from ourocc.ir.types import I8

SOURCES = sorted(Path(__file__).parent.glob("*.c"))
ALL = ["-Wall", "-Wextra", "-Wnull-dereference", "-Wno-misleading-indentation"]
UNSET = "int get(int);\nint f(int n) {\n int v;\n if (n > 9)\n  v = get(n);\n return v;\n}\n"


def warnings_in(messages):
    found = re.findall(r":(\d+):\d+: warning: .*\[-W([\w-]+)=?\]", messages)
    return [(int(line), option) for line, option in found]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_each_level_gives_the_marked_warnings_and_the_same_code(ourocc, tmp_path, source, level):
    lines = enumerate(source.read_text().split("\n"), 1)
    marked = [(number, line.rpartition("// ")[2]) for number, line in lines if "// " in line]
    messages = ourocc("-c", "-g", level, *ALL, source, "-o", "warned.o").stderr
    assert sorted(warnings_in(messages)) == marked
    assert ourocc("-c", "-g", level, "-w", source, "-o", "silent.o").stderr == ""
    assert (tmp_path / "warned.o").read_bytes() == (tmp_path / "silent.o").read_bytes()


@pytest.fixture
def compile_(ourocc, tmp_path):
    def run(source, *flags, status=0):
        (tmp_path / "t.c").write_text(source)
        return ourocc("-c", "-fdiagnostics-plain-output", *flags, "t.c", status=status).stderr

    return run


def test_notes_show_the_path(compile_):
    assert compile_(UNSET, "-Wall").splitlines() == [
        "t.c:6:9: warning: 'v' may be used uninitialized [-Wmaybe-uninitialized]",
        "t.c:4:8: note: it is not set if this condition is false",
        "t.c:3:6: note: 'v' was declared here",
    ]


def test_a_copy_that_leaves_a_variable_takes_the_stricter_option(compile_):
    source = "char b[4]; void f(char *s) { __builtin_memcpy(b, s, 8); }"
    assert "[-Wstringop-overflow]" in compile_(source)
    assert "[-Warray-bounds]" in compile_(source, "-Wall")
    assert "error" in compile_(source, "-Wall", "-Werror=stringop-overflow", status=1)


def test_switches_pragmas_and_system_headers_are_obeyed(compile_):
    assert compile_(UNSET) == compile_(UNSET, "-Wall", "-Wno-maybe-uninitialized") == ""
    assert "error" in compile_(UNSET, "-Werror=maybe-uninitialized", status=1)
    pragma = '#pragma GCC diagnostic %s "-Wmaybe-uninitialized"\n'
    assert compile_(pragma % "ignored" + UNSET, "-Wall") == ""
    assert "warning" in compile_(pragma % "warning" + UNSET)
    assert compile_('# 1 "system.h" 3\n' + UNSET, "-Wall") == ""


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_those_that_are_on_by_default_need_no_option(ourocc, source):
    usual = "aggressive-loop-optimizations alloc-size-larger-than free-nonheap-object"
    usual = [*usual.split(), "return-local-addr", "stringop-overflow", "stringop-overread"]
    everything = warnings_in(ourocc("-c", *ALL, source).stderr)
    expected = [each for each in everything if each[1] in usual]
    given = warnings_in(ourocc("-c", source).stderr)
    assert set(expected) <= set(given)
    assert {option for _, option in given} <= set(usual)
    assert {line for line, _ in given} <= {line for line, _ in everything}


@pytest.mark.parametrize(
    ("source", "lower", "higher"),
    [
        (
            "int f(char *p, char *q) { __builtin_free(p); return p == q; }",
            "use-after-free=2",
            "use-after-free=3",
        ),
        (
            'char b[4]; void f(int n) { __builtin_sprintf(b, "%d", n); }',
            "format-overflow=1",
            "format-overflow=2",
        ),
        (
            'char b[2]; int f(void) { return __builtin_snprintf(b, 2, "abc"); }',
            "format-truncation=1",
            "format-truncation=2",
        ),
        (
            "void *f(void) { return __builtin_malloc(1001); }",
            "alloc-size-larger-than=1KiB",
            "alloc-size-larger-than=1kB",
        ),
    ],
)
def test_levels(compile_, source, lower, higher):
    assert compile_(source, "-W" + lower) == ""
    assert higher.partition("=")[0] in compile_(source, "-W" + higher)


arcs = st.builds(
    lambda low, size: spans.wrapped(I8, low, low + size),
    st.integers(-128, 127),
    st.integers(0, 255),
)


def members(span):
    return {I8.wrap(number) for number in range(span.low, span.high + 1)}


@given(arcs, arcs)
def test_spans_hold_all_that_they_should(a, b):
    assert members(a) & members(b) <= members(a.meet(b))
    assert a.meet(b).is_empty() == members(a).isdisjoint(members(b))
    assert members(a) | members(b) <= members(a.join(b))
    assert members(a) == {number for number in range(-128, 128) if a.holds(number)}
    assert members(a.complement()) == set(range(-128, 128)) - members(a)


@given(arcs, arcs, st.data())
def test_arithmetic_on_spans_holds_each_result(a, b, data):
    x, y = (data.draw(st.sampled_from(sorted(members(span)))) for span in (a, b))
    for op in [op for op in range(ops.COUNT) if ops.ARITIES[op] == 2]:
        if ops.is_comparison(op) and integer_test(op, I8, x, y):
            assert spans.satisfying(op, b).holds(x)
        elif ops.has(op, ops.INTEGER_ARITHMETIC) and (not ops.has(op, ops.SHIFT) or 0 <= y < 8):
            result = evaluate_binary(op, I8, x, y)
            assert result is None or spans.combined(op, a, b, False).holds(result), ops.NAMES[op]


def test_a_sanitiser_does_not_repeat_a_warning(compile_):
    source = "int a[10];\nint f(void) { int i = 10; return a[i]; }\n"
    plain = compile_(source, "-O1", "-Wall")
    assert "above array bounds" in plain
    assert compile_(source, "-O1", "-Wall", "-fsanitize=undefined") == plain


@pytest.mark.parametrize(("links", "is_checked"), [(900, True), (1100, False)])
def test_a_function_with_a_very_long_chain_of_sums_is_passed_over(compile_, links, is_checked):
    source = "int f(char *p, long n) { int v; %s return v; }" % ("p += n;" * links + "*p = 0;")
    assert ("uninitialized" in compile_(source, "-Wall")) == is_checked


def test_a_parameter_written_as_an_array_asks_for_so_many(compile_):
    source = """void four(int a[4]), counted(int n, const short a[n]), open_ended(int a[]);
    static int first(int a[4]) { return a[0]; }
    void short_of_four(void) { int a[3]; four(a); }
    void short_of_count(void) { short a[3] = {0}; counted(4, a); }
    int enough(int *p, int n) {
        int a[4]; short s[3] = {0};
        four(a); four(p); four(0); open_ended(a + 4); counted(3, s); counted(n, s);
        return first(a + 3);
    }"""
    expected = [(3, "stringop-overflow"), (4, "stringop-overread")]
    assert warnings_in(compile_(source, "-Wall")) == expected
