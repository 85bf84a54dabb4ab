"""Drives the straps and the register bus of `ual_dl` and `ual_dl_words`."""

from collections.abc import Sequence

from ualink.rtl_models.dl.registers import DlRegisters, Reg
from ualink.rtl_models.sideband import Pins

# As `upsets.sv` has them.
_UPSET_ADDRESS = 0x1F
_CARRY_OVER = 10


class RegisterBus:
    """The `reg_*` pins. Accesses that overlap take turns."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._busy = False

    async def read(self, addr: int) -> int:
        await self._access("reg_read_i", addr, 0)
        await self._pins.cycle()
        return self._pins["reg_rdata_o"]

    async def write(self, addr: int, value: int) -> None:
        await self._access("reg_write_i", addr, value)

    async def _access(self, strobe: str, addr: int, value: int) -> None:
        while self._busy:
            await self._pins.cycle()
        self._busy = True
        try:
            self._pins["reg_addr_i"] = int(addr)
            self._pins["reg_wdata_i"] = value
            self._pins[strobe] = 1
            await self._pins.cycle()
        finally:
            self._pins[strobe] = 0
            self._busy = False


class Hooks:
    """What management can do to the DL, from one reset to the next. See `DlRegisters`."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._bus = bus = RegisterBus(pins)
        self._ports = {0: DlRegisters(bus.read, bus.write)}

    def configure_dl(self, *, device: str, auto_start: bool, **_: object) -> None:
        """Set the straps of an "accelerator" or a "switch", and leave the bus idle."""
        self._pins["in_switch_i"] = device == "switch"
        self._pins["auto_start_i"] = auto_start
        self._pins["reg_read_i"] = 0
        self._pins["reg_write_i"] = 0

    async def enable_link(self, port: int) -> None:
        await self._ports[port].enable_link()

    async def start_link(self, port: int) -> None:
        """The strap is sampled until the link starts, and `configure_dl` clears it."""
        self._pins["auto_start_i"] = 1
        await self._pins.cycle()

    async def set_timers(
        self,
        port: int,
        *,
        ack_timeout: int | None = None,
        reset_retry: int | None = None,
        pending_follow_up: int | None = None,
        replay_limit: int | None = None,
    ) -> None:
        await self._ports[port].set_timers(
            ack_timeout=ack_timeout,
            reset_retry=reset_retry,
            pending_follow_up=pending_follow_up,
            replay_limit=replay_limit,
        )

    async def set_channel(self, port: int, channel: int, online: bool) -> None:
        await self._ports[port].set_channel(channel, online)

    async def hold_channel(self, port: int, channel: int, held: bool) -> None:
        await self._ports[port].hold_channel(channel, held)

    async def set_identity(self, port: int, device_id: int | None, port_number: int | None) -> None:
        await self._ports[port].set_identity(device_id, port_number)

    async def ask_partner(self, port: int, what: str) -> None:
        await self._ports[port].ask_partner(what)

    async def change_rate(self, port: int, rate: int) -> None:
        await self._ports[port].change_rate(rate)

    async def clock_rate(self, port: int) -> int:
        return await self._ports[port].clock_rate()

    async def uart_write(self, port: int, dwords: Sequence[int]) -> int:
        return await self._ports[port].uart_write(dwords)

    async def uart_read(self, port: int, most: int) -> list[int]:
        has_data = await self._bus.read(Reg.UART_FILL)
        return await self._ports[port].uart_read(most) if has_data else []

    async def uart_reset(self, port: int) -> None:
        await self._ports[port].uart_reset()

    async def link_counters(self, port: int) -> dict[str, int]:
        return await self._ports[port].link_counters()

    async def read_back(self, port: int) -> dict[str, object]:
        return await self._ports[port].read_back()

    async def inject_link_fault(self, port: int, direction: str) -> None:
        await self._ports[port].inject_link_fault(direction)

    async def flip_stored_bit(self, port: int, store: str, tenth: int) -> bool:
        await self._bus.write(_UPSET_ADDRESS, tenth if store == "replay" else _CARRY_OVER)
        return True
