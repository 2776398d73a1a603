"""GNU syntax, with GNU as as the oracle, and what is said about bad input."""

# ruff: noqa: E501

import random

import pytest
from asm.gnu_as import assemble, assert_same, describe, gnu_assemble, needs_gnu_as
from hypothesis import given, settings
from hypothesis import strategies as st

from ourocc.asm.instructions import Instruction, immediate, memory, register, target
from ourocc.asm.streamer import CFI_DEF_CFA_OFFSET, CFI_END, CFI_OFFSET, CFI_START
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.source import Sources
from ourocc.targets.x86.assembler import new_streamer
from ourocc.targets.x86.registers import RAX, RBX
from ourocc.targets.x86.relocations import PLT
from ourocc.targets.x86.table import LOCK, mnemonic

CASES = {
    "data": r"""
        .data; .byte 1, -1, 'a, '\n', 0b101, 017; .short 0x1234; .quad -2, 1 << 40 | 3; .octa 1 << 3
        .ascii "a\tb\101\x41;#", "c"; .asciz "é"; .string16 "ab"; .float 0.1, -2.5e10; .double 1e-310
        .uleb128 300, 2f - 1f; .sleb128 -300; 1: .skip 200, 7; 2: .fill 3, 2, 0x102; .zero 999
        .long 2b - 1b, 7 / -2, -7 % 4, 3 > 2, !0, ~5, 1 + 2 & 4, 1 && 2 == 2; .balign 16, 0xaa
        .p2align 6,, 3; .org . + 5, 1 /* a
        comment */""",
    "macros": r"""
        .macro put size:req, first=1, rest:vararg
        .\size \first
        .ifnb \rest; put \size, \rest; .endif
        .endm
        put byte 1 2, 3; put size=long; put short, (1 + 2), 4 + 5
        .macro outer name; .macro \name\()_inner code; \code; l\@: .exitm; .byte 9; .endm; .endm
        outer my; my_inner "nop; ret"; .purgem my_inner
        .irp r, ax, bx; incl %e\r; .endr; .irpc n, 123; .byte \n; .endr
        i = 0; .rept 3; .byte i; i = i + 1; .endr
        .altmacro; .macro number n; .byte n; .endm; number %i*2; .noaltmacro""",
    "conditionals": """
        x = 2; reg = %ecx
        .if x == 1; .byte 1; .elseif x == 2; .byte 2; .else; .error "no"; .endif
        .if 0; .if garbage (; .endif; .else; .byte 3; .endif
        .ifdef x; .byte 4; .endif; .ifndef y; .byte 5; .endif; .ifc a b, a b; .byte 6; .endif
        .ifeqs "a", "b"; .byte 7; .endif; .ifgt x; .byte 8; .endif
        .if reg == %ecx; movl (reg), reg; .endif""",
    "sections": """
        nop; .subsection 1; 1: ret; .previous; jmp 1b
        .pushsection .table, "a"; .long 1b - ., 1b; .pushsection .bss; .skip 5; .popsection; .popsection
        .section .rodata.str, "aMS", @progbits, 1; .La: .string "a"; .Lb: .string "b"
        .section .text.f, "axG", @progbits, f, comdat; .weak f; f: movl $.Lb, %eax; movl $.La+1, %eax
        .section .extra, "ao", @progbits, f; .byte 1; .section .u, "a", @progbits, unique, 1; .byte 1
        .section .u, "a", @progbits, unique, 2; .section .init_array; .section .tbss; t: .skip 4
        .ident "me\"""",
    "symbols": """
        .file "t.c"; .globl g, h; .hidden h; .type g, @function; g: call g; call l; jmp g; jmp g@PLT
        h: jmp h@PLT; l: jne w; .size g, . - g; .weak w; w: call undefined; .set alias, g; .globl alias
        .comm c, 24; .lcomm d, 4; .local e; .comm e, 9, 8; .weakref r, maybe; call r
        .symver g, g@@V2; .symver old, old@V1; call old; .long later; later = 5; "odd name": ret""",
    "alternatives": """
        661: call f; 662: .skip -(((665f - 664f) - (662b - 661b)) > 0) * ((665f - 664f) - (662b - 661b)), 0x90
        663: .pushsection .replacement, "ax"; 664: jmp 663b; jz 664b; nop; 665: .popsection
        .data; .byte 663b - 661b, 665b - 664b""",
    "frames": """
        .cfi_sections .eh_frame, .debug_frame
        .cfi_startproc; .cfi_personality 0x9b, p; .cfi_lsda 0x1b, data; nop
        .cfi_adjust_cfa_offset 8; .cfi_rel_offset 3, 0; .skip 300; .cfi_remember_state
        .cfi_def_cfa 6, 16; .cfi_register 1, 2; nop; .cfi_restore_state; .cfi_escape 0x2e, 4
        .cfi_undefined 1; .cfi_restore 3; .cfi_endproc
        .cfi_startproc simple; .cfi_signal_frame; .cfi_def_cfa_register 5; ret; .cfi_endproc""",
    "instructions": """
        lock; incl (%eax); lock cmpxchgw %cx, (%edx); rep stosb; rep; nop; movsb (%esi), (%edi)
        outb %al, (%dx); mov %ds, (%eax); mov (%eax), %es; lgdt (%eax); sldt (%eax); int $3
        movl %ds:(%ebp), %eax; movl %ss:4(%ebp), %eax; cs; call f; cs incl (%eax); notrack jmp *(%eax); MOVL $~1, %EAX
        movb $x, %al; pushw $1; loop .; fadd %st(1), %st; {vex3} vpxor %xmm0, %xmm0, %xmm0
        2: {disp32} jmp 2b; jne.d32 2b; jmp.d32 f; jmp.d8 2b; incl.d8 (%eax); incl.d32 (%eax)
        .p2align 4; .nops 9; .p2align 8""",
}
ONLY_64 = """
    movq f@GOTPCREL(%rip), %rax; call *f@GOTPCREL(%rip); cmpq $0, f@GOTPCREL(%rip); movq $f, %rax
    movabsq $f, %rax; leal f(%rax), %eax; movl $1, f+4(%rip); movq %fs:t@tpoff, %rax
    data16 push $0x1234; data16 add $0x1234, (%rbx); data16 rex64 call f
    data16 leaq t@tlsgd(%rip), %rdi; rex64; call *t@tlscall(%rax); .quad f@GOTOFF, t@dtpoff"""
ONLY_32 = """
    addl $_GLOBAL_OFFSET_TABLE_, %ebx; 1: addl $_GLOBAL_OFFSET_TABLE_+(.-1b), %ebx
    movl f@GOT(%ebx), %eax; leal 1b@GOTOFF(%ebx), %eax; movl %gs:t@ntpoff, %eax; call f@PLT
    data16 ljmp $8, $0x1234; data16 call 1b; data16 push $0x1234; .code16; data32 ljmp $8, $1b
    data32 call 1b; data32 push $0x1234; data32 ret $4; data32 add $0x1234, (%bx)
    ljmp $8, $1b; movw f(%bx,%si), %ax; jmp f; calll f; .p2align 4; .code16gcc; call f; ret"""


@needs_gnu_as
@pytest.mark.parametrize("bits", [64, 32])
@pytest.mark.parametrize("name", [*CASES, "relocations"])
def test_same_object_as_gnu_as(name, bits):
    assert_same(CASES.get(name, ONLY_64 if bits == 64 else ONLY_32) + "\n", bits)


@needs_gnu_as
@settings(max_examples=40)
@given(st.integers(0, 1 << 30))
def test_relaxation_agrees_with_gnu_as(seed):
    chance = random.Random(seed)
    lines = []
    for n in range(60):
        jump = f"{chance.choice(['jmp', 'jne'])} l{min(59, max(0, n + chance.randint(-9, 9)))}"
        filler = chance.choice([f".skip {chance.randint(1, 30)}", ".p2align 4,,10", "nop"])
        lines.append(f"l{n}: {jump}; {filler}\n")
    assert_same("".join(lines))


@needs_gnu_as
@pytest.mark.parametrize("bits", [64, 32, 16])
def test_both_streamers_mean_the_same(bits):
    outputs = []
    for as_text in (False, True):
        out = new_streamer(Diagnostics(Sources()), bits, as_text)
        function, loop, text = out.named("f$1"), out.temporary(), out.temporary()
        out.section(".rodata.str1.1", "aMS", "progbits", 1)
        out.define(text)
        out.data(b'"\\\xff\n1\0')
        out.section(".text.f", "ax", group="f$1")
        out.declare(function, "weak")
        out.define(function)
        out.cfi(CFI_START)
        locked = Instruction(mnemonic("addl"), [immediate(-1), memory(RBX, 8)])
        locked.prefixes = LOCK
        out.instruction(locked)
        out.cfi(CFI_DEF_CFA_OFFSET, 0, 16)
        out.cfi(CFI_OFFSET, 3, -16)
        out.align(16, 14)
        out.define(loop)
        out.assembly(f".macro again; jz {out.spelling(loop)}; .endm", 0)
        out.instruction(Instruction(mnemonic("call"), [target(out.named("g"), PLT)]))
        out.instruction(Instruction(mnemonic("xorl"), [register(RAX, 4), register(RAX, 4)]))
        out.assembly("again", 0)
        out.cfi(CFI_END)
        out.end_symbol(function)
        out.section(".data")
        out.address(4, text, 1)
        out.distance(loop, function)
        out.zeros(5000)
        outputs.append(out.finish())
    assert describe(outputs[0]) == describe(gnu_assemble(outputs[1], max(bits, 32))[0])


@needs_gnu_as
def test_another_name_for_an_ifunc_is_an_ifunc():
    assert_same("""
        .type resolver, @function; resolver: ret
        .set before, chosen; .type chosen, @gnu_indirect_function; .set chosen, resolver
        .set after, chosen; .type typed, @function; .set typed, after
        call before@PLT; call after@PLT; jmp typed@PLT; .data; .quad after, chosen
    """)


def test_more_sections_than_the_header_can_count():
    out = new_streamer(Diagnostics(Sources()), 64, False)
    for number in range(65400):
        out.section(f"s{number}")
    out.define(out.named("last"))
    assert describe(out.finish())["symbol last"][2] == "s65399"


def test_zeros_are_counted_and_not_stored():
    data, _ = assemble(".bss; a: .skip 1 << 40; b: .if b - a != 1 << 40; .err; .endif")
    assert len(data) < 1000 and describe(data)[".bss"][-1] == 1 << 40


def test_source_lines_reach_a_debugger(tmp_path):
    from link.toolchains import run

    (tmp_path / "t.o").write_bytes(assemble('nop\n# 40 "x.S"\n\nret\n', 64, ["-gdwarf-5"])[0])
    assert run("addr2line", "-e", tmp_path / "t.o", "1").strip().endswith("x.S:41")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nop\n  frob %eax", "t.s:2:3: error: unknown instruction 'frob'"),
        ('# 7 "a.S"\nmovl %eax, %bx', "a.S:7:1: error: no form of 'movl'"),
        ("movb %ah, %sil", "REX prefix"),
        ("movl (%rax,%rsp), %eax", "cannot form an address"),
        ("addq $0x80000000, %rax", "no form"),
        ("vaddps %zmm0, %zmm0, %zmm32", "unknown register"),
        ("vaddps %zmm0, %zmm0, %zmm0{%k0}", "expected a mask"),
        ("vaddps %zmm0, %zmm0, %zmm0{z}", "needs a mask"),
        ("vaddps (%rax){1to8}, %zmm0, %zmm0", "cannot broadcast"),
        ("vaddps {rn-sae}, %ymm0, %ymm0, %ymm0", "rounding"),
        ("vpgatherdd (%rax,%zmm1), %zmm0", "needs a mask"),
        ("vfpclassps $1, (%rax), %k1", "is not given"),
        ("addl %eax, %ebx{%k1}", "no form"),
        ("a: a:", "already defined"),
        ("jmp 1f", "local label '1f' is not defined"),
        ("loop 1f; .skip 200; 1:", "does not fit"),
        (".skip 9; .org 4", "backwards"),
        (".long a - b", "cannot subtract"),
        ("a = b; b = a; .long a", "in terms of itself"),
        (".bss; .byte 1", "nothing but zeros"),
        (".macro m; m; .endm; m", "nested more than"),
        (".rept 1 << 40; nop; .endr", "expand to more than"),
        (".long " + "(" * 9999, "nested more than"),
        (".if 1", "missing '.endif'"),
        (".cfi_startproc", "no '.cfi_endproc'"),
        (".stabs 1", "unsupported directive"),
        ("1: .skip 2f - 1b + 1; 2:", "never settles"),
    ],
)
def test_refusals(text, expected):
    data, messages = assemble(text)
    assert data == b"" and expected in messages


def test_damaged_text_never_crashes():
    chance = random.Random(1)
    for _ in range(1500):
        text = list(chance.choice([*CASES.values(), ONLY_64]))
        for _ in range(2):
            text[chance.randrange(len(text))] = chance.choice("\0\n;,()\"'%$@.-\\:=0é")
        data, messages = assemble("".join(text))
        assert data or "error" in messages
