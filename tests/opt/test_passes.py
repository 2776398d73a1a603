"""Each pass, by the IR that it leaves; and the ways to watch the passes."""

import subprocess
from pathlib import Path

from filetests import definitions, file_cases

from ourocc import compile_to_ir

PROGRAM = """
static int square(int x) { return x * x; }
int main(void) { int sum = 0; for (int i = 0; i < 4; i++) sum += square(i); return sum < 14; }
"""


@file_cases("*.test")
def test_optimised_ir(case, ourocc):
    flags = ["-O2", "-fverify", "-w", *case.flags]
    text = ourocc(*flags, "--emit-ir", "-o", "-", "-", input=case.source).stdout
    case.check(definitions(text))


@file_cases("alone/*.test")
def test_one_pass(case):
    """Each file is named for its pass. A case whose name begins with "not" must be left alone."""
    flags = ["-xir", "-fverify", *case.flags]
    before = compile_to_ir(case.source, "--passes=", *flags)
    after = compile_to_ir(case.source, f"--passes={case.path.stem}", *flags)
    assert (after == before) == case.name.startswith("not "), after
    if after != before:
        case.check(definitions(after))


def test_each_pass_has_cases_alone(ourocc):
    names = {line.split()[0] for line in ourocc("--list-passes").stdout.splitlines()}
    tested = {path.stem for path in Path(__file__).parent.glob("alone/*.test")}
    assert names - tested == {"mark-tail-calls"}  # what it finds is not written in the text


def test_any_pass_limit_gives_a_working_program(ourocc, tmp_path):
    for limit in range(0, 44, 4):
        result = ourocc("-O2", "-fverify", f"-fpass-limit={limit}", "-", input=PROGRAM)
        assert subprocess.run([tmp_path / "a.out"]).returncode == 0
        if limit == 4:
            assert "last pass allowed: 'gvn' on 'square'" in result.stderr


def test_the_ir_after_one_pass(ourocc):
    flags = ["--dump-ir=inline", "--dump-function=main"]
    dump = ourocc("-O2", "-c", *flags, "-", input=PROGRAM).stderr
    assert dump.count("; after inline") == 1 and "mul.i32" in dump and "call" not in dump


def test_the_page_of_passes_escapes_what_it_quotes(ourocc, tmp_path):
    source = PROGRAM + 'void f(void) { asm("# <script>"); }'
    ourocc("-O2", "-c", "--dump-html=ir.html", "-", input=source)
    page = (tmp_path / "ir.html").read_text()
    assert "<h2>loop-rotate" in page and "<mark>" in page
    assert "<i>; sum</i>" in page and "sum += square(i)" in page
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_the_time_report_names_the_stages(ourocc):
    report = ourocc("-O2", "-c", "-ftime-report", "-", input=PROGRAM).stderr
    assert {"parse", "gvn", "allocate", "total"} <= set(report.split())
