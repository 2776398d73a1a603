"""A unit's notes, the .gcno file: a mark of the format, a checksum, and then JSON.

Notes give each figure as a sum of a function's tallies, by their numbers. Tally 0 is its entries,
the next are its edges, and the rest are the returns of those calls that have counters.
"""

import json
import zlib
from typing import Final, final

from ourocc.opt.profile.flow import Flow
from ourocc.opt.profile.format import DamagedProfile

# The identity of the profile's record for the unit itself. Its checksum is that of the notes, so
# that counts from before an edit are never kept, and its counters are for the returns of calls.
UNIT: Final = 0

_MAGIC: Final = b"ourocov1"
_HEADER_SIZE: Final = len(_MAGIC) + 8

Sum = list[int]
Line = tuple[str, int]  # a file, and a line of it


@final
class Stretch:
    """Code that runs from end to end. It ends with a block, or at a call."""

    def __init__(
        self, runs: Sum, lines: list[Line], branches: list[Sum], returns: Sum | None
    ) -> None:
        self.runs = runs
        self.lines = lines  # the last has the branches or the call
        self.branches = branches
        self.returns = returns  # of the call


@final
class FunctionNotes:
    def __init__(self, identity: int, name: str, path: str, extent: list[int], flow: Flow) -> None:
        self.identity = identity
        self.name = name
        self.path = path
        self.extent = extent  # the line and column of its name, and of its closing brace
        self.flow = flow
        self.call_counters: list[int] = []  # by their places among the unit's
        self.returns: Sum = []
        self.stretches: list[Stretch] = []


@final
class Notes:
    def __init__(self, directory: str, source_checksum: int, functions: list[FunctionNotes]):
        self.directory = directory  # where it was compiled
        self.source_checksum = source_checksum
        self.functions = functions


def checksum_of(data: bytes) -> int:
    return int(data[len(_MAGIC) : _HEADER_SIZE], 16)


def _sealed(body: bytes) -> bytes:
    return b"%b%08x%b" % (_MAGIC, zlib.crc32(body), body)


def write_notes(notes: Notes) -> bytes:
    functions = [
        [
            [each.identity, each.name, each.path, each.extent],
            [each.flow.edges, each.flow.counted, each.flow.steps],
            each.call_counters,
            each.returns,
            [[s.runs, s.lines, s.branches, s.returns] for s in each.stretches],
        ]
        for each in notes.functions
    ]
    text = json.dumps([notes.directory, notes.source_checksum, functions], separators=(",", ":"))
    return _sealed(text.encode())


def read_notes(data: bytes) -> Notes:
    if not data.startswith(_MAGIC):
        raise DamagedProfile("was not written by this compiler")
    if data != _sealed(data[_HEADER_SIZE:]):
        raise DamagedProfile("is damaged")
    directory, source_checksum, listed = json.loads(data[_HEADER_SIZE:])
    functions: list[FunctionNotes] = []
    for head, (edges, counted, steps), call_counters, returns, stretches in listed:
        flow = Flow([(a, b) for a, b in edges], counted, [(a, b) for a, b in steps])
        function = FunctionNotes(head[0], head[1], head[2], head[3], flow)
        function.call_counters, function.returns = call_counters, returns
        function.stretches = [
            Stretch(runs, [(path, line) for path, line in lines], branches, returned)
            for runs, lines, branches, returned in stretches
        ]
        functions.append(function)
    return Notes(directory, source_checksum, functions)
