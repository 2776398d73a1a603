"""The fuzzer: its programs are well defined, and it finds and reduces a fault."""

import shlex
import subprocess
from random import Random

import pytest
from click.testing import CliRunner

from ourocc.ir import cfg, ops
from ourocc.opt import duplication, passes
from ourolab.fuzz import command
from ourolab.fuzz.cases import HARNESS, optional, plain, simplified
from ourolab.fuzz.command import fuzz
from ourolab.fuzz.generators import GENERATORS, draw_cases
from ourolab.fuzz.machines import Machine
from ourolab.fuzz.pass_check import check_passes
from ourolab.fuzz.probes import Probe
from ourolab.fuzz.trial import Trial
from ourolab.suites.model import ARCHITECTURES, Target

[NATIVE] = [Machine(Target(a), (), ("-O2",)) for a in ARCHITECTURES if Target(a).is_native]


def test_choices_nest():
    text = "a" + optional("b" + optional("c", "d") + "e", "f") + optional("g")
    assert plain(text) == "abceg"
    assert [plain(simplified(text, index)) for index in range(3)] == ["afg", "abdeg", "abce"]
    assert simplified(text, 3) is None


@pytest.mark.parametrize("kind", GENERATORS)
def test_programs_have_no_undefined_behaviour(tmp_path, kind):
    cases = draw_cases(kind, Random(1), NATIVE, 40_000)
    Trial([], NATIVE, tmp_path).write(cases)
    checks = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    subprocess.run(
        ["gcc", "-w", *checks, *tmp_path.glob("[mo]*.c"), "-lm"], cwd=tmp_path, check=True
    )
    output = subprocess.check_output([tmp_path / "a.out"], text=True, timeout=60)
    assert [line.split()[0] for line in output.splitlines()] == [case.name for case in cases]


def test_a_fault_is_found_and_reduced(tmp_path):
    # This compiler gets one builtin wrong, and knows nothing of passes.
    script = tmp_path / "faulty"
    script.write_text(
        "#!/bin/sh\nexec gcc -w -D__builtin_popcountll=__builtin_parityll main.c -lm -o actual\n"
    )
    script.chmod(0o755)
    arguments = ["integers", "--cc", shlex.quote(str(script)), "--most", "1", "-j1"]
    arguments += ["--check", "output"]
    arguments += ["--target", NATIVE.target.architecture, "-o", str(tmp_path / "found")]
    result = CliRunner().invoke(fuzz, arguments)
    assert result.exit_code == 1 and "the output differs from GCC's" in result.output
    [folder] = (tmp_path / "found").iterdir()
    reduced = (folder / "main.c").read_text()
    assert "__builtin_popcountll" in reduced and reduced.count("\n") < 25
    lines = subprocess.check_output(["sh", "repeat.sh"], cwd=folder, text=True).splitlines()
    assert len(lines) == 2 and lines[0] != lines[1]


def verdict_on(body, *options):
    head = "NOIPA u64 f(void *p, void *q, void *r, u64 x, u64 y)"
    source = f"{HARNESS.read_text()}\n{head} {{ {body} }}"
    return check_passes(source, ["-w", *options], [Probe("f")])


@pytest.mark.parametrize(
    ("count", "trip", "result"),
    [
        (9, "hide(i); v = k ? 0 : 5; for (int j = 0; j < 3; j++) {}", 0),  # a nest is rotated
        (9, "((u64 *)p)[i] = x * y;", 0),  # code is hoisted, and then the loop unrolled
        (9, "*(u64 *)p |= 1;", 0),  # or sunk
        ("(int)x % 8", "((int *)p)[i] = 3; v = i;", "v"),  # the counter is widened
    ],
)
def test_variables_stay_true_for_a_debugger(count, trip, result):
    body = f"int k = 1, v = 1; for (int i = 0; i < {count}; i++) {{ {trip} }} return {result};"
    assert verdict_on(body, "-O3").culprit == ""


def test_a_pass_is_named_though_the_output_would_be_right(monkeypatch):
    """The sum wraps, and still would in the machine's code."""

    def promise_too_much(function, context):
        for value in [value for block in function.blocks for value in block.body]:
            value.flags |= ops.NO_SIGNED_WRAP * (value.op == ops.MUL)
        return False

    body = "return x * 0x123456789;"
    assert verdict_on(body).culprit == ""
    monkeypatch.setattr(passes.DSE, "run", promise_too_much)
    verdict = verdict_on(body)
    assert verdict.culprit == "dse" and "a signed mul that overflowed" in verdict.reason


@pytest.mark.parametrize(
    ("module", "upkeep", "culprit"),
    [(duplication, "repair_bindings", "loop-rotate"), (cfg, "append_bindings", "simplify-cfg")],
)
def test_a_pass_that_would_mislead_a_debugger_is_named(monkeypatch, module, upkeep, culprit):
    body = """u64 *a = p, k = 1;
        goto next;
        next: k = 2;
        a[9] = k;
        for (int i = 0; i < (y & 3) + 2; i++) a[i] = i;
        return k;"""
    assert verdict_on(body).culprit == ""
    monkeypatch.setattr(module, upkeep, lambda *arguments: None)
    verdict = verdict_on(body)
    assert verdict.culprit == culprit and "a debugger would show" in verdict.reason


def test_a_case_that_cannot_be_interpreted_is_counted():
    verdict = verdict_on('asm volatile(""); return x;')
    assert (verdict.culprit, verdict.runs, verdict.skipped) == ("", 0, ["the operation 'asm'"])


def test_an_unsound_pass_is_found_and_reduced(tmp_path, monkeypatch):
    # The check's own process gets a pass that loses stores.
    (tmp_path / "sitecustomize.py").write_text(
        "from ourocc.ir import ops\n"
        "from ourocc.opt import passes\n"
        "def forget(function, context):\n"
        "    for block in function.blocks:\n"
        "        block.body = [value for value in block.body if value.op != ops.STORE]\n"
        "    function.known = 0\n"
        "    return True\n"
        "passes.DSE.run = forget\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(command, "_SAMPLE_LENGTH", 500)
    arguments = ["loops", "--check", "passes", "--most", "1", "-j1", "-o", tmp_path / "found"]
    result = CliRunner().invoke(fuzz, list(map(str, arguments)))
    assert result.exit_code == 1 and "'dse' is unsound" in result.output
    [folder] = (tmp_path / "found").iterdir()
    assert (folder / "main.c").read_text().count("NOIPA") == 1
    assert '"culprit": "dse"' in subprocess.check_output(["sh", "repeat.sh"], cwd=folder, text=True)
