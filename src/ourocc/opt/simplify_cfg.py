"""Simplifies the control-flow graph: needless phis, empty blocks, and blocks that can be one.

    a: jump b    b: x = phi(a: y); use x    ->    a: use y

No instruction changes its place in any run. A block whose address is taken stays.
"""

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.bindings import hand_on
from ourocc.ir.cfg import (
    apply_replacements,
    lead_to,
    move_code,
    order_blocks,
    predecessor_index,
    remove_predecessor,
    replace_successor,
)
from ourocc.ir.values import Block, Function, Value, resolve
from ourocc.opt.context import Context


def simplify_cfg(function: Function, context: Context) -> bool:
    replaced = _remove_trivial_phis(function)
    rewired = _bypass_empty_blocks(function)
    for block in function.blocks:
        if block.terminator.op == ops.ASM_GOTO:
            rewired = _join_landings(block) or rewired
    if rewired:
        order_blocks(function)
    merged = False
    for block in function.blocks:
        if block.order >= 0:
            while _can_absorb_successor(block):
                replaced = replaced or bool(block.successors[0].phis)
                _absorb_successor(function, block)
                merged = True
    if merged:
        function.blocks = [block for block in function.blocks if block.order >= 0]
        for index, block in enumerate(function.blocks):
            block.order = index
    if replaced:
        apply_replacements(function)
    return replaced or rewired or merged


def successor_for(block: Block, number: int) -> Block:
    """Where a branch or a switch goes when its argument is `number`."""
    if block.terminator.op == ops.BRANCH:
        return block.successors[0 if number else 1]
    cases = block.terminator.cases
    low: i64 = 0
    high: i64 = len(cases)
    while low < high:
        middle = (low + high) >> 1
        if cases[middle].high < number:
            low = middle + 1
        else:
            high = middle
    is_case = low < len(cases) and cases[low].low <= number
    return block.successors[cases[low].successor if is_case else 0]


def sole_argument(phi: Value) -> Value | None:
    """The one value that a phi can have, if there is but one."""
    sole: Value | None = None
    undefined: Value | None = None
    for argument in phi.args:
        if argument.replacement is not None:
            argument = resolve(argument)
        if argument.op == ops.UNDEF:
            undefined = argument
        elif argument is not phi and argument is not sole:
            if sole is not None:
                return None
            sole = argument
    # Along the undefined path, only a leaf or a parameter is sure to exist.
    if undefined is not None and sole is not None:
        return sole if sole.has(ops.LEAF) or sole.op == ops.PARAM else None
    return sole or undefined


def _remove_trivial_phis(function: Function) -> bool:
    phis = [phi for block in function.blocks for phi in block.phis]
    count = len(phis)
    for _ in range(4):
        before = len(phis)
        for phi in phis:
            phi.replacement = sole_argument(phi)
        phis = [phi for phi in phis if phi.replacement is None]
        if len(phis) == before:
            break
    return len(phis) < count


def _bypass_empty_blocks(function: Function) -> bool:
    """Send edges straight to where they lead. A switch's are changed together, at the end."""
    moved: dict[Block, dict[Block, Block]] = {}
    changed = False
    for block in function.blocks:
        if not _is_empty(block):
            changed = _gather_edges(function, block, moved) or changed
    for switch, targets in moved.items():
        lead_to(function, switch, [_follow(targets, each) for each in switch.successors])
    return changed


def _follow(targets: dict[Block, Block], block: Block) -> Block:
    """An edge moves again if its new target branched both ways to one place, and so is empty."""
    while block in targets:
        block = targets[block]
    return block


def _gather_edges(
    function: Function, target: Block, moved: dict[Block, dict[Block, Block]]
) -> bool:
    """Have the sources of the target's empty predecessors come to it directly.

    Those that are empty in their turn join the end of the list, so whole chains go.
    """
    sources = target.predecessors
    is_numbered = False  # each source knows its index
    changed = False
    index: i64 = -1
    while index + 1 < len(sources):
        index += 1
        empty = sources[index]
        if empty is target or not _is_empty(empty):
            continue
        if not is_numbered:
            is_numbered = True
            for number, source in enumerate(sources):
                source.source_index = number
        remaining: list[Block] = []
        for source in empty.predecessors:
            is_joined = (
                0 <= source.source_index < len(sources) and sources[source.source_index] is source
            )
            if source.terminator.has(ops.FIXED_EDGES) or (
                is_joined and not _phis_agree(target, index, source.source_index)
            ):
                remaining.append(source)
                continue
            if not is_joined:
                source.source_index = len(sources)
                sources.append(source)
                for phi in target.phis:
                    phi.args.append(phi.args[index])
            if source.terminator.op == ops.SWITCH:
                moved.setdefault(source, {})[empty] = target
            elif is_joined:
                lead_to(function, source, [target])
            else:
                replace_successor(source, empty, target)
        if len(remaining) < len(empty.predecessors):
            changed = True
            hand_on(empty, target)
        empty.predecessors = remaining
    return changed


def _join_landings(block: Block) -> bool:
    """A label of an `asm goto` that leads where falling through does needs no edge of its own."""
    following, count = block.successors[0], len(block.successors)
    for index in range(count - 1, 0, -1):
        landing = block.successors[index]
        # Two edges stay, since a block with one is taken to end in a plain jump.
        if len(block.successors) == 2 or not _only_jumps(following) or not _only_jumps(landing):
            continue
        target = following.successors[0]
        if landing.successors[0] is not target:
            continue
        if _phis_agree(
            target, predecessor_index(target, following), predecessor_index(target, landing)
        ):
            del block.successors[index]
            remove_predecessor(target, landing)
            landing.predecessors = []
            block.terminator.detail = statement = block.terminator.assembly.copy()
            old = statement.destinations
            statement.destinations = [0 if n == index else n - (n > index) for n in old]
    return len(block.successors) < count


def _only_jumps(block: Block) -> bool:
    return block.terminator.op == ops.JUMP and not block.body and not block.phis


def _is_empty(block: Block) -> bool:
    return _only_jumps(block) and block.label is None


def _phis_agree(block: Block, a: i64, b: i64) -> bool:
    return all([resolve(phi.args[a]) is resolve(phi.args[b]) for phi in block.phis])


def _can_absorb_successor(block: Block) -> bool:
    if block.terminator.op != ops.JUMP:
        return False
    following = block.successors[0]
    return len(following.predecessors) == 1 and following.label is None


def _absorb_successor(function: Function, block: Block) -> None:
    following = block.successors[0]
    for phi in following.phis:
        if phi.replacement is None:
            phi.replacement = phi.args[0]
    move_code(function, following, block)
    following.order = -1
    following.predecessors = following.successors
    following.phis = following.body
