"""Which loops are worth copying: any at -O3, but with a profile just the hot ones, from -O2."""

from ourocc.analysis.cache import require
from ourocc.analysis.frequencies import is_measured
from ourocc.analysis.hotness import is_hot
from ourocc.ir import analyses
from ourocc.ir.values import Block, Function


def is_wanted(function: Function, option: bool | None, level: int) -> bool:
    """Whether a pass that copies loops should run. If so, `may_grow` can be asked."""
    has_counts = is_measured(function)
    is_usual = level > 2 or (level == 2 and has_counts)
    if not (is_usual if option is None else option):
        return False
    if has_counts:
        require(function, analyses.FREQUENCIES)
    return True


def may_grow(function: Function, header: Block) -> bool:
    return is_hot(function, header) or not is_measured(function)
