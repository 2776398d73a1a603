"""Trying several worker configurations on the same groups and base. Nothing is merged."""

from dataclasses import dataclass
from itertools import islice

import anyio

from ouroswarm import SwarmError, gate, queue
from ouroswarm.attempt import carry_out
from ouroswarm.config import Config
from ouroswarm.hub import Hub
from ouroswarm.jobs import WorkerJob
from ouroswarm.ledger import BLAMELESS, State


@dataclass
class Score:
    tried: int = 0
    solved: int = 0
    void: int = 0  # outages and losses, which say nothing of the worker
    dollars: float = 0
    seconds: float = 0


async def compare(hub: Hub, variants: dict[str, Config], most: int) -> dict[str, Score]:
    ledger, scores = hub.ledger, {name: Score() for name in variants}
    await hub.follow_main()
    held = set(ledger.column("SELECT name FROM holds"))
    busy = {attempt.signature for attempt in ledger.open_attempts()}
    every = (
        (each, queue.members(ledger, each)) for each in queue.ranked(ledger, hub.config.suites)
    )
    free = (pair for pair in every if pair[0].signature not in busy and held.isdisjoint(pair[1]))
    groups = list(islice(free, most))
    if not groups:
        raise SwarmError("no test fails, so there is nothing to compare on")
    for config in variants.values():
        await hub.check_worker(config)
    places, turn = anyio.Semaphore(hub.places()), anyio.Lock()

    async def try_all(group: queue.Group, tests: list[str]) -> None:
        async with places:
            for name, config in variants.items():
                await anyio.sleep(hub.pause())
                if reason := hub.obstacle(config):
                    return ledger.event("notice", f"{name} was not tried on a group: {reason}")
                await try_one(name, config, group, tests)

    async def try_one(name: str, config: Config, group: queue.Group, tests: list[str]) -> None:
        base, dollars = hub.main, config.worker_dollars or 0
        prompt = queue.prompt(ledger, config, group, tests, hub.contract(base), [])
        job = WorkerJob(config, base, base, prompt, queue.effort(config, 0), tests)
        attempt = ledger.begin("compare", group.signature, base, tests, dollars, name)
        start = anyio.current_time()
        await carry_out(hub, attempt, job)
        score = scores[name]
        score.seconds += anyio.current_time() - start
        if attempt.state is State.READY and attempt.patch:
            async with turn:
                verdict = await gate.judge(hub, attempt.patch, tests)
            ledger.end(attempt, verdict.fault or State.SOLVED, verdict.detail)
        score.tried += attempt.state not in BLAMELESS
        score.void += attempt.state in BLAMELESS
        score.solved += attempt.state is State.SOLVED
        score.dollars += ledger.value("SELECT dollars FROM attempts WHERE id = ?", attempt.id)

    hub.say(activity=f"comparing {', '.join(variants)} on {len(groups)} groups")
    async with anyio.create_task_group() as tasks:
        for group, tests in groups:
            tasks.start_soon(try_all, group, tests)
    return scores
