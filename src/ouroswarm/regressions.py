"""A regression that got past the gate's sample is traced to its commit, and undone."""

import anyio

from ouroswarm import gate, steadiness
from ouroswarm.hub import Hub
from ouroswarm.ledger import State


async def hunt(hub: Hub) -> bool:
    """Settles at least one of main's regressions. Returns whether there was any."""
    ledger = hub.ledger
    query = "SELECT test, regressed_from FROM results WHERE regressed_from IS NOT NULL"
    since: dict[str, str] = dict(map(tuple, ledger.rows(query)))
    if not since:
        return False
    hub.say(activity=f"tracing the regression of {len(since)} tests")
    tests, wavering = await steadiness.confirm(hub.tester, hub.main, list(since))
    is_flaky = not tests  # those that waver are traced once the others have been
    if is_flaky:
        since = await _once_steady(hub, wavering, since)
        tests = list(since)
    if not tests:
        return True
    # A test that fails only among all the rest was last truly seen to pass in a full run.
    for good in _earlier(hub, since[tests[0]]):
        if found := await _bisect(hub, good, tests, is_flaky):
            break
    else:  # it fails where it once passed, so no commit is to blame
        _settle(hub, [test for test in tests if since[test] == since[tests[0]]], "")
        return True
    culprit, victims = found
    ledger.event("regression", f"{culprit[:10]} broke {len(victims)} tests, such as {victims[0]}")
    ledger.rows(
        "INSERT OR IGNORE INTO quirks SELECT value, 'fragile' FROM json_each(?)", victims[:20]
    )
    if not await _revert(hub, culprit, victims):
        _settle(hub, victims, f"These tests passed until commit {culprit}.")
    return True


def _earlier(hub: Hub, last_pass: str) -> list[str]:
    commits = dict.fromkeys([last_pass, *hub.ledger.fact("full_runs")])
    return [each for each in commits if each != hub.main and hub.git.contains(hub.main, each)]


async def _once_steady(hub: Hub, wavering: list[str], since: dict[str, str]) -> dict[str, str]:
    """The tests that a commit has made flaky, each with where it was steady."""
    # A recent pass may have been luck, so the oldest commit is tried.
    earlier = _earlier(hub, since[wavering[0]])
    oldest = min(earlier, key=lambda each: int(hub.git("rev-list", "--count", each)), default="")
    harmed = await steadiness.made_flaky(hub.tester, oldest, hub.main, wavering) if oldest else []
    hub.ledger.add_quirk("flaky", [] if oldest else wavering)
    if checks := [test for test in hub.tester.checks if test in wavering and test not in harmed]:
        _settle(hub, checks, "")  # a check is never set aside
        await hub.tester.on_main(hub.main, checks, blame=False)
    return dict.fromkeys(harmed, oldest)


async def _bisect(
    hub: Hub, good: str, tests: list[str], is_flaky: bool
) -> tuple[str, list[str]] | None:
    """The commit that broke the first test, and all that it broke; if that passes at `good`."""
    span = hub.git("rev-list", "--first-parent", "--reverse", f"{good}..{hub.main}").split()
    commits, low, high = [good, *span], 0, len(span)
    passing: dict[int, list[str]] = {}

    async def probe(place: int) -> None:
        found = (await hub.tester.run(commits[place], tests)).passing(tests)
        if is_flaky:
            found = await steadiness.never(hub.tester, commits[place], found, passes=False)
        passing[place] = found

    await probe(0)
    if tests[0] not in passing[0]:
        return None
    width = max(2, int(hub.cpus() / hub.config.test_cpus))
    while high - low > 1:
        places = sorted({low + (high - low) * n // (width + 1) for n in range(width + 1)} - {low})
        async with anyio.create_task_group() as tasks:
            for place in places:
                tasks.start_soon(probe, place)
        high = next((place for place in places if tests[0] not in passing[place]), high)
        low = max(place for place in [low, *places] if place < high)
    if high not in passing:
        await probe(high)
    return commits[high], sorted(set(passing[low]) - set(passing[high])) or tests[:1]


async def _revert(hub: Hub, culprit: str, victims: list[str]) -> bool:
    """Only the swarm's own patches are reverted, and only if no other patch's work is lost."""
    git = hub.git
    attempts = hub.ledger.attempts("merged = ? AND state = ?", culprit, State.MERGED)
    if not attempts or attempts[0].kind == "team":
        return False
    [attempt], parent = attempts, git("rev-parse", culprit + "^")
    tree, conflicts = git.merge(hub.main, git.commit(parent + "^{tree}", "Undo", culprit))
    if conflicts or not git.changes(hub.main, tree):
        return False
    message = f"Revert {culprit[:10]}\n\nIt broke {len(victims)} tests.\n"
    undone = hub.mirror.commit(tree, message, hub.main)
    verdict = await gate.judge(hub, undone, victims + attempt.targets)
    if verdict.fault not in (None, State.REGRESSED) or not verdict.run.passing(victims):
        return False
    if lost := verdict.regressions:
        at_culprit = (await hub.tester.run(culprit, lost)).passing(lost)
        if len(at_culprit) < len(lost) or (await hub.tester.run(parent, lost)).passing(lost):
            return False
    if await gate.accept(hub, verdict, [(attempt.id, State.REVERTED, culprit)], blame=False):
        hub.ledger.add_detail(attempt, "it broke " + ", ".join(victims[:5]))
    return True


def _settle(hub: Hub, tests: list[str], note: str) -> None:
    """Hands the tests to the queue; at its head, if there is a note."""
    ledger = hub.ledger
    with ledger.transaction():
        for group in {row["signature"] for row in ledger.known(tests).values()} - {None}:
            ledger.update_group(group, "note = ?", note)
        chosen = "test IN (SELECT value FROM json_each(?))"
        ledger.rows(f"UPDATE results SET regressed_from = NULL WHERE {chosen}", tests)
