"""Choosing among C libraries. Nothing here uses the network."""

import os
from pathlib import Path

import pytest
import rattler
from link.toolchains import run

from ourocc.library.sysroot_command import main

NAME = "aarch64-linux-gnu.2.17"
MAIN = '#include <stdio.h>\nint main(void) { return puts("hi") < 0; }'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return tmp_path / "ourocc/sysroots"


@pytest.fixture
def mirror(monkeypatch):
    async def solve(channels, specs, **_):
        if specs != ["sysroot_linux-aarch64 ==2.17"]:
            raise RuntimeError("no candidates")

    async def install(records, prefix, **_):
        headers = Path(prefix, "aarch64-conda-linux-gnu/sysroot/usr/include")
        headers.mkdir(parents=True)
        (headers / "stdio.h").write_text("int fetched;")

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)


def test_add_use_list_and_remove(ourocc, mirror, capsys):
    arguments = [f"--target={NAME}", "-E", "-"]
    assert f"ourocc-sysroot add {NAME}" in ourocc(*arguments, input=MAIN, status=1).stderr
    assert main(["add", NAME]) == 0
    assert "fetched" in ourocc(*arguments, input=MAIN).stdout
    capsys.readouterr()
    assert main(["list"]) == 0 and capsys.readouterr().out == NAME + "\n"
    assert (main(["remove", NAME]), main(["remove", NAME])) == (0, 1)


def test_a_failure_leaves_nothing(mirror, folder, capsys):
    assert main(["add", "aarch64-linux-gnu.2.5"]) == 1 and not os.listdir(folder)
    assert "no candidates" in capsys.readouterr().err
    assert main(["remove", "../sysroots"]) == 2


@pytest.mark.parametrize("source", [MAIN, "int main(void) {}"])
def test_a_missing_library_names_the_command(ourocc, tmp_path, source):
    complaint = ourocc(f"--sysroot={tmp_path}", "-", input=source, status=1).stderr
    assert "ourocc-sysroot add x86_64-linux-gnu.2.17" in complaint


@pytest.mark.skipif(not os.path.isdir("/usr/lib/x86_64-linux-musl"), reason="no musl-dev")
@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_musl_beside_glibc(ourocc, tmp_path, linking):
    ourocc("--target=x86_64-linux-musl", linking, "-", input=MAIN)
    assert run(tmp_path / "a.out") == "hi\n"
    assert b"GLIBC" not in (tmp_path / "a.out").read_bytes()
