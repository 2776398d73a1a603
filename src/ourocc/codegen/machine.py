"""Machine code before it is final: instructions whose registers may still be virtual.

It is not in SSA form. A physical register is live only within a block.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from ourocc.asm.instructions import READ, WRITE, Label, Mnemonic, Operand, memory, register
from ourocc.base.searching import index_near
from ourocc.ir.details import Scope

if TYPE_CHECKING:
    from ourocc.ir.values import Function

FIRST_VIRTUAL: Final = 1024
FIRST_SLOT: Final = -2  # a memory operand whose base is FIRST_SLOT - n lies in frame slot n
ONCE: Final = 4096  # the frequency of a function's entry

# The kinds of step.
PLAIN: Final = 0
COPY: Final = 1  # (from, to), `number` bytes; after allocation either may be memory
SWAP: Final = 2  # of two whole registers
DEFINE: Final = 3  # no code: what it writes holds nothing in particular
NOTHING: Final = 4  # a copy that coalescing made needless
CALL: Final = 5
ASSEMBLY: Final = 6  # it ends its block if it is an `asm goto`
LABEL: Final = 7
BYTES: Final = 8
SEQUENCE: Final = 9  # several instructions that nothing may come between: the emitter knows
# These end a block.
JUMP: Final = 10
BRANCH: Final = 11  # along the first edge if the target's condition `number` holds
DISPATCH: Final = 12  # an indirect jump within the function; `detail` is its JumpTable, if any
LEAVE: Final = 13  # a return or a tail call; the epilogue goes before it
STOP: Final = 14

KEEPS_FLAGS: Final = 1  # the `number` of a jump to code that may read the condition flags
READ_THEN_WRITE: Final = READ | WRITE << 2
NO_MNEMONIC: Final = Mnemonic("")


@final
class Bank:
    """Registers that can stand for each other. With none, its values always live in memory."""

    def __init__(self, preferred_order: list[int]) -> None:
        self.order = vec[i64](preferred_order)
        self.mask = mask_of(preferred_order)


def mask_of(registers: list[int]) -> i64:
    mask: i64 = 0
    for number in registers:
        mask |= 1 << number
    return mask


@final
@mypyc_attr(acyclic=True)
class Step:
    def __init__(self, kind: i64, mnemonic: Mnemonic, operands: list[Operand], roles: i64) -> None:
        self.kind = kind
        self.mnemonic = mnemonic
        self.operands = operands
        self.roles = roles  # as in Mnemonic.roles
        self.reads: i64 = 0  # physical registers that no operand names
        self.writes: i64 = 0
        self.prefixes: i64 = 0
        self.number: i64 = 0
        self.detail: object = None
        self.position: i64 = 0
        self.order: i64 = 0  # with -g, its row in the timetable of variables; 0 if it has none
        self.has_folded_slot = False

    def role(self, operand: i64) -> i64:
        return self.roles >> 2 * operand & 3


def pseudo(kind: i64) -> Step:
    return Step(kind, NO_MNEMONIC, [], 0)


def copy_step(source: Operand, destination: Operand, size: i64) -> Step:
    step = Step(COPY, NO_MNEMONIC, [source, destination], READ_THEN_WRITE)
    step.number = size
    return step


def register_copy(source: i64, destination: i64, size: i64) -> Step:
    return copy_step(register(source, size), register(destination, size), size)


def duplicate(operand: Operand) -> Operand:
    """Allocation edits operands in place, so no two steps may share one."""
    twin = Operand(operand.kind, operand.register, operand.size, operand.value)
    twin.index = operand.index
    twin.index_size = operand.index_size
    twin.scale = operand.scale
    twin.segment = operand.segment
    twin.symbol = operand.symbol
    twin.modifier = operand.modifier
    twin.variant = operand.variant
    return twin


def duplicate_step(step: Step) -> Step:
    """A peephole edits a step to suit its neighbours, so no two blocks may share one."""
    twin = Step(step.kind, step.mnemonic, [duplicate(each) for each in step.operands], step.roles)
    twin.reads, twin.writes, twin.prefixes = step.reads, step.writes, step.prefixes
    twin.number, twin.detail, twin.has_folded_slot = step.number, step.detail, step.has_folded_slot
    twin.position, twin.order = step.position, step.order
    return twin


@final
@mypyc_attr(acyclic=True)
class Virtual:
    """A virtual register."""

    def __init__(self, bank: Bank, size: i64) -> None:
        self.bank = bank
        self.size = size  # the bytes that a spill must keep
        self.allowed = bank.mask
        self.recipe: Step | None = None  # its only definition, if that can be run again anywhere

    def is_confined(self) -> bool:
        """Whether it has so few registers to choose from that it must stay brief."""
        return self.allowed != self.bank.mask and int(self.allowed).bit_count() < 4


@final
class FrameSlot:
    def __init__(self, number: i64, size: int, alignment: i64, scope: Scope | None) -> None:
        self.base = FIRST_SLOT - number
        self.size = size
        self.alignment = alignment
        self.scope = scope
        self.incoming_offset: i64 = -1
        self.is_spill = False
        self.tier: i64 = 0  # slots of a higher tier lie above
        self.offset = 0  # set by frame layout: up from the outgoing arguments' end

    def operand(self, displacement: i64 = 0) -> Operand:
        return memory(self.base, displacement)


@final
class Landing:
    """The `detail` of a call that may be unwound."""

    def __init__(self, slot: FrameSlot) -> None:
        self.slot = slot  # for the exception


@final
class Edge:
    def __init__(self, source: MachineBlock, target: MachineBlock, frequency: i64) -> None:
        self.source = source
        self.target = target
        self.frequency = frequency


@final
class MachineLoop:
    def __init__(self, parent: MachineLoop | None) -> None:
        self.parent = parent
        self.balance: i64 = 0  # scratch


@final
class MachineBlock:
    def __init__(self, index: i64, frequency: i64) -> None:
        self.index = index
        self.frequency = frequency
        self.steps: list[Step] = []
        self.incoming: list[Edge] = []
        self.outgoing: list[Edge] = []
        self.recent_in: i64 = 0  # the incoming edge that was last looked for, by its index
        self.loop: MachineLoop | None = None
        self.label: Label | None = None
        self.is_pinned = False  # its address is taken
        self.is_shared = False  # it is the ending of several blocks, so of no one source line
        self.has_frame = True
        self.returns_twice = False  # something in it does
        self.alignment: i64 = 1
        self.loop_size: i64 = 0  # in bytes, by a guess, if it heads a short and hot loop
        self.start: i64 = 0  # its first point
        self.end: i64 = 0  # the point after its last


@final
class JumpTable:
    def __init__(
        self, label: Label, block: MachineBlock, edges: list[int], is_relative: bool
    ) -> None:
        self.label = label
        self.block = block
        self.edges = edges  # for each entry, an index into the block's outgoing edges
        self.is_relative = is_relative  # entries are 32-bit distances from `label`


@final
class MachineFunction:
    def __init__(self, source: Function) -> None:
        self.source = source
        self.blocks: list[MachineBlock] = []
        self.loops: list[MachineLoop] = []
        self.virtuals: list[Virtual] = []
        self.slots: list[FrameSlot] = []
        self.tables: list[JumpTable] = []
        self.reserved: i64 = 0  # physical registers that allocation must leave alone
        self.clobbered: i64 = 0  # physical registers that it uses, once allocated
        self.outgoing_size: i64 = 0  # the most stack that any call's arguments take
        self.makes_calls = False
        self.has_assembly = False
        self.has_landings = False
        self.hot_frequency: i64 = 0  # the least of a hot block; 0 without a profile
        self.moves_stack_pointer = False  # after the prologue, or otherwise looks at the frame
        self.needs_frame_pointer = False
        # An empty slot, always reached from the stack pointer, just above the outgoing arguments.
        self.stack_bottom = self.new_slot(0, 1, None)

    def new_block(self, frequency: i64) -> MachineBlock:
        block = MachineBlock(len(self.blocks), frequency)
        self.blocks.append(block)
        return block

    def new_virtual(self, bank: Bank, size: i64) -> i64:
        self.virtuals.append(Virtual(bank, size))
        return FIRST_VIRTUAL + len(self.virtuals) - 1

    def virtual(self, number: i64) -> Virtual:
        return self.virtuals[number - FIRST_VIRTUAL]

    def new_slot(self, size: int, alignment: i64, scope: Scope | None) -> FrameSlot:
        slot = FrameSlot(len(self.slots), size, alignment, scope)
        self.slots.append(slot)
        return slot

    def slot_at(self, base: i64) -> FrameSlot:
        return self.slots[FIRST_SLOT - base]

    def connect(self, source: MachineBlock, target: MachineBlock, frequency: i64) -> Edge:
        edge = Edge(source, target, frequency)
        source.outgoing.append(edge)
        target.incoming.append(edge)
        return edge

    def split_edge(self, edge: Edge) -> MachineBlock:
        """Put a block on `edge`, which then ends there."""
        target = edge.target
        middle = self.new_block(edge.frequency)
        middle.loop = _shared_loop(edge.source.loop, target.loop)
        middle.has_frame = edge.source.has_frame or target.has_frame
        middle.steps.append(pseudo(JUMP))
        onward = Edge(middle, target, edge.frequency)
        middle.outgoing.append(onward)
        middle.incoming.append(edge)
        target.recent_in = index_near(target.incoming, edge, target.recent_in)
        target.incoming[target.recent_in] = onward
        edge.target = middle
        return middle

    def discard(self) -> None:
        """Break the cycles, so that the memory is freed without the collector."""
        for block in self.blocks:
            block.incoming = block.outgoing = []
            block.steps = []

    def insert_on_edge(self, edge: Edge, steps: list[Step]) -> None:
        if edge.source.steps[-1].kind == JUMP:
            edge.source.steps[-1:-1] = steps
        elif len(edge.target.incoming) == 1:
            edge.target.steps[:0] = steps
        else:
            self.split_edge(edge).steps[:0] = steps


def _shared_loop(a: MachineLoop | None, b: MachineLoop | None) -> MachineLoop | None:
    while a is not None:
        enclosing = b
        while enclosing is not None:
            if enclosing is a:
                return a
            enclosing = enclosing.parent
        a = a.parent
    return None
