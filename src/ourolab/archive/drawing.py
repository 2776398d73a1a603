"""Which source packages are tried, and in what order."""

import hashlib
import re
from collections.abc import Iterator

Record = dict[str, str]

_LARGEST_SOURCE = 3 << 20  # compressed
# These mean another language, or that most of the time would go on other things than C.
_UNWANTED = re.compile(
    r"\b(cargo|default-jdk|dh-(ada|cargo|golang|ocaml|octave|r)\b|fp-compiler|fpc|gfortran|ghc|gnat"
    r"|gobjc|golang|ldc|libboost|nodejs|ocaml|pandoc|qt[56]|qtbase|r-base|sbcl|texlive|dblatex)"
)
_OTHER_RUNTIME = re.compile(r"libstdc\+\+|libobjc|libgfortran")
_MORE_SOURCE = re.compile(r"-source\b")  # such as binutils-source, which is far over the limit


def records(text: str) -> Iterator[Record]:
    for paragraph in text.split("\n\n"):
        yield dict(re.findall(r"^([\w-]+): ?(.*(?:\n .*)*)", paragraph, re.MULTILINE))


def c_packages(binaries: str, sources: str) -> set[str]:
    """Those with a binary that needs the C library, and none that needs another language's."""
    needs: dict[str, str] = {}
    for binary in records(binaries):
        name = binary.get("Source", binary.get("Package", "")).partition(" ")[0]
        needs[name] = needs.get(name, "") + " " + binary.get("Depends", "")
    chosen = set()
    for source in records(sources):
        name, files = source.get("Package", ""), source.get("Checksums-Sha256", "").split()
        is_c = "libc6 " in needs.get(name, "") and not _OTHER_RUNTIME.search(needs[name])
        tools = source.get("Build-Depends", "") + source.get("Build-Depends-Arch", "")
        is_small = sum(map(int, files[1::3])) <= _LARGEST_SOURCE and not _MORE_SOURCE.search(tools)
        if is_c and is_small and not _UNWANTED.search(tools):
            chosen.add(name)
    return chosen


def drawn(names: set[str], seed: int) -> list[str]:
    """A package keeps its place among the others when the archive changes."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
