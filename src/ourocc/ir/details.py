"""What some instructions carry beside their arguments."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir.types import VOID, Type

# Atomic orders: one more than the values of __ATOMIC_RELAXED and the rest.
NOT_ATOMIC: Final = 0
RELAXED: Final = 1
CONSUME: Final = 2
ACQUIRE: Final = 3
RELEASE: Final = 4
ACQUIRE_RELEASE: Final = 5
SEQUENTIAL: Final = 6

# Address spaces.
GENERIC_SPACE: Final = 0
SEGMENT_FS: Final = 1
SEGMENT_GS: Final = 2

ALIASES_ANYTHING: Final = 0


@final
class Access:
    """How memory is read or written. Never changed once made, so share them.

    Accesses with different alias classes do not overlap, unless one is ALIASES_ANYTHING.
    Nor do accesses to different members of one struct type: `record` identifies the innermost
    struct (0 for none, and under a union) and `member` the member, or the run of bit-fields.
    """

    def __init__(
        self,
        alignment: i64,
        alias_class: i64 = ALIASES_ANYTHING,
        record: i64 = 0,
        member: i64 = 0,
        volatile: bool = False,
        order: i64 = NOT_ATOMIC,
        space: i64 = GENERIC_SPACE,
    ) -> None:
        self.alignment = alignment
        self.alias_class = alias_class
        self.record = record
        self.member = member
        self.volatile = volatile
        self.order = order
        self.space = space
        self.is_plain = not volatile and order == NOT_ATOMIC and space == GENERIC_SPACE


UNALIGNED: Final = Access(1)


@final
class Scope:
    """A lifetime. Slots share stack unless one's scope is, or encloses, the other's."""

    def __init__(self, parent: Scope | None) -> None:
        self.parent = parent


@final
class Slot:
    """Memory in the frame. With no scope it lives as long as the function."""

    def __init__(self, size: int, alignment: i64, scope: Scope | None, name: str) -> None:
        self.size = size
        self.alignment = alignment
        self.scope = scope
        self.name = name
        self.line = 0  # of its declaration, for ASan's reports
        self.holds_array = False  # for the stack protector, as is the next
        self.buffer_size = 0  # of the largest array of characters in it
        self.is_kept = (
            False  # though unused: for a debugger, or for a buffer at -O0 to earn a guard
        )
        self.is_guard = False
        self.incoming_offset: i64 = -1  # if it lies among the arguments on the caller's stack
        # Once ASan has moved it: the slot that holds its frame's address, and its offset there.
        self.moved_to: tuple[Slot, int] | None = None
        self.escapes = True  # until alias analysis shows otherwise
        self.index: i64 = 0  # scratch

    def take_contents_of(self, other: Slot) -> None:
        """For a slot that stands in for another."""
        self.holds_array, self.buffer_size = other.holds_array, other.buffer_size
        self.is_kept = other.is_kept


# How a narrow integer is widened when it is passed.
ZERO_EXTENDED: Final = 0
SIGN_EXTENDED: Final = 1

# The kinds of shape.
SCALAR: Final = 0
RECORD: Final = 1
UNION: Final = 2
COMPLEX: Final = 3
ODD_VECTOR: Final = 4  # a vector that is passed by its address: any but the basic ones
ARRAY: Final = 5  # only as a member

FLEXIBLE: Final = -1  # the length of an array that has none


@final
class Shape:
    """All that any ABI needs to know about an argument or a result.

    A scalar is passed as a value of `type`. Anything else is passed by its address, and the
    call makes the copy. Members of one type share a shape, and unions can nest so that there are
    exponentially many paths to it: a walk must remember what it has found of each.
    """

    def __init__(
        self, kind: i64, type: Type, size: int, alignment: i64, extension: i64 = ZERO_EXTENDED
    ) -> None:
        self.kind = kind
        self.type = type  # VOID unless it is a scalar
        self.size = size
        self.alignment = alignment
        self.extension = extension
        self.is_aggregate = kind != SCALAR
        self.is_pointer = False
        self.members: list[Member] = []  # of a record or a union
        self.element: Shape = self  # of an array, a complex number or an odd vector
        self.length = 0  # likewise
        self.member_alignment = alignment  # the largest, without the record's own attribute
        # It is or holds a scalar or vector aligned to 16 or more, in nothing less aligned.
        self.has_aligned_leaf = alignment >= 16
        self.is_padding = False  # it holds nothing but unnamed bit-fields and empty arrays
        # What it amounts to, if it is a record or an array with one part that fills it and no
        # flexible array. GCC keeps such a thing in that part's kind of register, and ABIs show it.
        self.essence: Shape = self

    def is_aligned_as_essence(self, needs_alignment: bool) -> bool:
        """Whether it is aligned enough to stand for that, where the processor cares."""
        return self.alignment >= self.essence.alignment or not needs_alignment

    def is_floating(self) -> bool:
        """Whether it is a real or complex floating-point number."""
        return (self.element if self.kind == COMPLEX else self).type.is_float


@final
class Member:
    """A bit-field's shape is that of the narrowest integer that holds it."""

    def __init__(self, shape: Shape, offset: int, bit_offset: i64 = 0, width: i64 = -1) -> None:
        self.shape = shape
        self.offset = offset
        self.bit_offset = bit_offset
        self.width = width  # -1 unless it is a bit-field


def scalar_shape(type: Type, extension: i64 = ZERO_EXTENDED) -> Shape:
    size: i64 = 16 if type.size > 8 else type.size
    return Shape(SCALAR, type, size, max(size, 1), extension)


NO_RESULT: Final = scalar_shape(VOID)


@final
class Signature:
    """A function's parameters, or all the arguments of one call, the variadic ones too."""

    def __init__(self, result: Shape, parameters: list[Shape], named_count: i64 = -1) -> None:
        self.result = result
        self.parameters = parameters
        # A call without a prototype counts as variadic, with every argument named.
        self.is_variadic = named_count >= 0
        self.named_count: i64 = named_count if named_count >= 0 else len(parameters)
        self.has_prototype = True
        self.has_chain = False  # a nested function: one more argument or PARAM, the last
        self.convention = ""  # an attribute that changes the ABI, such as "ms_abi"


@final
class Place:
    """Where the ABI puts one value: in a register, or at an offset among the stack arguments."""

    def __init__(self, type: Type, register: i64, stack_offset: i64 = 0) -> None:
        self.type = type
        self.register = register  # -1 on the stack
        self.stack_offset = stack_offset
        self.offset: i64 = 0  # of this piece within its argument
        self.copied_size = 0  # if not 0, the value is an address and these bytes are passed
        self.is_reference = False  # the address of a copy of the aggregate is passed
        self.member: Type | None = None  # the narrower integer that it holds the bits of


@final
class Placement:
    """The places of a call's arguments and results, once aggregates are taken apart."""

    def __init__(self) -> None:
        self.arguments: list[Place] = []
        self.results: list[Place] = []
        self.stack_size: i64 = 0
        self.stack_alignment: i64 = 1
        self.popped_size: i64 = 0  # the part of that stack that the callee removes
        self.integer_registers: i64 = 0  # how many the arguments take
        self.float_registers: i64 = 0
        self.spill_size: i64 = 0  # of registers that the callee stores below its stack arguments
        self.reuses_stack = False  # more arguments lie where the caller's were, so it must jump


@final
class ForbiddenCall:
    """From the attribute `error` or `warning`: what to say if a call survives optimisation.

    It goes with the call, as two declarations may name one symbol and only one of them object.
    """

    def __init__(self, is_error: bool, message: str) -> None:
        self.is_error = is_error
        self.message = message


@final
class CallSite:
    def __init__(self, signature: Signature, scope: Scope | None = None, traits: i64 = 0) -> None:
        self.signature = signature
        self.scope = scope  # which the slots of an inlined callee nest in
        self.traits = traits  # the callee's, as in symbols.py, where its type gives them
        self.writes_result = signature.result.is_aggregate  # to memory that the caller gives
        self.forwards_variadic = False  # the last argument was __builtin_va_arg_pack()
        self.placement: Placement | None = None  # once set, it describes the arguments instead
        self.forbidden: ForbiddenCall | None = None
        # From a profile: the `profile_id` of each callee, or 0 for the rest, with its weight.
        self.targets: list[tuple[int, int]] | None = None


# The weights of a branch whose first edge is expected, or is not. Like all, they are never changed.
LIKELY: Final = [19, 1]
UNLIKELY: Final = [1, 19]


@final
class Case:
    """Values from `low` to `high`, as constants are kept: signed, so `low <= high` as signed."""

    def __init__(self, low: int, high: int, successor: i64) -> None:
        self.low = low
        self.high = high
        self.successor = successor  # an index into the block's successors


@final
class Cases:
    def __init__(self, cases: list[Case], weights: list[int] | None = None) -> None:
        self.cases = cases  # sorted
        self.weights = weights  # one for each successor


def do_masks_pay(successors: i64, cases: i64) -> bool:
    """Whether a test of bits for each successor beats a comparison for each case."""
    return successors <= 2 and cases > 2 * successors


@final
class AsmOperand:
    """An operand of an `asm`, as written, less `=`, `+` and `&`.

    An operand that allows only memory, or allows memory and is an lvalue that lives there or
    is no scalar, is `in_memory`, and its argument is its address. Arguments come in operand
    order: each output that is in memory or `is_read`, then each input. Outputs that are not
    in memory are RESULTs, whose `number` is the operand's index.
    """

    def __init__(self, constraint: str, type: Type, is_output: bool) -> None:
        self.constraint = constraint
        self.type = type  # of the value; for one in memory, VOID if it is no scalar
        self.is_output = is_output
        self.is_read = not is_output
        self.is_early_clobber = False
        self.in_memory = False
        self.space: i64 = GENERIC_SPACE
        self.name = ""  # as in %[name]
        self.register = ""  # from a register variable
        self.is_upper_half = False  # it follows the written operands, and has no number

    def as_memory(self) -> AsmOperand:
        twin = self.as_word(self.constraint, self.type)
        twin.in_memory = True
        return twin

    def as_word(self, constraint: str, word: Type) -> AsmOperand:
        """One half of an operand that takes two registers."""
        half = AsmOperand(constraint, word, self.is_output)
        half.is_read, half.is_early_clobber = self.is_read, self.is_early_clobber
        half.name, half.register = self.name, self.register
        return half


CALLEE_SAVED: Final = "callee-saved registers"  # as a clobber, it stands for all of them


@final
class InlineAsm:
    def __init__(self, template: str, operands: list[AsmOperand], clobbers: list[str]) -> None:
        self.template = template
        self.operands = operands  # outputs, then inputs
        self.clobbers = clobbers
        self.is_volatile = True
        self.is_basic = False  # no operands, and `%` means nothing
        self.labels: list[str] = []  # of an `asm goto`
        self.destinations: list[int] = []  # the successor that each of those is

    def copy(self) -> InlineAsm:
        """Copies of an instruction share their statement, so it is never changed in place."""
        twin = InlineAsm(self.template, self.operands, self.clobbers)
        twin.is_volatile, twin.is_basic = self.is_volatile, self.is_basic
        twin.labels, twin.destinations = self.labels, self.destinations
        return twin
