"""Load combining: finds integers put together a byte at a time, as a wide load or a byte swap.

    zext(load.i8 p) | zext(load.i8 p+1) << 8    ->    load.i16 p

The wide load reads no byte that was not read already, nothing writes memory between the first
narrow load and it, and the target allows it at any address.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import orders_memory
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.details import UNALIGNED
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import I16, I32, integer_of_size
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context

_DEPTH: Final = 12


def combine_bytes(function: Function, context: Context) -> bool:
    combiner = _Combiner(function, context.target)
    return combiner.run() and combiner.has_combined


@final
class Byte:
    """Byte `index` of a value; or, for a load, of the memory at its address."""

    def __init__(self, source: Value, index: int) -> None:
        self.source = source
        self.index = index


def bytes_of(value: Value, depth: i64 = _DEPTH) -> list[Byte | None]:
    """Where each byte comes from; None for one that is zero."""
    op, size = value.op, value.type.size
    nothing: list[Byte | None] = [None] * size
    if depth and op == ops.ZEXT:
        return (bytes_of(value.args[0], depth - 1) + nothing)[:size]
    if depth and op == ops.TRUNC:
        return bytes_of(value.args[0], depth - 1)[:size]
    if depth and op == ops.BSWAP:
        return bytes_of(value.args[0], depth - 1)[::-1]
    if depth and (op == ops.OR or op == ops.ADD or op == ops.XOR):
        pairs = list(
            zip(
                bytes_of(value.args[0], depth - 1),
                bytes_of(value.args[1], depth - 1),
                strict=True,
            )
        )
        if all([a is None or b is None for a, b in pairs]):
            return [a or b for a, b in pairs]
    elif depth and (value.has(ops.TAKES_COUNT) or op == ops.AND) and value.args[1].op == ops.CONST:
        number = value.args[1].number
        if op == ops.AND:
            masks = (number & value.type.mask).to_bytes(size, "little")
            if not masks.translate(None, b"\0\xff"):
                inner = bytes_of(value.args[0], depth - 1)
                return [byte if mask else None for byte, mask in zip(inner, masks, strict=True)]
        elif number % 8 == 0 and 0 < number < 8 * size:
            inner = bytes_of(value.args[0], depth - 1)
            if op == ops.ASHR:
                signs = [Byte(value, index) for index in range(size - number // 8, size)]
                return [*inner[number // 8 :], *signs]
            if op == ops.LSHR:
                return (inner + nothing)[number // 8 :][:size]
            return ((inner if op == ops.ROTL else nothing) + inner)[size - number // 8 :][:size]
    start = value.number if op == ops.LOAD else 0
    return [Byte(value, start + index) for index in range(size)]


def _keeps_two_bytes(value: Value) -> bool:
    return value.op == ops.AND and value.args[1].is_constant(0xFFFF) and value.type is I32


@final
class _Combiner(Rewriter):
    def __init__(self, function: Function, target: Target) -> None:
        super().__init__(function)
        self.target = target
        self.has_combined = False

    def concerns(self, value: Value) -> bool:
        if value.type is I16 if value.op == ops.TRUNC else _keeps_two_bytes(value):
            return value.args[0].op == ops.OR  # C swaps a short as an int
        if value.op != ops.OR and value.op != ops.ADD:
            return False
        for argument in value.args:
            if argument.op == ops.SHL or argument.op == ops.LSHR:
                count = argument.args[1]
                if count.op == ops.CONST and count.number % 8 == 0:
                    return value.type.is_integer and value.type.size <= self.build.pointer.size
        return value.op == ops.OR and value.args[0].op == ops.OR and value.type.is_integer

    def rewrite(self, value: Value) -> Value | None:
        found = bytes_of(value)
        known = [byte for byte in found if byte is not None]
        count = len(known)
        if count not in (2, 4, 8) or None in found[:count] or known[0].source is value:
            return value
        indices = [byte.index for byte in known]
        first = min(indices)
        is_swapped = indices[0] != first
        if (indices[::-1] if is_swapped else indices) != list(range(first, first + count)):
            return value
        whole = self.whole(known, first)
        if whole is None:
            return value
        self.has_combined = True
        whole = self.build.unary(ops.BSWAP, whole) if is_swapped else whole
        return self.build.resize(whole, value.type, False)

    def whole(self, known: list[Byte], first: int) -> Value | None:
        source, type = known[0].source, integer_of_size(len(known))
        loads = {byte.source for byte in known}
        if len(loads) == 1:
            start = source.number if source.op == ops.LOAD else 0
            return self.build.resize(source, type, False) if first == start else None
        if self.target.needs_alignment:
            return None
        if any([load.op != ops.LOAD or not load.access.is_plain for load in loads]):
            return None
        if any([load.args[0] is not source.args[0] for load in loads]):
            return None
        # Memory must not have changed since the first of them.
        for earlier in self.build.block.body[:-64:-1]:
            loads.discard(earlier)
            if not loads:
                return self.build.load(type, source.args[0], first, UNALIGNED)
            if orders_memory(earlier):
                break
        return None
