"""Everything that a swarm knows, in SQLite. Each method is one transaction."""

import fcntl
import json
import random
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from ouroswarm import SwarmError
from ouroswarm.causes import signature
from ouroswarm.results import CHECK, LOAD, Outcome, Run, printable

# Script N takes a ledger from version N to N + 1. A released script never changes.
MIGRATIONS = [Path(__file__).with_name("schema.sql")]


class State(StrEnum):
    RUNNING = "running"
    PATCHED = "patched"  # its targets have yet to be tried
    READY = "ready"  # for the gate
    MERGED = "merged"
    SOLVED = "solved"  # in a comparison, which merges nothing
    # Real failures
    NO_CHANGE = "no change"
    NO_FIX = "no fix"
    REGRESSED = "regressed"
    CHECK_FAILED = "check failed"
    BROKE_RUN = "broke the run"
    REVERTED = "reverted"
    TAMPERED = "tampered"
    LEAKED = "leaked"
    OUT_OF_TIME = "out of time"
    OUT_OF_DISK = "out of disk"
    OUT_OF_MONEY = "out of money"
    # No fault of the fix
    CONFLICT = "conflict"
    SUPERSEDED = "superseded"
    OUTAGE = "outage"
    LOST = "lost"


BLAMELESS = {State.CONFLICT, State.SUPERSEDED, State.OUTAGE, State.LOST}
SUCCESSES = {State.MERGED, State.SOLVED}


@dataclass
class Attempt:
    id: int
    kind: str  # "fix", "rebase", "team" or "compare"
    signature: str
    base: str
    targets: list[str]
    state: State
    patch: str | None = None
    holder: str | None = None


def damaged(path: Path, reason: object) -> SwarmError:
    return SwarmError(
        f"the ledger {path} is damaged ({reason}), and is left as it is. Restore it, or move"
        f" {path.parent} away to start afresh: merged commits stay, but attempts and spending"
        " are then counted from nothing."
    )


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.stat().st_size and any(path.parent.glob("logs/*")):
            raise damaged(path, "it is empty")
        try:
            self.db = sqlite3.connect(path, isolation_level=None, timeout=60)
            self.db.row_factory = sqlite3.Row
            if (finding := self.value("PRAGMA quick_check(1)")) != "ok":
                raise damaged(path, " ".join(finding.split()))
            if self.value("PRAGMA user_version") != len(MIGRATIONS):
                self._migrate(path)
            self.rows("SELECT 1 FROM facts, results, quirks, groups, attempts, holds LIMIT 0")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(
                ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
            ):
                raise damaged(path, error) from None
            raise SwarmError(f"cannot open the ledger {path}: {error}") from None

    def _migrate(self, path: Path) -> None:
        # `status` may open the ledger at the same moment as `run`.
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            version = self.value("PRAGMA user_version")
            if version > len(MIGRATIONS):
                raise SwarmError(f"{path} is of version {version}, which needs a later ouroswarm")
            self.rows("PRAGMA journal_mode = WAL")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                steps = f"BEGIN; {script.read_text()} PRAGMA user_version = {number}; COMMIT;"
                self.db.executescript(steps)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """These nest. None may span an `await`, as all tasks share the connection."""
        self.db.execute("SAVEPOINT step")
        try:
            yield
        except BaseException:
            self.db.execute("ROLLBACK TO step")
            raise
        finally:
            self.db.execute("RELEASE step")

    def rows(self, query: str, *arguments: object) -> list[sqlite3.Row]:
        """A list among the arguments is passed as JSON, for `json_each`."""
        values = [json.dumps(each) if isinstance(each, list) else each for each in arguments]
        return self.db.execute(query, values).fetchall()

    def column(self, query: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *arguments)]

    def value(self, query: str, *arguments: object) -> Any:
        return next(iter(self.column(query, *arguments)), None)

    def fact(self, name: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM facts WHERE name = ?", name)
        return default if text is None else self.decoded(text)

    def decoded(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:
            raise damaged(self.path, error) from None

    def set_facts(self, **facts: object) -> None:
        with self.transaction():
            for name, value in facts.items():
                self.rows("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def event(self, kind: str, text: str) -> None:
        self.rows("INSERT INTO events VALUES (?, ?, ?)", time.time(), kind, printable(text))

    # Results, which are only ever those of commits on main

    def known(self, tests: Iterable[str]) -> dict[str, sqlite3.Row]:
        query = "SELECT results.* FROM json_each(?) CROSS JOIN results ON test = value"
        return {row["test"]: row for row in self.rows(query, list(tests))}

    def tests_beginning(self, start: str) -> list[str]:
        query = "SELECT test FROM results WHERE test >= ?1 AND test < ?1 || char(1114111)"
        return self.column(query, start)

    def failing(self) -> list[str]:
        return self.column("SELECT test FROM results WHERE signature IS NOT NULL")

    def record(self, run: Run, asked: Iterable[str], environment: str, blame: bool = True) -> None:
        """With `blame`, a test that has stopped passing is marked as a regression."""
        assert not run.broken
        tests = dict.fromkeys([*asked, *run.results])
        known, flaky, now = self.known(tests), self.quirks("flaky"), time.time()
        rows = []
        for test in tests:
            result, old = run[test], known.get(test)
            group = since = None
            if result.outcome is Outcome.MISSING:
                if not old:
                    continue
                result = result._replace(suite=old["suite"], feature=old["feature"])
                if old["outcome"] == Outcome.SKIPPED:
                    result = result._replace(outcome=Outcome.SKIPPED)
            is_bad = result.outcome in (Outcome.FAILED, Outcome.MISSING)
            has_run = old and (old["outcome"] != Outcome.SKIPPED or old["signature"])
            if result.outcome is Outcome.SKIPPED and has_run:
                is_bad, result = True, result._replace(message="it used to run, and is skipped")
            if is_bad and test not in flaky:
                group = signature(result)
                if old and blame:
                    has_passed = old["outcome"] == Outcome.PASSED
                    since = old["revision"] if has_passed else old["regressed_from"]
            place = run.commit, environment, now + random.random(), since
            facts = result.suite, result.feature, result.outcome, result.message
            rows.append((test, *facts, group, result.seconds, *place))
        with self.transaction():
            self.db.executemany("REPLACE INTO results VALUES (?,?,?,?,?,?,?,?,?,?,?)", rows)
            mended = run.passing(test for test in tests if test.startswith(LOAD))
            self.rows("DELETE FROM results WHERE test IN (SELECT value FROM json_each(?))", mended)

    def forget_results(self, but: list[str]) -> None:
        self.rows("DELETE FROM results WHERE test NOT IN (SELECT value FROM json_each(?))", but)

    def counts(self) -> tuple[int, int]:
        return (
            self.value("SELECT count(*) FROM results WHERE outcome = 'passed'"),
            self.value("SELECT count(*) FROM results WHERE signature IS NOT NULL"),
        )

    def mark_progress(self, commit: str) -> None:
        self.rows("INSERT INTO progress VALUES (?, ?, ?, ?)", time.time(), commit, *self.counts())

    def quirks(self, kind: str) -> set[str]:
        return set(self.column("SELECT test FROM quirks WHERE kind = ?", kind))

    def add_quirk(self, kind: str, tests: Iterable[str]) -> None:
        with self.transaction():
            for test in tests:
                if not test.startswith(CHECK):  # a required check is never set aside
                    self.rows("REPLACE INTO quirks VALUES (?, ?)", test, kind)
                    self.event(kind, test)
            self.rows(
                "UPDATE results SET signature = NULL, regressed_from = NULL"
                " WHERE test IN (SELECT test FROM quirks WHERE kind = 'flaky')"
            )

    def remove_quirks(self, tests: list[str]) -> None:
        self.rows("DELETE FROM quirks WHERE test IN (SELECT value FROM json_each(?))", tests)

    # Attempts

    def begin(
        self,
        kind: str,
        group: str,
        base: str,
        targets: list[str],
        dollars: float,
        variant: str = "",
    ) -> Attempt:
        """Takes the group and its tests, and reserves the money. A second holder is an error."""
        with self.transaction():
            number = self.value(
                "INSERT INTO attempts (kind, signature, variant, base, targets, state, started,"
                " dollars) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(kind, group, variant, base, targets, State.RUNNING, time.time(), dollars),
            )
            self.rows("INSERT INTO holds SELECT value, ? FROM json_each(?)", number, targets)
        return Attempt(number, kind, group, base, targets, State.RUNNING)

    def update(self, attempt: Attempt, **columns: object) -> None:
        settings = ", ".join(f"{name} = ?" for name in columns)
        self.rows(f"UPDATE attempts SET {settings} WHERE id = ?", *columns.values(), attempt.id)
        for name, value in columns.items():
            if hasattr(attempt, name):
                setattr(attempt, name, value)

    def note_cost(self, attempt: Attempt, dollars: float | None) -> None:
        """Kept apart from the sum that is reserved, until the attempt ends in whatever way."""
        self.set_facts(costs=self.fact("costs", {}) | {str(attempt.id): dollars})

    def settle(self, attempt: Attempt) -> None:
        """If no cost is known, all that was reserved counts as spent."""
        costs = self.fact("costs", {})
        dollars = costs.pop(str(attempt.id), None if attempt.holder else 0)
        with self.transaction():
            if dollars is not None:
                self.update(attempt, dollars=dollars)
            self.set_facts(costs=costs)

    def update_group(self, group: str, settings: str, *arguments: object) -> None:
        with self.transaction():
            self.rows("INSERT OR IGNORE INTO groups (signature) VALUES (?)", group)
            self.rows(f"UPDATE groups SET {settings} WHERE signature = ?", *arguments, group)

    def end(self, attempt: Attempt, state: State, detail: str = "") -> None:
        """Lets go of the group, and counts a real failure against it. Safe to repeat."""
        with self.transaction():
            if self.value("SELECT state FROM attempts WHERE id = ?", attempt.id) == state:
                return
            self.update(attempt, state=state, ended=time.time())
            self.add_detail(attempt, detail)
            self.rows("DELETE FROM holds WHERE attempt = ?", attempt.id)
            first_line = detail.partition("\n")[0]
            self.event(state, f"#{attempt.id} {attempt.signature}  {first_line}".strip())
            if attempt.kind not in ("fix", "rebase"):
                return
            if state in (State.OUTAGE, State.LOST):
                self.update_group(attempt.signature, "setbacks = setbacks + 1")
            elif state is State.MERGED:
                # Progress wipes the slate, but for reverts: those could otherwise go on for ever.
                query = "SELECT count(*) FROM attempts WHERE signature = ? AND state = 'reverted'"
                settings = "failures = ?, setbacks = 0, kept = NULL, note = ''"
                self.update_group(attempt.signature, settings, self.value(query, attempt.signature))
            else:
                settings = "failures = failures + ?, kept = NULL"
                self.update_group(attempt.signature, settings, state not in BLAMELESS)

    def add_detail(self, attempt: Attempt, detail: str) -> None:
        query = "UPDATE attempts SET detail = trim(? || char(10) || detail, char(10)) WHERE id = ?"
        self.rows(query, printable(detail), attempt.id)

    def attempts(self, condition: str, *arguments: object) -> list[Attempt]:
        found = [
            Attempt(
                row["id"],
                row["kind"],
                row["signature"],
                row["base"],
                self.decoded(row["targets"]),
                State(row["state"]),
                row["patch"],
                row["holder"],
            )
            for row in self.rows(f"SELECT * FROM attempts WHERE {condition}", *arguments)
        ]
        # Sorted here, because ORDER BY would have SQLite scan every attempt there has been.
        return sorted(found, key=lambda attempt: attempt.id)

    def open_attempts(self, *states: State) -> list[Attempt]:
        found = self.attempts("ended IS NULL")
        return [attempt for attempt in found if not states or attempt.state in states]

    def unpark(self) -> None:
        with self.transaction():
            self.rows("UPDATE groups SET failures = 0, setbacks = 0")
            self.rows("DELETE FROM quirks WHERE kind != 'fragile'")
