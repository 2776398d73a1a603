"""Which files outside the system a job's programs are made of. Nothing is run to find out."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ouroswarm import shell

# Tools that look under the home folder: the variable that says where, the usual place, and the
# parts that hold programs and packages rather than keys.
_HOMES = [
    ("RUSTUP_HOME", ".rustup", ["."]),
    ("CARGO_HOME", ".cargo", ["bin", "registry", "git", "config.toml", "config"]),
    ("PYTHONUSERBASE", ".local", ["lib"]),
    ("MAVEN_USER_HOME", ".m2", ["repository", "wrapper"]),
    ("GOMODCACHE", "go/pkg/mod", ["."]),
    ("COREPACK_HOME", ".cache/node/corepack", ["."]),
    ("VOLTA_HOME", ".volta", ["."]),
    ("ASDF_DATA_DIR", ".asdf", ["."]),
    ("MISE_DATA_DIR", ".local/share/mise", ["."]),
]
_SELECTORS = "CONDA_PREFIX GOROOT JAVA_HOME PYENV_VERSION RUSTUP_TOOLCHAIN VIRTUAL_ENV".split()
# An installation with one of these is needed whole; of any other, only the usual parts.
_MARKERS = ["pyvenv.cfg", "conda-meta", "shims", "pkg/tool", "jmods"]
_PARTS = re.compile(r"s?bin|lib(32|64|exec)?|include|share|node_modules|\w+-(\w+-)?linux-\w+")
_DISTRIBUTION = {Path(each) for each in ("/bin", "/sbin", "/usr/bin", "/usr/sbin")}
_LIBRARY = re.compile(r"activate|[^.].*\.(ba)?sh")


def is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))


def search_path(value: str) -> list[Path]:
    folders = dict.fromkeys(value.split(":"))
    return [Path(each) for each in folders if os.path.isabs(each) and os.path.isdir(each)]


def homes() -> tuple[dict[str, str], set[Path]]:
    """The variables that lead tools back to their files, as HOME is empty; and those files."""
    variables = {name: os.environ[name] for name in _SELECTORS if name in os.environ}
    paths = {Path(value) for value in variables.values() if os.path.isabs(value)}
    for name, usual, parts in _HOMES:
        folder = Path(os.environ.get(name) or Path.home() / usual)
        present = [folder / part for part in parts if os.path.exists(folder / part)]
        if usable := [path for path in present if "token" not in _text(path)]:
            variables[name] = str(folder)
            paths.update(usable)
    return variables, paths


def named_by(
    command: str, start: Path | None, search: str = "", unread: Path | None = None
) -> set[Path]:
    """The programs that a command names, and the scripts that those start or import.

    Relative names count only in the command, from `start`. Scripts in `unread` are not read.
    """
    found: set[Path] = set()

    def follow(text: str, beside: Path, start: Path | None = None) -> None:
        for program in shell.programs(text):
            if program.kind == "sourced" and not _LIBRARY.fullmatch(os.path.basename(program.word)):
                continue  # settings, and maybe keys
            names = program.files(str(beside))
            paths = [Path(start or "", each) for each in names if start or os.path.isabs(each)]
            if program.kind == "program" and (place := shutil.which(program.word, path=search)):
                paths += [Path(place)] * os.path.isabs(place)
            for path in paths:
                if program.kind != "program" or os.access(path, os.X_OK):
                    add(path)

    def add(path: Path) -> None:
        path = Path(os.path.normpath(path))
        if path in found or not os.path.isfile(path):
            return
        found.add(path)
        if path.parent in _DISTRIBUTION or unread in path.resolve().parents:
            return
        text, beside = _text(path), path.resolve().parent
        first = text.partition("\n")[0] if text.startswith("#!") else ""
        follow(first[2:], beside)
        if shell.is_script(path.name, text):
            follow(text, beside)
            return
        for name in shell.imports(text):
            if os.path.isfile(beside / name / "__init__.py"):
                found.add(beside / name)
            for suffix in (".js", path.suffix or ".py", "/index.js"):
                add(beside / (name.removesuffix(suffix) + suffix))

    follow(command, start or Path("/"), start)
    return found


class Needs:
    """Gathers paths. `is_wide` tells a folder that holds much else, such as the home folder."""

    def __init__(self, is_wide: Callable[[Path], bool]) -> None:
        self.is_wide = is_wide
        self.paths: set[Path] = set()
        self.import_paths: list[Path] = []  # Python's
        self._prefixes: set[Path] = set()

    def add(self, path: Path) -> None:
        if os.path.isfile(path) or os.path.isdir(path) and not self.is_wide(path):
            self.paths.add(path)

    def add_variables(self, variables: Mapping[str, str]) -> None:
        for value in variables.values():
            for part in filter(os.path.isabs, value.split(":")):
                self.add(Path(part))

    def add_folder_of_programs(self, folder: Path) -> None:
        self.add(folder)
        self._add_surroundings(folder)
        if folder not in _DISTRIBUTION:
            for path in _children(folder):
                is_loose = folder not in self.paths and os.access(path, os.X_OK)
                if os.path.isfile(path) and (is_loose or path.is_symlink()):
                    self.add_program(path)
                elif interpreter := re.match(r"#! ?(/\S+)", _text(path, 256)):
                    self.add_program(Path(interpreter[1]))

    def add_program(self, path: Path) -> None:
        if path not in self.paths:
            self.add(path)
            for each in {path, Path(os.path.realpath(path))}:
                self._add_surroundings(each.parent)

    def _add_surroundings(self, folder: Path) -> None:
        if "node_modules" in folder.parts:
            self.add(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        elif os.path.exists(folder.parent / "package.json") and not self.is_wide(folder.parent):
            self.paths |= {folder, folder.parent / "package.json"}
            self.add_installation(folder.parent)
        else:
            is_inner = folder.name in ("bin", "sbin", "shims")
            self.add_installation(folder.parent if is_inner else folder)

    def add_installation(self, prefix: Path) -> None:
        if prefix in self._prefixes:
            return
        self._prefixes.add(prefix)
        is_whole = any(os.path.exists(prefix / name) for name in _MARKERS)
        if is_whole and not self.is_wide(prefix):
            self.add(prefix)
        elif is_whole or not self.is_wide(prefix):
            for path in _children(prefix):
                is_data = path.parts[-2:] == (".local", "share")  # every program's, and keyrings
                if _PARTS.fullmatch(path.name) and not is_data or path.name == "pyvenv.cfg":
                    self.add(path)
        if is_environment(prefix):
            self.add_folder_of_programs(prefix / "bin")
        for pattern in ("lib", "versions/*/lib"):
            with suppress(OSError):
                for site in sorted(prefix.glob(f"{pattern}/python*/*-packages")):
                    self._add_site(site)

    def _add_site(self, site: Path) -> None:
        """Editable installs, and other .pth files, reach outside their environment."""
        self.import_paths.append(site)
        for path in _children(site):
            if path.suffix in (".pth", ".egg-link"):
                lines = [site / line.strip() for line in _text(path).splitlines() if line.strip()]
                folders = [Path(os.path.normpath(each)) for each in lines if os.path.isdir(each)]
                self.import_paths += folders
            elif re.fullmatch(r"_+editable.*\.py", path.name):
                folders = [Path(each) for each in re.findall(r"'(/[^']+)'", _text(path))]
                folders += [Path(f"{each}.py") for each in folders]
            else:
                continue
            for folder in folders:
                self.add(folder)


def _children(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from sorted(folder.iterdir())


def _text(path: Path, limit: int = 1 << 16) -> str:
    """Nothing, unless it is a text file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(limit)
            return "" if b"\0" in data else os.fsdecode(data)
    return ""
