"""Where an `asm` wants more registers than there are, the operands that allow memory go there."""

from typing import Final

from mypy_extensions import i64

from ourocc.codegen.target import Target
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import Access, AsmOperand, InlineAsm
from ourocc.ir.values import Value

_ALWAYS_ROOM_FOR: Final = 2  # operands and clobbers


def is_crowded(value: Value, target: Target) -> bool:
    statement = value.assembly
    if len(statement.operands) + len(statement.clobbers) <= _ALWAYS_ROOM_FOR:
        return False
    arguments = _arguments_of(value)
    if not any([_can_move(statement, index, each) for index, each in enumerate(arguments)]):
        return False
    dialect, general = target.asm_dialect(), target.bank_of(target.word).mask
    free = general & ~target.fixed_registers & ~(1 << target.frame_pointer)
    for name in statement.clobbers:
        number = dialect.register_number(name.lstrip("%"))
        if 0 <= number < 63:
            free &= ~(1 << number)
    on_entry: i64 = 0
    on_exit: i64 = 0
    for operand, argument in zip(statement.operands, arguments, strict=True):
        if operand.in_memory:
            on_entry += 0 if argument is None or ops.is_leaf(argument.op) else 1
        elif operand.type.is_integer and not _is_immediate(operand, argument):
            count = max(operand.type.size // target.word.size, 1)
            on_entry += count if operand.is_read or operand.is_early_clobber else 0
            on_exit += count if operand.is_output else 0
    return max(on_entry, on_exit) > int(free).bit_count()


def move_operands_to_memory(build: Builder, value: Value) -> Value:
    """The RESULTs of those operands are left for `load_result`."""
    statement = value.assembly.copy()
    statement.operands = statement.operands.copy()
    arguments = _arguments_of(value)
    for index, argument in enumerate(arguments):
        if _can_move(value.assembly, index, argument):
            operand = statement.operands[index] = statement.operands[index].as_memory()
            size = operand.type.size
            slot = arguments[index] = build.function.new_slot(size, size)
            if argument is not None:
                build.store(slot, 0, argument, Access(size))
    return build.assembly(statement, [each for each in arguments if each is not None])


def has_moved(result: Value) -> bool:
    source = result.args[0]
    return source.op == ops.ASM and source.assembly.operands[result.number].in_memory


def load_result(build: Builder, result: Value) -> Value:
    slot = _arguments_of(result.args[0])[result.number]
    assert slot is not None
    return build.load(result.type, slot, 0, Access(result.type.size))


def _arguments_of(value: Value) -> list[Value | None]:
    """By operand; None for a plain output."""
    remaining = value.args[::-1]
    operands = value.assembly.operands
    return [remaining.pop() if each.is_read or each.in_memory else None for each in operands]


def _is_immediate(operand: AsmOperand, argument: Value | None) -> bool:
    if operand.is_output or argument is None or argument.op != ops.CONST:
        return False
    return any([letter in "ing" for letter in operand.constraint])


def _can_move(statement: InlineAsm, index: int, argument: Value | None) -> bool:
    operand = statement.operands[index]
    if operand.in_memory or operand.register or not operand.type.is_integer:
        return False
    if "," in operand.constraint or not any([letter in "mog" for letter in operand.constraint]):
        return False
    ties = (str(index), f"[{operand.name}]")
    is_tied = any([tie in each.constraint for each in statement.operands for tie in ties])
    return not is_tied and not _is_immediate(operand, argument)
