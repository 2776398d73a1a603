"""A rewrite: integer division by zero gives zero, and no longer traps."""

import ourocc


@ourocc.function_pass
def safe_division(function):
    for division in function.instructions("sdiv", "udiv", "srem", "urem"):
        dividend, divisor = division.operands
        at = division.before()
        is_zero = at.compute("eq", divisor, 0)
        result = at.compute(division.operation, dividend, at.select(is_zero, 1, divisor))
        division.replace_with(at.select(is_zero, 0, result))


if __name__ == "__main__":
    c = ourocc.load("int mean(int sum, int count) { return sum / count; }", passes=[safe_division])
    print(c.mean(12, 4), c.mean(12, 0))
