"""The builtins that become operations."""

from __future__ import annotations

from typing import Final

from ourocc.base.diagnostics import CompileError
from ourocc.base.floats import format_of
from ourocc.ir import ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.builder import Builder
from ourocc.ir.details import CALLEE_SAVED, UNALIGNED, AsmOperand, InlineAsm
from ourocc.ir.values import Value
from ourocc.lower import atomics, expressions, multipart, overflow, storage
from ourocc.lower.padding import clear_padding
from ourocc.lower.processor import processor_intrinsic
from ourocc.lower.representation import value_type
from ourocc.lower.state import Lowering
from ourocc.tree import types as ty
from ourocc.tree.nodes import Expression, Intrinsic
from ourocc.tree.types import BIGGEST_ALIGNMENT, Type

_COUNTS: Final = {"clz": ops.CLZ, "ctz": ops.CTZ, "popcount": ops.POPCOUNT}


def lower_intrinsic(f: Lowering, node: Intrinsic) -> Value:
    """For one with no result, the value returned means nothing."""
    b, name = f.build, node.name
    if node.type.kind == ty.VECTOR and not name.startswith("ia32_"):
        return multipart.vector_intrinsic(f, node)[0]
    if f.notes is not None:
        f.notes.triage.see_intrinsic(name)
    if name.startswith("atomic_"):
        atomics.atomic_intrinsic(f, node)
        return b.undefined(ir.VOID)
    if "_overflow" in name:
        return overflow.checked_arithmetic(f, node)
    if name == "constant_p":
        if f.settings.level == 0 or node.arguments[0].type.has_limbs:
            return f.integer(0)
        return b.compute(ops.IS_CONSTANT, ir.I32, [_examined(f, node.arguments[0])])
    if name.endswith("object_size"):
        return _ask(f, node, [_examined(f, argument) for argument in node.arguments])
    arguments = [expressions.scalar(f, argument) for argument in node.arguments]
    if f.checks is not None:
        f.checks.arithmetic.builtin(f, node, arguments)
    if name.startswith(("cpu_", "ia32_")):
        return processor_intrinsic(f, name, arguments)
    if name in ("expect", "extract_return_addr", "frob_return_addr"):
        return arguments[0]
    if node.type.kind == ty.VOID:
        _act(f, node, arguments)
        return b.undefined(ir.VOID)
    if arguments and arguments[0].type.is_float:
        return _on_floats(f, name, node.arguments[0].type, arguments)
    if name in ("abs", "bswap", "clrsb", "clz", "ctz", "ffs", "parity", "popcount"):
        return b.resize(_on_bits(b, name, arguments[0]), value_type(node.type), False)
    return _ask(f, node, arguments)


def _examined(f: Lowering, node: Expression) -> Value:
    """An operand that C does not evaluate, so that no sanitiser may object to it."""
    checks, f.checks = f.checks, None
    value = expressions.scalar(f, node)
    f.checks = checks
    return value


def _on_bits(b: Builder, name: str, x: Value) -> Value:
    if name == "abs":
        return b.select(b.with_constant(ops.SLT, x, 0), b.unary(ops.NEG, x), x)
    if name == "bswap":
        return b.unary(ops.BSWAP, x)
    if name == "parity":
        return b.with_constant(ops.AND, b.unary(ops.POPCOUNT, x), 1)
    if name == "ffs":
        return b.select(x, b.with_constant(ops.ADD, b.unary(ops.CTZ, x), 1), x)
    if name == "clrsb":
        changes = b.binary(ops.XOR, x, b.with_constant(ops.SHL, x, 1))
        return b.unary(ops.CLZ, b.with_constant(ops.OR, changes, 1))
    return b.unary(_COUNTS[name], x)


def _sign_bit(f: Lowering, x: Value) -> Value:
    b, size = f.build, x.type.size
    if size == 4 or size == 8:
        return b.with_constant(ops.SLT, b.convert(ops.BITCAST, x, ir.integer_of_size(size)), 0)
    slot = f.function.new_slot(16, 16, f.scope)
    b.store(slot, 0, x, UNALIGNED)
    return b.with_constant(ops.SLT, b.load(ir.I8, slot, size - 1, UNALIGNED), 0)


def _on_floats(f: Lowering, name: str, type: Type, arguments: list[Value]) -> Value:
    b, x, y = f.build, arguments[0], arguments[-1]
    if name == "powi":
        routine = f"__powi{multipart.machine_letter(type)}f2"
        return storage.call_library(
            f, routine, x.type, arguments, objects.READS_NOTHING | objects.WRITES_NOTHING
        )
    if name == "isnan" or name == "isunordered":
        return b.test(ops.UNORDERED, x, y)
    if name == "signbit":
        return _sign_bit(f, x)
    if name == "islessgreater":
        return b.binary(ops.OR, b.test(ops.FLT, x, y, ops.QUIET), b.test(ops.FLT, y, x, ops.QUIET))
    if name.startswith(("isless", "isgreater")):
        x, y = (x, y) if name.startswith("isless") else (y, x)
        return b.test(ops.FLE if name.endswith("equal") else ops.FLT, x, y, ops.QUIET)
    size = b.unary(ops.FABS, x)
    if name == "fabs":
        return size
    if name == "copysign":
        return b.select(_sign_bit(f, y), b.unary(ops.FNEG, size), size)
    format = format_of(type.width)
    infinity = b.constant(x.type, format.infinity)
    if name.startswith("isinf"):
        is_infinite = b.test(ops.FEQ, size, infinity)
        return (
            is_infinite
            if name == "isinf"
            else b.select(_sign_bit(f, x), b.unary(ops.NEG, is_infinite), is_infinite)
        )
    is_finite = b.test(ops.FLT, size, infinity, ops.QUIET)
    if name == "isfinite":
        return is_finite
    least = b.constant(x.type, 1 << format.fraction_bits | format.stored_leading_bit)
    return b.binary(ops.AND, is_finite, b.test(ops.FLE, least, size, ops.QUIET))


def _ask(f: Lowering, node: Intrinsic, arguments: list[Value]) -> Value:
    """Those that concern the frame, the stack or the call."""
    b, name = f.build, node.name
    if name.startswith("alloca"):
        alignment = BIGGEST_ALIGNMENT if name == "alloca" else arguments[1].number >> 3
        f.allocas += 1
        return b.emit(ops.ALLOCA, f.pointer, arguments[:1], alignment)
    if name.endswith("object_size"):
        kind = arguments[1].number + ops.SIZE_AT_RUN_TIME * name.startswith("dynamic")
        return b.compute(ops.OBJECT_SIZE, f.pointer, arguments[:1], kind)
    if name == "frame_address" or name == "return_address":
        operation = ops.FRAME_ADDRESS if name == "frame_address" else ops.RETURN_ADDRESS
        return b.emit(operation, f.pointer, [], arguments[0].number)
    if name == "dwarf_cfa":  # past the saved frame pointer and the return address
        return b.offset(b.emit(ops.FRAME_ADDRESS, f.pointer, []), 2 * f.pointer.size)
    if name == "thread_pointer":
        output = AsmOperand("r", f.pointer, True)
        read = b.assembly(InlineAsm(f.types.layout.read_thread_pointer, [output], []), [])
        return b.result(read, 0, f.pointer)
    if name == "setjmp":
        return b.emit(ops.SAVE_CONTEXT, ir.I32, arguments)
    if name == "stack_save":
        return b.emit(ops.STACK_SAVE, f.pointer, [])
    if name == "va_arg_pack_len" and f.function.signature.is_variadic:
        return b.emit(ops.VA_PACK_LENGTH, ir.I32, [])
    raise CompileError(node.position, f"invalid use of '__builtin_{name} ()'")


def _act(f: Lowering, node: Intrinsic, arguments: list[Value]) -> None:
    b, name = f.build, node.name
    if name == "va_start":
        b.emit(ops.VA_START, ir.VOID, arguments)
    elif name == "va_copy":
        b.copy(arguments[0], arguments[1], f.types.va_list.size, UNALIGNED)
    elif name == "prefetch":
        b.emit(ops.PREFETCH, ir.VOID, arguments[:1], arguments[2].number + 4 * arguments[1].number)
    elif name == "stack_restore":
        b.emit(ops.STACK_RESTORE, ir.VOID, arguments)
    elif name == "unwind_init":
        b.assembly(InlineAsm("", [], [CALLEE_SAVED, "memory"]), [])
    elif name == "clear_padding":
        clear_padding(f, arguments[0], node.arguments[0].type.base)
    elif name == "__clear_cache":
        if not f.types.layout.has_coherent_code_cache:
            storage.call_library(f, name, ir.VOID, arguments)
    else:
        if name != "unreachable":
            b.emit(ops.TRAP if name == "trap" else ops.RESUME_CONTEXT, ir.VOID, arguments[:1])
        b.unreachable()
