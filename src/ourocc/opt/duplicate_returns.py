"""Tail duplication of returns: each path gets its own, for tail calls and shrink-wrapping.

    a: x = call f; jump r    r: return phi(x, y)    ->    a: x = call f; return x

Only a block with nothing but phis and the return is copied, and each copy takes what the phis
would have on its edge.
"""

from ourocc.ir import ops
from ourocc.ir.cfg import keep_only_successor, order_blocks, predecessor_index
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.duplication import Duplication


def duplicate_returns(function: Function, context: Context) -> bool:
    changed = return_from_joins(function)
    duplication = Duplication(function)
    for block in function.blocks.copy():
        if block.terminator.op == ops.RETURN and not block.body and block.label is None:
            for source in block.predecessors[:0:-1]:
                duplication.duplicate(block, [source])
    return duplication.finish() or changed


def return_from_joins(function: Function) -> bool:
    """A block that only joins paths on their way to a bare return gets a return of its own."""
    changed = False
    for block in reversed(function.blocks):
        if block.terminator.op == ops.JUMP and block.phis and not block.body:
            result = returned_after(block)
            if result is not None:
                position = block.successors[0].terminator.position
                keep_only_successor(function, block, None)
                exit = block.terminator
                exit.op, exit.args, exit.position = ops.RETURN, result, position
                changed = True
    if changed:
        order_blocks(function)
    return changed


def returned_after(block: Block) -> list[Value] | None:
    """What the function returns, if it does so as soon as `block` ends."""
    if block.terminator.op == ops.RETURN:
        return block.terminator.args
    last = block.successors[0] if block.terminator.op == ops.JUMP else block
    if last.body or last.terminator.op != ops.RETURN:
        return None
    way = predecessor_index(last, block)
    return [value.args[way] if value in last.phis else value for value in last.terminator.args]
