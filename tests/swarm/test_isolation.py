"""What a worker can see and write, and where secrets go."""

import shutil

import pytest

from ouroswarm import SwarmError
from ouroswarm.cluster import check_address
from ouroswarm.process import KEPT_OUTPUT, Output, Secrets

MADE_UP = "made-up-value-0123456789"


def test_workers_and_their_tests_write_only_their_own_folders(toy):
    stray = "touch $OUTSIDE/w $HUB/w $HUB/.git/objects/w ../w ../../w $SWARM_TOOLS/w"
    worker = f"""{stray} 2>&1 | wc -l >refused; cat $OUTSIDE/private/file >seen
        touch $TMPDIR/t ~/h && git commit -qm mine --allow-empty || exit
        echo '${stray}; echo ok' >src/a"""
    (toy.outside / "private").mkdir()
    (toy.outside / "private/file").write_text("text")
    toy.make({"a": "bad"}, worker, hidden=["~/private"]).run()
    assert toy.show("refused") == "6" and toy.show("seen") == ""
    assert not list(toy.root.parent.rglob("w"))


def test_git_settings_in_a_worktree_run_nothing_at_the_hub(toy):
    worker = """fix; git config filter.x.clean "touch $OUTSIDE/ran"
        echo '* filter=x' >.gitattributes
        git init -q inner; echo text >inner/file"""
    toy.make({"a": "bad"}, worker).run()
    assert toy.show("inner/file") == "text" and not (toy.outside / "ran").exists()


def test_only_named_variables_are_passed_and_secrets_reach_no_log(toy):
    toy.environment |= {"KEY": MADE_UP, "UNNAMED": "x"}
    worker = """echo "key $KEY"; echo $KEY >&2; env | cut -d= -f1 >names
        echo '$echo ${KEY:-ok}' >src/a; again || echo $KEY >leak"""
    output = toy.make({"a": "bad"}, worker, env=["KEY"]).run() + toy.run("report")
    assert toy.states() == ["leaked", "merged"]
    names = set(toy.show("names").split())
    assert "KEY" in names and not names & {"UNNAMED", "PYTHONPATH"}
    assert "key [KEY]" in (toy.state / "logs/1.log").read_text()
    files = [path for path in toy.root.rglob("*") if path.is_file()]
    assert MADE_UP not in output and not any(MADE_UP.encode() in f.read_bytes() for f in files)
    assert MADE_UP not in toy.git("log", "--all", "-p")


def test_a_secret_is_hidden_where_the_output_is_cut():
    output = Output(Secrets({"KEY": MADE_UP.encode()}))
    for chunk in "." * KEPT_OUTPUT, MADE_UP, "." * (KEPT_OUTPUT - 15), MADE_UP[:9], MADE_UP[9:]:
        output.add(chunk.encode())
    assert output.text().replace(".", "") == "[KEY][KEY]"


def test_without_a_sandbox_it_says_so_and_stops(toy):
    toy.make({"a": "bad"})
    for program in "git", "nice":
        (toy.outside / program).symlink_to(shutil.which(program))
    toy.environment["PATH"] = str(toy.outside)
    assert 'sandbox = "none"' in toy.run(status=2)
    assert not toy.states()


def test_a_container_command_stands_in(toy):
    log = f'echo "$@" >>{toy.outside}/calls'
    start = ["sh", "-c", f'{log}; while [ "$1" != image ]; do shift; done; shift; "$@"', "sh"]
    toy.make(
        {"a": "bad"},
        sandbox="container",
        container=[*start, "--volume={tree}", "--env={variable}", "image"],
        container_stop=["sh", "-c", log, "sh", "stop", "{name}"],
    ).run()
    calls = (toy.outside / "calls").read_text()
    assert f"--volume={toy.state}/jobs/" in calls and "--env=SWARM_JUNIT" in calls
    assert calls.count("stop ouroswarm-") == calls.count("--volume=") > 0


def test_a_cluster_beyond_loopback_needs_tls():
    for address in "tcp://127.0.0.1:1", "localhost:1", "tcp://[::1]:1":
        check_address(address, has_tls=False)
    check_address("tls://hub.invalid:1", has_tls=True)
    for address, has_tls in ("tcp://hub.invalid:1", True), ("tls://hub.invalid:1", False):
        with pytest.raises(SwarmError, match="needs tls"):
            check_address(address, has_tls)
