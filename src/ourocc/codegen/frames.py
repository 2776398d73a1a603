"""Lays out the frame's slots, and finds the blocks that can run without a frame."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.layout import align_up
from ourocc.codegen.machine import (
    ASSEMBLY,
    CALL,
    FIRST_SLOT,
    JUMP,
    LEAVE,
    NOTHING,
    ONCE,
    FrameSlot,
    MachineBlock,
    MachineFunction,
    pseudo,
)
from ourocc.ir.details import Scope

_MOST_PROLOGUES: Final = 2
_MOST_FRAMELESS_BLOCKS: Final = 200
_LONGEST_FRAMELESS_BLOCK: Final = 24  # a longer one might miss the callee-saved registers
_SMALL_SLOT: Final = 32


def lay_out_slots(function: MachineFunction, can_share: bool) -> int:
    """Set each slot's offset. Returns the size of them all.

    Spills and small slots come first, where short displacements reach them and no array can
    overflow into them.
    """
    slots = sorted(
        [slot for slot in function.slots if slot.incoming_offset < 0], key=_placing_order
    )
    size = 0
    for tier in range(max([slot.tier for slot in slots]) + 1):
        members = [slot for slot in slots if slot.tier == tier]
        size = _lay_out_scopes(members, size, can_share and not function.source.returns_twice)
    return size


def _lay_out_scopes(slots: list[FrameSlot], start: int, can_share: bool) -> int:
    """Each scope's slots follow those of the scopes around it, so siblings share memory."""
    by_scope: dict[Scope | None, list[FrameSlot]] = {None: []}
    for slot in slots:
        by_scope.setdefault(slot.scope if can_share else None, []).append(slot)
    ends: dict[Scope | None, int] = {None: _place(by_scope[None], start)}
    for scope in by_scope:
        unplaced: list[Scope] = []
        while scope is not None and scope not in ends:
            unplaced.append(scope)
            scope = scope.parent
        for inner in reversed(unplaced):
            ends[inner] = _place(by_scope.get(inner, []), ends[inner.parent])
    return max(ends.values())


def _placing_order(slot: FrameSlot) -> int:
    if slot.size == 0:
        return 0
    group = 1 if slot.is_spill else 2 if slot.size <= _SMALL_SLOT else 3
    return group * 1024 - slot.alignment


def _place(slots: list[FrameSlot], offset: int) -> int:
    for slot in slots:
        slot.offset = align_up(offset, slot.alignment)
        offset = slot.offset + slot.size
    return offset


def plan_frameless_blocks(function: MachineFunction) -> None:
    """Before allocation: if a likely path returns without calling, keep it clear of the frame."""
    if not function.makes_calls or function.needs_frame_pointer:
        return
    candidates: i64 = 0
    for block in function.blocks:
        if candidates < _MOST_FRAMELESS_BLOCKS and block.loop is None:
            block.has_frame = len(block.steps) > _LONGEST_FRAMELESS_BLOCK or _touches_frame(
                block, 0
            )
            candidates += not block.has_frame
    _settle(function)


def place_prologues(function: MachineFunction, saved: i64) -> list[MachineBlock]:
    """After allocation: set `has_frame` for good. Returns the blocks that open the frame."""
    for block in function.blocks:
        block.has_frame = block.has_frame or _touches_frame(block, saved)
    _settle(function)
    openers: list[MachineBlock] = []
    for block in _first_framed_blocks(function):
        frameless = [edge for edge in block.incoming if not edge.source.has_frame]
        if len(frameless) < len(block.incoming):
            opener = function.new_block(sum([edge.frequency for edge in frameless]))
            opener.steps.append(pseudo(JUMP))
            opener.incoming = frameless
            for edge in frameless:
                edge.target = opener
            block.incoming = [edge for edge in block.incoming if edge.target is block]
            function.connect(opener, block, opener.frequency)
            block = opener
        openers.append(block)
    return openers


def _touches_frame(block: MachineBlock, saved: i64) -> bool:
    for step in block.steps:
        if step.kind == CALL or step.kind == ASSEMBLY or (step.reads | step.writes) & saved:
            return True
        if step.kind != NOTHING:
            for operand in step.operands:
                number, index = operand.register, operand.index
                if number <= FIRST_SLOT or (0 <= number < 63 and saved >> number & 1):
                    return True
                if 0 <= index < 63 and saved >> index & 1:
                    return True
    return False


def _settle(function: MachineFunction) -> None:
    """A frame, once open, stays open. Give up where that takes many prologues or gains little."""
    blocks = function.blocks
    if not blocks[0].has_frame:
        _spread([block for block in blocks if block.has_frame])
        while not blocks[0].has_frame:
            firsts = _first_framed_blocks(function)
            if len(firsts) <= _MOST_PROLOGUES:
                break
            sources = [edge.source for block in firsts for edge in block.incoming]
            _spread([max([each for each in sources if not each.has_frame], key=_index_of)])
    gain: i64 = 0
    for block in blocks:
        if not block.has_frame and block.steps[-1].kind == LEAVE:
            gain += block.frequency
    if blocks[0].has_frame or gain < ONCE // 10:
        for block in blocks:
            block.has_frame = True


def _spread(pending: list[MachineBlock]) -> None:
    while pending:
        block = pending.pop()
        block.has_frame = True
        for edge in block.outgoing:
            if not edge.target.has_frame:
                edge.target.has_frame = True
                pending.append(edge.target)


def _first_framed_blocks(function: MachineFunction) -> list[MachineBlock]:
    if function.blocks[0].has_frame:
        return [function.blocks[0]]
    firsts: dict[MachineBlock, None] = {}
    for block in function.blocks:
        if not block.has_frame:
            for edge in block.outgoing:
                if edge.target.has_frame:
                    firsts[edge.target] = None
    return list(firsts)


def _index_of(block: MachineBlock) -> int:
    return block.index
