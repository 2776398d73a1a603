"""What a loop does, sorted by how vectors can do it. NoForm says why they cannot."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.base.language import Language
from ourocc.codegen.legalise.vector.forms import NoForm
from ourocc.ir import ops
from ourocc.ir.values import Value
from ourocc.opt.loops.counted import CountedLoop
from ourocc.opt.vector.costs import scalar_cost
from ourocc.opt.vector.dependences import Dependences
from ourocc.opt.vector.expressions import Expressions
from ourocc.opt.vector.reductions import Reduction
from ourocc.opt.vector.trip import Place, Trip

_MOST_MEMBERS: Final = 8


@final
class Plan:
    def __init__(self, loop: CountedLoop, language: Language) -> None:
        self.loop = loop
        self.expressions = Expressions(loop.function)
        trip = self.trip = Trip(loop, self.expressions, language)
        self.dependences = Dependences(trip)
        self.places = {place.value: place for place in trip.loads}
        self.steps: dict[Value, Value] = {}  # the phis that move by what is no constant
        self.reductions: list[Reduction] = []
        self.recurrences: list[Value] = []  # the phis that hold something from the trip before
        for phi in loop.header.phis:
            if phi not in loop.strides:
                self.sort_phi(phi, language)
        # Some values are had only from a last trip that the original loop makes.
        results = [loop.update(each.phi) for each in self.reductions]
        self.leaves_last = not all([v in loop.strides or v in results for v in loop.escaping()])
        self.leaves_last |= any([self.has_gap(place) for place in trip.loads])
        self.cost = scalar_cost(loop)
        moving = [place for place, stream in self.dependences.streams.items() if stream.stride]
        sizes = [place.type.size for place in moving] or [
            each.phi.type.size for each in self.reductions
        ]
        if not sizes or not (trip.stores or self.reductions):
            raise NoForm("it neither stores nor gathers anything")
        floats = [v.type.size for v in self.expressions.block.body if v.type.is_float]
        self.smallest: i64 = min(sizes + floats)
        self.largest: i64 = max(sizes + floats)
        self.smallest_float: i64 = min(floats, default=16)

    def sort_phi(self, phi: Value, language: Language) -> None:
        loop, update = self.loop, self.loop.update(phi)
        is_sum = (update.op == ops.ADD or update.op == ops.OFFSET) and phi in update.args
        step = update.args[update.args[0] is phi] if is_sum else phi
        if is_sum and not loop.contains(step) and (update.op == ops.ADD or update.args[0] is phi):
            self.steps[phi] = step
            return
        reduction = Reduction(phi, self.trip.of(update), self.expressions)
        if reduction.op and not reduction.is_allowed(language):
            raise NoForm("its floats would be gathered in another order, which needs -ffast-math")
        if reduction.op:
            self.reductions.append(reduction)
        elif self.trip.of(update) in reduction.dependent:
            raise NoForm("each trip needs the result of the one before")
        else:
            self.recurrences.append(phi)

    def members(self, place: Place) -> int:
        """How many of its type each trip moves on by, if vectors can follow that; else 0."""
        stream = self.dependences.streams.get(place)
        if stream is None or stream.stride % place.type.size:
            return 0
        count = stream.stride // place.type.size
        is_group = 1 < count <= _MOST_MEMBERS and place.guard is None
        is_group = is_group and (stream.offsets[place] - stream.extent()[0]) % place.type.size == 0
        return count if is_group or abs(count) == 1 else 0

    def window(self, place: Place) -> int:
        """The offset of the first of the members that it is among."""
        stream = self.dependences.streams[place]
        offset = stream.offsets[place]
        return offset - (offset - stream.extent()[0]) % stream.stride

    def has_gap(self, load: Place) -> bool:
        """Whether a round reads beyond all that its last trip does, though not beyond the next."""
        if self.members(load) <= 1:
            return False
        stream = self.dependences.streams[load]
        return self.window(load) + stream.stride > stream.extent()[1]
