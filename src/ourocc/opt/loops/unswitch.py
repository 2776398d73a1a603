"""Loop unswitching: a loop with a branch that it never changes becomes two loops without it.

    loop { if (c) a else b }    ->    if (c) loop { a } else loop { b }

The branch must be one that the first trip is sure to reach, so the test before the loop is no
more undefined than that one was.
"""

from typing import Final

from ourocc.analysis.cache import require
from ourocc.ir import analyses, ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import order_blocks, predecessor_index, redirect_edge, split_edge
from ourocc.ir.types import I32
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.duplication import Duplication, can_duplicate
from ourocc.opt.loops.facts import LoopFacts, innermost_loops
from ourocc.opt.loops.growth import is_wanted, may_grow

_LONGEST_LOOP: Final = 80


def unswitch_loops(function: Function, context: Context) -> bool:
    settings = context.settings
    if not is_wanted(function, settings.unswitches_loops, settings.level):
        return False
    require(function, analyses.FREQUENCIES)
    duplication = Duplication(function)
    chosen = [(facts, _invariant_branch(facts)) for facts in innermost_loops(function)]
    copied: set[Block] = set()
    for facts, block in chosen:
        # A loop that one of the others leads straight into would gain a second way in.
        is_apart = facts.entry not in copied
        if block is not None and is_apart and may_grow(function, facts.loop.header):
            _unswitch(facts, block, duplication)
            copied.update(facts.loop.blocks)
    changed = duplication.finish()
    if changed:
        order_blocks(function)
    return changed


def _invariant_branch(facts: LoopFacts) -> Block | None:
    blocks = facts.loop.blocks
    if sum([len(block.body) + 1 for block in blocks]) > _LONGEST_LOOP or facts.entry.terminator.has(
        ops.FIXED_EDGES
    ):
        return None
    for block in blocks:
        is_forward = block is blocks[0] or all(
            [each.order < block.order for each in block.predecessors]
        )
        if not is_forward or not can_duplicate(block, _LONGEST_LOOP):
            return None
    for block in blocks:
        if block.terminator.op == ops.BRANCH and (
            facts.runs_every_trip(block) or _is_first(facts, block)
        ):
            test = block.terminator.args[0]
            parts = test.args if test.has(ops.COMPARISON) else [test]
            if test.op != ops.CONST and all([facts.is_invariant(each) for each in parts]):
                return block
    return None


def _is_first(facts: LoopFacts, block: Block) -> bool:
    is_quiet = all([value.has(ops.PURE | ops.SCALAR_ACCESS) for value in block.body])
    return block is facts.loop.header and is_quiet


def _unswitch(facts: LoopFacts, block: Block, duplication: Duplication) -> None:
    function, header, branch = facts.function, facts.loop.header, block.terminator
    build, entry = Builder(function), split_edge(function, facts.entry, header)
    test: Value = branch.args[0]
    # The entry now branches to the loop, or to a block that leads to its copy.
    own, other = split_edge(function, entry, header), function.new_block()
    build.enter(other)
    build.position = branch.position
    build.jump(header)
    for phi in header.phis:
        phi.args.append(phi.args[predecessor_index(header, own)])
    build.enter(entry)
    entry.successors, own.predecessors = [], []
    test = test if facts.is_invariant(test) else build.test(test.op, test.args[0], test.args[1])
    build.terminate(ops.BRANCH, [test], [own, other], 0, branch.weights)
    twins = {header: duplication.duplicate(header, [other])}
    for each in facts.loop.blocks[1:]:
        twins[each] = duplication.duplicate(
            each, [twins[s] for s in each.predecessors if s in twins]
        )
    for latch in [twins[each] for each in header.predecessors if each in twins]:
        for phi, twin in zip(header.phis, twins[header].phis, strict=True):
            twin.args.append(phi.args[predecessor_index(header, latch)])
        redirect_edge(latch, header, twins[header])
    branch.args[0] = build.constant(I32, 1)
    twins[block].terminator.args[0] = build.constant(I32, 0)
