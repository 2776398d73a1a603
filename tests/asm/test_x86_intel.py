"""Intel syntax, against GNU as."""

import os
import re
import subprocess

import pytest
from asm import test_x86_evex, test_x86_rows
from asm.gnu_as import assemble, assert_same, assert_same_lines, gnu_assemble, needs_gnu_as

from ourocc.targets.x86 import table

STEP = int(os.environ.get("INTEL_STEP", "7"))
INTEL = ".intel_syntax noprefix"


def accepted(lines, bits, directive):
    errors = gnu_assemble("\n".join([directive, *lines, ""]), bits)[1].splitlines()
    refused = {int(error.split(":")[1]) - 2 for error in errors if "Error" in error}
    return [line for n, line in enumerate(lines) if n not in refused]


@needs_gnu_as
@pytest.mark.parametrize(("mode", "bits"), [(table.MODE_64, 64), (table.MODE_32, 32)])
def test_what_objdump_prints_of_the_rows(mode, bits, tmp_path):
    lines = [*test_x86_rows.samples(mode), *test_x86_evex.samples(mode)][::STEP]
    lines = accepted([line for line in lines if "start" not in line], bits, "")
    (tmp_path / "x.o").write_bytes(gnu_assemble("\n".join([*lines, ""]), bits)[0])
    command = ["objdump", "-d", "-Mintel", "--no-show-raw-insn", "--no-addresses", "x.o"]
    listing = subprocess.check_output(command, cwd=tmp_path, text=True)
    lines = accepted(sorted(set(re.findall(r"(?m)^\t([^#\n]*)", listing))), bits, INTEL)
    assert len(lines) > 8000 // STEP
    assert_same_lines(lines, bits, INTEL)


@needs_gnu_as
def test_what_people_write():
    assert_same(
        """
        .intel_syntax noprefix
        .set SIZE, 24
        .set counter, rcx
    f:  mov eax, SIZE; mov eax, [SIZE]; mov eax, SIZE * 2 + 1; mov eax, 1 shl 4 or 3
        mov eax, data; mov eax, offset data; mov eax, OFFSET FLAT:data+4; push offset data
        mov rax, qword ptr [rip + data@GOTPCREL]; lea rax, data[rip]; lea rax, [data + rip + 8]
        mov eax, DWORD PTR -8[rbp+rax*4]; mov eax, [4*rax + rbx - SIZE]; mov eax, [rax][rbx*2]
        mov eax, [rax + rsp]; mov eax, [rax*1]; mov eax, [rsi + 2*(counter + 4)]; mov al, 'a'
        mov rax, fs:40; mov rax, qword ptr fs:[rax]; mov eax, fs:tls@tpoff; mov %eax, %ebx
        mov [rax], byte ptr 1; inc word ptr [rax]; movzx eax, byte ptr [rdi]; movsxd rax, edi
        lea eax, [rax + 0xd76aa478]; lea rax, byte ptr [rdi + 1]; lock xadd [rdi], eax
        jmp short 1f; jz 1f; jmp $+2; call g@PLT; call rax; call [rax]; jmp qword ptr data
    1:  jmp [QWORD PTR data[0+rax*8]]; jnz 1b; rep stosd; rep movsq; enter 8, 0; ret 8
        fld st(1); fsubp st(1), st; fdiv st(2), st; fdivr st, st(2); fild qword ptr [rax]
        vaddps zmm0 {k1} {z}, zmm1, dword ptr [rax+4] {1to16}; vaddps zmm0, zmm1, zmm2, {rz-sae}
        .att_syntax noprefix
        movl 4(rax,rbx), ecx
        .att_syntax
        movl rax, %ecx
        .intel_syntax
        mov %ecx, [%rax + rbx]
        """
    )


@needs_gnu_as
@pytest.mark.parametrize("mode", ["32", "16"])
def test_distances_far_jumps_and_16_bit_forms(mode):
    assert_same(
        f"""
        {INTEL}; .code{mode}
        mov edx, end - start; mov edx, (end - start) / 2; add eax, LATER * 2; mov eax, -LATER
        mov eax, dword ptr end - start; mov eax, LATER; mov eax, 1 lt 2; mov eax, 3 ne 3
        ljmp 8, 0x100; lcall 8, 0x100; mov ax, [si + bx]; mov ax, [di + bp + 4]
        ljmp 8:0x100; mov eax, flat:1; mov eax, fs:[offset start]; mov eax, offset fs:start
        vcmplt_osps ymm0, ymm1, ymm2; vcmptrue_uqsd k1, xmm1, xmm2
        lgdt fword ptr [eax]; sidt fword ptr [eax]; lidt [eax]
    start: .ascii "text"
    end: LATER = 12
        """,
        32,
    )


def test_movd_moves_as_much_as_its_memory_holds():
    wide = assemble(f"{INTEL}\nmovd xmm0, qword ptr [rax]; movd qword ptr [rax], xmm0\n")[0]
    assert wide and wide == assemble("movq (%rax), %xmm0; movq %xmm0, (%rax)\n")[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inc [rax]", "needs a valid size"),
        ("movzx eax, [rax]", "needs a valid size"),
        ("mov eax, byte ptr [rax]", "differ in size"),
        ("mov eax, [rax - rbx]", "cannot be an operand of '-'"),
        ("mov eax, [rax + rbx * 3]", "scaled by"),
        ("mov eax, rax + 1", "needs brackets"),
        ("mov eax, dword [rax]", "expected 'ptr'"),
    ],
)
def test_refusals(line, message):
    data, complaints = assemble(f"{INTEL}\n{line}\n")
    assert not data and message in complaints
