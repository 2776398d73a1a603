"""ourolab, with GCC on both sides: a macro makes one side a broken compiler."""

import json
import os
import re
import select
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from ourolab.bench import command as bench_command
from ourolab.bench.programs import Program, Step
from ourolab.bisect.command import bisect
from ourolab.bisect.passes import blame_pass
from ourolab.bisect.search import smallest_failing
from ourolab.process import run, run_counted
from ourolab.reduce import CANDIDATE, WRONG_CODE, Problem
from ourolab.suites import command as suite_command
from ourolab.suites.dejagnu import holds, read_test
from ourolab.suites.model import Goal, Target

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="GCC is the oracle")
X86_64 = Target("x86_64")
GOOD, BAD = "gcc -DBUG=0", "gcc -DBUG=1"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OUROLAB_CACHE", str(tmp_path / "cache"))

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def invoke(command, *arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("i?86-*-* x86_64-*-*", True),
        ("{ x86_64-*-* } && { ! ia32 }", True),
        ("! lp64 || arm*-*-*", False),
        ("! { c++ || ilp32 }", True),
    ],
)
def test_selectors(selector, expected):
    assert holds(selector, X86_64) == expected


def test_directives(write):
    path = write(
        "a.c",
        """/* { dg-do run } */
        /* { dg-options "-O2 -fdump-tree-all" } */
        /* { dg-additional-options "-mfoo" { target ia32 } } */
        int x; /* { dg-error "only there" "" { target c++ } } */""",
    )
    test = read_test(path, "a", X86_64, Goal.COMPILE, ["-ansi"])
    assert (test.goal, test.flags, test.is_rejected, test.skip) == (Goal.RUN, ["-O2"], False, "")


def test_samples_are_fixed_by_their_seed():
    def sample(seed):
        return [n for n in range(2000) if suite_command.is_sampled(str(n), seed, 10)]

    assert 150 < len(sample(1)) < 250
    assert sample(1) == sample(1) != sample(2)


def test_verdicts_log_baseline_and_junit(write, tmp_path):
    write("t/good.c", "int main(void) { return 0; }")
    write("t/wrong.c", "int main(void) { return BUG; }")
    write("t/unfit.c", "int main(void) { return 1; }")
    write("t/lax.c", 'int a[BUG - 1], main; /* { dg-error "negative" } */')
    arguments = ["t", "--cc", BAD, "--oracle", GOOD, "--levels", "0"]
    result = invoke(suite_command.test, *arguments, "--junit", "j.xml")
    assert result.exit_code == 1
    assert "1 passed, 2 failed, 1 skipped" in result.output
    assert (tmp_path / "ourolab.log").read_text().count("\nERROR ") == 2
    assert len(ElementTree.parse("j.xml").findall(".//failure")) == 2
    invoke(suite_command.test, *arguments, "--failed", "--update-baseline")
    assert (tmp_path / "baselines/x86_64.txt").read_text() == "t/lax.c -O0\nt/wrong.c -O0\n"
    assert invoke(suite_command.test, *arguments).exit_code == 0


def test_warnings_are_tallied_by_option(write):
    write(
        "w.c",
        """/* { dg-options "-Wall" } */
int main(void) {
    int both; /* { dg-warning "unused" } */
#if BUG
    1 + 1; /* { dg-bogus "no effect" } */
#else
    int one; /* { dg-warning "unused" } */
    int known; /* { dg-bogus "unused" "" { xfail *-*-* } } */
#endif
}
""",
    )
    result = invoke(suite_command.test, "w.c", "--cc", BAD, "--oracle", GOOD, "-k", "warnings")
    assert result.exit_code == 1
    assert re.search(r"unused-variable +50.0% +1 of 2 +0 bogus", result.output)
    assert re.search(r"unused-value +- +0 of 0 +1 bogus", result.output)
    assert invoke(suite_command.test, "w.c", "--cc", GOOD, "--oracle", GOOD).exit_code == 0


def test_a_command_that_hangs_is_ended(tmp_path):
    assert run([sys.executable, "-c", "import time; time.sleep(600)"], tmp_path, 0.1).timed_out


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="it needs QEMU")
def test_bench_counts_instructions(write, monkeypatch, tmp_path):
    loop = "for (volatile int i = 0; i < 1000000; i++);"
    source = write("a.c", f'int puts(const char *); int main(void) {{ {loop} puts("done"); }}')
    monkeypatch.setitem(bench_command.PROGRAMS, "lua", lambda: Program([source], [], [Step([])]))
    record = tmp_path / "figures.json"
    arguments = [
        "lua",
        "--cc=gcc",
        "--levels=2",
        "--no-peers",
        "--runs=1",
        "--instructions",
        f"--json={record}",
    ]
    assert invoke(bench_command.bench, *arguments).exit_code == 0
    assert all(4e6 < row["instructions"] < 8e6 for row in json.loads(record.read_text()))


def test_bench_checks_outputs(write, monkeypatch):
    source = write("p.c", 'int printf(); int main(void) { printf("%d", BUG); }')
    monkeypatch.setitem(bench_command.PROGRAMS, "lua", lambda: Program([source], [], [Step([])]))
    arguments = ["lua", "--no-peers", "--levels", "1", "--reference", GOOD, "--cc"]
    assert invoke(bench_command.bench, *arguments, GOOD).exit_code == 0
    result = invoke(bench_command.bench, *arguments, BAD)
    assert result.exit_code == 1 and "not the reference's" in result.output


@pytest.mark.parametrize(
    ("body", "symptom"),
    [
        ("return BUG;", WRONG_CODE),
        ("volatile int n = 2147483647; n++; return BUG;", ""),
        ("int n; return BUG + (n == 12345);", ""),
    ],
)
def test_reduction_keeps_only_defined_programs(write, tmp_path, body, symptom):
    write(CANDIDATE, f"int main(void) {{ {body} }}")
    assert Problem(BAD.split(), GOOD.split(), [], 10).observe(tmp_path)[0] == symptom


@given(st.sets(st.integers(0, 40).map(str), min_size=1, max_size=4))
def test_delta_debugging_finds_the_culprits(culprits):
    assert set(smallest_failing([str(n) for n in range(41)], culprits.issubset)) == culprits


def test_bisect_goes_down_to_the_pass_and_the_function(write, ourocc_command):
    # Only the optimiser can find that `twice` gives a constant.
    write(
        "a.c",
        "int other(int x) { return x + 1; }\n"
        "static int twice(int x) { return 2 * x; }\n"
        "int main(void) { int n = twice(2); return __builtin_constant_p(n); }",
    )
    arguments = ["--good", "gcc", "--bad", shlex.join([*ourocc_command, "-O2"]), "--passes"]
    output = invoke(bisect, *arguments, "--build", "$CC a.c", "--test", "./a.out").output
    assert re.search(r"In a.c: '[a-z-]+' on 'main' \(-fpass-limit=\d+\)", output)
    assert output.endswith("\na.c\n")


def test_passes_that_a_build_needs_are_exempt_from_the_search():
    def trial(options):
        limit = int(options[-1].partition("=")[2])
        if "-fpass-exempt=inline" not in options and limit < 100:
            return "build", ""
        said = "optional passes run: 40" if limit > 40 else f"last pass allowed: pass {limit}"
        return "test" if limit >= 23 else "", said

    assert blame_pass(trial).startswith("pass 23 (-fpass-exempt=inline ")


def test_bisect_finds_a_pair_and_then_another_failure(write):
    for name in "abcd":
        write(f"{name}.c", f"int {name} = BUG;")
    write("main.c", "extern int a, b, c, d; int main(void) { return (a && c) || d; }")
    build = "$CC -c a.c b.c && $CC -MD -c c.c -o c.o && $CC main.c d.c a.o b.o c.o -o program"
    arguments = ["--good", GOOD, "--bad", BAD, "--build", build, "--test", "./program", "--all"]
    output = invoke(bisect, *arguments).output
    assert "Fails together: a.c c.c\n" in output
    assert sorted(output.splitlines()[-1].split()) == ["a.c", "c.c", "d.c"]


def test_the_time_of_a_server_is_counted_and_it_is_ended(tmp_path):
    server = """import os, time
heard, told = os.pipe()
if os.fork() == 0:
    os.setsid()
    while time.process_time() < 0.5: pass
    open("pid", "w").write(str(os.getpid()))
    os.write(told, b"x")
    time.sleep(600)
os.read(heard, 1)"""
    outcome = run_counted([[sys.executable, "-c", server], ["sh", "-c", "exit 3"]], tmp_path, 60)
    assert outcome.status == 3 and outcome.cpu_seconds >= 0.5
    assert not os.path.exists("/proc/" + (tmp_path / "pid").read_text())


def test_reduce_ends_cvise_and_keeps_its_best(write, tmp_path):
    source = write("a.c", "int main(void) { return 0; }")
    write("cvise", f"#!/bin/sh\necho best >{CANDIDATE}; sleep 600 >{tmp_path}/gate\n").chmod(0o755)
    os.mkfifo(tmp_path / "gate")
    sources = os.path.dirname(os.path.dirname(bench_command.__file__)) + "/.."
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHONPATH": sources}
    command = [sys.executable, "-m", "ourolab", "reduce", "--cc=false", source]
    lab = subprocess.Popen(command, cwd=tmp_path, env=environment)
    with open(tmp_path / "gate") as gate:
        lab.terminate()
        assert select.select([gate], [], [], 60)[0] and lab.wait(60) == 143
    assert (tmp_path / "reduced.c").read_text() == "best\n"
