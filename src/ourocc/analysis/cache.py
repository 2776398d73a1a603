"""Computes an analysis only if the function has changed since it last was."""

from mypy_extensions import i64

from ourocc.analysis.escapes import find_escapes
from ourocc.analysis.frequencies import estimate_frequencies
from ourocc.analysis.loops import find_loops
from ourocc.ir import analyses
from ourocc.ir.cfg import order_blocks
from ourocc.ir.dead_code import remove_dead_code
from ourocc.ir.dominators import find_dominators
from ourocc.ir.values import Function, Value


def require(function: Function, wanted: i64) -> None:
    """A pass may call this only before it changes anything."""
    if wanted & analyses.USES and not function.known & analyses.USES:
        require(function, analyses.ORDER)  # or what nothing reaches would count
        remove_dead_code(function)  # before the rest, which it may change
    missing = wanted & ~function.known
    if missing & analyses.FREQUENCIES:
        estimate_frequencies(function)
    elif missing & analyses.LOOPS:
        find_loops(function)
    elif missing & analyses.DOMINATORS:
        find_dominators(function)
    elif missing & analyses.ORDER:
        order_blocks(function)
    if missing & analyses.ESCAPES:
        find_escapes(function)


def stale_analysis(function: Function) -> str:
    """Recomputes those that are taken to be known. Returns the name of one that changes, or ""."""
    known = function.known
    if known & analyses.USES and not _are_uses_right(function):
        return "uses"
    before = _results(function)
    function.known &= analyses.USES
    require(function, known)
    function.known = known
    after = _results(function)
    return next((name for name in before if before[name] != after[name]), "")


def _results(function: Function) -> dict[str, list[object]]:
    known, blocks = function.known, function.blocks
    results: dict[str, list[object]] = {}
    if known & analyses.ORDER:
        results["order"] = [(block, block.order) for block in blocks]
    if known & analyses.DOMINATORS:
        results["dominators"] = [(b.dominator, b.tree_entry, b.tree_exit) for b in blocks]
    if known & analyses.LOOPS:
        results["loops"] = [block.loop and block.loop.header for block in blocks]
    if known & analyses.FREQUENCIES:
        results["frequencies"] = [block.frequency for block in blocks]
    if known & analyses.ESCAPES:
        results["escapes"] = [address.slot.escapes for address in function.slots]
    return results


def _are_uses_right(function: Function) -> bool:
    counts: dict[Value, int] = {}
    for block in function.blocks:
        for user in [*block.phis, *block.body, block.terminator]:
            for argument in user.args:
                counts[argument] = counts.get(argument, 0) + 1
    values = [value for block in function.blocks for value in block.phis + block.body]
    return all([value.uses == counts.get(value, 0) for value in values])
