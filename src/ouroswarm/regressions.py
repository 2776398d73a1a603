"""A regression that got past the gate's sample is traced to its commit, and undone."""

import anyio

from ouroswarm import gate, steadiness
from ouroswarm.hub import Hub
from ouroswarm.ledger import State
from ouroswarm.results import Run


async def hunt(hub: Hub) -> bool:
    """Settles at least one of main's regressions. Returns whether there was any."""
    ledger = hub.ledger
    query = "SELECT test, regressed_from FROM results WHERE regressed_from IS NOT NULL"
    since: dict[str, str] = dict(map(tuple, ledger.rows(query)))
    if not since:
        return False
    hub.say(activity=f"tracing the regression of {len(since)} tests")
    tests, wavering = await steadiness.confirm(hub.tester, hub.main, list(since))
    # One that wavers may have been steady before a patch. It is traced once the others are.
    starts = [*(since[test] for test in wavering[:1]), *ledger.fact("full_runs")]
    earlier = [each for each in starts if each != hub.main and hub.git.contains(hub.main, each)]
    is_flaky = not tests
    if tests:
        since = {test: since[test] for test in tests}
    elif earlier:
        oldest = min(earlier, key=lambda each: int(hub.git("rev-list", "--count", each)))
        tests = await steadiness.made_flaky(hub.tester, oldest, hub.main, wavering)
        since |= dict.fromkeys(tests, oldest)
    else:
        ledger.add_quirk("flaky", wavering)

    async def trial(commit: str) -> Run:
        run = await hub.tester.run(commit, tests)
        if is_flaky:
            steady = await steadiness.never(hub.tester, commit, run.passing(tests), passes=False)
            run.results = {test: run[test] for test in steady}
        return run

    _settle(hub, list(since.keys() - set(tests)), "")
    if checks := [test for test in hub.tester.checks if test in since and test not in tests]:
        await hub.tester.on_main(hub.main, checks, blame=False)
    if not tests:
        return True
    # A test that fails only among all the rest was last truly seen to pass in a full run.
    for good in dict.fromkeys([since[tests[0]], *ledger.fact("full_runs")]):
        if good != hub.main and hub.git.contains(hub.main, good):
            runs = {0: await trial(good)}
            if runs[0].passing(tests[:1]):
                break
    else:  # it fails where it once passed, so no commit is to blame
        _settle(hub, [test for test in tests if since[test] == since[tests[0]]], "")
        return True
    span = hub.git("rev-list", "--first-parent", "--reverse", f"{good}..{hub.main}").split()
    commits, low, high = [good, *span], 0, len(span)

    async def probe(place: int) -> None:
        runs[place] = await trial(commits[place])

    width = max(2, int(hub.cpus() / hub.config.test_cpus))
    while high - low > 1:
        places = sorted({low + (high - low) * n // (width + 1) for n in range(width + 1)} - {low})
        async with anyio.create_task_group() as tasks:
            for place in places:
                tasks.start_soon(probe, place)
        high = next((place for place in places if not runs[place].passing(tests[:1])), high)
        low = max(place for place in [low, *places] if place < high)
    if high not in runs:
        await probe(high)
    mended = set(runs[high].passing(tests))
    victims = [test for test in runs[low].passing(tests) if test not in mended] or tests[:1]
    culprit = commits[high]
    ledger.event("regression", f"{culprit[:10]} broke {len(victims)} tests, such as {victims[0]}")
    ledger.rows(
        "INSERT OR IGNORE INTO quirks SELECT value, 'fragile' FROM json_each(?)", victims[:20]
    )
    if not await _revert(hub, culprit, victims):
        _settle(hub, victims, f"These tests passed until commit {culprit}.")
    return True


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
