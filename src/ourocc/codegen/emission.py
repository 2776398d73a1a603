"""Writes an allocated function to the streamer. A target supplies its frame and its jumps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ourocc.analysis.hotness import has_hot_block
from ourocc.asm.instructions import Instruction, Label, Mnemonic, Operand, register
from ourocc.asm.streamer import CFI_END, CFI_START
from ourocc.base.diagnostics import CompileError
from ourocc.codegen import machine
from ourocc.codegen.frames import place_prologues
from ourocc.codegen.inline_asm import fill_template
from ourocc.codegen.landings import LandingTable
from ourocc.codegen.layout import align_as_asked, arrange, drop_needless_steps, share_epilogues
from ourocc.codegen.machine import (
    FIRST_SLOT,
    FrameSlot,
    Landing,
    MachineBlock,
    MachineFunction,
    Step,
)
from ourocc.codegen.output import Output
from ourocc.codegen.reloads import forward_spills
from ourocc.codegen.target import Target
from ourocc.ir.details import InlineAsm
from ourocc.ir.symbols import COLD, HOT, NAKED, RETAINED

if TYPE_CHECKING:
    from ourocc.codegen.debug.recording import Recorder


class Emitter:
    def __init__(self, function: MachineFunction, target: Target, output: Output) -> None:
        self.function = function
        self.target = target
        self.output = output
        self.streamer = output.streamer
        self.settings = output.settings
        self.saved = function.clobbered & target.callee_saved & ~function.reserved
        self.describes_frames = (
            output.settings.unwind_tables or output.settings.debug or function.has_landings
        )
        settings = output.settings
        asked = settings.loop_alignment | settings.jump_alignment | settings.label_alignment
        self.aligns_as_asked = asked != 0 and settings.level > 0 and not settings.for_size
        self.recorder: Recorder | None = None
        self.landings: LandingTable | None = None
        self.tabled: set[MachineBlock] = set()  # that need a mark, as a jump table leads to them
        self.patched: Label | None = None
        self.counting: Label | None = None  # the call to __fentry__
        self.frame_is_open = False  # as the unwind table has it at this point

    # What a target supplies

    def resolve_slot(self, operand: Operand) -> None:
        """Turn a reference to a frame slot into one relative to a register."""
        raise NotImplementedError

    def frame_offset(self, slot: FrameSlot) -> i64:
        """The distance from the canonical frame address up to a slot."""
        raise NotImplementedError

    def stack_size(self) -> i64:
        """From the canonical frame address down to the end of the fixed frame."""
        raise NotImplementedError

    def no_op(self) -> None:
        raise NotImplementedError

    def mark_entry(self) -> None:
        """Say that an indirect call may arrive here."""
        self.mark_branch_target()

    def mark_branch_target(self) -> None:
        """Say that an indirect jump may arrive here."""
        raise CompileError(0, "option '-fcf-protection' is not supported for this target")

    def count_entry(self) -> None:
        raise NotImplementedError

    def zero(self, registers: list[int], is_thorough: bool) -> None:
        """If `is_thorough`, also those that the allocator does not know of."""
        raise NotImplementedError

    def prologue(self) -> None:
        raise NotImplementedError

    def leave(self, step: Step) -> None:
        """The epilogue if the frame is open, then the return or tail call."""
        raise NotImplementedError

    def describe_frame(self, is_open: bool) -> None:
        """Tell the unwind table that the code from here on has, or lacks, the frame."""
        raise NotImplementedError

    def epilogue_length(self) -> i64:
        raise NotImplementedError

    def copy(self, source: Operand, destination: Operand, size: i64) -> None:
        raise NotImplementedError

    def swap(self, a: Operand, b: Operand) -> None:
        raise NotImplementedError

    def jump(self, to: Label) -> None:
        raise NotImplementedError

    def branch(self, step: Step, is_negated: bool, to: Label) -> None:
        raise NotImplementedError

    def call(self, step: Step) -> None:
        self.emit_step(step)

    def sequence(self, step: Step) -> None:
        raise NotImplementedError

    def improve(self, steps: list[Step]) -> None:
        """Choose other instructions for a block, now that its registers are known."""

    # The rest

    def emit(self, mnemonic: Mnemonic, operands: list[Operand]) -> None:
        self.streamer.instruction(Instruction(mnemonic, operands))

    def emit_step(self, step: Step) -> None:
        instruction = Instruction(step.mnemonic, step.operands)
        instruction.prefixes = step.prefixes
        self.streamer.instruction(instruction)

    def cfi(self, operation: i64, register: i64 = 0, offset: i64 = 0) -> None:
        if self.describes_frames:
            self.streamer.cfi(operation, register, offset)

    def label_of(self, block: MachineBlock) -> Label:
        if block.label is None:
            block.label = self.streamer.temporary()
        return block.label

    def emit_function(self) -> None:
        function, settings = self.function, self.settings
        symbol = function.source.symbol
        if symbol.has(NAKED) and any([slot.size for slot in function.slots]):
            raise CompileError(symbol.position, "a 'naked' function has no frame for its variables")
        if settings.level > 1 and any([slot.is_spill for slot in function.slots]):
            forward_spills(function)
        drop_needless_steps(function, self.target.bank_of(self.target.word))
        openers = place_prologues(function, self.saved | self.target.fixed_registers)
        if self.epilogue_length() > (1 if settings.for_size else 2):
            share_epilogues(function)
        blocks = arrange(function, openers, settings)
        if self.aligns_as_asked:
            align_as_asked(blocks, settings, self.target.loop_alignment)
        self.label_jump_targets(blocks)
        label = self.begin(blocks)
        for index, block in enumerate(blocks):
            following = blocks[index + 1] if index + 1 < len(blocks) else None
            self.emit_block(block, block in openers, following)
        if self.recorder is not None:
            self.recorder.end()
            self.recorder = None
        self.cfi(CFI_END)
        self.streamer.end_symbol(label)
        self.emit_jump_tables(blocks)
        if self.landings is not None:
            self.landings.emit(self.target.word.size)
        if self.patched is not None:
            self.streamer.section("__patchable_function_entries", "aw", "progbits")
            self.streamer.align(self.target.word.size)
            self.streamer.address(self.target.word.size, self.patched)
        if self.counting is not None and self.settings.lists_counting:
            self.streamer.section("__mcount_loc", "a", "progbits")
            self.streamer.address(self.target.word.size, self.counting)

    def label_jump_targets(self, blocks: list[MachineBlock]) -> None:
        for index, block in enumerate(blocks):
            ending = block.steps[-1]
            if ending.kind == machine.DISPATCH and ending.detail is None:
                continue
            can_fall = ending.kind == machine.JUMP or ending.kind == machine.BRANCH
            if (
                ending.kind == machine.BRANCH
                and block.outgoing[0].target is block.outgoing[1].target
            ):
                block.steps[-1] = machine.pseudo(machine.JUMP)
            for edge in block.outgoing:
                if not can_fall or index + 1 == len(blocks) or edge.target is not blocks[index + 1]:
                    self.label_of(edge.target)

    def begin(self, blocks: list[MachineBlock]) -> Label:
        streamer, settings = self.streamer, self.settings
        symbol = self.function.source.symbol
        is_unused = symbol.entry_count == 0 and not symbol.has(HOT)
        is_cold = (symbol.has(COLD) or is_unused) and settings.level > 1
        is_hot = symbol.has(HOT) or has_hot_block(self.function.source)
        name = ".text"
        if settings.level > 1 and "reorder-functions" not in settings.disabled_passes:
            name += ".unlikely" if is_cold else ".hot" if is_hot else ""
        if settings.function_sections or symbol.has(RETAINED):
            name += "." + symbol.name
        flags = "axR" if symbol.has(RETAINED) else "ax"
        self.output.enter_section(symbol.section or name, flags, symbol)
        is_fast = settings.level > 1 and not settings.for_size and not is_cold
        alignment = max(
            symbol.alignment,
            settings.function_alignment or (self.target.function_alignment if is_fast else 1),
        )
        if alignment > 1:
            streamer.align(alignment)
        label = self.output.label(symbol)
        total, _, before = settings.patchable_entry.partition(",")
        padding = int(total or "0") - int(before or "0")
        patched = self.pad(int(before or "0"))
        streamer.declare(label, "function")
        streamer.define(label)
        if self.recorder is not None:
            self.recorder.begin()
        self.cfi(CFI_START)
        if self.function.has_landings:
            start = streamer.temporary()
            streamer.define(start)
            self.landings = LandingTable(streamer, start)
        if settings.marks_branch_targets:
            marks = settings.marks_entry
            if symbol.may_be_called_indirectly() if marks is None else marks:
                self.mark_entry()
        self.patched = patched or self.pad(padding)
        if patched is not None:
            self.pad(padding)
        if settings.counts_calls and settings.counts_before_prologue and not symbol.has(NAKED):
            self.count_entry()
        if self.function.source.labels:
            # A label whose block is gone is never jumped to, but must still have an address.
            emitted = {block.label for block in blocks}
            for taken in self.function.source.labels:
                if self.output.label(taken) not in emitted:
                    streamer.define(self.output.label(taken))
        return label

    def pad(self, count: int) -> Label | None:
        """No-ops for a tracer to patch. Returns where they begin."""
        if count <= 0:
            return None
        start = self.streamer.temporary()
        self.streamer.define(start)
        for _ in range(count):
            self.no_op()
        return start

    def emit_block(self, block: MachineBlock, opens: bool, following: MachineBlock | None) -> None:
        if block.alignment > 1 and self.aligns_as_asked:
            self.streamer.align(block.alignment)
        elif block.loop_size and self.target.fetch_size:
            self.streamer.align(self.target.fetch_size, block.loop_size - 1)
        elif block.alignment > 1:
            self.streamer.align(min(block.alignment, self.target.loop_alignment), 10)
        if self.frame_is_open != (block.has_frame and not opens):
            self.frame_is_open = not self.frame_is_open
            self.describe_frame(self.frame_is_open)
        if block.label is not None:
            self.streamer.define(block.label)
        if self.settings.marks_branch_targets and (block.is_pinned or block in self.tabled):
            self.mark_branch_target()
        recorder = self.recorder
        is_naked = self.function.source.symbol.has(NAKED)
        if opens:
            self.frame_is_open = True
            if recorder is not None:
                recorder.note_prologue(block)
            if not is_naked:
                self.prologue()
        self.improve(block.steps)
        for step in block.steps:
            for operand in step.operands:
                if operand.register <= FIRST_SLOT:
                    self.resolve_slot(operand)
            kind = step.kind
            if recorder is not None and _makes_code(step, block, following):
                recorder.note(step, block)
            if kind == machine.PLAIN or kind == machine.DISPATCH:
                self.emit_step(step)
            elif kind == machine.CALL:
                if isinstance(step.detail, Landing):
                    self.call_and_catch(step, step.detail)
                else:
                    self.call(step)
                    if recorder is not None:
                        recorder.note_return_from(step, block)
            elif kind == machine.COPY:
                self.copy(step.operands[0], step.operands[1], step.number)
            elif kind == machine.JUMP:
                self.go_to(block.outgoing[0].target, following)
            elif kind == machine.BRANCH:
                self.emit_branch(step, block, following)
            elif kind == machine.NOTHING:
                continue
            elif kind == machine.LEAVE:
                if not is_naked:
                    if self.settings.zeroed_registers != "skip" and not step.operands:
                        self.zero_before(step)
                    self.leave(step)
                    if recorder is not None:
                        recorder.note_return_from(step, block)
            else:
                self.emit_unusual(step, block, following)

    def zero_before(self, leave: Step) -> None:
        """The choices that end in -arg get the other registers zeroed too."""
        choice, function, target = self.settings.zeroed_registers, self.function, self.target
        mask = target.caller_saved & ~leave.reads & ~function.reserved
        if choice.startswith("used"):
            assert function.source.placement is not None
            received = [place.register for place in function.source.placement.arguments]
            mask &= function.clobbered | machine.mask_of(
                [each for each in received if 0 <= each < 63]
            )
        if "gpr" in choice:
            mask &= target.bank_of(target.word).mask
        if not self.settings.saves_every_register:
            registers: list[int] = [number for number in range(63) if mask >> number & 1]
            self.zero(registers, choice in ("all", "all-arg"))

    def call_and_catch(self, step: Step, landing: Landing) -> None:
        """An unwinder restores what a return would, so the two ways can join at once."""
        streamer, size = self.streamer, self.target.word.size
        start, end, pad, done = [streamer.temporary() for _ in range(4)]
        assert self.landings is not None
        self.landings.calls.append((start, end, pad))
        streamer.define(start)
        self.call(step)
        streamer.define(end)
        self.jump(done)
        streamer.define(pad)
        if self.settings.marks_branch_targets:
            self.mark_branch_target()
        slot = landing.slot.operand()
        self.resolve_slot(slot)
        self.copy(register(self.target.exception_register, size), slot, size)
        streamer.define(done)

    def go_to(self, block: MachineBlock, following: MachineBlock | None) -> None:
        if block is not following:
            self.jump(self.label_of(block))

    def emit_branch(self, step: Step, block: MachineBlock, following: MachineBlock | None) -> None:
        taken, other = block.outgoing[0], block.outgoing[1]
        is_negated = taken.target is following or (
            other.target is not following and other.frequency > taken.frequency
        )
        if is_negated:
            taken, other = other, taken
        self.branch(step, is_negated, self.label_of(taken.target))
        self.go_to(other.target, following)

    def emit_unusual(self, step: Step, block: MachineBlock, following: MachineBlock | None) -> None:
        detail = step.detail
        if step.kind == machine.SWAP:
            self.swap(step.operands[0], step.operands[1])
        elif step.kind == machine.SEQUENCE:
            self.sequence(step)
        elif isinstance(detail, Label):
            self.streamer.define(detail)
        elif isinstance(detail, bytes):
            self.streamer.data(detail)
        elif step.kind == machine.ASSEMBLY:
            is_goto = step is block.steps[-1]
            assert isinstance(detail, InlineAsm)
            edges = [block.outgoing[index] for index in detail.destinations]
            labels = [self.streamer.spelling(self.label_of(edge.target)) for edge in edges]
            self.output.asm_count += 1
            try:
                text = fill_template(step, self.target.asm_dialect(), labels, self.output.asm_count)
            except CompileError as error:
                self.output.diagnostics.error(error.position, error.message)
            else:
                if text.strip():
                    self.streamer.assembly(text, step.position)
            if is_goto:
                self.go_to(block.outgoing[0].target, following)

    def emit_jump_tables(self, blocks: list[MachineBlock]) -> None:
        """In the order of their jumps. Linux's objtool takes a table to end at the next jump's."""
        streamer = self.streamer
        tables = {table.block: table for table in self.function.tables}
        for table in [tables[block] for block in blocks if block in tables] if tables else []:
            symbol = self.function.source.symbol
            name = ".rodata." + symbol.name if self.settings.function_sections else ".rodata"
            self.output.open_section(name, "a", symbol)
            size = 4 if table.is_relative else self.target.word.size
            streamer.align(size)
            streamer.define(table.label)
            for edge in table.edges:
                to = self.label_of(table.block.outgoing[edge].target)
                streamer.address(size, to, 0, table.label if table.is_relative else None)


def _makes_code(step: Step, block: MachineBlock, following: MachineBlock | None) -> bool:
    if step.kind == machine.JUMP:
        return block.outgoing[0].target is not following
    return step.kind != machine.NOTHING and step.kind != machine.STOP
