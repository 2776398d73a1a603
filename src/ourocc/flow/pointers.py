"""The objects that a pointer may point into, how far in, and how much room that leaves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.flow.paths import sources_of
from ourocc.flow.wording import between, bracketed
from ourocc.ir import ops
from ourocc.ir.addresses import leaf_behind, origin_of
from ourocc.ir.values import Block, Value, resolve
from ourocc.preprocess import tokens as tok
from ourocc.tree import types as ty
from ourocc.tree.nodes import AddressOf, Binary, Call, Dereference, Expression, Member
from ourocc.tree.queries import variable_of, without_conversions

if TYPE_CHECKING:
    from ourocc.flow.study import Study

UNKNOWN: Final = -1
FAR: Final = 1 << 60  # an offset that stands for no limit
_EFFORT: Final = 24
_RETURN_THEIR_FIRST: Final = ("memcpy", "memmove", "memset", "strcat", "strcpy", "strncpy")
_POINT_INTO_THEIR_FIRST: Final = ("memchr", "mempcpy", "stpcpy", "stpncpy", "strchr", "strrchr")
_WIDEST_MERGE: Final = 8


@final
class Target:
    """From `low` to `high` bytes into the object at `base`, or into an array within it."""

    def __init__(self, base: Value, low: int, high: int) -> None:
        self.base = base
        self.low = low
        self.high = high
        self.size = UNKNOWN  # the most that it may be
        self.least_size = 0
        self.member: Expression | None = None  # that array: a member, or a row
        self.anchor = low  # the part of the offset that is constant
        self.is_strided = False  # the rest counts more than bytes
        self.ceiling = FAR  # how far past the object's end it can be, at most

    def moved(self, base: Value, least: int, most: int) -> Target:
        target = Target(base, self.low + least, self.high + most)
        target.anchor = self.anchor + (least if least == most else 0)
        target.is_strided, target.ceiling = self.is_strided, self.ceiling
        return target

    def room(self) -> int:
        """The most bytes that may be left."""
        if self.size == UNKNOWN:
            return UNKNOWN
        return 0 if self.high < 0 else max(self.size - max(self.low, 0), 0)

    def least_room(self) -> int:
        return min(max(self.least_size - max(self.high, 0), 0), self.room())

    def explain(self, study: Study, role: str) -> None:
        """A note on where the object comes from."""
        is_bounded = -FAR < self.low and self.high < FAR and (self.low or self.high)
        start = f"at offset {bracketed(self.low, self.high)} into " if is_bounded else ""
        size = between(self.least_size, self.size)
        variable = study.symbol_of(self.base)
        if isinstance(self.member, Member):
            field = self.member.field
            study.note(field.position, f"{start}{role} '{field.name}' of size {size}")
        elif self.member is not None:
            study.note(self.member.position, f"{start}{role}: a row of size {size}")
        elif variable is not None and variable.name:
            study.note(variable.position, f"{start}{role} '{variable.name}' of size {size}")
        elif not self.base.has(ops.LEAF) and self.base.position:
            study.note(self.base.position, f"{start}{role} of size {size} allocated here")


@final
class _Walk:
    def __init__(self, study: Study, block: Block) -> None:
        self.study = study
        self.block = block
        self.found: list[Target] = []
        self.open_phis: dict[Value, tuple[int, int]] = {}
        self.effort: i64 = _EFFORT
        self.rises = self.falls = False  # as a loop goes round

    def follow(self, target: Target) -> None:
        """Its base is the pointer that has been reached so far."""
        study = self.study
        while True:
            self.effort -= 1
            pointer = target.base = study.same(leaf_behind(target.base))
            if self.effort < 0:
                break
            if pointer.op == ops.OFFSET:
                distance = pointer.args[1]
                least, most = study.ranges.at(distance, self.block).signed()
                target = target.moved(pointer.args[0], least, most)
                if least != most and (distance.op == ops.MUL or distance.op == ops.SHL):
                    target.is_strided = True
            elif pointer.op == ops.MEMBER:
                target.base = pointer.args[0]
            elif pointer.op == ops.CALL and _argument_behind(study, pointer) is not pointer:
                target.ceiling = min(target.ceiling, target.high)
                least, most = self.advance_of(pointer)
                target = target.moved(_argument_behind(study, pointer), least, most)
            elif pointer.op == ops.PHI and len(pointer.args) <= _WIDEST_MERGE:
                self.merge(target)
                return
            else:
                break
        _measure(study, target)
        if target.size != UNKNOWN and target.low <= target.size + target.ceiling:
            target.high = min(target.high, target.size + target.ceiling)
        self.found.append(target)

    def advance_of(self, call: Value) -> tuple[int, int]:
        """How far its result is from the argument behind it."""
        name, count = self.study.unit.library_name(call), call.args[-1]
        if name not in _POINT_INTO_THEIR_FIRST:
            return 0, 0
        if name.startswith("str") or len(call.args) != 4 or not count.type.is_integer:
            return 0, FAR
        least, most = self.study.ranges.at(count, call.home).unsigned()
        most = min(most, FAR) - int(name == "memchr" and most > 0)
        return min(least, most) if name == "mempcpy" else 0, most

    def merge(self, target: Target) -> None:
        phi = target.base
        if phi in self.open_phis:
            low, high = self.open_phis[phi]
            self.rises, self.falls = (
                self.rises or target.high > high,
                self.falls or target.low < low,
            )
            return
        self.open_phis[phi] = target.low, target.high
        block = self.block
        for index, argument in enumerate(phi.args):
            self.block = phi.home.predecessors[index]
            if self.study.ranges.may_arrive(self.block, phi.home):
                self.follow(target.moved(argument, 0, 0))
        self.block = block
        del self.open_phis[phi]


def _argument_behind(study: Study, call: Value) -> Value:
    """The one whose object the result points into, or else the call."""
    name = study.unit.library_name(call)
    if name and len(call.args) > 1:
        is_derived = name in _RETURN_THEIR_FIRST or name in _POINT_INTO_THEIR_FIRST
        return call.args[1] if is_derived else call
    callee = study.unit.callee_of(call)
    if callee is None or len(callee.blocks) > 1 or len(callee.entry.body) > 4:
        return call
    results = study.unit.study_of(callee).function.entry.terminator.args
    if results and results[0].op == ops.PARAM and results[0].number + 1 < len(call.args):
        return call.args[results[0].number + 1]
    return call


def may_be_sized(study: Study, pointer: Value) -> bool:
    """A quick look at whether all that it may point into are objects that are known here."""
    origin = _origin(study, pointer)
    if origin.op != ops.PHI and origin.op != ops.CALL:
        return origin.op == ops.SLOT or origin.op == ops.GLOBAL or origin.op == ops.ALLOCA
    answer = study.sized.get(origin)
    if answer is None:
        answer = study.sized[origin] = True  # for a loop that comes back to it
        if origin.op == ops.CALL:
            behind = _argument_behind(study, origin)
            answer = bool(size_arguments(study, origin))
            answer = answer if behind is origin else may_be_sized(study, behind)
        else:
            sources = [each for each in sources_of(origin) if not each.is_constant(0)]
            answer = len(origin.args) <= _WIDEST_MERGE and len(sources) > 0
            for source in sources:
                answer = answer and may_be_sized(study, source)
        study.sized[origin] = answer
    return answer


def _origin(study: Study, pointer: Value) -> Value:
    origin = origin_of(pointer)
    while origin.op == ops.MEMBER:
        origin = origin_of(origin.args[0])
    if origin.op == ops.LOAD and origin_of(origin.args[0]).has(ops.LEAF):
        return origin_of(study.same(origin))
    return origin


def roomiest_target(study: Study, pointer: Value, block: Block) -> Target | None:
    """The roomiest of those that it may point into, if all have sizes."""
    return roomiest(targets_of(study, pointer, block)) if may_be_sized(study, pointer) else None


def targets_of(study: Study, pointer: Value, block: Block) -> list[Target]:
    """What cannot be followed is itself the base of a target, whose size is unknown."""
    walk = _Walk(study, block)
    walk.follow(Target(pointer, 0, 0))
    for target in walk.found:
        target.low = -FAR if walk.falls else target.low
        target.high = max(target.high, FAR) if walk.rises else target.high
        target.is_strided = target.is_strided or walk.rises or walk.falls
    return walk.found


def _measure(study: Study, target: Target) -> None:
    base = target.base
    if base.op == ops.SLOT:
        target.least_size = target.size = base.slot.size
    elif base.op == ops.GLOBAL and not base.symbol.is_function:
        variable = study.symbol_of(base)
        if variable is None or variable.initialiser is not None:
            if variable is not None or base.symbol.size:  # the runtime's variables have none
                target.least_size = target.size = base.symbol.size
        elif variable.type.is_complete and variable.type.size >= 0:
            is_open = variable.type.is_record and not variable.is_defined
            if not (is_open and _ends_in_array(variable.type)):
                target.least_size = target.size = int(variable.type.size)
    elif base.op == ops.ALLOCA or base.op == ops.CALL:
        factors = size_arguments(study, base)
        least = most = 1
        for factor in factors:
            span = study.ranges.at(factor, base.home)
            low, high = span.unsigned() if factor.type is base.type else span.signed()
            least, most = least * max(low, 0), most * max(high, 0)
        if factors and most < min(FAR, study.unit.largest_object):
            target.least_size, target.size = least, most


def size_arguments(study: Study, allocation: Value) -> list[Value]:
    """Those whose product is the size of what an ALLOCA or a call gives; none if it is unknown."""
    if allocation.op == ops.ALLOCA:
        return allocation.args
    sighting = study.call_of(allocation)
    node = None if sighting is None else sighting.node
    attribute = node.attribute("alloc_size") if isinstance(node, Call) else None
    if attribute is None:
        return []
    args = allocation.args
    numbers = [attribute.number(index) for index in range(len(attribute.arguments))]
    is_valid = all([0 < n < len(args) and args[n].type.is_integer for n in numbers])
    return [args[number] for number in numbers] if is_valid else []


def _ends_in_array(type: ty.Type) -> bool:
    while type.is_record and type.members.fields:
        type = type.members.fields[-1].type
    return type.kind == ty.ARRAY and type.length <= 1


def is_trailing(array: Expression) -> bool:
    """Whether it may have more room: it ends a record in a union, or one behind a pointer."""
    node, is_in_union = array, False
    while isinstance(node, Member):
        record = node.record.type
        if record.kind == ty.UNION:
            is_in_union = True
        else:
            rest = record.members.fields[node.field.index + 1 : node.field.index + 9]
            if any([field.type.size > 0 for field in rest]):
                return is_in_union
        node = node.record
    variable = variable_of(node)
    return is_in_union or variable is None or (not variable.is_defined and variable.is_static)


def roomiest(targets: list[Target]) -> Target | None:
    """The one that leaves the most room, if all have sizes. A null pointer does not count."""
    best: Target | None = None
    for target in targets:
        if target.size == UNKNOWN:
            if not target.base.is_constant(0):
                return None
        elif best is None or target.room() > best.room():
            best = target
    return best


def member_target(study: Study, node: Expression, pointer: Value, block: Block) -> Target | None:
    """The array within a record or an array that an argument points into."""
    if not study.notes.members:
        return None
    node = without_conversions(node)
    while isinstance(node, Binary) and node.operator in (tok.PLUS, tok.MINUS):
        node = without_conversions(node.left)
    sighting = None
    while isinstance(node, AddressOf):
        sighting = study.member_at(node.operand)
        inner = node.operand
        if sighting is not None or not isinstance(inner, Dereference):
            break
        node = inner.pointer.left if isinstance(inner.pointer, Binary) else inner.pointer
    start = pointer
    while sighting is None and not isinstance(node, AddressOf) and start.op == ops.OFFSET:
        sighting, start = study.member_at(start), start.args[0]
    if sighting is None:
        return None
    member = sighting.node
    size = int(member.type.size)
    if (
        size <= 0
        or not member.type.is_complete
        or (member.type.length <= 1 and is_trailing(member))
    ):
        return None
    distance = distance_between(study, resolve(sighting.value), pointer, block)
    if distance is None:
        return None
    target = Target(pointer, distance[0], distance[1])
    target.member, target.least_size, target.size = member, size, size
    return target


def tightest(study: Study, node: Expression, pointer: Value, block: Block) -> Target | None:
    """The member or the whole object, whichever leaves less room."""
    whole = roomiest_target(study, pointer, block)
    member = member_target(study, node, pointer, block)
    if member is None or (whole is not None and whole.room() < member.room()):
        return whole
    return member


def _terms(study: Study, pointer: Value) -> tuple[Value, list[Value]]:
    terms: list[Value] = []
    pointer = study.same(pointer)
    while (pointer.op == ops.OFFSET or pointer.op == ops.MEMBER) and len(terms) < _EFFORT:
        terms += pointer.args[1:]
        pointer = study.same(pointer.args[0])
    return leaf_behind(pointer), terms


def are_equal(study: Study, a: Value, b: Value, depth: i64 = 4) -> bool:
    a, b = study.same(a), study.same(b)
    if a is b:
        return True
    if depth == 0 or a.op != b.op or a.number != b.number or not a.has(ops.PURE):
        return False
    return all([are_equal(study, x, b.args[i], depth - 1) for i, x in enumerate(a.args)])


def distance_between(
    study: Study, start: Value, end: Value, block: Block
) -> tuple[int, int] | None:
    """The least and the most that `end - start` may be, if they are offsets from one pointer."""
    first, taken = _terms(study, start)
    second, added = _terms(study, end)
    if first is not second:
        return None
    low = high = 0
    for term in taken:
        twins = [each for each in added if are_equal(study, each, term)]
        if twins:
            added.remove(twins[0])
        else:
            least, most = study.ranges.at(term, block).signed()
            low, high = low - most, high - least
    for term in added:
        least, most = study.ranges.at(term, block).signed()
        low, high = low + least, high + most
    return low, high
