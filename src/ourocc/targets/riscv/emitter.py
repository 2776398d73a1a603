"""RISC-V's moves, constants and jumps."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import Label, Mnemonic, Operand, immediate
from ourocc.codegen.machine import Step
from ourocc.elf.records import signed
from ourocc.targets.risc.emitter import RiscEmitter, is_float
from ourocc.targets.risc.forms import ZERO, symbolic
from ourocc.targets.risc.operands import at_label
from ourocc.targets.risc.target import whole
from ourocc.targets.riscv.constants import is_small, low_part, steps_to
from ourocc.targets.riscv.relocations import GOT, PCREL_LO

_JUMP_REACH: Final = 1 << 20
_LONGEST_CONSTANT: Final = 4  # instructions; a longer one is loaded
_LARGEST_ALIGNED_STEP: Final = 2032


@final
class RiscvEmitter(RiscEmitter):
    def move(self, source: i64, destination: i64, size: i64) -> None:
        width = "w" if size == 4 else "d"
        if is_float(destination):
            name = "fmv.d" if is_float(source) else f"fmv.{width}.x"
        else:
            name = "fmv.x." + width if is_float(source) else "mv"
        self.put(name, [whole(destination), whole(source)])

    def load_constant(self, value: i64, destination: i64, size: i64) -> None:
        to = whole(destination)
        if is_float(destination):
            self.load_float(value, destination, size)
        elif is_small(value) or len(steps_to(value)) <= 2:
            self.put("li", [to, immediate(value)])
        elif value > 0 and value & (value + 1 if value < (1 << 63) - 1 else 0) == 0:
            self.put("li", [to, immediate(-1)])
            self.put("srli", [to, to, immediate(64 - int(value).bit_length())])
        elif len(steps_to(value)) <= _LONGEST_CONSTANT:
            self.put("li", [to, immediate(value)])
        else:
            self.load_pooled(value, destination, 8)

    def load_float(self, bits: i64, destination: i64, size: i64) -> None:
        if size == 4:
            bits = signed(int(bits) << 32) >> 32
        if bits == 0:
            self.move(ZERO, destination, size)
        elif len(steps_to(bits)) == 1:
            self.put("li", [whole(self.risc.scratch), immediate(bits)])
            self.move(self.risc.scratch, destination, size)
        else:
            self.load_pooled(bits, destination, size)

    def load_pooled(self, bits: i64, destination: i64, size: i64) -> None:
        label = self.output.constant(int(bits) & (1 << 8 * int(size)) - 1, size)
        self.copy(at_label(label), whole(destination), size)

    def add_constant(self, source: i64, value: i64, destination: i64) -> None:
        if is_small(value):
            if value or source != destination:
                self.put("addi", [whole(destination), whole(source), immediate(value)])
        elif -2 * _LARGEST_ALIGNED_STEP <= value <= 2 * _LARGEST_ALIGNED_STEP:
            first = _LARGEST_ALIGNED_STEP if value > 0 else -_LARGEST_ALIGNED_STEP
            self.add_constant(source, first, destination)
            self.add_constant(destination, value - first, destination)
        else:
            self.load_constant(value, self.risc.scratch, 8)
            self.put("add", [whole(destination), whole(source), whole(self.risc.scratch)])

    def load_symbol(self, place: Operand, destination: i64) -> None:
        label = place.symbol
        assert isinstance(label, Label)
        if place.modifier != GOT:
            self.put("lla", [whole(destination), symbolic(label, place.value, 0)])
            return
        # Not `la`, which goes through the table only in position-independent code.
        start = self.streamer.temporary()
        self.streamer.define(start)
        self.put("auipc", [whole(destination), symbolic(label, 0, GOT)])
        entry = at_label(start)
        entry.register, entry.modifier = destination, PCREL_LO
        self.put("ld", [whole(destination), entry])

    def access_symbol(self, mnemonic: Mnemonic, data: Operand, place: Operand) -> None:
        label = place.symbol
        assert isinstance(label, Label)
        operands = [data, symbolic(label, place.value, 0)]
        is_integer_load = mnemonic.name.startswith("l")  # which can use its own register
        self.emit(mnemonic, operands if is_integer_load else [*operands, whole(self.risc.scratch)])

    def return_or_jump(self, step: Step) -> None:
        if self.settings.interrupt:
            self.put(self.settings.interrupt[0] + "ret", [])
        else:
            self.emit_step(step)

    def near_part(self, displacement: i64, size: i64) -> i64:
        return low_part(displacement)

    def reach(self, condition: i64) -> i64:
        """Any assembler lengthens a branch as far as a jump goes."""
        return _JUMP_REACH

    def jump(self, to: Label) -> None:
        if self.is_within(_JUMP_REACH, to):
            super().jump(to)
        else:
            self.put("jump", [symbolic(to, 0, 0), whole(self.risc.scratch)])

    def branch_unless_equal(self, a: i64, b: i64, to: Label) -> None:
        self.put("bne", [whole(a), whole(b), symbolic(to, 0, 0)])
