"""GCC makes the objects and the command line, and our linker does the rest."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.link.main import link

PROGRAMS = Path(__file__).parent / "programs"
TARGETS = ["x86_64", "i686", "aarch64", "riscv64"]


def run(*command, **options):
    done = subprocess.run(
        [*map(str, command)], capture_output=True, text=True, timeout=20, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def ld(*arguments, fails=False):
    """Returns the messages."""
    diagnostics = Diagnostics(Sources())
    result = link([*map(str, arguments)], diagnostics)
    assert (not result.pieces) == fails, render(diagnostics)
    for path, content in [(result.path, b"".join(result.pieces))] * (
        not fails
    ) + result.other_files:
        Path(path).write_bytes(content)
        os.chmod(path, 0o755)
    return render(diagnostics)


class Toolchain:
    """Works in the current directory."""

    def __init__(self, target):
        self.prefix = f"{target}-linux-gnu-"
        self.emulator = []
        if target != os.uname().machine:
            self.emulator = [
                f"qemu-{target.replace('i686', 'i386')}",
                "-L",
                f"/usr/{target}-linux-gnu",
            ]
            self.emulator += ["-E", f"LD_LIBRARY_PATH=/usr/{target}-linux-gnu/lib"]
        for program in [self.prefix + "gcc", *self.emulator[:1]]:
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed")

    def tool(self, name, *arguments):
        return run(self.prefix + name, *arguments)

    def compile(self, name, text, *flags):
        """`text` is the source, or None for one of the programs."""
        source = PROGRAMS / name if text is None else Path(name)
        if text is not None:
            source.write_text(text + "\n")
        self.tool("gcc", "-O2", "-w", "-c", source, *flags)
        return source.stem + ".o"

    def link(self, *flags, fails=False):
        shown = subprocess.run(
            [self.prefix + "gcc", "-###", *map(str, flags)], capture_output=True, text=True
        )
        [command] = [line for line in shown.stderr.splitlines() if "collect2" in line]
        return ld(*shlex.split(command.replace("\\$", "$"))[1:], fails=fails)

    def execute(self, program="./a.out"):
        return run(*self.emulator, program)

    def symbols(self, path="a.out", *flags):
        rows = [line.split() for line in self.tool("nm", *flags, path).splitlines()]
        return {row[2]: (int(row[0], 16), row[1]) for row in rows if len(row) == 3}
