import pytest

from ourocc.base.settings import FIXED_ADDRESS, SHARED_LIBRARY
from ourocc.base.warnings import ERROR, IGNORED, WARNING, WARNINGS
from ourocc.driver import hints
from ourocc.driver import option_table as table
from ourocc.driver.command_line import parse_command_line
from ourocc.driver.invocation import Invocation, UsageError
from ourocc.driver.system import System


def parse(text):
    return parse_command_line(text.split())


def test_every_entry_of_the_table_names_an_attribute():
    for kind, paths, _ in table.OPTIONS.values():
        if kind not in (table.SPECIAL, table.SPECIAL_VALUE, table.FEATURE, table.PASS):
            for path in paths.split():
                owner = Invocation()
                for name in path.lstrip("!").split("."):
                    assert hasattr(owner, name), path
                    owner = getattr(owner, name)


def test_no_implemented_option_is_also_listed_as_doing_nothing():
    idle = {*hints.every_hint(), *hints.ALREADY_SO.split()}
    assert not idle & table.OPTIONS.keys()
    for name, (kind, _, _) in table.OPTIONS.items():
        if kind in (table.SWITCH, table.INVERSE, table.FEATURE, table.PASS):
            assert f"{name[:2]}no-{name[2:]}" not in idle


def test_values_are_joined_or_separate():
    invocation = parse("-Ia -I b -isystem c -oout x.c -l m -Wl,-z,now y.o -x assembler z")
    assert invocation.preprocessor.directories == ["a", "b"]
    assert invocation.output == "out"
    assert [item.text for item in invocation.inputs] == ["x.c", "-lm", "-z", "now", "y.o", "z"]
    assert invocation.inputs[-1].kind == "assembler"


def test_the_last_of_opposite_options_wins():
    assert not parse("-fcommon -fno-common").language.common
    assert parse("-shared-libgcc -static-libgcc").static_libgcc
    assert not parse("--target=aarch64 -mno-fix-cortex-a53-843419").fixes_erratum_843419
    assert parse("-O3 -Os").settings.for_size
    assert parse("-fno-pie").settings.relocation_model == FIXED_ADDRESS
    assert parse("-fno-pie -fPIC").settings.relocation_model == SHARED_LIBRARY


@pytest.mark.parametrize(
    "text",
    [
        "--param max-inline-insns-single=500 --param=vrp1-mode=ranger",
        "-ffp-contract=off -fno-tree-dce -fno-sanitize=all -mno-avx512vl -mno-sse4a",
        "--target=x86_64-pc-linux-gnu",
        "--target=arm64-linux",
        "-m32 -fpcc-struct-return",
    ],
)
def test_what_is_accepted_takes_no_other_argument(text):
    assert [item.text for item in parse(text + " a.c").inputs] == ["a.c"]


def test_a_musl_triple_suits_a_musl_system(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/ld-musl-x86_64.so.1").touch()
    invocation = parse(f"--target=x86_64-alpine-linux-musl --sysroot={tmp_path}")
    assert "musl" in invocation.system().loader()


def test_response_files_nest_but_not_for_ever(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outer").write_text("'a b.c' @inner")
    (tmp_path / "inner").write_text("-o c\\ d")
    invocation = parse("@outer")
    assert (invocation.inputs[0].text, invocation.output) == ("a b.c", "c d")
    (tmp_path / "inner").write_text("@outer")
    with pytest.raises(UsageError, match="cycle"):
        parse("@outer")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-fcomon", "did you mean '-fcommon'"),
        ("-fsanitize=hwaddress", "not supported"),
        ("-Wbogus", "unrecognized"),
        ("-Werror=bogus", "unrecognized"),
        ("-std=c++17", "unrecognized"),
        ("-o", "missing argument"),
        ("a.cpp", "only C"),
        ("-fmax-errors=x", "takes a number"),
        ("-ffp-contract=often", "takes fast, off, on"),
        ("-fno-sanitize=address,wings", "does not support 'wings'"),
        ("-finline-limit=x", "takes a number"),
        ("-ftree-dc", "unrecognized"),
        ("--param wings=2", "unrecognized"),
        ("--param=max-unroll-times=x", "takes a number"),
        ("--param=ssp-buffer-size=0", "from 1 to 65536"),
        ("--param=max-combine-insns=9", "from 2 to 4"),
        ("-mtune=", "missing argument"),
        ("-mno-wings", "not supported"),
        ("-fpcc-struct-return", "only for i686"),
        ("--target=x86_64-linux-gnux32", "not supported"),
        ("--target=aarch64-linux-gnu_ilp32", "not supported"),
        ("--target=aarch64-linux-android21", "not supported"),
        ("--target=i686-linux-gnu.2.17", "not supported"),
        ("--target=riscv64-linux-musl --sysroot=/nonexistent", "needs a musl system"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "name", "severity"),
    [
        ("", "unused-variable", IGNORED),
        ("-Wall", "unused-variable", WARNING),
        ("-Wno-unused -Wall", "unused-variable", IGNORED),
        ("-Wextra", "unused-parameter", IGNORED),
        ("-Wall -W", "unused-parameter", WARNING),
        ("-Wall -Werror", "format", ERROR),
        ("-Wall -Werror -Wno-error=format", "format", WARNING),
        ("-Werror=format-security", "format-security", ERROR),
        ("-Wformat=2", "format-nonliteral", WARNING),
        ("-Wno-implicit -Wno-bogus", "implicit-int", IGNORED),
    ],
)
def test_warning_options(text, name, severity):
    assert parse(text).warnings.severity(name, False) == severity


def test_every_warning_group_is_a_warning():
    groups = {group for text in WARNINGS.values() for group in text.replace("+", " ").split()}
    assert groups - {"default"} <= WARNINGS.keys()


@pytest.mark.parametrize(
    ("files", "libraries", "loader"),
    [
        (["usr/lib/x86_64-linux-gnu/crti.o"], "usr/lib/x86_64-linux-gnu", "ld-linux"),
        (["usr/lib64/crti.o", "usr/lib/crti.o"], "usr/lib64", "ld-linux"),
        (["usr/lib/crti.o"], "usr/lib", "ld-linux"),
        (["usr/lib/crti.o", "lib/ld-musl-x86_64.so.1"], "usr/lib", "ld-musl"),
    ],
    ids=["Debian", "Fedora", "Arch", "Alpine"],
)
def test_system_layouts(tmp_path, files, libraries, loader):
    for name in [*files, "usr/include/stdio.h"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    system = System("x86_64-linux-gnu", str(tmp_path))
    assert system.find_library_file("crti.o") == f"{tmp_path}/{libraries}/crti.o"
    assert system.include_directories()[-1] == f"{tmp_path}/usr/include"
    assert loader in system.loader()
