"""Chooses a loop's vector loops: the size of their vectors, and the trips in a round.

Each candidate is built, where nothing reaches it, and its instructions are counted.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.function_options import FunctionOptions
from ourocc.codegen.legalise.vector.forms import NoForm
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.values import Value
from ourocc.opt.context import Context
from ourocc.opt.vector.costs import STEP
from ourocc.opt.vector.plan import Plan
from ourocc.opt.vector.rounds import Round

_MOST_VECTORS: Final = 4  # for one value
_LONGEST_UNROLLED: Final = 20 * STEP  # twice that at -O3, and twice as many times
_LONGEST_ROUND: Final = 72 * STEP  # at -O2, unless it leaves the original loop nothing
_MOST_LEFT_OVER: Final = 16  # trips, before a second loop is worth having for them
_LEAST_FOR_TWIN: Final = 256  # bytes


@final
class Shape:
    def __init__(self, target: Target, width: i64, count: i64, cost: int) -> None:
        self.target = target
        self.width = width
        self.count = count
        self.cost = cost
        self.options: FunctionOptions | None = None  # if it is a twin


@final
class Trials:
    """For `limit` trips."""

    def __init__(self, plan: Plan, limit: Value, done: Value, carried: dict[Value, Value]) -> None:
        self.plan = plan
        self.limit = limit
        self.done = done
        self.carried = carried
        self.refusal = NoForm("it has too few trips")
        most = plan.dependences.most_trips
        if most < 2:
            raise NoForm("each trip needs what the one before has stored")
        if limit.op == ops.CONST:
            most = min(most, limit.type.unsigned(limit.number))
        self.most = 1 << most.bit_length() >> 1

    def shapes(self, context: Context, twin: FunctionOptions | None) -> list[Shape]:
        """In the order that they run."""
        target, plan = context.target, self.plan
        first: Shape | None = None
        is_exact = all([each.phi.type.is_integer for each in plan.reductions])
        if twin is not None and is_exact and self.most * plan.largest >= _LEAST_FOR_TWIN:
            first = self.tried(context.targets.of(twin.settings), 2 * BLOCK)
        if first is not None:
            first.options = twin
        elif target.vector_width > BLOCK and self.most * plan.largest > BLOCK:
            first = self.tried(target, target.vector_width)
        narrow = self.tried(target, BLOCK)
        first = first or narrow
        if first is None:
            raise self.refusal
        is_whole = self.limit.op == ops.CONST and not plan.dependences.doubts
        if context.settings.level < 3 and first.cost > _LONGEST_ROUND * (2 if is_whole else 1):
            raise NoForm("its vector loop would be long, which takes -O3")
        shapes = [self.unrolled(first, 2 if context.settings.level > 2 else 1)]
        count = shapes[0].count
        if narrow is not None and narrow.count < count:
            left = self.limit.number % count if self.limit.op == ops.CONST else count - 1
            is_worthwhile = left >= _MOST_LEFT_OVER or left >= 3 * narrow.count
            shapes += [narrow] if is_worthwhile or first.options is not None else []
        return shapes

    def tried(self, target: Target, width: i64) -> Shape | None:
        plan = self.plan
        count = min(width // plan.smallest, _MOST_VECTORS * width // plan.largest, self.most)
        if count < 2:
            return None
        trial = Round(plan, target, width, count, self.done, self.carried)
        try:
            trial.run(self.limit)
        except NoForm as refusal:
            self.refusal = refusal
            return None
        self.refusal = NoForm("vectors would cost more")
        return (
            Shape(target, width, count, trial.cost)
            if 5 * trial.cost <= 4 * plan.cost * count
            else None
        )

    def unrolled(self, shape: Shape, boldness: int) -> Shape:
        count, cost = shape.count, shape.cost
        for _ in range(boldness):
            if 2 * cost <= boldness * _LONGEST_UNROLLED and 2 * count <= self.most:
                count, cost = 2 * count, 2 * cost
        result = Shape(shape.target, shape.width, count, cost)
        result.options = shape.options
        return result
