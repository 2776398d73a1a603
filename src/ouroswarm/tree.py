"""A job's working tree: made from a commit, and read back as one."""

import os
import re
import shutil
from pathlib import Path

from ouroswarm.git import LINK, SUBMODULE, Repository
from ouroswarm.process import remove

_LARGE_FILE = re.compile(rb"version https://git-lfs\S+\noid sha256:((\w\w)(\w\w)\w{60})\n")


def exactly(path: str) -> str:
    """The pattern, as in .gitignore, of one path."""
    return "/" + re.sub(r"([][*?\\ ])", r"\\\1", path.rstrip("/"))


def contents(git: Repository, commit: str) -> dict[str, tuple[str, str]]:
    """The mode and object of each file, submodules' too. A submodule comes before its files."""
    found: dict[str, tuple[str, str]] = {}
    for path, entry in git.files(commit).items():
        if entry.mode != SUBMODULE:
            found[path] = entry
        elif git.present([entry.object]):
            found[path] = entry
            found |= {f"{path}/{name}": each for name, each in contents(git, entry.object).items()}
    return found


class Tree:
    def __init__(self, git: Repository, commit: str, folder: Path) -> None:
        self.git, self.commit, self.path = git, commit, folder / "tree"
        self.files = contents(git, commit)
        self._index, self._rules = folder / "index", folder / "exclude"

    def check_out(self, objects: Path, left_out: str) -> None:
        """`objects` is where the job sees ours. What `left_out` matches is in no snapshot."""
        self._rules.write_bytes(os.fsencode(left_out + "\n__pycache__/\n"))
        own = self._make_repository(self.path, self.commit, self._index, objects)
        shutil.copy(self._rules, own / "info/exclude")
        if (packed := self.git.folder / "packed-refs").exists():
            tags = [line for line in packed.open("rb") if b" refs/tags/" in line]
            (own / "packed-refs").write_bytes(b"".join(tags))
        for number, (path, (mode, commit)) in enumerate(self.files.items()):
            if mode == SUBMODULE:
                index = self._index.with_suffix(f".{number}")
                self._make_repository(self.path / path, commit, index, objects)

    def _make_repository(self, tree: Path, commit: str, index: Path, objects: Path) -> Path:
        """It borrows our objects, and cannot alter them."""
        own = tree / ".git"
        for folder in ("info", "objects/info", "refs/heads"):
            (own / folder).mkdir(parents=True)
        self.git.over(tree, index)("read-tree", "--reset", "-u", commit)
        shutil.copy2(index, own / "index")
        (own / "HEAD").write_text("ref: refs/heads/main\n")
        (own / "refs/heads/main").write_text(commit + "\n")
        (own / "objects/info/alternates").write_bytes(os.fsencode(objects))
        if (self.git.folder / "shallow").exists():
            shutil.copy(self.git.folder / "shallow", own)
        if len(commit) == 64:
            settings = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
            (own / "config").write_text(settings)
        return own

    def fill_large_files(self, store: Path) -> None:
        """Does the work of Git LFS's filter, from what it has stored. They stay as they are."""
        filled = []
        for name, (mode, _) in self.files.items():
            path = self.path / name
            if mode not in (LINK, SUBMODULE) and path.stat().st_size < 1024:
                pointer = _LARGE_FILE.match(path.read_bytes())
                source = pointer and store / b"/".join(pointer.group(2, 3, 1)).decode()
                if source and source.is_file():
                    shutil.copyfile(source, path)
                    filled.append(name)
        git = self.git.over(self.path, self._index)
        own = sorted(set(filled) & set(git.listing("ls-files", "-z")))
        data = os.fsencode("".join(name + "\0" for name in own))
        git.call("update-index", "--assume-unchanged", "-z", "--stdin", data=data)
        shutil.copy2(self._index, self.path / ".git/index")

    def snapshot(self) -> str:
        """Stores what is in the tree. Git meets no .git in it, whose settings could run code."""
        aside = self._index.with_name("aside")
        aside.mkdir()
        moved: dict[Path, Path] = {}
        try:
            for folder, folders, files in os.walk(self.path):
                if ".git" in folders + files:
                    own = Path(folder, ".git")
                    moved[own] = own.rename(aside / str(len(moved)))
            git = self.git.over(self.path, self._index, excludesFile=str(self._rules))
            git("add", "-A")
            return git("write-tree")
        finally:
            for own, place in moved.items():
                place.rename(own)
            remove(aside)
