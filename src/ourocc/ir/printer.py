"""The IR as text, for dumps and tests."""

from typing import Final, final

from ourocc.ir import ops, symbols
from ourocc.ir.details import SIGN_EXTENDED, Access, CallSite, InlineAsm, Shape, Signature
from ourocc.ir.symbols import Chunk, Module, Symbol
from ourocc.ir.types import VOID
from ourocc.ir.values import Block, Function, Value

LINKAGE_NAMES: Final = ["local", "external", "weak"]
SHAPE_NAMES: Final = ["scalar", "record", "union", "complex", "vector", "array"]
FLAG_NAMES: Final = [(ops.NO_SIGNED_WRAP, "nsw"), (ops.QUIET, "quiet"), (ops.SIGNAL_ONLY, "signal")]
TRAIT_NAMES: Final = [
    (symbols.NO_RETURN, "noreturn"),
    (symbols.RETURNS_TWICE, "returns_twice"),
    (symbols.READS_NOTHING, "const"),
    (symbols.WRITES_NOTHING, "pure"),
    (symbols.COLD, "cold"),
    (symbols.RETURNS_FRESH_MEMORY, "malloc"),
    (symbols.DECLARED_INLINE, "inline"),
    (symbols.ALWAYS_INLINE, "always_inline"),
    (symbols.NEVER_INLINE, "noinline"),
    (symbols.OPAQUE, "noipa"),
    (symbols.INLINE_ONLY, "inline_only"),
    (symbols.LIBRARY, "library"),
    (symbols.READ_ONLY, "readonly"),
    (symbols.THREAD_LOCAL, "thread_local"),
    (symbols.USED, "used"),
]


def format_module(module: Module) -> str:
    parts: list[str] = []
    for symbol in module.symbols.values():
        if symbol.function is not None:
            parts.append(format_function(symbol.function))
        elif symbol.data is not None:
            chunks = "".join([f" {_chunk(chunk)}" for chunk in symbol.data.chunks])
            parts.append(f"data {_heading(symbol)} size={symbol.size}{chunks}\n")
        elif symbol.is_function and symbol.traits:
            parts.append(f"declare {_heading(symbol)}\n")
    return "".join(parts)


def format_function(function: Function) -> str:
    return _Printer(function).text()


def _heading(symbol: Symbol) -> str:
    traits = [name for trait, name in TRAIT_NAMES if symbol.has(trait)]
    return " ".join([LINKAGE_NAMES[symbol.linkage], *traits, "@" + symbol.name])


def _chunk(chunk: Chunk) -> str:
    if chunk.symbol is None:
        return f"{chunk.offset}:{chunk.content.hex()}"
    minus = "" if chunk.minus is None else f"-@{chunk.minus.name}"
    return f"{chunk.offset}:@{chunk.symbol.name}{chunk.addend:+}{minus}"


def _shape(shape: Shape) -> str:
    if not shape.is_aggregate:
        signed = shape.extension == SIGN_EXTENDED and shape.size < 4
        return shape.type.name + (".signed" if signed else "")
    parts = [f" {member.offset}:{_part(member.shape)}" for member in shape.members]
    if shape.element is not shape:
        parts = [f" {_part(shape.element)}"]
    return f"{SHAPE_NAMES[shape.kind]}<{shape.size} {shape.alignment}{''.join(parts)}>"


def _part(shape: Shape) -> str:
    return f"{SHAPE_NAMES[shape.kind]}<{shape.size}>" if shape.is_aggregate else shape.type.name


def _signature(signature: Signature) -> str:
    parameters = [_shape(shape) for shape in signature.parameters]
    if signature.is_variadic:
        parameters.insert(signature.named_count, "...")
    return f"({', '.join(parameters)}) -> {_shape(signature.result)}"


def _access(access: Access) -> list[str]:
    numbers = [
        ("class", access.alias_class),
        ("record", access.record),
        ("member", access.member),
        ("volatile", int(access.volatile)),
        ("order", access.order),
        ("space", access.space),
    ]
    return [f"{name}={number}" for name, number in numbers if number]


@final
class _Printer:
    """Numbers values and blocks as they appear, so that the text does not show history."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.blocks = {block: f"b{index}" for index, block in enumerate(function.blocks)}
        self.names = {slot: f"${index}" for index, slot in enumerate(function.slots)}
        defined = function.parameters.copy()
        for block in function.blocks:
            defined += block.phis
            defined += [value for value in block.body if _is_named(value)]
            if _is_named(block.terminator):
                defined.append(block.terminator)
        for index, value in enumerate(defined):
            self.names[value] = f"%{index}"

    def text(self) -> str:
        function = self.function
        lines = [f"function {_heading(function.symbol)}{_signature(function.signature)} {{"]
        for slot in function.slots:
            lines.append(f"  {self.names[slot]} = slot {slot.slot.size} {slot.slot.alignment}")
        for block in function.blocks:
            lines.append(f"{self.blocks[block]}:")
            for value in [*block.phis, *block.body, block.terminator]:
                lines.append("  " + self.instruction(value, block))
        return "\n".join(lines) + "\n}\n"

    def operand(self, value: Value) -> str:
        if value.op == ops.CONST:
            number = str(value.number) if value.type.is_integer else hex(value.number)
            return f"{number}:{value.type.name}"
        if value.op == ops.UNDEF:
            return f"undef:{value.type.name}"
        if value.op == ops.GLOBAL:
            return "@" + value.symbol.name
        return self.names.get(value, f"%missing{value.id}")

    def instruction(self, value: Value, block: Block) -> str:
        operands = [self.operand(argument) for argument in value.args]
        if value.op == ops.PHI:
            sources = [self.blocks.get(source, "missing") for source in block.predecessors]
            operands = [f"{source} {text}" for source, text in zip(sources, operands, strict=False)]
        if value is block.terminator:
            operands += [self.blocks[successor] for successor in block.successors]
        words = [ops.NAMES[value.op] + ("" if value.type is VOID else "." + value.type.name)]
        if _is_named(value):
            words.insert(0, self.names[value] + " =")
        if operands:
            words.append(", ".join(operands))
        if value.number:
            words.append(f"#{value.number}")
        words += [name for flag, name in FLAG_NAMES if value.flags & flag]
        return " ".join(words + _details(value))


def _is_named(value: Value) -> bool:
    return value.type is not VOID or value.op in (ops.ASM, ops.ASM_GOTO) or _has_results(value)


def _has_results(value: Value) -> bool:
    return value.op == ops.CALL and value.site.placement is not None


def _details(value: Value) -> list[str]:
    detail = value.detail
    if isinstance(detail, Access):
        return _access(detail)
    if isinstance(detail, CallSite):
        return [_signature(detail.signature)]
    if isinstance(detail, Shape):
        return [_shape(detail)]
    if isinstance(detail, InlineAsm):
        return [repr(detail.template), *[repr(operand.constraint) for operand in detail.operands]]
    if value.op == ops.SWITCH:
        return [f"[{case.low}..{case.high}:{case.successor}]" for case in value.cases]
    return []
