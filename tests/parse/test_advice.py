"""What diagnostics show besides their words: ranges, fixes, and the formats for programs."""

import json

import pytest

FAULTY = 'int f(int count) {\n\tchar *s = "\u00e9"; return cuont + *s;\n}\n'


@pytest.fixture
def check(ourocc, tmp_path):
    def run(source, *flags):
        (tmp_path / "t.c").write_text(source)
        return ourocc("-fsyntax-only", *flags, "t.c", status=None).stderr

    return run


def mended(source, messages):
    """The source after each fix in the JSON `messages`."""
    lines = source.encode().split(b"\n")
    everything = [each for message in messages for each in [message, *message["children"]]]
    for fix in reversed([fix for each in everything for fix in each.get("fixits", [])]):
        index = fix["start"]["line"] - 1
        start, end = fix["start"]["byte-column"] - 1, fix["next"]["byte-column"] - 1
        lines[index] = lines[index][:start] + fix["string"].encode() + lines[index][end:]
    return b"\n".join(lines).decode()


@pytest.mark.parametrize(
    "source",
    [
        FAULTY,
        "int f(void) { return 1 }\n",
        "struct s { int length; }; int f(struct s *p) { return p->lenght; }\n",
        "struct s { int n; }; int f(struct s *p) { return p.n; }\n",
        "struct s { int n; }; int f(struct s v) { return v->n; }\n",
        "struct s { int n; };\ns v;\n",
        "#include <stddef.h>\nuint32_t n;\n",
        'void f(void) { puts("x"); }\n',
        '#include <stdio.h>\nvoid f(size_t n, float x) { printf("%d and %5d", n, x); }\n',
        '#include <stdio.h>\nvoid f(double x) { scanf("%f", &x); }\n',
        "int n = \u22121;\n",
    ],
)
def test_the_suggested_fix_mends_the_program(check, source):
    messages = json.loads(check(source, "-Wall", "-fdiagnostics-format=json"))
    assert messages
    assert check(mended(source, messages), "-Wall") == ""


def test_operands_are_underlined(check):
    lines = check("struct s { int n; } v[2];\nint f(int *p) { return v[1] + *(p + 1); }\n")
    assert lines.splitlines()[-2:] == [
        "    2 | int f(int *p) { return v[1] + *(p + 1); }",
        "      |                        ~~~~ ^ ~~~~~~~~",
    ]


def test_a_conflict_marker_is_named(check):
    text = check("int f(void) {\n<<<<<<< ours\n  return 1;\n=======\n  return 2;\n>>>>>>> b\n}\n")
    errors = [line for line in text.splitlines() if "error:" in line]
    assert errors and all("conflict marker" in line for line in errors)


def test_sarif_counts_characters(check, tmp_path):
    assert check(FAULTY, "-fdiagnostics-format=sarif-file") == ""
    [run] = json.loads((tmp_path / "t.c.sarif").read_text())["runs"]
    [result] = run["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    line = FAULTY.splitlines()[region["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == "cuont"
    assert result["level"] == "error" and not run["invocations"][0]["executionSuccessful"]


def test_a_missing_library_is_named(ourocc, tmp_path):
    (tmp_path / "t.c").write_text("double cos(double); int main(int n) { return cos(n); }")
    assert "'-lm'" in ourocc("t.c", status=1).stderr


def test_an_error_that_nothing_checks_says_so(check):
    assert "'-Werror=padded' will stop nothing" in check("int x;", "-Werror=padded")
    assert check("int x;", "-Werror=padded", "-Wno-error=padded", "-Wpadded") == ""


@pytest.mark.parametrize("target", ["x86_64", "i686", "aarch64", "riscv64"])
def test_stack_usage(ourocc, tmp_path, target):
    (tmp_path / "t.c").write_text(
        "void fill(char *);\n"
        "void big(void) { char b[4000]; fill(b); }\n"
        "void open(int n) { char b[n]; fill(b); }\n"
        "int leaf(int n) { return n; }\n"
    )
    flags = ["-O2", "-c", "-fstack-usage", "-Wstack-usage=1KiB", "-Wframe-larger-than=3999"]
    messages = ourocc(f"--target={target}-linux-gnu", *flags, "t.c").stderr
    rows = sorted(line.split("\t") for line in (tmp_path / "t.su").read_text().splitlines())
    assert [(name, kind) for name, _, kind in rows] == [
        ("t.c:2:6:big", "static"),
        ("t.c:3:6:open", "dynamic"),
        ("t.c:4:5:leaf", "static"),
    ]
    assert 4000 < int(rows[0][1]) < 4100 and int(rows[2][1]) <= 8
    assert f"stack usage is {rows[0][1]} bytes" in messages
    assert "might be unbounded" in messages and messages.count("frame size") == 1
    assert "t.c:2:41: warning: the frame size" in messages  # the brace, as a pragma may expect


@pytest.mark.parametrize(
    "source, complaint",
    [
        ("int a; /* \u202e } */\n", "unpaired bidirectional"),
        ("int a; /* \u202e } \u202c */\n", ""),
        ("int e\u0301;\n", "not in NFC"),
        ("int \u00e9;\n", ""),
        ("\n#define A \\ \n 1\nint a;\n", "t.c:2:1: warning: backslash and newline separated"),
        ("#define A \\\r\n 1\r\nint a; /* \\ \n */\n", ""),
        ("#pragma message 1\nint a;\n", "takes only a string"),
    ],
)
def test_text_that_deceives(check, source, complaint):
    messages = check(source)
    assert complaint in messages if complaint else messages == ""
