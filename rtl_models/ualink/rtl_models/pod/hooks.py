"""Drives the sideband of `ual_pod`. Stations and links count the Switch's first."""

from collections.abc import Mapping, Sequence
from typing import Any

from ualink.rtl_models.sideband import Pins
from ualink.rtl_models.switch.switch_hooks import SwitchHooks
from ualink.rtl_models.upli.originator import hooks as originator

_FLAGS = ("control_error", "data_error", "drop_mode", "isolated", "link_down", "receive_error")


class _AcceleratorPins:
    """One Accelerator's ports, under the names that they have on `ual_accelerator`."""

    def __init__(self, pins: Pins, index: int) -> None:
        self._pins, self._index = pins, index

    @property
    def parameters(self) -> Mapping[str, int]:
        return self._pins.parameters

    def __getitem__(self, port: str) -> int:
        return self._pins[f"acc_{port}[{self._index}]"]

    def __setitem__(self, port: str, value: int) -> None:
        self._pins[f"acc_{port}[{self._index}]"] = value

    async def cycle(self) -> None:
        await self._pins.cycle()


class Hooks(SwitchHooks):
    """Plays the device behind each Accelerator's command port, and the pod's management."""

    def __init__(self, pins: Pins) -> None:
        count = pins.parameters["NumStations"]
        super().__init__(pins, 2 * count, ports=1)
        self._accelerators = [_AcceleratorPins(pins, index) for index in range(count)]
        self._originators = [originator.Hooks(each) for each in self._accelerators]

    def configure(self, ports: Sequence[int], accelerator_id: int) -> None:
        """Number the Accelerators from this ID up. Every station is built as x4."""
        for index in range(self._stations):
            self._pins[f"acc_id_i[{index}]"] = accelerator_id + index

    async def status(self, station: int) -> set[str]:
        """The flags that are set for a station of the Switch, or anywhere in an Accelerator."""
        if station < self._stations:
            return await super().status(station)
        pins = self._accelerators[station - self._stations]
        await pins.cycle()
        return {flag for flag in _FLAGS if pins[f"{flag}_o"]}

    async def recover(self) -> None:
        """Clear all flags and modes. A TL's Drop Mode ends when its link next comes up."""
        await super().recover()
        for each in self._originators:
            await each.recover()

    async def set_watchdog(self, accelerator: int, cycles: int) -> None:
        await self._originators[accelerator].set_watchdog(cycles)

    async def issue(self, accelerator: int, number: int, **command: Any) -> None:
        await self._originators[accelerator].issue(number, **command)

    async def completion(self, accelerator: int) -> tuple[int | None, int, bytes, bool]:
        return await self._originators[accelerator].completion()
