"""What a failed check does: trap, or call libubsan's handler with a description of the check."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir import symbols as objects
from ourocc.ir import types as ir
from ourocc.ir.details import UNALIGNED
from ourocc.ir.library import call_library
from ourocc.ir.runtime_data import RuntimeData, number_bytes
from ourocc.ir.symbols import Symbol
from ourocc.ir.values import Value
from ourocc.lower.state import Lowering, UnitLowering
from ourocc.tree import types as ty
from ourocc.tree.nodes import UBSAN_HANDLER
from ourocc.tree.spelling import without_typedefs
from ourocc.tree.types import Type

_INTEGER_KIND: Final = 0
_FLOAT_KIND: Final = 1
_OTHER_KIND: Final = 0xFFFF
_FAILURE_IS_RARE: Final = [1, 5000]
_NEVER_RECOVERS: Final = "builtin_unreachable"


@final
class Reports:
    def __init__(self, u: UnitLowering) -> None:
        self.data = RuntimeData(u.module, u.diagnostics.sources)
        self.long_double_bits = u.types.layout.long_double_bits
        self.descriptors: dict[str, Symbol] = {}
        self.latest: Symbol | None = None
        self.latest_key: tuple[str, int, list[Symbol | bytes]] = ("", 0, [])

    def report_if(
        self,
        f: Lowering,
        check: i64,
        has_failed: Value,
        handler: str,
        position: i64,
        fields: list[Type | bytes],
        operands: list[Value],
    ) -> None:
        """The handler gets a record of the position and the fields, and then the operands."""
        b, settings = f.build, f.settings
        if has_failed.is_constant(0) or not b.is_reachable:
            return
        outer, b.position = b.position, position
        failure, rest = f.new_block(), f.new_block()
        b.branch(has_failed, failure, rest, _FAILURE_IS_RARE)
        b.enter(failure)
        if settings.trapping_sanitisers & check:
            b.emit(ops.TRAP, ir.VOID, [])
            b.unreachable()
        else:
            arguments = [b.address_of(self.record(handler, position, fields))]
            arguments += [_handle(f, each) for each in operands]
            _call_handler(f, handler, arguments, settings.recovering_sanitisers & check != 0)
            b.jump(rest)
        f.resume(rest)
        b.position = outer

    def record(self, handler: str, position: i64, fields: list[Type | bytes]) -> Symbol:
        """The library reports each record once, so the lanes of a vector share theirs."""
        if not handler.startswith("type_mismatch"):  # the rest are of values, not of objects
            fields = [each if isinstance(each, bytes) else each.bare for each in fields]
        details = [each if isinstance(each, bytes) else self.descriptor(each) for each in fields]
        if self.latest is None or self.latest_key != (handler, position, details):
            self.latest = self.data.record(self.data.location(position) + details)
            self.latest_key = (handler, position, details)
        return self.latest

    def descriptor(self, type: Type) -> Symbol:
        """Its kind, its width and its name, which is spelt as in GCC's reports."""
        name = without_typedefs(type.bare if type.kind == ty.ARRAY else type)
        name = name.replace("_Complex", "complex").replace("const volatile", "volatile const")
        if type.kind == ty.ARRAY and "(" not in name:
            name = name.removeprefix("struct ").removeprefix("union ")
            name = name.replace("[", " [", 1).replace("* [", "*[")
        kind, detail = _OTHER_KIND, 0
        if type.is_integer:  # the library can show two limbs, which it too takes by their address
            size = 2 * type.size // type.length if type.has_limbs else type.size
            kind, detail = _INTEGER_KIND, 2 * (int(size).bit_length() + 2) + (not type.is_unsigned)
        elif type.kind == ty.FLOAT and type.width in (32, 64, self.long_double_bits):
            kind, detail = _FLOAT_KIND, 8 * type.size
        key = f"{detail} {name}"
        symbol = self.descriptors.get(key)
        if symbol is None:
            text = f"'{name}'\0".encode(errors="replace")
            content = number_bytes(kind, 2) + number_bytes(detail, 2) + text
            symbol = self.descriptors[key] = self.data.record([content], objects.READ_ONLY)
        return symbol


def _handle(f: Lowering, value: Value) -> Value:
    """A word with the value's bits or, if they do not fit, with their address."""
    b, size = f.build, value.type.size
    if size > f.pointer.size:
        slot = f.function.new_slot(16, 16, f.scope)
        b.store(slot, 0, value, UNALIGNED)
        return slot
    return b.resize(b.convert(ops.BITCAST, value, ir.integer_of_size(size)), f.pointer, False)


def _call_handler(f: Lowering, handler: str, arguments: list[Value], recovers: bool) -> None:
    name = UBSAN_HANDLER + handler
    if recovers:
        is_foreign = name not in f.owner.unit.linked  # the program's own may write to anything
        traits = objects.COLD | objects.ONLY_REPORTS if is_foreign else objects.COLD
        call_library(f.build, name, ir.VOID, arguments, traits)
        return
    name += "" if handler == _NEVER_RECOVERS else "_abort"
    traits = objects.COLD | objects.NO_RETURN | objects.ONLY_REPORTS
    call_library(f.build, name, ir.VOID, arguments, traits)
    f.build.unreachable()
