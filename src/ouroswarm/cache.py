"""Build products, carried from job to job so that a build redoes only what has changed.

A job gets a copy. Only test runs of main put theirs back, and the gate's run of a commit that
then becomes main: what a worker or a refused patch wrote reaches no other commit's job.
"""

import fcntl
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from ouroswarm.process import copy, remove
from ouroswarm.tree import Tree

# Build tools do not reliably notice a changed recipe: make's flags, or CMake's defaults.
_RECIPES = GitIgnoreSpec.from_lines(
    "[Mm]akefile* GNUmakefile *.mk *.mak CMakeLists.txt *.cmake CMakePresets.json configure*"
    " meson.build meson_options.txt meson.options setup.py".split()
)


class BuildCache:
    """One job's use of the cache in `folder`. `key` tells apart builds with other settings."""

    def __init__(self, folder: Path, key: str, patterns: list[str], tree: Tree) -> None:
        self.folder, self.key, self.tree = folder, key, tree
        self.patterns = GitIgnoreSpec.from_lines(patterns)
        self._earlier: dict[str, tuple[str, int]] = {}  # each source's object and time
        self._times: dict[str, int] = {}

    def restore(self, main: str) -> None:
        """Before the checkout, into the empty tree."""
        candidate, trusted = self.folder / "candidate", self.folder / "main"
        if self._manifest(candidate).get("commit") == main:
            with self._lock(fcntl.LOCK_EX):
                if self._manifest(candidate).get("commit") == main:
                    self._replace(trusted, candidate)
        with self._lock(fcntl.LOCK_SH):
            is_own = self._manifest(candidate).get("commit") == self.tree.commit
            source = candidate if is_own else trusted
            sources = self._manifest(source).get("sources")
            if sources and self._fits(sources):
                try:
                    copy(source / "products", self.tree.path)
                    self._earlier = sources
                except OSError:
                    remove(self.tree.path)

    def _fits(self, sources: dict[str, tuple[str, int]]) -> bool:
        """The products of a source that is gone would stay, and could pass for new ones."""
        now = {path: name for path, (_, name) in self.tree.files.items()}
        changed = (path for path in now if path not in sources or sources[path][0] != now[path])
        return sources.keys() <= now.keys() and not any(map(_RECIPES.match_file, changed))

    def date_sources(self) -> None:
        """After the checkout, an unchanged file gets back the time that the build knew."""
        for path, (_, name) in self.tree.files.items():
            earlier, time = self._earlier.get(path, ("", 0))
            if earlier == name and time:
                os.utime(self.tree.path / path, ns=(time, time), follow_symlinks=False)
            self._times[path] = self._time_of(path)

    def save(self, main: str, work: Path) -> None:
        """Takes the products out of the tree, whose job has ended. `work` is a free path."""
        # A source that the job itself changed gets no time, and so is new to the next build.
        sources = {
            path: (name, self._times[path] * (self._times[path] == self._time_of(path)))
            for path, (_, name) in self.tree.files.items()
        }
        with suppress(OSError):  # the next build is then only slower
            (work / "products").mkdir(parents=True)
            for path in list(self._products()):
                (work / "products" / path).parent.mkdir(parents=True, exist_ok=True)
                (self.tree.path / path).rename(work / "products" / path)
            manifest = {"key": self.key, "commit": self.tree.commit, "sources": sources}
            (work / "manifest.json").write_text(json.dumps(manifest))
            with self._lock(fcntl.LOCK_EX):
                slot = "main" if self.tree.commit == main else "candidate"
                self._replace(self.folder / slot, work)

    def _products(self) -> Iterator[str]:
        tracked = self.tree.files.keys() | {
            str(parent) for path in self.tree.files for parent in Path(path).parents
        }
        for folder, folders, files in os.walk(self.tree.path):
            start = Path(folder).relative_to(self.tree.path)
            for name in [*folders, *files]:
                path, is_folder = str(start / name), name in folders
                is_wanted = path not in tracked and self.patterns.match_file(path + "/" * is_folder)
                if is_folder and (is_wanted or name == ".git"):
                    folders.remove(name)
                if is_wanted and name != ".git":
                    yield path

    def _time_of(self, path: str) -> int:
        with suppress(OSError):
            return (self.tree.path / path).lstat().st_mtime_ns
        return 0

    def _manifest(self, slot: Path) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            manifest: dict[str, Any] = json.loads((slot / "manifest.json").read_text())
            if manifest["key"] == self.key:
                return manifest
        return {}

    def _replace(self, slot: Path, source: Path) -> None:
        """By renames, so that a crash leaves no half of a slot. The old one goes with the job."""
        with suppress(FileNotFoundError):
            slot.rename(self.tree.path.with_name(uuid.uuid4().hex))
        source.rename(slot)

    @contextmanager
    def _lock(self, kind: int) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as file:
            fcntl.flock(file, kind)
            yield
