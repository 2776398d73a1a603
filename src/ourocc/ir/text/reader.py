"""Reads a module. Symbols and shared things are made first, so that any line may mention them."""

from typing import Final, cast, final

from ourocc.base.diagnostics import CompileError
from ourocc.base.function_options import FunctionOptions
from ourocc.base.source import SourceFile, Sources
from ourocc.ir.symbols import Chunk, Data, Module, Symbol, address_chunk
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.field_reader import FieldReader, symbol_name, type_named
from ourocc.ir.text.function_reader import FunctionReader
from ourocc.ir.text.positions import PLACE, make_positions
from ourocc.ir.text.scanner import END, Line, scan
from ourocc.ir.types import Type
from ourocc.ir.values import Function

_LINKAGES: Final = {name: linkage for linkage, name in enumerate(words.LINKAGES)}


def read_module(
    file: SourceFile, sources: Sources, triple: str, pointer: Type, options: FunctionOptions
) -> Module:
    """Raises a CompileError at the first fault. Without a `module` line, any target will do."""
    module = Module(pointer)
    module.options, module.path = options, file.path
    _Reader(module, triple).read(scan(file), sources)
    return module


@final
class _Reader:
    def __init__(self, module: Module, triple: str) -> None:
        self.module = module
        self.triple = triple
        self.fields = FieldReader(module)
        self.paths: list[str] = []
        self.shared: list[Line] = []
        self.symbols: list[tuple[Symbol, Line]] = []
        self.bodies: dict[Symbol, list[Line]] = {}

    def read(self, lines: list[Line], sources: Sources) -> None:
        heading = lines.pop(0) if lines and lines[0].accept("module") else None
        self.sort_lines(lines)
        places = places_in(lines if heading is None else [heading, *lines])
        self.fields.positions = make_positions(self.paths, places, sources)
        self.fields.define_all(self.shared)
        self.fields.refuse_cycles(self.shared)
        if heading is not None:
            self.read_heading(heading)
        self.fields.is_debugged = self.module.source is not None
        for symbol, line in self.symbols:
            self.read_symbol(symbol, line)

    def sort_lines(self, lines: list[Line]) -> None:
        body: list[Line] | None = None
        for line in lines:
            if body is not None and line.words != ["}"]:
                body.append(line)
            elif body is not None:
                body = None
            elif line.peek().startswith("!"):
                self.fields.announce(line)
                self.shared.append(line)
            elif line.accept("file"):
                line.expect(str(len(self.paths) + 1))
                self.paths.append(line.text(line.take()))
                line.expect(END)
            else:
                symbol = self.declare(line)
                if line.words[0] == "function":
                    body = self.bodies[symbol] = []
        if body is not None:
            raise CompileError(self.symbols[-1][1].position, "the function has no closing '}'")

    def declare(self, line: Line) -> Symbol:
        symbol = begin_symbol(line)
        if self.module.symbols.setdefault(symbol.name, symbol) is not symbol:
            line.fail(f"'@{symbol.name}' is declared twice")
        self.symbols.append((symbol, line))
        return symbol

    def read_heading(self, line: Line) -> None:
        module = self.module
        module.path = line.text(line.take())
        if not line.accept(self.triple):
            line.fail(f"the module is for '{line.peek()}', but the target is '{self.triple}'")
        self.fields.fill(line, module, words.MODULE)
        if line.accept("sequence"):
            line.expect("=")
            for item in cast(list[object], self.fields.value(line, [words.ANY])):
                is_index = isinstance(item, int) and 0 <= item < len(module.assembly)
                if not is_index and not isinstance(item, Symbol):
                    line.fail("a sequence holds symbols, and the indices of assembly")
                module.sequence.append(cast(Symbol | int, item))
        line.expect(END)

    def read_symbol(self, symbol: Symbol, line: Line) -> None:
        symbol.position = 0 if self.fields.is_debugged else line.position
        if symbol in self.bodies:
            read_function(symbol, line, self.bodies[symbol], self.fields).verify(line)
        else:
            self.fields.fill(line, symbol, words.SYMBOLS)
            read_data(symbol, line, self.fields)


def begin_symbol(line: Line) -> Symbol:
    """As far as its name."""
    word = line.take()
    if word not in ("function", "declare", "data"):
        line.refuse("'function', 'declare' or 'data'", word)
    linkage = line.choice(line.take(), _LINKAGES, "a linkage")
    traits = 0
    while line.peek() in words.TRAIT_BITS:
        traits |= words.TRAIT_BITS[line.take()]
    symbol = Symbol(symbol_name(line, line.take()), word != "data", linkage, 0)
    symbol.traits = traits
    return symbol


def read_function(
    symbol: Symbol, heading: Line, body: list[Line], fields: FieldReader
) -> FunctionReader:
    """From just after its name."""
    reader = FunctionReader(Function(fields.module, symbol, fields.signature(heading)), fields)
    fields.fill(heading, symbol, words.SYMBOLS)
    heading.expect("{")
    heading.expect(END)
    reader.read(heading, body)
    return reader


def read_data(symbol: Symbol, line: Line, fields: FieldReader) -> None:
    """What follows a declaration's fields."""
    if line.peek() == "[" and not symbol.is_function:
        chunks = [_read_chunk(line, fields) for _ in line.items("[", "]")]
        symbol.data = Data(chunks)
        starts = [chunk.offset for chunk in chunks[1:]] + [symbol.size]
        if any([c.offset + c.size > limit for c, limit in zip(chunks, starts, strict=False)]):
            line.fail("the parts of the data overlap, or pass its size")
    line.expect(END)


def _read_chunk(line: Line, fields: FieldReader) -> Chunk:
    start, _, content = line.take().partition(":")
    offset = line.size(start)
    if not content.startswith("i"):
        try:
            return Chunk(offset, bytes.fromhex(content))
        except ValueError:
            line.refuse("bytes in hexadecimal", content)
    size, symbol = type_named(line, content).size, fields.symbol(line, line.take())
    chunk = address_chunk(offset, size, symbol, line.number(line.take()) if line.accept("+") else 0)
    if line.accept("-"):
        chunk.minus = fields.symbol(line, line.take())
    return chunk


def places_in(lines: list[Line]) -> set[str]:
    marked = {word for line in lines for word in line.words if word.count(":") == 2}
    spellings = {word.partition("/")[0] for word in marked}
    return {spelling for spelling in spellings if PLACE.fullmatch(spelling)}
