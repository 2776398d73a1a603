"""The typed tree.

Every conversion is explicit in it, and pointer arithmetic counts bytes. Reading an lvalue has no
node: the consumer decides whether it wants the place or the value. Integer constants are folded
as the tree is built. Operators are named by their punctuator's word number.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from ourocc.base.language import Language
from ourocc.tree import basic_types
from ourocc.tree import types as ty

# The kinds of symbol.
OBJECT: Final = 0
PARAMETER: Final = 1
FUNCTION_NAME: Final = 2
TYPEDEF: Final = 3
ENUMERATOR: Final = 4

# The OpenMP constructs that become functions.
PARALLEL_REGION: Final = 1
TASK: Final = 2

NO_LINKAGE: Final = 0
INTERNAL: Final = 1
EXTERNAL: Final = 2

# Generated code calls these, and lowering minds how the program has declared them.
MEMORY_FUNCTIONS: Final = ("memcmp", "memcpy", "memmove", "memset")
UBSAN_HANDLER: Final = "__ubsan_handle_"  # how their names begin

# Operators that have no punctuator of their own.
NEGATE: Final = 100
CONJUGATE: Final = 101
REAL_PART: Final = 102
IMAGINARY_PART: Final = 103
MAKE_COMPLEX: Final = 104

NEVER_LOCKS: Final = 1 << 20  # in the order of a `__sync` builtin, which processes may share

# The flags of an expression.
PARENTHESISED: Final = 1
LOOSELY_CONSTANT: Final = 2  # folded, but not an integer constant expression of ISO C
OVERFLOWED: Final = 4
WRITTEN_CAST: Final = 8
SUBSCRIPT: Final = 16
SYNTHETIC: Final = 32  # the source does not spell it, so it earns no warning
FOLDING_FLAGS: Final = LOOSELY_CONSTANT | OVERFLOWED  # an operator's result inherits these
CONSTANT_TEST: Final = 64  # `__builtin_constant_p`, whose `?:` may drop any operand
EXCESS_PRECISION: Final = 128  # see excess.py
MUST_TAIL: Final = 8192  # a call
# For warnings: what a constant was folded from.
MEASUREMENT: Final = 256  # `sizeof`
TRUTH_VALUE: Final = 512  # a comparison or a logical operator
CHARACTER: Final = 1024
# For the sanitisers.
IN_BYTES: Final = 2048  # the product that scales an index, or the difference of two pointers
ARRAY_LENGTH: Final = 4096  # a variable length times 1, for the sanitiser to find


# Shared by every list that is usually empty. Such a list is replaced, never changed in place.
NO_EXPRESSIONS: Final[list[Expression]] = []


@final
class Attribute:
    def __init__(self, name: str, position: i64) -> None:
        self.name = name  # without its underscores
        self.position = position
        self.identifier = ""  # the first argument, where that is a bare word
        self.arguments = NO_EXPRESSIONS
        self.is_standard = False  # written [[like this]]

    def number(self, index: i64) -> int:
        argument = self.arguments[index]
        assert isinstance(argument, IntegerConstant)
        return argument.value

    def text(self, index: i64) -> str:
        argument = self.arguments[index]
        assert isinstance(argument, StringLiteral)
        return argument.text()


def find_attribute(attributes: list[Attribute] | None, name: str) -> Attribute | None:
    if attributes is not None:
        for attribute in attributes:
            if attribute.name == name:
                return attribute
    return None


def joined(first: list[Attribute] | None, second: list[Attribute] | None) -> list[Attribute] | None:
    """Lists of attributes are shared, and so never changed in place."""
    if first is None or first is second:
        return second
    return first if second is None else first + second


class Home:
    """Where lowering has put a symbol or a label."""


@final
class WrittenArray:
    """The type that a parameter was declared with, before it became a pointer."""

    def __init__(self, type: ty.Type, is_static: bool, bounds: list[Expression | None]) -> None:
        self.type = type
        self.is_static = is_static
        self.variable_bounds = bounds  # None for `[*]`


@final
class Symbol:
    """An object, function, typedef or enumerator. Redeclarations share one symbol."""

    def __init__(self, kind: i64, name: str, type: ty.Type, position: i64) -> None:
        self.kind = kind
        self.name = name  # empty for an object that the compiler made
        self.type = type
        self.position = position
        self.linkage: i64 = NO_LINKAGE
        self.defined_at: i64 = 0  # the index of a token; positions within macros are in no order
        self.alignment: i64 = 0  # if it was given one
        self.assembler_name = ""  # for a register variable, the register
        self.visibility = ""  # from a pragma
        self.builtin = ""  # its name in the table of builtins
        self.attributes: list[Attribute] | None = None
        self.initialiser: Initialiser | None = None
        self.constant: Expression | None = None  # of an enumerator or a constexpr scalar
        self.aliased_type: ty.Type | None = None  # of a typedef; an enumerator's enum
        self.definition: FunctionDefinition | None = None
        self.owner: FunctionDefinition | None = None  # the function that it is local to
        self.home: Home | None = None
        self.is_static = False  # has static or thread storage duration
        self.is_thread_local = False
        self.is_thread_private = False  # OpenMP has made it thread-local
        self.has_private_copies = False  # which OpenMP made, and which are read in its place
        self.is_register = False
        self.is_constexpr = False
        self.is_defined = False  # if only tentatively
        self.is_inline = False
        self.is_inline_only = False  # its body serves inlining; another unit has the symbol
        self.has_inline_declaration = False  # at file scope, with `inline` and without `extern`
        self.has_other_declaration = False
        self.is_implicit = False
        self.is_signed = False  # a typedef that says `signed`
        self.written_array: WrittenArray | None = None  # of a parameter
        self.is_used = False
        self.is_referenced = False  # used outside sizeof and its kin
        self.is_modified = False
        self.is_address_taken = False
        self.is_length = False  # of a variable-length array, which a debugger will want
        self.is_captured = False  # a nested function uses it
        self.reads: i64 = 0

    def attribute(self, name: str) -> Attribute | None:
        found = find_attribute(self.attributes, name)
        if found is None and self.type.signature is not None:
            return find_attribute(self.type.signature.attributes, name)
        return found

    def has(self, name: str) -> bool:
        return self.attribute(name) is not None


@final
class Guard:
    """A point past which jumps are restricted, or have work to do on the way out.

    A declaration with a cleanup or a variably modified type makes one, and so does a statement
    expression. Each links to the one in force before it.
    """

    def __init__(self, outer: Guard | None, symbol: Symbol | None) -> None:
        self.outer = outer
        self.symbol = symbol
        self.cleanup: Expression | None = None  # the call to make on the way out
        self.keeps_stack = False  # `alloca` was called under it, and that memory must live on
        self.depth: i64 = 1 if outer is None else outer.depth + 1
        self.home: Home | None = None


def common_guard(first: Guard | None, second: Guard | None) -> Guard | None:
    while first is not second:
        if first is None or second is None:
            return None
        if first.depth >= second.depth:
            first = first.outer
        else:
            second = second.outer
    return first


class Expression:
    def __init__(self, type: ty.Type, position: i64) -> None:
        self.type = type
        self.position = position
        self.flags: i64 = 0


@final
@mypyc_attr(free_list_len=1)
class IntegerConstant(Expression):
    """Of an integer or pointer type, and within its range."""

    def __init__(self, type: ty.Type, position: i64, value: int) -> None:
        super().__init__(type, position)
        self.value = value
        # For warnings: the operand of `sizeof`, the operation that was folded, or an enumerator
        # with the type of its enum.
        self.origin: Expression | None = None


def value_of_enumerator(symbol: Symbol) -> int:
    assert isinstance(symbol.constant, IntegerConstant)
    return symbol.constant.value


@final
class FloatConstant(Expression):
    def __init__(self, type: ty.Type, position: i64, bits: int) -> None:
        super().__init__(type, position)
        self.bits = bits


@final
class StringLiteral(Expression):
    def __init__(self, type: ty.Type, position: i64, data: bytes) -> None:
        super().__init__(type, position)
        self.data = data  # as in memory, with the terminator

    def text(self) -> str:
        return self.data[:-1].decode("utf-8", "surrogateescape")


@final
class AddressConstant(Expression):
    """`base + offset - minus`, which constant evaluation makes for the linker to settle."""

    def __init__(self, type: ty.Type, position: i64, base: Expression, offset: int) -> None:
        super().__init__(type, position)
        self.base = base  # a Name, StringLiteral or LabelAddress
        self.offset = offset
        self.minus: LabelAddress | None = None


@final
@mypyc_attr(free_list_len=1)
class Name(Expression):
    def __init__(self, type: ty.Type, position: i64, symbol: Symbol) -> None:
        super().__init__(type, position)
        self.symbol = symbol


@final
class LabelAddress(Expression):
    def __init__(self, type: ty.Type, position: i64, label: Label) -> None:
        super().__init__(type, position)
        self.label = label


@final
class CompoundLiteral(Expression):
    """An unnamed object, which holds the initialiser."""

    def __init__(self, position: i64, symbol: Symbol) -> None:
        super().__init__(symbol.type, position)
        self.symbol = symbol


@final
class Member(Expression):
    def __init__(self, type: ty.Type, position: i64, record: Expression, field: ty.Field) -> None:
        super().__init__(type, position)
        self.record = record
        self.field = field


@final
class Lane(Expression):
    """An element of a vector."""

    def __init__(self, type: ty.Type, position: i64, vector: Expression, index: Expression) -> None:
        super().__init__(type, position)
        self.vector = vector
        self.index = index


@final
class Dereference(Expression):
    def __init__(self, type: ty.Type, position: i64, pointer: Expression) -> None:
        super().__init__(type, position)
        self.pointer = pointer


@final
class AddressOf(Expression):
    """Also the decay of an array or a function."""

    def __init__(self, type: ty.Type, position: i64, operand: Expression) -> None:
        super().__init__(type, position)
        self.operand = operand


@final
class Conversion(Expression):
    """Between vectors, or a vector and an integer, it keeps the bits, as a cast does."""

    def __init__(self, type: ty.Type, position: i64, operand: Expression) -> None:
        super().__init__(type, position)
        self.operand = operand


@final
class Unary(Expression):
    def __init__(self, type: ty.Type, position: i64, operator: i64, operand: Expression) -> None:
        super().__init__(type, position)
        self.operator = operator
        self.operand = operand


@final
class Binary(Expression):
    """The operands have one type, except around a comma, `&&` and `||`, and for a pointer's offset.

    Subtracting pointers gives bytes; a division marked SYNTHETIC then scales them exactly.
    """

    def __init__(
        self, type: ty.Type, position: i64, operator: i64, left: Expression, right: Expression
    ) -> None:
        super().__init__(type, position)
        self.operator = operator
        self.left = left
        self.right = right


@final
class Assignment(Expression):
    def __init__(self, position: i64, target: Expression, value: Expression) -> None:
        super().__init__(target.type.bare, position)
        self.target = target
        self.value = value


@final
class Update(Expression):
    """A compound assignment, increment or decrement, which computes in `working_type`."""

    def __init__(
        self,
        position: i64,
        operator: i64,
        target: Expression,
        operand: Expression,
        working_type: ty.Type,
    ) -> None:
        super().__init__(target.type.bare, position)
        self.operator = operator
        self.target = target
        self.operand = operand
        self.working_type = working_type
        self.is_postfix = False


@final
class Conditional(Expression):
    def __init__(
        self,
        type: ty.Type,
        position: i64,
        condition: Expression,
        then: Expression,
        otherwise: Expression,
    ) -> None:
        super().__init__(type, position)
        self.condition = condition
        self.then = then
        self.otherwise = otherwise


@final
class Call(Expression):
    def __init__(
        self, type: ty.Type, position: i64, callee: Expression, arguments: list[Expression]
    ) -> None:
        super().__init__(type, position)
        self.callee = callee  # a pointer to a function
        self.arguments = arguments
        self.chain: Expression | None = None  # from __builtin_call_with_static_chain

    def function(self) -> Symbol | None:
        """The function called by name, if one is."""
        callee = self.callee
        if isinstance(callee, AddressOf) and isinstance(callee.operand, Name):
            return callee.operand.symbol
        return None

    def attribute(self, name: str) -> Attribute | None:
        symbol = self.function()
        if symbol is not None:
            return symbol.attribute(name)
        return find_attribute(self.callee.type.base.function.attributes, name)


@final
class Intrinsic(Expression):
    """A builtin that is no call, named without its `__builtin_`."""

    def __init__(
        self, type: ty.Type, position: i64, name: str, arguments: list[Expression]
    ) -> None:
        super().__init__(type, position)
        self.name = name
        self.arguments = arguments


@final
class StatementExpression(Expression):
    def __init__(
        self, type: ty.Type, position: i64, body: Compound, value: Expression | None
    ) -> None:
        super().__init__(type, position)
        self.body = body
        self.value = value  # evaluated at the end of the body, inside its scope


@final
class Entry:
    """One value of an initialiser. Without a value, it cancels the earlier ones that it covers."""

    def __init__(
        self, offset: i64, size: i64, field: ty.Field | None, value: Expression | None
    ) -> None:
        self.offset = offset
        self.size = size
        self.field = field  # if it is a bit-field
        self.is_big_endian = False
        self.value = value


def first_bit(entry: Entry) -> int:
    return 8 * int(entry.offset) + (0 if entry.field is None else int(entry.field.bit_offset))


def end_bit(entry: Entry) -> int:
    return first_bit(entry) + (
        8 * int(entry.size) if entry.field is None else int(entry.field.width)
    )


@final
class Initialiser:
    """Entries by rising offset. One may lie inside an earlier one; what none covers is zero."""

    def __init__(self, entries: list[Entry], size: i64) -> None:
        self.entries = entries
        self.size = size  # more than the type's, when a flexible array member has elements
        self.setup: list[Expression] | None = None  # evaluates what several entries share


class Statement:
    def __init__(self, position: i64) -> None:
        self.position = position
        self.has_labels = False  # so that it may be entered in the middle


@final
class Compound(Statement):
    """A block; or, when it declares nothing, just a sequence."""

    def __init__(self, position: i64, statements: list[Statement]) -> None:
        super().__init__(position)
        self.statements = statements
        self.symbols: list[Symbol] = []  # declared in this scope
        self.end_position = position
        self.has_braces = False


@final
class Evaluate(Statement):
    def __init__(self, expression: Expression) -> None:
        super().__init__(expression.position)
        self.expression = expression
        self.is_value = False  # it ends a statement expression


@final
class Declare(Statement):
    def __init__(self, symbol: Symbol, guard: Guard | None) -> None:
        super().__init__(symbol.position)
        self.symbol = symbol
        self.guard = guard  # the one that it makes


@final
class If(Statement):
    """A whole chain of `else if`, so that nothing recurses along it."""

    def __init__(self, position: i64) -> None:
        super().__init__(position)
        self.conditions: list[Expression] = []
        self.branches: list[Statement] = []
        self.otherwise: Statement | None = None


@final
class Label(Statement):
    """A place to jump to: named, a `case`, a `default`, or what `break` and `continue` reach."""

    def __init__(self, position: i64, name: str, guard: Guard | None) -> None:
        super().__init__(position)
        self.name = name
        self.guard = guard
        self.low = 0  # the values of a case
        self.high = 0
        self.owner: FunctionDefinition | None = None
        self.attributes: list[Attribute] | None = None
        self.home: Home | None = None
        self.is_defined = False
        self.is_used = False
        self.is_address_taken = False
        self.is_nonlocal = False  # a nested function jumps to it


@final
class Loop(Statement):
    def __init__(self, position: i64, guard: Guard | None, tests_first: bool) -> None:
        super().__init__(position)
        self.tests_first = tests_first
        self.condition: Expression | None = None
        self.step: Expression | None = None
        self.body: Statement | None = None
        self.next = Label(position, "", guard)
        self.exit = Label(position, "", guard)


@final
class Switch(Statement):
    def __init__(self, position: i64, guard: Guard | None, value: Expression) -> None:
        super().__init__(position)
        self.value = value
        self.cases: list[Label] = []  # by rising value
        self.default: Label | None = None
        self.body: Statement | None = None
        self.exit = Label(position, "", guard)


@final
class Goto(Statement):
    """Also `break` and `continue`."""

    def __init__(self, position: i64, label: Label, guard: Guard | None) -> None:
        super().__init__(position)
        self.label = label
        self.guard = guard


@final
class ComputedGoto(Statement):
    def __init__(self, position: i64, address: Expression) -> None:
        super().__init__(position)
        self.address = address


@final
class Return(Statement):
    def __init__(self, position: i64, value: Expression | None) -> None:
        super().__init__(position)
        self.value = value


@final
class FallThrough(Statement):
    """The attribute of that name."""


@final
class AsmArgument:
    def __init__(self, name: str, constraint: str, value: Expression) -> None:
        self.name = name
        self.constraint = constraint
        self.value = value


@final
class Asm(Statement):
    def __init__(self, position: i64, template: str) -> None:
        super().__init__(position)
        self.template = template
        self.defined_at: i64 = 0  # at file scope, as for a Symbol
        self.outputs: list[AsmArgument] = []
        self.inputs: list[AsmArgument] = []
        self.clobbers: list[str] = []
        self.labels: list[Label] = []
        self.is_basic = True  # has no colon, so that `%` is itself
        self.is_volatile = False
        self.is_inline = False


@final
class FunctionDefinition:
    def __init__(self, symbol: Symbol, outer: FunctionDefinition | None) -> None:
        self.symbol = symbol
        self.outer = outer  # of a nested function
        self.parameters: list[Symbol] = []
        self.passed_types: list[ty.Type] = []  # without a prototype, these are promoted
        self.body = Compound(symbol.position, [])
        self.labels: list[Label] = []  # the named ones
        self.gotos: list[Goto] = []
        self.captured: list[Symbol] = []  # its variables that nested functions use
        self.sizes: list[Symbol] = []  # the variables that hold its types' sizes
        self.nested: list[FunctionDefinition] = []
        self.measures_members = False  # by __builtin_object_size, or an inline callee does
        self.measures_at_run_time = False  # likewise, by __builtin_dynamic_object_size
        self.name_object: Symbol | None = None  # __func__
        self.calls_setjmp = False  # or anything else that returns twice
        self.static_use: Name | None = None  # the first use of a name with internal linkage
        self.has_computed_goto = False
        self.needs_chain = False  # it is passed the frame of the function around it
        self.outlined: i64 = 0  # PARALLEL_REGION or TASK, if it is one: see openmp/regions.py
        self.is_finished = False
        self.home: Home | None = None

    def reach(self, owner: FunctionDefinition) -> None:
        """Note that this nested function needs the frame of `owner`."""
        function: FunctionDefinition | None = self
        while function is not None and function is not owner:
            function.needs_chain = True
            function = function.outer

    def discard(self) -> None:
        self.body = Compound(0, [])
        self.parameters = self.captured = self.sizes = []
        self.labels, self.gotos, self.nested = [], [], []
        self.name_object = None


@final
class TranslationUnit:
    def __init__(self, types: basic_types.Types, language: Language) -> None:
        self.types = types
        self.language = language
        self.symbols: list[Symbol] = []  # with linkage or static storage, as first declared
        self.linked: dict[str, Symbol] = {}
        self.assembly: list[Asm] = []
        self.typedefs: list[Symbol] = []  # at file scope
        self.first_parameters: dict[str, list[Symbol]] = {}  # by function, when linting

    def discard(self) -> None:
        """Break most of the cycles. The collector would take several times as long over them."""
        types: list[ty.Type] = []
        for symbol in self.symbols + self.typedefs:
            types.append(symbol.type)
            if symbol.aliased_type is not None:
                types.append(symbol.aliased_type)
            if symbol.definition is not None:
                symbol.definition.discard()
            symbol.definition, symbol.initialiser = None, None
        ty.discard(types)
