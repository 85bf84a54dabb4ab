"""A Switch with accelerators on its ports, to send single Requests through."""

from collections.abc import Mapping
from typing import NamedTuple

from ualink.labs.pictures.picture import BLUE, WHITE, Picture
from ualink.labs.pictures.strips import Cell, Strip, strips
from ualink.protocol import UsageError
from ualink.protocol.switch import Crossbar, SwitchPort
from ualink.protocol.switch.crossbar import Traffic
from ualink.protocol.upli import Request, Response

PORTS = 4


class Trip(NamedTuple):
    is_delivered: bool
    is_answered: bool
    steps: list[str]

    def __str__(self) -> str:
        return "\n".join(self.steps)


class LabSwitch:
    """Fresh from reset. `cabling` has the station and the port of each accelerator, by ID."""

    def __init__(self, cabling: Mapping[int, tuple[int, int]]) -> None:
        self.cabling = {number: SwitchPort(*at) for number, at in cabling.items()}
        self._crossbar = Crossbar([PORTS] * (max(at.station for at in self.cabling.values()) + 1))
        self.tables = self._crossbar.tables

    def ping(self, src: int, dst: int) -> Trip:
        """Send a Write, and if that reaches `dst`, its Response."""
        if src not in self.cabling:
            raise UsageError(f"no accelerator on this Switch has ID {src}")
        request = Request.write(0, b"ping", src=src, dst=dst, tag=1)
        steps: list[str] = []
        is_delivered = self._carries(request, steps)
        return Trip(
            is_delivered, is_delivered and self._carries(Response.to(request), steps), steps
        )

    def _carries(self, item: Request | Response, steps: list[str]) -> bool:
        kind, ingress = Traffic.of(item), self.cabling[item.src]
        item.port, route = ingress.port, self.tables[ingress.station].entry(item.dst)
        entry = (
            f"{SwitchPort(*route.egress)}, deny {route.deny:#06b}"
            if route
            else "not written, so it denies all"
        )
        steps.append(f"A {kind.value} from {item.src} to {item.dst} enters at {ingress}.")
        steps.append(f"  tables[{ingress.station}][{item.dst}] is {entry}.")
        self._crossbar.offer(ingress.station, item)
        for egress in self._crossbar.waiting(kind):
            self._crossbar.take(egress, kind)
            there = [f"accelerator {n}" for n, at in self.cabling.items() if at == egress]
            steps.append(f"  It leaves for {next(iter(there), 'a port with no cable')}.")
            return egress == self.cabling.get(item.dst)
        steps.append("  It is dropped, and its sender is not told.")
        return False

    def picture(self) -> Picture:
        ids, rows = {at: number for number, at in self.cabling.items()}, []
        for station in range(len(self.tables)):
            found = [ids.get(SwitchPort(station, port)) for port in range(PORTS)]
            cells = [
                Cell(1, f"port {port}:", WHITE, "no cable")
                if n is None
                else Cell(1, f"port {port}:", BLUE, f"ID {n}")
                for port, n in enumerate(found)
            ]
            rows.append(Strip(f"station {station}", cells))
        return strips("Which accelerator is cabled to each port of the Switch", rows)
