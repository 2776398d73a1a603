"""Asking for test results, and recording those of main."""

from collections.abc import Iterable

import anyio

from ouroswarm import SwarmError, naming
from ouroswarm.config import Config
from ouroswarm.jobs import TestJob
from ouroswarm.ledger import Ledger
from ouroswarm.machines import Lost, Machines
from ouroswarm.results import CHECK, Outcome, Run
from ouroswarm.workspace import fingerprint


class BrokenMain(SwarmError):
    pass


class Tester:
    def __init__(self, config: Config, ledger: Ledger, machines: Machines) -> None:
        self.config, self.ledger, self.machines = config, ledger, machines
        self.environment = fingerprint(config)
        self.checks = [CHECK + check for check in config.checks]
        self.main = ""  # the commit whose build products jobs may start from

    async def run(self, commit: str, tests: Iterable[str] | None, is_urgent: bool = True) -> Run:
        """A command may fail on a list of ids, so a full run has the last word."""
        chosen = list(dict.fromkeys(tests or []))
        if tests is not None and self.ledger.quirks("needs all").isdisjoint(chosen):
            run = await self._run(TestJob(self.config, commit, self.main, chosen, is_urgent))
            naming.name_cases(run, chosen, self.ledger)
            if run.has_timed_out or self._is_whole(run, chosen):
                return run
        run = await self._run(TestJob(self.config, commit, self.main, None, is_urgent))
        naming.name_cases(run, chosen, self.ledger)
        return run

    def _is_whole(self, run: Run, asked: list[str]) -> bool:
        """A filter that misses a test leaves it out, or reports it as skipped."""
        if run.broken or not all(test in run.results for test in asked):
            return False
        skipped = self.ledger.known(test for test in asked if run[test].outcome is Outcome.SKIPPED)
        return all(row["outcome"] == Outcome.SKIPPED for row in skipped.values())

    async def _run(self, job: TestJob) -> Run:
        for turn in range(self.config.launch_failures):
            try:
                return await self.machines.run(job, job.commit)
            except Lost as error:
                reason = str(error)
                self.ledger.event("lost", f"a test run: {reason}")
                await anyio.sleep(self.config.retry_seconds * 2**turn)
        raise SwarmError(f"no machine can run the tests: {reason}")

    async def run_sound(self, commit: str, tests: Iterable[str] | None) -> Run:
        """For a commit of main, where a broken run is no patch's fault."""
        chosen = None if tests is None else list(tests)
        for _ in range(2):
            run = await self.run(commit, chosen)
            if not run.broken:
                return run
        raise BrokenMain(f"the test run itself broke on main ({commit[:10]}): {run.broken}")

    async def on_main(self, commit: str, tests: Iterable[str] | None, blame: bool = True) -> Run:
        chosen = None if tests is None else list(tests)
        run = await self.run_sound(commit, chosen)
        self.record(run, chosen or [], blame)
        return run

    def record(self, run: Run, asked: Iterable[str], blame: bool = True) -> None:
        with self.ledger.transaction():
            if run.is_full:
                asked = self.ledger.column("SELECT test FROM results")
                self.ledger.set_facts(full_seconds=run.seconds, since_full=0, since_cheap=0)
                latest = dict.fromkeys([run.commit, *self.ledger.fact("full_runs", [])])
                self.ledger.set_facts(full_runs=list(latest)[:2])
            self.ledger.record(run, asked, self.environment, blame)
            if run.is_full:
                self.ledger.set_facts(suites=self._suite_costs(run.seconds))

    def _suite_costs(self, whole: float) -> dict[str, tuple[int, float]]:
        """Each suite's size, and its share of the run's time: by size, if no test is timed."""
        query = "SELECT suite, count(*), sum(max(seconds, 1e-9)) FROM results GROUP BY suite"
        rows = self.ledger.rows(query)
        total = sum(row[2] for row in rows)
        return {suite: (size, whole * seconds / total) for suite, size, seconds in rows}

    def stale(self, commit: str, tests: Iterable[str]) -> list[str]:
        return [
            test
            for test, row in self.ledger.known(tests).items()
            if (row["revision"], row["environment"]) != (commit, self.environment)
        ]

    async def refresh(self, commit: str, tests: Iterable[str]) -> None:
        if stale := self.stale(commit, tests):
            await self.on_main(commit, stale)

    def with_sample(self, tests: list[str]) -> list[str] | None:
        """With passing tests of every suite, those longest unrun first; None if all are cheap."""
        if self.ledger.fact("full_seconds", 0) <= self.config.cheap_seconds:
            return None
        suites = self.ledger.fact("suites")
        total = sum(size for size, _ in suites.values())
        query = "SELECT test FROM results WHERE outcome = 'passed' AND suite = ? ORDER BY turn"
        watched = self.ledger.quirks("fragile") | self.ledger.quirks("flaky")
        return [*tests, *sorted(watched)] + [
            test
            for suite, (size, _) in suites.items()
            for test in self.ledger.column(
                query + " LIMIT ?", suite, max(1, self.config.sample * size // total)
            )
        ]

    def cheap_tests(self) -> list[str]:
        suites = self.ledger.fact("suites")
        cheap = [name for name, (_, cost) in suites.items() if cost <= self.config.cheap_seconds]
        query = "SELECT test FROM results WHERE suite IN (SELECT value FROM json_each(?))"
        return self.ledger.column(query, cheap)
