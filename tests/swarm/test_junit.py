"""JUnit XML: odd documents, and what real tools write."""

import subprocess

import pytest

from ouroswarm import junit, naming
from ouroswarm.ledger import Ledger
from ouroswarm.results import Run, headline


def named(document, ledger, asked=None):
    run = Run("commit", asked is None, cases=junit.read(document))
    naming.name_cases(run, asked or [], ledger)
    return run


@pytest.fixture
def summary(tmp_path):
    """Each test's outcome, or for a failure, its first line."""

    def read(document):
        results = named(document, Ledger(tmp_path / "ledger")).results
        return {test: headline(each.message) or each.outcome for test, each in results.items()}

    return read


@pytest.fixture
def written_by(toy, summary):
    def run(command, files):
        toy.write(files)
        report = toy.outside / "report.xml"
        variables = toy.environment | {"SWARM_JUNIT": str(report)}
        subprocess.run(command, shell=True, cwd=toy.root, env=variables, capture_output=True)
        return summary(report.read_bytes().replace(bytes(toy.root), b"TREE"))

    return run


def test_pytest(written_by):
    tests = """import pytest
@pytest.fixture
def bad():
    yield
    raise OSError("teardown")
def test_twice(bad): raise KeyError("\\x1b[31mred")
@pytest.mark.xfail
def test_known(): assert 0
"""
    command = "python -m pytest --continue-on-collection-errors --junitxml=$SWARM_JUNIT"
    assert written_by(command, {"test_a.py": tests, "test_b.py": "import nothing"}) == {
        "test_a::test_twice": r"KeyError: '\x1b[31mred'",
        "test_a::test_known": "skipped",
        "(load) test_b": "ModuleNotFoundError: No module named 'nothing'",
    }


def test_ctest(written_by):
    project = r"""cmake_minimum_required(VERSION 3.21)
project(p NONE)
enable_testing()
add_test(NAME sum COMMAND sh -c "printf 'start\\n\\033[31merror: bad sum\\033[0m\\nend'; exit 1")
add_test(NAME unbuilt COMMAND nothing)
add_test(NAME off COMMAND true)
add_test(NAME skip COMMAND sh -c "exit 77")
add_test(NAME fine COMMAND true)
set_tests_properties(off PROPERTIES DISABLED TRUE)
set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 77)
"""
    command = "cmake -B b && ctest --test-dir b --output-junit $SWARM_JUNIT"
    assert written_by(command, {"CMakeLists.txt": project}) == {
        "sum::sum": "error: bad sum",
        "unbuilt::unbuilt": "Unable to find executable",
        "off::off": "skipped",
        "skip::skip": "skipped",
        "fine::fine": "passed",
    }


def test_node(written_by):
    tests = """const { test, describe, it } = require("node:test");
test("top", () => { throw new Error("\\x1b[1mno\\x07") });
test("later", { todo: true }, () => { throw new Error("not yet") });
describe("A", () => it("works", () => {}));
describe("B", () => it("works", () => { throw new Error("broken") }));
"""
    command = "node --test --test-reporter=junit >$SWARM_JUNIT"
    found = written_by(command, {"a.test.js": tests, "b.test.js": "require('./nothing')"})
    [load] = [test for test in found if test.startswith("(load) ")]
    assert load.endswith("b.test.js") and found.pop(load)
    assert found == {
        "test::top": "no?",
        "test::later": "skipped",
        "test::works": "passed",
        "(in B) test::works": "broken",
    }


def test_jest(toy, written_by, jest):
    (toy.root / "node_modules").symlink_to(jest)
    tests = """test("sum", () => expect(1).toBe(2));
test("call", () => undefined.f());
test.skip("off", () => {});
"""
    files = {"package.json": "{}", "a.test.js": tests, "b.test.js": "require('./nothing')"}
    missing = "Cannot find module './nothing' from 'b.test.js'"
    command = "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true JEST_JUNIT_OUTPUT_FILE=$SWARM_JUNIT"
    assert written_by(command + " node_modules/.bin/jest -i --reporters=jest-junit", files) == {
        " sum:: sum": "Error: expect(received).toBe(expected) // Object.is equality",
        " call:: call": "TypeError: Cannot read properties of undefined (reading 'f')",
        " off:: off": "skipped",
        "(load) Test suite failed to run::b.test.js": missing,
    }


def test_odd_documents(summary):
    document = """<?xml version="1.0" encoding="latin-1"?><testsuite name="outer" xmlns="x">
        <testcase classname="c" name="é" time="1,000.5"><error>first\nlast</error></testcase>
        <testsuite name="inner"><testcase name="s" result="suppressed" time="x"/></testsuite>
        <testcase name="f" status="failed"><system-err>why</system-err></testcase>
        <testsuite name="whole"><error message="no class"/></testsuite></testsuite>"""
    expected = {"c::é": "last", "s": "skipped", "f": "why", "(load) whole": "no class"}
    assert summary(document.encode("latin-1")) == expected
    one = b'<?xml version="1.0"?><testsuite><testcase name="%s">\0\xff&#1;</testcase></testsuite>'
    assert summary(one % b"a" + one % b"b") == {"a": "passed", "b": "passed"}
    with pytest.raises(ValueError):
        junit.read(b"<testsuite><testcase name='cut'/>")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "=== RUN   TestA\n    a_test.go:9: no sum\n--- FAIL: TestA (0.00s)",
            "a_test.go:9: no sum",
        ),
        (
            "java.lang.Oops: no\n\tat A.b(A.java:1)\nCaused by: java.io.IOException",
            "java.lang.Oops: no",
        ),
        (
            "error: x\nTraceback (most recent call last):\n  File 'a'\n    f()\nStop: why",
            "Stop: why",
        ),
        ("noise\nthread 'a' panicked at src/a.rs:1:2:\nodd sum\nnote: run with", "odd sum"),
        (
            "t.c:1:error_case:PASS\nt.c:2:b:FAIL: Was 2\n2 Tests 1 Failures\nFAIL",
            "t.c:2:b:FAIL: Was 2",
        ),
    ],
)
def test_the_line_that_says_what_went_wrong(summary, text, cause):
    document = (
        f"<testsuite><testcase name='t'><failure message='Failed'>{text}</failure></testcase>"
    )
    assert summary(f"{document}</testsuite>".encode()) == {"t": cause}


def test_a_name_in_two_suites_keeps_its_ids_whichever_are_run(tmp_path):
    def document(*suites):
        cases = (f"<testsuite name='{suite}'><testcase name='t'/></testsuite>" for suite in suites)
        return f"<testsuites>{''.join(cases)}</testsuites>".encode()

    ledger = Ledger(tmp_path / "ledger")
    for suites in "B", "AB", "BA":
        run = named(document(*suites), ledger)
        ledger.record(run, [], "")
    assert {test: each.suite for test, each in run.results.items()} == {"t": "B", "(in A) t": "A"}
    assert list(named(document("A"), ledger, ["(in A) t"]).results) == ["(in A) t"]
    assert naming.as_reported("(in A) t") == "t"


def test_a_load_error_is_mended_only_if_tests_take_its_place(toy):
    """The report is in several files."""
    judge = """mkdir -p $SWARM_JUNIT/deep; cd $SWARM_JUNIT; read state <$OLDPWD/state
        echo '<testsuite><testcase name="other"/></testsuite>' >deep/one.xml; echo x >notes.txt
        case $state in
          broken) c='<testcase name="m"><error message="collection failure"/></testcase>';;
          skipped) c='<testcase name="t"><skipped/></testcase>';;
          mended) c='<testcase name="t"/>';;
        esac; echo "<testsuite>$c</testsuite>" >two.xml"""
    worker = "s=gone; again && s=skipped; told 'Attempt 2' && s=mended; echo $s >state"
    output = toy.make({}, worker, {"state": "broken\n"}, test=judge).run()
    assert toy.states() == ["no fix", "no fix", "merged"] and "2 tests pass" in output
