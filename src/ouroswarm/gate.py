"""The one serial gate, which lets a patch on to main only if it helps and does no harm."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ouroswarm import queue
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
    tester, base = hub.tester, hub.main
    sample = tester.sample()
    asked = [*tests, *tester.checks, *(sample or [])]
    chosen = None if sample is None or not asked else asked
    run = await tester.run(candidate, chosen)
    if run.broken:
        await tester.run_sound(base, chosen)
        run = await tester.run(candidate, chosen)
    if run.broken:
        return Verdict(run, asked, State.BROKE_RUN, run.broken)
    if run.is_full:
        asked = hub.ledger.column("SELECT test FROM results")
    flaky = hub.ledger.quirks("flaky")

    def worse(before: str, test: str) -> bool:
        has_vanished = before == Outcome.FAILED and run[test].outcome is Outcome.MISSING
        return test not in flaky and (before == Outcome.PASSED or has_vanished)

    known = hub.ledger.known(run.bad({*asked, *run.results}))
    suspects = [
        test
        for test, row in known.items()
        if worse(row["outcome"], test) or row["revision"] != base and test in tester.checks
    ]
    if suspects := await tester.confirm(candidate, sorted(suspects)):
        before = await tester.on_main(base, suspects)
        if broken := [test for test in suspects if worse(before[test].outcome, test)]:
            is_check = any(test in tester.checks for test in broken)
            fault = State.CHECK_FAILED if is_check else State.REGRESSED
            return Verdict(run, asked, fault, run.describe(broken), broken)
    return Verdict(run, asked)


def accept(
    hub: Hub, verdict: Verdict, endings: list[tuple[int, State, str]], blame: bool = True
) -> bool:
    """Moves main to the very commit that was judged."""
    if not hub.land(verdict.run.commit, endings, max(1, len(endings))):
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
                if accept(hub, verdict, [(each.id, State.MERGED, tip) for each, tip, _ in stack]):
                    hub.discard(batch)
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
            if attempt.base != hub.main and not git.contains(hub.main, attempt.base):
                ledger.end(attempt, State.SUPERSEDED, "main was rewritten")
                continue
            tree, conflicts = git.merge(tip, attempt.patch)
            if conflicts and tip == hub.main:
                with ledger.transaction():
                    ledger.end(attempt, State.CONFLICT, ", ".join(conflicts))
                    settings = "kept = ?, files = ?"
                    ledger.update_group(attempt.signature, settings, attempt.patch, conflicts)
            elif conflicts:
                continue  # the patch in its way may yet be refused
            elif git.touched(tip, tree, hub.off_limits):  # git follows renames into them
                ledger.end(attempt, State.TAMPERED, "once merged, it changes protected files")
            else:
                tip = git.commit(tree, _message(attempt, wanted), tip)
                stack.append((attempt, tip, wanted))
        return stack


def _message(attempt: Attempt, tests: list[str]) -> str:
    others = f" and {len(tests) - 1} like it" * (len(tests) > 1)
    subject = f"Fix {headline(tests[0])[:60]}{others}"
    return f"{subject}\n\nThe failure: {attempt.signature}\n\nSwarm-Attempt: {attempt.id}\n"
