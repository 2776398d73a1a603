"""The range of an integer where a block is reached, from how it was computed and from the branches
that led there. It is worked out when asked for, with bounded effort.

A call to a small function of the unit is followed into it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.analysis.branch_facts import Fact, fact_of_edge
from ourocc.flow.contents import constant_loaded, earlier_value
from ourocc.flow.spans import Span, combined, converted, empty, satisfying, whole, wrapped
from ourocc.ir import ops
from ourocc.ir.addresses import is_never_null
from ourocc.ir.evaluate import evaluate_binary
from ourocc.ir.values import Block, Value

if TYPE_CHECKING:
    from ourocc.flow.study import Study

_EFFORT: Final = 80  # values looked at for one question
_FACTS_TRIED: Final = 48
_WIDEST_MERGE: Final = 12
_LARGEST_CALLEE: Final = 120  # in values
_CALL_DEPTH: Final = 3
_LARGEST_STEP: Final = 4096  # of a counter that is taken not to wrap, even where it may


def is_invertible(value: Value) -> bool:
    """Whether a range of the value gives one of its first operand."""
    op = value.op
    return op == ops.SEXT or op == ops.ZEXT or (op == ops.ADD and value.args[1].op == ops.CONST)


def subject_of(value: Value) -> Value:
    while is_invertible(value):
        value = value.args[0]
    return value


def inverted(value: Value, allowed: Span) -> Span:
    """What the operand of an invertible value may be, if the value is `allowed`."""
    type = value.args[0].type
    if value.op == ops.ADD:
        addend = value.args[1].number
        return wrapped(type, allowed.low - addend, allowed.high - addend)
    image = converted(value.op, whole(type), value.type)
    excluded = image.meet(allowed.complement())
    if excluded.is_single():
        return converted(ops.TRUNC, excluded, type).complement()
    return converted(ops.TRUNC, image.meet(allowed), type)


def span_of_cases(switch: Value, target: Block) -> Span:
    """A span that holds every value that goes to the target."""
    type, successors = switch.args[0].type, switch.home.successors
    if target is successors[0] or len(switch.cases) > 16 * _WIDEST_MERGE:
        return whole(type)
    span = empty(type)
    for case in switch.cases:
        if successors[case.successor] is target:
            span = span.join(Span(type, case.low, case.high))
    return span


@final
class Ranges:
    def __init__(self, study: Study, arguments: list[Span | None], depth: i64) -> None:
        self.study = study
        self.arguments = arguments  # of the call that is being followed
        self.depth = depth
        self.chosen: dict[Value, Value] = {}  # what phis are taken to be, along some path
        self.prunes = True  # the ways into a phi that cannot be taken
        self.open_phis: list[Value] = []
        self.effort: i64 = 0

    def at(self, value: Value, block: Block) -> Span:
        """Of a scalar integer."""
        self.effort = _EFFORT
        return self.find(value, block)

    def roughly_at(self, value: Value, block: Block) -> Span:
        """Much quicker, but it may be wider: for the questions that are asked of everything."""
        self.effort, self.prunes = _EFFORT // 4, False
        span = self.find(value, block)
        self.prunes = True
        return span

    def may_take(self, source: Block, target: Block) -> bool:
        self.effort = _EFFORT
        return self.allows(source, target)

    def may_arrive(self, source: Block, merge: Block) -> bool:
        self.effort = _EFFORT
        return self.may_come(source, merge)

    def find(self, value: Value, block: Block) -> Span:
        if value.op == ops.CONST:
            return Span(value.type, value.number, value.number)
        self.effort -= 1
        if self.effort < 0:
            return whole(value.type)
        span = self.computed(value, block)
        if not span.is_single() and self.study.is_tested(value):
            fact = self.study.nearest_fact(block)
            tried: i64 = 0
            while fact is not None and tried < _FACTS_TRIED:
                span = self.narrowed(span, value, fact)
                fact = fact.older
                tried += 1
        return span

    def narrowed(self, span: Span, value: Value, fact: Fact) -> Span:
        if fact.op == ops.SWITCH:
            side, allowed = fact.left, span
            if subject_of(side) is value:
                allowed = span_of_cases(fact.right, fact.block)
        elif subject_of(fact.left) is value:
            side, allowed = fact.left, satisfying(fact.op, self.compared(fact.right, fact))
        elif subject_of(fact.right) is value:
            side = fact.right
            allowed = satisfying(ops.mirrored(fact.op), self.compared(fact.left, fact))
        else:
            return span
        while side is not value and is_invertible(side):
            side, allowed = side.args[0], inverted(side, allowed)
        return span.meet(allowed) if side is value else span

    def compared(self, value: Value, fact: Fact) -> Span:
        """The other side of a fact, as it was known before that."""
        return self.find(value, fact.block.dominator or fact.block)

    def computed(self, value: Value, block: Block) -> Span:
        op, type, args = value.op, value.type, value.args
        if op == ops.PHI:
            chosen = self.chosen.get(value) if self.chosen else None
            return self.merged(value) if chosen is None else self.find(chosen, block)
        if op == ops.LOAD:
            return self.loaded(value, block)
        if op == ops.PARAM:
            given = self.arguments[value.number] if value.number < len(self.arguments) else None
            return given if given is not None and given.type is type else whole(type)
        if op == ops.CALL:
            return self.returned(value, block)
        if op == ops.SLOT or op == ops.GLOBAL or op == ops.OFFSET or op == ops.ALLOCA:
            is_object = op == ops.ALLOCA or is_never_null(value)
            return Span(type, 1, type.mask) if is_object else whole(type)
        if op == ops.SELECT:
            test = self.find(args[0], block)
            first = empty(type) if test.is_zero() else self.find(args[1], block)
            return first.join(self.find(args[2], block)) if test.holds(0) else first
        if op == ops.IS_CONSTANT:  # taken as it is without inlining
            is_known = int(args[0].type.is_integer and self.find(args[0], block).is_single())
            return Span(type, is_known, is_known)
        if value.has(ops.COMPARISON):
            left, right = self.find(args[0], block), self.find(args[1], block)
            may_hold = not left.meet(satisfying(op, right)).is_empty()
            may_fail = not left.meet(satisfying(ops.negated(op), right)).is_empty()
            return Span(type, int(not may_fail), int(may_hold))
        if value.has(ops.TEST):
            return Span(type, 0, 1)
        if value.has(ops.RESIZE):
            return converted(op, self.find(args[0], block), type)
        if value.has(ops.BIT_COUNT):
            return Span(type, 0, int(type.bits))
        if op == ops.NEG or op == ops.NOT:
            span, bias = self.find(args[0], block), int(op == ops.NOT)
            return wrapped(type, -span.high - bias, -span.low - bias)
        if value.has(ops.INTEGER_ARITHMETIC) and len(args) == 2:
            left, right = self.find(args[0], block), self.find(args[1], block)
            if left.is_single() and right.is_single():
                number = evaluate_binary(op, type, left.low, right.low)
                return whole(type) if number is None else wrapped(type, number, number)
            return combined(op, left, right, value.flags & ops.NO_SIGNED_WRAP != 0)
        return whole(type)

    def loaded(self, load: Value, block: Block) -> Span:
        earlier = earlier_value(self.study, load)
        if earlier is not load:
            return self.find(earlier, block)
        number = constant_loaded(load)
        return whole(load.type) if number is None else wrapped(load.type, number, number)

    def merged(self, phi: Value) -> Span:
        type, home = phi.type, phi.home
        if phi in self.open_phis or len(phi.args) > _WIDEST_MERGE:
            return whole(type)
        self.open_phis.append(phi)
        span, rises, falls = empty(type), False, False
        for index, argument in enumerate(phi.args):
            source = home.predecessors[index]
            step = _step(argument, phi)
            if step:
                rises, falls = rises or step > 0, falls or step < 0
            elif argument is not phi and (not self.prunes or self.may_come(source, home)):
                span = span.join(self.on_edge(argument, source, home))
                if span.is_whole():
                    break
        self.open_phis.pop()
        if span.is_empty() or not (rises or falls):
            return span
        low, high = span.signed()
        return Span(type, type.smallest if falls else low, type.largest if rises else high)

    def on_edge(self, value: Value, source: Block, target: Block) -> Span:
        span = self.find(value, source)
        if value.op != ops.CONST and source.terminator.op == ops.BRANCH:
            fact = fact_of_edge(source, target, self.study.leaves)
            if fact is not None:
                fact.block = source
                return self.narrowed(span, value, fact)
        return span

    def may_come(self, source: Block, merge: Block) -> bool:
        """Whether the last few branches on the way allow it."""
        target = merge
        for _ in range(3):
            if source.order < merge.order and not self.allows(source, target):
                return False
            if source is merge.dominator or len(source.predecessors) != 1:
                break
            source, target = source.predecessors[0], source
        return True

    def allows(self, source: Block, target: Block) -> bool:
        terminator = source.terminator
        if terminator.op == ops.BRANCH:
            span = self.find(terminator.args[0], source)
            return not span.is_zero() if target is source.successors[0] else span.holds(0)
        if terminator.op == ops.SWITCH:
            span = self.find(terminator.args[0], source)
            if target is not source.successors[0]:
                return not span.meet(span_of_cases(terminator, target)).is_empty()
            return has_default(terminator, span)
        return True

    def returned(self, call: Value, block: Block) -> Span:
        type = call.type
        if self.study.unit.library_name(call) == "strlen" and len(call.args) == 2:
            from ourocc.flow.strings import string_at

            unit, effort, string = self.study.unit, self.effort, None
            if effort > _EFFORT // 2 and not unit.is_measuring:
                unit.is_measuring = True
                string = string_at(self.study, call.args[1], call, None)
                unit.is_measuring = False
                self.effort = effort - _EFFORT // 2
            if string is not None and string.most >= 0:
                return wrapped(type, string.least, string.most)
            return Span(type, 0, type.largest - 2)
        callee = self.study.unit.callee_of(call)
        if callee is None or callee.value_count > _LARGEST_CALLEE or self.depth >= _CALL_DEPTH:
            return whole(type)
        arguments = [self.find(a, block) if a.type.is_integer else None for a in call.args[1:]]
        inner = Ranges(self.study.unit.study_of(callee), arguments, self.depth + 1)
        inner.effort = self.effort
        span = empty(type)
        for exit in callee.blocks:
            result = exit.terminator
            if result.op == ops.RETURN and not span.is_whole():
                if not result.args or result.args[0].type is not type:
                    return whole(type)
                if len(exit.predecessors) != 1 or inner.may_come(exit.predecessors[0], exit):
                    span = span.join(inner.find(result.args[0], exit))
        self.effort = min(inner.effort + _EFFORT // 4, self.effort)
        return span


def has_default(switch: Value, subject: Span) -> bool:
    """Whether some value of the subject goes to the first successor."""
    low, high = subject.signed()
    for case in switch.cases:
        if case.successor and case.low <= low <= case.high:
            low = case.high + 1
    return low <= high


def _step(value: Value, phi: Value) -> int:
    """What a counter is moved by, or 0."""
    if value.op != ops.ADD or value.args[0] is not phi or value.args[1].op != ops.CONST:
        return 0
    step = value.args[1].number
    is_modest = abs(step) <= _LARGEST_STEP and phi.type.bits >= 32
    return step if value.flags & ops.NO_SIGNED_WRAP or is_modest else 0
