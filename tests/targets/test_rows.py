"""Every row of the AArch64 and RISC-V tables, printed and read back, gives GNU as's bytes."""

import random

import pytest
from assemblers import MACHINES, assemble_both
from cross import LOAD_STORE

from ourocc.asm.instructions import MEMORY, Instruction, Label, immediate, register
from ourocc.targets.aarch64 import forms as a64
from ourocc.targets.aarch64.immediates import small_float
from ourocc.targets.aarch64.registers import SHIFT_IS_WRITTEN, indexed_memory
from ourocc.targets.risc import forms
from ourocc.targets.risc.forms import ZERO, keyword, keyword_with, symbolic
from ourocc.targets.riscv import forms as riscv

SLOT = 32  # each sample's bytes


def some_value(rng, number):
    steps = (number.most - number.least) // number.stride
    step = rng.choice([0, steps, rng.randint(0, steps), rng.randint(0, steps)])
    return number.origin + number.sign * (number.least + step * number.stride)


def some_number(rng, machine, number):
    if not number.field:
        return immediate(some_value(rng, number))
    field = machine.table.fields[machine.table.field_names[number.field]]
    modifier, kind = rng.choice(list(field.relocations.items()))
    is_local = machine.table.field_names[number.field] not in ("page", "call26", "callee")
    if field.is_relative and not modifier and is_local:
        return symbolic(Label("."), rng.choice([-8, 16, 40]), 0)
    if not kind or "pcrel_lo" in machine.modifier_names[modifier]:
        return immediate(some_value(rng, number))
    return symbolic(Label("tls" if machine.is_thread_local(modifier) else "far"), 0, modifier)


def some_register(rng, form):
    numbers = [*range(form.low, form.high + 1)] + [ZERO] * 4 * (form.zero >= 0)
    operand = register(rng.choice(numbers), form.size or 8)
    operand.variant, operand.scale = form.variant, form.count
    operand.value = some_value(rng, form.lane) if form.lane else 0
    return operand


def some_constant(rng):
    size = rng.choice([2, 4, 8, 16, 32, 64])
    run = (1 << rng.randint(1, size - 1)) - 1
    pattern = (run * (1 + (1 << size)) >> rng.randrange(size)) % (1 << size)
    wide = rng.getrandbits(16) << 16 * rng.randrange(4)
    mask = int.from_bytes(bytes(rng.choices([0, 255], k=8)), "little")
    value = rng.choice([pattern * ((1 << 64) // ((1 << size) - 1)), wide, ~wide, mask])
    value = rng.choice([value, value % (1 << 32), rng.randrange(64), rng.randrange(256)])
    return (value + (1 << 63)) % (1 << 64) - (1 << 63)


def some_operand(rng, machine, form, earlier):
    match form:
        case forms.RegisterForm():
            return some_register(rng, form)
        case forms.Tied():
            if form.step:
                earlier[form.other].register &= ~1
            return register(earlier[form.other].register + form.step, earlier[form.other].size)
        case forms.Number():
            return some_number(rng, machine, form)
        case a64.Group():
            return some_number(rng, machine, form.number)
        case forms.Memory():
            operand = some_number(rng, machine, form.offset)
            operand.kind, operand.variant = MEMORY, form.variant
            operand.register = some_register(rng, form.base).register
            return operand
        case forms.Keywords():
            word = rng.choice(list(form.values))
            return (
                keyword_with(word, some_value(rng, form.amount)) if form.amount else keyword(word)
            )
        case a64.SystemRegister():
            return keyword(rng.choice([*form.names, "s3_1_c15_c2_0"]))
        case riscv.ControlRegister():
            return keyword(rng.choice(list(form.names)))
        case riscv.UpperSix():
            return immediate(rng.choice([1, 31, 0xFFFE0, 0xFFFFF]))
        case a64.Fraction():
            return keyword(repr(0.0 if form.kind == "zero" else small_float(rng.randrange(256))))
        case a64.After():
            return rng.choice([immediate(form.size), register(rng.randrange(31), 8)])
        case a64.Indexed():
            registers = rng.randrange(32), rng.randrange(31)
            operand = indexed_memory(
                *registers, rng.choice([2, 3, 6, 7]), rng.choice([1, form.size])
            )
            operand.variant |= rng.choice([0, SHIFT_IS_WRITTEN])
            return operand
    return immediate(some_constant(rng))


def some_operands(rng, machine, row):
    for _ in range(1000):
        operands = []
        for form in row.forms:
            has_specifier = operands and operands[-1].modifier and form.default >= 0
            if has_specifier or (form.default >= 0 and rng.random() < 0.3):
                break
            operands.append(some_operand(rng, machine, form, operands))
        if row.encode(operands) >= 0:
            return operands
    raise AssertionError("no operands fit the row")


def samples(machine):
    rng = random.Random(1)
    lines = []
    for name in [name for name in machine.table.entries() if not name.startswith(".")]:
        mnemonic = machine.table.mnemonic(name)
        for row in mnemonic.rows:
            has_many = any(
                len(getattr(form, "values", getattr(form, "names", ""))) > 16 for form in row.forms
            )
            for _ in range(400 if has_many else 3):
                instruction = Instruction(mnemonic, some_operands(rng, machine, row))
                lines.append(machine.instruction_text(instruction))
    return list(dict.fromkeys(lines))


def linker_work(described):
    """GNU as leaves RISC-V's local branches to the linker too, though it fills them in."""
    relocations = described.get(".rela.text", [[]])[-1]
    return [each for each in relocations if each[2] in ("far", "tls")]


@pytest.mark.parametrize("architecture", LOAD_STORE)
def test_every_row(architecture, tmp_path):
    lines = samples(MACHINES[architecture]())
    text = "".join(f"{line}; .balign {SLOT}, 0\n" for line in lines)
    ours, theirs = assemble_both(architecture, text, tmp_path)
    for at, line in enumerate(lines):
        mine, gnu = (each[".text"][-1][SLOT * at : SLOT * (at + 1)] for each in (ours, theirs))
        assert mine == gnu, line
    assert linker_work(ours) == linker_work(theirs)
