"""The dominator tree, by the iterative method of Cooper, Harvey and Kennedy."""

from typing import cast

from mypy_extensions import i64

from ourocc.ir import analyses
from ourocc.ir.cfg import order_blocks
from ourocc.ir.values import Block, Function


def find_dominators(function: Function) -> None:
    """Order the blocks, and set `dominator` and what `Block.dominates` needs."""
    order_blocks(function)
    function.known |= analyses.DOMINATORS
    blocks = function.blocks
    has_back_edge = _intersect_predecessors(blocks, 0)[1]
    _number_tree(blocks)
    # That left out the back edges, which change nothing unless a cycle has several entries.
    if has_back_edge and not all([_dominator_holds(block) for block in blocks]):
        attempt: i64 = 1
        while _intersect_predecessors(blocks, attempt)[0]:
            attempt += 1
        _number_tree(blocks)


def _intersect_predecessors(blocks: list[Block], attempt: i64) -> tuple[bool, bool]:
    """Returns whether a dominator changed, and whether there is a back edge."""
    changed = has_back_edge = False
    for block in blocks:
        common: Block | None = None
        # Blocks that are known to lie below `common` get this, so no path is climbed twice.
        stamp = -1 - block.order - attempt * len(blocks)
        for source in block.predecessors:
            if source.order >= block.order:
                has_back_edge = True
                if attempt == 0:
                    continue
            common = common or source
            while source is not common and source.tree_entry != stamp:
                if source.order < common.order:
                    source, common = common, source
                source.tree_entry = stamp
                source = cast(Block, source.dominator)
        changed = changed or common is not block.dominator
        block.dominator = common
    return changed, has_back_edge


def _dominator_holds(block: Block) -> bool:
    for source in block.predecessors:
        if not cast(Block, block.dominator).dominates(source):
            return False
    return True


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
