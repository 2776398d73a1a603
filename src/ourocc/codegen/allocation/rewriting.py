"""Gives operands their places, and joins the stretches of split ranges with moves."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, WRITE, Operand, register
from ourocc.codegen.allocation.ranges import STACK, Liveness, Range, Stretch
from ourocc.codegen.allocation.splitting import flows_into
from ourocc.codegen.machine import (
    COPY,
    FIRST_VIRTUAL,
    NOTHING,
    PLAIN,
    SWAP,
    Edge,
    FrameSlot,
    Step,
    copy_step,
    duplicate,
    register_copy,
)
from ourocc.codegen.moves import sequence

_SLOTS_TRIED: Final = 24


@final
class _Moves:
    """What must happen at one point. Each range has its own slot, so stores can all go first
    and loads last.
    """

    def __init__(self) -> None:
        self.stores: list[Step] = []
        self.sources: dict[i64, i64] = {}
        self.size_for: dict[i64, i64] = {}
        self.loads: list[Step] = []

    def steps(self) -> list[Step]:
        steps = self.stores
        if self.sources:
            for source, to, is_swap in sequence(self.sources):
                steps.append(register_copy(source, to, self.size_for[to]))
                if is_swap:
                    steps[-1].kind = SWAP
        return steps + self.loads


@final
class Rewriting:
    def __init__(self, liveness: Liveness) -> None:
        self.liveness = liveness
        self.function = liveness.function
        self.before_step: dict[i64, _Moves] = {}
        self.on_edge: dict[Edge, _Moves] = {}
        self.leaving: list[Stretch | None] = [None] * len(self.function.blocks)
        self.slots: list[FrameSlot] = []
        self.occupancies: list[Range] = []  # when each slot is in use

    def run(self, ranges: list[Range]) -> None:
        for live in ranges:
            if live.stretches is not None:
                self.join(live, live.stretches)
        for live in ranges:
            if live.stretches is not None:
                for stretch in live.stretches:
                    if stretch.role:
                        self.place_mention(live, stretch)
        self.place_whole_ranges()
        if self.before_step:
            self.insert_moves()
        for edge, moves in self.on_edge.items():
            self.function.insert_on_edge(edge, moves.steps())

    # Moves

    def join(self, live: Range, stretches: list[Stretch]) -> None:
        for stretch in stretches:
            if stretch.end == stretch.block.end:
                self.leaving[stretch.block.index] = stretch
        stores_early = self.stores_at_definitions(live, stretches)
        previous: Stretch | None = None
        for index, stretch in enumerate(stretches):
            stretch.is_stored = stores_early or stretch.place == STACK
            if previous is not None and flows_into(previous, stretch):
                stretch.is_stored = previous.is_stored or stretch.place == STACK
                if previous.place != stretch.place:
                    self.add_move(self.moves_before(stretch.start >> 1), live, previous, stretch)
            if stretch.role & WRITE and stretch.place != STACK:
                stretch.is_stored = live.virtual.recipe is not None
                if stores_early and not stretch.is_stored and _is_last_write(stretches, index):
                    self.store(self.moves_before(stretch.end >> 1), live, stretch.place)
                    stretch.is_stored = True
            previous = stretch
        for stretch in stretches:
            if stretch.start == stretch.block.start:
                for edge in stretch.block.incoming:
                    source = self.leaving[edge.source.index]
                    assert source is not None
                    if source.place != stretch.place and _needs_code(source, stretch):
                        self.add_move(self.moves_on(edge), live, source, stretch)

    def stores_at_definitions(self, live: Range, stretches: list[Stretch]) -> bool:
        """Whether that is cheaper than storing wherever the value leaves its register."""
        if live.virtual.recipe is not None:
            return True
        at_definitions: i64 = 0
        at_spills: i64 = 0
        for index, stretch in enumerate(stretches):
            block = stretch.block
            if stretch.place != STACK:
                if stretch.role & WRITE and _is_last_write(stretches, index):
                    if stretch.end == block.end or not block.has_frame:
                        return False
                    at_definitions += block.frequency
            elif stretch.start == block.start:
                for edge in block.incoming:
                    source = self.leaving[edge.source.index]
                    if source is not None and source.place != STACK:
                        at_spills += edge.frequency
            elif index and stretches[index - 1].place != STACK:
                if flows_into(stretches[index - 1], stretch):
                    at_spills += block.frequency
        return at_spills > 0 and at_definitions <= at_spills

    def moves_before(self, step: i64) -> _Moves:
        moves = self.before_step.get(step)
        if moves is None:
            moves = self.before_step[step] = _Moves()
        return moves

    def moves_on(self, edge: Edge) -> _Moves:
        moves = self.on_edge.get(edge)
        if moves is None:
            moves = self.on_edge[edge] = _Moves()
        return moves

    def add_move(self, moves: _Moves, live: Range, source: Stretch, to: Stretch) -> None:
        size = live.virtual.size
        recipe = live.virtual.recipe
        if to.place == STACK:
            if not source.is_stored:
                self.store(moves, live, source.place)
        elif source.place != STACK:
            moves.sources[to.place] = source.place
            moves.size_for[to.place] = size
        elif recipe is not None:
            moves.loads.append(_follow(recipe, to.place))
        else:
            moves.loads.append(copy_step(self.slot_operand(live), register(to.place, size), size))

    def store(self, moves: _Moves, live: Range, source: i64) -> None:
        size = live.virtual.size
        moves.stores.append(copy_step(register(source, size), self.slot_operand(live), size))

    def insert_moves(self) -> None:
        steps = self.liveness.steps
        for block in {self.liveness.block_of[index]: None for index in self.before_step}:
            block.steps = []
            for index in range((block.start >> 1) + 1, block.end >> 1):
                moves = self.before_step.get(index)
                if moves is not None:
                    block.steps += moves.steps()
                block.steps.append(steps[index])

    # Slots

    def slot_operand(self, live: Range) -> Operand:
        if live.slot is None:
            live.slot = self.find_slot(live)
        return live.slot.operand()

    def find_slot(self, live: Range) -> FrameSlot:
        """Ranges that are never live together share a slot, unless longjmp may revive one."""
        size = live.virtual.size
        if not self.function.source.returns_twice:
            for index in range(max(0, len(self.slots) - _SLOTS_TRIED), len(self.slots)):
                if self.slots[index].size == size and not self.occupancies[index].meets(live):
                    self.occupancies[index].absorb(live)
                    return self.slots[index]
        slot = self.function.new_slot(size, size, None)
        slot.is_spill = True
        self.slots.append(slot)
        self.occupancies.append(Range(live.virtual, live.number))
        self.occupancies[-1].absorb(live)
        return slot

    # Operands

    def place_mention(self, live: Range, mention: Stretch) -> None:
        step = self.liveness.steps[mention.start >> 1]
        recipe = live.virtual.recipe
        if mention.place == STACK and recipe is not None:
            _fold_recipe(step, recipe)
            return
        for position, operand in enumerate(step.operands):
            if self.liveness.is_range(operand.index, live):
                operand.index = mention.place
            if not self.liveness.is_range(operand.register, live):
                continue
            if mention.place != STACK:
                operand.register = mention.place
            else:
                operand.kind = MEMORY
                operand.register = self.slot_operand(live).register
                operand.size = 0
                if step.kind == COPY and step.role(position) == WRITE:
                    step.number = live.virtual.size

    def place_whole_ranges(self) -> None:
        liveness = self.liveness
        for step in liveness.steps:
            for operand in step.operands:
                if operand.register >= FIRST_VIRTUAL:
                    operand.register = liveness.range_of(operand.register).place
                if operand.index >= FIRST_VIRTUAL:
                    operand.index = liveness.range_of(operand.index).place


def _needs_code(source: Stretch, to: Stretch) -> bool:
    return to.place != STACK or not source.is_stored


def _is_last_write(stretches: list[Stretch], index: i64) -> bool:
    """False if the next mention changes the value again, in the same register."""
    place = stretches[index].place
    while index + 1 < len(stretches) and flows_into(stretches[index], stretches[index + 1]):
        index += 1
        if stretches[index].place != place or stretches[index].role:
            return stretches[index].place != place or stretches[index].role & WRITE == 0
    return True


def _follow(recipe: Step, destination: i64) -> Step:
    """A step that makes the value again. A recipe writes its last operand and reads no register."""
    step = Step(PLAIN, recipe.mnemonic, [duplicate(o) for o in recipe.operands], recipe.roles)
    step.operands[-1].register = destination
    step.detail = recipe
    return step


def _fold_recipe(step: Step, recipe: Step) -> None:
    """A value that is remade at need is not made here, or is made right where it is copied."""
    if step.kind == COPY:
        remade = _follow(recipe, step.operands[1].register)
        step.mnemonic, step.operands, step.roles = remade.mnemonic, remade.operands, remade.roles
        step.kind, step.detail = PLAIN, recipe
    else:
        step.kind = NOTHING
