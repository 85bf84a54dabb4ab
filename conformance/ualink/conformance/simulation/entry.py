"""The cocotb test module: one pyuvm test, which runs the one case that the supervisor named."""

import gc
import pickle
import pkgutil
from pathlib import Path

import cocotb
import pyuvm

from ualink.conformance.simulation.forking import die_with_parent
from ualink.conformance.simulation.job import JOB_FILE, OUTCOME_FILE, Job
from ualink.protocol.machine import YOUNG_OBJECTS


class ConformanceTest(pyuvm.uvm_test):
    def build_phase(self) -> None:
        self.job: Job = pickle.loads(Path(JOB_FILE).read_bytes())
        pyuvm.ConfigDB().set(self, "*", "soaking", self.job.soaking)
        bench = pkgutil.resolve_name(self.job.bench)
        self.bench = bench(cocotb.top, self.job, self)
        gc.freeze()  # Or the collector would walk every module again and again, and at exit.
        gc.set_threshold(YOUNG_OBJECTS)

    def connect_phase(self) -> None:
        self.bench.connect_phase()

    async def run_phase(self) -> None:
        self.raise_objection()
        outcome = await self.bench.run()
        Path(OUTCOME_FILE).write_bytes(pickle.dumps(outcome))
        self.drop_objection()


@cocotb.test()
async def conformance_case(_: object) -> None:
    die_with_parent()
    await pyuvm.uvm_root().run_test(ConformanceTest)
