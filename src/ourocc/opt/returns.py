"""Prepares a function's exits for tail calls and for paths that need no frame."""

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.cfg import keep_only_successor, order_blocks, predecessor_index
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.alias import find_escapes
from ourocc.opt.duplication import Duplication


def duplicate_returns(function: Function, settings: Settings) -> bool:
    """Give each way into a bare return its own."""
    if settings.level < 2:
        return False
    return_from_joins(function)
    duplication = Duplication(function)
    for block in function.blocks.copy():
        if block.terminator.op == ops.RETURN and not block.body and block.label is None:
            for source in block.predecessors[:0:-1]:
                duplication.duplicate(block, [source])
    return duplication.finish()


def return_from_joins(function: Function) -> None:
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


def returned_after(block: Block) -> list[Value] | None:
    """What the function returns, if it does so as soon as `block` ends."""
    if block.terminator.op == ops.RETURN:
        return block.terminator.args
    last = block.successors[0] if block.terminator.op == ops.JUMP else block
    if last.body or last.terminator.op != ops.RETURN:
        return None
    way = predecessor_index(last, block)
    return [value.args[way] if value in last.phis else value for value in last.terminator.args]


def note_private_frame(function: Function, settings: Settings) -> bool:
    """A callee that cannot see this frame may take its place."""
    find_escapes(function)
    allocates = any([value.op == ops.ALLOCA for block in function.blocks for value in block.body])
    escapes = any([address.slot.escapes for address in function.slots])
    function.frame_is_private = not allocates and not escapes and not function.returns_twice
    return False


def drop_impossible_branches(function: Function, settings: Settings) -> bool:
    """Once their facts have been used, forget the edges to `__builtin_unreachable`."""
    for block in function.blocks:
        if block.terminator.op == ops.BRANCH:
            for index, successor in enumerate(block.successors):
                if successor.terminator.op == ops.UNREACHABLE and not successor.body:
                    keep_only_successor(function, block, block.successors[1 - index])
                    break
    return False
