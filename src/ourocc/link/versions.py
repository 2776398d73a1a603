"""Version scripts, and definitions named `name@version`: which version each export has."""

from __future__ import annotations

from typing import final

from ourocc.elf.records import decode_name, encode_name
from ourocc.link.model import (
    COMMON,
    DEFINED,
    LOCALIZED,
    VERSION_GLOBAL,
    VERSION_HIDDEN,
    VERSIONED,
    LinkError,
    Symbol,
)
from ourocc.link.options import read_file
from ourocc.link.script.reader import read_version
from ourocc.link.script.tokens import Tokens
from ourocc.link.script.tree import Pattern, VersionNode
from ourocc.link.state import Link


def read_nodes(paths: list[str]) -> list[VersionNode]:
    nodes: list[VersionNode] = []
    for path in paths:
        tokens = Tokens(path, decode_name(read_file(path)))
        while tokens.peek():
            nodes.append(read_version(tokens))
    return nodes


def assign_versions(link: Link) -> list[VersionNode]:
    """Version n + 2 is the nth node that is returned."""
    nodes = link.script.versions + read_nodes(link.options.values["version-script"])
    _check(nodes)
    versions = _Versions(link, nodes)
    unversioned: list[Symbol] = []
    for symbol in link.symbols.all:
        if symbol.state == DEFINED:
            own = link.symbols.default_versions.get(symbol)
            if own is None and symbol.flags & VERSIONED:
                own = symbol.name.partition(b"@")[2]
            if own is not None:
                versions.keep_own(symbol, own)
            elif nodes or versions.usual != VERSION_GLOBAL:
                unversioned.append(symbol)
    for symbol in unversioned:
        versions.choose(symbol)
    if not link.options.on("undefined-version", True):
        versions.report_undefined()
    return versions.named


def _check(nodes: list[VersionNode]) -> None:
    seen: set[str] = set()
    exported: set[str] = set()
    hidden: set[str] = set()
    for node in nodes:
        if not node.name and len(nodes) > 1:
            raise LinkError("a version without a name cannot stand beside other versions")
        if node.name in seen:
            raise LinkError(f"the version '{node.name}' is declared twice")
        for parent in node.parents:
            if parent not in seen:
                raise LinkError(f"the version '{node.name}' follows the undeclared '{parent}'")
        for patterns, opposite in ((node.exported, hidden), (node.hidden, exported)):
            for pattern in patterns:
                if pattern.text in opposite:
                    raise LinkError(f"'{pattern.text}' is global in one version, local in another")
        seen.add(node.name)
        exported.update([pattern.text for pattern in node.exported])
        hidden.update([pattern.text for pattern in node.hidden])


@final
class _Versions:
    def __init__(self, link: Link, nodes: list[VersionNode]) -> None:
        self.link = link
        self.named = [node for node in nodes if node.name]
        self.usual: int = VERSION_GLOBAL  # of a symbol that nothing gives a version
        if link.options.on("default-symver"):
            self.named.append(VersionNode(link.options.own_name()))
            self.usual = len(self.named) + 1
        self.numbers = {encode_name(node.name): at + 2 for at, node in enumerate(self.named)}
        self.taken: set[tuple[bytes, int]] = set()  # by definitions that name their versions
        # The first exact name wins; then the last wildcard, but `*` only if nothing else fits.
        # Between wildcards a global one wins. Version 0 makes a symbol local.
        self.exact: dict[bytes, int] = {}
        self.listed: set[tuple[bytes, int]] = set()
        wildcards: list[tuple[Pattern, int]] = []
        for node in nodes:
            number = self.numbers.get(encode_name(node.name), self.usual)
            for patterns, version in ((node.exported, number), (node.hidden, 0)):
                for pattern in patterns:
                    if pattern.is_exact:
                        self.exact.setdefault(encode_name(pattern.text), version)
                        self.listed.add((encode_name(pattern.text), version))
                    else:
                        wildcards.append((pattern, version))
        self.wildcards = sorted(
            wildcards[::-1], key=lambda each: (each[0].text == "*", not each[1])
        )

    def keep_own(self, symbol: Symbol, own: bytes) -> None:
        """Only that version's node has a say, and it can only make the symbol local."""
        hidden = VERSION_HIDDEN if symbol.flags & VERSIONED else 0
        if not own:
            symbol.version = VERSION_GLOBAL | hidden
            return
        if own not in self.numbers:
            if self.link.options.is_shared:
                name = decode_name(own)
                self.link.error(f"'{symbol.describe()}' has the undeclared version '{name}'")
            self.numbers[own] = len(self.named) + 2
            self.named.append(VersionNode(decode_name(own)))
        number, plain = self.numbers[own], symbol.name.partition(b"@")[0]
        symbol.version = number | hidden
        self.taken.add((plain, number))
        if (plain, number) in self.listed or self.link.options.on("export-dynamic"):
            return
        node, name = self.named[number - 2], decode_name(plain)
        if any([each.matches(name) for each in node.hidden]):
            if not any([each.matches(name) for each in node.exported]):
                symbol.flags |= LOCALIZED

    def choose(self, symbol: Symbol) -> None:
        found = self.exact.get(symbol.name)
        if found is None:
            name = decode_name(symbol.name)
            found = self.usual
            for pattern, number in self.wildcards:
                if pattern.matches(name):
                    found = number
                    break
        elif (symbol.name, found) in self.taken:  # the script means that other definition
            found = 0
        symbol.version = found
        symbol.flags |= 0 if found else LOCALIZED

    def report_undefined(self) -> None:
        for name, number in sorted(self.listed - self.taken):
            symbol = self.link.symbols.by_name.get(name)
            if number and (symbol is None or symbol.state < COMMON):
                shown = decode_name(name)
                self.link.error(f"the version script exports '{shown}', which is undefined")
