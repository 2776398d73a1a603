"""One project, built and tested with one compiler."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ourolab.process import run_counted, run_or_stop
from ourolab.projects.recipes import FAILED, HERE, PASSED, Recipe
from ourolab.projects.sandbox import sandbox
from ourolab.sources import cache_folder, debian_source
from ourolab.suites.model import Target

STEPS = ["configure", "build", "test"]
_STEP_SECONDS = 4 * 3600


@dataclass(frozen=True)
class Conditions:
    """What the two builds of a project have in common."""

    target: Target
    jobs: int
    share: float  # the percentage of a long list of tests to run
    seed: int


@dataclass
class Attempt:
    results: dict[str, str] = field(default_factory=dict)  # by test; a step counts as one
    seconds: dict[str, float] = field(default_factory=dict)  # CPU time, by step begun afresh
    wall_seconds: dict[str, float] = field(default_factory=dict)
    complaint: str = ""  # the end of the output of a step that failed


def attempt(
    recipe: Recipe,
    compiler: list[str],
    conditions: Conditions,
    folder: Path,
    hides_others: bool,
    steps: Sequence[str] = STEPS,
    stand_in: list[str] | None = None,
) -> Attempt:
    """Work in `folder`, which gets each step's log. A build that is already there is resumed.

    The build is given `stand_in`, if there is one, to run in place of the compiler.
    """
    tree = folder / "tree"
    is_fresh = not tree.exists()
    if is_fresh:
        (folder / "home").mkdir(parents=True, exist_ok=True)
        run_or_stop(["cp", "-a", recipe.tree(), tree], folder)
        for name in [] if conditions.target.is_native else recipe.cross_sources.split():
            run_or_stop(["cp", "-a", debian_source(name), name], folder)
    visible = [HERE, cache_folder(), Path(sys.prefix)]
    # A job in the background inherits an ignored SIGINT, which fails tests of signals.
    shell = ["env", "--default-signal", "-C", str(tree), "bash", "-c"]
    box = sandbox(folder, compiler[0], visible, hides_others)
    environment = _environment(compiler, conditions, folder)
    environment["CC"] = shlex.join(stand_in or compiler)
    outcome = Attempt()
    for step in steps:
        mark = folder / "configured"
        if step == "configure" and mark.exists():
            outcome.results[step] = PASSED
            continue
        log = folder / f"{step}.log"
        lines = [f"exec >{shlex.quote(str(log))} 2>&1", '. "$LAB/prelude.sh"']
        command = [*shell, "\n".join([*lines, getattr(recipe, step)])]
        ran = run_counted([command], folder, _STEP_SECONDS, environment=environment, sandbox=box)
        output = log.read_text(errors="replace") if log.exists() else ran.stderr
        if is_fresh or step == "test":
            outcome.seconds[step], outcome.wall_seconds[step] = ran.cpu_seconds, ran.wall_seconds
        if step == "test":
            outcome.results |= recipe.read_results(output)
        outcome.results[step] = PASSED if ran.ok else FAILED
        if not ran.ok:
            outcome.complaint = output[-4000:] or ran.ending()
            break
        mark.touch()
    return outcome


def _environment(compiler: list[str], conditions: Conditions, folder: Path) -> dict[str, str]:
    target, command = conditions.target, Path(compiler[0])
    return {
        "CC_FOR_BUILD": str(command.with_name(command.name.removeprefix(target.triple + "-"))),
        "CROSS": "" if target.is_native else target.triple,
        "HOME": str(folder / "home"),
        "JOBS": str(conditions.jobs),
        "LAB": str(HERE),
        "LC_ALL": "C.UTF-8",
        "MAKEFLAGS": f"-k -j{conditions.jobs}",
        "PYTHON": sys.executable,
        "RUN": shlex.join(target.emulator()),
        "SEED": str(conditions.seed),
        "SHARE": str(conditions.share),
        "TMPDIR": "/tmp",
        "XDG_CACHE_HOME": str(folder / "home"),
    }
