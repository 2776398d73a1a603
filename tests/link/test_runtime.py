"""What the driver links in, on every target: the runtime, and the defaults of its command line."""

import subprocess

import pytest


@pytest.fixture
def build(ourocc, cross):
    def run(text, *flags):
        ourocc("--target=" + cross.prefix[:-1], "-O1", "-w", *flags, "-xc", "-", input=text)

    return run


OPENS = """#include <dlfcn.h>
    int main() { void *opened = dlopen("./l.so", RTLD_LAZY); return !opened || dlclose(opened); }"""


def test_the_order_in_which_a_library_is_taken_down(build, cross):
    text = """#include <stdio.h>
        #include <stdlib.h>
        static void registered(void) { printf("2"); }
        __attribute__((constructor)) static void up(void) { atexit(registered); }
        __attribute__((destructor)) static void plain(void) { printf("1"); }
        __attribute__((destructor(500))) static void ranked(void) { printf("3"); }"""
    build(text, "-shared", "-fPIC", "-ol.so")
    build(OPENS)
    assert cross.execute() == "123"


def test_calls_are_bound_lazily(build, cross):
    text = "int absent(); int calls() { return absent() + 1; } int jumps() { return absent(); }"
    build(text, "-O2", "-shared", "-fPIC", "-ol.so")
    build(OPENS)
    cross.execute()


@pytest.mark.parametrize("kind", ["-static-libgcc", "-static"])
def test_our_own_unwinder_runs_cleanups_at_a_thread_s_exit(build, cross, kind):
    text = """#include <pthread.h>
        #include <stdio.h>
        static void show(int *number) { printf("%d", *number); }
        __attribute__((noinline)) static void inner(void) {
            int one __attribute__((cleanup(show))) = 1; pthread_exit(0); }
        static void *outer(void *_) { int two __attribute__((cleanup(show))) = 2; inner(); }
        int main() { pthread_t t; pthread_create(&t, 0, outer, 0); return pthread_join(t, 0); }"""
    build(text, "-fexceptions", kind)
    assert cross.execute() == "12" and "libgcc_s" not in cross.tool("readelf", "-d", "a.out")


def test_our_own_unwinder_takes_signed_and_unmapped_addresses(build, cross):
    text = """#include <unwind.h>
        static void *seen[2]; static int count;
        static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *_) {
            seen[count++] = _Unwind_FindEnclosingFunction((void *)_Unwind_GetIP(context));
            return count == 2; }
        __attribute__((noipa)) static int inner(void) { return _Unwind_Backtrace(note, 0) + 1; }
        int main() { inner(); return seen[0] != inner || seen[1] != main
                                     || _Unwind_FindEnclosingFunction((void *)16); }"""
    signing = ["-mbranch-protection=standard"] * ("aarch64" in cross.prefix)
    build(text, "-static", "-funwind-tables", *signing)
    cross.execute()


def test_our_own_unwinder_evaluates_expressions(ourocc, tmp_path, monkeypatch):
    # rsp + 16, by way of bregx, rot, pick, abs, div, mod, shra and deref_size
    steps = "0x92,7,0, 0x35,0x09,0xc0,0x32,0x17, 0x15,1, 0x09,0xe0,0x1e, 0x19,0x34,0x1b, 0x3c,0x1d"
    steps += ", 0x22,0x22,0x22, 0x31,0x26,0x1f, 0x77,0,0x94,1,0x1c, 0x22"
    text = f"""#include <unwind.h>
        static void *outer; static int count; int framed(void);
        static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *_) {{
            outer = (void *)_Unwind_GetRegionStart(context); return ++count == 3; }}
        int inner(void) {{ return _Unwind_Backtrace(note, 0) + 1; }}
        asm(".text; framed: .cfi_startproc; push $0x70b; .cfi_escape 0x0f, "
            "{steps.count(",") + 1}, {steps}; call inner; pop %rcx; ret; .cfi_endproc");
        int main() {{ framed(); return outer != main; }}"""
    monkeypatch.chdir(tmp_path)
    ourocc("-static", "-xc", "-", input=text)
    subprocess.run(["./a.out"], check=True)


def test_the_runtime_keeps_control_flow_protection(build, cross):
    if "86" not in cross.prefix:
        pytest.skip("only x86 has -fcf-protection")
    text = """void _Unwind_Resume(); extern void *__dso_handle;
        void *all[] = {_Unwind_Resume, &__dso_handle};
        _Complex double f(_Complex double a, _Float128 b, long long c) {
            return a * a / (double)(b * b) + c / (c + 2); }"""
    build(text, "-shared", "-fPIC", "-nostartfiles", "-static-libgcc", "-fcf-protection")
    assert "IBT, SHSTK" in cross.tool("readelf", "-n", "a.out")


def test_the_cortex_a53_erratum_is_avoided_unless_declined(ourocc):
    command = ["--target=aarch64-linux-gnu", "-###", "-lm"]
    assert "--fix-cortex-a53-843419" in ourocc(*command).stderr
    assert "843419" not in ourocc(*command, "-mno-fix-cortex-a53-843419").stderr
