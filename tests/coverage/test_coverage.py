"""Programs built with --coverage, and what ourocc-gcov and the tools that drive it say of them."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LINES = (HERE / "lines.c").read_text()
EXPECTED = {
    number: [int(word) for word in line.partition("//")[2].split()]
    for number, line in enumerate(LINES.splitlines(), 1)
    if "//" in line
}
COUNTS = {number: counts[0] for number, counts in EXPECTED.items()}


@pytest.fixture(scope="session")
def gcov_path(ourocc_command, tmp_path_factory):
    if len(ourocc_command) == 1:
        return shutil.which(ourocc_command[0] + "-gcov")
    path = tmp_path_factory.mktemp("bin") / "ourocc-gcov"
    start = f"import sys; sys.path[0] = {str(HERE.parent.parent / 'src')!r}; import ourocc.launch"
    start += "; ourocc.launch.launch_by_name('ourocc-gcov')"
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", start])} "$@"\n')
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def run(tmp_path):
    def run(*command, status=0, **environment):
        result = subprocess.run(
            command or ["./a.out"],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            errors="surrogateescape",
            timeout=300,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def gcov(run, gcov_path):
    return lambda *arguments, **options: run(gcov_path, *arguments, **options)


@pytest.fixture
def build(ourocc, tmp_path):
    def build(source, *options):
        (tmp_path / "a.c").write_text(source)
        ourocc("--coverage", "-fverify", "a.c", *options)

    return build


def test_a_tail_call_stays_one(build):
    build("int g(void); int f(void) { __attribute__((musttail)) return g(); }", "-c")


def counts_in(listing):
    rows = re.findall(r"^ *(\d+|#####)\*?: *(\d+):", listing, re.MULTILINE)
    return {int(number): int(count.replace("#", "0")) for count, number in rows}


@pytest.mark.parametrize(
    "options", ["-O0", "-O3 -g -pthread", "-O1 -fsanitize=undefined -fsanitize-trap -flto"]
)
def test_no_option_changes_the_counts(build, run, gcov, options):
    build(LINES, *options.split())
    run()
    (file,) = json.loads(gcov("-jbt", "a.gcda").stdout)["files"]
    assert EXPECTED == {
        line["line_number"]: [line["count"], *[branch["count"] for branch in line["branches"]]]
        for line in file["lines"]
    }
    calls = {each["name"]: each["execution_count"] for each in file["functions"]}
    assert calls == {"never": 0, "leave": 5, "twice": 1, "shapes": 3, "main": 1}


def test_the_listing_and_its_summary(build, run, gcov, tmp_path):
    build(LINES)
    unrun = gcov("a.c")
    assert "assuming not executed" in unrun.stderr and "Lines executed:0.00%" in unrun.stdout
    run()
    summary = gcov("-bcf", "a.c").stdout
    share = 100 * sum(map(bool, COUNTS.values())) / len(COUNTS)
    assert f"File 'a.c'\nLines executed:{share:.2f}% of {len(COUNTS)}\n" in summary
    assert "Function 'never'\nLines executed:0.00% of 2\n" in summary
    listing = (tmp_path / "a.c.gcov").read_text()
    assert counts_in(listing) == COUNTS
    assert "function leave called 5 returned 60% blocks executed 100%\n" in listing
    assert "// 5 1 4\nbranch  0 taken 1 (fallthrough)\nbranch  1 taken 4\n" in listing
    assert re.search(r"leave\(1\);.*\ncall    0 returned 0\n.*\ncall    0 never executed", listing)
    assert "branch  0 taken 20% (fallthrough)" in gcov("-bt", "a.c").stdout
    run()
    assert counts_in(gcov("-t", "a.c").stdout) == {n: 2 * count for n, count in COUNTS.items()}


def test_units_share_a_header_from_any_folder(ourocc, run, gcov, tmp_path):
    for name in ("src", "out"):
        (tmp_path / name).mkdir()
    (tmp_path / "src/h.h").write_bytes(b"/* caf\xe9 */\r\nstatic int h(void) { return 0; }\r\n")
    (tmp_path / "src/a.c").write_text('#include "h.h"\nint b(); int main() { return h() + b(); }')
    (tmp_path / "src/b.c").write_text('#include "h.h"\nint b() { return h() + h(); }')
    for name in "ab":
        ourocc("-fprofile-arcs", "-ftest-coverage", "-c", f"src/{name}.c", "-o", f"out/{name}.o")
    ourocc("out/a.o", "out/b.o", "-lgcov")
    run()
    gcov("-p", "-o", "out", "src/a.c", "src/b.c")
    assert b"        3:    2:static int h(void) { return 0; }\n" in (
        (tmp_path / "src#h.h.gcov").read_bytes()
    )
    assert "Creating 'a.c##h.h.gcov'" in gcov("-l", "-s", "src", "-o", "out/a.o", "a.c").stdout
    gcov("-i", "out/b.gcda")
    report = json.loads(gzip.decompress((tmp_path / "b.gcov.json.gz").read_bytes()))
    assert report["current_working_directory"] == str(tmp_path)
    assert sorted(file["file"] for file in report["files"]) == ["src/b.c", "src/h.h"]


def test_counts_from_before_an_edit_are_not_kept(build, run, gcov):
    source = "int main(int n, char **v) {\nif (n == 1)\nreturn 0;\nreturn 0; }"
    build(source)
    run()
    build(source.replace("==", "!="))
    assert "'a.gcda' is of another build" in gcov("a.c", status=1).stderr
    run()
    assert counts_in(gcov("-t", "a.c").stdout) == {1: 1, 2: 1, 3: 0, 4: 1}


def test_dumping_and_resetting_elsewhere(build, run, gcov, tmp_path):
    body = "n++;\n__gcov_reset();\nn++;\n__gcov_dump();\nn++;"
    build("#include <gcov.h>\nint n; int main() {\n" + body + "}")
    run(GCOV_PREFIX="moved", GCOV_PREFIX_STRIP="99")
    shutil.copy(tmp_path / "a.gcno", tmp_path / "moved")
    counts = counts_in(gcov("-t", "moved/a.gcda").stdout)
    assert [counts[line] for line in (3, 5, 7)] == [0, 1, 0]


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs GCC")
def test_another_compiler_can_link_it(build, run, gcov, ourocc):
    build(LINES, "-c")
    run("gcc", "a.o", ourocc("-print-file-name=libourocc_profile.a").stdout.strip())
    run()
    assert counts_in(gcov("-t", "a.c").stdout) == COUNTS


def test_its_profile_serves_the_optimiser(build, run, ourocc):
    build(LINES, "-O2")
    run()
    assert (
        "entry_count" in ourocc("-O2", "-fprofile-use", "-Werror", "--emit-ir", "-o-", "a.c").stdout
    )


def test_where_the_notes_go_and_what_they_name(ourocc, gcov, tmp_path):
    (tmp_path / "a.c").write_text("int main() {}")
    ourocc("-ftest-coverage", "-fprofile-abs-path", "-fprofile-note=n.gcno", "-c", "a.c")
    assert f"File '{tmp_path}/a.c'" in gcov("-n", "n").stdout
    assert gcov("-r", "n").stdout == "No executable lines\n"
    failed = ourocc("--coverage", "-fprofile-note=no/n.gcno", "-c", "a.c", status=1)
    assert "no/n.gcno: No such file" in failed.stderr


def test_bad_input_is_named_and_the_rest_is_reported(build, gcov, tmp_path):
    build("int main() {}")
    notes = (tmp_path / "a.gcno").read_bytes()
    (tmp_path / "cut.gcno").write_bytes(notes[:-1])
    (tmp_path / "gnu.gcno").write_bytes(b"oncg*22B")
    result = gcov("cut", "gnu", "none", "a", status=1)
    assert "File 'a.c'" in result.stdout
    for message in ("'cut.gcno' is damaged", "'gnu.gcno' was not written by", "none.gcno: No such"):
        assert message in result.stderr
    assert "-k not recognized" in gcov("-k", "a", status=1).stderr


def test_gcovr_drives_it(build, run, gcov_path):
    pytest.importorskip("gcovr")
    build(LINES)
    run()
    printed = run(sys.executable, "-m", "gcovr", "--gcov-executable", gcov_path, "--json").stdout
    assert EXPECTED == {
        line["line_number"]: [line["count"], *[branch["count"] for branch in line["branches"]]]
        for line in json.loads(printed)["files"][0]["lines"]
    }


@pytest.mark.skipif(not shutil.which("lcov"), reason="needs lcov")
def test_lcov_drives_it(build, run, gcov_path):
    build(LINES)
    run()
    printed = run("lcov", "-q", "-c", "-d", ".", "--gcov-tool", gcov_path).stdout
    assert {int(n): int(c) for n, c in re.findall(r"^DA:(\d+),(\d+)", printed, re.M)} == COUNTS
    assert "FNDA:5,leave" in printed
