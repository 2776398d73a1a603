"""Frees, as a full expression ends, the temporaries that it made for records of variable size."""

from __future__ import annotations

from typing import final

from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.values import Value
from ourocc.lower.state import Lowering


@final
class SavedStack:
    def __init__(self, f: Lowering) -> None:
        self.pointer: Value = f.build.emit(ops.STACK_SAVE, f.pointer, [])
        self.temporaries = f.variable_temporaries
        self.allocas = f.allocas


def save_stack(f: Lowering) -> SavedStack | None:
    """None where no such temporary can be made, as in nearly every program."""
    return SavedStack(f) if f.types.has_variable_records else None


def free_temporaries(f: Lowering, saved: SavedStack | None) -> None:
    """What `alloca` has given meanwhile must live on, and then the temporaries above it do too."""
    if saved is not None and f.build.is_reachable:
        if f.variable_temporaries > saved.temporaries and f.allocas == saved.allocas:
            f.build.emit(ops.STACK_RESTORE, ir.VOID, [saved.pointer])
