"""Linker scripts, with GNU ld as the oracle."""

from pathlib import Path

import pytest
from link.toolchains import ld

OBJECT = """
    .text; .globl _start; _start: .fill 19, 1, 0xc3
    .section .text.b, "ax"; b: .byte 2
    .section .text.a, "ax"; .balign 8; a: .byte 1
    .section .rodata; .quad wanted
    .section .stray, "a"; stray: .byte 9
    .data; datum: .long 0x11223344
    .bss; zeros: .skip 100
    .section .junk, "a"; .byte 5
"""
REST = "PROVIDE(wanted = 7); PROVIDE(unwanted = 8); /DISCARD/ : { *(.junk) }"
SCRIPTS = {
    "expressions": """
        size = 4K + 010 * 2 - (7 % 4) << 1; ENTRY(a)
        SECTIONS {
          . = 0x10000;
          .text : { first = .; *(.text) *(SORT(.text.*))
                    . = ALIGN(16); last = .; offset = 4; } =0x90cc
          .rodata ALIGN(0x100) : { *(.rodata) BYTE(1) SHORT(2) LONG(later)
                                   FILL(0xab) . += 3; QUAD(-1) }
          . = ALIGN(0x1000);
          .data : SUBALIGN(32) { *(.data) . = 0x40; }
          .bss : { *(.bss) }
          later = SIZEOF(.data) + (DEFINED(nothing) ? 1 : MAX(2, 3)) + LOG2CEIL(9) + (last - first);
          mask = ~0xf & ADDR(.rodata) | ALIGNOF(.text); size += 2;
          ASSERT(last > first && !(first == 0), "order")
          REST
        }""",
    "memory": """
        MEMORY { rom (rx) : ORIGIN = 0x8000, LENGTH = 16K  ram (w) : org = 0x200000, l = 1M }
        SECTIONS {
          .text : { *(.text*) } > rom =0xcc
          .rodata : { *(.rodata .stray) } > rom
          .data : { *(.data) } > ram AT> rom
          .bss (NOLOAD) : { *(.bss) } > ram
          copy = LOADADDR(.data); top = ORIGIN(ram) + LENGTH(ram);
          REST
        }""",
    "startup": """
        STARTUP(first.o) TARGET(binary) INPUT(t.ld) OUTPUT_FORMAT(elf64-x86-64)
        MEMORY { rom : ORIGIN = 0x8000, LENGTH = 16K  ram : ORIGIN = 0x200002, LENGTH = 1M }
        SECTIONS {
          .text : { *(.text .rodata .stray) } > rom =0xcc
          .fast : ALIGN_WITH_INPUT { *(.text.*) } > ram AT> rom =0xcc
          .data : { t.o(.data) t.ld(.data) *(.bss) } > ram AT> rom
          REST
        }""",
    "segments": """
        PHDRS { code PT_LOAD FLAGS(5); data PT_LOAD; }
        SECTIONS {
          . = 0xffffffff81000000;
          .text : AT(ADDR(.text) - 0xffffffff80000000) { *(.text .text.[a-b]) } :code =0xcc
          .rodata : { EXCLUDE_FILE(*other.o) *(.r?data) }
          . = ALIGN(4096);
          .data : { t.o(.data) } :data
          .bss : { *(.bss) }
          REST
        }""",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_layout_is_that_of_gnu_ld(gcc, name):
    Path("t.ld").write_text(SCRIPTS[name].replace("REST", REST))
    gcc.compile("t.s", OBJECT)
    gcc.compile("first.s", "early: .byte 7")
    ld("t.o", "-T", "t.ld", "-o", "ours")
    gcc.tool("ld", "t.o", "-T", "t.ld", "-o", "gnu")

    def seen(path):
        gcc.tool("objcopy", "-O", "binary", path, "image")
        addresses = {name: value for name, (value, _) in gcc.symbols(path).items()}
        return addresses, Path("image").read_bytes()

    assert seen("ours") == seen("gnu")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('ASSERT(1 > 2, "too big")', "t.ld:1: too big"),
        ("SECTIONS {\n.text : { *(.text) \n", "t.ld:3: syntax error"),
        ("x = nowhere + 1;", "undefined symbol 'nowhere'"),
        ("x = 1 / 0;", "division by zero"),
        ("SECTIONS { .text : { *(.text) . = 2; } }", "cannot move"),
        ("MEMORY { r : o = 0, l = 8 } SECTIONS { .text : { *(.text) } > r }", "overflows by"),
        ("SECTIONS { .text 0 : { *(.text) } .data 4 : { *(.data) } }", "overlap"),
        ("SECTIONS { .text : { . += SIZEOF(.text) + 1; } }", "never settle"),
        ("INCLUDE t.ld", "nested more than"),
        ("x = " + "(" * 5000, "too deeply nested"),
    ],
)
def test_faults(gcc, script, expected):
    Path("t.ld").write_text(script)
    assert expected in ld("-T", "t.ld", gcc.compile("t.s", OBJECT), "--defsym=wanted=1", fails=True)


def test_insert_extends_the_default_layout(gcc):
    Path("t.ld").write_text("SECTIONS { .mine : { mine = .; *(.stray) } } INSERT AFTER .text;")
    ld("-T", "t.ld", gcc.compile("t.s", OBJECT), "--defsym=wanted=1", "-Map=map")
    symbols = gcc.symbols()
    assert symbols["a"][0] < symbols["mine"][0] == symbols["stray"][0] < symbols["a"][0] + 16
    assert ".mine" in Path("map").read_text()


def test_binary_in_and_out(gcc):
    Path("blob.txt").write_text("hello")
    ld("-r", "-b", "binary", "blob.txt", "-o", "blob.o")
    assert gcc.symbols("blob.o")["_binary_blob_txt_size"] == (5, "A")
    ld("blob.o", "--oformat", "binary", "-Tdata=0x7c00", "-e", "0", "-o", "image")
    assert Path("image").read_text() == "hello"


def test_overlaid_sections_share_an_address_and_load_in_turn(gcc):
    Path("t.ld").write_text(f"""
        SECTIONS {{
          .text 0x1000 : {{ *(.text .rodata .stray) }}
          OVERLAY 0x5000 : AT(0x2000) {{ .one {{ *(.text.a) }} .two {{ *(.data) *(.text.b) }} }}
          .bss : {{ *(.bss) }} second = __load_start_two;
          {REST}
        }}""")
    ld("-T", "t.ld", gcc.compile("t.s", OBJECT))
    found = [gcc.symbols()[name][0] for name in ("a", "datum", "second", "zeros")]
    assert found == [0x5000, 0x5000, 0x2001, 0x5005]
