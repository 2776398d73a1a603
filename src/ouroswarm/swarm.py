"""The queue's main loop: the gate first, then fresh results, then workers."""

from collections.abc import Awaitable, Callable
from functools import partial

import anyio
from anyio.abc import TaskGroup

from ouroswarm import queue, regressions, steadiness
from ouroswarm.attempt import carry_out, try_targets
from ouroswarm.gate import Gate
from ouroswarm.hub import Hub
from ouroswarm.jobs import WorkerJob
from ouroswarm.ledger import State


async def work_queue(hub: Hub) -> str:
    """Returns why main is not green, or nothing if it is."""
    await hub.follow_main()
    if hub.ledger.failing():
        await hub.check_worker(hub.config)
    async with anyio.create_task_group() as tasks:
        reason = await Swarm(hub, tasks).run()
    return reason


class Swarm:
    def __init__(self, hub: Hub, tasks: TaskGroup) -> None:
        self.hub, self.tasks = hub, tasks
        self.gate = Gate(hub, self._upcoming)
        self.busy = 0
        self.news = anyio.Event()

    async def run(self) -> str:
        hub = self.hub
        for attempt in hub.ledger.open_attempts(State.PATCHED):
            self._start(partial(try_targets, hub, attempt))
        while True:
            self.news = anyio.Event()
            await hub.follow_main()
            await hub.rerun_if_due()
            if await regressions.hunt(hub):
                continue
            if batch := self.gate.waiting():
                await self.gate.admit(batch)
            stale = self._launch()
            if stale:
                hub.say(activity="checking that the next groups still fail")
                await hub.tester.refresh(hub.main, stale)
                self._launch()
            elif batch or self.news.is_set():
                continue
            elif self.busy or hub.pause() and not hub.obstacle():
                hub.say(activity="waiting for patches")
                with anyio.move_on_after(hub.pause() or 5):
                    await self.news.wait()
            elif not hub.full_run or hub.full_run.commit != hub.main:
                await hub.survey()
            elif (ending := await self._conclude()) is not None:
                return ending

    async def _conclude(self) -> str | None:
        """With nothing left to launch, only the full run at main's commit counts."""
        hub, run = self.hub, self.hub.full_run
        assert run
        await steadiness.set_aside(hub.tester, hub.main, hub.ledger.failing())
        if await hub.review_flaky():
            return None
        groups = list(queue.ranked(hub.ledger, []))
        if not hub.obstacle() and self._available():
            return None  # a pause has just ended
        if groups:
            parked = sum(group.failures >= queue.PARKED for group in groups)
            advice = f"{parked} groups are parked; `ouroswarm run --unpark` tries them again"
            reasons = [hub.obstacle(), *hub.shelved.values(), advice * bool(parked)]
            failing = sum(group.size for group in groups)
            return f"{failing} tests fail: {'; '.join(dict.fromkeys(filter(None, reasons)))}"
        if bad := run.bad(run.results.keys() - hub.ledger.quirks("flaky")):
            await steadiness.set_aside(hub.tester, hub.main, bad)  # they have passed since
            await hub.survey()
            return None
        return "" if hub.checkout.head() == hub.main else None

    def _upcoming(self) -> list[str]:
        return [test for _, tests in self._available() for test in tests]

    def _available(self) -> list[tuple[queue.Group, list[str]]]:
        hub = self.hub
        return queue.available(hub.ledger, hub.config, 2 * hub.places(), hub.shelved)

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            await work()
            self.busy -= 1
            self._launch()
            self.news.set()

        self.busy += 1
        self.tasks.start_soon(run)

    def _launch(self) -> list[str]:
        """Fills the free places. Returns the tests that must be run before the rest can be."""
        hub, stale = self.hub, []
        reason = self._hindrance()
        if not reason:
            for group, tests in self._available():
                if hub.tester.stale(hub.main, tests):
                    stale += tests
                    continue
                self._send(group, tests)
                if reason := self._hindrance():
                    break
        rest = "every failing group is taken, parked, or waiting for work that it overlaps"
        idle = reason or ("waiting for fresh results" if stale else rest)
        hub.say(idle=idle if self.busy < hub.config.workers else "")
        return [] if reason else stale

    def _hindrance(self) -> str:
        hub = self.hub
        if self.busy >= hub.places():
            return f"{hub.cpus():g} cpus hold {hub.places()} workers beside the gate"
        if reason := hub.obstacle():
            return reason
        if hub.pause():
            return f"pausing after a failed launch: {hub.last_outage}"
        if len(hub.ledger.open_attempts(State.READY)) >= 2 * hub.config.batch:
            if not queue.checks_fail(hub.ledger):
                return "the gate is behind"
        return "" if hub.checkout.head() == hub.main else "someone else has moved main"

    def _send(self, group: queue.Group, tests: list[str]) -> None:
        hub, config, start = self.hub, self.hub.config, self.hub.main
        conflicts: list[str] = []
        if group.kept and hub.git.present([group.kept]):
            tree, conflicts = hub.git.apply(hub.main, group.kept)
            start = hub.git.commit(tree, "An earlier fix, with its conflicts marked", hub.main)
        text = queue.prompt(hub.ledger, config, group, tests, hub.contract(hub.main), conflicts)
        job = WorkerJob(config, start, hub.main, text, queue.effort(config, group.failures), tests)
        kind = "fix" if start == hub.main else "rebase"
        dollars = config.worker_dollars or 0
        attempt = hub.ledger.begin(kind, group.signature, hub.main, tests, dollars)
        self._start(partial(carry_out, hub, attempt, job))
