"""What a pass is given beside its function."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.function_options import FunctionOptions
from ourocc.base.settings import Settings
from ourocc.base.source import POSITION_MASK
from ourocc.ir import ops
from ourocc.ir.types import F64
from ourocc.ir.values import Function, Value
from ourocc.opt.summary import Summary
from ourocc.targets.choice import Targets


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

    def makes_patch(self) -> bool:
        """Whether the module is only some functions, for an object that has the rest."""
        return False

    def run(self, others: Interprocedural) -> None:
        raise NotImplementedError


@final
class Context:
    """The settings and the target are the function's own, which its attributes may change."""

    def __init__(
        self,
        settings: Settings,
        targets: Targets,
        others: Interprocedural,
        diagnostics: Diagnostics,
    ) -> None:
        self.settings = settings
        self.targets = targets
        self.target = targets.of(settings)
        self.has_fma = self.target.has(ops.FMA, F64)
        self.others = others
        self.diagnostics = diagnostics
        self.twin_options: FunctionOptions | None = None  # for the AVX2 twins of its loops

    def remark(self, kind: str, position: i64, message: str) -> None:
        """On vectorising, for -fopt-info. The kind is "optimized" or "missed"."""
        if kind in self.settings.remarks:
            self.diagnostics.reports.append((kind, position & POSITION_MASK, message))
