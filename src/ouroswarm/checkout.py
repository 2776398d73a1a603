"""The user's repository. We read it, add objects and our own references, and move one branch."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from ouroswarm import SwarmError
from ouroswarm.git import AUTHOR, IDENTITY, GitError, Repository

_OVERRIDES = {
    "core.hooksPath": "/nonexistent",
    "core.fsmonitor": "false",
    "submodule.recurse": "false",
    "maintenance.auto": "false",
    "gc.auto": "0",
    "i18n.commitEncoding": "UTF-8",
}
_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "index.lock": "a git command that holds index.lock",
    "HEAD.lock": "a git command that holds HEAD.lock",
}
_MOVERS = {"am", "cherry-pick", "commit", "merge", "pull", "rebase", "revert"}
# Files of a worktree that name the branches which its rebase will set when it ends.
_REBASED = ["rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"]


def theirs(folder: Path, lock: tuple[int, ...] = ()) -> Repository:
    """Git with the user's settings, but for those that would run or recurse into something."""
    variables = {name: value for name, value in os.environ.items() if name[:10] == "GIT_CONFIG"}
    return Repository(folder, lock, variables | {"GIT_NO_REPLACE_OBJECTS": "1"}, _OVERRIDES)


class Checkout:
    def __init__(self, start: Path) -> None:
        if not shutil.which("git"):
            raise SwarmError("git is not installed")
        git = theirs(start)
        if [int(part) for part in git("version").split()[2].split(".")[:2]] < [2, 38]:
            raise SwarmError("git 2.38 or later is needed")
        try:
            self.root = Path(git("rev-parse", "--show-toplevel"))
        except GitError as error:
            raise SwarmError(f"{start} is in no git working tree ({error})") from None
        self.folder = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
        self.state = self.folder / "ouroswarm"
        self.git = theirs(self.root)
        self.branch = ""  # the one that is worked on

    def hold(self, lock: int) -> None:
        self.git = theirs(self.root, (lock,))

    def settings(self, git: Repository | None = None) -> list[tuple[str, str]]:
        """The user's own, without our overrides."""
        entries = replace(git or self.git, settings={}).listing("config", "--list", "-z")
        return [(name, value) for name, _, value in (each.partition("\n") for each in entries)]

    def untracked(self, ignored: bool) -> list[str]:
        """A folder is given whole, with a slash at its end."""
        options = ["--others", "--exclude-standard", "--directory", *["--ignored"] * ignored]
        return self.git.listing("ls-files", "-z", *options)

    def private_ignore_rules(self) -> str:
        home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        own = self.git("config", "--path", f"--default={home}/git/ignore", "core.excludesFile")
        paths = [self.root / own, self.folder / "info/exclude"]
        return "\n".join(os.fsdecode(path.read_bytes()) for path in paths if path.is_file())

    # The branch

    def current_branch(self) -> str:
        names = [self.git("symbolic-ref", "-q", "HEAD", allow=[1]), *_rebased(self.git)]
        return next(filter(None, names), "").removeprefix("refs/heads/")

    def default_branch(self, last: str = "") -> str:
        """`last` is that of the last run, which may have left the checkout on another."""
        every = self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
        choices = ["main", last, self.current_branch(), "master", *every * (len(every) == 1)]
        return next((name for name in choices if name and name in every), "")

    def head(self) -> str:
        query = "show-ref", "--verify", "--hash", f"refs/heads/{self.branch}"
        if found := self.branch and self.git(*query, allow=[1, 128]):
            return found
        if self.branch:
            raise SwarmError(f"branch: the repository has no branch {self.branch}")
        raise SwarmError("there is no branch with a commit to work on; name one in `branch`")

    def worktrees(self) -> dict[Path, str]:
        """Each with the branch that it has checked out, if any."""
        found = {}
        for entry in self.git("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
            facts = dict(line.partition(" ")[::2] for line in entry.split("\0"))
            folder = Path(facts["worktree"])
            if folder == self.folder and "bare" not in facts:  # as in a submodule
                folder = (folder / theirs(folder)("config", "core.worktree", allow=[1])).resolve()
            if (folder / ".git").exists():
                found[folder] = facts.get("branch", "").removeprefix("refs/heads/")
        return found | {self.root: self.git("branch", "--show-current")}

    def operation(self) -> str:
        """What the user is in the middle of, if moving the branch could disturb it."""
        if (self.folder / f"refs/heads/{self.branch}.lock").exists():
            return f"a git command that holds the lock of {self.branch}"
        for folder, branch in self.worktrees().items():
            git = theirs(folder)
            is_ours = folder == self.root or branch == self.branch
            if is_ours or f"refs/heads/{self.branch}" in _rebased(git):
                own = Path(git("rev-parse", "--absolute-git-dir"))
                marked = [what for name, what in _OPERATIONS.items() if (own / name).exists()]
                for what in itertools.chain(marked, _commands_in(folder)):
                    return f"{what} in {folder}"
        return ""

    def move(self, old: str, new: str) -> str:
        """Moves the branch, and says what the user must know. Raises GitError if it does not."""
        notices = []
        for folder, branch in self.worktrees().items():
            if branch == self.branch:
                git = theirs(folder, self.git.lock)
                try:
                    self._fast_forward(git, new)
                    return ""
                except GitError as error:
                    is_in_the_way = re.search(
                        "overwrit|would lose|not uptodate|unmerged", str(error)
                    )
                    if not is_in_the_way or self.operation() or self.head() != old:
                        raise
                notices.append(
                    f"{branch} would overwrite your work in {folder}, which is untouched,"
                    f" and now on the branch {_step_aside(git, old)}"
                )
        self.git("update-ref", "-m", "ouroswarm", f"refs/heads/{self.branch}", new, old)
        return "\n".join(notices)

    def _fast_forward(self, git: Repository, commit: str) -> None:
        """No filter or hook runs, since it could be, or load, what a worker wrote."""
        off = {f"branch.{self.branch}.mergeOptions": "", "pull.twohead": "ort"}
        for name, _ in self.settings(git):
            section = name.rpartition(".")[0]
            if section.startswith("filter."):
                off |= {f"{section}.{key}": "" for key in ("clean", "smudge", "process")}
                off[f"{section}.required"] = "false"
            elif section.startswith("hook."):
                off[f"{section}.enabled"] = "false"
        options = "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"
        quiet = replace(git, settings={**git.settings, **off})
        quiet.call("merge", "-q", "--no-stat", *options, commit, LC_ALL="C")

    # Our own commits and references

    def signer(self, objects: Path) -> Repository | None:
        """If the user signs commits: git as the user, which writes to `objects`."""
        if self.git("config", "--bool", "commit.gpgSign", allow=[1]) != "true":
            return None
        has_name = not self.git.call("var", "GIT_COMMITTER_IDENT", allow=[128]).returncode
        variables = (AUTHOR if has_name else IDENTITY) | {"GIT_OBJECT_DIRECTORY": str(objects)}
        return replace(self.git, variables={**self.git.variables, **variables})

    def keep(self, number: int, patch: str) -> None:
        self.git("update-ref", "--no-deref", f"refs/ouroswarm/{number}", patch)

    def discard(self, numbers: Iterable[int]) -> None:
        orders = "".join(f"delete refs/ouroswarm/{number}\n" for number in numbers)
        self.git.call("update-ref", "--no-deref", "--stdin", data=orders.encode())


def _rebased(git: Repository) -> list[str]:
    own = Path(git("rev-parse", "--absolute-git-dir"))
    names = []
    for name in _REBASED:
        with suppress(OSError):
            names += os.fsdecode((own / name).read_bytes()).split()
    return names


def _commands_in(folder: Path) -> Iterator[str]:
    """A plain `git commit` holds no lock while its editor is open."""
    for process in set(psutil.process_iter()) - set(psutil.Process().parents()):  # from a hook
        with suppress(psutil.Error):
            if process.name() == "git" and process.cwd() == str(folder):
                words = process.cmdline()
                pairs = zip(words, words[1:], strict=False)
                plain = [word for before, word in pairs if before not in ("-c", "-C")]
                command = next((word for word in plain if not word.startswith("-")), "")
                if command in _MOVERS:
                    yield f"`git {command}`"


def _step_aside(git: Repository, commit: str) -> str:
    """Puts the checkout on a new branch at `commit`, and touches none of its files."""
    taken = git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    names = (f"uncommitted-{commit[:10]}" + f"-{n}" * (n > 1) for n in itertools.count(1))
    name = next(name for name in names if name not in {each.split("/")[0] for each in taken})
    git("update-ref", "-m", "ouroswarm", f"refs/heads/{name}", commit, "")
    git("symbolic-ref", "-m", "ouroswarm", "HEAD", f"refs/heads/{name}")
    return name
