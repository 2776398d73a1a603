"""A warm command does what a direct one does, in its caller's world."""

import fcntl
import os
import pty
import random
import resource
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from ourocc.driver.system import package_directory

DIRECT = {"OUROCC_WARM": "0"}
# Each stands alone. Many change what a careless worker would keep for the next.
LINES = [
    "ourocc -Wall -O2 -g -MD -c a.c -o g.o",
    "ourocc -c b.c && ourocc a.c b.o -o p && ./p",
    "ourocc -c b.c; rm -f q.a; ourocc-ar qv q.a b.o; ourocc-ar q q.a b.o; ourocc-ranlib q.a",
    "ourocc -fPIC -c b.c -o s.o; ourocc-ld -shared s.o -o s.so -Map=s.map; ourocc a.c s.so -o d",
    "ourocc -Df=g -funsigned-char -fpack-struct -fshort-enums -Os -S b.c -o -",
    "ourocc -S b.c -o -",
    "ourocc --target=aarch64-linux-gnu -O1 -S b.c -o -",
    "ourocc -m32 -c b.c -o 32.o",
    "echo '__COUNTER__ __COUNTER__ f' | ourocc -E -",
    "echo 'int x = ;' | ourocc -c -xc - -o never.o",
    "printf '.print \"said\"\\n.warning\\nnop\\n' | ourocc-as -o n.o 2>&1",
    "ourocc -E -dM -xc /dev/null -o /dev/null; ourocc -dumpmachine; ourocc -print-prog-name=ld",
    "ourocc --no-such-option",
    "ourocc -E -P -xc /dev/fd/250 250<b.c; ourocc -E -xc /dev/fd/250",
    "ourocc a.c -o undefined",
    "ourocc -O2 --dump-ir=all -c b.c -o i.o",
    "ourocc -O2 --dump-html=b.html -c b.c -o h.o",
    "ourocc -c b.c -o missing/b.o",
    "ourocc -E b.c >/dev/full",
    "ourocc -Wall -c a.c -o w.o 2>/dev/full",
    "ourocc -E b.c >&-",
    "ourocc -E -xc <(echo piped) -P",
    "echo piped | ourocc -E -P -xc /dev/stdin",
    "ourocc -E -P -xc /dev/fd/7 7<b.c; ourocc -E -xc /dev/fd/7",
    "ourocc -E -P -xc /dev/fd/130 130<b.c",
    "ourocc -E b.c -o /dev/fd/9 9>nine",
    "ln -sf through.o link.o; ourocc -c b.c -o link.o",
    "(umask 077; ourocc -c b.c -o private.o; ourocc -c b.c -o private.o)",
    "mkdir -p sub; echo one >sub/h.h; echo '#include <h.h>' | CPATH=sub ourocc -E -",
    "echo '#include <h.h>' | ourocc -E -",
    "mkdir -p sub; cd sub; echo 'here __FILE__' >b.c; ourocc -E b.c",
    "echo __DATE__ | SOURCE_DATE_EPOCH=86400 ourocc -E -P -",
    "echo 'int main(void) { return 7; }' | ourocc -run -",
    "ourocc -Wall a.c b.c -o both",
    "ourocc --coverage -c b.c -o counted.o && ourocc-gcov -b counted.o",
    "ourocc -E b.c -o $'odd \\xff name'",
]


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.lstat().st_mode, path.read_bytes()) for path in files}


def restore(folder, names):
    for path in set(folder.iterdir()) - names:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_results_are_those_of_direct_runs_in_any_order(pool):
    sources = set(pool.folder.iterdir())
    expected = {line: pool.run(line, DIRECT) for line in LINES}
    files = contents(pool.folder)
    for seed in range(2):
        restore(pool.folder, sources)
        for line in random.Random(seed).sample(LINES, len(LINES)):
            pool.warm()
            assert pool.run(line) == expected[line], line
        assert contents(pool.folder) == files


def test_foreign_code_neither_runs_in_a_worker_nor_leaves_one(pool, tmp_path):
    (pool.folder / "check.py").write_text("import ourocc\nidle = ourocc.function_pass(id)\n")
    stored = tmp_path / "ourocc/sysroots/x86_64-linux-gnu.2.17"
    stored.mkdir(parents=True)
    listing = f"XDG_DATA_HOME={tmp_path} ourocc-sysroot list"
    pool.output(f"{listing}; ourocc -fplugin=check.py -c a.c")
    assert not pool.workers()
    pool.warm()
    assert pool.output(listing) == stored.name + "\n"


def test_ordinary_commands_keep_one_worker(pool):
    worker = pool.warm()
    for line in LINES[:16]:
        pool.run(line)
        assert pool.server() == worker, line
    assert pool.workers() == [worker]


def test_results_survive_workers_that_are_killed_at_random(pool):
    line = """rm -f q.a; for n in 1 2 3 4 5 6 7 8 9 10 11 12; do
        echo "int f$n(void) { int idle; return $n; }" | ourocc -Wall -xc - -c -o $n.o -MD
        ourocc-ar qv q.a $n.o; ourocc -E b.c; done"""
    expected, files = pool.run(line, DIRECT), contents(pool.folder)
    done, kills, chance = threading.Event(), [], random.Random(0)

    def kill():
        while not done.wait(chance.expovariate(1 / 0.05)):
            kills.append(pool.kill_workers())

    killer = threading.Thread(target=kill)
    killer.start()
    try:
        while sum(kills) < 20:
            assert pool.run(line) == expected
            assert contents(pool.folder) == files
    finally:
        done.set()
        killer.join()


def test_input_is_kept_for_a_direct_run_if_the_worker_dies(pool):
    worker = pool.warm()
    caller = pool.start("exec ourocc -E -P -", stdin=subprocess.PIPE)
    caller.stdin.write("word " * 100_000)  # more than a pipe holds, so the job has begun
    caller.stdin.flush()
    os.kill(worker, 9)
    assert caller.communicate("last")[0].split() == ["word"] * 100_000 + ["last"]


def test_a_library_that_changes_behind_its_size_and_time_is_noticed(pool):
    build = "echo 'int {}(void) {{ return 0; }}' | ourocc -shared -xc - -o {}.so"
    pool.output(f"{build.format('f', 'one')}; {build.format('g', 'two')}; ourocc -c a.c")
    worker = pool.warm()
    pool.output("ourocc a.o one.so; touch -r one.so two.so; cp -p two.so one.so")
    assert "undefined" in pool.run("ourocc a.o one.so")[2]
    assert pool.server() == worker


def test_colour_follows_the_caller_s_terminal(pool):
    pool.warm()
    screen, terminal = pty.openpty()
    pool.run("ourocc -Wall -c a.c", {"TERM": "xterm", "NO_COLOR": ""}, stderr=terminal)
    assert b"\x1b[" in os.read(screen, 1000)
    assert "\x1b[" not in pool.run("ourocc -Wall -c a.c", {"TERM": "xterm"})[2]
    os.close(screen), os.close(terminal)


def test_a_caller_may_have_descriptors_of_any_number(pool):
    with open(os.devnull) as file:
        high = fcntl.fcntl(file, fcntl.F_DUPFD, 300)
    assert pool.warm(pass_fds=[high]) == pool.warm()
    os.close(high)


def test_a_worker_has_its_caller_s_priority_and_limits(pool):
    plain = pool.warm()
    kind = pool.warm("nice -n 1")
    assert os.getpriority(os.PRIO_PROCESS, kind) == min(19, os.nice(0) + 1) and kind != plain
    assert resource.prlimit(pool.warm("prlimit --nofile=200"), resource.RLIMIT_NOFILE)[0] == 200


@pytest.mark.parametrize(
    "before",
    [
        "env OUROCC_WARM=0",
        "env LD_PRELOAD=libm.so.6",
        "prlimit --cpu=1000",
        "prlimit --as=8000000000",
        "prlimit --nofile=64",
        "strace -f -o /dev/null",
    ],
)
def test_some_callers_always_run_directly(pool, before):
    if not shutil.which(before.split()[0]):
        pytest.skip("it is not installed")
    worker = pool.warm()
    assert [pool.server(before) for _ in range(3)] == [None] * 3
    assert set(pool.workers()) <= {worker}


def test_the_time_report_counts_only_its_own_job(pool):
    def total(line):
        return float(pool.run(line + " -ftime-report")[2].split()[-3])

    (pool.folder / "long.c").write_text("".join(f"int v{n};" for n in range(20_000)))
    pool.warm()
    assert total("ourocc -fsyntax-only long.c") > total("ourocc -fsyntax-only b.c")


@pytest.mark.parametrize("machine", ["x86_64", "i686", "aarch64", "riscv64"])
def test_the_launcher_s_numbers_are_the_kernel_s(ourocc, tmp_path, machine):
    if not Path(f"/usr/{machine}-linux-gnu/include").exists() and machine != os.uname().machine:
        pytest.skip("it needs the target's headers")
    options = f"--target={machine}-linux-gnu -Os -static -nostdlib -ffreestanding -fno-pie".split()
    ourocc(*options, package_directory("launch.c"))
    header = package_directory("server/kernel.h")
    names = {word[4:] for word in Path(header).read_text().split() if word.startswith("SYS_")}
    checks = [f'_Static_assert(SYS_{name} == __NR_{name}, "{name}");' for name in sorted(names)]
    text = f'#include "{header}"\n#include <asm/unistd.h>\n' + "\n".join(checks)
    assert len(checks) > 20
    ourocc(options[0], "-fsyntax-only", "-w", "-", input=text)
