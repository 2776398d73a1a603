"""Finding the files of a commit that commands start, and that test tools load."""

import fnmatch
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ouroswarm import shell
from ouroswarm.git import LINK, Repository

_SETTINGS = re.compile(
    r"(.*/)?(conftest\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|package\.json"
    r"|(jest|vitest)\.config\.\w+|\.mocharc\.\w+)"
)
# A setting that names plug-ins, and its value.
_PLUG_INS = re.compile(
    r"""(?:pytest_plugins|setupFiles\w*|global(?:Setup|Teardown)|reporters|preset|runner
    |test(?:Environment|Runner|ResultsProcessor|Sequencer))["']?\s*[:=]\s*([\[(][^\])]*|\S+)
    | (?<![\w-])-p[\s"',]*([\w.]+)""",
    re.VERBOSE,
)
_RECIPES = {
    "make": ["Makefile", "makefile", "GNUmakefile"],
    "just": ["justfile", "Justfile"],
    "rake": ["Rakefile"],
}
_PACKAGERS = {"npm", "pnpm", "yarn"}
_JUDGING = re.compile(
    r"(?<![a-z])(tests?|judge|check(er|s)?|grader?|harness|verify|expected)(?![a-z])"
)
_SOURCES = re.compile(r"|bin|(.*/)?(src|lib)(/.*)?")


def _recipes(program: shell.Program) -> Iterator[str]:
    """A makefile judges if it is asked for the tests. Otherwise it only builds."""
    words = program.arguments
    if not re.search("test|check|JUNIT", " ".join(words)):
        return
    options = dict(zip(words, words[1:], strict=False))
    if program.word in _PACKAGERS:
        yield os.path.join(program.folder, "package.json")
    elif program.word in _RECIPES:
        for name in [options["-f"]] if "-f" in options else _RECIPES[program.word]:
            yield os.path.join(program.folder, options.get("-C", "."), name)


class Tracked:
    """The files of a commit. `root` is where the user has them, for absolute paths."""

    def __init__(self, git: Repository, commit: str, root: Path) -> None:
        self.git, self.commit, self.root = git, commit, root
        self.files = git.files(commit)
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = path in self.files and self.git.read(self.commit, path) or ""
        return self._texts[path]

    def inside(self, path: Path) -> set[str]:
        """Its names within the tree, as given and with links followed."""
        forms = {Path(os.path.normpath(self.root / path)), Path(os.path.realpath(self.root / path))}
        return {str(each.relative_to(self.root)) for each in forms if self.root in each.parents}

    def started_by(self, command: str, beside: str = ".", is_deep: bool = False) -> set[str]:
        """With the scripts that those include.

        What they start or import counts only if `is_deep`: for a judge, it is the code under test.
        """
        found: set[str] = set()

        def follow(text: str, beside: str, is_wanted: bool) -> None:
            for program in shell.programs(text):
                if is_wanted or program.kind == "sourced":
                    for path in self._paths(program, beside) - found:
                        found.add(path)
                        follow(self._commands_in(path, program), os.path.dirname(path), is_deep)

        follow(command, beside, True)
        pending = [path for path in found if is_deep]
        while pending:
            modules = set(self._imported_by(pending.pop())) - found
            found |= modules
            pending += modules
        return found

    def _imported_by(self, path: str) -> Iterator[str]:
        for name in shell.imports(self.text(path)):
            stem = os.path.normpath(os.path.join(os.path.dirname(path), name))
            yield from filter(self.files.get, [stem, stem + ".py", stem + ".js"])

    def _paths(self, program: shell.Program, beside: str) -> set[str]:
        names = [*program.files(beside), *_recipes(program)]
        paths = {path for name in names for path in self.inside(Path(name))}
        globs = [path for path in paths if "*" in path]
        return paths.union(*(fnmatch.filter(self.files, each) for each in globs))

    def _commands_in(self, path: str, program: shell.Program) -> str:
        text = self.text(path)
        if program.word in _PACKAGERS:
            with suppress(ValueError, KeyError, AttributeError, TypeError):
                scripts = json.loads(text)["scripts"]
                return "\n".join(body for name, body in scripts.items() if "test" in name)
        if program.word in _RECIPES:
            return "\n".join(re.findall(r"(?m)^[ \t]+[@-]*(.*)", text))
        return text if shell.is_script(path, text) else ""

    def helpers(self, commands: str) -> set[str]:
        """What seems to have a part in judging, beside the scripts that `commands` start."""
        query = "grep", "-lzI", "SWARM_JUNIT", self.commit
        found = {each.partition(":")[2] for each in self.git.listing(*query, allow=[1])}
        for path in self.started_by(commands, is_deep=True) & self.files.keys():
            if _JUDGING.search(path) or re.search("(?i)junit|<testcase", self.text(path)):
                found.add(path)
        for path in self.started_by(commands) & self.files.keys():
            folder = os.path.dirname(path)
            is_source = f"{folder}/__init__.py" in self.files or _SOURCES.fullmatch(folder)
            if not is_source:
                found.add(folder)
        return found

    def plug_ins(self) -> set[str]:
        """Those that test tools are set to load."""
        found: set[str] = set()
        modules = {
            ".".join(parts[start:]): path
            for path in self.files
            if path.endswith(".py")
            for parts in [path.removesuffix(".py").removesuffix("/__init__").split("/")]
            for start in range(min(2, len(parts)))
        }
        for path in filter(_SETTINGS.fullmatch, self.files):
            values = " ".join(map("".join, _PLUG_INS.findall(self.text(path))))
            for word in re.findall(r"[\w./-]+", values.replace("<rootDir>", ".")):
                stem = os.path.normpath(os.path.join(os.path.dirname(path), word))
                names = [modules.get(word, ""), *(stem + end for end in ("", ".js", ".ts"))]
                found.update(filter(self.files.get, names))
        return found

    def settings_text(self) -> str:
        return "\n".join(map(self.text, filter(_SETTINGS.fullmatch, self.files)))

    def with_link_targets(self, paths: Iterable[str]) -> set[str]:
        """A file that is reached through a link is changed at the other end."""
        found: set[str] = set()
        pending = list(paths)
        while pending and len(found) < 10_000:  # links may go round
            if (path := pending.pop()) in found:
                continue
            found.add(path)
            for step in map(str, [Path(path), *Path(path).parents]):
                if step in self.files and self.files[step].mode == LINK:
                    target = os.path.join(os.path.dirname(step), self.text(step))
                    pending += self.inside(Path(target + path.removeprefix(step)))
        return found
