"""Several inputs take no more of the machine than make allows."""

import os
import signal
import subprocess
import time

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
