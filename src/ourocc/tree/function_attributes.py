"""A function's calling convention, and its `optimize` and `target`, which the driver reads."""

from __future__ import annotations

from typing import Final

from ourocc.base.function_options import FunctionOptions, OptionReader
from ourocc.tree.constants import fold_integer
from ourocc.tree.nodes import (
    Attribute,
    StringLiteral,
    Symbol,
)
from ourocc.tree.types import (
    Signature,
)

CONVENTIONS: Final = ("cdecl", "fastcall", "ms_abi", "regparm", "stdcall", "thiscall")


def listed_in(attribute: Attribute) -> str:
    """Its strings and integers, with commas between."""
    texts = [
        each.text() if isinstance(each, StringLiteral) else str(fold_integer(each))
        for each in attribute.arguments
        if isinstance(each, StringLiteral) or each.type.is_integer
    ]
    return ",".join([text for text in texts if text])


def options_of(reader: OptionReader, function: Symbol) -> FunctionOptions:
    """Those of all its declarations so far, the later overriding the earlier."""
    optimize = target = ""
    for attribute in function.attributes or []:
        if attribute.name == "optimize":
            optimize = f"{optimize},{listed_in(attribute)}".strip(",")
        elif attribute.name == "target":
            target = f"{target},{listed_in(attribute)}".strip(",")
    return reader.read(optimize, target) if optimize or target else reader.common


def convention_of(signature: Signature) -> str:
    """Such as "ms_abi" or "regparm(3)"; empty for the target's own."""
    if signature.attributes is None:
        return ""
    names = {
        a.name + (f"({a.number(0)})" if a.arguments else "")
        for a in signature.attributes
        if a.name in CONVENTIONS
    }
    return " ".join(sorted(names))
