"""Orders the blocks so that likely edges fall through, once their code is final."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.asm.instructions import REGISTER
from ourocc.base.settings import Settings
from ourocc.codegen.machine import (
    ASSEMBLY,
    BRANCH,
    CALL,
    COPY,
    DEFINE,
    DISPATCH,
    JUMP,
    LABEL,
    LEAVE,
    NOTHING,
    ONCE,
    Bank,
    Edge,
    MachineBlock,
    MachineFunction,
    Step,
    duplicate_step,
    pseudo,
)
from ourocc.codegen.tails import merge_tails

_COLD: Final = ONCE // 200
_SELDOM: Final = ONCE // 16
_LONGEST_COPIED_DISPATCH: Final = 12
_SHORT_LOOP_BLOCKS: Final = 3
_SHORT_LOOP_STEPS: Final = 16
_INDEX_BITS: Final = 26
_BAND_BITS: Final = 5  # measured chains are alike if their frequencies differ by fewer bits


def drop_needless_steps(function: MachineFunction, integers: Bank) -> None:
    for block in function.blocks:
        kept: list[Step] = []
        for step in block.steps:
            if _makes_code(step) and not (kept and _copies_back(step, kept[-1], integers)):
                kept.append(step)
        block.steps = kept


def _copies_back(step: Step, earlier: Step, bank: Bank) -> bool:
    """Within one bank. A copy from another may be there to clear the rest of its register."""
    if step.kind != COPY or earlier.kind != COPY or step.number > earlier.number:
        return False
    for side in range(2):
        here, there = step.operands[side], earlier.operands[1 - side]
        if here.kind != REGISTER or there.kind != REGISTER or here.register != there.register:
            return False
        if not bank.mask >> here.register & 1:
            return False
    return True


def _makes_code(step: Step) -> bool:
    if step.kind == COPY:
        return step.operands[0].register != step.operands[1].register
    return step.kind != NOTHING and step.kind != DEFINE


def share_epilogues(function: MachineFunction) -> None:
    """All returns but the likeliest jump to its epilogue."""
    returns = [b for b in function.blocks if b.has_frame and _is_return(b.steps[-1])]
    if len(returns) > 1:
        shared = function.new_block(sum([block.frequency for block in returns]))
        shared.is_shared = True
        shared.steps.append(returns[0].steps[-1])
        for block in returns:
            block.steps[-1] = pseudo(JUMP)
            function.connect(block, shared, block.frequency)


def _is_return(step: Step) -> bool:
    return step.kind == LEAVE and not step.operands


def arrange(
    function: MachineFunction, openers: list[MachineBlock], settings: Settings
) -> list[MachineBlock]:
    """The blocks to emit, in order. `incoming` is not kept up from here on."""
    _skip_empty_blocks(function, openers)
    may_merge = "merge-tails" not in settings.disabled_passes
    if settings.level > 1 and may_merge and not function.source.returns_twice:
        if merge_tails(function, 1 << 60 if settings.for_size else _SELDOM):
            _skip_empty_blocks(function, openers)
    if settings.level > 0 and not settings.for_size:
        for block in function.blocks:
            _copy_dispatch(block, openers)
    blocks = _reverse_postorder(function)
    if settings.level == 0 or settings.for_size:
        return blocks
    order = _chain(blocks, function.hot_frequency)
    if settings.level > 1:
        order = _put_latches_first(order)
        _align_loops(order, function.hot_frequency)
    return order


def _skip_empty_blocks(function: MachineFunction, openers: list[MachineBlock]) -> None:
    for block in function.blocks:
        for edge in block.outgoing:
            edge.target = _skip_empty(edge.target, openers)


def _skip_empty(block: MachineBlock, openers: list[MachineBlock]) -> MachineBlock:
    """A pinned block stays a successor, since that is what keeps it in the function."""
    for _ in range(8):  # a limit, as an empty loop has no end
        if len(block.steps) > 1 or block.steps[0].kind != JUMP:
            break
        if block.is_pinned or block in openers:
            break
        block = block.outgoing[0].target
    return block


def _copy_dispatch(block: MachineBlock, openers: list[MachineBlock]) -> None:
    """Give each of an interpreter's handlers its own indirect jump, which predicts better."""
    if block.steps[-1].kind != JUMP:
        return
    target = block.outgoing[0].target
    is_threaded = target.steps[-1].kind == DISPATCH and target.steps[-1].detail is None
    if is_threaded and len(target.steps) <= _LONGEST_COPIED_DISPATCH and target not in openers:
        if not any([step.kind in (ASSEMBLY, LABEL) for step in target.steps]):
            block.steps[-1:] = [duplicate_step(step) for step in target.steps]
            block.outgoing = target.outgoing


def _reverse_postorder(function: MachineFunction) -> list[MachineBlock]:
    """The reachable blocks, with `index` set to their places."""
    for block in function.blocks:
        block.index = -1
    postorder: list[MachineBlock] = []
    path = [function.blocks[0]]
    path[0].index = len(path[0].outgoing)
    while path:
        block = path[-1]
        if block.index == 0:
            postorder.append(path.pop())
            continue
        block.index -= 1
        successor = block.outgoing[block.index].target
        if successor.index < 0:
            successor.index = len(successor.outgoing)
            path.append(successor)
    postorder.reverse()
    for index, block in enumerate(postorder):
        block.index = index
    return postorder


def _chain(blocks: list[MachineBlock], hot: i64) -> list[MachineBlock]:
    """Join blocks along forward edges, hottest first (Pettis and Hansen). Cold chains go last."""
    least: i64 = min(_COLD, hot) if hot else _COLD  # that is not cold
    edges: list[Edge] = []
    keys: list[int] = []
    for block in blocks:
        kind = block.steps[-1].kind
        for edge in block.outgoing[:1] if kind == ASSEMBLY else block.outgoing:
            if kind != DISPATCH and edge.target.index > block.index and not _skips_an_arm(edge):
                # Falling out of a jump saves an instruction, too.
                weight = edge.frequency + (0 if kind == BRANCH else edge.frequency >> 3)
                keys.append(len(edges) - (weight << _INDEX_BITS))
                edges.append(edge)
    keys.sort()
    following = vec[i64]([-1] * len(blocks))
    is_led = vec[i64]([0] * len(blocks))
    for key in keys:
        edge = edges[key & ((1 << _INDEX_BITS) - 1)]
        source, target = edge.source, edge.target
        if following[source.index] < 0 and not is_led[target.index]:
            if (source.frequency < least) == (target.frequency < least):
                following[source.index] = target.index
                is_led[target.index] = 1
    heads = [head for head in blocks if not is_led[head.index]]
    if hot:
        heads = _hottest_first(heads, blocks, following)
    warm: list[MachineBlock] = []
    cold: list[MachineBlock] = []
    for head in heads:
        index = head.index
        while index >= 0:
            (cold if head.frequency < least else warm).append(blocks[index])
            index = following[index]
    return warm + cold


def _hottest_first(
    heads: list[MachineBlock], blocks: list[MachineBlock], following: vec[i64]
) -> list[MachineBlock]:
    """In a few bands, so that hot code shares cache lines and neighbours stay near each other."""
    heats: list[int] = []
    for head in heads:
        heat, index = head.frequency, head.index
        while index >= 0:
            heat, index = max(heat, blocks[index].frequency), following[index]
        heats.append(max(int(heat), 1))
    top = max(heats)
    bands = [((top // heats[at]).bit_length() // _BAND_BITS, at) for at in range(1, len(heads))]
    return [heads[0], *[heads[at] for _, at in sorted(bands)]]


def _skips_an_arm(edge: Edge) -> bool:
    """Whether falling through here would push an arm that is about as likely far away."""
    is_last_way_in = edge.source.index + 1 == edge.target.index
    return not is_last_way_in and 5 * edge.frequency < 3 * edge.target.frequency


def _put_latches_first(order: list[MachineBlock]) -> list[MachineBlock]:
    """A block that only jumps back can fall into the loop's top, for one jump on the way in.

    top: ...; je out; latch: ...; jmp top; out:    ->    latch: ...; top: ...; jne latch; out:
    """
    latches: dict[MachineBlock, MachineBlock] = {}  # by their tops
    for index in range(2, len(order) - 1):
        test, latch, out = order[index - 1], order[index], order[index + 1]
        if latch.steps[-1].kind == JUMP and test.steps[-1].kind == BRANCH:
            top, targets = latch.outgoing[0].target, [edge.target for edge in test.outgoing]
            is_usual = top.index < latch.index and 4 * latch.frequency > 3 * top.frequency
            is_fixed = top is order[0] or top.steps[-1].kind == JUMP  # it may be a latch itself
            if is_usual and not is_fixed and latch in targets and out in targets:
                latches[top] = latch
    if not latches:
        return order
    moved = set(latches.values())
    kept = [block for block in order if block not in moved]
    return [each for top in kept for each in ([latches[top], top] if top in latches else [top])]


def _align_loops(order: list[MachineBlock], hot: i64) -> None:
    """Align the blocks that are mostly reached by a backward jump."""
    least = max(hot, 2 * ONCE)
    for index, block in enumerate(order):
        block.index = index
    for block in order:
        if block.steps[-1].kind != DISPATCH:
            for edge in block.outgoing:
                target = edge.target
                is_hot = edge.frequency > least and 2 * edge.frequency > target.frequency
                is_hot = is_hot and (
                    target is not block or 5 * edge.frequency > 4 * block.frequency
                )
                if is_hot and target.index <= block.index:
                    target.alignment = 16
                    if block.index - target.index < _SHORT_LOOP_BLOCKS:
                        target.loop_size = _size_if_short(order[target.index : block.index + 1])


def _size_if_short(blocks: list[MachineBlock]) -> i64:
    steps = [step for block in blocks for step in block.steps]
    is_short = len(steps) <= _SHORT_LOOP_STEPS and not any([step.kind == CALL for step in steps])
    return 4 * len(steps) if is_short else 0


def align_as_asked(order: list[MachineBlock], settings: Settings, usual: i64) -> None:
    """By the -falign options. `usual` is the target's alignment for a loop."""
    for index, block in enumerate(order):
        block.index = index
        block.alignment = 1 if settings.loop_alignment else min(block.alignment, usual)
        block.loop_size = 0
    for index, block in enumerate(order):
        following = order[index + 1] if index + 1 < len(order) else None
        targets = [edge.target for edge in block.outgoing]
        if following is not None and following not in targets:
            following.alignment = max(following.alignment, settings.jump_alignment)
        for target in targets:
            if target is not following:
                target.alignment = max(target.alignment, settings.label_alignment)
            if target.index <= index and target.loop is not None:
                target.alignment = max(target.alignment, settings.loop_alignment)
