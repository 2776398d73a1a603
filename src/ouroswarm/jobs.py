"""The two things that a machine is asked to do: run tests, and run a worker."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ouroswarm import agents, junit, naming
from ouroswarm.config import Config
from ouroswarm.git import GitError, Repository
from ouroswarm.process import Secrets, read_untrusted
from ouroswarm.results import CHECK, CHECKS, Outcome, Result, Run, printable
from ouroswarm.sandbox import usual_tree
from ouroswarm.workspace import Exit, Site, Workspace

REPORT = "junit.xml"
LARGEST_REPORT = 512 << 20
LONGEST_FALSE_START = 10  # seconds
NOT_STARTED = 125, 126, 127  # exit statuses of a container's runner, and of the shell


@dataclass(frozen=True)
class TestJob:
    config: Config
    commit: str
    main: str
    tests: list[str] | None  # None asks for all
    is_urgent: bool  # it is the gate's

    def __call__(self, site: Site) -> Run:
        run, start = Run(self.commit, self.tests is None), time.monotonic()
        with Workspace(self.config, site, self.commit, self.main).opened() as space:
            listed = [test for test in self.tests or [] if not test.startswith(CHECK)]
            run.broken = space.set_up(self.is_urgent)
            if not run.broken and (run.is_full or listed):
                run.broken = self._run_tests(space, listed, run)
            for check in self.config.checks:
                if not run.broken and (self.tests is None or CHECK + check in self.tests):
                    done = space.run(check, {}, is_urgent=self.is_urgent)
                    outcome = Outcome.FAILED if done.status or done.limit else Outcome.PASSED
                    message = f"exit status {done.status}\n{done.tail()}"
                    run.results[CHECK + check] = Result(outcome, CHECKS, CHECKS, message)
            if self.is_urgent and not run.broken:
                space.save_products()
        run.seconds = time.monotonic() - start
        return run

    def _run_tests(self, space: Workspace, listed: list[str], run: Run) -> str:
        """Returns why the run is broken, if it is."""
        done = space.run(self.config.test, _test_variables(space, listed), is_urgent=self.is_urgent)
        if done.limit:
            run.has_timed_out = done.limit == "time"
            return f"the tests reached their {done.limit} limit"
        ending = f" (exit status {done.status})\n{done.tail()}"
        if not (paths := list(_reports(space.real.scratch / REPORT))):
            return "the tests wrote nothing to $SWARM_JUNIT" + ending
        own, usual = map(os.fsencode, (space.seen.tree, usual_tree(space.site.host.project)))
        room = LARGEST_REPORT
        for path in paths:
            if (document := read_untrusted(path, room)) is None:
                return f"$SWARM_JUNIT is no plain file, or over {LARGEST_REPORT >> 20} MiB" + ending
            room -= len(document)
            try:
                run.cases += junit.read(space.secrets.hide(document).replace(own, usual))
            except ValueError as error:
                return f"$SWARM_JUNIT is not JUnit XML: {path.name}: {error}" + ending
        if not run.cases:
            return "$SWARM_JUNIT holds no test" + ending
        has_failure = any(case.result.outcome is Outcome.FAILED for case in run.cases)
        if done.status < 0 or done.status and not has_failure:
            return "the test command failed, but reported no failing test" + ending
        return ""


def _reports(path: Path) -> Iterator[Path]:
    """The file, or the XML files in the folder. No link is followed."""
    if path.is_dir() and not path.is_symlink():
        every = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        yield from sorted(each for each in every if each.suffix == ".xml")
    elif os.path.lexists(path):
        yield path


@dataclass
class Work:
    """What came of a worker. Nothing in it but `patch` can bring a change nearer to main."""

    patch: str = ""  # a commit on the base, or nothing if no file changed
    dollars: float | None = None
    limit: str = ""
    outage: str = ""
    leak: str = ""  # the variable whose value the patch held
    words: str = ""
    log: str = ""


@dataclass(frozen=True)
class WorkerJob:
    config: Config
    commit: str  # what is checked out
    base: str  # the patch's parent; it differs from `commit` by a conflicted merge
    prompt: str
    effort: str
    tests: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    preamble: str = ""

    def __call__(self, site: Site) -> Work:
        site.bill(0)
        with Workspace(self.config, site, self.commit, self.base).opened(for_worker=True) as space:
            # The worker starts even if this fails: the tree may have conflict markers.
            log = space.set_up()
            prepared = space.tree.snapshot() if self.config.setup else self.commit
            meter = agents.Meter(self.config)
            done, dollars = self._employ(space, meter)

            def clean(text: str) -> str:
                return printable(space.secrets.hide(text.encode(errors="replace")).decode())

            work = Work(dollars=dollars, limit=done.limit or meter.limit)
            work.words = clean(meter.words or done.tail())[-1500:]
            work.log = printable(log + done.stdout + done.stderr)
            if not work.limit and (meter.outage or done.status):
                reason = clean(meter.outage)[:500] or f"exit status {done.status}"
                work.outage = f"{reason}: {clean(done.tail())[-500:]}"
            if work.limit != "disk":
                self._collect(space, work, prepared)
            if dollars is None and not work.patch and _never_started(done):
                work.dollars = 0
        return work

    def _employ(self, space: Workspace, meter: agents.Meter) -> tuple[Exit, float | None]:
        config = self.config

        def spent() -> float | None:
            dollars = meter.dollars
            with suppress(ValueError):
                text = read_untrusted(space.real.scratch / "cost", 100)
                dollars = agents.amount(float(text or b""))
            space.site.bill(dollars)
            return dollars

        variables = {
            "SWARM_COST": str(space.seen.scratch / "cost"),
            "SWARM_EFFORT": self.effort,
            "SWARM_MODEL": config.model or "",
            "SWARM_DOLLARS": str(config.worker_dollars or ""),
            **_test_variables(space, self.tests),
            **self.variables,
        }
        space.site.checkpoint()
        space.site.bill(None)
        try:
            done = space.run(
                self.preamble + agents.command(config, self.effort),
                variables,
                prompt=_localised(space, self.prompt),
                listener=meter.hear,
                is_overspent=lambda: (spent() or 0) > (config.worker_dollars or float("inf")),
            )
        finally:
            meter.finish()
            dollars = spent()
        return done, dollars

    def _collect(self, space: Workspace, work: Work, prepared: str) -> None:
        """What `setup` made, and the worker left alone, is no part of the patch."""
        git = space.site.host.git
        try:
            tree = space.tree.snapshot()
        except (GitError, OSError) as error:
            work.words = printable(f"The worktree could not be read: {error}")
            return
        changes = git.changes(prepared, tree)
        if changes and prepared != self.commit:
            tree = git.edited(self.commit, {path: each.new for path, each in changes.items()})
        if changes or self.commit != self.base and not work.outage:
            content = tree if changes else self.commit + "^{tree}"
            patch = git.commit(content, "A worker's patch", self.base)
            work.leak = leak_in(git, self.base, patch, space.secrets)
            work.patch = "" if work.leak else patch


def _never_started(done: Exit) -> bool:
    """It failed at once and with no output, and was not found or did not read its prompt."""
    is_brief = not done.limit and not done.stdout and done.seconds < LONGEST_FALSE_START
    return is_brief and (done.status in NOT_STARTED or done.status > 0 and not done.has_read_input)


def leak_in(git: Repository, base: str, commit: str, secrets: Secrets) -> str:
    """The name of a secret that the commits after `base` hold, in a file, name or message."""
    if not secrets.values:
        return ""
    objects = git.call("rev-list", "--objects", "--no-object-names", commit, "^" + base).stdout
    content = git.call("cat-file", "--batch", data=objects).stdout
    return next((name for name, value in secrets.values.items() if value in content), "")


def _localised(space: Workspace, text: str) -> str:
    """Results hold the tree's usual path, which without bubblewrap is not the job's."""
    return text.replace(str(usual_tree(space.site.host.project)), str(space.seen.tree))


def _test_variables(space: Workspace, tests: list[str]) -> dict[str, str]:
    variables = {"SWARM_JUNIT": str(space.seen.scratch / REPORT)}
    if tests:
        lines = "".join(test + "\n" for test in dict.fromkeys(map(naming.as_reported, tests)))
        (space.real.tools / "tests").write_text(_localised(space, lines), "utf-8")
        variables["SWARM_TESTS"] = str(space.seen.tools / "tests")
    return variables
