"""The enumerators and constant macros that a unit ends with, for Python to see."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.floats import format_of
from ourocc.base.function_options import OptionReader
from ourocc.context.state import Binding, Parser
from ourocc.parse.expressions import conditional_expression
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.preprocessor import Preprocessor
from ourocc.tree import nodes
from ourocc.tree.constants import fold
from ourocc.tree.nodes import FloatConstant, IntegerConstant, StringLiteral, TranslationUnit


def named_constants(
    preprocessor: Preprocessor, unit: TranslationUnit, options: OptionReader
) -> dict[str, object]:
    """Just after parsing, while the words have their meanings. The system's are left out."""
    words, diagnostics = preprocessor.words, preprocessor.diagnostics
    p = Parser(vec[i64](), words, diagnostics, unit.types.layout, options)
    p.types, p.unevaluated, p.is_linting = unit.types, 1, False
    constants: dict[str, object] = {}
    report_count = len(diagnostics.reports)
    for word in [each for each in words.all if each.macro or each.binding]:
        macro, binding, position = word.macro, word.binding, 0
        if isinstance(macro, Macro):
            position = 0 if macro.is_function else macro.position
        elif isinstance(binding, Binding) and binding.symbol.kind == nodes.ENUMERATOR:
            position = binding.symbol.position
        if position and not diagnostics.sources.is_system(position):
            value = _value_of(p, preprocessor, word.text)
            if value is not None and not diagnostics.error_count:
                constants[word.text] = value
            diagnostics.take_back(report_count)
    return constants


def _value_of(p: Parser, preprocessor: Preprocessor, name: str) -> object:
    try:
        p.tokens, p.nesting = preprocessor.expansion_of(name), 0
        p.rewind(0)
        node = conditional_expression(p)
    except CompileError:
        return None
    constant = node if isinstance(node, StringLiteral) else fold(node)
    if p.kind != tok.END:
        return None
    if isinstance(constant, StringLiteral):
        return constant.data[:-1] if constant.type.base.size == 1 else None
    if isinstance(constant, FloatConstant):
        import struct

        bits = format_of(constant.type.width).convert(constant.bits, format_of(64))
        return struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return constant.value if isinstance(constant, IntegerConstant) else None
