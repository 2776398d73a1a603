"""Induction variables: the phis that a loop moves by a constant on each trip."""

from ourocc.ir import ops
from ourocc.ir.values import Value


def step_of(phi: Value) -> Value | None:
    """The sum, of itself and a constant, that a loop's phi takes on every way round."""
    loop = phi.home.loop
    if phi.op != ops.PHI or loop is None or loop.header is not phi.block:
        return None
    ways = zip(loop.header.predecessors, phi.args, strict=True)
    steps = {value for source, value in ways if loop.contains(source)}
    step = steps.pop()
    return step if step.op == ops.ADD and is_step(step, phi) and not steps else None


def is_step(value: Value, phi: Value) -> bool:
    """Whether it is the phi, moved by a constant."""
    is_sum = value.op == ops.ADD or value.op == ops.OFFSET
    return is_sum and value.args[0] is phi and value.args[1].op == ops.CONST
