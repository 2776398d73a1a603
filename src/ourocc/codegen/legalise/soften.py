"""Turns floats and vectors that have no registers of their own into integers of their size.

By now their arithmetic is calls, or is done lane by lane: they are only moved about.
"""

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Function, Value


def soften(function: Function, soft_types: list[Type]) -> None:
    soft: i64 = 0
    for type in soft_types:
        soft |= 1 << type.number
    changed = False
    for block in function.blocks:
        for phi in block.phis:
            changed = _retype(function, phi, soft) or changed
        for value in block.body:
            changed = _retype(function, value, soft) or changed
    if changed:
        for block in function.blocks:
            for value in block.body:
                if value.op == ops.BITCAST and value.type is value.args[0].type:
                    value.replacement = value.args[0]
            block.body = [value for value in block.body if value.replacement is None]
        apply_replacements(function)


def _retype(function: Function, value: Value, soft: i64) -> bool:
    args = value.args
    for index in range(len(args)):
        leaf = args[index]
        if (leaf.op == ops.CONST or leaf.op == ops.UNDEF) and soft >> leaf.type.number & 1:
            bits = integer_of_size(leaf.type.size)
            args[index] = function.module.leaves.constant(bits, leaf.number)
    if soft >> value.type.number & 1 == 0:
        return False
    value.type = integer_of_size(value.type.size)
    function.module.leaves.sizes_seen |= value.type.size_bit
    return True
