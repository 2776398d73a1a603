"""x86-64 as the code generator sees it."""

from typing import final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, memory
from ourocc.base.settings import FIXED_ADDRESS, Settings
from ourocc.codegen.abi import Abi
from ourocc.codegen.emission import Emitter
from ourocc.codegen.inline_asm import AsmDialect, select_assembly, select_goto_result
from ourocc.codegen.machine import Bank, MachineFunction, Step
from ourocc.codegen.output import Output
from ourocc.codegen.selection import Selection
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.symbols import THREAD_LOCAL
from ourocc.ir.types import F16, F80, F128, I64, I64X2, I128, Type
from ourocc.ir.values import Value
from ourocc.targets.x86 import hardening
from ourocc.targets.x86.constraints import X86Dialect
from ourocc.targets.x86.emitter import X86Emitter
from ourocc.targets.x86.registers import RBP, RSP, dwarf_number
from ourocc.targets.x86.relocations import DTPOFF
from ourocc.targets.x86.select import calls, conditions, control, integers, operands, sse, x87
from ourocc.targets.x86.select import memory as accesses
from ourocc.targets.x86.select.vocabulary import CALLEE_SAVED, GENERAL, SSE, X87, fits_32_bits
from ourocc.targets.x86.sysv import SystemV
from ourocc.targets.x86.table import mnemonic


@final
class X86Target(Target):
    def __init__(self, settings: Settings) -> None:
        super().__init__(I64)
        self.callee_saved = CALLEE_SAVED
        self.fixed_registers = 1 << RSP
        self.frame_pointer = RBP
        self.widest_move = I64X2
        self.thread_offset_modifier = DTPOFF
        if settings.stack_boundary:
            self.stack_alignment = 1 << settings.stack_boundary

    def abi(self) -> Abi:
        return SystemV()

    def asm_dialect(self) -> AsmDialect:
        return X86Dialect()

    def new_emitter(self, function: MachineFunction, output: Output) -> Emitter:
        return X86Emitter(function, self, output)

    def dwarf_number(self, register: i64) -> i64:
        return dwarf_number(register, True)

    def load_stack_guard(self, build: Builder, settings: Settings) -> Value:
        if settings.guard_kind == "global":
            return super().load_stack_guard(build, settings)
        return hardening.load_stack_guard(build, settings)

    def finish_module(self, output: Output) -> None:
        hardening.emit_property_note(output, self.word.size)

    def bank_of(self, type: Type) -> Bank:
        return GENERAL if type.is_integer else X87 if type is F80 else SSE

    def supports(self, value: Value, settings: Settings) -> bool:
        op, type = value.op, value.type
        if op >= ops.LOAD:
            return op > ops.COMPARE_EXCHANGE or _supports_access(value)
        operand = value.args[0].type
        if op == ops.SELECT or op == ops.BITCAST:
            return type.is_integer or op == ops.BITCAST
        if type.is_vector or operand.is_vector:
            return sse.supports_vector(value)
        if type.is_float or operand.is_float:
            if op == ops.UINT_TO_FLOAT or op == ops.FLOAT_TO_UINT:
                return False
            return _is_convertible(type) and _is_convertible(operand)
        if ops.SDIV <= op <= ops.UMUL_HIGH or ops.SADD_OVERFLOWS <= op <= ops.UMUL_OVERFLOWS:
            return 4 <= operand.size <= 8
        if op == ops.POPCOUNT:
            return "popcnt" in settings.features and 4 <= operand.size <= 8
        if op == ops.CLZ or op == ops.CTZ or op == ops.BSWAP:
            return operand.size >= (2 if op == ops.BSWAP else 4)
        return op != ops.ROTL or type is not I128

    def leaves_upper_bits_zero(self, value: Value) -> bool:
        return value.op != ops.CONST and integers.leaves_upper_bits_zero(value)

    def wants_in_register(self, user: Value, leaf: Value, settings: Settings) -> bool:
        if leaf.op == ops.GLOBAL:
            is_indexed = user.op == ops.OFFSET and user.args[1].op != ops.CONST
            return is_indexed and settings.relocation_model != FIXED_ADDRESS
        if leaf.op != ops.CONST or not user.has(ops.PURE) or leaf.type is F80:
            return False
        return not leaf.type.is_integer or not fits_32_bits(leaf.number)

    def load_leaf(self, selection: Selection, leaf: Value, destination: i64) -> None:
        if leaf.op == ops.GLOBAL and leaf.symbol.has(THREAD_LOCAL):
            calls.load_thread_address(selection, leaf, destination)
        else:
            operands.load_leaf(selection, leaf, destination)

    def address(self, selection: Selection, pointer: Value, space: i64) -> Operand:
        return operands.in_space(operands.address(selection, pointer), space)

    def takes_memory(self, step: Step, position: i64) -> bool:
        trial = step.operands.copy()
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
        elif op < ops.LOAD:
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
        elif op <= ops.FENCE:
            accesses.select_atomic(selection, value)
        elif op == ops.PREFETCH:
            accesses.select_prefetch(selection, value)
        elif op == ops.TRAP:
            selection.emit(mnemonic("ud2"), [])
        else:
            control.select_stack_operation(selection, value)


def _select_pure(selection: Selection, value: Value) -> None:
    op, type, operand = value.op, value.type, value.args[0]
    if op == ops.BITCAST:
        selection.copy(selection.register_of(operand), selection.register_of(value), type)
    elif type.is_vector or operand.type.is_vector:
        sse.select_vector(selection, value)
    elif op <= ops.BSWAP:
        integers.select(selection, value)
    elif op == ops.SEXT or op == ops.ZEXT:
        integers.select_extension(selection, value)
    elif ops.is_test(op):
        conditions.select_test(selection, value)
    elif op == ops.SELECT:
        conditions.select_choice(selection, value)
    elif type is F80 or operand.type is F80:
        x87.select(selection, value)
    elif op <= ops.FSQRT:
        sse.select_arithmetic(selection, value)
    else:
        sse.select_conversion(selection, value)


def _is_convertible(type: Type) -> bool:
    """Whether floating-point instructions work on it, or convert to and from it."""
    return 4 <= type.size <= 8 if type.is_integer else type is not F16 and type is not F128


def _supports_access(value: Value) -> bool:
    op = value.op
    type = value.args[1].type if op == ops.STORE else value.type
    if type is F16 or (value.access.order != 0 and (type.size > 8 or not type.is_integer)):
        return False
    if op == ops.FETCH_AND_MODIFY:
        is_sum = value.number == ops.ADD or value.number == ops.SUB
        return is_sum or (value.uses == 0 and value.number != ops.NOT)
    return True
