"""Jobs as processes of this machine."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ualink.conformance.simulators.recipe import Order
from ualink.conformance.supervisor import Supervisor
from ualink.conformance.workers.workshop import Workshop
from ualink.protocol.machine import CORES

_Result = TypeVar("_Result")


class LocalWorkers:
    def __init__(self, jobs: int | None, tell: Callable[[str], None]) -> None:
        self.jobs = self.callers = jobs or CORES
        self._tell = tell
        self._supervisor = Supervisor()
        self._workshops: dict[str, Workshop] = {}
        self.stopping = self._supervisor.stopping

    def workshop(self, order: Order) -> Workshop:
        fresh = Workshop(order, self._supervisor, self.jobs, self._tell)
        return self._workshops.setdefault(order.key, fresh)

    def prepare(self, order: Order) -> None:
        _ = self.workshop(order).simulator

    def call(
        self, order: Order, task: Callable[..., _Result], folder: Path, *arguments: object
    ) -> _Result:
        return task(self.workshop(order), folder, *arguments)

    def close(self) -> None:
        self._supervisor.close()
        for workshop in [*self._workshops.values()]:
            workshop.close()
