"""The `__builtin_ia32_` names that stand for one instruction of an extension."""

from __future__ import annotations

from typing import Final

from ourocc.base.diagnostics import CompileError
from ourocc.ir import ops
from ourocc.ir import types as ir
from ourocc.ir.details import AsmOperand, InlineAsm
from ourocc.ir.values import Value
from ourocc.lower.state import Lowering

# The extension and the result's type, then the template. `into` overwrites the first argument.
_INSTRUCTIONS: Final = {
    "aesdec128": "aes into %vaesdec %1, %d0",
    "aesdeclast128": "aes into %vaesdeclast %1, %d0",
    "aesenc128": "aes into %vaesenc %1, %d0",
    "aesenclast128": "aes into %vaesenclast %1, %d0",
    "cvtdq2pd": "sse2 f64x2 %vcvtdq2pd %1, %0",
    "cvtdq2ps": "sse2 f32x4 %vcvtdq2ps %1, %0",
    "cvtpd2dq": "sse2 i32x4 %vcvtpd2dq %1, %0",
    "cvtpd2ps": "sse2 f32x4 %vcvtpd2ps %1, %0",
    "cvtps2dq": "sse2 i32x4 %vcvtps2dq %1, %0",
    "cvtps2pd": "sse2 f64x2 %vcvtps2pd %1, %0",
    "cvttpd2dq": "sse2 i32x4 %vcvttpd2dq %1, %0",
    "cvttps2dq": "sse2 i32x4 %vcvttps2dq %1, %0",
    "maxpd": "sse2 into %vmaxpd %1, %d0",
    "maxps": "sse into %vmaxps %1, %d0",
    "minpd": "sse2 into %vminpd %1, %d0",
    "minps": "sse into %vminps %1, %d0",
    "movmskpd": "sse2 i32 %vmovmskpd %1, %0",
    "movmskps": "sse i32 %vmovmskps %1, %0",
    "pclmulqdq128": "pclmul into %vpclmulqdq %2, %1, %d0",
    "pdep_di": "bmi2 i64 pdep %2, %1, %0",
    "pdep_si": "bmi2 i32 pdep %2, %1, %0",
    "pext_di": "bmi2 i64 pext %2, %1, %0",
    "pext_si": "bmi2 i32 pext %2, %1, %0",
    "pmovmskb128": "sse2 i32 %vpmovmskb %1, %0",
    "pshufb128": "ssse3 into %vpshufb %1, %d0",
    "pshufd": "sse2 i32x4 %vpshufd %2, %1, %0",
    "rcpps": "sse f32x4 %vrcpps %1, %0",
    "rsqrtps": "sse f32x4 %vrsqrtps %1, %0",
    "shufps": "sse into %vshufps %2, %1, %d0",
    "sqrtpd": "sse2 f64x2 %vsqrtpd %1, %0",
    "sqrtps": "sse f32x4 %vsqrtps %1, %0",
}


def instruction(f: Lowering, name: str, arguments: list[Value]) -> Value:
    b = f.build
    extension, result, template = _INSTRUCTIONS[name].split(" ", 2)
    if extension not in f.settings.features:
        raise CompileError(b.position, f"'__builtin_ia32_{name}' needs {extension}")
    if result == "i64" and f.pointer.size == 4:
        raise CompileError(b.position, f"'__builtin_ia32_{name}' exists only in 64-bit code")
    has_vectors = arguments[0].type.is_vector
    if has_vectors and not arguments[-1].type.is_vector:
        arguments = [*arguments[:-1], b.with_constant(ops.AND, arguments[-1], 255)]
    operands = [
        AsmOperand("x" if each.type.is_vector else "i" if has_vectors else "r", each.type, False)
        for each in arguments
    ]
    if result == "into":
        operands[0].is_output = True
    else:
        type = next(each for each in ir.ALL_TYPES if each.name == result)
        operands.insert(0, AsmOperand("x" if type.is_vector else "r", type, True))
    for operand in operands:
        operand.is_read = result == "into" or not operand.is_output
    statement = InlineAsm(template, operands, [])
    statement.is_volatile = f.pins_floats and name.startswith("cvt")  # it may round
    return b.result(b.assembly(statement, arguments), 0, operands[0].type)
