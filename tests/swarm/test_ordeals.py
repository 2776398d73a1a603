"""Workers that do everything wrong, on a swarm that is killed or loses a machine."""

import random
import sys
import time

import psutil
import pytest
from toy import wait_for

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
    every = psutil.process_iter(["cwd", "cmdline"])
    return [each for each in every if (each.info["cwd"] or "").startswith(f"{toy.root.parent}/")]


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


def test_and_so_when_a_worker_of_the_cluster_is_lost(toy):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 0}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        address, nodes = cluster.scheduler_address, {}
        make(toy, cluster=address, lease_seconds=6)
        for name in "one", "two":
            words = ["worker", address, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
            words += ["--dashboard-address", "127.0.0.1:0", "--nthreads", "2", "--name", name]
            words += ["--local-directory", str(toy.outside)]
            nodes[name] = toy.start(*words, command=[sys.executable, "-m", "dask"])
        client.wait_for_workers(2, timeout=120)
        process = toy.start()
        query = "SELECT holder FROM attempts WHERE signature = 'fault hang' AND holder NOT NULL"
        wait_for(lambda: any(each.info["cmdline"] == HANG for each in ours(toy)))
        [holder] = toy.query(query)
        nodes.pop(client.scheduler_info()["workers"][holder]["name"]).kill()
        toy.finish(process)
        [survivor] = nodes.values()
        assert [list(jobs.iterdir()) for jobs in toy.outside.glob("**/jobs")] == [[], []]
        survivor.terminate()
        survivor.wait()
    assert_unharmed(toy)
    assert toy.states("fault hang")[0] == "lost"
    assert len(toy.query("SELECT DISTINCT holder FROM attempts WHERE holder NOT NULL")) == 2
