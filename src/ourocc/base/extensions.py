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
# Those that only `asm` can use, in a function whose `target` names them. AVX-512's are too.
_FOREIGN: Final = (
    "3dnow 3dnowa amx-bf16 amx-int8 amx-tile avxvnni cldemote clflushopt clwb clzero enqcmd fma4 "
    "fsgsbase gfni hle hreset kl lwp movdir64b movdiri mwait mwaitx pconfig pku prefetchwt1 "
    "prfchw ptwrite rdpid rtm sahf serialize sgx shstk sse4a tbm tsxldtrk uintr vaes vpclmulqdq "
    "waitpkg wbnoinvd widekl xop xsavec xsaveopt xsaves "
)
_AVX512: Final = (
    "4fmaps 4vnniw bf16 bitalg bw cd dq er f fp16 ifma pf vbmi vbmi2 vl vnni vp2intersect vpopcntdq"
)
_BROUGHT_BY_FOREIGN: Final = {
    "3dnow": "mmx",
    "3dnowa": "3dnow",
    "avx512f": "avx2",
    "avxvnni": "avx2",
    "fma4": "avx sse4a",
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
    "broadwell knl knm": _HASWELL + " adx rdseed",
    "skylake skylake-avx512 cascadelake cooperlake": _SKYLAKE,
    "icelake-client icelake-server tigerlake alderlake sapphirerapids": _SKYLAKE + " sha",
    "cannonlake rocketlake": _SKYLAKE + " sha",
    "znver1 znver2 znver3 znver4": _SKYLAKE + " sha abm",
}


def is_foreign(name: str) -> bool:
    """Whether it is an extension that GCC knows, and for which we have no intrinsics."""
    return name in _FOREIGN.split() or (name.startswith("avx512") and name[6:] in _AVX512.split())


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
