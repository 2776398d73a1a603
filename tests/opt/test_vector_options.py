"""The vectoriser keeps to what the options allow, and says what it did."""

import subprocess
from pathlib import Path

import pytest

SUM = "void f(int *p, int *q, int n) { while (n--) *p++ += *q++; }"
DOT = "float f(float *p, int n) { float s = 0; while (n--) s += *p * *p, p++; return s; }"


@pytest.fixture
def assembly(ourocc):
    return lambda source, *flags: ourocc("-S", "-o-", *flags, "-", input=source).stdout


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "aarch64-linux-gnu"])
def test_vectors_are_used_only_where_allowed(assembly, target):
    def uses_vectors(*flags):
        text = assembly(SUM, f"--target={target}", "-O2", *flags)
        return "paddd" in text or ".4s" in text

    assert uses_vectors()
    assert not uses_vectors("-mgeneral-regs-only") and not uses_vectors("-fno-tree-vectorize")


def test_a_twin_for_avx2_is_made_only_where_the_processor_may_be_asked(assembly):
    assert "ymm" in assembly(SUM, "-O3") and "cpuid" in assembly(SUM, "-O3")
    for flag in ("-O2", "-ffreestanding", "-mno-avx2", "-mno-avx", "-mprefer-vector-width=128"):
        assert "ymm" not in assembly(SUM, "-O3", flag)
    assert "cpuid" not in assembly(SUM, "-O3", "-mavx2")
    assert "ymm" not in assembly(DOT, "-Ofast")  # its sum would depend on the processor


@pytest.mark.parametrize("processor", ["Nehalem", "SandyBridge", "Haswell"])
def test_a_program_with_twins_runs_on_any_processor(ourocc, tmp_path, processor):
    main = "int a[99], b[99] = {[70] = 5}; void f(); int main() { f(a, b, 99); return a[70]; }"
    (tmp_path / "main.c").write_text(main)
    (tmp_path / "other.c").write_text(SUM.replace("f(", "g("))
    ourocc("-O3", "-fverify", "main.c", "other.c", "-xc", "-", input=SUM)
    if not Path("/usr/bin/qemu-x86_64").exists():
        pytest.skip("qemu-user is not installed")
    command = ["qemu-x86_64", "-cpu", processor, "./a.out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 5


def test_remarks_say_what_was_done_or_why_not(ourocc):
    def remarks(source, option):
        return ourocc("-O2", "-c", option, "-", input=source).stderr

    assert ":1:41: optimized: loop vectorized using 16 byte" in remarks(SUM, "-fopt-info-vec")
    assert remarks(SUM, "-fopt-info-vec-missed") == remarks(DOT, "-fopt-info-vec") == ""
    assert "missed: couldn't vectorize loop: its floats" in remarks(DOT, "-fopt-info-vec-all")
    assert "is not supported" in ourocc("-fopt-info-inline", "-", input="", status=1).stderr


def test_a_load_whose_guard_depends_on_itself_stays_scalar(ourocc):
    source = """void f(double *a, double *b, double *restrict c, int n) {
        for (int i = 0; i < n; i++)
            c[i] = b[i] < (b[i] > 0 ? b[i] * 2 : a[i]) ? b[i] : (b[i] > 0 ? b[i] * 2 : a[i]);
    }"""
    options = "--target=aarch64-linux-gnu -O3 -fopt-info-vec-missed -S -o- -".split()
    assert "depends on what it reads there" in ourocc(*options, input=source).stderr
