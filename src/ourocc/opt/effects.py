"""Works out what a function's callers may assume about it, from its body."""

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.calls import call_has
from ourocc.ir.dead_code import has_effect
from ourocc.ir.linkage import is_final
from ourocc.ir.symbols import NAKED, NO_RETURN, OPAQUE, READS_NOTHING, WRITES_NOTHING
from ourocc.ir.values import Function


def infer_effects(function: Function, is_sure_to_end: bool, settings: Settings) -> None:
    symbol = function.symbol
    if symbol.has(OPAQUE | NAKED) or not is_final(symbol, settings):
        return
    returns = reads = writes = False
    for block in function.blocks:
        returns = returns or block.terminator.op == ops.RETURN
        writes = writes or block.terminator.op in (ops.ASM_GOTO, ops.UNREACHABLE)
        for value in block.body:
            if writes or value.has(ops.PURE):
                continue
            if value.op == ops.STORE and value.access.is_plain:
                writes = origin_of(value.args[0]).op != ops.SLOT
            else:
                writes = has_effect(value)
                reads = reads or value.op != ops.CALL or not call_has(value, READS_NOTHING)
    if not returns:
        symbol.traits |= NO_RETURN
    elif is_sure_to_end and not writes:
        symbol.traits |= WRITES_NOTHING if reads else READS_NOTHING
