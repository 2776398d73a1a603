"""Removes what nothing with an effect depends on, and counts the uses of the rest."""

from typing import Final

from mypy_extensions import i64

from ourocc.ir import analyses, ops
from ourocc.ir.calls import call_has
from ourocc.ir.symbols import NO_RETURN, READS_NOTHING, RETURNS_TWICE, WRITES_NOTHING
from ourocc.ir.values import Function, Value, resolve

_ROOT: Final = 1 << 40  # in `uses` while marking: it is live whatever its count


def has_effect(value: Value) -> bool:
    """Whether it must run even if its result is not used."""
    op = value.op
    if op == ops.LOAD:
        return value.access.volatile or value.access.order != 0
    if op == ops.CALL:
        return (
            not call_has(value, READS_NOTHING | WRITES_NOTHING)
            or call_has(value, NO_RETURN | RETURNS_TWICE)
            or value.site.writes_result
        )
    if op == ops.ASM:
        statement = value.assembly
        writes_memory = any([each.is_output and each.in_memory for each in statement.operands])
        return statement.is_volatile or writes_memory or "memory" in statement.clobbers
    return op != ops.STACK_SAVE and value.has(ops.HAS_EFFECT)


def is_function_of_arguments(call: Value) -> bool:
    """Whether a call, like a pure operation, may be shared with an equal one or moved."""
    if call.op != ops.CALL or call.site.placement is not None or has_effect(call):
        return False
    takes_memory = any([shape.is_aggregate for shape in call.site.signature.parameters])
    return call_has(call, READS_NOTHING) and not takes_memory


def remove_dead_code(function: Function) -> None:
    """Replacements are applied on the way, and slots that nothing refers to go too."""
    pending: list[Value] = []
    for value in function.parameters:
        value.uses = 0
    for value in function.slots:
        value.uses = _ROOT if value.slot.is_kept else 0
    for block in function.blocks:
        for value in block.phis:
            value.uses = 0
        for value in block.body:
            value.uses = 0
            if not value.has(ops.PURE) and value.replacement is None and has_effect(value):
                value.uses = _ROOT
                pending.append(value)
        block.terminator.uses = _ROOT
        pending.append(block.terminator)
    while pending:
        args = pending.pop().args
        for index in range(len(args)):
            argument = args[index]
            if argument.replacement is not None:
                argument = args[index] = resolve(argument)
            argument.uses += 1
            if argument.uses == 1 and argument.args:
                pending.append(argument)
    for block in function.blocks:
        _keep_used(block.phis)
        _keep_used(block.body)
    _keep_used(function.slots)
    function.known = function.known & analyses.GRAPH | analyses.USES


def _keep_used(values: list[Value]) -> None:
    kept: i64 = 0
    has_gap = False
    for value in values:
        if value.uses:
            value.uses &= _ROOT - 1
            if has_gap:
                values[kept] = value
            kept += 1
        else:
            value.flags |= ops.REMOVED
            has_gap = True
    if has_gap:
        del values[kept:]
