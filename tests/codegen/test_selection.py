"""The assembly that small functions become."""

from filetests import file_cases

NOISE = (".cfi", ".file", ".section", ".type", ".size", ".globl", ".p2align")


@file_cases("*.test")
def test_assembly(case, ourocc):
    text = ourocc(
        "-O2", "-fverify", "-w", *case.flags, "-S", "-o", "-", "-", input=case.source
    ).stdout
    lines = [line.expandtabs() for line in text.splitlines() if not line.strip().startswith(NOISE)]
    case.check("\n".join(lines) + "\n")
