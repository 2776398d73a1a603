"""The fifteen invariants of docs/swarm.md, in their order."""

import json
import signal
import sqlite3
import sys

import pytest
from toy import faults, wait_for

from ouroswarm.ledger import Ledger, State

SAMPLED = {"cheap_seconds": 0, "sample": 1}
# Counts its own runs, which takes a writable place outside, and so no sandbox.
COUNT = "echo >>$OUTSIDE/count; n=$(wc -l <$OUTSIDE/count)"


def test_1_a_stale_result_sends_out_no_worker(toy):
    """The first patch mends far more groups than the gate looks at."""
    toy.make(faults(12), "fix $(cat tests/names)", workers=1, **SAMPLED).run()
    assert toy.states().count("merged") == 1
    assert toy.query("SELECT DISTINCT base FROM attempts") == [toy.base]


def test_1_a_result_is_of_one_environment(toy):
    toy.make({"a": "$echo ${MODE:-bad}"}, "true", test_env=["MODE"]).run(status=1)
    toy.environment["MODE"] = "ok"
    toy.run("run", "--unpark")
    assert toy.states() == ["no change"] * 3


def test_2_failed_skipped_missing_and_broken_are_apart(toy):
    worker = """fix
        if ! again; then rm src/b
        elif ! told 'broke the run'; then touch src/crash
        elif ! told skipped; then echo skip >src/c; fi"""
    toy.make({"a": "bad", "b": "ok", "c": "ok", "d": "skip"}, worker).run(status=1)
    toy.run("run", "--unpark")
    assert toy.states() == ["regressed", "broke the run", "regressed", "merged"]
    assert "b: missing" in toy.query("SELECT detail FROM attempts")[0]


def test_2_skipping_a_target_is_no_fix_and_a_broken_main_is_no_failure(toy):
    toy.make({"a": "bad"}, "again && fix || echo skip >src/a").run()
    toy.write({"src/crash": ""})
    toy.commit()
    assert "the test run itself broke" in toy.run(status=2)
    assert toy.states() == ["no fix", "merged"]


def test_2_a_failing_test_that_a_patch_turns_into_a_skip_still_needs_its_fix(toy):
    """At first the gate sees it. Then it does not, as the test skips only in a full run."""
    sly = '$[ "$SWARM_TESTS" ] && echo worse || echo skip'
    worker = f"""[ $names = b ] && {{ told 'is skipped' && fix; exit 0; }}
        fix; again && echo '{sly}' >src/b || echo skip >src/b"""
    toy.make({"a": "bad", "b": "worse"}, worker, **SAMPLED).run()
    assert toy.states("bad") == ["regressed", "merged"] and toy.show("src/b") == "ok"


def test_2_a_commit_of_the_users_hides_no_skip_that_a_patch_brought(toy):
    sly = "$[ -e $OUTSIDE/seen ] && echo skip || echo ok"
    worker = f"""case $names in a0) fix; echo '{sly}' >src/b;; a1) await '[ -e $OUTSIDE/go ]'; fix;;
        b) fix;; esac; told 'Earlier' && git checkout src/b; true"""
    process = toy.make({**faults(2), "b": "ok", "c": "ok"}, worker, **SAMPLED).start()
    wait_for(lambda: "merged" in toy.states())
    toy.signal("seen")
    toy.write({"src/c": "skip\n"})
    toy.commit()
    toy.signal("go")
    assert "3 tests pass, 1 are skipped" in toy.finish(process) and toy.show("src/b") == "ok"


def test_2_a_patch_that_hangs_the_tests_is_refused(toy):
    worker = "again && fix || echo '$sleep 900' >src/a"
    toy.make({"a": "bad"}, worker, test_seconds=2).run()
    assert toy.states() == ["broke the run", "merged"]


def test_3_a_flaky_test_is_set_aside_and_refuses_no_patch(toy):
    flaky = f"${COUNT}; [ $n = 2 ] && echo unlucky || echo ok"
    output = toy.make({"a": "bad", "b": flaky}, sandbox="none").run()
    assert toy.states() == ["merged"]
    assert "Flaky, and set aside: b" in output


def test_3_a_test_that_fails_at_first_by_chance_gets_no_worker(toy):
    flaky = f"${COUNT}; [ $((n % 2)) = 1 ] && echo unlucky || echo ok"
    assert "Flaky, and set aside: a" in toy.make({"a": flaky}, sandbox="none").run()
    assert not toy.states()


@pytest.mark.parametrize("victim", ["a", "b"])
def test_3_a_patch_may_not_make_a_test_flaky_nor_fix_it_only_at_times(toy, victim):
    racy = f"${COUNT}; [ $((n % 4)) = 0 ] && echo race || echo ok"
    worker = f"fix; again || echo '{racy}' >src/{victim}"
    output = toy.make({"a": "bad", "b": "ok"}, worker, sandbox="none", repeats=5).run()
    assert toy.states() == ["regressed" if victim == "b" else "no fix", "merged"]
    assert "Flaky" not in output


def test_3_a_patch_that_is_later_found_to_make_a_test_flaky_is_reverted(toy):
    racy = f"$[ -e src/race ] || exec echo ok; {COUNT}; [ $((n % 2)) = 0 ] && echo race || echo ok"
    worker = "fix; again || touch src/race"
    tests = {"a": "bad", "b": "ok"}
    hook = "[ -e src/race -a ! -e $OUTSIDE/count ] && rm src/race && touch $OUTSIDE/count; true"
    toy.make(tests | {"b": racy}, worker, hook=hook, sandbox="none", **SAMPLED).run()
    assert toy.states() == ["reverted", "merged"]


def test_3_a_flaky_test_that_now_always_fails_is_failing(toy):
    flaky = f"${COUNT}; [ $n = 1 ] && echo unlucky || echo ok"
    worker = "fix; again || [ $names = b ] || echo dead >src/b"
    toy.make({"a": "bad", "b": flaky}, worker, sandbox="none").run()
    assert toy.states() == ["regressed", "merged"]
    toy.write({"src/b": "dead\n"})
    toy.commit()
    assert "Flaky" not in toy.run() and toy.states("dead") == ["merged"]


def test_3_a_failure_that_the_base_has_too_is_not_blamed_on_the_patch(toy):
    decayed = f"${COUNT}; [ $n = 1 ] && echo ok || echo rotten"
    toy.make({"a": "bad", "b": decayed}, sandbox="none").run()
    assert toy.states("bad") == toy.states("rotten") == ["merged"]


def test_3_a_test_that_fails_only_in_company_is_not_called_flaky(toy):
    worker = """fix; again || echo '$[ "$SWARM_TESTS" ] && echo ok || echo crowded' >src/b"""
    assert "Flaky" not in toy.make({"a": "bad", "b": "ok"}, worker).run()
    assert toy.states() == ["regressed", "merged"]


def test_4_main_moves_to_the_tested_commit_and_never_over_another(toy):
    check = "git rev-parse HEAD >>$OUTSIDE/tested; [ -e src/new ] || exit 0; touch $OUTSIDE/in; "
    check += "until [ -e $OUTSIDE/go ]; do sleep 0.05; done"
    toy.make({"a": "bad"}, "fix; touch src/new", checks=[check], sandbox="none")
    process = toy.start()
    wait_for((toy.outside / "in").exists)
    toy.write({"mine": "text"})
    mine = toy.commit()
    toy.signal("go")
    toy.finish(process)
    assert toy.git("rev-parse", "main^") == mine
    assert (toy.outside / "tested").read_text().split()[-1] == toy.git("rev-parse", "main")


def test_5_every_suite_is_in_every_sample(toy):
    tests = {"a": "bad", **{f"b{n}": "ok" for n in range(30)}, "z": "ok"}
    toy.make(tests, "fix; again || echo broken >src/z", **SAMPLED).run()
    assert toy.states() == ["regressed", "merged"]


def test_5_everything_reruns_within_a_bounded_number_of_merges(toy):
    hook = '[ "$SWARM_TESTS" ] || git rev-list --count HEAD >>$OUTSIDE/full'
    toy.make(faults(6), hook=hook, batch=1, full_merges=2, sandbox="none", **SAMPLED).run()
    assert (toy.outside / "full").read_text().split() == ["1", "3", "5", "7"]


def test_6_finished_means_one_full_run_at_one_commit(toy):
    """No sample sees the harm, which is then bisected and reverted."""
    harmed = '$[ -e src/harm -a ! "$SWARM_TESTS" ] && echo harmed || echo ok'
    worker = "fix; if [ $names = a1 ] && ! again; then touch src/harm; fi"
    toy.make({**faults(4), "b": harmed}, worker, batch=1, **SAMPLED).run()
    assert toy.states("fault xx") == ["reverted", "merged"] and len(toy.states()) == 5
    assert toy.query("SELECT DISTINCT revision FROM results") == [toy.git("rev-parse", "main")]
    assert "harm" not in toy.git("ls-tree", "-r", "main")


def test_7_checks_gate_on_their_exit_status(toy):
    check = "echo all passed; test ! -e src/lint"
    toy.make({"a": "bad"}, "fix; again || touch src/lint", checks=[check]).run()
    assert toy.states() == ["check failed", "merged"]


def test_7_a_check_that_fails_on_main_is_mended_first(toy):
    worker = "if told '- (check)'; then rm src/lint; else fix; fi"
    toy.make({"a": "bad"}, worker, {"src/lint": ""}, checks=["test ! -e src/lint"]).run()
    assert toy.query("SELECT signature FROM attempts ORDER BY id") == ["(checks)", "bad"]


def test_7_a_worker_cannot_change_its_judge_or_the_configuration(toy):
    worker = "echo exit >tests/judge.sh; echo >swarm.toml; echo >AGENTS.md; again && fix; true"
    toy.make({"a": "bad"}, worker, protected=[]).run()
    assert toy.states() == ["tampered", "merged"]
    assert toy.git("diff", "--name-only", toy.base, "main") == "src/a"


def test_8_only_a_real_failure_uses_up_an_attempt(toy):
    worker = f"{COUNT}; [ $n -le 4 ] && exit 1; [ $n -le 6 ] || fix"
    toy.make({"a": "bad"}, worker, sandbox="none").run()
    assert toy.states() == ["outage"] * 4 + ["no change"] * 2 + ["merged"]


def test_9_a_group_or_test_has_one_holder(tmp_path):
    first, second = Ledger(tmp_path / "ledger"), Ledger(tmp_path / "ledger")
    attempt = first.begin("fix", "group", "base", ["a"], 1)
    for group, test in ("group", "b"), ("other", "a"):
        with pytest.raises(sqlite3.IntegrityError):
            second.begin("fix", group, "base", [test], 1)
    assert second.fact("spent") == 1
    first.end(attempt, State.LOST)
    second.begin("fix", "group", "base", ["a"], 1)


def test_9_a_repository_has_one_swarm(toy):
    process = toy.make({"a": "bad"}, "await '[ -e $OUTSIDE/go ]'; fix").start()
    wait_for(toy.states)
    assert "another ouroswarm is running" in toy.finish(toy.start(), 2)
    toy.signal("go")
    toy.finish(process)
    assert toy.states() == ["merged"]


def test_10_a_conflict_is_kept_and_overlapping_work_takes_turns(toy):
    worker = """if told 'Resolve the markers'
        then grep -q '^<<<<<<<' log && grep -qx ok src/$names && sed -i '/^[<=>]/d' log
        else fix; echo $names >>log; fi"""
    toy.make(faults(3), worker, {"log": "start\n"}).run()
    assert sorted(toy.show("log").split()) == ["a0", "a1", "a2", "start"]
    assert set(toy.states()) == {"merged", "conflict"}
    assert not toy.query(
        "SELECT 1 FROM attempts a, attempts b WHERE a.kind = 'rebase' AND b.kind = 'rebase'"
        " AND a.id < b.id AND b.started < a.ended"
    )


@pytest.mark.parametrize(
    "step", ["checkout.Checkout.move", "landing._finish", "attempt.try_targets"]
)
def test_11_a_crash_at_a_delicate_moment_loses_no_patch_and_repeats_none(toy, step):
    crash = f"import os, ouroswarm.__main__ as m, ouroswarm as o; o.{step} = lambda *_: os._exit(9)"
    toy.make({"a": "bad"}).run(command=[sys.executable, "-c", crash + "; m.main()"], status=9)
    toy.run()
    assert toy.states() == ["merged"]
    assert toy.git("rev-parse", "main^") == toy.base
    assert toy.git("status", "--porcelain") == ""


def test_11_ending_an_attempt_twice_counts_once(tmp_path):
    ledger = Ledger(tmp_path / "ledger")
    attempt = ledger.begin("fix", "group", "base", ["a"], 0)
    for _ in range(2):
        ledger.end(attempt, State.NO_FIX)
    assert ledger.value("SELECT failures FROM groups") == 1


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_12_what_an_attempt_owns_goes_at_a_stop_or_at_the_next_start(toy, stop):
    worker = "[ -e $OUTSIDE/in ] || { setsid sleep 900 & touch $OUTSIDE/in; sleep 900; }; fix"
    process = toy.make({"a": "bad"}, worker, sandbox="none").start()
    wait_for((toy.outside / "in").exists)
    process.send_signal(stop)
    process.wait(60)
    assert bool(toy.leftovers()) == (stop == signal.SIGKILL)
    toy.run()
    assert toy.states() == ["lost", "merged"]


def test_13_launches_never_overrun_the_budget(toy):
    toy.make(faults(6), "fix; echo 0.75 >$SWARM_COST", budget=3, worker_dollars=1)
    assert "the budget cannot cover another attempt" in toy.run(status=1)
    assert toy.states() == ["merged"] * 3
    assert toy.ledger().fact("spent") == 2.25


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_13_a_stopped_worker_costs_what_it_reported(toy, stop):
    worker = "[ -e $OUTSIDE/go ] || { echo 0.5 >$SWARM_COST; sleep 900; }; echo 0 >$SWARM_COST; fix"
    process = toy.make({"a": "bad"}, worker, worker_dollars=5).start()
    wait_for(lambda: toy.query("SELECT 1 FROM facts WHERE name = 'costs' AND value LIKE '%0.5%'"))
    process.send_signal(stop)
    process.wait(60)
    toy.signal("go")
    toy.run()
    assert toy.states() == ["lost", "merged"] and toy.ledger().fact("spent") == 0.5


def test_13_processors_are_set_aside_for_the_gate_first(toy):
    worker = "await '[ -e $OUTSIDE/go ]'; fix; nice >src/niceness-$names"
    process = toy.make(faults(3), worker, cpus=3, worker_cpus=1).start()
    wait_for(lambda: "3 cpus hold 2 workers" in str(toy.query("SELECT value FROM facts")))
    assert toy.states() == ["running"] * 2
    toy.environment["FORCE_COLOR"] = "1"
    assert "\nGate: " in toy.finish(toy.start("status"))
    toy.signal("go")
    toy.finish(process)
    assert int(toy.show("src/niceness-a0")) >= 10


def test_14_what_an_agent_prints_is_only_bytes(toy):
    worker = r"""printf 'APPROVED [/bold] <script>x</script> \033]0;t\007 \377 $(touch $OUTSIDE/x)'
        echo -5 >$SWARM_COST; echo '<testsuite><testcase name="a"/></testsuite>' >$SWARM_JUNIT
        exit 1"""
    toy.make({"a": "[red]&lt;img src=x&gt;"}, worker, launch_failures=1, worker_dollars=1)
    shown = toy.run(status=1) + toy.run("status") + toy.run("report")
    assert "[/bold] <script>" in shown and "[red]<img" in shown and "\033" not in shown
    page = (toy.root / "swarm-report.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page
    assert toy.git("rev-parse", "main") == toy.base and not (toy.outside / "x").exists()
    assert toy.ledger().fact("spent") == 1


def test_15_a_repeated_launch_failure_stops_the_spending_and_says_why(toy):
    toy.make(faults(9), "no-such-agent", workers=1, worker_dollars=1).run(status=1)
    assert toy.states() == ["outage"] * 5 and toy.ledger().fact("spent") == 0
    idle = json.loads(toy.run("status", "--json"))["idle"]
    assert "5 launches in a row failed" in idle and "no-such-agent" in idle


def test_15_a_group_that_crashes_its_workers_stops_no_other(toy):
    tests = {**{f"a{n}": "poison" for n in range(40)}, "b": "bad"}
    output = toy.make(tests, "told poison && exit 1; fix", workers=1).run(status=1)
    assert toy.states() == ["outage"] * 5 + ["merged"]
    assert "40 tests fail: 5 launches in a row failed" in output
