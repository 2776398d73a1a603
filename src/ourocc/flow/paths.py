"""Looks for a witness: a path through a function that is as good as sure to be possible.

Conditions on the way are compared by their shape, so two loads of one address, or two like calls,
count as one value. A branch is refused if it contradicts an earlier one, and also if it *might*:
if both depend on the same thing in a way that is not understood, or both on memory, or if it
depends on what only a caller or a callee of this unit knows. So a refusal proves nothing, and a
warning that needs a witness is silent when unsure.

A stretch of code that is sure to end at one block is crossed without looking at its branches.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import orders_memory
from ourocc.analysis.branch_facts import as_comparison
from ourocc.flow.contents import index_of
from ourocc.flow.ranges import (
    Ranges,
    has_default,
    inverted,
    is_invertible,
    span_of_cases,
    subject_of,
)
from ourocc.flow.spans import Span, satisfying, whole
from ourocc.flow.wording import spelled
from ourocc.ir import ops
from ourocc.ir import symbols as objects
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Value

if TYPE_CHECKING:
    from ourocc.flow.study import Study

_EFFORT: Final = 300  # edges tried for one witness
_STEPS_AN_EDGE: Final = 8  # of those that the function has for all its searches
_LARGEST_STRETCH: Final = 200  # in blocks
_FACTS_KEPT: Final = 32
_TESTS_TIED: Final = 4
_SHAPE_DEPTH: Final = 6
_ANY_OUTCOME: Final = ops.IF_LESS | ops.IF_EQUAL | ops.IF_GREATER

# What a condition depends on.
_MEMORY: Final = 1
_HIDDEN: Final = 2  # what cannot be seen from here


@final
class _Condition:
    """`subject` lies in `allowed`; or, without that, two values compare as in `outcomes`."""

    def __init__(self, subject: str, allowed: Span | None, outcomes: i64) -> None:
        self.subject = subject
        self.allowed = allowed
        self.outcomes = outcomes
        self.sources: set[str] = set()
        self.kinds: i64 = 0
        self.is_chosen = False  # on the path, and not before its start
        self.older: _Condition | None = None


@final
class Path:
    """How things stand at the end of a path. Extending one makes another."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.start = block
        self.chosen: dict[Value, Value] = {}  # what the phis on it took
        self.conditions: _Condition | None = None
        self.is_committed = False  # the harm is done, so each further branch guards against it
        self.guards: i64 = 0  # how many such branches might have gone the other way
        self.turn: Value | None = None  # the last branch that led to the harm
        self.turned_to: Block | None = None
        self.barrier: Block | None = None  # going round to this block again may undo the harm

    def moved_to(self, block: Block) -> Path:
        path = Path(block)
        path.chosen, path.conditions, path.barrier = self.chosen, self.conditions, self.barrier
        path.is_committed, path.guards = self.is_committed, self.guards
        path.turn, path.turned_to, path.start = self.turn, self.turned_to, self.start
        return path

    def committed(self) -> Path:
        path = self.moved_to(self.block)
        path.is_committed = True
        return path

    def explain(self, study: Study, outcome: str) -> None:
        """A note on the branch after which `outcome` is so."""
        turn = self.turn
        if turn is None:
            return
        is_first = self.turned_to is turn.home.successors[0]
        if turn.op == ops.SWITCH:
            how = "if no case of this switch matches" if is_first else "in one case of this switch"
        else:
            node = study.place_of(turn)
            name = "" if node is None else spelled(node)
            how = f"if '{name}' is " + ("nonzero" if is_first else "zero")
            if not name:
                is_test = turn.args[0].has(ops.TEST)
                words = ("true", "false") if is_test else ("nonzero", "zero")
                how = f"if this {'condition ' if is_test else ''}is {words[int(not is_first)]}"
        study.note(study.position_of(turn), f"{outcome} {how}")


@final
class Search:
    def __init__(self, study: Study, caller: tuple[Study, Value] | None = None) -> None:
        self.study = study
        self.caller = caller  # with its call, if the search is for that one alone
        self.avoided: list[Block] = []  # by `wander`
        self.ranges = Ranges(study, [], 0)
        self.effort: i64 = _EFFORT
        self.ties: dict[Block, list[set[str]]] = {}

    def start(self, block: Block) -> Path:
        """It knows of the branches above the block."""
        path, fact = Path(block), self.study.nearest_fact(block)
        for _ in range(_FACTS_KEPT):
            if fact is None:
                break
            if fact.op == ops.SWITCH:
                condition = self.membership(path, fact.left, span_of_cases(fact.right, fact.block))
            else:
                condition = self.comparison(path, fact.op, fact.left, fact.right)
            condition.older, path.conditions = path.conditions, condition
            fact = fact.older
        return path

    def travel(self, path: Path, goal: Block) -> list[Path]:
        """Some ways on to a block that the path's end dominates."""
        if self.study.steps_left < 0:
            return []
        stops: list[Block] = []
        stop: Block | None = goal
        while stop is not None and stop is not path.block:
            stops.append(stop)
            stop = stop.dominator
            self.study.steps_left -= 1
            if len(stops) > _LARGEST_STRETCH:
                return []
        paths = [] if stop is None else [path]
        while stops and paths:
            following = stops.pop()
            is_next = paths[0].block.successors == [following]  # so that its phis are known
            if not is_next and self.is_inevitable(paths[0].block, following, path.barrier):
                paths = [each.moved_to(following) for each in paths]
            else:
                paths = [way for each in paths for way in self.wander(each, following)][:3]
        return paths

    def wander(self, path: Path, goal: Block) -> list[Path]:
        """Some ways to a later block, by any forward edges."""
        found: list[Path] = []
        pending, leading = [path], self.leading_to(goal, path.block)
        while pending and len(found) < 3:
            here = pending.pop()
            for successor in here.block.successors:
                is_onward = successor.order > here.block.order and successor not in self.avoided
                if is_onward and successor in leading:
                    way = self.step(here, successor)
                    if way is not None:
                        (found if successor is goal else pending).append(way)
        return found

    def leading_to(self, goal: Block, start: Block) -> set[Block]:
        leading, pending = {goal}, [goal]
        while pending and len(leading) < _LARGEST_STRETCH:
            block = pending.pop()
            for source in block.predecessors[:_LARGEST_STRETCH]:
                if start.order < source.order < block.order and source not in leading:
                    leading.add(source)
                    pending.append(source)
        return leading

    def is_inevitable(self, start: Block, goal: Block, barrier: Block | None) -> bool:
        """Loops are taken to end."""
        pending, seen = [start], {start, goal}
        while pending:
            block = pending.pop()
            self.study.steps_left -= len(block.successors)
            if len(seen) > _LARGEST_STRETCH or self.study.steps_left < 0:
                return False
            if not block.successors or self.study.unit.stops(block):
                return False
            for successor in block.successors:
                if successor is barrier and successor is not goal:
                    return False
                if successor not in seen:
                    if not start.dominates(successor):
                        return False
                    seen.add(successor)
                    pending.append(successor)
        return True

    def step(self, path: Path, target: Block) -> Path | None:
        """Along one edge."""
        source, terminator = path.block, path.block.terminator
        self.effort -= 1
        self.study.steps_left -= _STEPS_AN_EDGE
        if self.effort < 0 or self.study.steps_left < 0 or self.may_stop(source, path):
            return None
        way = path.moved_to(target)
        self.ranges.chosen = path.chosen
        if len(source.successors) > 1:
            if terminator.op != ops.BRANCH and terminator.op != ops.SWITCH:
                return None
            if not self.ranges.may_take(source, target):
                return None
            others = [each for each in source.successors[:8] if each is not target]
            is_open = any([self.ranges.may_take(source, other) for other in others])
            if (is_open or len(source.successors) > 8) and not self.assume(way, source):
                return None
        is_back = target.order <= source.order
        if is_back:
            way.chosen = {p: v for p, v in path.chosen.items() if not target.dominates(p.home)}
        elif target.phis:
            way.chosen = dict(path.chosen)
            index = target.predecessors.index(source)
            for phi in target.phis[:_LARGEST_STRETCH]:
                way.chosen[phi] = phi.args[index]
        return way

    def may_stop(self, block: Block, path: Path) -> bool:
        """A call that reports an error may, by its arguments, be one that does not return."""
        unit = self.study.unit
        if unit.stops(block):
            return True
        if path.is_committed or path.turned_to is not block:
            return False
        for value in block.body:
            callee = unit.callee_of(value) if value.op == ops.CALL else None
            if callee is not None and len(callee.blocks) < _LARGEST_STRETCH:
                for each in callee.blocks:
                    if each.terminator.op == ops.UNREACHABLE or unit.stops(each):
                        return True
        return False

    def assume(self, way: Path, source: Block) -> bool:
        """Add the condition of the edge that the path has just taken, if that is safe."""
        terminator, is_first = source.terminator, way.block is source.successors[0]
        subject = terminator.args[0]
        if terminator.op == ops.BRANCH:
            op, left, right = as_comparison(subject, self.study.leaves)
            condition = self.comparison(way, op if is_first else ops.negated(op), left, right)
        else:
            condition = self.membership(way, subject, span_of_cases(terminator, way.block))
        allowed, outcomes = condition.allowed, condition.outcomes
        known = None if allowed is None else whole(allowed.type)
        possible: i64 = _ANY_OUTCOME
        is_tied = condition.kinds & _HIDDEN != 0
        other = way.conditions
        while other is not None:
            if other.subject == condition.subject:
                possible &= other.outcomes
                if known is not None and other.allowed is not None:
                    is_tied = is_tied or other.allowed.is_whole() or terminator.op == ops.SWITCH
                    if other.allowed.type is known.type:
                        known = known.meet(other.allowed)
                    if allowed is not None and allowed.is_single():
                        possible &= _ANY_OUTCOME if other.allowed.holds(allowed.low) else 0
            elif not other.sources.isdisjoint(condition.sources):
                is_tied = True
            elif way.is_committed and other.is_chosen and not is_tied:
                is_tied = other.kinds & condition.kinds & _MEMORY != 0
                for tie in [] if is_tied else self.ties_above(way.start):
                    is_tied = is_tied or bool(tie & other.sources and tie & condition.sources)
            other = other.older
        if possible & outcomes == 0:
            return False
        if known is not None and allowed is not None:
            if known.meet(allowed).is_empty():
                return False
            if not allowed.is_whole() and known.is_within(allowed):
                return True
            if allowed.is_whole() and not has_default(terminator, known):
                return False
        elif possible & ~outcomes == 0:
            return True
        if is_tied:
            return False
        condition.is_chosen = True
        condition.older, way.conditions = way.conditions, condition
        if way.is_committed:
            way.guards += 1
        else:
            way.turn, way.turned_to = terminator, way.block
        return True

    def ties_above(self, start: Block) -> list[set[str]]:
        """Each is what was tested together on the way to a block, as by `if (a && b) return`."""
        ties = self.ties.get(start)
        if ties is None:
            ties = self.ties[start] = []
            leading = self.leading_to(start, self.study.function.entry)
            self.study.steps_left -= len(leading)
            for block in leading:
                if block.terminator.op == ops.BRANCH and not block.dominates(start):
                    if not all([each in leading for each in block.successors]):
                        ties.append(self.tested_since(start, block))
        return ties

    def tested_since(self, start: Block, block: Block) -> set[str]:
        """By a block's branch, and by those above it that the way to `start` need not take."""
        path, gathered = Path(block), _Condition("", None, 0)
        self.shape(path, block.terminator.args[0], gathered, _SHAPE_DEPTH)
        fact = self.study.nearest_fact(block)
        for _ in range(_TESTS_TIED):
            if fact is None or fact.block.dominates(start):
                break
            self.shape(path, fact.left, gathered, _SHAPE_DEPTH)
            if fact.op != ops.SWITCH:
                self.shape(path, fact.right, gathered, _SHAPE_DEPTH)
            fact = fact.older
        return gathered.sources

    # Conditions

    def comparison(self, path: Path, op: i64, left: Value, right: Value) -> _Condition:
        left, right = _taken(path, left), _taken(path, right)
        if left.op == ops.CONST:
            op, left, right = ops.mirrored(op), right, left
        if right.op == ops.CONST:
            allowed = satisfying(op, Span(right.type, right.number, right.number))
            return self.membership(path, left, allowed)
        condition = _Condition("", None, 0)
        first = self.shape(path, left, condition, _SHAPE_DEPTH)
        second = self.shape(path, right, condition, _SHAPE_DEPTH)
        if second < first:
            op, first, second = ops.mirrored(op), second, first
        condition.subject, condition.outcomes = f"{first} ? {second}", ops.outcomes(op)
        if first == second or origin_of(left) is origin_of(right):
            condition.kinds |= _HIDDEN
        return condition

    def membership(self, path: Path, value: Value, allowed: Span) -> _Condition:
        value = _taken(path, value)
        while is_invertible(value):
            value, allowed = _taken(path, value.args[0]), inverted(value, allowed)
        if value.has(ops.COMPARISON) and allowed.holds(0) != allowed.holds(1):
            op = value.op if allowed.holds(1) else ops.negated(value.op)
            return self.comparison(path, op, value.args[0], value.args[1])
        condition = _Condition("", allowed, _ANY_OUTCOME)
        condition.subject = self.shape(path, value, condition, _SHAPE_DEPTH)
        return condition

    def shape(self, path: Path, value: Value, condition: _Condition | None, depth: i64) -> str:
        """Values of one shape are taken to be equal. Notes in `condition` what it depends on."""
        value = self.study.same(_taken(path, value))
        op = value.op
        if op == ops.CONST:
            return str(value.number)
        if value.has(ops.LEAF):
            return f"@{value.id}"
        is_opaque = op == ops.LOAD or op == ops.CALL
        if depth == 0 or not (is_opaque or value.has(ops.PURE)):
            text = f"%{value.id}"
        else:
            inner = None if is_opaque else condition
            parts = [self.shape(path, each, inner, depth - 1) for each in value.args[:4]]
            text = f"{op}.{value.number}({','.join(parts)})"
            if not is_opaque:
                return text
        if condition is not None:
            condition.sources.add(text)
            condition.kinds |= self.kind_of(path, value)
        return text

    def kind_of(self, path: Path, value: Value) -> i64:
        if value.op == ops.PARAM:
            return 0 if self.is_free(value) else _HIDDEN
        if value.op == ops.CALL:
            return _HIDDEN if self.study.unit.callee_of(value) is not None else 0
        if value.op != ops.LOAD:
            return _HIDDEN
        base = origin_of(_taken(path, value.args[0]))
        if base.op == ops.GLOBAL and base.symbol.has(objects.READ_ONLY):
            return _HIDDEN
        if self.caller is not None:  # which may have set it, or looked at it
            if base.op != ops.PARAM or not self.is_free(base) or not _is_early(*self.caller):
                return _HIDDEN
        is_own = base.op == ops.SLOT or base.op == ops.ALLOCA or self.study.is_stored_here(value)
        return _HIDDEN if is_own else _MEMORY

    def is_free(self, parameter: Value) -> bool:
        """Whether some caller may give it any value at all."""
        unit, function = self.study.unit, self.study.function
        if self.caller is not None:
            outer, call = self.caller
            subject = subject_of(call.args[parameter.number + 1])
            is_alone = [subject_of(each) for each in call.args].count(subject) == 1
            return (
                is_alone and subject.type is parameter.type and _comes_from_outside(outer, subject)
            )
        if has_unseen_callers(function.symbol):
            return True
        calls = unit.calls_to(function)
        for caller, call in calls[:8]:
            if parameter.number + 1 < len(call.args):
                study = unit.study_of(caller)
                given = call.args[parameter.number + 1]
                if _comes_from_outside(study, subject_of(given)):
                    return True
        return not calls


def _is_early(study: Study, call: Value) -> bool:
    """Whether no branch, store or other call comes before it."""
    index = index_of(call)
    if call.home is not study.function.entry or index > _LARGEST_STRETCH:
        return False
    return not any([orders_memory(each) for each in call.home.body[:index]])


def _comes_from_outside(study: Study, value: Value) -> bool:
    """And the function has not tested it."""
    if value.op == ops.CALL:
        is_outside = study.unit.callee_of(value) is None
    else:
        is_outside = value.op == ops.PARAM and has_unseen_callers(study.function.symbol)
    return is_outside and not study.is_tested(value)


def has_unseen_callers(function: objects.Symbol) -> bool:
    return function.linkage != objects.LOCAL and not function.has(objects.INLINE_ONLY)


def _taken(path: Path, value: Value) -> Value:
    while value.op == ops.PHI and value in path.chosen:
        value = path.chosen[value]
    return value


def witness(study: Study, phi: Value, harmful: set[Value], goal: Block) -> Path | None:
    """A path to `goal` on which the phi, through any others, takes one of the harmful values."""
    search = Search(study)
    for chain in _chains(phi, harmful) if study.steps_left > 0 else []:
        source, merge = chain[0]
        assert merge.dominator is not None
        paths = [search.start(merge.dominator)]
        for source, merge in chain:
            paths = _through(search, paths, source, merge)
        for path in paths:
            found = search.travel(path, goal)
            if found:
                return found[0]
        if search.effort < 0:
            break
    return None


def _through(search: Search, paths: list[Path], source: Block, merge: Block) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if source.order >= merge.order:
            path = path.moved_to(path.block)
            path.is_committed = path.is_committed and path.block is not merge
        for arrival in search.travel(path, source):
            way = search.step(arrival, merge)
            if way is not None:
                way.barrier = merge if source.order < merge.order else None
                way.is_committed = True
                found.append(way)
    return found[:3]


def _chains(last: Value, harmful: set[Value]) -> list[list[tuple[Block, Block]]]:
    """Each is the edges by which a harmful value passes from phi to phi. Short ones come first,
    and one may go once round a loop.
    """
    chains: list[list[tuple[Block, Block]]] = []
    pending: list[tuple[Value, list[tuple[Block, Block]]]] = [(last, [])]
    for phi, later in pending:
        for index, argument in enumerate(phi.args[:_LARGEST_STRETCH]):
            edge = phi.home.predecessors[index], phi.home
            if argument in harmful:
                chains.append([edge, *later])
            elif argument.op == ops.PHI and len(pending) < 40 and edge not in later:
                pending.append((argument, [edge, *later]))
    return chains[:8]


def sources_of(phi: Value) -> list[Value]:
    """Some of the values, other than phis, that reach a phi."""
    phis, found = [phi], []
    for each in phis:
        for argument in each.args[:_LARGEST_STRETCH]:
            if argument.op != ops.PHI:
                found.append(argument)
            elif len(phis) < 24 and argument not in phis:
                phis.append(argument)
    return found


def phis_reached_by(study: Study, is_harmful: set[Value]) -> set[Value]:
    """All those that one of the leaves may reach."""
    phis: list[Value] = []
    pending: list[Value] = []
    for block in study.function.blocks:
        for phi in block.phis:
            phis.append(phi)
            for argument in phi.args:
                if argument.block is None and argument in is_harmful:
                    pending.append(phi)
    users: dict[Value, list[Value]] = {}
    for phi in phis if pending else []:
        for argument in phi.args:
            if argument.op == ops.PHI:
                users.setdefault(argument, []).append(phi)
    reached: set[Value] = set()
    while pending:
        phi = pending.pop()
        if phi not in reached:
            reached.add(phi)
            pending += users.get(phi, [])
    return reached
