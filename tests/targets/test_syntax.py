"""What AArch64's and RISC-V's assembly has beyond the rows of their tables."""

import pytest
from assemblers import assemble, assemble_both

SAME = [
    ("aarch64", "total .req x3; acc .req v2; add total, total, 1; dup acc.4s, w1; .unreq total"),
    ("aarch64", "ld1 {v30.4s-v31.4s}, [x0], x2; st2 {v0.b, v1.b}[9], [sp]; mov v1.4s[1], w0"),
    ("aarch64", "ldr w0, =0x12345678; ldr x1, =0x123456789abc; .ltorg; ldr x2, =0x7654321; ret"),
    ("aarch64", "mov x0, #size; add x1, x1, #size; ldr x2, [x3, #size]; .set size, 24"),
    ("aarch64", "movz x0, :abs_g2_s:-0x123456789; movk x0, #:abs_g1_nc:0x12345678"),
    ("aarch64", "x0: eq: b x0; adr x1, eq; B.EQ x0; CSEL X0, X1, X2, EQ // comment"),
    ("aarch64", ".inst 0xd503201f; .xword 5; .balign 16, 0; nop; .balign 16; fmov d0, #-1.5e0"),
    (
        "riscv64",
        "lui a0, %hi(0x12345fff); addi a0, a0, %lo(0x12345fff); lw a1, (a0); ld x5, (8)(fp)",
    ),
    ("riscv64", ".option push; .option norvc; mv a0, a1; 1: j 1b; .option pop; mv a0, a1"),
    ("riscv64", ".insn r 0x33, 0, 1, a0, a1, a2; .insn i 3, 2, a0, 4(a1); .insn 0x13; .half 1"),
    ("riscv64", "a0: j a0; beqz a0, a0; li a0, -0x123456789abcdef; csrr a0, 0x140 # comment"),
]
SAME += [
    ("riscv64", f"1: .space {gap}; beqz a0, 1b; bnez t0, 1b; j 1b; beqz a0, 2f; .space {gap}; 2:")
    for gap in (248, 254, 256, 258, 2040, 2048, 4084, 4096, 4098)
]

REFUSED = [
    ("aarch64", "add x0, x1, #4097", "no form of 'add'"),
    ("aarch64", "and w0, w1, #5", "no form of 'and'"),
    ("aarch64", "ldr x0, [x1, w2]", "cannot extend"),
    ("aarch64", "ld1 {v0.4s, v2.4s}, [x0]", "consecutive"),
    ("aarch64", "cas x0, x1, [x2]", "needs the 'lse' extension"),
    ("aarch64", "tbz x0, 1, 1f; .space 40000; 1:", "cannot reach"),
    ("aarch64", "mov x0, #far", "must be a constant"),
    ("aarch64", "add x0, x0, :lo13:far", "relocation specifier"),
    ("riscv64", "addi a0, a0, 2048", "no form of 'addi'"),
    ("riscv64", "clz a0, a0", "needs the 'zbb' extension"),
    ("riscv64", "vadd.vv v0, v1, v2", "unknown instruction"),
    ("riscv64", "j 1f; .space 2000000; 1:", "cannot reach"),
    ("riscv64", ".option pop", "has no '.option push'"),
]


@pytest.mark.parametrize("architecture, text", SAME)
def test_gives_gnu_bytes(architecture, text, tmp_path):
    ours, theirs = assemble_both(architecture, text + "\n", tmp_path)
    assert ours[".text"][-1] == theirs[".text"][-1]


@pytest.mark.parametrize("architecture, text, complaint", REFUSED)
def test_is_refused(architecture, text, complaint):
    made, complaints = assemble(architecture, text)
    assert not made and complaint in complaints
