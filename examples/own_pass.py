"""A pass in plain Python: integer division by zero gives zero, and no longer traps."""

import ourocc
from ourocc.ir import ops


def guard_division(build, value):
    if value.op not in (ops.SDIV, ops.UDIV, ops.SREM, ops.UREM) or value.type.is_vector:
        return value
    dividend, divisor = value.args
    is_zero = build.with_constant(ops.EQ, divisor, 0)
    harmless = build.select(is_zero, build.constant(value.type, 1), divisor)
    result = build.binary(value.op, dividend, harmless)
    return build.select(is_zero, build.constant(value.type, 0), result)


def safe_division(function):
    ourocc.rewrite(function, guard_division)


if __name__ == "__main__":
    c = ourocc.load("int mean(int sum, int count) { return sum / count; }", passes=[safe_division])
    print(c.mean(12, 4), c.mean(12, 0))
