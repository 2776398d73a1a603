"""A long `#embed` travels as one token, and still means its list of numbers."""

import subprocess

import pytest

DATA = bytes(range(256)) * 20
EMBED = '\n#embed "data"\n'
USES = {
    "bytes": "unsigned char x[] = {@};",
    "signed": "signed char x[6000] = {1, 2, @, [9] = 7};",
    "wider": "long x[] = {3 * @ + 1};",
    "floats": "float x[] = {@};",
    "booleans": "_Bool x[] = {@};",
    "rows": "short x[][100] = {@};",
    "members": "struct { char first[3]; int rest[5000]; char last[200]; } x = {@};",
    "operator": "int f(void) { return (@); }",
    "automatic": "void g(char *); void f(void) { char x[] = {@}; g(x); }",
    "arguments": "#define THIRD(a, b, c, ...) c\nint x = THIRD(@);",
}


@pytest.mark.parametrize("name", USES)
def test_it_is_its_numbers(ourocc, tmp_path, name):
    (tmp_path / "data").write_bytes(DATA)
    main = "int main(void) { __builtin_fwrite(&x, 1, sizeof x, stdout); }"
    if name == "operator":
        main = "int main(void) { putchar(f()); }"
    elif name == "automatic":
        main = "void g(char *x) { fwrite(x, 1, 5120, stdout); } int main(void) { f(); }"
    outputs = []
    for text in (EMBED, ",".join(map(str, DATA))):
        ourocc("-w", "-", input=f"#include <stdio.h>\n{USES[name].replace('@', text)}\n{main}")
        outputs.append(subprocess.check_output([tmp_path / "a.out"]))
    assert outputs[0] and outputs[0] == outputs[1]


def test_it_is_printed_as_its_numbers(ourocc, tmp_path):
    (tmp_path / "data").write_bytes(DATA)
    text = ourocc("-E", "-P", "-", input=EMBED).stdout
    assert bytes(map(int, text.split(","))) == DATA
