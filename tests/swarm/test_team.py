"""Team mode."""

import os

GIT = """
save() { git add -A && git commit -qm "$1"; }
claim() { mkdir -p current_tasks; echo taken >current_tasks/$1.txt; save claim; git push -q; }
back() { git fetch -q && git reset -q --hard origin/main; }
deliver() { git pull -q --no-edit && rm current_tasks/$1.txt && save work && git push -q; }
"""


def test_a_task_has_one_holder_and_both_agents_deliver(toy):
    """Both claim `a` from one base, with lock files that are the same to the byte."""
    worker = """task=a
        claim a || { task=b; back; claim b || exit; }
        await 'git fetch -q; git log --format=%s origin/main | grep -c claim | grep -q 2'
        echo "$prompt" | head -1 >$SWARM_ROLE; fix $task; deliver $task"""
    team = {"roles": ["docs", "tidy"], "prompts": {"tidy": "Tidy up."}, "sessions": 2}
    toy.make({"a": "bad", "b": "bad"}, GIT + worker, workers=2, team=team).run()
    assert toy.states() == ["merged"] * 2
    assert toy.show("tidy") == "Tidy up." and "documentation" in toy.show("docs")
    assert "current_tasks" not in toy.git("ls-tree", "main")


def test_a_harmful_push_is_refused_with_its_reason(toy):
    worker = """echo broken >src/a; save harm; git push 2>$TMPDIR/said; back
        echo >>tests/names; save tamper; git push 2>>$TMPDIR/said; back
        cp $TMPDIR/said .; save said; git push"""
    toy.make({"a": "ok"}, GIT + worker, team={"sessions": 1}).run()
    assert "regressed: a: failed: broken" in toy.show("said") and "tests/names" in toy.show("said")
    assert not toy.touched("src") and not toy.touched("tests")


def test_stale_locks_expire_and_the_budget_ends_the_loop(toy):
    toy.environment["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    toy.make({"a": "ok"}, GIT + "claim old", {"current_tasks/old.txt": "someone"})
    del toy.environment["GIT_COMMITTER_DATE"]
    toy.configure(GIT + "claim old", workers=1, budget=2, worker_dollars=1, team={})
    toy.write({"current_tasks/new.txt": "the user"})
    toy.commit()
    toy.run()
    assert toy.states() == ["no change"] * 2
    expired = toy.query("SELECT text FROM events WHERE kind = 'expired'")
    assert expired == ["current_tasks/old.txt"] * 3
    assert os.listdir(toy.root / "current_tasks") == ["new.txt"]
