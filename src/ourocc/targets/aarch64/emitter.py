"""AArch64's moves, constants and saves."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm import streamer as cfi
from ourocc.asm.instructions import Label, Mnemonic, Operand, immediate, memory, register
from ourocc.codegen.machine import Step
from ourocc.elf.records import signed
from ourocc.targets.aarch64 import immediates
from ourocc.targets.aarch64.peephole import improve
from ourocc.targets.aarch64.registers import LR, NEGATE_RETURN_ADDRESS_STATE, SP, vector
from ourocc.targets.aarch64.relocations import GOT, GOT_LO12, LO12
from ourocc.targets.aarch64.select.conditions import BIT_CLEAR
from ourocc.targets.risc.emitter import RiscEmitter, is_float
from ourocc.targets.risc.forms import keyword, keyword_with, symbolic
from ourocc.targets.risc.operands import at_label
from ourocc.targets.risc.table import WRITES_BACK
from ourocc.targets.risc.target import whole

_MOST_MOVES_FOR_A_FLOAT: Final = 2
_BTI_CALL: Final = 34
BTI_JUMP: Final = 36


def _moves_for(value: int, bits: int) -> tuple[int, list[int]]:
    """What to move first, and which groups of 16 bits must then be put right."""
    if immediates.is_one_move(value, bits):
        return value, []
    groups = [value >> shift & 0xFFFF for shift in range(0, bits, 16)]
    fill = 0xFFFF if groups.count(0xFFFF) > groups.count(0) else 0
    first, *rest = [index for index, group in enumerate(groups) if group != fill]
    start = (groups[first] ^ fill) << 16 * first
    if len(rest) > 1:
        # A pattern may be only one group away.
        for index in range(len(groups)):
            patched = value ^ (groups[index] ^ groups[index ^ 2]) << 16 * index
            if immediates.pattern_bits(patched, bits) >= 0:
                return patched, [index]
    return ~start if fill else start, rest


@final
class A64Emitter(RiscEmitter):
    def move(self, source: i64, destination: i64, size: i64) -> None:
        if is_float(source) and is_float(destination):
            self.put("mov", [vector(destination, 1), vector(source, 1)])
        else:
            size = min(size, 8)
            name = "fmov" if is_float(source) or is_float(destination) else "mov"
            self.put(name, [register(destination, size), register(source, size)])

    def load_constant(self, value: i64, destination: i64, size: i64) -> None:
        if is_float(destination):
            self.load_float(int(value) & (1 << 8 * int(size)) - 1, destination, size)
            return
        if 0 <= value <= 0xFFFFFFFF:
            size = 4
        start, rest = _moves_for(value, 8 * size)
        self.put("mov", [register(destination, size), immediate(signed(start))])
        for index in rest:
            group = immediate(value >> 16 * index & 0xFFFF)
            self.put("movk", [register(destination, size), group, keyword_with("lsl", 16 * index)])

    def load_float(self, bits: int, destination: i64, size: i64) -> None:
        if bits == 0:
            self.put("movi", [vector(destination, 8), immediate(0)])
            return
        code = immediates.small_float_code(bits, 8 * size)
        if code >= 0:
            fraction = keyword(repr(immediates.small_float(code)))
            self.put("fmov", [register(destination, size), fraction])
        elif len(_moves_for(bits, 8 * size)[1]) < _MOST_MOVES_FOR_A_FLOAT:
            self.load_constant(signed(bits), self.risc.scratch, size)
            self.move(self.risc.scratch, destination, size)
        else:
            self.copy(at_label(self.output.constant(bits, size)), register(destination, size), size)

    def add_constant(self, source: i64, value: i64, destination: i64) -> None:
        if value == 0:
            if source != destination:
                self.move(source, destination, 8)
        elif -(1 << 24) < value < 1 << 24:
            name, magnitude = ("add", value) if value > 0 else ("sub", -value)
            for part in (magnitude & ~0xFFF, magnitude & 0xFFF):
                if part:
                    self.put(name, [whole(destination), whole(source), immediate(part)])
                    source = destination
        else:
            self.load_constant(value, self.risc.scratch, 8)
            self.put("add", [whole(destination), whole(source), whole(self.risc.scratch)])

    def load_symbol(self, place: Operand, destination: i64) -> None:
        label = place.symbol
        assert isinstance(label, Label)
        if self.output.settings.code_model == "tiny":
            name = "ldr" if place.modifier == GOT else "adr"
            self.put(name, [whole(destination), symbolic(label, place.value, place.modifier)])
            return
        self.put("adrp", [whole(destination), symbolic(label, place.value, place.modifier)])
        if place.modifier == GOT:
            entry = memory(destination, 0)
            entry.symbol, entry.modifier = label, GOT_LO12
            self.put("ldr", [whole(destination), entry])
        else:
            low = symbolic(label, place.value, LO12)
            self.put("add", [whole(destination), whole(destination), low])

    def access_symbol(self, mnemonic: Mnemonic, data: Operand, place: Operand) -> None:
        label = place.symbol
        assert isinstance(label, Label)
        if self.output.settings.code_model == "tiny":
            self.put("adr", [whole(self.risc.scratch), symbolic(label, place.value, 0)])
            self.emit(mnemonic, [data, memory(self.risc.scratch, 0)])
            return
        self.put("adrp", [whole(self.risc.scratch), symbolic(label, place.value, 0)])
        low = memory(self.risc.scratch, place.value)
        low.symbol, low.modifier = label, LO12
        self.emit(mnemonic, [data, low])

    def near_part(self, displacement: i64, size: i64) -> i64:
        is_aligned = displacement & (size - 1) == 0
        if -256 <= displacement < 256 or (is_aligned and 0 <= displacement < 4096 * size):
            return displacement
        return displacement & 0xFFF if is_aligned and not -4096 < displacement < 0 else 0

    def reach(self, condition: i64) -> i64:
        return 1 << 15 if condition >= BIT_CLEAR else 1 << 20

    def branch_unless_equal(self, a: i64, b: i64, to: Label) -> None:
        self.put("cmp", [whole(a), whole(b)])
        self.put("b.ne", [symbolic(to, 0, 0)])

    def improve(self, steps: list[Step]) -> None:
        if self.settings.level > 0:
            self.resolve_slots(steps)
            improve(steps)

    # Branch protection. Its instructions are hints, which older processors pass over.

    def mark_entry(self) -> None:
        self.put("hint", [immediate(_BTI_CALL)])

    def mark_branch_target(self) -> None:
        self.put("hint", [immediate(BTI_JUMP)])

    def is_signed(self) -> bool:
        """The return address is signed while it is on the stack."""
        return self.settings.signs_returns != "" and any([each[0] == LR for each in self.saves])

    def prologue(self) -> None:
        if self.is_signed():
            self.put("paciasp", [])
            self.flip_signed_state()
        super().prologue()

    def describe_frame(self, is_open: bool) -> None:
        if self.is_signed():
            self.flip_signed_state()
        super().describe_frame(is_open)

    def flip_signed_state(self) -> None:
        if self.describes_frames:
            self.streamer.cfi_escape(NEGATE_RETURN_ADDRESS_STATE)

    # Saved registers go in pairs, and the lowest may move the stack pointer too.

    def groups_of_saves(self) -> list[tuple[list[Operand], i64]]:
        """Registers, and their distance above the stack pointer."""
        groups: list[tuple[list[Operand], i64]] = []
        for number, depth in self.saves:
            offset = self.first_step - depth
            if groups and len(groups[-1][0]) == 1 and groups[-1][1] + 8 == offset:
                is_record = self.has_frame_pointer and number == self.risc.frame_pointer
                if is_float(groups[-1][0][0].register) == is_float(number) and not is_record:
                    groups[-1][0].append(whole(number))
                    continue
            groups.append(([whole(number)], offset))
        return groups

    def save_registers(self) -> None:
        is_folded = self.first_step == self.saves_end
        if not is_folded:
            self.move_stack(-self.first_step)
            self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, self.first_step)
        for registers, offset in self.groups_of_saves():
            place = memory(SP, offset)
            if is_folded and offset == 0:
                place.value, place.variant = -self.first_step, WRITES_BACK
            self.put("stp" if len(registers) == 2 else "str", [*registers, place])
            if place.variant:
                self.cfi(cfi.CFI_DEF_CFA_OFFSET, 0, self.first_step)

    def restore_registers(self) -> None:
        is_folded = self.first_step == self.saves_end
        for registers, offset in reversed(self.groups_of_saves()):
            operands = [*registers, memory(SP, offset)]
            if is_folded and offset == 0:
                operands.append(immediate(self.first_step))
            self.put("ldp" if len(registers) == 2 else "ldr", operands)
        if not is_folded:
            self.move_stack(self.first_step)
        if self.is_signed():
            self.put("autiasp", [])

    def epilogue_length(self) -> i64:
        return len(self.groups_of_saves()) + (self.frame_size > self.saves_end)
