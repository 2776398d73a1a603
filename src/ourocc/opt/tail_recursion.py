"""Tail-recursion elimination: turns a function's last call to itself into a loop.

    f(n) { return n ? n * f(n - 1) : 1 }    ->    t = 1; while (n) { t *= n; n -= 1 }; return t

The frame is used again, so no slot's address may have escaped. The call's result may still be added
to, or multiplied, on its way out: a running total then takes the other operands as the loop goes
round. That reorders them, so it is done only to integers, and lets them wrap.
"""

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.calls import call_has, callee_of
from ourocc.ir.cfg import keep_only_successor, move_code, order_blocks
from ourocc.ir.linkage import is_final
from ourocc.ir.symbols import CAUGHT, HAS_MUST_TAIL, OPAQUE
from ourocc.ir.values import NO_ARGUMENTS, Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.duplicate_returns import return_from_joins, returned_after
from ourocc.opt.mark_tail_calls import has_private_frame


@final
class _LastCall:
    def __init__(self, call: Value) -> None:
        self.call = call
        self.op: i64 = ops.NONE  # what is done with its result
        self.operands: list[Value] = []
        self.chain = [call]  # the instructions that depend on it


def loop_last_calls(function: Function, context: Context) -> bool:
    symbol, signature = function.symbol, function.signature
    if not context.settings.tail_calls or symbol not in function.references:
        return False
    shapes = [signature.result, *signature.parameters]
    if signature.is_variadic or signature.has_chain or any([s.is_aggregate for s in shapes]):
        return False
    if (
        symbol.has(OPAQUE | HAS_MUST_TAIL)
        or not is_final(symbol, context.settings)
        or not has_private_frame(function)
    ):
        return False
    changed = return_from_joins(function)
    found = [_last_call(function, block) for block in function.blocks]
    op = ([each.op for each in found if each is not None and each.op != ops.NONE] + [ops.NONE])[0]
    calls = [each for each in found if each is not None and each.op in (ops.NONE, op)]
    if calls:
        _make_loop(function, calls, op)
    return changed or bool(calls)


def _last_call(function: Function, block: Block) -> _LastCall | None:
    returned = returned_after(block)
    effects = (
        [value for value in block.body if not value.has(ops.PURE)] if returned is not None else []
    )
    if returned is None or not effects or effects[-1].op != ops.CALL:
        return None
    call = effects[-1]
    if callee_of(call) is not function.symbol or call_has(call, CAUGHT):
        return None
    types = [function.signature.result.type, *[each.type for each in function.parameters]]
    if [call.type, *[each.type for each in call.args[1:]]] != types:
        return None
    last = _LastCall(call)
    for value in block.body[block.body.index(call) + 1 :]:
        others = [argument for argument in value.args if argument not in last.chain]
        if len(others) == len(value.args):
            if value.has(ops.MAY_TRAP | ops.RAISES_FLAGS):
                return None
        elif _is_associative(value) and last.op in (ops.NONE, value.op) and len(others) == 1:
            if last.chain[-1] not in value.args:
                return None
            last.op = value.op
            last.operands += others
            last.chain.append(value)
        else:
            return None
    return last if returned == last.chain[-1:] or not (returned or last.op) else None


def _is_associative(value: Value) -> bool:
    return value.type.is_integer and value.op in (ops.ADD, ops.MUL, ops.AND, ops.OR, ops.XOR)


def _make_loop(function: Function, calls: list[_LastCall], op: i64) -> None:
    build, entry, header = Builder(function), function.entry, function.new_block()
    move_code(function, entry, header)
    build.position = function.symbol.position
    build.jump(header)
    # Each parameter becomes a phi where it stands, so that its users need no change.
    phis, function.parameters = function.parameters, []
    for phi in phis:
        phi.args = [function.add_parameter(phi.type)]
        phi.op, phi.number, phi.flags, phi.block = ops.PHI, 0, 0, header
        header.phis.append(phi)
    type = function.signature.result.type
    total = function.new_phi(header, type, NO_ARGUMENTS) if op else None
    if total is not None:
        total.args = [build.constant(type, 1 if op == ops.MUL else -1 if op == ops.AND else 0)]
    for last in calls:
        block = last.call.home
        block.body = [value for value in block.body if value not in last.chain]
        keep_only_successor(function, block, None)
        build.enter(block)
        build.position = last.call.position
        for phi, argument in zip(phis, last.call.args[1:], strict=True):
            phi.args.append(argument)
        if total is not None:
            total.args.append(total)
            for operand in last.operands:
                total.args[-1] = build.binary(op, total.args[-1], operand)
        build.jump(header)
    order_blocks(function)
    for block in function.blocks:
        exit = block.terminator
        if total is not None and exit.op == ops.RETURN and exit.args:
            build.enter(block)
            exit.args = [build.binary(op, total, exit.args[0])]
