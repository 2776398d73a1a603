"""What the driver asks of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.layout import DataLayout
from ourocc.base.settings import Settings

if TYPE_CHECKING:
    from ourocc.asm.options import Options
    from ourocc.asm.streamer import Streamer
    from ourocc.codegen.target import Target


class Platform:
    def __init__(self, layout: DataLayout, machine: str) -> None:
        self.layout = layout
        self.machine = machine  # as the tables of attributes and builtins name it

    def configure(self, settings: Settings) -> None:
        """Check the machine's options, and complete `settings.features` from them."""

    def macros(self, settings: Settings) -> dict[str, str]:
        """The predefined macros that name the machine and its features."""
        raise NotImplementedError

    def apply_target(self, settings: Settings, options: str) -> None:
        """Change a copy of the unit's settings as the text of a `target` attribute asks.

        The copy shares its sets, so they are replaced and never changed in place.
        """
        raise CompileError(0, "attribute 'target' is not supported for this target")

    def feature_macros(self, settings: Settings) -> list[str]:
        """Those of `macros` that `#pragma GCC target` can change, as NAME or NAME=NUMBER."""
        return []

    def new_streamer(
        self, diagnostics: Diagnostics, as_text: bool, options: Options | None = None
    ) -> Streamer:
        raise NotImplementedError

    def new_target(self, settings: Settings) -> Target:
        raise NotImplementedError


def refuse(option: str) -> CompileError:
    return CompileError(0, f"option '{option}' is not supported for this target")


def load(triple: str) -> Platform:
    if triple in ("x86_64-linux-gnu", "i686-linux-gnu"):
        from ourocc.targets.x86.platform import X86Platform

        return X86Platform(8 if triple.startswith("x86_64") else 4)
    if triple in ("aarch64-linux-gnu", "aarch64-none-elf"):
        from ourocc.targets.aarch64.platform import A64Platform

        return A64Platform()
    if triple in ("riscv64-linux-gnu", "riscv64-none-elf"):
        from ourocc.targets.riscv.platform import RiscvPlatform

        return RiscvPlatform()
    raise CompileError(0, f"the target '{triple}' is not supported")
