"""The user's repository: their work, their settings, and what they are in the middle of."""

import subprocess

import pytest
from toy import wait_for


def is_waiting(toy):
    return toy.query("SELECT text FROM events WHERE text LIKE 'waiting for the end of%'")


def test_uncommitted_work_is_carried_along(toy):
    toy.make({"a": "bad"}, files={"notes": "old", "staged": "old"})
    toy.write({"notes": "new", "staged": "new", "untracked": "new"})
    toy.git("add", "staged")
    toy.git("config", "branch.main.mergeOptions", "--squash")
    before = toy.git("status", "--porcelain")
    toy.run()
    assert toy.git("status", "--porcelain") == before and toy.show("notes") == "old"
    assert (toy.root / "src/a").read_text() == "ok\n" and toy.show("src/a") == "ok"


@pytest.mark.parametrize("path", ["src/a", "untracked", "ignored"])
def test_uncommitted_work_in_the_way_is_left_on_a_new_branch(toy, path):
    toy.make({"a": "bad"}, "fix; echo theirs | tee untracked ignored")
    taken = f"uncommitted-{toy.base[:10]}"
    theirs = toy.git("commit-tree", "-m", "Earlier work", "HEAD^{tree}")
    toy.git("branch", taken, theirs)
    toy.write({path: "mine", ".gitignore": "ignored"})
    before = toy.git("status", "--porcelain")
    assert f"now on the branch {taken}-2" in toy.run()
    assert (toy.root / path).read_text() == "mine" and toy.git("status", "--porcelain") == before
    assert toy.show("src/a") == "ok" and toy.git("rev-parse", "HEAD") == toy.base
    assert toy.git("rev-parse", taken) == theirs


def test_any_branch_is_worked_on_and_remembered(toy):
    toy.make({"a": "bad"})
    toy.git("branch", "-m", "release/1=é")
    toy.git("tag", "release/1=é")
    toy.write({"src/a": "in the way"})
    for _ in range(2):
        toy.run()
    assert toy.git("show", "refs/heads/release/1=é:src/a") == "ok" and toy.states() == ["merged"]
    toy.configure(branch="trunk")
    assert "no branch trunk" in toy.run(status=2)


def test_nothing_moves_while_a_commit_message_is_typed(toy):
    toy.make({"a": "bad"}).write({"notes": "mine"})
    toy.git("add", "notes")
    typing, go = toy.outside / "typing", toy.outside / "go"
    toy.environment["GIT_EDITOR"] = (
        f"touch {typing}; until [ -e {go} ]; do sleep .1; done; echo M >"
    )
    editing = toy.start(
        "-c", "user.name=u", "-c", "user.email=u@localhost", "commit", command=["git"]
    )
    wait_for(typing.exists)
    process = toy.start()
    wait_for(lambda: is_waiting(toy))
    toy.signal("go")
    toy.finish(editing)
    toy.finish(process)
    assert toy.git("log", "--format=%s").split("\n") == ["Fix a", "M", "By the user"]
    assert toy.git("branch") == "* main"


def test_a_patch_waits_for_a_rebase_in_another_worktree_and_outlives_it(toy):
    toy.make({"a": "bad"}).write({"notes": "one"})
    toy.commit()
    toy.git("switch", "-qc", "other")
    there = "-C", str(toy.root.with_name("second"))
    toy.git("worktree", "add", "-q", there[1], "main")
    toy.git(*there, "-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-qi", "HEAD~")
    toy.git(*there, "commit", "-q", "--amend", "-m", "Reworded")
    process = toy.start()
    wait_for(lambda: is_waiting(toy))
    toy.git(*there, "rebase", "--continue")
    toy.finish(process)
    assert toy.git("log", "--format=%s", "main").split("\n") == ["Fix a", "Reworded", "By the user"]
    assert toy.states() == ["merged"] and toy.git(*there, "status", "--porcelain") == ""


def test_jobs_have_submodules_and_the_users_are_untouched(toy):
    def repository(name):
        toy.git("init", "-q", f"../{name}")
        toy.write({f"../{name}/word": "ok"})
        return "-C", f"../{name}"

    toy.git("config", "--global", "protocol.file.allow", "always")
    inner, outer = repository("inner"), repository("outer")
    for there in inner, outer:
        if there is outer:
            toy.git(*outer, "submodule", "add", "-q", f"{toy.root.parent}/inner", "deep")
        toy.git(*there, "add", "-A")
        toy.git(*there, "commit", "-qm", "Start")
    toy.git("submodule", "add", "-q", f"{toy.root.parent}/outer", "lib")
    toy.git("submodule", "update", "-q", "--init", "--recursive")
    tests = {"a": "bad", "b": "$cat lib/word", "c": "$cat lib/deep/word"}
    toy.make(tests, "fix; echo spoiled >lib/word; rm -rf lib/deep")
    toy.git("config", "--global", "submodule.recurse", "true")
    toy.git("-C", "lib", "switch", "-qc", "feature")
    toy.write({"lib/word": "staged"})
    toy.git("-C", "lib", "add", "word")
    assert "3 tests pass" in toy.run()
    assert toy.git("diff", "--name-only", toy.base, "main") == "src/a"
    assert toy.git("-C", "lib", "status", "-sb") == "## feature\nM  word"


def test_no_filter_driver_or_hook_of_the_users_runs(toy):
    worker = """if told 'Resolve the markers'; then sed -i '/^[<=>]/d' log
        else fix; echo $names >>log; fi"""
    files = {".gitattributes": "* filter=x merge=x", "log": "start\n"}
    toy.make({"a": "bad", "b": "worse"}, worker, files)
    run = f"touch {toy.outside}/ran; cat"
    for name in "filter.x.clean", "filter.x.smudge", "merge.x.driver", "core.fsmonitor":
        toy.git("config", "--global", name, run)
    for hook in "post-merge", "reference-transaction", "post-index-change":
        toy.write({f".git/hooks/{hook}": f"#!/bin/sh\n{run}"})
        (toy.root / ".git/hooks" / hook).chmod(0o755)
    toy.write({".git/info/attributes": "* filter=x merge=x"})
    toy.run()
    assert "conflict" in toy.states() and not (toy.outside / "ran").exists()


def test_commits_are_signed_if_the_users_are(toy):
    toy.make({"a": "bad"})
    key = toy.home / "key"
    for name, value in {
        "commit.gpgSign": "true",
        "gpg.format": "ssh",
        "user.signingKey": key,
    }.items():
        toy.git("config", name, str(value))
    assert "signing fails" in toy.run(status=2) and not toy.states()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    toy.run()
    toy.write({toy.home / "signers": "* " + key.with_suffix(".pub").read_text()})
    toy.git("-c", f"gpg.ssh.allowedSignersFile={toy.home}/signers", "verify-commit", "main")


def test_a_shallow_clone_with_tags_and_large_files(toy):
    name = "ab" * 32
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 2\n"
    toy.make({"a": "bad", "b": "$cat big", "c": "$git describe"}, files={"big": pointer})
    toy.git("commit", "-q", "--allow-empty", "-m", "Second")
    toy.git("tag", "-am", "Release", "ok")
    toy.write({".git/shallow": toy.git("rev-parse", "HEAD") + "\n"})
    toy.write({f".git/lfs/objects/ab/ab/{name}": "ok"})
    assert "3 tests pass" in toy.run()
    assert toy.states() == ["merged"] and toy.show("big") == pointer.strip()
