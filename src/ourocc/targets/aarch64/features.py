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
    "aes bf16 crc crypto dotprod f32mm f64mm flagm fp fp16 fp16fml i8mm lor ls64 lse memtag mops "
    "pan pauth predres profile ras rcpc rdma rng sb sha2 sha3 simd sm4 ssbs sve sve2 sve2-aes "
    "sve2-bitperm sve2-sha3 sve2-sm4 tme"
)
# Processors, by as much of their architecture as the compiler and the assembler have a use for.
_PROCESSORS: Final = {
    "armv8-a": "generic native xgene1",
    "armv8-a+crc": "cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a57.cortex-a53 cortex-a72 "
    "cortex-a72.cortex-a53 cortex-a73 cortex-a73.cortex-a35 cortex-a73.cortex-a53",
    "armv8-a+crc+crypto": "emag exynos-m1 octeontx octeontx81 octeontx83 phecda thunderx "
    "thunderxt81 thunderxt83 thunderxt88 thunderxt88p1",
    "armv8-a+crc+crypto+rdma": "falkor qdf24xx",
    "armv8.1-a+crypto": "thunderx2t99 thunderx2t99p1 vulcan",
    "armv8.2-a": "a64fx",
    "armv8.2-a+crypto": "octeontx2 octeontx2f95 octeontx2f95mm octeontx2f95n octeontx2t93 "
    "octeontx2t96 octeontx2t98 tsv110",
    "armv8.2-a+rcpc+dotprod": "ares cortex-a55 cortex-a65 cortex-a65ae cortex-a75 "
    "cortex-a75.cortex-a55 cortex-a76 cortex-a76.cortex-a55 cortex-a76ae cortex-a77 cortex-a78 "
    "cortex-a78ae cortex-a78c cortex-x1 neoverse-e1 neoverse-n1",
    "armv8.3-a+crypto+sha3": "thunderx3t110",
    "armv8.4-a": "cortex-r82 neoverse-512tvb neoverse-v1 zeus",
    "armv8.4-a+crypto": "saphira",
    "armv8.6-a": "ampere1",
    "armv9-a": "cortex-a510 cortex-a710 cortex-x2 demeter neoverse-n2",
}


def architecture_of(processor: str) -> str:
    """Of a name such as `cortex-a53+crypto`; empty if it is no such name."""
    name, plus, changes = processor.partition("+")
    for architecture, names in _PROCESSORS.items():
        if name in names.split():
            return architecture + plus + changes
    return ""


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
