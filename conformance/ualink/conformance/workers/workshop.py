"""What one process keeps for one order, from its first job to the end of the run."""

import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ualink.conformance.build import build
from ualink.conformance.coverage.lines import DATA_FILE, read_points
from ualink.conformance.jobs import place_data_files
from ualink.conformance.simulation.job import Job, Outcome
from ualink.conformance.simulators.recipe import Order, Simulator
from ualink.conformance.supervisor import Supervisor
from ualink.conformance.toolchain import ensure_toolchain


class Workshop:
    def __init__(
        self, order: Order, supervisor: Supervisor, jobs: int, tell: Callable[[str], None]
    ) -> None:
        self.order, self.supervisor = order, supervisor
        self._jobs, self._tell = jobs, tell
        self._made: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()

    def once(self, key: object, make: Callable[[], Any]) -> Any:
        """Threads that ask meanwhile wait for the first."""
        with self._guard:
            lock = self._locks[key]
        with lock:
            if key not in self._made:
                self._made[key] = make()
        return self._made[key]

    @property
    def simulator(self) -> Simulator:
        def built() -> Simulator:
            toolchain = ensure_toolchain(self._tell, self.order.design.description.simulator)
            return build(self.order, toolchain, jobs=self._jobs, tell=self._tell)

        simulator: Simulator = self.once("simulator", built)
        return simulator

    @property
    def scratch(self) -> Path:
        return Path(
            self.once("scratch", lambda: tempfile.TemporaryDirectory(prefix="ualink-")).name
        )

    def simulate(self, job: Job, folder: Path, *plusargs: str) -> Outcome:
        place_data_files(self.order.design, folder)
        return self.supervisor.run(self.simulator, job, folder, plusargs)

    def close(self) -> None:
        if "scratch" in self._made:
            shutil.rmtree(self.scratch, ignore_errors=True)


def run_case(workshop: Workshop, folder: Path, job: Job) -> Outcome:
    """Its files stay if it did not pass, or if it was asked for a capture."""
    order = workshop.order
    outcome = workshop.simulate(replace(job, coverage=order.coverage), folder)
    if order.coverage and (data := folder / DATA_FILE).exists():
        outcome.points = read_points(data, order.design.folder)
        data.unlink()
    if not (job.captures or outcome.status in ("failed", "error")):
        shutil.rmtree(folder)
    return outcome
