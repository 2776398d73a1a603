"""The `-none-elf` targets, run on machines with no operating system."""

import shutil
import subprocess

import pytest

from ourocc.driver.command_line import parse_command_line
from ourocc.driver.invocation import UsageError
from ourocc.driver.linking import linker_arguments
from ourocc.driver.tools import copier

PROGRAM = r"""
#include <limits.h>
#include <stdint.h>
#if defined __linux__ || defined unix || defined __PIC__ || __has_include(<stdio.h>)
#error this is no bare machine
#endif
_Alignas(16) char stack[4096];
volatile unsigned __int128 big = (unsigned __int128)'k' << 70, unit = (unsigned __int128)1 << 70;
#ifdef __riscv
#define UART ((volatile uint8_t *)0x10000000)
#define POWER_OFF() (*(volatile uint32_t *)0x100000 = 0x5555)
asm(".section .start, \"ax\"; .globl _start; _start: la sp, stack + 4096; j run; .text");
#else
#define UART ((volatile uint8_t *)0x9000000)
#define POWER_OFF() asm volatile("mov x0, 8; movk x0, 0x8400, lsl 16; hvc 0" ::: "x0")
asm(".section .start, \"ax\"; .globl _start; _start: mov x0, 3 << 20; msr cpacr_el1, x0; isb;"
    "ldr x0, =stack + 4096; mov sp, x0; b run; .text");
#endif
void run(void) {
    *UART = 'o';
    *UART = big / unit;  /* a call to the runtime */
    POWER_OFF();
}
"""
SCRIPT = "SECTIONS { . = %s; .text : { *(.start) *(.text*) } .data : { *(.data*) } }"


@pytest.mark.parametrize(
    ("triple", "options", "address", "machine"),
    [
        ("aarch64-none-elf", "-mstrict-align", "0x40080000", "-cpu cortex-a53"),
        ("riscv64-unknown-elf", "-march=rv64imac -mabi=lp64", "0x80000000", "-bios none"),
    ],
)
def test_a_program_runs(ourocc, tmp_path, triple, options, address, machine):
    emulator = shutil.which("qemu-system-" + triple.partition("-")[0]) or pytest.skip("no QEMU")
    (tmp_path / "a.c").write_text(PROGRAM)
    (tmp_path / "a.ld").write_text(SCRIPT % address)
    ourocc("--target=" + triple, *options.split(), "-O1", "-T", "a.ld", "a.c")
    assert copier.main(["-O", "binary", f"{tmp_path}/a.out", f"{tmp_path}/a.bin"]) == 0
    command = [emulator, *f"-M virt {machine} -nographic -nic none -kernel a.bin".split()]
    ran = subprocess.run(
        command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    assert ran.stdout == b"ok"


FLOATS = r"""
static unsigned long state = 1, sum;
static unsigned long next(void) { return state = state * 6364136223846793005 + 1442695041; }
#define BITS(as, from, value) (((union { from in; as out; }){value}).out)
#define NOTE(type, bits, x) (sum = sum * 31 + ((x) != (x) ? 1 : BITS(bits, type, x)))
#define TRY(type, bits) { \
    bits x = next() >> (64 - 8 * sizeof x), y = i & 1 ? next() >> 3 : x ^ next() >> 40 + i % 24; \
    type a = BITS(type, bits, x), b = BITS(type, bits, y), c = (long)next() >> i % 64; \
    NOTE(type, bits, a + b); NOTE(type, bits, a - b); NOTE(type, bits, a * b); \
    NOTE(type, bits, a / b); NOTE(type, bits, -c); NOTE(float, unsigned, (float)a); \
    NOTE(double, long, (double)a); NOTE(type, bits, (type)(unsigned)x); \
    sum += (a < b) + 2 * (a >= b) + 4 * (a == b) + (long)(c / 3) + (int)(c / 0x1p33f); }
void _start(void) {
    for (int i = 0; i < 20000; i++) { TRY(float, unsigned) TRY(double, unsigned long) }
    asm volatile("li a0, 1; mv a1, %0; li a2, 8; li a7, 64; ecall; li a0, 0; li a7, 93; ecall"
                 :: "r"(&sum) : "a0", "a1", "a2", "a7", "memory");
}
"""


def test_floats_without_a_unit_agree_with_the_unit(ourocc, tmp_path):
    emulator = shutil.which("qemu-riscv64") or pytest.skip("no QEMU")
    (tmp_path / "a.c").write_text(FLOATS)
    sums = []
    for options in (["-march=rv64imac", "-mabi=lp64"], ["-march=rv64gc"]):
        ourocc("--target=riscv64-none-elf", *options, "-w", "a.c")
        sums.append(subprocess.check_output([emulator, tmp_path / "a.out"]))
    assert sums[0] == sums[1] != bytes(8)


def test_only_a_sysroot_has_a_c_library(tmp_path):
    def link(*options):
        invocation = parse_command_line(["--target=aarch64-none-elf", *options, "a.o"])
        return linker_arguments(invocation, [], "a.out")

    assert not [word for word in link() if word.startswith(("-L", "-lc")) or "crt" in word]
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/crt0.o").touch()
    (tmp_path / "lib/libc.a").touch()
    assert {"-static", "-lc", f"{tmp_path}/lib/crt0.o"} <= set(link(f"--sysroot={tmp_path}"))


@pytest.mark.parametrize("option", ["-shared", "-pie"])
def test_what_needs_a_loader_is_refused(option):
    with pytest.raises(UsageError, match=option):
        parse_command_line(["--target=riscv64-none-elf", option, "a.o"])
