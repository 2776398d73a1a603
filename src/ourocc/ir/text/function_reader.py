"""Reads the lines between a function's braces."""

import re
from itertools import pairwise
from typing import Final, cast, final

from ourocc.base.function_options import FunctionOptions
from ourocc.ir import ops
from ourocc.ir.bindings import DEEPEST_FORMULA, bind_on_entry, is_formula, new_formula, new_point
from ourocc.ir.debug import Activation, Local, SourceFunction, SourceVariable
from ourocc.ir.details import Access, CallSite, Case, Cases
from ourocc.ir.symbols import Symbol
from ourocc.ir.text import vocabulary as words
from ourocc.ir.text.field_reader import FieldReader, type_named
from ourocc.ir.text.printer import natural_alignment
from ourocc.ir.text.scanner import END, Line
from ourocc.ir.types import VOID, Type
from ourocc.ir.values import Block, Function, Value
from ourocc.ir.verifier import MalformedIR, verify

_CASE: Final = re.compile(r"(-?\d{1,40})\.\.(-?\d{1,40}):(\d{1,9})")
_operations: Final[dict[str, tuple[int, Type]]] = {}  # with their types, as they have been spelled


@final
class FunctionReader:
    """Makes every block and value first, since any line may mention those of a later one."""

    def __init__(self, function: Function, fields: FieldReader) -> None:
        self.function = function
        self.fields = fields
        self.leaves = function.module.leaves
        self.blocks: dict[str, Block] = {}
        self.values = {f"%{at}": parameter for at, parameter in enumerate(function.parameters)}
        self.lines: list[tuple[Value, Line]] = []
        self.sources: dict[Value, list[Block]] = {}  # of each phi's arguments
        self.activations: list[Activation] = []
        self.locals: dict[tuple[SourceVariable, Activation], Local] = {}
        self.bindings: dict[Value, list[Line]] = {}  # those just before each instruction

    def read(self, heading: Line, lines: list[Line]) -> None:
        starts = [at for at, line in enumerate(lines) if _is_heading(line.peek())]
        if not starts:
            heading.fail("the function has no blocks")
        for start, end in pairwise([*starts, len(lines)]):
            self.make_block(lines[start], lines[start + 1 : end])
        for line in lines[: starts[0]]:
            self.read_preamble(line)
            line.expect(END)
        for value, line in self.lines:
            self.read_operands(value, line)
        if self.fields.is_debugged and not self.activations:
            heading.fail("with debugging information, a function needs an activation")
        for value, line in self.lines:
            if self.bindings and value in self.bindings:
                for binding in self.bindings[value]:
                    self.read_binding(binding, value)
            self.read_details(value, line)
        for block in self.function.blocks:
            self.match_phis(block)

    def verify(self, heading: Line) -> None:
        try:
            verify(self.function)
        except MalformedIR as error:
            dict(self.lines).get(cast(Value, error.value), heading).fail(error.rule)

    def name(self, line: Line, name: str, value: Value) -> None:
        if self.values.setdefault(name, value) is not value:
            line.fail(f"'{name}' is defined twice")

    def make_block(self, heading: Line, lines: list[Line]) -> None:
        function, name = self.function, heading.take()[:-1]
        if name in self.blocks:
            heading.fail(f"'{name}' is defined twice")
        block = self.blocks[name] = function.new_block() if self.blocks else function.entry
        if heading.peek():
            block.label = self.fields.symbol(heading, heading.take())
        heading.expect(END)
        bindings: list[Line] = []
        for line in lines:
            if not block.is_terminated() and line.peek() in ("holds", "bind"):
                bindings.append(line)
                continue
            value = self.make_value(line)
            if bindings:
                self.bindings[value], bindings = bindings, []
            value.block = block
            if block.is_terminated() or (value.op == ops.PHI and block.body):
                line.fail("it is out of place")
            if value.has(ops.TERMINATOR):
                block.terminator = value
            else:
                (block.phis if value.op == ops.PHI else block.body).append(value)
        if not block.is_terminated():
            heading.fail("the block has no terminator")

    def make_value(self, line: Line) -> Value:
        name = line.take() if line.peek().startswith("%") else ""
        if name:
            line.expect("=")
        word = line.take()
        if word not in _operations:
            operation, dot, type = word.partition(".")
            op = line.choice(operation, words.OPERATIONS, "an operation")
            _operations[word] = op, type_named(line, type) if dot else VOID
        op, result = _operations[word]
        value = self.function.new_value(op, result, [])
        if name:
            self.name(line, name, value)
        self.function.has_member_marks |= op == ops.MEMBER
        self.lines.append((value, line))
        return value

    def read_preamble(self, line: Line) -> None:
        function, fields, word = self.function, self.fields, line.take()
        if word == "options":
            function.symbol.options = read_options(line, fields)
        elif word == "restrict":
            for _ in line.items("[", "]"):
                parameter = self.operand(line)
                if parameter.op != ops.PARAM:
                    line.fail("only a parameter can be restricted")
                parameter.flags |= ops.RESTRICT
        elif word == "labels":
            function.labels = cast(list[Symbol], fields.value(line, [words.SYMBOL]))
        elif word == "activation":
            source = cast(SourceFunction, fields.thing(line, "source"))
            if self.activations:
                self.activations.append(Activation(source, self.position(line, None)))
            else:
                line.expect("nowhere")
                self.activations.append(Activation(source, 0))
                new_point(function, None, self.activations[0])
        elif word.startswith("$"):
            line.expect("=")
            line.expect("slot")
            address = function.new_slot(line.size(line.take()), line.alignment(line.take()))
            fields.fill(line, address.slot, words.SLOTS)
            self.name(line, word, address)
        else:
            line.refuse("a slot or a block", word)

    def activation(self, line: Line, number: str) -> Activation:
        index = line.size(number) if number else 0
        if index >= len(self.activations):
            line.fail("the position's activation has not been listed")
        return self.activations[index]

    def position(self, line: Line, block: Block | None) -> int:
        """With a point of its own, after those that the block has so far."""
        place, _, number = line.take().partition("/")
        in_source = self.fields.position(line, place)
        activation = self.activation(line, number)
        return in_source | new_point(self.function, block, activation)

    def read_binding(self, line: Line, before: Value) -> None:
        is_on_entry = line.take() == "holds"
        name, _, number = line.take().partition("/")
        variable = self.fields.shared.get(name, ("", None))[1]
        if not isinstance(variable, SourceVariable):
            line.refuse("the number of a defined variable", name)
        activation, block = self.activation(line, number), before.home
        local = self.locals.setdefault((variable, activation), Local(variable, activation))
        if is_on_entry:
            bind_on_entry(block, local, self.formula(line, DEEPEST_FORMULA))
        else:
            new_point(self.function, block, activation, local, self.formula(line, DEEPEST_FORMULA))
        line.expect(END)

    def formula(self, line: Line, depth: int) -> Value:
        if not line.accept("("):
            return self.operand(line)
        if depth == 0:
            line.fail("the formula is nested too deeply")
        operation, _, type = line.take().partition(".")
        op = line.choice(operation, words.OPERATIONS, "an operation")
        formula = new_formula(op, type_named(line, type), [self.formula(line, depth - 1)])
        while line.accept(","):
            formula.args.append(self.formula(line, depth - 1))
        if not is_formula(formula) or len(formula.args) != ops.ARITIES[op]:
            line.fail("a debugger cannot work that out")
        line.expect(")")
        return formula

    def operand(self, line: Line) -> Value:
        word = line.take()
        value = self.values.get(word) or self.fields.leaves.get(word)
        if value is None:
            value = self.fields.leaves[word] = self.leaf(line, word)
        return value

    def leaf(self, line: Line, word: str) -> Value:
        if word.startswith("@"):
            return self.leaves.address_of(self.fields.symbol(line, word))
        if word.startswith(("%", "$")):
            line.fail(f"'{word}' is not defined")
        number, colon, name = word.partition(":")
        if not colon:
            line.refuse("an operand", word)
        type = type_named(line, name)
        if number == "undef":
            return self.leaves.undefined_of(type)
        if not type.smallest <= line.number(number) <= type.mask:
            line.fail(f"'{number}' does not fit in {name}")
        return self.leaves.constant(type, line.number(number))

    def block(self, line: Line) -> Block:
        word = line.take()
        if word not in self.blocks:
            line.refuse("a block", word)
        return self.blocks[word]

    def read_operands(self, value: Value, line: Line) -> None:
        has_more = _is_operand(line.peek())
        while has_more:
            if value.op == ops.PHI:
                self.sources.setdefault(value, []).append(self.block(line))
            if value.has(ops.TERMINATOR) and line.peek().startswith("b"):
                successor = self.block(line)
                value.home.successors.append(successor)
                successor.predecessors.append(value.home)
            else:
                value.args.append(self.operand(line))
            has_more = line.accept(",")

    def read_details(self, value: Value, line: Line) -> None:
        fields = self.fields
        if line.peek().startswith("#"):
            word = line.take()[1:]
            if value.op in words.BY_OPERATION:
                value.number = line.choice(word, words.OPERATIONS, "an operation")
            else:
                value.number = line.number(word)
        while line.peek() in words.FLAGS:
            value.flags |= words.FLAGS[line.take()]
        if value.has(ops.ACCESS) or value.op == ops.FENCE:
            value.detail = self.access(value, line)
        elif value.op == ops.CALL:
            value.detail = CallSite(fields.signature(line))
            fields.fill(line, value.detail, words.CALLS)
        elif value.op == ops.VA_ARG:
            value.detail = fields.shape(line)
        elif value.op == ops.ASM or value.op == ops.ASM_GOTO:
            value.detail = fields.thing(line, "asm")
        elif value.op == ops.SWITCH:
            value.detail = _cases(line)
        if value.op in (ops.BRANCH, ops.SWITCH, ops.JUMP_INDIRECT) and line.accept("weights"):
            line.expect("=")
            weights = cast(list[int], fields.value(line, [words.SIZE]))
            value.detail = Cases(value.cases, weights) if value.op == ops.SWITCH else weights
        value.position = 0 if fields.is_debugged else line.position
        if line.accept("at"):
            line.expect("=")
            value.position = self.position(line, None if value.op == ops.PHI else value.block)
        line.expect(END)

    def access(self, value: Value, line: Line) -> Access:
        start, end = line.index, len(line.words)
        if end - start >= 3 and line.words[end - 3] == "at":
            end -= 3
        alignment = natural_alignment(value)
        text = f"{alignment} {' '.join(line.words[start:end])}"
        access = self.fields.accesses.get(text)
        if access is not None:
            line.index = end
            return access
        given = self.fields.read(line, words.ACCESSES)
        given.setdefault("alignment", alignment)
        access = self.fields.accesses[text] = Access(**given)  # type: ignore[arg-type]
        return access

    def match_phis(self, block: Block) -> None:
        """The predecessors take the order that the first phi gives them."""
        for phi in block.phis:
            sources = self.sources.get(phi, [])
            if phi is not block.phis[0] and sources == block.predecessors:
                continue
            if len(sources) != len(block.predecessors) or set(sources) != set(block.predecessors):
                dict(self.lines)[phi].fail("a phi must name each predecessor once")
            if phi is block.phis[0]:
                block.predecessors = sources
            else:
                arguments = dict(zip(sources, phi.args, strict=True))
                phi.args = [arguments[source] for source in block.predecessors]


def _is_heading(word: str) -> bool:
    return word.endswith(":") and word.startswith("b") and word[1:-1].isdecimal()


def _is_operand(word: str) -> bool:
    """Or a block."""
    first = word[:1]
    if first == "b" or first == "-":
        return word[1:2].isdecimal()
    return (
        first == "%"
        or first == "@"
        or first == "$"
        or first.isdecimal()
        or word.startswith("undef:")
    )


def read_options(line: Line, fields: FieldReader) -> FunctionOptions:
    usual = fields.options
    settings, language = usual.settings.copy(), usual.language.copy()
    known = words.option_values(usual)
    features: set[str] = set()
    while line.peek():
        name = line.take()
        if name not in known:
            line.refuse("an option", name)
        line.expect("=")
        value, old = fields.value(line, words.ANY), known[name]
        if isinstance(old, set) and isinstance(value, list):
            value = {str(each) for each in value}
        if type(value) is not (bool if old is None else type(old)):
            line.fail(f"the value does not suit '{name}'")
        if name == "named_features":
            features = cast(set[str], value)
        else:
            setattr(settings if hasattr(settings, name) else language, name, value)
    options = FunctionOptions(language, settings)
    options.named_features = features
    return options


def _cases(line: Line) -> Cases:
    cases: list[Case] = []
    for _ in line.items("[", "]"):
        match = _CASE.fullmatch(line.take())
        if match is None:
            line.refuse("a case such as 1..3:2", line.peek(-1))
        case = Case(int(match[1]), int(match[2]), int(match[3]))
        if case.low > case.high or (cases and cases[-1].high >= case.low):
            line.fail("the cases are out of order")
        cases.append(case)
    return Cases(cases)
