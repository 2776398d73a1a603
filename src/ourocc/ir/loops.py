"""Natural loops. A cycle with several entries is not seen as one."""

from ourocc.ir.dominators import find_dominators
from ourocc.ir.values import Block, Function, Loop


def find_loops(function: Function) -> list[Loop]:
    """Find the dominators and set each block's `loop`. Inner loops come before outer ones."""
    find_dominators(function)
    for block in function.blocks:
        block.loop = None
    loops: list[Loop] = []
    for header in reversed(function.blocks):
        for predecessor in header.predecessors:
            if header.dominates(predecessor):
                loops.append(_collect(header))
                break
    if loops:
        for loop in reversed(loops):
            if loop.parent is not None:
                loop.depth = loop.parent.depth + 1
        for block in function.blocks:
            enclosing = block.loop
            while enclosing is not None:
                enclosing.blocks.append(block)
                enclosing = enclosing.parent
    return loops


def _collect(header: Block) -> Loop:
    """Walk back from the latches, stepping over each inner loop by its header."""
    loop = header.loop = Loop(header)
    pending = [block for block in header.predecessors if header.dominates(block)]
    while pending:
        block = pending.pop()
        inner = block.loop
        if inner is None:
            block.loop = loop
            pending += block.predecessors
            continue
        while inner.parent is not None:
            inner = inner.parent
        if inner is not loop:
            inner.parent = loop
            loop.is_innermost = False
            pending += inner.header.predecessors
    return loop


def depth_of(block: Block) -> int:
    return 0 if block.loop is None else block.loop.depth
