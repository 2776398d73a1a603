"""The words that go before a job's command to confine it, and where the job finds its folders."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ouroswarm.config import Config
from ouroswarm.process import copy, remove
from ouroswarm.project import Project
from ouroswarm.toolchains import is_environment
from ouroswarm.view import View

Mount = tuple[str | Path, ...]  # one of bubblewrap's options


class Places(NamedTuple):
    tree: Path
    scratch: Path
    tools: Path  # what the job may read but not write
    objects: Path


def usual_tree(project: Project) -> Path:
    """One path for all jobs, so that test ids and build products may hold it."""
    return Path("/swarm/work", project.root.name)


class Unconfined:
    def __init__(self, config: Config, project: Project, real: Places) -> None:
        self.config, self.project = config, project
        self.folder = real.tree.parent
        self.real = self.seen = real

    def lend(self, name: str) -> None:
        """A copy, so that links in it, as in an npm workspace, lead into the job's tree."""
        source, place = self.project.root / name, self.real.tree / name
        if is_environment(source):
            place.symlink_to(source)
        else:
            copy(source.resolve(), place)

    def words(self, view: View, has_network: bool, variables: list[str]) -> list[str]:
        return []


class Container(Unconfined):
    def words(self, view: View, has_network: bool, variables: list[str]) -> list[str]:
        if self.config.container_stop:
            stop = self._filled(self.config.container_stop, variables)
            (self.folder / "stop.json").write_text(json.dumps(stop))
        return self._filled(self.config.container, variables)

    def _filled(self, template: list[str], variables: list[str]) -> list[str]:
        places = self.real._asdict() | {"name": "ouroswarm-" + self.folder.name}
        words = []
        for word in template:
            for key, value in places.items():
                word = word.replace(f"{{{key}}}", str(value))
            if "{variable}" in word:
                words += [word.replace("{variable}", name) for name in variables if name != "PATH"]
            else:
                words.append(word)
        return words


def stop_container(folder: Path) -> None:
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        words = json.loads((folder / "stop.json").read_text())
        subprocess.run(words, capture_output=True, timeout=60)


class Bubblewrap(Unconfined):
    """An empty root, with the view mounted in it. The checkout's path leads to the job's tree."""

    def __init__(self, config: Config, project: Project, real: Places) -> None:
        super().__init__(config, project, real)
        others = (Path("/swarm", name) for name in Places._fields[1:])
        self.seen = Places(usual_tree(project), *others)
        self._lent: list[str] = []

    def lend(self, name: str) -> None:
        if (self.project.root / name).is_dir():
            (self.real.tree / name).mkdir()
            self._lent.append(name)
        else:
            copy((self.project.root / name).resolve(), self.real.tree / name)

    def words(self, view: View, has_network: bool, variables: list[str]) -> list[str]:
        real, seen = self.real, self.seen
        # Mount points are made in it, so it is new for each command: no link can lie in wait.
        temporary = tempfile.mkdtemp(dir=self.folder)
        mounts: list[Mount] = [
            ("--proc", "/proc"),
            ("--dev", "/dev"),
            ("--bind", temporary, "/tmp"),
        ]
        mounts += [("--bind", real.scratch.with_name("shm"), "/dev/shm"), *self._machine(view)]
        mounts += [*self._links(view), *self._tree(view, seen.tree)]
        if view.shows(view.root.parent):  # no link can be made in what is read-only, as /opt is
            mounts += self._tree(view, view.root)
        mounts += [("--bind", real.scratch, seen.scratch), ("--ro-bind", real.tools, seen.tools)]
        mounts += [("--ro-bind", real.objects, seen.objects)]
        covers = [mount[1] for mount in mounts if mount[0] == "--tmpfs"]
        mounts += [("--remount-ro", path) for path in [*covers, "/dev", "/"]]
        words = [_bwrap(), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        if has_network:  # with it come the machine's abstract sockets, which have no path to hide
            scoped = [sys.executable, "-I", "-S", str(Path(__file__).with_name("landlock.py"))]
            words = [*scoped, *words, "--share-net"]
        words += [str(word) for mount in mounts for word in mount]
        return [*words, "--chdir", str(seen.tree), "--"]

    def _machine(self, view: View) -> Iterator[Mount]:
        for path, is_shown in sorted((view.rules | dict.fromkeys(view.sockets(), False)).items()):
            if is_shown and not view.shows(path.parent):
                yield "--ro-bind-try", path, path
            elif not is_shown and view.shows(path.parent) and path != view.root:
                yield from _cover(path, path)

    def _links(self, view: View) -> Iterator[Mount]:
        root, tree = view.root, self.seen.tree
        links = {path: to for path, to in view.links.items() if not path.is_relative_to(root)}
        for path in view.readable:  # so that `../library` means what it does in the checkout
            beside = Path(os.path.normpath(tree / os.path.relpath(path, root)))
            if beside.parent.is_relative_to(tree.parent) and not beside.is_relative_to(tree):
                links[beside] = str(path)
        for path, target in (links | {root: str(tree)}).items():
            if not view.shows(path.parent) and links.keys().isdisjoint(path.parents):
                yield "--symlink", target, path

    def _tree(self, view: View, place: Path) -> Iterator[Mount]:
        yield "--bind", self.real.tree, place
        for name in self._lent:
            if os.path.realpath(self.real.tree / name) == str(self.real.tree / name):
                yield self._mount_lent(name, place)
                for path in view.hidden:
                    if view.root / name in path.parents:
                        yield from _cover(path, place / path.relative_to(view.root))

    def _mount_lent(self, name: str, tree: Path) -> Mount:
        """Tools write caches in node_modules and the like. An overlay keeps those to the job."""
        source = (self.project.root / name).resolve()
        if tree != self.seen.tree or not _has_overlays(self.folder.parent):
            return "--ro-bind", source, tree / name
        layers = [self.folder / f"{kind}-{self._lent.index(name)}" for kind in ("upper", "work")]
        for layer in layers:
            layer.mkdir(exist_ok=True)
        return "--overlay-src", source, "--overlay", *layers, tree / name


def _cover(path: Path, place: Path) -> Iterator[Mount]:
    if os.path.isdir(path):
        yield "--tmpfs", place
    elif os.path.exists(path):
        yield "--ro-bind", os.devnull, place


def _bwrap() -> str:
    return shutil.which("bwrap") or "bwrap"


@cache
def _has_overlays(jobs: Path) -> bool:
    """They take bubblewrap 0.11, Linux 5.11, and a file system that is not itself an overlay."""
    folder = tempfile.mkdtemp(dir=jobs)
    lower, *layers = (tempfile.mkdtemp(dir=folder) for _ in range(3))
    words = [_bwrap(), "--unshare-all", "--ro-bind", "/", "/", "--overlay-src", lower]
    try:
        trial = [*words, "--overlay", *layers, lower, "/bin/sh", "-c", ":"]
        return not subprocess.run(trial, capture_output=True).returncode
    finally:
        remove(Path(folder))


KINDS = {"bubblewrap": Bubblewrap, "container": Container, "none": Unconfined}
