"""-g, as gdb sees it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("debugged.c")
pytestmark = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")


def debug(ourocc, tmp_path, level, *commands):
    ourocc(*level.split(), "-g", "-fverify", SOURCE)
    script = [word for command in commands for word in ("-ex", command)]
    command = ["gdb", "-q", "-nx", "-batch", *script, tmp_path / "a.out"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O1 -gsplit-dwarf"])
def test_types_and_globals(ourocc, tmp_path, level):
    shown = debug(
        ourocc, tmp_path, level, "break walk", "run", "p *list->next", "p per_thread", "p greeting"
    )
    assert "GREEN, scale=1.5)" in shown
    assert "{key = 7, next = 0x0, flag = 5, {c = " in shown
    assert "$2 = 9" in shown and '"hello"' in shown


@pytest.mark.parametrize(
    "level", ["-O0", "-O2", "-O2 -gdwarf-4", "-gdwarf-2", "-O2 -gdwarf-3 -gz", "-O2 -gsplit-dwarf"]
)
def test_an_inlined_call_is_a_frame(ourocc, tmp_path, level):
    shown = debug(ourocc, tmp_path, level, "break 9", "run", "continue", "backtrace")
    frames = [line for line in shown.splitlines() if line.startswith("#")]
    assert "twice (v=7)" in frames[0] and frames[0].endswith("debugged.c:9")
    assert "walk (" in frames[1] and frames[1].endswith("debugged.c:19")
    assert "main (" in frames[2]


@pytest.mark.parametrize(
    "level", ["-O0", "-O2", "-O2 -gdwarf-4", "-gdwarf-2", "-O2 -gdwarf-3 -gz", "-O2 -gsplit-dwarf"]
)
def test_a_variable_is_right_or_optimised_out(ourocc, tmp_path, level):
    commands = ["break 9", "run", "continue", "info locals", "up", "info locals"]
    lines = debug(ourocc, tmp_path, level, *commands).splitlines()
    shown = dict(line.split(" = ", 1) for line in lines if line.split(" = ")[0].isidentifier())
    for name, value in {"doubled": "14", "k": "7", "total": "9", "calls": "0"}.items():
        assert shown[name] == value or (level != "-O0" and shown[name] == "<optimized out>")
    assert shown["k"] == "7" and shown["name"].startswith('"walker')


@pytest.mark.parametrize("level", ["-O1", "-O2", "-O3", "-Os"])
def test_a_variable_that_changes_is_followed(ourocc, tmp_path, level):
    source = tmp_path / "changes.c"
    source.write_text(
        """__attribute__((noipa)) void stop(int x) {}
        int main(int count, char **words) {
            int total = 0;
            const char *sign = "even";
            for (int i = 0; i < count + 2; i++) {
                stop(0);
                if (*sign == 'o') total += 10, sign = "even"; else total += 1, sign = "odd";
            }
            return total + sign[0];
        }"""
    )
    ourocc(level, "-g", source)
    look = ["up", 'printf "<%d %d %s>\\n", i, total, sign', "continue"]
    script = [word for line in ["break stop", "run", *look * 3] for word in ("-ex", line)]
    command = ["gdb", "-q", "-nx", "-batch", *script, tmp_path / "a.out"]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert re.findall("<(.*)>$", shown, re.MULTILINE) == ["0 0 even", "1 1 odd", "2 11 even"]


def test_a_variable_set_on_one_trip_does_not_follow_the_counter(ourocc, tmp_path):
    source = tmp_path / "once.c"
    source.write_text(
        """__attribute__((noipa)) void stop(void) {}
        int main(int count, char **words) {
            int first;
            for (int i = 0; i < count + 2; i++) {
                if (i == 0) first = i;
                stop();
            }
        }"""
    )
    ourocc("-O2", "-g", source)
    script = [word for line in ["b stop", "run", "c", "up", "p first"] for word in ("-ex", line)]
    command = ["gdb", "-q", "-nx", "-batch", *script, tmp_path / "a.out"]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert shown.splitlines()[-1] in ("$1 = 0", "$1 = <optimized out>")


def values(ourocc, tmp_path, flags, source, *expressions, before=("break stop", "run", "up")):
    """What gdb prints for each expression, in the caller of `stop`."""
    (tmp_path / "a.c").write_text("__attribute__((noipa)) void stop(void) {}\n" + source)
    ourocc("-g", "-fverify", *flags.split(), "a.c")
    commands = [*before, *[f"print {each}" for each in expressions]]
    script = [word for line in commands for word in ("-ex", line)]
    command = ["gdb", "-q", "-nx", "-batch", *script, tmp_path / "a.out"]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    return re.findall(r"(?m)^\$\d+ = (.*)", shown)


@pytest.mark.parametrize("level", ["-O0", "-Og", "-O2"])
def test_a_variable_length_array_has_its_lengths(ourocc, tmp_path, level):
    source = """void *kept;
        __attribute__((noipa)) int f(long rows, long columns) {
            char grid[rows][columns];
            __builtin_memset(kept = grid, 'x', sizeof grid);
            stop();
            return grid[1][1] + rows * 2 + columns;
        }
        int main(void) { return f(2, 3); }"""
    assert values(ourocc, tmp_path, level, source, "grid") == ['{"xxx", "xxx"}']


@pytest.mark.parametrize("flags", ["-O2", "-O2 -gdwarf-4", "-O2 -flto"])
def test_an_argument_that_is_gone_comes_from_the_caller(ourocc, tmp_path, flags):
    source = """__attribute__((noipa)) int f(int used, long unused) {
            int next = used + 1;
            stop();
            return 0;
        }
        __attribute__((noipa)) int by_a_jump(int x) { return f(x * 2, 77); }
        int main(int count, char **words) { return by_a_jump(count + 4) + count; }"""
    assert values(ourocc, tmp_path, flags, source, "used", "unused", "next") == ["10", "77", "11"]


def test_an_argument_is_not_taken_from_before_a_round_of_tail_calls(ourocc, tmp_path):
    source = """int odd(int n);
        __attribute__((noipa)) int even(int n) { if (n) return odd(n - 1); stop(); return 1; }
        __attribute__((noipa)) int odd(int n) { return even(n - 1); }
        int main(void) { return even(4) - 1; }"""
    assert values(ourocc, tmp_path, "-O2", source, "n") in (["0"], ["<optimized out>"])


def test_a_value_that_is_never_computed_is_worked_out(ourocc, tmp_path):
    source = """int table[9];
        int main(int count, char **words) {
            signed char small = -count;
            long wide = small;
            int *cell = &table[count], is_many = count > 1;
            unsigned half = (unsigned)-count >> 1;
            stop();
            return count;
        }"""
    shown = values(ourocc, tmp_path, "-O2", source, "wide", "cell - table", "is_many", "half")
    assert shown == ["-1", "1", "0", "2147483647"]


def test_a_result_that_is_only_tested_for_zero_is_not_made_up(ourocc, tmp_path):
    source = """const char *text = "hello";
        __attribute__((noipa)) void look(int empty, int equal) {}
        int main(void) {
            long length = __builtin_strlen(text);
            int order = __builtin_memcmp(text, "more", 4);
            stop();
            look(length == 0, order == 0);
        }"""
    shown = values(ourocc, tmp_path, "-O2", source, "length", "order")
    assert shown == ["<optimized out>"] * 2


def test_a_variable_is_followed_when_its_memory_becomes_values(ourocc, tmp_path):
    source = """struct span { int from, unset; long to; };
        static void get(int *out, int x) { *out = x + 2; }
        int main(int count, char **words) {
            struct span span;
            int got;
            get(&got, count);
            span.from = count, span.to = 5;
            if (words[0]) span.to = got;
            stop();
            return span.from + span.to + got;
        }"""
    shown = values(ourocc, tmp_path, "-O2", source, "span", "got")
    assert shown == ["{from = 1, unset = <optimized out>, to = 3}", "3"]


def test_og_keeps_every_variable_and_every_line(ourocc, tmp_path):
    source = """struct pair { int a, b; };
        int main(int count, char **words) {
            int dead = count * 3;
            struct pair pair = {count, 4};
            dead = dead + 1;
            dead = 9;
            stop();
            return 0;
        }"""
    assert values(ourocc, tmp_path, "-Og", source, "dead", "pair") == ["9", "{a = 1, b = 4}"]
    steps = ["break main", "run", "next", "next", "print dead", "next"]
    assert values(ourocc, tmp_path, "-Og", source, "dead", before=steps) == ["3", "4"]


@pytest.mark.parametrize("flags", ["-g3", "-g3 -gdwarf-4", "-g3 -O2 -flto"])
def test_g3_has_macros_as_they_are_at_the_place(ourocc, tmp_path, flags):
    source = """#include <limits.h>
        #define TWICE(x) ((x) * 2)
        #define LIMIT 1
        #undef LIMIT
        #define LIMIT 21
        int main(void) { stop(); return 0; }
        #undef LIMIT"""
    shown = values(
        ourocc, tmp_path, flags + " -DASKED=5", source, "TWICE(LIMIT)", "ASKED", "CHAR_BIT"
    )
    assert shown == ["42", "5", "8"]


def test_memory_that_is_unusually_aligned_or_ordered(ourocc, tmp_path):
    source = """struct __attribute__((scalar_storage_order("big-endian"))) { int v; short a[2]; } g
            = {1, {2, 3}};
        int *kept;
        int main(void) { _Alignas(64) int big = 8; kept = &big; stop(); return 0; }"""
    for level in ("-O0", "-O2"):
        assert values(ourocc, tmp_path, level, source, "big", "g") == ["8", "{v = 1, a = {2, 3}}"]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_the_tools_of_distributions_read_it(ourocc, tmp_path, version):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert not done.stderr
        return done.stdout

    if not all(map(shutil.which, ["debugedit", "dwz", "eu-addr2line"])):
        pytest.skip("debugedit, dwz or elfutils is not installed")
    shutil.copy(SOURCE, tmp_path)
    ourocc("-O2", "-g3", version, SOURCE.name)
    moved = "/" + "long" * 40
    run("debugedit", "-b", str(tmp_path), "-d", moved, "a.out")
    run("dwz", "a.out")
    assert f"{moved}/debugged.c:" in run("eu-addr2line", "-A", "-e", "a.out", "main")


@pytest.mark.parametrize("level", ["-O0", "-Og", "-O2"])
def test_the_code_is_the_same(ourocc, tmp_path, level):
    def code(*flags):
        ourocc(level, *flags, "-c", SOURCE, "-o", "x.o")
        return subprocess.check_output(["objdump", "-d", tmp_path / "x.o"])

    assert code("-g") == code()


def test_version_4_has_only_its_own_sections(ourocc, tmp_path):
    ourocc("-O2", "-gdwarf-4", SOURCE)
    done = subprocess.run(["readelf", "-w", "a.out"], cwd=tmp_path, capture_output=True, text=True)
    assert not done.stderr and "Version:       4" in done.stdout
    assert ".debug_loc section" in done.stdout and "lists section" not in done.stdout


@pytest.mark.parametrize("target", ["x86_64", "riscv64"])
def test_a_split_unit_leaves_only_a_skeleton(ourocc, tmp_path, target):
    flags = [f"--target={target}-linux-gnu", "-O2", "-g", "-gsplit-dwarf"]
    ourocc(*flags, "-S", SOURCE)
    for source in (SOURCE, "debugged.s"):
        ourocc(*flags, "-c", source)
        kept, split = [(tmp_path / f"debugged.{suffix}").read_bytes() for suffix in ("o", "dwo")]
        assert b"GREEN" in split and b"GREEN" not in kept and b".rela" not in split
        (tmp_path / "debugged.dwo").unlink()
