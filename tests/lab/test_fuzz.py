"""The fuzzer: its programs are well defined, and it finds and reduces a fault."""

import shlex
import subprocess
from random import Random

import pytest
from click.testing import CliRunner

from ourolab.fuzz.cases import optional, plain, simplified
from ourolab.fuzz.command import fuzz
from ourolab.fuzz.generators import GENERATORS, draw_cases
from ourolab.fuzz.machines import Machine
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
    arguments += ["--target", NATIVE.target.architecture, "-o", str(tmp_path / "found")]
    result = CliRunner().invoke(fuzz, arguments)
    assert result.exit_code == 1 and "the output differs from GCC's" in result.output
    [folder] = (tmp_path / "found").iterdir()
    reduced = (folder / "main.c").read_text()
    assert "__builtin_popcountll" in reduced and reduced.count("\n") < 25
    lines = subprocess.check_output(["sh", "repeat.sh"], cwd=folder, text=True).splitlines()
    assert len(lines) == 2 and lines[0] != lines[1]
