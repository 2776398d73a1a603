"""The suites, and how each becomes a list of tests."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ourolab.sources import debian_source, gcc_testsuite
from ourolab.suites.dejagnu import read_test, with_expected_ending
from ourolab.suites.model import Goal, Target, Test
from ourolab.suites.warnings import is_about_warnings

CSMITH_FLAGS = ["-w", "-I/usr/include/csmith"]
_DG_FOLDERS = ["", "atomic", "cpp", "format", "noncompile", "tls", "torture", "weak"]
_EXTENSIONS = (
    "adx aesdec aesdeclast aesenc aesenclast aesimc aeskeygenassist avx avx2 bmi bmi2 f16c fma "
    "pclmulqdq sha1msg1 sha1msg2 sha1nexte sha1rnds4 sha256msg1 sha256msg2 sha256rnds2 "
    "sse sse2 sse3 ssse3 sse4_1 sse4_2 "
    "avx512bitalg avx512bitalgvl avx512bw avx512cd avx512dq avx512f avx512ifma avx512vbmi avx512vl "
    "avx512vpopcntdq"
).split()


def _gcc_tests(folder: str, goal: Goal, defaults: list[str], target: Target) -> Iterator[Test]:
    root = gcc_testsuite()
    for path in sorted((root / folder).glob("*.c")):
        yield read_test(path, str(path.relative_to(root)), target, goal, defaults)


def _torture(folder: str, goal: Goal, flags: list[str], target: Target) -> Iterator[Test]:
    for test in _gcc_tests("gcc.c-torture/" + folder, goal, [], target):
        quiet = [] if test.is_rejected else ["-w"]
        yield replace(test, flags=quiet + flags + test.flags, takes_levels=True)


def _builtins(target: Target) -> Iterator[Test]:
    flags = ["-fno-tree-loop-distribute-patterns"]
    for test in _torture("execute/builtins", Goal.RUN, flags, target):
        [path] = test.sources
        if not path.stem.endswith("-lib"):
            sources = [path, path.with_stem(path.stem + "-lib"), path.parent / "lib/main.c"]
            yield replace(test, sources=sources)


def _dg(kind: str, target: Target) -> Iterator[Test]:
    for folder in _DG_FOLDERS:
        has_levels = folder in ("atomic", "torture")
        defaults = [] if has_levels or folder == "noncompile" else ["-ansi", "-pedantic-errors"]
        for test in _gcc_tests("gcc.dg/" + folder, Goal.COMPILE, defaults, target):
            runs = test.goal is Goal.RUN
            if kind == ("reject" if test.is_rejected else "run" if runs else "compile"):
                yield replace(test, takes_levels=has_levels and not test.is_rejected)


def _common(target: Target) -> Iterator[Test]:
    for folder in ("", "cpp", "torture"):
        for test in _gcc_tests("c-c++-common/" + folder, Goal.COMPILE, [], target):
            yield replace(test, takes_levels=folder == "torture")


def _warnings(target: Target) -> Iterator[Test]:
    if target.architecture != "x86_64":
        return
    strict = ["-ansi", "-pedantic-errors"]
    for folder in ("gcc.dg", "gcc.dg/cpp", "gcc.dg/format", "c-c++-common", "c-c++-common/cpp"):
        defaults = strict if folder in ("gcc.dg", "gcc.dg/cpp") else []
        for test in _gcc_tests(folder, Goal.COMPILE, defaults, target):
            if is_about_warnings(test.sources[0].read_text(errors="replace")):
                yield _for_warnings(test)


def _for_warnings(test: Test) -> Test:
    return replace(
        test,
        name=test.name + " warnings",
        goal=Goal.PREPROCESS if test.goal is Goal.PREPROCESS else Goal.COMPILE,
        sources=test.sources[:1],
        flags=["-fdiagnostics-plain-output", *test.flags],
        compares_warnings=True,
    )


def _intrinsics(target: Target) -> Iterator[Test]:
    root = gcc_testsuite()
    for path in sorted((root / "gcc.target/i386").glob("*.c")):
        is_x86 = target.architecture in ("x86_64", "i686")
        if is_x86 and path.name.partition("-")[0] in _EXTENSIONS:
            test = read_test(path, str(path.relative_to(root)), target, Goal.COMPILE, [])
            if test.goal is Goal.RUN:
                yield replace(test, flags=["-w", *test.flags])


def _sanitised(kind: str, flags: list[str], target: Target) -> Iterator[Test]:
    for folder in ("c-c++-common/", "gcc.dg/"):
        for test in _gcc_tests(folder + kind, Goal.COMPILE, [], target):
            if test.goal is Goal.RUN:
                test = with_expected_ending(test, target)
                yield replace(test, flags=["-w", *flags, *test.flags], takes_levels=True)


def _tcc(_: Target) -> Iterator[Test]:
    folder = debian_source("tcc") / "tests"
    for path in sorted(folder.glob("tests2/*.c")):
        yield program_test("tcc/" + path.name, path, ["-w", "-pthread"])
    for path in sorted(folder.glob("pp/*.[cS]")):
        yield Test("tcc/pp/" + path.name, Goal.PREPROCESS, [path], ["-P"], compares_output=True)


def _mcpp(_: Target) -> Iterator[Test]:
    folder = debian_source("mcpp")
    flags = ["-std=c99"]
    for path in sorted(folder.glob("test-c/[ni]_*.c")):
        yield Test("mcpp/" + path.name, Goal.RUN, [path], flags)
    for path in sorted(folder.glob("test-c/e_*.c")):
        strict = [*flags, "-pedantic-errors"]
        yield Test("mcpp/" + path.name, Goal.PREPROCESS, [path], strict, is_rejected=True)
    for path in sorted(folder.glob("test-t/n_*.t")):
        as_c = [*flags, "-P", "-x", "c"]
        yield Test("mcpp/" + path.name, Goal.PREPROCESS, [path], as_c, compares_output=True)


def program_test(name: str, path: Path, flags: list[str]) -> Test:
    return Test(name, Goal.RUN, [path], flags, compares_output=True, takes_levels=True)


def csmith_tests(first_seed: int, count: int) -> Iterator[Test]:
    for seed in range(first_seed, first_seed + count):
        test = program_test(f"csmith/{seed}", Path("csmith.c"), CSMITH_FLAGS)
        yield replace(test, csmith_seed=seed)


def local_tests(path: Path, target: Target) -> Iterator[Test]:
    """The user's own files. Each is run, unless its `dg-` directives say otherwise."""
    for source in sorted(path.rglob("*.c")) if path.is_dir() else [path]:
        test = read_test(source.resolve(), str(source), target, Goal.RUN, [])
        yield replace(test, compares_output=test.goal is Goal.RUN, takes_levels=True)
        if is_about_warnings(source.read_text(errors="replace")):
            yield _for_warnings(test)


SUITES: dict[str, Callable[[Target], Iterator[Test]]] = {
    "execute": partial(_torture, "execute", Goal.RUN, []),
    "ieee": partial(_torture, "execute/ieee", Goal.RUN, ["-fno-inline"]),
    "builtins": _builtins,
    "compile": partial(_torture, "compile", Goal.ASSEMBLE, []),
    "dg-run": partial(_dg, "run"),
    "dg-compile": partial(_dg, "compile"),
    "dg-reject": partial(_dg, "reject"),
    "warnings": _warnings,
    "common": _common,
    "intrinsics": _intrinsics,
    "asan": partial(_sanitised, "asan", ["-fsanitize=address", "-g"]),
    "ubsan": partial(_sanitised, "ubsan", []),
    "tcc": _tcc,
    "mcpp": _mcpp,
}
