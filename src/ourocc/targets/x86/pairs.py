"""Operations on two words at once: atomic ones, and in 32-bit code the x87's conversions."""

from typing import Final

from ourocc.codegen.snippets import Snippet, halves_of, joined
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import SEQUENTIAL, Access
from ourocc.ir.types import F80, I32, I64, VOID
from ourocc.ir.values import Value

_IN_FRAME: Final = Access(4)
_TRUNCATING_STORE: Final = """
    fnstcw %2; movzwl %2, %0; orl $0xc00, %0; movw %w0, %3
    fldt %1; fldcw %3; fistpll %1; fldcw %2
"""


def compare_exchange(build: Builder, value: Value) -> Value:
    expected, desired = halves_of(build, value.args[1]), halves_of(build, value.args[2])
    snippet = Snippet(build)
    snippet.output("a", build.pointer, expected[0])
    snippet.output("d", build.pointer, expected[1])
    snippet.memory(value.args[0], value.access.space)
    snippet.input("b", desired[0])
    snippet.input("c", desired[1])
    return joined(build, snippet.run(f"lock cmpxchg{value.type.size}b %2"), value.type)


def load_or_store(build: Builder, access: Value) -> Value | None:
    """The x87 moves eight aligned bytes at once, and a load by it writes nothing."""
    slot = build.function.new_slot(8, 4)
    snippet = Snippet(build)
    snippet.memory(build.offset(access.args[0], access.number), access.access.space)
    snippet.memory(slot)
    if access.op == ops.LOAD:
        snippet.run("fildll %0; fistpll %1")
        return build.load(I64, slot, 0, _IN_FRAME)
    build.store(slot, 0, access.args[1], _IN_FRAME)
    snippet.run("fildll %1; fistpll %0")
    if access.access.order == SEQUENTIAL:
        build.emit(ops.FENCE, VOID, [], 0, access.access)
    return None


def convert(build: Builder, conversion: Value) -> Value:
    """Between a signed i64 and a float. No arithmetic is done, so the precision that the program
    has set the x87 to makes no difference.
    """
    slot = build.function.new_slot(12, 4)
    snippet = Snippet(build)
    if conversion.op == ops.SINT_TO_FLOAT:
        build.store(slot, 0, conversion.args[0], _IN_FRAME)
        snippet.memory(slot)
        snippet.run("fildll %0; fstpt %0")
        return build.convert(
            ops.FLOAT_CONVERT, build.load(F80, slot, 0, _IN_FRAME), conversion.type
        )
    build.store(slot, 0, build.convert(ops.FLOAT_CONVERT, conversion.args[0], F80), _IN_FRAME)
    controls = build.function.new_slot(4, 4)
    snippet.output("r", I32)
    for address in (slot, controls, build.offset(controls, 2)):
        snippet.memory(address)
    snippet.run(_TRUNCATING_STORE)
    return build.load(I64, slot, 0, _IN_FRAME)
