"""x86's instruction-set extensions, as options, `target` attributes and pragmas name them."""

from typing import Final

# Those that the compiler and its headers provide, each with the ones that it brings.
EXTENSIONS: Final = {
    "abm": "lzcnt popcnt",
    "adx": "",
    "aes": "sse2",
    "avx": "sse4.2 xsave",
    "avx2": "avx",
    "bmi": "",
    "bmi2": "",
    "crc32": "",
    "cx16": "",
    "f16c": "avx",
    "fma": "avx",
    "lzcnt": "",
    "mmx": "",
    "movbe": "",
    "pclmul": "sse2",
    "popcnt": "",
    "rdrnd": "",
    "rdseed": "",
    "sha": "sse2",
    "sse": "mmx",
    "sse2": "sse",
    "sse3": "sse2",
    "sse4.1": "ssse3",
    "sse4.2": "sse4.1 popcnt crc32",
    "ssse3": "sse3",
    "xsave": "",
}
# Two more features have no intrinsics and no macro of their own name.
X87: Final = "80387"
SSE_MATH: Final = "fpmath=sse"
_OPTIONAL: Final = ("crc32", "mmx", "popcnt")  # ruling one out leaves those that bring it

_V2: Final = "sse4.2 cx16"
_V3: Final = _V2 + " avx2 bmi bmi2 f16c fma lzcnt movbe"
_HASWELL: Final = _V3 + " pclmul rdrnd"
_SKYLAKE: Final = _HASWELL + " adx rdseed aes"
# Of what each processor has, the part that is listed above.
PROCESSORS: Final = {
    "i386 i486 i586 i686 pentium pentiumpro": "",
    "x86-64 k8 opteron athlon64 pentium4": "sse2",
    "prescott": "sse3",
    "nocona": "sse3 cx16",
    "core2": "ssse3 cx16",
    "atom bonnell": "ssse3 cx16 movbe",
    "amdfam10 barcelona": "sse3 cx16 abm",
    "btver1": "ssse3 cx16 abm",
    "slm silvermont": _V2 + " pclmul movbe rdrnd",
    "goldmont goldmont-plus tremont": _V2 + " pclmul movbe rdrnd rdseed aes sha",
    "bdver1": _V2 + " abm aes pclmul avx",
    "btver2": _V2 + " abm aes pclmul bmi f16c movbe",
    "bdver2 bdver3": _V2 + " abm aes pclmul bmi f16c fma",
    "bdver4": _HASWELL + " abm aes",
    "x86-64-v2 nehalem corei7": _V2,
    "westmere": _V2 + " pclmul",
    "sandybridge corei7-avx": _V2 + " pclmul avx",
    "ivybridge core-avx-i": _V2 + " pclmul avx f16c rdrnd",
    "x86-64-v3 x86-64-v4": _V3,
    "haswell core-avx2": _HASWELL,
    "broadwell": _HASWELL + " adx rdseed",
    "skylake skylake-avx512 cascadelake": _SKYLAKE,
    "icelake-client icelake-server tigerlake alderlake sapphirerapids": _SKYLAKE + " sha",
    "znver1 znver2 znver3 znver4": _SKYLAKE + " sha abm",
}


def with_implied(names: list[str]) -> set[str]:
    found: set[str] = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += ["avx2"] if name.startswith("avx512") else EXTENSIONS.get(name, "").split()
    return found


def without(features: set[str], name: str) -> set[str]:
    """`features`, less this one and those that need it."""
    if name in _OPTIONAL:
        return features - {name}
    return {each for each in features if name not in with_implied([each])}


def of_processor(name: str) -> set[str] | None:
    for names, features in PROCESSORS.items():
        if name in names.split():
            return with_implied(features.split())
    return None


def with_target(features: set[str], options: str) -> set[str]:
    """`features` as the text of a `target` attribute changes them."""
    for option in options.split(","):
        if option == "general-regs-only":
            features = without(features, "sse") - {"mmx", X87}
        elif option.startswith("fpmath="):
            features = features | {SSE_MATH} if option == SSE_MATH else features - {SSE_MATH}
        elif option.startswith("no-"):
            features = without(features, "sse4.1" if option == "no-sse4" else option[3:])
        elif option.startswith("arch="):
            features = features | (of_processor(option[5:]) or set())
        elif option not in ("", "default") and "=" not in option:
            features = features | with_implied(["sse4.2" if option == "sse4" else option])
    return features


def macros_of(features: set[str]) -> list[str]:
    names = [name.upper().replace(".", "_") for name in sorted(features) if name in EXTENSIONS]
    return [
        "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16" if name == "CX16" else f"__{name}__" for name in names
    ]
