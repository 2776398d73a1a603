"""What every mode shares: the ledger, the caps, and the one way that main moves."""

import time
from functools import partial
from pathlib import Path

import anyio

from ouroswarm import SwarmError, lacks, landing, preflight, steadiness
from ouroswarm.config import Config
from ouroswarm.jobs import Work, WorkerJob
from ouroswarm.ledger import Attempt, Ledger, State
from ouroswarm.machines import Lost, Machines
from ouroswarm.mirror import Mirror
from ouroswarm.protection import Guard
from ouroswarm.queue import PARKED
from ouroswarm.results import LOAD, Run
from ouroswarm.tester import BrokenMain, Tester


class Hub:
    guard: Guard  # of the user's latest commit

    def __init__(self, config: Config, mirror: Mirror, ledger: Ledger, machines: Machines) -> None:
        self.config, self.mirror, self.ledger, self.machines = config, mirror, ledger, machines
        self.git, self.checkout = mirror.git, mirror.checkout
        self.tester = Tester(config, ledger, machines)
        self.main = ""  # as last seen or set; `follow_main` notices other people's commits
        self.full_run: Run | None = None  # the latest on main
        self.outages: list[str] = []  # the groups of the launches that have failed in a row
        self.shelved: dict[str, str] = {}  # groups whose workers never start, and why
        self.last_outage = ""
        self.resume_at = 0.0
        self._said: dict[str, str] = {}

    def say(self, **facts: str) -> None:
        """`activity` is what the gate is doing, and `idle` why a worker's place is empty."""
        if not facts.items() <= self._said.items():
            self._said |= facts
            self.ledger.set_facts(**facts)

    # Caps

    def cpus(self) -> float:
        return self.config.cpus or self.machines.cpus()

    def places(self) -> int:
        """How many workers fit beside the gate, whose processors are set aside first."""
        spare = (self.cpus() - self.config.test_cpus) / self.config.worker_cpus
        return max(1, min(self.config.workers, int(spare + 1e-9)))

    def is_halted(self) -> bool:
        return len(self.outages) >= self.config.launch_failures

    def obstacle(self, config: Config | None = None) -> str:
        """Why no worker may be launched now, if none may."""
        if self.is_halted():
            return f"{len(self.outages)} launches in a row failed; the last: {self.last_outage}"
        spent, budget = self.ledger.fact("spent"), self.config.budget
        if budget and spent + ((config or self.config).worker_dollars or 0) > budget + 1e-9:
            return (
                f"the budget cannot cover another attempt: ${spent:.2f} of ${budget:.2f} is taken"
            )
        return ""

    def pause(self) -> float:
        return max(0, self.resume_at - time.monotonic())

    def note_launch(self, attempt: Attempt, outage: str) -> None:
        """Failures in a row stop all launches; or only those of one group, if all are its."""
        if self.is_halted():
            return
        self.outages = [*self.outages, attempt.signature] if outage else []
        self.last_outage = outage
        if self.is_halted() and attempt.kind in ("fix", "rebase"):
            if len(set(self.outages)) == 1:
                self.shelved[attempt.signature], self.outages = self.obstacle(), []
        delay = min(self.config.retry_seconds * 2 ** min(len(self.outages) - 1, 20), 600)
        self.resume_at = time.monotonic() + delay if self.outages else 0

    async def check_worker(self, config: Config) -> None:
        check = partial(preflight.check_worker, config, self.main)
        if config.team:
            return await self.machines.run_here(check)
        try:
            await self.machines.run(check, self.main)
        except Lost as error:  # its launches will say more
            self.ledger.event("lost", f"the check of the worker: {error}")

    async def employ(self, attempt: Attempt, job: WorkerJob, folder: Path | None = None) -> Work:
        """Runs a worker, here if `folder` is given, and settles its cost. It may raise Lost."""

        def claim(holder: str) -> None:
            self.ledger.update(attempt, holder=holder)
            self.ledger.note_cost(attempt, 0)

        costs: list[float | None] = []

        def bill(dollars: float | None) -> None:  # called in the job's thread
            if costs != [dollars]:
                costs[:] = [dollars]
                anyio.from_thread.run_sync(self.ledger.note_cost, attempt, dollars)

        failed_before = len(self.outages)
        try:
            if folder:
                claim("hub")
                work = await self.machines.run_here(job, folder, bill)
            else:
                work = await self.machines.run(job, job.commit, claim, bill)
        except Lost as error:
            if len(self.outages) <= failed_before:  # a machine's jobs go together, as one failure
                self.note_launch(attempt, str(error))
            self.abandon(attempt, str(error))
            raise
        except anyio.get_cancelled_exc_class():
            self.ledger.settle(attempt)
            raise
        if not work.patch or not work.outage:  # otherwise it depends on whether the patch works
            self.note_launch(attempt, work.outage)
        (self.checkout.state / f"logs/{attempt.id}.log").write_text(work.log, "utf-8")
        with self.ledger.transaction():
            self.ledger.note_cost(attempt, work.dollars)
            self.ledger.settle(attempt)
            self.ledger.update(attempt, words=work.words)
        return work

    def abandon(self, attempt: Attempt, reason: str) -> None:
        with self.ledger.transaction():
            self.ledger.settle(attempt)
            self.ledger.end(attempt, State.LOST, reason)

    def keep(self, attempt: Attempt, patch: str) -> None:
        """In the user's repository, where it outlives the run."""
        self.mirror.export(patch, attempt.base)
        self.checkout.keep(attempt.id, patch)

    def contract(self, commit: str) -> str:
        texts = (self.git.read(commit, path) for path in self.config.contract_files())
        return next((text for text in texts if text is not None), "")

    # Main

    async def survey(self) -> None:
        self.say(activity="running every test")
        self.full_run = await self.tester.on_main(self.main, None)
        self.ledger.mark_progress(self.main)

    async def follow_main(self) -> None:
        """Runs everything at the start, and whenever someone else has moved main."""
        head = self.mirror.head()
        if head == self.main:
            return
        self.say(activity="running every test", idle="waiting for a full run")
        ledger, environment = self.ledger, self.tester.environment
        self.tester.main = head
        run = await self._first_run(head)
        rules = self.git.folder.with_name("ignored")
        self.guard = Guard(self.config, self.checkout, self.git, head, rules)
        is_ours = (ledger.fact("main"), ledger.fact("environment")) == (head, environment)
        owed = [] if is_ours else await self._lost_to_patches(run)
        with ledger.transaction():
            if not is_ours:  # the user may remove tests, or add failing ones
                ledger.forget_results(but=owed)
            self.tester.record(run, [])
            ledger.rows("DELETE FROM quirks WHERE test NOT IN (SELECT test FROM results)")
            ledger.set_facts(main=head, environment=environment)
            ledger.mark_progress(head)
        if not is_ours:
            await steadiness.set_aside(self.tester, head, ledger.failing())
        self.main, self.full_run = head, run

    async def _first_run(self, head: str) -> Run:
        """Stops if the tests lack something that no patch can give them."""
        lacking = partial(lacks.find, self.config, self.machines.host, self.mirror, head)
        try:
            run = await self.tester.run_sound(head, None)
        except BrokenMain as error:
            raise SwarmError(f"{error}\n{lacking([str(error)], is_broken=True)}".strip()) from None
        if found := lacking((run[test].message for test in run.bad(run.results)), is_broken=False):
            raise SwarmError(f"the tests cannot run as they should:\n{found}")
        return run

    async def _lost_to_patches(self, run: Run) -> list[str]:
        """Tests that do not run at the user's commit, and had stopped at our last one already.

        Once such a test's group is parked, a commit of the user's accepts its loss.
        """
        ledger, last = self.ledger, self.ledger.fact("main")
        is_alike = ledger.fact("environment") == self.tester.environment
        if not is_alike or not self.git.contains(run.commit, last):
            return []
        query = """SELECT test FROM results LEFT JOIN groups USING (signature)
            WHERE (outcome != 'skipped' OR signature NOT NULL) AND coalesce(failures, 0) < ?"""
        gone = [test for test in run.not_run(ledger.column(query, PARKED)) if LOAD not in test]
        return (await self.tester.run(last, gone)).not_run(gone) if gone else []

    async def review_flaky(self) -> bool:
        """Whether any test that was set aside has turned out to fail every time."""
        assert self.full_run
        failing = self.full_run.not_passing(self.ledger.quirks("flaky"))
        return bool(await steadiness.take_back(self.tester, self.main, failing))

    async def rerun_if_due(self) -> None:
        if self.ledger.fact("since_full", 0) >= self.config.full_merges:
            await self.survey()
        elif self.ledger.fact("since_cheap", 0) >= self.config.cheap_merges:
            self.say(activity="running the cheap suites")
            if tests := self.tester.cheap_tests():
                await self.tester.on_main(self.main, tests)
            self.ledger.set_facts(since_cheap=0)

    async def land(self, tip: str, endings: list[landing.Ending], merges: int) -> bool:
        """Moves main to `tip`, unless someone else has moved it."""
        move = partial(landing.land, self.mirror, self.ledger, self.main, tip, endings, merges)
        if has_moved := await move(lambda text: self.say(activity=text)):
            self.main = self.tester.main = tip
        return has_moved

    def recover(self) -> None:
        landing.recover(self.mirror, self.ledger)
        for attempt in self.ledger.open_attempts():
            if attempt.state is State.RUNNING or attempt.kind == "compare":
                self.abandon(attempt, "ouroswarm was stopped")
