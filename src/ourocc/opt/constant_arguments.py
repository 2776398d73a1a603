"""A parameter for which every call passes the same constant is that constant."""

from ourocc.ir import ops
from ourocc.ir.calls import callee_of
from ourocc.ir.symbols import ADDRESS_TAKEN, CODE_LABEL, LOCAL, NAKED, OPAQUE, Symbol
from ourocc.ir.values import Function, Value, resolve


def calls_to_private_functions(functions: list[Function]) -> dict[Function, list[Value]]:
    """Of the functions that nothing else can call. ADDRESS_TAKEN must be up to date."""
    calls: dict[Function, list[Value]] = {}
    for caller in functions:
        if not any([_is_private(symbol) for symbol in caller.references]):
            continue
        for block in caller.blocks:
            for value in block.body:
                callee = callee_of(value) if value.op == ops.CALL else None
                if callee is not None and callee.function is not None and _is_private(callee):
                    calls.setdefault(callee.function, []).append(value)
    return calls


def _is_private(symbol: Symbol) -> bool:
    if symbol.function is None or not symbol.function.parameters:
        return False
    return symbol.linkage == LOCAL and not symbol.has(ADDRESS_TAKEN | NAKED | OPAQUE)


def adopt_constant_arguments(function: Function, calls: list[Value]) -> bool:
    signature = function.signature
    first = 2 if signature.result.is_aggregate else 1
    if any([call.site.signature.result.is_aggregate != (first == 2) for call in calls]):
        return False
    constants: dict[Value, Value] = {}
    for index, shape in enumerate(signature.parameters):
        parameter = function.parameters[index]
        constant = None if shape.is_aggregate else _agreed(parameter, first + index, calls)
        if constant is not None:
            constants[parameter] = constant
    for block in function.blocks if constants else []:
        for user in [*block.phis, *block.body, block.terminator]:
            for index, argument in enumerate(user.args):
                if argument.op == ops.PARAM:
                    user.args[index] = constants.get(argument, argument)
    return bool(constants)


def _agreed(parameter: Value, index: int, calls: list[Value]) -> Value | None:
    agreed: Value | None = None
    for call in calls:
        # A call without a prototype may pass anything.
        argument = resolve(call.args[index]) if index < len(call.args) else None
        if argument is parameter:  # passed on, in a recursion
            continue
        if argument is None or argument.type is not parameter.type:
            return None
        is_address = argument.op == ops.GLOBAL and not argument.symbol.has(CODE_LABEL)
        if (argument.op != ops.CONST and not is_address) or (agreed or argument) is not argument:
            return None
        agreed = argument
    return agreed
