"""What the checks share about a unit and about each function. Everything is made when first asked
for, since most functions hold nothing worth a look.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.analysis.branch_facts import Fact, fact_of_edge, only_way_in
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import POSITION_MASK
from ourocc.flow.contents import earlier_value
from ourocc.flow.notes import Notes, Sighting
from ourocc.flow.promotion import Promotion
from ourocc.flow.ranges import Ranges, is_invertible, subject_of
from ourocc.ir import ops
from ourocc.ir import symbols as objects
from ourocc.ir.addresses import origin_of
from ourocc.ir.calls import callee_of, library_name
from ourocc.ir.values import Block, Function, Leaves, Loop, Value, resolve
from ourocc.tree.nodes import Expression, Name, Symbol, TranslationUnit
from ourocc.tree.types import POINTER

_LONGEST_CHAIN: Final = 1000
_NEARBY_READS: Final = 24
_STOPPING_DEPTH: Final = 4
_LEAST_STEPS: Final = 20_000  # that all the searches in one function may take
_STEPS_A_VALUE: Final = 4
_LARGEST_PROMOTED: Final = 10_000_000  # variables times blocks, which bounds the work


@final
class Unit:
    def __init__(
        self,
        diagnostics: Diagnostics,
        tree: TranslationUnit,
        notes: dict[Function, Notes],
        declared: dict[objects.Symbol, Symbol],
    ) -> None:
        self.diagnostics = diagnostics
        self.types = tree.types
        self.first_parameters = tree.first_parameters
        self.notes = notes
        self.declared = declared
        self.studies: dict[Function, Study] = {}
        module = next(iter(notes)).module
        # A constant that was added to the module's would change the hashes of later ones.
        self.leaves = Leaves(module.pointer)
        self.undefined = set(module.leaves.undefined)
        self.is_measuring = False  # a string, whose length may seem to depend on itself
        self.stopping: dict[Block, bool] = {}
        self.returning: dict[Function, bool] = {}
        self.callers: dict[Function, list[tuple[Function, Value]]] | None = None
        self.deallocators: dict[Symbol, int] = {}  # each with the index of what it frees
        self.said: set[tuple[int, str]] = set()
        self.largest_object: int = (1 << 8 * int(tree.types.void_pointer.size) - 1) - 1

    def is_on(self, option: str) -> bool:
        return self.diagnostics.is_enabled(option)

    def level(self, option: str, usual: i64) -> i64:
        """The number in -W`option`=N, or 0 if it is off."""
        text = self.diagnostics.policy.levels.get(option, "")
        return 0 if not self.is_on(option) else min(int(text), 9) if text.isdecimal() else usual

    def study_of(self, function: Function) -> Study:
        study = self.studies.get(function)
        if study is None:
            study = self.studies[function] = Study(self, self.notes[function])
        return study

    def callee_of(self, call: Value) -> Function | None:
        """The body that a call is sure to run."""
        symbol = callee_of(call)
        if symbol is None or symbol.linkage == objects.WEAK or symbol.has(objects.OPAQUE):
            return None
        return symbol.function if symbol.function in self.notes else None

    def library_name(self, call: Value) -> str:
        """That of the C library function that is called, though `asm` may rename it; or ""."""
        callee = callee_of(call)
        symbol = None if callee is None else self.declared.get(callee)
        if symbol is not None and symbol.assembler_name and not symbol.is_inline_only:
            return "" if call.site.traits & objects.CAUGHT else symbol.builtin
        return library_name(call)

    def calls_to(self, function: Function) -> list[tuple[Function, Value]]:
        if self.callers is None:
            self.callers = {}
            for caller, notes in self.notes.items():
                for sighting in notes.calls:
                    callee = self.callee_of(sighting.value)
                    if callee is not None and sighting.block.order >= 0:
                        self.callers.setdefault(callee, []).append((caller, sighting.value))
        return self.callers.get(function, [])

    def stops(self, block: Block, depth: i64 = 0) -> bool:
        """Whether it calls a function that never returns, though that is not declared."""
        answer = self.stopping.get(block)
        if answer is None:
            answer = False
            for value in block.body:
                callee = self.callee_of(value) if value.op == ops.CALL else None
                answer = answer or (callee is not None and not self.may_return(callee, depth))
            self.stopping[block] = answer
        return answer

    def may_return(self, function: Function, depth: i64) -> bool:
        answer = self.returning.get(function)
        if answer is None:
            self.returning[function] = True
            answer = depth >= _STOPPING_DEPTH
            pending, seen = [function.entry], {function.entry}
            while pending and not answer:
                block = pending.pop()
                if not self.stops(block, depth + 1):
                    answer = block.terminator.op == ops.RETURN
                    pending += [each for each in block.successors if each not in seen]
                    seen.update(block.successors)
            self.returning[function] = answer
        return answer

    def put_back(self, function: Function) -> None:
        study = self.studies.pop(function, None)
        if study is not None:
            study.promotion.undo()
            study.made_ranges = None


@final
class Study:
    def __init__(self, unit: Unit, notes: Notes) -> None:
        self.unit = unit
        self.notes = notes
        self.function = notes.function
        self.leaves = unit.leaves
        self.steps_left: i64 = _LEAST_STEPS + _STEPS_A_VALUE * notes.function.value_count
        self.promotion = Promotion(notes.function)
        count = len(notes.settled) + len(notes.inspected)
        if 0 < count * len(notes.function.blocks) <= _LARGEST_PROMOTED:
            self.promotion.promote(notes.settled, notes.inspected)
        self.made_ranges: Ranges | None = None
        self.forwarded: dict[Value, Value] = {}
        self.facts: list[Fact | None] = []  # for each block, chained up the dominator tree
        self.tested: set[Value] = set()
        self.live: set[Block] | None = None
        self.users: dict[Value, list[Value]] | None = None
        self.stored: set[tuple[object, int]] | None = None
        self.branched_on: set[object] | None = None
        self.written_texts: set[tuple[Value, int]] | None = None
        self.faulted: set[Expression] = set()  # the subscripts that have been reported
        self.exits: dict[Loop, Block | None] = {}  # the only one of each
        self.sized: dict[Value, bool] = {}  # of phis and calls
        self.members: dict[object, Sighting] | None = None

    @property
    def ranges(self) -> Ranges:
        if self.made_ranges is None:
            self.made_ranges = Ranges(self, [], 0)
        return self.made_ranges

    def has_long_chain(self) -> bool:
        """Of sums such as `p += n`. Each check walks to the start of one for each of its links."""
        if self.function.value_count <= _LONGEST_CHAIN:
            return False
        lengths = vec[i64]([0] * self.function.value_count)
        for block in self.function.blocks:
            for value in block.body:
                is_link = value.op == ops.OFFSET or is_invertible(value)
                if is_link and value.args[0].block is not None:
                    lengths[value.id] = lengths[value.args[0].id] + 1
                    if lengths[value.id] > _LONGEST_CHAIN:
                        return True
        return False

    # Branches

    def nearest_fact(self, block: Block) -> Fact | None:
        """That of a switch has the operation SWITCH, and the switch itself on the right."""
        if not self.facts:
            self.find_facts()
        return self.facts[block.order]

    def is_tested(self, value: Value) -> bool:
        if not self.facts:
            self.find_facts()
        return value in self.tested

    def find_facts(self) -> None:
        for block in self.function.blocks:
            source = only_way_in(block)
            older = None if block.dominator is None else self.facts[block.dominator.order]
            fact = None if source is None else fact_of_edge(source, block, self.leaves)
            if source is not None and source.terminator.op == ops.SWITCH:
                fact = Fact(ops.SWITCH, source.terminator.args[0], source.terminator, block)
            if fact is not None:
                fact.older = older
                self.tested.add(subject_of(fact.left))
                self.tested.add(subject_of(fact.right))
            self.facts.append(fact or older)

    def is_live(self, block: Block) -> bool:
        """Whether, for all that the ranges show, it may run."""
        if self.live is None:
            ranges, entry = Ranges(self, [], 0), self.function.entry
            live = self.live = {entry}
            pending = [entry]
            while pending:
                source = pending.pop()
                for target in [] if self.unit.stops(source) else source.successors:
                    if target not in live and ranges.may_take(source, target):
                        live.add(target)
                        pending.append(target)
        return block in self.live

    # Values

    def users_of(self, value: Value) -> list[Value]:
        """Of an instruction or a parameter."""
        if self.users is None:
            self.users = {}
            for block in self.function.blocks:
                for user in [*block.phis, *block.body, block.terminator]:
                    for argument in user.args:
                        if argument.block is not None or argument.op == ops.PARAM:
                            self.users.setdefault(argument, []).append(user)
        return self.users.get(value, [])

    def is_stored_here(self, load: Value) -> bool:
        """Whether the function itself stores to that member, or through that pointer."""
        if self.stored is None:
            self.stored = set()
            for block in self.function.blocks:
                self.stored.update([cell_of(each) for each in block.body if each.op == ops.STORE])
        return cell_of(load) in self.stored

    def same(self, value: Value) -> Value:
        """The first of the values that are known to equal this one."""
        return earlier_value(self, value)

    # The source

    def symbol_of(self, base: Value) -> Symbol | None:
        """The variable that begins at a slot or a global."""
        if base.op == ops.GLOBAL:
            return self.unit.declared.get(base.symbol)
        return self.notes.objects.get(base) or self.notes.variable_arrays.get(base)

    def call_of(self, call: Value) -> Sighting | None:
        """None for one that the compiler made."""
        index = _latest_before(self.notes.calls, call) + 1
        calls = self.notes.calls
        return calls[index] if index < len(calls) and calls[index].value is call else None

    def member_at(self, key: object) -> Sighting | None:
        """By the expression for its address; or by that address, if it is the member's alone."""
        if self.members is None:
            self.members = {}
            for sighting in self.notes.members:
                self.members[sighting.node] = sighting
                if sighting.value.op == ops.OFFSET and sighting.value.id == sighting.moment - 1:
                    self.members[sighting.value] = sighting
        return self.members.get(key)

    def place_of(self, instruction: Value) -> Expression | None:
        """The dereference that an access was made for, or the test that a branch was."""
        sightings = self.notes.tests if instruction.op == ops.BRANCH else self.notes.places
        index = _latest_before(sightings, instruction)
        if index < 0 or not (instruction.op == ops.BRANCH or instruction.has(ops.ACCESS)):
            return None
        sighting = sightings[index]
        is_near = sighting.block is instruction.block and instruction.id <= sighting.moment + 2
        return sighting.node if is_near else None

    def position_of(self, instruction: Value) -> i64:
        place = self.place_of(instruction)
        return instruction.position & POSITION_MASK if place is None else place.position

    def name_of(self, value: Value, user: Value) -> str:
        """That of the pointer variable from which an instruction got the value, or ""."""
        reads = self.notes.reads
        last = _latest_before(reads, user)
        for index in range(last, max(last - _NEARBY_READS, -1), -1):
            node = reads[index].node
            if resolve(reads[index].value) is value and isinstance(node, Name):
                return node.symbol.name if node.type.kind == POINTER else ""
        return ""

    def warn(self, option: str, block: Block, position: i64, message: str) -> bool:
        """Nothing is said of code that cannot run, and nothing twice."""
        unit, key = self.unit, (int(position), message)
        if not unit.is_on(option) or key in unit.said or not self.is_live(block):
            return False
        unit.said.add(key)
        return unit.diagnostics.warn(option, position, message)

    def note(self, position: i64, message: str) -> None:
        self.unit.diagnostics.note(position, message)


def _latest_before(sightings: list[Sighting], instruction: Value) -> i64:
    """The index of the last one that was made before the instruction, or -1."""
    return bisect_right(sightings, instruction.id, key=_moment_of) - 1


def _moment_of(sighting: Sighting) -> int:
    return sighting.moment


def cell_of(access: Value) -> tuple[object, int]:
    """What is the same for two accesses that are likely to be of one place."""
    if access.access.record:
        return access.access.record, access.access.member
    return origin_of(access.args[0]), access.number
