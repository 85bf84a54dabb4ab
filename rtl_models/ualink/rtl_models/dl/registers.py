"""What firmware does with one DL's registers. `ual_dl_pkg.sv` describes the map."""

from collections.abc import Awaitable, Callable, Sequence
from enum import IntEnum, IntFlag


class Reg(IntEnum):
    """`ual_dl_pkg::reg_e`."""

    STATUS = 0x00
    COMMAND = 0x01
    CHANNEL_0 = 0x02
    CHANNEL_4 = 0x03
    HOLD_0 = 0x04
    HOLD_4 = 0x05
    DEVICE_ID = 0x06
    PORT_NUMBER = 0x07
    PARTNER_DEVICE_ID = 0x08
    PARTNER_PORT_NUMBER = 0x09
    RATE = 0x0A
    PARTNER_RATE = 0x0B
    ACK_TIMEOUT = 0x0C
    RESET_RETRY = 0x0D
    PENDING_FOLLOW_UP = 0x0E
    REPLAY_LIMIT = 0x0F
    UART_DATA = 0x10
    UART_SPACE = 0x11
    UART_FILL = 0x12
    CRC_ERRORS = 0x18
    REPLAYS = 0x19
    ZERO_FIELDS = 0x1A
    REDUNDANT_REQUESTS = 0x1B
    ERRORS = 0x1C


class Command(IntFlag):
    """`ual_dl_pkg::command_t`."""

    ENABLE = 1 << 0
    ASK_DEVICE_ID = 1 << 1
    ASK_PORT_NUMBER = 1 << 2
    UART_RESET = 1 << 3
    SPOIL_INGRESS = 1 << 4
    SPOIL_EGRESS = 1 << 5


_UART_READ_GAVE_DATA = 1 << 6
_VALID = 1 << 31  # In the four identity registers.
_NO_ID = 0x3FF
_RATES = range(3125, 31250 + 1)

_CHANNELS = {0: 0, 4: 1}
_QUESTIONS = {"device_id": Command.ASK_DEVICE_ID, "port_number": Command.ASK_PORT_NUMBER}
_FAULTS = {"ingress": Command.SPOIL_INGRESS, "egress": Command.SPOIL_EGRESS}
_STATES = "fault", "idle", "nop", "up"
_TIMERS = Reg.ACK_TIMEOUT, Reg.RESET_RETRY, Reg.PENDING_FOLLOW_UP, Reg.REPLAY_LIMIT
_COUNTERS = (Reg.CRC_ERRORS, Reg.REPLAYS, Reg.ZERO_FIELDS, Reg.REDUNDANT_REQUESTS, Reg.ERRORS)


class DlRegisters:
    """One port's DL, through whatever bus `read` and `write` drive. Addresses are by DWord."""

    def __init__(
        self,
        read: Callable[[int], Awaitable[int]],
        write: Callable[[int, int], Awaitable[None]],
    ) -> None:
        self._read = read
        self._write = write

    async def enable_link(self) -> None:
        """Go from DL Idle to DL NOP, now or as soon as a fault has cleared."""
        await self._write(Reg.COMMAND, Command.ENABLE.value)

    async def set_timers(
        self,
        *,
        ack_timeout: int | None = None,
        reset_retry: int | None = None,
        pending_follow_up: int | None = None,
        replay_limit: int | None = None,
    ) -> None:
        """In flit times. None leaves a timer as it is."""
        timers = [
            (register, _fitted(register.name.lower(), value, bits))
            for register, value, bits in (
                (Reg.ACK_TIMEOUT, ack_timeout, 24),
                (Reg.RESET_RETRY, reset_retry, 24),
                (Reg.PENDING_FOLLOW_UP, pending_follow_up, 24),
                (Reg.REPLAY_LIMIT, replay_limit, 8),
            )
            if value is not None
        ]
        for register, value in timers:
            await self._write(register, value)

    async def set_channel(self, channel: int, online: bool) -> None:
        """Ask the partner for that state, unless it is so already. Does not wait for the answer."""
        await self._write(Reg.CHANNEL_0 + _channel_index(channel), int(online))

    async def hold_channel(self, channel: int, held: bool) -> None:
        """Answer online requests with decision pending. The DL follows one up with a request of
        its own on release, or at the latest shortly before the follow-up timer ends."""
        await self._write(Reg.HOLD_0 + _channel_index(channel), int(held))

    async def set_identity(self, device_id: int | None, port_number: int | None) -> None:
        """What the port says about itself. None means not configured: Valid is 0, and the value
        beside it is one that the port must not send."""
        device = _NO_ID if device_id is None else _VALID | _fitted("device_id", device_id, 10)
        port = _NO_ID if port_number is None else _VALID | _fitted("port_number", port_number, 10)
        await self._write(Reg.DEVICE_ID, device)
        await self._write(Reg.PORT_NUMBER, port)

    async def ask_partner(self, what: str) -> None:
        """Send a "device_id" or "port_number" request. Does not wait for the answer."""
        await self._write(Reg.COMMAND, _command(_QUESTIONS, what))

    async def change_rate(self, rate: int) -> None:
        """Start a clock change, to a Rate in units of 50 kHz. A switch ignores it."""
        if rate not in _RATES:
            raise ValueError(f"rate must be {_RATES[0]} to {_RATES[-1]}, not {rate}")
        await self._write(Reg.RATE, rate)

    async def clock_rate(self) -> int:
        return await self._read(Reg.RATE)

    async def uart_write(self, dwords: Sequence[int]) -> int:
        """Write until the buffer is full, and return how many DWords were taken.
        During a stream reset all are taken, and discarded."""
        for dword in dwords:
            _fitted("a UART DWord", dword, 32)
        taken = 0
        while taken < len(dwords) and (space := await self._read(Reg.UART_SPACE)):
            for dword in dwords[taken : taken + space]:
                await self._write(Reg.UART_DATA, dword)
                taken += 1
        return taken

    async def uart_read(self, most: int) -> list[int]:
        """Read until the buffer is empty, or `most` DWords."""
        dwords: list[int] = []
        while len(dwords) < most:
            dword = await self._read(Reg.UART_DATA)
            # Asked afterwards, because a reset from the partner can empty the buffer at any time.
            if not await self._read(Reg.STATUS) & _UART_READ_GAVE_DATA:
                break
            dwords.append(dword)
        return dwords

    async def uart_reset(self) -> None:
        """Start a stream reset. Does not wait for the response."""
        await self._write(Reg.COMMAND, Command.UART_RESET.value)

    async def link_counters(self) -> dict[str, int]:
        """Counts since reset. They outlast the link."""
        return {register.name.lower(): await self._read(register) for register in _COUNTERS}

    async def read_back(self) -> dict[str, object]:
        """The link's state, its timers, and what it has heard of its partner."""
        status = await self._read(Reg.STATUS)
        online = [channel for channel, index in _CHANNELS.items() if status >> 2 + index & 1]
        shown: dict[str, object] = {"state": _STATES[status & 3], "online": online}
        for register in *_TIMERS, Reg.PARTNER_RATE:
            shown[register.name.lower()] = await self._read(register)
        for register in Reg.PARTNER_DEVICE_ID, Reg.PARTNER_PORT_NUMBER:
            value = await self._read(register)
            shown[register.name.lower()] = value ^ _VALID if value & _VALID else None
        return shown

    async def inject_link_fault(self, direction: str) -> None:
        """Give a parity error to the next TL Flit unpacked ("ingress") or packed ("egress")."""
        await self._write(Reg.COMMAND, _command(_FAULTS, direction))


def _fitted(name: str, value: int, bits: int) -> int:
    if not 0 <= value < 1 << bits:
        raise ValueError(f"{name} must be 0 to {(1 << bits) - 1}, not {value}")
    return value


def _channel_index(channel: int) -> int:
    if channel not in _CHANNELS:
        raise ValueError(f"channel must be 0 (TL Flits) or 4 (UART), not {channel}")
    return _CHANNELS[channel]


def _command(choices: dict[str, Command], name: str) -> int:
    if name not in choices:
        raise ValueError(f"expected {' or '.join(map(repr, choices))}, not {name!r}")
    return choices[name].value
