"""Holds an instruction to the typing in its operation's row. docs/ir.md has the notation."""

from typing import Final

from ourocc.ir import ops
from ourocc.ir.types import I32, Type
from ourocc.ir.values import Value

# For each operation: the words for its arguments, and the word for its result.
_WORDS: Final = [(typing.split()[:-2], typing.rpartition(" ")[2]) for typing in ops.TYPINGS]
_VARIABLES: Final = "IFJGTV"  # a row has at most one, and it stands for one type throughout


def has_its_typing(value: Value, pointer: Type) -> bool:
    words, result = _WORDS[value.op]
    args = value.args
    if words and words[-1] == "...":
        words = words[:-1]
        args = args[: len(words)]
    if len(args) != len(words):
        return False
    # What the other words refer to: the variable's type or, failing that, the first argument's.
    subject = value.type if result in _VARIABLES or not args else args[0].type
    if value.has(ops.CONVERSION) and value.op != ops.BITCAST and subject.is_vector:
        fits = (
            _fits(words[0], subject.lane, subject.lane, pointer)
            and subject.lanes == value.type.lanes
        )
        return fits and _fits(result, value.type.lane, subject.lane, pointer)
    for index, word in enumerate(words):
        if not _fits(word, args[index].type, subject, pointer):
            return False
    return _fits(result, value.type, subject, pointer)


def _fits(word: str, type: Type, subject: Type, pointer: Type) -> bool:
    if word == "ptr":
        return type is pointer
    if word == "I" or word == "F":
        return type is subject and (type.lane.is_integer if word == "I" else type.lane.is_float)
    if word == "J" or word == "G":
        return type.is_vector and _fits("I" if word == "J" else "F", type, subject, pointer)
    if word == "T" or word == "V":
        return type is subject and (type.is_vector or word == "T")
    if word == "int" or word == "float":
        return type.is_integer if word == "int" else type.is_float
    if word == "count":
        return type is I32 or (type is subject and type.is_vector)
    if word == "truth":
        is_mask = type.lane.is_integer and type.lanes == subject.lanes
        return is_mask if subject.is_vector else type is I32
    if word == "lane":
        return type is subject.lane
    if word == "wider" or word == "narrower":
        return type.is_integer and (type.bits < subject.bits) == (word == "narrower")
    return type.bits == subject.bits if word == "as_wide" else word == "any" or word == type.name
