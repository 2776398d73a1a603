"""Jobs on a Dask cluster. Commits travel as git packs, so no folder need be shared.

Dask reruns a lost task, but a job is made out to one process and runs there once. Its lease
lasts while the hub renews it; the hub waits a lease out before it gives the work to another.
"""

import ipaddress
import logging
import os
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anyio
import distributed

from ouroswarm import SwarmError
from ouroswarm.config import Config
from ouroswarm.git import create_mirror
from ouroswarm.jobs import Work
from ouroswarm.machines import Bill, Lost, Machines, T, unbilled
from ouroswarm.preflight import check_sandbox
from ouroswarm.project import Project
from ouroswarm.workspace import Host, Site, sweep

dask: Any = distributed  # it has few annotations
_nodes: dict[tuple[str, str], "Node"] = {}
_nodes_lock = threading.Lock()


@dataclass(frozen=True)
class Shipment:
    """What a node needs, beside the job."""

    config: Config
    project: Project
    commit: str
    pack: bytes
    files: dict[str, bytes]  # those of the hub's mirror that list tags, submodules and cut history


class Node:
    """One swarm's state in one Dask worker."""

    def __init__(self, folder: Path, hash_name: str) -> None:
        self.folder = folder.resolve()
        self.git = create_mirror(self.folder / "mirror.git", hash_name)
        self.host: Host | None = None  # once this run's sandbox has been seen to work
        self.leases: dict[str, float] = {}  # when each job's ends, by this machine's clock
        self.bills: dict[str, float | None] = {}
        self.lock = threading.Lock()
        sweep(self.folder / "jobs")


def _node(swarm: str, worker: Any) -> Node:
    with _nodes_lock:
        key = swarm, worker.id
        if key not in _nodes:
            _nodes[key] = Node(Path(worker.local_directory, swarm), swarm.rpartition("-")[2])
        return _nodes[key]


def _grant(swarm: str, ticket: str, seconds: float, dask_worker: Any) -> list[str]:
    """Opens a lease, and says which commits the node has."""
    node = _node(swarm, dask_worker)
    node.leases[ticket] = time.monotonic() + seconds
    return node.git("for-each-ref", "--format=%(objectname)").split()


def _renew(swarm: str, ticket: str, seconds: float, dask_worker: Any) -> float | None:
    """Returns what the job has cost so far, if that is known."""
    node = _node(swarm, dask_worker)
    if node.leases.get(ticket, 0) > time.monotonic():
        node.leases[ticket] = time.monotonic() + seconds
    return node.bills.get(ticket)


def _revoke_all(swarm: str, dask_worker: Any) -> None:
    node = _node(swarm, dask_worker)
    node.leases.clear()
    node.bills.clear()
    node.host = None
    # Workers of this machine that have died left their folders beside ours.
    for jobs in Path(dask_worker.local_directory).parent.glob(f"*/{swarm}/jobs"):
        sweep(jobs.resolve())


def _execute(swarm: str, ticket: str, job: Callable[[Site], T], sent: Shipment) -> tuple[T, bytes]:
    node = _node(swarm, dask.get_worker())
    dask.secede()  # the hub shares out the processors; a job mostly waits for its process

    def checkpoint() -> None:
        if node.leases.get(ticket, 0) < time.monotonic():
            raise Lost("the job's lease has ended")

    checkpoint()
    bill = partial(node.bills.__setitem__, ticket)
    try:
        with node.lock:
            node.git.unpack(sent.pack)
            node.git("update-ref", f"refs/recent/{ticket[0]}", sent.commit)
            for name, content in sent.files.items():
                (node.git.folder / "draft").write_bytes(content)
                (node.git.folder / "draft").rename(node.git.folder / name)
            host = node.host or Host(node.git, sent.project, node.folder)
            site = Site(host, host.jobs / ticket, checkpoint, bill)
            if not node.host:
                check_sandbox(sent.config, sent.commit, site)
                node.host = host
        result = job(site)
    finally:
        node.leases.pop(ticket, None)
    if isinstance(result, Work) and result.patch:
        return result, node.git.pack([result.patch], [sent.commit])
    return result, b""


def check_address(address: str, has_tls: bool) -> None:
    """Dask runs whatever it is sent."""
    parts = urlsplit(address if "://" in address else "tcp://" + address)
    with suppress(ValueError):
        if parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback:
            return
    if parts.scheme != "tls" or not has_tls:
        raise SwarmError(f"cluster: {address} is not on loopback, so it needs tls:// and [tls]")


class Cluster(Machines):
    def __init__(self, host: Host, config: Config, identity: str) -> None:
        super().__init__(host)
        assert config.cluster
        check_address(config.cluster, bool(config.tls))
        self.config = config
        self.swarm = f"ouroswarm-{identity}-{host.git('rev-parse', '--show-object-format')}"
        self.load: Counter[str] = Counter()
        # A result that goes with its machine is reported as a loss; Dask would add a traceback.
        logging.getLogger("distributed.client").setLevel(logging.ERROR)
        logging.getLogger("asyncio").addFilter(lambda record: "AllExit" not in record.getMessage())
        try:
            security = config.tls and dask.Security(
                tls_ca_file=os.path.expanduser(config.tls.ca),
                tls_client_cert=os.path.expanduser(config.tls.certificate),
                tls_client_key=os.path.expanduser(config.tls.key),
                require_encryption=True,
            )
            self.client = dask.Client(config.cluster, security=security, set_as_default=False)
            self.client.wait_for_workers(1, timeout=config.lease_seconds)
            self.client.run(_revoke_all, self.swarm)
        except (OSError, ValueError, ImportError) as error:
            raise SwarmError(f"cluster: cannot use {config.cluster}: {error}") from None
        self.nodes: dict[str, int] = self.client.nthreads()

    def cpus(self) -> float:
        return sum(self.nodes.values())

    async def run(
        self,
        job: Callable[[Site], T],
        commit: str,
        claim: Callable[[str], None] | None = None,
        bill: Bill = unbilled,
    ) -> T:
        try:
            self.nodes = await anyio.to_thread.run_sync(self.client.nthreads)
        except OSError as error:
            raise Lost(f"the scheduler does not answer: {error}") from None
        if not self.nodes:
            raise Lost("the cluster has no worker")
        holder = min(self.nodes, key=lambda node: self.load[node] / self.nodes[node])
        if claim:
            claim(holder)
        self.load[holder] += 1
        try:
            return await anyio.to_thread.run_sync(
                self._run_on, holder, job, commit, bill, limiter=self.threads
            )
        except Lost:
            await anyio.sleep(self.config.lease_seconds)
            raise
        finally:
            self.load[holder] -= 1

    def _shipment(self, commit: str, known: list[str]) -> Shipment:
        git = self.host.git
        paths = [git.folder / name for name in ("packed-refs", "shallow")]
        files = {path.name: path.read_bytes() for path in paths if path.exists()}
        named = [line.split()[0].decode() for line in files["packed-refs"].splitlines()]
        pack = git.pack([commit, *named], known)
        return Shipment(self.config, self.host.project, commit, pack, files)

    def _run_on(self, holder: str, job: Callable[[Site], T], commit: str, bill: Bill) -> T:
        ticket, lease = uuid.uuid4().hex[:12], self.config.lease_seconds

        def tell(function: Callable[..., Any]) -> Any:
            options = {"workers": [holder], "callback_timeout": lease}
            return self.client.run(function, self.swarm, ticket, lease, **options)[holder]

        try:
            arguments = self.swarm, ticket, job, self._shipment(commit, tell(_grant))
            bill(None)
            future = self.client.submit(_execute, *arguments, workers=[holder], key=ticket)
            renewed = time.monotonic()
            while not future.done():
                try:
                    anyio.from_thread.check_cancelled()
                except BaseException:
                    with suppress(Exception):
                        bill(tell(_renew))
                    raise
                time.sleep(0.02)
                if time.monotonic() > renewed + lease / 6:
                    if holder not in self.client.nthreads():
                        raise Lost("it left the cluster")
                    bill(tell(_renew))
                    renewed = time.monotonic()
            result: T
            result, pack = future.result(timeout=lease)
        except SwarmError:
            raise
        except Exception as error:  # Dask passes on whatever the far side raised
            raise Lost(f"{holder} was lost: {error}") from None
        if pack:
            self.host.git.unpack(pack)
        return result

    def close(self) -> None:
        with suppress(Exception):  # the leases end by themselves if this cannot get through
            self.client.run(_revoke_all, self.swarm, callback_timeout=10)
        self.client.close()
