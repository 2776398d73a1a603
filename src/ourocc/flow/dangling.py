"""-Wreturn-local-addr and -Wdangling-pointer: addresses that outlive their variables."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.flow.paths import Path, sources_of, witness
from ourocc.flow.pointers import may_be_sized, targets_of
from ourocc.flow.study import Study
from ourocc.flow.uninitialised import is_used_by
from ourocc.flow.wording import spelled
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Block, Value
from ourocc.tree.nodes import AddressOf, Dereference
from ourocc.tree.queries import variable_of, without_conversions

_OPTION: Final = "dangling-pointer"
_SEARCHES: Final = 16
_LOOK_BACK: Final = 100


def _is_local(base: Value) -> bool:
    return base.op == ops.SLOT or base.op == ops.ALLOCA


def _may_be_local(study: Study, pointer: Value) -> bool:
    origin = origin_of(pointer)
    if origin.op != ops.PHI:
        return origin.op != ops.GLOBAL and may_be_sized(study, origin)
    return any([_is_local(origin_of(each)) for each in sources_of(origin)])


def _note_origin(study: Study, base: Value) -> None:
    variable = study.symbol_of(base)
    if variable is not None:
        name = f"'{variable.name}'" if variable.name else "the unnamed temporary"
        study.note(variable.position, f"{name} was declared here")
    elif base.op == ops.ALLOCA:
        study.note(base.position, "it was allocated here")


def check_returns(study: Study) -> None:
    for sighting in study.notes.returns:
        exit, block = sighting.value, sighting.block
        if block.order < 0 or not exit.args or not _may_be_local(study, exit.args[0]):
            continue
        node = without_conversions(sighting.node)
        variable = variable_of(node.operand) if isinstance(node, AddressOf) else None
        if variable is not None and variable.owner is study.notes.definition:
            continue  # the front end has said so
        bases = [target.base for target in targets_of(study, exit.args[0], block)]
        locals = [base for base in bases if _is_local(base)]
        path: Path | None = None
        if not locals:
            continue
        if len(locals) < len(bases):
            path = _path_from(study, origin_of(exit.args[0]), set(locals), block)
            if path is None:
                continue
        verb = "returns" if path is None else "may return"
        message = f"function {verb} address of local variable"
        if study.warn("return-local-addr", block, sighting.node.position, message):
            _note_origin(study, locals[0])
            if path is not None:
                path.explain(study, "it is returned")


def _path_from(study: Study, phi: Value, bases: set[Value], goal: Block) -> Path | None:
    if phi.op != ops.PHI:
        return None
    harmful = {each for each in sources_of(phi) if origin_of(each) in bases}
    return witness(study, phi, harmful, goal) if harmful else None


def check_scopes(study: Study) -> None:
    """Uses of a variable's address after its block."""
    notes, level = study.notes, study.unit.level(_OPTION, 2)
    ends: dict[Value, int] = {}
    for slot in notes.objects:
        scope = slot.slot.scope
        if scope is not None and scope.parent is not None and scope in notes.scope_ends:
            ends[slot] = notes.scope_ends[scope]
    reaching: dict[Value, list[Value]] = {}  # such slots, by the phis that they may come through
    searches = 0
    first_end: i64 = min(ends.values(), default=0)
    for block in study.function.blocks if ends else []:
        for phi in block.phis:
            for argument in phi.args:
                origin = origin_of(argument)
                slots = [origin] if origin in ends else reaching.get(origin)
                if slots:
                    reaching[phi] = (reaching.get(phi, []) + slots)[:4]
        for index in range(len(block.body) + 1):
            user = block.body[index] if index < len(block.body) else block.terminator
            if user.id < first_end or user.has(ops.PURE) or user.op == ops.BRANCH:
                continue
            for argument in user.args:
                origin = origin_of(argument)
                if origin.op == ops.SLOT:
                    if ends.get(origin, user.id + 1) <= user.id:
                        if _report_use(study, user, argument, origin, None):
                            del ends[origin]
                elif origin.op == ops.PHI and level > 1 and origin in reaching:
                    for slot in reaching[origin]:
                        if ends.get(slot, user.id + 1) <= user.id and searches < _SEARCHES:
                            searches += 1
                            path = _path_from(study, origin, {slot}, block)
                            if path is not None and _report_use(study, user, argument, slot, path):
                                del ends[slot]


def _report_use(study: Study, user: Value, pointer: Value, slot: Value, path: Path | None) -> bool:
    if user.op == ops.CALL and not is_used_by(study, user, pointer):
        return False
    name = study.name_of(pointer, user) or study.name_of(origin_of(pointer), user)
    if not name:
        return False  # the value of a statement expression is copied after its block
    variable = study.notes.objects[slot]
    what = f"dangling pointer '{name}' to "
    what += f"'{variable.name}'" if variable.name else "an unnamed temporary"
    message = f"using {what}" if path is None else f"{what} may be used"
    if study.warn(_OPTION, user.home, study.position_of(user), message):
        _note_origin(study, slot)
        if path is not None:
            path.explain(study, "it points there")
    return True


def check_stores(study: Study) -> None:
    """Of a variable's address to where it outlives the call, just before that returns."""
    for exit in study.function.blocks:
        block, overwritten = exit, set[tuple[Value, int]]()
        for _ in range(4 if exit.terminator.op == ops.RETURN else 0):
            if not _check_last_stores(study, block, overwritten) or len(block.predecessors) != 1:
                break
            block = block.predecessors[0]


def _check_last_stores(study: Study, block: Block, overwritten: set[tuple[Value, int]]) -> bool:
    """Returns whether what was stored before the block is still there after it."""
    for store in reversed(block.body[-_LOOK_BACK:]):
        if store.op != ops.STORE:
            if store.has(ops.MODIFIES_MEMORY):
                return False
            continue
        address, local = store.args[0], origin_of(store.args[1])
        if address.op != ops.GLOBAL and address.op != ops.PARAM:
            if origin_of(address).op != ops.SLOT:
                return False
        elif (address, store.number) not in overwritten:
            overwritten.add((address, store.number))
            variable = study.symbol_of(local) if local.op == ops.SLOT else None
            where = _destination(study, store)
            if variable is not None and variable.name and where:
                message = f"storing the address of local variable '{variable.name}' in '{where}'"
                if study.warn(_OPTION, block, study.position_of(store), message):
                    _note_origin(study, local)
    return len(block.body) <= _LOOK_BACK


def _destination(study: Study, store: Value) -> str:
    """Or "" if it is not a pointer that outlives the call."""
    address, place = store.args[0], study.place_of(store)
    if address.op == ops.GLOBAL:
        variable = study.symbol_of(address)
        is_pointer = variable is not None and not variable.type.is_integer
        return variable.name if variable is not None and is_pointer else ""
    if not isinstance(place, Dereference) or place.type.is_integer:
        return ""
    name = spelled(place.pointer)
    return name and "*" + name
