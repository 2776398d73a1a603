"""Git by its plumbing, so that commits are made and merged with no working tree."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from ouroswarm import SwarmError

MAIN = "refs/heads/main"
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "ouroswarm"), ("EMAIL", "ouroswarm@localhost"))
}
_SETTINGS = [
    "core.hooksPath=/nonexistent",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "commit.gpgSign=false",
    "maintenance.auto=false",
    "gc.auto=0",
]


class GitError(SwarmError):
    pass


@dataclass(frozen=True)
class Repository:
    """`folder` is where git is run: a working tree, or a repository's own folder."""

    folder: Path
    # Git inherits the swarm's lock and outlives a kill, so no restart meets a half-done change.
    lock: tuple[int, ...] = ()

    def call(
        self, *words: str, data: bytes = b"", allow: Iterable[int] = (), **variables: str
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
        }
        done = subprocess.run(
            ["git", *(word for each in _SETTINGS for word in ("-c", each)), *words],
            cwd=self.folder,
            input=data,
            capture_output=True,
            env=inherited | IDENTITY | variables,
            pass_fds=self.lock,
            start_new_session=True,
        )
        if done.returncode and done.returncode not in allow:
            raise GitError(f"git {words[0]}: {done.stderr.decode(errors='replace').strip()}")
        return done

    def __call__(self, *words: str) -> str:
        return os.fsdecode(self.call(*words).stdout).removesuffix("\n")

    def head(self) -> str:
        found = self.call("rev-parse", "-q", "--verify", MAIN, allow=[1]).stdout
        if not found:
            raise SwarmError("the repository has no branch main, or no commit on it")
        return found.decode().strip()

    def contains(self, commit: str, ancestor: str) -> bool:
        query = "merge-base", "--is-ancestor", ancestor, commit
        return not self.call(*query, allow=[1, 128]).returncode

    def read(self, commit: str, path: str) -> str | None:
        done = self.call("cat-file", "blob", f"{commit}:{path}", allow=[128])
        return None if done.returncode else done.stdout.decode(errors="replace")

    def commit(self, tree: str, message: str, *parents: str) -> str:
        words = [word for parent in parents for word in ("-p", parent)]
        done = self.call("commit-tree", tree, *words, data=message.encode(errors="replace"))
        return done.stdout.decode().strip()

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The merged tree, with markers where the two conflict, and the files that do."""
        options = "--write-tree", "--name-only", "--no-messages", "-z"
        done = self.call("merge-tree", *options, ours, theirs, allow=[1])
        tree, *files = os.fsdecode(done.stdout).rstrip("\0").split("\0")
        return tree, files or ["."] * done.returncode

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each path that differs, with its mode and object in `old`."""
        fields = self("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")
        return {
            path: "{0} {2}".format(*entry[1:].split())
            for entry, path in zip(fields[::2], fields[1::2], strict=False)
        }

    def edited(self, commit: str, entries: dict[str, str]) -> str:
        """The tree of `commit` with these entries, in the form of `changes`. Mode 0 removes."""
        lines = "".join(f"{entry}\t{path}\0" for path, entry in entries.items())
        with tempfile.TemporaryDirectory(prefix="ouroswarm-") as folder:
            index = folder + "/index"
            self.call("read-tree", commit, GIT_INDEX_FILE=index)
            data = os.fsencode(lines)
            self.call("update-index", "-z", "--index-info", data=data, GIT_INDEX_FILE=index)
            return self.call("write-tree", GIT_INDEX_FILE=index).stdout.decode().strip()

    def touched(self, old: str, new: str, patterns: GitIgnoreSpec) -> dict[str, str]:
        changes = self.changes(old, new)
        return {path: entry for path, entry in changes.items() if patterns.match_file(path)}

    def pack(self, commit: str, known: Iterable[str]) -> bytes:
        """The objects that a repository with the `known` commits needs for `commit`."""
        listing = self.call("cat-file", "--batch-check", data="\n".join(known).encode()).stdout
        shared = [b"^" + line.split()[0] for line in listing.splitlines() if b" commit " in line]
        wanted = b"\n".join([commit.encode(), *shared, b""])
        return self.call("pack-objects", "-q", "--revs", "--stdout", data=wanted).stdout

    def unpack(self, pack: bytes) -> None:
        self.call("unpack-objects", "-q", data=pack)

    def check_out(self, commit: str, tree: Path, index: Path) -> None:
        """Makes `tree` a repository of its own, which borrows our objects and cannot alter them."""
        own = tree / ".git"
        for folder in ("objects/info", "refs/heads"):
            (own / folder).mkdir(parents=True)
        self._in_tree(tree, index, "read-tree", "--reset", "-u", commit)
        shutil.copy2(index, own / "index")
        (own / "HEAD").write_text(f"ref: {MAIN}\n")
        (own / MAIN).write_text(commit + "\n")
        (own / "objects/info/alternates").write_bytes(os.fsencode(self.folder / "objects"))
        if (self.folder / "shallow").exists():
            shutil.copy(self.folder / "shallow", own)
        if len(commit) == 64:
            settings = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
            (own / "config").write_text(settings)

    def snapshot(self, tree: Path, index: Path) -> str:
        """Stores what is in `tree`. Its own .git is never read: the settings could run code."""
        self._in_tree(tree, index, "add", "-A", "--", ".", ":(exclude,glob)**/__pycache__/**")
        return self._in_tree(tree, index, "write-tree")

    def _in_tree(self, tree: Path, index: Path, *words: str) -> str:
        done = Repository(tree, self.lock).call(
            *("-c", "core.sparseCheckout=false", *words),
            GIT_DIR=str(self.folder),
            GIT_WORK_TREE=str(tree),
            GIT_INDEX_FILE=str(index),
        )
        return done.stdout.decode().strip()

    def checkout_of_main(self) -> "Repository | None":
        for entry in self("worktree", "list", "--porcelain", "-z").split("\0\0"):
            first, *rest = entry.split("\0")
            folder = Path(first.removeprefix("worktree "))
            if f"branch {MAIN}" in rest and folder.is_dir():
                return Repository(folder, self.lock)
        return None


def locate(start: Path) -> tuple[Path, Path]:
    """The top of the working tree around `start`, and the repository's own folder."""
    if not shutil.which("git"):
        raise SwarmError("git is not installed")
    git = Repository(start)
    if [int(part) for part in git("version").split()[2].split(".")[:2]] < [2, 38]:
        raise SwarmError("git 2.38 or later is needed")
    try:
        top = git("rev-parse", "--show-toplevel")
    except GitError as error:
        raise SwarmError(f"{start} is in no git working tree ({error})") from None
    return Path(top), Path(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
