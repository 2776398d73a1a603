"""For -fprofile-generate: counts edges and the targets of indirect calls.

    branch c, a, b    ->    branch c, a, b; a: counts[3] += 1

The counters are memory of their own, which nothing but the runtime reads. A function that may be
called through a pointer also notes its own address, by which the runtime names the targets. A
table of addresses would keep functions alive that the optimiser or the linker should drop.
"""

import os
from typing import Final, final

from ourocc.analysis.call_graph import callees_first
from ourocc.analysis.references import find_references
from ourocc.base.source import POSITION_MASK
from ourocc.ir import ops, symbols
from ourocc.ir.builder import Builder
from ourocc.ir.calls import callee_of
from ourocc.ir.cfg import split_edge
from ourocc.ir.details import RELAXED, Access
from ourocc.ir.library import call_library
from ourocc.ir.symbols import Chunk, Data, Module, Symbol, address_chunk
from ourocc.ir.types import I64, VOID
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.profile.format import SITE_WORDS, WORD, Record, layout_of
from ourocc.opt.profile.graph import CountedGraph

PREFIX: Final = "__ourocc_profile_"

_ALIAS_CLASS: Final = 255  # which no type of C has
_PLAIN: Final = Access(WORD, _ALIAS_CLASS)
_ATOMIC: Final = Access(WORD, _ALIAS_CLASS, order=RELAXED)
_REPLACE_THE_PROCESS: Final = "execl execle execlp execv execve execveat execvp execvpe fexecve"


def instrument(
    module: Module,
    functions: dict[int, Function],
    path: str,
    has_values: bool,
    is_atomic: bool,
    returns: tuple[Record, list[Value]] | None,
) -> None:
    """`functions` are those to count, by their identities.

    For coverage, `returns` has a last record, with a counter for the returns of each of some calls.
    """
    callees_first(module)  # which finds the addresses that are taken
    counts = _define(module, "counts", [], 0, 0)
    graphs = {identity: CountedGraph(function) for identity, function in functions.items()}
    records = [
        Record(
            identity, each.checksum(), each.counter_count(), len(each.indirect_calls) * has_values
        )
        for identity, each in graphs.items()
    ]
    # The runtime finds the counters, then the sites, then the functions' addresses.
    counter, site = 0, sum([record.counter_count for record in records])
    after_calls: dict[Value, int] = {}
    if returns is not None:
        after_calls = {call: site + number for number, call in enumerate(returns[1])}
        site += len(after_calls)
    address = site + SITE_WORDS * sum([record.site_count for record in records])
    for record in records:
        function, graph = functions[record.identity], graphs[record.identity]
        counting = _Counting(function, counts, is_atomic)
        counting.count_edges(graph, counter)
        if after_calls:
            counting.count_returns(after_calls)
        if has_values:
            counting.count_targets(graph.indirect_calls, site)
            counting.note_address(address)
        counter += record.counter_count
        site += SITE_WORDS * record.site_count
        address += 1
    if returns is not None:
        records.append(returns[0])
        address += 1
    counts.size = WORD * max(address, 1)
    replacers = set(_REPLACE_THE_PROCESS.split())
    for function in module.functions():
        if any([symbol.name in replacers for symbol in function.references]):
            _flush_before(function, replacers)
        function.known = 0
        find_references(function)
    _describe_unit(module, os.fsencode(path) + b"\0", layout_of(records), counts)


@final
class _Counting:
    """Places in `counts` are in words."""

    def __init__(self, function: Function, counts: Symbol, is_atomic: bool) -> None:
        self.function = function
        self.build = Builder(function)
        self.counts = self.build.address_of(counts)
        self.is_atomic = is_atomic

    def count_edges(self, graph: CountedGraph, first: int) -> None:
        self.count_at(self.function.entry, 0, first)
        for number, index in enumerate(graph.counted):
            source, target = graph.edges[index]
            if len(source.successors) == 1 and source.terminator.op == ops.JUMP:
                self.count_at(source, len(source.body), first + 1 + number)
                continue
            # An edge that cannot be split is the only way to its target.
            if len(target.predecessors) > 1:
                target = split_edge(self.function, source, target)
            start = 0
            while start < len(target.body) and target.body[start].op == ops.RESULT:
                start += 1
            self.count_at(target, start, first + 1 + number)

    def count_at(self, block: Block, index: int, place: int) -> None:
        rest = _cut(self.build, block, index)
        self.count(place)
        block.body += rest

    def count(self, place: int) -> None:
        build, one = self.build, self.build.constant(I64, 1)
        if self.is_atomic:
            counter = build.offset(self.counts, WORD * place)
            build.emit(ops.FETCH_AND_MODIFY, I64, [counter, one], ops.ADD, _ATOMIC)
        else:
            count = build.load(I64, self.counts, WORD * place, _PLAIN)
            build.store(self.counts, WORD * place, build.binary(ops.ADD, count, one), _PLAIN)

    def count_returns(self, places: dict[Value, int]) -> None:
        for block in self.function.blocks:
            for value in _cut(self.build, block, 0):
                block.body.append(value)
                if value in places:
                    self.build.position = value.position & POSITION_MASK
                    self.count(places[value])

    def count_targets(self, calls: list[Value], first: int) -> None:
        build = self.build
        places = {call: first + SITE_WORDS * number for number, call in enumerate(calls)}
        for block in dict.fromkeys([call.home for call in calls]):
            for value in _cut(build, block, 0):
                if value in places:
                    build.position = value.position
                    site = build.offset(self.counts, WORD * places[value])
                    name = "atomic_call" if self.is_atomic else "call"
                    _call_runtime(build, name, [site, value.args[0]])
                block.body.append(value)

    def note_address(self, place: int) -> None:
        build, entry, symbol = self.build, self.function.entry, self.function.symbol
        if symbol.may_be_called_indirectly() and not symbol.has(symbols.INLINE_ONLY):
            rest = _cut(build, entry, 0)
            build.store(self.counts, WORD * place, build.address_of(symbol), _PLAIN)
            entry.body += rest


def _cut(build: Builder, block: Block, index: int) -> list[Value]:
    """Build at this place in the block. The caller puts back the rest of its body."""
    rest = block.body[index:]
    del block.body[index:]
    build.enter(block)
    build.position = (rest[0] if rest else block.terminator).position & POSITION_MASK
    return rest


def _flush_before(function: Function, names: set[str]) -> None:
    build = Builder(function)
    for block in function.blocks:
        for value in _cut(build, block, 0):
            callee = callee_of(value) if value.op == ops.CALL else None
            if callee is not None and callee.name in names:
                catch = [block.body.pop()] if block.body and block.body[-1].op == ops.CATCH else []
                build.position = value.position
                _call_runtime(build, "flush", [])
                block.body += catch
            block.body.append(value)


def _runtime_function(module: Module, name: str) -> Symbol:
    """Each shared library has its own runtime."""
    symbol = module.declare(PREFIX + name, True, symbols.EXTERNAL)
    symbol.visibility = "hidden"
    return symbol


def _call_runtime(build: Builder, name: str, arguments: list[Value]) -> None:
    call_library(build, _runtime_function(build.function.module, name).name, VOID, arguments)


def _describe_unit(module: Module, path: bytes, layout: bytes, counts: Symbol) -> None:
    """The runtime's `struct unit`. The linker gathers them in one section."""
    fields = [
        _define(module, "path", [Chunk(0, path)], len(path), symbols.READ_ONLY),
        _define(module, "layout", [Chunk(0, layout)], len(layout), symbols.READ_ONLY),
        counts,
        _runtime_function(module, "flush"),
    ]
    size = module.pointer.size
    chunks = [address_chunk(size * at, size, field, 0) for at, field in enumerate(fields)]
    unit = _define(module, "unit", chunks, size * len(fields), symbols.USED | symbols.RETAINED)
    unit.section, unit.alignment = PREFIX + "units", size


def _define(module: Module, name: str, chunks: list[Chunk], size: int, traits: int) -> Symbol:
    symbol = module.declare(PREFIX + name, False, symbols.LOCAL)
    symbol.data, symbol.size, symbol.alignment, symbol.traits = Data(chunks), size, WORD, traits
    return symbol
