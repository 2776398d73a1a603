"""Every row of the x86 table, in every mode, against GNU as."""

import random

import pytest
from asm.gnu_as import assemble, assert_same, describe, gnu_assemble, needs_gnu_as

from ourocc.asm.instructions import (
    IMMEDIATE,
    NO_REGISTER,
    READ,
    REGISTER,
    WRITE,
    Instruction,
    Label,
    immediate,
    memory,
    register,
    target,
)
from ourocc.targets.x86 import table
from ourocc.targets.x86.printer import instruction_text
from ourocc.targets.x86.registers import FS, RAX, RBP, RBX, RDI, RIP, RSI, XMM0, register_named

LEGACY = (
    "al cl bl ax cx dx si eax ecx ebp edi xmm0 xmm3 xmm7 ymm1 ymm2 ymm6 mm1 mm6 st st(3) "
    "es cs ss ds fs gs cr3 dr6"
)
LONG = "sil r9b r11w r8d r13d rax rdx rsp r12 r15 xmm9 xmm15 ymm8 ymm14 cr8"
NUMBERS = [0, 1, 3, -1, 127, -128, 128, 255, 0x1234, 0xFFFF, 0x12345678, -0x80000000, 0xFFFFFFFF]
STRINGS = ("movs", "cmps", "lods", "scas", "stos", "ins", "outs", "xlat")


def address(base, displacement, index=NO_REGISTER, scale=1, size=0, index_size=0):
    operand = memory(base, displacement)
    operand.index, operand.scale, operand.size, operand.index_size = index, scale, size, index_size
    return operand


def operand_pool(mode):
    is_long = mode == table.MODE_64
    names = LEGACY.split() + (LONG.split() if is_long else ["ah"])
    pool = [register(*register_named(name)) for name in names]
    pool += [immediate(number) for number in NUMBERS + [0x123456789A] * is_long]
    bases = range(16 if is_long else 8)
    pool += [address(base, random.choice([0, 8, -128, 128])) for base in bases]
    pool += [address(base, 0, 7 + 5 * is_long, random.choice([1, 2, 4, 8])) for base in bases]
    pool += [address(NO_REGISTER, 64), address(NO_REGISTER, 4, RBX, 4), address(RAX, 0, size=4)]
    pool += [address(RAX, 8, XMM0 + 5, 4, index_size=size) for size in (16, 32)]
    pool.append(address(RBX, 16))
    pool[-1].segment = FS
    if is_long:
        pool += [address(RIP, 16), address(NO_REGISTER, 0x1122334455)]
    else:
        pool += [address(RBP, 0, size=2), address(RBX, 300, RSI, size=2), address(RDI, 0, size=2)]
    return [*pool, target(Label("start"))]


def all_mnemonics():
    stems = [prefix + name for name in table.families() for prefix in ("", "v")]
    names = sorted({stem + suffix for stem in stems for suffix in ("", *"bwlq")})
    return [found for found in map(table.known_mnemonic, names) if found]


def samples(mode):
    """A few instructions that each row matches."""
    random.seed(mode)
    pool = [(operand, table.classify(operand)) for operand in operand_pool(mode)]
    width = 8 if mode == table.MODE_64 else 4
    for mnemonic in all_mnemonics():
        for row in mnemonic.rows():
            if not row.modes & mode:
                continue
            masks = [row.first, row.second, row.third, row.fourth][: row.count]
            choices = [[operand for operand, bits in pool if bits & mask] for mask in masks]
            if not all(choices):
                continue  # the row is for registers that this mode lacks
            for _ in range(3 if masks else 1):
                operands = [random.choice(fitting) for fitting in choices]
                text = instruction_text(Instruction(mnemonic, operands), width)
                if is_meaningful(mnemonic.name, row, operands, text):
                    yield text


def is_meaningful(name, row, operands, text):
    """The table takes some operands that GNU as checks further; they are tested elsewhere."""
    is_unsized = name in table.families() and all(o.kind != REGISTER for o in operands)
    if (name in STRINGS or name[:-1] in STRINGS) and operands and row.escape == 0:
        return row.opcode in (0x63,)
    if is_unsized and any(
        operand.kind == IMMEDIATE and operand.value > 127 for operand in operands
    ):
        return False  # with no size to go by, GNU as guesses one from the number
    if "gather" in name:
        return len({operands[0].register, operands[1].index, operands[2].register}) == 3
    if "1122334455" in text or str(0x1122334455) in text:
        return row.opcode in range(0xA0, 0xA4) and row.escape == 0
    return not any(row.places >> 8 * n & 15 == 0 and row.lead == 1 for n in range(row.count))


@needs_gnu_as
@pytest.mark.parametrize(
    ("mode", "directive"),
    [
        (table.MODE_64, ".code64"),
        (table.MODE_32, ".code32"),
        (table.MODE_16, ".code16"),
        (table.MODE_16_GCC, ".code16gcc"),
    ],
)
def test_rows_match_gnu_as(mode, directive):
    bits = 64 if mode == table.MODE_64 else 32
    lines = sorted(set(samples(mode)))
    assert len(lines) > 4000

    def source(lines):
        body = [
            f"i{n}: start{n}: {line.replace('start', f'start{n}')}" for n, line in enumerate(lines)
        ]
        return "\n".join([directive, *body, f"i{len(lines)}:", ""])

    def encodings(data):
        parts = describe(data)
        starts = [parts[f"symbol i{n}"][3] for n in range(len(lines) + 1)]
        return [parts[".text"][-1][a:b].hex() for a, b in zip(starts, starts[1:], strict=False)]

    # A sample may be one that GNU as refuses, but each mnemonic must keep some.
    errors = gnu_assemble(source(lines), bits)[1].splitlines()
    refused = {int(error.split(":")[1]) - 2 for error in errors if "Error" in error}
    names = {line.split()[0] for line in lines}
    lines = [line for n, line in enumerate(lines) if n not in refused]
    assert names == {line.split()[0] for line in lines}
    ours, complaints = assemble(source(lines), bits, ["-W"])
    assert not complaints
    theirs = encodings(gnu_assemble(source(lines), bits)[0])
    pairs = zip(lines, encodings(ours), theirs, strict=True)
    wrong = [f"{line}: {a}, not {b}" for line, a, b in pairs if a != b]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("addl", [READ, READ | WRITE]),
        ("cmpq", [READ, READ]),
        ("movzbl", [READ, WRITE]),
        ("imulq", [READ]),
        ("imulq", [READ, READ | WRITE]),
        ("imulq", [READ, READ, WRITE]),
        ("cmovneq", [READ, READ | WRITE]),
        ("setb", [WRITE]),
        ("movsd", [READ, WRITE]),
        ("movsbl", [READ, WRITE]),
        ("cvtsi2sdq", [READ, WRITE]),
        ("xchgq", [READ | WRITE, READ | WRITE]),
        ("shldq", [READ, READ, READ | WRITE]),
        ("vaddps", [READ, READ, WRITE]),
        ("popq", [WRITE]),
    ],
)
def test_roles(name, roles):
    assert table.mnemonic(name).roles(len(roles)) == sum(r << 2 * n for n, r in enumerate(roles))


def test_rows_of_a_mnemonic_agree_on_roles():
    for mnemonic in all_mnemonics():
        for row in mnemonic.rows():
            if mnemonic.name not in ("movsb", "movsw", "movsl"):  # each names two instructions
                assert row.roles == mnemonic.roles(row.count), mnemonic.name


@needs_gnu_as
def test_sse2avx_encodes_as_gnu_as_does():
    lines = """
        addsd %xmm1, %xmm2; movss %xmm1, %xmm2; movss (%rax), %xmm2; movaps %xmm9, (%rax)
        cvtsi2sd %rax, %xmm1; cvttsd2si %xmm1, %eax; sqrtsd %xmm1, %xmm2; ucomisd %xmm1, %xmm2
        psllw $1, %xmm3; pshufd $1, %xmm1, %xmm2; shufps $1, %xmm1, %xmm2; movq %rax, %xmm1
        blendvpd %xmm0, %xmm1, %xmm2; blendvps %xmm1, %xmm2; cmpltsd %xmm1, %xmm2
        ldmxcsr (%rax); stmxcsr (%rax); vaddps %ymm1, %ymm2, %ymm3
        paddb %mm1, %mm2; cvtpi2ps %mm1, %xmm2; sha1msg1 %xmm1, %xmm2; call f; movq %rax, %rbx
    """
    assert_same(lines, arguments=["-msse2avx"])
