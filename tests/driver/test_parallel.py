"""Several inputs: each is as if alone, and they take no more of the machine than make allows."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


def readers(folder, wanted):
    """Opens the gates that jobs are waiting at, once there are enough of them."""
    gates, deadline = {}, None
    while deadline is None or time.monotonic() < deadline:
        for path in set(folder.glob("gate?")) - set(gates):
            try:
                gates[path] = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                pass
        if deadline is None and len(gates) >= wanted:
            deadline = time.monotonic() + 0.5  # for any that should not have begun
        time.sleep(0.01)
    return gates


@pytest.mark.parametrize(
    ("style", "tokens", "ending"),
    [("pipe", 0, 0), ("pipe", 2, 0), ("fifo", 2, 0), ("closed", 0, 0), ("pipe", 1, signal.SIGTERM)],
)
def test_tokens_are_taken_and_given_back(ourocc_command, tmp_path, style, tokens, ending):
    for number in range(4):
        os.mkfifo(tmp_path / f"gate{number}")
    os.mkfifo(tmp_path / "tokens")
    pipe = os.open(tmp_path / "tokens", os.O_RDWR)
    os.write(pipe, b"ab"[:tokens])
    place = f"fifo:{tmp_path}/tokens" if style == "fifo" else f"{pipe},{pipe}"
    command = subprocess.Popen(
        [*ourocc_command, "-c", "-xc", *[f"gate{number}" for number in range(4)]],
        cwd=tmp_path,
        env=os.environ | {"MAKEFLAGS": f"s -j9 --jobserver-auth={place} -- A=b"},
        pass_fds=[pipe] * (style == "pipe"),
    )
    left = 4
    while left and command.poll() is None:
        gates = readers(tmp_path, min(left, tokens + 1))
        assert len(gates) == min(left, tokens + 1)
        if ending:
            command.send_signal(ending)
            command.wait(60)
        for path, descriptor in gates.items():
            path.rename(path.with_name(f"passed{left}"))
            os.close(descriptor)
            left -= 1
    assert command.wait(60) == -ending
    os.write(pipe, b"z")
    assert sorted(os.read(pipe, 9)) == sorted(b"ab"[:tokens] + b"z")
    os.close(pipe)


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_input_leaves_no_mark_on_the_next(ourocc, tmp_path, jobs):
    pragmas = ['GCC diagnostic ignored "-Wall"', "pack(1)", 'GCC optimize("O0")', "once"]
    body = "struct { char c; int i; } v = {N, __COUNTER__}; int f(void) { int idle; return N; }"
    texts = {
        "a.c": "".join(f"#pragma {pragma}\n" for pragma in pragmas) + f"{body}\n#undef N\n",
        "b.c": body,
        "c.S": ".long N",
        "d.c": "int wrong = ;",
        "e.c": body,
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "words").write_text("-D N=3 -m32")
    options = ["-c", "-O2", "-g", "-Wall", "@words", "-Wp,-DM", "-MD"]
    messages = "".join(ourocc(*options, name, status=None).stderr for name in texts)
    alone = {path: path.read_bytes() for path in tmp_path.glob("*.[od]")}
    for path in alone:
        path.unlink()
    assert ourocc(*options, f"--jobs={jobs}", *texts, status=1).stderr == messages
    assert {path: path.read_bytes() for path in tmp_path.glob("*.[od]")} == alone and alone


def test_a_child_that_dies_fails_only_its_own_input(ourocc_command, tmp_path):
    os.mkfifo(tmp_path / "gate0")
    (tmp_path / "b.c").write_text("int b;")
    command = [*ourocc_command, "--jobs=1", "-c", "-xc", "gate0", "b.c"]
    parent = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    with open(tmp_path / "gate0", "w"):
        listing = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text()
        os.kill(int(listing), signal.SIGKILL)
    assert "gate0: ended by signal 9" in parent.communicate()[1] and parent.returncode == 4
    assert (tmp_path / "b.o").exists()
