"""Every row of AVX-512's table, with each decoration that it takes, against GNU as."""

import random

import pytest
from asm.gnu_as import assert_same_lines, needs_gnu_as
from asm.test_x86_rows import address

from ourocc.asm.instructions import MEMORY, REGISTER, immediate, register
from ourocc.targets.x86 import evex, table
from ourocc.targets.x86.printer import operand_text
from ourocc.targets.x86.registers import K0, RAX, RBP, RIP, RSP, XMM0, XMM16, register_named


def operand_pool(is_long):
    numbers = (1, 6, 9, 15, 16, 22, 27) if is_long else (1, 6)
    names = [f"{letter}mm{number}" for letter in "xyz" for number in numbers]
    names += ["k0", "k5", "ecx"] + ["r9d", "rdx", "r12"] * is_long
    registers = [register(*register_named(name)) for name in names] + [immediate(3)]
    places = [address(base, 64) for base in (RAX, RSP, RBP, 13 * is_long)]
    places += [address(RAX, -128, 7 + 5 * is_long, 4)]
    for index in (XMM0 + 5, XMM0 + 12, XMM16 + 3, XMM16 + 14) if is_long else (XMM0 + 5,):
        places += [address(RAX, 64, index, 4, index_size=size) for size in (16, 32, 64)]
    rare = [address(RAX, 0), address(RAX, 1), address(RAX, 8128), address(RAX, 8192)]
    rare.append(address(RIP, 64) if is_long else address(RBP, 66, size=2))
    return [[(each, table.classify(each)) for each in part] for part in (registers, places, rare)]


def samples(mode):
    random.seed(mode)
    width = 8 if mode == table.MODE_64 else 4
    registers, places, rare = operand_pool(width == 8)
    for name in evex.families():
        for row in evex.rows_of(name):
            masks = [row.first, row.second, row.third, row.fourth][: row.count]
            for pools in ([registers], [places, registers], [rare, places, registers]):
                choices = [
                    next(filter(None, ([o for o, bits in p if bits & mask] for p in pools)), [])
                    for mask in masks
                ]
                if row.modes & mode and all(choices) and (len(pools) < 3 or random.random() < 0.3):
                    operands = [random.choice(fitting) for fitting in choices]
                    yield from decorated(name, row, operands, width)


def decorated(name, row, operands, width):
    texts = [operand_text(operand, width) for operand in operands]
    if not row.flags & table.EVEX:
        yield f"{{vex}} {name} {', '.join(texts)}"
        return
    last = operands[-1]
    if any(operand.index_size for operand in operands):
        texts[-1] += "{%k2}"
    elif not row.flags & table.UNMASKED:
        can_zero = last.kind == REGISTER and last.register < K0
        texts[-1] += random.choice(["", "{%k7}", "{%k1}" + "{z}" * can_zero])
    at = [n for n, operand in enumerate(operands) if operand.kind == MEMORY]
    if len({each.length for each in evex.fitting_rows(name, operands, row.modes)}) == 1 or not at:
        yield f"{{evex}} {name} {', '.join(texts)}"
    if at and row.flags & table.BROADCASTS:
        texts[at[0]] += f"{{1to{row.memory_size // (8 if row.flags & table.WIDE else 4)}}}"
    elif not at and row.flags & (table.ROUNDS | table.SUPPRESSES):
        mode = f"r{random.choice('nduz')}-sae" if row.flags & table.ROUNDS else "sae"
        texts.insert(int("mm" not in texts[0]), f"{{{mode}}}")
    else:
        return
    yield f"{name} {', '.join(texts)}"


@needs_gnu_as
@pytest.mark.parametrize(("mode", "bits", "step"), [(table.MODE_64, 64, 1), (table.MODE_32, 32, 5)])
def test_rows_match_gnu_as(mode, bits, step):
    lines = list(samples(mode))
    assert len(lines) > 4000
    assert_same_lines(lines[::step], bits)
