"""Which instructions the options allow."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.extensions import EXTENSIONS, SSE_MATH, X87, of_processor, with_implied, without
from ourocc.base.settings import Settings

_LINUX_NAMES: Final = {
    "bmi1": "bmi",
    "pclmulqdq": "pclmul",
    "pni": "sse3",
    "rdrand": "rdrnd",
    "sha_ni": "sha",
}


def enabled_features(settings: Settings, word_size: i64) -> set[str]:
    architecture = settings.architecture or ("x86-64" if word_size == 8 else "i686")
    features = _of_this_machine() if architecture == "native" else of_processor(architecture)
    if features is None or (word_size == 8 and not features):
        raise CompileError(0, f"option '-march={architecture}' is not supported")
    features |= with_implied(sorted(settings.features)) | {X87}
    if word_size == 8 or settings.floating_unit == "sse":
        features.add(SSE_MATH)
    for name in settings.disabled_features:
        features = without(features, name)
    return features if word_size == 8 else features - {"cx16"}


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
    return settings.architecture not in ("i386", "i486", "i586", "pentium")
