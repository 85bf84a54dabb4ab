"""The design owner's hooks, and the sideband pins that they work."""

import runpy
from collections.abc import Mapping
from typing import Any

from cocotb.handle import HierarchyObject

from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.simulation.job import Job
from ualink.conformance.simulation.ports import sideband_port
from ualink.protocol import UalinkError


class HookError(UalinkError):
    pass


class SidebandPins:
    """The top-level ports that are not UPLI, clock or reset, by name, as unsigned integers."""

    def __init__(self, dut: HierarchyObject, job: Job, clocking: Clocking) -> None:
        self.parameters: Mapping[str, int] = job.parameters
        self._clocking = clocking
        self._inputs = job.sideband_inputs
        names = (*job.sideband_inputs, *job.sideband_outputs)
        self._handles: dict[str, Any] = {
            name: dut[sideband_port(index)] for index, name in enumerate(names)
        }

    def __getitem__(self, port: str) -> int:
        if port not in self._handles:
            raise HookError(f"no sideband port {port!r}; there are: {', '.join(self._handles)}")
        return int(str(self._handles[port].value), 2)

    def __setitem__(self, port: str, value: int) -> None:
        if port not in self._inputs:
            raise HookError(f"no sideband input {port!r}; there are: {', '.join(self._inputs)}")
        self._handles[port].value = int(value)

    async def cycle(self) -> None:
        await self._clocking.cycles(1)

    def clear(self) -> None:
        for port in self._inputs:
            self[port] = 0


class _NoHooks:
    def __init__(self, pins: SidebandPins) -> None:
        pass


def load_hooks(job: Job) -> Any:
    """The `Hooks` class of the description's hooks file."""
    if job.design.hooks is None:
        return _NoHooks
    names = runpy.run_path(str(job.design.hooks))
    if "Hooks" not in names:
        raise HookError(f"{job.design.hooks} defines no class Hooks")
    return names["Hooks"]
