"""Lets a caller keep values in the registers that a callee, compiled before it, leaves alone."""

from mypy_extensions import i64

from ourocc.codegen.machine import LEAVE, MachineFunction
from ourocc.codegen.output import Output
from ourocc.ir import ops
from ourocc.ir.linkage import binds_locally, is_final
from ourocc.ir.symbols import CAUGHT, NAKED, OPAQUE
from ourocc.ir.values import Value


def note_clobbers(function: MachineFunction, output: Output) -> None:
    """Unless other code may run in its place, or after it, or assembly may do what it likes."""
    symbol, settings, placement = function.source.symbol, output.settings, function.source.placement
    if placement is None or function.has_assembly or symbol.has(OPAQUE | NAKED):
        return
    is_own = is_final(symbol, settings) and binds_locally(symbol, settings)
    is_own = is_own and not function.source.module.is_patchable
    is_own = is_own and settings.zeroed_registers == "skip" and not settings.counts_calls
    if not is_own or settings.patchable_entry or settings.return_thunk != "keep":
        return
    for block in function.blocks:
        if block.steps[-1].kind == LEAVE and block.steps[-1].operands:  # a tail call
            return
    changed = function.clobbered
    for place in placement.results:
        changed |= 1 << place.register if place.register < 63 else 0
    output.clobbers[symbol] = changed


def clobbered_by(call: Value, output: Output) -> i64:
    """All registers, if it is not known. An unwinder restores only those that the ABI keeps."""
    callee, settings = call.args[0], output.settings
    if callee.op != ops.GLOBAL or call.site.traits & CAUGHT or settings.level < 2:
        return -1
    return -1 if "ipa-ra" in settings.disabled_passes else output.clobbers.get(callee.symbol, -1)
