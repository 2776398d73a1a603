"""Judging our build of a project against GCC's, whose results are cached."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ourolab.process import run_or_stop
from ourolab.projects.attempt import STEPS, Attempt, Conditions, attempt
from ourolab.projects.recipes import FAILED, HERE, PASSED, Recipe
from ourolab.projects.witness import Witness
from ourolab.sources import cache_folder
from ourolab.suites.judge import Status, Verdict


@dataclass(frozen=True)
class ProjectJudge:
    compiler: list[str]
    oracle: list[str]
    conditions: Conditions
    asks_oracle: str  # "always", "never", or "needed": when a test fails or only prints
    keep: Path | None
    only_warnings: bool = False  # build it, and judge its warnings in place of its tests

    def judge(self, recipe: Recipe) -> tuple[list[Verdict], str]:
        """The verdicts, and a line on the time taken."""
        if not (recipe.crosses or self.conditions.target.is_native):
            return [Verdict(recipe.name, Status.SKIP, "it cannot be cross-built")], ""
        if self.only_warnings:
            return self._judge_warnings(recipe)
        ours = self._attempt(recipe, is_oracle=False)
        is_needed = any(result != PASSED for result in ours.results.values())
        is_asked = self.asks_oracle == "always" or (self.asks_oracle == "needed" and is_needed)
        expected = self._expected(recipe, is_asked)
        return verdicts(recipe.name, ours, expected), _times(recipe.name, ours, expected)

    def _judge_warnings(self, recipe: Recipe) -> tuple[list[Verdict], str]:
        with self._folder(recipe.name, is_resumed=False) as folder:
            witness = Witness(folder / "warned")
            stand_in, hides_others = witness.stand_in(self.compiler), _is_ours(self.compiler)
            built = attempt(
                recipe, self.compiler, self.conditions, folder, hides_others, STEPS[:2], stand_in
            )
            listed = witness.verdicts(recipe.name, self.oracle)
        if FAILED in built.results.values():
            listed += verdicts(recipe.name, built, None)
        else:
            listed.append(Verdict(f"{recipe.name}/build", Status.PASS))
        return listed, _times(recipe.name, built, None)

    @contextmanager
    def _folder(self, name: str, is_resumed: bool) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="ourolab-", ignore_cleanup_errors=True) as scratch:
            folder = (self.keep or Path(scratch)).resolve() / name
            if folder.exists() and not is_resumed:
                shutil.rmtree(folder)
            yield folder

    def _attempt(self, recipe: Recipe, is_oracle: bool) -> Attempt:
        # GCC's times go into the cache, so its build is never resumed.
        with self._folder(recipe.name + "-gcc" * is_oracle, is_resumed=not is_oracle) as folder:
            compiler = self.oracle if is_oracle else self.compiler
            return attempt(recipe, compiler, self.conditions, folder, _is_ours(compiler))

    def _expected(self, recipe: Recipe, is_asked: bool) -> Attempt | None:
        version = run_or_stop([*self.oracle, "--version"], Path.cwd()).stdout.decode()
        facts = [self.oracle, version, asdict(recipe), self.conditions.share, self.conditions.seed]
        helpers = sorted([*HERE.glob("*.*"), *HERE.parent.glob("bench/mix.*")])
        facts += [path.read_text() for path in helpers if path.suffix not in (".py", ".toml")]
        entry = cache_folder() / "oracle" / hashlib.sha256(json.dumps(facts).encode()).hexdigest()
        if entry.exists():
            return Attempt(**json.loads(entry.read_text()))
        if not is_asked:
            return None
        expected = self._attempt(recipe, is_oracle=True)
        if "test" in expected.results:  # a failed build may only lack a package
            entry.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=entry.parent, delete=False) as file:
                json.dump(asdict(expected), file)
            Path(file.name).replace(entry)
        return expected


def _is_ours(compiler: list[str]) -> bool:
    return "ourocc" in Path(compiler[0]).name


def verdicts(project: str, ours: Attempt, expected: Attempt | None) -> list[Verdict]:
    """A step is listed only if it fails. One that GCC cannot finish leaves nothing to judge."""
    theirs = {} if expected is None else expected.results
    listed = []
    for name in ours.results | (theirs if "test" in ours.results else {}):
        result = ours.results.get(name)
        if name in STEPS and result == PASSED:
            continue
        if result == PASSED or (result == theirs.get(name) and result != FAILED):
            status, reason = Status.PASS, ""
        elif theirs.get(name) == FAILED and name not in STEPS[:2]:
            status, reason = Status.SKIP, "GCC fails it"
        elif result is None:
            status, reason = Status.FAIL, "it was not run"
        elif result == FAILED:
            also = ", with GCC too" if theirs.get(name) == FAILED else ""
            status, reason = Status.FAIL, "it failed" + also
        elif expected is None:
            status, reason = Status.SKIP, "GCC was not asked"
        else:
            status, reason = Status.FAIL, "the output is not GCC's"
        log = ours.complaint if name in STEPS else ""
        listed.append(Verdict(f"{project}/{name}", status, reason, log))
    return listed or [Verdict(f"{project}/test", Status.FAIL, "no test was run")]


def _times(project: str, ours: Attempt, expected: Attempt | None) -> str:
    parts = []
    for step, seconds in ours.seconds.items():
        reference = expected.seconds.get(step, 0) if expected else 0
        ratio = f" ({seconds / reference:.2f} of GCC's)" if reference >= 0.1 else ""
        parts.append(f"{step} {seconds:.1f} s{ratio}")
    return f"{project:<11}CPU: {', '.join(parts)}"
