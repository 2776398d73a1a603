"""x86 as the code generator sees it."""

from typing import final

from mypy_extensions import i64

from ourocc.asm.instructions import MEMORY, REGISTER, Operand, memory, register
from ourocc.base import extensions
from ourocc.base.diagnostics import CompileError
from ourocc.base.settings import Settings
from ourocc.codegen.abi import Abi
from ourocc.codegen.emission import Emitter
from ourocc.codegen.inline_asm import AsmDialect, select_assembly, select_goto_result
from ourocc.codegen.machine import FIRST_VIRTUAL, Bank, MachineFunction, Step, mask_of
from ourocc.codegen.output import Output
from ourocc.codegen.selection import Selection
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.rules.floating import chooses_extremum
from ourocc.ir.symbols import THREAD_LOCAL
from ourocc.ir.types import BASIC_VECTORS, F16, F80, F128, I64, I64X2, Type, integer_of_size
from ourocc.ir.values import Value, datum_of
from ourocc.targets.x86 import hardening
from ourocc.targets.x86.constraints import X86Dialect
from ourocc.targets.x86.emitter import X86Emitter
from ourocc.targets.x86.features import has_i686_instructions, has_sse_floats
from ourocc.targets.x86.i386 import I386
from ourocc.targets.x86.registers import (
    R11,
    R12,
    R13,
    R14,
    R15,
    RBP,
    RBX,
    RCX,
    RDI,
    RDX,
    RSI,
    RSP,
    XMM0,
    dwarf_number,
)
from ourocc.targets.x86.relocations import DTPOFF
from ourocc.targets.x86.select import (
    calls,
    conditions,
    control,
    integers,
    operands,
    sse,
    thread_locals,
    vectors,
    x87,
)
from ourocc.targets.x86.select import memory as accesses
from ourocc.targets.x86.select.float_pairs import select_pair
from ourocc.targets.x86.select.vocabulary import (
    EVERY_REGISTER,
    GENERAL,
    HAVE_BYTES,
    SSE,
    X87,
    fits_32_bits,
)
from ourocc.targets.x86.sysv import SystemV
from ourocc.targets.x86.table import mnemonic


@final
class X86Target(Target):
    def __init__(self, word_size: i64, settings: Settings) -> None:
        super().__init__(integer_of_size(word_size))
        self.settings = settings
        self.is_wide = word_size == 8
        self.has_sse2 = "sse2" in settings.features
        self.has_sse_floats = has_sse_floats(settings)
        self.has_sse_vectors = self.has_sse2 if self.is_wide else "sse" in settings.features
        self.has_avx = self.has_sse2 and "avx" in settings.features
        self.fetch_size = 64 if self.is_wide else 0
        self.frame_pointer = RBP
        self.repeats_moves = not settings.fixed_registers
        self.fixed_registers = 1 << RSP
        self.tail_register = R11 if self.is_wide else RCX
        self.thread_offset_modifier = DTPOFF
        if self.is_wide:
            self.callee_saved = mask_of([RBX, RBP, R12, R13, R14, R15])
        else:
            self.callee_saved = mask_of([RBX, RBP, RSI, RDI])
            self.fixed_registers |= 0xFF00FF00  # the upper eight of each bank
        self.caller_saved = EVERY_REGISTER & ~self.callee_saved & ~self.fixed_registers
        is_old = settings.architecture in ("i386", "i486")
        self.exchanges_pairs = "cx16" in settings.features if self.is_wide else not is_old
        if self.has_sse2:
            self.widest_move, self.shuffles_halves = I64X2, True
            is_long = "avx2" in settings.features and settings.preferred_vector_width != "128"
            self.vector_width = 32 if is_long else 16
            self.may_gain_avx2 = self.is_wide and not self.has_avx
        self.vector_size: i64 = 16  # of the longest register
        if self.has_avx:
            self.vector_size = 64 if "avx512f" in settings.features else 32
            self.wide_vectors = [each.lane.vectors[2 * each.lanes - 2] for each in BASIC_VECTORS]
        if self.vector_size == 64:
            self.wide_vectors += [each.lane.vectors[4 * each.lanes - 2] for each in BASIC_VECTORS]
        if settings.stack_boundary:
            self.stack_alignment = 1 << settings.stack_boundary
        if settings.realigns_stack:
            self.call_alignment, self.stack_alignment = self.stack_alignment, word_size

    def abi(self) -> Abi:
        return SystemV(self.has_sse2, self.vector_size) if self.is_wide else I386(self.settings)

    def asm_dialect(self) -> AsmDialect:
        vector_size = self.vector_size if self.is_wide or self.has_sse_vectors else 0
        return X86Dialect(self.word.size, vector_size, self.settings.features)

    def new_emitter(self, function: MachineFunction, output: Output) -> Emitter:
        return X86Emitter(function, self, output, self.has_avx)

    def dwarf_number(self, register: i64) -> i64:
        return dwarf_number(register, self.is_wide)

    def load_stack_guard(self, build: Builder, settings: Settings) -> Value:
        if settings.guard_kind == "global":
            return super().load_stack_guard(build, settings)
        return hardening.load_stack_guard(build, settings)

    def finish_module(self, output: Output) -> None:
        hardening.emit_property_note(output, self.word.size)

    def expand(self, build: Builder, value: Value) -> Value | None:
        from ourocc.targets.x86 import pairs

        op = value.op
        if op == ops.COMPARE_EXCHANGE and self.exchanges_pairs:
            return pairs.compare_exchange(build, value)
        if self.is_wide or extensions.X87 not in self.settings.features:
            return value
        if op == ops.LOAD or op == ops.STORE:
            is_pair = datum_of(value).type is I64 and self.exchanges_pairs
            return pairs.load_or_store(build, value) if is_pair else value
        source, result = value.args[0].type, value.type
        if op == ops.SINT_TO_FLOAT and source is I64 and _is_convertible(result, 4):
            return pairs.convert(build, value)
        if op == ops.FLOAT_TO_SINT and result is I64 and _is_convertible(source, 4):
            return pairs.convert(build, value)
        return value

    def bank_of(self, type: Type) -> Bank:
        if type.is_integer:
            return GENERAL
        if type.is_vector:
            return SSE if self.has_sse_vectors else X87
        return SSE if self.has_sse_floats and type is not F80 else X87

    def supports(self, value: Value) -> bool:
        op, type, word = value.op, value.type, self.word.size
        if not value.has(ops.PURE):
            return not value.has(ops.ACCESS) or _supports_access(value, word)
        operand, settings = value.args[0].type, self.settings
        if op == ops.SELECT:
            if not type.is_integer:
                return (
                    self.has_sse_floats
                    and 4 <= type.size <= 8
                    and chooses_extremum(value.args[0], value.args[1], value.args[2])
                )
            return type.size > word or has_i686_instructions(settings)
        if op == ops.BITCAST:
            return True
        if type.is_vector or operand.is_vector:
            return self.has_sse2 and vectors.supports(value, word, settings.features)
        if type.is_float or operand.is_float:
            if op == ops.FMA or value.has(ops.ROUNDS):
                needed = "fma" if op == ops.FMA else "sse4.1"
                return self.has_sse_floats and needed in settings.features and 4 <= type.size <= 8
            if op == ops.UINT_TO_FLOAT or op == ops.FLOAT_TO_UINT:
                return False
            return _is_convertible(type, word) and _is_convertible(operand, word)
        if value.has(ops.DIVISION | ops.HIGH_PRODUCT | ops.OVERFLOW_TEST):
            return 4 <= operand.size <= word
        if op == ops.POPCOUNT:
            return "popcnt" in settings.features and 4 <= operand.size <= word
        if op == ops.BSWAP:
            return operand.size == 2 or (operand.size > 2 and settings.architecture != "i386")
        if op == ops.CLZ or op == ops.CTZ:
            return operand.size >= 4
        return op != ops.ROTL or type.size <= word

    def can_mask(self, mask: Type) -> bool:
        return self.has_avx and mask.lane.size in (4, 8) and mask.size <= 32

    def enter_function(self, selection: Selection) -> None:
        if selection.table_register:
            control.find_offset_table(selection)
        if not (self.is_wide and self.has_sse2):
            _check_registers(selection)

    def leaves_upper_bits_zero(self, value: Value) -> bool:
        return value.op != ops.CONST and integers.leaves_upper_bits_zero(value)

    def wants_in_register(self, user: Value, leaf: Value, settings: Settings) -> bool:
        if leaf.op == ops.GLOBAL:
            is_indexed = user.op == ops.OFFSET and user.args[1].op != ops.CONST
            return is_indexed and not operands.can_index_labels(settings, self.word)
        if leaf.op != ops.CONST or not user.has(ops.PURE) or self.bank_of(leaf.type) is X87:
            return False
        return not leaf.type.is_integer or not fits_32_bits(leaf.number)

    def load_leaf(self, selection: Selection, leaf: Value, destination: i64) -> None:
        if leaf.op == ops.GLOBAL and leaf.symbol.has(THREAD_LOCAL):
            thread_locals.load_thread_address(selection, leaf, destination)
        else:
            operands.load_leaf(selection, leaf, destination)

    def address(self, selection: Selection, pointer: Value, space: i64) -> Operand:
        return operands.in_space(operands.address(selection, pointer), space)

    def takes_memory(self, function: MachineFunction, step: Step, position: i64) -> bool:
        trial: list[Operand] = []
        for operand in step.operands:
            if operand.kind == MEMORY:
                return False
            if operand.register >= FIRST_VIRTUAL:
                bank = function.virtual(operand.register).bank
                operand = register(RDX if bank is GENERAL else XMM0 + 1, operand.size)
            trial.append(operand)
        if trial[position].size >= 16 > self.stack_alignment:
            return False  # packed instructions fault on memory that is not aligned
        trial[position] = memory(RSP, 0)
        return step.mnemonic.accepts(trial)

    def select(self, selection: Selection, value: Value) -> None:
        op = value.op
        if op == ops.LOAD:
            accesses.select_load(selection, value)
        elif op == ops.STORE:
            accesses.select_store(selection, value)
        elif op == ops.BRANCH:
            conditions.select_branch(selection, value)
        elif op == ops.CALL:
            calls.select_call(selection, value)
        elif value.has(ops.PURE):
            _select_pure(selection, value)
        elif op == ops.RESULT:
            if value.args[0].op == ops.ASM_GOTO:
                select_goto_result(selection, value)
        elif op == ops.RETURN:
            calls.select_return(selection, value)
        elif op == ops.SWITCH:
            control.select_switch(selection, value)
        elif op == ops.JUMP_INDIRECT:
            control.select_indirect_jump(selection, value)
        elif op == ops.ASM or op == ops.ASM_GOTO:
            select_assembly(selection, value)
        elif value.has(ops.ATOMIC_UPDATE) or op == ops.FENCE:
            accesses.select_atomic(selection, value)
        elif op == ops.PREFETCH:
            accesses.select_prefetch(selection, value)
        elif op == ops.MASKED_LOAD or op == ops.MASKED_STORE:
            vectors.select_masked(selection, value)
        elif op == ops.COPY or op == ops.FILL:
            calls.select_repeated_move(selection, value)
        elif op == ops.TRAP:
            selection.emit(mnemonic("ud2"), [])
        else:
            control.select_stack_operation(selection, value)


def _check_registers(selection: Selection) -> None:
    """Outside 64-bit mode only four registers have a low byte; and the x87 may be ruled out."""
    machine = selection.machine
    has_x87 = extensions.X87 in selection.settings.features
    for steps in [selection.steps, *[block.steps for block in machine.blocks]]:
        for step in steps:
            if not has_x87 and step.mnemonic.name.startswith("f"):
                raise CompileError(step.position, "floating point needs the x87, which is disabled")
            for operand in step.operands:
                if operand.kind == REGISTER and operand.size == 1 and selection.word.size == 4:
                    if operand.register >= FIRST_VIRTUAL:
                        machine.virtual(operand.register).allowed &= HAVE_BYTES | SSE.mask


def _select_pure(selection: Selection, value: Value) -> None:
    op, type, operand = value.op, value.type, value.args[0]
    if op == ops.BITCAST:
        if not select_pair(selection, value):
            selection.copy(selection.register_of(operand), selection.register_of(value), type)
    elif type.is_vector or operand.type.is_vector:
        vectors.select(selection, value)
    elif value.has(ops.INTEGER_ARITHMETIC):
        if (op != ops.ADD and op != ops.SUB) or not conditions.select_carry(selection, value):
            integers.select(selection, value)
    elif op == ops.SEXT or op == ops.ZEXT:
        integers.select_extension(selection, value)
    elif ops.is_test(op):
        conditions.select_test(selection, value)
    elif op == ops.SELECT and type.is_integer:
        conditions.select_choice(selection, value)
    elif op == ops.SELECT:
        sse.select_extremum(selection, value)
    elif operands.is_in_memory(selection, type) or operands.is_in_memory(selection, operand.type):
        x87.select(selection, value)
    elif value.has(ops.FLOAT_ARITHMETIC):
        sse.select_arithmetic(selection, value)
    else:
        sse.select_conversion(selection, value)


def _is_convertible(type: Type, word: i64) -> bool:
    """Whether floating-point instructions work on it, or convert to and from it."""
    return 4 <= type.size <= word if type.is_integer else type is not F16 and type is not F128


def _supports_access(value: Value, word: i64) -> bool:
    op = value.op
    type = value.args[1].type if op == ops.STORE else value.type
    if type is F16 or (value.access.order != 0 and (type.size > word or not type.is_integer)):
        return False
    if op == ops.FETCH_AND_MODIFY:
        is_sum = value.number == ops.ADD or value.number == ops.SUB
        return is_sum or (value.uses == 0 and value.number != ops.NOT)
    return True
