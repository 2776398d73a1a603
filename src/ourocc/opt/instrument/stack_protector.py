"""Stack protection: puts a guard value above a function's arrays, and checks it on each return.

    body; return    ->    slot = guard; body; if (slot != guard) __stack_chk_fail(); return

Nothing else can reach the slot, so a program that overflows no array behaves as before.
"""

from typing import Final

from ourocc.base import settings as levels
from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.library import call_library
from ourocc.ir.symbols import NAKED, NO_RETURN
from ourocc.ir.types import VOID
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context

_LARGEST_IN_REGISTERS: Final = 16


def protect_stack(function: Function, context: Context) -> bool:
    target, settings = context.target, context.settings
    if not settings.stack_protector:
        return False
    returns = [block for block in function.blocks if block.terminator.op == ops.RETURN]
    if not returns or function.symbol.has(NAKED) or not _is_exposed(function, settings):
        return False
    build = Builder(function)
    word = target.word
    guard = function.new_slot(word.size, word.size)
    guard.slot.is_guard = True
    in_frame = Access(word.size, volatile=True)
    entry = function.entry
    count = len(entry.body)
    build.position = function.symbol.position
    build.store(guard, 0, target.load_stack_guard(build, settings), in_frame)
    entry.body = entry.body[count:] + entry.body[:count]
    smashed = function.new_block()
    for block in returns:
        leaving = block.terminator
        build.enter(block)
        build.position = leaving.position
        found = build.load(word, guard, 0, in_frame)
        intact = function.new_block()
        build.branch(
            build.test(ops.EQ, found, target.load_stack_guard(build, settings)), intact, smashed
        )
        intact.terminator, leaving.block = leaving, intact
    build.enter(smashed)
    call_library(build, "__stack_chk_fail", VOID, [], NO_RETURN)
    build.unreachable()
    return True


def _is_exposed(function: Function, settings: Settings) -> bool:
    level = settings.stack_protector
    if level == levels.PROTECT_ALL or level <= levels.PROTECT_MARKED:
        return level == levels.PROTECT_ALL  # which is what a mark asks for
    is_strong = level == levels.PROTECT_STRONG
    for address in function.slots:
        slot = address.slot
        if slot.buffer_size >= settings.smallest_buffer:
            return True
        if is_strong and slot.holds_array:
            return True
    is_exposable = is_strong and bool(function.slots)
    for block in function.blocks:
        for value in [*block.phis, *block.body, block.terminator]:
            if value.op == ops.ALLOCA:
                return True
            if is_exposable and any([origin_of(each).op == ops.SLOT for each in _pointers(value)]):
                return True
    return False


def _pointers(user: Value) -> list[Value]:
    """The arguments through which, if they are addresses, anything at all might be written.

    An aggregate that is passed or returned by value is only named by its address.
    """
    op, args = user.op, user.args
    if op == ops.OFFSET:
        return [] if args[1].op == ops.CONST else args
    if op == ops.STORE:
        return args[1:]
    if op != ops.CALL:
        is_access = op == ops.LOAD or op == ops.COPY or op == ops.FILL or op == ops.RETURN
        return [] if is_access or ops.is_comparison(op) else args
    signature = user.site.signature
    shapes = [signature.result] * signature.result.is_aggregate + signature.parameters
    by_value = [shape.is_aggregate for shape in shapes] + [False]  # and any static chain
    if signature.result.is_aggregate and signature.result.size > _LARGEST_IN_REGISTERS:
        by_value[0] = False  # the callee writes it
    return [each for index, each in enumerate(args[1:]) if not by_value[index]]
