"""Loop vectorisation: does a counted loop's trips several at a time, and leaves it the rest.

    for (i = 0; i < n; i++) a[i] += b[i]    ->    for (; i + 4 <= n; i += 4) a[i:4] += b[i:4]; ...

Each lane does just what its trip would have, so results do not change. trip.py says why that holds
of branches, dependences.py of memory, reductions.py of sums, and lanes.py of narrow lanes. The
vector loop is built in blocks that nothing reaches, and is put to use only if it costs less.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.cache import require
from ourocc.analysis.frequencies import is_measured
from ourocc.analysis.hotness import is_cold
from ourocc.base.floats import format_of
from ourocc.codegen.legalise.vector.forms import NoForm
from ourocc.ir import analyses, ops
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.details import LIKELY, UNLIKELY
from ourocc.ir.types import I32
from ourocc.ir.values import Function, Loop, Value
from ourocc.opt.context import Context
from ourocc.opt.loops.counted import CountedLoop, is_simple_loop
from ourocc.opt.vector.expressions import sharing
from ourocc.opt.vector.plan import Plan
from ourocc.opt.vector.rounds import Round, advanced
from ourocc.opt.vector.shapes import Shape, Trials
from ourocc.opt.vector.trip import obstacle_in
from ourocc.opt.vector.twin import call_outlined, has_avx2, twin_options

_MOST_BLOCKS: Final = 16
_LONGEST_BODY: Final = 160  # three times that at -O3, as is the next
_MOST_CHECKS: Final = 6  # for overlap, at run time
_FEWEST_TRIPS: Final = 4.0
_MOSTLY: Final = [7, 1]


def vectorise_loops(function: Function, context: Context) -> bool:
    if not context.settings.vectorises or not context.target.vector_width:
        return False
    changed = tried = False
    if function.symbol.entry_count > 0:
        require(function, analyses.FREQUENCIES)
    # In the order that they run: what is built for one may use the results of those before it.
    loops = [loop for loop in reversed(function.loops) if loop.height == 1]
    for blocks, reason in [(loop.blocks, _obstacle(function, loop, context)) for loop in loops]:
        position = blocks[-1].terminator.position
        if not reason:
            tried = True
            try:
                width = _Vectoriser(
                    CountedLoop(function, blocks, function.module.pointer is not I32), context
                ).run()
                context.remark("optimized", position, f"loop vectorized using {width} byte vectors")
                changed = True
            except NoForm as refusal:
                reason = str(refusal)
        if reason:
            context.remark("missed", position, f"couldn't vectorize loop: {reason}")
    if tried:
        apply_replacements(function)
        order_blocks(function)
    return changed


def _obstacle(function: Function, loop: Loop, context: Context) -> str:
    blocks = loop.blocks
    if is_measured(function) and (is_cold(function, loop.header) or loop.trips < _FEWEST_TRIPS):
        return "the profile shows that it makes few trips"
    longest = _LONGEST_BODY * (3 if context.settings.level > 2 else 1)
    if len(blocks) > _MOST_BLOCKS or sum([len(block.body) for block in blocks]) > longest:
        return "it is too long"
    if not is_simple_loop(blocks):
        return "it has several ways out, or round"
    return obstacle_in(blocks)


@final
class _Vectoriser:
    def __init__(self, loop: CountedLoop, context: Context) -> None:
        if not loop.is_counted():
            raise NoForm("its trips cannot be counted before it starts")
        self.loop = loop
        self.context = context
        self.build = loop.build
        self.start = loop.begin_detour()
        sharing(self.build, self.start)
        self.repeats = loop.repeats()
        self.plan = Plan(loop, loop.function.module.options_of(loop.function.symbol).language)
        self.trips = self.build.with_constant(ops.ADD, self.repeats, 1)
        self.limit = self.repeats if self.plan.leaves_last else self.trips
        self.done = self.build.constant(self.trips.type, 0)
        self.carried = {
            phi: loop.initial(phi) for phi in loop.header.phis if phi not in loop.strides
        }

    def run(self) -> i64:
        """Returns the size of the vectors."""
        loop, build, plan = self.loop, self.build, self.plan
        is_bold = self.context.settings.level > 2
        if len(plan.dependences.doubts) > _MOST_CHECKS * (3 if is_bold else 1):
            raise NoForm("too many of its arrays may overlap")
        trials = Trials(plan, self.limit, self.done, self.carried)
        shapes = trials.shapes(self.context, twin_options(loop.function, self.context))
        tests = loop.is_as_assumed(self.repeats)
        tests += plan.dependences.checks(shapes[0].count, self.repeats)
        tests += [build.test(ops.FEQ, each, each) for each in plan.trip.ordered]
        is_long = build.with_constant(ops.UGE, self.limit, shapes[-1].count)
        if any([test.is_constant(0) for test in tests]):
            raise NoForm("a check that it needs would always fail")
        build.table = None
        rest = loop.function.new_block()
        for test in dict.fromkeys([is_long, *tests]):
            following = loop.function.new_block()
            build.branch(test, following, rest, _MOSTLY if test is is_long else LIKELY)
            build.enter(following)
        skips = len(rest.predecessors)
        for shape in shapes:
            self.add_loop(shape, len(shapes) > 1)
        loop.expect_few_trips()
        resumed = [
            advanced(build, plan, phi, self.done)
            if phi in loop.strides or phi in plan.steps
            else self.carried[phi]
            for phi in loop.header.phis
        ]
        if plan.leaves_last:
            build.jump(rest)
        else:
            results = {loop.update(each.phi): self.carried[each.phi] for each in plan.reductions}
            is_finished = build.test(ops.EQ, self.done, self.trips)
            build.terminate(
                ops.BRANCH, [is_finished], [loop.join_exit(self.repeats, results), rest]
            )
        for phi, value in zip(loop.header.phis, resumed, strict=True):
            arguments = [loop.initial(phi)] * skips + [value]
            phi.args[1 - loop.again] = loop.function.new_phi(rest, phi.type, arguments)
        build.enter(rest)
        loop.take_detour(self.start)
        return shapes[0].width

    def add_loop(self, shape: Shape, may_skip: bool) -> None:
        build, function, before = self.build, self.loop.function, self.carried
        trips = build.binary(ops.SUB, self.limit, self.done)
        trips = build.with_constant(ops.AND, trips, -shape.count)
        merge, condition = function.new_block(), trips if may_skip else build.constant(I32, 1)
        if shape.options is not None:
            condition = trips = build.select(has_avx2(build), trips, build.constant(trips.type, 0))
        round = Round(self.plan, shape.target, shape.width, shape.count, self.done, before)
        results = round.run(trips)
        outputs = [*results.values(), *([round.failed] if round.failed is not None else [])]
        self.done = build.binary(ops.ADD, self.done, trips)
        if shape.options is None:
            build.branch(condition, round.before, merge, _MOSTLY)
            build.enter(round.after)
        else:
            calling = function.new_block()
            build.branch(condition, calling, merge, _MOSTLY)
            build.enter(calling)
            outputs = call_outlined(
                build, [round.before, round.body, round.after], outputs, shape.options
            )
        if round.failed is not None:
            self.set_errno(outputs.pop())
        build.jump(merge)
        build.enter(merge)
        self.carried = before.copy()
        for phi, value in zip(results, outputs, strict=True):
            is_merged = len(merge.predecessors) > 1
            self.carried[phi] = (
                function.new_phi(merge, phi.type, [before[phi], value]) if is_merged else value
            )

    def set_errno(self, has_failed: Value) -> None:
        """By making the call fail once, if it would have on any trip."""
        build, call = self.build, self.plan.trip.root
        assert call is not None
        failing, onward = self.loop.function.new_block(), self.loop.function.new_block()
        build.branch(has_failed, failing, onward, UNLIKELY)
        build.enter(failing)
        build.call(
            call.args[0],
            [build.constant(call.type, format_of(call.type.bits).round(-1))],
            call.site,
        )
        build.jump(onward)
        build.enter(onward)
