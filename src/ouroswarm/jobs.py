"""The two things that a machine is asked to do: run tests, and run a worker."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field

from ouroswarm import agents
from ouroswarm.config import Config
from ouroswarm.git import GitError, Repository
from ouroswarm.process import Secrets, read_untrusted
from ouroswarm.results import CHECK, CHECKS, Outcome, Result, Run, printable, read_junit
from ouroswarm.workspace import Exit, Site, Workspace

LARGEST_REPORT = 512 << 20


@dataclass(frozen=True)
class TestJob:
    config: Config
    commit: str
    tests: list[str] | None  # None asks for all
    is_urgent: bool

    def __call__(self, site: Site) -> Run:
        run, start = Run(self.commit, self.tests is None), time.monotonic()
        with Workspace(self.config, site).holding(self.commit) as space:
            listed = [test for test in self.tests or [] if not test.startswith(CHECK)]
            if run.is_full or listed:
                run.broken = self._run_tests(space, listed, run)
            for check in self.config.checks:
                if not run.broken and (self.tests is None or CHECK + check in self.tests):
                    done = self._run(space, check, {})
                    outcome = Outcome.FAILED if done.status or done.limit else Outcome.PASSED
                    message = f"exit status {done.status}\n{done.tail()}"
                    run.results[CHECK + check] = Result(outcome, CHECKS, CHECKS, message)
        run.seconds = time.monotonic() - start
        return run

    def _run(self, space: Workspace, command: str, variables: dict[str, str]) -> Exit:
        seconds = self.config.test_seconds
        return space.run(command, variables, seconds=seconds, is_urgent=self.is_urgent)

    def _run_tests(self, space: Workspace, listed: list[str], run: Run) -> str:
        """Returns why the run is broken, if it is."""
        report = space.scratch / "junit.xml"
        variables = {"SWARM_JUNIT": str(report), **_listing(space, listed)}
        done = self._run(space, self.config.test, variables)
        if done.limit:
            run.has_timed_out = done.limit == "time"
            return f"the tests reached their {done.limit} limit"
        ending = f" (exit status {done.status})\n{done.tail()}"
        document = read_untrusted(report, LARGEST_REPORT)
        if document is None:
            return "the tests wrote nothing to $SWARM_JUNIT" + ending
        try:
            run.results = read_junit(space.secrets.hide(document))
        except ValueError as error:
            return f"$SWARM_JUNIT is not JUnit XML: {error}" + ending
        if not run.results:
            return "$SWARM_JUNIT holds no test" + ending
        if done.status < 0 or done.status and not run.bad(run.results):
            return "the test command failed, but reported no failing test" + ending
        return ""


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
        config, meter = self.config, agents.Meter(self.config)
        with Workspace(config, site).holding(self.commit) as space:
            bill = space.scratch / "cost"

            def spent() -> float | None:
                with suppress(ValueError):
                    return agents.amount(float(read_untrusted(bill, 100) or b""))
                return meter.dollars

            variables = {
                "SWARM_JUNIT": str(space.scratch / "junit.xml"),
                "SWARM_COST": str(bill),
                "SWARM_EFFORT": self.effort,
                "SWARM_MODEL": config.model or "",
                "SWARM_DOLLARS": str(config.worker_dollars or ""),
                **_listing(space, self.tests),
                **self.variables,
            }
            done = space.run(
                self.preamble + agents.command(config, self.effort),
                variables,
                seconds=config.worker_seconds,
                prompt=self.prompt,
                listener=meter.hear,
                is_overspent=lambda: (spent() or 0) > (config.worker_dollars or float("inf")),
            )
            meter.finish()

            def clean(text: str) -> str:
                return printable(space.secrets.hide(text.encode(errors="replace")).decode())

            work = Work(dollars=spent(), limit=done.limit or meter.limit)
            work.words = clean(meter.words or done.tail())[-1500:]
            work.log = printable(done.stdout + done.stderr)
            if not work.limit and (meter.outage or done.status):
                reason = clean(meter.outage)[:500] or f"exit status {done.status}"
                work.outage = f"{reason}: {clean(done.tail())[-500:]}"
            if work.limit != "disk":
                self._collect(space, work)
        return work

    def _collect(self, space: Workspace, work: Work) -> None:
        git = space.site.git
        try:
            tree = space.snapshot()
        except (GitError, OSError) as error:
            work.words = printable(f"The worktree could not be read: {error}")
            return
        if git.changes(self.commit, tree) or self.commit != self.base and not work.outage:
            patch = git.commit(tree, "A worker's patch", self.base)
            work.leak = leak_in(git, self.base, patch, space.secrets)
            work.patch = "" if work.leak else patch


def leak_in(git: Repository, base: str, commit: str, secrets: Secrets) -> str:
    """The name of a secret that the commits after `base` hold, in a file, name or message."""
    if not secrets.values:
        return ""
    objects = git.call("rev-list", "--objects", "--no-object-names", commit, "^" + base).stdout
    content = git.call("cat-file", "--batch", data=objects).stdout
    return next((name for name, value in secrets.values.items() if value in content), "")


def _listing(space: Workspace, tests: list[str]) -> dict[str, str]:
    if not tests:
        return {}
    path = space.given / "tests"
    path.write_text("".join(test + "\n" for test in tests), "utf-8")
    return {"SWARM_TESTS": os.fspath(path)}
