"""For -fprofile-use: turns a profile's counts into entry counts, weights and likely callees.

    branch c, a, b    ->    branch c, a, b weights=[998, 2]

All of these are only advice, so no profile can change what a program does.
"""

from typing import Final, final

from ourocc.base.function_options import FunctionOptions
from ourocc.ir import ops, symbols
from ourocc.ir.details import Cases
from ourocc.ir.symbols import Module
from ourocc.ir.values import Block, Function
from ourocc.opt.profile.format import Record
from ourocc.opt.profile.graph import CountedGraph

_HOT_FRACTION: Final = 100_000  # a block is hot if it ran once for so many of the program's counts
_LARGEST_COUNT: Final = 1 << 56


@final
class Annotator:
    def __init__(self, module: Module, total: int) -> None:
        self.module = module
        self.hot_count = max(min(total, _LARGEST_COUNT) // _HOT_FRACTION, 1)
        self.is_partial = False  # what never ran may yet matter
        self.has_values = True
        self.is_exact = False  # use only the values that any order of runs would give
        self.for_size: dict[FunctionOptions, FunctionOptions] = {}

    def annotate(self, function: Function, record: Record) -> bool:
        """Returns whether the record is for the function as it is now."""
        graph, symbol = CountedGraph(function), function.symbol
        if record.checksum != graph.checksum() or record.counter_count != graph.counter_count():
            return False
        if not any(record.counters):
            if not self.is_partial:
                self.optimise_for_size(function)
            return True
        # A process that `fork` made did not enter the functions that it began in.
        symbol.entry_count = max(min(record.counters[0], _LARGEST_COUNT), 1)
        symbol.hot_count, symbol.profile_id = self.hot_count, record.identity
        counts = graph.flow().edge_counts(record.counters)
        # Where counts were lost in a race, an edge that seems never to be taken may have been.
        least = int(any([count < 0 for count in counts]))
        first = 0
        for block in graph.blocks:
            end = first + len(block.successors)
            _weigh(block, [max(min(count, _LARGEST_COUNT), least) for count in counts[first:end]])
            first = end
        if self.has_values and len(record.sites) == len(graph.indirect_calls):
            for call, site in zip(graph.indirect_calls, record.sites, strict=True):
                call.site.targets = self.targets_of(site)
        return True

    def targets_of(self, site: list[int]) -> list[tuple[int, int]] | None:
        """The likeliest first, and last the rest."""
        seen = [(site[at + 1], site[at]) for at in range(1, len(site), 2)]
        seen = [(n, callee) for n, callee in seen if 0 < n <= _LARGEST_COUNT and callee < 1 << 63]
        rest = min(site[0], _LARGEST_COUNT) - sum([count for count, _ in seen])
        if not seen or (self.is_exact and rest != 0):
            return None
        return [*[(callee, n) for n, callee in sorted(seen, reverse=True)], (0, max(rest, 0))]

    def optimise_for_size(self, function: Function) -> None:
        symbol, usual = function.symbol, self.module.options_of(function.symbol)
        symbol.entry_count = 0
        if usual.settings.level == 0 or usual.settings.for_size or symbol.has(symbols.HOT):
            return
        if usual not in self.for_size:
            settings = usual.settings.copy()
            settings.for_size = True
            self.for_size[usual] = FunctionOptions(usual.language, settings)
            self.for_size[usual].named_features = usual.named_features
        symbol.options = self.for_size[usual]


def _weigh(block: Block, counts: list[int]) -> None:
    """A block that never ran keeps what `__builtin_expect` said."""
    terminator = block.terminator
    if not any(counts):
        return
    if terminator.op == ops.SWITCH:
        terminator.detail = Cases(terminator.cases, counts)
    elif terminator.op == ops.BRANCH or terminator.op == ops.JUMP_INDIRECT:
        terminator.detail = counts
