"""Calls to <string.h> in which a constant string, or a length of zero, gives the answer."""

from typing import Final, final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import UNALIGNED
from ourocc.ir.types import I8, I32
from ourocc.ir.values import Value
from ourocc.opt.constants import constant_bytes

_LONGEST_STRING: Final = 4096
_LONGEST_PADDING: Final = 256

# The result and the parameters: `w` for a pointer or a size, `i` for an int. A call through a
# declaration without a prototype may have other types.
_TYPES: Final = {
    "index": "wwi",
    "memchr": "wwiw",
    "rindex": "wwi",
    "sprintf": "iww",
    "stpcpy": "www",
    "strcat": "www",
    "strchr": "wwi",
    "strcmp": "iww",
    "strcpy": "www",
    "strcspn": "www",
    "strlen": "ww",
    "strncat": "wwww",
    "strncmp": "iwww",
    "strncpy": "wwww",
    "strnlen": "www",
    "strpbrk": "www",
    "strrchr": "wwi",
    "strspn": "www",
    "strstr": "www",
}


def simplify_string_call(
    build: Builder, name: str, call: Value, settings: Settings
) -> Value | None:
    """The call's result, having built what else it does; or None to keep the call."""
    letters = _TYPES.get(name)
    if letters is None or len(letters) != len(call.args):
        return None
    for letter, value in zip(letters, [call, *call.args[1:]], strict=True):
        if value.type is not (I32 if letter == "i" else build.pointer):
            return None
    return _Folder(build, call, settings).fold(name)


def string_at(pointer: Value, settings: Settings) -> bytes | None:
    content = constant_bytes(pointer, 0, _LONGEST_STRING, settings)
    return content[: content.find(0)] if content is not None and 0 in content else None


def compare_first_bytes(build: Builder, a: Value, b: Value) -> Value:
    first = build.resize(build.load(I8, a, 0, UNALIGNED), I32, False)
    return build.binary(ops.SUB, first, build.resize(build.load(I8, b, 0, UNALIGNED), I32, False))


@final
class _Folder:
    def __init__(self, build: Builder, call: Value, settings: Settings) -> None:
        self.build = build
        self.settings = settings
        self.type = call.type
        self.args = call.args[1:]
        self.first = string_at(self.args[0], settings)
        self.second = string_at(self.args[1], settings) if len(self.args) > 1 else None
        last = self.args[-1]
        self.limit = last.type.unsigned(last.number) if last.op == ops.CONST else None

    def fold(self, name: str) -> Value | None:
        first, second, limit = self.first, self.second, self.limit
        if name == "strlen":
            return None if first is None else self.number(len(first))
        if name == "strnlen":
            is_known = limit == 0 or (first is not None and limit is not None)
            return self.number(min(len(first or b""), limit or 0)) if is_known else None
        if name == "strcmp" or name == "strncmp":
            return self.compare(_LONGEST_STRING if name == "strcmp" else limit)
        if name == "strcat" or name == "strncat":
            return self.args[0] if second == b"" or (name == "strncat" and limit == 0) else None
        if name == "strncpy":
            return self.copy_padded()
        if name == "memchr":
            return self.find_in_memory()
        if name in ("index", "rindex", "strchr", "strrchr"):
            if first is None or limit is None:
                return None
            whole, byte = first + b"\0", limit & 255
            return self.place(
                whole.find(byte) if name in ("index", "strchr") else whole.rfind(byte)
            )
        if name in ("sprintf", "stpcpy", "strcpy"):
            return None if second is None else self.copy(name, second)
        return self.search(name)

    def number(self, number: int) -> Value:
        return self.build.constant(self.type, number)

    def place(self, index: int) -> Value:
        """A pointer into the first argument, or null for -1."""
        return self.number(0) if index < 0 else self.build.offset(self.args[0], index)

    def compare(self, limit: int | None) -> Value | None:
        first, second = self.first, self.second
        if limit is None or limit == 0:
            return None if limit is None else self.number(0)
        if first is not None and second is not None:
            first, second = first[:limit], second[:limit]
            return self.number((first > second) - (first < second))
        if limit == 1 or first == b"" or second == b"":
            return compare_first_bytes(self.build, self.args[0], self.args[1])
        return None

    def copy(self, name: str, text: bytes) -> Value | None:
        if name == "sprintf" and b"%" in text:
            return None
        self.build.copy(self.args[0], self.args[1], len(text) + 1, UNALIGNED)
        if name == "sprintf":
            return self.number(len(text))
        return self.place(len(text) if name == "stpcpy" else 0)

    def copy_padded(self) -> Value | None:
        build, text, limit = self.build, self.second, self.limit
        if limit == 0:
            return self.args[0]
        if text is None or limit is None or limit > len(text) + _LONGEST_PADDING:
            return None
        size = min(limit, len(text) + 1)
        build.copy(self.args[0], self.args[1], size, UNALIGNED)
        if size < limit:
            build.fill(self.place(size), build.constant(I8, 0), limit - size, UNALIGNED)
        return self.args[0]

    def find_in_memory(self) -> Value | None:
        wanted, limit = self.args[1], self.limit
        if limit == 0:
            return self.number(0)
        if limit is None or wanted.op != ops.CONST:
            return None
        content = constant_bytes(self.args[0], 0, min(limit, _LONGEST_STRING), self.settings) or b""
        index = content.find(wanted.number & 255)
        return self.place(index) if index >= 0 or len(content) == limit else None

    def search(self, name: str) -> Value | None:
        """strcspn, strpbrk, strspn or strstr."""
        text, wanted = self.first, self.second
        if name == "strstr":
            is_known = wanted is not None and (text is not None or wanted == b"")
            return self.place((text or b"").find(wanted or b"")) if is_known else None
        if text == b"" or (wanted == b"" and name != "strcspn"):
            return self.number(0)
        if text is None or wanted is None:
            return None
        length = 0
        while length < len(text) and (text[length] in wanted) == (name == "strspn"):
            length += 1
        if name == "strpbrk":
            return self.place(length if length < len(text) else -1)
        return self.number(length)
