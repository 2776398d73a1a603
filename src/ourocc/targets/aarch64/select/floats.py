"""Floating point."""

from typing import Final

from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.rules.floating import fused_operands
from ourocc.ir.values import Value
from ourocc.targets.aarch64.select.integers import emit

# The other arithmetic instructions have the names of the IR's operations.
NAMES: Final = {
    ops.SINT_TO_FLOAT: "scvtf",
    ops.UINT_TO_FLOAT: "ucvtf",
    ops.FLOAT_TO_SINT: "fcvtzs",
    ops.FLOAT_TO_UINT: "fcvtzu",
    ops.FLOAT_CONVERT: "fcvt",
    ops.FLOOR: "frintm",
    ops.CEIL: "frintp",
    ops.FTRUNC: "frintz",
}


def select_scalar(selection: Selection, value: Value) -> None:
    name, args = NAMES.get(value.op, ops.NAMES[value.op]), value.args
    if value.op == ops.FMA:
        args, negates_product, negates_addend = fused_operands(value)
        name = "fnm" if negates_addend else "fm"
        name += "add" if negates_product == negates_addend else "sub"
    emit(selection, name, [selection.operand(each) for each in [value, *args]])
