"""Where jump tables lie."""

import re

import pytest

CASES = "".join(f"case {n}: v = v * {n + 3}; break; " for n in range(6))


@pytest.mark.parametrize("likely", [0, 1])
def test_they_are_in_the_order_of_their_jumps(ourocc, likely):
    source = f"""volatile int v; void f(int x, int y) {{
        if (__builtin_expect(y, {likely})) switch (x) {{ {CASES} }}
        else switch (x + 1) {{ {CASES} }}
    }}"""
    flags = ["--target=x86_64-linux-gnu", "-O2", "-fno-pic", "-S", "-o-", "-"]
    text = ourocc(*flags, input=source).stdout
    used = re.findall(r"jmp\w*\s+\*(\S+)\(", text)
    assert len(used) == 2 and used == sorted(used, key=lambda name: text.index(name + ":"))
