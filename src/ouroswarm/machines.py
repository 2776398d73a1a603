"""Where jobs run: on this machine, unless cluster.py stands in."""

import math
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import anyio

from ouroswarm.workspace import Host, Site

T = TypeVar("T")
Bill = Callable[[float | None], None]


def unbilled(dollars: float | None) -> None:
    """Tests cost nothing."""


class Lost(Exception):
    """The machine went away, or failed, with the job on it."""


class Machines:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.threads = anyio.CapacityLimiter(math.inf)

    def cpus(self) -> float:
        return len(os.sched_getaffinity(0))

    def new_folder(self) -> Path:
        return self.host.jobs / uuid.uuid4().hex[:12]

    async def run_here(
        self, job: Callable[[Site], T], folder: Path | None = None, bill: Bill = unbilled
    ) -> T:
        checkpoint = anyio.from_thread.check_cancelled
        site = Site(self.host, folder or self.new_folder(), checkpoint, bill)
        return await anyio.to_thread.run_sync(job, site, limiter=self.threads)

    async def run(
        self,
        job: Callable[[Site], T],
        commit: str,
        claim: Callable[[str], None] | None = None,
        bill: Bill = unbilled,
    ) -> T:
        """`claim` is told the holder before the job starts. The job needs `commit`."""
        if claim:
            claim("hub")
        return await self.run_here(job, bill=bill)

    def close(self) -> None:
        """Lets go of the other machines, of which there are none here."""
