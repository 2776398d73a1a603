"""`target` attributes and pragmas give one function more instructions, or fewer."""

import pytest
from cross import Tools

COPIES = """
struct big { long a[8]; };
static double half(double x) { return x / 2; }
static inline void clear(struct big *p) { *p = (struct big){0}; }
%s
void f(struct big *p, struct big *q, int *r, int n) { *p = *q; clear(q); while (n--) *r++ += n; }
"""
CHECKSUM = """
#include <arm_acle.h>
#include <stdio.h>
#pragma GCC push_options
#pragma GCC target("+crc")
#ifdef __ARM_FEATURE_CRC32
static unsigned by_pragma(unsigned x) { return __crc32w(x, 1); }
#endif
#pragma GCC pop_options
#ifndef __ARM_FEATURE_CRC32
__attribute__((target("arch=armv8.1-a+crypto"))) unsigned by_attribute(unsigned x) {
  return __crc32cb(by_pragma(x), 2);
}
#endif
int main(void) { printf("%x\\n", by_attribute(7)); }
"""


@pytest.mark.parametrize(
    "target, option, register",
    [
        ("x86_64", "no-sse", "%xmm"),
        ("x86_64", "general-regs-only", "%xmm"),
        ("aarch64", "general-regs-only", " q"),
    ],
)
def test_vector_registers_can_be_ruled_out(ourocc, target, option, register):
    def text(pragma):
        flags = [f"--target={target}-linux-gnu", "-O2", "-fverify", "-S", "-o-", "-"]
        return ourocc(*flags, input=COPIES % pragma).stdout.replace("\t", " ").split("\nf:")[1]

    assert register in text("") and register not in text(f'#pragma GCC target("{option}")')


@pytest.mark.parametrize(
    "target, option, body, message",
    [
        ("x86_64", "general-regs-only", "*p *= 3;", "x87, which is disabled"),
        ("x86_64", "fpmath=387", "", "'fpmath=387' is not supported"),
        ("aarch64", "+wings", "", "'+wings' is not supported"),
        ("riscv64", "arch=+zbb", "", "'target' is not supported"),
    ],
)
def test_what_cannot_be_done_is_refused(ourocc, target, option, body, message):
    source = f'__attribute__((target("{option}"))) void f(double *p) {{ {body} }}'
    stderr = ourocc(f"--target={target}-linux-gnu", "-c", "-", input=source, status=1).stderr
    assert stderr.startswith("<stdin>:1:") and message in stderr


def test_32_bit_floats_follow_fpmath(ourocc):
    source = '__attribute__((target("sse2,fpmath=%s"))) void f(double *p) { *p *= 3; }'
    assert "mulsd" in ourocc("-m32", "-S", "-o-", "-", input=source % "sse").stdout
    assert "fmul" in ourocc("-m32", "-S", "-o-", "-", input=source % "387").stdout
    assert "-msse2" in ourocc("-m32", "-mfpmath=sse", "-c", "-", input="", status=1).stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_aarch64_extensions_are_for_the_one_function(ourocc, tmp_path, level):
    tools, flags = Tools("aarch64", tmp_path).require(), ["--target=aarch64-linux-gnu", level]
    (tmp_path / "a.c").write_text(CHECKSUM)
    tools.gnu("gcc", "a.c", "-o", "expected")
    ourocc(*flags, "a.c")
    ourocc(*flags, "-S", "a.c")
    tools.gnu("gcc", "a.s", "-o", "from_text")
    assert tools.execute() == tools.execute("from_text") == tools.execute("expected")
    after = CHECKSUM + "unsigned plain(unsigned x) { return __crc32w(x, 1); }"
    assert "crc32w" in ourocc(*flags, "-c", "-", input=after, status=1).stderr


def test_a_faulty_pragma_is_pointed_at(ourocc):
    source = '\n#pragma GCC target("sse2")\n'
    stderr = ourocc("--target=aarch64-linux-gnu", "-E", "-", input=source, status=1).stderr
    assert stderr.startswith("<stdin>:2:") and "'sse2' is not supported" in stderr


def test_a_macro_with_a_value_follows_the_pragma(ourocc):
    source = """
        #pragma GCC target("+nofp")
        __ARM_FP
        #pragma GCC reset_options
        __ARM_FP
    """
    text = ourocc("--target=aarch64-linux-gnu", "-E", "-P", "-", input=source).stdout
    assert [word for word in text.split() if word in ("__ARM_FP", "14")] == ["__ARM_FP", "14"]
