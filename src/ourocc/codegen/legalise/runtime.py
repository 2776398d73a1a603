"""The runtime's routines, named as in libgcc: __, the operation, its types' modes, a count."""

from typing import Final

from ourocc.ir.builder import Builder
from ourocc.ir.library import call_library
from ourocc.ir.symbols import READS_NOTHING
from ourocc.ir.types import Type
from ourocc.ir.values import Value

_MODES: Final = {
    "i32": "si",
    "i64": "di",
    "i128": "ti",
    "f16": "hf",
    "f32": "sf",
    "f64": "df",
    "f80": "xf",
    "f128": "tf",
}


def mode(type: Type) -> str:
    return _MODES[type.name]


def call_runtime(build: Builder, name: str, result: Type, arguments: list[Value]) -> Value:
    return call_library(build, "__" + name, result, arguments, READS_NOTHING)
