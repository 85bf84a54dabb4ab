"""Jobs on Dask's workers. They read the design where we do, and send back all that they write."""

import asyncio
import logging
import shutil
import socket
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import distributed
from distributed.comm.addressing import get_address_host_port

from ualink.conformance.fingerprint import fingerprint
from ualink.conformance.simulators.recipe import Order
from ualink.conformance.workers.local import LocalWorkers
from ualink.conformance.workers.workshop import Workshop
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted

_CONNECT_SECONDS = 10
_QUEUED = 256
"""More than there are workers, so that an adaptive cluster sees the work to come."""
_Result = TypeVar("_Result")
_Files = dict[Path, bytes]
_Client: Any = distributed.Client  # It has no annotations.


class ClusterError(UalinkError):
    pass


class ClusterWorkers:
    def __init__(self, address: str, jobs: int | None, tell: Callable[[str], None]) -> None:
        self._address, self._run = address, uuid.uuid4().hex
        try:
            # A Client that fails to connect takes long to, and then hangs as it is collected.
            socket.create_connection(get_address_host_port(address), _CONNECT_SECONDS).close()
            self._client = _Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(f"--scheduler: no Dask scheduler at {address!r}: {error}") from None
        self._register("The scheduler", _Farewell(self._run, self._client.id))
        self._register("A worker", _Ending(self._run))
        threads = self._client.nthreads()
        self.jobs = jobs or max(sum(threads.values()), 1)
        self.callers = jobs or max(2 * self.jobs, _QUEUED)
        self.stopping = threading.Event()
        self._orders: dict[str, tuple[Any, str]] = {}
        self._lock = threading.Lock()
        waiting = ", and jobs will wait for one" * (not threads)
        tell(f"The scheduler at {address} has {counted(len(threads), 'worker')}{waiting}")

    def _register(self, who: str, plugin: object) -> None:
        try:
            self._client.register_plugin(plugin, name=self._run)
        except Exception as error:  # A worker's ImportError comes back as a bare Exception.
            self._client.close()
            raise ClusterError(
                f"{who} could not load ualink, and needs the same one: {error}"
            ) from None

    def prepare(self, order: Order) -> None:
        """One worker builds now, which shows any error. The others do for their first job."""
        self.call(order, _nothing_more, Path())

    def call(
        self, order: Order, task: Callable[..., _Result], folder: Path, *arguments: object
    ) -> _Result:
        result: _Result
        try:
            sent, mark = self._sent(order)
            job = _Sealed((self._run, mark, task, arguments))
            result, files = self._client.submit(_work, sent, job, pure=False).result()
        except distributed.KilledWorker:
            raise ClusterError("One job was tried on several workers, and each died.") from None
        except (CancelledError, distributed.client.ClosedClientError) as error:
            raise ClusterError(f"The scheduler at {self._address} was lost: {error}") from None
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return result

    def _sent(self, order: Order) -> tuple[Any, str]:
        """As a task's result, which the scheduler can make again if its worker dies."""
        with self._lock:
            if order.key not in self._orders:
                future = self._client.submit(_same, _Sealed(order), key=f"order-{order.key}")
                self._orders[order.key] = future, fingerprint(order.design)
        return self._orders[order.key]

    def close(self) -> None:
        self.stopping.set()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unregister_worker_plugin(self._run)
        self._client.close()


class _Sealed:
    """Dask would search dataclasses and containers for futures, and rebuild them."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _same(sealed: _Sealed) -> _Sealed:
    return sealed


def _nothing_more(workshop: Workshop, folder: Path) -> None:
    _ = workshop.simulator


class _Farewell(distributed.SchedulerPlugin):
    """Dask keeps plug-ins for ever, so a run that is killed would leave its simulators."""

    def __init__(self, run: str, client: str) -> None:
        self._run, self._client = run, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            self._leaving = asyncio.create_task(self._leave(scheduler))

    async def _leave(self, scheduler: Any) -> None:
        if self._run in scheduler.worker_plugins:
            await scheduler.unregister_worker_plugin(None, self._run)
        if self._run in scheduler.plugins:
            scheduler.remove_plugin(self._run)


# The rest runs on a worker.

_runs: dict[str, LocalWorkers | None] = {}
"""None for one that has ended."""
_log = logging.getLogger("distributed.worker")


def _work(order: _Sealed, job: _Sealed) -> tuple[Any, _Files]:
    run, mark, task, arguments = job.content
    threads = distributed.get_worker().state.nthreads
    if (local := _runs.setdefault(run, LocalWorkers(threads, _log.info))) is None:
        raise distributed.Reschedule
    workshop = local.workshop(order.content)
    if workshop.once("fingerprint", lambda: fingerprint(order.content.design)) != mark:
        raise ClusterError(
            f"The worker on {socket.gethostname()} does not see what this machine does. It needs "
            "the same ualink, and the design's files at the same paths."
        )
    folder = workshop.scratch / uuid.uuid4().hex
    try:
        result = task(workshop, folder, *arguments)
        if local.stopping.is_set():
            raise distributed.Reschedule  # If only this worker has ended, another must do the job.
        files = [file for file in folder.rglob("*") if file.is_file()]
        return result, {file.relative_to(folder): file.read_bytes() for file in files}
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class _Ending(distributed.WorkerPlugin):
    """Ends the simulators with the run or the worker, since Dask cannot cancel a running task."""

    def __init__(self, run: str) -> None:
        self._run = run

    def teardown(self, worker: object) -> None:
        local, _runs[self._run] = _runs.get(self._run), None
        if local:
            local.close()
