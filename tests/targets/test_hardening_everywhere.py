"""Hardening, unwinding and interrupt handlers, by running them on each target."""

import re
from pathlib import Path

import pytest
from cross import ARCHITECTURES, Tools

HERE = Path(__file__).parent

# Prints whether each kind of variable lies below the buffer, where an overflow cannot reach it.
PLACES = """
#include <stdio.h>
__attribute__((noipa)) void show(void *buffer, void *other) { printf("%d", other < buffer); }
static inline __attribute__((always_inline)) void inlined(void *other) {
  char buffer[8];
  show(buffer, other);
}
int main(void) {
  _Alignas(ALIGNMENT) char buffer[16];
  struct { long numbers[9]; } array;
  struct { long a, b, c, d, e, f; } record;
  void (*pointer)(void);
  show(buffer, &array), show(buffer, &record), show(buffer, &pointer), show(&array, &record);
  inlined(&array);
}
"""
CANCELLED = """
#include <pthread.h>
#include <stdio.h>
static void say(void *text) { fputs(text, stdout); }
static void leave(char **text) { say(*text); }
__attribute__((noipa)) void inner(void) {
  char *text __attribute__((cleanup(leave))) = "1";
  pthread_cancel(pthread_self());
  pthread_testcancel();
}
__attribute__((noipa)) void plain(void) { inner(); say("no"); }
static void *work(void *unused) {
  char *text __attribute__((cleanup(leave))) = "3";
  pthread_cleanup_push(say, "2");
  plain();
  pthread_cleanup_pop(0);
  return 0;
}
int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }
"""
# Every argument must survive the probes, and the unwinder must get through the frame.
LARGE_FRAME = """
#include <stdio.h>
#include <unwind.h>
#ifndef __i386__
#define regparm(count)
#endif
static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *depth) {
  ++*(int *)depth;
  return _URC_NO_REASON;
}
__attribute__((noipa)) int depth(char *array) { int n = 0; _Unwind_Backtrace(count, &n); return n; }
__attribute__((noipa, regparm(3))) int large(int a, int b, int c) {
  char array[100000];
  return depth(array) + 100 * a + 10 * b + c;
}
int main(void) { printf("%d", large(1, 2, 3) - depth(0)); }
"""


@pytest.fixture(params=ARCHITECTURES)
def output(request, ourocc, tmp_path):
    tools = Tools(request.param, tmp_path).require()

    def run(source, *flags):
        ourocc(f"--target={tools.triple}", "-fverify", "-w", *flags, "-", input=source)
        return tools.execute()

    return run


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_no_frame_steps_over_the_guard_page(output, level):
    source = (HERE / "stack_clash.c").read_text()
    assert output(source, level, "-fstack-clash-protection", "-Wl,-z,now") == ""
    assert "only_alloca" in output(source, level, "-Wl,-z,now")


def test_a_loop_of_probes_disturbs_nothing(output):
    assert output(LARGE_FRAME, "-O2", "-fstack-clash-protection") == "124"


@pytest.mark.parametrize("alignment", [1, 64])
def test_buffers_lie_above_everything_else(output, alignment):
    assert output(PLACES, "-O2", "-fstack-protector", f"-DALIGNMENT={alignment}") == "11111"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cancelling_a_thread_runs_every_cleanup(output, level, request):
    flags = ["-fexceptions", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-pthread"]
    # Under qemu-i386 a dynamic program hangs here, GCC's too.
    is_static = "i686" in request.node.name
    assert output(CANCELLED, level, *flags, *["-static"] * is_static) == "123"


@pytest.mark.parametrize(
    "architecture, names", [("aarch64", "x16 x17 x15 v31"), ("riscv64", "t1 t6 ft11")]
)
def test_code_runs_without_the_emitters_own_registers(ourocc, tmp_path, architecture, names):
    tools = Tools(architecture, tmp_path).require()
    flags = [f"--target={tools.triple}", "-O2", "-fverify", "-w", "-fstack-clash-protection"]
    flags += [f"-ffixed-{name}" for name in names.split()]
    for path in [HERE / "programs/operations.c", HERE / "stack_clash.c"]:
        ourocc(*flags, "-S", path, "-o", "a.s")
        words = set(re.findall(r"\w+", (tmp_path / "a.s").read_text()))
        assert not words & {*names.split(), "w16", "w17", "w15", "d31", "q31"}
        tools.gnu("gcc", "a.s", "-Wl,-z,now")
        tools.execute()


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "body",
    [
        "total++;",
        "real = real * 3 + 1e10;",
        "if (total) spoil();",
        "char array[50000]; array[total] = 1; spoil(array);",
        "char array[total + 1]; spoil(array);",
    ],
)
def test_a_riscv_interrupt_handler_keeps_every_register(ourocc, tmp_path, level, body):
    """It is called as a function would be, since only a kernel can run `mret`."""
    tools = Tools("riscv64", tmp_path).require()
    integers, floats = [f"x{n}" for n in range(5, 32)], [f"f{n}" for n in range(32)]
    volatile = [*range(5, 8), *range(10, 18), *range(28, 32)]
    spoil = [f"li x{n}, 0" for n in volatile] + [f"fmv.d.x f{n}, x0" for n in [0, *volatile]]
    lines = [f"li t0, {n}; fmv.d.x {name}, t0" for n, name in enumerate(floats, 1)]
    lines += [f"li {name}, {n}" for n, name in enumerate(integers, 1)] + ["call handler"]
    lines += [f"li ra, {n}; bne ra, {name}, 1f" for n, name in enumerate(integers, 1)]
    lines += [f"li ra, {n}; fmv.x.d t0, {f}; bne ra, t0, 1f" for n, f in enumerate(floats, 1)]
    lines += ["li a0, 0; li a7, 93; ecall", "1: ebreak", "spoil:", *spoil, "ret"]
    source = "volatile int total = 1; volatile double real; void spoil();"
    source += f"__attribute__((interrupt)) void handler(void) {{ {body} }}"
    flags = ["--target=riscv64", "-fno-pic", "-fverify", "-fstack-clash-protection", level]
    text = ourocc(*flags, "-S", "-o-", "-", input=source).stdout
    assert "mret" in text and "\tret" not in text
    harness = "\n".join([".text; .globl _start, spoil; _start:", *lines, ""])
    (tmp_path / "a.s").write_text(text.replace("mret", "ret") + harness)
    tools.gnu("gcc", "-nostdlib", "-static", "-mno-relax", "-Wl,--no-relax", "a.s")
    tools.execute()
