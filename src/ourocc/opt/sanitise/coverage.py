"""For -fsanitize-coverage: tells a fuzzer of each block that runs, and of what is compared.

    t = slt x, 3    ->    __sanitizer_cov_trace_const_cmp4(3, x); t = slt x, 3

The program supplies those functions.
"""

from __future__ import annotations

from typing import final

from ourocc.base import sanitisers as san
from ourocc.ir import ops
from ourocc.ir.details import NO_RESULT, CallSite, Signature, scalar_shape
from ourocc.ir.runtime_data import RuntimeData, number_bytes
from ourocc.ir.symbols import EXTERNAL, NAKED, READ_ONLY, UNSANITISED
from ourocc.ir.types import F32, F64, I64
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.sanitise.instrumenter import Instrumenter


def trace_coverage(function: Function, context: Context) -> bool:
    if not context.settings.sanitisers & san.COVERAGE or function.symbol.has(NAKED | UNSANITISED):
        return False
    return _Tracer(function, context).run()


@final
class _Tracer(Instrumenter):
    def __init__(self, function: Function, context: Context) -> None:
        super().__init__(function)
        self.data = RuntimeData(function.module, context.diagnostics.sources)
        self.traces_comparisons = context.settings.sanitisers & san.TRACE_COMPARISONS != 0
        for block in function.blocks:
            is_empty = not block.body and block.terminator.op in (ops.JUMP, ops.UNREACHABLE)
            if context.settings.sanitisers & san.TRACE_BLOCKS and (block.phis or not is_empty):
                self.watch_beginning(block)
            if self.traces_comparisons and block.terminator.op == ops.SWITCH:
                self.watch_terminator(block)

    def concerns(self, value: Value) -> bool:
        is_compared = ops.is_comparison(value.op) or value.has(ops.FLOAT_TEST)
        return (is_compared and self.traces_comparisons) or not value.has(ops.PURE)

    def begin(self, block: Block) -> None:
        self.trace("pc", [])

    def precede(self, value: Value) -> None:
        if value.op == ops.SWITCH:
            self.trace_switch(value)
        elif value.has(ops.PURE):
            left, right = value.args
            type = left.type
            if type is F32 or type is F64:
                self.trace("cmpf" if type is F32 else "cmpd", [left, right])
            elif type.is_integer and type.size <= 8 and right.op == ops.CONST:
                self.trace(f"const_cmp{type.size}", [right, left])
            elif type.is_integer and type.size <= 8:
                self.trace(f"cmp{type.size}", [left, right])

    def trace_switch(self, switch: Value) -> None:
        """The table has the count of cases, their width in bits, and then each by rising value."""
        build, subject = self.build, switch.args[0]
        type = subject.type
        if type.size <= 8:
            ends = sorted({type.unsigned(end) for c in switch.cases for end in (c.low, c.high)})
            content = b"".join([number_bytes(each, 8) for each in [len(ends), type.bits, *ends]])
            table = self.data.record([content], READ_ONLY)
            table.alignment = 8
            self.trace("switch", [build.resize(subject, I64, False), build.address_of(table)])

    def trace(self, event: str, arguments: list[Value]) -> None:
        """Unlike most that the compiler calls, these take unsigned integers."""
        callee = self.function.module.declare("__sanitizer_cov_trace_" + event, True, EXTERNAL)
        signature = Signature(NO_RESULT, [scalar_shape(each.type) for each in arguments])
        self.build.call(self.build.address_of(callee), arguments, CallSite(signature))
