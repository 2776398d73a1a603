"""nm, size, strip and objcopy: beside GNU's on GCC's files, and on their own with bad input."""

import os
import random
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest

from ourocc.binutils.reading import read_image
from ourocc.driver.tools import copier, linker, lister, sizer, stripper
from ourocc.launch import command_named

TOOLS = {"nm": lister, "objcopy": copier, "size": sizer, "strip": stripper}
TARGETS = ["x86_64", "i686", "aarch64", "riscv64"]
SOURCE = r"""
#include <stdio.h>
int set = 1, zero; static int own = 2; const int fixed = 3; __thread int mine;
__attribute__((weak)) int soft = 1; extern int absent __attribute__((weak));
__attribute__((visibility("hidden"))) int hidden = 4; __attribute__((common)) int shared[5];
__attribute__((section(".note_to_self"))) const char remark[8] = "hello";
asm("label = 5; .section .text.once, \"axG\", @progbits, once, comdat; .weak once; once: nop");
asm(".text");
int main(void) { printf("%s %d\n", remark, own++ + mine + (&absent != 0)); }
"""


def output_of(*command):
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


@pytest.fixture(scope="session")
def enter(tmp_path_factory):
    """Fills the working folder with a target's a.o, a.out and a.a."""
    built = {}

    def copy(target="x86_64"):
        gcc = shutil.which(f"{target}-linux-gnu-gcc") or pytest.skip(f"no GCC for {target}")
        if target not in built:
            folder = built[target] = tmp_path_factory.mktemp(target)
            (folder / "a.c").write_text(SOURCE)
            script = f"{gcc} -g -c a.c && {gcc} a.o && {target}-linux-gnu-ar rc a.a a.o"
            subprocess.run(script, shell=True, cwd=folder, check=True)
        shutil.copytree(built[target], ".", dirs_exist_ok=True)

    return copy


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ours(command):
    name, *arguments = command.split()
    return TOOLS[name].main(arguments)


def gnu(command, target="x86_64"):
    return output_of(*f"{target}-linux-gnu-{command}".split()).decode()


def described(path, target):
    """All but the order of things, their places in the file, and the symbols of sections."""
    data = Path(path).read_bytes()
    if not data.startswith((b"\x7fELF", b"!<arch>")):
        return data
    text = gnu(f"objdump -fhtrw {path}", target).replace(path, "")
    text = re.sub(r"(?m)^ *\d+ (\S+) +(\w+  \w+  \w+)  \w+", r"\1 \2", text)
    loads = re.findall(r"LOAD +\w+ (.*)", gnu(f"readelf -lW {path}", target))
    return loads, sorted(line.split() for line in text.splitlines() if " l    d  " not in line)


@pytest.mark.parametrize("target", TARGETS)
def test_listings_are_gnu_s(enter, target, capfd):
    enter(target)
    listings = "nm,nm -an,nm -S --size-sort,nm -PA,nm -fsysv,nm -gps,nm -u,nm -D,nm -r -td"
    for command in f"{listings},size,size -Ax --common,size -Gt,size -ot".split(","):
        assert ours(command + " a.o a.out a.a") == 0
        assert capfd.readouterr().out == gnu(command + " a.o a.out a.a", target), command


EDITS = [
    "strip a.out -o",
    "strip -g a.a -o",
    "strip -x a.o -o",
    "strip --strip-unneeded -R .comment a.o -o",
    "objcopy --only-keep-debug a.out",
    "objcopy -O binary -R .note.* a.out",
    "objcopy -O ihex --change-addresses 0xfe000 --gap-fill 0xff -j .text -j .rodata a.out",
    "objcopy -O binary -j .text --pad-to 0x4000 --gap-fill 1 a.out",
    "objcopy --prefix-symbols=p_ --prefix-alloc-sections=.init a.o",
    "objcopy --rename-section .data=.r,alloc,load,readonly --set-section-flags .bss=alloc,load a.o",
    "objcopy -w -L s?t -W printf --globalize-symbol own --localize-hidden -N label a.o",
    "objcopy -G main --redefine-sym zero=nought --add-symbol f=.text:4,global,function a.o",
    "objcopy --add-section .extra=a.c --update-section .rodata=a.c --add-gnu-debuglink a.c a.o",
]


@pytest.mark.parametrize("target", TARGETS)
def test_edits_are_gnu_s(enter, target):
    enter(target)
    for command in EDITS:
        gnu(command + " theirs", target)
        assert ours(command + " ours") == 0
        assert described("ours", target) == described("theirs", target), command


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it runs the program")
def test_splitting_off_debugging_sections_as_a_package_does(enter):
    enter()
    os.chmod("a.out", 0o751)
    os.utime("a.out", (1, 1))
    os.symlink("a.out", "link")
    Path("new").write_bytes(b"howdy\0\0\0")
    assert ours("objcopy --only-keep-debug --compress-debug-sections a.out a.debug") == 0
    assert ours("strip -p --remove-section=.comment --remove-section=.note link") == 0
    assert ours("objcopy -p --add-gnu-debuglink a.debug --update-section .rodata=new link b") == 0
    assert ours("objcopy --update-section .note_to_self=new a.out c") == 0
    status = os.stat("a.out")
    assert (status.st_mode & 0o777, status.st_mtime) == (0o751, 1) and os.path.islink("link")
    assert output_of("./a.out") == b"hello 2\n" and output_of("./c") == b"howdy 2\n"
    assert ours("objcopy --dump-section .gnu_debuglink=dumped b") == 0
    checksum = zlib.crc32(Path("a.debug").read_bytes()).to_bytes(4, "little")
    assert Path("dumped").read_bytes() == b"a.debug\0" + checksum
    assert ours("objcopy --decompress-debug-sections a.debug plain") == 0
    assert os.path.getsize("plain") > os.path.getsize("a.debug")
    assert gnu("readelf -wi plain") == gnu("readelf -wi a.debug") != ""


@pytest.mark.parametrize("format", ["elf32-i386", "elf64-littleriscv"])
def test_data_goes_through_an_object_and_intel_hex_and_comes_back(format):
    data = random.Random(1).randbytes(70_000)
    Path("my-data").write_bytes(data)
    assert ours(f"objcopy -I binary -O {format} my-data a.o") == 0
    assert linker.main("a.o -e _binary_my_data_start -Tdata=0x8000000".split()) == 0
    assert ours("objcopy -O ihex -j .data a.out a.hex") == 0
    assert ours("objcopy -I ihex -O binary a.hex back") == 0
    assert Path("back").read_bytes() == data


def test_changing_the_class(enter):
    enter()
    output_of("x86_64-linux-gnu-gcc", "-c", "-fcf-protection", "a.c")
    gnu("objcopy -O elf32-x86-64 a.o theirs")
    assert ours("objcopy -O elf32-x86-64 a.o ours") == 0
    assert "elf32-x86-64" in gnu("objdump -f ours") and gnu("nm ours") == gnu("nm theirs")
    before, after = [
        re.findall(r"R_X86\w+ +[^-+\n]+", gnu("objdump -r " + f)) for f in ("a.o", "ours")
    ]
    assert before == after != []
    assert "IBT, SHSTK" in gnu("readelf -n ours")


def test_lists_of_names_as_windows_saves_them(enter):
    enter()
    Path("names").write_bytes(b"\xef\xbb\xbfset put # a remark\r\n\r\nzero nil\r\n")
    assert ours("objcopy --redefine-syms names a.o") == 0
    assert {"put", "nil"} <= {each.name for each in read_image(Path("a.o").read_bytes()).symbols}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("nm --line-numbers a.o", "--line-numbers is not supported"),
        ("objcopy -O srec a.o", "'srec' is not supported"),
        ("objcopy -O elf64-littleriscv a.o", "another machine"),
        ("objcopy -R .data a.o", "refers to it"),
        ("strip -N printf a.o", "a relocation"),
        ("objcopy --dump-section .text=a.o a.o", "over its own file"),
        ("objcopy --update-section .interp=a.c a.out", "would grow into"),
        ("objcopy --change-addresses 16 a.out", "only with -O binary"),
        ("objcopy -I ihex -O binary a.c", "line 2"),
        ("strip a.c", "a.c: file format not recognized"),
    ],
)
def test_a_refusal_loses_nothing(enter, command, said, capfd):
    enter()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert ours(command) == 1 and said in capfd.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("name", ["a.o", "a.out", "a.a"])
def test_damage_is_an_error_and_never_a_crash(enter, name):
    enter()
    sound, chance = Path(name).read_bytes(), random.Random(name)
    for _ in range(60):
        data = bytearray(sound)
        for _ in range(4):  # the headers and the tables are at the ends
            data[chance.randrange(-3000, 900)] = chance.choice([0, 1, 0x80, 0xFF])
        for command in ("nm -D", "size", "strip -g"):
            Path("bad").write_bytes(data)
            assert ours(command + " bad") == 0 or Path("bad").read_bytes() == data
    Path("bad").write_bytes(sound[:-100])
    assert ours("strip bad") == 1


def test_what_libtool_and_the_driver_look_for(ourocc, capfd):
    assert ours("strip -V") == ours("nm --help") == 0
    assert re.search(r"(?s)GNU strip.*\[@FILE\]", capfd.readouterr().out)
    assert ours("nm -B /dev/null") == 1 and "/dev/null" in capfd.readouterr().err
    assert ourocc("-print-prog-name=nm").stdout.endswith("ourocc-nm\n")
    assert {command_named("ourocc-" + name)[0] for name in TOOLS} == {
        module.__name__ for module in TOOLS.values()
    }
