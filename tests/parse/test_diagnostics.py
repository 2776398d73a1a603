"""What the front end says about faulty and doubtful code."""

from filetests import file_cases


@file_cases("*.test")
def test_messages(case, ourocc, tmp_path):
    case.write_files(tmp_path)
    flags = ["-fdiagnostics-plain-output", "--emit-ir", "-o", "main.ir", *case.flags]
    result = ourocc(*flags, "main.c", status=None)
    assert result.returncode == (1 if "error: " in result.stderr else 0)
    case.check(result.stderr.replace("main.c:", ""))
