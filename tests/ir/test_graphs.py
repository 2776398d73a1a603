"""Dominators, loops and SSA form on random graphs, against their definitions."""

from hypothesis import given
from hypothesis import settings as runs
from hypothesis import strategies as st

from ourocc.analysis.loops import find_loops
from ourocc.ir import ops
from ourocc.ir.cfg import add_edge, set_terminator
from ourocc.ir.details import NO_RESULT, Signature
from ourocc.ir.dominators import find_dominators
from ourocc.ir.ssa import Variables
from ourocc.ir.symbols import EXTERNAL, Module
from ourocc.ir.types import I32, I64
from ourocc.ir.values import Function, resolve

SIZE = 14
# Each block's successors besides the next block, which keeps most of them reachable.
GRAPHS = st.lists(st.lists(st.integers(1, SIZE - 1), max_size=2), min_size=SIZE, max_size=SIZE)


def function_of(graph, skipped=()):
    module = Module(I64)
    function = Function(module, module.declare("f", True, EXTERNAL, 0), Signature(NO_RESULT, []))
    blocks = [function.entry] + [function.new_block() for _ in graph[1:]]
    for index, targets in enumerate(graph):
        set_terminator(function, blocks[index], ops.JUMP_INDIRECT)
        following = [index + 1] if index + 1 < len(graph) and index not in skipped else []
        for target in dict.fromkeys(following + targets):
            add_edge(blocks[index], blocks[target])
    return function


def reached(start, barriers):
    """The blocks that can be entered from `start` without going through a barrier."""
    seen, pending = set(), list(start.successors)
    while pending:
        block = pending.pop()
        if block not in seen:
            seen.add(block)
            pending += [] if block in barriers else block.successors
    return seen


@runs(max_examples=300)
@given(GRAPHS, st.sets(st.integers(1, SIZE), max_size=5))
def test_a_dominator_lies_on_every_path(graph, skipped):
    function = function_of(graph, skipped)
    find_dominators(function)
    for block in function.blocks[1:]:
        avoiding = reached(function.entry, {block}) - {block} | {function.entry}
        assert {each for each in function.blocks if not block.dominates(each)} == avoiding


@runs(max_examples=300)
@given(GRAPHS, st.sets(st.integers(1, SIZE - 1), max_size=3))
def test_a_read_sees_just_the_writes_that_reach_it(graph, writers):
    function = function_of(graph)
    blocks, variables = function.blocks.copy(), Variables(function)
    variable = variables.new(I32)
    written = {blocks[n]: function.module.leaves.constant(I32, n) for n in sorted({0, *writers})}
    for block, value in written.items():
        variables.write(variable, block, value)
    reads = {block: variables.on_entry(variable, block) for block in blocks[1:]}
    variables.finish()
    for block, read in reads.items():
        seen, pending = set(), [resolve(read)]
        while pending:
            value = pending.pop()
            pending += [] if value in seen else value.args
            seen.add(value)
        expected = {value for each, value in written.items() if block in reached(each, written)}
        assert {value for value in seen if value.op != ops.PHI} == expected


def test_only_the_inner_loops_of_a_very_deep_nest_are_found():
    depth = 100
    function = function_of([[]] * (depth + 1) + [[depth - n] for n in range(depth)])
    loops = find_loops(function)
    assert [len(loop.blocks) for loop in loops] == list(range(2, 33, 2))
    assert [loop.depth for loop in loops] == list(range(16, 0, -1))
    assert sum(block.loop is not None for block in function.blocks) == 32
