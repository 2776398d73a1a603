"""The benchmark programs: what to compile, and what to make it do."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ourolab.sources import debian_source, sqlite_amalgamation

HERE = Path(__file__).parent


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
    steps: list[Step]  # with none, it is not linked
    libraries: list[str] = field(default_factory=list)
    stage: str = "-c"  # or "-E", or nothing for sources that are each a program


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
        ["-DLUA_USE_POSIX", f"-I{HERE}"],
        [Step([str(HERE / "mix.lua")])],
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


def _stb() -> Program:
    return Program([HERE / "images.c"], [f"-I{debian_source('libstb')}"], [Step([])], ["-lm"])


def _mbedtls() -> Program:
    folder = debian_source("mbedtls")
    names = "aes bignum chacha20 chachapoly constant_time platform_util poly1305 sha1 sha256 sha512"
    flags = [f"-I{folder}/include", f"-I{HERE}", "-DMBEDTLS_CONFIG_FILE=<ciphers_config.h>"]
    return Program([*_named(folder / "library", names), HERE / "ciphers.c"], flags, [Step([])])


def _chipmunk() -> Program:
    folder = debian_source("chipmunk")
    sources = [path for path in sorted(folder.glob("src/*.c")) if path.stem != "cpHastySpace"]
    flags = [f"-I{folder}/include", "-DNDEBUG", "-ffp-contract=off"]
    return Program([*sources, HERE / "physics.c"], flags, [Step([])], ["-lm"])


def _mujs() -> Program:
    folder = debian_source("mujs")
    sources = [*sorted(folder.glob("js*.c")), *_named(folder, "main regexp utf")]
    return Program(sources, [], [Step([str(HERE / "mix.js")])], ["-lm"])


WHOLE_PROGRAMS: dict[str, Callable[[], Program]] = {
    "sqlite": _sqlite,
    "lua": _lua,
    "zlib": _zlib,
    "bzip2": _bzip2,
    "zstd": _zstd,
    "stb": _stb,
    "mbedtls": _mbedtls,
    "chipmunk": _chipmunk,
    "mujs": _mujs,
}
