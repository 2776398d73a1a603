"""Options that only kernels and their like use."""

import pytest

ARM = ["--target=aarch64-linux-gnu", "-O2", "-fverify", "-S", "-o", "-", "-"]
ADDRESSES = """
extern int outside; static int inside;
int *address(void) { return &outside; }
int next(void) { return ++inside; }
"""


@pytest.mark.parametrize("model", ["-fpic", "-fno-pic"])
def test_tiny_code_does_not_depend_on_page_boundaries(ourocc, model):
    assert "adrp" in ourocc(*ARM, model, input=ADDRESSES).stdout
    text = ourocc(*ARM, model, "-mcmodel=tiny", input=ADDRESSES).stdout
    assert "adr\t" in text and "adrp" not in text and "lo12" not in text
    ourocc(*ARM[:3], model, "-mcmodel=tiny", "-c", "-o", "tiny.o", "-xc", "-", input=ADDRESSES)
