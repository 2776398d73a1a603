"""The dominator tree, by the iterative method of Cooper, Harvey and Kennedy."""

from typing import cast

from ourocc.ir.cfg import order_blocks
from ourocc.ir.values import Block, Function


def find_dominators(function: Function) -> None:
    """Order the blocks, and set `dominator` and what `Block.dominates` needs."""
    order_blocks(function)
    blocks = function.blocks
    for block in blocks:
        block.dominator = None
    entry = blocks[0]
    entry.dominator = entry
    changed = True
    while changed:
        changed = False
        has_back_edge = False
        for block in blocks:
            common: Block | None = None
            # Latest first: along a chain of tests that share a target, each step is then short.
            for predecessor in reversed(block.predecessors):
                if predecessor.order >= block.order:
                    has_back_edge = True
                if predecessor.dominator is not None:
                    common = (
                        predecessor if common is None else common_dominator(common, predecessor)
                    )
            if common is not None and common is not block.dominator:
                block.dominator = common
                changed = True
        changed = changed and has_back_edge
    entry.dominator = None
    _number_tree(blocks)


def common_dominator(a: Block, b: Block) -> Block:
    while a is not b:
        if a.order > b.order:
            a = cast(Block, a.dominator)
        else:
            b = cast(Block, b.dominator)
    return a


def _number_tree(blocks: list[Block]) -> None:
    """Number the tree in preorder, siblings in block order. `tree_exit` first holds sizes."""
    for block in blocks:
        block.tree_exit = 1
    for block in reversed(blocks):
        if block.dominator is not None:
            block.dominator.tree_exit += block.tree_exit
    for block in blocks:
        parent = block.dominator
        size = block.tree_exit
        block.tree_entry = 0 if parent is None else parent.tree_exit
        block.tree_exit = block.tree_entry + 1  # grows as its children are placed
        if parent is not None:
            parent.tree_exit += size


def tree_preorder(function: Function) -> list[Block]:
    """The blocks, each after its dominators and, but for back edges, its predecessors."""
    blocks = function.blocks.copy()
    for block in function.blocks:
        blocks[block.tree_entry] = block
    return blocks
