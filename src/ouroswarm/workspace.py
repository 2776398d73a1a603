"""A job's tree, scratch folder and processes, which all go when the job ends."""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ouroswarm import sandbox
from ouroswarm.cache import BuildCache
from ouroswarm.config import Config
from ouroswarm.git import IDENTITY, Repository
from ouroswarm.process import OWNER, Output, Secrets, disk_use, end_processes, remove, supervise
from ouroswarm.project import Project
from ouroswarm.tree import Tree, exactly
from ouroswarm.view import View

ALWAYS_PASSED = ["PATH", "LANG"]


@dataclass(frozen=True)
class Host:
    """What the jobs of one run share on one machine."""

    git: Repository
    project: Project
    folder: Path
    _views: dict[str, View] = field(default_factory=dict)

    @property
    def jobs(self) -> Path:
        return self.folder / "jobs"

    def view(self, config: Config, is_worker: bool) -> View:
        key = repr((config.worker, config.preset, config.env) if is_worker else ())
        if key not in self._views:
            self._views[key] = View(config, self.project, _passed(config, is_worker), is_worker)
        return self._views[key]


@dataclass(frozen=True)
class Site:
    """Where a job runs."""

    host: Host
    folder: Path
    checkpoint: Callable[[], None]  # raises when the job is to be given up
    bill: Callable[[float | None], None]  # is told the cost so far, or that it is unknown


@dataclass(frozen=True)
class Exit:
    status: int
    limit: str  # "time", "disk" or "money", if one was reached
    stdout: str
    stderr: str
    seconds: float
    has_read_input: bool

    def tail(self) -> str:
        return (self.stdout[-700:] + self.stderr[-700:]).strip()


def secrets_of(config: Config) -> Secrets:
    names = config.env + [name for each in config.variants.values() for name in each.env]
    return Secrets.among([name for name in names if name not in ALWAYS_PASSED + config.test_env])


def _passed(config: Config, is_worker: bool) -> dict[str, str]:
    names = ALWAYS_PASSED + config.test_env + (config.env if is_worker else [])
    return {name: os.environ[name] for name in names if name in os.environ} | config.variables


def fingerprint(config: Config) -> str:
    """Of the settings that a test's result may depend on."""
    commands = config.test, config.setup, config.checks, config.cache
    confinement = config.sandbox, config.container, config.readable, config.hidden
    description = commands, confinement, _passed(config, False), config.cluster, platform.platform()
    return hashlib.sha256(repr(description).encode()).hexdigest()[:16]


class Workspace:
    """A tree of `commit`. `main` is the commit whose build products may be trusted."""

    def __init__(self, config: Config, site: Site, commit: str, main: str) -> None:
        self.config, self.site, self.main = config, site, main
        host, folder = site.host, site.folder
        self.tree = Tree(host.git, commit, folder)
        self.real = sandbox.Places(
            self.tree.path, folder / "scratch", folder / "given", host.git.folder / "objects"
        )
        self.sandbox = sandbox.KINDS[config.sandbox](config, host.project, self.real)
        self.seen = self.sandbox.seen
        self.secrets = secrets_of(config)
        self.disk_limit = int(config.disk_megabytes * 2**20)
        self._cache: BuildCache | None = None
        self._size_at_start = 0
        self._was_cut_short = False

    @contextmanager
    def opened(self, for_worker: bool = False) -> Iterator["Workspace"]:
        try:
            for name in ("scratch/home", "scratch/tmp", "shm"):
                (self.site.folder / name).mkdir(parents=True)
            tools = Path(__file__).with_name("tools")
            shutil.copytree(tools, self.real.tools, ignore=shutil.ignore_patterns("__pycache__"))
            self._fill_tree(for_worker)
            self._size_at_start = disk_use(self.site.folder)
            yield self
        finally:
            remove(self.site.folder)

    def _fill_tree(self, for_worker: bool) -> None:
        config, host, tree = self.config, self.site.host, self.tree
        project = host.project
        lent = project.lent + project.agents * for_worker
        if config.cache:
            self._cache = BuildCache(host.folder / "cache", fingerprint(config), config.cache, tree)
            self._cache.restore(self.main)
        left_out = [project.ignore_rules, *config.cache, *map(exactly, lent)]
        tree.check_out(self.seen.objects, "\n".join(left_out))
        if (store := project.git_folder / "lfs/objects").is_dir():
            tree.fill_large_files(store)
        if self._cache:
            self._cache.date_sources()
        for name in lent:
            place = tree.path / name
            is_free = not os.path.lexists(place) and os.path.realpath(place) == str(place)
            is_blocked = any(map(os.path.isfile, place.parents))
            if is_free and not is_blocked and os.path.exists(project.root / name):
                place.parent.mkdir(parents=True, exist_ok=True)
                self.sandbox.lend(name)

    def save_products(self) -> None:
        if self._cache and not self._was_cut_short:  # a killed build leaves half-written files
            self._cache.save(self.main, self.site.folder / "products")

    def set_up(self, is_urgent: bool = False) -> str:
        """Returns why `setup` failed, if it did."""
        config = self.config
        if not config.setup:
            return ""
        has_network = config.worker_network or config.test_network
        done = self.run(config.setup, {}, is_urgent=is_urgent, has_network=has_network)
        if done.limit:
            return f"setup reached its {done.limit} limit"
        return f"setup failed (exit status {done.status})\n{done.tail()}" * bool(done.status)

    def run(
        self,
        command: str,
        variables: dict[str, str],
        *,
        prompt: str | None = None,
        is_urgent: bool = False,
        has_network: bool = False,
        listener: Callable[[bytes], None] | None = None,
        is_overspent: Callable[[], bool] = lambda: False,
    ) -> Exit:
        """A command with a `prompt` is a worker; any other is a test, and gets no secret."""
        config, is_worker = self.config, prompt is not None
        view = self.site.host.view(config, is_worker)
        environment = self._environment(view, is_worker) | variables
        # The limit on one file stops a fast writer between two looks at the folder.
        script = f"ulimit -c 0; ulimit -f {self.disk_limit // 512 + 1}\n{command}"
        has_network |= config.worker_network if is_worker else config.test_network
        words = [*self.sandbox.words(view, has_network, list(environment)), "/bin/sh", "-c", script]
        stdin = self.real.tools / "prompt"
        stdin.write_text(prompt or "", "utf-8", "replace")
        outputs = Output(self.secrets, listener), Output(self.secrets)
        start = time.monotonic()
        deadline = start + (config.worker_seconds if is_worker else config.test_seconds)
        next_look = start + 0.1

        def watch() -> str:
            nonlocal next_look
            self.site.checkpoint()
            now = time.monotonic()
            if now > next_look:
                if self._is_overfull():
                    return "disk"
                next_look = now + max(0.1, 20 * (time.monotonic() - now))
            return "time" if now > deadline else "money" if is_overspent() else ""

        with stdin.open("rb", buffering=0) as file:
            try:
                process = subprocess.Popen(
                    words if is_urgent else [shutil.which("nice") or "nice", *words],
                    cwd=self.real.tree,
                    env=environment,
                    stdin=file,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
                limit = supervise(process, outputs, watch)
            finally:
                sandbox.stop_container(self.site.folder)
                end_processes(self.site.folder)
            has_read = file.tell() > 0
        if self._is_overfull() or process.returncode in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
            limit = "disk"
        self._was_cut_short |= bool(limit)
        stdout, stderr = (output.text() for output in outputs)
        return Exit(process.returncode, limit, stdout, stderr, time.monotonic() - start, has_read)

    def _environment(self, view: View, is_worker: bool) -> dict[str, str]:
        config, seen = self.config, self.seen
        environment = {
            **(view.variables if config.sandbox != "container" else {}),
            **_passed(config, is_worker),
            **IDENTITY,
            "HOME": str(seen.scratch / "home"),
            "TMPDIR": str(seen.scratch / "tmp"),
            "SWARM_SCRATCH": str(seen.scratch),
            "SWARM_TOOLS": str(seen.tools),
            # Without it, jest-junit says nothing of a file that does not load.
            "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
            **config.variables,
            OWNER: str(self.site.folder),
        }
        if view.sources and not is_worker:  # an agent in Python must keep its own libraries
            paths = [*(str(seen.tree / each) for each in view.sources)]
            paths += filter(None, [environment.get("PYTHONPATH")])
            environment["PYTHONPATH"] = ":".join(paths)
        return environment

    def _is_overfull(self) -> bool:
        return disk_use(self.site.folder) - self._size_at_start > self.disk_limit


def sweep(jobs: Path) -> None:
    """Removes whatever a crash left in the folder of all jobs."""
    end_processes(jobs)
    for folder in jobs.glob("*"):
        sandbox.stop_container(folder)
        remove(folder)
