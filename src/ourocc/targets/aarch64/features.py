"""The extensions that `-march=` and `.arch` turn on."""

from typing import Final

# What each version adds to the one before.
_VERSIONS: Final = ["fp simd", "crc lse rdma", "", "rcpc pauth", "dotprod", "", "", "", ""]
_IMPLIES: Final = {
    "aes": "simd fp",
    "crypto": "aes sha2 simd fp",
    "dotprod": "simd fp",
    "sha2": "simd fp",
    "sha3": "sha2 simd fp",
    "simd": "fp",
}
_KNOWN: Final = (
    "aes bf16 crc crypto dotprod flagm fp fp16 i8mm lor lse memtag pan pauth predres profile ras "
    "rcpc rdma rng sb sha2 sha3 simd sm4 ssbs sve sve2"
)


def features_of(architecture: str) -> set[str] | None:
    """Of a name such as `armv8.1-a+crypto+nofp`; None if it is no such name."""
    base, *changes = architecture.split("+")
    names = ["armv8-a", *[f"armv8.{minor}-a" for minor in range(1, len(_VERSIONS))]]
    base = "armv8.5-a" if base == "armv9-a" else base
    if base not in names:
        return None
    features = set(" ".join(_VERSIONS[: names.index(base) + 1]).split())
    return features if all([change_feature(features, change) for change in changes]) else None


def change_feature(features: set[str], change: str) -> bool:
    """Apply `name` or `noname`. Returns whether it is known."""
    name = change.removeprefix("no")
    if name not in _KNOWN.split():
        return False
    if name == change:
        features.update([name, *_IMPLIES.get(name, "").split()])
    else:
        features.difference_update([name, *[k for k, v in _IMPLIES.items() if name in v.split()]])
        if name == "crypto":
            features.difference_update(["aes", "sha2", "sha3"])
    return True


def with_target(features: set[str], option: str) -> set[str] | None:
    """`features` as one option of a `target` attribute changes them; None if it is unknown."""
    if option.startswith("arch="):
        return features_of(option[5:])
    if option == "general-regs-only":
        return features - {"fp", "simd"}
    if not option or option.startswith("tune="):
        return features
    first, *changes = option.split("+")
    features = features.copy()
    is_known = not first and all([change_feature(features, change) for change in changes])
    return features if is_known else None
