"""Keeping the classes that stand for structs from piling up in a process that loads many sources.

ctypes caches pointer and function types for ever, and the collector cannot free a struct that
reaches itself through an array or a function pointer. So sources with the same structs share their
classes, and classes that are no longer used are taken out of those caches.
"""

import ctypes
import functools
from typing import Any

from ourocc.tree import types as ty


class RecordClasses:
    def __init__(self) -> None:
        self.by_number: dict[int, Any] = {}
        self.passable: set[object] = set()  # those that ctypes passes by value as C does
        self.own: set[object] = set()  # the records, and every class that is made from one
        self.arrays: dict[tuple[object, int], Any] = {}

    def __del__(self, module: dict[str, Any] = vars(ctypes)) -> None:  # noqa: B008
        pointers, prototypes = module.get("_pointer_type_cache"), module.get("_c_functype_cache")
        for made in self.own:
            facts = vars(made)
            if isinstance(pointers, dict):
                pointers.pop(made, None)
            if isinstance(prototypes, dict) and "_restype_" in facts:
                prototypes.pop((facts["_restype_"], facts["_argtypes_"], facts["_flags_"]), None)


def classes_for(types: list[ty.Type]) -> tuple[RecordClasses, dict[ty.Tag, int]]:
    """The classes of the records that `types` lead to, and the number of each."""
    numbers: dict[ty.Tag, int] = {}
    records: list[ty.Type] = []

    def describe(root: ty.Type) -> list[object]:
        facts: list[object] = []
        parts = [root]
        for type in parts:
            facts += [type.kind, type.size, type.length, type.width, type.is_unsigned, type.name]
            if type.is_record:
                if type.members not in numbers:
                    numbers[type.members] = len(records)
                    records.append(type)
                facts.append(numbers[type.members])
            elif type.kind == ty.FUNCTION:
                facts += [each.name for each in type.function.attributes or []]
                facts.append(len(type.function.parameters))
                parts += [type.base, *type.function.parameters]
            elif type.kind in (ty.POINTER, ty.ARRAY):
                parts.append(type.base)
        return facts

    for type in types:
        describe(type)
    key: list[object] = []
    for record in records:  # which grows
        tag = record.members
        key += [name_of(record), record.kind, record.size, record.alignment, tag.is_big_endian]
        for field in tag.fields:
            place = (field.name, field.offset, field.bit_offset, field.width)
            key.append((*place, *describe(field.type)))
    return _shared(tuple(key)), numbers


def name_of(record: ty.Type) -> str:
    return record.members.name or (record.typedef.name if record.typedef else "anonymous")


@functools.lru_cache(maxsize=8)
def _shared(description: tuple[object, ...]) -> RecordClasses:
    return RecordClasses()
