"""Projects as suites, on a small one of our own."""

import shutil
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner

from ourolab.bench.builds import builds
from ourolab.projects import recipes
from ourolab.projects.attempt import Attempt, Conditions, attempt
from ourolab.projects.judge import ProjectJudge, verdicts
from ourolab.projects.recipes import Recipe
from ourolab.suites.judge import Status
from ourolab.suites.model import Target

CONDITIONS = Conditions(Target("x86_64"), 1, 50.0, 0)
SOURCE = '#include <stdio.h>\nint main(int n) { printf("%d", BUG); return n > 1 && BUG; }'
TOY = Recipe(
    "toy",
    "toy",
    build="$CC toy.c",
    test="check plain ./a.out; check strict ./a.out x; check hopeless false; compare text ./a.out",
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("gcc") or not shutil.which("bwrap") or subprocess.run(probe).returncode:
        pytest.skip("projects need GCC and a working bwrap")
    monkeypatch.setenv("OUROLAB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/toy.c").write_text(SOURCE)
    monkeypatch.setattr(recipes, "debian_source", lambda name: tmp_path / name)
    return tmp_path


def outcomes(listed):
    return {each.name: (each.status, each.reason) for each in listed}


def test_a_build_is_held_to_gcc(project):
    gcc = shutil.which("gcc")
    judge = ProjectJudge([gcc, "-DBUG=1"], [gcc, "-DBUG=0"], CONDITIONS, "needed", None)
    expected = {
        "toy/plain": (Status.PASS, ""),
        "toy/strict": (Status.FAIL, "it failed"),
        "toy/hopeless": (Status.SKIP, "GCC fails it"),
        "toy/text": (Status.FAIL, "the output is not GCC's"),
    }
    assert outcomes(judge.judge(TOY)[0]) == expected
    assert outcomes(replace(judge, asks_oracle="never").judge(TOY)[0]) == expected  # cached
    [broken] = judge.judge(replace(TOY, build="$CC absent.c"))[0]
    assert (broken.name, broken.status) == ("toy/build", Status.FAIL) and "absent.c" in broken.log


def test_the_sandbox_has_no_other_compiler_no_root_and_only_loopback(project):
    script = """
    check gcc gcc --version; check assembler as --version; check root test $(id -u) = 0
    check network grep -v -e '|' -e lo: /proc/net/dev
    check source grep -q printf toy.c; check half test "$(seq 4 | sample | xargs)" = '2 4'
    """
    recipe = replace(TOY, build="", test=script)
    results = attempt(recipe, [shutil.which("true")], CONDITIONS, project / "work", True).results
    failed = {name for name, result in results.items() if result == "failed"}
    assert failed == {"gcc", "assembler", "root", "network"} and results["half"] == "passed"


@pytest.mark.parametrize(
    ("build", "fault"),
    [
        ("$CC -DBUG=0 -c toy.c", ""),
        ("$CC -DBUG=${#OUROCC_WARM} -c toy.c", "zlib/tree/toy.o"),
        ("echo $OUROCC_WARM", "zlib/build.log"),
    ],
)
def test_a_warm_build_is_timed_and_held_to_a_direct_one(project, monkeypatch, build, fault):
    monkeypatch.delenv("OUROCC_WARM", raising=False)
    monkeypatch.setitem(recipes.RECIPES, "zlib", replace(TOY, build=build))
    result = CliRunner().invoke(builds, ["zlib", "--cc", "gcc -w", "--gcc", "never", "--direct"])
    errors = [line.split()[1] for line in result.output.splitlines() if line.startswith("ERROR")]
    assert (errors, result.exit_code) == (fault.split(), bool(fault))
    assert "gcc (direct)" in result.output


def test_tests_that_a_crash_cut_short_are_failures():
    ours = Attempt({"a": "passed", "test": "failed"})
    theirs = Attempt({"a": "passed", "b": "passed", "c": "failed", "test": "failed"})
    assert outcomes(verdicts("p", ours, theirs))["p/b"] == (Status.FAIL, "it was not run")


def test_only_the_commands_that_warn_are_put_to_gcc(project):
    gcc = shutil.which("gcc")
    (project / "toy/two.c").write_text("#warning both\n#if BUG\n#warning ours\n#endif\n")
    build = """
    $CC -c toy.c; $CC -MD -MF two.d -c two.c -o two.o; rm two.o two.d
    cp two.c probe.c; $CC -c probe.c; rm probe.c
    """
    ours, oracle = [gcc, "-DBUG=1"], [gcc, "-DBUG=0"]
    judge = ProjectJudge(ours, oracle, CONDITIONS, "never", project / "kept", only_warnings=True)
    listed = judge.judge(replace(TOY, build=build))[0]
    assert {each.name: each.status for each in listed} == {
        "toy/two.c:1 cpp": Status.PASS,
        "toy/two.c:3 cpp": Status.FAIL,
        "toy/build": Status.PASS,
    }
    assert [path.name for path in (project / "kept/toy/tree").glob("two.*")] == ["two.c"]
    assert "#warning ours" in (project / "kept/toy/build.log").read_text()
