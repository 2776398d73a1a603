"""What `asm` does behind the IR's back, and so what link-time optimisation must leave alone."""

import re
from typing import Final

from ourocc.ir import ops
from ourocc.ir.values import Function

# A directive that does more than lay down bytes, or a definition of a name that is not made unique.
_FAR_REACHING: Final = re.compile(
    r"(?<![\w%.$\]])\.(?!(?:[248]?byte|short|word|long|quad|ins[nt]|p2align|b?align)\b|L\w*%=)"
    r"[A-Za-z_]|(?:^|[;\n:{|/])\s*[A-Za-z_$\"][\w.$\"]*\s*[:=]"
)
_NAME: Final = re.compile(r"[^\W\d][\w.$]*")


def templates_of(function: Function) -> list[str]:
    templates: list[str] = []
    for block in function.blocks:
        for value in block.body:
            if value.op == ops.ASM:
                templates.append(value.assembly.template)
        if block.terminator.op == ops.ASM_GOTO:
            templates.append(block.terminator.assembly.template)
    return templates


def reaches_far(template: str) -> bool:
    """Whether it may change what other code of its file means, or must be assembled only once."""
    return _FAR_REACHING.search(template) is not None


def names_in(template: str) -> list[str]:
    """Any of these may be a symbol, which would mean another thing in another file."""
    names: list[str] = _NAME.findall(template)
    return names
