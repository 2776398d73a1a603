"""What no patch may change: its judge, and whatever would run outside the sandbox."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from fnmatch import filter as matching
from pathlib import Path

from pathspec import GitIgnoreSpec

from ouroswarm import judges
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
_ALWAYS = [".gitattributes", ".gitmodules", ".lfsconfig"]
_GIT_COMMAND = re.compile(
    r"alias\..*|pager\..*|.*\.(askpass|clean|cmd|command|driver|editor|external|fsmonitor|helper"
    r"|pager|process|program|smudge|sshcommand|textconv)"
)
_HOOKS = "pre-* post-* *-msg reference-transaction push-to-checkout sendemail-validate".split()
# A module of one of these names, in a folder on Python's path, is loaded in the real one's place.
_MODULES = sys.stdlib_module_names | {"_pytest", "iniconfig", "packaging", "pluggy", "py", "pytest"}
# Tests that live in source files: Rust's functions and examples, and Python's examples.
_RUST_TEST = re.compile(
    r"(?m)^([ \t]*)(?:#\[.*\n\1)*#\[(?:\w+::)*\w*test\b.*\n(?:\1#\[.*\n)*"
    r"(?:\1.*\}[ \t\r]*$|(?s:.*?)^\1\})"
    r"|^[ \t]*//[/!] ?```(?s:.*?)```"
)
_DOCTEST = re.compile(r"""(?m)^[ \t]*>>> .*(?:\n[ \t]*(?!"{3}|'{3})\S.*)*""")


class Guard:
    """Made from a commit of the user's. `folder` is for its own use."""

    def __init__(
        self, config: Config, checkout: Checkout, git: Repository, commit: str, folder: Path
    ) -> None:
        self.git, self.folder = git, folder
        tracked = judges.Tracked(git, commit, checkout.root)
        commands = [config.test, config.setup or "", *config.checks]
        scripts = {path for command in commands for path in tracked.started_by(command)}
        worker = set(tracked.started_by(config.worker or "")) & tracked.files.keys()
        own = {FILE_NAME, *config.contract_files(), *worker, *_run_by_git(checkout, tracked)}
        own |= {path for each in scripts for path in matching(tracked.files, each) or [each]}
        own |= tracked.inside(Path(__file__).parent)  # a swarm may be at work on its own sources
        self._exact = tracked.with_link_targets(own | scripts)
        self._always = GitIgnoreSpec.from_lines([*_ALWAYS, *map(exactly, self._exact)])
        self._above = {str(parent) for path in self._exact for parent in Path(path).parents}
        helpers = tracked.with_link_targets(tracked.helpers())
        lines = [*" ".join(DEFAULTS.values()).split(), *map(exactly, helpers)]
        lines += ["!/current_tasks/*.txt"] * bool(config.team) + config.protected
        self._chosen = GitIgnoreSpec.from_lines(lines)
        self._import_folders = {"", "src"} | {os.path.dirname(path) for path in scripts}
        self._import_folders -= {each for each in ["src"] if "src/__init__.py" in tracked.files}
        search = os.environ.get("PATH", "").split(":")
        self._program_folders = {os.path.realpath(checkout.root / each) for each in search}
        self._root = checkout.root
        self._embedded = {".rs": _RUST_TEST}
        if "doctest" in config.test + tracked.settings_text():
            self._embedded |= dict.fromkeys([".py", ".md", ".rst", ".txt"], _DOCTEST)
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
            or self._alters_embedded_test(path, change)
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

    def _alters_embedded_test(self, path: str, change: Change) -> bool:
        pattern = self._embedded.get(os.path.splitext(path)[1])
        if not pattern or not change.old.exists() or not change.new.exists():
            return False  # a test that is gone is seen to be
        old, new = (self.git("cat-file", "blob", entry.object) for entry in change)
        return not {each[0] for each in pattern.finditer(old)} <= {
            each[0] for each in pattern.finditer(new)
        }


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
                yield from tracked.started_by(text, str(folder), is_deep=True)
