"""Notes on a function what passes over the whole module need to know of it.

A module's IR is far larger than the processor's caches. So a function is looked over just after it
has been worked on, and need not be fetched again only to find that there is nothing to do.
"""

from ourocc.ir import ops
from ourocc.ir.calls import call_has
from ourocc.ir.symbols import RETURNS_TWICE
from ourocc.ir.values import Function, Value


def find_references(function: Function) -> None:
    function.references = []
    function.addressed = []
    function.returns_twice = function.has_deferred_builtins = function.has_forbidden_calls = False
    for block in function.blocks:
        for value in block.phis:
            _note_symbols(function, value)
        for value in block.body:
            _note_symbols(function, value)
            op = value.op
            if op == ops.CALL:
                function.returns_twice |= call_has(value, RETURNS_TWICE)
                function.has_deferred_builtins |= value.site.forwards_variadic
                function.has_forbidden_calls |= value.site.forbidden is not None
            elif op == ops.SAVE_CONTEXT:
                function.returns_twice = True
            elif value.has(ops.QUESTION):
                function.has_deferred_builtins = True
        _note_symbols(function, block.terminator)


def _note_symbols(function: Function, user: Value) -> None:
    is_callee = user.op == ops.CALL
    for argument in user.args:
        if argument.op == ops.GLOBAL:
            function.references.append(argument.symbol)
            if not is_callee:
                function.addressed.append(argument.symbol)
        is_callee = False
