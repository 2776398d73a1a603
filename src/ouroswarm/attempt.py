"""An attempt, from its worker's launch until its patch is ready for the gate."""

from ouroswarm.hub import Hub
from ouroswarm.jobs import Work, WorkerJob
from ouroswarm.ledger import Attempt, State
from ouroswarm.machines import Lost

_LIMITS = {"time": State.OUT_OF_TIME, "disk": State.OUT_OF_DISK, "money": State.OUT_OF_MONEY}


def empty_handed(work: Work) -> tuple[State, str]:
    """Why a worker has nothing to show."""
    if work.leak:
        return State.LEAKED, f"the patch held the value of {work.leak}, and was thrown away"
    if work.limit:
        return _LIMITS[work.limit], ""
    return (State.OUTAGE, work.outage) if work.outage else (State.NO_CHANGE, "")


async def carry_out(hub: Hub, attempt: Attempt, job: WorkerJob) -> None:
    try:
        work = await hub.employ(attempt, job)
    except Lost:
        return
    git, ledger, patch = hub.git, hub.ledger, work.patch
    if not patch:
        return ledger.end(attempt, *empty_handed(work))
    if touched := hub.guard.forbidden(attempt.base, patch):
        ledger.add_detail(attempt, f"dropped changes to protected files: {_some(list(touched))}")
        patch = git.commit(git.edited(patch, touched), "A worker's patch", attempt.base)
        if not git.changes(attempt.base, patch) or hub.guard.forbidden(attempt.base, patch):
            return ledger.end(attempt, State.TAMPERED)
    hub.keep(attempt, patch)
    if job.commit != job.base and _has_markers(hub, attempt.base, patch):
        failure = empty_handed(work) if work.outage else (State.NO_FIX, "conflict markers remain")
        hub.note_launch(attempt, work.outage)
        return ledger.end(attempt, *failure)
    ledger.update(attempt, state=State.PATCHED, patch=patch)
    await try_targets(hub, attempt, work)


async def try_targets(hub: Hub, attempt: Attempt, work: Work | None = None) -> None:
    """A patch must fix a target by itself, so that it cannot ride on another of its batch."""
    assert attempt.patch
    run = await hub.tester.run(attempt.patch, attempt.targets, is_urgent=False)
    if run.broken:
        await hub.tester.run_sound(attempt.base, attempt.targets)
        run = await hub.tester.run(attempt.patch, attempt.targets, is_urgent=False)
    if run.passing(attempt.targets):
        if work:
            hub.note_launch(attempt, "")
        hub.ledger.update(attempt, state=State.READY)
    elif work and (work.outage or work.limit):  # it was cut short
        hub.note_launch(attempt, work.outage)
        hub.ledger.end(attempt, *empty_handed(work))
    elif run.broken:
        hub.ledger.end(attempt, State.BROKE_RUN, run.broken)
    else:
        hub.ledger.end(attempt, State.NO_FIX, run.describe(attempt.targets))


def _has_markers(hub: Hub, base: str, patch: str) -> bool:
    return bool(
        hub.git("diff-tree", "-r", "--name-only", "-G^(<{7}|>{7}) [0-9a-f]{40}", base, patch)
    )


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + ", ..." * (len(paths) > 5)
