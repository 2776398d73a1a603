"""The IR as a pass of your own sees it. What is public here stays so from release to release."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ourocc.analysis.cache import require
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import POSITION_MASK
from ourocc.ir import analyses, cfg, ops, symbols, values
from ourocc.ir.addresses import leaf_behind
from ourocc.ir.calls import callee_of
from ourocc.ir.details import CallSite
from ourocc.ir.text.printer import format_function, lines_of
from ourocc.ir.types import VOID
from ourocc.opt.user_passes import functions_of_source

if TYPE_CHECKING:
    from ourocc.library.editing import Cursor

_PROMISES = symbols.READS_NOTHING | symbols.WRITES_NOTHING | symbols.RETURNS_FRESH_MEMORY


@dataclass(frozen=True)
class Location:
    """A place in the source. What a macro made is where the macro was used."""

    path: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class _Placed:
    _diagnostics: Diagnostics
    _position: int

    @property
    def location(self) -> Location | None:
        """Where it is in the source; None for what the compiler made up."""
        position = self._position & POSITION_MASK
        place = self._diagnostics.sources.locate(position) if position else None
        return None if place is None else Location(place.path, place.line, place.column)

    def warn(self, message: str) -> None:
        """Give a warning here. `-w` and `-Werror` apply, and system headers get none."""
        self._diagnostics.warn("", self._position, message)

    def error(self, message: str) -> None:
        """Give an error here. The compile fails once the pass has ended."""
        self._diagnostics.error(self._position & POSITION_MASK, message)


class Module:
    """One source file, after preprocessing."""

    def __init__(self, module: symbols.Module, diagnostics: Diagnostics) -> None:
        self._module, self._diagnostics = module, diagnostics

    @property
    def path(self) -> str:
        """That of the source file."""
        return self._module.path

    @property
    def functions(self) -> list[Function]:
        """Those that have a body here. A static function that nothing uses has none."""
        return [Function(each, self._diagnostics) for each in functions_of_source(self._module)]

    def __str__(self) -> str:
        return "\n".join(map(str, self.functions))

    def __repr__(self) -> str:
        return f"<Module {self.path}>"


class Function(_Placed):
    """A function with a body. Printing it shows its IR."""

    def __init__(self, function: values.Function, diagnostics: Diagnostics) -> None:
        self._function, self._diagnostics = function, diagnostics
        self._position = function.symbol.position

    @property
    def name(self) -> str:
        """As the object file has it."""
        return self._function.symbol.name

    @property
    def module(self) -> Module:
        """The one that it is in."""
        return Module(self._function.module, self._diagnostics)

    @property
    def is_static(self) -> bool:
        """Whether only this module can name it."""
        return self._function.symbol.linkage == symbols.LOCAL

    @property
    def parameters(self) -> list[Value]:
        """A struct or a union is given by its address."""
        return [Value(each, self) for each in self._function.parameters]

    @property
    def blocks(self) -> list[Block]:
        """The entry comes first, and each block before those that it dominates."""
        return [Block(each, self) for each in self._analysed(analyses.ORDER).blocks]

    @property
    def loops(self) -> list[Loop]:
        """Inner ones come first."""
        return [Loop(each, self) for each in self._analysed(analyses.GRAPH).loops]

    def instructions(self, *operations: str) -> list[Value]:
        """All of them, or those with one of these operations. The list is safe to edit from."""
        for name in operations:
            if name not in ops.NAMES:
                raise ValueError(f"the IR has no operation '{name}'")
        found = [each for block in self.blocks for each in block.instructions]
        return [each for each in found if not operations or each.operation in operations]

    def calls(self, *names: str) -> list[Value]:
        """All of its calls, or those of these functions."""
        return [each for each in self.instructions("call") if not names or each.callee in names]

    def at_entry(self) -> Cursor:
        """A place for code that runs first."""
        entry = self._function.entry
        return Value(entry.body[0] if entry.body else entry.terminator, self).before()

    def _analysed(self, wanted: int) -> values.Function:
        if wanted & ~self._function.known:
            cfg.apply_replacements(self._function)
            require(self._function, wanted)
        return self._function

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and other._function is self._function

    def __hash__(self) -> int:
        return hash(self._function)

    def __str__(self) -> str:
        cfg.apply_replacements(self._function)
        return format_function(self._function)

    def __repr__(self) -> str:
        return f"<Function {self.name}>"


@dataclass(frozen=True, repr=False)
class Block:
    """Instructions that run one after another, the last of which says where to go next."""

    _block: values.Block
    function: Function

    @property
    def name(self) -> str:
        """As the function prints it, such as `b2`."""
        return f"b{self.function._function.blocks.index(self._block)}"

    @property
    def instructions(self) -> list[Value]:
        """Its phis, its body and its terminator."""
        block = self._block
        every = [*block.phis, *block.body, block.terminator]
        return [Value(each, self.function) for each in every if each.replacement is None]

    @property
    def terminator(self) -> Value:
        """Its last instruction: a `jump`, `branch`, `switch`, `return` or the like."""
        return Value(self._block.terminator, self.function)

    @property
    def predecessors(self) -> list[Block]:
        """The blocks that lead here, in the order of each phi's operands."""
        return [Block(each, self.function) for each in self._block.predecessors]

    @property
    def successors(self) -> list[Block]:
        """A `branch` goes to the first if its operand is not zero, and else to the second."""
        return [Block(each, self.function) for each in self._block.successors]

    @property
    def dominator(self) -> Block | None:
        """The nearest block that every path to this one passes; None for the entry."""
        self.function._analysed(analyses.ORDER | analyses.DOMINATORS)
        above = self._block.dominator
        return None if above is None else Block(above, self.function)

    def dominates(self, other: Block) -> bool:
        """Whether every path to `other` passes this one, or it is this one."""
        self.function._analysed(analyses.ORDER | analyses.DOMINATORS)
        return self._block.dominates(other._block)

    @property
    def loop(self) -> Loop | None:
        """The innermost that it is in."""
        self.function._analysed(analyses.GRAPH)
        return None if self._block.loop is None else Loop(self._block.loop, self.function)

    def always_go_to(self, successor: Block) -> None:
        """End it with a jump to one of its successors. What is then unreachable goes."""
        if successor not in self.successors or self._block.terminator.has(ops.FIXED_EDGES):
            raise ValueError(f"{self.name} cannot be made to go to {successor.name}")
        cfg.keep_only_successor(self.function._function, self._block, successor._block)
        self.function._function.known = 0

    def __str__(self) -> str:
        return "\n".join([self.name + ":", *[f"  {each}" for each in self.instructions]])

    def __repr__(self) -> str:
        return f"<Block {self.name} of {self.function.name}>"


class Loop:
    """A cycle of blocks with one way in."""

    def __init__(self, loop: values.Loop, function: Function) -> None:
        self.header = Block(loop.header, function)
        """The block that each trip begins with."""
        self.depth: int = loop.depth
        """1 for an outermost loop."""
        self._loop = loop

    @property
    def blocks(self) -> list[Block]:
        """With those of the loops inside it."""
        return [Block(each, self.header.function) for each in self._loop.blocks]

    @property
    def parent(self) -> Loop | None:
        """The loop around it."""
        return self._loop.parent and Loop(self._loop.parent, self.header.function)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loop) and other.header == self.header

    def __hash__(self) -> int:
        return hash(self.header)

    def __repr__(self) -> str:
        return f"<Loop at {self.header.name}, of depth {self.depth}>"


class Value(_Placed):
    """An instruction, which stands for its result; or a parameter, a constant or an address."""

    def __init__(self, value: values.Value, function: Function) -> None:
        self._value, self.function = values.resolve(value), function
        self._diagnostics, self._position = function._diagnostics, self._value.position

    @property
    def operation(self) -> str:
        """Its name in docs/ir.md, such as `add`, `load`, `call` or `const`."""
        return ops.NAMES[self._value.op]

    @property
    def type(self) -> str:
        """Such as `i32`, `f64` or `void`. A pointer is an integer of its size."""
        return self._value.type.name

    @property
    def operands(self) -> list[Value]:
        """A call's first is what it calls."""
        return [Value(each, self.function) for each in self._value.args]

    @property
    def name(self) -> str | None:
        """That of a parameter, or of the variable or function whose address it is."""
        value, names = self._value, self.function._function.parameter_names
        if value.op == ops.PARAM:
            return names[value.number] if value.number < len(names) else None
        if value.op == ops.GLOBAL:
            return value.symbol.name
        return (value.slot.name or None) if value.op == ops.SLOT else None

    @property
    def integer(self) -> int | None:
        """Of an integer constant, as signed."""
        value = self._value
        return value.number if value.op == ops.CONST and value.type.is_integer else None

    @property
    def text(self) -> bytes | None:
        """Of the address of a string literal: its bytes, less a final zero."""
        leaf = leaf_behind(self._value)
        symbol = leaf.symbol if leaf.op == ops.GLOBAL else None
        if symbol is None or symbol.data is None or not symbol.has(symbols.STRING_LITERAL):
            return None
        return b"".join(chunk.content for chunk in symbol.data.chunks).removesuffix(b"\0")

    @property
    def callee(self) -> str | None:
        """Of a call: the function's name, or None if it is through a pointer."""
        symbol = callee_of(self._value) if self._value.op == ops.CALL else None
        return None if symbol is None else symbol.name

    @property
    def arguments(self) -> list[Value]:
        """Of a call. A struct or a union is given by its address."""
        if self._value.op != ops.CALL:
            return []
        return self.operands[2 if self._value.site.signature.result.is_aggregate else 1 :]

    @property
    def block(self) -> Block | None:
        """None for a constant or an address."""
        return self._value.block and Block(self._value.block, self.function)

    def users(self) -> Iterator[Value]:
        """The instructions that have it as an operand."""
        return (each for each in self.function.instructions() if self in each.operands)

    def before(self) -> Cursor:
        """A place for new code."""
        from ourocc.library.editing import Cursor

        return Cursor(self, False)

    def after(self) -> Cursor:
        """A place for new code, which may use this one's result."""
        from ourocc.library.editing import Cursor

        return Cursor(self, True)

    def set_operand(self, index: int, operand: Value | int | float) -> None:
        """Operand 0 of a `branch` is its condition, and that of a `call` is what it calls."""
        value, operands = self._value, list(self._value.args)
        operands[index] = self._like(self.operands[index], operand)
        if value.op == ops.CALL and operands[0] is not value.args[0]:
            # What the old callee's declaration promised need not hold of the new one.
            old = value.site
            value.detail = site = CallSite(old.signature, old.scope, old.traits & ~_PROMISES)
            site.forwards_variadic, site.writes_result = old.forwards_variadic, old.writes_result
        value.args = operands

    def replace_with(self, other: Value | int | float) -> None:
        """Remove the instruction, and have its users use `other`, which must come before it."""
        replacement = self._like(self, other)
        if replacement is self._value:
            return
        self._take_out()
        self._value.replacement = replacement

    def remove(self) -> None:
        """Remove an instruction whose result is not used."""
        if self._value.type is not VOID and any(self.users()):
            raise ValueError(f"'{self}' is in use; give it a replacement")
        self._take_out()

    def _take_out(self) -> None:
        value, block = self._value, self._value.block
        if block is None or value not in [*block.phis, *block.body]:
            raise ValueError(f"'{self}' cannot be removed")
        block.phis = [each for each in block.phis if each is not value]
        block.body = [each for each in block.body if each is not value]

    def _like(self, model: Value, item: Value | int | float) -> values.Value:
        from ourocc.library.editing import value_of

        value = value_of(self.function, item, model._value.type)
        if value.type is not model._value.type:
            raise TypeError(f"expected a value of type {model.type}, not {value.type.name}")
        return value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and other._value is self._value

    def __hash__(self) -> int:
        return hash(self._value)

    def __str__(self) -> str:
        if self._value.has(ops.LEAF | ops.ON_ENTRY):
            known = self.integer if self.integer is not None else self.name or self.operation
            return f"{known}:{self.type}"
        cfg.apply_replacements(self.function._function)
        lines = lines_of(self.function._function)
        return next((text.strip() for text, value in lines if value is self._value), "(removed)")

    def __repr__(self) -> str:
        return f"<Value {self}>"
