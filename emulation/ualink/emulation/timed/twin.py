"""The bit-exact pod that a pod file describes."""

from dataclasses import replace

from ualink.emulation.controller import PodController
from ualink.emulation.flits import Links
from ualink.emulation.pod import Pod
from ualink.emulation.podfile.tables import LinkTable, PodFile
from ualink.emulation.reduction import Reduction
from ualink.emulation.timed.medium import lane_mode_of
from ualink.protocol import UsageError
from ualink.protocol.phy.models import Impairments
from ualink.protocol.station import StationConfig
from ualink.protocol.tl.models import Grant


def bit_exact_twin(file: PodFile) -> tuple[Pod, Links]:
    if file.kind != "ualink" or file.pods > 1 or file.link.tags != LinkTable.tags:
        raise UsageError("a bit-exact pod is one pod of the kind ualink, with all 2,048 tags")
    found, link = PodController(file).pod, file.link
    pod = Pod(
        found.accelerators,
        stations=found.stations,
        bifurcation=found.bifurcation,
        virtual_pods=found.virtual_pods,
        memory_bytes=found.memory_bytes,
        reduction=Reduction(quota=file.switch.quota) if file.switch.reduction else None,
        security=found.security,
    )
    delay = Impairments(delay_ps=round(1000 * link.latency_ns + 500 * file.switch.latency_ns))
    station = replace(StationConfig(), grant=Grant.alike(link.command_credits, link.data_credits))
    return pod, Links(lane_mode_of(file), delay, station, round(1e6 * link.watchdog_us))
