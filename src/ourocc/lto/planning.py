"""Which functions a link compiles again, and which bodies they are shown. It reads only indexes."""

from typing import final

from mypy_extensions import i64

from ourocc.link.model import Symbol
from ourocc.lto.outline import NOT_OFFERED, WORTHWHILE_GAIN, Outline
from ourocc.lto.units import Program, Unit


@final
class Plan:
    """For the patch of one unit."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.functions: list[str] = []  # that may be replaced
        self.bodies: dict[Unit, dict[str, Outline]] = {unit: {}}  # those, and their callees
        self.size: i64 = 0  # of the bodies, in instructions

    def add_body(self, unit: Unit, name: str) -> None:
        bodies = self.bodies.setdefault(unit, {})
        if name not in bodies:
            bodies[name] = unit.functions[name]
            self.size += bodies[name].size


@final
class _Call:
    def __init__(self, unit: Unit, name: str, room: int, gain: int) -> None:
        self.unit = unit  # the callee's
        self.name = name
        self.room = room
        self.gain = gain


def make_plans(program: Program) -> list[Plan]:
    plans = [_plan_for(program, unit) for unit in program.units]
    return [plan for plan in plans if plan.functions]


def _plan_for(program: Program, unit: Unit) -> Plan:
    plan = Plan(unit)
    first: Symbol | None = None
    for name, outline in unit.functions.items():
        symbol = program.meaning(unit, name)
        if symbol is None or symbol.section is None or program.owner(symbol) is not unit:
            continue
        # Any body in a patch may be inlined into any other.
        if not symbol.section.is_live or not program.are_placed_together(first or symbol, symbol):
            continue
        calls = _calls_to_inline(program, unit, symbol, unit, outline)
        is_worthwhile = sum([call.gain for call in calls]) >= WORTHWHILE_GAIN
        if is_worthwhile or any([_is_known(program, unit, each) for each in outline.constants]):
            first = first or symbol
            plan.functions.append(name)
            plan.add_body(unit, name)
            _import_callees(program, plan, symbol, calls)
    return plan


def _is_known(program: Program, unit: Unit, constant: str) -> bool:
    found = program.definition(program.meaning(unit, constant))
    return found is not None and found[1] in found[0].constants


def _calls_to_inline(
    program: Program, home: Unit, caller: Symbol, unit: Unit, outline: Outline
) -> list[_Call]:
    """Of those in a body from `unit`, which is or will be part of `caller`."""
    needs = [(program.meaning(unit, name), need) for name, need in outline.callees.items()]
    needs += [(program.by_profile_id.get(need[2]), need) for need in outline.targets]
    calls: list[_Call] = []
    for symbol, need in needs:
        found = program.definition(symbol)
        callee = None if found is None else found[0].functions.get(found[1])
        if symbol is None or symbol is caller or found is None or callee is None:
            continue
        if NOT_OFFERED < callee.cost <= need[0] and program.can_host(home, found[0]):
            if program.are_placed_together(caller, symbol):
                calls.append(_Call(found[0], found[1], need[0], need[1]))
    return calls


def _import_callees(program: Program, plan: Plan, caller: Symbol, calls: list[_Call]) -> None:
    """And theirs in turn, if they would fit in their place."""
    seen: set[Outline] = set()
    for call in calls:  # which grows
        callee = call.unit.functions[call.name]
        if callee not in seen and callee.cost <= call.room:
            seen.add(callee)
            plan.add_body(call.unit, call.name)
            for inner in _calls_to_inline(program, plan.unit, caller, call.unit, callee):
                inner.room = min(inner.room, call.room)
                calls.append(inner)
