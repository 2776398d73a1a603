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


def status(tmp_path, *arguments):
    return subprocess.run([tmp_path / "a.out", *arguments], capture_output=True).returncode


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("kind", ["", "-strong", "-all"])
def test_the_stack_guard_catches_an_overflow(ourocc, tmp_path, level, kind):
    ourocc(level, f"-fstack-protector{kind}", "-fverify", "-", input=OVERFLOW)
    assert (status(tmp_path), status(tmp_path, "overflow")) == (0, -signal.SIGABRT)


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


@pytest.mark.parametrize(
    "mode, mark", [("-m64", b"\xf3\x0f\x1e\xfa"), ("-m32", b"\xf3\x0f\x1e\xfb")]
)
def test_a_trampoline_begins_with_a_mark(ourocc, tmp_path, mode, mark):
    source = """
        #include <stdio.h>
        int main(int argc, char **argv) {
          int get(void) { return argc; }
          int (*volatile pointer)(void) = get;
          fwrite(pointer, 1, 4, stdout);
          return pointer() - 1;
        }
    """
    text = ourocc(mode, "-fcf-protection", "-S", "-o-", "-", input=source).stdout
    assert f"${int.from_bytes(mark, 'little', signed=True)}," in text
    if mode == "-m64":
        ourocc("-fcf-protection", "-", input=source)
        assert subprocess.check_output([tmp_path / "a.out"]) == mark


def test_a_function_without_a_mark_still_marks_its_labels(ourocc):
    source = "__attribute__((nocf_check)) void f(void **p) { *p = &&there; goto *p[1]; there:; }"
    text = ourocc("-fcf-protection", "-S", "-o-", "-", input=source).stdout
    assert text.count("endbr64") == 1 and text.index("push") < text.index("endbr64")


@pytest.mark.parametrize("mode", ["-m64", "-m32"])
def test_assembly_can_say_that_it_suits_cet(ourocc, tmp_path, mode):
    (tmp_path / "a.S").write_text("#include <cet.h>\nf: _CET_ENDBR\nret\n")
    ourocc(mode, "-fcf-protection", "-c", "a.S")
    assert b"IBT, SHSTK" in subprocess.check_output(["readelf", "-n", tmp_path / "a.o"])
    assert b"\xf3\x0f\x1e" in (tmp_path / "a.o").read_bytes()
    ourocc(mode, "-c", "a.S")
    assert b"\xf3\x0f\x1e" not in (tmp_path / "a.o").read_bytes()


def test_the_strong_guard_goes_by_addresses_not_by_values(ourocc):
    source = """
        struct two { int a, b; } small(struct two);
        struct four { long a, b, c, d; } large(void);
        void use(void *);
        struct two by_value(int x) { return small((struct two){x, x}); }
        long written_by_callee(void) { return large().a; }
        void literal(void) { use(&(struct two){0}); }
        void stored(void **p) { int x; *p = &x; use(0); }
        void member(void) { struct four f; use(&f.b); }
    """
    text = ourocc("-O2", "-fstack-protector-strong", "-S", "-o-", "-", input=source).stdout
    bodies = re.findall(r"(?ms)^(\w+):$(.*?)\.size", text)
    assert [name for name, body in bodies if "__stack_chk_fail" not in body] == ["by_value"]
