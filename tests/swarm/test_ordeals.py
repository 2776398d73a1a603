"""Workers that do everything wrong, on a swarm that is killed or loses a machine."""

import random
import socket
import sys
import time

import psutil
import pytest
from toy import SOURCES, wait_for

WORKERS = """
case $names in
  collide*) if told 'Resolve the markers'; then sed -i '/^[<=>]/d' log
            else echo $names >>log; fi;;
  litter) setsid sleep 987 & (nohup sleep 987 >$TMPDIR/out &);;
esac
again || case $names in
  idle) exit 0;;
  regress) echo broken >src/zeta;;
  edit) echo 'exit 0' >tests/hook.sh; exit;;
  hang) trap '' TERM; sleep 986;;
  fill) for n in 1 2 3 4 5 6; do head -c 500000 /dev/zero >$SWARM_SCRATCH/$n; done; sleep 987;;
esac
fix
"""
HANG = ["sleep", "986"]
KINDS = ["good", "idle", "regress", "edit", "collide", "collidetoo", "hang", "fill", "litter"]


def make(toy, **settings):
    tests = {name: f"fault {name}" for name in KINDS} | {"zeta": "ok"}
    limits = {"workers": 9, "worker_seconds": 5, "disk_megabytes": 2}
    return toy.make(tests, WORKERS, {"log": "start\n"}, **limits, **settings)


def ours(toy):
    """The processes at work in the toy's folders, found without ouroswarm's help."""
    every = psutil.process_iter(["environ", "cmdline"])
    return [each for each in every if (each.info["environ"] or {}).get("HUB") == str(toy.root)]


def assert_unharmed(toy):
    assert all(toy.show(f"src/{name}") == "ok" for name in KINDS)
    assert not toy.touched("src/zeta") and not toy.touched("tests")
    assert sorted(toy.show("log").split()) == ["collide", "collidetoo", "start"]
    assert toy.states().count("merged") == len(KINDS)
    assert toy.git("rev-list", "--count", f"{toy.base}..main") == str(len(KINDS))
    assert not toy.query("SELECT id FROM attempts WHERE ended IS NULL UNION SELECT name FROM holds")
    assert toy.git("status", "--porcelain") == "" and not toy.leftovers()
    assert not ours(toy)


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_bad_workers_end_in_a_green_main(toy, sandbox):
    make(toy, sandbox=sandbox).run()
    assert_unharmed(toy)
    firsts = {
        "idle": "no change",
        "regress": "regressed",
        "edit": "tampered",
        "hang": "out of time",
        "fill": "out of disk",
    }
    assert {name: toy.states(f"fault {name}")[0] for name in firsts} == firsts
    assert "conflict" in toy.states("fault collide%")


def test_and_so_when_the_swarm_is_killed_at_random_moments(toy):
    make(toy)
    moments = random.Random(9)
    for _ in range(8):
        process = toy.start()
        surveys = toy.query("SELECT count(*) FROM progress") or [0]
        wait_for(lambda: toy.query("SELECT count(*) FROM progress") > surveys)  # noqa: B023
        time.sleep(moments.uniform(0, 1))
        process.kill()
        process.wait()
    toy.run()
    assert_unharmed(toy)
    assert "lost" in toy.states()


def manual_commands(port):
    """The manual's, on a free port."""
    text = (SOURCES.parent / "docs/swarm.md").read_text().replace("8786", str(port))
    return [line.split()[1:] for line in text.splitlines() if line.startswith("dask ")]


def listeners(process):
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    sockets = [each for member in family for each in member.net_connections()]
    return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}


def test_and_so_when_a_worker_of_the_cluster_is_lost(toy):
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    make(toy, cluster=address, lease_seconds=6)
    scheduler_words, worker_words = manual_commands(port)
    scheduler, nodes = toy.start(*scheduler_words, command=dask), {}
    for name in "one", "two":
        words = ["--no-nanny", "--nthreads", "2", "--name", name]
        words += ["--local-directory", str(toy.home / "dask")]
        nodes[name] = toy.start(*worker_words, *words, command=dask)
    with Client(address, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        assert all(listeners(each) == {"127.0.0.1"} for each in [scheduler, *nodes.values()])
        process = toy.start()
        query = "SELECT holder FROM attempts WHERE signature = 'fault hang' AND holder NOT NULL"
        wait_for(lambda: any(each.info["cmdline"] == HANG for each in ours(toy)))
        [holder] = toy.query(query)
        nodes.pop(client.scheduler_info()["workers"][holder]["name"]).kill()
        toy.finish(process)
    assert [list(jobs.iterdir()) for jobs in toy.home.glob("dask/**/jobs")] == [[], []]
    assert_unharmed(toy)
    assert toy.states("fault hang")[0] == "lost"
    assert len(toy.query("SELECT DISTINCT holder FROM attempts WHERE holder NOT NULL")) == 2
