"""The tables of a description for flits, and for the layers that make them."""

from dataclasses import dataclass, field
from typing import Literal

from ualink.binding.toml_files import Table
from ualink.protocol.dl import PortConfig, WireOrder
from ualink.protocol.dl.checks import Allowances
from ualink.protocol.dl.flits import ByteOrder, CrcOrder
from ualink.protocol.tl import Device, StreamConfig
from ualink.protocol.tl.config import MAX_ROWS, MAX_WAYS

DeviceName = Literal["accelerator", "switch"]
DlPromise = Literal[
    "prompted-only", "full-rate", "drains", "ignores-undefined", "counts-from-reset"
]
FlitError = Literal[
    "TL.ftype-legal",
    "TL.field-alignment",
    "TL.fc-one-per-account",
    "TL.ureq-cmd-legal",
    "TL.creq-cmd-legal",
    "TL.creq-no-256-crossing",
    "TL.creq-cache-hit",
    "TL.crsp-write-len-zero",
    "TL.no-isolate-on-link",
    "TL.control-in-lower-half",
    "TL.message-type-legal",
    "TL.poison-only-on-data",
    "TL.poison-in-pairs",
    "TL.request-rate-limit",
    "TL.response-rate-limit",
    "TL.auth-max-four",
    "TL.auth-swap-no-commands",
    "TL.auth-no-message-in-tag-slot",
    "TL.credit-request-cmd",
    "TL.credit-response-cmd",
    "TL.credit-request-data",
    "TL.credit-response-data",
]


@dataclass(frozen=True)
class FlitBinding(Table):
    """The flits of one direction. UALink 1.0 fixes their bits, and no handshake for them."""

    data: str = ""
    """A whole flit, or a word of one. {port} in a name picks each port's."""
    message: str = ""
    """{M1, M0} with a flit's first word; or one bit, with the first word of each half."""
    valid: str = ""
    ready: str = ""
    """If there is none, a valid word always moves."""
    port: str = ""
    """If all ports share these signals, the one that says whose word it is."""
    first: str = ""
    """Marks a flit's first word."""
    last: str = ""
    """Marks its last."""
    error: str = ""
    """Says that a flit is corrupt."""
    group_start: str = ""
    """Of DL flits that are sent: an input, high while the flit opens an FEC interleave group."""
    link_up: str = ""
    """Beside those: an output, high in DL Up."""
    control: str = ""
    """Of DL flits that are received: an input that pulses for each control flit."""
    fault: str = ""
    """Beside those: an input, high while the RS reports a local or remote fault."""
    word_order: Literal["low-first", "high-first"] = "low-first"
    """Whether the word with byte 0 comes first or last."""
    byte_order: Literal["little", "big"] = "little"
    """Whether a word's lowest-numbered byte is in its low bits or its high ones."""
    strides: dict[str, int] = field(default_factory=dict)
    """For a bus with a slice for each port, the bits from one port to the next."""


@dataclass(frozen=True)
class TlGrant(Table):
    """A port's initial credits: of each class, those of the pool and then those of each VC."""

    request_cmd: tuple[int, ...] = ()
    response_cmd: tuple[int, ...] = ()
    request_data: tuple[int, ...] = ()
    response_data: tuple[int, ...] = ()


@dataclass(frozen=True)
class TlFacts(Table):
    """What UALink 1.0 leaves to a TL. Of several values, the hook `configure_tl` selects one."""

    device: tuple[DeviceName, ...] = ("accelerator",)
    """What the TL is part of."""
    auth: tuple[bool, ...] = (False,)
    """Whether it sends and expects AuthTags."""
    shared_data: tuple[bool, ...] = ()
    """Whether it offers Shared Data Buffers. Unless this is given, it may or may not."""
    cache_ways: int = MAX_WAYS
    """Of its receive address cache. 0 if it has no caches."""
    accelerators: int = MAX_ROWS
    """In the largest pod that it is made for. It gets no ID beyond them."""
    flit_interval: int = 1
    """The least cycles from one received flit to the next, in x4. It doubles in x2."""
    link_up: str = ""
    """An input for each port, which the suite lowers to take the link down."""
    keeps_source_id: bool = False
    """Whether Responses keep their source ID while AuthTags are on, as UALinkSec needs."""
    outlives_cut_bursts: bool = False
    """Whether it refunds a UPLI burst that its sender ends early, and carries on with no help."""
    waits_for_link: bool = False
    """Whether it sends no flit until `link_up` first rises, however late that is."""
    message_enables: bool = True
    """Whether a UPLI Write Message has a byte-enable half."""
    enables_by_address: bool = True
    """Whether a Write's byte enables lie by offset in the 256-byte block, or else from bit 0."""
    detects: tuple[FlitError, ...] = ()
    """The rules whose breach by a received flit it claims to detect."""
    grant: TlGrant = field(default_factory=TlGrant)
    """What it is built to release on each port. A class that is left out is not judged."""

    def streams(self, device: Device, auth: bool) -> tuple[StreamConfig, StreamConfig]:
        """What it sends and what it receives. The suite can receive for a cache of any size."""
        readings = self.message_enables, self.enables_by_address
        return (
            StreamConfig(device, auth, MAX_ROWS, self.cache_ways and MAX_WAYS, *readings),
            StreamConfig(device.peer, auth, self.accelerators, self.cache_ways, *readings),
        )


@dataclass(frozen=True)
class DlFacts(Table):
    """What UALink 1.0 leaves to a DL. Times are in flit times."""

    device: tuple[DeviceName, ...] = ("accelerator",)
    """What a lone DL is part of. Of both, the hook `configure_dl` selects one."""
    gbps: Literal[100, 200, 400, 800] = 800
    """Of a lone DL, or of a whole station."""
    flit_cycles: int = 10
    """Cycles in a flit time, in x4. It doubles in x2, and is at least the words of a flit."""
    half_rate: bool = False
    """Whether a lone DL also works, as it is, at half of `gbps` and twice the `flit_cycles`."""
    crc_order: CrcOrder = "x0-in-bit-0"
    """Where the coefficient of x^0 lies in the CRC's first byte."""
    header_order: ByteOrder = "little"
    """Of the flit header's three bytes."""
    replay_flits: int = 1
    """A lower bound on what the replay buffer holds."""
    replay_limit: int = 50
    """Its Rx_replay_limit."""
    ack_timeout: int = 0
    """0 is the specification's 1 ms. The hook `set_timers` overrides this and the next two."""
    reset_retry: int = 0
    """Of the UART. 0 is 10 ms."""
    pending_follow_up: int = 0
    """0 is 10 ms."""
    latency: int = Allowances.latency
    """The most from a cause at its pins to the effect there."""
    patience: int = Allowances.patience
    """The same, for an answer that firmware may give."""
    pacing_burst: int = Allowances.pacing_burst
    """By how many TL flits it may run ahead of a notified rate."""
    promises: tuple[DlPromise, ...] = ()
    """What a lone DL does beyond what UALink 1.0 demands, and is to be held to."""

    def port(self, device: Device, gbps: int) -> PortConfig:
        timers = self.ack_timeout, self.reset_retry, self.pending_follow_up
        order = WireOrder(self.crc_order, self.header_order)
        return PortConfig(device, gbps, order, self.replay_flits, self.replay_limit, 128, *timers)

    @property
    def allowances(self) -> Allowances:
        return Allowances(self.latency, self.patience, self.pacing_burst)
