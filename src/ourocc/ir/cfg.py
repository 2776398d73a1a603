"""Editing and ordering the control-flow graph.

Passes change edges only through these, which keep the phis, the edges' weights and the debug
values in step. A terminator that is moved or copied takes its weights along.
"""

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from ourocc.base.searching import index_near
from ourocc.ir import analyses, ops
from ourocc.ir.bindings import append_bindings, rebind, renew_points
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


def successor_index(block: Block, successor: Block) -> i64:
    block.recent_out = index_near(block.successors, successor, block.recent_out)
    return block.recent_out


def replace_predecessor(block: Block, old: Block, new: Block) -> None:
    block.predecessors[predecessor_index(block, old)] = new


def replace_successor(block: Block, old: Block, new: Block) -> None:
    block.successors[successor_index(block, old)] = new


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
    weights = block.terminator.weights
    block.terminator.detail = Cases(
        [Case(c.low, c.high, places[c.successor]) for c in cases],
        None if weights is None else [weights[index] for index in taken],
    )


def lead_to(function: Function, source: Block, targets: list[Block]) -> None:
    """Give a branch or a switch these successors, with one edge to each, and all its weight.

    Their own lists of predecessors are the caller's.
    """
    places = {block: index for index, block in enumerate(dict.fromkeys(targets))}
    source.successors = list(places)
    if len(places) == 1:
        keep_only_successor(function, source, targets[0])
        return
    switch = source.terminator
    table = Cases([Case(c.low, c.high, places[targets[c.successor]]) for c in switch.cases])
    if switch.weights is not None:
        table.weights = [0] * len(places)
        for target, weight in zip(targets, switch.weights, strict=True):
            table.weights[places[target]] += weight
    switch.detail = table


def redirect_edge(source: Block, old: Block, new: Block) -> None:
    """The caller gives each phi of `new` one more argument."""
    remove_predecessor(old, source)
    replace_successor(source, old, new)
    new.predecessors.append(source)


def take_predecessors(function: Function, block: Block, sources: list[Block]) -> Block:
    """A new block for some of the edges into `block`, with a phi for each of that one's."""
    taker = function.new_block()
    for phi in block.phis:
        function.new_phi(taker, phi.type, [])
    for source in sources:
        index = predecessor_index(block, source)
        for place, phi in enumerate(block.phis):
            taker.phis[place].args.append(phi.args[index])
        redirect_edge(source, block, taker)
    if block.bindings is not None:
        taker.bindings = block.bindings.copy()
        rebind(taker, dict(zip(block.phis, taker.phis, strict=True)))
    return taker


def merge_predecessors(function: Function, block: Block, sources: list[Block]) -> None:
    """Have these edges meet before they come to `block`."""
    merged = take_predecessors(function, block, sources)
    set_terminator(function, merged, ops.JUMP)
    add_edge(merged, block)
    for phi, twin in zip(block.phis, merged.phis, strict=True):
        phi.args.append(twin)


def move_code(function: Function, source: Block, to: Block) -> None:
    """`to` goes on with the body of `source`, and takes over its terminator and successors."""
    if function.points:
        renew_points(function, source)
        append_bindings(function, source, to)
    for value in source.body:
        value.block = to
    to.body += source.body
    source.body = []
    to.terminator = source.terminator
    to.terminator.block = to
    to.successors = source.successors
    source.successors = []
    for successor in to.successors:
        replace_predecessor(successor, source, to)


def split_edge(function: Function, source: Block, target: Block) -> Block:
    """Put an empty block on an edge."""
    middle = function.new_block()
    set_terminator(function, middle, ops.JUMP)
    put_on_edge(source, target, middle, middle)
    return middle


def put_on_edge(source: Block, target: Block, first: Block, last: Block) -> None:
    """Lead an edge through new blocks, of which the last ends in a jump that has no edge yet."""
    replace_successor(source, target, first)
    replace_predecessor(target, source, last)
    first.predecessors.append(source)
    last.successors.append(target)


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
