"""Frames, far displacements and far branches.

From high addresses to low, a frame holds: the caller's stack arguments, argument registers
spilled for `va_arg`, the link and the frame pointer if there is one, the other saved registers,
slots, and outgoing arguments.
"""

from typing import Final

from mypy_extensions import i64

from ourocc.asm import streamer as cfi
from ourocc.asm.instructions import MEMORY, Label, Mnemonic, Operand, memory, register
from ourocc.base.diagnostics import CompileError
from ourocc.base.layout import align_up
from ourocc.codegen.emission import Emitter
from ourocc.codegen.frames import lay_out_slots
from ourocc.codegen.machine import (
    DISPATCH,
    FIRST_SLOT,
    FIRST_VIRTUAL,
    LEAVE,
    SWAP,
    FrameSlot,
    Landing,
    MachineBlock,
    MachineFunction,
    Step,
    duplicate,
)
from ourocc.codegen.output import Output
from ourocc.codegen.target import PAGE
from ourocc.ir import ops
from ourocc.ir.details import InlineAsm
from ourocc.targets.risc.forms import FIRST_FLOAT, ZERO, symbolic
from ourocc.targets.risc.macros import ADDRESS, BUNDLE, CONSTANT, Bundle
from ourocc.targets.risc.target import RiscTarget, whole

_LARGEST_FRAME: Final = 1 << 40
_NEAR: Final = 496  # how far above the stack pointer the shortest saves and restores reach
_MOST_UNROLLED_PROBES: Final = 4
_LONGEST_STEP: Final = 32  # in bytes, for what is no bundle and no `asm`
_LONGEST_FRAME_CODE: Final = 192


def is_float(number: i64) -> bool:
    return FIRST_FLOAT <= number < ZERO


class RiscEmitter(Emitter):
    def __init__(self, function: MachineFunction, target: RiscTarget, output: Output) -> None:
        super().__init__(function, target, output)
        self.risc = target
        symbol = function.source.symbol
        self.has_frame_pointer = function.needs_frame_pointer
        self.slots_follow_frame_pointer = self.has_frame_pointer and _moves_stack(function)
        placement = function.source.placement
        self.spill_size: i64 = 0 if placement is None else placement.spill_size
        # Distances down from the canonical frame address, where the stack pointer was on entry.
        self.saves_end: i64 = 0
        self.saves = self.plan_saves()
        size = lay_out_slots(function, self.settings.shares_stack) + function.outgoing_size
        if size > _LARGEST_FRAME:
            raise CompileError(symbol.position, "the stack frame is too large")
        self.frame_size: i64 = align_up(self.saves_end + size, 16)
        self.frame_pointer_depth: i64 = self.spill_size + 16 + target.record_offset
        self.first_step: i64 = self.frame_size if self.frame_size <= _NEAR else self.saves_end
        # Bounds on where each block begins and the present one ends, for the reach of branches.
        self.starts: dict[Label, int] = {}
        self.spans: dict[MachineBlock, tuple[int, int]] = {}
        self.span = (0, 0)
        is_long = self.settings.saves_every_register or self.settings.probes_stack
        is_long = is_long or self.settings.zeroed_registers != "skip"
        self.longest_frame_code = _LONGEST_FRAME_CODE * (3 if is_long else 1)

    def plan_saves(self) -> list[tuple[i64, i64]]:
        """Each saved register and its depth, lowest first."""
        function, target = self.function, self.risc
        record: list[int] = [target.frame_pointer, target.link] if self.has_frame_pointer else []
        numbers = [number for number in range(63) if self.saved >> number & 1]
        if self.settings.saves_every_register:
            numbers = self.changed_registers()
        is_changed = function.makes_calls or function.clobbered >> target.link & 1 != 0
        if not record and (is_changed or self.settings.signs_returns == "all"):
            numbers.insert(len([each for each in numbers if each < FIRST_FLOAT]), target.link)
        self.saves_end = self.spill_size + align_up(8 * len(numbers + record), 16)
        saves: list[tuple[i64, i64]] = []
        for index, number in enumerate(numbers):
            saves.append((number, self.saves_end - 8 * index))
        for index, number in enumerate(record):
            saves.append((number, self.spill_size + 16 - 8 * index))
        return saves

    def changed_registers(self) -> list[int]:
        """Those that the function, its callees or this emitter may change, but for the link."""
        function, target = self.function, self.risc
        changed = function.clobbered & ~function.reserved
        numbers = {number for number in range(63) if changed >> number & 1} | {target.scratch}
        if function.makes_calls or self.settings.probes_stack:
            numbers.add(target.tail_register)
        if any([is_float(number) for number in numbers]):
            numbers.add(target.float_scratch)
        return sorted(numbers)

    # What a target supplies

    def move(self, source: i64, destination: i64, size: i64) -> None:
        """Between registers of either bank."""
        raise NotImplementedError

    def load_constant(self, value: i64, destination: i64, size: i64) -> None:
        """Into a register of either bank."""
        raise NotImplementedError

    def add_constant(self, source: i64, value: i64, destination: i64) -> None:
        """It may use the scratch register, which is never the source."""
        raise NotImplementedError

    def load_symbol(self, place: Operand, destination: i64) -> None:
        raise NotImplementedError

    def access_symbol(self, mnemonic: Mnemonic, data: Operand, place: Operand) -> None:
        raise NotImplementedError

    def near_part(self, displacement: i64, size: i64) -> i64:
        """As much of a displacement as an access of this size can hold."""
        raise NotImplementedError

    def reach(self, condition: i64) -> i64:
        """How far a conditional branch can go."""
        raise NotImplementedError

    def branch_unless_equal(self, a: i64, b: i64, to: Label) -> None:
        raise NotImplementedError

    # Instructions

    def put(self, name: str, operands: list[Operand]) -> None:
        self.emit(self.risc.table.mnemonic(name), operands)

    def emit_step(self, step: Step) -> None:
        mnemonic, operands = step.mnemonic, step.operands
        if mnemonic is CONSTANT:
            if operands[0].kind == MEMORY:
                self.copy(operands[0], operands[1], 16)
            else:
                self.load_constant(operands[0].value, operands[1].register, operands[1].size)
        elif mnemonic is ADDRESS:
            self.load_address(operands[0], operands[1].register)
        elif mnemonic is BUNDLE:
            self.emit_bundle(step)
        elif step.number > 0:
            self.access(mnemonic, operands[0], operands[1], step.number)
        else:
            self.emit(mnemonic, operands)

    def load_address(self, place: Operand, destination: i64) -> None:
        to = self.risc.scratch if is_float(destination) else destination
        if place.symbol is not None:
            self.load_symbol(place, to)
        else:
            self.add_constant(place.register, place.value, to)
        if to != destination:
            self.move(to, destination, 8)

    def access(self, mnemonic: Mnemonic, data: Operand, place: Operand, size: i64) -> None:
        if place.symbol is not None:
            self.access_symbol(mnemonic, data, place)
            return
        near = self.near_part(place.value, size)
        if near != place.value:
            self.add_constant(place.register, place.value - near, self.risc.scratch)
            place = memory(self.risc.scratch, near)
        self.emit(mnemonic, [data, place])

    def emit_bundle(self, fused: Step) -> None:
        bundle = fused.detail
        assert isinstance(bundle, Bundle)
        labels = {
            step.detail: self.streamer.temporary()
            for step in bundle.steps
            if isinstance(step.detail, Label)
        }
        for step in bundle.steps:
            if isinstance(step.detail, Label):
                self.streamer.define(labels[step.detail])
                continue
            operands = [duplicate(operand) for operand in step.operands]
            for operand in operands:
                if operand.register >= FIRST_VIRTUAL:
                    placed = fused.operands[bundle.virtuals.index(operand.register)]
                    operand.register = placed.register
                if isinstance(operand.symbol, Label) and operand.symbol in labels:
                    operand.symbol = labels[operand.symbol]
            self.emit_step(Step(step.kind, step.mnemonic, operands, 0))

    def copy(self, source: Operand, destination: Operand, size: i64) -> None:
        if source.kind != MEMORY and destination.kind != MEMORY:
            self.move(source.register, destination.register, size)
            return
        is_store = destination.kind == MEMORY
        number = source.register if is_store else destination.register
        mnemonic = self.risc.mover(is_store, is_float(number), size)
        self.access(mnemonic, register(number, size), destination if is_store else source, size)

    def swap(self, a: Operand, b: Operand) -> None:
        spare = self.risc.float_scratch if is_float(a.register) else self.risc.scratch
        size: i64 = 16 if is_float(a.register) else 8
        self.move(a.register, spare, size)
        self.move(b.register, a.register, size)
        self.move(spare, b.register, size)

    def zero(self, registers: list[int], is_thorough: bool) -> None:
        target = self.risc
        registers = list(dict.fromkeys([*registers, target.scratch]))
        for number in [*registers, target.float_scratch] if is_thorough else registers:
            if target.has_floats or not is_float(number):
                self.load_constant(0, number, 8)

    def no_op(self) -> None:
        self.put("nop", [])

    # Branches

    def begin(self, blocks: list[MachineBlock]) -> Label:
        position = 0
        for block in blocks:
            if block.steps[-1].kind == DISPATCH and self.settings.marks_branch_targets:
                self.tabled.update([edge.target for edge in block.outgoing])
            start = position
            position += (
                4 * self.settings.marks_branch_targets
                + block.alignment
                + (self.longest_frame_code if start == 0 else 0)
            )
            for step in block.steps:
                position += self.length_bound(step)
            self.spans[block] = (start, position)
            if block.label is not None:
                self.starts[block.label] = start
        return super().begin(blocks)

    def length_bound(self, step: Step) -> int:
        detail = step.detail
        if isinstance(detail, Bundle):
            return _LONGEST_STEP * len(detail.steps)
        if isinstance(detail, Landing):
            return 2 * _LONGEST_STEP
        if isinstance(detail, InlineAsm):
            return _LONGEST_STEP * (1 + detail.template.count("\n") + detail.template.count(";"))
        if step.kind > SWAP:
            return self.longest_frame_code if step.kind == LEAVE else 16
        is_simple = step.number == 0 and step.mnemonic is not CONSTANT
        return 8 if is_simple and step.mnemonic is not ADDRESS else _LONGEST_STEP

    def emit_block(self, block: MachineBlock, opens: bool, following: MachineBlock | None) -> None:
        self.span = self.spans[block]
        super().emit_block(block, opens, following)

    def is_within(self, reach: i64, to: Label) -> bool:
        """Two prologues at most lie beyond the entry, and the bounds leave those out."""
        if to not in self.starts:  # it is no block's, so it lies within the step in hand
            return True
        return abs(self.starts[to] - self.span[1]) + 2 * self.longest_frame_code < reach

    def jump(self, to: Label) -> None:
        self.put(self.risc.jump, [symbolic(to, 0, 0)])

    def branch(self, step: Step, is_negated: bool, to: Label) -> None:
        condition = step.number ^ 1 if is_negated else step.number
        if self.is_within(self.reach(condition), to):
            self.put(self.risc.branches[condition], [*step.operands, symbolic(to, 0, 0)])
            return
        past = self.streamer.temporary()
        self.put(self.risc.branches[condition ^ 1], [*step.operands, symbolic(past, 0, 0)])
        self.jump(to)
        self.streamer.define(past)

    # The frame

    def stack_size(self) -> i64:
        return self.frame_size

    def frame_offset(self, slot: FrameSlot) -> i64:
        if slot.incoming_offset >= 0:
            return slot.incoming_offset - self.spill_size
        return slot.offset + self.function.outgoing_size - self.frame_size

    def resolve_slot(self, operand: Operand) -> None:
        slot = self.function.slot_at(operand.register)
        if self.slots_follow_frame_pointer and slot is not self.function.stack_bottom:
            operand.register = self.risc.frame_pointer
            operand.value += self.frame_offset(slot) + self.frame_pointer_depth
        else:
            operand.register = self.risc.stack_pointer
            operand.value += self.frame_offset(slot) + self.frame_size

    def resolve_slots(self, steps: list[Step]) -> None:
        for step in steps:
            for operand in step.operands:
                if operand.register <= FIRST_SLOT:
                    self.resolve_slot(operand)

    def move_stack(self, distance: i64) -> None:
        if distance:
            self.add_constant(self.risc.stack_pointer, distance, self.risc.stack_pointer)

    def save_registers(self) -> None:
        """Take the frame's first step, and store the saved registers."""
        self.move_stack(-self.first_step)
        self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, self.first_step)
        for number, depth in self.saves:
            self.copy(whole(number), memory(self.risc.stack_pointer, self.first_step - depth), 8)

    def restore_registers(self) -> None:
        for number, depth in self.saves:
            self.copy(memory(self.risc.stack_pointer, self.first_step - depth), whole(number), 8)
        self.move_stack(self.first_step)

    def prologue(self) -> None:
        target = self.risc
        if self.first_step:
            self.save_registers()
            self.describe_saves(True)
        if self.has_frame_pointer:
            distance = self.first_step - self.frame_pointer_depth
            self.add_constant(target.stack_pointer, distance, target.frame_pointer)
            self.describe_base(True)
        depth = self.first_step
        if self.settings.probes_stack:
            depth = self.first_probe(depth)
            depth = self.probe_pages(depth, (self.frame_size - depth) // PAGE)
        if self.frame_size > depth:
            self.move_stack(depth - self.frame_size)
            self.note_depth(self.frame_size)
            if self.settings.probes_stack:
                self.touch_stack()

    def note_depth(self, depth: i64) -> None:
        if not self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, depth)

    def touch_stack(self) -> None:
        self.copy(whole(ZERO), memory(self.risc.stack_pointer, 0), 8)

    def first_probe(self, depth: i64) -> i64:
        """See that the stack pointer is touched before it takes a long step. Returns its depth.

        A call pushes nothing, and a caller, ours or GCC's, may leave up to 1 KiB untouched.
        """
        if not self.saves and self.frame_size - depth > PAGE // 2:
            depth += PAGE // 2
            self.move_stack(-PAGE // 2)
            self.note_depth(depth)
            self.touch_stack()
        elif self.slots_follow_frame_pointer and depth > self.saves_end:
            self.touch_stack()
        return depth

    def probe_pages(self, depth: i64, count: i64) -> i64:
        """Move the stack pointer down a page at a time, touching each. Returns the new depth."""
        stack, end = self.risc.stack_pointer, self.risc.tail_register
        # The loop needs a register, and only on entry is one sure to be free.
        if count <= _MOST_UNROLLED_PROBES or not self.function.blocks[0].has_frame:
            for page in range(count):
                self.move_stack(-PAGE)
                self.note_depth(depth + PAGE * (page + 1))
                self.touch_stack()
            return depth + PAGE * count
        again = self.streamer.temporary()
        self.add_constant(stack, -PAGE * count, end)
        if not self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA, end, depth + PAGE * count)
        self.streamer.define(again)
        self.move_stack(-PAGE)
        self.touch_stack()
        self.branch_unless_equal(stack, end, again)
        if not self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA_REGISTER, stack)
        return depth + PAGE * count

    def epilogue_length(self) -> i64:
        return len(self.saves) + (self.frame_size > 0)

    def leave(self, step: Step) -> None:
        target = self.risc
        has_epilogue = self.frame_is_open and self.frame_size > 0
        if has_epilogue:
            self.cfi(cfi.CFI_REMEMBER_STATE)
            if self.slots_follow_frame_pointer:
                distance = self.frame_pointer_depth - self.first_step
                self.add_constant(target.frame_pointer, distance, target.stack_pointer)
            else:
                self.move_stack(self.frame_size - self.first_step)
            if self.has_frame_pointer or self.frame_size > self.first_step:
                self.cfi(cfi.CFI_DEF_CFA, target.stack_pointer, self.first_step)
            if self.first_step:
                self.restore_registers()
                self.describe_frame(False)
        self.return_or_jump(step)
        if has_epilogue:
            self.cfi(cfi.CFI_RESTORE_STATE)

    def return_or_jump(self, step: Step) -> None:
        self.emit_step(step)

    def describe_frame(self, is_open: bool) -> None:
        self.describe_base(is_open)
        self.describe_saves(is_open)

    def describe_base(self, is_open: bool) -> None:
        if is_open and self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA, self.risc.frame_pointer, self.frame_pointer_depth)
        else:
            self.cfi(cfi.CFI_DEF_CFA, self.risc.stack_pointer, self.frame_size if is_open else 0)

    def describe_saves(self, is_open: bool) -> None:
        for number, depth in self.saves:
            operation = cfi.CFI_OFFSET if is_open else cfi.CFI_RESTORE
            self.cfi(operation, self.risc.dwarf_number(number), -depth if is_open else 0)


def _moves_stack(function: MachineFunction) -> bool:
    for block in function.source.blocks:
        for value in block.body:
            if value.has(ops.MOVES_STACK):
                return True
    return False
