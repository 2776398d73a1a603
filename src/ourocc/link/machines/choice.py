"""Finds a target by name or number. Only the one in use is imported."""

from typing import Final

from mypy_extensions import i64

from ourocc.elf import constants as elf
from ourocc.link.machine import Machine
from ourocc.link.model import LinkError

EMULATIONS: Final = "elf_x86_64 elf_i386 aarch64linux aarch64elf elf64lriscv"


def machine_named(name: str) -> Machine:
    """By an emulation of GNU ld's, or by an architecture as `uname` gives it."""
    if name in ("elf_x86_64", "x86_64"):
        from ourocc.link.machines.x86_64 import X86_64

        return X86_64()
    if name in ("elf_i386", "i386", "i686"):
        from ourocc.link.machines.i386 import I386

        return I386()
    if name in ("aarch64linux", "aarch64elf", "aarch64"):
        from ourocc.link.machines.aarch64 import AArch64

        return AArch64()
    if name in ("elf64lriscv", "elf64lriscv_lp64", "elf64lriscv_lp64f", "riscv64"):
        from ourocc.link.machines.riscv import RiscV

        return RiscV()
    raise LinkError(f"unrecognized emulation '{name}'; there are: {EMULATIONS}")


def machine_numbered(number: i64, word: i64, file: str) -> Machine:
    names = {
        elf.EM_X86_64: "x86_64",
        elf.EM_386: "i686",
        elf.EM_AARCH64: "aarch64",
        elf.EM_RISCV: "riscv64",
    }
    if number not in names or (word == 4) != (number == elf.EM_386):
        raise LinkError(f"{file} is for a target that is not supported")
    return machine_named(names[number])
