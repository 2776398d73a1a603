"""The attributes `optimize` and `target`. Their text is the driver's to read."""

from __future__ import annotations

from ourocc.base.diagnostics import CompileError
from ourocc.base.function_options import FunctionOptions, OptionReader
from ourocc.parse.constants import fold_integer
from ourocc.parse.state import Parser
from ourocc.parse.tree import Attribute, StringLiteral, Symbol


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


def are_valid_options(p: Parser, attribute: Attribute) -> bool:
    name, position, text = attribute.name, attribute.position, listed_in(attribute)
    if not text and name != "optimize":
        p.warn("attributes", position, f"empty string in attribute '{name}'")
    try:
        if name == "optimize":
            for option in p.options.read(text, "").unknown:
                p.warn("attributes", position, f"bad option '{option}' to attribute 'optimize'")
        elif name == "target":
            p.options.read("", text)
        elif p.machine == "x86":  # of the clones, only the default is made
            for clone in text.split(","):
                p.options.read("", clone)
    except CompileError as error:
        p.error(position, error.message)
        return False
    return True
