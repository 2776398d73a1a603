"""Editing and ordering the control-flow graph."""

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from ourocc.base.searching import index_near
from ourocc.ir import analyses, ops
from ourocc.ir.details import Case, Cases
from ourocc.ir.types import VOID
from ourocc.ir.values import Block, Function, resolve_arguments


def add_edge(source: Block, target: Block) -> None:
    """The caller gives each of the target's phis one more argument."""
    source.successors.append(target)
    target.predecessors.append(source)


def predecessor_index(block: Block, predecessor: Block) -> i64:
    block.recent_in = index_near(block.predecessors, predecessor, block.recent_in)
    return block.recent_in


def replace_predecessor(block: Block, old: Block, new: Block) -> None:
    block.predecessors[predecessor_index(block, old)] = new


def replace_successor(block: Block, old: Block, new: Block) -> None:
    block.recent_out = index_near(block.successors, old, block.recent_out)
    block.successors[block.recent_out] = new


def remove_predecessor(block: Block, predecessor: Block) -> None:
    """The last predecessor takes its place. The predecessor's own list is the caller's."""
    index = predecessor_index(block, predecessor)
    block.predecessors[index] = block.predecessors[-1]
    block.predecessors.pop()
    for phi in block.phis:
        phi.args[index] = phi.args[-1]
        phi.args.pop()


def set_terminator(function: Function, block: Block, op: i64) -> None:
    terminator = function.new_value(op, VOID, [])
    terminator.position = block.terminator.position
    terminator.block = block
    block.terminator = terminator


def keep_only_successor(function: Function, block: Block, kept: Block | None) -> None:
    """End `block` with a jump to one of its successors, or with UNREACHABLE."""
    for successor in block.successors:
        if successor is not kept:
            remove_predecessor(successor, block)
    block.successors = [] if kept is None else [kept]
    set_terminator(function, block, ops.UNREACHABLE if kept is None else ops.JUMP)


def keep_only_cases(block: Block, cases: list[Case]) -> None:
    """Give a switch some of its cases, and drop the edges that only the others took."""
    taken = sorted({0, *[case.successor for case in cases]})
    places = {old: new for new, old in enumerate(taken)}
    for index, successor in enumerate(block.successors):
        if index not in places:
            remove_predecessor(successor, block)
    block.successors = [block.successors[index] for index in taken]
    block.terminator.detail = Cases([Case(c.low, c.high, places[c.successor]) for c in cases])


def split_edge(function: Function, source: Block, target: Block) -> Block:
    """Put an empty block on an edge."""
    middle = function.new_block()
    set_terminator(function, middle, ops.JUMP)
    replace_successor(source, target, middle)
    replace_predecessor(target, source, middle)
    middle.predecessors.append(source)
    middle.successors.append(target)
    return middle


def move_terminator(source: Block, to: Block) -> None:
    """`to` takes over the terminator and the successors of `source`."""
    to.terminator = source.terminator
    to.terminator.block = to
    to.successors = source.successors
    source.successors = []
    for successor in to.successors:
        replace_predecessor(successor, source, to)


def order_blocks(function: Function) -> None:
    """Sort the blocks in reverse postorder, and drop those that the entry does not reach."""
    for block in function.blocks:
        block.order = -1
    postorder: list[Block] = []
    path = [function.entry]
    remaining = vec[i64]([len(function.entry.successors)])
    function.entry.order = 0
    while path:
        block = path[-1]
        top = len(remaining) - 1
        if remaining[top] == 0:
            postorder.append(path.pop())
            remaining, _ = pop(remaining)
            continue
        # Last successor first, so that the first comes first once the order is reversed.
        remaining[top] -= 1
        successor = block.successors[remaining[top]]
        if successor.order < 0:
            successor.order = 0
            path.append(successor)
            remaining = append(remaining, len(successor.successors))
    if len(postorder) < len(function.blocks):
        for block in postorder:
            _drop_unreachable_predecessors(block)
    postorder.reverse()
    for index, block in enumerate(postorder):
        block.order = index
    if len(postorder) < len(function.blocks):
        function.known = 0
    function.blocks = postorder
    function.known |= analyses.ORDER


def _drop_unreachable_predecessors(block: Block) -> None:
    predecessors = block.predecessors
    for predecessor in predecessors:
        if predecessor.order < 0:
            kept = [index for index in range(len(predecessors)) if predecessors[index].order >= 0]
            block.predecessors = [predecessors[index] for index in kept]
            for phi in block.phis:
                phi.args = [phi.args[index] for index in kept]
            return


def apply_replacements(function: Function) -> None:
    """Rewrite every argument that has a replacement, and drop the replaced instructions."""
    for block in function.blocks:
        if block.phis:
            block.phis = [phi for phi in block.phis if phi.replacement is None]
            for phi in block.phis:
                resolve_arguments(phi)
        any_replaced = False
        for value in block.body:
            resolve_arguments(value)
            any_replaced = any_replaced or value.replacement is not None
        if any_replaced:
            block.body = [value for value in block.body if value.replacement is None]
        resolve_arguments(block.terminator)
