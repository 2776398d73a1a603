"""-Wclobbered: a variable that is changed after `setjmp`, and read when that returns again.

C leaves its value indeterminate then, unless it is volatile. This compiler keeps it in memory, but
others do not.
"""

from __future__ import annotations

from typing import Final

from ourocc.analysis.branch_facts import fact_of_edge
from ourocc.analysis.second_returns import returns_twice
from ourocc.flow.study import Study
from ourocc.ir import ops
from ourocc.ir.calls import callee_of
from ourocc.ir.values import Block, Value
from ourocc.tree import nodes
from ourocc.tree import types as ty

_BLOCKS_TRIED: Final = 200
_CALLS_TRIED: Final = 8


def check_clobbered(study: Study) -> None:
    calls = [s.value for s in study.notes.calls if s.block.order >= 0 and returns_twice(s.value)]
    for call in calls[:_CALLS_TRIED]:
        callee, block = callee_of(call), call.home
        if callee is None or "setjmp" not in callee.name or block.terminator.op != ops.BRANCH:
            continue
        fact = fact_of_edge(block, block.successors[0], study.leaves)
        if fact is None or fact.left is not call or not fact.right.is_constant(0):
            continue
        again, first = block.successors if fact.op != ops.EQ else block.successors[::-1]
        for slot, store in _changed(study, first, again).items():
            variable = study.notes.objects[slot]
            if _is_read_first(slot, again):
                kind = "argument" if variable.kind == nodes.PARAMETER else "variable"
                message = f"{kind} '{variable.name}' might be clobbered by 'longjmp' or 'vfork'"
                if study.warn("clobbered", block, variable.position, message):
                    study.note(store.position, "it is changed here, after 'setjmp'")


def _changed(study: Study, first: Block, again: Block) -> dict[Value, Value]:
    """The variables that only the first return stores to, where a call may follow."""
    stores: dict[Value, Value] = {}
    changed: dict[Value, Value] = {}
    blocks = study.function.blocks[first.order : first.order + _BLOCKS_TRIED]
    for block in blocks if len(first.predecessors) == 1 else []:
        for value in block.body if first.dominates(block) else []:
            variable = study.notes.objects.get(value.args[0]) if value.op == ops.STORE else None
            if value.op == ops.CALL:
                changed.update({s: v for s, v in stores.items() if v.home.dominates(block)})
            elif variable is not None and variable.name and variable.type.is_scalar:
                if not variable.is_address_taken and not variable.type.qualifiers & ty.VOLATILE:
                    stores.setdefault(value.args[0], value)
    return changed


def _is_read_first(slot: Value, start: Block) -> bool:
    pending, seen = [start], {start}
    while pending and len(seen) < _BLOCKS_TRIED:
        block = pending.pop()
        accesses = [value for value in block.body if value.args and value.args[0] is slot]
        if accesses and accesses[0].op == ops.LOAD:
            return True
        if not accesses:
            pending += [each for each in block.successors if each not in seen]
            seen.update(block.successors)
    return False
