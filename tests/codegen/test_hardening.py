"""The hardening options have their effect."""

import re
import signal
import subprocess

import pytest

OVERFLOW = """
__attribute__((noipa)) void fill(char *to, int count) { while (count--) *to++ = 'x'; }
__attribute__((noipa)) void smash(int count) { char buffer[16]; fill(buffer, count); }
int main(int argc, char **argv) { smash(argc > 1 ? 32 : 16); }
"""
# The stack has a guard page with mapped memory under it, which a large frame would leap into.
LEAP = """
#include <sys/mman.h>
#include <ucontext.h>
__attribute__((noipa)) void touch(char *p) { *p = 1; }
volatile int size = 40000;
void leap(void) { char array[SIZE]; touch(array); }
int main(void) {
  static ucontext_t inner, outer;
  char *memory = mmap(0, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + 53248, 4096, PROT_NONE);
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = memory + 57344, .ss_size = 8192};
  inner.uc_link = &outer;
  makecontext(&inner, leap, 0);
  swapcontext(&outer, &inner);
}
"""


def status(tmp_path, *arguments):
    return subprocess.run([tmp_path / "a.out", *arguments], capture_output=True).returncode


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("kind", ["", "-strong", "-all"])
def test_the_stack_guard_catches_an_overflow(ourocc, tmp_path, level, kind):
    ourocc(level, f"-fstack-protector{kind}", "-fverify", "-", input=OVERFLOW)
    assert (status(tmp_path), status(tmp_path, "overflow")) == (0, -signal.SIGABRT)


@pytest.mark.parametrize("size", ["14000", "40000", "size"])
def test_probes_cannot_miss_the_guard_page(ourocc, tmp_path, size):
    ourocc("-O2", f"-DSIZE={size}", "-", input=LEAP)
    assert status(tmp_path) == 0
    ourocc("-O2", f"-DSIZE={size}", "-fstack-clash-protection", "-fverify", "-", input=LEAP)
    assert status(tmp_path) == -signal.SIGSEGV


def test_indirect_branch_targets_are_marked(ourocc, tmp_path):
    source = """
        static __attribute__((noinline)) int direct(int x) { return x + 1; }
        static int pointed_to(int x) { return direct(x); }
        int (*pointer)(int) = pointed_to;
    """
    text = ourocc("-O2", "-fcf-protection", "-S", "-o", "-", "-", input=source).stdout
    assert re.findall(r"(\w+):\n\t.cfi_startproc\n\tendbr64", text) == ["pointed_to"]
    ourocc("-fcf-protection", "-c", "-o", "x.o", "-", input=source)
    assert b"IBT, SHSTK" in subprocess.check_output(["readelf", "-n", tmp_path / "x.o"])


def test_an_attribute_that_is_not_implemented_is_refused(ourocc):
    source = '__attribute__((zero_call_used_regs("all"))) void f(void) {}'
    assert "zero_call_used_regs" in ourocc("-c", "-", input=source, status=1).stderr
