"""Which instructions the options allow."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.extensions import (
    EXTENSIONS,
    SSE_MATH,
    X87,
    is_foreign,
    of_processor,
    with_implied,
    without,
)
from ourocc.base.settings import Settings

_LINUX_NAMES: Final = {
    "avx512_bitalg": "avx512bitalg",
    "avx512_vbmi2": "avx512vbmi2",
    "avx512_vnni": "avx512vnni",
    "avx512_vpopcntdq": "avx512vpopcntdq",
    "avx_vnni": "avxvnni",
    "bmi1": "bmi",
    "pclmulqdq": "pclmul",
    "pni": "sse3",
    "rdrand": "rdrnd",
    "sha_ni": "sha",
}
_LIKE_THE_486: Final = ("c3", "i486", "samuel-2", "winchip-c6", "winchip2")
_WITHOUT_CMOV: Final = set(
    "c3 i386 i486 i586 k6 k6-2 k6-3 lakemont pentium pentium-mmx samuel-2 winchip-c6 "
    "winchip2".split()
)
_32_BIT_WITH_SSE2: Final = ("c7", "esther", "pentium-m", "pentium4", "pentium4m", "prescott")
# What `target` takes besides extensions: hints, and what every processor has. Each has a `no-`.
_IDLE_OPTIONS: Final = (
    "align-stringops fancy-math-387 fxsr ieee-fp inline-all-stringops "
    "inline-stringops-dynamically recip relax-cmpxchg-loop"
)


def enabled_features(settings: Settings, word_size: i64) -> set[str]:
    architecture = settings.architecture or ("x86-64" if word_size == 8 else "i686")
    features = _of_this_machine() if architecture == "native" else _of(architecture, word_size)
    if features is None:
        raise CompileError(0, f"option '-march={architecture}' is not supported")
    features |= with_implied(sorted(settings.features)) | {X87}
    if word_size == 8 or settings.floating_unit == "sse":
        features.add(SSE_MATH)
    for name in settings.disabled_features:
        # Nothing but the x87 can return a float, so to rule that out is to rule out all of it.
        features = without(features, X87 if name == "-mno-fp-ret-in-387" else name)
    return features if word_size == 8 else features - {"cx16"}


def _of(processor: str, word_size: i64) -> set[str] | None:
    """None if there is no such processor, or it cannot run code of this width."""
    features = of_processor(processor)
    if features is None or word_size == 4:
        return features
    return features if "sse2" in features and processor not in _32_BIT_WITH_SSE2 else None


def check_tuning(processor: str, word_size: i64) -> None:
    if processor not in ("generic", "intel", "native"):
        if _of(processor, word_size) is None or processor.startswith("x86-64-v"):
            raise CompileError(0, f"bad value '{processor}' for '-mtune='")


def apply_target_option(settings: Settings, option: str, word_size: i64) -> None:
    """One of those that a `target` attribute lists."""
    features = settings.features
    key, _, value = option.partition("=")
    name = option.removeprefix("no-")
    name = name if name != "sse4" else "sse4.2" if name == option else "sse4.1"
    architecture = _of(value, word_size) if key == "arch" else None
    if architecture is not None:  # as in GCC, it takes away what came before
        features = architecture | (features & {X87, SSE_MATH})
        settings.architecture = value
    elif key == "tune":
        check_tuning(value, word_size)
    elif option == "general-regs-only":
        features = without(features, "sse") - {"mmx", X87}
    elif option == "fpmath=387":
        if word_size == 8:
            raise CompileError(0, "target option 'fpmath=387' is not supported in 64-bit code")
        features = features - {SSE_MATH}
    elif key == "fpmath" and value in ("sse", "both", "sse+387", "387+sse"):
        features = features | {SSE_MATH}
    elif name in EXTENSIONS or is_foreign(name):
        is_off = option.startswith("no-")
        features = without(features, name) if is_off else features | with_implied([name])
    elif key == "prefer-vector-width" and value in ("128", "256", "512", "none"):
        return
    elif option not in ("default", "no-cld") and name not in _IDLE_OPTIONS.split():
        raise CompileError(0, f"target option '{option}' is not supported")
    settings.features = features if word_size == 8 else features - {"cx16"}


def _of_this_machine() -> set[str] | None:
    with open("/proc/cpuinfo") as file:
        for line in file:
            if line.startswith("flags"):
                names = [_LINUX_NAMES.get(flag, flag).replace("_", ".") for flag in line.split()]
                return with_implied([name for name in names if name in EXTENSIONS])
    return None


def has_sse_instructions(settings: Settings, word_size: i64) -> bool:
    return "sse" in settings.features or word_size == 8


def has_sse_floats(settings: Settings) -> bool:
    """If not, floats are worked on by the x87."""
    return "sse2" in settings.features and SSE_MATH in settings.features


def has_i686_instructions(settings: Settings) -> bool:
    """Conditional moves, and floating-point comparisons that set the flags."""
    return settings.architecture not in _WITHOUT_CMOV


def widest_exchange(settings: Settings) -> i64:
    """In 32-bit code, and in bytes. `cmpxchg` came with the 486, and `cmpxchg8b` after it."""
    name = settings.architecture
    return 0 if name == "i386" else 4 if name in _LIKE_THE_486 else 8
