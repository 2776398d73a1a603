"""Git by its plumbing, so that commits are made and merged with no working tree."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ouroswarm import SwarmError

AUTHOR = {"GIT_AUTHOR_NAME": "ouroswarm", "GIT_AUTHOR_EMAIL": "ouroswarm@localhost"}
IDENTITY = AUTHOR | {name.replace("AUTHOR", "COMMITTER"): value for name, value in AUTHOR.items()}
LINK, SUBMODULE = "120000", "160000"


class GitError(SwarmError):
    pass


class Entry(NamedTuple):
    mode: str
    object: str

    def exists(self) -> bool:
        return bool(int(self.mode))


class Change(NamedTuple):
    old: Entry
    new: Entry


@dataclass(frozen=True)
class Repository:
    """`folder` is where git is run: a working tree, or a repository's own folder."""

    folder: Path
    # Git inherits the swarm's lock and outlives a kill, so no restart meets a half-done change.
    lock: tuple[int, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)  # these outrank every file's

    def call(
        self, *words: str, data: bytes = b"", allow: Iterable[int] = (), **variables: str
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
        # Unlike -c, this takes a name with `=` in it.
        options = [f"--config-env={name}=SWARM_{n}" for n, name in enumerate(self.settings)]
        values = {f"SWARM_{n}": value for n, value in enumerate(self.settings.values())}
        done = subprocess.run(
            ["git", *options, *words],
            cwd=self.folder,
            input=data,
            capture_output=True,
            env={**inherited, **values, **self.variables, **variables},
            pass_fds=self.lock,
            start_new_session=True,
        )
        if done.returncode and done.returncode not in allow:
            raise GitError(f"git {words[0]}: {done.stderr.decode(errors='replace').strip()}")
        return done

    def __call__(self, *words: str, allow: Iterable[int] = ()) -> str:
        return os.fsdecode(self.call(*words, allow=allow).stdout).removesuffix("\n")

    def listing(self, *words: str, data: bytes = b"", allow: Iterable[int] = ()) -> list[str]:
        """What a command with -z prints."""
        return os.fsdecode(self.call(*words, data=data, allow=allow).stdout).split("\0")[:-1]

    def over(self, tree: Path, index: Path, **settings: str) -> "Repository":
        """This repository, with `tree` as its working tree. The tree's own .git is not read."""
        places = {"GIT_DIR": self.folder, "GIT_WORK_TREE": tree, "GIT_INDEX_FILE": index}
        variables = {**self.variables, **{name: str(path) for name, path in places.items()}}
        core = {f"core.{name}": value for name, value in settings.items()}
        return replace(self, folder=tree, variables=variables, settings={**self.settings, **core})

    def contains(self, commit: str, ancestor: str) -> bool:
        query = "merge-base", "--is-ancestor", ancestor, commit
        return not self.call(*query, allow=[1, 128]).returncode

    def present(self, names: Iterable[str]) -> list[str]:
        query = "cat-file", "--batch-check=%(objectname)"
        lines = self.call(*query, data="\n".join(names).encode()).stdout.decode().splitlines()
        return [line for line in lines if " " not in line]

    def read(self, commit: str, path: str) -> str | None:
        done = self.call("cat-file", "blob", f"{commit}:{path}", allow=[128])
        return None if done.returncode else done.stdout.decode(errors="replace")

    def files(self, commit: str) -> dict[str, Entry]:
        lines = (line.partition("\t") for line in self.listing("ls-tree", "-r", "-z", commit))
        return {path: Entry(*entry.split()[::2]) for entry, _, path in lines}

    def commit(self, tree: str, message: str, *parents: str, is_signed: bool = False) -> str:
        words = ["-S"] * is_signed + [word for parent in parents for word in ("-p", parent)]
        done = self.call("commit-tree", *words, tree, data=message.encode(errors="replace"))
        return done.stdout.decode().strip()

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The merged tree, with markers where the two conflict, and the files that do."""
        options = "--write-tree", "--name-only", "--no-messages", "-z"
        done = self.call("merge-tree", *options, ours, theirs, allow=[1])
        tree, *files = os.fsdecode(done.stdout).rstrip("\0").split("\0")
        return tree, files or ["."] * done.returncode

    def apply(self, commit: str, patch: str) -> tuple[str, list[str]]:
        """Like `merge`, but only with what `patch` changes, wherever its parent is."""
        return self.merge(self.commit(commit + "^{tree}", "Main", patch + "^"), patch)

    def changes(self, old: str, new: str) -> dict[str, Change]:
        fields = self.listing("diff-tree", "-r", "-z", "--no-renames", old, new)
        entries = (each[1:].split() for each in fields[::2])
        return {
            path: Change(Entry(words[0], words[2]), Entry(words[1], words[3]))
            for words, path in zip(entries, fields[1::2], strict=True)
        }

    def edited(self, commit: str, entries: Mapping[str, Entry]) -> str:
        """The tree of `commit` with these entries. Mode 0 removes."""
        lines = "".join(f"{mode} {name}\t{path}\0" for path, (mode, name) in entries.items())
        with tempfile.TemporaryDirectory(prefix="ouroswarm-") as folder:
            index = folder + "/index"
            self.call("read-tree", commit, GIT_INDEX_FILE=index)
            data = os.fsencode(lines)
            self.call("update-index", "-z", "--index-info", data=data, GIT_INDEX_FILE=index)
            return self.call("write-tree", GIT_INDEX_FILE=index).stdout.decode().strip()

    def pack(self, wanted: Iterable[str], known: Iterable[str]) -> bytes:
        """The objects that a repository with the `known` commits needs for those `wanted`."""
        lines = "\n".join([*wanted, *("^" + name for name in self.present(known)), ""])
        options = "-q", "--revs", "--stdout", "--missing=allow-promisor"
        return self.call("pack-objects", *options, data=lines.encode()).stdout

    def unpack(self, pack: bytes) -> None:
        words = ("index-pack", "--stdin") if len(pack) > 1 << 18 else ("unpack-objects", "-q")
        self.call(*words, data=pack)


def create_mirror(folder: Path, hash_name: str, lock: tuple[int, ...] = ()) -> Repository:
    """A bare repository that reads nobody's settings, so no attribute in it names a program."""
    folder.mkdir(parents=True, exist_ok=True)
    nothing = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    variables = IDENTITY | nothing | {"GIT_ATTR_NOSYSTEM": "1"}
    settings = {"core.attributesFile": os.devnull, "core.excludesFile": os.devnull}
    git = Repository(folder, lock, variables, settings)
    git("init", "-q", "--bare", "--template=", f"--object-format={hash_name}")
    return git
