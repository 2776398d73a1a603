import re
from pathlib import Path

import pytest
from link.toolchains import TARGETS, Toolchain


class Project:
    """Files in the current directory, built by ourocc with -flto."""

    def __init__(self, ourocc, target):
        self.ourocc = ourocc
        self.target = target
        self.gnu = Toolchain(target)
        self.report = ""

    def cc(self, *arguments, **options):
        return self.ourocc(f"--target={self.target}-linux-gnu", *arguments, **options)

    def compile(self, *flags, **texts):
        for name, text in texts.items():
            Path(name + ".c").write_text(text + "\n")
        self.cc("-O2", "-w", "-flto", "-fverify", "-c", *flags, *[name + ".c" for name in texts])
        return [name + ".o" for name in texts]

    def link(self, *arguments):
        """Returns the functions that were compiled again."""
        self.report = self.cc("-flto-report", *arguments).stderr
        return set(" ".join(re.findall("compiled again: (.*)", self.report)).split())

    def run(self, *flags, **texts):
        """The program must exit with 0. Returns as `link` does."""
        again = self.link(*self.compile(*flags, **texts), *flags)
        self.execute()
        return again

    def execute(self):
        return self.gnu.execute()

    def names(self, path="a.out"):
        return set(self.gnu.symbols(path))


@pytest.fixture(params=TARGETS)
def cross(request, ourocc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(ourocc, request.param)


@pytest.fixture
def project(ourocc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(ourocc, "x86_64")
