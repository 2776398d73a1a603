"""-Winfinite-recursion: a function that calls itself on every path."""

from __future__ import annotations

from ourocc.flow.study import Study
from ourocc.ir import ops
from ourocc.ir.calls import callee_of
from ourocc.ir.symbols import INLINE_ONLY, NO_RETURN, WEAK
from ourocc.ir.values import Value


def check_recursion(study: Study) -> None:
    function = study.function
    symbol = function.symbol
    if symbol.has(INLINE_ONLY | NO_RETURN) or symbol.linkage == WEAK:
        return
    calls: list[Value] = []
    pending, seen = [function.entry], {function.entry}
    while pending:
        block = pending.pop()
        own = [each for each in block.body if each.op == ops.CALL and callee_of(each) is symbol]
        if any([_jumps_out(each) for each in block.body]):
            return
        if own:
            calls.append(own[0])
        elif block.terminator.op == ops.RETURN or not (block.successors or _aborts(block.body)):
            return
        else:
            pending += [each for each in block.successors if each not in seen]
            seen.update(block.successors)
    position, message = study.notes.definition.symbol.position, "infinite recursion detected"
    if calls and study.warn("infinite-recursion", function.entry, position, message):
        for call in sorted(calls, key=lambda each: each.id)[:4]:
            study.note(call.position, "recursive call")


def _jumps_out(value: Value) -> bool:
    callee = callee_of(value) if value.op == ops.CALL else None
    return callee is not None and callee.name.endswith("longjmp")


def _aborts(body: list[Value]) -> bool:
    """That is no way for a recursion to end, whereas `exit` is."""
    callee = callee_of(body[-1]) if body and body[-1].op == ops.CALL else None
    return callee is not None and callee.name in ("abort", "__assert_fail")
