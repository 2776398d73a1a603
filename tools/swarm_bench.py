"""Measures ouroswarm's own cost on a made-up project of 40,000 tests, in about 1,500 attempts.

The judge and the worker are a line or two of awk and sed, so nearly all the time is ours.
Each fault fails five tests. A third of first tries fix nothing, and a tenth of the fixes mend
a second fault too, whose results in the ledger are then stale.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

TESTS, SUITES, FILES, WINDOWS = 40_000, 20, 50, 5

JUDGE = f"""
BEGIN {{ listing = ENVIRON["SWARM_TESTS"] }}
$2 == "broken" {{ broken[$1] = $3 }}
function report(n,  suite) {{
    suite = "s" n % {SUITES}
    if (!(suite in cases)) cases[suite] = 0
    text = "<testcase name='t" n "'>"
    if (int(n / 5) in broken) text = text "<failure message='t" n ": " broken[int(n / 5)] "'/>"
    line[suite, cases[suite]++] = text "</testcase>"
}}
END {{
    if (listing) while ((getline name < listing) > 0) report(substr(name, 2))
    else for (n = 0; n < {TESTS}; n++) report(n)
    print "<testsuites>"
    for (suite in cases) {{
        print "<testsuite name='" suite "'>"
        for (n = 0; n < cases[suite]; n++) print line[suite, n]
        print "</testsuite>"
    }}
    print "</testsuites>"
}}
"""
WORKER = f"""
read test <$SWARM_TESTS; n=$((${{test#t}} / 5))
mend() {{ sed -i "s/^$1 broken.*/$1 mended/" src/$(($1 % {FILES})); }}
grep -q "^$n broken" src/$((n % {FILES})) || echo 1 >$SWARM_COST
if [ $((n % 3)) = 0 ] && ! grep -q 'Earlier attempts'; then echo $n >guess; exit 0; fi
mend $n
if [ $((n % 10)) = 0 ]; then mend $((n + 5)); fi
"""


def make(root, faults):
    for folder in "src", "tests":
        (root / folder).mkdir()
    letters = str.maketrans("0123456789", "abcdefghij")
    for file in range(FILES):
        lines = [f"{n} broken {f'{n:05}'.translate(letters)}\n-\n" for n in range(faults)]
        (root / "src" / str(file)).write_text("".join(lines[file::FILES]))
    (root / "tests/judge.awk").write_text(JUDGE)
    # With cheap_seconds = 0 the gate samples, as it would if these tests were real.
    (root / "swarm.toml").write_text(
        f'test = "awk -f tests/judge.awk src/* >$SWARM_JUNIT"\nworker = {json.dumps(WORKER)}\n'
        'protected = ["tests/"]\ncheap_seconds = 0\n'
    )
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost"]
    for words in ["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"]:
        subprocess.run([*git, *words], cwd=root, check=True)


def follow(root, ledger):
    """Runs the swarm. Returns attempts, wall seconds and CPU seconds, as they went."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1] / "src")}
    command = [sys.executable, "-m", "ouroswarm", "run"]
    with (root / ".git/output").open("w") as log:
        process = psutil.Popen(command, cwd=root, env=environment, stderr=log)
    start, samples = time.monotonic(), [(0, 0.0, 0.0)]
    while process.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.25)
        with suppress(sqlite3.OperationalError):
            with closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as db:
                [count] = db.execute("SELECT coalesce(max(id), 0) FROM attempts").fetchone()
            samples.append((count, time.monotonic() - start, sum(process.cpu_times()[:4])))
    if process.wait():
        sys.exit((root / ".git/output").read_text()[-2000:])
    return samples


def needless(db):
    """Attempts that began after a merge had mended their fault, or found it mended."""
    mended_at, count = {}, 0
    for targets, state, started, ended, dollars in db.execute(
        "SELECT targets, state, started, ended, dollars FROM attempts ORDER BY started"
    ):
        fault = int(json.loads(targets)[0][1:]) // 5
        count += dollars > 0 or mended_at.get(fault, started) < started
        if state == "merged":
            for each in [fault, fault + 5] if fault % 10 == 0 else [fault]:
                mended_at.setdefault(each, ended)
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1250)
    faults = parser.parse_args().faults
    with tempfile.TemporaryDirectory(prefix="ouroswarm-bench-") as folder:
        root = Path(folder)
        make(root, faults)
        ledger = root / ".git/ouroswarm/ledger.sqlite"
        samples = follow(root, ledger)
        total = samples[-1][0]
        bounds = [total * n // WINDOWS for n in range(WINDOWS)]
        marks = [next(each for each in samples if each[0] >= bound) for bound in bounds]
        marks.append(samples[-1])
        print("Attempts      Wall s each  CPU s each")
        for first, last in [*zip(marks, marks[1:], strict=False), (marks[0], marks[-1])]:
            wall, cpu = ((last[n] - first[n]) / max(1, last[0] - first[0]) for n in (1, 2))
            print(f"{first[0]:4} to {last[0]:4}  {wall:11.3f}  {cpu:10.3f}")
        with closing(sqlite3.connect(ledger)) as db:
            print(dict(db.execute("SELECT state, count(*) FROM attempts GROUP BY state")))
            print(f"Workers sent after a passing test: {needless(db)}")


if __name__ == "__main__":
    main()
