"""The target that each function is compiled for."""

from typing import final

from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir.symbols import Module
from ourocc.targets.platform import Platform


@final
class Targets:
    def __init__(self, platform: Platform, module: Module) -> None:
        self.platform = platform
        self.reserved_registers = module.reserved_registers
        self.made: dict[Settings, Target] = {}

    def of(self, settings: Settings) -> Target:
        target = self.made.get(settings)
        if target is None:
            target = self.made[settings] = self.platform.new_target(settings)
            target.reserve(self.reserved_registers)
        return target
