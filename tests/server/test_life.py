"""What a worker holds, how long it stays, and what happens when either side fails."""

import fcntl
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from ourocc.server import worker as life


def held(worker):
    return [os.readlink(path) for path in Path(f"/proc/{worker}/fd").iterdir()]


def resident_bytes(worker):
    return int(Path(f"/proc/{worker}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def begin_slow_job(pool):
    """It waits for its input."""
    caller = pool.start("exec ourocc -c -xc - -o slow.o", stdin=subprocess.PIPE)
    caller.stdin.write(" " * 200_000)  # more than a pipe holds, so the job has begun
    caller.stdin.flush()
    return caller


def test_a_worker_holds_nothing_of_its_callers(pool):
    for _ in range(3):  # the first starts the worker, and the others call it
        pool.output("ourocc -c b.c 8>lock 9< <(:) 250<b.c && flock lock ourocc -c b.c")
        with open(pool.folder / "lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    worker = pool.warm()
    pool.await_that(lambda: len(os.listdir(f"/proc/{worker}/fd")) == 1)
    assert held(worker)[0].startswith("socket:")
    assert os.readlink(f"/proc/{worker}/cwd") == "/"


def test_a_worker_leaves_by_itself(pool):
    assert life.WAIT_SECONDS < 10
    pool.warm()
    pool.await_that(lambda: not pool.processes())


def test_the_pool_grows_to_the_demand_and_prefers_its_first_worker(pool):
    first = pool.warm()
    caller = begin_slow_job(pool)
    second = pool.warm()
    assert caller.communicate("int x;") == ("", "") and caller.returncode == 0
    assert second != first and pool.server() == first


def test_a_job_s_memory_is_used_again(pool):
    lines = [f"struct s{n} {{ struct s{n} *next; }} v{n}; int f{n}(int);" for n in range(2000)]
    (pool.folder / "big.c").write_text("\n".join(lines))
    worker = pool.warm()
    sizes = [resident_bytes(worker)]
    for count in (2, 8):
        pool.output("ourocc -c big.c;" * count)
        sizes.append(resident_bytes(worker))
    assert pool.server() == worker and sizes[2] - sizes[1] < sizes[1] - sizes[0]


def test_a_worker_that_has_grown_retires(monkeypatch):
    assert life.MOST_KEPT_BYTES < 500 << 20
    monkeypatch.setattr(life, "resident_bytes", lambda: life.MOST_KEPT_BYTES + 1)
    assert not life._make_room()
    monkeypatch.setattr(life, "resident_bytes", lambda: 1 << 20)
    assert life._make_room()


def test_a_new_installation_meets_no_old_worker(pool, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("ourocc", "ourocc-script"):
        shutil.copy2(pool.commands / name, folder)
    pool.environment["PATH"] = f"{folder}:{os.environ['PATH']}"
    old = pool.warm()
    time.sleep(0.05)  # for the file system's clock
    shutil.copy2(pool.commands / "ourocc-script", folder)
    assert pool.warm() != old


def test_interpreted_sources_leave_no_worker(pool, tmp_path):
    root = Path(__file__).parents[2]
    shutil.copy(pool.commands / "ourocc", tmp_path)
    first = (pool.commands / "ourocc-script").read_text().partition("\n")[0]
    prologue = f"{first}\nimport sys; sys.path.insert(0, {str(root / 'src')!r})\n"
    (tmp_path / "ourocc-script").write_text(prologue + (root / "bin/ourocc").read_text())
    assert "interpreted" in pool.output("./ourocc --version")
    assert not pool.processes()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_caller_s_job_stops_and_leaves_nothing(pool, ending):
    doubling = "".join(f"#define m{n + 1} m{n} m{n}\n" for n in range(14))
    (pool.folder / "slow.c").write_text(f"#define m0\n{doubling}" + "m14\n" * 100_000)
    before = set(pool.folder.iterdir())
    worker = pool.warm()
    caller = pool.start("exec env --default-signal ourocc -MD -c slow.c")
    pool.await_that(lambda: os.readlink(f"/proc/{worker}/cwd") != "/")
    caller.send_signal(ending)
    assert caller.communicate(timeout=60) == ("", "") and caller.returncode == -ending
    pool.await_that(lambda: not pool.processes())
    assert set(pool.folder.iterdir()) == before


def test_a_crash_spoils_no_other_job(pool):
    first = pool.warm()
    caller = begin_slow_job(pool)
    os.kill(pool.warm(), signal.SIGSEGV)
    pool.output("ourocc -c b.c")
    assert caller.communicate("int x;") == ("", "") and pool.server() == first


def test_a_worker_that_does_not_answer_is_passed_over(pool):
    stopped = pool.warm()
    os.kill(stopped, signal.SIGSTOP)
    assert pool.server() != stopped
