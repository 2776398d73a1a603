"""The stable interface for passes."""

import inspect
import re
from pathlib import Path

import pytest

import ourocc as library
from ourocc import CompileError, CompileWarning, function_pass, load, module_pass

ROOT = Path(__file__).parent.parent.parent
SOURCE = """
int puts(const char *), total;
static int twice(int x) { return 2 * x; }
int sum(int count, int step) {
    int result = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            result += twice(step);
    if (result < 0)
        puts("negative");
    return result;
}
"""


def on_sum(body, at="early", *options):
    only = function_pass(lambda function: function.name == "sum" and body(function), at=at)
    return load(SOURCE, *options, name="s.c", passes=[only])


def test_looking():
    def look(function):
        [twice], [puts] = function.calls("twice"), function.calls("puts")
        inner, outer = function.loops
        seen.extend(
            [
                [each.name for each in function.parameters],
                (str(twice.location), twice.arguments[0].name, puts.arguments[0].text),
                (twice.block.loop, inner.parent, inner.depth, puts.block.loop)
                == (inner, outer, 2, None),
                outer.header.dominates(puts.block) and not twice.block.dominates(puts.block),
                str(twice) in str(twice.block) and str(twice) in str(function),
                [each.operation for each in twice.users()],
            ]
        )

    seen = []
    on_sum(look)
    assert seen == [["count", "step"], ("s.c:8:23", "step", b"negative"), True, True, True, ["add"]]


@pytest.mark.parametrize("at, calls", [("lowered", 2), ("early", 2), ("optimised", 1)])
def test_places(at, calls):
    seen = []

    @module_pass(at=at)
    def look(module):
        seen.extend(call for function in module.functions for call in function.calls())

    load(SOURCE, passes=[look])
    assert len(seen) == calls


@pytest.mark.parametrize("at", ["lowered", "early", "optimised"])
@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
def test_adding_effects(at, flags):
    def keep(function):
        for ending in function.instructions("return"):
            cursor = ending.before()
            size = cursor.call("strlen", "four", returns="i64")
            total = cursor.compute("add", ending.operands[0], cursor.resize(size, "i32"))
            cursor.store(cursor.address("total"), total)

    c = on_sum(keep, at, "-fverify", *flags.split())
    assert (c.sum(3, 1), c.total.value) == (6, 10)


def test_editing():
    def edit(function):
        [puts], [twice] = function.calls("puts"), function.calls("twice")
        [test] = puts.block.predecessors
        test.always_go_to(test.successors[1])
        assert not function.calls("puts")
        twice.set_operand(1, 50)
        with pytest.raises(ValueError, match="in use"):
            twice.remove()
        with pytest.raises(TypeError, match="i32"):
            twice.replace_with(twice.after().constant(1, "i64"))

    assert on_sum(edit).sum(2, -1) == 100
    assert on_sum(lambda f: f.calls("twice")[0].replace_with(7), "early", "-g").sum(3, 0) == 21


def test_an_operand_from_the_end_and_a_value_in_its_own_place():
    def edit(function):
        [twice] = function.calls("twice")
        twice.set_operand(-1, 50)
        twice.replace_with(twice)

    assert on_sum(edit).sum(2, 1) == 100


def test_a_redirected_call_loses_the_old_callee_s_promises():
    @function_pass(at="lowered")
    def redirect(function):
        for call in function.calls("same"):
            call.set_operand(0, call.before().address("counted"))

    source = """__attribute__((const)) int same(int); int count;
        __attribute__((noipa)) int counted(int x) { count++; return x; }
        int f(int x) { same(x); return same(x) + same(x); }"""
    c = load(source, "-O2", passes=[redirect])
    assert (c.f(1), c.count.value) == (2, 3)


def test_warnings_and_errors():
    with pytest.warns(CompileWarning, match="s.c:10:9: warning: no output"):
        on_sum(lambda function: function.calls("puts")[0].warn("no output"))
    with pytest.raises(CompileError, match="s.c:4:5: error: too long"):
        on_sum(lambda function: function.error("too long"))


@pytest.mark.parametrize("kind", ["Block", "Cursor", "Function", "Loop", "Module", "Value"])
def test_every_member_is_described(kind):
    page = (ROOT / "docs/passes.md").read_text()
    for name, member in inspect.getmembers(getattr(library, kind)):
        assert name.startswith("_") or (member.__doc__ and f"`{name}" in page), name


def test_plugins(ourocc, tmp_path):
    (tmp_path / "m.c").write_text(
        "#include <stdlib.h>\nint f(int n) { while (n--) free(malloc(1)); return 3; }\n"
        "int main(void) { return f(2) - 3; }"
    )
    plugins = [f"-fplugin={ROOT}/examples/{name}.py" for name in ("check_loops", "trace_calls")]
    result = ourocc(*plugins, "-run", "m.c")
    assert "m.c:2:33: warning: 'malloc' in a loop of depth 1, in 'f'" in result.stderr
    assert result.stdout == "> main()\n> f(n=2)\n< f = 3 at line 2\n< main = 0 at line 3\n"
    ourocc(plugins[0], "-Werror", "-c", "m.c", status=1)
    (tmp_path / "bad.py").write_text("import ourocc\nbad = ourocc.module_pass(lambda m: 1 / 0)")
    complaint = ourocc("-fplugin=bad.py", "-c", "m.c", status=1).stderr
    assert 'bad.py", line 2' in complaint and "ZeroDivisionError" in complaint
    assert "not supported" in ourocc("-fplugin=annobin.so", "-c", "m.c", status=1).stderr


@pytest.mark.parametrize("page", ["README.md", "docs/passes.md", "docs/python.md"])
def test_the_examples_in_the_docs_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    assert examples
    for example in examples:
        exec(example, names)
