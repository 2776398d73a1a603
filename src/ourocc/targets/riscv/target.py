"""RISC-V 64 as the code generator sees it."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate, memory
from ourocc.codegen.abi import Abi
from ourocc.codegen.emission import Emitter
from ourocc.codegen.inline_asm import AsmDialect
from ourocc.codegen.machine import Bank, MachineFunction, mask_of
from ourocc.codegen.output import Output
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.bits import is_nonnegative
from ourocc.ir.types import BASIC_VECTORS, F16, F32, F64, F128, I32, I64, Type
from ourocc.ir.values import Value
from ourocc.targets.risc.rules import RiscRules
from ourocc.targets.risc.target import whole
from ourocc.targets.riscv import registers as r
from ourocc.targets.riscv.constraints import RiscvDialect
from ourocc.targets.riscv.emitter import RiscvEmitter
from ourocc.targets.riscv.psabi import Psabi
from ourocc.targets.riscv.relocations import DTPREL, DTPREL_BIAS, GOT
from ourocc.targets.riscv.select import conditions, floats, integers
from ourocc.targets.riscv.select import memory as accesses
from ourocc.targets.riscv.table import TABLE

# auipc t2, 0; ld t1, 16(t2); ld t2, 24(t2); jr t1
_TRAMPOLINE: Final = [0x00000397, 0x0103B303, 0x0183B383, 0x00030067]
# First those that compressed instructions can name. t6 and ft11 are the emitter's.
_VOLATILE: Final = "a5 a4 a3 a2 a1 a0 a6 a7 t1 t3 t4 t5 t2 t0"
_KEPT: Final = "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11"
_VOLATILE_FLOATS: Final = (
    "fa5 fa4 fa3 fa2 fa1 fa0 fa6 fa7 ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 ft8 ft9 ft10"
)
_KEPT_FLOATS: Final = "fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11"


@final
class RiscvTarget(RiscRules):
    def __init__(self, features: set[str], passes_floats: bool, is_strict: bool) -> None:
        super().__init__(TABLE)
        self.exception_register = 10  # a0
        self.features = features
        self.has_floats = "d" in features
        self.passes_floats = passes_floats
        self.needs_alignment = is_strict
        self.function_alignment = self.loop_alignment = 1
        self.soft_types = [F16, F128, *BASIC_VECTORS] + ([] if "d" in features else [F32, F64])
        self.general = Bank(r.registers_named(f"{_VOLATILE} {_KEPT}"))
        if "d" in features:
            self.floats = Bank(r.registers_named(f"{_VOLATILE_FLOATS} {_KEPT_FLOATS}"))
        kept = f"{_KEPT} {_KEPT_FLOATS}" if passes_floats else _KEPT
        self.callee_saved = mask_of(r.registers_named(kept))
        self.caller_saved = (self.general.mask | self.floats.mask) & ~self.callee_saved
        self.fixed_registers = mask_of([r.RA, r.SP, r.GP, r.TP])
        self.stack_pointer, self.frame_pointer, self.link = r.SP, r.S0, r.RA
        self.scratch, self.tail_register, self.first_argument = r.T6, r.T1, r.A0
        self.temporaries = r.registers_named("t5 t4 t3 t0")
        self.float_temporaries = r.registers_named("ft10 ft9 ft8 ft7 ft6 ft5 ft4 ft3 ft2 ft1 ft0")
        self.record_offset = -16
        self.got_modifier = GOT
        self.thread_offset_modifier, self.thread_offset_bias = DTPREL, DTPREL_BIAS
        self.trampoline = _TRAMPOLINE
        self.call, self.call_register, self.tail_call = "call", "jalr", "tail"
        self.jump, self.jump_register = "j", "jr"
        self.loads = ["lbu", "lhu", "lw", "ld"]
        self.unsigned_loads = ["lbu", "lhu", "lwu"]
        self.signed_loads = ["lb", "lh", "lw"]
        self.stores = ["sb", "sh", "sw", "sd"]
        self.float_loads, self.float_stores = ["", "", "flw", "fld"], ["", "", "fsw", "fsd"]
        self.branches = ["beq", "bne", "blt", "bge", "bltu", "bgeu"]

    def abi(self) -> Abi:
        return Psabi(self.passes_floats, self.needs_alignment)

    def asm_dialect(self) -> AsmDialect:
        return RiscvDialect(self)

    def new_emitter(self, function: MachineFunction, output: Output) -> Emitter:
        return RiscvEmitter(function, self, output)

    def supports(self, value: Value) -> bool:
        op, type = value.op, value.type
        if not value.has(ops.PURE):
            if not value.has(ops.ACCESS) or value.access.order == 0:
                return True
            type = value.args[1].type if op == ops.STORE else type
            is_nand = op == ops.FETCH_AND_MODIFY and value.number == ops.NOT
            return (
                type.is_integer
                and (1 if value.has(ops.SCALAR_ACCESS) else 4) <= type.size <= 8
                and not is_nand
            )
        operand = value.args[0].type
        if op == ops.SELECT or op == ops.BITCAST:
            return True
        if not type.is_integer or not operand.is_integer:
            is_native = 4 <= type.size <= 8 and 4 <= operand.size <= 8
            return "d" in self.features and is_native and not value.has(ops.ROUNDS)
        if op == ops.SMUL_HIGH or op == ops.UMUL_HIGH:
            return type is I64
        if ops.has(op, ops.DIVISION):
            return 4 <= type.size <= 8
        if op == ops.ROTL or op == ops.BSWAP or value.has(ops.BIT_COUNT):
            return "zbb" in self.features and 4 <= type.size <= 8
        return not ops.has(op, ops.OVERFLOW_TEST)

    def is_free_conversion(self, value: Value) -> bool:
        operand = value.args[0]
        if value.op == ops.TRUNC:
            return value.type is not I32 or integers.fits_32_bits(operand)
        if operand.type is I32:
            return value.op == ops.SEXT or is_nonnegative(operand)
        return value.op == ops.ZEXT and self.leaves_upper_bits_zero(operand)

    def takes_immediate(self, user: Value, constant: Value) -> bool:
        return integers.takes_immediate(user, constant)

    def extend(self, selection: Selection, source: i64, type: Type, signed: bool, to: i64) -> None:
        integers.extend(selection, self.features, source, type, signed, to)

    def table_entry(self, selection: Selection, table: i64, index: i64) -> Operand:
        scaled, entry = selection.new_register(I64), selection.new_register(I64)
        self.emit(selection, "slli", [whole(scaled), whole(index), immediate(2)])
        self.emit(selection, "add", [whole(entry), whole(scaled), whole(table)])
        return memory(entry, 0)

    def load_thread_address(self, selection: Selection, leaf: Value, model: i64, to: i64) -> None:
        accesses.load_thread_address(self, selection, leaf, model, to)

    def reinterpret(self, selection: Selection, value: Value) -> None:
        if value.type is I32:
            # Not a copy: that might go straight to a slot, and so not extend the sign.
            self.emit(
                selection, "fmv.x.w", [selection.operand(each) for each in [value, *value.args]]
            )
        else:
            super().reinterpret(selection, value)

    def after_assembly(self, selection: Selection, results: list[Value]) -> None:
        for result in results:
            if result.type is I32:
                number = selection.register_of(result)
                self.emit(selection, "sext.w", [whole(number), whole(number)])

    def select_rule(self, selection: Selection, value: Value) -> None:
        op = value.op
        if op == ops.BRANCH:
            conditions.select_branch(self, selection, value)
        elif op == ops.TRAP:
            self.emit(selection, "ebreak", [])
        elif op == ops.PREFETCH:
            return  # it is only a hint, and RV64GC has no instruction for it
        elif not value.has(ops.PURE):
            accesses.select_atomic(self, selection, value)
        elif op == ops.SELECT:
            conditions.select_choice(self, selection, value)
        elif ops.is_test(op):
            conditions.select_test(self, selection, value)
        elif value.has(ops.INTEGER_ARITHMETIC | ops.RESIZE):
            integers.select(self, selection, self.features, value)
        else:
            floats.select(selection, value)
