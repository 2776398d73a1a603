"""Program headers: what the loader maps, and what other tools make of it."""

import subprocess
from pathlib import Path

import pytest
from link.toolchains import ld

from ourocc.link import segments
from ourocc.link.model import Segment


def loads(tools, path="a.out"):
    """The address and the size in memory of each loaded segment."""
    rows = [line.split() for line in tools.tool("readelf", "-lW", path).splitlines()]
    return [(int(row[2], 16), int(row[5], 16)) for row in rows if row[:1] == ["LOAD"]]


def test_zeroed_thread_locals_split_no_segment(cross):
    text = """
        .globl _start; _start: .long 0
        .section .rodata; .skip SIZE
        .section .tbss, "awT", %nobits; .balign 64; .skip 64
        .section .data.rel.ro, "aw"; .skip 200"""
    for size in (3800, 3900, 4000, 4040, 4090):
        ld(
            cross.compile("t.s", text.replace("SIZE", str(size))),
            "--build-id",
            "-zmax-page-size=4096",
        )
        *_, (constants, constants_size), (data, _) = found = loads(cross)
        assert len(found) == 4 and constants + constants_size <= data & -4096


def test_thread_local_sections_do_not_share_room(gcc):
    text = """
        .section .tdata, "awT"; .long 1
        .section .tbss, "awT", %nobits; one: .skip 64
        .section .more, "awT", %nobits; two: .skip 64"""
    ld(gcc.compile("t.s", text), "-e0")
    assert gcc.symbols()["two"][0] - gcc.symbols()["one"][0] == 64


def test_the_headers_are_loaded_though_nothing_shares_their_page(cross):
    ld(cross.compile("t.s", ".long 0; .data; .dc.a __ehdr_start"), "-e0")
    assert loads(cross)[0][0] == cross.symbols()["__ehdr_start"][0] > 0


def test_an_overlay_in_a_named_segment_is_stored_in_turn(cross):
    Path("t.ld").write_text("""
        PHDRS { all PT_LOAD; }
        SECTIONS { OVERLAY 0x2000 : AT(0x3000) { .a { *(.a) } .b { *(.b) } } :all }""")
    text = '.section .a, "a"; .ascii "first"; .section .b, "a"; .ascii "second"'
    ld("-T", "t.ld", cross.compile("t.s", text))
    assert loads(cross) == [(0x2000, 11)] and b"firstsecond" in Path("a.out").read_bytes()


def test_an_orphan_stays_out_of_an_overlay(gcc):
    Path("t.ld").write_text("""SECTIONS {
        OVERLAY 0x2000 : AT(0x3000) { .a { QUAD(1) QUAD(1) } .b { LONG(2) } } .c : { LONG(3) } }""")
    ld("-T", "t.ld", gcc.compile("t.s", '.section .stray, "a"; stray: .long 4'))
    assert gcc.symbols()["stray"][0] >= 0x2010


def test_segments_that_overlap_are_reported(gcc, monkeypatch):
    Path("t.ld").write_text("""
        PHDRS { outer PT_LOAD; inner PT_LOAD; }
        SECTIONS { .a 0x1000 : { LONG(1) } :outer .b 0x2000 : { LONG(2) } :inner
                   .c 0x3000 : { LONG(3) } :outer }""")
    source = gcc.compile("t.s", '.section .one, "a"; .long 1; .section .two, "a"; .long 2')
    assert "at 0x1000 and 0x2000 overlap" in ld("-T", "t.ld", source)
    # Were the linker itself to part two sections of one page, it would write nothing.
    monkeypatch.setattr(
        segments, "_loads", lambda _, sections: [Segment(1, 4, [each]) for each in sections]
    )
    assert "overlap" in ld(source, "-e0", fails=True)


@pytest.mark.parametrize("kind", ["-static", "-pie", "-no-pie"])
def test_a_program_survives_strip(cross, kind):
    text = '_Alignas(64) __thread int zeros[9]; main() { return !puts("hi" + *zeros); }'
    cross.link(kind, cross.compile("m.c", text))
    done = subprocess.run([cross.prefix + "strip", "a.out"], capture_output=True)
    assert done.stderr == b"" and cross.execute() == "hi\n"


def test_a_section_bound_to_a_kind_of_memory_is_refused(gcc):
    bound = gcc.compile("t.s", '.section .mbind.data, "awd", %progbits, 0; .long 1')
    assert "SHF_GNU_MBIND, on section '.mbind.data'" in ld(bound, "-e0", fails=True)
