"""Contraction: fuses a product into the sums that use it, so that it is not rounded.

    p = fmul a, b; fsub c, p    ->    fma (fneg a), b, c

That changes results, which C allows and -ffp-contract controls. As in GCC, a product is fused
only if all its uses can be, and in its own block; of two products in one sum, the first.
"""

from ourocc.analysis.cache import require
from ourocc.ir import analyses, ops
from ourocc.ir.builder import Builder
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context


def contract(function: Function, context: Context) -> bool:
    if (
        not context.has_fma
        or not function.module.options_of(function.symbol).language.may_contract()
    ):
        return False
    require(function, analyses.USES)
    changed = False
    for block in function.blocks:
        products = [
            v for v in block.body if v.op == ops.FMUL and context.target.has(ops.FMA, v.type)
        ]
        if products:
            changed = _fuse(Builder(function), block, products) or changed
    return changed


def _fuse(build: Builder, block: Block, products: list[Value]) -> bool:
    sums: dict[Value, list[Value]] = {product: [] for product in products}
    for value in block.body:
        if (value.op == ops.FADD or value.op == ops.FSUB) and value.args[0] is not value.args[1]:
            for argument in value.args:
                if argument in sums:
                    sums[argument].append(value)
    fused: dict[Value, Value] = {}
    for product, users in sums.items():
        if len(users) == product.uses and not any([user in fused for user in users]):
            fused.update({user: product for user in users})
    body, block.body = block.body, []
    build.enter(block)
    for value in body:
        if value in fused:
            build.position = value.position
            (a, b), is_first = fused[value].args, value.args[0] is fused[value]
            addend = value.args[is_first]
            if value.op == ops.FSUB and is_first:
                addend = build.unary(ops.FNEG, addend)
            elif value.op == ops.FSUB:
                a, b = (
                    (a, build.unary(ops.FNEG, b))
                    if b.op == ops.CONST
                    else (build.unary(ops.FNEG, a), b)
                )
            value.op, value.args = ops.FMA, [a, b, addend]
        build.append(value)
    return bool(fused)
