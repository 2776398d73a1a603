"""Stored ledgers: of the first release, of a later one, and damaged."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ouroswarm import SwarmError
from ouroswarm.ledger import Ledger

# Written by the first release, which was stopped with one group parked and one worker at work.
FIRST = Path(__file__).with_name("data") / "ledger-1.sqlite"


def tables(path):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        names = [
            name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in names}


@pytest.fixture
def ledger(toy):
    (toy.state / "logs").mkdir(parents=True)
    (toy.state / "logs/1.log").touch()
    return shutil.copyfile(FIRST, toy.state / "ledger.sqlite")


def test_a_ledger_of_format_1_opens_whole_and_its_run_goes_on(toy, ledger):
    facts, before = json.loads(toy.run("status", "--json")), tables(FIRST)
    assert tables(ledger) == before and all(before.values())
    assert (facts["passing"], facts["failing"], facts["spent"], facts["flaky"]) == (
        3,
        2,
        2.5,
        ["f"],
    )
    groups = [(each["signature"], each["ids"], each["parked"]) for each in facts["groups"]]
    assert groups == [("slow", ["e"], False), ("stubborn é", ["d"], True)]
    assert [len(each["attempts"]) for each in facts["closed"]] == [2, 1]

    output = toy.make({"d": "stubborn é", "e": "slow", "f": "ok"}).run(status=1)
    assert "1 groups are parked" in output and toy.states("slow") == ["lost", "merged"]
    assert toy.ledger().fact("spent") == 2.5 and len(toy.states()) == 8


@pytest.mark.parametrize("size", [0, 50, 5000, 30_000])
@pytest.mark.parametrize("rest", [b"", b"x"])
def test_a_damaged_ledger_is_refused_untouched(ledger, size, rest):
    content = FIRST.read_bytes()[:size] + rest * (FIRST.stat().st_size - size)
    ledger.write_bytes(content)
    with pytest.raises(SwarmError, match="is damaged"):
        Ledger(ledger)
    assert ledger.read_bytes() == content


def test_a_ledger_from_a_later_release_is_refused_untouched(tmp_path):
    path = tmp_path / "ledger"
    assert Ledger(path).value("PRAGMA user_version") == 1
    sqlite3.connect(path).execute("PRAGMA user_version = 99")
    with pytest.raises(SwarmError, match="version 99"):
        Ledger(path)
    assert sqlite3.connect(path).execute("PRAGMA user_version").fetchone() == (99,)
