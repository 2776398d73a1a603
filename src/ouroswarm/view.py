"""What a job may read of the machine: only what is found to be needed."""

import os
import pwd
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from ouroswarm import agents, toolchains
from ouroswarm.config import Config
from ouroswarm.project import Project

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt /sys /nix/store"
    " /gnu/store /snap /var/cache/fontconfig".split()
)
_SHARED = ["/tmp", "/var/tmp", "/run", "/proc", "/dev"]
_ALWAYS_HIDDEN = ["~/.ssh", "~/.gnupg", "~/.aws", "/run/user", "/run/docker.sock"]


def own_folder() -> Path:
    """Where every swarm of this user keeps its jobs and build cache."""
    return user_cache_path("ouroswarm").resolve()


class View:
    """For workers or for tests. `passed` are the variables that the user has them given."""

    def __init__(
        self, config: Config, project: Project, passed: Mapping[str, str], is_worker: bool
    ) -> None:
        root = self.root = project.root
        self._checkouts = [root, *project.worktrees]
        self._crowded = [*self._checkouts, *_homes(), *map(Path, [*_SHARED, tempfile.gettempdir()])]
        self.variables, tool_files = toolchains.homes()
        commands = [config.test, config.setup or "", *config.checks]
        commands += [agents.program(config)] * is_worker
        needs = self._gather(project, commands, passed, tool_files)
        self.sources = self._installed_sources(needs.import_paths)

        private = [*_ALWAYS_HIDDEN, *config.hidden]
        self.hidden = {_real(path) for path in config.paths(private, root)}
        self.hidden |= {own_folder(), project.git_folder, *_private_settings()}
        if config.tls:
            self.hidden.add(_real(Path(config.tls.key).expanduser()))
        self.links: dict[Path, str] = {}  # those on the way to what is shown
        # Whether each path is shown. One without a rule follows the nearest folder that has one.
        self.rules = dict.fromkeys([*self._checkouts, *_homes()], False) | {Path("/"): False}
        for path in [*map(Path, _SYSTEM), *needs.paths]:
            if not self._is_withheld(_real(path)) or self._is_link_out(path):
                self._show(path)
        self.readable = config.paths(config.readable, root)
        for path in self.readable:
            self._show(path)
        self.rules |= dict.fromkeys(self.hidden, False)

    def _gather(
        self, project: Project, commands: list[str], passed: Mapping[str, str], more: set[Path]
    ) -> toolchains.Needs:
        needs, search = toolchains.Needs(self._is_wide), passed.get("PATH", "")
        for folder in filter(toolchains.is_environment, map(self.root.joinpath, project.lent)):
            needs.add_installation(folder)
        for name, value in re.findall(r"""\b(\w*PATH)=["']?([^\s"';]+)""", "\n".join(commands)):
            needs.add_variables({name: value})
            search += f":{value}" * (name == "PATH")
        for folder in toolchains.search_path(search):
            needs.add_folder_of_programs(folder)
        if base := self.variables.get("PYTHONUSERBASE"):
            needs.add_installation(Path(base))
        # Not from the checkout's scripts, through which a merged patch could ask to see more.
        for command in commands:
            for path in toolchains.named_by(command, None, search, self.root):
                needs.add_program(path)
        for path in more:
            needs.add(path)
        needs.add_variables(passed)
        return needs

    def _is_wide(self, folder: Path) -> bool:
        real = _real(folder)
        return any(each.is_relative_to(real) for each in self._crowded)

    def _is_withheld(self, path: Path) -> bool:
        """Of another worktree, only an environment is shown; of this one, the job has its own."""
        line = [path, *path.parents]
        if not self.hidden.isdisjoint(line) or path.parts[1:2] in (("proc",), ("dev",)):
            return True
        inside = next((n for n, each in enumerate(line) if each in self._checkouts), None)
        return inside is not None and not any(map(toolchains.is_environment, line[:inside]))

    def _is_link_out(self, path: Path) -> bool:
        """Whether it reaches the checkout by a link, which must then lead to the job's tree."""
        return _real(path).is_relative_to(self.root) and not path.is_relative_to(self.root)

    def _show(self, path: Path) -> None:
        if os.path.exists(path):
            self.links.update(_links_to(path))
            if not _real(path).is_relative_to(self.root):
                self.rules[_real(path)] = True

    def shows(self, path: Path) -> bool:
        return next(self.rules[each] for each in [path, *path.parents] if each in self.rules)

    def sockets(self) -> set[Path]:
        """Other programs' sockets, which lie among what is shown."""
        names: list[str] = []
        with suppress(OSError):
            lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
            names += ["/" + line.partition(" /")[2] for line in lines if " /" in line]
        # One that was bound by a relative name is listed without its folder.
        for folder in filter(self.rules.get, self.rules):
            with suppress(OSError), os.scandir(folder) as entries:
                names += [each.path for each in entries if not each.is_dir() and not each.is_file()]
        paths = {_real(Path(name)) for name in names} - set(self.readable)
        return {path for path in paths if self.shows(path) and _is_socket(path)}

    def _installed_sources(self, import_paths: list[Path]) -> list[Path]:
        """The tree's folders that Python must try first, or it would import another copy."""
        found = [
            real.relative_to(checkout)
            for real in map(_real, import_paths)
            for checkout in self._checkouts
            if real.is_relative_to(checkout) and not real.name.endswith("-packages")
        ]
        packages = [path.parent.name for path in self.root.glob("src/*/__init__.py")]
        if any(os.path.exists(folder / name) for folder in import_paths for name in packages):
            found.append(Path("src"))
        return list(dict.fromkeys(found))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_socket(path: Path) -> bool:
    with suppress(OSError):
        return stat.S_ISSOCK(path.stat().st_mode)
    return False


def _homes() -> list[Path]:
    found = [Path.home()]
    with suppress(KeyError):
        found.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return [_real(path) for path in found]


def _links_to(path: Path) -> Iterable[tuple[Path, str]]:
    for each in [*reversed(path.parents), path]:
        if each.is_symlink():
            place, target = _real(each.parent) / each.name, os.readlink(each)
            yield place, target
            yield from _links_to(place.parent / target)


@cache
def _private_settings() -> list[Path]:
    """What in /etc we can read and others cannot, as when we are root."""

    def walk(folder: str) -> Iterator[Path]:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if not entry.stat(follow_symlinks=False).st_mode & stat.S_IROTH:
                    yield from [Path(entry.path)] * os.access(entry.path, os.R_OK)
                elif entry.is_dir(follow_symlinks=False):
                    yield from walk(entry.path)

    return list(walk("/etc"))
