"""The state of lowering, for the unit and for one function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.function_options import FunctionOptions, OptionReader
from ourocc.flow.notes import NEED_NAMES, Notes
from ourocc.ir import details
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.bindings import new_point
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access, Scope
from ourocc.ir.ssa import Variable, Variables
from ourocc.ir.symbols import Module
from ourocc.ir.values import Block, Function, Value
from ourocc.lower.representation import Representations, alias_class, value_type
from ourocc.tree.nodes import (
    MEMORY_FUNCTIONS,
    FunctionDefinition,
    Guard,
    Home,
    Label,
    Symbol,
    TranslationUnit,
)
from ourocc.tree.types import MAX_ALIGNMENT, Field, Type, wrap_to_width

if TYPE_CHECKING:
    from ourocc.lower.coverage import Marker
    from ourocc.lower.debug import Describer
    from ourocc.lower.sanitise.checks import Checks
    from ourocc.lower.sanitise.lifetimes import Lifetimes
    from ourocc.tree.nodes import Compound

MAX_DEPTH: Final = 60_000
_FILLS: Final = {"zero": 0, "pattern": 0xFE}

# What a place is wanted for, which decides how a sanitiser checks the way to it.
FOR_READING: Final = 0
FOR_WRITING: Final = 1
FOR_ADDRESS: Final = 2
FOR_PART: Final = 4  # with one of those: it is a member or an element that is wanted


@final
class Place(Home):
    """Where a value lives: in an SSA variable, in memory, or in a reserved register."""

    def __init__(self, type: Type, address: Value | None, alignment: i64) -> None:
        self.type = type
        self.address = address
        self.offset = 0
        self.alignment = alignment  # of address + offset
        self.variable: Variable | None = None
        self.mirror: Value | None = None  # a slot that gets each write too, for a debugger
        self.lane: Value | None = None  # which lane of the variable's vector
        self.register = ""
        self.bit_field: Field | None = None  # then `offset` is its record's
        self.aliases_anything = False
        self.is_member = False
        self.is_big_endian = False
        self.never_locks = False  # it is the object of a `__sync` builtin
        self.record: i64 = 0  # as in Access
        self.member: i64 = 0

    def part(self, type: Type, distance: int) -> Place:
        """Something inside this memory. It keeps what is known about aliasing."""
        alignment = min(int(self.alignment), distance & -distance or MAX_ALIGNMENT)
        place = Place(type, self.address, alignment)
        place.offset = wrap_to_width(self.offset + distance, 64, False)
        place.aliases_anything = self.aliases_anything or self.type.may_alias
        place.is_big_endian = self.is_big_endian
        place.record = self.record
        place.member = self.member
        return place


@final
class Global(Home):
    def __init__(self, symbol: objects.Symbol) -> None:
        self.symbol = symbol


@final
class Destination(Home):
    """The blocks of a label."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.landing = block  # where its address points
        self.address: objects.Symbol | None = None


@final
class Frame(Home):
    """The memory that a function shares with those nested in it. It begins with its own chain."""

    def __init__(self, size: int, alignment: i64) -> None:
        self.size = size
        self.alignment = alignment
        self.offsets: dict[Symbol | Label, int] = {}  # of variables, trampolines and contexts


@final
class UnitLowering:
    def __init__(
        self, unit: TranslationUnit, reader: OptionReader, diagnostics: Diagnostics
    ) -> None:
        self.unit = unit
        self.types = unit.types
        self.language = unit.language
        self.settings = reader.common.settings
        self.reader = reader
        # What `reader` gave, as further attributes and their arguments change it.
        self.variants: dict[
            tuple[FunctionOptions, tuple[tuple[str, str], ...]], FunctionOptions
        ] = {}
        self.diagnostics = diagnostics
        self.module = Module(value_type(unit.types.void_pointer))
        self.module.options = reader.common
        self.representations = Representations(unit.types)
        self.pending: list[Symbol] = []  # reached, and still to be defined
        self.strings: dict[bytes, objects.Symbol] = {}
        self.local_count: i64 = 0
        self.describer: Describer | None = None
        self.checks: Checks | None = None
        self.notes: dict[Function, Notes] = {}  # for the warnings that follow the flow
        self.declared: dict[objects.Symbol, Symbol] = {}
        self.notes_names = any([diagnostics.is_enabled(name) for name in NEED_NAMES])
        self.warns_fallthrough = diagnostics.is_enabled("implicit-fallthrough")
        # The calls that the compiler makes to these bind as the program declared them to.
        for name in MEMORY_FUNCTIONS:
            declared = unit.linked.get(name)
            if declared is not None and declared.visibility and declared.type.signature is not None:
                self.module.declare(name, True, objects.EXTERNAL).visibility = declared.visibility


@final
class Lowering:
    """One function on its way to IR."""

    def __init__(
        self, owner: UnitLowering, definition: FunctionDefinition, function: Function
    ) -> None:
        self.owner = owner
        self.types = owner.types
        self.representations = owner.representations
        self.definition = definition
        self.function = function
        self.build = Builder(function)
        self.variables = Variables(function)
        self.pointer = owner.module.pointer
        options = owner.module.options_of(function.symbol)
        language = self.language = options.language
        self.settings = options.settings
        self.wraps = language.signed_overflow_wraps
        self.traps = language.signed_overflow_traps
        self.pins_floats = language.rounding_math or language.signalling_nans
        self.is_strict_aliasing = language.strict_aliasing
        # The byte that a variable without an initialiser starts out with, if any.
        self.automatic_fill: i64 = _FILLS.get(language.automatic_fill, -1)
        self.checks: Checks | None = None  # with a sanitiser, as are the next two
        self.lifetimes: Lifetimes | None = None
        self.guards_stack = False
        self.marker: Marker | None = None  # with -ftest-coverage
        self.block_scope: Scope | None = None
        self.scope: Scope | None = None  # of the current statement's temporaries
        self.guard: Guard | None = None
        self.frame: Value | None = None
        self.dispatch: Block | None = None  # where every computed goto goes
        self.dispatch_address: Variable | None = None
        self.depth: i64 = 0
        self.variable_temporaries: i64 = 0  # how many have been made so far
        self.allocas: i64 = 0  # likewise, calls to `alloca`
        self.declaring_blocks: list[Compound] = []
        self.notes: Notes | None = None
        if not owner.diagnostics.policy.silent:
            self.notes = Notes(definition, function, owner.notes_names)
        self.fall_throughs: list[tuple[Block, int]] = []

    def descend(self, position: i64) -> None:
        """Count a level of recursion. Whoever calls this takes one from `depth` afterwards."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise CompileError(position, f"expression is nested more than {MAX_DEPTH} levels deep")

    def has_cleanup(self) -> bool:
        guard = self.guard
        while guard is not None and guard.cleanup is None:
            guard = guard.outer
        return guard is not None

    def note_possible_fault(self) -> None:
        """Only a call has a landing pad."""
        if self.language.traps_unwind and self.language.exceptions and self.has_cleanup():
            message = "an operation that can fault is not supported in the scope of a cleanup"
            raise CompileError(self.build.position, "with '-fnon-call-exceptions', " + message)

    def new_block(self) -> Block:
        return self.function.new_block()

    def resume(self, block: Block) -> bool:
        """Carry on in a block that no later code will jump to, if anything has."""
        if block.predecessors:
            self.build.enter(block)
        return self.build.is_reachable

    def current_block(self) -> Block:
        if not self.build.is_reachable:
            self.build.enter(self.new_block())
        return self.build.block

    def read(self, variable: Variable) -> Value:
        return self.variables.read(variable, self.current_block())

    def write(self, variable: Variable, value: Value) -> None:
        block, local = self.current_block(), variable.local
        self.variables.write(variable, block, value)
        if local is not None:
            self.build.point = new_point(self.function, block, local.activation, local, value)

    def word(self, number: int) -> Value:
        return self.build.constant(self.pointer, number)

    def integer(self, number: int) -> Value:
        return self.build.constant(ir.I32, number)

    def temporary(self, type: Type) -> Place:
        """Memory that lasts to the end of the statement."""
        slot = self.function.new_slot(type.size, type.alignment, self.scope)
        place = Place(type.plain, slot, type.alignment)
        place.aliases_anything = True
        return place

    def address(self, place: Place) -> Value:
        assert place.address is not None
        return self.build.offset(place.address, place.offset)

    def access(self, place: Place, order: i64 = details.NOT_ATOMIC) -> Access:
        type = place.type
        if (
            place.aliases_anything
            or type.may_alias
            or not self.is_strict_aliasing
            or not type.is_scalar
        ):
            return self.representations.access(place.alignment, 0, 0, 0, type.qualifiers, order)
        kind = alias_class(type, place.is_member)
        return self.representations.access(
            place.alignment, kind, place.record, place.member, type.qualifiers, order
        )

    def destination(self, label: Label) -> Destination:
        home = label.home
        if not isinstance(home, Destination):
            home = label.home = Destination(self.new_block())
        return home
