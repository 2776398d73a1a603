"""Lets a load do its sign extension, though it has other uses too: they take the low bits.

    x = load.i16 p; y = sext x; use x    ->    y = sext (load.i16 p); use (trunc y)

The rewrite rules would undo this, so it comes last. Uses need not be counted anew: a load with no
other use merely gets a truncation that has none.
"""

from ourocc.ir import ops
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context


def extend_loads(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        extensions: dict[Value, Value] | None = None
        for value in block.body:
            if value.op == ops.SEXT and _is_shared(value, block):
                extensions = extensions or {}
                extensions[value.args[0]] = value
        if extensions is not None:
            _extend(function, block, extensions)
            changed = True
    return changed


def _is_shared(extension: Value, block: Block) -> bool:
    load = extension.args[0]
    is_plain = load.op == ops.LOAD and load.access.is_plain and load.type.is_integer
    return is_plain and load.uses != 1 and load.block is block and extension.type.size <= 8


def _extend(function: Function, block: Block, extensions: dict[Value, Value]) -> None:
    """Each load becomes the truncation, so its users need no change."""
    body: list[Value] = []
    moved = set(extensions.values())
    for value in block.body:
        if value in extensions:
            load = function.new_value(ops.LOAD, value.type, value.args)
            load.number, load.detail, load.position = value.number, value.detail, value.position
            extension, load.block = extensions[value], block
            extension.args, extension.position = [load], value.position
            value.op, value.args, value.number, value.detail = ops.TRUNC, [extension], 0, None
            body += [load, extension]
        if value not in moved:
            body.append(value)
    block.body = body
