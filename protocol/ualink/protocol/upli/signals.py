"""The signals of Tables 2-2, 2-8, 2-11 and 2-14, their parity (3.1.1), and beats as words.

UPLI is a bundle of wires, so the specification fixes names and widths but no bit positions. The
order here is ours: all that one side drives in one cycle is one integer, its *pins*.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from functools import cache, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from ualink.protocol.layout import Field, Layout
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, TAG_BITS
from ualink.protocol.upli.lanes import ALL_BITS, data_parity
from ualink.protocol.upli.transactions import Payload, Request, Response


class Side(Enum):
    ORIGINATOR = "Originator"
    COMPLETER = "Completer"

    @property
    def peer(self) -> "Side":
        return Side.COMPLETER if self is Side.ORIGINATOR else Side.ORIGINATOR


class DataBeat(NamedTuple):
    data: int
    enables: int
    poisoned: bool
    offset: int
    last: bool
    vc: int
    port: int


class WrRspBeat(NamedTuple):
    status: int
    src: int
    dst: int
    tag: int
    vc: int
    port: int
    auth_tag: int = 0


class RdRspBeat(NamedTuple):
    status: int
    src: int
    dst: int
    tag: int
    vc: int
    port: int
    auth_tag: int = 0
    num_beats: int = 0
    offset: int = 0
    last: bool = True
    poisoned: bool = False
    data: int = 0


def assemble(final: RdRspBeat | WrRspBeat, data: Mapping[int, Payload]) -> Response:
    """The Response that this beat ends, given its data by offset."""
    status, src, dst, tag, vc, port, auth_tag = final[:7]
    beats = [*map(data.__getitem__, sorted(data))] if len(data) > 1 else [*data.values()]
    return Response(status, src, dst, tag, vc, port, auth_tag, beats)


# The first bits of either side's pins.
CLK_REQ, CLK_ACK = 1, 2
HANDSHAKE = CLK_REQ | CLK_ACK

# The first bits of every channel's word.
VLD, VLD_PARITY, POOL = 1, 2, 1 << 6
VLD_GROUP = VLD | VLD_PARITY
PORT_LSB, VC_LSB = 2, 4

CREDITS = Layout(
    ("vld", "CreditVld", 4),
    ("vld_parity", "CreditVldParity", 1),
    ("parity", "CreditParity", 1),
    ("init_done", "CreditInitDone", 4),
    ("pool", "CreditPool", 4),
    *[
        (f"port{port}_{name.lower()}", f"CreditPort{port}{name}", 2)
        for port in range(4)
        for name in ("VC", "Num")
    ],
    source="a credit return (2.6)",
)
CREDIT_WORD = (1 << CREDITS.bits) - 1
CREDIT_VLD = CREDITS.mask("vld")
CREDIT_VLD_PARITY = CREDITS.mask("vld_parity")
CREDIT_PARITY = CREDITS.mask("parity")
INIT_DONE_LSB = CREDITS.fields["init_done"].lsb
_CREDIT_POOL_LSB = CREDITS.fields["pool"].lsb
_CREDIT_PORT_LSB = CREDITS.fields["port0_vc"].lsb
CREDIT_FIELDS = CREDIT_WORD >> _CREDIT_POOL_LSB << _CREDIT_POOL_LSB
"""Pool, VC and Num of all four ports: what CreditParity covers."""
CREDIT_VLD_GROUP = CREDIT_VLD | CREDIT_VLD_PARITY
CREDIT_FIELDS_GROUP = CREDIT_FIELDS | CREDIT_PARITY
PORTS_IN_MASK = [tuple(port for port in range(4) if mask >> port & 1) for mask in range(16)]


@cache
def credit_return(port: int, pool: int, vc: int, count: int) -> int:
    """One port's share of a credit word, without parity."""
    detail = vc | count - 1 << 2
    return 1 << port | pool << _CREDIT_POOL_LSB + port | detail << _CREDIT_PORT_LSB + 4 * port


def returned_credits(word: int, port: int) -> tuple[int, int, int]:
    """(Pool, VC, count) of a port whose CreditVld bit is set."""
    detail = word >> _CREDIT_PORT_LSB + 4 * port
    return word >> _CREDIT_POOL_LSB + port & 1, detail & 3, (detail >> 2 & 3) + 1


@lru_cache(maxsize=1024)
def returns_in(word: int) -> tuple[tuple[int, int, int, int], ...]:
    """(Port, Pool, VC, count) for each CreditVld bit that is set."""
    return tuple((port, *returned_credits(word, port)) for port in PORTS_IN_MASK[word & CREDIT_VLD])


@lru_cache(maxsize=1024)
def with_credit_parity(word: int) -> int:
    word &= ~(CREDIT_VLD_PARITY | CREDIT_PARITY)
    if (word & CREDIT_VLD).bit_count() & 1:
        word |= CREDIT_VLD_PARITY
    return word | CREDIT_PARITY if (word & CREDIT_FIELDS).bit_count() & 1 else word


@dataclass(frozen=True)
class ParityBit:
    field: Field
    group: int
    """The bit and all that it covers. An even number of them are set."""
    guards_control: bool
    """A mismatch is a Control Error. Otherwise it is a Data Error (3.1.2)."""


_Beat = TypeVar("_Beat")


class Channel(Generic[_Beat]):
    """One of the four channels: its signals, and where they lie among each side's pins."""

    def __init__(
        self,
        name: str,
        title: str,
        sender: Side,
        beat: Callable[..., _Beat],
        beat_fields: Sequence[str],
        rows: Sequence[tuple[str, str, int]],
        parity: dict[str, Sequence[str]],
        source: str,
        after: "Channel[Any] | None" = None,
    ) -> None:
        common = [("vld", "Vld", 1), ("vld_parity", "VldParity", 1), ("port", "PortID", 2)]
        common += [("vc", "VC", 2), ("pool", "Pool", 1)]
        self.name = name
        self.title = title
        self.sender = sender
        self.layout = layout = Layout(
            *[(field, name + suffix, bits) for field, suffix, bits in [*common, *rows]],
            source=source,
        )
        self.word_mask: int = (1 << layout.bits) - 1
        self.lsb: int = after.lsb + after.layout.bits if after else 2 + 2 * CREDITS.bits
        """Where the channel's word starts in its sender's pins."""
        self.credit_lsb: int = 2 + (CREDITS.bits if after else 0)
        """Where the channel's credit word starts in its receiver's pins."""
        self.parity_bits = [
            ParityBit(layout.fields[bit], layout.mask(bit, *covered), bit != "enables_parity")
            for bit, covered in parity.items()
        ]
        self.auth_tag_mask = layout.mask("auth_tag") if "auth_tag" in layout.fields else 0
        self.has_data = "data" in layout.fields
        self._data_lsb = layout.fields["data"].lsb if self.has_data else 0
        self._data_parity_lsb = layout.fields["data_parity"].lsb if self.has_data else 0
        self._parity_groups = [(bit.group, bit.field.mask) for bit in self.parity_bits]
        self._pack = layout.writer(beat_fields)
        self.decode = layout.reader(beat, beat_fields)
        """The beat in a word whose Vld is set."""

    def encode(self, beat: _Beat) -> int:
        """The word for a beat, with good parity and Pool = 0. No parity bit covers Pool."""
        return self.with_parity(self._pack(beat) | VLD_GROUP)

    def with_parity(self, word: int) -> int:
        """Mend every parity bit of a beat."""
        for group, bit in self._parity_groups:
            if (word & group).bit_count() & 1:
                word ^= bit
        if self.has_data:
            word ^= self.data_parity_errors(word) << self._data_parity_lsb
        return word

    def data_parity_errors(self, word: int) -> int:
        """Bit i is set if lanes 8i..8i+7 disagree with their parity bit."""
        if not self.has_data:
            return 0
        return data_parity(word >> self._data_lsb & ALL_BITS) ^ word >> self._data_parity_lsb & 0xFF

    def parity_errors(self, word: int) -> tuple[bool, bool]:
        """Whether a valid beat has a Control Error, and whether it has a Data Error."""
        control, data = not word & VLD_PARITY, self.has_data and self.data_parity_errors(word) > 0
        for bit in self.parity_bits:
            if (word & bit.group).bit_count() & 1:
                control |= bit.guards_control
                data |= not bit.guards_control
        return control, data

    def __repr__(self) -> str:
        return self.name


_IDS_AND_TAG = [
    ("src", "SrcPhysAccID", ID_BITS),
    ("dst", "DstPhysAccID", ID_BITS),
    ("tag", "Tag", TAG_BITS),
]
_ROUTING = ("port", "vc", "src", "dst", "tag")

REQ = Channel(
    "Req",
    "request channel",
    Side.ORIGINATOR,
    Request,
    [field.name for field in fields(Request) if field.name != "data"],
    [
        *_IDS_AND_TAG,
        ("cmd", "Cmd", 6),
        ("length", "Len", 6),
        ("num_beats", "NumBeats", 2),
        ("attr", "Attr", 8),
        ("metadata", "MetaData", 8),
        ("asi", "ASI", 2),
        ("parity", "Parity", 1),
        ("addr_parity", "AddrParity", 1),
        ("addr", "Addr", ADDRESS_BITS),
        ("auth_tag", "AuthTag", 64),
    ],
    {
        "parity": (*_ROUTING, "cmd", "length", "num_beats", "attr", "metadata"),
        "addr_parity": ("addr",),
    },
    source="Table 2-2",
)

ORIG_DATA = Channel(
    "OrigData",
    "originator data channel",
    Side.ORIGINATOR,
    DataBeat,
    DataBeat._fields,
    [
        ("offset", "Offset", 2),
        ("last", "Last", 1),
        ("poisoned", "Error", 1),
        ("parity", "FieldsParity", 1),
        ("enables_parity", "ByteEnParity", 1),
        ("data_parity", "Parity", 8),
        ("enables", "ByteEn", 64),
        ("data", "", 512),
    ],
    {"parity": ("port", "vc", "offset", "last", "poisoned"), "enables_parity": ("enables",)},
    source="Table 2-14",
    after=REQ,
)

WR_RSP = Channel(
    "WrRsp",
    "write response channel",
    Side.COMPLETER,
    WrRspBeat,
    WrRspBeat._fields,
    [*_IDS_AND_TAG, ("status", "Status", 4), ("parity", "Parity", 1), ("auth_tag", "AuthTag", 64)],
    {"parity": (*_ROUTING, "status")},
    source="Table 2-11",
)

RD_RSP = Channel(
    "RdRsp",
    "read response channel",
    Side.COMPLETER,
    RdRspBeat,
    RdRspBeat._fields,
    [
        *_IDS_AND_TAG,
        ("status", "Status", 4),
        ("num_beats", "NumBeats", 2),
        ("offset", "Offset", 2),
        ("last", "Last", 1),
        ("poisoned", "DataError", 1),
        ("parity", "Parity", 1),
        ("data_parity", "DataParity", 8),
        ("auth_tag", "AuthTag", 64),
        ("data", "Data", 512),
    ],
    {"parity": (*_ROUTING, "status", "num_beats", "offset", "last", "poisoned")},
    source="Table 2-8",
    after=WR_RSP,
)

AnyChannel = Channel[Any]
CHANNELS: tuple[AnyChannel, ...] = (REQ, ORIG_DATA, WR_RSP, RD_RSP)
SENT_BY: dict[Side, tuple[AnyChannel, AnyChannel]] = {
    Side.ORIGINATOR: (REQ, ORIG_DATA),
    Side.COMPLETER: (WR_RSP, RD_RSP),
}


def _pins_of(side: Side, prefix: str) -> Layout:
    signals = [(f"{prefix}ClkReq", 1), (f"{prefix}ClkAck", 1)]
    for channel in SENT_BY[side.peer]:
        signals += [(channel.name + f.spec_name, f.bits) for f in CREDITS.fields.values()]
    for channel in SENT_BY[side]:
        signals += [(f.spec_name, f.bits) for f in channel.layout.fields.values()]
    return Layout(*[(name, name, bits) for name, bits in signals], source=f"the {side.value}")


PINS = {
    Side.ORIGINATOR: _pins_of(Side.ORIGINATOR, "Orig"),
    Side.COMPLETER: _pins_of(Side.COMPLETER, "Comp"),
}
"""Every signal that a side drives, by the specification's name."""

VALIDS = {
    side: pins.mask(*[name for name in pins.fields if name.endswith(("Vld", "VldParity"))])
    for side, pins in PINS.items()
}
"""With none of these pins set, a side sends neither a beat nor a credit."""

SIGNALS = {name: side for side in Side for name in PINS[side].fields}
"""The side that drives each."""


def _parity_groups(side: Side) -> Iterator[tuple[int, int]]:
    for channel in SENT_BY[side.peer]:
        for bit, covered in (CREDIT_VLD_PARITY, CREDIT_VLD), (CREDIT_PARITY, CREDIT_FIELDS):
            yield (bit | covered) << channel.credit_lsb, bit << channel.credit_lsb
    for channel in SENT_BY[side]:
        groups = [(VLD_GROUP, VLD_PARITY)]
        groups += [(bit.group, bit.field.mask) for bit in channel.parity_bits]
        for word in range(8 * channel.has_data):
            data, parity = (channel.layout.fields[name].lsb for name in ("data", "data_parity"))
            groups.append(
                ((1 << 64) - 1 << data + 64 * word | 1 << parity + word, 1 << parity + word)
            )
        yield from ((group << channel.lsb, bit << channel.lsb) for group, bit in groups)


PARITY_GROUPS = {side: list(_parity_groups(side)) for side in Side}
"""For each parity bit among a side's pins: a mask of it and all that it covers, and its own."""
