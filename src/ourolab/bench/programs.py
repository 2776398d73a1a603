"""The benchmark programs: what to compile, and what to make it do."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ourolab.sources import debian_source, sqlite_amalgamation


@dataclass(frozen=True)
class Step:
    """One run. Its output is checked, and left in the file `previous` for the next step."""

    arguments: list[str]
    checked: bytes = b""  # a pattern for the part of the output to check, if some of it varies

    def relevant(self, output: bytes) -> bytes:
        return b"\n".join(re.findall(self.checked, output)) if self.checked else output


@dataclass(frozen=True)
class Program:
    sources: list[Path]
    flags: list[str]
    steps: list[Step]
    libraries: list[str] = field(default_factory=list)


def _round_trip(*options: str) -> list[Step]:
    text = str(sqlite_amalgamation() / "sqlite3.c")
    return [Step(["-c", *options, text]), Step(["-c", "-d", "previous"])]


def _named(folder: Path, names: str) -> list[Path]:
    return [folder / f"{name}.c" for name in names.split()]


def _sqlite() -> Program:
    folder = sqlite_amalgamation()
    return Program(
        [folder / "sqlite3.c", debian_source("sqlite3") / "test/speedtest1.c"],
        [f"-I{folder}", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"],
        [Step(["--memdb", "--size", "40", "--verify"], rb"Verification Hash: .*")],
        ["-lm"],
    )


def _lua() -> Program:
    sources = sorted((debian_source("lua5.4") / "src").glob("*.c"))
    return Program(
        [path for path in sources if path.name != "luac.c"],
        ["-DLUA_USE_POSIX", f"-I{Path(__file__).parent}"],
        [Step([str(Path(__file__).with_name("mix.lua"))])],
        ["-lm"],
    )


def _zlib() -> Program:
    folder = debian_source("zlib")
    sources = [*sorted(folder.glob("*.c")), folder / "test/minigzip.c"]
    return Program(sources, [f"-I{folder}", "-DHAVE_UNISTD_H"], _round_trip("-9"))


def _bzip2() -> Program:
    names = "blocksort bzip2 bzlib compress crctable decompress huffman randtable"
    return Program(_named(debian_source("bzip2"), names), [], _round_trip("-9"))


def _zstd() -> Program:
    folder = debian_source("libzstd")
    parts = ["common", "compress", "decompress"]
    sources = [path for part in parts for path in sorted(folder.glob(f"lib/{part}/*.c"))]
    sources += _named(folder / "programs", "fileio fileio_asyncio timefn util zstdcli")
    macros = "ZSTD_NO_INTRINSICS ZSTD_DISABLE_ASM DYNAMIC_BMI2=0 ZSTD_LEGACY_SUPPORT=0"
    macros += " ZSTD_NOBENCH ZSTD_NODICT ZSTD_NOTRACE"
    steps = [step for level in ("-3", "-9", "-15") for step in _round_trip(level)]
    return Program(sources, ["-D" + macro for macro in macros.split()], steps)


PROGRAMS: dict[str, Callable[[], Program]] = {
    "sqlite": _sqlite,
    "lua": _lua,
    "zlib": _zlib,
    "bzip2": _bzip2,
    "zstd": _zstd,
}
