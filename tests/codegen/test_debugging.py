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


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_types_and_globals(ourocc, tmp_path, level):
    shown = debug(
        ourocc, tmp_path, level, "break walk", "run", "p *list->next", "p per_thread", "p greeting"
    )
    assert "c=GREEN, scale=1.5)" in shown
    assert "{key = 7, next = 0x0, flag = 5, {c = " in shown
    assert "$2 = 9" in shown and '"hello"' in shown


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O2 -gdwarf-4"])
def test_an_inlined_call_is_a_frame(ourocc, tmp_path, level):
    shown = debug(ourocc, tmp_path, level, "break 9", "run", "continue", "backtrace")
    frames = [line for line in shown.splitlines() if line.startswith("#")]
    assert "twice (v=7)" in frames[0] and frames[0].endswith("debugged.c:9")
    assert "walk (" in frames[1] and frames[1].endswith("debugged.c:19")
    assert "main (" in frames[2]


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O2 -gdwarf-4"])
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


def test_a_variable_length_array(ourocc, tmp_path):
    assert "$1 = 44" in debug(ourocc, tmp_path, "-O0", "break 28", "run", "p vla[1]")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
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
