"""x86's instruction-set extensions, as options, `target` attributes and pragmas name them."""

from typing import Final

# Those that the compiler and its headers provide, each with the ones that it brings.
EXTENSIONS: Final = {
    "abm": "lzcnt popcnt",
    "adx": "",
    "aes": "sse2",
    "avx": "sse4.2 xsave",
    "avx2": "avx",
    "avx512bitalg": "avx512f",
    "avx512bw": "avx512f",
    "avx512cd": "avx512f",
    "avx512dq": "avx512f",
    "avx512f": "avx2",
    "avx512ifma": "avx512f",
    "avx512vbmi": "avx512bw",
    "avx512vbmi2": "avx512f",
    "avx512vl": "avx512f",
    "avx512vnni": "avx512f",
    "avx512vpopcntdq": "avx512f",
    "avxvnni": "avx2",
    "bmi": "",
    "bmi2": "",
    "crc32": "",
    "cx16": "",
    "f16c": "avx",
    "fma": "avx",
    "fma4": "avx sse4a",
    "gfni": "",
    "lzcnt": "",
    "mmx": "",
    "movbe": "",
    "pclmul": "sse2",
    "popcnt": "",
    "rdrnd": "",
    "rdseed": "",
    "rtm": "",
    "sha": "sse2",
    "shstk": "",
    "sse": "mmx",
    "sse2": "sse",
    "sse3": "sse2",
    "sse4.1": "ssse3",
    "sse4.2": "sse4.1 popcnt crc32",
    "ssse3": "sse3",
    "vaes": "",
    "vpclmulqdq": "",
    "xsave": "",
}
# Those that only `asm` can use, in a function whose `target` names them.
_FOREIGN: Final = (
    "3dnow 3dnowa amx-bf16 amx-int8 amx-tile cldemote clflushopt clwb clzero enqcmd "
    "fsgsbase hle hreset kl lwp movdir64b movdiri mwait mwaitx pconfig pku prefetchwt1 "
    "prfchw ptwrite rdpid sahf serialize sgx sse4a tbm tsxldtrk uintr "
    "waitpkg wbnoinvd widekl xop xsavec xsaveopt xsaves "
    "avx5124fmaps avx5124vnniw avx512bf16 avx512er avx512fp16 avx512pf avx512vp2intersect"
)
_BROUGHT_BY_FOREIGN: Final = {
    "3dnow": "mmx",
    "3dnowa": "3dnow",
    "avx512bf16": "avx512bw",
    "avx512fp16": "avx512bw",
    "avx512vp2intersect": "avx512dq",
    "sse4a": "sse3",
    "xop": "fma4",
    "xsavec": "xsave",
    "xsaveopt": "xsave",
    "xsaves": "xsave",
}
# Two more features have no intrinsics and no macro of their own name.
X87: Final = "80387"
SSE_MATH: Final = "fpmath=sse"
_OPTIONAL: Final = ("crc32", "mmx", "popcnt")  # ruling one out leaves those that bring it

_V2: Final = "sse4.2 cx16"
_V3: Final = _V2 + " avx2 bmi bmi2 f16c fma lzcnt movbe"
_HASWELL: Final = _V3 + " pclmul rdrnd"
_SKYLAKE: Final = _HASWELL + " adx rdseed aes"
_AVX512: Final = " avx512bw avx512cd avx512dq avx512vl"
_CANNON_LAKE: Final = _SKYLAKE + _AVX512 + " sha avx512ifma avx512vbmi"
_ICE_LAKE: Final = (
    _CANNON_LAKE + " avx512bitalg avx512vbmi2 avx512vnni avx512vpopcntdq gfni vaes vpclmulqdq"
)
# Of what each processor has, the part that is listed above.
PROCESSORS: Final = {
    "i386 i486 i586 i686 lakemont pentium pentiumpro": "",
    "athlon athlon-tbird c3 geode k6 k6-2 k6-3 pentium-mmx pentium2 samuel-2": "mmx",
    "winchip-c6 winchip2": "mmx",
    "athlon-4 athlon-mp athlon-xp c3-2 nehemiah pentium3 pentium3m": "sse",
    "x86-64 k8 opteron athlon64 athlon-fx pentium4 pentium4m pentium-m": "sse2",
    "prescott athlon64-sse3 c7 eden-x2 esther k8-sse3 opteron-sse3": "sse3",
    "nano nano-1000 nano-2000": "ssse3",
    "eden-x4 nano-3000 nano-x2 nano-x4": "sse4.1",
    "nocona": "sse3 cx16",
    "core2": "ssse3 cx16",
    "atom bonnell": "ssse3 cx16 movbe",
    "amdfam10 barcelona": "sse3 cx16 abm",
    "btver1": "ssse3 cx16 abm",
    "slm silvermont": _V2 + " pclmul movbe rdrnd",
    "goldmont goldmont-plus": _V2 + " pclmul movbe rdrnd rdseed aes sha",
    "tremont": _V2 + " pclmul movbe rdrnd rdseed aes sha gfni",
    "bdver1": _V2 + " abm aes pclmul fma4",
    "btver2": _V2 + " abm aes pclmul bmi f16c movbe",
    "bdver2 bdver3": _V2 + " abm aes pclmul bmi f16c fma fma4",
    "bdver4": _HASWELL + " abm aes fma4",
    "x86-64-v2 nehalem corei7": _V2,
    "westmere": _V2 + " pclmul",
    "sandybridge corei7-avx": _V2 + " pclmul avx",
    "ivybridge core-avx-i": _V2 + " pclmul avx f16c rdrnd",
    "x86-64-v3": _V3,
    "x86-64-v4": _V3 + _AVX512,
    "haswell core-avx2": _HASWELL,
    "broadwell": _HASWELL + " adx rdseed",
    "knl": _HASWELL + " adx rdseed avx512cd",
    "knm": _HASWELL + " adx rdseed avx512cd avx512vpopcntdq",
    "skylake": _SKYLAKE,
    "skylake-avx512": _SKYLAKE + _AVX512,
    "cascadelake cooperlake": _SKYLAKE + _AVX512 + " avx512vnni",
    "cannonlake": _CANNON_LAKE,
    "icelake-client icelake-server rocketlake tigerlake": _ICE_LAKE,
    "sapphirerapids": _ICE_LAKE + " avxvnni",
    "alderlake": _SKYLAKE + " sha avxvnni gfni vaes vpclmulqdq",
    "znver1 znver2": _SKYLAKE + " sha abm",
    "znver3": _SKYLAKE + " sha abm vaes vpclmulqdq",
    "znver4": _ICE_LAKE + " abm",
}


def is_foreign(name: str) -> bool:
    """Whether it is an extension that GCC knows, and for which we have no intrinsics."""
    return name in _FOREIGN.split()


def with_implied(names: list[str]) -> set[str]:
    found: set[str] = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += (EXTENSIONS.get(name) or _BROUGHT_BY_FOREIGN.get(name, "")).split()
            pending += ["avx512f"] if name.startswith("avx512") else []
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


def macros_of(features: set[str]) -> list[str]:
    names = [name.upper().replace(".", "_") for name in sorted(features) if name in EXTENSIONS]
    return [
        "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16" if name == "CX16" else f"__{name}__" for name in names
    ]


def computes_on_x87(features: set[str]) -> bool:
    """Whether float and double arithmetic is the x87's, and so has its range and precision."""
    return X87 in features and not ("sse2" in features and SSE_MATH in features)
