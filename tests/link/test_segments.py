"""Program headers: what the loader maps, and what other tools make of it."""

from link.toolchains import ld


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
