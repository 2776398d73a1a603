"""Running one test, and judging it against GCC.

A test that checks itself is put to GCC only if it fails, to learn whether it is fit to count.
GCC's behaviour is cached, so it builds no test twice.
"""

import hashlib
import json
import re
import shlex
import shutil
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from pathlib import Path

from ourolab.process import Outcome, run, run_or_stop
from ourolab.sources import cache_folder, csmith_program
from ourolab.suites.model import Goal, Target, Test
from ourolab.suites.warnings import Tally, compare, warnings_in

_STOP_OPTIONS = {Goal.PREPROCESS: "-E", Goal.COMPILE: "-S", Goal.ASSEMBLE: "-c"}
_ERROR_PLACE = re.compile(r"^([^:\n]+):(\d+):(?:\d+:)? (?:fatal )?error: ", re.MULTILINE)
_SEARCH = """import re, sys
text = open("printed", errors="replace", newline="").read()
sys.exit(not re.search(sys.argv[1], text, re.DOTALL))"""
_TOKEN = re.compile(rb'"(?:\\.|[^"\\\n])*"|\w+|\S')


class Status(Enum):
    PASS = "passed"
    FAIL = "failed"
    SKIP = "skipped"


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Status
    reason: str = ""
    log: str = ""
    seconds: float = 0.0
    tally: Tally | None = None


@dataclass
class Behaviour:
    """What one compiler made of a test."""

    failure: str = ""  # empty if it reached the test's goal
    crashed: bool = False
    error_places: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    output_digest: str = ""
    log: str = ""


class Judge:
    def __init__(self, compiler: list[str], oracle: list[str], target: Target, timeout: float):
        self.compiler = compiler
        self.oracle = oracle
        self.target = target
        self.timeout = timeout
        self.oracle_version = run_or_stop([*oracle, "--version"], Path.cwd()).stdout.decode()

    def judge(self, test: Test) -> Verdict:
        if test.skip:
            return Verdict(test.name, Status.SKIP, test.skip)
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="ourolab-", ignore_cleanup_errors=True) as name:
            if test.compares_warnings:
                verdict = self._judge_warnings(test, Path(name))
            else:
                verdict = Verdict(test.name, *self._judge(test, Path(name)))
        return replace(verdict, seconds=time.monotonic() - start)

    def _judge_warnings(self, test: Test, folder: Path) -> Verdict:
        expected = self._expected(test, folder)
        if expected.failure and not expected.error_places:
            return Verdict(test.name, Status.SKIP, "GCC fails it")
        ours = self._observe(self.compiler, test, folder, self.timeout)
        tally, differences = compare(test.sources[0], ours.warnings, expected.warnings)
        if not differences and not ours.crashed:
            return Verdict(test.name, Status.PASS, tally=tally)
        reason = ours.failure if ours.crashed else differences[0]
        log = "\n".join([*differences, ours.log])
        return Verdict(test.name, Status.FAIL, reason, log, tally=tally)

    def _judge(self, test: Test, folder: Path) -> tuple[Status, str, str]:
        if test.csmith_seed is not None:
            shutil.copy(csmith_program(test.csmith_seed), folder / test.sources[0])
        if test.only_levels and not set(test.only_levels) & set(test.flags):
            return Status.SKIP, "for another level", ""
        if not test.is_rejected and not test.compares_output:
            ours = self._observe(self.compiler, test, folder, self.timeout)
            if not ours.failure:
                return Status.PASS, "", ""
            if self._expected(test, folder).failure:
                return Status.SKIP, "GCC fails it", ""
            return Status.FAIL, ours.failure, ours.log
        expected = self._expected(test, folder)
        if test.is_rejected and not expected.error_places:
            return Status.SKIP, "GCC finds no error in it", ""
        if not test.is_rejected and expected.failure:
            return Status.SKIP, "GCC fails it", ""
        ours = self._observe(self.compiler, test, folder, self.timeout)
        reason = _difference(test, ours, expected)
        return (Status.FAIL, reason, ours.log) if reason else (Status.PASS, "", "")

    def _expected(self, test: Test, folder: Path) -> Behaviour:
        if test.csmith_seed is not None:  # it is well defined, so one answer serves every level
            test = replace(test, flags=[flag for flag in test.flags if not flag.startswith("-O")])
        facts = [self.oracle, self.oracle_version, self.timeout, test.goal.value, test.flags]
        key = hashlib.sha256(json.dumps(facts).encode())
        for source in test.sources:
            if (folder / source).exists():
                key.update(bytes(source) + (folder / source).read_bytes())
        # The user's own tests may include headers that change, and so may not be cached.
        is_fixed = all(
            not s.is_absolute() or s.is_relative_to(cache_folder()) for s in test.sources
        )
        entry = cache_folder() / "oracle" / key.hexdigest()
        if entry.exists():
            return Behaviour(**json.loads(entry.read_text()))
        # Some of csmith's programs never end. A short limit leaves room for slower code.
        limit = self.timeout / (1 if test.csmith_seed is None else 10)
        behaviour = self._observe(self.oracle, test, folder, limit)
        behaviour.log = ""
        if is_fixed:
            entry.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=entry.parent, delete=False) as file:
                json.dump({name: value for name, value in asdict(behaviour).items() if value}, file)
            Path(file.name).replace(entry)
        return behaviour

    def _observe(self, compiler: list[str], test: Test, folder: Path, limit: float) -> Behaviour:
        output = folder / "output"
        output.unlink(missing_ok=True)
        command = [*compiler, *test.flags, *map(str, test.sources), "-o", output.name]
        command.append(_STOP_OPTIONS.get(test.goal, "-lm"))
        if "/atomic/" in test.name and test.goal is Goal.RUN:
            command.append("-latomic")
        built = run(command, folder, self.timeout * 6, {"SOURCE_DATE_EPOCH": "0"})
        behaviour = Behaviour(log=f"{shlex.join(command)}\n{built.stderr[:4000]}")
        if test.compares_warnings:
            behaviour.warnings = warnings_in(built.stderr)
        if not built.ok:
            behaviour.failure = built.complaint()
            behaviour.crashed = built.status != 1 or "Traceback" in built.stderr
            places = _ERROR_PLACE.findall(built.stderr)
            behaviour.error_places = [f"{Path(path).name}:{line}" for path, line in places]
        elif not output.exists():
            behaviour.failure = "" if "-fsyntax-only" in test.flags else "no output file"
        elif test.goal is Goal.PREPROCESS:
            behaviour.output_digest = _digest(b" ".join(_TOKEN.findall(output.read_bytes())))
        elif test.goal is Goal.RUN and not test.is_rejected:
            ran = run([*self.target.emulator(), "./output"], folder, limit, test.environment)
            behaviour.failure = "" if ran.ok else f"the program failed: {ran.ending()}"
            if test.fails:
                behaviour.failure = "the program did not fail" if ran.ok else ""
            if not behaviour.failure and not _prints(ran, test.output_pattern, folder, limit):
                behaviour.failure = "the output is not as expected"
            behaviour.output_digest = _digest(ran.stdout)
            behaviour.log += ran.stdout[-2000:].decode(errors="replace") + ran.stderr[-2000:]
        return behaviour


def _prints(ran: Outcome, pattern: str, folder: Path, limit: float) -> bool:
    """A pattern of many lines can take hours to fail, so the search is a process with a limit."""
    if not pattern:
        return True
    (folder / "printed").write_bytes(ran.stdout + ran.stderr.encode())
    return run([sys.executable, "-ISc", _SEARCH, pattern], folder, limit).ok


def _digest(output: bytes) -> str:
    return hashlib.sha256(output).hexdigest()


def _difference(test: Test, ours: Behaviour, expected: Behaviour) -> str:
    if not test.is_rejected:
        is_same = ours.output_digest == expected.output_digest
        return ours.failure or ("" if is_same else "the output is not GCC's")
    if not ours.failure:
        return f"accepted, but GCC says: {expected.failure}"
    if ours.crashed or not ours.error_places:
        return ours.failure
    if ours.error_places[0] not in expected.error_places:
        return f"first error on a line where GCC has none: {ours.failure}"
    return ""
