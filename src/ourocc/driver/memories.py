"""The header memories of this process: one for each set of options that it has met twice."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from ourocc.base.diagnostics import Diagnostics
from ourocc.driver.invocation import Invocation

if TYPE_CHECKING:
    from ourocc.preprocess.memory import HeaderMemory

_MOST_KEYS: Final = 64

_memories: Final[dict[str, HeaderMemory | None]] = {}  # the least lately used first


def key_of(invocation: Invocation) -> str:
    """All that the front end consults of the options, but for -D, -U and where headers are."""
    options, warnings = invocation.preprocessor, invocation.warnings
    parts: list[object] = [
        invocation.triple,
        invocation.language.__getstate__(),
        [invocation.settings.level, *sorted(invocation.settings.features)],
        [options.prefix_map, options.trigraphs, options.char_is_signed, options.for_text],
        [warnings.switches, warnings.errors, warnings.levels],
        [warnings.silent, warnings.all_are_errors, warnings.pedantic_errors],
    ]
    return repr(parts) + options.predefined


def borrow(key: str, invocation: Invocation, diagnostics: Diagnostics) -> HeaderMemory | None:
    """None the first time, since recording is wasted on a unit that no other follows."""
    if key not in _memories:
        _memories[key] = None
        if len(_memories) > _MOST_KEYS:
            del _memories[next(iter(_memories))]
        return None
    memory, _memories[key] = _memories[key], None
    if memory is None:
        from ourocc.preprocess.memory import HeaderMemory

        memory = HeaderMemory(diagnostics, invocation.language, invocation.preprocessor)
    return memory


def give_back(key: str, memory: HeaderMemory) -> None:
    """One that an unforeseen exception has left half changed is never given back."""
    from ourocc.preprocess.memory import MOST_BYTES

    memory.end_unit()
    _memories.pop(key, None)
    _memories[key] = None if memory.is_full() else memory
    room = MOST_BYTES
    for each_key, each in list(_memories.items())[::-1]:
        room -= 0 if each is None else each.size()
        if room < 0:
            _memories[each_key] = None


def forget() -> None:
    """Be as a process that has compiled nothing."""
    _memories.clear()
