"""Whether a round of several trips may make all its loads first, and then its stores.

That is wrong only if a load would have seen a store of the same round, or if two stores meet and
change places. Where addresses leave that open, it is checked before the loop.
"""

from typing import final

from ourocc.analysis.alias import can_swap, never_feeds
from ourocc.codegen.legalise.vector.forms import NoForm
from ourocc.ir import ops
from ourocc.ir.addresses import split_address
from ourocc.ir.values import Value
from ourocc.opt.vector.trip import Place, Trip


@final
class Stream:
    """Memory that moves by a constant on each trip: the places that start from one pointer."""

    def __init__(self, base: Value, stride: int) -> None:
        self.base = base
        self.stride = stride
        self.offsets: dict[Place, int] = {}

    def extent(self) -> tuple[int, int]:
        ends = [offset + place.type.size for place, offset in self.offsets.items()]
        return min(self.offsets.values()), max(ends)


@final
class Dependences:
    def __init__(self, trip: Trip) -> None:
        self.trip = trip
        self.streams: dict[Place, Stream] = {}
        self.most_trips = 1 << 30  # in a round
        # Pairs of streams that may meet; the first is written. For those that move alike: the
        # least and the greatest lead of that one at which they may on one trip, or on the next.
        self.doubts: dict[tuple[Stream, Stream], tuple[int, int]] = {}
        loop, found = trip.loop, {}
        for place in trip.loads + trip.stores:
            stride = (
                loop.stride(place.address)
                if place.address.block is not trip.expressions.block
                else None
            )
            if stride is not None:
                base, offset = split_address(loop.first(place.address))
                key = (base, stride, place.accesses[0].op)
                if key not in found:
                    found[key] = Stream(base, stride)
                self.streams[place] = found[key]
                found[key].offsets[place] = offset + place.displacement
        for index, store in enumerate(trip.stores):
            if store not in self.streams or abs(self.streams[store].stride) < store.type.size:
                raise NoForm("a store does not move steadily")
            for other in trip.loads + trip.stores[:index]:
                self.compare(store, other)
        if trip.root is not None and any([self.may_be_errno(load) for load in trip.loads]):
            raise NoForm("it may read errno, which it also sets")

    def may_be_errno(self, load: Place) -> bool:
        """That is set only after the last round. It is in no array."""
        stream = self.streams.get(load)
        return load.type.is_integer and (stream is None or stream.stride == 0)

    def compare(self, store: Place, other: Place) -> None:
        pairs = [(a, b) for a in store.accesses for b in other.accesses]
        is_load = other.accesses[0].op == ops.LOAD
        if all([never_feeds(a, b) if is_load else can_swap(a, b) for a, b in pairs]):
            return
        if other not in self.streams:
            raise NoForm("a load that does not move steadily may read what a store writes")
        ours, theirs = self.streams[store], self.streams[other]
        stride, lead = ours.stride, ours.offsets[store] - theirs.offsets[other]
        is_fed = not is_load or any([self.trip.precedes(a, b) for a, b in pairs])
        if stride != theirs.stride:
            if store.guard is not None or other.guard is not None:
                raise NoForm("a conditional access may meet one with another stride")
            self.doubts[ours, theirs] = (0, 0)
        elif ours.base is theirs.base:
            # They meet if the other comes so many trips after the store.
            nearest, span = lead // stride, other.type.size // abs(stride) + 1
            for later in range(nearest - span, nearest + span + 1):
                if -store.type.size < lead - later * stride < other.type.size:
                    if later > 0 or (later == 0 and is_fed) or not is_load:
                        self.most_trips = min(self.most_trips, abs(later))
        else:
            nearest = 0 if is_fed else stride
            low = max(nearest, 0) - store.type.size - lead
            high = min(nearest, 0) + other.type.size - lead
            old = self.doubts.get((ours, theirs), (low, high))
            self.doubts[ours, theirs] = (min(low, old[0]), max(high, old[1]))

    def checks(self, count: int, repeats: Value) -> list[Value]:
        """What must be true for rounds of up to `count` trips."""
        build, tests = self.trip.loop.build, []
        for (ours, theirs), (low, high) in self.doubts.items():
            if ours.stride == theirs.stride:
                is_load = next(iter(theirs.offsets)).accesses[0].op == ops.LOAD
                reach = ours.stride * (count - 1)
                reaches = [0, reach] if is_load else [-reach, reach]
                low, high = low + min(reaches), high + max(reaches)
                lead = build.with_constant(
                    ops.SUB, build.binary(ops.SUB, ours.base, theirs.base), low + 1
                )
                tests.append(build.with_constant(ops.UGE, lead, high - low - 1))
            else:
                (a, b), (c, d) = self.bounds(ours, repeats), self.bounds(theirs, repeats)
                tests.append(
                    build.binary(ops.OR, build.test(ops.ULE, b, c), build.test(ops.ULE, d, a))
                )
        return tests

    def bounds(self, stream: Stream, repeats: Value) -> tuple[Value, Value]:
        build, (start, end) = self.trip.loop.build, stream.extent()
        last = build.binary(
            ops.ADD, stream.base, build.with_constant(ops.MUL, repeats, stream.stride)
        )
        low, high = (stream.base, last) if stream.stride >= 0 else (last, stream.base)
        return build.with_constant(ops.ADD, low, start), build.with_constant(ops.ADD, high, end)
