"""Induction variable widening: extends once, not on each trip, an `int` counter that is an index.

    i = phi.i32(a, i + 1); p[sext i]    ->    w = phi.i64(sext a, w + 1); p[w]

The step is marked as never wrapping, so extending and adding may go in either order.
"""

from ourocc.analysis.induction import step_of
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.types import I32
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context


def widen_counters(function: Function, context: Context) -> bool:
    word = function.module.pointer
    if word is I32:
        return False
    extensions: dict[Value, list[Value]] = {}
    for block in function.blocks:
        for value in block.body if block.loop is not None else []:
            if value.op == ops.SEXT and value.type is word and _is_counter(value.args[0]):
                extensions.setdefault(value.args[0], []).append(value)
    build = Builder(function)
    for counter, users in extensions.items():
        wide = _widened(build, counter)
        for user in users:
            user.replacement = wide
    if extensions:
        apply_replacements(function)
    return bool(extensions)


def _is_counter(phi: Value) -> bool:
    step = step_of(phi) if phi.op == ops.PHI and phi.type is I32 else None
    return step is not None and step.flags & ops.NO_SIGNED_WRAP != 0


def _widened(build: Builder, counter: Value) -> Value:
    """The narrow counter and its step become truncations, which cost nothing."""
    header, word = counter.home, build.pointer
    wide = build.function.new_phi(header, word, [])
    old_step = step_of(counter)
    assert old_step is not None
    build.position = old_step.position
    step = build.make(ops.ADD, word, [wide, build.constant(word, old_step.args[1].number)], 0, None)
    step.block, step.flags = old_step.home, ops.NO_SIGNED_WRAP
    step.home.body.insert(step.home.body.index(old_step), step)
    old_step.op, old_step.args = ops.TRUNC, [step]
    for source, value in zip(header.predecessors, counter.args, strict=True):
        build.enter(source)
        wide.args.append(step if value is old_step else build.convert(ops.SEXT, value, word))
    build.position = 0  # the step's would make a debugger take it for done
    narrow = counter.replacement = build.make(ops.TRUNC, I32, [wide], 0, None)
    narrow.block, narrow.flags = header, ops.NO_SIGNED_WRAP
    header.body.insert(0, narrow)
    return wide
