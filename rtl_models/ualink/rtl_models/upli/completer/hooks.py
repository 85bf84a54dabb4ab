"""Drives the sideband of `ual_completer`."""

from collections.abc import Sequence

from ualink.rtl_models.sideband import Pins

_BIFURCATION = {1: 0, 2: 1, 4: 2}  # by number of ports
_FLAGS = ("control_error", "data_error", "drop_mode")
_MAX_PORTS = 4
_VCS = 4
_CREDIT_KINDS = 2 * _VCS  # a return names one Pool bit and one VC
_CREDITS_PER_RETURN = 4
_LONGEST_BURST = 4


class Hooks:
    """Straps, status and recovery of the reference completer, which has one station."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins

    def configure(self, ports: Sequence[int], accelerator_id: int) -> None:
        """Strap the bifurcation. The completer answers to any ID, so it is given none."""
        (count,) = ports
        self._pins["bifurcation_i"] = _BIFURCATION[count]

    async def status(self, station: int) -> set[str]:
        """The flags that are raised now."""
        await self._pins.cycle()
        return {flag for flag in _FLAGS if self._pins[f"{flag}_o"]}

    async def recover(self) -> None:
        """Clear the flags, end Drop Mode, and wait until discarded beats have been refunded.

        Drop Mode outlasts this call if the errors have not stopped.
        """
        parameters = self._pins.parameters
        buffers = max(
            parameters[f"{channel}PoolCredits"] + _VCS * parameters[f"{channel}VcCredits"]
            for channel in ("Req", "Data")
        )

        self._pins["recover_i"] = 1
        await self._wait(2)
        for _ in range(_MAX_PORTS * (buffers + _LONGEST_BURST)):
            if not self._pins["drop_mode_o"]:
                break
            await self._pins.cycle()
        self._pins["recover_i"] = 0

        # No pin says that refunds are pending, so allow for the slowest way of returning them.
        returns = _CREDIT_KINDS + buffers // _CREDITS_PER_RETURN
        await self._wait(returns * (parameters["RefundDelay"] + _CREDIT_KINDS))

    async def _wait(self, cycles: int) -> None:
        for _ in range(cycles):
            await self._pins.cycle()
