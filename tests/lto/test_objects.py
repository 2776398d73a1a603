"""Objects with IR, among other tools; the options; and what a debugger is told."""

import re
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest
from link.toolchains import run

MAIN = "int f(int); int main(int count, char **words) { return f(count) != 8; }"
CALLEE = """struct s { int member; } state = {7};
int f(int x) {
    static int calls;
    calls++;
    return x + state.member + calls - 1;
}"""


@pytest.fixture
def objects(project):
    return project.compile(main=MAIN, b=CALLEE)


def test_other_linkers_use_the_code(cross):
    objects = cross.compile("-g", "-fno-fat-lto-objects", main=MAIN, b=CALLEE)
    cross.gnu.tool("gcc", "-flto", *objects)
    cross.execute()
    assert b"ourocc IR" in Path("b.o").read_bytes()
    assert b"ourocc IR" not in Path("a.out").read_bytes()


@pytest.mark.parametrize("option", ["-fno-lto", "-fuse-ld=bfd"])
def test_links_that_leave_the_code_alone(project, objects, option):
    assert project.link("-flto", *objects, option) == set() and "f" in project.names()
    project.execute()


@pytest.mark.parametrize("linker", ["ours", "gnu"])
def test_a_partial_link_gives_plain_code(project, objects, linker):
    if linker == "ours":
        project.cc("-r", "-flto", "-flinker-output=nolto-rel", *objects, "-o", "both.o")
    else:
        project.gnu.tool("ld", "-r", *objects, "-o", "both.o")
    assert project.link("both.o") == set()
    project.execute()


def test_an_object_that_a_tool_has_changed(project):
    other = "int g(int x) { return 8; }"
    objects = project.compile("-g", main=MAIN, b=CALLEE.replace("7", "70"), c=other)
    project.gnu.tool("objcopy", "--redefine-sym", "f=g", "main.o")
    assert project.link(*objects) == set()
    assert "main.o: left as it is, since another tool has changed it" in project.report
    project.execute()


@pytest.mark.parametrize("stripped", ["main.o", "b.o"])
def test_an_object_without_its_debugging_information(cross, stripped):
    objects = cross.compile("-g", main=MAIN, b=CALLEE)
    cross.gnu.tool("strip", "-g", stripped)
    assert cross.link(*objects) == {"main"}
    cross.execute()
    cross.gnu.tool("strip", "--strip-unneeded", stripped)
    cross.link(*objects)
    cross.execute()


def test_another_version_is_linked_by_its_code(project, objects):
    data = bytearray(Path("b.o").read_bytes())
    start = data.index(b"ourocc IR")
    data[start + 20] ^= 1
    data[start + 16 : start + 20] = zlib.crc32(data[start + 20 :]).to_bytes(4, "little")
    Path("b.o").write_bytes(data)
    assert project.link(*objects) == set()
    assert "b.o: left as it is, since another version of ourocc compiled it" in project.report
    project.execute()


@pytest.mark.parametrize("at", [0, 13, 17, 21, 40, -1])
def test_damage_is_reported(project, objects, at):
    data = bytearray(Path("b.o").read_bytes())
    data[at if at < 0 else data.index(b"ourocc IR") + at] ^= 0x40
    Path("b.o").write_bytes(data)
    said = project.cc(*objects, status=1).stderr
    assert "cannot use b.o: its IR is damaged" in said and not Path("a.out").exists()
    project.link(*objects, "-fno-lto")
    project.execute()


def test_objects_do_not_depend_on_where_they_are_built(project, tmp_path):
    contents = []
    for folder in [tmp_path / "one", tmp_path / "other"]:
        folder.mkdir()
        (folder / "b.c").write_text(CALLEE)
        options = [
            "-O2",
            "-g",
            "-flto",
            f"-ffile-prefix-map={tmp_path}=/",
            f"-ffile-prefix-map={folder}=.",
        ]
        project.cc(*options, "-c", folder / "b.c", "-o", "b.o")
        contents.append(Path("b.o").read_bytes())
    assert contents[0] == contents[1]


def test_the_output_is_the_same_from_any_number_of_processes(project):
    steps = "x = x * 3 + n; n ^= x; " * 450 + "while (n) while (n) while (n) x = f(x);"
    texts = {
        f"u{at}": f"int f(int); static volatile int n; int g{at}(int x) {{ {steps} return x; }}"
        for at in range(4)
    }
    objects = project.compile("-fno-verify", main=MAIN, b=CALLEE, **texts)
    outputs = set()
    for option in ["-flto=1", "-flto=3"]:
        assert len(project.link(*objects, "-rdynamic", option)) == 5
        outputs.add(Path("a.out").read_bytes())
    assert len(outputs) == 1
    project.execute()


def test_debugging_information_changes_no_code(cross):
    codes = set()
    for first, second in [("-g0", "-g0"), ("-g", "-g0"), ("-g0", "-g"), ("-g", "-gdwarf-4")]:
        objects = cross.compile(first, main=MAIN) + cross.compile(second, b=CALLEE)
        assert cross.link(*objects) == {"main"}
        cross.gnu.tool("objcopy", "-O", "binary", "-j", ".text", "a.out", "code")
        codes.add(Path("code").read_bytes())
    assert len(codes) == 1


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_a_debugger_sees_into_what_was_inlined(project):
    assert project.run("-g", main=MAIN, b=CALLEE) == {"main"}
    commands = ["break b.c:4", "run", "backtrace", "print state", "print calls", "whatis x"]
    shown = run("gdb", "-q", "-batch", *[f"-ex={each}" for each in commands], "./a.out")
    assert re.search(r"#0  f \(x=1\) at \S*b.c:4\n#1  main \(count=1", shown)
    assert "$1 = {member = 7}\n$2 = 0\ntype = int" in shown


def test_options(project):
    Path("a.c").write_text(CALLEE)
    usual = "-flto=auto -ffat-lto-objects -fuse-linker-plugin -flto-partition=none -flto=jobserver"
    sizes = []
    for level in (0, 19):
        project.cc("-O2", "-c", "a.c", *usual.split(), f"-flto-compression-level={level}")
        sizes.append(Path("a.o").stat().st_size)
    assert sizes[0] > sizes[1]
    plain = project.cc("-O2", "-S", "a.c", "-o-").stdout
    assert project.cc("-O2", "-S", "a.c", "-o-", "-flto").stdout == plain
    project.cc("-O2", "-c", "a.c", "-flto", "-fno-lto")
    assert b"ourocc IR" not in Path("a.o").read_bytes()
    for option in "-flto=0 -flto=thin -flto-compression-level=20 -flinker-output=rel".split():
        assert option.partition("=")[0] in project.cc("-c", "a.c", option, status=1).stderr


@pytest.mark.parametrize("seed", range(2))
def test_chance_programs_agree(cross, ourocc_command, tmp_path, seed):
    links = pytest.importorskip("ourolab.fuzz.links")
    assert links.try_seed(seed, ourocc_command, cross.target, tmp_path, True) is None


def test_a_caller_assumes_nothing_of_code_that_the_link_may_replace(project):
    text = """
        __attribute__((noinline)) static int triple(int x) { return x * 3; }
        int f(int x, int y) { return triple(x) + y; }"""
    for flags, saves in ((["-fno-lto"], False), ([], True)):
        project.compile(*flags, a=text)
        code = subprocess.run(["objdump", "-d", "a.o"], capture_output=True, text=True).stdout
        assert ("push" in code) == saves
