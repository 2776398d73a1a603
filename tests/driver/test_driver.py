import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

HELLO = Path(__file__).parents[2] / "examples/hello.c"


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)


def output_of(program):
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("flags", ["", "-static", "-static-pie", "-fno-pie -no-pie"])
def test_executables(ourocc, tmp_path, flags):
    ourocc(HELLO, *flags.split())
    assert output_of(tmp_path / "a.out") == "Hello, world!\n"
    assert os.listdir(tmp_path) == ["a.out"]


def test_run_passes_arguments_and_status(ourocc, tmp_path):
    assert ourocc("-run", HELLO, "-c").stdout == "Hello, -c!\n"
    ourocc("-run", "-", input="int main(void) { return 7; }", status=7)
    assert os.listdir(tmp_path) == []


def test_shared_library_and_several_inputs(ourocc, tmp_path):
    write(
        tmp_path,
        a_c="int two(void) { return 2; }",
        b_S="#define N 3\n.globl three\nthree: mov $N, %eax; ret\n",
        main_c="int two(void), three(void); int main(void) { return two() * three() - 6; }",
    )
    ourocc("-shared", "-fPIC", "a.c", "-o", "liba.so")
    ourocc("main.c", "b.S", "-Wa,--noexecstack", "-L.", "-la", f"-Wl,-rpath,{tmp_path}")
    assert output_of(tmp_path / "a.out") == ""


def test_compiled_and_interpreted_write_the_same_object(ourocc, interpreted_command, tmp_path):
    ourocc("-O2", "-c", HELLO, "-o", "a.o")
    subprocess.run([*interpreted_command, "-O2", "-c", HELLO, "-o", tmp_path / "b.o"], check=True)
    assert (tmp_path / "a.o").read_bytes() == (tmp_path / "b.o").read_bytes()


def test_errors_come_in_order_and_leave_no_output(ourocc, tmp_path):
    write(tmp_path, a_c="#error first\n", b_c="int b;", c_c="\n#error second\n")
    lines = ourocc("-c", "a.c", "b.c", "c.c", status=1).stderr.splitlines()
    assert lines[:3] == ["a.c:1:2: error: #error first", "    1 | #error first", "      |  ^~~~~"]
    assert lines[3].startswith("c.c:2:2: error:")
    assert sorted(os.listdir(tmp_path)) == ["a.c", "b.c", "b.o", "c.c"]


def test_a_failed_link_keeps_the_old_output(ourocc, tmp_path):
    write(tmp_path, a_c="int f(void); int main(void) { return f(); }", a_out="old")
    assert "undefined" in ourocc("a.c", status=1).stderr
    assert (tmp_path / "a.out").read_text() == "old"


def test_an_input_is_never_overwritten(ourocc, tmp_path):
    write(tmp_path, a_c="int a;")
    assert "same as the output" in ourocc("-c", "a.c", "-o", "./a.c", status=1).stderr
    assert (tmp_path / "a.c").read_text() == "int a;"


@pytest.mark.parametrize("stage", ["-E", "-c", "-pie"])
@pytest.mark.parametrize(("minor", "status"), [(3, 0), (7, 1)], ids=["null", "full"])
def test_a_device_is_written_and_never_replaced(ourocc, tmp_path, stage, minor, status):
    node = tmp_path / "node"
    try:
        os.mknod(node, stat.S_IFCHR | 0o666, os.makedev(1, minor))
        node.open("wb").close()
    except PermissionError:
        pytest.skip("device nodes cannot be made here")
    result = ourocc(stage, "-", "-o", node, input="int main(void) { return 0; }", status=status)
    assert ("No space left" in result.stderr) == bool(status)
    assert node.is_char_device()


def test_dependency_rules(ourocc, tmp_path):
    write(tmp_path, a_c='#include "b $.h"\n#include <stddef.h>\n', **{"b $.h": ""})
    assert ourocc("-MM", "-MP", "a.c").stdout == "a.o: a.c b\\ $$.h\nb\\ $$.h:\n"
    assert "stddef.h" in ourocc("-M", "a.c").stdout
    ourocc("-c", "-MMD", "a.c", "-o", "x.o")
    assert (tmp_path / "x.d").read_text() == "x.o: a.c b\\ $$.h\n"
    ourocc("-c", "-Wp,-MMD,deps", "-MT", "goal", "a.c")
    assert (tmp_path / "deps").read_text().startswith("goal: a.c")
    write(tmp_path, w_c="#warning only for a compile\n")
    assert ourocc("-MM", "-Werror", "w.c").stderr == ""


def test_what_build_systems_look_for(ourocc):
    version = ourocc("--version").stdout
    assert "compatible with GCC" in version and "Free Software Foundation" in version
    assert "\ngcc version 12.2.0 compatible" in ourocc("-v").stderr
    assert ourocc("-dumpmachine").stdout == "x86_64-linux-gnu\n"
    assert ourocc("-E", "-P", "-", input="__GNUC__ __x86_64__").stdout == "12 1\n"
    assert Path(ourocc("-print-file-name=include").stdout.strip(), "stdarg.h").exists()
    assert "-fsyntax-only" in ourocc("--help").stdout


@pytest.mark.parametrize("flags", ["-std=c11", "-std=c23", "-std=c11 -ffreestanding -nostdinc"])
def test_freestanding_headers(ourocc, flags):
    include = Path(ourocc("-print-file-name=include").stdout.strip())
    names = "float iso646 limits stdalign stdarg stdatomic stdbool stdckdint stddef stdint unwind"
    source = "".join(f"#include <{name}.h>\n" for name in names.split())
    source += """_Static_assert(UINT_MAX == -1u && LLONG_MIN < 0 && SIZE_MAX == (size_t)-1, "");
        _Static_assert(alignof(max_align_t) == 16 and sizeof(int_fast16_t) == 8, "");"""
    ourocc(*flags.split(), "-isystem", include, "-fsyntax-only", "-", input=source)


def test_the_compiled_command_starts_without_slow_imports(ourocc, ourocc_command, tmp_path):
    if "(compiled)" not in ourocc("--version").stdout:
        pytest.skip("interpreted modules do need typing")
    script = Path(shutil.which(ourocc_command[0]))
    name = ["ourocc"] * script.with_name("ourocc-script").exists()
    script = script.with_name("ourocc-script") if name else script
    python = script.read_text().splitlines()[0].removeprefix("#!")
    command = [python, "-EX", "importtime", script, *name, "-O2", "-c", HELLO]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    imported = {line.split()[-1] for line in report.partition("| site\n")[2].splitlines()}
    assert "ourocc.launch" in imported
    assert not imported & {"collections", "dataclasses", "enum", "pathlib", "re", "typing"}


def test_hidden_by_default_spares_what_is_defined_only_for_inlining(ourocc, tmp_path):
    source = """#include <stdlib.h>
        int (*volatile convert)(const char *) = atoi;
        int main(void) { return convert("7") - 7; }"""
    ourocc("-O2", "-fvisibility=hidden", "-xc", "-", input=source)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_the_assembler_can_announce_itself(ourocc, tmp_path):
    result = ourocc("-Wa,-v", "-c", "-o", "empty.o", "-x", "assembler", "-", input="")
    assert "GNU assembler version 2.30" in result.stderr and (tmp_path / "empty.o").exists()


def test_an_option_for_cplusplus_brings_a_warning(ourocc):
    stderr = ourocc("-fno-rtti", "-c", "-", input="int x;").stderr
    assert "warning: command-line option '-fno-rtti' is valid for C++" in stderr
    ourocc("-fno-rtti", "-Werror", "-c", "-", input="int x;", status=1)


def test_a_library_can_be_linked_again_under_its_own_name(ourocc, tmp_path):
    ourocc("-fPIC", "-c", "-", "-o", "x.o", input="int x;")
    for _ in range(2):
        ourocc("-shared", "x.o", "-Wl,-soname,libx.so", "-o", "libx.so")
    (tmp_path / "x.c").write_text("int x;")
    ourocc("-r", "x.c", "-o", "x.o")
    before = (tmp_path / "x.o").read_bytes()
    assert "same as the output" in ourocc("-shared", "-Wl,x.o", "-o", "x.o", status=1).stderr
    assert (tmp_path / "x.o").read_bytes() == before


def test_folders_after_a_prefix(ourocc, tmp_path):
    ourocc("-nostdinc", "-iwithprefix", "include", "-c", "-", input="#include <stdarg.h>")
    (tmp_path / "ab").mkdir()
    (tmp_path / "ab/stddef.h").write_text("mine")
    for option, is_first in [("-iwithprefix", False), ("-iwithprefixbefore", True)]:
        text = ourocc("-iprefix", "a", option, "b", "-E", "-", input="#include <stddef.h>").stdout
        assert ("mine" in text) == is_first


def test_a_query_may_take_the_next_word(ourocc):
    assert ourocc("--print-prog-name", "as").stdout == ourocc("-print-prog-name=as").stdout


def test_a_whole_program_exports_only_what_it_must(ourocc):
    source = """
    int missing(void), count, spare;
    int unused(void) { return missing() + spare; }
    __attribute__((externally_visible)) int entry(void) { return ++count; }
    int main(void) { return entry(); }
    """
    text = ourocc("-O2", "-fwhole-program", "-S", "-o-", "-", input=source).stdout
    assert [line.split()[1] for line in text.splitlines() if ".globl" in line] == ["entry", "main"]
    assert "missing" not in text and "spare" not in text
    source = "void *memcpy(void *to, const void *from, unsigned long n) { return to; }"
    text = ourocc("-O2", "-fwhole-program", "-ffreestanding", "-S", "-o-", "-", input=source).stdout
    assert "memcpy:" in text
