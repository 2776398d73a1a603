"""Loop idiom recognition: a loop that only fills or copies memory becomes a call, and one that
only counts becomes its result.

    for (i = 0; i < n; i++) p[i] = 0    ->    memset(p, 0, n * sizeof *p)

The store must be the loop's one effect and leave no gaps. A copy is `memcpy` if its two ends lie in
different objects, `memmove` if it reads ahead of where it writes, and otherwise stays a loop.
"""

from typing import Final

from ourocc.analysis.alias import can_swap
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.dead_code import has_effect
from ourocc.ir.library import call_library, can_call_library
from ourocc.ir.symbols import LIBRARY
from ourocc.ir.types import I8, I32
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.counted import CountedLoop, is_simple_loop

_ROUTINES: Final = ("memcpy", "memmove", "memset")


def replace_loop_idioms(function: Function, context: Context) -> bool:
    chosen: list[tuple[Block, list[Value]]] = []
    for block in function.blocks:
        if block in block.successors and is_simple_loop([block]):
            effects = [value for value in block.body if has_effect(value)]
            if not effects or (
                len(effects) == 1 and _may_call_for(effects[0], function, context.settings)
            ):
                chosen.append((block, effects))
    changed = False
    if chosen:
        for block, effects in chosen:
            changed = _replace(CountedLoop(function, [block]), effects) or changed
        apply_replacements(function)
        order_blocks(function)
    return changed


def _may_call_for(store: Value, function: Function, settings: Settings) -> bool:
    """Not in the routines themselves, nor in code that was put apart from them."""
    symbol = function.symbol
    if store.op != ops.STORE or not store.access.is_plain or not settings.replaces_loops:
        return False
    is_apart = bool(symbol.section) or symbol.name.endswith(_ROUTINES)
    are_there = all([can_call_library(function.module, name) for name in _ROUTINES])
    return function.module.has_c_library and are_there and not is_apart


def _replace(loop: CountedLoop, stores: list[Value]) -> bool:
    if not loop.is_counted() or not all([value in loop.strides for value in loop.escaping()]):
        return False
    build = loop.build
    start = loop.begin_detour()
    repeats = loop.repeats()
    if stores and not _call_instead(loop, stores[0], repeats):
        return False
    unused = loop.function.new_block()
    build.terminate(ops.BRANCH, [build.constant(I32, 1)], [loop.join_exit(repeats, {}), unused])
    build.enter(unused)
    loop.take_detour(start)
    return True


def _call_instead(loop: CountedLoop, store: Value, repeats: Value) -> bool:
    build, content = loop.build, store.args[1]
    size, stride = content.type.size, loop.stride(store.args[0])
    if stride is None or abs(stride) != size:
        return False
    back = build.with_constant(ops.MUL, repeats, -size if stride < 0 else 0)
    length = build.with_constant(ops.MUL, build.with_constant(ops.ADD, repeats, 1), size)
    to = loop.first_address(store)
    if not loop.contains(content):
        name, source = "memset", _repeated_byte(loop, content)
    elif content.op == ops.LOAD and content.access.is_plain:
        name, source = _copied_from(loop, content, store, to)
        source = source and build.binary(ops.OFFSET, source, back)
    else:
        return False
    if source is not None:
        arguments = [build.binary(ops.OFFSET, to, back), source, length]
        call_library(build, name, build.pointer, arguments).args[0].symbol.traits |= LIBRARY
    return source is not None


def _repeated_byte(loop: CountedLoop, content: Value) -> Value | None:
    if content.type is I8:
        return loop.build.resize(content, I32, False)
    bits = content.number & content.type.mask
    is_repeated = content.op == ops.CONST and bits == (bits & 255) * (content.type.mask // 255)
    return loop.build.constant(I32, bits & 255) if is_repeated else None


def _copied_from(
    loop: CountedLoop, load: Value, store: Value, to: Value
) -> tuple[str, Value | None]:
    stride = loop.stride(store.args[0])
    if stride is None or loop.stride(load.args[0]) != stride:
        return "", None
    source = loop.first_address(load)
    if can_swap(store, load):
        return "memcpy", source
    # The loop moves memory faithfully only if it reads ahead of where it writes.
    lead = loop.build.binary(ops.SUB, source, to)
    return "memmove", source if lead.op == ops.CONST and lead.number * stride > 0 else None
