"""A module's text as numbered records, so that a few functions can be read without the rest.

A record is a function, a declaration or a shared thing, each as ir-text.md has it. A type's
debugging entry has only its offset in the compiled object, where the debugger will find the rest.
"""

import re
from typing import Final, final

from mypy_extensions import i64

from ourocc.base.function_options import FunctionOptions
from ourocc.base.source import NO_POSITION, Sources
from ourocc.ir.debug import Entry
from ourocc.ir.symbols import Module, Symbol
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.field_printer import FieldPrinter
from ourocc.ir.text.field_reader import FieldReader
from ourocc.ir.text.positions import PositionWriter, make_positions
from ourocc.ir.text.printer import FunctionPrinter, declaration
from ourocc.ir.text.reader import begin_symbol, places_in, read_data, read_function
from ourocc.ir.text.scanner import Line, words_of
from ourocc.ir.values import Function

SEPARATOR: Final = "\1"  # no record holds it, since text is written escaped

# Within quoted text, a match only has more read than is needed.
_SHARED: Final = re.compile(r"!(\d{1,9})")
# This cannot match there, as no quoted text begins or ends a line.
_DEBUGGING: Final = re.compile(r"(?m)^  (?:holds|bind|activation) .*| at=[\w:/]+(?=(?: \{)?$)")


@final
class RecordWriter:
    def __init__(self, module: Module, sources: Sources) -> None:
        self.module = module
        self.positions = None if module.source is None else PositionWriter(sources)
        self.fields = FieldPrinter(self.positions)
        self.bare_fields = FieldPrinter(None)
        self.records: list[str] = []
        self.first_shared: i64 = 0  # the record of `!0`
        self.paths: list[str] = []
        self.types: dict[int, Entry] = {}  # by their numbers as shared things

    def add(self, record: str) -> int:
        self.records.append(record)
        return len(self.records) - 1

    def add_function(self, function: Function) -> int:
        lines = FunctionPrinter(function, self.fields).lines()
        return self.add("\n".join([line for line, _ in lines]))

    def add_declaration(self, symbol: Symbol, with_data: bool) -> int:
        return self.add(declaration(symbol, self.bare_fields, with_data))

    def add_shared(self) -> None:
        """After the last of those, and before the code generator adds to the entries."""
        source, shared = self.module.source, self.fields.shared
        types = set([] if source is None else source.entry.children)
        self.first_shared = len(self.records)
        while len(self.records) < self.first_shared + len(shared):
            number = len(self.records) - self.first_shared
            thing = shared[number][1]
            if isinstance(thing, Entry) and thing in types:
                self.types[number] = thing
                self.add("")
            else:
                self.add(self.fields.definition(number))
        if self.positions is not None and self.records:
            self.paths, text = self.positions.finish(SEPARATOR.join(self.records))
            self.records = text.split(SEPARATOR)

    def finish(self) -> list[str]:
        """Once the object is laid out."""
        for number, entry in self.types.items():
            self.records[self.first_shared + number] = f"!{number} = entry offset={entry.offset}"
        return self.records


class Origin:
    """The module that records came from, as the one that they are read into sees it."""

    def __init__(self, options: FunctionOptions, paths: list[str]) -> None:
        self.options = options
        self.paths = paths

    def record(self, number: int) -> str:
        raise NotImplementedError

    def shared(self, number: int) -> str:
        """Nothing, if there is none of that number."""
        raise NotImplementedError

    def symbol(self, name: str) -> Symbol:
        raise NotImplementedError


@final
class RecordReader:
    """It raises a CompileError for a record that it cannot read, but does not verify them."""

    def __init__(self, module: Module, origin: Origin) -> None:
        self.origin = origin
        self.fields = FieldReader(module)
        self.fields.options, self.fields.find_symbol = origin.options, origin.symbol

    def functions(self, numbers: list[int], sources: Sources | None) -> list[Function]:
        """Call this once. Without `sources`, any debugging information is left out.

        Their symbols get their fields, but neither linkage nor traits.
        """
        origin, fields = self.origin, self.fields
        texts = [origin.record(number) for number in numbers]
        if sources is None and origin.paths:
            texts = [_DEBUGGING.sub("", text) for text in texts]
        shared = [Line(words_of(text), NO_POSITION) for text in self.shared_by(texts)]
        bodies = [
            [Line(words_of(line), NO_POSITION) for line in text.split("\n") if line]
            for text in texts
        ]
        if sources is not None:
            places = places_in(shared + [line for lines in bodies for line in lines])
            fields.positions = make_positions(origin.paths, places, sources)
            fields.is_debugged = True
        for line in shared:
            fields.announce(line)
        fields.define_all(shared)
        return [self.function(lines) for lines in bodies]

    def shared_by(self, texts: list[str]) -> list[str]:
        found: dict[str, str] = {}
        while texts:
            numbers: list[str] = _SHARED.findall("\n".join(texts))
            texts = []
            for number in numbers:
                if number not in found:
                    found[number] = self.origin.shared(int(number))
                    texts.append(found[number])
        return [text for text in dict.fromkeys(found.values()) if text]

    def function(self, lines: list[Line]) -> Function:
        symbol = self.origin.symbol(begin_symbol(lines[0]).name)
        return read_function(symbol, lines[0], lines[1:-1], self.fields).function

    def declaration(self, number: int, with_data: bool) -> Symbol:
        """A symbol that belongs to no module."""
        line = Line(words_of(self.origin.record(number)), NO_POSITION)
        symbol = begin_symbol(line)
        self.fields.fill(line, symbol, words.SYMBOLS)
        if with_data:
            read_data(symbol, line, self.fields)
        return symbol

    def entries(self) -> list[Entry]:
        return [thing for _, thing in self.fields.shared.values() if isinstance(thing, Entry)]
