"""The vectoriser keeps to the registers that the options allow."""

import pytest


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "aarch64-linux-gnu"])
def test_vectors_are_used_only_where_allowed(ourocc, target):
    source = "void f(int *p, int *q, int n) { while (n--) *p++ += *q++; }"

    def uses_vectors(*flags):
        text = ourocc(f"--target={target}", "-O2", "-S", "-o-", *flags, "-", input=source).stdout
        return "paddd" in text or ".4s" in text

    assert uses_vectors()
    assert not uses_vectors("-mgeneral-regs-only") and not uses_vectors("-fno-tree-vectorize")
