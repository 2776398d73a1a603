"""The tree of a function's source blocks and inlined calls, as far as its code reaches them."""

from __future__ import annotations

from bisect import bisect_right
from typing import final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK, Sources
from ourocc.codegen.debug.sections import Location, Span
from ourocc.ir.bindings import activation_at
from ourocc.ir.debug import Activation, Entry, Local, SourceBlock, SourceVariable
from ourocc.ir.values import Function


@final
class Followed:
    """One activation's instance of a variable, with all that is known of where it is."""

    def __init__(self, is_inlined: bool) -> None:
        self.is_inlined = is_inlined
        self.whole: Local | None = None
        self.pieces: list[Local] = []  # if its memory was turned into values
        self.home: Location | None = None  # if it is in one place throughout
        # While its places are worked out.
        self.stamp: i64 = -1  # the last block that could see it
        self.location: Location | None = None
        self.consulted: i64 = 0  # the mask of the values that the location depends on
        # While they are recorded.
        self.spans: list[Span] = []


@final
class Scope:
    """One activation's instance of a source block."""

    def __init__(self, activation: Activation, block: SourceBlock, parent: Scope | None) -> None:
        self.activation = activation
        self.block = block
        self.path: list[Scope] = [self] if parent is None else [*parent.path, self]
        self.children: dict[object, Scope] = {}
        self.moving: list[Followed] = []  # its variables that have no home
        self.stamp: i64 = -1  # the last block that had code in it
        self.spans: list[Span] = []
        self.calls: list[Entry] = []


@final
class Scopes:
    def __init__(
        self,
        function: Function,
        sources: Sources,
        followed: dict[tuple[Activation, SourceVariable], Followed],
    ) -> None:
        self.function = function
        self.sources = sources
        self.followed = followed
        own = function.points[0].activation
        self.root = self.new_scope(own, own.source.body, None)
        self.by_position: dict[tuple[Activation, i64], Scope] = {}

    def new_scope(self, activation: Activation, block: SourceBlock, parent: Scope | None) -> Scope:
        scope = Scope(activation, block, parent)
        for variable in block.variables:
            followed = self.followed.get((activation, variable))
            if followed is not None and followed.home is None:
                scope.moving.append(followed)
        return scope

    def inner(self, outer: Scope, key: object, activation: Activation, block: SourceBlock) -> Scope:
        if key not in outer.children:
            outer.children[key] = self.new_scope(activation, block, outer)
        return outer.children[key]

    def at(self, position: i64) -> Scope:
        activation = activation_at(self.function, position)
        is_plain = activation is self.root.activation and not self.root.block.children
        scope = (
            self.root if is_plain else self.by_position.get((activation, position & POSITION_MASK))
        )
        if scope is None:
            scope = self.root
            if activation is not scope.activation:
                caller = self.at(activation.call_position)
                scope = self.inner(caller, activation, activation, activation.source.body)
            in_file = self.sources.outermost_use(position & POSITION_MASK)
            block = _block_around(scope.block.children, in_file)
            while block is not None:
                scope = self.inner(scope, block, activation, block)
                block = _block_around(block.children, in_file)
            self.by_position[activation, position & POSITION_MASK] = scope
        return scope

    def discard(self) -> None:
        """Break the cycles, so that the memory is freed without the collector."""
        pending = [self.root]
        while pending:
            scope = pending.pop()
            scope.path = []
            pending += scope.children.values()


def _block_around(blocks: list[SourceBlock], position: i64) -> SourceBlock | None:
    index = bisect_right(blocks, position, key=_start_of) - 1
    return blocks[index] if index >= 0 and position <= blocks[index].end else None


def _start_of(block: SourceBlock) -> int:
    return block.start
