"""A job's checkout, scratch folder and sandbox, which all go when the job ends."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ouroswarm import SwarmError
from ouroswarm.config import Config
from ouroswarm.git import IDENTITY, Repository
from ouroswarm.process import OWNER, Output, Secrets, disk_use, end_processes, remove, supervise

ALWAYS_PASSED = ["PATH", "LANG"]


@dataclass(frozen=True)
class Site:
    """Where a job runs. `checkpoint` raises when the job is to be given up."""

    git: Repository
    folder: Path
    checkpoint: Callable[[], None]


@dataclass(frozen=True)
class Exit:
    status: int
    limit: str  # "time", "disk" or "money", if one was reached
    stdout: str
    stderr: str

    def tail(self) -> str:
        return (self.stdout[-700:] + self.stderr[-700:]).strip()


def secrets_of(config: Config) -> Secrets:
    names = config.env + [name for each in config.variants.values() for name in each.env]
    return Secrets.among([name for name in names if name not in ALWAYS_PASSED + config.test_env])


class Workspace:
    def __init__(self, config: Config, site: Site) -> None:
        self.config, self.site = config, site
        self.tree, self.scratch = site.folder / "tree", site.folder / "scratch"
        self.given = site.folder / "given"  # what the job may read but not write
        self.index = site.folder / "index"
        self.secrets = secrets_of(config)
        self.disk_limit = int(config.disk_megabytes * 2**20)
        self._size_at_start = 0

    @contextmanager
    def holding(self, commit: str) -> Iterator["Workspace"]:
        try:
            for name in ("home", "tmp", "shm"):
                (self.scratch / name).mkdir(parents=True)
            self.given.mkdir()
            for tool in (Path(__file__).parent / "tools").glob("*.py"):
                shutil.copyfile(tool, self.given / tool.name)
            self.site.git.check_out(commit, self.tree, self.index)
            self._size_at_start = disk_use(self.site.folder)
            yield self
        finally:
            remove(self.site.folder)

    def run(
        self,
        command: str,
        variables: dict[str, str],
        *,
        seconds: float,
        prompt: str | None = None,
        is_urgent: bool = False,
        listener: Callable[[bytes], None] | None = None,
        is_overspent: Callable[[], bool] = lambda: False,
    ) -> Exit:
        """A command with a `prompt` is a worker; any other is a test, and gets no secret."""
        config, is_worker = self.config, prompt is not None
        names = ALWAYS_PASSED + config.test_env + (config.env if is_worker else [])
        environment = {
            **{name: os.environ[name] for name in names if name in os.environ},
            **IDENTITY,
            "HOME": str(self.scratch / "home"),
            "TMPDIR": str(self.scratch / "tmp"),
            "SWARM_SCRATCH": str(self.scratch),
            "SWARM_TOOLS": str(self.given),
            **config.variables,
            **variables,
            OWNER: str(self.site.folder),
        }
        # The limit on one file stops a fast writer between two looks at the folder.
        script = f"ulimit -c 0; ulimit -f {self.disk_limit // 512 + 1}\n{command}"
        has_network = config.worker_network if is_worker else config.test_network
        words = [*self._confinement(has_network, list(environment)), "/bin/sh", "-c", script]
        stdin = self.given / "prompt"
        stdin.write_text(prompt or "", "utf-8", "replace")
        outputs = Output(self.secrets, listener), Output(self.secrets)
        deadline, next_look = time.monotonic() + seconds, time.monotonic() + 0.1

        def watch() -> str:
            nonlocal next_look
            self.site.checkpoint()
            now = time.monotonic()
            if now > next_look:
                if self._is_overfull():
                    return "disk"
                next_look = now + max(0.1, 20 * (time.monotonic() - now))
            return "time" if now > deadline else "money" if is_overspent() else ""

        try:
            with stdin.open() as file:
                process = subprocess.Popen(
                    words if is_urgent else [shutil.which("nice") or "nice", *words],
                    cwd=self.tree,
                    env=environment,
                    stdin=file,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            limit = supervise(process, outputs, watch)
        finally:
            _stop_container(self.site.folder)
            end_processes(self.site.folder)
        if self._is_overfull() or process.returncode in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
            limit = "disk"
        return Exit(process.returncode, limit, outputs[0].text(), outputs[1].text())

    def snapshot(self) -> str:
        for folder, folders, files in os.walk(self.tree):
            if ".git" in folders + files:
                remove(Path(folder, ".git"))
        return self.site.git.snapshot(self.tree, self.index)

    def _is_overfull(self) -> bool:
        return disk_use(self.site.folder) - self._size_at_start > self.disk_limit

    def _confinement(self, has_network: bool, names: list[str]) -> list[str]:
        if self.config.sandbox == "none":
            return []
        if self.config.sandbox == "container":
            if self.config.container_stop:
                stop = self._filled(self.config.container_stop, names)
                (self.site.folder / "stop.json").write_text(json.dumps(stop))
            return self._filled(self.config.container, names)
        words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
        words += ["--share-net"] * has_network
        words += ["--cap-drop", "ALL", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
        words += ["--bind", str(self.scratch / "shm"), "/dev/shm", "--remount-ro", "/dev"]
        # The folder of all jobs is hidden too: one worker has no business in another's.
        private = self.config.hidden + ([self.config.tls.key] if self.config.tls else [])
        hidden = [Path(each).expanduser().resolve() for each in private]
        folders = [str(path) for path in [*hidden, self.site.folder.parent] if os.path.isdir(path)]
        for path in map(str, hidden):
            if os.path.exists(path) and path not in folders:
                words += ["--ro-bind", "/dev/null", path]
        for path in folders:
            words += ["--tmpfs", path]
        for readable in (self.site.git.folder / "objects", self.given):
            words += ["--ro-bind", str(readable), str(readable)]
        for writable in (self.tree, self.scratch):
            words += ["--bind", str(writable), str(writable)]
        for path in folders:
            words += ["--remount-ro", path]
        return [*words, "--chdir", str(self.tree), "--"]

    def _filled(self, template: list[str], names: list[str]) -> list[str]:
        places = {
            "{tree}": self.tree,
            "{scratch}": self.scratch,
            "{tools}": self.given,
            "{objects}": self.site.git.folder / "objects",
            "{name}": "ouroswarm-" + self.site.folder.name,
        }
        words = []
        for word in template:
            for key, value in places.items():
                word = word.replace(key, str(value))
            if "{variable}" in word:
                words += [word.replace("{variable}", name) for name in names if name != "PATH"]
            else:
                words.append(word)
        return words


def _stop_container(folder: Path) -> None:
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        words = json.loads((folder / "stop.json").read_text())
        subprocess.run(words, capture_output=True, timeout=60)


def sweep(jobs: Path) -> None:
    """Removes whatever a crash left in the folder of all jobs."""
    end_processes(jobs)
    for folder in jobs.glob("*"):
        _stop_container(folder)
        remove(folder)


def check_sandbox(config: Config, commit: str, site: Site) -> None:
    with Workspace(config, site).holding(commit) as space:
        done = space.run("true", {}, seconds=300)
    if done.status:
        raise SwarmError(
            f"the {config.sandbox} sandbox cannot start: {done.tail()}\n"
            'Install bubblewrap, set `container`, or run unconfined with sandbox = "none".'
        )
