"""Objects, each with its bytes and with how each byte came to be there."""

from __future__ import annotations

from random import Random

from ourocc.ir.details import ALIASES_ANYTHING, UNALIGNED, Access, Scope
from ourocc.ir.types import Type
from ourolab.interpreter.outcomes import Datum, Poison, UndefinedBehaviour, Unsupported

_PAGE = 4096
_LARGEST_OBJECT = 1 << 22


class Stale(Poison):
    """Marks the bytes of a slot whose stack another slot has since used."""


# The store that wrote a byte, or why it has no value. UNALIGNED stands for no type at all.
Tag = Access | Poison


class Object:
    def __init__(self, name: str, start: int, content: bytes) -> None:
        self.name = name
        self.start = start
        self.content = bytearray(content)
        self.tags: list[Tag] = [UNALIGNED] * len(content)
        self.is_alive = True
        self.is_constant = False
        # For a slot that may share stack: its scope and those around it, innermost first; and the
        # slots of its frame whose bytes are intact.
        self.scopes: list[Scope] = []
        self.intact: set[Object] = set()

    def nests_with(self, other: Object) -> bool:
        return self.scopes[0] in other.scopes or other.scopes[0] in self.scopes


class Memory:
    """No address is used twice, and unused pages keep the objects apart."""

    def __init__(self, pointer: Type) -> None:
        self.pointer = pointer
        self.pages: dict[int, Object] = {}
        self.top = 1 << 20
        self.random = Random(0)
        self.stale_read = ""  # the last without a type. It may be of padding, and so do no harm.

    def arbitrary(self, type: Type) -> int:
        return self.random.getrandbits(type.bits)

    def allocate(self, name: str, size: int, alignment: int) -> Object:
        """It has arbitrary bytes, and is aligned no better than was asked."""
        step = max(2 * alignment, _PAGE)
        start = (self.top // step + 2) * step + alignment
        self.top = start + size + _PAGE
        if size > _LARGEST_OBJECT or self.top > self.pointer.largest:
            raise Unsupported("so much memory")
        made = Object(name, start, self.random.randbytes(size))
        for page in range(start // _PAGE - 1, self.top // _PAGE + 1):
            self.pages[page] = made
        return made

    def holding(self, name: str, content: bytes, alignment: int) -> Object:
        made = self.allocate(name, len(content), alignment)
        made.content[:] = content
        return made

    def has(self, address: int) -> bool:
        return address // _PAGE in self.pages

    def near(self, address: int) -> Object:
        found = self.pages.get(address // _PAGE)
        if found is None:
            raise UndefinedBehaviour(f"an access at {address:#x} is outside every object")
        return found

    def locate(self, address: int, size: int, within: Object | None = None) -> tuple[Object, int]:
        """The object that has these bytes, which must be `within` if that is given, and where."""
        found = within or self.near(address)
        at = address - found.start
        if at < 0 or at + size > len(found.content):
            raise UndefinedBehaviour(
                f"an access of {size} bytes at {at} is outside {found.name}, "
                f"which has {len(found.content)}"
            )
        if not found.is_alive:
            raise UndefinedBehaviour(f"{found.name} is accessed after its end")
        return found, at

    def load(self, address: int, type: Type, how: Access, within: Object | None = None) -> Datum:
        found, at = self.locate(address, type.size, within)
        _check_alignment(address, how)
        for tag in dict.fromkeys(found.tags[at : at + type.size]):
            if tag is not how and tag is not UNALIGNED:
                if poison := self.misreading(tag, how, found):
                    return self.arbitrary(type) if type.is_vector else poison
        return int.from_bytes(found.content[at : at + type.size], "little")

    def store(
        self, address: int, type: Type, datum: Datum, how: Access, within: Object | None = None
    ) -> None:
        _check_alignment(address, how)
        bits, tag = (self.arbitrary(type), datum) if isinstance(datum, Poison) else (datum, how)
        self.write(address, bits.to_bytes(type.size, "little"), [tag] * type.size, within)

    def read(self, address: int, size: int) -> bytes:
        """For the C library, or for output."""
        if size == 0:
            return b""
        found, at = self.locate(address, size)
        for tag in dict.fromkeys(found.tags[at : at + size]):
            if poison := self.misreading(tag, UNALIGNED, found):
                raise UndefinedBehaviour(f"what {found.name} holds depends on {poison.cause}")
        return bytes(found.content[at : at + size])

    def write(
        self,
        address: int,
        content: bytes,
        tags: list[Tag] | None = None,
        within: Object | None = None,
    ) -> None:
        if not content:
            return
        found, at = self.locate(address, len(content), within)
        if found.is_constant:
            raise UndefinedBehaviour(f"{found.name} is constant, and is written")
        if found.scopes and found not in found.intact:
            self.take_stack(found)
        found.content[at : at + len(content)] = content
        found.tags[at : at + len(content)] = tags or [UNALIGNED] * len(content)

    def copy(self, to: int, source: int, size: int, may_overlap: bool = False) -> None:
        """The copy has no type, and keeps poison."""
        if size == 0:
            return
        if 0 < abs(to - source) < size and not may_overlap:
            raise UndefinedBehaviour("the two sides of a copy overlap")
        found, at = self.locate(source, size)
        tags: list[Tag] = [
            self.misreading(tag, UNALIGNED, found) or UNALIGNED
            for tag in found.tags[at : at + size]
        ]
        self.write(to, bytes(found.content[at : at + size]), tags)

    def misreading(self, tag: Tag, how: Access, found: Object) -> Poison | None:
        """A load may have been moved ahead of its test, so a wrong one is only poison."""
        is_typed = how.alias_class != ALIASES_ANYTHING
        if isinstance(tag, Stale):
            if is_typed:
                return Poison(tag.cause)
            self.stale_read = tag.cause
            return None
        if isinstance(tag, Poison):
            return tag
        if is_typed and tag.alias_class not in (ALIASES_ANYTHING, how.alias_class):
            classes = f"class {how.alias_class} from {found.name}, which holds {tag.alias_class}"
            return Poison(f"a load of alias {classes}")
        if how.record and how.record == tag.record and how.member != tag.member:
            return Poison(
                f"a load of member {how.member} from {found.name}, which holds {tag.member}"
            )
        return None

    def take_stack(self, slot: Object) -> None:
        """Spoil every slot that may lie where this one does."""
        for other in sorted(slot.intact, key=lambda each: each.start):
            if not slot.nests_with(other):
                slot.intact.remove(other)
                cause = f"a read of {other.name} after a write to {slot.name}, which shares stack"
                other.content[:] = self.random.randbytes(len(other.content))
                other.tags[:] = [Stale(cause)] * len(other.tags)
        slot.intact.add(slot)


def _check_alignment(address: int, how: Access) -> None:
    if how.space:
        raise Unsupported("another address space")
    if address % how.alignment:
        raise UndefinedBehaviour(f"an access is not aligned to {how.alignment}, as it claims")
