"""`ourolab test linux`, on a Makefile that acts like the kernel's. Nothing is booted."""

import platform
import shutil

import pytest
from click.testing import CliRunner

from ourolab.linux import command, guests

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("gcc"), reason="it needs x86-64's GCC"
)
MAKEFILE = """
tinyconfig:
\tprintf '# CONFIG_SMP is not set\\nCONFIG_VT=y\\n' > $(O)/.config
olddefconfig:
\tsed -i '/{dropped}/d' $(O)/.config
bzImage:
\tcd $(O) && echo 'asm(".text; .space SIZE");' | sed s/SIZE/$(if $(word 2,$(CC)),300,200)/ > a.c
\tcd $(O) && $(CC) -c a.c && ar rc vmlinux.a a.o && echo '{said}'
modules:
"""


@pytest.fixture
def run_linux(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "linux_source", lambda: tmp_path)
    monkeypatch.setattr(command, "command_words", lambda text: text.split())
    monkeypatch.setattr(guests, "self_test", lambda kernel: None)
    monkeypatch.setattr(guests, "boot", lambda *arguments: None)

    def run(dropped="nothing", said=""):
        (tmp_path / "Makefile").write_text(MAKEFILE.format(dropped=dropped, said=said))
        arguments = ["--cc", "gcc -O1", "--compare", "--keep", str(tmp_path / "out")]
        return CliRunner().invoke(command.linux, arguments)

    return run


def test_it_configures_both_builds_and_compares_them(run_linux, tmp_path):
    result = run_linux()
    assert result.exit_code == 0, result.output
    assert ".text: 1.50 of GCC's" in result.output and "CPU time: " in result.output
    lines = (tmp_path / "out/gcc/.config").read_text().splitlines()
    assert [line for line in lines if "_SMP" in line or "_VT" in line] == [
        "CONFIG_SMP=y",
        "# CONFIG_VT is not set",
    ]


def test_an_option_that_kconfig_drops_is_a_failure(run_linux):
    result = run_linux(dropped="JUMP_LABEL")
    assert result.exit_code == 1 and "Kconfig dropped JUMP_LABEL=y" in result.output


def test_a_warning_of_objtool_is_a_failure(run_linux):
    result = run_linux(said="a.o: warning: objtool: unreachable instruction")
    assert result.exit_code == 1 and "unreachable instruction" in result.output
