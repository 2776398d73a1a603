import pickle
import re
import runpy
from pathlib import Path

import pytest

import ourocc as package
from ourocc import (
    CompileError,
    CompileWarning,
    compile_to_assembly,
    compile_to_ir,
    compile_to_object,
    load,
    rewrite,
)
from ourocc.ir import ops
from ourocc.ir.library import call_library
from ourocc.ir.types import VOID
from ourocc.ir.verifier import MalformedIR

SQUARE = "int square(int x) { return x * x; }\n"


def test_the_package_exports_the_library():
    typed = re.findall(r" as (\w+)$", Path(package.__file__).read_text(), re.MULTILINE)
    assert sorted(getattr(package, name).__name__ for name in package.__all__) == sorted(typed)


@pytest.mark.parametrize("options", [[], ["-O0", "-g"], ["--target=riscv64-linux-gnu", "-Os"]])
def test_outputs_are_the_commands(ourocc, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    Path("t.c").write_text(SQUARE)
    ourocc("-O2", *options, "-c", "t.c")
    assert compile_to_object(SQUARE, *options, name="t.c") == Path("t.o").read_bytes()
    text = ourocc("-O2", *options, "-S", "t.c", "-o-").stdout
    assert compile_to_assembly(Path("t.c"), *options) == text
    text = ourocc("-O2", *options, "--emit-ir", "t.c").stdout
    assert compile_to_ir(SQUARE.encode(), *options, name="t.c") == text


def test_a_path_finds_the_headers_beside_it(tmp_path):
    (tmp_path / "n.h").write_text("#define N 42\n")
    (tmp_path / "t.c").write_text('#include "n.h"\nint f(void) { return N + M; }')
    assert load(tmp_path / "t.c", "-DM=1").f() == 43


def test_errors_have_positions():
    source = "int f(void) {\n  int unused;\n  return x;\n}\nint f(void) { return 1; }\n"
    with pytest.raises(CompileError) as caught:
        compile_to_object(source, name="bad.c")
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert (error.path, error.line, error.column) == ("bad.c", 3, 10)
        assert "'x'" in error.message and "bad.c:3:10: error: " in str(error)
        found = [(each.severity, each.line) for each in error.diagnostics]
        assert found == [("error", 3), ("error", 5), ("note", 1)]


def test_warnings_are_pythons(capfd):
    source = "int f(void) {\n  int unused;\n  return 0;\n}"
    with pytest.warns(CompileWarning, match="unused") as found:
        compile_to_object(source, "-Wall")
    assert [(each.message.line, each.filename) for each in found] == [(2, __file__)]
    with pytest.raises(CompileError, match="Werror"):
        compile_to_object(source, "-Wall", "-Werror")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "option",
    "-fnonsense -E -oa.o -MD --version -v -run -lm b.c b.o -xassembler -save-temps".split(),
)
def test_options_that_would_be_ignored_are_refused(option):
    with pytest.raises(ValueError):
        compile_to_object(SQUARE, option)


def test_the_example_pass(capsys):
    runpy.run_path(Path(__file__).parent / "../../examples/own_pass.py", run_name="__main__")
    assert capsys.readouterr().out == "3 0\n"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_pass_may_add_effects(level):
    def count_products(build, value):
        if value.op == ops.MUL:
            call_library(build, "tick", VOID, [])
        return value

    source = """
        int ticks;
        void tick(void) { ticks++; }
        static int square(int x) { return x * x; }
        int f(int x) { square(x); return square(x); }
    """
    c = load(source, level, passes=[lambda function: rewrite(function, count_products)])
    assert (c.f(3), c.ticks.value) == (9, 2)


def test_a_pass_may_fail_or_compile():
    def reverse(function):
        function.entry.body.reverse()

    with pytest.raises(MalformedIR, match="the pass 'reverse' broke 'f'"):
        compile_to_ir("int f(int x) { return x * x + 1; }", passes=[reverse])
    with pytest.raises(ZeroDivisionError):
        compile_to_ir(SQUARE, passes=[lambda function: 1 / 0])
    inner = []
    outer = compile_to_ir(SQUARE, passes=[lambda function: inner.append(compile_to_ir(SQUARE))])
    assert inner == [outer]
