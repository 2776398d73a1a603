"""The assembler's options and the archiver's letters, each beside GNU's where that can be."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from asm.gnu_as import assemble, assert_same, describe, needs_gnu_as
from assemblers import assemble_both

from ourocc.asm.sections import AssemblyError
from ourocc.driver.tools import archiver, assembler


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@needs_gnu_as
@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("--defsym=n=3", ".long n"),
        ("--execstack", "nop"),
        ("--noexecstack", "nop"),
        ("-mrelax-relocations=no", "movq f@GOTPCREL(%rip), %rax"),
        ("-Ideep", '.include "part.s"'),
    ],
)
def test_an_option_changes_the_object_as_with_gnu_as(option, text):
    os.mkdir("deep")
    Path("deep/part.s").write_text("nop\n")
    assert_same(text + "\n", 64, [option])
    assert assemble(text, 64, [option])[0] != assemble(text)[0]


@pytest.mark.parametrize(
    ("option", "version"), [("-g", 5), ("--gdwarf-3", 3), ("--gdwarf-4", 4), ("--gdwarf-5", 5)]
)
def test_line_tables(option, version):
    assert describe(assemble("nop", 64, [option])[0])[".debug_line"][-1][4] == version


@pytest.mark.parametrize(
    ("options", "shown"),
    [("-W", ""), ("--fatal-warnings", "error"), ("--fatal-warnings --warn", "warning")],
)
def test_warnings(options, shown):
    said = assemble('.warning "odd"', 64, options.split())[1]
    assert (said and said.split(": ")[1]) == shown


@pytest.mark.parametrize(("option", "machine"), [("--32", 3), ("--target=aarch64", 183)])
def test_the_command_s_own_options(option, machine, capfd):
    Path("t.s").write_text('nop; .print "said"')
    assert assembler.main([option, "t.s", "-o", "t.o"]) == 0
    assert Path("t.o").read_bytes()[18] == machine and capfd.readouterr().out == "said\n"


@pytest.mark.parametrize("option", ["-ox.o", "other.s", "--target=aarch64", "--32"])
def test_the_compiler_cannot_pass_those_on(option):
    with pytest.raises(AssemblyError, match=option):
        assemble("nop", 64, [option])


@pytest.mark.parametrize("text", ["f: .size f, . - g", '.section .a, "ao", @progbits, nowhere'])
def test_a_fault_found_last_is_an_ordinary_error(ourocc, text):
    assert "error: " in ourocc("-c", "-xassembler", "-", input=text, status=1).stderr


@pytest.mark.parametrize(
    "data", ['.ascii "abc"', ".hword 1", ".skip 301", "1: .skip 2f - 1f; 1: nop; 2: .byte 0"]
)
@pytest.mark.parametrize("code", ["ret", ".inst 1"])
def test_aarch64_code_is_aligned_after_data(tmp_path, data, code):
    ours, theirs = assemble_both("aarch64", f"nop; {data}; after: {code}; nop\n", tmp_path)
    assert (ours[".text"], ours["symbol after"]) == (theirs[".text"], theirs["symbol after"])


@needs_gnu_as
@pytest.mark.parametrize(
    "words",
    [
        *["tv X", "t X b a", "pv X b", "dv X a", "mv X a", "mai b X d", "xv X b", "qs X a c"],
        *[
            "rv X a c",
            "rU X c",
            "rUD X c",
            "ru X a",
            "ruU X b",
            "ra d X a",
            "rS X f.o",
            "rSs X f.o",
        ],
    ],
)
def test_archiver_letters(words, capfd):
    for name in "abcd":
        Path(name).write_text(name * 3)
    Path("f.o").write_bytes(assemble(".globl f; f:")[0])
    for name in ("ours", "gnu"):
        subprocess.run(["ar", "qcU", name, "a", "b", "d"], check=True)
    for name, time in [("a", 1), ("b", 1 << 31)]:
        Path(name).write_text("new")
        os.utime(name, (time, time))
    assert archiver.main(words.replace("X", "ours").split()) == 0
    gnu = subprocess.run(["ar", *words.replace("X", "gnu").split()], capture_output=True, text=True)
    assert capfd.readouterr().out == gnu.stdout
    assert Path("ours").read_bytes() == Path("gnu").read_bytes()


@pytest.mark.parametrize("letters", ["rcs", "rcsT"])
def test_a_damaged_archive_is_an_ordinary_error(letters):
    Path("a_name_too_long_for_a_header.o").write_bytes(assemble(".globl f; f:")[0])
    archiver.main([letters, "good.a", "a_name_too_long_for_a_header.o"])
    chance, statuses = random.Random(1), set()
    for _ in range(400):
        data = bytearray(Path("good.a").read_bytes())
        for _ in range(3):
            data[chance.randrange(min(len(data), 300))] = chance.choice(b"\x00 9/\xff")
        Path("bad.a").write_bytes(data[: chance.choice([None, chance.randrange(len(data))])])
        statuses.add(archiver.main([chance.choice(["tv", "s", "p"]), "bad.a"]))
    assert statuses == {0, 1}
