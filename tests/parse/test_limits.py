"""Long input compiles, and input past a limit is refused. Neither may exhaust the stack."""

import pytest

COUNT = 3000
LONG = {
    "else-if": "int f(int x) {"
    + "else".join(f" if (x == {n}) return {n};" for n in range(COUNT))
    + "}",
    "cases": "int f(int x) { switch (x) {" + "".join(f"case {n}:" for n in range(COUNT)) + ";} }",
    "sum": "int f(int x) { return x" + " + x" * COUNT + "; }",
    "disjunction": "int f(int x) { return x" + " || x > 1" * COUNT + "; }",
    "descending": "int t[] = {" + "".join(f"[{COUNT - n}] = {n}," for n in range(COUNT)) + "};",
    "range": "char big[1 << 26] = {[0 ... 99999] = 1, [5] = 2};",
    "zero-range": "char big[1 << 26] = {[0 ... (1 << 26) - 1] = 0, [5] = 1};",
    "unions": "union u0 { char a, b; };"
    + "".join(f"union u{n + 1} {{ union u{n} a, b; }};" for n in range(60))
    + "union u60 f(union u60 x) { union u60 y = x; __builtin_clear_padding(&y); return f(y); }",
}
DEEP = {
    "parentheses": "int x = " + "(" * 21000 + "1;",
    "blocks": "void f(void) " + "{" * 21000,
    "declarators": "int " + "(" * 21000 + "x;",
    "pointers": "int " + "*" * 21000 + "x;",
    "members": "struct {" * 21000,
    "typeof": "typeof(" * 21000,
}


@pytest.mark.parametrize("name", LONG)
def test_long_input_compiles(ourocc, name):
    assert ourocc("--emit-ir", "-o", "-", "-", input=LONG[name]).stdout


@pytest.mark.parametrize("name", DEEP)
def test_deep_input_is_refused_once(ourocc, name):
    flags = ["-fsyntax-only", "-fdiagnostics-plain-output"]
    errors = ourocc(*flags, "-", input=DEEP[name], status=1).stderr
    assert errors.count("error:") == 1 and "more than 20000" in errors


@pytest.mark.parametrize("rest", ['= "abc"', "", "= {[1L << 61] = 1}"])
def test_an_impossible_object_is_refused(ourocc, rest):
    errors = ourocc("-c", "-", input=f"char buffer[1L << 62] {rest};", status=1).stderr
    assert "1:6: error: 'buffer': size is too large" in errors
