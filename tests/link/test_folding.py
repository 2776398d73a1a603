"""--icf folds what does the same, and nothing else."""

import re

import pytest
from cross import Tools

PROGRAM = """
int puts(const char *), x = 1, y = 2;
#define F __attribute__((noinline)) int
F same_a(int n) { return n * 77 + x; }
F same_b(int n) { return n * 77 + x; }
F other_datum(int n) { return n * 77 + y; }
F outer_a(int n) { return same_a(n) + 5; }
F outer_b(int n) { return same_b(n) + 5; }
F outer_other(int n) { return other_datum(n) + 5; }
F top(int n) { return outer_a(n) ^ 9; }
F top_other(int n) { return outer_other(n) ^ 9; }
F ring_b(int);
F ring_a(int n) { return n ? ring_b(n - 1) * 3 : 1; }
F ring_b(int n) { return n ? ring_a(n - 1) * 3 : 1; }
F text(void) { return puts("one") < 0; }
F other_text(void) { return puts("two") < 0; }
F taken_a(int n) { return n - 1234; }
F taken_b(int n) { return n - 1234; }
int (*volatile pointers[])(int) = {taken_a, taken_b};
int main(void) {
  puts(pointers[0] == pointers[1] ? "equal" : "distinct");
  return text() + other_text() + top(1) + top_other(1) + outer_b(1) + ring_a(2) != 275;
}
"""


@pytest.mark.parametrize("architecture", ["x86_64", "i686", "aarch64", "riscv64"])
def test_folding(ourocc, tmp_path, architecture):
    tools = Tools(architecture, tmp_path).require()
    (tmp_path / "x.c").write_text(PROGRAM)
    target = f"--target={tools.triple}"
    ourocc(target, "-O1", "-g", "-ffunction-sections", "-c", "x.c")
    always = {"same", "outer", "ring"}
    for mode, expected, verdict in [
        ("safe", always, "distinct"),
        ("all", always | {"taken"}, "equal"),
    ]:
        notes = ourocc(target, f"-Wl,--icf={mode},--print-icf-sections", "x.o", "-o", "x").stderr
        folded = re.findall(r"folding x\.o:\(\.text\.(\w+?)(?:_[ab])?\)", notes)
        assert sorted(folded) == sorted(expected)
        assert tools.execute("x").split() == [verdict, "one", "two"]
