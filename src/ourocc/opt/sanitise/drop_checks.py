"""Answers the sanitisers' tests that cannot fail, and drops the marks of lifetimes that are safe.

    t = and $s, 3    ->    t = 0            if the slot is aligned to 4
    if (i < n) t = sadd_overflows i, 1    ->    t = 0

Most of those would make a slot escape, and keep it in memory. Each answer is the one that the
instruction would give, since a slot or a global is as aligned as it says, and lies neither on the
first page nor on the last.
"""

from __future__ import annotations

from typing import Final

from ourocc.analysis.branch_facts import Facts
from ourocc.ir import ops
from ourocc.ir.addresses import is_never_null, size_of_object, split_address
from ourocc.ir.bits import possible_bits
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.dominators import tree_preorder
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.sanitise.touches import Exposure

_PAGE: Final = 4096
_FACTS_TRIED: Final = 8
_SIGNED_OVERFLOWS: Final = (ops.SADD_OVERFLOWS, ops.SSUB_OVERFLOWS, ops.SMUL_OVERFLOWS)


def drop_checks(function: Function, context: Context) -> bool:
    leaves = function.module.leaves
    facts, changed, has_marks = Facts(leaves), False, False
    for block in tree_preorder(function):
        facts.enter(block)
        for value in block.body:
            has_marks = has_marks or (value.op == ops.CALL and bool(function.slots))
            if value.op in _SIGNED_OVERFLOWS:
                answer = 0 if _never_overflows(value, facts, block) else None
            else:
                answer = _about_address(value) if value.has(ops.PURE) else None
            if answer is not None:
                value.replacement, changed = leaves.constant(value.type, answer), True
    if changed:
        apply_replacements(function)
    return (has_marks and _drop_marks(function)) or changed


def _drop_marks(function: Function) -> bool:
    exposure = Exposure(function)
    needless = {mark for mark in exposure.marks if mark.args[1] not in exposure.exposed}
    for block in {mark.home for mark in needless}:
        block.body = [value for value in block.body if value not in needless]
    return bool(needless)


def _about_address(value: Value) -> int | None:
    op, args = value.op, value.args
    base, offset = split_address(args[0]) if args else (value, 0)
    if (base.op != ops.SLOT and base.op != ops.GLOBAL) or not is_never_null(args[0]):
        return None
    if op == ops.OBJECT_SIZE:
        is_of_slot = base.op == ops.SLOT and value.number == 0 and base.slot.size > 0
        return size_of_object(base) - offset if is_of_slot else None
    if len(args) != 2 or args[1].op != ops.CONST:
        return None
    number = args[1].number
    if op == ops.AND:
        alignment = base.slot.alignment if base.op == ops.SLOT else base.symbol.alignment
        is_sure = base.op == ops.SLOT or base.symbol.data is not None
        return offset & number if is_sure and 0 <= number < alignment else None
    if (op == ops.UGT and -_PAGE < number < 0) or (op == ops.ULT and 0 < number < _PAGE):
        return 0 if base.op == ops.SLOT else None
    return None


def _never_overflows(test: Value, facts: Facts, block: Block) -> bool:
    type = test.args[0].type
    if not type.is_integer:
        return False
    low, high = _range_of(test.args[0], facts, block)
    least, most = _range_of(test.args[1], facts, block)
    if test.op == ops.SMUL_OVERFLOWS:
        ends = [low * least, low * most, high * least, high * most]
    else:
        ends = (
            [low + least, high + most]
            if test.op == ops.SADD_OVERFLOWS
            else [low - most, high - least]
        )
    return type.smallest <= min(ends) and max(ends) <= type.largest


def _range_of(value: Value, facts: Facts, block: Block) -> tuple[int, int]:
    """As signed."""
    if value.op == ops.CONST:
        return value.number, value.number
    source = value.args[0].type if value.op == ops.SEXT else value.type
    bits = possible_bits(value)
    low, high = (0, bits) if bits >= 0 else (source.smallest, source.largest)
    fact = facts.about(value, block)
    for _ in range(_FACTS_TRIED):
        if fact is None:
            break
        if ops.has(fact.op, ops.SIGNED_ORDER) and fact.right.op == ops.CONST:
            least, most = fact.bounds()
            low, high = max(low, least), min(high, most)
        elif fact.op == ops.SLT:
            high = min(high, value.type.largest - 1)
        elif fact.op == ops.SGT:
            low = max(low, value.type.smallest + 1)
        fact = fact.older
    return low, high
