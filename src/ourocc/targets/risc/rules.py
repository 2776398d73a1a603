"""Sends each instruction to the rule that selects it."""

from mypy_extensions import i64

from ourocc.base.settings import SHARED_LIBRARY
from ourocc.codegen.inline_asm import select_assembly, select_goto_result
from ourocc.codegen.selection import Selection
from ourocc.ir import ops
from ourocc.ir.linkage import binds_locally
from ourocc.ir.symbols import THREAD_LOCAL
from ourocc.ir.values import Value
from ourocc.targets.risc import calls, control, operands
from ourocc.targets.risc.target import DYNAMIC, INITIAL_EXEC, LOCAL_EXEC, RiscTarget


class RiscRules(RiscTarget):
    def load_leaf(self, selection: Selection, leaf: Value, destination: i64) -> None:
        if leaf.op != ops.GLOBAL or not leaf.symbol.has(THREAD_LOCAL):
            operands.load_leaf(self, selection, leaf, destination)
            return
        symbol, settings = leaf.symbol, selection.settings
        model = INITIAL_EXEC if symbol.tls_model == "initial-exec" else DYNAMIC
        if settings.relocation_model != SHARED_LIBRARY:
            model = LOCAL_EXEC if binds_locally(symbol, settings) else INITIAL_EXEC
        if symbol.tls_model == "local-exec":
            model = LOCAL_EXEC
        self.load_thread_address(selection, leaf, model, destination)

    def select(self, selection: Selection, value: Value) -> None:
        op = value.op
        if op == ops.LOAD and value.access.order == 0:
            operands.select_load(self, selection, value)
        elif op == ops.STORE and value.access.order == 0:
            operands.select_store(self, selection, value)
        elif op == ops.BITCAST:
            self.reinterpret(selection, value)
        elif value.has(ops.PURE | ops.ACCESS) or op in (
            ops.FENCE,
            ops.BRANCH,
            ops.PREFETCH,
            ops.TRAP,
        ):
            self.select_rule(selection, value)
        elif op == ops.CALL:
            calls.select_call(self, selection, value)
        elif op == ops.RESULT:
            if value.args[0].op == ops.ASM_GOTO:
                select_goto_result(selection, value)
                self.after_assembly(selection, [value])
        elif op == ops.RETURN:
            calls.select_return(self, selection, value)
        elif op == ops.SWITCH:
            control.select_switch(self, selection, value)
        elif op == ops.JUMP_INDIRECT:
            control.select_indirect_jump(self, selection, value)
        elif op == ops.ASM or op == ops.ASM_GOTO:
            select_assembly(selection, value)
            self.after_assembly(selection, selection.results_of(value) if op == ops.ASM else [])
        else:
            control.select_stack_operation(self, selection, value)

    def reinterpret(self, selection: Selection, value: Value) -> None:
        source = selection.register_of(value.args[0])
        selection.copy(source, selection.register_of(value), value.type)

    def after_assembly(self, selection: Selection, results: list[Value]) -> None:
        """Bring the outputs of an `asm` into the form that the target keeps values in."""
