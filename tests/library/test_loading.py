import ctypes
import gc
from pathlib import Path

import pytest

from ourocc import CompileError, load


def test_scalars():
    c = load("""
        #include <math.h>
        enum colour { RED, GREEN = 7 };
        unsigned char wrap(unsigned char x) { return x + 1; }
        long long big(long long x, short y) { return x * y; }
        double norm(float x, double y) { return hypot(x, y); }
        long double half(long double x) { return x / 2; }
        _Bool is_green(enum colour c) { return c == GREEN; }
        char last(const char *s) { while (s[1]) s++; return *s; }
        const char *name(void) { return "ourocc"; }
        void nothing() {}
        double old(a, b) float a; char b; { return a + b; }
        long wide(long a) { return ((__int128)a << 64) / (((__int128)a << 60) + 1); }
    """)
    assert (c.wrap(255), c.big(1 << 40, -2), c.norm(3, 4), c.half(3)) == (0, -1 << 41, 5, 1.5)
    assert (c.is_green(7), c.last(b"abc"), c.name(), c.nothing()) == (True, b"c", b"ourocc", None)
    assert (c.old(1.5, 2), c.wide(5)) == (3.5, 15)
    assert (c.norm.restype, *c.norm.argtypes) == (ctypes.c_double, ctypes.c_float, ctypes.c_double)
    with pytest.raises(ctypes.ArgumentError):
        c.wrap("1")


def test_pointers_callbacks_and_variables():
    c = load("""
        #include <stdarg.h>
        int calls = 5, table[3] = {1, 2, 3};
        int renamed(void) __asm__("other");
        int renamed(void) { return 9; }
        int map(int *p, int n, int (*f)(int)) { while (n--) p[n] = f(p[n]); return ++calls; }
        int sum(int n, ...) {
            va_list list; int total = 0;
            for (va_start(list, n); n--;) total += va_arg(list, int);
            return total;
        }
    """)
    c.calls.value = 10
    assert c.map(c.table, 3, ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(lambda x: x * x)) == 11
    assert (list(c.table), c.sum(3, 1, 2, 3), c.renamed()) == ([1, 4, 9], 6, 9)
    assert dir(c) == ["calls", "map", "renamed", "sum", "table"]
    with pytest.raises(AttributeError, match="value"):
        c.calls = 1


def test_structs():
    c = load("""
        typedef struct { float x, y; double w[1]; } point;
        struct node { int value; struct node *next, *more[2]; int (*visit)(struct node *); };
        point scale(point p, float k) { return (point){p.x * k, p.y * k, {p.w[0] * k}}; }
        int total(struct node *n) { return n ? n->value + total(n->next) : 0; }
    """)
    scaled = c.scale(c.point(1, 2, (3,)), 2)
    assert (scaled.x, scaled.y, scaled.w[0]) == (2, 4, 6)
    node = c["struct node"]
    assert c.total(node(1, ctypes.pointer(node(2)))) == 3


@pytest.mark.parametrize(
    "members",
    [
        "char a; long b; short c;",
        "char a; long b __attribute__((packed)); short c;",
        "char a; _Alignas(16) int b; short c;",
        "signed char a : 5; long b : 61; int : 0; unsigned c : 3;",
        "char a; __int128 gap; union { int b; char d[9]; }; struct { int c : 9; };",
        "char a; double _Complex z; int b, c, rest[];",
    ],
)
@pytest.mark.parametrize("packing", ["", "__attribute__((packed))"])
def test_layouts_are_the_compilers(members, packing):
    c = load(f"""
        typedef struct {packing} {{ {members.replace("char a;", "signed char a;")} }} record;
        int size = sizeof(record);
        int swap(record *r) {{
            int same = r->a == -3 && r->b == -70000 && r->c == 5;
            r->a = 7, r->b = -8, r->c = 6;
            return same;
        }}
    """)
    record = c.record(a=-3, b=-70000, c=5)
    assert (c.swap(record), record.a, record.b, record.c) == (1, 7, -8, 6)
    assert ctypes.sizeof(record) == c.size.value


def test_sources_with_the_same_structs_share_them():
    pair = "typedef struct {{ int a; {} b; }} pair;".format
    maker = load(pair("long") + "pair make(void) { return (pair){1, 2}; }")
    assert load(pair("long") + "long sum(pair p) { return p.a + p.b; }").sum(maker.make()) == 3
    assert load(pair("double")).pair(1, 2.5).b == 2.5


def test_what_cannot_be_given_says_why():
    c = load("""
        static int hidden(void) { return 1; }
        __attribute__((visibility("hidden"))) int abs(int x) { return hidden(); }
        __thread int own;
        _Float16 half(void) { return 1; }
        union u { int i; float f; };
        int first(union u u, ...) { return u.i; }
    """)
    reasons = dict(hidden="static", abs="export", own="thread", half="_Float16", first="by value")
    for name, reason in reasons.items():
        with pytest.raises(AttributeError, match=reason):
            getattr(c, name)


def test_its_own_definitions_win_over_the_processes():
    c = load("int optind = 7; int getpid(void) { return optind; } int (*f)(void) = getpid;")
    assert c.f() == 7


def test_undefined_references():
    with pytest.raises(CompileError, match="undefined reference to 'absent'") as caught:
        load("\nint absent(void);\nint f(void) { return absent(); }")
    assert caught.value.line == 2
    with pytest.raises(CompileError, match="cannot find -labsent"):
        load("int x;", "-labsent")
    with pytest.raises(ValueError, match="cannot be loaded"):
        load("int x;", "--target=i686-linux-gnu")


def test_libraries_are_apart_and_live_while_they_are_used():
    def mapped():
        gc.collect()
        return {line.split()[4] for line in Path("/proc/self/maps").open() if "memfd:our" in line}

    before = mapped()
    functions = [load(f"int f(void) {{ return {n}; }}").f for n in range(3)]
    inner = load("static int g(void) { return 8; } int (*f(void))(void) { return g; }").f()
    variable = load("int x = 9;").x
    assert len(mapped() - before) == 5
    assert [f() for f in [*functions, inner]] + [variable.value] == [0, 1, 2, 8, 9]
    del functions, inner, variable
    assert mapped() <= before
