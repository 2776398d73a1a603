"""Which instructions the options allow."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.settings import Settings

# Each implies those before it.
_LADDER: Final = ["mmx", "sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2"]
_ARCHITECTURES: Final = {
    "i386": "",
    "i486": "",
    "i586": "",
    "i686": "",
    "pentium": "",
    "pentiumpro": "",
    "x86-64": "sse2",
    "k8": "sse2",
    "nocona": "sse3",
    "core2": "ssse3",
    "nehalem": "sse4.2 popcnt",
    "x86-64-v2": "sse4.2 popcnt",
}


def enabled_features(settings: Settings, word_size: i64) -> set[str]:
    architecture = settings.architecture or ("x86-64" if word_size == 8 else "i686")
    if architecture not in _ARCHITECTURES or (word_size == 8 and not _ARCHITECTURES[architecture]):
        raise CompileError(0, f"option '-march={architecture}' is not supported")
    features = settings.features | set(_ARCHITECTURES[architecture].split())
    for index, name in enumerate(_LADDER):
        if name in features:
            features |= set(_LADDER[:index])
    if "sse4.2" in features:
        features.add("popcnt")
    for index, name in enumerate(_LADDER):
        if name in settings.disabled_features and name != "mmx":
            features -= set(_LADDER[index:])
    return features - settings.disabled_features


def has_sse_instructions(settings: Settings, word_size: i64) -> bool:
    return "sse" in settings.features or word_size == 8


def has_i686_instructions(settings: Settings) -> bool:
    """Conditional moves, and floating-point comparisons that set the flags."""
    return settings.architecture not in ("i386", "i486", "i586", "pentium")
