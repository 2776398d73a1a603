"""Integer operations in terms of simpler ones."""

from mypy_extensions import i64

from ourocc.codegen.legalise.runtime import call_runtime, mode
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.types import I32, Type
from ourocc.ir.values import Value


def expand(build: Builder, value: Value, word: Type) -> Value:
    op, args = value.op, value.args
    type = args[0].type
    if ops.has(op, ops.OVERFLOW_TEST):
        return _overflows(build, op, args[0], args[1], word)
    if op == ops.ROTL:
        return _rotate(build, args[0], args[1])
    if type.size < 4:
        return _in_32_bits(build, value)
    if op == ops.BSWAP:
        return _swap_bytes(build, args[0])
    if op == ops.POPCOUNT:
        return _count_ones(build, args[0])
    if op == ops.CLZ or op == ops.CTZ:
        return _count_zeros(build, op, args[0], word)
    if (op == ops.SMUL_HIGH or op == ops.UMUL_HIGH) and type.size < word.size:
        left, right = [build.resize(argument, word, op == ops.SMUL_HIGH) for argument in args]
        high = build.with_constant(ops.LSHR, build.binary(ops.MUL, left, right), type.bits)
        return build.resize(high, type, False)
    if ops.has(op, ops.HIGH_PRODUCT):
        return _high_product(build, args[0], args[1], op == ops.SMUL_HIGH)
    if ops.has(op, ops.DIVISION):
        name = {ops.SDIV: "div", ops.UDIV: "udiv", ops.SREM: "mod", ops.UREM: "umod"}[op]
        return call_runtime(build, f"{name}{mode(type)}3", type, args)
    raise NotImplementedError(f"{ops.NAMES[op]} of {type.name}")


def _high_product(build: Builder, left: Value, right: Value, is_signed: bool) -> Value:
    """From the four products of their halves, none of which overflows."""
    half, down = int(left.type.bits) // 2, ops.ASHR if is_signed else ops.LSHR
    mask = left.type.mask >> half
    a, c = build.with_constant(down, left, half), build.with_constant(down, right, half)
    b, d = build.with_constant(ops.AND, left, mask), build.with_constant(ops.AND, right, mask)
    carry = build.with_constant(ops.LSHR, build.binary(ops.MUL, b, d), half)
    first = build.binary(ops.ADD, build.binary(ops.MUL, a, d), carry)
    second = build.binary(
        ops.ADD, build.binary(ops.MUL, b, c), build.with_constant(ops.AND, first, mask)
    )
    carries = [build.with_constant(down, each, half) for each in (first, second)]
    return build.binary(
        ops.ADD, build.binary(ops.MUL, a, c), build.binary(ops.ADD, carries[0], carries[1])
    )


def select_by_branching(build: Builder, condition: Value, first: Value, second: Value) -> Value:
    if condition.op == ops.CONST:
        return first if condition.number else second
    function = build.function
    arm, join = function.new_block(), function.new_block()
    build.branch(condition, arm, join)
    build.enter(arm)
    build.jump(join)
    build.enter(join)
    return function.new_phi(join, first.type, [second, first])


def _in_32_bits(build: Builder, value: Value) -> Value:
    op, type = value.op, value.type
    spare_bits = 32 - type.bits
    signed = op in (ops.SDIV, ops.SREM, ops.SMUL_HIGH, ops.ASHR)
    args = [build.resize(argument, I32, signed) for argument in value.args]
    if op == ops.SMUL_HIGH or op == ops.UMUL_HIGH:
        wide = build.with_constant(ops.LSHR, build.binary(ops.MUL, args[0], args[1]), type.bits)
    else:
        # As it is: the rules would only narrow it again.
        wide = build.emit(op, I32, args)
    if op == ops.CLZ:
        wide = build.with_constant(ops.SUB, wide, spare_bits)
    elif op == ops.BSWAP:
        wide = build.with_constant(ops.LSHR, wide, spare_bits)
    return build.emit(ops.TRUNC, type, [wide])


def _rotate(build: Builder, value: Value, count: Value) -> Value:
    last_bit = value.type.bits - 1
    left = build.with_constant(ops.AND, count, last_bit)
    right = build.with_constant(ops.AND, build.unary(ops.NEG, count), last_bit)
    halves = [build.binary(ops.SHL, value, left), build.binary(ops.LSHR, value, right)]
    return build.emit(ops.OR, value.type, halves)


def _swap_bytes(build: Builder, value: Value) -> Value:
    """Exchange neighbouring fields of doubling width."""
    width = 8
    while width < value.type.bits:
        lower = value.type.mask // ((1 << width) + 1)
        down = build.with_constant(ops.AND, build.with_constant(ops.LSHR, value, width), lower)
        up = build.with_constant(ops.SHL, build.with_constant(ops.AND, value, lower), width)
        value = build.emit(ops.OR, value.type, [up, down])
        width *= 2
    return value


def _count_ones(build: Builder, value: Value) -> Value:
    """Sum neighbouring fields of doubling width; then one multiplication adds the bytes."""
    type = value.type
    for width, pattern in ((1, type.mask // 3), (2, type.mask // 5), (4, type.mask // 17)):
        upper = build.with_constant(ops.AND, build.with_constant(ops.LSHR, value, width), pattern)
        value = build.binary(ops.ADD, build.with_constant(ops.AND, value, pattern), upper)
    total = build.with_constant(ops.MUL, value, type.mask // 255)
    return build.with_constant(ops.LSHR, total, type.bits - 8)


def _count_zeros(build: Builder, op: i64, value: Value, word: Type) -> Value:
    type = value.type
    low = build.resize(value, word, False)
    if type.size > word.size:
        high = build.resize(build.with_constant(ops.LSHR, value, word.bits), word, False)
        near, far = (high, low) if op == ops.CLZ else (low, high)
        count = build.unary(op, build.select(near, near, far))
        beyond = build.with_constant(ops.ADD, count, word.bits)
        return build.resize(build.select(near, count, beyond), type, False)
    count = call_runtime(build, f"{ops.NAMES[op]}{mode(word)}2", I32, [low])
    if op == ops.CLZ:
        count = build.with_constant(ops.SUB, count, word.bits - type.bits)
    return build.resize(count, type, False)


def _overflows(build: Builder, op: i64, a: Value, b: Value, word: Type) -> Value:
    type = a.type
    if op == ops.UADD_OVERFLOWS:
        return build.test(ops.ULT, build.binary(ops.ADD, a, b), a)
    if op == ops.SADD_OVERFLOWS or op == ops.SSUB_OVERFLOWS:
        result = build.binary(ops.ADD if op == ops.SADD_OVERFLOWS else ops.SUB, a, b)
        other = build.binary(ops.XOR, result if op == ops.SADD_OVERFLOWS else a, b)
        signs = build.binary(ops.AND, build.binary(ops.XOR, result, a), other)
        return build.with_constant(ops.SLT, signs, 0)
    signed = op == ops.SMUL_OVERFLOWS
    if type.size > word.size:
        return _wide_product_overflows(build, a, b, signed)
    high = build.binary(ops.SMUL_HIGH if signed else ops.UMUL_HIGH, a, b)
    if not signed:
        return build.with_constant(ops.NE, high, 0)
    sign = build.with_constant(ops.ASHR, build.binary(ops.MUL, a, b), type.bits - 1)
    return build.test(ops.NE, high, sign)


def _wide_product_overflows(build: Builder, a: Value, b: Value, signed: bool) -> Value:
    """The product overflows if one magnitude exceeds the limit divided by the other."""
    type = a.type
    limit = build.constant(type, -1)
    if signed:
        is_negative = build.with_constant(ops.SLT, build.binary(ops.XOR, a, b), 0)
        limit = build.with_constant(ops.ADD, build.resize(is_negative, type, False), type.largest)
        a, b = _magnitude(build, a), _magnitude(build, b)
    divisor = build.select(build.with_constant(ops.EQ, b, 0), build.constant(type, 1), b)
    exceeds = build.test(ops.UGT, a, build.binary(ops.UDIV, limit, divisor))
    return build.binary(ops.AND, exceeds, build.with_constant(ops.NE, b, 0))


def _magnitude(build: Builder, value: Value) -> Value:
    return build.select(build.with_constant(ops.SLT, value, 0), build.unary(ops.NEG, value), value)
