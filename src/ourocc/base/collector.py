"""Pausing Python's cycle collector inside a host process, where the host cannot notice.

The collector would walk a growing syntax tree and IR again and again, which makes a large unit
four times slower. Compiled code keeps the GIL, so a pause between reading the last header and
returning is over before any other thread runs. Interpreted code gives the GIL up, and never pauses.
"""

import gc
from typing import Final

_pauses: Final[list[bool]] = []  # one entry, while the collector is off because of us


def pause() -> None:
    if gc.isenabled() and not __file__.endswith(".py"):
        gc.disable()
        _pauses.append(True)


def is_paused() -> bool:
    return bool(_pauses)


def resume() -> None:
    if _pauses:
        _pauses.clear()
        gc.enable()
