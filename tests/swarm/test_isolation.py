"""What a worker can see and write, and where secrets go."""

import shutil
import socket
import sys

import pytest

from ouroswarm import SwarmError, landlock
from ouroswarm.cluster import check_address
from ouroswarm.process import KEPT_OUTPUT, Output, Secrets

MADE_UP = "made-up-value-0123456789"


def test_workers_and_their_tests_write_only_their_own_folders(toy):
    stray = "touch $OUTSIDE/w $SWARM_TOOLS/w $SWARM_TOOLS/../objects/w ../w /w /usr/w"
    worker = f"""{stray} 2>&1 | wc -l >refused
        touch $TMPDIR/w ~/w /tmp/w $HUB/.git/w && git commit -qm mine --allow-empty || exit
        echo '${stray}; echo ok' >src/a"""
    toy.make({"a": "bad"}, worker).run()
    assert toy.show("refused") == "6"
    assert not list(toy.root.parent.rglob("w"))


def test_private_files_are_out_of_reach_and_programs_are_not(toy):
    private = [toy.home / ".netrc", toy.home / ".ssh/key", toy.home / "kit/credentials.toml"]
    private += [toy.root / ".env", toy.root / "scribbles", toy.root.parent / "neighbour"]
    private += [toy.home / ".local/share/keyring", toy.outside / "hidden"]
    toy.write({toy.home / "kit/lib/word": "ok", toy.home / "agent/helper.py": "NAME = 'a'"})
    toy.write({toy.home / "kit/bin/say": f"#!/bin/sh\ncat {toy.home}/kit/lib/word"})
    toy.write({toy.home / "agent/main.py": "import helper; print(helper.NAME)"})
    (toy.home / "kit/bin/say").chmod(0o755)
    (toy.home / ".local/bin").mkdir(parents=True)
    (toy.home / ".local/bin/speak").symlink_to("../../kit/bin/say")
    toy.environment["PATH"] += f":{toy.home}/.local/bin:{toy.home}"
    worker = f"""cat {" ".join(map(str, private))} $HUB/src/b
        (. {toy.home}/.netrc); (. ./.env); git cat-file --batch-all-objects --batch
        echo $(speak) >src/$(python3 {toy.home}/agent/main.py)"""
    toy.make({"a": "bad", "b": "ok"}, worker, {".gitignore": ".env"}, hidden=["../outside/hid*"])
    toy.write(dict.fromkeys([*private, "src/b"], MADE_UP))
    toy.git("add", "src/b")
    toy.finish(toy.start(folder=toy.root / "src"))
    assert toy.states() == ["merged"] and MADE_UP not in toy.log()


def test_an_untracked_agent_is_lent_to_workers_only(toy):
    toy.make({"a": "bad", "b": "$ls agent.sh version.py 2>/dev/null | grep . || echo ok"})
    toy.write({"swarm.toml": 'test = "sh tests/judge.sh"\nworker = "sh agent.sh"\nrepeats = 1'})
    toy.write({"agent.sh": "echo ok >src/a", "version.py": "# not committed yet"})
    assert "2 tests pass" in toy.run()
    assert toy.git("diff", "--name-only", toy.base, "main") == "src/a"


def test_readable_adds_files_and_hidden_still_holds(toy):
    toy.write({toy.home / "notes": "notes ", toy.home / ".ssh/key": MADE_UP})
    worker = f"cat {toy.home}/notes {toy.home}/.ssh/key .env data/* $HUB/other ../beside >seen; fix"
    settings = {"readable": ["~", ".env", "data", "../beside"], "hidden": ["data/key"]}
    toy.make({"a": "bad"}, worker, {".gitignore": ".env\ndata\nother"}, **settings)
    toy.write({".env": "env ", "data/rows": "rows ", "data/key": MADE_UP, "other": MADE_UP})
    toy.write({"../beside": "beside"})
    toy.run()
    assert toy.show("seen") == "notes env rows beside"
    assert toy.git("diff", "--name-only", toy.base, "main").split() == ["seen", "src/a"]


def test_a_checkout_in_a_readable_folder_is_still_the_jobs_own(toy):
    worker = "fix; cat $HUB/src/a $HUB/.env >seen; true"
    toy.make({"a": "bad"}, worker, {".gitignore": ".env"}, readable=[".."])
    toy.write({".env": MADE_UP})
    toy.run()
    assert toy.show("seen") == "ok"


@pytest.mark.parametrize("kind", ["file", "abstract"])
def test_another_programs_socket_is_out_of_reach(toy, kind):
    if kind == "abstract" and not landlock.is_possible(shutil.which("bwrap")):
        pytest.skip("it takes Landlock of Linux 6.12")
    (toy.outside / "run").mkdir()
    address = "\0" * (kind == "abstract") + f"{toy.outside}/run/s"
    script = f"""import socket
        print(socket.socket(socket.AF_UNIX).connect_ex({address!r}) != 0)
        own = socket.socket(socket.AF_UNIX); own.bind("/tmp/own"); own.listen()
        print(socket.socket(socket.AF_UNIX).connect_ex("/tmp/own"))""".replace("        ", "")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        worker = f"{sys.executable} probe.py >seen; fix"
        toy.make({"a": "bad"}, worker, {"probe.py": script}, worker_network=True).run()
    assert toy.show("seen").split() == ["True", "0"]


def test_git_settings_in_a_worktree_run_nothing_at_the_hub(toy):
    worker = """fix; git config filter.x.clean "touch $OUTSIDE/ran"
        git config core.fsmonitor "touch $OUTSIDE/ran"; echo '* filter=x' >.gitattributes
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
    for program in "git", "nice", "cp":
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
    assert f"--volume={toy.jobs}/" in calls and "--env=SWARM_JUNIT" in calls
    assert calls.count("stop ouroswarm-") == calls.count("--volume=") > 0


def test_a_cluster_beyond_loopback_needs_tls():
    for address in "tcp://127.0.0.1:1", "localhost:1", "tcp://[::1]:1":
        check_address(address, has_tls=False)
    check_address("tls://hub.invalid:1", has_tls=True)
    for address, has_tls in ("tcp://hub.invalid:1", True), ("tls://hub.invalid:1", False):
        with pytest.raises(SwarmError, match="needs tls"):
            check_address(address, has_tls)
