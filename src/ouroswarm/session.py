"""Opening a hub: the lock, the ledger, the mirror and the machines, and closing them again."""

import fcntl
import hashlib
import os
import uuid
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import anyio
import psutil

from ouroswarm import SwarmError, preflight, project
from ouroswarm.checkout import Checkout
from ouroswarm.config import Config
from ouroswarm.hub import Hub
from ouroswarm.ledger import Ledger, State
from ouroswarm.machines import Machines
from ouroswarm.mirror import Mirror
from ouroswarm.process import remove
from ouroswarm.view import own_folder
from ouroswarm.workspace import Host, sweep


def work_folder(git_folder: Path) -> Path:
    """Outside the checkout, which tools would find by searching upward from a job's tree."""
    return own_folder() / hashlib.sha256(os.fsencode(git_folder)).hexdigest()[:16]


@asynccontextmanager
async def open_hub(config: Config, checkout: Checkout) -> AsyncIterator[Hub]:
    (checkout.state / "logs").mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        lock = stack.enter_context((checkout.state / "lock").open("w"))
        await _acquire(lock.fileno())
        checkout.hold(lock.fileno())
        ledger = Ledger(checkout.state / "ledger.sqlite")
        stack.callback(ledger.db.close)
        checkout.branch = config.branch or checkout.default_branch(ledger.fact("branch", ""))
        checkout.head()
        process = psutil.Process()
        ledger.set_facts(
            identity=ledger.fact("identity", uuid.uuid4().hex[:12]),
            process=[process.pid, process.create_time()],
            branch=checkout.branch,
            budget=config.budget,
            activity="starting",
            idle="",
        )
        stack.callback(ledger.set_facts, process=None)

        folder = work_folder(checkout.folder)
        for jobs in (folder / "jobs", checkout.state / "jobs"):  # release 1 kept them in the second
            sweep(jobs)
        remove(folder / "run")
        own_folder().mkdir(0o700, parents=True, exist_ok=True)
        (folder / "jobs").mkdir(parents=True, exist_ok=True)
        stack.callback(remove, folder / "run")
        mirror = _open_mirror(config, checkout, ledger, folder / "run/mirror.git")
        host = Host(mirror.git, project.describe(checkout, config), folder)
        machines = Machines(host)
        if config.cluster:
            from ouroswarm.cluster import Cluster  # Dask takes a second to import

            start = partial(Cluster, host, config, ledger.fact("identity"))
            machines = await anyio.to_thread.run_sync(start)
        stack.callback(machines.close)

        hub = Hub(config, mirror, ledger, machines)
        if any(each.holder not in (None, "hub") for each in ledger.open_attempts(State.RUNNING)):
            hub.say(idle="waiting for the last run's leases to end")
            await anyio.sleep(config.lease_seconds)
        hub.recover()
        if config.team or not config.cluster:
            await machines.run_here(partial(preflight.check_sandbox, config, mirror.head()))
            if gap := preflight.sandbox_gap(config):
                ledger.event("notice", gap)
        yield hub


def _open_mirror(config: Config, checkout: Checkout, ledger: Ledger, folder: Path) -> Mirror:
    mirror = Mirror(checkout, folder)
    head = mirror.head()
    if config.contract and mirror.git.read(head, config.contract) is None:
        raise SwarmError(f"contract: {checkout.branch} has no file {config.contract}")
    patches = [attempt.patch for attempt in ledger.open_attempts()]
    mirror.copy(filter(None, patches + ledger.column("SELECT kept FROM groups")))
    mirror.commit(head + "^{tree}", "A trial of the signing key", head)
    return mirror


async def _acquire(descriptor: int) -> None:
    for _ in range(100):  # a git command of a killed run may be finishing
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            await anyio.sleep(0.05)
    raise SwarmError("another ouroswarm is running in this repository")
