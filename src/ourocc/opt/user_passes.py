"""Running a pass that is not ours, which cannot be trusted to leave the IR well formed."""

from typing import Any

from ourocc.base import collector
from ourocc.ir.cfg import apply_replacements, order_blocks
from ourocc.ir.values import Function
from ourocc.ir.verifier import MalformedIR, verify


def name_of(user_pass: object) -> str:
    return str(getattr(user_pass, "__name__", type(user_pass).__name__))


def run_user_pass(user_pass: Any, function: Function) -> None:
    collector.resume()
    user_pass(function)
    collector.pause()
    apply_replacements(function)
    order_blocks(function)
    try:
        verify(function)
    except MalformedIR as fault:
        culprit = f"the pass '{name_of(user_pass)}' broke '{function.symbol.name}'"
        raise MalformedIR(f"{culprit}: {fault}") from None
