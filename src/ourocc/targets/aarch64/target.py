"""AArch64 as the code generator sees it."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import Operand, immediate
from ourocc.base.diagnostics import CompileError
from ourocc.codegen.abi import Abi
from ourocc.codegen.emission import Emitter
from ourocc.codegen.inline_asm import AsmDialect
from ourocc.codegen.machine import Bank, MachineFunction, mask_of
from ourocc.codegen.output import Output
from ourocc.codegen.selection import Selection
from ourocc.elf import constants as elf
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.symbols import Symbol
from ourocc.ir.types import F32, F64, I32, I64, I64X2, Type
from ourocc.ir.values import Value
from ourocc.targets.aarch64 import pairs
from ourocc.targets.aarch64 import registers as r
from ourocc.targets.aarch64.aapcs import Aapcs
from ourocc.targets.aarch64.constraints import A64Dialect
from ourocc.targets.aarch64.emitter import BTI_JUMP, A64Emitter
from ourocc.targets.aarch64.keywords import CONDITIONS
from ourocc.targets.aarch64.relocations import GOT
from ourocc.targets.aarch64.select import conditions, floats, integers, memory, vectors
from ourocc.targets.aarch64.table import TABLE
from ourocc.targets.risc.rules import RiscRules

# ldr x17, 16; ldr x18, 20; br x17; nop
_TRAMPOLINE: Final = [0x58000091, 0x580000B2, 0xD61F0220, 0xD503201F]


@final
class A64Target(RiscRules):
    def __init__(self, features: set[str], is_strict: bool) -> None:
        super().__init__(TABLE)
        self.has_floats = "fp" in features
        self.has_vectors = "simd" in features
        self.has_lse = "lse" in features
        self.needs_alignment = is_strict
        self.vector_width = 16 if self.has_vectors and not is_strict else 0
        self.exchanges_pairs = True
        self.loop_alignment = 8
        self.widest_move = I64X2 if self.has_floats else I64
        volatile = [*range(r.IP1), r.STATIC_CHAIN]
        kept = [*range(19, r.LR)]
        # Calls keep only the low halves of v8 to v15. v31 is the emitter's.
        volatile_floats = [*range(r.V0, r.V0 + 8), *range(r.V0 + 16, r.V0 + 31)]
        kept_floats = [*range(r.V0 + 8, r.V0 + 16)]
        self.general = Bank(volatile + kept)
        self.floats = Bank(volatile_floats + kept_floats)
        self.vectors = Bank(volatile_floats)
        self.caller_saved = mask_of(volatile + volatile_floats)
        self.callee_saved = mask_of(kept + kept_floats)
        self.fixed_registers = mask_of([r.SP, r.LR])
        self.stack_pointer, self.frame_pointer, self.link = r.SP, r.FP, r.LR
        self.scratch, self.tail_register = r.IP1, r.IP0
        self.temporaries = [*range(15, 8, -1)]
        self.float_temporaries = volatile_floats[:7:-1]
        self.got_modifier = GOT
        self.trampoline = _TRAMPOLINE
        self.call, self.call_register, self.tail_call = "bl", "blr", "b"
        self.jump, self.jump_register = "b", "br"
        self.loads = self.unsigned_loads = ["ldrb", "ldrh", "ldr", "ldr"]
        self.signed_loads = ["ldrsb", "ldrsh", "ldrsw"]
        self.stores = ["strb", "strh", "str", "str"]
        self.float_loads, self.float_stores = ["ldr"] * 5, ["str"] * 5
        self.branches = ["b." + name for name in CONDITIONS.split()]
        self.branches += ["cbz", "cbnz", "tbz", "tbnz"]

    def abi(self) -> Abi:
        return Aapcs(self.has_floats, self.needs_alignment)

    def asm_dialect(self) -> AsmDialect:
        return A64Dialect(self)

    def new_emitter(self, function: MachineFunction, output: Output) -> Emitter:
        return A64Emitter(function, self, output)

    def mark_landing(self, selection: Selection) -> None:
        if selection.settings.marks_branch_targets:
            self.emit(selection, "hint", [immediate(BTI_JUMP)])

    def strip_signature(self, selection: Selection, address: i64) -> None:
        if selection.settings.signs_returns:  # the function has a frame, so LR is free
            selection.copy(address, r.LR, I64)
            step = self.emit(selection, "xpaclri", [])
            step.reads = step.writes = 1 << r.LR
            selection.copy(r.LR, address, I64)

    def finish_module(self, output: Output) -> None:
        settings = output.settings
        features = settings.marks_branch_targets + 2 * bool(settings.signs_returns)
        output.note_features(elf.GNU_PROPERTY_AARCH64_FEATURE_1_AND, features, 8)

    def dwarf_number(self, register: i64) -> i64:
        return register + 32 if register >= r.V0 else register

    def expand(self, build: Builder, value: Value) -> Value | None:
        return pairs.compare_exchange(build, value) if value.op == ops.COMPARE_EXCHANGE else value

    def bank_of(self, type: Type) -> Bank:
        if type.is_integer:
            return self.general
        if not self.has_floats:
            raise CompileError(0, "a floating-point or vector value needs the 'fp' extension")
        return self.vectors if type.size == 16 else self.floats

    def supports(self, value: Value) -> bool:
        op, type = value.op, value.type
        if not value.has(ops.PURE):
            if not value.has(ops.ACCESS) or value.access.order == 0:
                return True
            type = value.args[1].type if op == ops.STORE else type
            return type.is_integer and type.size <= 8
        operand = value.args[0].type
        if op == ops.SELECT or op == ops.BITCAST:
            return op == ops.BITCAST or type.is_integer or type is F32 or type is F64
        if type.is_vector or operand.is_vector:
            return self.has_vectors and vectors.supports(value)
        if type.is_float or operand.is_float:
            if op == ops.FLOAT_CONVERT:
                return type.size <= 8 and operand.size <= 8
            return 4 <= type.size <= 8 and 4 <= operand.size <= 8
        if op == ops.SMUL_HIGH or op == ops.UMUL_HIGH:
            return type is I64
        if (
            ops.has(op, ops.DIVISION)
            or op == ops.ROTL
            or op in (ops.SADD_OVERFLOWS, ops.UADD_OVERFLOWS, ops.SSUB_OVERFLOWS)
        ):
            return 4 <= operand.size <= 8
        if op == ops.POPCOUNT:
            return self.has_floats and 4 <= type.size <= 8
        if op == ops.CLZ or op == ops.CTZ or op == ops.BSWAP:
            return type.size >= (2 if op == ops.BSWAP else 4)
        return op != ops.SMUL_OVERFLOWS and op != ops.UMUL_OVERFLOWS

    def makes_zero_extended(self, value: Value) -> bool:
        """An instruction that writes 32 bits clears the rest."""
        op = value.op
        if op == ops.LOAD or op == ops.CONST:
            return True
        is_computed = ops.has(op, ops.INTEGER_ARITHMETIC | ops.TEST) or op in (
            ops.SEXT,
            ops.ZEXT,
            ops.SELECT,
        )
        return is_computed and value.type is I32

    def takes_immediate(self, user: Value, constant: Value) -> bool:
        return integers.takes_immediate(user, constant)

    def can_access_symbol(self, symbol: Symbol, displacement: int, size: i64) -> bool:
        return (symbol.alignment | displacement) & (size - 1) == 0

    def extend(self, selection: Selection, source: i64, type: Type, signed: bool, to: i64) -> None:
        integers.extend(selection, source, type, signed, to)

    def indexed(self, selection: Selection, base: Value, index: Value, size: i64) -> Operand | None:
        return memory.indexed(selection, base, index, size)

    def table_entry(self, selection: Selection, table: i64, index: i64) -> Operand:
        return r.indexed_memory(table, index, r.LSL, 4)

    def load_thread_address(self, selection: Selection, leaf: Value, model: i64, to: i64) -> None:
        memory.load_thread_address(selection, leaf, model, to)

    def select_rule(self, selection: Selection, value: Value) -> None:
        op = value.op
        if op == ops.BRANCH:
            conditions.select_branch(self, selection, value)
        elif op == ops.TRAP:
            memory.select_trap(selection)
        elif op == ops.PREFETCH:
            memory.select_prefetch(selection, value)
        elif not value.has(ops.PURE):
            memory.select_atomic(self, selection, value, self.has_lse)
        elif op == ops.SELECT:
            conditions.select_choice(self, selection, value)
        elif value.type.is_vector or value.args[0].type.is_vector:
            vectors.select(selection, value)
        elif ops.is_test(op):
            conditions.select_test(self, selection, value)
        elif value.has(ops.INTEGER_ARITHMETIC) or op == ops.SEXT or op == ops.ZEXT:
            integers.select(self, selection, value)
        else:
            floats.select_scalar(selection, value)
