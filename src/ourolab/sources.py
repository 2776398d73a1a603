"""Outside programs and test suites, fetched from Debian or PyPI into a cache.

apt runs with a state folder of our own, so it needs no root and changes nothing on the machine.
"""

import fcntl
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import click
from platformdirs import user_cache_path

from ourolab.process import run, run_or_stop

_GCC_SUITES = ["gcc.c-torture", "gcc.dg", "gcc.target", "c-c++-common"]


def cache_folder() -> Path:
    folder = Path(os.environ.get("OUROLAB_CACHE") or user_cache_path("ourolab")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def debian_source(package: str) -> Path:
    """The unpacked and patched source of a Debian package."""
    return _cached(package, lambda scratch, tree: _fetch_source(package, scratch, tree))


def debian_root() -> Path:
    """A small system that can build packages, with this machine's mirrors."""

    def make(scratch: Path, tree: Path) -> None:
        _apt_options()
        mirrors = sorted((cache_folder() / "apt/parts").iterdir())
        options = ["--variant=buildd", "--include=apt,fakeroot,debhelper,python3"]
        options += ["--skip=cleanup/apt/lists", "--dpkgopt=force-unsafe-io"]
        # Each package's set-up would else index apt's lists, ask debconf and index the manuals.
        thrift = (
            "apt-cache gencaches; rm -f /etc/apt/apt.conf.d/70debconf /var/lib/man-db/auto-update"
        )
        run_or_stop(["mmdebstrap", *options, "", tree, *mirrors], scratch)
        run_or_stop(["chroot", tree, "sh", "-ec", thrift], scratch)

    return _cached("debian-system", make)


def debian_indices() -> tuple[str, str]:
    """What apt knows of every binary package, and of every source package."""
    options, folder = _apt_options(), cache_folder()
    listing = ["apt-get", *options, "indextargets", "--format=$(FILENAME)"]
    texts = []
    for kind in ("Packages", "Sources"):
        paths = run_or_stop([*listing, f"Identifier: {kind}"], folder).stdout.decode().split()
        outcome = run_or_stop(["/usr/lib/apt/apt-helper", "cat-file", *paths], folder)
        texts.append(outcome.stdout.decode(errors="replace"))
    return texts[0], texts[1]


def pypi_source(requirement: str) -> Path:
    """The unpacked sdist of NAME==VERSION."""

    def fetch(scratch: Path, tree: Path) -> None:
        only_source = ["--no-deps", "--no-binary", requirement.partition("==")[0]]
        run_or_stop([sys.executable, "-m", "pip", "download", *only_source, requirement], scratch)
        tree.mkdir()
        run_or_stop(["tar", "xf", next(scratch.glob("*.tar.gz")), "--strip-components=1"], tree)

    return _cached(requirement.replace("==", "-"), fetch)


def gcc_testsuite() -> Path:
    return _cached("gcc-testsuite", _fetch_gcc_testsuite)


def linux_source() -> Path:
    return _cached("linux-6.12", _fetch_linux)


def sqlite_amalgamation() -> Path:
    """The folder of sqlite3.c, which SQLite's own build makes with tclsh."""
    source = debian_source("sqlite3")

    def generate(_: Path, tree: Path) -> None:
        tree.mkdir()
        run_or_stop([source / "configure"], tree)
        run_or_stop(["make", "sqlite3.c"], tree)

    return _cached("sqlite3/amalgamation", generate)


def csmith_program(seed: int) -> Path:
    """Making one takes longer than testing it. Threads may make several at once."""
    path = cache_folder() / "sources" / "csmith" / f"{seed}.c"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            run_or_stop(["csmith", "--seed", str(seed), "-o", "program.c"], Path(scratch))
            Path(scratch, "program.c").replace(path)
    return path


def made_of(name: str, files: dict[str, str]) -> Path:
    """A folder that holds these texts."""

    def write(_: Path, tree: Path) -> None:
        tree.mkdir()
        for file, text in files.items():
            (tree / file).parent.mkdir(parents=True, exist_ok=True)
            (tree / file).write_text(text)

    return _cached(f"{name}-{zlib.crc32(repr(files).encode()):08x}", write)


def conda_gcc(version: int) -> Path:
    """conda-forge's GCC. It is made where it will stay, since conda writes paths into files."""
    prefix = cache_folder() / f"gcc-{version}"
    if not (prefix / "bin/gcc").exists():
        click.echo(f"Preparing GCC {version} in {prefix}", err=True)
        command = ["micromamba", "create", "-y", "-p", str(prefix), "-c", "conda-forge"]
        run_or_stop([*command, f"gcc={version}"], cache_folder())
    return prefix / "bin/gcc"


def _cached(name: str, make: Callable[[Path, Path], None]) -> Path:
    """`make(scratch, tree)` creates `tree`, which enters the cache whole or not at all."""
    folder = cache_folder() / "sources" / name
    if folder.exists():
        return folder
    with open(cache_folder() / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            click.echo(f"Preparing {name} in {folder}", err=True)
            with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
                make(Path(scratch), Path(scratch, "tree"))
                folder.parent.mkdir(exist_ok=True)
                Path(scratch, "tree").rename(folder)
    return folder


def _apt_options() -> list[str]:
    """Options for an up-to-date apt that knows the sources of the machine's Debian mirrors."""
    state = cache_folder() / "apt"
    for name in ("parts", "lists/partial"):
        (state / name).mkdir(parents=True, exist_ok=True)
    system = Path("/etc/apt")
    for path in [*system.glob("sources.list"), *system.glob("sources.list.d/*")]:
        text = path.read_text()
        if re.search(r"debian\.org|debian-archive|/debian\b", text):
            text = re.sub(r"(?m)^Types:.*", "Types: deb deb-src", text)
            text = re.sub(r"(?m)^deb (.*)", r"deb \1\ndeb-src \1", text)
            (state / "parts" / path.name).write_text(text)
    if not any((state / "parts").iterdir()):
        raise click.ClickException("fetching needs apt, with a Debian mirror among its sources")
    options = [
        f"-oDir::Etc::SourceList={state}/none",
        f"-oDir::Etc::SourceParts={state}/parts",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::Cache={state}",
    ]
    run_or_stop(["apt-get", *options, "update"], state)
    return options


def _download(package: str, verb: list[str], index: str, scratch: Path) -> None:
    """Take the newest version that the mirror really has."""
    options = _apt_options()
    listing = run_or_stop(["apt-cache", *options, "madison", package], scratch).stdout.decode()
    complaint = "no mirror lists it"
    for line in listing.splitlines():
        if line.endswith(index):
            version = line.split("|")[1].strip()
            outcome = run(["apt-get", *options, *verb, f"{package}={version}"], scratch)
            if outcome.ok:
                return
            complaint = outcome.stderr
    raise click.ClickException(f"cannot fetch {package}: {complaint}")


def _fetch_source(package: str, scratch: Path, tree: Path) -> None:
    _download(package, ["source", "--download-only", "--only-source"], "Sources", scratch)
    run_or_stop(["dpkg-source", "-x", next(scratch.glob("*.dsc")), tree], scratch)


def _fetch_gcc_testsuite(scratch: Path, tree: Path) -> None:
    _download("gcc-12-source", ["download"], "Packages", scratch)
    run_or_stop(["dpkg-deb", "-x", next(scratch.glob("*.deb")), "package"], scratch)
    archive = next(scratch.glob("package/usr/src/gcc-12/gcc-12*.tar.xz"))
    members = [f"*/gcc/testsuite/{name}" for name in _GCC_SUITES]
    tree.mkdir()
    run_or_stop(["tar", "xf", archive, "--strip-components=3", "--wildcards", *members], tree)


def _fetch_linux(scratch: Path, tree: Path) -> None:
    _download("linux-source-6.12", ["download"], "Packages", scratch)
    run_or_stop(["dpkg-deb", "-x", next(scratch.glob("*.deb")), "package"], scratch)
    archive = scratch / "package/usr/src/linux-source-6.12.tar.xz"
    tree.mkdir()
    run_or_stop(["tar", "xf", archive, "--strip-components=1"], tree)
