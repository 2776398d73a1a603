"""Values, blocks and functions.

A value does not list its users. To replace one, set its `replacement`; whoever next walks the
function rewrites the arguments, and `cfg.apply_replacements` does it for all. Between passes
no argument has a replacement.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, cast, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.details import Access, CallSite, Case, Cases, InlineAsm, Scope, Shape, Slot
from ourocc.ir.types import ALL_TYPES, Type

if TYPE_CHECKING:
    from ourocc.ir.debug import Local, Point
    from ourocc.ir.details import Placement, Signature
    from ourocc.ir.symbols import Module, Symbol

NO_ARGUMENTS: Final[list[Value]] = []


@final
class Value:
    """An instruction, a parameter or a leaf. ops.py says what each operation's fields hold."""

    def __init__(self, op: i64, type: Type, args: list[Value], id: i64) -> None:
        self.op = op
        self.type = type
        self.args = args
        self.id = id  # dense within a function; for a leaf, only a hash
        self.number = 0
        self.flags: i64 = 0
        self.detail: object = None
        self.position: i64 = 0
        self.block: Block | None = None
        self.replacement: Value | None = None
        self.uses: i64 = 0  # as of the last `remove_dead_code`
        # Each means something only within the one walk that has set it, which says what.
        self.mark: i64 = 0
        self.link: Value | None = None

    def has(self, traits: i64) -> bool:
        return ops.TRAITS[self.op] & traits != 0

    def is_constant(self, number: int) -> bool:
        return self.op == ops.CONST and self.number == number

    @property
    def access(self) -> Access:
        return cast(Access, self.detail)

    @property
    def slot(self) -> Slot:
        return cast(Slot, self.detail)

    @property
    def symbol(self) -> Symbol:
        return cast("Symbol", self.detail)

    @property
    def site(self) -> CallSite:
        return cast(CallSite, self.detail)

    @property
    def shape(self) -> Shape:
        return cast(Shape, self.detail)

    @property
    def assembly(self) -> InlineAsm:
        return cast(InlineAsm, self.detail)

    @property
    def cases(self) -> list[Case]:
        return cast(Cases, self.detail).cases

    @property
    def weights(self) -> list[int] | None:
        """For a terminator whose edges are known to be taken in these proportions."""
        if self.op == ops.SWITCH:
            return cast(Cases, self.detail).weights
        is_weighed = self.op == ops.BRANCH or self.op == ops.JUMP_INDIRECT
        return cast("list[int] | None", self.detail) if is_weighed else None

    @property
    def home(self) -> Block:
        """The block of a value that is no leaf."""
        return cast(Block, self.block)


def datum_of(access: Value) -> Value:
    """What a LOAD gives, or a STORE writes."""
    return access.args[1] if access.op == ops.STORE else access


def resolve(value: Value) -> Value:
    """What stands for `value` now."""
    final_value = value
    while final_value.replacement is not None:
        final_value = final_value.replacement
    while value.replacement is not None and value.replacement is not final_value:
        following = value.replacement
        value.replacement = final_value
        value = following
    return final_value


def resolve_arguments(value: Value) -> None:
    args = value.args
    for index in range(len(args)):
        if args[index].replacement is not None:
            args[index] = resolve(args[index])


_NO_NAMES: Final[list[str]] = []
_UNFINISHED: Final = Value(ops.UNREACHABLE, ALL_TYPES[0], NO_ARGUMENTS, 0)


@final
class Block:
    """Phis, then the body, then a terminator. At most one edge joins any two blocks."""

    def __init__(self, id: i64) -> None:
        self.id = id
        self.phis: list[Value] = []
        self.body: list[Value] = []
        self.terminator = _UNFINISHED
        self.predecessors: list[Block] = []
        self.successors: list[Block] = []
        self.label: Symbol | None = None  # set if its address is taken
        self.bindings: dict[Local, Value] | None = None  # with -g: what variables hold on entry
        self.points: list[Point] | None = None  # and the later assignments, in order
        self.source_index: i64 = 0  # its place among the predecessors that are being gathered
        self.copy: Block | None = None  # while its function is being inlined
        self.recent_in: i64 = 0  # the predecessor that was last looked for, by its index
        self.recent_out: i64 = 0  # likewise the successor
        # Set by cfg.order_blocks and dominators.find_dominators.
        self.order: i64 = -1
        self.dominator: Block | None = None
        self.tree_entry: i64 = 0
        self.tree_exit: i64 = 0
        # Set by loops.find_loops and frequency.estimate_frequencies.
        self.loop: Loop | None = None
        self.frequency = 1.0  # runs for each run of the function
        # The chance of a branch's first edge. For a switch, of each unit of weight or warm edge.
        self.share = 1.0
        self.least_share = 0.0  # of an edge that has a weight
        self.is_cold = False

    def is_terminated(self) -> bool:
        return self.terminator is not _UNFINISHED

    def discard(self) -> None:
        for value in self.phis:
            value.args = NO_ARGUMENTS
        for value in self.body:
            value.args = NO_ARGUMENTS
            value.link = None
        self.phis = self.body = NO_ARGUMENTS
        self.terminator = _UNFINISHED
        self.predecessors = self.successors = []
        self.dominator = self.copy = self.loop = None
        self.bindings = self.points = None

    def dominates(self, other: Block) -> bool:
        return self.tree_entry <= other.tree_entry < self.tree_exit


@final
class Loop:
    def __init__(self, header: Block) -> None:
        self.header = header
        self.parent: Loop | None = None
        self.depth: i64 = 1
        self.blocks: list[Block] = []  # in order, those of inner loops too
        self.height: i64 = 1  # the levels of loops in it, its own included
        self.preheader: Block | None = None  # one made since `blocks` were listed
        self.trips = 1.0  # runs of the header for each entry to the loop
        self.exit_count: i64 = 0  # the branches that leave it, but for those of inner loops

    def contains(self, block: Block) -> bool:
        loop = block.loop
        while loop is not None and loop.depth > self.depth:
            loop = loop.parent
        return loop is self


@final
class Leaves:
    """The constants and addresses of a module, interned."""

    def __init__(self, pointer: Type) -> None:
        self.pointer = pointer
        self.count: i64 = 0
        self.constants: list[dict[int, Value]] = [{} for _ in ALL_TYPES]
        # The sizes of the integers that the module has ever had, and whether any odd vector: so
        # legalising need not search every function for what few programs use.
        self.sizes_seen: i64 = 0
        self.undefined = [self.make(ops.UNDEF, type, None) for type in ALL_TYPES]

    def make(self, op: i64, type: Type, detail: object) -> Value:
        self.count += 1
        leaf = Value(op, type, NO_ARGUMENTS, self.count)
        leaf.detail = detail
        return leaf

    def constant(self, type: Type, number: int) -> Value:
        number = type.wrap(number) if type.is_integer else number & type.mask
        table = self.constants[type.number]
        leaf = table.get(number)
        if leaf is None:
            leaf = table[number] = self.make(ops.CONST, type, None)
            leaf.number = number
            self.sizes_seen |= type.size_bit
        return leaf

    def undefined_of(self, type: Type) -> Value:
        self.sizes_seen |= type.size_bit
        return self.undefined[type.number]

    def address_of(self, symbol: Symbol) -> Value:
        if symbol.address is None:
            symbol.address = self.make(ops.GLOBAL, self.pointer, symbol)
        return symbol.address


@final
class Function:
    """Making one defines `symbol`. The first block is the entry, and has no predecessor."""

    def __init__(self, module: Module, symbol: Symbol, signature: Signature) -> None:
        self.module = module
        self.symbol = symbol
        self.signature = signature
        self.end_position = symbol.position  # of its closing brace, where that is known
        self.value_count: i64 = 0
        self.block_count: i64 = 0
        self.blocks: list[Block] = []
        self.slots: list[Value] = []
        self.labels: list[Symbol] = []  # the addresses taken of its blocks
        self.parameters: list[Value] = []
        self.parameter_names = _NO_NAMES  # only for users' passes
        # These five are as of the last `find_references`.
        self.references: list[Symbol] = []  # once for each mention
        self.addressed: list[Symbol] = []  # those mentioned other than as a callee
        self.has_deferred_builtins = False  # that wait for inlining, as IS_CONSTANT does
        self.has_forbidden_calls = False  # to some of its calls
        self.returns_twice = False  # it calls setjmp or the like, so memory must stay in memory
        self.has_new_direct_calls = False  # since inlining last looked
        self.has_member_marks = False  # see ops.MEMBER
        self.points: list[Point] = []  # only with -g; the first is the function's own beginning
        self.frame_is_private = False  # known: no address within the frame escapes
        self.known: i64 = 0  # which of analyses.py's results are up to date
        self.loops: list[Loop] = []  # inner ones first
        self.placement: Placement | None = None  # once set, it describes `parameters` and RETURN
        self.new_block()
        for shape in signature.parameters:
            self.add_parameter(module.pointer if shape.is_aggregate else shape.type)
        if signature.has_chain:
            self.add_parameter(module.pointer)
        symbol.function = self

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def size(self) -> i64:
        """How many instructions it has."""
        size: i64 = 0
        for block in self.blocks:
            size += len(block.phis) + len(block.body) + 1
        return size

    def add_parameter(self, type: Type) -> Value:
        parameter = self.new_value(ops.PARAM, type, NO_ARGUMENTS)
        parameter.number = len(self.parameters)
        parameter.block = self.entry
        self.parameters.append(parameter)
        return parameter

    def new_block(self) -> Block:
        block = Block(self.block_count)
        self.block_count += 1
        self.blocks.append(block)
        return block

    def new_value(self, op: i64, type: Type, args: list[Value]) -> Value:
        value = Value(op, type, args, self.value_count)
        self.value_count += 1
        self.module.leaves.sizes_seen |= type.size_bit
        return value

    def new_phi(self, block: Block, type: Type, args: list[Value]) -> Value:
        phi = self.new_value(ops.PHI, type, args)
        phi.block = block
        block.phis.append(phi)
        return phi

    def new_slot(
        self, size: int, alignment: i64, scope: Scope | None = None, name: str = ""
    ) -> Value:
        """The address of fresh memory in the frame."""
        slot = Slot(size, alignment, scope, name)
        address = self.module.leaves.make(ops.SLOT, self.module.pointer, slot)
        self.slots.append(address)
        return address

    def discard_body(self) -> None:
        """Break the cycles, so that the memory is freed without the collector."""
        for block in self.blocks:
            block.discard()
        self.blocks = []
        self.loops = []
        self.points = []
