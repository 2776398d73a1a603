"""What a profile says of a block. Each question needs the frequencies.

Without a profile nothing is hot, and nothing is cold. A loop's expected trips are `Loop.trips`,
which is measured if the function `is_measured`, and otherwise a guess.
"""

from typing import Final

from ourocc.analysis.frequencies import highest_frequency, is_measured
from ourocc.ir.values import Block, Function

_COLD_HEAT: Final = 0.01


def count_of(function: Function, block: Block) -> float:
    """How often it ran in training. The function must be measured."""
    return block.frequency * function.symbol.entry_count


def heat_of(function: Function, block: Block) -> float:
    """Its count, as a multiple of the least that is hot. The function must be measured."""
    return count_of(function, block) / max(function.symbol.hot_count, 1)


def is_hot(function: Function, block: Block) -> bool:
    """Whether it takes enough of the program's time for speed to be worth much size."""
    return is_measured(function) and heat_of(function, block) >= 1.0


def is_cold(function: Function, block: Block) -> bool:
    """Whether it ran so seldom, if at all, that only its size matters."""
    if not is_measured(function):
        return function.symbol.entry_count == 0
    return heat_of(function, block) < _COLD_HEAT


def has_hot_block(function: Function) -> bool:
    symbol = function.symbol
    if not is_measured(function):
        return False
    return highest_frequency(function) * symbol.entry_count >= symbol.hot_count
