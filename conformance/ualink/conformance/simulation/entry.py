"""The cocotb test module: one pyuvm test, which runs the one case that the supervisor named."""

import ctypes
import gc
import pickle
import pkgutil
import signal
from pathlib import Path

import cocotb
import pyuvm

from ualink.binding import Role
from ualink.conformance.simulation.job import JOB_FILE, OUTCOME_FILE, Job

_PR_SET_PDEATHSIG = 1
# Only the one that is needed is imported, since imports are most of a short case's time.
_BENCHES = {
    Role.COMPLETER: "upli.completer_bench:CompleterBench",
    Role.ORIGINATOR: "upli.originator_bench:OriginatorBench",
    Role.SWITCH_CORE: "switch.bench:SwitchBench",
    Role.TL: "tl.lone_bench:LoneTlBench",
    Role.DL: "dl.bench:DlBench",
    Role.STATION: "station.bench:StationBench",
    Role.SWITCH: "switch.linked_bench:LinkedSwitchBench",
    Role.POD: "pod.bench:PodBench",
    Role.REDUCTION: "reduction.bench:ReductionBench",
    Role.SECURITY: "security.bench:SecurityBench",
}


class ConformanceTest(pyuvm.uvm_test):
    def build_phase(self) -> None:
        self.job: Job = pickle.loads(Path(JOB_FILE).read_bytes())
        bench = pkgutil.resolve_name(f"ualink.conformance.{_BENCHES[self.job.design.role]}")
        self.bench = bench(cocotb.top, self.job, self)
        gc.freeze()  # Or the collector would walk every module again and again, and at exit.

    def connect_phase(self) -> None:
        self.bench.connect_phase()

    async def run_phase(self) -> None:
        self.raise_objection()
        outcome = await self.bench.run()
        Path(OUTCOME_FILE).write_bytes(pickle.dumps(outcome))
        self.drop_objection()


@cocotb.test()
async def conformance_case(_: object) -> None:
    # A simulator that has hung cannot notice for itself that its supervisor was killed.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    await pyuvm.uvm_root().run_test(ConformanceTest)
