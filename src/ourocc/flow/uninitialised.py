"""-Wuninitialized and -Wmaybe-uninitialized.

In SSA form a variable that was never set is `undef`, and one that may not have been is a phi that
`undef` reaches. unset_memory.py brings what is in memory to the same form.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.flow.contents import index_of
from ourocc.flow.notes import Sighting
from ourocc.flow.paths import Path, Search, phis_reached_by, sources_of, witness
from ourocc.flow.study import Study
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Value, resolve
from ourocc.tree.nodes import Name, Symbol
from ourocc.tree.queries import without_conversions

_ATTEMPTS: Final = 6  # searches for each variable
_LOOK_AHEAD: Final = 60


@final
class Reporter:
    """Says at most one thing of each variable."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.undefined = set(study.leaves.undefined)
        self.attempts: dict[object, int] = {}

    def is_done_with(self, key: object) -> bool:
        return self.attempts.get(key, 0) >= _ATTEMPTS

    def path_to(self, key: object, phi: Value, block: Block) -> Path | None:
        self.attempts[key] = self.attempts.get(key, 0) + 1
        path = witness(self.study, phi, self.undefined, block)
        if path is not None and path.guards:
            # "It is only read when it is set" is a fair contract, and with one constant harmless.
            values = {each for each in sources_of(phi) if each.op != ops.UNDEF}
            if len(values) == 1 and values.pop().has(ops.LEAF):
                return None
        return path

    def report(
        self, key: object, name: str, block: Block, position: i64, path: Path | None
    ) -> bool:
        """Without a path, no way there sets it."""
        study = self.study
        if not study.is_live(block):
            return False
        self.attempts[key] = _ATTEMPTS
        is_certain = path is None or (path.turn is None and not path.guards)
        if is_certain and _is_always_run(study, block):
            return study.warn("uninitialized", block, position, f"'{name}' is used uninitialized")
        message = f"'{name}' may be used uninitialized"
        if not study.warn("maybe-uninitialized", block, position, message):
            return False
        if path is not None:
            path.explain(study, "it is not set")
        return True


def _is_always_run(study: Study, block: Block) -> bool:
    search = Search(study)
    ways = search.travel(Path(study.function.entry), block)
    return any([way.turn is None for way in ways])


def check_variables(study: Study) -> None:
    reporter = Reporter(study)
    unset = phis_reached_by(study, reporter.undefined)
    excused = False
    for read in study.notes.reads:
        value, node = resolve(read.value), read.node
        if value.op != ops.UNDEF and (value.op != ops.PHI or value not in unset):
            continue
        assert isinstance(node, Name)
        variable = node.symbol
        if read.block.order < 0 or not variable.name or reporter.is_done_with(variable):
            continue
        if _initialises_itself(variable) and not study.unit.is_on("init-self"):
            excused = True
            continue
        # A copy of a variable that has been excused or reported is not reported itself.
        if excused and (variable.is_modified or variable.initialiser is not None):
            continue
        path: Path | None = None
        if value.op == ops.PHI:
            if not study.unit.is_on("maybe-uninitialized") and not _heads_loop(value):
                continue
            if not matters(study, value, read):
                continue
            path = reporter.path_to(variable, value, read.block)
            if path is None:
                continue
        elif not _has_user(value, read) and not _is_copied(study, read):
            continue
        if reporter.report(variable, variable.name, read.block, node.position, path):
            study.note(variable.position, f"'{variable.name}' was declared here")
            excused = excused or (path is None and not _has_user(value, read))


def _heads_loop(phi: Value) -> bool:
    return any([source.order >= phi.home.order for source in phi.home.predecessors])


def _initialises_itself(variable: Symbol) -> bool:
    """`int x = x;` is the idiom for silencing these warnings."""
    entries = [] if variable.initialiser is None else variable.initialiser.entries
    value = entries[0].value if entries else None
    source = None if value is None else without_conversions(value)
    return isinstance(source, Name) and source.symbol is variable


def _following(read: Sighting) -> list[Value]:
    body = read.block.body
    if not body or body[-1].id < read.moment:
        return [read.block.terminator]
    probe = Value(ops.NONE, read.value.type, [], read.moment)
    probe.block = read.block
    start = index_of(probe)
    return [*body[start : start + _LOOK_AHEAD], read.block.terminator]


def _has_user(value: Value, read: Sighting) -> bool:
    return any([value in user.args and user.op != ops.ASM for user in _following(read)])


def _is_copied(study: Study, read: Sighting) -> bool:
    """To another variable, which is then read."""
    raw = read.value
    if raw.op == ops.UNDEF:
        return False
    reads = study.notes.reads
    start = reads.index(read) + 1
    for later in reads[start : start + _LOOK_AHEAD]:
        if resolve(later.value).op == ops.UNDEF and _has_user(resolve(later.value), later):
            first, second = read.node, later.node
            if isinstance(first, Name) and isinstance(second, Name):
                if second.symbol is not first.symbol and second.symbol.initialiser is not None:
                    return True
    return False


def matters(study: Study, value: Value, read: Sighting) -> bool:
    """Whether what was read has an effect at once. A mere copy may well be left unread."""
    derived = {value}
    for user in _following(read):
        if derived.isdisjoint(user.args) or user.op == ops.ASM:
            continue
        if user.has(ops.PURE):
            derived.add(user)
        elif user.op == ops.CALL:
            if any([is_used_by(study, user, each) for each in derived if each in user.args]):
                return True
        elif user.op != ops.STORE or origin_of(user.args[0]).op != ops.SLOT:
            return True
    derived.discard(value)
    is_total = value.op == ops.PHI and not derived.isdisjoint(sources_of(value))
    return is_total and _is_read_elsewhere(study, value, derived)


def _is_read_elsewhere(study: Study, total: Value, steps: set[Value]) -> bool:
    for block in study.function.blocks[:1000]:
        for user in [*block.body, block.terminator]:
            if user not in steps and (total in user.args or not steps.isdisjoint(user.args)):
                return True
    return False


def is_used_by(study: Study, call: Value, argument: Value) -> bool:
    """A function of this unit may ignore an argument, or look at it only when it is valid."""
    callee = study.unit.callee_of(call)
    if callee is None or call.args[0] is argument:
        return True
    index = call.args.index(argument) - 1 - int(call.site.writes_result)
    if not 0 <= index < len(callee.parameters):
        return False
    inner, parameter = study.unit.study_of(callee), callee.parameters[index]
    derived = {parameter}
    for user in [*inner.function.entry.body[:_LOOK_AHEAD], inner.function.entry.terminator]:
        if not derived.isdisjoint(user.args):
            if user.has(ops.PURE):
                derived.add(user)
            elif user.op != ops.CALL or study.unit.callee_of(user) is None:
                return user.op != ops.STORE or user.args[0] in derived
    return False
