"""The IR's interpreter: what it computes, and where it stops."""

import math
import struct
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ourocc.base.floats import BINARY64
from ourocc.ir import ops, types
from ourocc.ir.evaluate import evaluate_binary
from ourolab.interpreter.arithmetic import MEANINGS, compute, square_root
from ourolab.interpreter.compiling import observe_passes
from ourolab.interpreter.frames import run
from ourolab.interpreter.outcomes import (
    Ended,
    OutOfSteps,
    Poison,
    UndefinedBehaviour,
    Unsupported,
    defined,
)
from ourolab.interpreter.program import Program

CASES = Path(__file__).parents[1] / "cases" / "run"
PRELUDE = """
int printf(const char *, ...);
__attribute__((noipa)) int hide(int x) { return x; }
__attribute__((noipa)) void *launder(void *p) { return p; }
"""


def outcomes(source, *options, only_lowered=False):
    """What `main` comes to, as it is lowered and after each pass on it."""
    seen = []

    def observe(name, function):
        if seen and (only_lowered or function.symbol.name != "main"):
            return
        program = Program(function.module, 200_000)
        try:
            result = run(program, function.module.symbols["main"].function, [])
            seen.append((defined(result, "the result"), bytes(program.output)))
        except (UndefinedBehaviour, Unsupported, OutOfSteps, Ended) as stop:
            seen.append(stop)

    observe_passes(source, ["-w", "--target=x86_64-linux-gnu", *options], observe)
    return seen


def lowered(body):
    [outcome] = outcomes(PRELUDE + f"int main(void) {{ {body} }}", "-O1", only_lowered=True)
    return outcome


@pytest.mark.parametrize("name", ["cleanup_attribute", "const_calls", "skipped_overflow"])
def test_a_program_passes_after_every_pass(name):
    seen = outcomes(CASES / f"{name}.c")
    assert len(seen) > 5 and set(seen) == {(0, b"")}


def test_calls_vectors_floats_and_output():
    source = """
    typedef int four __attribute__((vector_size(16)));
    struct pair { long a, b; };
    int printf(const char *, ...);
    static struct pair sum(int count, ...) {
        __builtin_va_list list;
        __builtin_va_start(list, count);
        struct pair total = __builtin_va_arg(list, struct pair);
        while (count--) total.b += __builtin_va_arg(list, double);
        return total;
    }
    static void leave(void **context) { __builtin_longjmp(context, 1); }
    int main(void) {
        void *context[5];
        if (!__builtin_setjmp(context)) leave(context);
        struct pair p = sum(2, (struct pair){1, -2}, 2.5, -7.0);
        four v = {1, 2, 3, 4}, w = __builtin_shuffle(v * v, (four){3, 2, 1, 0}) + (v > 2);
        printf("%ld %ld %d %x %s", p.a, p.b, w[0], w[2], "end");
        return 7;
    }"""
    assert set(outcomes(source)) == {(7, b"1 -7 16 3 end")}


@pytest.mark.parametrize(
    "body, message",
    [
        ("if (hide(0x7fffffff) + hide(1) > 0) hide(0);", "a branch depends on a signed add"),
        ('printf("%d", hide(1) << hide(32));', "an argument of 'printf' depends on a shift"),
        ("int a[4]; return a[__builtin_ctz(hide(0))];", "an address depends on a count"),
        ("int a[1] = {hide(1 << 30) * 5}; return a[0];", "the result depends on a signed mul"),
        ("return (int)(hide(1) * 1e20);", "a conversion of a float"),
        ("int a[4]; a[hide(4)] = 1;", "4 bytes at 16 is outside the slot 'a', which has 16"),
        ("int a, b; (&a)[&b - &a] = 1;", "outside the slot 'a'"),
        ("return *(int *)launder(0);", "outside every object"),
        ("int *p; { int a[hide(2)]; p = a; } *p = 1;", "an alloca is accessed after its end"),
        ("long a[2]; *(int *)((char *)a + 1) = 1;", "not aligned to 4"),
        ('*(char *)launder("text") = 0;', "is constant"),
        ("int *p; { int a = 1; p = &a; } { int b = 2; launder(&b); } return *p;", "shares stack"),
        ("float f = 1; return *(int *)launder(&f);", "a load of alias class"),
        (
            "struct { int a, b; } s[2], *t = (void *)&s->b; s->b = 1; return t->a;",
            "a load of member 0",
        ),
        ("char a[9]; __builtin_memcpy(a, a + 1, hide(8));", "overlap"),
        ("return 1 / hide(0);", "division by zero"),
        ("return hide(-1 << 31) / hide(-1);", "a quotient overflows"),
        ("__builtin_unreachable();", "'unreachable' is reached"),
    ],
)
def test_undefined_behaviour_stops_it(body, message):
    outcome = lowered(body)
    assert isinstance(outcome, UndefinedBehaviour) and message in str(outcome), outcome


@pytest.mark.parametrize(
    "body",
    [
        "int unused = hide(0x7fffffff) + 1; return __builtin_ffs(hide(0));",
        "int a; void *p = launder(&a); *(float *)p = 1; *(int *)p = 0; return a;",
        "char a[4], b[4]; __builtin_memcpy(b, a, 4); return __builtin_memcmp(a, b, 4);",
        "int a = 0; launder(&a); { int b = 2; launder(&b); } return a;",
    ],
)
def test_these_are_defined(body):
    assert lowered(body) == (0, b"")


@pytest.mark.parametrize(
    "body, kind",
    [
        ('asm volatile("nop");', Unsupported),
        ("int getpid(void); return getpid();", Unsupported),
        ("for (;;) hide(0);", OutOfSteps),
        ("__builtin_trap();", Ended),
    ],
)
def test_what_cannot_be_finished_is_not_passed(body, kind):
    assert type(lowered(body)) is kind


BINARY = [op for op in MEANINGS if ops.TYPINGS[op].startswith(("I I", "I count"))]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.sampled_from(BINARY), st.sampled_from([types.I8, types.I32, types.I128]), st.data())
def test_the_compiler_folds_to_what_an_operation_means(op, type, data):
    number = st.one_of(st.integers(-3, 40), st.integers(type.smallest, type.largest))
    count_type = types.I32 if ops.has(op, ops.TAKES_COUNT) else type
    a, b = data.draw(number), count_type.wrap(data.draw(number))
    folded = evaluate_binary(op, type, a, b)
    try:
        meant = compute(op, 0, type, type, [a & type.mask, b & count_type.mask])
    except UndefinedBehaviour:
        assert b in (0, -1)
    else:
        assert folded is None if isinstance(meant, Poison) else meant == folded & type.mask


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(min_value=0))
def test_square_roots_are_rounded_rightly(x):
    bits, root = struct.unpack("<2Q", struct.pack("<2d", x, math.sqrt(x)))
    assert square_root(BINARY64, bits) == root
