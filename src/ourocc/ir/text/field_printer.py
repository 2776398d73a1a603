"""Writes fields by their sorts, and numbers the shared things that they mention."""

import json
import re
from typing import Final, final

from mypy_extensions import i64

from ourocc.base.function_options import FunctionOptions
from ourocc.base.source import POSITION_MASK
from ourocc.ir.debug import Entry
from ourocc.ir.details import NO_RESULT, SIGN_EXTENDED, Access, Shape, Signature, scalar_shape
from ourocc.ir.symbols import Symbol
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.positions import PositionWriter
from ourocc.ir.text.vocabulary import KINDS, Fields
from ourocc.ir.types import Type
from ourocc.ir.values import Value

_PLAIN_NAME: Final = re.compile(r"[A-Za-z0-9_.$]+")
_as_json: Final = json.JSONEncoder().encode
_TAGS: Final = {number: name for name, number in words.TAGS.items()}
_ATTRIBUTES: Final = {number: name for name, number in words.ATTRIBUTES.items()}
_BLANK_SIGNATURE: Final = Signature(NO_RESULT, [])


def name_of(symbol: Symbol) -> str:
    return "@" + (symbol.name if _PLAIN_NAME.fullmatch(symbol.name) else _as_json(symbol.name))


def trait_names(traits: int) -> list[str]:
    return [name for name, bit in words.TRAIT_BITS.items() if traits & bit]


@final
class FieldPrinter:
    def __init__(self, positions: PositionWriter | None) -> None:
        self.positions = positions  # without it, they are left out
        self.numbers: dict[object, int] = {}
        self.shared: list[tuple[str, object]] = []  # with their kinds, by number
        # What has been written before. None of these things is ever changed.
        self.leaves: dict[Value, str] = {}
        self.accesses: dict[Access, dict[int, str]] = {}  # by the alignment that goes unsaid
        self.shapes: dict[Shape, str] = {}

    def fields(self, owner: object, fields: Fields, blank: object) -> list[str]:
        written: list[str] = []
        for name, attribute in words.attributes_by_spelling(fields).items():
            value, usual = getattr(owner, attribute), getattr(blank, attribute)
            if value is usual or value is owner or value == usual:
                continue
            sort = fields[attribute]
            if self.positions is not None or sort != words.POSITION:
                written.append(name if value is True else f"{name}={self.value(value, sort)}")
        return written

    def value(self, value: object, sort: object) -> str:
        if isinstance(value, dict) and isinstance(sort, dict):
            return self.value(list(value.items()), list(sort.items()))
        if isinstance(value, set):
            return self.value(sorted(value), sort)
        if isinstance(value, list):
            inner = sort[0] if isinstance(sort, list) else sort
            return "[" + ", ".join([self.value(each, inner) for each in value]) + "]"
        if isinstance(value, tuple):
            sorts = sort if isinstance(sort, tuple) else (sort,) * len(value)
            return (
                "(" + ", ".join([self.value(v, s) for v, s in zip(value, sorts, strict=True)]) + ")"
            )
        if value is None or isinstance(value, (bool, str)):
            return _as_json(value)
        if isinstance(value, int):
            return self.number(value, sort)
        if isinstance(value, Type):
            return value.name
        if isinstance(value, Symbol):
            return name_of(value)
        if isinstance(value, Shape):
            return self.shape(value)
        return self.thing(value, "entry" if isinstance(value, Entry) else str(sort))

    def number(self, number: int, sort: object) -> str:
        if sort == words.POSITION:
            return self.position(number)
        if sort == words.TRAITS:
            return "[" + ", ".join(trait_names(number)) + "]"
        if sort == words.TAG or sort == words.ATTRIBUTE:
            return (_TAGS if sort == words.TAG else _ATTRIBUTES)[number]
        return str(number)

    def position(self, position: i64) -> str:
        in_source = position & POSITION_MASK
        return self.positions.mark(in_source) if in_source and self.positions else "nowhere"

    def thing(self, thing: object, kind_name: str) -> str:
        kind = KINDS[kind_name]
        if not kind.is_shared:
            return "{" + " ".join(self.fields(thing, kind.fields, kind.blank)) + "}"
        if thing not in self.numbers:
            self.numbers[thing] = len(self.shared)
            self.shared.append((kind_name, thing))
        return f"!{self.numbers[thing]}"

    def access(self, access: Access, alignment: int) -> str:
        texts = self.accesses.get(access)
        if texts is None:
            texts = self.accesses[access] = {}
        if alignment not in texts:
            texts[alignment] = " ".join(self.fields(access, words.ACCESSES, Access(alignment)))
        return texts[alignment]

    def shape(self, shape: Shape) -> str:
        text = self.shapes.get(shape)
        if text is None:
            text = self.shapes[shape] = self.new_shape(shape)
        return text

    def new_shape(self, shape: Shape) -> str:
        usual = scalar_shape(shape.type)
        if shape.is_aggregate or (shape.size, shape.alignment) != (usual.size, usual.alignment):
            return self.thing(shape, "shape")
        is_signed = (
            shape.extension == SIGN_EXTENDED and shape.size < 4
        )  # wider ones are not widened
        return "ptr" if shape.is_pointer else shape.type.name + (".signed" if is_signed else "")

    def signature(self, signature: Signature) -> str:
        parameters = [self.shape(shape) for shape in signature.parameters]
        if signature.is_variadic:
            parameters.insert(signature.named_count, "...")
        text = f"({', '.join(parameters)}) -> {self.shape(signature.result)}"
        return " ".join([text, *self.fields(signature, words.SIGNATURES, _BLANK_SIGNATURE)])

    def definitions(self) -> list[str]:
        """A line for each shared thing. Writing one may mention more."""
        lines: list[str] = []
        while len(lines) < len(self.shared):
            lines.append(self.definition(len(lines)))
        return lines

    def definition(self, number: int) -> str:
        name, thing = self.shared[number]
        fields = self.fields(thing, KINDS[name].fields, KINDS[name].blank)
        word = words.SHAPES[thing.kind] if isinstance(thing, Shape) else name
        return " ".join([f"!{number} = {word}", *fields])

    def options(self, own: FunctionOptions, usual: FunctionOptions) -> list[str]:
        """Those that differ."""
        known, values = words.option_values(usual), sorted(words.option_values(own).items())
        return [f"{k}={self.value(v, words.ANY)}" for k, v in values if v != known[k]]
