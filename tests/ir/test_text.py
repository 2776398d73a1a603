"""The IR's text holds all of a module, and faults in it are reported by line."""

import os
import random
import re
from pathlib import Path

import pytest
from filetests import file_cases

from ourocc import CompileError, compile_to_assembly, compile_to_ir

HERE = Path(__file__).parent
EVERYTHING = HERE / "everything.c"
TARGETS = ["x86_64", "i686", "aarch64", "riscv64"]


def from_text(compile, text, *options):
    return compile(text, "-xir", "--passes=", *options)


@pytest.mark.parametrize("options", ["-O0", "-O2 --passes=", "-O2 -g"])
@pytest.mark.parametrize("target", TARGETS)
def test_text_reads_back_the_same(target, options):
    options = [f"--target={target}-linux-gnu", "-w", *options.split()]
    text = compile_to_ir(EVERYTHING, *options)
    assert from_text(compile_to_ir, text, *options) == text


@pytest.mark.parametrize("target", TARGETS)
def test_text_compiles_to_what_its_source_does(target):
    options = [f"--target={target}-linux-gnu", "-w", "-O2", "-g", "--passes="]
    text = compile_to_ir(EVERYTHING, *options)
    assert from_text(compile_to_assembly, text, *options) == compile_to_assembly(
        EVERYTHING, *options
    )


def test_a_program_runs_from_optimised_text_as_an_editor_saves_it(ourocc, tmp_path):
    text = ourocc("-O2", "-g", "-w", "--emit-ir", EVERYTHING).stdout
    (tmp_path / "t.ir").write_text(text, encoding="utf-8-sig", newline="\r\n")
    ourocc("-O2", "-fverify", "t.ir")
    assert os.system(tmp_path / "a.out") == 0


@file_cases("faults.test")
def test_faults(case, ourocc, tmp_path):
    case.write_files(tmp_path, "t.ir")
    case.check(ourocc("-c", "t.ir", status=1).stderr.splitlines()[0])


def test_damaged_text_is_read_or_refused():
    lines = compile_to_ir(EVERYTHING, "-O1", "-g", "-w").splitlines()
    words = " ".join(lines).split()
    draw, refused = random.Random(0), 0
    for _ in range(60):
        damaged, at = lines.copy(), draw.randrange(len(lines))
        line = damaged[at].split()
        line[draw.randrange(len(line))] = draw.choice(["", draw.choice(words)])
        damaged[at] = " ".join(line)
        try:
            from_text(compile_to_ir, "\n".join(damaged))
        except CompileError as failure:
            refused += 1
            assert failure.diagnostics[0].line > 0
    assert refused > 30


def test_a_struct_has_one_identity_in_every_unit():
    def identities(before):
        text = compile_to_ir(
            before + "struct s { int a, b; }; int f(struct s *p) { return p->b; }", "-O2"
        )
        return re.findall(r"record=(\d+)", text)

    [alone] = identities("")
    other, own = identities("struct t { int a, b; }; int g(struct t *p) { return p->a; }")
    assert own == alone != other
