"""The software that keys the secured virtual pods of a bit-exact pod, and hears their alarms."""

from collections.abc import Collection, Mapping

from ualink.emulation.errors import SecurityError
from ualink.emulation.pod import Pod
from ualink.protocol import UsageError
from ualink.protocol.security import Tenant
from ualink.protocol.station import AcceleratorStation

_Station = tuple[int, int]
"""An accelerator's ID, and the station's number."""
_MOST_SHOWN = 4


class Tenants:
    """A port reaches only the like-numbered ports of its peers, so each such set has its own."""

    def __init__(
        self, pod: Pod, stations: Mapping[_Station, AcceleratorStation], seed: int
    ) -> None:
        self._all: list[tuple[int, int, Tenant]] = []
        """Each with its station and its port."""
        for members in pod.virtual_pods or [pod.accelerators]:
            for station in range(pod.stations) if members[0] in pod.security else ():
                for port in stations[members[0], station].security_blocks:
                    blocks = [stations[n, station].security_blocks[port] for n in members]
                    own_seed = (seed << 16) + len(self._all)
                    tenant = Tenant(blocks, pod.security[members[0]], own_seed)
                    self._all.append((station, port, tenant))

    def at(self, accelerator: int, station: int, port: int) -> Tenant:
        for *place, tenant in self._all:
            if place == [station, port] and accelerator in tenant.blocks:
                return tenant
        raise UsageError(f"accelerator {accelerator} is in no secured virtual pod")

    def step(self, now_ps: int) -> None:
        for *_, tenant in self._all:
            tenant.step()

    def raise_alarms(self) -> None:
        raised = [(s, port, alarm) for s, port, tenant in self._all for alarm in tenant.alarms]
        if not raised:
            return
        lines = [
            f"accelerator {alarm.accelerator}, station {station}, port {port}: {alarm.event}"
            for station, port, alarm in raised[:_MOST_SHOWN]
        ]
        error = SecurityError(f"{'; '.join(lines)}. That traffic is stopped until recover()")
        error.alarms = tuple(alarm for *_, alarm in raised)
        raise error

    def out_of_step(self, failed: Collection[_Station]) -> set[_Station]:
        """The stations that need new keys: after a loss or an alarm, no peer's counts are sure."""
        return {
            (member, station)
            for station, _, tenant in self._all
            if tenant.alarms or any((member, station) in failed for member in tenant.blocks)
            for member in tenant.blocks
        }

    def rekey(self, stations: Collection[_Station]) -> None:
        for station, _, tenant in self._all:
            if any((member, station) in stations for member in tenant.blocks):
                tenant.rekey()
                tenant.alarms.clear()
