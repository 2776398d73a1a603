"""Induction variables: the values that a loop moves by the same amount on every trip.

That holds modulo a value's width. It is exact if it also never wraps as a signed number on a trip
that uses it, so that extending it keeps the stride.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.types import I32
from ourocc.ir.values import Block, Value

OPAQUE: Final = 1000  # the depth of what is not a plain polynomial


def step_of(phi: Value) -> Value | None:
    """The sum, of itself and a constant, that a loop's phi takes on every way round."""
    loop = phi.home.loop
    if phi.op != ops.PHI or loop is None or loop.header is not phi.block:
        return None
    ways = zip(loop.header.predecessors, phi.args, strict=True)
    steps = {value for source, value in ways if loop.contains(source)}
    step = steps.pop()
    return step if is_step(step, phi) and not steps else None


def is_step(value: Value, phi: Value) -> bool:
    """Whether it is the phi, moved by a constant."""
    is_sum = value.op == ops.ADD or value.op == ops.OFFSET
    return is_sum and value.args[0] is phi and value.args[1].op == ops.CONST


@final
class Recurrence:
    def __init__(self, stride: int | None, moves: bool, is_exact: bool, depth: i64) -> None:
        self.stride = stride  # None if it is not a constant, though the loop never changes it
        self.moves = moves  # it depends on a counter
        self.is_exact = is_exact
        self.depth = depth  # of the sums, products and extensions between it and the counters


_INVARIANT: Final = Recurrence(0, False, True, 0)


@final
class Induction:
    """Of one loop. `steps` has the header's counters; `rising` is one that never wraps unsigned.

    If it `assumes`, it takes extensions of `int`s to keep their strides, and lists those that
    might not.
    """

    def __init__(
        self,
        blocks: list[Block],
        steps: dict[Value, Value],
        rising: Value | None,
        assumes: bool = False,
    ) -> None:
        self.blocks = set(blocks)
        self.rising = rising
        self.assumes = assumes
        self.assumed: list[Value] = []
        self.recurrences: dict[Value, Recurrence] = {}
        for phi, step in steps.items():
            is_exact = step.flags & ops.NO_SIGNED_WRAP != 0
            depth = 0 if step.op == ops.ADD else OPAQUE
            self.recurrences[phi] = Recurrence(step.args[1].number, True, is_exact, depth)
        for block in blocks:
            for value in block.body:
                if value.type.is_integer and value.has(ops.PURE) and value.args:
                    self.derive(value)

    def of(self, value: Value) -> Recurrence | None:
        return self.recurrences.get(value) if value.block in self.blocks else _INVARIANT

    def derive(self, value: Value) -> None:
        op, first, last = value.op, value.args[0], value.args[-1]
        left, right = self.of(first), self.of(last)
        if left is None or right is None:
            return
        stride, depth = left.stride, max(left.depth, right.depth) + 1
        is_exact = left.is_exact and right.is_exact and value.flags & ops.NO_SIGNED_WRAP != 0
        if op == ops.ADD or op == ops.OFFSET or op == ops.SUB:
            if stride is not None and right.stride is not None:
                stride = stride - right.stride if op == ops.SUB else stride + right.stride
            else:
                stride = None
        elif op == ops.MUL and not (left.moves and right.moves):
            stride = stride * last.number if stride is not None and last.op == ops.CONST else None
        elif op == ops.SHL and last.op == ops.CONST and 0 <= last.number < value.type.bits - 1:
            stride = None if stride is None else stride << last.number
        elif (op == ops.SEXT and left.is_exact) or (op == ops.ZEXT and first is self.rising):
            is_exact = True
        elif (op == ops.SEXT or op == ops.ZEXT) and self.assumes and stride and first.type is I32:
            is_exact = False
            self.assumed.append(value)
        elif op != ops.TRUNC:
            return
        if stride is not None and value.type.wrap(stride) != stride:
            stride, is_exact = value.type.wrap(stride), False
        depth = OPAQUE if op in (ops.OFFSET, ops.TRUNC, ops.ZEXT) else depth
        self.recurrences[value] = Recurrence(stride, left.moves or right.moves, is_exact, depth)
