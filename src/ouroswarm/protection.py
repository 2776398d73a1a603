"""What no patch may change: its judge, and whatever would run outside the sandbox."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from ouroswarm import judges, passages, shell
from ouroswarm.checkout import Checkout
from ouroswarm.config import FILE_NAME, Config
from ouroswarm.git import LINK, SUBMODULE, Change, Entry, Repository
from ouroswarm.process import remove
from ouroswarm.tree import exactly

# `protected` comes after these, so it can take one back with `!`.
DEFAULTS = {
    "tests": "test/ tests/ __tests__/ /testing/ /testsuite/ /spec/ /t/ /test.* tests.py tests.rs"
    " test_*.* test-*.* *_test.* *_tests.* *-test.* *.test.* *.spec.*",
    "test data": "testdata/ test_data/ test-data/ fixtures/ __fixtures__/ __mocks__/ golden/"
    " __snapshots__/ snapshots/ expected/ *.expected *.golden *.snap",
    "settings and plug-ins of test tools": "conftest.py pytest.ini .pytest.ini pytest.toml"
    " .pytest.toml pyproject.toml setup.cfg tox.ini noxfile.py sitecustomize* usercustomize*"
    " *.dist-info *.egg-info *.egg-link *.pth pyvenv.cfg package.json .npmrc node_modules"
    " jest.* vitest.* vite.config.* babel.config.* .babelrc* .mocharc* .cargo/ Cargo.toml"
    " Cargo.lock rust-toolchain* CTest*.cmake",
    "what hooks, editors and CI run": ".githooks/ .husky/ .pre-commit-config.yaml lefthook*.y*ml"
    " .lefthook* .lintstagedrc* .envrc .vscode/ .idea/ .claude/ .codex/ .mcp.json"
    " .github/workflows/ .gitlab-ci.yml",
}
# A folder with a HEAD can pass for a repository, whose settings git would obey.
_ALWAYS = [".gitattributes", ".gitmodules", ".lfsconfig", "HEAD"]
_GIT_COMMAND = re.compile(
    r"alias\..*|pager\..*|.*\.(askpass|clean|cmd|command|driver|editor|external|fsmonitor|helper"
    r"|pager|process|program|smudge|sshcommand|textconv)"
)
_HOOKS = "pre-* post-* *-msg reference-transaction push-to-checkout sendemail-validate".split()
# A module of one of these names, in a folder on Python's path, is loaded in the real one's place.
_MODULES = sys.stdlib_module_names | {"_pytest", "iniconfig", "packaging", "pluggy", "py", "pytest"}


class Guard:
    """Made from a commit of the user's. `folder` is for its own use."""

    def __init__(
        self, config: Config, checkout: Checkout, git: Repository, commit: str, folder: Path
    ) -> None:
        self.git, self.folder = git, folder
        self._root = checkout.root
        tracked = judges.Tracked(git, commit, checkout.root)
        commands = "\n".join([config.test, *config.checks])
        scripts = {
            path for each in (config.test, *config.checks) for path in tracked.started_by(each)
        }

        fixed = {FILE_NAME, *config.contract_files(), *scripts, *_run_by_git(checkout, tracked)}
        fixed |= tracked.inside(Path(__file__).parent)  # a swarm may be at work on its own sources
        fixed = tracked.with_link_targets(fixed)
        self._always = GitIgnoreSpec.from_lines([*_ALWAYS, *map(exactly, fixed)])
        self._above = {str(parent) for path in fixed for parent in Path(path).parents}

        usual = tracked.helpers(commands) | tracked.plug_ins()
        usual |= tracked.started_by(config.setup or "")
        usual |= tracked.started_by(shell.first_statement(config.worker or ""))
        lines = [
            *" ".join(DEFAULTS.values()).split(),
            *map(exactly, tracked.with_link_targets(usual)),
        ]
        lines += ["!/current_tasks/*.txt"] * bool(config.team)
        self._chosen = GitIgnoreSpec.from_lines(lines + config.protected)

        self._import_folders = {"", *map(os.path.dirname, scripts)}
        if "src/__init__.py" not in tracked.files:
            self._import_folders.add("src")
        search = os.environ.get("PATH", "").split(":")
        self._program_folders = {os.path.realpath(checkout.root / each) for each in search}
        has_doctests = "doctest" in commands + tracked.settings_text()
        self._rules = passages.RULES + [passages.DOCTESTS] * has_doctests
        self._copy_ignore_rules(checkout, tracked)

    def _copy_ignore_rules(self, checkout: Checkout, tracked: judges.Tracked) -> None:
        remove(self.folder)
        (self.folder / "tree").mkdir(parents=True)
        (self.folder / "exclude").write_bytes(os.fsencode(checkout.private_ignore_rules()))
        for path in tracked.files:
            if os.path.basename(path) == ".gitignore":
                (self.folder / "tree" / path).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / "tree" / path).write_text(tracked.text(path), "utf-8")

    def forbidden(self, old: str, new: str) -> dict[str, Entry]:
        """The paths that may not differ and do, each as it is in `old`."""
        changes = self.git.changes(old, new)
        ignored = self._ignored([path for path, each in changes.items() if not each.old.exists()])
        return {
            path: change.old
            for path, change in changes.items()
            if path in ignored
            or self.covers(path)
            or SUBMODULE in (change.old.mode, change.new.mode)
            or self._is_detour(path, change)
            or (not change.old.exists() and self._shadows(path, change))
            or self._alters_passage(path, change)
        }

    def covers(self, path: str) -> bool:
        return self._always.match_file(path) or self._chosen.match_file(path)

    def _ignored(self, paths: list[str]) -> set[str]:
        """By the user's rules, whatever the patch does to them."""
        if not paths:
            return set()
        folder = self.folder
        git = self.git.over(folder / "tree", folder / "index", excludesFile=str(folder / "exclude"))
        data = os.fsencode("".join(f"./{path}\0" for path in paths))
        found = git.listing("check-ignore", "--no-index", "-z", "--stdin", data=data, allow=[1])
        return {path.removeprefix("./") for path in found}

    def _is_detour(self, path: str, change: Change) -> bool:
        """A link that stands for a protected folder, or leads out of the tree or into its .git."""
        if change.new.mode != LINK:
            return False
        target = self.git("cat-file", "blob", change.new.object)
        parts = Path(os.path.normpath(os.path.join(os.path.dirname(path), target))).parts
        # After a name, which could be another link, `..` may lead anywhere.
        is_out = (
            parts[:1] in (("/",), ("..",)) or ".git" in parts or re.search(r"[^.]/\.\.", target)
        )
        return bool(is_out) or path in self._above or self.covers(path + "/")

    def _shadows(self, path: str, change: Change) -> bool:
        """A new file that would be found in the place of a module, or of a program on PATH."""
        if str((self._root / path).parent) in self._program_folders:
            if shutil.which(os.path.basename(path)):
                return True
        stem = re.sub(r"(/__init__)?\.(pyc?|([\w-]+\.)?so)$", "", path)
        folder, name = os.path.split(stem)
        is_module = stem != path or change.new.mode == LINK
        return is_module and folder in self._import_folders and name in _MODULES

    def _alters_passage(self, path: str, change: Change) -> bool:
        def text(entry: Entry) -> str:
            return self.git("cat-file", "blob", entry.object) if entry.exists() else ""

        rules = (rule for rule in self._rules if re.fullmatch(rule.files, path))
        return any(rule.is_broken(*map(text, change)) for rule in rules)


def _run_by_git(checkout: Checkout, tracked: judges.Tracked) -> Iterator[str]:
    """The tree's files that the user's git would read as settings or run, there or not yet."""
    hooks = [checkout.folder / "hooks"]
    for name, value in checkout.settings():
        if name == "core.hookspath":
            hooks.append(checkout.root / os.path.expanduser(value))
        elif re.fullmatch(r"include(if\..*)?\.path", name):
            yield from tracked.inside(checkout.folder / os.path.expanduser(value))
        elif _GIT_COMMAND.fullmatch(name):
            yield from tracked.started_by(value.removeprefix("!"), is_deep=True)
    for folder in hooks:
        yield from tracked.inside(folder)
        for hook in (path for pattern in _HOOKS for path in folder.glob(pattern)):
            yield from tracked.inside(hook)
            if hook.is_file() and hook.suffix != ".sample":
                text = hook.read_text(errors="replace")
                if shell.is_script(hook.name, text):
                    yield from tracked.started_by(text, str(folder), is_deep=True)
