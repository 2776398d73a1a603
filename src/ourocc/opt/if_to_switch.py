"""If-to-switch: a chain of tests of one value becomes a switch, if a mask or a table then does it.

    c == ' ' || c == ',' || c == ';'    ->    switch c: ' ', ',', ';'

Each block after the first does nothing but test, and no two tests hold for one value. Ways that go
to the same block bring it the same values, so one edge does for them all.
"""

from typing import Final, final

from ourocc.ir import ops
from ourocc.ir.bindings import forget
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import (
    add_edge,
    keep_only_successor,
    order_blocks,
    predecessor_index,
    set_terminator,
)
from ourocc.ir.details import do_masks_pay
from ourocc.ir.rules.arithmetic import has_constant
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context

_MOST_TESTS: Final = 32
_FEWEST_FOR_A_TABLE: Final = 6
_ENTRIES_FOR_A_TEST: Final = 4


@final
class _Test:
    """`block` goes to `hit` if `subject` is from `low` to `high`, and else to `miss`."""

    def __init__(self, block: Block, subject: Value, low: int, high: int, holds: bool) -> None:
        self.block = block
        self.subject = subject
        self.low = low
        self.high = high
        self.hit = block.successors[0 if holds else 1]
        self.miss = block.successors[1 if holds else 0]


def make_switches(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks.copy():
        first = _test_of(block)
        if first is not None and _only_tests(first.miss):
            changed = _replace_longest(function, _chain_from(first)) or changed
    if changed:
        order_blocks(function)
    return changed


def _test_of(block: Block) -> _Test | None:
    """Where the odds are known, the order of the tests may be better than a switch."""
    branch = block.terminator
    if branch.op != ops.BRANCH or branch.weights is not None:
        return None
    test = branch.args[0]
    if not test.has(ops.COMPARISON) or test.args[1].op != ops.CONST:
        return None
    subject, number = test.args[0], test.args[1].number
    if test.has(ops.EQUALITY):
        return _Test(block, subject, number, number, test.op == ops.EQ)
    if (test.op == ops.ULE or test.op == ops.UGT) and has_constant(subject, ops.ADD):
        low = -subject.args[1].number
        if number >= 0 and low + number <= subject.type.largest:
            return _Test(block, subject.args[0], low, low + number, test.op == ops.ULE)
    return None


def _only_tests(block: Block) -> bool:
    if len(block.predecessors) != 1 or block.phis or block.label is not None:
        return False
    if block.terminator.op != ops.BRANCH or not 0 < len(block.body) <= 2:
        return False
    test = block.body[-1]
    is_its_own = test is block.terminator.args[0] and test.uses == 1 and test.has(ops.COMPARISON)
    operand = block.body[0]
    is_its_operand = operand.op == ops.ADD and operand.uses == 1 and operand in test.args
    return is_its_own and (operand is test or is_its_operand)


def _chain_from(first: _Test) -> list[_Test]:
    chain = [first]
    while len(chain) < _MOST_TESTS and _only_tests(chain[-1].miss):
        test = _test_of(chain[-1].miss)
        if test is None or test.subject is not first.subject:
            break
        if abs(test.low - first.low) > _ENTRIES_FOR_A_TEST * _MOST_TESTS:
            break
        if any([test.low <= other.high and other.low <= test.high for other in chain]):
            break
        chain.append(test)
    return chain


def _replace_longest(function: Function, chain: list[_Test]) -> bool:
    """Its last tests may be what spoils it."""
    while len(chain) > 2:
        arrivals = _arrivals(chain) if _pays(chain, function) else {}
        if arrivals:
            _replace(function, chain, arrivals)
            return True
        chain.pop()
    return False


def _pays(chain: list[_Test], function: Function) -> bool:
    span = max([test.high for test in chain]) - min([test.low for test in chain])
    if len(chain) >= _FEWEST_FOR_A_TABLE and span < _ENTRIES_FOR_A_TEST * len(chain):
        return True
    masks = len({test.hit for test in chain})
    return span < int(function.module.pointer.bits) and do_masks_pay(masks, len(chain))


def _arrivals(chain: list[_Test]) -> dict[Block, list[Value]]:
    """What each way out gives to its block's phis. Empty if two ways to one block differ."""
    arrivals: dict[Block, list[Value]] = {}
    for source, target in [*[(t.block, t.hit) for t in chain], (chain[-1].block, chain[-1].miss)]:
        values = [phi.args[predecessor_index(target, source)] for phi in target.phis]
        if arrivals.setdefault(target, values) != values:
            return {}
    return arrivals


def _replace(function: Function, chain: list[_Test], arrivals: dict[Block, list[Value]]) -> None:
    head, start = chain[0].block, function.new_block()
    build = Builder(function)
    build.position = head.terminator.position
    for test in chain:
        keep_only_successor(function, test.block, None)
    for test in chain[1:]:
        forget(function, test.block, start)
    set_terminator(function, head, ops.JUMP)
    add_edge(head, start)
    build.enter(start)
    build.switch(chain[0].subject, [(t.low, t.high, t.hit) for t in chain], chain[-1].miss)
    for target, values in arrivals.items():
        for phi, value in zip(target.phis, values, strict=True):
            phi.args.append(value)
