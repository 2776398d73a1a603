"""Debug values: which value each of the source's variables holds, at each place in a function.

A binding lasts until the next of that variable, down the dominator tree. Wherever paths with
different bindings meet, the block has one on entry: to a phi, or to `undef` for "unknown".
A binding is no use of its value, so it never changes the code; if a pure value dies, it stays
as a formula that a debugger can work out from its operands.
Only an edit of the graph has anything to keep up, and those in cfg.py do it with these.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK
from ourocc.ir import ops
from ourocc.ir.debug import POINT_SHIFT, Activation, Local, Point
from ourocc.ir.types import VOID, Type
from ourocc.ir.values import Block, Function, Value, resolve

DEEPEST_FORMULA: Final = 4


def new_point(
    function: Function,
    block: Block | None,
    activation: Activation,
    local: Local | None = None,
    value: Value | None = None,
) -> i64:
    """Put one last in the block. Returns what the positions of the code after it must include."""
    point = Point(len(function.points), activation, local, value)
    function.points.append(point)
    if block is not None and block.points is not None:
        block.points.append(point)
    elif block is not None:
        block.points = [point]
    return point.index << POINT_SHIFT


def activation_at(function: Function, position: i64) -> Activation:
    return function.points[position >> POINT_SHIFT].activation


def unknown(function: Function) -> Value:
    return function.module.leaves.undefined_of(VOID)


def holder(value: Value) -> Value:
    """What now has the bits that were bound. A variable may be the low part of it."""
    value = resolve(value)
    while value.op == ops.TRUNC and value.args and not value.type.is_vector:
        value = resolve(value.args[0])
    return value


def is_formula(value: Value) -> bool:
    """Whether it is no longer computed, but a debugger could work it out."""
    if value.flags & ops.REMOVED == 0 or not value.args or value.type.is_vector:
        return False
    return (
        value.has(ops.INTEGER_ARITHMETIC | ops.COMPARISON | ops.RESIZE) or value.op == ops.BITCAST
    )


def with_operands(formula: Value, args: list[Value]) -> Value:
    if all([new is resolve(old) for new, old in zip(args, formula.args, strict=True)]):
        return formula
    return new_formula(formula.op, formula.type, args)


def new_formula(op: i64, type: Type, args: list[Value]) -> Value:
    """It is in no block and takes no number, so that the code stays as it would be."""
    formula = Value(op, type, args, 0)
    formula.flags = ops.REMOVED
    return formula


def bind_on_entry(block: Block, local: Local, value: Value) -> None:
    """Unless the block has a word of its own on that variable."""
    if block.bindings is None:
        block.bindings = {}
    block.bindings.setdefault(local, value)


def all_bindings(block: Block) -> list[tuple[Local, Value]]:
    bindings = [] if block.bindings is None else list(block.bindings.items())
    for point in block.points or []:
        if point.local is not None and point.value is not None:
            bindings.append((point.local, point.value))
    return bindings


def last_bindings(block: Block) -> dict[Local, Value]:
    """For each variable that the block binds, what it holds at the end."""
    return {local: value for local, value in all_bindings(block)}


def hand_on(block: Block, to: Block) -> None:
    """For a block that stands where control would have been through `block`."""
    if block.bindings is not None or block.points is not None:
        for local, value in last_bindings(block).items():
            bind_on_entry(to, local, value)


def forget(function: Function, block: Block, to: Block) -> None:
    """Whatever `block` binds is unknown in `to`."""
    if block.bindings is not None or block.points is not None:
        for local in last_bindings(block):
            bind_on_entry(to, local, unknown(function))


def append_bindings(function: Function, source: Block, to: Block) -> None:
    """`to` goes on with the code of `source`."""
    if source.bindings is not None:
        for local, value in source.bindings.items():
            new_point(function, to, local.activation, local, value)
    if to.points is None:
        to.points = source.points
    elif source.points is not None:
        to.points += source.points
    source.bindings = source.points = None


def renew_points(function: Function, block: Block) -> None:
    """Before it joins another block, so that code that has moved between them stays a stranger."""
    points, block.points = block.points, None
    twins = copy_points(function, points, block)
    for value in [*block.body, block.terminator]:
        index = value.position >> POINT_SHIFT
        if value.position and index not in twins and not value.has(ops.PURE):
            twins[index] = new_point(function, None, function.points[index].activation)
        value.position = moved(value.position, twins)


def rebind(block: Block, copies: dict[Value, Value]) -> None:
    if block.bindings is not None:
        for local, value in block.bindings.items():
            block.bindings[local] = _among_copies(holder(value), copies, DEEPEST_FORMULA)
    for point in block.points or []:
        if point.value is not None:
            point.value = _among_copies(holder(point.value), copies, DEEPEST_FORMULA)


def _among_copies(value: Value, copies: dict[Value, Value], depth: i64) -> Value:
    """Whatever is too deep to be translated is also too deep for a debugger to be told of."""
    value = resolve(value)
    if value in copies or depth == 0 or not is_formula(value):
        return copies.get(value, value)
    return with_operands(value, [_among_copies(each, copies, depth - 1) for each in value.args])


@final
class Cursor:
    """Goes through a block's points in step with its code.

    An instruction comes after its own point and all that are before it. One that was moved here
    from another block, or down this one, simply finds the variables as they are.
    """

    def __init__(self, points: list[Point] | None) -> None:
        self.points = points or []
        self.counts = {point.index: count + 1 for count, point in enumerate(self.points)}
        self.passed: i64 = 0
        self.last: i64 = -1

    def advance(self, position: i64) -> list[Point] | None:
        """The points that are passed on the way to the instruction with this position."""
        if position == 0 or position >> POINT_SHIFT == self.last:
            return None
        self.last = position >> POINT_SHIFT
        first = self.passed
        self.passed = max(first, self.counts.get(self.last, 0))
        return self.points[first : self.passed] if self.passed > first else None

    def finish(self) -> list[Point]:
        first, self.passed = self.passed, len(self.points)
        return self.points[first:]


def share_out(body: list[Value], points: list[Point], homes: list[Block], last: Block) -> None:
    """For a block that was cut up: `homes` has the part in which each instruction began."""
    cursor = Cursor(points)
    for value, block in zip(body, homes, strict=True):
        _extend(block, cursor.advance(value.position))
    _extend(last, cursor.finish())


def _extend(block: Block, points: list[Point] | None) -> None:
    if block.points is None:
        block.points = points or None
    elif points is not None:
        block.points += points


def timeline(block: Block) -> dict[Value, dict[Local, Value]]:
    """For some of the body's instructions and the terminator, the bindings made just before."""
    cursor = Cursor(block.points)
    made: dict[Value, dict[Local, Value]] = {}
    pending: dict[Local, Value] = {}
    for value in [*block.body, block.terminator]:
        passed = cursor.finish() if value is block.terminator else cursor.advance(value.position)
        for point in passed or []:
            if point.local is not None and point.value is not None:
                pending[point.local] = point.value
        if pending:
            made[value], pending = pending, {}
    return made


def copy_points(function: Function, points: list[Point] | None, to: Block) -> dict[i64, i64]:
    """Within one function. Returns what `moved` needs; the values are the caller's to rebind."""
    return {
        point.index: new_point(function, to, point.activation, point.local, point.value)
        for point in points or []
    }


def moved(position: i64, twins: dict[i64, i64]) -> i64:
    """The position for a copy of an instruction."""
    twin = twins.get(position >> POINT_SHIFT, 0) if position and twins else 0
    return position & POSITION_MASK | twin if twin else position
