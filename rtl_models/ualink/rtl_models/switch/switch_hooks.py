"""Drives the straps, management ports and register bus of `ual_switch`."""

from collections.abc import Sequence

from ualink.rtl_models.sideband import Pins
from ualink.rtl_models.station.links import LinkHooks
from ualink.rtl_models.switch import hooks as core

_TL_FLAGS = ("link_down", "receive_error")


class SwitchHooks(core.Hooks, LinkHooks):
    """What a lone Switch has in common with the one in a pod."""

    def __init__(self, pins: Pins, stations_on_bus: int, ports: int) -> None:
        core.Hooks.__init__(self, pins)
        LinkHooks.__init__(self, pins, stations_on_bus, ports)

    def configure_dl(self, *, auto_start: bool, **_: object) -> None:
        """The kind of device is built in."""
        self._pins["auto_start_i"] = auto_start

    async def status(self, station: int) -> set[str]:
        """The flags that are set for a station, in the core or on any port of its TL."""
        flags = await super().status(station)
        return flags | {flag for flag in _TL_FLAGS if self._pins[f"{flag}_o"] >> station & 1}


class Hooks(SwitchHooks):
    """What management can do to the Switch, from one reset to the next."""

    def __init__(self, pins: Pins) -> None:
        super().__init__(pins, pins.parameters["NumStations"], pins.parameters["NumPorts"])

    def configure(self, ports: Sequence[int], accelerator_id: int) -> None:
        super().configure(ports, accelerator_id)
        self._ports_in_use = tuple(ports)

    def configure_tl(self, *, auth: bool, **_: object) -> None:
        """All else about its TLs is built in."""
        self._pins["auth_i"] = auth
