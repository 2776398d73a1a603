"""What jobs need to know of the user's checkout, beyond its commits."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from ouroswarm import toolchains
from ouroswarm.checkout import Checkout
from ouroswarm.config import Config

# Installed or stamped once, and not rebuilt for each change. No setting is in them.
_INSTALLED = (
    "node_modules/ .pnp.* **/.yarn/cache/ **/.yarn/unplugged/ *.egg-info/ *.dist-info/".split()
)
_INSTALLED += ["Cargo.lock"]
# Unless git ignores them, these may be work that the user has yet to commit.
_GENERATED = "vendor/ _version.py __version__.py version.py *.mo".split()


@dataclass(frozen=True)
class Project:
    root: Path
    git_folder: Path
    worktrees: tuple[Path, ...]  # the others
    lent: tuple[str, ...]  # untracked files and folders that each job's tree has too
    agents: tuple[str, ...]  # and those that only workers have: their own programs
    ignore_rules: str  # those of the user's that are in no commit


def describe(checkout: Checkout, config: Config) -> Project:
    root = checkout.root
    ignored, new = checkout.untracked(ignored=True), checkout.untracked(ignored=False)
    built = GitIgnoreSpec.from_lines(config.cache)

    def installed(paths: list[str], patterns: list[str]) -> Iterator[Path]:
        usual = GitIgnoreSpec.from_lines(patterns)
        for path in paths:
            name = path.rstrip("/") + "/" * (root / path).is_dir()  # it may be a link
            if usual.match_file(name) or toolchains.is_environment(root / path):
                yield from [root / path] * (not built.match_file(name))

    def untracked_among(paths: Iterable[Path]) -> tuple[str, ...]:
        """The outermost of those in the checkout that are not hidden."""
        every = {root / path for path in ignored + new}
        chosen = {path for path in paths if root in path.parents and os.path.lexists(path)}
        found = {path for path in chosen if not every.isdisjoint([path, *path.parents])}
        found |= {path for path in every if not chosen.isdisjoint(path.parents)}
        hidden = {path for path in config.paths(config.hidden, root) if root in path.parents}
        return tuple(
            str(path.relative_to(root))
            for path in sorted(found - hidden)
            if found.isdisjoint(path.parents) and hidden.isdisjoint(path.parents)
        )

    on_path = (folder.parent for folder in toolchains.search_path(os.environ.get("PATH", "")))
    lent = [*installed(ignored, _INSTALLED + _GENERATED), *installed(new, _INSTALLED)]
    lent += [*filter(toolchains.is_environment, on_path), *config.paths(config.readable, root)]
    # A test command may name an untracked program too, but that is for the job to build.
    workers = [each.worker or "" for each in (config, *config.variants.values())]
    agents = [path for command in workers for path in toolchains.named_by(command, root)]
    return Project(
        root,
        checkout.folder,
        tuple(folder for folder in checkout.worktrees() if folder != root),
        untracked_among(lent),
        untracked_among(path for path in agents if set(lent).isdisjoint([path, *path.parents])),
        checkout.private_ignore_rules(),
    )
