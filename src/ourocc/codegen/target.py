"""What the code generator asks of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand
from ourocc.base.diagnostics import CompileError
from ourocc.base.settings import Settings
from ourocc.codegen.machine import Bank, MachineFunction, Step, mask_of
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access
from ourocc.ir.symbols import EXTERNAL
from ourocc.ir.types import Type, truth_of
from ourocc.ir.values import Value

if TYPE_CHECKING:
    from ourocc.codegen.abi import Abi
    from ourocc.codegen.emission import Emitter
    from ourocc.codegen.inline_asm import AsmDialect
    from ourocc.codegen.output import Output
    from ourocc.codegen.selection import Selection

PAGE: Final = 4096  # the stack never grows by more than this between probes


class Target:
    def __init__(self, word: Type) -> None:
        self.directive = ""  # that makes the assembler accept this target's instructions
        self.word = word
        self.callee_saved: i64 = 0
        self.caller_saved: i64 = 0
        self.fixed_registers: i64 = 0  # such as the stack pointer
        self.reserved_registers: i64 = 0  # by the program
        self.tail_register: i64 = 0  # no argument takes it, and no epilogue restores it
        self.has_tail_calls = True
        self.repeats_moves = False  # it selects a COPY or a FILL of any size
        self.frame_pointer: i64 = 0
        self.scratch: i64 = -1  # a register that the emitter may use between any two steps
        self.stack_alignment: i64 = 16  # that a function can count on
        self.call_alignment: i64 = 1  # if more, each call aligns the stack for itself
        self.widest_move: Type = self.word  # for copying memory
        self.function_alignment: i64 = 16  # of code that is to be fast
        self.loop_alignment: i64 = 16
        self.fetch_size: i64 = 0  # a short loop is slower if it crosses a multiple of this
        self.exchanges_pairs = False  # `expand` has a compare-and-exchange of two words
        self.needs_alignment = False  # loads and stores must not be misaligned
        self.soft_types: list[Type] = []  # floats and vectors that live in integer registers
        self.wide_vectors: list[Type] = []  # that have registers, beyond the basic ones
        self.vector_width: i64 = 0  # of those that are worth making, in bytes
        self.may_gain_avx2 = False  # by asking the processor at run time
        self.shuffles_halves = False  # it can pick two lanes of four from each of two vectors
        self.exception_register: i64 = 0  # where an unwinder leaves the exception
        self.thread_offset_modifier: i64 = 0  # for a thread-local variable's DWARF location
        self.thread_offset_bias: i64 = 0  # what the linker takes from that offset

    def abi(self) -> Abi:
        raise NotImplementedError

    def asm_dialect(self) -> AsmDialect:
        raise NotImplementedError

    def reserve(self, names: list[str]) -> None:
        """Keep off the registers of `-ffixed-` and of global register variables."""
        numbers: list[int] = []
        for name in names:
            numbers.append(self.asm_dialect().register_number(name.lstrip("%")))
            if not 0 <= numbers[-1] <= 63:
                raise CompileError(0, f"'{name}' is not a register that a variable can live in")
        self.reserved_registers = mask_of([number for number in numbers if number < 63])
        self.has_tail_calls = self.tail_register not in numbers
        self.replace_scratch(numbers)

    def replace_scratch(self, reserved: list[int]) -> None:
        """Find other registers for the emitter, if its own are among these."""

    def supports(self, value: Value) -> bool:
        """Whether `select` takes this instruction. If not, it is rewritten into others."""
        raise NotImplementedError

    def has(self, op: i64, type: Type, result: Type | None = None) -> bool:
        """Whether it supports this operation where all the operands are of one type."""
        operands = [Value(ops.UNDEF, type, [], 0)] * ops.ARITIES[op]
        is_truth = ops.is_test(op) or op == ops.FLOAT_TO_SINT
        return self.supports(
            Value(op, result or (truth_of(type) if is_truth else type), operands, 0)
        )

    def can_mask(self, mask: Type) -> bool:
        """Whether it has masked loads and stores with such a mask."""
        return False

    def expand(self, build: Builder, value: Value) -> Value | None:
        """Build the target's own way to do what it cannot select, or else return `value`."""
        return value

    def bank_of(self, type: Type) -> Bank:
        raise NotImplementedError

    def leaves_upper_bits_zero(self, value: Value) -> bool:
        """Whether the register that holds `value` is sure to hold its zero extension too."""
        return False

    def is_free_conversion(self, value: Value) -> bool:
        """Whether a SEXT, ZEXT or TRUNC can simply share its operand's register."""
        if value.op == ops.ZEXT:
            return self.leaves_upper_bits_zero(value.args[0])
        return value.op == ops.TRUNC

    def wants_in_register(self, user: Value, leaf: Value, settings: Settings) -> bool:
        """Whether `user` needs an instruction to make this argument, worth taking out of a loop."""
        return False

    def select(self, selection: Selection, value: Value) -> None:
        """Emit the steps for one instruction or terminator."""
        raise NotImplementedError

    def enter_function(self, selection: Selection) -> None:
        """Emit what follows the parameters' arrival. Every other step has been selected."""

    def load_leaf(self, selection: Selection, leaf: Value, destination: i64) -> None:
        raise NotImplementedError

    def address(self, selection: Selection, pointer: Value, space: i64) -> Operand:
        """A memory operand for what `pointer` points to."""
        raise NotImplementedError

    def takes_memory(self, function: MachineFunction, step: Step, position: i64) -> bool:
        """Whether a stack slot could stand for this register operand."""
        return False

    def dwarf_number(self, register: i64) -> i64:
        return register

    def load_stack_guard(self, build: Builder, settings: Settings) -> Value:
        symbol = build.function.module.declare("__stack_chk_guard", False, EXTERNAL)
        access = Access(self.word.size, volatile=True)
        return build.load(self.word, build.address_of(symbol), 0, access)

    def finish_module(self, output: Output) -> None:
        """Emit the notes that an object of this target ends with."""

    def new_emitter(self, function: MachineFunction, output: Output) -> Emitter:
        raise NotImplementedError
