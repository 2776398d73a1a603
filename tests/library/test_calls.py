"""What loaded functions take and give."""

import array
import ctypes
import threading

import numpy as np
import pytest

from ourocc import load
from ourocc.library import callbacks


@pytest.fixture(scope="module")
def c():
    return load("""
        #include <stdint.h>
        #include <string.h>
        #define SIZE (4 * sizeof(int) + LAST)
        #define RATIO (1.0f / 4)
        #define GREETING "hi " "there"
        #define NOT_CONSTANT strlen(kept)
        #define BROKEN 1 +
        #define TWICE(x) (2 * (x))
        enum { FIRST = -1, LAST = 7 };
        typedef union { int i; float f; } bits;
        typedef struct { int key; double value; } entry;
        typedef struct __attribute__((packed)) { char c; unsigned low : 3; long double x; } odd;
        static const char *kept;
        static int (*handler)(int);
        double dot(const double *a, const double *b, int n) {
            double sum = 0;
            while (n--) sum += a[n] * b[n];
            return sum;
        }
        void fill(uint8_t *to, int n) { memset(to, 7, n); }
        void clear(char *text) { *text = 0; }
        int length(char *text) { return strlen(kept = text); }
        int first(const void *any) { return any ? *(const char *)any : -1; }
        int corner(int rows[][2]) { return rows[1][1]; }
        double look_up(const entry *table, int index) { return table[index].value; }
        uint64_t largest(uint64_t x, int8_t y) { return x > (uint8_t)y ? x : y; }
        __int128 square(__int128 x) { return -x * x; }
        bits flip(bits b) { b.f = -b.f; return b; }
        odd bump(odd o) { o.low++, o.x *= 2; return o; }
        float _Complex turn(double _Complex z, const double _Complex *by) { return z * *by; }
        int twice(int (*f)(int), int x) { return f(f(x)); }
        int next(int x) { return x + 1; }
        void set_handler(int (*f)(int)) { handler = f; }
        int handle(int x) { return handler(x); }
        void wait_for(volatile int *flag) { while (!*flag) continue; }
    """)


def test_arrays(c):
    assert c.dot(np.arange(4.0), array.array("d", [1, 1, 1, 2]), np.int64(4)) == 9
    memory = bytearray(3)
    c.fill(memoryview(memory)[1:], 2)
    assert (memory, c.first(b"a"), c.first(None), c.first(np.ones(1, "i4"))) == (
        b"\0\7\7",
        97,
        -1,
        1,
    )
    assert c.corner(np.array([[1, 2], [3, 4]], "i4")) == 4
    table = np.array([(1, 2.5), (2, 4.5)], np.dtype([("k", "i4"), ("v", "f8")], align=True))
    assert c.look_up(table, 1) == 4.5
    memory.append(0)  # its buffer has been let go


def test_ctypes_objects_are_taken_as_ctypes_takes_them(c):
    number, text = ctypes.c_double(3), ctypes.create_string_buffer(b"four")
    assert c.dot(ctypes.byref(number), ctypes.pointer(number), ctypes.c_int(1)) == 9
    assert c.dot(number, (ctypes.c_double * 1)(2), 1) == 6
    assert c.first(ctypes.addressof(text)) == c.first(ctypes.c_char_p(b"f")) == c.first(text) == 102
    assert (c.length(text), c.look_up(c.entry(1, 2), 0)) == (4, 2)


@pytest.mark.parametrize(
    "name, arguments, kind, words",
    [
        ("dot", [np.ones(2), np.ones(2, "f4"), 2], TypeError, "'b'.*float32, not 'double'"),
        ("dot", [np.ones(2, ">f8"), None, 0], TypeError, "'a'.*elements"),
        ("dot", [np.ones(4)[::2], None, 0], TypeError, "not contiguous"),
        ("dot", [np.ones(9, "u1")[1:].view("f8"), None, 0], TypeError, "not aligned"),
        ("dot", [[1.0], None, 0], TypeError, "'a'.*list"),
        ("dot", [None, None, 1.5], TypeError, "'n'.*float"),
        ("dot", [None, None], TypeError, r"3 arguments \(a, b, n\), not 2"),
        ("next", [1, 2], TypeError, "1 argument "),
        ("next", [1 << 31], OverflowError, "'x'.*2147483647"),
        ("largest", [-1, 0], OverflowError, "'x'.*from 0"),
        ("largest", [0, 128], OverflowError, "'y'"),
        ("fill", [b"abc", 1], TypeError, "'to'.*read-only"),
        ("length", ["text"], TypeError, "'text'"),
        ("flip", [1], TypeError, "'b'.*not int"),
        ("twice", [3, 1], TypeError, "'f'"),
    ],
)
def test_errors_name_the_parameter(c, name, arguments, kind, words):
    with pytest.raises(kind, match=words):
        c[name](*arguments)


def test_bytes_may_be_read_through_char_pointers_but_not_written(c):
    text = bytes(bytearray(b"abc"))
    assert c.length(text) == 3
    with pytest.raises(TypeError, match="read-only"):
        c.clear(text)
    assert text == b"abc"


def test_values(c):
    assert (c.largest(2**64 - 1, 0), c.largest(0, -2)) == (2**64 - 1, 2**64 - 2)
    assert c.square(2**60) == -(2**120)
    assert c.flip(c.bits(i=0)).i == -(2**31)
    assert c.turn(1 + 2j, np.array([1j])) == -2 + 1j
    bumped = c.bump(c.odd(low=7, x=1.5))
    assert (bumped.low, bumped.x) == (0, 3)


def test_callables(c):
    assert (c.twice(lambda x: x * 3, 2), c.twice(c.next, 2)) == (18, 4)
    assert c.twice(c.twice.argtypes[0](abs), -2) == 2
    with pytest.raises(ZeroDivisionError):
        c.twice(lambda x: 1 // x, 0)
    c.set_handler(lambda x: c.twice(lambda y: y - 1, x))
    assert c.handle(5) == 3


def test_what_an_argument_is_made_into_lasts_for_the_call(c):
    class Text(ctypes.c_char * 2):
        def __del__(self):
            self[0] = b"-"

    class Wrapper:
        _as_parameter_ = property(lambda self: Text(b"+"))

    assert c.first(Wrapper()) == ord("+")
    assert c.first("wide" * 99) == ord("w")


def test_a_refused_call_does_not_catch_later_exceptions(c):
    with pytest.raises(TypeError) as held:
        c.twice(abs, "x")
    assert held and not any(each() for each in callbacks._latest.watches)


def test_the_type_of_a_function_makes_pointers(c):
    assert type(c.next)(lambda x: x + 5)(1) == 6


def test_a_complex_zero_keeps_its_sign():
    source = "int below(double _Complex z) { return __builtin_signbit(__imag__ z); }"
    assert load(source).below(complex(-1, -0.0))


def test_constants(c):
    assert (c.FIRST, c.SIZE, c.RATIO, c.GREETING) == (-1, 23, 0.25, b"hi there")
    assert not {"NOT_CONSTANT", "BROKEN", "TWICE", "INT8_MAX"} & set(dir(c))


def test_other_threads_run_during_a_call(c):
    flag = array.array("i", [0])
    threading.Timer(0.01, flag.__setitem__, [0, 1]).start()
    c.wait_for(flag)
    assert flag[0] == 1


def test_ctypes_own_attributes_still_count():
    name = load('const char *name(int unused) { return "n"; }').name
    name.restype = ctypes.c_void_p
    assert ctypes.string_at(name(0)) == b"n"


def test_no_c_library_files_are_needed(tmp_path):
    source = "unsigned long strlen(const char *); int f(const char *s) { return strlen(s); }"
    assert load(source, f"--sysroot={tmp_path}").f(b"abc") == 3


def test_a_cell():
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    for cell in ("%load_ext ourocc", "%%c -DSTEP=2\nint step(int x) { return x + STEP; }"):
        shell.run_cell(cell).raise_error()
    assert shell.run_cell("step(STEP)").result == 4
