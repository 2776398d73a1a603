"""With ASan, the calls that mark where a slot's lifetime begins and ends."""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.symbols import MARKS_LIFETIME
from ourocc.ir.types import VOID
from ourocc.ir.values import Value

BEGINS: Final = "__asan_unpoison_stack_memory"
ENDS: Final = "__asan_poison_stack_memory"


def mark_lifetime(build: Builder, address: Value, is_alive: bool) -> None:
    size = build.constant(build.pointer, address.slot.size)
    call_library(build, BEGINS if is_alive else ENDS, VOID, [address, size], MARKS_LIFETIME)


def marked_slot(value: Value) -> Value | None:
    is_mark = value.op == ops.CALL and value.site.traits & MARKS_LIFETIME != 0
    return value.args[1] if is_mark and value.args[1].op == ops.SLOT else None


def begins_lifetime(mark: Value) -> bool:
    return mark.args[0].symbol.name == BEGINS
