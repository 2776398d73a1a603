"""What a test is, and the machine that it is for."""

import platform
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path


class Goal(Enum):
    """What must succeed. The values are those of `dg-do`."""

    PREPROCESS = "preprocess"
    COMPILE = "compile"
    ASSEMBLE = "assemble"
    LINK = "link"
    RUN = "run"


@dataclass(frozen=True)
class Test:
    name: str
    goal: Goal
    sources: list[Path]
    flags: list[str] = field(default_factory=list)
    is_rejected: bool = False  # it must be refused, first on a line where GCC has an error
    compares_warnings: bool = False  # it must bring GCC's warnings, and no others
    compares_output: bool = False  # it must print what it prints when built by GCC
    takes_levels: bool = False
    fails: bool = False  # the program must end in failure
    output_pattern: str = ""  # what it prints must have a match for this
    environment: dict[str, str] = field(default_factory=dict)
    only_levels: list[str] = field(default_factory=list)  # if it is not for all
    csmith_seed: int | None = None  # the source is generated
    skip: str = ""  # why it is left out


@dataclass(frozen=True)
class Target:
    architecture: str

    @property
    def triple(self) -> str:
        return f"{self.architecture}-linux-gnu"

    @property
    def is_native(self) -> bool:
        return self.architecture == platform.machine()

    def oracle(self) -> str:
        return "gcc" if self.is_native else f"{self.triple}-gcc"

    def compiler(self) -> str:
        return "ourocc" if self.is_native else f"ourocc --target={self.triple}"

    def emulator(self) -> list[str]:
        if (self.architecture, platform.machine()) == ("i686", "x86_64"):
            if Path("/lib/ld-linux.so.2").exists():
                return []
        return [] if self.is_native else self.qemu()

    def qemu(self) -> list[str]:
        name = "i386" if self.architecture == "i686" else self.architecture
        return [f"qemu-{name}", *([] if self.is_native else ["-L", f"/usr/{self.triple}"])]


ARCHITECTURES = ["x86_64", "i686", "aarch64", "riscv64"]
