"""A toy project, and the means to set a swarm on it.

The test NAME passes when src/NAME holds "ok"; otherwise the file's text is its message, or
after a `$` a command that prints one. A name's first letter is its suite.
Workers are shell scripts, for which $names are the targets.
"""

import fcntl
import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from platformdirs import user_cache_path

from ouroswarm.ledger import Ledger
from ouroswarm.process import processes_of

SOURCES = Path(__file__).parents[2] / "src"
OUROSWARM = [sys.executable, "-m", "ouroswarm"]

JUDGE = r"""
. tests/hook.sh
[ -e src/crash ] && exit 3
{
  echo '<testsuites>'
  for name in $(cat "${SWARM_TESTS:-tests/names}"); do
    read -r text <src/$name || continue
    case $text in '$'*) text=$(eval "${text#?}");; esac
    echo "<testsuite name='${name%"${name#?}"}'><testcase name='$name'>"
    case $text in
      ok*) ;;
      skip) echo '<skipped/>';;
      *) echo "<failure message='$text'/>";;
    esac
    echo '</testcase></testsuite>'
  done
  echo '</testsuites>'
} >"$SWARM_JUNIT"
"""
PRELUDE = """\
prompt=$(cat); [ "$SWARM_TESTS" ] && names=$(cat "$SWARM_TESTS")
fix() { for name in ${@:-$names}; do echo ok >src/$name; done; }
told() { case $prompt in *"$1"*) ;; *) return 1;; esac; }
again() { told '## Earlier attempts'; }
await() { until eval "$1"; do sleep 0.05; done; }
"""


def faults(count):
    """Failing tests, each in a group of its own."""
    return {f"a{n}": f"fault {'x' * (n + 1)}" for n in range(count)}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def installed(name, *commands):
    """A folder in the user's cache, in which the commands have been run once."""
    folder = user_cache_path("ouroswarm-tests", ensure_exists=True) / name
    with open(folder.parent / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            folder.mkdir(exist_ok=True)
            for command in commands:
                subprocess.run(command, cwd=folder, check=True)
            (folder / "installed").touch()
    return folder


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Toy:
    def __init__(self, folder):
        self.outside = folder / "outside"  # a sandbox can read it, but not write it
        self.root = folder / "project"
        self.state = self.root / ".git/ouroswarm"
        self.home = folder / "home"
        name = hashlib.sha256(bytes(self.root / ".git")).hexdigest()[:16]
        self.jobs = self.home / ".cache/ouroswarm" / name / "jobs"
        for each in (self.outside, self.root, self.home):
            each.mkdir()
        self.environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "PYTHONPATH": str(SOURCES),
            "MPLCONFIGDIR": str(folder.parent / "matplotlib"),
        }
        self.started = []
        self.git("init", "-q", "-b", "main")

    def make(self, tests, worker="fix", files=None, hook="", **settings):
        self.write({f"src/{name}": text + "\n" for name, text in tests.items()})
        self.write({"tests/names": "\n".join(tests), "tests/judge.sh": JUDGE})
        self.write({"tests/hook.sh": hook, **(files or {})})
        self.configure(worker, **settings)
        self.base = self.commit()
        return self

    def init(self, worker, *words):
        """The settings of `ouroswarm init`, with no edit but the worker."""
        self.run("init", *words)
        (self.outside / "worker.sh").write_text(worker)
        text = (self.root / "swarm.toml").read_text()
        self.write({"swarm.toml": text.replace("my-agent", f"sh {self.outside}/worker.sh")})
        self.base = self.commit()
        return self

    def set(self, *lines):
        with (self.root / "swarm.toml").open("a") as file:
            file.writelines(line + "\n" for line in lines)
        return self

    def configure(self, worker="fix", **settings):
        defaults = {
            "test": "sh tests/judge.sh",
            "worker": PRELUDE + worker,
            "protected": ["tests/"],
            "cpus": 4,
            "retry_seconds": 0,
            "repeats": 1,
            "worker_network": False,
            "variables": {"OUTSIDE": str(self.outside), "HUB": str(self.root)},
        }
        lines = [f"{key} = {toml(value)}\n" for key, value in (defaults | settings).items()]
        self.write({"swarm.toml": "".join(lines)})

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def git(self, *words):
        command = ["git", "-c", "user.name=user", "-c", "user.email=user@localhost", *words]
        options = {"cwd": self.root, "env": self.environment, "text": True}
        return subprocess.check_output(command, **options).strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "By the user")
        return self.git("rev-parse", "HEAD")

    def start(self, *words, command=OUROSWARM, folder=None):
        process = subprocess.Popen(
            # A shell's `&` leaves ^C ignored, and the swarm would keep it so.
            ["/usr/bin/env", "--default-signal=INT", *command, *(words or ["run"])],
            cwd=folder or self.root,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.started.append(process)
        return process

    def finish(self, process, status=0):
        output = process.communicate(timeout=180)[0]
        assert process.returncode == status and "Traceback" not in output, output
        return output

    def run(self, *words, status=0, command=OUROSWARM):
        output = self.finish(self.start(*words, command=command), status)
        assert not self.leftovers()
        return output

    def leftovers(self):
        return [*processes_of(self.jobs), *self.jobs.glob("*")]

    def ledger(self):
        return Ledger(self.state / "ledger.sqlite")

    def query(self, query, *arguments):
        if not (self.state / "ledger.sqlite").exists():
            return []
        ledger = self.ledger()
        try:
            return ledger.column(query, *arguments)
        finally:
            ledger.db.close()

    def states(self, group="%"):
        return self.query("SELECT state FROM attempts WHERE signature LIKE ? ORDER BY id", group)

    def show(self, path):
        return self.git("show", f"main:{path}")

    def touched(self, path):
        """Whether any commit that the swarm put on main changed it."""
        return bool(self.git("log", "--oneline", f"{self.base}..main", "--", path))

    def log(self, attempt=1):
        return (self.state / f"logs/{attempt}.log").read_text()

    def signal(self, name):
        (self.outside / name).touch()
