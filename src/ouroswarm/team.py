"""Team mode: agents loop on standing roles, and share out the work among themselves by git.

Each agent's `origin` is the hub, so that every push goes through the gate.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

import anyio

from ouroswarm import gate, queue, regressions
from ouroswarm.attempt import empty_handed
from ouroswarm.config import ROLES, Team
from ouroswarm.git import Entry, GitError
from ouroswarm.hub import Hub
from ouroswarm.jobs import WorkerJob, leak_in
from ouroswarm.ledger import Attempt, State
from ouroswarm.process import read_untrusted
from ouroswarm.workspace import secrets_of

TASKS = "current_tasks/"
LARGEST_PUSH = 256 << 20

_PREAMBLE = """\
mkdir "$SWARM_SCRATCH/bin" && PATH="$SWARM_SCRATCH/bin:$PATH" &&
printf '#!/bin/sh\\nexec python3 -I "$SWARM_TOOLS/git_remote.py"\\n' \
  >"$SWARM_SCRATCH/bin/git-remote-swarm" && chmod +x "$SWARM_SCRATCH/bin/git-remote-swarm" &&
git remote add origin swarm::hub && git config pull.rebase false &&
git config branch.main.remote origin && git config branch.main.merge refs/heads/main || exit
"""
_PROTOCOL = f"""\
## Working in the team
You are {{name}}. Others work on this repository at the same time.
1. `git pull`. The files in {TASKS} are the tasks that others have taken.
2. Choose one task. Write your name to {TASKS}<task>.txt, commit and `git push`.
   If the push is refused, it is taken: `git fetch`, `git reset --hard origin/main`, choose again.
3. Do the work, and commit it.
4. `git pull`, resolve any conflict, remove your lock file, commit and `git push`.
   The push waits for the tests. If it is refused, mend what it names and push again.
Only what you push is merged."""


class Crew:
    def __init__(self, hub: Hub, team: Team) -> None:
        self.hub, self.team = hub, team
        self.turn = anyio.Lock()  # at the gate
        self.sessions = 0
        self.fruitless = 0  # sessions in a row that pushed no work
        self.pushed: dict[int, str] = {}  # the last commit of each attempt's work on main
        self.refused: dict[int, tuple[State, str]] = {}

    async def run(self) -> str:
        """Returns why the team did not end well, or nothing if main is green."""
        hub = self.hub
        await self._tidy()
        await hub.check_worker(hub.config)
        async with anyio.create_task_group() as tasks:
            for seat in range(hub.places()):
                tasks.start_soon(self._loop, seat)
        while not hub.full_run or hub.full_run.commit != hub.main:
            await hub.survey()
            await self._tidy()
        await hub.review_flaky()
        if hub.is_halted():
            return hub.obstacle()
        failing = hub.ledger.counts()[1]
        return f"{failing} tests fail: {self._reason_to_stop()}" if failing else ""

    def _reason_to_stop(self) -> str:
        if self.sessions == self.team.sessions:
            return f"all {self.sessions} sessions have been started"
        if self.fruitless >= self.hub.config.launch_failures * self.hub.places():
            return f"{self.fruitless} sessions in a row pushed no work"
        return self.hub.obstacle()

    async def _loop(self, seat: int) -> None:
        hub = self.hub
        while not (reason := self._reason_to_stop()):
            if pause := hub.pause():
                hub.say(idle=f"pausing after a failed launch: {hub.last_outage}")
                await anyio.sleep(pause)
                continue
            hub.say(idle="")
            self.sessions += 1
            await self._session(seat, self.team.roles[(self.sessions - 1) % len(self.team.roles)])
            await self._tidy()
        hub.say(idle=reason)

    async def _session(self, seat: int, role: str) -> None:
        hub, config, base = self.hub, self.hub.config, self.hub.main
        attempt = hub.ledger.begin(
            "team", f"{role}, seat {seat + 1}", base, [], config.worker_dollars or 0
        )
        name = f"{role}-{attempt.id}"
        parts = [(ROLES | self.team.prompts)[role], "", _PROTOCOL.format(name=name), ""]
        prompt = "\n".join([*parts, *self._briefing(), *queue.rules(config, hub.contract(base))])
        # Under one author, two claims made in the same second could be one and the same commit.
        variables = {"SWARM_ROLE": role, "SWARM_NAME": name, "GIT_AUTHOR_NAME": name}
        job = WorkerJob(config, base, base, prompt, config.efforts[0], [], variables, _PREAMBLE)
        folder, is_over = hub.machines.new_folder(), anyio.Event()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._serve, attempt, folder, is_over)
            work = await hub.employ(attempt, job, folder)
            is_over.set()
        if work.patch:
            hub.keep(attempt, work.patch)
            hub.ledger.update(attempt, patch=work.patch)
        has_pushed = attempt.id in self.pushed
        if work.patch and work.outage:
            hub.note_launch(attempt, "" if has_pushed else work.outage)
        self.fruitless = 0 if has_pushed else self.fruitless + 1
        if has_pushed:
            hub.ledger.update(attempt, merged=self.pushed[attempt.id])
            hub.ledger.end(attempt, State.MERGED)
        else:
            hub.ledger.end(attempt, *self.refused.get(attempt.id, empty_handed(work)))

    def _briefing(self) -> list[str]:
        groups = list(queue.ranked(self.hub.ledger, self.hub.config.suites))[:10]
        lines = [
            queue.quoted(f"{group.size} like {tests[0]}: {group.signature} {group.note}")
            for group in groups
            if (tests := queue.members(self.hub.ledger, group))
        ]
        return ["## Tests that fail on main", *lines, ""] if lines else []

    async def _serve(self, attempt: Attempt, folder: Path, is_over: anyio.Event) -> None:
        while not is_over.is_set():
            for path in _requests(folder / "scratch"):
                request = read_untrusted(path, LARGEST_PUSH)
                with suppress(OSError):
                    path.unlink()
                if request is None:
                    answer = "the push is too large"
                else:
                    answer = (
                        await self._push(attempt, request) if request else self.hub.mirror.head()
                    )
                with suppress(FileNotFoundError):  # the session may have ended meanwhile
                    (folder / "given/draft").write_text(answer, "utf-8", "replace")
                    (folder / "given/draft").rename(folder / "given" / path.name)
            await anyio.sleep(0.05)

    async def _push(self, attempt: Attempt, request: bytes) -> str:
        """Returns why the push is refused, or nothing."""
        git = self.hub.git
        line, _, pack = request.partition(b"\n")
        commit = line.decode(errors="replace")
        try:
            if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
                raise GitError("no commit is named")
            git.call("unpack-objects", "-q", "--strict", data=pack)
            git("rev-list", "--objects", "--quiet", commit + "^{commit}", "^" + attempt.base)
            git("merge-base", attempt.base, commit)
        except GitError as error:
            return f"not a sound descendant of main: {error}"
        async with self.turn:
            await self.hub.follow_main()
            await self._expire_locks()
            refusal = await self._admit(attempt, commit)
            await self.hub.rerun_if_due()
            self.hub.say(activity="waiting for pushes")
        if refusal:
            self.refused[attempt.id] = refusal
        return ": ".join(refusal or ())

    async def _admit(self, attempt: Attempt, commit: str) -> tuple[State, str] | None:
        hub, git, ledger, base = self.hub, self.hub.git, self.hub.ledger, self.hub.main
        if name := leak_in(git, base, commit, secrets_of(hub.config)):
            return State.LEAKED, f"a commit holds the value of {name}"
        holders = dict(map(tuple, ledger.rows("SELECT name, attempt FROM holds")))
        # Two claims of one task would merge cleanly if their files were the same.
        own_changes = git.changes(git("merge-base", base, commit), commit)
        for path in filter(_is_lock, own_changes):
            if holders.get(path) != attempt.id and git.read(base, path) is not None:
                return State.CONFLICT, f"{path} is another's lock"
        tree, conflicts = git.merge(base, commit)
        if conflicts:
            return State.CONFLICT, f"pull first, and resolve {', '.join(conflicts)}"
        if touched := hub.guard.forbidden(base, tree):
            return State.TAMPERED, f"protected files are changed: {', '.join(touched)}"
        if not (changes := git.changes(base, tree)):
            return None
        # Main's first parents are all trees that were judged, so that bisection can trust them.
        # An agent cannot sign, so its own commits stay out of a history that is signed.
        parents = [base] if hub.mirror.signer else [base, commit]
        candidate = hub.mirror.commit(tree, f"Merge the work of {attempt.signature}\n", *parents)
        if all(map(_is_lock, changes)):
            has_landed = await hub.land(candidate, [], 0)
        else:
            hub.say(activity=f"judging a push of #{attempt.id}")
            verdict = await gate.judge(hub, candidate, [])
            if verdict.fault:
                return verdict.fault, verdict.detail
            if bad := verdict.run.bad(hub.tester.checks):
                return State.CHECK_FAILED, verdict.run.describe(bad)
            if has_landed := await gate.accept(hub, verdict, []):
                self.pushed[attempt.id] = candidate
        if not has_landed:
            return State.CONFLICT, "main has moved; pull and push again"
        with ledger.transaction():
            for path in filter(_is_lock, changes):
                ledger.rows("DELETE FROM holds WHERE name = ?", path)
                if git.read(candidate, path) is not None:
                    ledger.rows("INSERT INTO holds VALUES (?, ?)", path, attempt.id)
        return None

    async def _tidy(self) -> None:
        async with self.turn:
            await self.hub.follow_main()
            while await regressions.hunt(self.hub):
                pass
            await self._expire_locks()

    async def _expire_locks(self) -> None:
        """A lock goes when its session has ended, or when it is older than `lock_seconds`."""
        hub, git, stale = self.hub, self.hub.git, {}
        held = set(hub.ledger.column("SELECT name FROM holds"))
        listing = git("ls-tree", "-r", "-z", "--name-only", hub.main, TASKS)
        for path in filter(_is_lock, listing.split("\0")):
            query = "log", "-1", "--first-parent", "--format=%ct %an", hub.main
            when, _, author = git(*query, "--", ":(literal)" + path).partition(" ")
            is_orphan = author == "ouroswarm" and path not in held
            if is_orphan or time.time() - int(when) > self.team.lock_seconds:
                stale[path] = Entry("0", "0" * len(hub.main))
        if stale:
            tip = hub.mirror.commit(git.edited(hub.main, stale), "Remove stale locks\n", hub.main)
            if await hub.land(tip, [], 0):
                for path in stale:
                    hub.ledger.rows("DELETE FROM holds WHERE name = ?", path)
                    hub.ledger.event("expired", path)


def _is_lock(path: str) -> bool:
    return re.fullmatch(TASKS + r"[^/\ud800-\udfff]+\.txt", path) is not None


def _requests(scratch: Path) -> list[Path]:
    with suppress(OSError):
        return [path for path in scratch.glob("request-*") if path.is_file()]
    return []
