"""What jobs need to know of the user's checkout, beyond its commits."""

import os
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from ouroswarm import toolchains
from ouroswarm.checkout import Checkout
from ouroswarm.config import Config

# Untracked, but installed or stamped once, and not rebuilt for each change. No setting is in them.
_ENVIRONMENT = GitIgnoreSpec.from_lines(
    "node_modules/ .pnp.* **/.yarn/cache/ **/.yarn/unplugged/ vendor/ *.egg-info/ *.dist-info/"
    " Cargo.lock _version.py __version__.py version.py *.mo".split()
)


@dataclass(frozen=True)
class Project:
    root: Path
    git_folder: Path
    worktrees: tuple[Path, ...]  # the others
    lent: tuple[str, ...]  # untracked files and folders that each job's tree has too
    ignore_rules: str  # those of the user's that are in no commit


def describe(checkout: Checkout, config: Config) -> Project:
    root = checkout.root
    untracked = checkout.untracked(ignored=True) + checkout.untracked(ignored=False)
    found = {
        path.rstrip("/")
        for path in untracked
        if _ENVIRONMENT.match_file(path + "/" * (root / path).is_dir())
        or toolchains.is_environment(root / path)
    }
    built = GitIgnoreSpec.from_lines(config.cache)
    found = {path for path in found if not built.match_file(path + "/")}
    # A test command may name an ignored program too, but that is for the job to build.
    workers = [each.worker or "" for each in (config, *config.variants.values())]
    named = {path for command in workers for path in toolchains.named_by(command, root)}
    named |= {
        folder.parent
        for folder in toolchains.search_path(os.environ.get("PATH", ""))
        if toolchains.is_environment(folder.parent)
    }
    named |= set(config.paths(config.readable, root))
    for path in named:
        if root in path.parents and os.path.lexists(path):
            name = str(path.relative_to(root))
            if any(f"{name}/".startswith(each.rstrip("/") + "/") for each in untracked):
                found.add(name)
            else:
                found |= {each.rstrip("/") for each in untracked if each.startswith(name + "/")}
    hidden = set(config.paths(config.hidden, root))
    lent = [
        path
        for path in sorted(found)
        if hidden.isdisjoint([root / path, *(root / path).parents[: len(Path(path).parts)]])
        and found.isdisjoint(map(str, Path(path).parents))
    ]
    others = tuple(folder for folder in checkout.worktrees() if folder != root)
    return Project(root, checkout.folder, others, tuple(lent), checkout.private_ignore_rules())
