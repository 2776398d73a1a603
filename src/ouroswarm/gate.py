"""The one serial gate, which lets a patch on to main only if it helps and does no harm."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ouroswarm import queue, steadiness
from ouroswarm.hub import Hub
from ouroswarm.ledger import Attempt, State
from ouroswarm.results import CHECKS, Outcome, Run, headline


@dataclass
class Verdict:
    run: Run
    asked: list[str]
    fault: State | None = None
    detail: str = ""
    regressions: list[str] = field(default_factory=list)


async def judge(hub: Hub, candidate: str, tests: Iterable[str]) -> Verdict:
    """Runs `tests`, the checks and a sample on a child of main, and looks for harm."""
    tester, config = hub.tester, hub.config
    chosen = tester.with_sample([*tests, *tester.checks]) or None
    run = await _run_candidate(hub, candidate, chosen)
    asked = chosen if chosen and not run.is_full else hub.ledger.column("SELECT test FROM results")
    # One run cannot show that a patch has made a test flaky, or its target pass only at times.
    for done in range(1, config.repeats):
        if run.broken or (done + 1) * run.seconds > config.cheap_seconds:
            break
        if not hub.ledger.quirks("flaky").issuperset(_suspects(hub, run, asked)):
            break
        again = await _run_candidate(hub, candidate, None if run.is_full else chosen)
        run.broken = again.broken
        for test in again.not_passing(run.passing(asked)):
            run.results[test] = again[test]
    if run.broken:
        return Verdict(run, asked, State.BROKE_RUN, run.broken)
    harmed, remark = await _harmed(hub, run, _suspects(hub, run, asked))
    if not harmed:
        return Verdict(run, asked)
    is_check = any(test in tester.checks for test in harmed)
    fault = State.CHECK_FAILED if is_check else State.REGRESSED
    return Verdict(run, asked, fault, remark + run.describe(harmed), harmed)


async def _run_candidate(hub: Hub, candidate: str, chosen: list[str] | None) -> Run:
    run = await hub.tester.run(candidate, chosen)
    if run.broken:
        await hub.tester.run_sound(hub.main, chosen)
        run = await hub.tester.run(candidate, chosen)
    return run


def _is_worse(before: str, after: Outcome) -> bool:
    """A test that ran must go on running, even if it failed."""
    return before in (Outcome.PASSED, Outcome.FAILED) and after not in (Outcome.PASSED, before)


def _suspects(hub: Hub, run: Run, asked: list[str]) -> list[str]:
    flaky = hub.ledger.quirks("flaky")
    return sorted(
        test
        for test, row in hub.ledger.known(run.not_passing({*asked, *run.results})).items()
        if _is_worse(row["outcome"], run[test].outcome)
        or test in flaky
        or (row["revision"] != hub.main and test in hub.tester.checks)
    )


async def _harmed(hub: Hub, run: Run, suspects: list[str]) -> tuple[list[str], str]:
    """The suspects that the candidate is to blame for, and how, if it is not plain."""
    tester, base, flaky = hub.tester, hub.main, hub.ledger.quirks("flaky")
    usual = [test for test in suspects if test not in flaky]
    steady, wavering = await steadiness.confirm(tester, run.commit, usual)
    if steady:
        before = await tester.on_main(base, steady)
        if harmed := [t for t in steady if _is_worse(before[t].outcome, run[t].outcome)]:
            return harmed, ""
    if harmed := await steadiness.made_flaky(tester, base, run.commit, wavering):
        return harmed, "it makes steady tests flaky: "
    lost = await steadiness.never(tester, run.commit, flaky.intersection(suspects), passes=True)
    lost_before = await steadiness.take_back(tester, base, lost)
    return [test for test in lost if test not in lost_before], "flaky tests now never pass: "


async def accept(
    hub: Hub, verdict: Verdict, endings: list[tuple[int, State, str]], blame: bool = True
) -> bool:
    """Moves main to the very commit that was judged."""
    if not await hub.land(verdict.run.commit, endings, max(1, len(endings))):
        return False
    with hub.ledger.transaction():
        hub.tester.record(verdict.run, verdict.asked, blame)
        hub.ledger.mark_progress(hub.main)
    if verdict.run.is_full:
        hub.full_run = verdict.run
    return True


class Gate:
    """`upcoming` names tests to run along the way, so that the queue finds them fresh."""

    def __init__(self, hub: Hub, upcoming: Callable[[], list[str]]) -> None:
        self.hub, self.upcoming = hub, upcoming

    def waiting(self) -> list[Attempt]:
        ready = self.hub.ledger.open_attempts(State.READY)
        if queue.checks_fail(self.hub.ledger):
            ready = [attempt for attempt in ready if attempt.signature == CHECKS]
        return ready[: self.hub.config.batch]

    async def admit(self, batch: list[Attempt]) -> None:
        """An attempt that this does not end is still ready, and comes round again."""
        hub = self.hub
        hub.say(activity="judging " + ", ".join(f"#{attempt.id}" for attempt in batch))
        await hub.tester.refresh(hub.main, [test for each in batch for test in each.targets])
        stack = self._stack(batch)
        if not stack:
            return
        batch = [attempt for attempt, _, _ in stack]
        held = hub.ledger.column("SELECT name FROM holds")
        verdict = await judge(hub, stack[-1][1], held + self.upcoming())
        run = verdict.run
        idle = [attempt for attempt, _, wanted in stack if not run.passing(wanted)]
        if not verdict.fault and not idle:
            mends_checks = all(attempt.signature == CHECKS for attempt in batch)
            if mends_checks or not queue.checks_fail(hub.ledger):
                endings = [(each.id, State.MERGED, tip) for each, tip, _ in stack]
                if await accept(hub, verdict, endings):
                    hub.checkout.discard(attempt.id for attempt in batch)
        elif len(batch) > 1:
            await self.admit(batch[: len(batch) // 2])
            await self.admit(batch[len(batch) // 2 :])
        elif verdict.fault:
            hub.ledger.end(batch[0], verdict.fault, verdict.detail)
        elif batch[0].base == hub.main:
            hub.ledger.end(batch[0], State.NO_FIX, run.describe(batch[0].targets))
        else:
            hub.ledger.end(batch[0], State.SUPERSEDED, "the fix no longer works on main")

    def _stack(self, batch: list[Attempt]) -> list[tuple[Attempt, str, list[str]]]:
        """Each patch that applies, with its commit and the targets that still fail on main."""
        hub, git, ledger = self.hub, self.hub.git, self.hub.ledger
        stack, tip = [], hub.main
        for attempt in batch:
            assert attempt.patch
            wanted = [
                test for test, row in ledger.known(attempt.targets).items() if row["signature"]
            ]
            if not wanted:
                ledger.end(attempt, State.SUPERSEDED, "its tests no longer fail")
                continue
            tree, conflicts = git.apply(tip, attempt.patch)
            is_empty = not conflicts and not git.changes(tip, tree)
            if conflicts and tip == hub.main:
                with ledger.transaction():
                    ledger.end(attempt, State.CONFLICT, ", ".join(conflicts))
                    settings = "kept = ?, files = ?"
                    ledger.update_group(attempt.signature, settings, attempt.patch, conflicts)
            elif is_empty and tip == hub.main:
                ledger.end(attempt, State.SUPERSEDED, "main has its change already")
            elif conflicts or is_empty:
                continue  # the patch in its way may yet be refused
            elif hub.guard.forbidden(tip, tree):  # git follows renames into them
                ledger.end(attempt, State.TAMPERED, "once merged, it changes protected files")
            else:
                tip = hub.mirror.commit(tree, _message(attempt, wanted), tip)
                stack.append((attempt, tip, wanted))
        return stack


def _message(attempt: Attempt, tests: list[str]) -> str:
    others = f" and {len(tests) - 1} like it" * (len(tests) > 1)
    subject = f"Fix {headline(tests[0])[:60]}{others}"
    return f"{subject}\n\nThe failure: {attempt.signature}\n\nSwarm-Attempt: {attempt.id}\n"
