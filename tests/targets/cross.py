"""The targets, and the tools that test each: Debian's cross GCC and binutils, and qemu-user."""

import platform
import shutil
import subprocess

import pytest

ARCHITECTURES = ["x86_64", "i686", "aarch64", "riscv64"]
LOAD_STORE = ["aarch64", "riscv64"]


class Tools:
    def __init__(self, architecture, folder):
        self.architecture = architecture
        self.triple = f"{architecture}-linux-gnu"
        self.folder = folder
        self.is_native = architecture == platform.machine()

    def run(self, program, *arguments, **options):
        """Skips the test if the program is missing, and fails it if the program does."""
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        command = [program, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == 0, (command, done.returncode, done.stdout, done.stderr[:6000])
        return done.stdout

    def gnu(self, tool, *arguments, **options):
        return self.run(tool if self.is_native else f"{self.triple}-{tool}", *arguments, **options)

    def execute(self, name="a.out"):
        if self.is_native:
            return self.run(str(self.folder / name))
        emulator = "qemu-i386" if self.architecture == "i686" else f"qemu-{self.architecture}"
        return self.run(emulator, "-L", f"/usr/{self.triple}", f"./{name}")

    def require(self):
        """For a test that begins by needing the target's C library."""
        self.gnu("gcc", "--version")
        return self
