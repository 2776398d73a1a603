"""Defences of the stack, added to the IR: a guard value above the arrays, and probes that keep
a large allocation from stepping over the guard page.
"""

from typing import Final, final

from ourocc.base import settings as levels
from ourocc.base.settings import Settings
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.library import call_library
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import NAKED, NO_RETURN
from ourocc.ir.types import I8, VOID
from ourocc.ir.values import Function, Value

PAGE: Final = 4096
_LARGEST_IN_REGISTERS: Final = 16


def protect_stack(function: Function, target: Target, settings: Settings) -> None:
    """Comes before the ABI is lowered."""
    returns = [block for block in function.blocks if block.terminator.op == ops.RETURN]
    if not returns or function.symbol.has(NAKED) or not _is_exposed(function, settings):
        return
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


@final
class AllocationProbes(Rewriter):
    """Has `alloca` take a page at a time, and touch each.

    The stack pointer has been touched whenever it is about to move: by the prologue at first,
    and then here. It is the stack pointer that is touched, and not the new memory, since the
    outgoing arguments lie between. At least a byte is taken, so nothing live is there.
    """

    def concerns(self, value: Value) -> bool:
        return value.op == ops.ALLOCA

    def rewrite(self, value: Value) -> Value | None:
        build, function = self.build, self.function
        total = build.with_constant(ops.ADD, value.args[0], value.number)
        test, step, rest = function.new_block(), function.new_block(), function.new_block()
        build.jump(test)
        build.enter(test)
        left = function.new_phi(test, build.pointer, [total])
        build.branch(build.with_constant(ops.UGT, left, PAGE), step, rest)
        build.enter(step)
        self.take(build.constant(build.pointer, PAGE))
        left.args.append(build.with_constant(ops.SUB, left, PAGE))
        build.jump(test)
        build.enter(rest)
        end = build.offset(self.take(left), value.number - 1)
        return build.with_constant(ops.AND, end, -value.number)

    def take(self, size: Value) -> Value:
        build = self.build
        memory = build.emit(ops.ALLOCA, build.pointer, [size], 1)
        bottom = build.emit(ops.STACK_SAVE, build.pointer, [])
        build.store(bottom, 0, build.constant(I8, 0), Access(1, volatile=True))
        return memory
