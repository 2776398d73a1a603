"""Options that only kernels and their like use."""

import struct

import pytest

ARM = ["--target=aarch64-linux-gnu", "-O2", "-fverify", "-S", "-o", "-", "-"]
ADDRESSES = """
extern int outside; static int inside;
int *address(void) { return &outside; }
int next(void) { return ++inside; }
"""


@pytest.mark.parametrize("model", ["-fpic", "-fno-pic"])
def test_tiny_code_does_not_depend_on_page_boundaries(ourocc, model):
    assert "adrp" in ourocc(*ARM, model, input=ADDRESSES).stdout
    text = ourocc(*ARM, model, "-mcmodel=tiny", input=ADDRESSES).stdout
    assert "adr\t" in text and "adrp" not in text and "lo12" not in text
    ourocc(*ARM[:3], model, "-mcmodel=tiny", "-c", "-o", "tiny.o", "-xc", "-", input=ADDRESSES)


def test_an_address_that_a_loop_hoists_is_still_a_constant_to_asm(ourocc):
    source = """
    char key[2]; void g(void);
    void f(int n) { while (n--) { asm volatile("// at %c0" : : "i"(key + 1)); g(); } }
    """
    assert "// at key+1" in ourocc(*ARM, "-fno-pic", input=source).stdout


def test_what_gcc_does_not_warn_of(ourocc):
    source = """
    int printf(const char *, ...);
    enum flags { A };
    void *f(enum flags flags) {
      printf(flags ? "%d %d" : "%d", 1, 2);
      return (void *)flags;
    }
    """
    ourocc("-Wall", "-Werror", "-fsyntax-only", "-", input=source)


def test_riscv_leaves_the_distance_between_two_absent_symbols_to_the_linker(ourocc, tmp_path):
    (tmp_path / "a.s").write_text('.data; .ascii "size"; .long end - start + 1; .quad end - start')
    ends = "-Wl,--defsym=start=0x1000,--defsym=end=0x1234,-e,0"
    ourocc("--target=riscv64-linux-gnu", "-nostdlib", "-static", "a.s", ends)
    assert b"size" + struct.pack("<IQ", 0x235, 0x234) in (tmp_path / "a.out").read_bytes()


def test_a_fixed_register_is_left_alone(ourocc):
    loads = "".join(f"long v{n} = *p; " for n in range(24))
    stores = "".join(f"*p = v{n}; " for n in range(24))
    source = f"void f(volatile long *p) {{ {loads}{stores}}}"
    assert "x18" in ourocc(*ARM, input=source).stdout
    assert "x18" not in ourocc(*ARM, "-ffixed-x18", input=source).stdout
    assert "'x99'" in ourocc(*ARM, "-ffixed-x99", input=source, status=1).stderr


def test_an_unused_buffer_is_guarded_without_optimisation(ourocc):
    flags = "--target=x86_64-linux-gnu -mcmodel=kernel -fno-PIE -fstack-protector -S -o - -"
    assert "%gs:40" in ourocc(*flags.split(), input="int f(void) { char b[99]; return 3; }").stdout


def test_a_program_links_in_the_top_half_of_memory(ourocc, tmp_path):
    (tmp_path / "top.ld").write_text("SECTIONS { . = 0xffff800080000000; .text : { *(.text) } }")
    flags = "--target=aarch64-linux-gnu -nostdlib -static -T top.ld -"
    ourocc(*flags.split(), input="void _start(void) {}")
    assert struct.unpack_from("<Q", (tmp_path / "a.out").read_bytes(), 24) == (0xFFFF800080000000,)


def test_a_hidden_memcpy_is_called_directly(ourocc):
    source = """
    #pragma GCC visibility push(hidden)
    void *memcpy(void *, const void *, __SIZE_TYPE__);
    void f(char *to, char *from, int size) { __builtin_memcpy(to, from, size); to[0] = 0; }
    """
    text = ourocc(*"-m32 -O2 -fPIE -ffreestanding -S -o - -".split(), input=source).stdout
    assert "\tmemcpy" in text and "memcpy@GOT" not in text


KERNEL = "--target=x86_64-linux-gnu -O2 -fverify -mno-sse -fno-delete-null-pointer-checks -S -o - -"


def test_firmware_can_be_called_without_sse(ourocc):
    source = "__attribute__((ms_abi)) long f(long (__attribute__((ms_abi)) *g)(TYPE), int x) {"
    source += "return g(x) + 1; }"
    assert "xmm" not in ourocc("-DTYPE=long", *KERNEL.split(), input=source).stdout
    assert "SSE" in ourocc("-DTYPE=double", *KERNEL.split(), input=source, status=1).stderr


def test_only_what_is_defined_elsewhere_may_be_at_address_zero(ourocc):
    source = """
    void there(void), never(void), maybe(void);
    static void here(void) {}
    void f(void) { if ((void *)here == 0) never(); if ((void *)there == 0) maybe(); }
    """
    text = ourocc("-w", *KERNEL.split(), input=source).stdout
    assert "maybe" in text and "never" not in text


def test_a_named_section_has_its_functions_in_the_order_of_their_definitions(ourocc):
    source = """
    void second(void);
    __attribute__((section(".init.text"))) void first(void) {}
    __attribute__((section(".init.text"), weak)) void second(void) {}
    """
    text = ourocc(*KERNEL.split(), input=source).stdout
    assert text.index("first:") < text.index("second:")
