"""A `printf` that formats nothing becomes a simpler call.

    printf("%s\\n", s)    ->    puts(s)

The same bytes go to the same stream. Only the result differs, so it must be unused.
"""

from typing import Final, final

from ourocc.base.settings import Settings
from ourocc.ir import ops
from ourocc.ir.calls import library_name
from ourocc.ir.library import call_library, can_call_library
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import READ_ONLY, STRING_LITERAL, Chunk, Data
from ourocc.ir.types import I32
from ourocc.ir.values import Function, Value
from ourocc.opt.context import Context
from ourocc.opt.string_calls import string_at

# Which of the call's arguments is the format, the callee being argument 0.
_FORMATS: Final = {
    "__fprintf_chk": 3,
    "__printf_chk": 2,
    "__vfprintf_chk": 3,
    "__vprintf_chk": 2,
    "fprintf": 2,
    "printf": 1,
    "vfprintf": 2,
    "vprintf": 1,
}
_SIMPLER: Final = ("fputc", "fputs", "putchar", "puts")


def simplify_printing(function: Function, context: Context) -> bool:
    for name in _SIMPLER:
        if name == function.symbol.name or not can_call_library(function.module, name):
            return False
    return _Printing(function, context.settings).run()


@final
class _Printing(Rewriter):
    def __init__(self, function: Function, settings: Settings) -> None:
        super().__init__(function)
        self.settings = settings

    def concerns(self, value: Value) -> bool:
        return value.op == ops.CALL and value.uses == 0 and library_name(value) in _FORMATS

    def rewrite(self, value: Value) -> Value | None:
        name, pointer = library_name(value), self.build.pointer
        rest = value.args[_FORMATS[name] :]
        text = string_at(rest[0], self.settings) if rest else None
        if text is None:
            return value
        stream = value.args[1:2] if "fprintf" in name else []
        if b"%" not in text:
            return None if self.write(rest[0], stream) else value
        if len(rest) != 2 or name.lstrip("_").startswith("v"):
            return value
        if text == b"%c" and rest[1].type is I32:
            self.call("fputc" if stream else "putchar", [rest[1], *stream])
        elif text == b"%s\n" and rest[1].type is pointer and not stream:
            self.call("puts", [rest[1]])
        elif text != b"%s" or rest[1].type is not pointer or not self.write(rest[1], stream):
            return value
        return None

    def write(self, string: Value, stream: list[Value]) -> bool:
        """Returns whether there was a simpler way to write the string."""
        build, text = self.build, string_at(string, self.settings)
        if text is not None and len(text) <= 1:
            for byte in text:
                self.call("fputc" if stream else "putchar", [build.constant(I32, byte), *stream])
        elif stream:
            self.call("fputs", [string, *stream])
        elif text is not None and text.endswith(b"\n"):
            line = self.function.module.anonymous(READ_ONLY | STRING_LITERAL)
            line.data, line.size = Data([Chunk(0, text[:-1])]), len(text)
            self.call("puts", [build.address_of(line)])
        else:
            return False
        return True

    def call(self, name: str, arguments: list[Value]) -> None:
        call_library(self.build, name, I32, arguments)
