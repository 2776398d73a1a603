"""-Wuse-after-free, which takes in freeing twice.

Level 1 has the uses that are sure to follow, 2 those that may, and 3 tests for equality too.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from ourocc.flow.calls import LibraryCall
from ourocc.flow.paths import Path, Search
from ourocc.flow.study import Study
from ourocc.flow.uninitialised import is_used_by
from ourocc.flow.wording import callee_name, spelled
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.dominators import common_dominator
from ourocc.ir.values import Block, Value

_OPTION: Final = "use-after-free"
_USES_TRIED: Final = 64
_SEARCHES: Final = 4
_BLOCKS_A_STEP: Final = 16


def check_uses(study: Study, releases: list[tuple[LibraryCall, int]]) -> None:
    level = study.unit.level(_OPTION, 2)
    users: dict[Value, list[Value]] = {}
    offsets: set[int] = set()  # at which such pointers are loaded
    for call, index in releases:
        pointer = _root(study, call.argument(index))
        if not pointer.has(ops.LEAF):
            users[pointer] = []
            offsets.add(pointer.number if pointer.op == ops.LOAD else -1)
            loaded = origin_of(call.argument(index))
            offsets.add(loaded.number if loaded.op == ops.LOAD else -1)
    for block in study.function.blocks if users else []:
        for user in block.body:
            _note_user(study, user, users, offsets, level)
        _note_user(study, block.terminator, users, offsets, level)
    for call, index in releases:
        _check_release(call, index, users.get(_root(study, call.argument(index)), []), level)


def _root(study: Study, pointer: Value) -> Value:
    return origin_of(study.same(origin_of(pointer)))


def _note_user(
    study: Study, user: Value, users: dict[Value, list[Value]], offsets: set[int], level: i64
) -> None:
    if user.has(ops.PURE) and not (level > 2 and user.has(ops.EQUALITY)):
        return
    if user.op == ops.BRANCH and level < 3:
        return
    for argument in user.args:
        root = origin_of(argument)
        if root.op == ops.LOAD and root.number in offsets:
            root = _root(study, root)
        if root in users:
            users[root].append(user)


def _check_release(call: LibraryCall, index: i64, users: list[Value], level: i64) -> None:
    study, release = call.study, call.value
    is_resized = call.node.type.kind == call.node.arguments[index].type.kind
    later = [u for u in users[: 16 * _USES_TRIED] if _comes_after(u, release)][:_USES_TRIED]
    searches: i64 = 0
    for user in later:
        if is_resized and not _has_succeeded(study, release, user):
            continue
        if user.op == ops.CALL and not _is_passed(study, user, call.argument(index)):
            continue
        searches += 1
        if searches > _SEARCHES or study.steps_left < 0:
            return
        path = _path_between(study, release.home, user.home)
        if path is None:
            continue
        is_certain = release.home.dominates(user.home) and path.guards <= int(is_resized)
        if not is_certain and level < 2:
            continue
        name = spelled(call.node.arguments[index])
        pointer = f"pointer '{name}'" if name else "pointer"
        message = (
            f"{pointer} {'used' if is_certain else 'may be used'} after {callee_name(call.node)}"
        )
        if study.warn(_OPTION, user.home, study.position_of(user), message):
            study.note(call.node.position, f"call to {callee_name(call.node)} here")
            path.explain(study, "it is freed")
        return


def _comes_after(user: Value, release: Value) -> bool:
    return (
        user.id > release.id
        if user.block is release.block
        else user.home.order > release.home.order
    )


def _is_passed(study: Study, user: Value, pointer: Value) -> bool:
    root = _root(study, pointer)
    return any([_root(study, each) is root and is_used_by(study, user, each) for each in user.args])


def _has_succeeded(study: Study, resize: Value, user: Value) -> bool:
    """The old memory lives on if `realloc` fails."""
    return user.block is resize.block or not study.ranges.at(resize, user.home).holds(0)


def _path_between(study: Study, start: Block, goal: Block) -> Path | None:
    search, top = Search(study), common_dominator(start, goal)
    study.steps_left -= (goal.order - top.order) // _BLOCKS_A_STEP
    paths = [path.committed() for path in search.travel(search.start(top), start)]
    if top is not start:
        merge = goal
        while merge.dominator is not None and merge.dominator is not top:
            merge = merge.dominator
        paths = [way for path in paths for way in search.wander(path, merge)]
    for path in paths:
        for way in search.travel(path, goal):
            return way
    return None
