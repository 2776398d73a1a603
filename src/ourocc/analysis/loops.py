"""Natural loops. A cycle with several entries is not seen as one.

Nor is one with loops nested very deep inside it. Work on a loop takes in its inner loops, so that
keeps it linear.
"""

from typing import Final

from ourocc.ir import analyses
from ourocc.ir.dominators import find_dominators
from ourocc.ir.values import Block, Function, Loop

_TALLEST_NEST: Final = 16


def find_loops(function: Function) -> list[Loop]:
    """Find the dominators and set each block's `loop`. Inner loops come before outer ones."""
    find_dominators(function)
    for block in function.blocks:
        block.loop = None
    function.known |= analyses.LOOPS
    loops: list[Loop] = []
    for header in reversed(function.blocks):
        for predecessor in header.predecessors:
            if header.dominates(predecessor):
                loops.append(_collect(header))
                break
    function.loops = loops = [loop for loop in loops if loop.height <= _TALLEST_NEST]
    for loop in reversed(loops):
        loop.parent = _unless_too_tall(loop.parent)
        if loop.parent is not None:
            loop.depth = loop.parent.depth + 1
    for block in function.blocks if loops else []:
        enclosing = block.loop = _unless_too_tall(block.loop)
        while enclosing is not None:
            enclosing.blocks.append(block)
            enclosing = enclosing.parent
    return loops


def _unless_too_tall(loop: Loop | None) -> Loop | None:
    return loop if loop is None or loop.height <= _TALLEST_NEST else None


def _collect(header: Block) -> Loop:
    """Walk back from the latches, stepping over each inner loop by its header."""
    loop = header.loop = Loop(header)
    pending = [block for block in header.predecessors if header.dominates(block)]
    while pending:
        block = pending.pop()
        if block.loop is None:
            block.loop = loop
            pending += block.predecessors
            continue
        inner = _outermost(block.loop)
        if inner is not loop:
            inner.parent = loop
            loop.height = max(loop.height, inner.height + 1)
            pending += inner.header.predecessors
    return loop


def _outermost(loop: Loop) -> Loop:
    while loop.parent is not None:
        parent = loop.parent
        if parent.height > _TALLEST_NEST and parent.parent is not None:
            loop.parent = parent.parent  # neither will be kept, so the path may be shortened
        loop = parent
    return loop


def depth_of(block: Block) -> int:
    return 0 if block.loop is None else block.loop.depth
