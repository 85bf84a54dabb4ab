"""Drives the management and debug ports of `ual_switch_core`."""

from collections.abc import Sequence

from ualink.rtl_models.sideband import Pins

_BIFURCATION = {1: 0, 2: 1, 4: 2}
_FLAGS = ("control_error", "data_error", "drop_mode", "denied")
_FAULT_PINS = {
    "data": ("inject_data_i",),
    "control": ("inject_control_i",),
    "unlocated": ("inject_data_i", "inject_control_i"),
}


class Hooks:
    """What management can do to the switch core, from one reset to the next."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._stations = pins.parameters["NumStations"]
        self._pulsing = False

    def configure(self, ports: Sequence[int], accelerator_id: int) -> None:
        """Strap each station for 1, 2 or 4 ports. A switch has no Accelerator ID."""
        self._pins["bifurcation_i"] = sum(
            _BIFURCATION[count] << 2 * station for station, count in enumerate(ports)
        )

    async def status(self, station: int) -> set[str]:
        """The flags that are set for a station."""
        await self._pins.cycle()
        return {flag for flag in _FLAGS if self._pins[f"{flag}_o"] >> station & 1}

    async def recover(self) -> None:
        """Clear every station's flags and end its Drop Mode, unless a core fault caused that."""
        await self._pulse(recover_i=(1 << self._stations) - 1)

    async def set_route(
        self, station: int, dst: int, egress_station: int, egress_port: int, deny: int
    ) -> None:
        """Write entry `dst` of a station's table. Bit p of `deny` denies ingress port p."""
        await self._pulse(
            route_write_i=1 << station,
            route_dst_i=dst,
            route_station_i=egress_station,
            route_port_i=egress_port,
            route_deny_i=deny,
        )

    async def set_strict(self, strict: bool) -> None:
        """Choose the ordering mode of all ports."""
        self._pins["relaxed_i"] = 0 if strict else (1 << 4 * self._stations) - 1
        await self._pins.cycle()

    async def inject_core_fault(self, station: int, kind: str) -> None:
        """Arm a "data", "control" or "unlocated" fault for the station's next Request with data."""
        await self._pulse(**dict.fromkeys(_FAULT_PINS[kind], 1 << station))

    async def _pulse(self, **values: int) -> None:
        """Drive inputs for one cycle. Calls that overlap take turns, since they share pins."""
        while self._pulsing:
            await self._pins.cycle()
        self._pulsing = True
        try:
            for port, value in values.items():
                self._pins[port] = value
            await self._pins.cycle()
        finally:
            for port in values:
                self._pins[port] = 0
            self._pulsing = False
