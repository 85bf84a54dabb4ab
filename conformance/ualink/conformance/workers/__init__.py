"""Where a run's jobs are done: on this machine, or on a Dask cluster."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from ualink.conformance.simulators.recipe import Order
from ualink.conformance.workers.local import LocalWorkers
from ualink.protocol import UalinkError

Result = TypeVar("Result")


class Workers(Protocol):
    """Any thread may call them. Each call returns when its job is done."""

    stopping: threading.Event
    """Once it is set, what a call returns is worthless."""

    @property
    def jobs(self) -> int:
        """How many can run at once."""

    @property
    def callers(self) -> int:
        """How many threads it takes to keep them busy."""

    def prepare(self, order: Order) -> None:
        """Build it, or raise BuildError."""

    def call(
        self, order: Order, task: Callable[..., Result], folder: Path, *arguments: object
    ) -> Result:
        """`task(workshop, a folder, *arguments)`. What it leaves there ends up in `folder`."""

    def close(self) -> None:
        """End every simulator."""


def open_workers(scheduler: str | None, jobs: int | None, tell: Callable[[str], None]) -> Workers:
    if scheduler is None:
        return LocalWorkers(jobs, tell)
    try:
        from ualink.conformance.workers.cluster import ClusterWorkers
    except ModuleNotFoundError as error:
        raise UalinkError(
            f"--scheduler needs Dask, and there is no {error.name}: pip install distributed"
        ) from None
    return ClusterWorkers(scheduler, jobs, tell)
