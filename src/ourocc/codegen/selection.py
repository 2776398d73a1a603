"""Instruction selection: the part that every target shares.

Blocks and their instructions are visited last to first, so each value's users come before it.
A user either folds the value into its own instruction, or asks for its register; a value whose
register nobody asked for is skipped.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.analysis.frequencies import edge_frequency, highest_frequency, is_measured
from ourocc.analysis.second_returns import returns_twice
from ourocc.asm.instructions import WRITE, Label, Mnemonic, Operand, register
from ourocc.base.diagnostics import CompileError
from ourocc.codegen.machine import (
    CALL,
    DEFINE,
    FIRST_VIRTUAL,
    JUMP,
    NO_MNEMONIC,
    ONCE,
    PLAIN,
    STOP,
    Edge,
    FrameSlot,
    JumpTable,
    Landing,
    MachineBlock,
    MachineFunction,
    MachineLoop,
    Step,
    pseudo,
    register_copy,
)
from ourocc.codegen.moves import sequence
from ourocc.codegen.output import Output
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.calls import call_has
from ourocc.ir.dead_code import has_effect
from ourocc.ir.details import Placement
from ourocc.ir.symbols import CAUGHT, MUST_TAIL, RETURNS_BY_JUMP
from ourocc.ir.types import Type
from ourocc.ir.values import Block, Function, Loop, Value

_HOTTEST: Final = 1e7
_READ: Final = -1  # the mark of a phi whose register has been asked for; all have one


@final
class Selection:
    """Needs the function's uses counted and its frequencies estimated."""

    def __init__(self, function: Function, target: Target, output: Output) -> None:
        self.function = function
        self.target = target
        self.output = output
        self.settings = output.settings
        self.scale = 1.0  # which keeps measured frequencies apart, however high they are
        self.word = target.word
        self.table_register: i64 = 0  # the global offset table's address, where code needs it
        self.machine = MachineFunction(function)
        self.registers = vec[i64]([0] * function.value_count)
        self.results: dict[Value, list[Value]] = {}
        self.asm_outputs: dict[Value, dict[i64, i64]] = {}
        self.steps: list[Step] = []
        self.caught_call: Step | None = None
        self.calls: dict[Step, Value] = {}  # for a debugger
        self.block = function.entry
        self.current = function.entry.terminator
        self.index: i64 = 0  # of `current` in its block
        self.position: i64 = 0

    def run(self, loops: list[Loop]) -> None:
        self.copy_structure(loops)
        self.number_epochs()
        phi_copies: list[tuple[Edge, list[Step]]] = []
        for block in reversed(self.function.blocks):
            if block.phis:
                self.block = block
                for index, edge in enumerate(self.machine_block(block).incoming):
                    phi_copies.append((edge, self.copies_for_phis(block, index)))
        for block in reversed(self.function.blocks):
            self.select_block(block)
        for edge, steps in phi_copies:
            if steps:
                self.machine.insert_on_edge(edge, steps)
        self.receive_parameters()
        self.target.enter_function(self)
        self.machine.blocks[0].steps[:0] = self.steps

    def copy_structure(self, loops: list[Loop]) -> None:
        machine = self.machine
        if is_measured(self.function):
            self.scale = min(_HOTTEST / highest_frequency(self.function), 1.0)
            symbol = self.function.symbol
            machine.hot_frequency = 1 + self.weight(symbol.hot_count / symbol.entry_count)
        twins: dict[Loop, MachineLoop] = {}
        for loop in reversed(loops):
            twins[loop] = MachineLoop(None if loop.parent is None else twins[loop.parent])
            machine.loops.append(twins[loop])
        for block in self.function.blocks:
            twin = machine.new_block(self.weight(block.frequency))
            if block.loop is not None:
                twin.loop = twins[block.loop]
            if block.label is not None:
                twin.label = self.output.label(block.label)
                twin.is_pinned = True
            if self.function.returns_twice:
                twin.returns_twice = any([returns_twice(value) for value in block.body])
        # Each block's edges keep the IR's order, both incoming and outgoing.
        for block in self.function.blocks:
            twin = self.machine_block(block)
            for source in block.predecessors:
                frequency = self.weight(edge_frequency(source, block))
                edge = Edge(self.machine_block(source), twin, frequency)
                twin.incoming.append(edge)
                edge.source.outgoing.append(edge)
        for block in self.function.blocks:
            if len(block.successors) > 1:
                twin = self.machine_block(block)
                by_target = {edge.target: edge for edge in twin.outgoing}
                twin.outgoing = [by_target[self.machine_block(to)] for to in block.successors]
        for address in self.function.slots:
            slot = address.slot
            slot.index = len(machine.slots)
            frame_slot = machine.new_slot(slot.size, slot.alignment, slot.scope)
            frame_slot.incoming_offset = slot.incoming_offset
            # A buffer of characters can then overflow only into another, or into the guard.
            is_buffer = slot.buffer_size > 0
            frame_slot.tier = 3 if slot.is_guard else 2 if is_buffer else int(slot.holds_array)

    def weight(self, frequency: float) -> i64:
        """For size, an instruction counts the same wherever it is."""
        if self.settings.for_size:
            return ONCE
        if frequency > 1.0:
            frequency = max(frequency * self.scale, 1.0)
        return 1 + int(min(frequency, _HOTTEST) * ONCE)

    def number_epochs(self) -> None:
        """Mark each value with its epoch: within one, memory does not change."""
        epoch: i64 = 0
        for block in self.function.blocks:
            epoch += 1
            for phi in block.phis:
                phi.mark = 0
            for value in block.body:
                value.mark = epoch
                if value.op == ops.RESULT:
                    self.results.setdefault(value.args[0], []).append(value)
                elif not _is_foldable(value):
                    epoch += 1
            block.terminator.mark = epoch

    def select_block(self, block: Block) -> None:
        self.block = block
        backwards: list[Step] = []
        self.select(block.terminator, backwards)
        for index in range(len(block.body) - 1, -1, -1):
            value = block.body[index]
            self.index = index
            number = self.registers[value.id]
            if number > 0 or (number == 0 and not _is_foldable(value)):
                self.select(value, backwards)
        backwards.reverse()
        self.machine_block(block).steps = backwards

    def select(self, value: Value, backwards: list[Step]) -> None:
        self.current = value
        self.position = value.position
        if value.op == ops.JUMP:
            self.add(pseudo(JUMP))
        elif value.op == ops.UNREACHABLE:
            self.add(pseudo(STOP))
        elif value.op == ops.MATERIALIZE:
            self.materialize(value)
        elif value.op == ops.CATCH:
            self.catch(value)
        else:
            self.target.select(self, value)
            if value.op == ops.CALL and value.site.traits & MUST_TAIL:
                self.refuse_tail_call(value)
            if value.op == ops.CALL and (value.site.traits & CAUGHT or self.function.points):
                self.note_call(value, [step for step in self.steps if step.kind == CALL][-1])
        self.flush(backwards)

    def refuse_tail_call(self, call: Value) -> None:
        placement = call.site.placement
        reason = "something must be done after it"
        assert placement is not None
        if _has_arguments_in_frame(placement):
            reason = "its arguments on the stack do not fit where the caller's are"
        if self.block.terminator.op != ops.UNREACHABLE or placement.reuses_stack:
            raise CompileError(call.position, "cannot tail-call: " + reason)

    def note_call(self, call: Value, step: Step) -> None:
        if call.site.traits & CAUGHT:
            self.caught_call = step
        if self.settings.level > 0:
            self.calls[step] = call

    def flush(self, backwards: list[Step]) -> None:
        steps = self.steps
        while steps:
            backwards.append(steps.pop())

    def catch(self, value: Value) -> None:
        """There is no call if it was inlined, which it is only if nothing in it can unwind."""
        if self.caught_call is not None:
            self.caught_call.detail = Landing(self.frame_slot(value.args[0]))
            self.caught_call = None
            self.machine.has_landings = True

    def materialize(self, value: Value) -> None:
        number = self.register_of(value)
        self.target.load_leaf(self, value.args[0], number)
        step = self.steps[0]
        is_single = len(self.steps) == 1 and step.kind == PLAIN and step.writes == 0
        if is_single and step.operands[0].register < FIRST_VIRTUAL:
            self.machine.virtual(number).recipe = step

    def receive_parameters(self) -> None:
        placement = self.function.placement
        assert placement is not None
        self.position = self.function.symbol.position
        for index, parameter in enumerate(self.function.parameters):
            number = self.registers[parameter.id]
            if number:
                self.copy(placement.arguments[index].register, number, parameter.type)

    def copies_for_phis(self, block: Block, predecessor: i64) -> list[Step]:
        self.position = 0
        sources: dict[i64, i64] = {}
        types: dict[i64, Type] = {}
        for phi in block.phis:
            if not ops.is_leaf(phi.args[predecessor].op):
                number = self.home_of(phi)
                sources[number] = self.register_of(phi.args[predecessor])
                types[number] = phi.type
        for source, to, is_swap in sequence(sources):
            if is_swap:
                type = max(types[source], types[to], key=_size_of)
                spare = self.new_register(type)
                self.copy(to, spare, type)
                self.copy(source, to, type)
                self.copy(spare, source, type)
            else:
                self.copy(source, to, types[to])
        for phi in block.phis:
            if ops.is_leaf(phi.args[predecessor].op):
                self.move_into(phi.args[predecessor], self.home_of(phi))
        steps = self.steps
        self.steps = []
        return steps

    # For the target's rules

    def add(self, step: Step) -> Step:
        step.position = self.position
        self.steps.append(step)
        return step

    def emit(self, mnemonic: Mnemonic, operands: list[Operand]) -> Step:
        return self.add(Step(PLAIN, mnemonic, operands, mnemonic.roles(len(operands))))

    def copy(self, source: i64, destination: i64, type: Type) -> None:
        self.add(register_copy(source, destination, register_size(type)))

    def define(self, number: i64, type: Type) -> Step:
        """Start the life of a register whose first value does not matter."""
        return self.add(Step(DEFINE, NO_MNEMONIC, [register(number, register_size(type))], WRITE))

    def new_register(self, type: Type) -> i64:
        return self.machine.new_virtual(self.target.bank_of(type), register_size(type))

    def register_of(self, value: Value) -> i64:
        """The register that holds `value`. Bits beyond its type's width hold anything."""
        if ops.is_leaf(value.op):
            number = self.new_register(value.type)
            self.move_into(value, number)
            return number
        if self.is_alias(value):
            number = self.register_of(value.args[0])
            virtual = self.machine.virtual(number)
            virtual.size = max(virtual.size, register_size(value.type))
            return number
        if value.op == ops.PHI:
            value.mark = _READ
        return self.home_of(value)

    def home_of(self, value: Value) -> i64:
        number = self.registers[value.id]
        if number == 0:
            number = self.registers[value.id] = self.new_register(value.type)
        return number

    def is_alias(self, value: Value) -> bool:
        if value.type.is_vector:
            return (
                value.op == ops.BITCAST
                and value.args[0].type.is_vector
                and not value.args[0].has(ops.LEAF)
            )
        return value.has(ops.RESIZE) and self.target.is_free_conversion(value)

    def existing_register(self, value: Value) -> i64:
        """0 if selection gave it none."""
        while self.is_alias(value):
            value = value.args[0]
        return 0 if ops.is_leaf(value.op) else max(self.registers[value.id], 0)

    def operand(self, value: Value) -> Operand:
        return register(self.register_of(value), value.type.size)

    def move_into(self, value: Value, destination: i64) -> None:
        if value.op == ops.UNDEF:
            self.define(destination, value.type)
        elif ops.is_leaf(value.op):
            self.target.load_leaf(self, value, destination)
        else:
            self.copy(self.register_of(value), destination, value.type)

    def is_wanted(self, value: Value) -> bool:
        """Whether something later has asked for this value's register."""
        if value.op == ops.PHI:
            return value.mark == _READ
        return not ops.is_leaf(value.op) and self.registers[value.id] > 0

    def dies_here(self, value: Value) -> bool:
        """A guess at whether the instruction in hand may overwrite it for free."""
        while value.op == ops.TRUNC:
            value = value.args[0]
        if ops.is_leaf(value.op):
            return True
        return not self.is_wanted(value) and value.home.loop is self.block.loop

    def can_fold(self, value: Value) -> bool:
        """Whether computing a pure value as part of the instruction in hand repeats no work."""
        return value.uses == 1 and value.home.loop is self.block.loop

    def can_fold_load(self, value: Value) -> bool:
        return (
            value.op == ops.LOAD
            and value.uses == 1
            and value.mark == self.current.mark
            and value.access.is_plain
        )

    def skip(self, value: Value) -> None:
        """The instruction in hand has done the work of an earlier one with an effect."""
        self.registers[value.id] = -1

    def is_skipped(self, value: Value) -> bool:
        return self.registers[value.id] < 0

    def previous(self) -> Value | None:
        """The instruction just before the one in hand, which is no terminator."""
        return self.block.body[self.index - 1] if self.index else None

    def results_of(self, value: Value) -> list[Value]:
        return self.results.get(value, [])

    def frame_slot(self, address: Value) -> FrameSlot:
        return self.machine.slots[address.slot.index]

    def machine_block(self, block: Block) -> MachineBlock:
        return self.machine.blocks[block.order]

    def label(self, address: Value) -> Label:
        return self.output.label(address.symbol)

    def jump_table(self, switch: Value, is_relative: bool) -> JumpTable:
        edges: list[int] = []
        for case in switch.cases:
            edges += [case.successor] * (case.high - case.low + 1)
        label = self.output.streamer.temporary()
        table = JumpTable(label, self.machine_block(self.block), edges, is_relative)
        self.machine.tables.append(table)
        return table

    def pass_in_registers(self, call: Value) -> i64:
        """Returns the mask of those that now hold an argument."""
        placement = call.site.placement
        assert placement is not None
        mask: i64 = 0
        # Leaves last: a register that they fill may yet hold another argument's value.
        for leaves in (False, True):
            for index, place in enumerate(placement.arguments):
                argument = call.args[index + 1]
                if place.register >= 0 and ops.is_leaf(argument.op) == leaves:
                    self.move_into(argument, place.register)
                    mask |= 1 << place.register
        return mask

    def tail_call(self) -> Value | None:
        """The call that the return in hand can become a jump to, if there is one."""
        function, settings = self.function, self.settings
        body = self.block.body
        index = len(body) - 1
        while index >= 0 and body[index].op == ops.RESULT:
            index -= 1
        if index < 0 or body[index].op != ops.CALL:
            return None
        call = body[index]
        is_wanted = function.frame_is_private and settings.level >= 2 and settings.tail_calls
        if not is_wanted and not call.site.traits & MUST_TAIL:
            return None
        theirs, ours = call.site.placement, function.placement
        assert theirs is not None and ours is not None
        is_balanced = not theirs.stack_size and theirs.popped_size == ours.popped_size
        if not is_balanced or settings.saves_every_register:
            return None
        if not function.frame_is_private and _has_arguments_in_frame(theirs):
            return None
        # The profiler finds a function by the return address of its call to `_mcount`.
        if settings.realigns_stack or settings.counts_calls or not self.target.has_tail_calls:
            return None
        if settings.marks_branch_targets and call_has(call, RETURNS_BY_JUMP):
            return None  # our caller has no mark for it to land on
        returned = self.block.terminator.args
        for position, value in enumerate(returned):
            if value.op != ops.RESULT or value.args[0] is not call:
                return None
            if theirs.results[value.number].register != ours.results[position].register:
                return None
        # A result outside the allocator's banks, such as x87's, must be taken off its stack.
        for place in theirs.results:
            if self.target.bank_of(place.type).mask == 0 and len(theirs.results) != len(returned):
                return None
        return call


def _has_arguments_in_frame(placement: Placement) -> bool:
    """An aggregate that goes by reference is a copy in the caller's frame."""
    return placement.stack_size > 0 or any([each.is_reference for each in placement.arguments])


def _is_foldable(value: Value) -> bool:
    return value.has(ops.PURE) or (value.op == ops.LOAD and not has_effect(value))


def register_size(type: Type) -> i64:
    """The bytes that copies and spills of this type move."""
    return 4 if type.size <= 4 else 8 if type.size <= 8 else max(type.size, 16)


def _size_of(type: Type) -> int:
    return type.size
