"""Named things: functions and data, and the module that holds them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.base.function_options import FunctionOptions
from ourocc.base.language import Language
from ourocc.base.settings import Settings
from ourocc.ir.types import Type
from ourocc.ir.values import Leaves

if TYPE_CHECKING:
    from ourocc.ir.debug import SourceUnit
    from ourocc.ir.source_marks import SourceMarks
    from ourocc.ir.values import Function, Value

# Linkage.
LOCAL: Final = 0
EXTERNAL: Final = 1
WEAK: Final = 2

# Traits of functions.
NO_RETURN: Final = 1 << 0
RETURNS_TWICE: Final = 1 << 1
READS_NOTHING: Final = 1 << 2  # attribute const
WRITES_NOTHING: Final = 1 << 3  # attribute pure
COLD: Final = 1 << 4
RETURNS_FRESH_MEMORY: Final = 1 << 5  # attribute malloc
DECLARED_INLINE: Final = 1 << 6
ALWAYS_INLINE: Final = 1 << 7
NEVER_INLINE: Final = 1 << 8
OPAQUE: Final = 1 << 9  # attribute noipa: callers learn nothing from the body
FLATTEN: Final = 1 << 10
INLINE_ONLY: Final = 1 << 11  # the body is for inlining; the real definition is elsewhere
LIBRARY: Final = 1 << 12  # it does what the C library's function of this name does
NAKED: Final = 1 << 13
INDIRECT_FUNCTION: Final = 1 << 14  # attribute ifunc: `alias_of` is the resolver
# Traits of data.
READ_ONLY: Final = 1 << 15
THREAD_LOCAL: Final = 1 << 16
COMMON: Final = 1 << 17
STRING_LITERAL: Final = 1 << 18  # its address is not significant, so it may be merged
CODE_LABEL: Final = 1 << 19  # the address of a block: &&label
# Traits of either.
USED: Final = 1 << 20  # keep it even if nothing refers to it
WEAK_REFERENCE: Final = 1 << 21  # attribute weakref: `alias_of` is what it stands for
RETAINED: Final = 1 << 22  # attribute retain
# More traits of functions, which the code generator acts on.
HOT: Final = 1 << 23
NO_PLT: Final = 1 << 24  # calls go through the offset table
UNTRACKED: Final = 1 << 25  # attribute nocf_check: no mark awaits an indirect call
RETURNS_BY_JUMP: Final = 1 << 26  # attribute indirect_return
UNCOUNTED: Final = 1 << 27  # attribute no_profile_instrument_function
CAUGHT: Final = 1 << 28  # of a call site: see ops.CATCH
ADDRESS_TAKEN: Final = 1 << 29  # mentioned other than as a callee, as of `callees_first`
MAY_BE_NULL: Final = 1 << 30  # address 0 is an address like any other
MUST_TAIL: Final = 1 << 31  # of a call site: it must become a jump
HAS_MUST_TAIL: Final = 1 << 32  # of a function with such a call
# For the sanitisers.
UNSANITISED: Final = 1 << 34  # data that gets no red zone, or the function that starts a library
ONLY_REPORTS: Final = 1 << 35  # of a call site: it writes nothing that the program reads
MARKS_LIFETIME: Final = 1 << 36  # of a call site: see lifetimes.py
# Traits of what link-time optimisation leaves where it is.
ELSEWHERE: Final = 1 << 40  # another object of the link defines it; `data` is only to be read
SHARES_ADDRESS: Final = 1 << 41  # another name may lead to its bytes

RESULT: Final = -1  # in place of a parameter's index


@final
class Symbol:
    def __init__(self, name: str, is_function: bool, linkage: i64, position: i64) -> None:
        self.name = name  # as the object file spells it; `.L` names stay out of it
        self.is_function = is_function
        self.linkage = linkage
        self.position = position
        self.traits: i64 = 0
        self.visibility = "default"
        self.section = ""
        self.tls_model = ""
        self.size = 0  # of data; 0 if unknown
        self.padding = 0  # ASan's red zone after it, which only writing it out sees
        self.alignment: i64 = 1
        self.options: FunctionOptions | None = None  # of a definition, if not the module's
        # From attributes: for a pointer parameter or the RESULT, the parameters whose product,
        # times a number, is the size of what it points to.
        self.object_sizes: dict[int, tuple[list[int], int]] | None = None
        # From a profile, for a function with a body.
        self.entry_count = -1  # how often it was called; -1 if that was not measured
        self.hot_count = 0  # the runs that make a block hot, in the program that it was part of
        self.profile_id = 0  # what `CallSite.targets` knows it by, in any module
        # At most one of these three; none if it is only declared.
        self.function: Function | None = None
        self.data: Data | None = None
        self.alias_of: Symbol | None = None
        self.address: Value | None = None  # its GLOBAL leaf
        self.reference_count: i64 = 0  # as of `callees_first`; the inliner keeps it up

    def has(self, traits: i64) -> bool:
        return self.traits & traits != 0

    def may_be_called_indirectly(self) -> bool:
        return self.linkage != LOCAL or self.has(USED | ADDRESS_TAKEN)

    def may_be_another(self) -> bool:
        return self.alias_of is not None or self.has(SHARES_ADDRESS)

    def is_defined(self) -> bool:
        if self.has(INLINE_ONLY | WEAK_REFERENCE):
            return False
        if self.has(ELSEWHERE):
            return True
        return self.function is not None or self.data is not None or self.alias_of is not None


@final
class Chunk:
    """Part of an initialiser: `content`, or `size` bytes holding symbol + addend - minus."""

    def __init__(self, offset: int, content: bytes) -> None:
        self.offset = offset
        self.content = content
        self.size = len(content)
        self.symbol: Symbol | None = None
        self.addend = 0
        self.minus: Symbol | None = None


def address_chunk(offset: int, size: int, symbol: Symbol, addend: int) -> Chunk:
    chunk = Chunk(offset, b"")
    chunk.size = size
    chunk.symbol = symbol
    chunk.addend = addend
    return chunk


@final
class Data:
    def __init__(self, chunks: list[Chunk]) -> None:
        self.chunks = chunks  # in order and apart; the gaps are zero


@final
class Module:
    def __init__(self, pointer: Type) -> None:
        self.options = FunctionOptions(Language(), Settings())  # the command line's
        self.pointer = pointer
        self.leaves = Leaves(pointer)
        self.has_c_library = True  # so that calls to `memset` and its kin may be made up
        self.has_c99_library = True  # likewise `floorf`, which C89 leaves to the program
        self.path = ""  # of the source file
        self.source: SourceUnit | None = None  # only with -g
        self.source_marks: dict[Symbol, SourceMarks] = {}  # only with -ftest-coverage
        self.symbols: dict[str, Symbol] = {}  # output follows this order
        self.assembly: list[tuple[str, i64]] = []  # file-scope `asm`, with its position
        # What must be written in this order: definitions, and `asm` by its index in `assembly`.
        self.sequence: list[Symbol | int] = []
        self.constructors: list[tuple[int, Symbol]] = []  # with priority; 65535 is the default
        self.destructors: list[tuple[int, Symbol]] = []
        self.reserved_registers: list[str] = []  # global register variables
        # With -flto a link may drop any definition, or replace any function by one that means the
        # same. So code may assume no more of a callee than its IR and the ABI say.
        self.is_patchable = False

    def options_of(self, function: Symbol) -> FunctionOptions:
        return function.options or self.options

    def declare(self, name: str, is_function: bool, linkage: i64, position: i64 = 0) -> Symbol:
        """The symbol with this name, made if it is new."""
        symbol = self.symbols.get(name)
        if symbol is None:
            symbol = self.symbols[name] = Symbol(name, is_function, linkage, position)
        return symbol

    def anonymous(self, traits: i64) -> Symbol:
        """A fresh local symbol, for a literal or a label."""
        number = len(self.symbols)
        while f".LC{number}" in self.symbols:  # only if the module was read from text
            number += len(self.symbols)
        symbol = self.declare(f".LC{number}", False, LOCAL)
        symbol.traits = traits
        return symbol

    def functions(self) -> list[Function]:
        return [s.function for s in self.symbols.values() if s.function is not None]
