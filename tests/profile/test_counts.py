"""Where counters go, and the counts and frequencies that are worked out from them."""

from random import Random

import pytest
from filetests import definitions, file_cases
from hypothesis import given
from hypothesis import strategies as st

from ourocc import compile_to_ir
from ourocc.analysis.frequencies import estimate_frequencies
from ourocc.analysis.hotness import count_of, is_cold, is_hot
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import NO_RESULT, Signature, scalar_shape
from ourocc.ir.library import call_library
from ourocc.ir.symbols import EXTERNAL, Module
from ourocc.ir.types import I64, VOID
from ourocc.ir.values import Function
from ourocc.opt.profile.annotate import Annotator
from ourocc.opt.profile.format import Record
from ourocc.opt.profile.graph import CountedGraph


@file_cases("*.test")
def test_counters(case):
    text = compile_to_ir(case.source, "-xir", "--passes=", *case.flags)
    assert compile_to_ir(text, "-xir", "--passes=", *case.flags) == text  # they are added once
    case.check("".join(each for each in definitions(text).splitlines(True) if each[:4] != "data"))


def random_function(random, call_share):
    """Any graph in which each block has a way to the return."""
    module = Module(I64)
    signature = Signature(NO_RESULT, [scalar_shape(I64)])
    function = Function(module, module.declare("f", True, EXTERNAL), signature)
    blocks = [function.entry, *[function.new_block() for _ in range(random.randint(1, 12))]]
    build = Builder(function)
    for place, block in enumerate(blocks[:-1]):
        build.enter(block)
        if random.random() < call_share:
            call_library(build, "g", VOID, [])
        cases = [(n, n, random.choice(blocks[1:])) for n in range(random.randint(0, 3))]
        build.switch(function.parameters[0], cases, random.choice(blocks[place + 1 :]))
    build.enter(blocks[-1])
    build.return_(None)
    return function


def walk(random, graph, runs):
    """The counts of each edge, and what the counters would hold. A call returns 0 to 2 times."""
    counts = dict.fromkeys(graph.edges, 0)
    pending, forks = graph.blocks[:1] * runs, 20
    while pending:
        block = pending.pop()
        has_call = any(value.op == ops.CALL for value in block.body)
        times = random.choice([0, 1, 1, 1 + (forks > 0)]) if has_call else 1
        forks -= times > 1
        for _ in range(times if block.successors else 0):
            pending.append(random.choice([*block.successors, *block.successors[:1] * 3]))
            counts[block, pending[-1]] += 1
    return counts, [runs, *[counts[graph.edges[index]] for index in graph.counted]]


@given(st.integers())
def test_every_edge_is_worked_out_from_the_counters(seed):
    random = Random(seed)
    graph = CountedGraph(random_function(random, 0.3))
    counts, counters = walk(random, graph, 20)
    assert graph.flow().edge_counts(counters) == list(counts.values())


@given(st.integers())
def test_frequencies_give_the_counts_back_whatever_the_graph(seed):
    random = Random(seed)
    function = random_function(random, 0)
    graph = CountedGraph(function)
    counts, counters = walk(random, graph, 20)
    record = Record(1, graph.checksum(), len(counters), 0)
    record.counters = counters
    assert Annotator(function.module, 0).annotate(function, record)
    estimate_frequencies(function)
    for block in function.blocks[1:]:
        runs = sum(counts[source, block] for source in block.predecessors)
        assert count_of(function, block) == pytest.approx(runs, rel=0.01, abs=0.5)


def test_a_long_loop_is_hot_and_its_surroundings_are_cold():
    module = Module(I64)
    symbol = module.declare("f", True, EXTERNAL)
    function = Function(module, symbol, Signature(NO_RESULT, [scalar_shape(I64)]))
    build, body, after = Builder(function), function.new_block(), function.new_block()
    build.jump(body)
    build.enter(body)
    build.branch(function.parameters[0], body, after, [10**9, 2])
    build.enter(after)
    build.return_(None)
    [loop] = estimate_frequencies(function)
    assert loop.trips == 50 and not is_hot(function, body) and not is_cold(function, after)
    symbol.entry_count, symbol.hot_count = 2, 10**4
    [loop] = estimate_frequencies(function)
    assert loop.trips == pytest.approx(5e8) and is_hot(function, body) and is_cold(function, after)
