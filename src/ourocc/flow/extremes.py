"""Whether a number can really be at the ends of its range, or a string as long as its array.

A range holds all that a value may be, and often more. That is safe for a warning that needs all of
it to be wrong, but not for one that goes by the worst case.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.flow.counted_loops import may_count
from ourocc.flow.paths import has_unseen_callers, sources_of
from ourocc.flow.ranges import subject_of
from ourocc.flow.study import Study, cell_of
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of, split_address
from ourocc.ir.symbols import READ_ONLY
from ourocc.ir.values import Block, Value
from ourocc.tree import types as ty

_DEPTH: Final = 6
_TEXT_WRITERS: Final = ("memcpy", "snprintf", "sprintf", "stpcpy", "strcpy")


def reaches_its_extremes(study: Study, value: Value, block: Block) -> bool:
    """It must come by simple steps from something free, that no other test has narrowed."""
    for _ in range(_DEPTH):
        value = study.same(value)
        is_step = value.has(ops.INTEGER_ARITHMETIC) and value.args[-1].op == ops.CONST
        if not (is_step or value.has(ops.RESIZE)):
            break
        value = value.args[0]
    if value.op == ops.PHI:
        return may_count(value) or all([each.op == ops.CONST for each in sources_of(value)])
    if value.op == ops.CALL:
        is_free = not study.unit.library_name(value) and study.unit.callee_of(value) is None
    else:
        is_outside = value.op == ops.PARAM and has_unseen_callers(study.function.symbol)
        is_free = is_outside or value.op == ops.LOAD
    return is_free and (_key(value) not in _branched_on(study) or _is_bounded(study, value, block))


def may_fill_its_array(study: Study, string: Value) -> bool:
    """It must start at a fixed place, in an array that this function gives no text of its own."""
    base, _ = split_address(study.same(string))
    origin = origin_of(base)
    variable = study.symbol_of(origin)
    if origin.op == ops.PHI or origin.op == ops.CALL:
        return False
    if variable is not None and variable.type.kind == ty.ARRAY and variable.type.base.size == 1:
        if base is not origin:
            return False
    if variable is not None and variable.initialiser is not None:
        if origin.op != ops.GLOBAL or origin.symbol.has(READ_ONLY):
            return False
    if study.written_texts is None:
        calls = [each.value for each in study.notes.calls if len(each.value.args) > 2]
        writers = [each for each in calls if study.unit.library_name(each) in _TEXT_WRITERS]
        study.written_texts = {split_address(each.args[1]) for each in writers}
    return split_address(string) not in study.written_texts


def _is_bounded(study: Study, value: Value, block: Block) -> bool:
    """By the nearest test."""
    fact = study.nearest_fact(block)
    return fact is not None and subject_of(fact.left) is value and fact.right.op == ops.CONST


def _key(value: Value) -> object:
    return cell_of(value) if value.op == ops.LOAD else value


def _branched_on(study: Study) -> set[object]:
    if study.branched_on is None:
        study.branched_on = set()
        for block in study.function.blocks:
            if len(block.successors) > 1 and block.terminator.args:
                _gather(block.terminator.args[0], study.branched_on, _DEPTH)
    return study.branched_on


def _gather(value: Value, found: set[object], depth: i64) -> None:
    found.add(_key(value))
    if depth and (value.has(ops.PURE) or value.op == ops.CALL):
        for argument in value.args[:3]:
            _gather(argument, found, depth - 1)
