"""Interprocedural constant propagation: a parameter takes the constant that all calls pass.

    static f(n) { g(n) }; f(4); f(4)    ->    static f(n) { g(4) }

The manager runs it only where every call is known: on a local function whose address is not taken.
A label's address is not passed in, as it means something only within its own function.
"""

from ourocc.ir import ops
from ourocc.ir.symbols import CODE_LABEL
from ourocc.ir.values import Function, Value, resolve
from ourocc.opt.context import Context


def adopt_constant_arguments(function: Function, context: Context) -> bool:
    signature, calls = function.signature, context.others.calls[function]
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
