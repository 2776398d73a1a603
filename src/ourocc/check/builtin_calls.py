"""Calls to builtins that have a prototype: they fold, become operations, or stay calls."""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.base import floats
from ourocc.base.diagnostics import CompileError
from ourocc.base.floats import format_of
from ourocc.check.attribute_rules import checked_alignment
from ourocc.check.conversions import convert
from ourocc.check.labels import current_body
from ourocc.check.operators import integer
from ourocc.context.state import Parser
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree.builtin_table import Builtin, find_builtin
from ourocc.tree.constants import fold, fold_integer
from ourocc.tree.nodes import (
    Call,
    Conversion,
    Expression,
    FloatConstant,
    IntegerConstant,
    Intrinsic,
    Symbol,
    Unary,
)
from ourocc.tree.object_sizes import bytes_left
from ourocc.tree.queries import has_side_effects, string_in
from ourocc.tree.types import MAX_ALIGNMENT, Type, maximum, wrap
from ourocc.warn.calls import check_call


def require_address(p: Parser, symbol: Symbol, position: i64) -> None:
    builtin = find_builtin(symbol.name, p.language)
    if (
        builtin is not None
        and not builtin.has("library")
        and p.kind != tok.RPAREN
        and not p.unevaluated
    ):
        raise CompileError(position, f"built-in function '{symbol.name}' must be directly called")


def refine(p: Parser, call: Call, symbol: Symbol) -> Expression:
    builtin = find_builtin(symbol.name, p.language)
    assert builtin is not None
    if p.is_linting:
        check_call(p, call)
    if not call.callee.type.base.function.is_prototype and not _adopts_prototype(p, call, builtin):
        return call
    name, arguments = builtin.name, call.arguments
    if not builtin.has("inline"):
        return _fold_library_call(name, call) or call
    if name == "creal" or name == "cimag":
        part = nodes.REAL_PART if name == "creal" else nodes.IMAGINARY_PART
        return Conversion(
            call.type, call.position, Unary(call.type, call.position, part, arguments[0])
        )
    if name == "conj":
        return Unary(call.type, call.position, nodes.CONJUGATE, arguments[0])
    if name in ("huge_val", "inf", "nans"):
        return _special_float(name, call)
    if name.endswith("object_size"):
        return _object_size(p, name, call)
    if name.endswith("_overflow"):
        name = name[1:]
    elif name.endswith("abs") and name != "fabs":
        name = "abs"
    elif name == "isinf" and not symbol.name.startswith("__builtin_"):
        name = "isinf_sign"  # as the C library's is
    elif name.startswith("expect"):
        if len(arguments) == 3:
            arguments[2] = _probability(arguments[2])
        name = "expect"
    elif name.startswith("bswap"):
        name = "bswap"
    _check_use(p, name, call)
    return intrinsic("isfinite" if name == "finite" else name, call.type, arguments, call.position)


def _adopts_prototype(p: Parser, call: Call, builtin: Builtin) -> bool:
    """A library function that was declared without one still gets the arguments that it needs."""
    from ourocc.warn.prototypes import check_builtin_call

    signature = builtin.type(p.types).function
    check_builtin_call(p, call, builtin.name, signature)
    parameters, arguments = signature.parameters, call.arguments
    if len(arguments) != len(parameters):
        return False
    for index, type in enumerate(parameters):
        given = arguments[index].type
        if not (given.is_integer if type.is_integer else given.kind == type.kind):
            return False
    call.arguments = [convert(argument, parameters[i]) for i, argument in enumerate(arguments)]
    return True


def _probability(node: Expression) -> Expression:
    constant = fold(node)
    if not isinstance(constant, FloatConstant) or constant.bits > floats.BINARY64.round(1):
        raise CompileError(node.position, "probability must be a floating constant from 0 to 1")
    return constant


def _check_use(p: Parser, name: str, call: Call) -> None:
    arguments, position = call.arguments, call.position
    if name == "frame_address" or name == "return_address":
        _make_constant(p, arguments, 0, 0, 1000, name)
    elif name == "prefetch":
        arguments += [integer(p, 0, position), integer(p, 3, position)][len(arguments) - 1 :]
        for index, most in ((1, 1), (2, 3)):
            if not 0 <= _make_constant(p, arguments, index, -(1 << 31), 1 << 31, name) <= most:
                p.warn(
                    "", position, f"invalid argument {index + 1} to '__builtin_prefetch'; using 0"
                )
                arguments[index] = integer(p, 0, position)
    elif name == "longjmp":
        _make_constant(p, arguments, 1, 1, 1, name)
    elif name == "setjmp":
        current_body(p, "'__builtin_setjmp'", position).definition.calls_setjmp = True
    elif name.startswith("alloca_with"):
        bits = _make_constant(p, arguments, 1, 8, 8 * MAX_ALIGNMENT, name)
        checked_alignment(p, bits >> 3, position)
    elif name == "alloca" and p.body is not None:
        guard = p.body.guard
        while guard is not None:
            guard.keeps_stack = True
            guard = guard.outer


def _make_constant(
    p: Parser, arguments: list[Expression], index: int, low: int, high: int, name: str
) -> int:
    argument = arguments[index]
    value = fold_integer(argument)
    if value is None or not low <= value <= high:
        message = (
            f"argument {index + 1} of '__builtin_{name}' must be a constant from {low} to {high}"
        )
        raise CompileError(argument.position, message)
    arguments[index] = IntegerConstant(argument.type, argument.position, value)
    return value


def intrinsic(name: str, type: Type, arguments: list[Expression], position: i64) -> Expression:
    """The operation, or its value if its arguments are constants."""
    node = Intrinsic(type, position, name, arguments)
    if not arguments or name == "constant_p":
        return node
    last = fold(arguments[-1])
    first = None if last is None else fold(arguments[0])
    if isinstance(first, IntegerConstant):
        value = _on_integer(name, first.value, first.type.width)
        return node if value is None else IntegerConstant(type, position, wrap(value, type))
    if not isinstance(first, FloatConstant) or not isinstance(last, FloatConstant):
        return node
    format = format_of(first.type.width)
    if name == "fabs" or name == "copysign":
        sign = last.bits & format.sign if name == "copysign" else 0
        return FloatConstant(type, position, format.magnitude(first.bits) | sign)
    value = _classify(name, format, first.bits, last.bits)
    return node if value is None else IntegerConstant(type, position, value)


def _on_integer(name: str, value: int, width: int) -> int | None:
    bits = value & ((1 << width) - 1)
    if name == "expect":
        return value
    if name == "abs":
        return abs(value)
    if name == "bswap":
        return int.from_bytes(bits.to_bytes(width // 8, "little"), "big")
    if name == "clz":
        return width - bits.bit_length()
    if name == "clrsb":
        return width - 1 - (~value if value < 0 else value).bit_length()
    if name == "ffs" or name == "ctz":
        lowest = (bits & -bits).bit_length()
        return lowest if name == "ffs" else lowest - 1 if bits else width
    if name == "popcount" or name == "parity":
        return bits.bit_count() & (1 if name == "parity" else -1)
    return None


def _classify(name: str, format: floats.Format, x: int, y: int) -> int | None:
    order = format.compare(x, y)
    sign = -1 if format.is_negative(x) else 1
    is_normal = format.is_finite(x) and format.magnitude(x) >> format.fraction_bits != 0
    answers = {
        "isfinite": format.is_finite(x),
        "isgreater": order == floats.GREATER,
        "isgreaterequal": order in (floats.GREATER, floats.EQUAL),
        "isinf": format.is_infinite(x),
        "isless": order == floats.LESS,
        "islessequal": order in (floats.LESS, floats.EQUAL),
        "islessgreater": order in (floats.LESS, floats.GREATER),
        "isnan": format.is_nan(x),
        "isnormal": is_normal,
        "isunordered": order == floats.UNORDERED,
        "signbit": sign < 0,
    }
    if name == "isinf_sign":
        return sign if format.is_infinite(x) else 0
    return int(answers[name]) if name in answers else None


def _c_string(node: Expression) -> bytes | None:
    data = string_in(node)
    return None if data is None or 0 not in data else data[: data.index(0)]


def _not_a_number(call: Call, is_quiet: bool) -> Expression | None:
    text = _c_string(call.arguments[0])
    if text is None:
        return None
    try:
        payload = int(
            text or b"0", 16 if text[:2].lower() == b"0x" else 8 if text[:1] == b"0" else 10
        )
    except ValueError:
        return None
    format = format_of(call.type.width)
    payload &= format.quiet_bit - 1
    bits = (
        format.nan | payload if is_quiet else format.infinity | (payload or format.quiet_bit >> 1)
    )
    return FloatConstant(call.type, call.position, bits)


def _special_float(name: str, call: Call) -> Expression:
    if name != "nans":
        return FloatConstant(call.type, call.position, format_of(call.type.width).infinity)
    constant = _not_a_number(call, False)
    if constant is None:
        raise CompileError(call.position, "'__builtin_nans' needs a number in a string constant")
    return constant


def _fold_library_call(name: str, call: Call) -> Expression | None:
    """Those that programs use where a constant is required. The optimiser knows more."""
    if name == "nan":
        return _not_a_number(call, True)
    if name != "strlen" and name != "strcmp":
        return None
    first, last = _c_string(call.arguments[0]), _c_string(call.arguments[-1])
    if first is None or last is None:
        return None
    value = len(first) if name == "strlen" else int(first > last) - int(first < last)
    result = IntegerConstant(call.type, call.position, value)
    result.flags = nodes.LOOSELY_CONSTANT
    return result


def _object_size(p: Parser, name: str, call: Call) -> Expression:
    kind = _make_constant(p, call.arguments, 1, 0, 3, name)
    pointer, function = call.arguments[0], p.function()
    size = bytes_left(pointer, kind & 1 == 1, 0, p.language.strict_flexible_arrays)
    if size is not None:
        return IntegerConstant(call.type, call.position, max(size, 0))
    if function is None or has_side_effects(pointer):
        return IntegerConstant(call.type, call.position, 0 if kind & 2 else maximum(call.type))
    function.measures_members |= kind & 1 == 1
    function.measures_at_run_time |= name.startswith("dynamic")
    return Intrinsic(call.type, call.position, name, call.arguments)
