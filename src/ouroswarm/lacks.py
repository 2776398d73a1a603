"""What failing tests say they miss, where no patch can give it: only the user can."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from ouroswarm import shell
from ouroswarm.config import Config
from ouroswarm.judges import Tracked
from ouroswarm.mirror import Mirror
from ouroswarm.sandbox import usual_tree
from ouroswarm.view import View
from ouroswarm.workspace import Host

_NOT_FOUND = re.compile(
    r"no such file|no module named|(cannot|can't|could not|couldn't|unable to)"
    r" (find|open|read|import|resolve|locate)|not found|does not (exist|contain)|ENOENT",
    re.IGNORECASE,
)
_NAME = re.compile(r"""(?<=['"`‘])[\w@./-]+(?=['"`’])|[\w@.-]*[./][\w@./-]*\w""")
_MODULE = re.compile(r"""(?:No module named|Cannot find (?:module|package)) ['"](@?[\w/-]+)""")
_PROGRAM = re.compile(r": ([\w.+-]+): (?:command )?not found")
_IGNORED = (
    "is ignored by git, so jobs lack it. Make it in `setup`, or name it in `readable`;"
    " or in `hidden`, if the tests must do without it"
)


def find(
    config: Config,
    host: Host,
    mirror: Mirror,
    commit: str,
    messages: Iterable[str],
    is_broken: bool,
) -> str:
    """A line for each thing, with what to do about it."""
    lines = {line[:1000] for text in messages for line in text.splitlines()}
    if not (lines := set(filter(_NOT_FOUND.search, lines))):
        return ""
    project, view = host.project, host.view(config, is_worker=False)
    names = {
        name.removeprefix(f"{usual_tree(project)}/").removeprefix(f"{project.root}/")
        for line in lines
        for name in _NAME.findall(line)
    }
    # A test that merely fails may be waiting for the very file that the user has begun.
    absent = dict.fromkeys(mirror.checkout.untracked(ignored=False) * is_broken, "is not committed")
    absent |= dict.fromkeys(mirror.checkout.untracked(ignored=True), _IGNORED)
    absent |= dict.fromkeys(mirror.absent, "is a submodule; run `git submodule update --init`")
    built = GitIgnoreSpec.from_lines(config.cache)
    findings = [
        f"{path} {reason}"
        for path, reason in absent.items()
        if path.rstrip("/") not in project.lent
        and not built.match_file(path)
        and project.root / path not in view.hidden
        and any(
            f"/{path}/" in f"/{name}/"
            if path in mirror.absent
            else _means(name, path, project.root)
            for name in names
        )
    ]
    if config.sandbox == "bubblewrap":
        advice = "is out of a job's sight. Name it in `readable`; or in `hidden`, if it must be"
        findings += [f"{name} {advice}" for name in names if _is_withheld(name, view)]
    commands = "\n".join([config.test, config.setup or "", *config.checks])
    unknown = {name for line in lines for name in _PROGRAM.findall(line)}
    unknown &= {program.word for program in shell.programs(commands)}
    findings += [f"the program {name} is not on PATH" for name in unknown]
    if modules := {_canonical(name) for line in lines for name in _MODULE.findall(line)}:
        tracked = Tracked(mirror.git, commit, project.root)
        modules &= set(map(_canonical, _dependencies(tracked)))
        modules -= {_canonical(part) for path in tracked.files for part in path.split("/")}
        findings += [f"the dependency {name} is not installed" for name in modules]
    return "\n".join(sorted(findings)[:10])


def _is_withheld(name: str, view: View) -> bool:
    real = Path(os.path.realpath(name))
    is_plain = name.startswith("/") and os.path.isfile(real) and real.parts[1] != "proc"
    return is_plain and not view.shows(real) and view.hidden.isdisjoint([real, *real.parents])


def _means(name: str, path: str, root: Path) -> bool:
    """Whether a file's or module's name in a message is that of `path`, or lies in it."""
    last = os.path.basename(path.rstrip("/"))
    if path.endswith("/"):
        _, found, rest = f"/{name}".rpartition(f"/{last}/")
        is_package = last in name.split(".") and (root / path / "__init__.py").exists()
        return is_package or bool(
            found and rest and glob.glob(glob.escape(f"{root / path}/{rest}") + "*")
        )
    is_module = last.endswith((".py", ".so", ".js", ".ts", ".json"))
    stems = os.path.basename(name), name.rpartition(".")[2]
    return last == stems[0] or is_module and last.partition(".")[0] in stems


def _canonical(name: str) -> str:
    return re.sub(r"[-_]", "-", name.lower().removesuffix(".py"))


def _dependencies(tracked: Tracked) -> Iterator[str]:
    """Those that the project declares, but for its own packages."""
    lines: list[str] = []
    with suppress(ValueError, AttributeError, TypeError):
        settings = tomllib.loads(tracked.text("pyproject.toml"))
        project = settings.get("project", {})
        groups = project.get("optional-dependencies", {}) | settings.get("dependency-groups", {})
        for group in [project.get("dependencies", []), *groups.values()]:
            lines += map(str, group)
    declared, own = set(), set()
    for path in tracked.files:
        if re.search(r"requirements[^/]*\.txt$", path):
            lines += tracked.text(path).splitlines()
        elif os.path.basename(path) == "package.json":
            with suppress(ValueError, AttributeError, TypeError):
                package = json.loads(tracked.text(path))
                own.add(package.get("name"))
                declared |= {*package.get("dependencies", ()), *package.get("devDependencies", ())}
    yield from declared - own
    yield from (name[0] for line in lines if (name := re.match(r"[\w.-]+", line)))
