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
