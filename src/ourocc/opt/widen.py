"""Widens an `int` loop counter that indexes memory, so that it is extended once, not each trip."""

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.loops import find_loops
from ourocc.ir.types import I32
from ourocc.ir.values import Function, Value


def widen_counters(function: Function, settings: Settings) -> bool:
    word = function.module.pointer
    if word is I32 or settings.for_size:
        return False
    find_loops(function)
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
    return False


def _is_step(value: Value, counter: Value) -> bool:
    is_exact_sum = value.op == ops.ADD and value.flags & ops.NO_SIGNED_WRAP != 0
    return is_exact_sum and value.args[0] is counter and value.args[1].op == ops.CONST


def _is_counter(phi: Value) -> bool:
    if phi.op != ops.PHI or phi.type is not I32 or len(phi.args) != 2:
        return False
    return _is_step(phi.args[0], phi) != _is_step(phi.args[1], phi)


def _widened(build: Builder, counter: Value) -> Value:
    """The narrow counter and its step become truncations, which cost nothing."""
    header, word = counter.home, build.pointer
    wide = build.function.new_phi(header, word, [])
    for source, value in zip(header.predecessors, counter.args, strict=True):
        build.position = value.position
        if _is_step(value, counter):
            amount = build.constant(word, value.args[1].number)
            step = build.make(ops.ADD, word, [wide, amount], 0, None)
            step.block = value.home
            value.home.body.insert(value.home.body.index(value), step)
            value.op, value.args, value.flags = ops.TRUNC, [step], 0
            wide.args.append(step)
        else:
            build.enter(source)
            wide.args.append(build.convert(ops.SEXT, value, word))
    narrow = counter.replacement = build.make(ops.TRUNC, I32, [wide], 0, None)
    narrow.block = header
    header.body.insert(0, narrow)
    return wide
