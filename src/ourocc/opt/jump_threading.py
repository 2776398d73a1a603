"""Jump threading: where the way into a block settles its branch, go straight to the outcome.

    a: jump j    j: c = phi(a: 1, b: x); branch c, t, f    ->    a: jump t

That way in gets a copy of the block, so everything but the branch still runs on it.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.analysis.branch_facts import UNKNOWN, as_comparison, fact_of_edge
from ourocc.analysis.cache import require
from ourocc.analysis.frequencies import edge_frequency, is_measured
from ourocc.ir import analyses, ops
from ourocc.ir.addresses import is_never_null
from ourocc.ir.details import Cases
from ourocc.ir.evaluate import integer_test
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.duplication import Duplication, can_duplicate
from ourocc.opt.simplify_cfg import successor_for

_MOST_COPIED: Final = 5
_BRANCHES_LOOKED_BACK: Final = 4
_LEAST_SHARE_LEFT: Final = 64


def thread_jumps(function: Function, context: Context) -> bool:
    # Threading through a loop's header would give the loop a second entry.
    headers = {
        to for block in function.blocks for to in block.successors if to.order <= block.order
    }
    has_counts = is_measured(function)
    if has_counts:
        require(function, analyses.FREQUENCIES)
    duplication = Duplication(function)
    most = 1 if context.settings.for_size else _MOST_COPIED
    for block in function.blocks.copy():
        if len(block.predecessors) < 2 or len(block.successors) < 2:
            continue
        if block in headers or not can_duplicate(block, most):
            continue
        by_outcome: dict[Block, list[Block]] = {}
        for index, source in enumerate(block.predecessors):
            outcome = _outcome(block, index, duplication)
            if outcome is not None:
                by_outcome.setdefault(outcome, []).append(source)
        for outcome, sources in by_outcome.items():
            flow = sum([edge_frequency(each, block) for each in sources]) if has_counts else 0.0
            twin = duplication.duplicate(block, sources, outcome)
            if has_counts:
                twin.frequency = flow
                _divert(block, outcome, flow)
    return duplication.finish()


def _divert(block: Block, outcome: Block, flow: float) -> None:
    """So much of the block's frequency no longer takes its edge to `outcome`."""
    terminator = block.terminator
    if terminator.weights is not None and block.frequency > 0.0:
        weights, index = terminator.weights.copy(), block.successors.index(outcome)
        taken = int(sum(weights) * min(flow / block.frequency, 1.0))
        # The flow is an estimate, so an edge that was taken is never said to be unused.
        weights[index] = max(weights[index] - taken, -(-weights[index] // _LEAST_SHARE_LEFT))
        is_switch = terminator.op == ops.SWITCH
        terminator.detail = Cases(terminator.cases, weights) if is_switch else weights
    block.frequency = max(block.frequency - flow, 0.0)


def _outcome(block: Block, index: i64, duplication: Duplication) -> Block | None:
    """The successor that must follow when `block` is entered from its predecessor `index`."""
    leaves = duplication.function.module.leaves
    condition = block.terminator.args[0]
    if block.terminator.op == ops.SWITCH:
        value = _on_edge(condition, block, index)
        return successor_for(block, value.number) if value.op == ops.CONST else None
    op, left, right = as_comparison(condition, leaves)
    if _is_computed_in(left, block) or _is_computed_in(right, block):
        return None
    left, right = _on_edge(left, block, index), _on_edge(right, block, index)
    if left.op == ops.CONST and right.op == ops.CONST:
        return successor_for(block, int(integer_test(op, left.type, left.number, right.number)))
    if ops.has(op, ops.EQUALITY) and right.is_constant(0) and is_never_null(left):
        return successor_for(block, int(op == ops.NE))
    source, target = block.predecessors[index], block
    for _ in range(_BRANCHES_LOOKED_BACK):
        if source in duplication.copies:
            break
        fact = fact_of_edge(source, target, leaves)
        answer = UNKNOWN if fact is None else fact.decides(op, left, right)
        if answer != UNKNOWN:
            return successor_for(block, answer)
        if len(source.predecessors) != 1 or source is left.block or source is right.block:
            break
        source, target = source.predecessors[0], source
    return None


def _is_computed_in(value: Value, block: Block) -> bool:
    return value.block is block and value.op != ops.PHI


def _on_edge(value: Value, block: Block, index: i64) -> Value:
    return value.args[index] if value.op == ops.PHI and value.block is block else value
