"""Makes a unit's notes from the marks that lowering left.

A profile counts the edges between blocks. A call in the middle of a block may not return, so it
gets a counter too; but for the block's last, whose returns are what leaves the block.
"""

import os
import zlib
from typing import final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK, Location, Sources
from ourocc.coverage.notes import FunctionNotes, Line, Notes, Stretch, Sum
from ourocc.ir import ops
from ourocc.ir.source_marks import CHOICE, Mark
from ourocc.ir.symbols import INLINE_ONLY, MUST_TAIL, NO_RETURN
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.profile.graph import CountedGraph


@final
class Noter:
    def __init__(self, sources: Sources, has_absolute_paths: bool) -> None:
        self.sources = sources
        self.notes = Notes(os.getcwd(), 0, [])
        self.folder = self.notes.directory if has_absolute_paths else ""
        self.counted_calls: list[Value] = []
        self.notes.source_checksum = sum({zlib.crc32(file.data) for file in sources.files})

    def locate(self, position: i64) -> Location:
        place = self.sources.locate(position & POSITION_MASK)
        return Location(os.path.join(self.folder, place.path), place.line, place.column)

    def add(self, identity: int, function: Function) -> None:
        symbol = function.symbol
        # The C library has such bodies only when optimising.
        if symbol.has(INLINE_ONLY) and self.sources.is_system(symbol.position):
            return
        marks, graph = function.module.source_marks[symbol], CountedGraph(function)
        start = self.locate(marks.by_block[function.entry][0].position)
        end = self.locate(marks.end_position)
        last_line = max(start.line, end.line) if end.path == start.path else start.line
        extent: list[int] = [start.line, start.column, last_line, end.column]
        notes = FunctionNotes(identity, symbol.name, start.path, extent, graph.flow())
        entering: dict[Block, Sum] = {function.entry: [0]}
        leaving: dict[Block, Sum] = {}
        for index, (source, target) in enumerate(graph.edges):
            leaving.setdefault(source, []).append(1 + index)
            entering.setdefault(target, []).append(1 + index)
        for block in graph.blocks:
            own = marks.by_block.get(block, [])
            self.add_block(notes, block, own, entering[block], leaving.get(block, []))
        self.notes.functions.append(notes)

    def add_block(
        self, notes: FunctionNotes, block: Block, marks: list[Mark], runs: Sum, leaving: Sum
    ) -> None:
        calls = [mark.call for mark in marks if mark.call is not None]
        lines: dict[Line, None] = {}  # by when each was last met
        for mark in marks:
            place, call = self.locate(mark.position), mark.call
            lines.pop((place.path, place.line), None)
            lines[place.path, place.line] = None
            if call is not None:
                is_last = call is calls[-1] and bool(leaving)
                returns = leaving if is_last else self.returns_of(call, runs, notes)
                notes.stretches.append(Stretch(runs, list(lines), [], returns))
                runs, lines = returns, {}
        if lines:
            ways = leaving if marks[-1].kind == CHOICE and len(leaving) > 1 else []
            if block.terminator.op == ops.SWITCH:
                ways = ways[1:] + ways[:1]  # the default comes last
            notes.stretches.append(Stretch(runs, list(lines), [[way] for way in ways], None))
        if block.terminator.op == ops.RETURN:
            notes.returns += runs

    def returns_of(self, call: Value, runs: Sum, notes: FunctionNotes) -> Sum:
        if call.site.traits & NO_RETURN:
            return []
        if call.site.traits & MUST_TAIL:  # no counter can follow it
            return runs
        notes.call_counters.append(len(self.counted_calls))
        self.counted_calls.append(call)
        return [len(notes.flow.edges) + len(notes.call_counters)]
