"""What the stack protector needs to know of a variable."""

from typing import Final

from ourocc.ir.details import Slot
from ourocc.tree import types as ty
from ourocc.tree.types import Type, innermost_element

_ANY_SIZE: Final = 1 << 30


def note_buffers(slot: Slot, type: Type) -> None:
    """Record the arrays in an object of this type, which lies in the slot."""
    pending = [type]
    seen: set[Type] = set()
    while pending:
        type = pending.pop()
        element = innermost_element(type)
        if type.kind == ty.ARRAY:
            slot.holds_array = True
            if element.is_character:
                slot.buffer_size = max(slot.buffer_size, type.size if type.size > 0 else _ANY_SIZE)
        if element.is_record and element.members.holds_array and element not in seen:
            seen.add(element)
            pending += [field.type for field in element.members.fields]
