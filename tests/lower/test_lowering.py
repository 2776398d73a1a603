"""The IR as lowering leaves it, before any pass."""

from filetests import definitions, file_cases


@file_cases("*.test")
def test_ir(case, ourocc):
    flags = ["-O1", "-fpass-limit=0", "-fverify", "-w", *case.flags]
    case.check(definitions(ourocc(*flags, "--emit-ir", "-o", "-", "-", input=case.source).stdout))
