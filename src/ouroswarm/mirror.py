"""The run's own copy of the branch's history, in which all checking out and merging is done.

It has none of the user's git settings, and jobs that borrow its objects find no stash, staged
file or other branch among them.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from ouroswarm import SwarmError
from ouroswarm.checkout import Checkout, theirs
from ouroswarm.git import SUBMODULE, GitError, Repository, create_mirror


class Mirror:
    def __init__(self, checkout: Checkout, folder: Path) -> None:
        self.checkout = checkout
        hash_name = checkout.git("rev-parse", "--show-object-format")
        self.git = create_mirror(folder, hash_name, checkout.git.lock)
        self.signer = checkout.signer(folder / "objects")
        self.absent: set[str] = set()  # submodules that the user has not checked out
        self._shared = ""  # the last head that both repositories have
        self._submodules: set[str] = set()

    def head(self) -> str:
        """The head of the user's branch, which is copied here if it is new."""
        head = self.checkout.head()
        if head != self._shared:
            query = "for-each-ref", "--format=%(objectname) %(refname)", f"--merged={head}"
            tags = self.checkout.git(*query, "refs/tags").splitlines()
            self.copy([head, *(tag.split()[0] for tag in tags)])
            self._copy_submodules(self.checkout.root, head)
            # Jobs and other machines get these: a build may ask `git describe` for its version.
            modules = [f"{commit} refs/modules/{commit}" for commit in self._submodules]
            draft = self.git.folder / "draft"
            draft.write_bytes(os.fsencode("".join(line + "\n" for line in [*modules, *tags])))
            draft.rename(self.git.folder / "packed-refs")
            self._shared = head
        return head

    def copy(self, commits: Iterable[str]) -> None:
        self._copy_from(self.checkout.git, self.checkout.git.present(commits), [self._shared])

    def _copy_from(self, source: Repository, wanted: list[str], known: Iterable[str]) -> None:
        self.git.unpack(source.pack(wanted, filter(None, known)))
        shallow = source.folder / source("rev-parse", "--git-path", "shallow")
        if shallow.exists():
            with (self.git.folder / "shallow").open("ab") as file:
                file.write(shallow.read_bytes())

    def _copy_submodules(self, folder: Path, commit: str) -> None:
        for path, (mode, inner) in self.git.files(commit).items():
            if mode != SUBMODULE or inner in self._submodules:
                continue
            name, source = str((folder / path).relative_to(self.checkout.root)), folder / path
            if not (source / ".git").exists():
                self.absent.add(name)
                continue
            if not theirs(source).present([inner]):
                raise SwarmError(f"the submodule {name} lacks {inner}; run `git submodule update`")
            self._copy_from(theirs(source), [inner], self._submodules)
            self._submodules.add(inner)
            self._copy_submodules(source, inner)

    def export(self, commit: str, base: str) -> None:
        """Gives the user's repository the objects of `commit`. It has those of `base`."""
        self.checkout.git.unpack(self.git.pack([commit], self.checkout.git.present([base])))

    def move(self, old: str, new: str) -> str:
        self.export(new, old)
        notice = self.checkout.move(old, new)
        self._shared = new
        return notice

    def commit(self, tree: str, message: str, *parents: str) -> str:
        """A commit that may reach the branch, and so is signed if the user's are."""
        if not self.signer:
            return self.git.commit(tree, message, *parents)
        try:
            return self.signer.commit(tree, message, *parents, is_signed=True)
        except GitError as error:
            raise SwarmError(f"commit.gpgSign is set, but signing fails: {error}") from None
