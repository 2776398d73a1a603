"""Asking for test results, and deciding how far to believe them."""

import hashlib
import os
import platform
from collections.abc import Iterable

import anyio

from ouroswarm import SwarmError
from ouroswarm.config import Config
from ouroswarm.jobs import TestJob
from ouroswarm.ledger import Ledger
from ouroswarm.machines import Lost, Machines
from ouroswarm.results import CHECK, Run
from ouroswarm.workspace import ALWAYS_PASSED


class Tester:
    def __init__(self, config: Config, ledger: Ledger, machines: Machines) -> None:
        self.config, self.ledger, self.machines = config, ledger, machines
        passed = [os.environ.get(name) for name in ALWAYS_PASSED + config.test_env]
        setting = config.test, config.checks, config.variables, config.sandbox, config.container
        description = repr((setting, passed, config.cluster, platform.platform()))
        self.environment = hashlib.sha256(description.encode()).hexdigest()[:16]
        self.checks = [CHECK + check for check in config.checks]

    async def run(self, commit: str, tests: Iterable[str] | None, is_urgent: bool = True) -> Run:
        """A command may fail on a list of ids, so a full run has the last word."""
        if tests is not None:
            chosen = list(dict.fromkeys(tests))
            if self.ledger.quirks("needs all").isdisjoint(chosen):
                run = await self._run(TestJob(self.config, commit, chosen, is_urgent))
                is_whole = not run.broken and all(test in run.results for test in chosen)
                if is_whole or run.has_timed_out:
                    return run
        return await self._run(TestJob(self.config, commit, None, is_urgent))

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
        raise SwarmError(f"the test run itself broke on main ({commit[:10]}): {run.broken}")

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

    async def confirm(self, commit: str, suspects: list[str]) -> list[str]:
        """Those of the tests just seen bad that stay so. Any that waver are set aside."""
        if not suspects:
            return []
        wavering: set[str] = set()
        for _ in range(2):
            wavering.update((await self.run(commit, suspects)).passing(suspects))
        # A test that passes alone may still fail every time in the company of the rest.
        steady = set(wavering)
        for _ in range(2):
            if steady:
                steady.difference_update((await self.run(commit, None)).passing(steady))
        self.ledger.add_quirk("needs all", sorted(steady))
        self.ledger.add_quirk("flaky", sorted(wavering - steady))
        return [test for test in suspects if test not in wavering or test in steady]

    async def set_aside_flaky(self, commit: str) -> None:
        """Tries main's failing tests again, since no worker can be judged by one that wavers."""
        query = "SELECT test FROM results WHERE signature IS NOT NULL"
        await self.confirm(commit, self.ledger.column(query))

    def sample(self) -> list[str] | None:
        """Passing tests of every suite, those longest unrun first; None if all are cheap."""
        if self.ledger.fact("full_seconds", 0) <= self.config.cheap_seconds:
            return None
        suites = self.ledger.fact("suites")
        total = sum(size for size, _ in suites.values())
        query = "SELECT test FROM results WHERE outcome = 'passed' AND suite = ? ORDER BY turn"
        return sorted(self.ledger.quirks("fragile")) + [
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
