"""The extensions that `-march=` and `.option arch` turn on."""

from typing import Final

# Each that is known, and the version that its macro gives.
VERSIONS: Final = {
    "i": 2001000,
    "m": 2000000,
    "a": 2001000,
    "f": 2002000,
    "d": 2002000,
    "c": 2000000,
    "svinval": 1000000,
    "zba": 1000000,
    "zbb": 1000000,
    "zbs": 1000000,
    "zicbom": 1000000,
    "zicboz": 1000000,
    "zicsr": 2000000,
    "zifencei": 2000000,
    "zihintpause": 2000000,
    "zmmul": 1000000,
}
_IMPLIES: Final = {"g": "i m a f d zicsr zifencei", "d": "d f zicsr", "f": "f zicsr"}


def features_of(architecture: str) -> set[str] | None:
    """Of a name such as `rv64imac_zicsr`; None if it is no such name."""
    if not architecture.startswith(("rv64i", "rv64g")):
        return None
    features: set[str] = set()
    for part in architecture[4:].split("_"):
        name = _unversioned(part)
        for each in [name] if part[:1] in "zsx" else list(name):
            if not add_feature(features, each):
                return None
    return features


def _unversioned(text: str) -> str:
    """Without the likes of `2p1`."""
    kept = [
        letter
        for index, letter in enumerate(text)
        if not letter.isdigit() and not (letter == "p" and text[index - 1 : index].isdigit())
    ]
    return "".join(kept)


def add_feature(features: set[str], name: str) -> bool:
    """Returns whether it is known."""
    features.update(_IMPLIES.get(name, name).split())
    return name in VERSIONS or name == "g"
