"""Grouping, escalation, batches, comparisons, and the user's own work."""

import json
import re

import pytest
from toy import PRELUDE, faults, wait_for

from ouroswarm import queue
from ouroswarm.causes import signature
from ouroswarm.ledger import Ledger, State
from ouroswarm.results import Outcome, Result, Run


def failure(message, suite=""):
    return Result(Outcome.FAILED, suite, suite, message)


@pytest.mark.parametrize(
    ("one", "like", "unlike"),
    [
        ("a.c:1:2: unknown type 'foo'", "dir/b.c:30:4: unknown type 'x y'", "a.c:1: unknown label"),
        ("assert 3 == -4", "assert 0x1f == 2.5e3", "assert 3 < 4"),
        ("KeyError: my_name", "KeyError: otherName", "IndexError: my_name"),
        ("can't call f(1, 2)", "can't call add(3)", "can't find f(1, 2)"),
    ],
)
def test_messages_are_alike_without_names_and_numbers(one, like, unlike):
    assert signature(failure(one)) == signature(failure(like)) != signature(failure(unlike))


def test_groups_rank_by_suite_then_size_and_failures(tmp_path):
    ledger = Ledger(tmp_path / "ledger")
    sizes = {"urgent": 1, "large": 5, "middling": 3, "small": 1}
    results = {f"{name}{n}": failure(name, name) for name in sizes for n in range(sizes[name])}
    ledger.record(Run("base", True, results), [], "")
    assert [group.signature for group in queue.ranked(ledger, ["urg*"])] == list(sizes)
    ledger.end(ledger.begin("fix", "large", "base", [], 0), State.NO_FIX)
    assert [group.signature for group in queue.ranked(ledger, [])][:2] == ["middling", "large"]


def test_escalation_parks_and_can_be_undone(toy):
    worker = 'echo "$prompt" >$OUTSIDE/$(ls $OUTSIDE | wc -l); echo tried $SWARM_EFFORT'
    toy.make({"a": "bad"}, worker, {"AGENTS.md": "Be kind."}, sandbox="none")
    assert "1 groups are parked" in toy.run(status=1)
    first, second, third = (path.read_text() for path in sorted(toy.outside.iterdir()))
    assert "- a\n    | bad" in first and "Be kind." in first and "whole feature" not in second
    assert "whole feature" in third and re.findall("tried (.*)", third) == ["medium", "high"]
    toy.configure("fix")
    toy.run("run", "--unpark")
    assert toy.states() == ["no change"] * 3 + ["merged"]


def test_a_bad_batch_is_split_and_the_rest_merged(toy):
    """The first patch holds the gate until the others are all waiting."""
    hook = '[ "$SWARM_TESTS" -o ! -e src/first ] || until [ -e $OUTSIDE/go ]; do sleep 0.05; done'
    worker = """fix; if [ $names = a0 ]; then touch src/first
        else await '[ -e $OUTSIDE/on ]'; fi; [ $names != a3 ] || again || echo broken >src/z"""
    process = toy.make({**faults(6), "z": "ok"}, worker, hook=hook, workers=6).start()
    wait_for(lambda: "judging" in str(toy.query("SELECT value FROM facts")))
    toy.signal("on")
    wait_for(lambda: toy.states() == ["ready"] * 6)
    toy.signal("go")
    toy.finish(process)
    assert toy.states() == ["merged"] * 3 + ["regressed"] + ["merged"] * 3
    assert not toy.touched("src/z")
    assert len(toy.query("SELECT DISTINCT revision FROM progress")) < 7


def test_cheap_suites_rerun_between_full_runs(toy):
    tests = {**faults(2), **{f"b{n}": "ok" for n in range(5)}, "d": "ok"}
    # Suite d claims nearly all the time of a run, which lasts over a second when it is full.
    judge = """sh tests/judge.sh; sed -i "s/case name='d'/& time='1'/" $SWARM_JUNIT
        if [ "$SWARM_TESTS" ]; then echo $(sort $SWARM_TESTS) >>$OUTSIDE/runs; else sleep 1; fi"""
    settings = {"cheap_seconds": 0.5, "cheap_merges": 1, "batch": 1, "sample": 1}
    toy.make(tests, test=judge, sandbox="none", **settings).run()
    assert (toy.outside / "runs").read_text().splitlines().count("a0 a1 b0 b1 b2 b3 b4") == 2


def test_a_regression_that_cannot_be_reverted_is_handed_out(toy):
    harmed = '$[ -e src/harm -a ! "$SWARM_TESTS" ] && echo harmed || echo ok'
    worker = """fix; case $names in
        a0) echo one >src/harm;;
        a1) [ -e src/harm ] || { await '[ -e $HUB/src/harm ]'; git checkout .; exit; }
            echo two >src/harm;;
        b) told 'passed until commit' || git checkout .;; esac"""
    toy.make({**faults(2), "b": harmed}, worker, cheap_seconds=0, sandbox="none").run()
    assert toy.states("harmed") == toy.states("fault x") == ["merged"]
    [culprit] = toy.query("SELECT merged FROM attempts WHERE signature = 'fault x'")
    [finding] = toy.query("SELECT text FROM events WHERE kind = 'regression'")
    assert finding.startswith(culprit[:10])


def test_one_fix_from_several_workers_is_one_commit(toy):
    hook = '[ "$SWARM_TESTS" -o ! -e src/first ] || until [ -e $OUTSIDE/go ]; do sleep 0.05; done'
    worker = """if [ $names = a0 ]; then fix; touch src/first
        else await '[ -e $OUTSIDE/on ]'; fix a1 a2; fi"""
    process = toy.make(faults(3), worker, hook=hook).start()
    wait_for(lambda: "judging" in str(toy.query("SELECT value FROM facts")))
    toy.signal("on")
    wait_for(lambda: toy.states() == ["ready"] * 3)
    toy.signal("go")
    toy.finish(process)
    assert toy.states() == ["merged", "merged", "superseded"]
    assert toy.git("rev-list", "--count", f"{toy.base}..main") == "2"


def test_status_and_report_list_the_tests_commits_and_logs_of_a_group(toy):
    worker = "told stubborn && touch src/guess || fix"
    toy.make({"a1": "easy", "a2": "easy", "b1": "stubborn"}, worker).run(status=1)
    facts, head = json.loads(toy.run("status", "--json")), toy.git("rev-parse", "main")
    [stubborn], [easy] = facts["groups"], facts["closed"]
    assert (stubborn["ids"], easy["ids"]) == (["b1"], ["a1", "a2"])
    [merged], failed = easy["attempts"], stubborn["attempts"][0]
    assert merged["commit"] == head and toy.git("show", f"{failed['patch']}:src/guess") == ""
    toy.run("report")
    page = (toy.root / "swarm-report.html").read_text()
    for shown in toy.run("status"), page:
        assert all(text in shown for text in ("a2", "b1", merged["log"], failed["patch"]))
    chosen = toy.run("status", "a2")
    assert head[:10] in chosen and "b1" not in chosen.split()


def test_compare_scores_variants_on_one_base_and_merges_nothing(toy):
    variants = {
        "dear": {"worker": PRELUDE + "fix; echo 2 >$SWARM_COST"},
        "rash": {"worker": PRELUDE + "fix; [ $names = a0 ] || rm src/z; echo .5 >$SWARM_COST"},
    }
    output = toy.make({**faults(3), "z": "ok"}, variants=variants).run("compare", "--groups", "2")
    assert re.search(r"dear +2/2 +100% +\$4.00 +\$2.00", output)
    assert re.search(r"rash +1/2 +50% +\$1.00 +\$1.00", output)
    assert toy.git("rev-parse", "main") == toy.base
    assert not any(group["failures"] for group in json.loads(toy.run("status", "--json"))["groups"])
