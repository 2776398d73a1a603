"""Saving and restoring the floating-point exception flags, around an attempt that may be undone."""

from __future__ import annotations

from typing import Final

from ourocc.ir.details import AsmOperand, InlineAsm
from ourocc.ir.values import Value
from ourocc.lower.state import Lowering

_STATE_SIZE: Final = 32


def save_float_state(f: Lowering) -> Value:
    state = f.function.new_slot(_STATE_SIZE, 8, f.scope)
    _run(f, f.types.layout.save_float_state, state)
    return state


def restore_float_state(f: Lowering, state: Value) -> None:
    _run(f, f.types.layout.restore_float_state, state)


def _run(f: Lowering, template: str, state: Value) -> None:
    """The template's %0 is a scratch register, and %1 the address of the state."""
    scratch = AsmOperand("r", f.pointer, True)
    scratch.is_early_clobber = True
    operands = [scratch, AsmOperand("r", f.pointer, False)]
    f.build.assembly(InlineAsm(template, operands, ["memory"]), [state])
