"""Floating point."""

from mypy_extensions import i64

from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.types import F32, I32, Type
from ourocc.ir.values import Value
from ourocc.targets.risc.forms import keyword
from ourocc.targets.risc.target import whole
from ourocc.targets.riscv.select.integers import compute, emit


def _letter(type: Type, is_unsigned: bool = False) -> str:
    if type.is_float:
        return ".s" if type is F32 else ".d"
    return (".w" if type is I32 else ".l") + "u" * is_unsigned


def select(selection: Selection, value: Value) -> None:
    """The arithmetic instructions have the names of the IR's operations."""
    op = value.op
    operands = [selection.operand(each) for each in [value, *value.args]]
    if value.has(ops.FLOAT_ARITHMETIC):
        name = "fmadd" if op == ops.FMA else ops.NAMES[op]
        emit(selection, name + _letter(value.type), operands)
        return
    is_unsigned = op == ops.UINT_TO_FLOAT or op == ops.FLOAT_TO_UINT
    name = "fcvt" + _letter(value.type, is_unsigned) + _letter(value.args[0].type, is_unsigned)
    emit(selection, name, [*operands, keyword("rtz")] if value.type.is_integer else operands)


def compare(selection: Selection, test: Value, result: i64) -> bool:
    """Make `result` 0 or 1. Returns whether it is then the opposite of the test."""
    op, letter = test.op, _letter(test.args[0].type)
    left, right = selection.register_of(test.args[0]), selection.register_of(test.args[1])
    if op == ops.UNORDERED:
        are_numbers = [
            compute(selection, "feq" + letter, [whole(n), whole(n)]) for n in (left, right)
        ]
        emit(selection, "and", [whole(result), *are_numbers])
        return True
    is_order = op == ops.FLT or op == ops.FLE
    # The ordering instructions signal for any NaN, so a quiet test puts the flags back.
    flags = compute(selection, "frflags", []) if is_order and test.flags & ops.QUIET else None
    name = ops.NAMES[op] if is_order else "feq"
    emit(selection, name + letter, [whole(result), whole(left), whole(right)])
    if flags is not None:
        emit(selection, "fsflags", [flags])
    return op == ops.FNE
