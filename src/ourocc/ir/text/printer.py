"""Writes a module, or one function of it."""

import json
from typing import Final, final

from mypy_extensions import i64

from ourocc.base.source import Sources
from ourocc.ir import ops
from ourocc.ir.bindings import DEEPEST_FORMULA, activation_at, holder, is_formula, timeline
from ourocc.ir.debug import Activation, Local
from ourocc.ir.details import NO_RESULT, Access, CallSite, InlineAsm, Shape, Signature, Slot
from ourocc.ir.symbols import EXTERNAL, Chunk, Module, Symbol
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.field_printer import FieldPrinter, name_of, trait_names
from ourocc.ir.text.positions import PositionWriter
from ourocc.ir.types import VOID, integer_of_size
from ourocc.ir.values import Block, Function, Value, resolve

_BLANK_SYMBOL: Final = Symbol("", True, EXTERNAL, 0)
_BLANK_SLOT: Final = Slot(0, 1, None, "")
_BLANK_CALL: Final = CallSite(Signature(NO_RESULT, []))


def format_module(module: Module, triple: str, sources: Sources) -> str:
    positions = None if module.source is None else PositionWriter(sources)
    fields = FieldPrinter(positions)
    heading = fields.fields(module, words.MODULE, Module(module.pointer))
    if module.sequence:
        heading.append("sequence=" + fields.value(module.sequence, words.ANY))
    lines = [" ".join(["module", json.dumps(module.path), triple, *heading])]
    for symbol in module.symbols.values():
        if symbol.function is not None:
            lines += [line for line, _ in FunctionPrinter(symbol.function, fields).lines()]
        else:
            lines.append(declaration(symbol, fields, True))
    text = "\n".join(lines + fields.definitions()) + "\n"
    if positions is None:
        return text
    paths, text = positions.finish(text)
    return text + "".join([f"file {at + 1} {json.dumps(path)}\n" for at, path in enumerate(paths)])


def format_function(function: Function) -> str:
    """For people to read: it has no debugging information."""
    return "".join([line + "\n" for line, _ in lines_of(function)])


def lines_of(function: Function) -> list[tuple[str, Value | None]]:
    """As `format_function`, with the instruction that each line is."""
    fields = FieldPrinter(None)
    printer = FunctionPrinter(function, fields)
    return [*printer.lines(), *[(line, None) for line in fields.definitions()]]


def _heading(symbol: Symbol) -> str:
    return " ".join([words.LINKAGES[symbol.linkage], *trait_names(symbol.traits), name_of(symbol)])


def declaration(symbol: Symbol, fields: FieldPrinter, with_data: bool) -> str:
    parts = ["declare" if symbol.is_function else "data", _heading(symbol)]
    parts += fields.fields(symbol, words.SYMBOLS, _BLANK_SYMBOL)
    if symbol.data is not None and with_data:
        parts.append("[" + ", ".join([_chunk(chunk) for chunk in symbol.data.chunks]) + "]")
    return " ".join(parts)


def _chunk(chunk: Chunk) -> str:
    if chunk.symbol is None:
        return f"{chunk.offset}:{chunk.content.hex()}"
    text = f"{chunk.offset}:{integer_of_size(chunk.size).name} {name_of(chunk.symbol)}"
    text += f" + {chunk.addend}" if chunk.addend else ""
    return text if chunk.minus is None else f"{text} - {name_of(chunk.minus)}"


def natural_alignment(access: Value) -> int:
    """What the text leaves unsaid: the size of the value that is read or written, if one is."""
    if access.has(ops.BLOCK_ACCESS) or not access.args:
        return 1
    size = (access.args[-1] if access.op == ops.STORE else access).type.size
    return size & -size or 1


@final
class FunctionPrinter:
    """Numbers values and blocks as they appear, so that the text does not show history."""

    def __init__(self, function: Function, fields: FieldPrinter) -> None:
        self.function = function
        self.fields = fields
        self.is_debugged = fields.positions is not None and bool(function.points)
        self.activations: dict[Activation, str] = {}  # the line for each that is mentioned
        self.activation_numbers: dict[Activation, int] = {}
        self.last_position: i64 = -1
        self.last_spelling = ""
        self.blocks = {block: f"b{index}" for index, block in enumerate(function.blocks)}
        self.names = {slot: f"${index}" for index, slot in enumerate(function.slots)}
        defined = function.parameters.copy()
        for block in function.blocks:
            defined += [v for v in [*block.phis, *block.body, block.terminator] if _is_named(v)]
        for index, value in enumerate(defined):
            self.names[value] = f"%{index}"

    def lines(self) -> list[tuple[str, Value | None]]:
        function, fields = self.function, self.fields
        symbol = function.symbol
        heading = [f"function {_heading(symbol)}{fields.signature(function.signature)}"]
        lines = [" ".join([*heading, *fields.fields(symbol, words.SYMBOLS, _BLANK_SYMBOL), "{"])]
        lines += ["  " + line for line in self.preamble()]
        code: list[tuple[str, Value | None]] = []
        if self.is_debugged:
            self.activation_number(function.points[0].activation)
        for block in function.blocks:
            code.append((self.heading(block), None))
            bindings = timeline(block) if self.is_debugged else {}
            for local, value in (block.bindings or {}).items() if self.is_debugged else []:
                code.append(("  holds " + self.binding(local, value), None))
            for value in [*block.phis, *block.body, block.terminator]:
                if bindings and value in bindings:
                    for local, bound in bindings[value].items():
                        code.append(("  bind " + self.binding(local, bound), None))
                code.append((self.instruction(value, block), value))
        lines += ["  " + line for line in self.activations.values()]
        return [*[(line, None) for line in lines], *code, ("}", None)]

    def heading(self, block: Block) -> str:
        return self.blocks[block] + (":" if block.label is None else ": " + name_of(block.label))

    def preamble(self) -> list[str]:
        function, fields = self.function, self.fields
        module, lines = function.module, []
        if function.symbol.options is not None:
            changed = fields.options(function.symbol.options, module.options)
            lines.append(" ".join(["options", *changed]))
        restricted = [self.names[each] for each in function.parameters if each.flags & ops.RESTRICT]
        if restricted:
            lines.append(f"restrict [{', '.join(restricted)}]")
        if function.labels:
            lines.append("labels " + fields.value(function.labels, [words.SYMBOL]))
        for address in function.slots:
            slot = address.slot
            start = f"{self.names[address]} = slot {slot.size} {slot.alignment}"
            lines.append(" ".join([start, *fields.fields(slot, words.SLOTS, _BLANK_SLOT)]))
        return lines

    def activation_number(self, activation: Activation) -> int:
        """A caller's comes before its callee's."""
        number = self.activation_numbers.get(activation)
        if number is None:
            call = self.position(activation.call_position) if self.activations else "nowhere"
            source = self.fields.thing(activation.source, "source")
            self.activations[activation] = f"activation {source} {call}"
            number = self.activation_numbers[activation] = len(self.activation_numbers)
        return number

    def within(self, text: str, activation: Activation) -> str:
        number = self.activation_number(activation)
        return f"{text}/{number}" if number else text

    def position(self, position: i64) -> str:
        if position != self.last_position:
            place = self.fields.position(position)
            self.last_spelling = self.within(place, activation_at(self.function, position))
            self.last_position = position
        return self.last_spelling

    def binding(self, local: Local, bound: Value) -> str:
        variable = self.within(self.fields.thing(local.variable, "variable"), local.activation)
        return f"{variable} {self.formula(holder(bound), DEEPEST_FORMULA) or 'undef:void'}"

    def formula(self, value: Value, depth: i64) -> str:
        """Empty if it cannot be told."""
        if depth and is_formula(value):
            operands = [self.formula(resolve(each), depth - 1) for each in value.args]
            operation = f"{ops.NAMES[value.op]}.{value.type.name}"
            return f"({operation} {', '.join(operands)})" if all(operands) else ""
        is_known = value in self.names or (value.has(ops.LEAF) and self.is_in_module(value))
        return self.operand(value) if is_known else ""

    def is_in_module(self, leaf: Value) -> bool:
        if leaf.op == ops.GLOBAL:
            return self.function.module.symbols.get(leaf.symbol.name) is leaf.symbol
        return leaf.op != ops.SLOT

    def operand(self, value: Value) -> str:
        if value.op != ops.CONST and value.op != ops.UNDEF and value.op != ops.GLOBAL:
            return self.names.get(value) or f"%missing{value.id}"
        text = self.fields.leaves.get(value)
        if text is None:
            text = self.fields.leaves[value] = _leaf(value)
        return text

    def instruction(self, value: Value, block: Block) -> str:
        """With its indentation."""
        parts = ["  "]
        if _is_named(value):
            parts.append(self.names[value])
            parts.append(" = ")
        parts.append(ops.NAMES[value.op])
        if value.type is not VOID:
            parts.append(".")
            parts.append(value.type.name)
        gap = " "
        for index, argument in enumerate(value.args):
            parts.append(gap)
            if value.op == ops.PHI and index < len(block.predecessors):
                parts.append(self.blocks.get(block.predecessors[index], "missing"))
                parts.append(" ")
            parts.append(self.operand(argument))
            gap = ", "
        if value is block.terminator:
            for successor in block.successors:
                parts.append(gap)
                parts.append(self.blocks[successor])
                gap = ", "
        if value.number:
            parts.append(" #")
            parts.append(
                ops.NAMES[value.number] if value.op in words.BY_OPERATION else str(value.number)
            )
        if value.flags:
            parts += [" " + name for name, flag in words.FLAGS.items() if value.flags & flag]
        if value.detail is not None:
            parts += [" " + each for each in self.details(value) if each]
            if value.weights is not None:
                parts.append(" weights=" + self.fields.value(value.weights, [words.SIZE]))
        if value.position and self.is_debugged:
            parts.append(" at=")
            parts.append(self.position(value.position))
        return "".join(parts)

    def details(self, value: Value) -> list[str]:
        detail, fields = value.detail, self.fields
        if isinstance(detail, Access):
            return [fields.access(detail, natural_alignment(value))]
        if isinstance(detail, CallSite):
            own = fields.fields(detail, words.CALLS, _BLANK_CALL)
            return [fields.signature(detail.signature), *own]
        if isinstance(detail, Shape):
            return [fields.shape(detail)]
        if isinstance(detail, InlineAsm):
            return [fields.thing(detail, "asm")]
        if value.op == ops.SWITCH:
            cases = [f"{case.low}..{case.high}:{case.successor}" for case in value.cases]
            return [f"[{', '.join(cases)}]"]
        return []


def _leaf(value: Value) -> str:
    if value.op == ops.GLOBAL:
        return name_of(value.symbol)
    if value.op == ops.UNDEF:
        return f"undef:{value.type.name}"
    number = str(value.number) if value.type.is_integer else hex(value.number)
    return f"{number}:{value.type.name}"


def _is_named(value: Value) -> bool:
    has_results = value.op == ops.CALL and value.site.placement is not None
    return value.type is not VOID or value.op in (ops.ASM, ops.ASM_GOTO) or has_results
