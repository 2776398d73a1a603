"""Python callables as C's function pointers."""

import threading
import weakref
from collections.abc import Callable
from typing import Any

_latest = threading.local()  # `watches`: weak references to those of the calls under way


class Watch:
    """Lasts for a call into C. An exception cannot pass through C, so it waits here."""

    def __init__(self) -> None:
        self.failures: list[BaseException] = []
        _latest.watches = [each for each in getattr(_latest, "watches", []) if each() is not None]
        _latest.watches.append(weakref.ref(self))

    def __call__(self) -> None:
        _latest.watches.remove(weakref.ref(self))
        if self.failures:
            raise self.failures.pop()


class Callbacks:
    """C may keep a pointer, so each lasts as long as the code does."""

    def __init__(self) -> None:
        self.pointers: dict[tuple[object, object], Any] = {}

    def pointer_to(self, function: Callable[..., object], prototype: Any) -> Any:
        nothing = None if prototype._restype_ is None else 0

        def guarded(*arguments: object) -> object:
            watches = [each() for each in getattr(_latest, "watches", [])]
            watch = next((each for each in reversed(watches) if each is not None), None)
            if watch is None:
                return function(*arguments)
            try:
                return nothing if watch.failures else function(*arguments)
            except BaseException as failure:
                watch.failures.append(failure)
                return nothing

        key = prototype, id(function) if type(function).__hash__ is None else function
        if key not in self.pointers:
            self.pointers[key] = prototype(guarded)
        return self.pointers[key]
