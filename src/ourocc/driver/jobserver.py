"""How many inputs to translate at once: under `make -j`, as many as make has tokens for."""

import os
import stat
from typing import Final, final

_MOST_JOBS: Final = 200  # each takes four descriptors


@final
class Allowance:
    """The first job needs no token. Each further one takes a byte from make, and gives it back."""

    def __init__(self, wanted: int) -> None:
        self.most = wanted or len(os.sched_getaffinity(0))
        self.pipe = -1
        self.tokens: list[bytes] = []
        place = "" if wanted else _jobserver(os.environ.get("MAKEFLAGS", ""))
        if place:
            self.pipe = _open(place)
            self.most = 1  # if make has kept its tokens from this recipe

    def permits(self, count: int) -> bool:
        """Whether `count` jobs may run."""
        if count > _MOST_JOBS:
            return False
        if self.pipe >= 0 and len(self.tokens) < count - 1:
            try:
                self.tokens.append(os.read(self.pipe, 1))
            except BlockingIOError:
                return False
        return self.pipe >= 0 or count <= self.most

    def shrink_to(self, count: int) -> None:
        while len(self.tokens) > max(0, count - 1):
            os.write(self.pipe, self.tokens.pop())

    def close(self) -> None:
        self.shrink_to(0)
        if self.pipe >= 0:
            os.close(self.pipe)


def _jobserver(flags: str) -> str:
    """The last one named counts. Variables follow `--`."""
    words = flags.partition(" -- ")[0].split()
    named = [word for word in words if word.startswith(("--jobserver-auth=", "--jobserver-fds="))]
    return named[-1].partition("=")[2] if named else ""


def _open(place: str) -> int:
    """`place` is `fifo:PATH` or `READ,WRITE`. The pipe is opened anew, since make's may block."""
    paths = ["/proc/self/fd/" + number for number in place.split(",")]
    if place.startswith("fifo:"):
        paths = [place.removeprefix("fifo:")]
    try:
        # make may have closed the two, and their numbers may have gone to other files.
        first, last = os.stat(paths[0]), os.stat(paths[-1])
        if stat.S_ISFIFO(first.st_mode) and os.path.samestat(first, last):
            return os.open(paths[0], os.O_RDWR | os.O_NONBLOCK)
    except OSError:
        pass
    return -1
