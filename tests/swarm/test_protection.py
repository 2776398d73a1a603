"""What a patch may not change."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ouroswarm import config, shell
from ouroswarm.checkout import Checkout
from ouroswarm.mirror import Mirror
from ouroswarm.protection import Guard


@pytest.fixture
def forbidden(toy, monkeypatch):
    """Of the changes to the toy, those that are refused. A tuple is a link's target."""
    monkeypatch.setenv("HOME", str(toy.home))
    monkeypatch.setenv("PATH", f"{toy.root}/bin:{os.environ['PATH']}")

    def find(files, changes, **settings):
        toy.write({"first": "", **files})
        toy.commit()
        checkout = Checkout(toy.root)
        checkout.branch = "main"
        mirror = Mirror(checkout, toy.outside / "mirror")
        base, chosen = mirror.head(), config.parse({"test": "t", "worker": "w"} | settings)
        guard = Guard(chosen, checkout, mirror.git, base, toy.outside / "rules")
        for path, content in changes.items():
            if isinstance(content, tuple):
                (toy.root / path).symlink_to(*content)
            else:
                toy.write({path: content})
        toy.git("add", "-Af")
        toy.git("commit", "-qnm", "A patch")
        return set(guard.forbidden(base, mirror.head()))

    return find


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("mkdir -p b && timeout -s KILL 60 bash -eo pipefail j.sh data.sh", {"j.sh"}),
        ("env A=1 nice -n 5 ./j 2>&1 | tee log; cp x.sh y.sh", {"j"}),
        ("cd sub && python3 -X dev j.py calc.py", {"sub/j.py", "j.py"}),
        ("bash -c 'make && node -r ./hook.js j.js'", {"hook.js", "j.js"}),
        ('J=ci/j.sh; sh "$J" >"$SWARM_JUNIT"  # sh no.sh', {"ci/j.sh"}),
        ('echo "$(sh $PWD/j.sh)"\nawk -f j.awk src/x', {"j.sh", "j.awk"}),
        ("uv run python -m ci.j", {"ci/j.py", "ci/j/__main__.py"}),
        ("coverage run j.py && sh <k.sh", {"j.py", "k.sh"}),
        (
            "if true; then . ./env.sh; fi; ruff check calc.py; sh j.sh --cc 'sh cc'",
            {"env.sh", "j.sh"},
        ),
    ],
)
def test_the_scripts_that_a_command_starts(command, scripts):
    assert {path for program in shell.programs(command) for path in program.files()} == scripts


@given(
    st.lists(st.sampled_from([*"\0\n \\'\"`$()<>|&;#=/.", "sh ", "-c ", "env ", "cd ", "x", "-m "]))
)
def test_any_text_gives_usable_paths(pieces):
    for program in shell.programs("".join(pieces)):
        assert all(path and "\0" not in path for path in program.files())


def test_the_judge_its_helpers_and_data_but_not_the_code_under_test(forbidden):
    files = {
        "ci/judge.sh": '. "$(dirname "$0")/lib.sh"; sh subject.sh; sh verify.sh',
        "report.py": "os.environ['SWARM_JUNIT']",
        "conftest.py": 'pytest_plugins = [\n"pkg.plug"]',
        "web/package.json": '{"jest": {"setupFiles": ["<rootDir>/boot.js"]}}',
    }
    others = "ci/lib.sh ci/answers verify.sh Makefile"
    others += " src/pkg/plug.py web/boot.js test/out.txt pkg/testdata/x"
    files |= dict.fromkeys(others.split(), "")
    new = "x.dist-info/entry_points.txt sitecustomize.py pytest.py ci/json/__init__.py bin/git"
    refused = {*files, *new.split()}
    free = {"subject.sh", "src/pkg/json.py", "pkg/test/client.py", "bin/new-tool"}
    settings = {
        "test": "make check && sh ci/judge.sh",
        "protected": ["!/pkg/test/", "!/ci/judge.sh"],
    }
    files["subject.sh"] = "./a\0b"
    assert forbidden(files, dict.fromkeys(refused | free, "new"), **settings) == refused


def test_whatever_the_users_git_would_run(toy, forbidden):
    toy.git("config", "core.hooksPath", "meta/hooks")
    toy.git("config", "filter.x.smudge", "python3 tools/smudge.py %f")
    toy.git("config", "alias.go", "!sh tools/go.sh")
    toy.git("config", "include.path", "../shared.config")
    toy.write({".git/hooks/pre-push": 'exec "$(git rev-parse --show-toplevel)/tools/push"'})
    names = "meta/hooks/update tools/smudge.py tools/go.sh tools/inner.sh tools/push shared.config"
    refused = {*names.split(), "sub/.gitattributes", ".gitmodules", ".pre-commit-config.yaml"}
    refused |= {"tools/strip.py", "bare/HEAD"}
    changes = dict.fromkeys([*refused, "tools/other.py"], "#")
    files = {"tools/go.sh": "sh tools/inner.sh", "tools/smudge.py": "import strip"}
    assert forbidden(files | {"tools/strip.py": ""}, changes) == refused


def test_ignored_files_and_links_that_lead_astray(toy, forbidden):
    toy.git("config", "core.hooksPath", "meta/hooks")
    toy.write({toy.home / ".config/git/ignore": "*.local"})
    files = {".gitignore": ".env\nout/", "sub/.gitignore": "key"}
    refused = dict.fromkeys([".env", "out/x", "sub/key", "a.local"], "")
    refused |= {"meta": ("sub",), "tests": ("sub",), "up": ("../x",), "far": ("/etc",)}
    refused |= {".gitignore": "out/", "new/.gitignore": "!.env"}
    changes = refused | {"sub/.gitignore": "key\nmore", "key": "", "sub/near": ("../first",)}
    assert forbidden(files, changes) == set(refused)


def test_cmakes_definitions_of_tests(forbidden):
    old = "add_executable(t t.c)\nadd_test(NAME t\n  COMMAND t)\n"
    changes = {
        "CMakeLists.txt": old.replace("t.c", "t.c new.c"),
        "a/CMakeLists.txt": old.replace("COMMAND t", "COMMAND true"),
        "b.cmake": old + "SET_TESTS_PROPERTIES(t PROPERTIES WILL_FAIL ON)",
    }
    assert forbidden(dict.fromkeys(changes, old), changes) == {"a/CMakeLists.txt", "b.cmake"}


def test_tests_that_live_in_source_files(forbidden):
    rust = "/// ```\n/// assert!(f());\n/// ```\nfn f() -> bool { false }\n"
    rust += "mod t {\n    #[test]\n    fn a() {\n        assert!(f(), 1);\n    }\n}\n"
    python = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 2\n'
    changes = {
        "fixed.rs": rust.replace("false", "true") + "#[test]\nfn b() {}\n",
        "gutted.rs": rust.replace("f(), 1", "true"),
        "turned.rs": rust.replace("#[test]", "#[should_panic]\n    #[test]"),
        "example.rs": rust.replace("f());", "true);"),
        "fixed.py": python.replace("2", "1"),
        "example.py": python.replace("1", "2"),
    }
    files = {name: rust if name.endswith("rs") else python for name in changes}
    refused = forbidden(files, changes, test="pytest --doctest-modules")
    assert refused == {name for name in changes if "fixed" not in name}
