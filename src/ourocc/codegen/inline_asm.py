"""Binds the operands of `asm` statements, and fills in their templates.

Constraints become what any instruction has. A register class is a mask on a fresh virtual
register; a tie is a copy into the output; an early clobber is an output that is already live,
holding nothing, while the inputs are read.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import NO_REGISTER, READ, REGISTER, WRITE, Operand, immediate, register
from ourocc.base.diagnostics import CompileError
from ourocc.base.settings import FIXED_ADDRESS
from ourocc.codegen.machine import ASSEMBLY, DEFINE, FIRST_VIRTUAL, NO_MNEMONIC, Bank, Step, pseudo
from ourocc.codegen.selection import Selection, register_size
from ourocc.ir import ops
from ourocc.ir.details import CALLEE_SAVED, AsmOperand, InlineAsm
from ourocc.ir.symbols import THREAD_LOCAL
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Value

_ANY_CONSTANT: Final = "ingXEF"
_ANY_REGISTER: Final = "rgXp"
_DIGITS: Final = "0123456789"
_DEEPEST_CONSTANT: Final = 4


class AsmDialect:
    """A target's constraint letters and operand modifiers."""

    def __init__(self) -> None:
        self.address_letters = "isgX"  # those that allow a symbol
        self.escapes: dict[str, str] = {}  # the letters that follow a `%` with no operand

    def registers_for(self, letter: str, type: Type) -> i64:
        """The mask of registers that a constraint letter allows; 0 if it names none."""
        raise NotImplementedError

    def bank_holding(self, mask: i64) -> Bank:
        raise NotImplementedError

    def fits(self, letter: str, number: int) -> bool:
        """Whether a constraint letter allows this constant."""
        raise NotImplementedError

    def register_number(self, name: str) -> i64:
        """-1 if there is no such register."""
        raise NotImplementedError

    def register_after(self, number: i64) -> i64:
        """Where a register variable of two words has its upper half."""
        return number + 1

    def is_special(self, constraint: str) -> bool:
        """Whether the operand lives outside the allocator's registers, as flags do."""
        return False

    def before(self, selection: Selection, binding: "Binding") -> None:
        """Put special inputs in place."""

    def after(self, selection: Selection, statement: InlineAsm, results: list[Value]) -> None:
        """Collect special outputs."""

    def spell(self, operand: Operand, modifier: str) -> str | None:
        """None if the modifier does not apply to the operand."""
        raise NotImplementedError

    def has_dialect_braces(self) -> bool:
        """Whether `{att|intel}` in a template stands for its first alternative."""
        return False


@final
class Binding:
    def __init__(self, selection: Selection, value: Value) -> None:
        self.selection = selection
        self.dialect = selection.target.asm_dialect()
        self.value = value
        self.statement = value.assembly
        self.inputs: dict[i64, Value] = {}  # by operand index
        for index, operand in enumerate(self.statement.operands):
            if operand.is_read or operand.in_memory:
                self.inputs[index] = value.args[len(self.inputs)]
        # Operands that want one value in one register share it.
        self.fixed_inputs: dict[tuple[int, Value | None], int] = {}
        self.constraints = self.choose_alternative()
        self.step = Step(ASSEMBLY, NO_MNEMONIC, [], 0)
        self.step.detail = self.statement

    def error(self, message: str) -> CompileError:
        return CompileError(self.value.position, message)

    def choose_alternative(self) -> list[str]:
        """The first column of comma-separated constraints that every operand can meet."""
        choices = [operand.constraint.split(",") for operand in self.statement.operands]
        for column in range(min([len(each) for each in choices], default=1)):
            constraints = [each[column] for each in choices]
            if all([self.can_meet(index, each) for index, each in enumerate(constraints)]):
                return constraints
        raise self.error("impossible constraint in 'asm'")

    def can_meet(self, index: i64, constraint: str) -> bool:
        operand = self.statement.operands[index]
        if operand.in_memory:
            return any([letter in "moV<>gX" for letter in constraint])
        return (
            self.tie_of(constraint) >= 0
            or self.dialect.is_special(constraint)
            or self.as_immediate(index, constraint) is not None
            or self.mask_of(operand, constraint) != 0
        )

    def tie_of(self, constraint: str) -> i64:
        """The output that this input must share a place with, or -1."""
        if "[" in constraint:
            name = constraint[constraint.find("[") + 1 : constraint.find("]")]
            return _index_named(self.statement, name)
        digits = "".join([letter for letter in constraint if letter in _DIGITS])
        return int(digits) if digits and "@" not in constraint else -1

    def as_immediate(self, index: i64, constraint: str) -> Operand | None:
        if self.statement.operands[index].is_output:
            return None
        value, addend = _base_and_addend(self.inputs[index], _DEEPEST_CONSTANT)
        for letter in constraint:
            if value.op == ops.CONST and value.type.size <= 8:
                number = integer_of_size(value.type.size).wrap(value.number + addend)
                if letter in _ANY_CONSTANT or self.dialect.fits(letter, number):
                    return immediate(number)
            elif value.op == ops.GLOBAL and letter in self.dialect.address_letters:
                # Position-independent code can only mention an address, so prefer a register.
                is_absolute = self.selection.settings.relocation_model == FIXED_ADDRESS
                if is_absolute or letter == "X" or not any([c in constraint for c in "rg"]):
                    operand = immediate(addend)
                    operand.symbol = self.selection.label(value)
                    return operand
        return None

    def mask_of(self, operand: AsmOperand, constraint: str) -> i64:
        if operand.register:
            number = self.named_register(operand.register)
            if operand.is_upper_half:
                number = self.dialect.register_after(number)
            if number >= 63 or number == self.selection.target.scratch:
                raise self.error(f"the compiler keeps the register '{operand.register}' for itself")
            return 1 << number
        mask: i64 = 0
        for letter in constraint or "r":
            mask |= self.dialect.registers_for(
                "r" if letter in _ANY_REGISTER else letter, operand.type
            )
        own_bank = self.selection.target.bank_of(operand.type).mask
        if "X" in constraint and own_bank:
            return own_bank
        return mask & own_bank or mask

    def named_register(self, name: str) -> i64:
        number = self.dialect.register_number(name.lstrip("%"))
        if number < 0:
            raise self.error(f"unknown register name '{name}' in 'asm'")
        return number

    def bind(self) -> None:
        selection, step = self.selection, self.step
        tied = {self.tie_of(each): index for index, each in enumerate(self.constraints)}
        for index in range(len(self.constraints)):
            step.operands.append(self.bind_operand(index, tied.get(index, -1)))
        for name in self.statement.clobbers:
            if name == CALLEE_SAVED:
                step.writes |= selection.target.callee_saved & ~selection.machine.reserved
            elif name not in ("memory", "cc", "redzone") and self.named_register(name) < 63:
                step.writes |= 1 << self.named_register(name)
        self.dialect.before(selection, self)
        if step.writes:
            # Live through the statement, so that no operand gets them.
            selection.add(pseudo(DEFINE)).writes = step.reads = step.writes
        selection.add(step)
        selection.machine.has_assembly = True

    def bind_operand(self, index: i64, tied_input: i64) -> Operand:
        selection = self.selection
        operand, constraint = self.statement.operands[index], self.constraints[index]
        if operand.in_memory:
            return selection.target.address(selection, self.inputs[index], operand.space)
        tie = self.tie_of(constraint)
        if tie >= 0 or self.dialect.is_special(constraint):
            placeholder = register(NO_REGISTER, operand.type.size)
            placeholder.value = tie
            return placeholder
        constant = self.as_immediate(index, constraint)
        if constant is not None:
            constant.size = operand.type.size
            return constant
        mask = self.mask_of(operand, constraint)
        source = self.inputs.get(index if operand.is_read else tied_input)
        if not operand.is_output and (mask, source) in self.fixed_inputs:
            self.step.roles |= READ << 2 * index
            return register(self.fixed_inputs[mask, source], operand.type.size)
        number = register_for(selection, self.value, index, mask)
        if source is not None and mask & (mask - 1) == 0:
            self.fixed_inputs[mask, source] = number
        role: i64 = WRITE if operand.is_output else 0
        if source is not None:
            self.load_input(source, number)
            role |= READ
        elif operand.is_early_clobber:
            selection.define(number, operand.type)
            role |= READ
        self.step.roles |= role << 2 * index
        return register(number, operand.type.size)

    def is_reading_of(self, value: Value, number: i64) -> bool:
        """Whether `value` was just read from a global register variable in this register."""
        if value.op != ops.RESULT or value.args[0].op != ops.ASM or value.uses != 1:
            return False
        name = value.args[0].assembly.operands[value.number].register
        is_fresh = value.mark == self.value.mark  # nothing with an effect came between
        return is_fresh and name != "" and self.named_register(name) == number

    def load_input(self, source: Value, number: i64) -> None:
        selection = self.selection
        if number < FIRST_VIRTUAL:
            if not self.is_reading_of(source, number):
                selection.move_into(source, number)
            return
        virtual = selection.machine.virtual(number)
        virtual.size = max(virtual.size, register_size(source.type))
        if virtual.bank is selection.target.bank_of(source.type):
            selection.move_into(source, number)
        else:
            selection.copy(selection.register_of(source), number, source.type)


def _base_and_addend(value: Value, depth: i64) -> tuple[Value, int]:
    """A constant stays one to `asm`, though a pass has hoisted it or copied its computation."""
    if value.op == ops.MATERIALIZE:
        leaf = value.args[0]
        return value if leaf.op == ops.GLOBAL and leaf.symbol.has(THREAD_LOCAL) else leaf, 0
    if depth > 0 and (value.op == ops.OFFSET or value.op == ops.ADD):
        step = _base_and_addend(value.args[1], 0)[0]
        if step.op == ops.CONST:
            base, addend = _base_and_addend(value.args[0], depth - 1)
            return base, addend + step.number
    elif depth > 0 and value.op == ops.PHI and len(value.args) <= 8:
        choices = {_base_and_addend(each, depth - 1) for each in value.args if each is not value}
        if len(choices) == 1:
            return choices.pop()
    return value, 0


def register_for(selection: Selection, statement: Value, index: i64, mask: i64) -> i64:
    """The register of an operand; the same one each time that it is asked for."""
    known = selection.asm_outputs.setdefault(statement, {})
    if index not in known:
        bank = selection.target.asm_dialect().bank_holding(mask)
        size = register_size(statement.assembly.operands[index].type)
        if mask & (mask - 1) == 0 and mask & selection.machine.reserved:
            return int(mask).bit_length() - 1
        known[index] = selection.machine.new_virtual(bank, size)
        selection.machine.virtual(known[index]).allowed = mask & bank.mask
    return known[index]


def select_assembly(selection: Selection, value: Value) -> None:
    binding = Binding(selection, value)
    binding.bind()
    if value.op == ops.ASM:
        _read_outputs(binding, selection.results_of(value))


def select_goto_result(selection: Selection, result: Value) -> None:
    """An `asm goto`'s outputs are read in each block that it may lead to."""
    _read_outputs(Binding(selection, result.args[0]), [result])


def _read_outputs(binding: Binding, results: list[Value]) -> None:
    selection = binding.selection
    binding.dialect.after(selection, binding.statement, results)
    for result in results:
        constraint = binding.constraints[result.number]
        if not binding.dialect.is_special(constraint) and selection.is_wanted(result):
            mask = binding.mask_of(binding.statement.operands[result.number], constraint)
            source = register_for(selection, binding.value, result.number, mask)
            selection.copy(source, selection.register_of(result), result.type)


def _index_named(statement: InlineAsm, name: str) -> i64:
    names = [operand.name for operand in statement.operands]
    return names.index(name) if name in names else -1


def fill_template(step: Step, dialect: AsmDialect, labels: list[str], serial: i64) -> str:
    """The text of an `asm` whose operands have their places."""
    statement = step.detail
    assert isinstance(statement, InlineAsm)
    if statement.is_basic:
        return statement.template
    template = statement.template
    parts: list[str] = []
    index = 0
    is_skipping = in_braces = False
    while index < len(template):
        text = template[index]
        index += 1
        if text == "%":
            text, index = _escape(step, statement, dialect, labels, serial, index)
        elif dialect.has_dialect_braces() and (text == "{" or (in_braces and text in "|}")):
            in_braces, is_skipping = text != "}", text == "|"
            continue
        if not is_skipping:
            parts.append(text)
    return "".join(parts)


def _escape(
    step: Step,
    statement: InlineAsm,
    dialect: AsmDialect,
    labels: list[str],
    serial: i64,
    index: int,
) -> tuple[str, int]:
    """What the `%` before `index` stands for, and where the template goes on."""
    template = statement.template + "\0\0"
    first = template[index]
    if first in "%{|}":
        return first, index + 1
    if first == "=":
        return str(serial), index + 1
    if first in dialect.escapes:
        return dialect.escapes[first], index + 1
    modifier = first if first.isalpha() else ""
    start = end = index + len(modifier)
    operands = [operand for operand in statement.operands if not operand.is_upper_half]
    # Each read-and-written output counts as an input too, numbered after the others.
    twice = [n for n, operand in enumerate(operands) if operand.is_output and operand.is_read]
    if template[start] == "[":
        end = template.find("]", start) + 1
        name = template[start + 1 : end - 1]
        if name in statement.labels:
            return labels[statement.labels.index(name)], end
        number = int(_index_named(statement, name))
    else:
        while template[end] in _DIGITS:
            end += 1
        number = int(template[start:end] or "-1")
    beyond = number - len(operands) - len(twice)
    if 0 <= beyond < len(labels):
        return labels[beyond], end
    if number < 0 or beyond >= 0:
        raise CompileError(step.position, "invalid 'asm': operand number missing or out of range")
    operand = step.operands[number if number < len(operands) else twice[number - len(operands)]]
    if operand.kind == REGISTER and operand.register == NO_REGISTER and operand.value >= 0:
        output = step.operands[operand.value]
        operand = register(output.register, operand.size) if output.kind == REGISTER else output
    text = dialect.spell(operand, modifier)
    if text is None:
        raise CompileError(step.position, f"invalid 'asm': operand modifier '{modifier}'")
    return text, end
