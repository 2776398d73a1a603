"""-Wuninitialized and -Wmaybe-uninitialized.

In SSA form a variable that was never set is `undef`, and one that may not have been is a phi that
`undef` reaches. unset_memory.py brings what is in memory to the same form.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.flow.contents import index_from
from ourocc.flow.notes import Sighting
from ourocc.flow.paths import Path, Search, phis_reached_by, sources_of, witness
from ourocc.flow.study import Study
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Value, resolve
from ourocc.tree.nodes import Assignment, Compound, Evaluate, If, Loop, Name, Statement, Symbol
from ourocc.tree.queries import parts_of, variable_of, without_conversions

_ATTEMPTS: Final = 6  # searches for each variable
_LOOK_AHEAD: Final = 60


@final
class Reporter:
    """Says at most one thing of each variable."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.undefined = study.unit.undefined
        self.attempts: dict[object, int] = {}
        self.set_in_dead_code = _assigned_in(study.notes.left_out)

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


def _assigned_in(statements: list[Statement]) -> set[Symbol | None]:
    """Code that a constant turns off is likely to be for a case that cannot then arise."""
    assigned: set[Symbol | None] = set()
    pending = list(statements)
    while pending:
        statement = pending.pop()
        if isinstance(statement, Compound):
            pending += statement.statements
        elif isinstance(statement, If):
            pending += statement.branches
            pending += [] if statement.otherwise is None else [statement.otherwise]
        elif isinstance(statement, Loop) and statement.body is not None:
            pending.append(statement.body)
        elif isinstance(statement, Evaluate):
            parts = [statement.expression]
            for part in parts:
                parts += parts_of(part)
                if isinstance(part, Assignment):
                    assigned.add(variable_of(part.target))
    return assigned


def _is_always_run(study: Study, block: Block) -> bool:
    search = Search(study)
    ways = search.travel(Path(study.function.entry), block)
    return any([way.turn is None for way in ways])


def check_variables(study: Study) -> None:
    reads = study.notes.reads
    if not reads:
        return
    reporter = Reporter(study)
    unset = phis_reached_by(study, reporter.undefined)
    excused = False
    for index in range(len(reads)):
        read = reads[index]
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
            if variable in reporter.set_in_dead_code:
                continue
            effect = place_of_effect(study, value, read.block, read.moment)
            path = None if effect is None else reporter.path_to(variable, value, effect)
            if path is None:
                continue
        elif not _has_user(value, read) and not _is_copied(reads, index):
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


def _following(block: Block, moment: i64) -> list[Value]:
    start = index_from(block, moment)
    return [*block.body[start : start + _LOOK_AHEAD], block.terminator]


def _has_user(value: Value, read: Sighting) -> bool:
    for user in _following(read.block, read.moment):
        if user.op != ops.ASM and value in user.args:
            return True
    return False


def _is_copied(reads: list[Sighting], index: i64) -> bool:
    """To another variable, which is then read."""
    first = reads[index].node
    if reads[index].value.op == ops.UNDEF:
        return False
    for later in reads[index + 1 : index + _LOOK_AHEAD]:
        if resolve(later.value).op == ops.UNDEF and _has_user(resolve(later.value), later):
            second = later.node
            if isinstance(first, Name) and isinstance(second, Name):
                if second.symbol is not first.symbol and second.symbol.initialiser is not None:
                    return True
    return False


def place_of_effect(study: Study, value: Value, block: Block, moment: i64) -> Block | None:
    """Where what was read in the block makes a difference. A mere copy may well be left unread."""
    derived = [value]
    if _has_effect(study, derived, _following(block, moment)):
        return block
    if block.terminator.op == ops.JUMP:  # as from an arm of `?:`
        merge = block.successors[0]
        if len(merge.predecessors) == 2 and merge.order > block.order:
            way = merge.predecessors.index(block)
            chosen = [phi for phi in merge.phis[:_LOOK_AHEAD] if phi.args[way] in derived]
            if chosen and _has_effect(study, chosen, _following(merge, 0)):
                return block
    results = derived[1:]
    is_total = value.op == ops.PHI and any([each in results for each in sources_of(value)])
    for result in [value, *results] if is_total else results:
        for user in study.users_of(result)[:_LOOK_AHEAD]:
            if is_total and user.op != ops.PHI and user not in results:
                return block
            if user.op != ops.PHI and _has_effect(study, [result], [user]):
                return user.home
    return None


def _has_effect(study: Study, derived: list[Value], users: list[Value]) -> bool:
    """What is computed from the values is added to them."""
    for user in users:
        taken = [each for each in user.args if each in derived]
        if not taken or user.op == ops.ASM:
            continue
        if user.has(ops.PURE):
            derived.append(user)
        elif user.op == ops.CALL:
            if any([is_used_by(study, user, each) for each in taken]):
                return True
        elif user.op != ops.STORE or is_seen_outside(study, origin_of(user.args[0])):
            return True
    return False


def is_seen_outside(study: Study, base: Value) -> bool:
    variable = study.symbol_of(base)
    is_shown = variable is not None and variable.type.is_record and variable.is_address_taken
    return base.op != ops.SLOT or is_shown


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
