"""What every mode shares: the lock, the ledger, the caps, and the one way that main moves."""

import fcntl
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import anyio
import psutil

from ouroswarm import SwarmError
from ouroswarm.config import Config
from ouroswarm.git import MAIN, GitError, Repository
from ouroswarm.jobs import Work, WorkerJob
from ouroswarm.ledger import Attempt, Ledger, State
from ouroswarm.machines import Lost, Machines
from ouroswarm.results import Run
from ouroswarm.tester import Tester
from ouroswarm.workspace import check_sandbox, sweep


def state_folder(git_folder: Path) -> Path:
    return git_folder / "ouroswarm"


class Hub:
    def __init__(self, config: Config, git: Repository, ledger: Ledger, machines: Machines) -> None:
        self.config, self.git, self.ledger, self.machines = config, git, ledger, machines
        self.tester = Tester(config, ledger, machines)
        self.off_limits = config.off_limits()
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

    async def employ(self, attempt: Attempt, job: WorkerJob, folder: Path | None = None) -> Work:
        """Runs a worker, here if `folder` is given, and settles its cost. It may raise Lost."""

        def claim(holder: str) -> None:
            self.ledger.update(attempt, holder=holder)

        failed_before = len(self.outages)
        try:
            if folder:
                claim("hub")
                work = await self.machines.run_here(job, folder)
            else:
                work = await self.machines.run(job, job.commit, claim)
        except Lost as error:
            if len(self.outages) <= failed_before:  # a machine's jobs go together, as one failure
                self.note_launch(attempt, str(error))
            self.abandon(attempt, str(error))
            raise
        if not work.patch or not work.outage:  # otherwise it depends on whether the patch works
            self.note_launch(attempt, work.outage)
        logs = state_folder(self.git.folder) / "logs"
        (logs / f"{attempt.id}.log").write_text(work.log, "utf-8")
        if work.dollars is not None:  # otherwise all that was reserved counts as spent
            self.ledger.update(attempt, dollars=work.dollars)
        self.ledger.update(attempt, words=work.words)
        return work

    def abandon(self, attempt: Attempt, reason: str) -> None:
        with self.ledger.transaction():
            if not attempt.holder:
                self.ledger.update(attempt, dollars=0)
            self.ledger.end(attempt, State.LOST, reason)

    def keep(self, attempt: Attempt, patch: str) -> None:
        """A reference saves the patch from git's garbage collector."""
        self.git("update-ref", f"refs/ouroswarm/{attempt.id}", patch)

    def discard(self, merged: list[Attempt]) -> None:
        orders = "".join(f"delete refs/ouroswarm/{attempt.id}\n" for attempt in merged)
        self.git.call("update-ref", "--stdin", data=orders.encode())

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
        head = self.git.head()
        if head == self.main:
            return
        self.say(activity="running every test", idle="waiting for a full run")
        ledger, environment = self.ledger, self.tester.environment
        run = await self.tester.run_sound(head, None)
        is_ours = (ledger.fact("main"), ledger.fact("environment")) == (head, environment)
        with ledger.transaction():
            if not is_ours:  # the user may remove tests, or add failing ones
                ledger.rows("DELETE FROM results")
            self.tester.record(run, [])
            ledger.rows("DELETE FROM quirks WHERE test NOT IN (SELECT test FROM results)")
            ledger.set_facts(main=head, environment=environment)
            ledger.mark_progress(head)
        if not is_ours:
            await self.tester.set_aside_flaky(head)
        self.main, self.full_run = head, run

    async def rerun_if_due(self) -> None:
        if self.ledger.fact("since_full", 0) >= self.config.full_merges:
            await self.survey()
        elif self.ledger.fact("since_cheap", 0) >= self.config.cheap_merges:
            self.say(activity="running the cheap suites")
            if tests := self.tester.cheap_tests():
                await self.tester.on_main(self.main, tests)
            self.ledger.set_facts(since_cheap=0)

    def land(self, tip: str, endings: list[tuple[int, State, str]], merges: int) -> bool:
        """Moves main to `tip`, unless someone else has moved it.

        `endings` are the attempts that this ends, each with its state and its commit on main.
        The intent is written first, so that a restart can tell whether the move was made.
        """
        self.ledger.set_facts(landing={"tip": tip, "endings": endings, "merges": merges})
        has_moved = self._move_main(tip)
        self._finish_landing(has_moved)
        if has_moved:
            self.main = tip
        return has_moved

    def _move_main(self, tip: str) -> bool:
        if checkout := self.git.checkout_of_main():
            options = "--ff-only", "--no-autostash", "--no-overwrite-ignore"
            for delay in (0.1, 0.5, 0):  # an editor may hold git's lock for a moment
                if self.git.head() != self.main:
                    return False
                try:
                    checkout("merge", "-q", "--no-verify-signatures", *options, tip)
                    return True
                except GitError:
                    time.sleep(delay)
            branch = f"uncommitted-{self.main[:10]}"
            checkout("update-ref", f"refs/heads/{branch}", self.main)
            checkout("symbolic-ref", "HEAD", f"refs/heads/{branch}")
            text = f"main would overwrite your work in {checkout.folder}, which is untouched"
            self.ledger.event("notice", f"{text}, and now on the branch {branch}")
        try:
            self.git("update-ref", "-m", "ouroswarm", MAIN, tip, self.main)
        except GitError:
            if self.git.head() == self.main:
                raise
            return False
        return True

    def _finish_landing(self, has_moved: bool) -> None:
        ledger, landing = self.ledger, self.ledger.fact("landing")
        with ledger.transaction():
            if has_moved:
                for number, state, commit in landing["endings"]:
                    [attempt] = ledger.attempts("id = ?", number)
                    ledger.update(attempt, merged=commit)
                    ledger.end(attempt, State(state))
                for name in ("since_cheap", "since_full"):
                    ledger.set_facts(**{name: ledger.fact(name, 0) + landing["merges"]})
                ledger.set_facts(main=landing["tip"])
            ledger.set_facts(landing=None)

    def recover(self) -> None:
        if landing := self.ledger.fact("landing"):
            self._finish_landing(self.git.contains(self.git.head(), landing["tip"]))
        for attempt in self.ledger.open_attempts():
            if attempt.state is State.RUNNING or attempt.kind == "compare":
                self.abandon(attempt, "ouroswarm was stopped")


@asynccontextmanager
async def open_hub(config: Config, git_folder: Path) -> AsyncIterator[Hub]:
    folder = state_folder(git_folder)
    jobs = folder / "jobs"
    for each in (jobs, folder / "logs"):
        each.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        lock = stack.enter_context((folder / "lock").open("w"))
        await _acquire(lock.fileno())
        git = Repository(git_folder, (lock.fileno(),))
        head = git.head()
        if config.contract and git.read(head, config.contract) is None:
            raise SwarmError(f"contract: main has no file {config.contract}")
        ledger = Ledger(folder / "ledger.sqlite")
        stack.callback(ledger.db.close)
        process = psutil.Process()
        ledger.set_facts(
            identity=ledger.fact("identity", uuid.uuid4().hex[:12]),
            process=[process.pid, process.create_time()],
            budget=config.budget,
            activity="starting",
            idle="",
        )
        stack.callback(ledger.set_facts, process=None)
        sweep(jobs)
        machines = Machines(git, jobs)
        if config.cluster:
            from ouroswarm.cluster import Cluster  # Dask takes a second to import

            start = partial(Cluster, git, jobs, config, ledger.fact("identity"))
            machines = await anyio.to_thread.run_sync(start)
        stack.callback(machines.close)
        hub = Hub(config, git, ledger, machines)
        if any(each.holder not in (None, "hub") for each in ledger.open_attempts(State.RUNNING)):
            hub.say(idle="waiting for the last run's leases to end")
            await anyio.sleep(config.lease_seconds)
        hub.recover()
        if config.team or not config.cluster:
            await machines.run_here(partial(check_sandbox, config, head))
        yield hub


async def _acquire(descriptor: int) -> None:
    for _ in range(100):  # a git command of a killed run may be finishing
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            await anyio.sleep(0.05)
    raise SwarmError("another ouroswarm is running in this repository")
