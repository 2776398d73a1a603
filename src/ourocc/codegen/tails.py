"""Where blocks end alike and go to the same place, they share one copy of that ending."""

from mypy_extensions import i64

from ourocc.codegen.machine import (
    CALL,
    COPY,
    JUMP,
    KEEPS_FLAGS,
    PLAIN,
    STOP,
    MachineBlock,
    MachineFunction,
    pseudo,
)


def merge_tails(function: MachineFunction, hottest: i64) -> bool:
    """Among blocks that run less often than `hottest`. Returns whether any were merged."""
    count = len(function.blocks)
    by_destination: dict[MachineBlock | None, list[MachineBlock]] = {}
    for block in function.blocks:
        kind = block.steps[-1].kind
        if len(block.steps) == 1 or block.frequency >= hottest or not block.has_frame:
            continue
        if kind == JUMP or kind == STOP:
            destination = block.outgoing[0].target if kind == JUMP else None
            by_destination.setdefault(destination, []).append(block)
    pending = [blocks for blocks in by_destination.values() if len(blocks) > 1]
    while pending:
        by_last: dict[object, list[MachineBlock]] = {}
        for block in pending.pop():
            by_last.setdefault(_identity(block, 1), []).append(block)
        for alike in by_last.values():
            if len(alike) > 1:
                length = 1
                while len({_identity(block, length + 1) for block in alike}) == 1:
                    length += 1
                _share(function, alike, length)
                pending.append(alike)
    return len(function.blocks) > count


def _identity(block: MachineBlock, distance: int) -> object:
    """Equal for equal steps this far before the terminator, if they may be shared."""
    index = len(block.steps) - 1 - distance
    if index < 0:
        return block
    step = block.steps[index]
    # A linker may rewrite a call together with the steps before it that took its registers.
    is_tied = step.kind == CALL and (step.reads & step.writes == step.writes)
    if is_tied or step.detail is not None or step.kind not in (PLAIN, COPY, CALL):
        return block
    operands = [
        (
            o.kind,
            o.register,
            o.size,
            o.value,
            o.index,
            o.scale,
            o.segment,
            o.symbol,
            o.modifier,
            o.variant,
        )
        for o in step.operands
    ]
    return step.kind, step.mnemonic, step.prefixes, step.number, tuple(operands)


def _share(function: MachineFunction, blocks: list[MachineBlock], length: int) -> None:
    shared = function.new_block(sum([block.frequency for block in blocks]))
    shared.is_shared = True
    shared.steps = blocks[-1].steps[-1 - length :]
    for edge in blocks[-1].outgoing:
        function.connect(shared, edge.target, shared.frequency)
    for block in blocks:
        jump = pseudo(JUMP)
        jump.number = KEEPS_FLAGS
        block.steps[-1 - length :] = [jump]
        block.outgoing = []
        function.connect(block, shared, block.frequency)
