"""A Switch: stations around the crossbar (chapter 10)."""

from collections.abc import Iterable

from ualink.protocol.station.station import Station, StationConfig
from ualink.protocol.switch import Crossbar, SwitchPort
from ualink.protocol.switch.crossbar import Traffic
from ualink.protocol.tl import Device
from ualink.protocol.upli import Request, Response
from ualink.protocol.wording import check_type

_AHEAD = 40
"""Of each kind, what a port's TL is given before it can send it: a flit time's worth."""
QUEUE_DEPTH = 64


class Switch:
    """Its routes are in `crossbar.tables`, and deny all until they are written."""

    def __init__(self, stations: Iterable[StationConfig]) -> None:
        check_type(
            stations, Iterable, "a Switch takes a list, with a StationConfig for each station"
        )
        self.stations = [Station(Device.SWITCH, config) for config in stations]
        ports = [len(station.ports) for station in self.stations]
        self.crossbar = Crossbar(ports, queue_depth=QUEUE_DEPTH)
        self._ports = [
            SwitchPort(s, port) for s, count in enumerate(ports) for port in range(count)
        ]
        self._refused: dict[tuple[SwitchPort, bool], Request | Response] = {}
        """By port, and whether it is a Request: what the crossbar had no room for."""
        for number, (station, port) in enumerate(self._ports):
            self.stations[station].ports[port].dl.basics.own.port_number = number

    @property
    def is_idle(self) -> bool:
        return not (self._refused or any(map(self.crossbar.waiting, Traffic)))

    def step(self, now_ps: int) -> None:
        for at in self._ports:
            self._take_in(at, is_request=True)
            self._take_in(at, is_request=False)
        for queue, kind in enumerate(Traffic):
            for at in self.crossbar.waiting(kind):
                tl = self.stations[at.station].tl
                # A port in Drop Mode takes all, so that it holds up nobody.
                while (at.port in tl.dropping or tl.ends[at.port].queued[queue] < _AHEAD) and (
                    item := self.crossbar.take(at, kind)
                ):
                    tl.submit(item)

    def _take_in(self, at: SwitchPort, *, is_request: bool) -> None:
        station = self.stations[at.station]
        take = station.take_request if is_request else station.take_response
        while item := self._refused.pop((at, is_request), None) or take(at.port):
            if not self.crossbar.offer(at.station, item):
                self._refused[at, is_request] = item
                return
