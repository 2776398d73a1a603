"""The few functions of the C library that test programs call."""

import errno
import math
import re
from collections.abc import Callable
from fractions import Fraction

from ourocc.base.floats import Format, format_of
from ourocc.ir.types import Type
from ourocc.ir.values import Value
from ourolab.interpreter.arithmetic import signed, square_root
from ourolab.interpreter.outcomes import Ended, Unsupported
from ourolab.interpreter.program import Program

_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "ceil": math.ceil,
    "floor": math.floor,
    "round": lambda x: math.trunc(x + Fraction(-1 if x < 0 else 1, 2)),
    "trunc": math.trunc,
}
_REAL_FUNCTION = re.compile(f"({'|'.join(_ROUNDINGS)}|sqrt)[fl]?")
_CONVERSION = re.compile(rb"%([-0]?\d*)(?:ll?|z)?(.)", re.DOTALL)
_NO_LIMIT = 1 << 62


def call_library(program: Program, name: str, call: Value, arguments: list[int]) -> int:
    if real := _REAL_FUNCTION.fullmatch(name):
        format, x = format_of(call.type.bits), arguments[0]
        number = _real_function(real[1], format, x)
        if format.is_nan(number) and not format.is_nan(x):
            program.errno.content[:] = errno.EDOM.to_bytes(4, "little")
        return number
    function = getattr(_Library(program, [each.type for each in call.args[1:]]), "c_" + name, None)
    if function is None:
        raise Unsupported(f"the function '{name}'")
    result: int = function(*arguments)
    return result


def _real_function(name: str, format: Format, x: int) -> int:
    if name == "sqrt":
        return square_root(format, x)
    if not format.is_finite(x):
        return x
    mantissa, exponent = format.split(x)
    return format.round(_ROUNDINGS[name](mantissa * Fraction(2) ** exponent)) | x & format.sign


def _order(a: bytes, b: bytes) -> int:
    return (a > b) - (a < b)


def _found(start: int, index: int) -> int:
    return 0 if index < 0 else start + index


class _Library:
    """The function `f` is the method `c_f`."""

    def __init__(self, program: Program, types: list[Type]) -> None:
        self.program = program
        self.memory = program.memory
        self.types = types  # of the arguments

    def string(self, address: int, most: int = _NO_LIMIT, end: bytes = b"\0") -> bytes:
        text = b""
        while len(text) < most and (byte := self.memory.read(address + len(text), 1)) != end:
            text += byte
        return text

    def c___errno_location(self) -> int:
        return self.program.errno.start

    # Memory

    def c_malloc(self, size: int) -> int:
        return self.memory.allocate("allocated memory", size, 16).start

    def c_free(self, address: int) -> int:
        if address:
            self.memory.locate(address, 0)[0].is_alive = False
        return 0

    def c_memcpy(self, to: int, source: int, size: int) -> int:
        self.memory.copy(to, source, size)
        return to

    def c_memmove(self, to: int, source: int, size: int) -> int:
        self.memory.copy(to, source, size, may_overlap=True)
        return to

    def c_memset(self, to: int, byte: int, size: int) -> int:
        if size:
            self.memory.locate(to, size)  # before so many bytes are made
        self.memory.write(to, bytes([byte & 255]) * size)
        return to

    def c_memcmp(self, a: int, b: int, size: int) -> int:
        return _order(self.memory.read(a, size), self.memory.read(b, size))

    def c_memchr(self, start: int, byte: int, size: int) -> int:
        index = len(self.string(start, size, bytes([byte & 255])))
        return start + index if index < size else 0

    # Strings

    def c_strnlen(self, text: int, most: int = _NO_LIMIT) -> int:
        return len(self.string(text, most))

    c_strlen = c_strnlen

    def c_strncmp(self, a: int, b: int, most: int = _NO_LIMIT) -> int:
        return _order(self.string(a, most), self.string(b, most))

    c_strcmp = c_strncmp

    def c_stpcpy(self, to: int, source: int, most: int = _NO_LIMIT) -> int:
        text = self.string(source, most)
        self.memory.write(to, text + b"\0")
        return to + len(text)

    def c_strcpy(self, to: int, source: int) -> int:
        self.c_stpcpy(to, source)
        return to

    def c_strncpy(self, to: int, source: int, size: int) -> int:
        self.memory.write(to, self.string(source, size).ljust(size, b"\0"))
        return to

    def c_strncat(self, to: int, source: int, most: int = _NO_LIMIT) -> int:
        self.c_stpcpy(to + self.c_strlen(to), source, most)
        return to

    c_strcat = c_strncat

    def c_strchr(self, text: int, byte: int) -> int:
        return _found(text, (self.string(text) + b"\0").find(byte & 255))

    def c_strrchr(self, text: int, byte: int) -> int:
        return _found(text, (self.string(text) + b"\0").rfind(byte & 255))

    def c_strstr(self, text: int, part: int) -> int:
        return _found(text, self.string(text).find(self.string(part)))

    def c_strspn(self, text: int, accepted: int) -> int:
        return self.c_strlen(text) - len(self.string(text).lstrip(self.string(accepted)))

    def c_strcspn(self, text: int, rejected: int) -> int:
        stops = self.string(rejected) + b"\0"
        return next(at for at, byte in enumerate(self.string(text) + b"\0") if byte in stops)

    def c_strpbrk(self, text: int, wanted: int) -> int:
        index = self.c_strcspn(text, wanted)
        return text + index if index < self.c_strlen(text) else 0

    # Output

    def formatted(self, format: int, arguments: tuple[int, ...]) -> bytes:
        pending = zip(arguments, self.types[len(self.types) - len(arguments) :], strict=True)

        def convert(match: re.Match[bytes]) -> bytes:
            letter, form = match[2], b"%" + match[1] + match[2]
            if letter == b"%":
                return letter
            bits, type = next(pending, (0, None))
            if type is None or letter not in b"cdisux":
                raise Unsupported(f"the conversion {match[0]!r}")
            if letter == b"s":
                return form % self.string(bits)
            number = signed(bits, type) if letter in b"di" else bits
            return form % (number & 255 if letter == b"c" else number)

        return _CONVERSION.sub(convert, self.string(format))

    def c_snprintf(self, to: int, room: int, format: int, *arguments: int) -> int:
        text = self.formatted(format, arguments)
        self.memory.write(to, text[: room - 1] + b"\0" if room else b"")
        return len(text)

    def c_sprintf(self, to: int, format: int, *arguments: int) -> int:
        return self.c_snprintf(to, _NO_LIMIT, format, *arguments)

    def c_printf(self, format: int, *arguments: int) -> int:
        text = self.formatted(format, arguments)
        self.program.output += text
        return len(text)

    def c_puts(self, text: int) -> int:
        self.program.output += self.string(text) + b"\n"
        return 0

    def c_putchar(self, byte: int) -> int:
        self.program.output.append(byte & 255)
        return byte & 255

    def c_fflush(self, stream: int) -> int:
        return 0

    def c_abort(self) -> int:
        raise Ended("a call of abort")

    def c_exit(self, status: int) -> int:
        raise Ended("a call of exit", status)
