"""Ordinary projects, from `init` to green; and what `run` says when something is missing."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from ouroswarm import config, starter
from ouroswarm.checkout import Checkout

MEND = "sed -i 's/a - b/a + b/' "


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_an_editable_python_package(toy, sandbox):
    tests = """import pathlib, pytest, calc
@pytest.mark.parametrize("path", [str(pathlib.Path(__file__).parents[1] / "cases/sum.txt")])
def test_add(path):
    assert calc.add(1, 2) == int(open(path).read())
"""
    source = "from ._version import version\ndef add(a, b): return a - b\n"
    toy.write({"checks/test_calc.py": tests, "cases/sum.txt": "3", "src/calc/__init__.py": source})
    toy.write({".gitignore": ".venv\n_version.py", "src/calc/_version.py": "version = 1"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", toy.root / ".venv"], check=True)
    [site] = toy.root.glob(".venv/lib/*/site-packages")
    libraries = {sysconfig.get_path("purelib"), pytest.__path__[0].rpartition("/")[0]}
    toy.write({site / "calc.pth": "\n".join([f"{toy.root}/src", *libraries])})
    toy.environment["PATH"] = f"{toy.root}/.venv/bin:{toy.environment['PATH']}"
    toy.init(f"grep -q Earlier && {MEND} src/calc/__init__.py || echo -1 >cases/sum.txt")
    text = (toy.root / "swarm.toml").read_text() + f'sandbox = "{sandbox}"\nrepeats = 1\n'
    toy.write({"swarm.toml": "\ufeff" + text.replace("\n", "\r\n")})
    toy.write({"src/calc/__init__.py": source.replace("a - b", "3")})  # the user's own try
    assert "2 tests pass" in toy.run()
    assert toy.states() == ["tampered", "merged"] and "a + b" in toy.show("src/calc/__init__.py")


def test_a_jest_workspace(toy, jest):
    toy.write(
        {
            "package.json": '{"workspaces": ["packages/*"], "scripts": {"test": "jest -i"}}',
            "packages/calc/package.json": '{"name": "calc"}',
            "packages/calc/index.js": "exports.add = (a, b) => a - b;(",
            "packages/app/a.test.js": "const calc = require('calc');"
            "test('adds', () => expect(calc.add(1, 2)).toBe(3));",
            ".gitignore": "node_modules",
        }
    )
    subprocess.run(["cp", "-a", jest, toy.root], check=True)
    (toy.root / "node_modules/calc").symlink_to("../packages/calc")
    toy.init("sed -i 's/a - b;(/a + b;/' packages/calc/index.js").set("repeats = 1")
    assert "2 tests pass" in toy.run()
    assert toy.query("SELECT targets FROM attempts") == ['["packages/app/a.test.js::(import)"]']


def test_nodes_own_runner(toy):
    tests = """require("node:test")("adds", async (t) => {
        await t.test("inner", () => {});
        require("assert").equal(require("../calc").add(1, 2), 3);
    });"""
    toy.write({"package.json": '{"scripts": {"test": "node --test"}}', "test/a.js": tests})
    toy.write({"calc.js": "exports.add = (a, b) => a - b;"})
    assert "3 tests pass" in toy.init(MEND + "calc.js").set("repeats = 1").run()
    assert toy.query("SELECT targets FROM attempts") == ['["test/a.js::adds"]']


def test_a_cmake_project_rebuilds_only_what_changed(toy):
    project = """cmake_minimum_required(VERSION 3.21)
project(p C)
option(P_BUILD_TESTS "" OFF)
option(P_WITHOUT_TESTS "" OFF)
add_executable(sum main.c add.c)
if(P_BUILD_TESTS AND NOT P_WITHOUT_TESTS)
  enable_testing()
  add_test(NAME sum+ COMMAND sum)
endif()
"""
    main = "int add(int, int);\nint main(void) { return add(1, 2) != 3; }"
    toy.write({"CMakeLists.txt": project, "main.c": main})
    toy.write({"add.c": "int add(int a, int b) { return a - b }"})
    worker = """grep -q 'b }' add.c && exec sed -i 's/b }/b; }/' add.c
        sed -i 's/a - b/a + b/' add.c; python3 $SWARM_TOOLS/run_ctest.py | grep Building"""
    assert "2 tests pass" in toy.init(worker).set("repeats = 1").run()
    assert toy.query("SELECT targets FROM attempts") == ['["(build)"]', '["sum+::sum+"]']
    assert "add.c" in toy.log(2) and "main.c" not in toy.log(2)


@pytest.mark.skipif(not shutil.which("cargo"), reason="no cargo")
def test_a_rust_crate(toy):
    source = "/// ```\n/// assert_eq!(calc::add(1, 0), 1);\n/// ```\n"
    source += "pub fn add(a: i8, b: i8) -> i8 { a - b }\n"
    source += '#[test]\nfn adds() {\n    assert!(add(1, 2) == 3, "odd sum");\n}\n'
    toy.write({"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"', "src/lib.rs": source})
    toy.environment["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    toy.init("sed -i -e '1i // moves every line' -e 's/a - b/a + b/' src/lib.rs; cargo check -q")
    assert "5 tests pass" in toy.set("repeats = 1").run()
    assert toy.states("odd sum") == ["merged"]
    assert toy.git("diff", "--name-only", toy.base, "main") == "src/lib.rs"


@pytest.mark.parametrize("tests", ["custom", "pytest", "ctest", "node", "cargo", "ourolab"])
def test_every_starter_is_valid_and_names_a_branch_that_is_not_the_default(toy, tests):
    toy.make({"a": "ok"}).git("switch", "-qc", "develop")
    for agent in "custom", "claude-code", "codex":
        settings = tomllib.loads(starter.settings(Checkout(toy.root), tests, agent)[1])
        prices = {"input": 1, "cached_input": 1, "output": 1}
        assert config.parse(settings | {"prices": prices}).branch == "develop"


def test_only_builds_of_main_reach_the_cache_and_setup_is_in_no_patch(toy):
    setup = "mkdir -p out; cat src/mark >>out/marks; echo made >generated"
    worker = """cp out/marks seen; echo worker >>out/marks; fix
        if again || told late; then echo good >src/mark
        else echo refused >src/mark; echo broken >src/c; fi"""
    tests = {"a": "bad", "b": "$[ -e seen ] && echo late || echo skip", "c": "ok"}
    toy.make(tests, worker, {"src/mark": "first\n"}, setup=setup, cache=["out/"]).run()
    assert toy.states() == ["regressed", "merged", "merged"]
    assert set(toy.show("seen").split()) == {"first", "good"} and toy.show("seen").count("good") > 1
    assert not toy.touched("generated") and not toy.touched("out")


@pytest.mark.parametrize("change", ["rm src/old", "echo >>Makefile"])
def test_a_removed_source_or_a_changed_recipe_builds_afresh(toy, change):
    setup = (
        "mkdir -p out; [ -e out/b ] || { [ -e src/old -a ! -s Makefile ] && echo ok; } >out/b; :"
    )
    tests, files = {"a": "bad", "b": "$cat out/b"}, {"src/old": "", "Makefile": ""}
    toy.make(tests, f"fix; again || {change}", files, setup=setup, cache=["out/"]).run()
    assert toy.states() == ["regressed", "merged"]


def test_what_the_tests_lack_is_named_before_any_worker(toy):
    toy.write({toy.home / "corpus.txt": "", "requirements.txt": "left_pad>=1"})
    toy.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    (toy.root / "lib").mkdir()
    tests = {
        "a": "$cat table.csv 2>&1",
        "b": f"$cat {toy.home}/corpus.txt 2>&1",
        "c": "No module named &apos;left_pad&apos;",
        "d": "$cat lib/x.h 2>&1",
        "e": "No module named &apos;unwritten&apos;",
    }
    toy.make(tests, files={".gitignore": "*.csv"}, checks=["no-such-linter ."])
    toy.write({"table.csv": "", "other.csv": ""})
    lines = toy.run(status=2).partition("as they should:\n")[2].splitlines()
    expected = ["corpus.txt is out of", "lib is a submodule", "table.csv is ignored"]
    expected += ["left-pad is not installed", "no-such-linter is not on PATH"]
    assert all(map(str.__contains__, lines, expected)) and len(lines) == 5 and not toy.states()


@pytest.mark.parametrize(
    ("settings", "missing"),
    [
        ({"worker": "no-such-agent --fast"}, "no-such-agent"),
        ({"worker": "timeout 9 sh agents/typo.sh"}, "agents/typo.sh"),
        ({"worker": "./agent"}, "no-such-language"),
        ({"worker": "./agent", "preset": "claude-code", "env": ["SOME_KEY"]}, "SOME_KEY"),
    ],
)
def test_a_worker_that_cannot_start_is_named(toy, settings, missing):
    toy.write({"agent": "#!/usr/bin/env no-such-language\n"})
    (toy.root / "agent").chmod(0o755)
    toy.make({"a": "bad"}).write({"swarm.toml": 'test = "sh tests/judge.sh"\n'})
    toy.set(*(f"{name} = {json.dumps(value)}" for name, value in settings.items()))
    assert missing in toy.run(status=2) and not toy.states()
