"""32-bit and 16-bit x86."""

import shutil
import subprocess
from pathlib import Path

import pytest

BOOT_SECTOR = r"""
    .code16
    .section .boot, "ax"
    .globl start
start:
    ljmp $0, $1f
1:  xorl %eax, %eax
    movw %ax, %ds
    movw %ax, %es
    movw %ax, %ss
    movl $0x7c00, %esp
    movw $0x0208, %ax    # read eight more sectors, from the drive in %dl
    movw $2, %cx
    movb $0, %dh
    movw $0x7e00, %bx
    int $0x13
    calll main
    outb %al, $0xf4      # QEMU's exit device
    .org 510
    .word 0xaa55
"""
PROGRAM = r"""
static void put(char c) { __asm__ volatile("outb %0, %1" : : "a"(c), "d"((short)0x3f8)); }
__attribute__((noinline)) static void print(const char *format, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, format);
  for (; *format; format++) {
    char digits[10], *end = digits;
    if (*format != '%') { put(*format); continue; }
    for (unsigned n = __builtin_va_arg(rest, unsigned); n; n /= 10) *end++ = '0' + n % 10;
    while (end > digits) put(*--end);
  }
}
__attribute__((noipa)) int pick(int a, int b, int c, int d) { return a > b ? c : d; }
int main(void) {
  unsigned long long factorial = 1;
  for (int i = pick(2, 1, 15, 0); i; i--) factorial *= i;
  print("real mode: % %\n", (unsigned)(factorial >> 32), __builtin_bswap32(factorial));
  return 0;
}
"""
SCRIPT = """ENTRY(start)
SECTIONS { . = 0x7c00; .text : { *(.boot) *(.text*) *(.rodata*) *(.data*) } /DISCARD/ : { *(*) } }
"""
CONVENTIONS = r"""
struct pair { int a, b; };
#define APART __attribute__((noipa))
APART __attribute__((regparm(3))) int three(int a, long long b, int c) { return a + (b >> 32) + c; }
APART __attribute__((stdcall)) int pops(int a, double b) { return a + b; }
APART __attribute__((fastcall)) int quick(char a, int b, int c) { return a * b - c; }
APART __attribute__((const)) _Float128 negated(_Float128 x) { return -x; }
APART struct pair swapped(struct pair p) { return (struct pair){p.b, p.a}; }
int main(void) {
  unsigned long long wide = 5;
  __asm__("addl $-1, %%eax; adcl $0, %%edx" : "+A"(wide));
  return three(1, 2LL << 32, 4) != 7 || pops(1, 2.5) != 3 || quick(3, 4, 5) != 7
      || negated(2) != -2 || swapped((struct pair){1, 2}).a != 2 || wide != 0x100000004;
}
"""


@pytest.mark.skipif(not shutil.which("qemu-system-i386"), reason="QEMU is not installed")
def test_a_real_mode_program_boots_and_prints(ourocc, tmp_path):
    for name, text in {"boot.s": BOOT_SECTOR, "main.c": PROGRAM, "boot.ld": SCRIPT}.items():
        (tmp_path / name).write_text(text)
    flags = "-m16 -Os -march=i386 -mregparm=3 -fno-pic -ffreestanding -nostdlib -static -fverify"
    ourocc(*flags.split(), "-T", "boot.ld", "boot.s", "main.c")
    subprocess.run(["objcopy", "-O", "binary", "a.out", "disk"], cwd=tmp_path, check=True)
    disk = tmp_path / "disk"
    disk.write_bytes(disk.read_bytes().ljust(1 << 20, b"\0"))
    machine = "-display none -nic none -serial stdio -device isa-debug-exit,iobase=0xf4"
    command = ["qemu-system-i386", *machine.split(), "-drive", f"format=raw,file={disk}"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert result.stdout == b"real mode: 304 5797751\n"


needs_32_bit_library = pytest.mark.skipif(
    not (Path("/lib/ld-linux.so.2").exists() and Path("/usr/i686-linux-gnu/lib").exists()),
    reason="the 32-bit C library is not installed",
)


@needs_32_bit_library
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os -fno-pic -no-pie -march=i386"])
def test_calling_conventions(ourocc, tmp_path, flags):
    ourocc("-m32", "-fverify", *flags.split(), "-", input=CONVENTIONS)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


@needs_32_bit_library
def test_a_weak_reference_is_called_without_relocating_code(ourocc, tmp_path):
    source = """
        static int absolute(int) __attribute__((weakref("abs")));
        int main(void) { return absolute(-3); }
    """
    ourocc("-m32", "-Wl,-z,text", "-xc", "-", input=source)
    assert subprocess.run(tmp_path / "a.out").returncode == 3


PAIRS = r"""
static __attribute__((noipa)) unsigned long long swapped(unsigned long long x) {
  register unsigned long long pair __asm__("edx") = x;
  __asm__("xchgl %%edx, %%ecx" : "+r"(pair));
  return pair;
}
static __attribute__((noipa)) int halves_agree(unsigned long long x) {
  __asm__ goto("cmpl %%eax, %%edx; je %l1" : : "A"(x) : "cc" : same);
  return 0;
same:
  return 1;
}
int main(void) {
  return swapped(0x100000002) != 0x200000001 || halves_agree(5) || !halves_agree(0x700000007);
}
"""


@needs_32_bit_library
def test_asm_operands_of_two_words(ourocc, tmp_path):
    ourocc("-m32", "-O2", "-fverify", "-static", "-xc", "-", input=PAIRS)
    assert subprocess.run(tmp_path / "a.out").returncode == 0


@needs_32_bit_library
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -msse2 -mfpmath=sse"])
def test_extensions_chosen_at_run_time(ourocc, tmp_path, flags):
    source = Path(__file__).parents[1] / "cases/run/processor_x86.c"
    ourocc("-m32", "-fverify", *flags.split(), source)
    assert subprocess.run(tmp_path / "a.out").returncode == 0


MISALIGNED = r"""
typedef float four __attribute__((vector_size(16)));
__attribute__((noipa)) long low_bits(void *p) { return (long)p & 15; }
__attribute__((noipa)) long trusting(int a, int b, int c, int d, int e, int f, int g) {
  four own;
  return low_bits(&own) + g - 7;
}
REALIGN long entered(void) {
  four own;
  return low_bits(&own) | low_bits(__builtin_alloca(5)) | trusting(1, 2, 3, 4, 5, 6, 7);
}
REALIGN long last(void) { return trusting(1, 2, 3, 4, 5, 6, 7); }
__attribute__((naked)) long askew(long (*function)(void)) {
  __asm__("call *%rdi; ret");
}
int main(void) { return askew(entered) || askew(last); }
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_misaligned_stack_is_mended_on_request(ourocc, tmp_path, level):
    def status(*flags):
        ourocc(level, "-fverify", *flags, "-", input=MISALIGNED)
        return subprocess.call([tmp_path / "a.out"])

    assert status("-DREALIGN=") == 1
    assert status("-DREALIGN=__attribute__((force_align_arg_pointer))") == 0
    assert status("-DREALIGN=", "-mstackrealign") == 0


def test_unwind_init_puts_the_callers_registers_on_the_stack(ourocc):
    source = "void scan(void); int f(void) { __builtin_unwind_init(); scan(); return 0; }"
    assert ourocc("-O2", "-S", "-o-", "-", input=source).stdout.count("push") == 6


def test_the_model_of_thread_locals_can_be_chosen(ourocc):
    def text(*flags):
        source = "extern __thread int x; int f(void) { return x; }"
        return ourocc("-fPIC", *flags, "-S", "-o-", "-", input=source).stdout.lower()

    assert "@tlsgd" in text() and "@gottpoff" in text("-ftls-model=initial-exec")


def test_the_canonical_frame_address_is_above_the_return_address(ourocc, tmp_path):
    body = "return ((void **)__builtin_dwarf_cfa())[-1] != __builtin_return_address(0);"
    ourocc("-O2", "-", input=f"int main(void) {{ {body} }}")
    assert subprocess.call([tmp_path / "a.out"]) == 0


FAR = """
char first[3ul << 30], second[1ul << 30];
const int table[20000] = {[19999] = 4};
int filled[20000] = {[7] = 5}, near = 6;
__attribute__((noipa)) int pick(int i) {
  switch (i) { case 0: return first[0]; case 1: return second[i]; case 2: return near;
               case 3: return filled[7]; case 4: return table[19995 + i] * 1.5; default: return 0; }
}
int main(void) {
  int sum = 0;
  first[0] = 1, second[1] = 2, first[sizeof first - 1] = 9;
  for (int i = 0; i < 5; i++) sum += pick(i);
  return sum != 20;
}
"""


@pytest.mark.parametrize("linker", ["ourocc", "bfd"])
@pytest.mark.parametrize("flags", ["medium -O2", "medium -fno-pie -no-pie", "large -O2 -fPIC"])
def test_data_beyond_two_gigabytes(ourocc, tmp_path, flags, linker):
    ourocc(*f"-mcmodel={flags} -fuse-ld={linker} -fverify".split(), "-", input=FAR)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_large_code_runs_at_a_high_address(ourocc, tmp_path):
    source = FAR.replace("ul << 30", "").replace("main", "check")
    source += 'void _start(void) { __asm__("syscall" : : "a"(60), "D"(check())); }'
    flags = "-O2 -mcmodel=large -fno-pie -static -nostdlib -Wl,-Ttext-segment=0x12300000000"
    ourocc(*flags.split(), "-", input=source.replace("second[1]", "second[2]", 1))
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


@pytest.mark.parametrize("mode", ["-m32", "-m64"])
def test_small_freestanding_code_copies_and_fills_by_itself(ourocc, tmp_path, mode):
    source = """
        struct big { int n[300]; } from = {{[299] = 7}}, to;
        __attribute__((noipa)) int last(struct big *p) { return p->n[299] + p->n[0]; }
        int main(void) { struct big own = {{2}}; to = from; return last(&own) + last(&to) - 9; }
    """
    flags = [mode, "-Os", "-ffreestanding", "-fverify"]
    assert "call\tmem" not in ourocc(*flags, "-S", "-o-", "-", input=source).stdout
    ourocc(*flags, "-static", "-", input=source)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_a_relocatable_program_may_begin_in_real_mode(ourocc, tmp_path):
    source = ".code16; .globl _start; _start: movw $here, %ax; here: nop"
    options = "-m32 -nostdlib -xassembler - -Wl,-Ttext=0x7c00".split()
    ourocc(*options, "-static-pie", input=source)
    assert b"\xb8\x03\x7c\x90" in (tmp_path / "a.out").read_bytes()
    assert "R_386_16" in ourocc(*options, "-shared", input=source, status=1).stderr


def test_the_x87_does_not_round_a_square_root_twice(ourocc):
    source = "double f(double x) { return __builtin_sqrt(x); }"
    options = "-m32 -O2 -S -o- -".split()
    assert "fsqrt" not in ourocc(*options, input=source).stdout
    assert "fsqrt" in ourocc("-ffast-math", *options, input=source).stdout
    assert "sqrtsd" in ourocc("-msse2", "-mfpmath=sse", *options, input=source).stdout


def test_a_negated_equality_of_floats_tests_two_flags(ourocc):
    source = """function external @f(f32) -> i64 {
b0:
  %1 = fne.i32 %0, %0
  %2 = eq.i32 %1, 0:i32
  %3 = zext.i64 %2
  return %3
}
"""
    head = ourocc("-O2", "--emit-ir", "-o-", "-", input="").stdout
    text = ourocc("-O2", "--passes=", "-S", "-o-", "-xir", "-", input=head + source).stdout
    assert "setnp" in text
