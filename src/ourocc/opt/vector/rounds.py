"""The body of a vector loop: one round, which does several of a loop's trips."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.codegen.legalise.vector import reshaping
from ourocc.codegen.legalise.vector.forms import Forms, NoForm
from ourocc.codegen.legalise.vector.lanes import on_scalars
from ourocc.codegen.target import Target
from ourocc.ir import ops, shuffles
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.types import I32, VOID, Type, integer_of_size
from ourocc.ir.values import Block, Value
from ourocc.opt.vector.costs import STEP, cost_of
from ourocc.opt.vector.dependences import Stream
from ourocc.opt.vector.expressions import sharing
from ourocc.opt.vector.interleaving import interleaved, separated
from ourocc.opt.vector.lanes import Lanes
from ourocc.opt.vector.plan import Plan
from ourocc.opt.vector.reductions import Reduction, identity
from ourocc.opt.vector.trip import Place

_MOST_TOTALS: Final = 4  # vectors that one reduction keeps


@final
class Round(Lanes):
    """It begins after `done` trips, when the phis that have no stride are as `carried` says.

    Nothing that it builds is reached until the caller leads to `before`, and on from `after`.
    """

    def __init__(
        self,
        plan: Plan,
        target: Target,
        width: i64,
        count: i64,
        done: Value,
        carried: dict[Value, Value],
    ) -> None:
        function = plan.loop.function
        self.before, self.body, self.after = [function.new_block() for _ in range(3)]
        self.build = sharing(Builder(function), self.body)
        self.build.position = plan.loop.build.position
        super().__init__(Forms(self.build, target), plan.expressions.ranges, width, count)
        self.plan = plan
        self.loop = plan.loop
        self.done = done
        self.carried = carried
        self.positions: dict[int, Value] = {}
        self.scalars: dict[tuple[Value, int], Value] = {}
        self.loaded: dict[tuple[Value, int, Type], Value] = {}
        self.pending: set[Value] = set()
        self.stores: list[Value] = []
        self.totals: dict[Reduction, list[Value]] = {}
        self.failed: Value | None = None  # afterwards: nonzero if errno is to be set
        self.cost = 0

    def run(self, trips: Value) -> dict[Value, Value]:
        """Do so many, which is a multiple of the count. Returns what the phis then are."""
        plan, build = self.plan, self.build
        for reduction in plan.reductions:
            self.totals[reduction] = self.gather(reduction)
        for place in plan.trip.stores:
            self.store(place)
        masks = [
            each for test in plan.trip.failures for each in self.plain_mask(test, plan.largest)
        ]
        failures = self.accumulate(ops.OR, masks, 1)
        lasts = {
            phi: self.extracted(plan.trip.of(self.loop.update(phi)), self.count - 1)
            for phi in plan.recurrences
        }
        stride = next(iter(self.positions), 1)
        end = build.with_constant(ops.MUL, build.binary(ops.ADD, self.done, trips), stride)
        goes_on = build.test(ops.NE, self.position(stride).args[1], end)
        built, self.body.body = self.body.body, []
        build.branch(goes_on, self.body, self.after)
        build.enter(self.before)
        build.jump(self.body)
        self.body.predecessors.reverse()
        self.schedule(
            set(built),
            [*self.stores, *[phi.args[1] for phi in self.body.phis], goes_on],
            list(lasts.values()),
        )
        sharing(build, self.after)
        for reduction, totals in self.totals.items():
            lasts[reduction.phi] = self.finish(reduction, totals)
        self.failed = reshaping.reduce(self.forms, ops.OR, failures[0]) if failures else None
        return lasts

    def schedule(self, built: set[Value], roots: list[Value], later: list[Value]) -> None:
        """Depth first, so that few vectors are live, but with the stores after all the loads."""
        roots = [each for root in self.stores for each in root.args] + roots[len(self.stores) :]
        counters = [phi.args[1] for phi in self.body.phis if not phi.type.is_vector]
        for root in [each for each in roots if each not in counters and each is not roots[-1]]:
            self.place(root, built, self.body)
        for root in later:
            for argument in root.args:
                self.place(argument, built, self.body)
        for root in [*self.stores, *counters, roots[-1]]:
            self.place(root, built, self.body)
        for phi in self.body.phis:
            self.place(phi.args[0], built, self.body)
        for root in later:
            self.place(root, built, self.after)
        self.cost = sum([cost_of(value) for value in self.body.body]) - STEP

    def place(self, value: Value, built: set[Value], block: Block) -> None:
        """What no round changes goes before the loop: the first round would have done it."""
        if value in built:
            built.remove(value)
            for argument in value.args:
                self.place(argument, built, block)
            is_moving = any(
                [each.block is self.body or each.block is self.after for each in value.args]
            )
            value.block = block if is_moving or value.type is VOID else self.before
            value.home.body.append(value)

    def phi(self, initial: Value) -> Value:
        return self.loop.function.new_phi(self.body, initial.type, [initial])

    # What expressions are made of

    def is_uniform(self, value: Value) -> bool:
        return value.block is not self.plan.expressions.block and not self.loop.contains(value)

    def is_given(self, value: Value) -> bool:
        return value.block is not self.plan.expressions.block or value.op == ops.LOAD

    def given_size(self, value: Value) -> i64:
        is_any = self.is_uniform(value) or value in self.loop.strides or value in self.plan.steps
        return 0 if is_any and value.type.is_integer else value.type.size

    def given(self, value: Value, size: i64) -> list[Value]:
        if self.is_uniform(value):
            return self.spread(value, size)
        if value.op == ops.LOAD:
            return self.load(self.plan.places[value])
        if value in self.loop.strides or value in self.plan.steps:
            return self.counter(value, size)
        if value not in self.plan.recurrences or value in self.pending:
            raise NoForm("it uses a result that it is still gathering")
        self.pending.add(value)
        return self.delayed(value)

    def step_of(self, counter: Value) -> Value:
        return self.plan.steps.get(counter) or self.build.constant(
            counter.type, self.loop.strides[counter]
        )

    def start_of(self, counter: Value) -> Value:
        return advanced(self.build, self.plan, counter, self.done)

    def counter(self, value: Value, size: i64) -> list[Value]:
        f, build, lane = self.forms, self.build, integer_of_size(size)
        type, step = self.type_for(lane), build.resize(self.step_of(value), lane, False)
        multiples = [build.with_constant(ops.MUL, step, index) for index in range(int(type.lanes))]
        if step.op == ops.CONST:
            bits = [
                lane.unsigned(each.number) << index * int(lane.bits)
                for index, each in enumerate(multiples)
            ]
            ramp = build.constant(type, sum(bits))
        else:
            ramp = self.assembled(multiples[: self.count])[0]
        phi = self.phi(f.binary(ops.ADD, self.spread(self.start_of(value), size)[0], ramp))
        firsts = [index * type.lanes for index in range(self.length_for(size))] + [self.count]
        steps = [
            self.spread(build.with_constant(ops.MUL, step, first), size)[0] for first in firsts
        ]
        vectors = [f.binary(ops.ADD, phi, each) for each in steps]
        phi.args.append(vectors.pop())
        return vectors

    def delayed(self, phi: Value) -> list[Value]:
        """Each lane has what the lane before it gives the phi."""
        size = phi.type.size
        vectors = self.of(self.plan.trip.of(self.loop.update(phi)), size)
        length = int(vectors[0].type.size)
        if size * self.count < length:
            raise NoForm("it carries a small value from trip to trip")
        earlier = self.phi(self.spread(self.carried[phi], size)[0])
        earlier.args.append(vectors[-1])
        picks = list(range(length - size, 2 * length - size))
        return [
            self.forms.shuffle(a, b, picks)
            for a, b in zip([earlier, *vectors], vectors, strict=False)
        ]

    def scalar(self, value: Value, index: int) -> Value:
        """What it is on that trip of the round."""
        build = self.build
        if self.is_uniform(value):
            return value
        if (value, index) in self.scalars:
            return self.scalars[value, index]
        if value in self.loop.strides or value in self.plan.steps:
            op = ops.OFFSET if is_pointer(self.plan, value) else ops.ADD
            if index:
                result = build.binary(op, self.scalar(value, index - 1), self.step_of(value))
            else:
                result = self.scalars[value, 0] = self.phi(self.start_of(value))
                result.args.append(self.scalar(value, self.count))
        elif value.op == ops.LOAD and self.plan.places[value].guard is None:
            result = self.scalar_load(self.plan.places[value], index)
        elif value.has(ops.INTEGER_ARITHMETIC | ops.RESIZE) and not value.has(ops.MAY_TRAP):
            result = build.compute(
                value.op, value.type, [self.scalar(a, index) for a in value.args]
            )
        else:
            result = self.extracted(value, index)
        self.scalars[value, index] = result
        return result

    # Memory

    def position(self, stride: int) -> Value:
        """How far memory with this stride has moved."""
        if stride not in self.positions:
            build = self.build
            phi = self.positions[stride] = self.phi(build.with_constant(ops.MUL, self.done, stride))
            phi.args.append(build.with_constant(ops.ADD, phi, stride * self.count))
        return self.positions[stride]

    def address(self, stream: Stream) -> Value:
        if stream.stride == 0:
            return stream.base
        return self.build.binary(ops.OFFSET, stream.base, self.position(stream.stride))

    def read(self, type: Type, address: Value, offset: int) -> Value:
        key = (address, offset, type)
        if key not in self.loaded:
            self.loaded[key] = self.build.load(type, address, offset, UNALIGNED)
        return self.loaded[key]

    def write(self, address: Value, offset: int, value: Value) -> None:
        self.build.store(address, offset, value, UNALIGNED)
        self.stores.append(self.body.body[-1])

    def scalar_load(self, place: Place, index: int) -> Value:
        stream = self.plan.dependences.streams.get(place)
        if stream is None:
            return self.read(place.type, self.scalar(place.address, index), place.displacement)
        return self.read(
            place.type, self.address(stream), stream.offsets[place] + index * stream.stride
        )

    def is_short(self, place: Place) -> bool:
        return place.type.size * self.count < BLOCK

    def masks_for(self, place: Place, guard: Value) -> list[Value]:
        masks = self.plain_mask(guard, place.type.size)
        if (
            self.plan.members(place) != 1
            or self.is_short(place)
            or not self.forms.target.can_mask(masks[0].type)
        ):
            raise NoForm(
                "it accesses memory only on some trips, and the target has no mask for that"
            )
        return masks

    def load(self, place: Place) -> list[Value]:
        f, members, type = self.forms, self.plan.members(place), self.type_for(place.type)
        stream, length = self.plan.dependences.streams.get(place), self.length_for(place.type.size)
        masks = [] if place.guard is None else self.masks_for(place, place.guard)
        if stream is not None and stream.stride == 0:
            return self.spread(self.scalar_load(place, 0), place.type.size)
        if stream is None or members == 0 or (members != 1 and self.is_short(place)):
            return self.assembled(
                [self.scalar_load(place, index) for index in range(int(self.count))]
            )
        address, offset = self.address(stream), stream.offsets[place]
        if masks:
            return [
                self.build.emit(ops.MASKED_LOAD, type, [address, mask], offset + index * type.size)
                for index, mask in enumerate(masks)
            ]
        if self.is_short(place):
            return [
                self.as_vector(self.read(self.short_type(place.type.size), address, offset), type)
            ]
        if members == 1:
            return [self.read(type, address, offset + index * type.size) for index in range(length)]
        start = offset if members < 0 else self.plan.window(place)
        vectors = [self.read_blocks(type, address, each) for each in self.blocks_of(place, start)]
        if members < 0:
            return [f.shuffle(each, each, shuffles.reversing(place.type.size)) for each in vectors]
        return separated(f, vectors, members)[(offset - start) // place.type.size][:length]

    def blocks_of(self, place: Place, start: int) -> list[list[int]]:
        """For each vector of a group, or of a run that goes backwards: its blocks' offsets."""
        members, size = self.plan.members(place), int(self.type_for(place.type).size)
        start += place.type.size - BLOCK if members < 0 else 0
        return [
            [
                start + (part * size + half) * members + member * BLOCK
                for half in range(0, size, BLOCK)
            ]
            for part in range(self.length_for(place.type.size))
            for member in range(abs(members))
        ]

    def read_blocks(self, type: Type, address: Value, offsets: list[int]) -> Value:
        blocks = [
            self.read(self.forms.type_of(type.lane, BLOCK), address, each) for each in offsets
        ]
        return self.forms.join(blocks[0], blocks[1]) if blocks[1:] else blocks[0]

    def store(self, place: Place) -> None:
        f, plan, size = self.forms, self.plan, place.type.size
        stream, members = plan.dependences.streams[place], plan.members(place)
        address, offset, vectors = (
            self.address(stream),
            stream.offsets[place],
            self.of(place.value, size),
        )
        group = self.group_of(place) if members > 1 else [place]
        if place.guard is not None:
            for index, mask in enumerate(self.masks_for(place, place.guard)):
                at = offset + index * mask.type.size
                self.stores.append(
                    self.build.emit(ops.MASKED_STORE, VOID, [address, mask, vectors[index]], at)
                )
        elif members == 0 or not group or (members != 1 and self.is_short(place)):
            for index in range(int(self.count)):
                self.write(
                    address, offset + index * stream.stride, self.extracted(place.value, index)
                )
        elif members == 1:
            if self.is_short(place):
                vectors = [self.as_short(vectors[0], self.short_type(size))]
            for index, vector in enumerate(vectors):
                self.write(address, offset + index * vector.type.size, vector)
        elif place is group[0]:
            if members < 0:
                vectors = [f.shuffle(each, each, shuffles.reversing(size)) for each in vectors]
            else:
                type = vectors[0].type
                vectors = interleaved(
                    f, [[f.cast(v, type) for v in self.of(p.value, size)] for p in group]
                )
            for vector, offsets in zip(vectors, self.blocks_of(place, offset), strict=True):
                for half, at in enumerate(offsets):
                    self.write(address, at, f.part(vector, half * BLOCK))

    def group_of(self, store: Place) -> list[Place]:
        """The stores that with it leave no gap, in order; or none."""
        plan, size = self.plan, store.type.size
        stream, start = plan.dependences.streams[store], plan.window(store)
        peers = {
            at: each
            for each, at in stream.offsets.items()
            if each.type.size == size and each.guard is None
        }
        offsets = range(start, start + stream.stride, size)
        return [peers[at] for at in offsets] if all([at in peers for at in offsets]) else []

    # Reductions

    def gather(self, reduction: Reduction) -> list[Value]:
        """Returns its totals, as they are at the end of a round."""
        op, size = reduction.op, reduction.phi.type.size
        if size * self.count < BLOCK:
            raise NoForm("it has too few bytes for a vector")
        terms = [
            self.summed(term) if op == ops.ADD else self.of(term, size) for term in reduction.terms
        ]
        return self.accumulate(
            op, [vector for each in terms for vector in each], max([len(each) for each in terms])
        )

    def accumulate(self, op: i64, vectors: list[Value], most: int) -> list[Value]:
        f, totals = self.forms, []
        for type in dict.fromkeys([each.type for each in vectors]):
            alike = [each for each in vectors if each.type is type]
            count = min(most, len(alike), _MOST_TOTALS)
            for first in range(count):
                phi = total = self.phi(f.constant(type, identity(op, type.lane)))
                for vector in alike[first::count]:
                    total = f.binary(op, total, vector)
                phi.args.append(total)
                totals.append(total)
        return totals

    def summed(self, term: Value) -> list[Value]:
        """Vectors of the term's lanes, whose sum is that of the term."""
        f, ranges, size = self.forms, self.ranges, term.type.size
        if self.is_given(term) or ranges.least_size([term]) >= size and term.op != ops.MUL:
            return self.of(term, size)
        if (
            term.op == ops.MUL
            and size == 4
            and ranges.all_fit(term.args, 2, True)
            and self.floor(term) <= 2
        ):
            halves = f.type_of(integer_of_size(2), BLOCK)
            if f.has(ops.DOT, halves, f.type_of(I32, BLOCK)) and self.count >= 8:
                pairs = zip(self.of(term.args[0], 2), self.of(term.args[1], 2), strict=True)
                return [f.make(ops.DOT, f.as_lanes(a, 4).type, [a, b]) for a, b in pairs]
        own = max(self.floor(term), ranges.least_size([term]))
        is_signed = ranges.of(term)[0] < 0
        if own >= size or (own == 4 and f.target.shuffles_halves):
            return self.of(term, size)
        vectors = self.of(term, own)
        if own * self.count < BLOCK:
            used = f.build.constant(vectors[0].type, (1 << 8 * int(own * self.count)) - 1)
            vectors = [f.binary(ops.AND, vectors[0], used)]
        words = f.as_lanes(vectors[0], 8).type
        if not is_signed and f.has(ops.USUM, vectors[0].type, words):
            return [f.as_lanes(f.make(ops.USUM, words, [each]), size) for each in vectors]
        type = f.as_lanes(vectors[0], size).type
        return [f.make(ops.SSUM if is_signed else ops.USUM, type, [each]) for each in vectors]

    def finish(self, reduction: Reduction, totals: list[Value]) -> Value:
        f, op, result = self.forms, reduction.op, self.carried[reduction.phi]
        for type in dict.fromkeys([each.type for each in totals]):
            alike = [each for each in totals if each.type is type]
            total = alike[0]
            for other in alike[1:]:
                total = f.binary(op, total, other)
            result = on_scalars(
                self.build, op, result.type, [result, reshaping.reduce(f, op, total)]
            )
        return result


def is_pointer(plan: Plan, counter: Value) -> bool:
    return (plan.loop.update(counter) if counter.op == ops.PHI else counter).op == ops.OFFSET


def advanced(build: Builder, plan: Plan, counter: Value, trips: Value) -> Value:
    """What it is after so many trips."""
    loop = plan.loop
    step = plan.steps.get(counter) or build.constant(counter.type, loop.strides[counter])
    distance = build.binary(ops.MUL, build.resize(trips, counter.type, False), step)
    return build.binary(
        ops.OFFSET if is_pointer(plan, counter) else ops.ADD, loop.first(counter), distance
    )
