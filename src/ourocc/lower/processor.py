"""The builtins that ask an x86 processor about itself, or stand for one of its instructions."""

from __future__ import annotations

from typing import Final

from ourocc.ir import ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED, AsmOperand, InlineAsm
from ourocc.ir.values import Value
from ourocc.lower import storage
from ourocc.lower.state import Lowering

_CRC_SUFFIXES: Final = {"qi": "b", "hi": "w", "si": "l", "di": "q"}


def processor_intrinsic(f: Lowering, name: str, arguments: list[Value]) -> Value:
    """runtime/processor.c fills in the variables, which are laid out as GCC's are."""
    b = f.build
    if name == "cpu_init":
        return storage.call_library(f, "__cpu_indicator_init", ir.I32, [])
    if name == "cpu_is":
        return b.test(ops.EQ, _word_of(f, "__cpu_model", 0), arguments[0])
    if name == "cpu_supports":
        index, bit = divmod(arguments[0].number, 32)
        word = _word_of(f, "__cpu_features2", index - 1) if index else _word_of(f, "__cpu_model", 3)
        return b.with_constant(ops.AND, b.with_constant(ops.LSHR, word, bit), 1)
    name = name.removeprefix("ia32_")
    if name.startswith("crc32"):
        sum, data = AsmOperand("r", arguments[0].type, True), arguments[1]
        sum.is_read = True
        template = f"crc32{_CRC_SUFFIXES[name[5:]]} %1, %0"
        statement = InlineAsm(template, [sum, AsmOperand("r", data.type, False)], [])
        statement.is_volatile = False
        return b.result(b.assembly(statement, arguments), 0, sum.type)
    if arguments:
        from ourocc.lower.x86_instructions import instruction

        return instruction(f, name, arguments)
    if name == "rdtsc":
        halves = [AsmOperand(register, ir.I32, True) for register in "ad"]
        read = b.assembly(InlineAsm(name, halves, []), [])
        low, high = b.result(read, 0, ir.I32), b.result(read, 1, ir.I32)
        high = b.with_constant(ops.SHL, b.resize(high, ir.I64, False), 32)
        return b.binary(ops.OR, high, b.resize(low, ir.I64, False))
    b.assembly(InlineAsm(name, [], ["memory"]), [])
    return b.undefined(ir.VOID)


def _word_of(f: Lowering, variable: str, index: int) -> Value:
    symbol = f.owner.module.declare(variable, False, objects.EXTERNAL)
    return f.build.load(ir.I32, f.build.address_of(symbol), 4 * index, UNALIGNED)
