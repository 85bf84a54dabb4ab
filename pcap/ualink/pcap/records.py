"""What every kind of capture is read into: records, each from a tap."""

from dataclasses import dataclass, field
from enum import IntEnum, IntFlag, StrEnum
from typing import Literal

from ualink.protocol import UalinkError
from ualink.protocol.dl import PortConfig, WireOrder
from ualink.protocol.dl.checks import Allowances
from ualink.protocol.dl.flits import ByteOrder, CrcOrder
from ualink.protocol.tl import Device, StreamConfig
from ualink.protocol.tl.config import MAX_ROWS, MAX_WAYS

Start = Literal["unknown", "running", "reset"]
WAYS = "ab"
"""The two directions. On UPLI, a is from the Originator."""


class CaptureError(UalinkError):
    pass


class Layer(StrEnum):
    """From the top of the stack down."""

    UPLI = "upli"
    TL = "tl"
    DL = "dl"
    PHY = "phy"

    @property
    def depth(self) -> int:
        return [*Layer].index(self)


@dataclass(frozen=True, eq=False)
class Tap:
    """One link or one UPLI interface, and all that is needed to read it."""

    layer: Layer
    name: str = ""
    port: int = 0
    start: Start = "unknown"
    """`running` is on a flit boundary with nothing owed, empty caches and unknown credits."""
    sender: Device = Device.ACCELERATOR
    """Of direction a."""
    auth: bool = False
    ports: Literal[1, 2, 4] = 1
    """Of the station."""
    crc_order: CrcOrder = "x0-in-bit-0"
    header_order: ByteOrder = "little"
    gbps: Literal[100, 200, 400, 800] = 800

    judged: Literal["both", "a", "b"] = "both"
    up_to: Layer = Layer.UPLI
    """The highest layer that is really there."""
    at_pins: bool = False
    """Whether DL flits were taken at the pins of a's sender, so that b is just what it received."""
    marks_groups: bool = False
    idles_omitted: bool = False
    stall_cycles: int = 0
    """After so long a silence at the end, what is still owed is a violation. 0 is never."""

    caches: bool = True
    message_enables: bool = True
    enables_by_address: bool = True
    replay_flits: int = 1
    replay_limit: int = 50
    ack_timeout: int = 0
    reset_retry: int = 0
    pending_follow_up: int = 0
    latency: int = Allowances.latency
    patience: int = Allowances.patience
    pacing_burst: int = Allowances.pacing_burst

    place: Literal["source", "switch", "destination"] = "switch"
    accelerator_id: int | None = None
    atomic_operands: dict[int, int] = field(default_factory=dict)
    four_state: bool = False
    engine_id: int | None = None
    """Of our reduction engine. Requests to it are then read as its commands."""
    encrypted: bool = False
    """Whether UALinkSec protects what it carries."""

    def device(self, way: int) -> Device:
        return Device(self.sender).peer if way else Device(self.sender)

    def judges(self, way: int) -> bool:
        return self.judged in ("both", WAYS[way])

    @property
    def order(self) -> WireOrder:
        return WireOrder(self.crc_order, self.header_order)

    @property
    def allowances(self) -> Allowances:
        return Allowances(self.latency, self.patience, self.pacing_burst)

    def stream(self, way: int) -> StreamConfig:
        readings = self.message_enables, self.enables_by_address
        caches = MAX_ROWS, MAX_WAYS * self.caches
        return StreamConfig(self.device(way), self.auth, *caches, *readings, self.encrypted)

    def port_config(self, way: int) -> PortConfig:
        replay = self.replay_flits, self.replay_limit
        timers = self.ack_timeout, self.reset_retry, self.pending_follow_up
        return PortConfig(self.device(way), self.gbps, self.order, *replay, 128, *timers)


class Kind(IntEnum):
    DATA = 0
    """A cycle of UPLI, a TL flit, a DL flit, or some 64B/66B blocks."""
    CONTROL_FLIT = 1
    KEPT_SLOT = 2
    """A flit time that the RS did not offer to the DL."""
    EMPTY_SLOT = 3
    """One that it offered in vain."""
    FAULT = 4
    END = 5
    """The last moment at which the tap was watching."""
    EXCUSE = 6
    """Its data names rules, between spaces, that are not to be judged from here on."""


class Flag(IntFlag):
    M0 = 1
    M1 = 2
    CORRUPT = 4
    """A TL flit that came with its error signal, or a DL flit that the FEC lost.

    On an END, it says that the tap went on, and that some of its records have been left out.
    """
    GROUP_START = 8
    IN_RESET = 16
    LAPSED = 32
    """UPLI is in Drop Mode or Isolation Mode, for a cause that its pins need not show."""


@dataclass(slots=True, eq=False)
class Record:
    tap: Tap
    data: bytes = b""
    way: int = 0
    flags: int = 0
    time_ps: int | None = None
    cycle: int | None = None
    kind: int = Kind.DATA
    number: int = 0
    """Its place in the file, from 1, as Wireshark counts."""

    @property
    def when(self) -> tuple[int, str]:
        """On the best clock that the capture has, with that clock's unit."""
        if self.time_ps is not None:
            return self.time_ps, "ps"
        return (self.number, "records") if self.cycle is None else (self.cycle, "cycles")

    @property
    def precedes_a_gap(self) -> bool:
        return self.kind == Kind.END and bool(self.flags & Flag.CORRUPT)

    @property
    def place(self) -> str:
        time = "" if self.time_ps is None else span(self.time_ps, "ps")
        return ", ".join(filter(None, [f"record {self.number}", time]))


def printable(name: str) -> str:
    """A name from a file must not steer a terminal."""
    return name if name.isprintable() else repr(name)


def span(amount: float, unit: str) -> str:
    return f"{amount / 1000:,.1f} ns" if unit == "ps" else f"{amount:,.0f} {unit}"
