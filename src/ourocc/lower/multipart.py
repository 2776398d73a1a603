"""Complex numbers, and the odd vectors that are kept in memory, as lists of values.

Such a vector is one value while it is computed with, unless the IR has no type for it.
"""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.ir import details, ops
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED, UNLIKELY, CallSite
from ourocc.ir.values import Value
from ourocc.lower import assignments, expressions, places, storage
from ourocc.lower.operations import compared, converted, is_nonzero, operated, unary_operated
from ourocc.lower.representation import value_type, whole_vector
from ourocc.lower.state import FOR_WRITING, Lowering, Place
from ourocc.lower.symbols import library_function
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.operators import is_comparison, is_shift
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.arithmetic import bits_of
from ourocc.tree.constants import fold_initialiser, was_real
from ourocc.tree.nodes import Assignment, Binary, Conversion, Expression, Intrinsic, Unary, Update
from ourocc.tree.types import Type, array_of


def parts_of(f: Lowering, node: Expression) -> list[Value]:
    """Of any complex number or vector."""
    if value_type(node.type) is not ir.VOID:
        return [expressions.scalar(f, node)]
    f.descend(node.position)
    parts = _compute(f, node)
    f.depth -= 1
    return parts


def right_parts(f: Lowering, operator: i64, node: Expression) -> list[Value]:
    """A whole vector is shifted by a scalar, where all its lanes are shifted alike."""
    is_splat = isinstance(node, Intrinsic) and node.name == "splat"
    if is_shift(operator) and is_splat and whole_vector(node.type) is not None:
        return [expressions.right_operand(f, operator, node)]
    return parts_of(f, node)


def _lanes(f: Lowering, parts: list[Value]) -> list[Value]:
    type = parts[0].type
    if not type.is_vector:
        return parts
    return [f.build.compute(ops.EXTRACT, type.lane, parts[:1], at) for at in range(int(type.lanes))]


def _from_lanes(f: Lowering, type: Type, lanes: list[Value]) -> list[Value]:
    """The parts of the vector that has these lanes."""
    b, whole = f.build, whole_vector(type)
    if whole is None:
        return lanes
    if lanes[0].op != ops.CONST and all(lane is lanes[0] for lane in lanes):
        return [b.compute(ops.SPLAT, whole, lanes[:1])]
    bits = 0
    for index, lane in enumerate(lanes):
        if lane.op == ops.CONST:
            bits |= (lane.number & lane.type.mask) << (index * int(lane.type.bits))
    vector = b.constant(whole, bits)
    if whole not in ir.BASIC_VECTORS and any([lane.op != ops.CONST for lane in lanes]):
        memory = f.temporary(type)
        storage.store_parts(f, memory, lanes)
        return storage.load_parts(f, memory)
    for index, lane in enumerate(lanes):
        if lane.op != ops.CONST:
            vector = b.compute(ops.INSERT, whole, [vector, lane], index)
    return [vector]


def _compute(f: Lowering, node: Expression) -> list[Value]:
    type = node.type
    if isinstance(node, Binary):
        return _binary(f, node)
    if isinstance(node, Unary):
        parts = parts_of(f, node.operand)
        if f.checks is not None and node.operator == nodes.NEGATE:
            f.checks.arithmetic.on_parts(f, node, node.operator, parts, parts)
        if node.operator == nodes.CONJUGATE:
            return [parts[0], unary_operated(f, nodes.NEGATE, type.base, parts[1])]
        return [unary_operated(f, node.operator, type.base, part) for part in parts]
    if isinstance(node, Conversion):
        operand = node.operand
        if type.kind == ty.VECTOR:
            return storage.load_parts(f, reinterpreted(f, operand, type))
        parts = (
            parts_of(f, operand)
            if operand.type.kind == ty.COMPLEX
            else [expressions.scalar(f, operand)]
        )
        return convert_parts(f, parts, operand.type, type)
    if isinstance(node, Assignment):
        parts = parts_of(f, node.value)
        storage.store_parts(f, places.place_of(f, node.target, FOR_WRITING), parts)
        return parts
    if isinstance(node, Update):
        return assignments.update_parts(f, node)
    if isinstance(node, Intrinsic) and not places.is_stored(node):
        return vector_intrinsic(f, node)
    return storage.load_parts(f, places.place_of(f, node))


def reinterpreted(f: Lowering, node: Expression, type: Type) -> Place:
    return places.snapshot(f, node).part(type, 0)


def convert_parts(f: Lowering, parts: list[Value], source: Type, to: Type) -> list[Value]:
    """Between arithmetic types, where a real one has a single part."""
    b = f.build
    real = source.base if source.kind == ty.COMPLEX else source
    if to.kind == ty.BOOL and len(parts) == 2:
        return [b.resize(is_nonzero_complex(f, parts), ir.I8, False)]
    if to.kind != ty.COMPLEX:
        return [converted(f, parts[0], real, to)]
    parts = [converted(f, part, real, to.base) for part in parts]
    return parts if len(parts) == 2 else [parts[0], b.constant(parts[0].type, 0)]


def is_nonzero_complex(f: Lowering, parts: list[Value]) -> Value:
    return f.build.binary(ops.OR, is_nonzero(f.build, parts[0]), is_nonzero(f.build, parts[1]))


def compare_complex(f: Lowering, node: Binary) -> Value:
    left, right = parts_of(f, node.left), parts_of(f, node.right)
    tests = [
        compared(f.build, node.operator, node.left.type.base, left[i], right[i]) for i in (0, 1)
    ]
    return f.build.binary(ops.AND if node.operator == tok.EQUAL else ops.OR, tests[0], tests[1])


def complex_operand(f: Lowering, node: Expression) -> list[Value]:
    """A promoted real keeps its single part, which matters to infinities and signed zeros."""
    parts = parts_of(f, node)
    return parts[:1] if was_real(node) else parts


def _binary(f: Lowering, node: Binary) -> list[Value]:
    b, operator, type = f.build, node.operator, node.left.type
    if operator == tok.COMMA:
        expressions.evaluate(f, node.left)
        return parts_of(f, node.right)
    if operator == nodes.MAKE_COMPLEX:
        return [expressions.scalar(f, node.left), expressions.scalar(f, node.right)]
    if type.kind == ty.COMPLEX:
        return complex_operation(
            f, operator, type, complex_operand(f, node.left), complex_operand(f, node.right)
        )
    left, right = parts_of(f, node.left), right_parts(f, operator, node.right)
    if not is_comparison(operator):
        if f.checks is not None:
            f.checks.arithmetic.on_parts(f, node, operator, left, right)
        return [operated(f, operator, type.base, lane, right[i]) for i, lane in enumerate(left)]
    tests = [compared(b, operator, type.base, lane, right[i]) for i, lane in enumerate(left)]
    if tests[0].type.is_vector:
        return tests
    lanes = [b.unary(ops.NEG, b.resize(test, value_type(node.type.base), False)) for test in tests]
    return _from_lanes(f, node.type, lanes)


def complex_operation(
    f: Lowering, operator: i64, type: Type, x: list[Value], y: list[Value]
) -> list[Value]:
    part = type.base
    if operator == tok.PLUS or operator == tok.MINUS:
        real = operated(f, operator, part, x[0], y[0])
        if len(y) == 1:
            return [real, x[1] if len(x) == 2 else f.build.constant(real.type, 0)]
        if len(x) == 1:
            return [
                real,
                y[1] if operator == tok.PLUS else unary_operated(f, nodes.NEGATE, part, y[1]),
            ]
        return [real, operated(f, operator, part, x[1], y[1])]
    if len(x) == 1 and len(y) == 2 and operator == tok.STAR:
        x, y = y, x
    x = x if len(x) == 2 else [x[0], f.build.constant(x[0].type, 0)]
    if len(y) == 1:
        return [operated(f, operator, part, each, y[0]) for each in x]
    is_careful = part.kind == ty.FLOAT and not f.language.limited_complex
    if operator == tok.SLASH and is_careful:
        return _by_runtime(f, "div", type, x + y)
    (a, b), (c, d) = x, y
    is_product = operator == tok.STAR
    real = _sum_of_products(f, tok.MINUS if is_product else tok.PLUS, part, a, c, b, d)
    imaginary = _sum_of_products(f, tok.PLUS if is_product else tok.MINUS, part, b, c, a, d)
    if not is_product:
        norm = _sum_of_products(f, tok.PLUS, part, c, c, d, d)
        return [operated(f, tok.SLASH, part, each, norm) for each in (real, imaginary)]
    return _with_infinities(f, type, [real, imaginary], x + y) if is_careful else [real, imaginary]


def _sum_of_products(
    f: Lowering, operator: i64, type: Type, a: Value, b: Value, c: Value, d: Value
) -> Value:
    return operated(
        f, operator, type, operated(f, tok.STAR, type, a, b), operated(f, tok.STAR, type, c, d)
    )


def _with_infinities(
    f: Lowering, type: Type, product: list[Value], operands: list[Value]
) -> list[Value]:
    """Where the textbook product has a NaN, the runtime works out whether it should be infinite."""
    b = f.build
    result = f.temporary(type)
    storage.store_parts(f, result, product)
    doubtful, done = f.new_block(), f.new_block()
    b.branch(b.test(ops.UNORDERED, product[0], product[1]), doubtful, done, UNLIKELY)
    if f.resume(doubtful):
        storage.store_parts(f, result, _by_runtime(f, "mul", type, operands))
        b.jump(done)
    f.resume(done)
    return storage.load_parts(f, result)


def machine_letter(type: Type) -> str:
    """How the runtime's routines name a floating format."""
    return {16: "h", 32: "s", 64: "d", 80: "x", 128: "t"}[type.width]


def _by_runtime(f: Lowering, operation: str, type: Type, operands: list[Value]) -> list[Value]:
    result = f.temporary(type)
    shapes = f.representations
    signature = details.Signature(shapes.shape(type), [shapes.shape(type.base)] * 4)
    routine = library_function(f.owner, f"__{operation}{machine_letter(type.base)}c3", 0)
    f.build.call(
        f.build.address_of(routine), [f.address(result), *operands], CallSite(signature, f.scope)
    )
    return storage.load_parts(f, result)


def _lanes_of_intrinsic(f: Lowering, node: Intrinsic) -> list[Value]:
    arguments = node.arguments
    if node.name == "vector":
        return [expressions.scalar(f, argument) for argument in arguments]
    if node.name == "splat":
        return [expressions.scalar(f, arguments[0])] * int(node.type.length)
    # A shuffle, through memory since its indices may be anything.
    b = f.build
    count = node.type.length * (len(arguments) - 1)
    table = f.temporary(array_of(node.type, len(arguments) - 1))
    for index, source in enumerate(arguments[:-1]):
        places.compute_into(f, table.part(node.type, index * node.type.size), source)
    lanes = []
    for selector in _lanes(f, parts_of(f, arguments[-1])):
        position = b.with_constant(ops.AND, b.resize(selector, f.pointer, False), count - 1)
        address = b.binary(
            ops.OFFSET, f.address(table), b.with_constant(ops.MUL, position, node.type.base.size)
        )
        lanes.append(b.load(value_type(node.type.base), address, 0, UNALIGNED))
    return lanes


def vector_intrinsic(f: Lowering, node: Intrinsic) -> list[Value]:
    b, type, arguments = f.build, whole_vector(node.type), node.arguments
    if node.name == "convertvector":
        return _convert_vector(f, parts_of(f, arguments[0]), arguments[0].type.base, node.type)
    mask = fold_initialiser(arguments[-1]) if node.name == "shuffle" else None
    if type is None or not isinstance(mask, Intrinsic):
        return _from_lanes(f, node.type, _lanes_of_intrinsic(f, node))
    sources = [parts_of(f, source)[0] for source in arguments[:-1]]
    picks = bytes([bits_of(lane) % (int(type.lanes) * len(sources)) for lane in mask.arguments])
    number = int.from_bytes(picks, "little")
    return [b.compute(ops.SHUFFLE, type, [sources[0], sources[-1]], number)]


def _convert_vector(f: Lowering, parts: list[Value], lane: Type, to: Type) -> list[Value]:
    b, type, source = f.build, whole_vector(to), parts[0].type
    if type is None or not source.is_vector or f.pins_floats:
        return _from_lanes(f, to, [converted(f, each, lane, to.base) for each in _lanes(f, parts)])
    if source.lane.is_float:
        op = ops.FLOAT_TO_UINT if to.base.is_unsigned else ops.FLOAT_TO_SINT
        return [b.convert(ops.FLOAT_CONVERT if type.lane.is_float else op, parts[0], type)]
    if type.lane.is_float:
        return [
            b.convert(ops.UINT_TO_FLOAT if lane.is_unsigned else ops.SINT_TO_FLOAT, parts[0], type)
        ]
    return [b.resize(parts[0], type, not lane.is_unsigned)]
