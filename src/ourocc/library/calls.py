"""Loaded functions: ctypes' function pointers, but called through runtime/python.c."""

import ctypes
import functools
from typing import Any

from ourocc.library.arguments import ARRAY, OTHER, Kept, Part, Passing, passing_of
from ourocc.library.c_types import Converter, Unsupported
from ourocc.library.code import Code, load_runtime
from ourocc.library.stubs import Stub
from ourocc.tree import nodes

_CALL_SLOT = 50  # Py_tp_call
_MAY_BE_BASE = 1 << 10


class ArgumentTypeError(ctypes.ArgumentError, TypeError):
    """An argument is not of a kind that its parameter takes."""


class ArgumentRangeError(ctypes.ArgumentError, OverflowError):
    """An integer does not fit its parameter."""


class _Description(ctypes.Structure):
    _fields_ = [
        ("address", ctypes.c_void_p),
        ("enter", ctypes.c_void_p),
        ("helper", ctypes.py_object),
        *[(name, ctypes.c_int) for name in "count frame_size is_brief needs_helper".split()],
        ("result", Part),
    ]


class Helper:
    """What the runtime asks about one function."""

    def __init__(self, definition: nodes.FunctionDefinition, stub: Stub, converter: Converter):
        type = definition.symbol.type
        self.name, self.stub = definition.symbol.name, stub
        self.names = [each.name for each in definition.parameters]
        self.parameters = [passing_of(each, converter) for each in definition.passed_types]
        self.result: Passing = passing_of(type.base, converter)
        self.code: Code | None = None
        try:
            self.prototype = converter.function(type, definition.passed_types)
        except Unsupported:
            self.prototype = ctypes.CFUNCTYPE(None)  # so it passes for no other

    def bind(self, code: Code, linked_name: str) -> Any:
        self.code, stub = code, self.stub
        parts = [each.part for each in [*self.parameters, self.result]]
        for part, offset in zip(parts, stub.offsets, strict=True):
            part.offset = offset
        addresses = code.address_of(linked_name), code.address_of(stub.name)
        counts = len(self.parameters), stub.frame_size, stub.is_brief
        head = _Description(*addresses, self, *counts, parts[-1].kind in (OTHER, ARRAY), parts[-1])
        memory = bytearray(b"".join(map(bytes, [head, *parts[:-1]])))
        facts = {
            name: getattr(self.prototype, name) for name in ("_argtypes_", "_restype_", "_flags_")
        }
        facts |= {"__new__": _new_pointer, "__setattr__": _set_attribute}
        facts["__doc__"] = self.describe()
        kind = type(self.prototype)(self.name, (_native_base(), self.prototype), facts)
        function = kind.from_buffer(memory)
        function._helper = self
        return function

    def describe(self) -> str:
        pairs = zip(self.parameters, self.names, strict=True)
        listed = ", ".join(f"{name}: {each.spelling}" for each, name in pairs)
        return f"{self.name}({listed}) -> {self.result.spelling}"

    def miscount(self, given: int, named: int) -> None:
        wanted = len(self.names)
        problem = f"{wanted} argument{'s' * (wanted != 1)} ({', '.join(self.names)}), not {given}"
        raise TypeError(f"{self.name}() takes {'no keyword arguments' if named else problem}")

    def convert(self, index: int, value: Any, kept: Kept) -> Any:
        parameter = self.parameters[index]
        try:
            return parameter.take(getattr(value, "_as_parameter_", value), kept)
        except (TypeError, OverflowError, ctypes.ArgumentError) as fault:
            kept.clear()  # the traceback would keep a Watch waiting
            kind = ArgumentRangeError if isinstance(fault, OverflowError) else ArgumentTypeError
            which = f"argument {index + 1}, '{self.names[index]}', of type {parameter.spelling}"
            raise kind(f"{self.name}() {which}: {fault}") from None

    def finish(self, result: Any, kept: Kept | None) -> Any:
        if isinstance(result, bytes):
            result = self.result.give(result)
            if hasattr(result, "__dict__") and self.code is not None:
                self.code.attach(result)
        for check in kept or []:
            check()
        return result


def _new_pointer(kind: type, *arguments: object) -> Any:
    """Another pointer of a loaded function's type has no description for the runtime."""
    return kind.__bases__[1](*arguments)


def _set_attribute(function: Any, name: str, value: object) -> None:
    """Whoever sets ctypes' own attributes wants ctypes' own call."""
    prototype: Any = type(function).__bases__[1]
    if name in ("argtypes", "errcheck", "restype"):
        object.__setattr__(function, "__class__", prototype)
    prototype.__setattr__(function, name, value)


class _Slot(ctypes.Structure):
    _fields_ = [("number", ctypes.c_int), ("function", ctypes.c_void_p)]


class _TypeSpec(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        *[(name, ctypes.c_int) for name in ("basic_size", "item_size", "flags")],
        ("slots", ctypes.POINTER(_Slot)),
    ]


@functools.cache
def _native_base() -> Any:
    """A class with nothing but a `__call__`, which Python then makes with no step between."""
    runtime = load_runtime("python.o")
    offsets = (ctypes.c_ssize_t * 2).from_address(runtime.address_of("__ourocc_offsets"))
    offsets[0], offsets[1] = object.__basicsize__, tuple.__basicsize__
    slots = (_Slot * 2)(_Slot(_CALL_SLOT, runtime.address_of("__ourocc_call")))
    make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p)(
        ("PyType_FromSpec", ctypes.pythonapi)
    )
    return make(ctypes.byref(_TypeSpec(b"ourocc.Function", 0, 0, _MAY_BE_BASE, slots)))
