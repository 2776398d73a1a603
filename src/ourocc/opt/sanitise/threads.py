"""The thread sanitiser: tells libtsan of each access, and has it do the atomic ones.

    x = load p    ->    __tsan_read4(p); x = load p

No other thread can reach a slot that does not escape, or write to a constant.
"""

from __future__ import annotations

from typing import Final, final

from ourocc.base import sanitisers as san
from ourocc.ir import details, ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.library import call_library
from ourocc.ir.symbols import NAKED, UNSANITISED
from ourocc.ir.types import I32
from ourocc.ir.values import Block, Function, Value, datum_of
from ourocc.opt.context import Context
from ourocc.opt.sanitise.instrumenter import Instrumenter
from ourocc.opt.sanitise.touches import Touch, touches_of

_USUAL_SIZES: Final = (1, 2, 4, 8, 16)
# A failed exchange writes nothing, and so releases nothing.
_ON_FAILURE: Final = {details.RELEASE: details.RELAXED, details.ACQUIRE_RELEASE: details.ACQUIRE}


def check_threads(function: Function, context: Context) -> bool:
    settings = context.settings
    if not settings.sanitisers & san.THREAD or function.symbol.has(NAKED | UNSANITISED):
        return False
    return _Watcher(function, settings.sanitised_parts).run()


def _is_atomic(value: Value) -> bool:
    if value.op == ops.FENCE:
        return not value.flags & ops.SIGNAL_ONLY
    if not value.has(ops.SCALAR_ACCESS | ops.ATOMIC_UPDATE):
        return False
    return value.access.order != details.NOT_ATOMIC and value.access.space == details.GENERIC_SPACE


def _may_race(touch: Touch) -> bool:
    origin = origin_of(touch.pointer)
    is_private = origin.op == ops.SLOT and not origin.slot.escapes
    return touch.size > 0 and not is_private and not touch.is_of_constant()


@final
class _Watcher(Instrumenter):
    def __init__(self, function: Function, parts: int) -> None:
        super().__init__(function)
        self.sets_volatiles_apart = parts & san.VOLATILES_APART != 0
        values = [value for block in function.blocks for value in [*block.body, block.terminator]]
        may_be_in_report = any(
            [v.op == ops.CALL or _is_atomic(v) or self.shared(v) for v in values]
        )
        self.tells_of_entry = may_be_in_report and parts & san.ENTRIES != 0
        self.watch_beginning(function.entry)
        self.watch_returns()

    def shared(self, value: Value) -> list[Touch]:
        return [touch for touch in touches_of(value, self.function) if _may_race(touch)]

    def begin(self, block: Block) -> None:
        if self.tells_of_entry:
            caller = self.build.emit(ops.RETURN_ADDRESS, self.build.pointer, [])
            self.call("__tsan_func_entry", [caller])

    def precede(self, value: Value) -> None:
        for touch in [] if _is_atomic(value) else self.shared(value):
            address, kind = touch.address(self.build), "write" if touch.writes else "read"
            if touch.size not in _USUAL_SIZES or touch.alignment < min(touch.size, 8):
                self.call(f"__tsan_{kind}_range", [address, self.word(touch.size)])
            elif self.sets_volatiles_apart and value.has(ops.TRANSFER) and value.access.volatile:
                self.call(f"__tsan_volatile_{kind}{touch.size}", [address])
            else:
                self.call(f"__tsan_{kind}{touch.size}", [address])
        if value.op == ops.RETURN and self.tells_of_entry:
            self.call("__tsan_func_exit", [])

    def replace(self, value: Value) -> Value | None:
        if not _is_atomic(value):
            return value
        build, op, order = self.build, value.op, value.access.order
        orders = [build.constant(I32, order - 1)]
        if op == ops.FENCE:
            self.call("__tsan_atomic_thread_fence", orders)
            return None
        name = ops.NAMES[op]
        if op == ops.FETCH_AND_MODIFY:
            name = "fetch_" + ("nand" if value.number == ops.NOT else ops.NAMES[value.number])
        elif op == ops.COMPARE_EXCHANGE:
            name += "_val"
            orders.append(build.constant(I32, _ON_FAILURE.get(order, order) - 1))
        arguments = [touches_of(value, self.function)[0].address(build), *value.args[1:], *orders]
        name = f"__tsan_atomic{datum_of(value).type.bits}_{name}"
        result = call_library(build, name, value.type, arguments)
        return None if op == ops.STORE else result
