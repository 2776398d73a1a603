"""Before anything is spent: can the sandbox start, and the worker in it?"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator

from ouroswarm import SwarmError, agents, landlock, shell
from ouroswarm.config import Config
from ouroswarm.workspace import Site, Workspace

_PROBE = """\
look() { case $1 in */*) [ -f "$1" -a -x "$1" ];; *) command -v "$1" >/dev/null;; esac; }
program() {
    look "$1" || { echo "$1"; exit 1; }
    set -- $(sed -n '1{s/^#! *//p;q;}' "$(command -v "$1")" 2>/dev/null)
    case $1 in */env) shift; case $1 in -*|*=*) return;; esac;; esac
    [ -z "$1" ] || look "$1" || { echo "$1"; exit 1; }
}
script() { [ -r "$1" ] || { echo "$1"; exit 1; }; }
"""


def check_sandbox(config: Config, commit: str, site: Site) -> None:
    with Workspace(config, site, commit, commit).opened() as space:
        try:
            done = space.run("true", {}, is_urgent=True, has_network=config.worker_network)
            fault = (done.tail() or f"exit status {done.status}") * bool(done.status)
        except OSError as error:
            fault = str(error)
    if fault:
        raise SwarmError(
            f"the {config.sandbox} sandbox cannot start: {fault}\n"
            'Install bubblewrap, set `container`, or run unconfined with sandbox = "none".'
        )


def sandbox_gap(config: Config) -> str:
    has_network = config.worker_network or config.test_network
    if config.sandbox == "bubblewrap" and has_network:
        if not landlock.is_possible(shutil.which("bwrap") or ""):
            return "without Landlock of Linux 6.12, a job with the network reaches abstract sockets"
    return ""


def check_worker(config: Config, commit: str, site: Site) -> None:
    """Looks, in the sandbox, for what the command starts first. The agent itself is not run."""
    if config.preset and config.env and not any(map(os.environ.get, config.env)):
        raise SwarmError(f"env: the worker needs {' or '.join(config.env)}, which is not set")
    looks = [f"{each.kind} {shlex.quote(each.word)}" for each in _first(agents.program(config))]
    probe = _PROBE + "\n".join(looks)
    with Workspace(config, site, commit, commit).opened(for_worker=True) as space:
        done = space.run(probe, {}, prompt="")
        if done.status and config.setup and not space.set_up():
            done = space.run(probe, {}, prompt="")
    if done.status and not done.limit:
        raise SwarmError(f"worker: it cannot start, as a job finds no program {done.tail()}")


def _first(command: str) -> Iterator[shell.Program]:
    """What the command must find, whatever it goes on to do."""
    if re.search(r"PATH=|\(\)|\|\||\b(if|case|for|while|until)\s", command):
        return
    for place, program in enumerate(shell.programs(shell.first_statement(command))):
        # What a wrapper starts by name may be in a place that only the wrapper knows.
        is_certain = place == 0 or program.kind == "script" or "/" in program.word
        if is_certain and program.kind in ("program", "script"):
            if not re.search(r"[$~*]", program.word):
                yield program
