"""A 64-bit load/store machine, as the code generator sees it."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.asm.instructions import Mnemonic, Operand, memory, register
from ourocc.base.diagnostics import CompileError
from ourocc.base.settings import Settings
from ourocc.codegen.machine import Bank, Step
from ourocc.codegen.selection import Selection
from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.symbols import Symbol
from ourocc.ir.types import I64, Type
from ourocc.ir.values import Value
from ourocc.targets.risc.table import Table

_PHIS_FOLLOWED: Final = 3

# How a thread-local variable is found.
LOCAL_EXEC: Final = 0
INITIAL_EXEC: Final = 1
DYNAMIC: Final = 2


class RiscTarget(Target):
    def __init__(self, table: Table) -> None:
        super().__init__(I64)
        self.table = table
        self.general = Bank([])
        self.floats = Bank([])
        self.has_floats = False
        self.stack_pointer: i64 = 0
        self.link: i64 = 0  # where a call leaves the return address
        self.first_argument: i64 = 0
        self.float_scratch: i64 = 63
        self.temporaries: list[int] = []  # that have no role, and so can take on one
        self.float_temporaries: list[int] = []
        self.record_offset: i64 = 0  # from the frame pointer to the saved one; the link follows
        self.got_modifier: i64 = 0
        self.trampoline: list[int] = []  # four instructions; the function and its chain follow
        # Mnemonics.
        self.call = ""
        self.call_register = ""
        self.tail_call = ""
        self.jump = ""
        self.jump_register = ""
        self.loads: list[str] = []  # by the logarithm of the size; likewise the next five
        self.unsigned_loads: list[str] = []
        self.signed_loads: list[str] = []
        self.stores: list[str] = []
        self.float_loads: list[str] = []
        self.float_stores: list[str] = []
        self.branches: list[str] = []  # by condition; opposites differ in their lowest bit

    # What a target supplies

    def select_rule(self, selection: Selection, value: Value) -> None:
        """Pure operations, branches, atomic operations, prefetches and traps."""
        raise NotImplementedError

    def takes_immediate(self, user: Value, constant: Value) -> bool:
        """Whether the instruction for `user` can hold this argument."""
        raise NotImplementedError

    def extend(self, selection: Selection, source: i64, type: Type, signed: bool, to: i64) -> None:
        """Extend a narrow integer to all 64 bits."""
        raise NotImplementedError

    def indexed(self, selection: Selection, base: Value, index: Value, size: i64) -> Operand | None:
        """Memory at the sum of two values, if an access of this size can add them itself."""
        return None

    def table_entry(self, selection: Selection, table: i64, index: i64) -> Operand:
        """The memory of a jump table's four-byte entry."""
        raise NotImplementedError

    def can_access_symbol(self, symbol: Symbol, displacement: int, size: i64) -> bool:
        """Whether a load or a store can hold the low bits of this address itself."""
        return True

    def load_thread_address(self, selection: Selection, leaf: Value, model: i64, to: i64) -> None:
        raise NotImplementedError

    # The rest

    def replace_scratch(self, reserved: list[int]) -> None:
        if self.scratch in reserved:
            self.scratch = self.set_aside(self.temporaries, reserved)
        if self.tail_register in reserved:  # a loop of probes uses it too
            self.tail_register = self.set_aside(self.temporaries, reserved)
        if self.float_scratch in reserved:
            self.float_scratch = self.set_aside(self.float_temporaries, reserved)

    def set_aside(self, candidates: list[int], reserved: list[int]) -> i64:
        for number in candidates:
            if number not in reserved and not self.reserved_registers >> number & 1:
                self.reserved_registers |= 1 << number
                return number
        raise CompileError(0, "too many registers are fixed: the compiler needs one for itself")

    def mark_landing(self, selection: Selection) -> None:
        """Say that an indirect jump may arrive here, if branches are protected."""

    def strip_signature(self, selection: Selection, address: i64) -> None:
        """From a return address in this register, if they are signed."""

    def emit(self, selection: Selection, name: str, operands: list[Operand]) -> Step:
        return selection.emit(self.table.mnemonic(name), operands)

    def mover(self, is_store: bool, is_float: bool, size: i64) -> Mnemonic:
        """The load or the store of this size."""
        if is_float:
            names = self.float_stores if is_store else self.float_loads
        else:
            names = self.stores if is_store else self.loads
        return self.table.mnemonic(names[logarithm(size)])

    def bank_of(self, type: Type) -> Bank:
        return self.general if type.is_integer else self.floats

    def address(self, selection: Selection, pointer: Value, space: i64) -> Operand:
        """For `asm`, which may put it in an instruction that takes no displacement."""
        return memory(selection.register_of(pointer), 0)

    def wants_in_register(self, user: Value, leaf: Value, settings: Settings) -> bool:
        if not user.has(ops.PURE | ops.TRANSFER) or leaf.op == ops.UNDEF:
            return False
        if leaf.op == ops.SLOT:
            return user.op == ops.OFFSET and user.args[1].op != ops.CONST
        return leaf.op == ops.GLOBAL or (leaf.number != 0 and not self.takes_immediate(user, leaf))

    def leaves_upper_bits_zero(self, value: Value) -> bool:
        return value.op != ops.CONST and self.is_zero_extended(value, 0)

    def is_zero_extended(self, value: Value, depth: i64) -> bool:
        if value.op != ops.PHI:
            return self.makes_zero_extended(value)
        if depth == _PHIS_FOLLOWED or len(value.args) > 8:
            return False
        return all([each is value or self.is_zero_extended(each, depth + 1) for each in value.args])

    def makes_zero_extended(self, value: Value) -> bool:
        """Whether the instruction that gives this integer clears the rest of the register."""
        return value.type.size < 4 and (value.op == ops.LOAD or value.op == ops.CONST)


def logarithm(size: i64) -> i64:
    """Of a size from 1 to 16."""
    return 4 if size == 16 else 3 if size == 8 else size >> 1


def whole(number: i64) -> Operand:
    return register(number, 8)
