"""The benchmark programs: what to compile, and what to make it do."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ourolab.sources import debian_source, made_of, sqlite_amalgamation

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
        ["-DLUA_USE_POSIX", "-Dluai_makeseed(L)=1", f"-I{HERE}"],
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


def _all_but(folder: Path, pattern: str, left_out: str = "") -> list[Path]:
    """`left_out` is a regular expression for the names of files."""
    paths = sorted(folder.glob(pattern))
    return [path for path in paths if not (left_out and re.search(left_out, path.stem))]


def _driven(driver: str, sources: list[Path], flags: list[str], *arguments: str) -> Program:
    flags = [*flags, "-ffp-contract=off"]
    return Program([*sources, HERE / f"{driver}.c"], flags, [Step([*arguments])], ["-lm"])


def _opus() -> Program:
    folder = debian_source("opus")
    parts = ["celt", "silk", "silk/float", "src"]
    sources = [p for part in parts for p in _all_but(folder / part, "*.c", "demo|compare")]
    flags = [f"-I{folder / part}" for part in [*parts, "include"]]
    return _driven(
        "speech", sources, [*flags, "-DOPUS_BUILD", "-DVAR_ARRAYS", "-DHAVE_LRINTF", "-U__SSE__"]
    )


def _webp() -> Program:
    folder = debian_source("libwebp")
    parts = ["sharpyuv", "src/dec", "src/dsp", "src/enc", "src/utils"]
    sources = [p for part in parts for p in _all_but(folder / part, "*.c", "_(mips|msa|sse|neon)")]
    sources += _named(folder / "sharpyuv", "sharpyuv_neon sharpyuv_sse2")
    settings = made_of("webp", {"src/webp/config.h": "#define HAVE_BUILTIN_BSWAP32\n"})
    return _driven(
        "pictures", sources, [f"-I{folder}", f"-I{settings}", "-DHAVE_CONFIG_H", "-DNDEBUG"]
    )


def _bignum() -> Program:
    folder = debian_source("libtommath")
    return _driven("numbers", _all_but(folder, "bn_*.c"), [f"-I{folder}"])


def _pcre2() -> Program:
    folder = debian_source("pcre2") / "src"
    names = {"config.h": "generic", "pcre2.h": "generic", "pcre2_chartables.c": "dist"}
    made = made_of(
        "pcre2", {name: (folder / f"{name}.{end}").read_text() for name, end in names.items()}
    )
    sources = _all_but(folder, "pcre2_*.c", "dftables|fuzz|jit_[mt]|printint|ucptables")
    flags = [f"-I{folder}", f"-I{made}", "-DHAVE_CONFIG_H", "-DPCRE2_CODE_UNIT_WIDTH=8"]
    text = str(sqlite_amalgamation() / "sqlite3.c")
    return _driven("patterns", [*sources, made / "pcre2_chartables.c"], flags, text)


def _fairymax() -> Program:
    folder = debian_source("fairymax")
    step = Step([str(folder / "data/fmax.ini")], rb"(?m)^move .*")
    return Program([HERE / "chess.c"], [f"-I{folder}"], [step])


def _with_ogg(driver: str, folder: Path, left_out: str) -> Program:
    ogg = debian_source("libogg")
    widths = [(sign, bits) for sign in ("", "u") for bits in (16, 32, 64)]
    types = "".join(f"typedef {sign}int{bits}_t ogg_{sign}int{bits}_t;\n" for sign, bits in widths)
    made = made_of("ogg", {"ogg/config_types.h": "#include <stdint.h>\n" + types})
    sources = [*_all_but(folder, "lib/*.c", left_out), ogg / "src/bitwise.c"]
    folders = [folder / "include", folder / "lib", ogg / "include", made]
    return _driven(driver, sources, [f"-I{each}" for each in folders])


def _theora() -> Program:
    return _with_ogg("film", debian_source("libtheora"), "cpu|disabled")


def _vorbis() -> Program:
    return _with_ogg("music", debian_source("libvorbis"), "barkmel|psytune|tone|vorbisfile")


def _expat() -> Program:
    folder = debian_source("expat") / "expat/lib"
    macros = "BYTEORDER 1234", "XML_DTD 1", "XML_GE 1", "XML_NS 1", "XML_DEV_URANDOM 1"
    made = made_of("expat", {"expat_config.h": "".join(f"#define {each}\n" for each in macros)})
    return _driven(
        "markup", _named(folder, "xmlparse xmlrole xmltok"), [f"-I{folder}", f"-I{made}"]
    )


def _kissfft() -> Program:
    folder = debian_source("kissfft")
    return _driven("spectra", _named(folder, "kiss_fft kiss_fftr"), [f"-I{folder}"])


def _brotli() -> Program:
    folder = debian_source("brotli") / "c"
    flags = [f"-I{folder}/include", "-ffp-contract=off"]
    steps = [step for level in ("-2", "-7") for step in _round_trip(level)]
    return Program(_all_but(folder, "*/*.c"), flags, steps, ["-lm"])


def _loop(name: str) -> Callable[[], Program]:
    rounds = 50_000 if name == "matrix_product" else 1_000_000
    return lambda: _driven("loops", [], [f"-DLOOP={name}", f"-DROUNDS={rounds}"])


LOOPS = {
    name: _loop(name)
    for name in re.findall(r"(?m)^LOOP_OF\((\w+),", (HERE / "loops.c").read_text())
}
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
    "opus": _opus,
    "webp": _webp,
    "bignum": _bignum,
    "pcre2": _pcre2,
    "fairymax": _fairymax,
    "theora": _theora,
    "vorbis": _vorbis,
    "expat": _expat,
    "kissfft": _kissfft,
    "brotli": _brotli,
}
