"""What a pass is given beside its function."""

from __future__ import annotations

from typing import final

from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir.values import Function, Value
from ourocc.opt.summary import Summary


@final
class Interprocedural:
    """What is known of the module's other functions."""

    def __init__(self) -> None:
        self.summaries: dict[Function, Summary] = {}  # of those that may now be inlined
        self.calls: dict[Function, list[Value]] = {}  # all, to those that only this module calls
        self.by_profile_id: dict[int, Function] = {}  # filled when a profile first names a callee


class Interlude:
    """Link-time optimisation's turn at a module: after inlining, and before the late stage."""

    def is_settled(self, function: Function) -> bool:
        """Whether it has been through the early stage, and has nothing more to gain there."""
        return False

    def run(self, others: Interprocedural) -> None:
        raise NotImplementedError


@final
class Context:
    """The settings and the target are the function's own, which its attributes may change."""

    def __init__(self, settings: Settings, target: Target, others: Interprocedural) -> None:
        self.settings = settings
        self.target = target
        self.others = others
