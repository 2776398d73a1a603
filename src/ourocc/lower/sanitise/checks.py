"""Gives a function the checks that its options ask for."""

from __future__ import annotations

from typing import final

from ourocc.base import sanitisers as san
from ourocc.ir.symbols import NAKED
from ourocc.lower.sanitise.arithmetic import ArithmeticChecks
from ourocc.lower.sanitise.lifetimes import Lifetimes
from ourocc.lower.sanitise.pointers import PointerChecks
from ourocc.lower.sanitise.reports import Reports
from ourocc.lower.state import Lowering, UnitLowering


@final
class Checks:
    """One serves the unit. Each check asks the function's own settings whether it is wanted."""

    def __init__(self, u: UnitLowering) -> None:
        reports = Reports(u)
        self.arithmetic = ArithmeticChecks(reports)
        self.pointers = PointerChecks(reports)


def begin_checks(f: Lowering) -> None:
    chosen, parts = f.settings.sanitisers, f.settings.sanitised_parts
    if f.function.symbol.has(NAKED):
        return
    if chosen & san.IN_LOWERING:
        f.checks = f.owner.checks = f.owner.checks or Checks(f.owner)
        f.wraps = f.wraps or chosen & san.SIGNED_OVERFLOW != 0  # for a program that carries on
    f.guards_stack = chosen & san.ADDRESS != 0 and parts & san.STACK != 0
    if f.guards_stack and parts & san.SCOPES:
        f.lifetimes = Lifetimes()
