"""The cocotb test module: one pyuvm test, which runs the one case that the supervisor named."""

import pickle
from pathlib import Path

import cocotb
import pyuvm

from ualink.binding import Role
from ualink.conformance.dl.base import LinksBench
from ualink.conformance.dl.bench import DlBench
from ualink.conformance.pod.bench import PodBench
from ualink.conformance.reduction.bench import ReductionBench
from ualink.conformance.security.bench import SecurityBench
from ualink.conformance.simulation.job import JOB_FILE, OUTCOME_FILE, Job
from ualink.conformance.station.bench import StationBench
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.linked_bench import LinkedSwitchBench
from ualink.conformance.tl.lone_bench import LoneTlBench
from ualink.conformance.upli.bench import Bench
from ualink.conformance.upli.completer_bench import CompleterBench
from ualink.conformance.upli.originator_bench import OriginatorBench

_BENCHES: dict[Role, type[Bench | LinksBench]] = {
    Role.COMPLETER: CompleterBench,
    Role.ORIGINATOR: OriginatorBench,
    Role.SWITCH_CORE: SwitchBench,
    Role.TL: LoneTlBench,
    Role.DL: DlBench,
    Role.STATION: StationBench,
    Role.SWITCH: LinkedSwitchBench,
    Role.POD: PodBench,
    Role.REDUCTION: ReductionBench,
    Role.SECURITY: SecurityBench,
}


class ConformanceTest(pyuvm.uvm_test):
    def build_phase(self) -> None:
        self.job: Job = pickle.loads(Path(JOB_FILE).read_bytes())
        self.bench = _BENCHES[self.job.design.role](cocotb.top, self.job, self)

    def connect_phase(self) -> None:
        self.bench.connect_phase()

    async def run_phase(self) -> None:
        self.raise_objection()
        outcome = await self.bench.run()
        Path(OUTCOME_FILE).write_bytes(pickle.dumps(outcome))
        self.drop_objection()


@cocotb.test()
async def conformance_case(_: object) -> None:
    await pyuvm.uvm_root().run_test(ConformanceTest)
