"""The commands as processes: what they inherit, what they pass on, and how they end."""

import os
import select
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from ourocc.base import host
from ourocc.driver.system import package_directory

ROOT = Path(__file__).parents[2]
DIVIDES = "volatile __int128 a = 9, b = 3; int main(void) { return a / b - 3; }"


@pytest.fixture
def two_sources(tmp_path):
    (tmp_path / "a.c").write_text("int f(void); int main(void) { int idle; return f(); }")
    (tmp_path / "b.c").write_text("int f(void) { return 0; }")
    return ["-Wall", "a.c", "b.c"]


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 1, 2]])
def test_standard_descriptors_may_be_closed(ourocc, tmp_path, two_sources, closed):
    ourocc(*two_sources, preexec_fn=lambda: [os.close(each) for each in closed])
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_a_result_for_a_closed_output_is_an_error(ourocc, two_sources):
    assert "Bad file" in ourocc("-E", "a.c", "b.c", preexec_fn=lambda: os.close(1), status=1).stderr


@pytest.mark.parametrize("linker", ["ourocc", "bfd"])
def test_children_may_be_ignored(ourocc, two_sources, linker):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    ourocc(*two_sources, f"-fuse-ld={linker}", preexec_fn=ignore)


def test_a_program_that_is_run_inherits_from_the_user(ourocc, tmp_path):
    (tmp_path / "show.c").write_text("""
        #include <fcntl.h>
        #include <signal.h>
        #include <stdio.h>
        int main(int count, char **words, char **environment) {
            while (*environment) puts(*environment++);
            printf("%d %d", signal(SIGCHLD, SIG_DFL) == SIG_IGN, fcntl(0, F_GETFD));
        }""")

    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(0)

    shown = ourocc("-run", "show.c", env={"a.b": "c", "PYTHONX": "1"}, preexec_fn=prepare).stdout
    assert shown == "a.b=c\nPYTHONX=1\n1 -1"


def outlived(command, folder, ending):
    """Whether a process that `command` started is still reading the pipe `gate` after it ends."""
    os.mkfifo(folder / "gate")
    parent = subprocess.Popen(command, cwd=folder)
    with open(folder / "gate", "wb", buffering=0) as gate:  # which waits for the reader
        parent.send_signal(ending)
        assert parent.wait(60) == -ending
        watcher = select.poll()
        watcher.register(gate, 0)  # only for the error that says that nobody reads
        return not watcher.poll(20_000)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_the_driver(ourocc_command, tmp_path, ending):
    for name, text in [("a.c", '#include "gate"'), ("b.c", "int b;")]:
        (tmp_path / name).write_text(text)
    assert not outlived([*ourocc_command, "-c", "a.c", "b.c"], tmp_path, ending)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_another_linker_ends_with_the_driver(ourocc_command, tmp_path, ending, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "ld.slow").write_text("#!/bin/sh\nsleep 0.2; exec cat gate\n")
    (tmp_path / "ld.slow").chmod(0o755)
    command = [*ourocc_command, "-B.", "-fuse-ld=slow", "-nostdlib", "-lx"]
    assert not outlived(command, tmp_path, ending)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_lab_s_children_end_with_it(tmp_path, ending):
    pytest.importorskip("click")
    start = f"import sys; sys.path[0] = {str(ROOT / 'src')!r}; from ourolab.process import run"
    start += "; run(['sh', '-c', 'sleep 0.5; cat gate; true'], '.')"
    assert not outlived([sys.executable, "-c", start], tmp_path, ending)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:200] + bytes(len(data) - 200)]
)
def test_a_damaged_cache_is_made_again(ourocc, tmp_path, damage):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    ourocc("-xc", "-", input=DIVIDES, env=environment)
    [kept] = tmp_path.glob("cache/**/*.o")
    whole = kept.read_bytes()
    kept.write_bytes(damage(whole))
    ourocc("-run", "-", input=DIVIDES, env=environment)
    assert kept.read_bytes() == whole


@pytest.mark.parametrize("linker", ["ourocc", "bfd"])
@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("-Wl,x.o", "x.o"),
        ("-L. -l:x.o", "x.o"),
        ("-Wl,@words", "x.o"),
        ("script", "x.o"),
        ("thin.a", "x.o"),
        ("x.o -Wl,--version-script=versions", "versions"),
    ],
)
def test_no_linker_replaces_an_input(ourocc, tmp_path, linker, words, victim):
    ourocc("-c", "-", "-o", "x.o", input="int x;")
    subprocess.run(["ar", "rcT", "thin.a", "x.o"], cwd=tmp_path, check=True)
    for name, text in [("words", "x.o"), ("script", "INPUT(x.o)"), ("versions", "{ x; };")]:
        (tmp_path / name).write_text(text)
    before = (tmp_path / victim).read_bytes()
    options = ["-shared", "-nostdlib", f"-fuse-ld={linker}", *words.split(), "-o", victim]
    assert "same as the output" in ourocc(*options, status=1).stderr
    assert (tmp_path / victim).read_bytes() == before


def test_the_launcher_finds_python_and_shields_it(ourocc, tmp_path):
    folder = tmp_path / ("long and spaced " * 15).strip() / "bin"
    folder.mkdir(parents=True)
    options = "-O1 -static -nostdlib -ffreestanding -fno-pie".split()
    ourocc(*options, package_directory("launch.c"), "-o", folder / "ourocc-ar")
    (folder / "python").symlink_to(sys.executable)
    places = [str(ROOT / "src"), *sys.path, sysconfig.get_path("platlib")]
    body = (ROOT / "bin/ourocc").read_text().partition("\n")[2]
    script = f"#!{folder}/python\nimport sys; sys.path = {places!r}\n{body}"
    (folder / "ourocc-script").write_text(script)
    (tmp_path / "ar").symlink_to((folder / "ourocc-ar").relative_to(tmp_path))
    for name in ("sitecustomize", "resource"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(3)")
    hostile = {"PYTHONHOME": "/nowhere", "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([tmp_path / "ar", "--version"], env=hostile, capture_output=True)
    assert done.stdout.startswith(b"ourocc-ar, "), done.stderr
    # As uv writes it for such a folder.
    prologue = f"#!/bin/sh\n'''exec' '{folder}/python' \"$0\" \"$@\"\n' '''\n"
    (folder / "ourocc-script").write_text(prologue + script)
    (folder / "ourocc-script").chmod(0o755)
    assert subprocess.check_output([tmp_path / "ar", "--version"]) == done.stdout


def test_a_file_in_memory_needs_no_help_from_python(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with open(host.memory_file("mine"), "wb") as file:
        assert "memfd:mine" in os.readlink(f"/proc/self/fd/{file.fileno()}")
        assert not os.get_inheritable(file.fileno())
    with pytest.raises(OSError, match="Invalid argument"):
        host.memory_file("too long" * 100)
