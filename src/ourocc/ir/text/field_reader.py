"""Reads fields by their sorts, and finds the symbols and shared things that they mention."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from typing import Final, cast, final

from mypy_extensions import i64

from ourocc.ir.details import SCALAR, SIGN_EXTENDED, Access, Shape, Signature, scalar_shape
from ourocc.ir.symbols import Module, Symbol
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.positions import PLACE
from ourocc.ir.text.scanner import END, Line
from ourocc.ir.text.vocabulary import KINDS, Fields
from ourocc.ir.types import ALL_TYPES, BASIC_VECTORS, Type
from ourocc.ir.values import Value

_TYPES: Final = {type.name: type.number for type in ALL_TYPES}
_TRUTHS: Final = {"false": 0, "true": 1}
_DEEPEST_LIST: Final = 2


def type_named(line: Line, word: str) -> Type:
    return ALL_TYPES[line.choice(word, _TYPES, "a type")]


def symbol_name(line: Line, word: str) -> str:
    if len(word) < 2 or word[0] != "@":
        line.refuse("a symbol", word)
    return line.text(word[1:]) if word[1] == '"' else word[1:]


@final
class FieldReader:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.options = module.options  # that a function's own are changes to
        self.is_debugged = False
        self.find_symbol: Callable[[str], Symbol | None] = module.symbols.get
        self.positions: dict[str, int] = {}  # by their spellings
        self.shared: dict[str, tuple[str, object]] = {}  # with their kinds, by name
        # What has been read before, by its text.
        self.leaves: dict[str, Value] = {}
        self.accesses: dict[str, Access] = {}
        self.scalars: dict[str, Shape] = {}
        self.parts: dict[str, list[str]] = {}  # the shared things that each one holds
        self.held: list[str] = []  # by the one being read

    def announce(self, line: Line) -> None:
        """Make the thing that the line defines, so that any line can mention it."""
        name, word = line.take(), line.peek(1)
        line.expect("=")
        kind = "shape" if word in words.SHAPES else word
        if word == "shape" or kind not in KINDS or not KINDS[kind].is_shared:
            line.refuse("a kind of thing", word)
        if name in self.shared:
            line.fail(f"'{name}' is defined twice")
        thing = KINDS[kind].new()
        if isinstance(thing, Shape):
            thing.kind = words.SHAPES.index(word)
            thing.is_aggregate = thing.kind != SCALAR
        self.shared[name] = (kind, thing)
        line.take()

    def define_all(self, lines: list[Line]) -> None:
        for line in lines:
            kind, thing = self.shared[line.words[0]]
            self.held = self.parts[line.words[0]] = []
            self.fill(line, thing, KINDS[kind].fields)
            line.expect(END)
        self.held = []

    def refuse_cycles(self, lines: list[Line]) -> None:
        try:
            TopologicalSorter(self.parts).prepare()
        except CycleError as error:
            name = error.args[1][0]
            next(line for line in lines if line.words[0] == name).fail(f"'{name}' holds itself")

    def read(self, line: Line, fields: Fields) -> dict[str, object]:
        """As many of these fields as come next."""
        attributes = words.attributes_by_spelling(fields)
        values: dict[str, object] = {}
        while line.peek() in attributes:
            attribute = attributes[line.take()]
            if fields[attribute] == words.FLAG and line.peek() != "=":
                values[attribute] = True
            else:
                line.expect("=")
                values[attribute] = self.value(line, fields[attribute])
        return values

    def fill(self, line: Line, owner: object, fields: Fields) -> None:
        if line.peek() == END:
            return
        for attribute, value in self.read(line, fields).items():
            setattr(owner, attribute, value)

    def value(self, line: Line, sort: object) -> object:
        if isinstance(sort, str):
            return self.single(line, sort)
        if isinstance(sort, dict):
            return dict(cast(list[tuple[object, object]], self.value(line, list(sort.items()))))
        if isinstance(sort, list):
            return [self.value(line, sort[0]) for _ in line.items("[", "]")]
        parts: list[object] = []
        for each in cast(tuple[object, ...], sort):
            line.expect("," if parts else "(")
            parts.append(self.value(line, each))
        line.expect(")")
        return tuple(parts)

    def single(self, line: Line, sort: str) -> object:
        if sort == words.TRAITS:
            bits = {
                line.choice(line.take(), words.TRAIT_BITS, "a trait") for _ in line.items("[", "]")
            }
            return sum(bits)
        if sort == words.ANY:
            return self.anything(line, 0)
        if sort == "shape":
            return self.shape(line)
        return self.thing(line, sort) if sort in KINDS else self.word(line, line.take(), sort)

    def word(self, line: Line, word: str, sort: str) -> object:
        if sort == words.FLAG:
            return bool(line.choice(word, _TRUTHS, "true or false"))
        if sort == words.TAG or sort == words.ATTRIBUTE:
            names = words.TAGS if sort == words.TAG else words.ATTRIBUTES
            return line.choice(word, names, f"a DWARF {sort}")
        if sort == words.NUMBER:
            return -line.size(word[1:]) if word.startswith("-") else line.size(word)
        if sort == words.SIZE or sort == words.ALIGNMENT:
            return line.size(word) if sort == words.SIZE else line.alignment(word)
        if sort == words.TEXT:
            return line.text(word)
        if sort == words.TYPE:
            return type_named(line, word)
        return self.symbol(line, word) if sort == words.SYMBOL else self.position(line, word)

    def anything(self, line: Line, depth: i64) -> object:
        word = line.peek()
        if word == "[" and depth < _DEEPEST_LIST:
            return [self.anything(line, depth + 1) for _ in line.items("[", "]")]
        if word == "(" and depth < _DEEPEST_LIST:
            return tuple([self.anything(line, depth + 1) for _ in line.items("(", ")")])
        if word.startswith("!"):
            entry = self.thing(line, "entry")
            self.held.pop()  # an attribute only refers to it
            return entry
        line.take()
        if word in _TRUTHS or word == "null":
            return None if word == "null" else word == "true"
        if word.startswith("@"):
            return self.symbol(line, word)
        return line.text(word) if word.startswith('"') else line.number(word)

    def symbol(self, line: Line, word: str) -> Symbol:
        symbol = self.find_symbol(symbol_name(line, word))
        if symbol is None:
            line.fail(f"'{word}' is not declared")
        return symbol

    def position(self, line: Line, word: str) -> int:
        in_source = 0 if word == "nowhere" else self.positions.get(word)
        if in_source is None and PLACE.fullmatch(word):
            line.fail(f"no file has the position '{word}'")
        if in_source is None:
            line.refuse("a position", word)
        return in_source

    def thing(self, line: Line, kind: str) -> object:
        if not KINDS[kind].is_shared:
            thing = KINDS[kind].new()
            line.expect("{")
            self.fill(line, thing, KINDS[kind].fields)
            line.expect("}")
            return thing
        name = line.take()
        if name not in self.shared or self.shared[name][0] != kind:
            line.refuse(f"the number of a defined {kind}", name)
        self.held.append(name)
        return self.shared[name][1]

    def shape(self, line: Line) -> Shape:
        if line.peek().startswith("!"):
            return cast(Shape, self.thing(line, "shape"))
        word = line.take()
        if word not in self.scalars:
            name = word.removesuffix(".signed")
            shape = scalar_shape(self.module.pointer if word == "ptr" else type_named(line, name))
            if shape.type.is_vector and shape.type not in BASIC_VECTORS:
                line.fail(f"'{name}' is passed by its address, as a vector shape")
            shape.is_pointer = word == "ptr"
            if name != word:
                shape.extension = SIGN_EXTENDED
            self.scalars[word] = shape
        return self.scalars[word]

    def signature(self, line: Line) -> Signature:
        parameters: list[Shape] = []
        named_count = -1
        for _ in line.items("(", ")"):
            if named_count < 0 and line.accept("..."):
                named_count = len(parameters)
            else:
                parameters.append(self.shape(line))
        line.expect("->")
        signature = Signature(self.shape(line), parameters, named_count)
        self.fill(line, signature, words.SIGNATURES)
        return signature
