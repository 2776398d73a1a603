"""One run of a module: its memory, its symbols' addresses and its output."""

from __future__ import annotations

from ourocc.ir import symbols
from ourocc.ir.linkage import may_be_null
from ourocc.ir.symbols import Module, Symbol
from ourolab.interpreter.memory import Memory, Object
from ourolab.interpreter.outcomes import Unsupported
from ourolab.interpreter.variables import Variables


class Program:
    def __init__(self, module: Module, steps: int) -> None:
        self.module = module
        self.memory = Memory(module.pointer)
        self.steps = steps  # how many more instructions may run
        self.depth = 0  # of calls
        self.errno = self.memory.holding("errno", bytes(4), 4)
        self.output = bytearray()
        self.objects: dict[Symbol, Object] = {}
        self.code: dict[int, Symbol] = {}  # functions and labels, by address
        self.entered: set[str] = set()  # the functions that have run
        self.variables: Variables | None = None  # if set, debug values are checked

    def address_of(self, symbol: Symbol) -> int:
        found = self.object_of(symbol)
        return 0 if found is None else found.start

    def object_of(self, symbol: Symbol) -> Object | None:
        """It is made when first asked for. None for a weak symbol that is absent."""
        if symbol in self.objects:
            return self.objects[symbol]
        if symbol.has(symbols.INDIRECT_FUNCTION):
            raise Unsupported("an indirect function")
        if symbol.alias_of is not None:
            return self.object_of(symbol.alias_of)
        if may_be_null(symbol):
            return None
        is_code = symbol.is_function or symbol.has(symbols.CODE_LABEL)
        if symbol.data is None and not is_code:
            raise Unsupported(f"the variable '{symbol.name}'")
        content = bytes(0 if is_code else symbol.size)
        made = self.memory.holding(f"'{symbol.name}'", content, symbol.alignment)
        self.objects[symbol] = made
        if is_code:
            self.code[made.start] = symbol
        for chunk in symbol.data.chunks if symbol.data is not None else []:
            content = chunk.content
            if chunk.symbol is not None:
                address = self.address_of(chunk.symbol) + chunk.addend
                address -= 0 if chunk.minus is None else self.address_of(chunk.minus)
                content = (address % (1 << 8 * chunk.size)).to_bytes(chunk.size, "little")
            self.memory.write(made.start + chunk.offset, content)
        made.is_constant = symbol.has(symbols.READ_ONLY | symbols.STRING_LITERAL)
        return made
