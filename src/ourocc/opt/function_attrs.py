"""Infers const, pure and noreturn from a body, which must be the one that calls will reach.

    f(x) { return x + 1 }    ->    const f

A function with a cycle is neither const nor pure, since it may never return and a call to such a
function can be removed. A call reads whatever it passes by value, even if its callee is `const`.
"""

from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.dead_code import has_effect, is_function_of_arguments
from ourocc.ir.linkage import is_final
from ourocc.ir.symbols import NAKED, NO_RETURN, OPAQUE, READS_NOTHING, WRITES_NOTHING
from ourocc.ir.values import Function
from ourocc.opt.context import Context


def infer_effects(function: Function, context: Context) -> bool:
    symbol = function.symbol
    if symbol.has(OPAQUE | NAKED) or not is_final(symbol, context.settings):
        return False
    returns = reads = writes = has_cycle = False
    for block in function.blocks:
        if block.terminator.op == ops.RETURN:
            returns = True
            reads = reads or function.signature.result.is_aggregate  # it is copied from memory
        for successor in block.successors:
            has_cycle = has_cycle or successor.order <= block.order
        writes = writes or block.terminator.op in (ops.ASM_GOTO, ops.UNREACHABLE)
        for value in block.body:
            if writes or value.has(ops.PURE):
                continue
            if value.op == ops.STORE and value.access.is_plain:
                writes = origin_of(value.args[0]).op != ops.SLOT
            else:
                writes = has_effect(value)
                reads = reads or not is_function_of_arguments(value)
    if not returns:
        symbol.traits |= NO_RETURN
    elif not has_cycle and not writes:
        symbol.traits |= WRITES_NOTHING if reads else READS_NOTHING
    return False
