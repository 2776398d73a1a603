"""x86 frames, copies and jumps.

From high addresses to low, a frame holds: the caller's stack arguments, the return address,
the frame pointer if there is one, saved registers, slots, and outgoing arguments.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm import streamer as cfi
from ourocc.asm.instructions import (
    MEMORY,
    Label,
    Mnemonic,
    Operand,
    immediate,
    memory,
    register,
    target,
)
from ourocc.base.diagnostics import CompileError
from ourocc.base.extensions import X87
from ourocc.base.layout import align_up
from ourocc.base.settings import FIXED_ADDRESS
from ourocc.codegen.emission import Emitter
from ourocc.codegen.frames import lay_out_slots
from ourocc.codegen.machine import FrameSlot, MachineFunction, Step
from ourocc.codegen.output import Output
from ourocc.codegen.target import PAGE, Target
from ourocc.targets.x86 import avx
from ourocc.targets.x86.hardening import RETURN_THUNK, end_branch, use_thunks
from ourocc.targets.x86.peephole import improve
from ourocc.targets.x86.registers import R10, R11, RAX, RBP, RIP, RSP, ST0, XMM0
from ourocc.targets.x86.relocations import GOT_SYMBOL, GOTPCREL
from ourocc.targets.x86.select import vocabulary as x
from ourocc.targets.x86.table import NOTRACK, mnemonic

_PUSH: Final = x.Sized("push")
_POP: Final = x.Sized("pop")
_RED_ZONE: Final = 128
_MOST_UNROLLED_PROBES: Final = 4
_LARGEST_FRAME: Final = 0x7F000000


@final
class X86Emitter(Emitter):
    def __init__(
        self, function: MachineFunction, target: Target, output: Output, has_avx: bool
    ) -> None:
        super().__init__(function, target, output)
        self.has_avx = has_avx
        self.vector_size: i64 = avx.longest_vector(function) if has_avx else 16
        self.clears_upper_halves = (
            self.vector_size > 16
            and self.settings.clears_upper_halves
            and not avx.passes_upper_halves(function)
        )
        self.word: i64 = target.word.size
        if self.settings.saves_every_register:
            self.saved = _changed_registers(function)
        self.pushed: list[int] = [number for number in range(16) if self.saved >> number & 1]
        self.has_frame_pointer = function.needs_frame_pointer
        if self.has_frame_pointer:
            self.pushed.insert(0, RBP)
        # Distances down from the canonical frame address, which is just above the return address.
        self.pushes_end: i64 = self.word * (1 + len(self.pushed))
        size = lay_out_slots(function, self.settings.shares_stack) + function.outgoing_size
        if size > _LARGEST_FRAME:
            raise CompileError(function.source.symbol.position, "the stack frame is too large")
        is_leaf = not function.makes_calls and not function.has_assembly
        is_aligned = not is_leaf or self.has_frame_pointer
        is_aligned = is_aligned or any([slot.alignment > self.word for slot in function.slots])
        self.frame_end: i64 = align_up(
            self.pushes_end + size, target.stack_alignment if is_aligned else self.word
        )
        if size == 0 and not function.makes_calls and not self.has_frame_pointer:
            self.frame_end = self.pushes_end
        self.stack_pointer = self.frame_end
        fits_red_zone = (
            self.frame_end - self.pushes_end <= _RED_ZONE
            and self.settings.red_zone
            and self.word == 8
        )
        if is_leaf and fits_red_zone and not self.has_frame_pointer:
            self.stack_pointer = self.pushes_end

    def emit_step(self, step: Step) -> None:
        if self.has_avx:
            step.mnemonic, step.operands = avx.encoded(step.mnemonic, step.operands)
        super().emit_step(step)

    def emit_vector(self, instruction: Mnemonic, operands: list[Operand]) -> None:
        if self.has_avx:
            instruction, operands = avx.encoded(instruction, operands)
        self.emit(instruction, operands)

    def stack_size(self) -> i64:
        return self.frame_end

    def frame_offset(self, slot: FrameSlot) -> i64:
        if slot.incoming_offset >= 0:
            return slot.incoming_offset
        return slot.offset + self.function.outgoing_size - self.frame_end

    def resolve_slot(self, operand: Operand) -> None:
        function = self.function
        slot = function.slot_at(operand.register)
        from_frame_address = self.frame_offset(slot)
        if self.has_frame_pointer and slot is not function.stack_bottom:
            operand.register = RBP
            operand.value += from_frame_address + 2 * self.word
        else:
            operand.register = RSP
            operand.value += from_frame_address + self.stack_pointer

    def prologue(self) -> None:
        if self.settings.interrupt:
            self.enter_handler()
        for index, number in enumerate(self.pushed):
            self.emit(_PUSH.of(self.word), [register(number, self.word)])
            if index == 0 or not self.has_frame_pointer:
                self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, self.word * (2 + index))
            self.cfi(cfi.CFI_OFFSET, self.target.dwarf_number(number), -self.word * (2 + index))
            if index == 0 and self.has_frame_pointer:
                self.emit(x.MOV.of(self.word), [register(RSP, self.word), register(RBP, self.word)])
                self.cfi(cfi.CFI_DEF_CFA_REGISTER, self.target.dwarf_number(RBP))
        depth = self.pushes_end
        if self.settings.probes_stack:
            depth = self.probe_pages(depth)
        if self.stack_pointer > depth:
            self.emit(
                x.SUB.of(self.word),
                [immediate(self.stack_pointer - depth), register(RSP, self.word)],
            )
            self.note_depth(self.stack_pointer)
            # Less than a page is left untouched, which a call's own push makes up for.
            if self.settings.probes_stack and self.function.moves_stack_pointer:
                self.emit(x.OR.of(4), [immediate(0), memory(RSP, 0)])

    def enter_handler(self) -> None:
        """Push an error code if the processor did not, then the interrupted address."""
        if len(self.function.source.signature.parameters) == 1:
            self.emit(_PUSH.of(self.word), [immediate(0)])
        self.emit(_PUSH.of(self.word), [memory(RSP, self.word)])
        self.emit(mnemonic("cld"), [])

    def note_depth(self, depth: i64) -> None:
        if not self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, depth)

    def probe_pages(self, depth: i64) -> i64:
        """Move the stack pointer down a page at a time, touching each. Returns the new depth."""
        count = (self.stack_pointer - depth) // PAGE
        if count <= _MOST_UNROLLED_PROBES:
            for page in range(count):
                self.probe_page()
                self.note_depth(depth + PAGE * (page + 1))
            return depth + PAGE * count
        # Only on entry to 64-bit code is a register sure to be free. Else one is borrowed.
        is_free = self.function.blocks[0].has_frame and self.word == 8
        is_free = is_free and not self.settings.saves_every_register
        is_free = is_free and not self.function.reserved >> R11 & 1
        end = register(R11 if is_free else RAX, self.word)
        if not is_free:
            self.emit(_PUSH.of(self.word), [end])
            depth += self.word
            self.note_depth(depth)
        size = (self.stack_pointer - depth) // PAGE * PAGE
        again = self.streamer.temporary()
        self.emit(x.LEA.of(self.word), [memory(RSP, -size), end])
        if not self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA, self.target.dwarf_number(end.register), depth + size)
        self.streamer.define(again)
        self.probe_page()
        self.emit(x.CMP.of(self.word), [end, register(RSP, self.word)])
        self.emit(x.JUMP_IF[x.NOT_EQUAL], [target(again)])
        if not self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA_REGISTER, self.target.dwarf_number(RSP))
        if not is_free:
            self.emit(x.MOV.of(self.word), [memory(RSP, size), end])
        return depth + size

    def probe_page(self) -> None:
        self.emit(x.SUB.of(self.word), [immediate(PAGE), register(RSP, self.word)])
        self.emit(x.OR.of(4), [immediate(0), memory(RSP, 0)])

    def call(self, step: Step) -> None:
        if (
            self.clears_upper_halves and not step.prefixes & ~NOTRACK
        ):  # or it is in a fixed sequence
            self.emit(mnemonic("vzeroupper"), [])
        self.emit_step(step)
        if step.number:  # what the callee popped
            self.note_depth(self.stack_pointer - step.number)
            self.emit(x.SUB.of(self.word), [immediate(step.number), register(RSP, self.word)])
            self.note_depth(self.stack_pointer)

    def sequence(self, step: Step) -> None:
        """Find the global offset table, from the address that a call pushes."""
        here = self.streamer.temporary()
        depth = self.stack_pointer if self.frame_is_open else self.word
        self.emit(mnemonic("call"), [target(here)])
        self.streamer.define(here)
        self.note_depth(depth + self.word)
        self.emit(_POP.of(4), step.operands)
        self.note_depth(depth)
        table = immediate(1)  # the length of the `pop`
        table.symbol = self.streamer.named(GOT_SYMBOL)
        self.emit(x.ADD.of(4), [table, step.operands[0]])

    def zero(self, registers: list[int], is_thorough: bool) -> None:
        for number in registers:
            if number < XMM0:
                self.emit(x.XOR.of(4), [register(number, 4), register(number, 4)])
            elif "sse" in self.settings.features:
                self.emit_vector(x.XORPS, [register(number, 16), register(number, 16)])
        placement = self.function.source.placement
        if is_thorough and X87 in self.settings.features and placement is not None:
            free = 8 - len([place for place in placement.results if place.register >= ST0])
            for name in ["fldz"] * free + ["fstp"] * free:
                self.emit(mnemonic(name), [] if name == "fldz" else [register(ST0, 10)])

    def no_op(self) -> None:
        self.emit(mnemonic("nop"), [])

    def count_entry(self) -> None:
        """The callee keeps the arguments' registers, but not the static chain's."""
        callee = self.streamer.named("__fentry__")
        operand = target(callee)
        if self.settings.relocation_model != FIXED_ADDRESS:
            operand = memory(RIP, 0)
            operand.symbol, operand.modifier = callee, GOTPCREL
        has_chain = self.word == 8 and self.function.source.signature.has_chain
        if has_chain:
            self.emit(_PUSH.of(8), [register(R10, 8)])
        self.counting = self.streamer.temporary()
        self.streamer.define(self.counting)
        self.emit(mnemonic("call"), [operand])
        if has_chain:
            self.emit(_POP.of(8), [register(R10, 8)])

    def mark_branch_target(self) -> None:
        self.emit(end_branch(self.word), [])

    def epilogue_length(self) -> i64:
        return len(self.pushed) + (self.stack_pointer > self.pushes_end)

    def leave(self, step: Step) -> None:
        if self.clears_upper_halves:
            self.emit(mnemonic("vzeroupper"), [])
        has_epilogue = self.frame_is_open and self.epilogue_length() > 0
        if has_epilogue:
            self.cfi(cfi.CFI_REMEMBER_STATE)
            self.epilogue()
        if self.settings.interrupt:
            self.emit(x.ADD.of(self.word), [immediate(2 * self.word), register(RSP, self.word)])
            self.emit(mnemonic("iretq" if self.word == 8 else "iretl"), [])
        elif step.number and self.settings.return_thunk != "keep":
            self.return_by_thunk(step.number)
        elif step.number:
            self.emit(step.mnemonic, [immediate(step.number)])
        else:
            self.emit_step(step)
        if has_epilogue:
            self.cfi(cfi.CFI_RESTORE_STATE)

    def return_by_thunk(self, popped: i64) -> None:
        """The thunk pops no arguments, so the return address first moves up over them."""
        self.emit(_POP.of(self.word), [memory(RSP, popped - self.word)])
        self.emit(x.LEA.of(self.word), [memory(RSP, popped - self.word), register(RSP, self.word)])
        self.emit(x.JMP, [target(self.streamer.named(RETURN_THUNK))])

    def epilogue(self) -> None:
        if self.has_frame_pointer:
            if len(self.pushed) > 1:
                self.emit(
                    x.LEA.of(self.word),
                    [memory(RBP, 2 * self.word - self.pushes_end), register(RSP, self.word)],
                )
            for number in reversed(self.pushed[1:]):
                self.emit(_POP.of(self.word), [register(number, self.word)])
            self.emit(mnemonic("leave"), [])
            self.cfi(cfi.CFI_DEF_CFA, self.target.dwarf_number(RSP), self.word)
            return
        if self.stack_pointer > self.pushes_end:
            size = immediate(self.stack_pointer - self.pushes_end)
            self.emit(x.ADD.of(self.word), [size, register(RSP, self.word)])
            self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, self.pushes_end)
        for index in range(len(self.pushed) - 1, -1, -1):
            self.emit(_POP.of(self.word), [register(self.pushed[index], self.word)])
            self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, self.word * (1 + index))

    def describe_frame(self, is_open: bool) -> None:
        if is_open and self.has_frame_pointer:
            self.cfi(cfi.CFI_DEF_CFA, self.target.dwarf_number(RBP), 2 * self.word)
        else:
            self.cfi(
                cfi.CFI_DEF_CFA,
                self.target.dwarf_number(RSP),
                self.stack_pointer if is_open else self.word,
            )
        for index, number in enumerate(self.pushed):
            operation = cfi.CFI_OFFSET if is_open else cfi.CFI_RESTORE
            self.cfi(
                operation,
                self.target.dwarf_number(number),
                -self.word * (2 + index) if is_open else 0,
            )

    def copy(self, source: Operand, destination: Operand, size: i64) -> None:
        if source.kind == MEMORY and destination.kind == MEMORY:
            self.copy_memory(source, destination, size)
            return
        in_general = _is_general(source) + _is_general(destination)
        touches_memory = source.kind == MEMORY or destination.kind == MEMORY
        if in_general:
            size = min(size, self.word)
            crosses_banks = in_general == 1 and not touches_memory
            move = mnemonic("movd") if crosses_banks and size == 4 else x.MOV.of(size)
        elif touches_memory:
            move = x.MOVUPS if size >= 16 else x.MOV_FLOAT.of(size)
        else:
            move = x.MOVAPS
        for operand in (source, destination):
            if operand.kind != MEMORY:
                operand.size = size
        self.emit_vector(move, [source, destination])

    def copy_memory(self, source: Operand, destination: Operand, size: i64) -> None:
        if size == 16 and "sse2" in self.settings.features and self.word == 8:
            self.emit(mnemonic("fldt"), [source])  # nothing else lives in memory
            self.emit(mnemonic("fstpt"), [destination])
            return
        for offset in range(0, size, 8):
            for name, whole in (("fild", source), ("fistp", destination)):
                part = memory(whole.register, whole.value + offset)
                self.emit(mnemonic(name + ("l" if size == 4 else "ll")), [part])

    def swap(self, a: Operand, b: Operand) -> None:
        if a.register < XMM0:
            self.emit(
                x.Sized("xchg").of(self.word),
                [register(a.register, self.word), register(b.register, self.word)],
            )
        else:
            a, b = register(a.register, self.vector_size), register(b.register, self.vector_size)
            for operands in ([a, b], [b, a], [a, b]):
                self.emit_vector(mnemonic("xorps"), operands)

    def jump(self, to: Label) -> None:
        self.emit(x.JMP, [target(to)])

    def branch(self, step: Step, is_negated: bool, to: Label) -> None:
        condition = step.number ^ 1 if is_negated else step.number
        if condition == x.UNORDERED_OR_UNEQUAL:
            self.emit(x.JUMP_IF[x.PARITY], [target(to)])
            self.emit(x.JUMP_IF[x.NOT_EQUAL], [target(to)])
        elif condition == x.ORDERED_AND_EQUAL:
            unordered = self.streamer.temporary()
            self.emit(x.JUMP_IF[x.PARITY], [target(unordered)])
            self.emit(x.JUMP_IF[x.EQUAL], [target(to)])
            self.streamer.define(unordered)
        else:
            self.emit(x.JUMP_IF[condition], [target(to)])

    def improve(self, steps: list[Step]) -> None:
        settings = self.settings
        if settings.level > 0:
            improve(steps, settings.for_size)
        if settings.indirect_thunk != "keep" or settings.return_thunk != "keep":
            use_thunks(steps, self.output)


def _changed_registers(function: MachineFunction) -> i64:
    """The general ones, but for those that hold the result."""
    changed = function.clobbered & ~function.reserved & (1 << XMM0) - 1
    assert function.source.placement is not None
    for place in function.source.placement.results:
        changed &= ~(1 << place.register)
    return changed


def _is_general(operand: Operand) -> i64:
    return 1 if operand.kind != MEMORY and operand.register < XMM0 else 0
