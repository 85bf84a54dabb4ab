"""What the decoder finds. Each item belongs to the record in which it began."""

from dataclasses import dataclass, field
from typing import Literal

from ualink.pcap.records import Record
from ualink.protocol.dl import DlFlit, Message
from ualink.protocol.dl.segments import Piece
from ualink.protocol.findings import Violation
from ualink.protocol.reduction.commands import Command, command_of
from ualink.protocol.tl import Carrier, Flit, ResponsePart
from ualink.protocol.tl.checks import Unpacked
from ualink.protocol.tl.flits import SHARED_DATA_FLAG, MessageType
from ualink.protocol.tl.layouts import CRSP_MULTI, CRSP_SINGLE
from ualink.protocol.upli import Request

DlFate = Literal["new", "replayed", "nop", "damaged", "unnumbered"]
EventKind = Literal[
    "reset", "link down", "link restart", "joined", "gap", "damaged flit", "replay request",
    "replay", "poison", "error status", "control error", "credit stall", "unanswered",
    "unread", "no key", "tag mismatch", "not decrypted", "out of step", "source ID",
]  # fmt: skip
Protection = Literal["ciphertext", "authenticated", "decrypted", "bypassed"]
PairState = Literal["answered", "open", "not followed", "request not seen", "not paired"]


@dataclass(slots=True, eq=False)
class Item:
    record: Record
    way: int


@dataclass(slots=True, eq=False)
class DlFlitSeen(Item):
    flit: DlFlit | None
    """None if it is damaged."""
    fate: DlFate
    seq: int | None = None
    pieces: list[Piece] = field(default_factory=list)
    """What its payload holds, if it is new and its carry-over is known."""


@dataclass(slots=True, eq=False)
class TlFlitSeen(Item):
    flit: Flit
    number: int
    """Among those of its direction, from 0."""
    found: Unpacked | None
    """None while control cannot be told from data."""
    under_way: "tuple[TransferSeen, ...]" = ()
    """Among them are those that it has a field or a half of."""


@dataclass(slots=True, eq=False)
class CycleSeen(Item):
    """Of UPLI."""

    beats: tuple[str, ...]
    """The channels that have one."""
    transfers: "list[TransferSeen]" = field(default_factory=list)
    """The Request that begins in it, and the Responses that have a beat in it."""


@dataclass(slots=True, eq=False)
class TransferSeen(Item):
    transfer: Request | ResponsePart
    carrier: Carrier | None = None
    """None on UPLI."""
    whole_beats: int | None = None
    """If the capture lacks the end of its payload, how many beats it has."""
    request: "TransferSeen | None" = None
    """Of a Response, if that is in the capture."""

    protection: Protection | None = None
    """On an encrypted tap, once it is whole. With encryption alone, it is merely `decrypted`."""
    ciphertext: tuple[str, ...] = ()
    """The fields of `transfer` that are."""
    sealed: Request | ResponsePart | None = None
    """As it was on the wire, if the tap is encrypted."""
    position: tuple[int, int, int] | None = None
    """Of plaintext: the master key's number from 1, the epoch and the count."""

    @property
    def is_ciphertext(self) -> bool:
        return self.record.tap.encrypted and self.protection in (None, "ciphertext")

    @property
    def src(self) -> int | None:
        """A compressed Response does not name its source, though the key that fits it does."""
        is_compressed = self.carrier and self.carrier.ftype in (CRSP_SINGLE, CRSP_MULTI)
        return None if is_compressed and not self.position else self.transfer.src

    @property
    def has_address(self) -> bool:
        """False for a compressed Request whose cache entry was loaded before the capture."""
        return self.carrier is None or self.carrier.has_address

    @property
    def command(self) -> Command | None:
        """If it is a sound one for our reduction engine."""
        transfer = self.transfer
        if transfer.dst != self.record.tap.engine_id or not isinstance(transfer, Request):
            return None
        return None if self.is_ciphertext else command_of(transfer)


@dataclass(slots=True, eq=False)
class Pair(Item):
    """A transaction. Either half may lie outside the capture."""

    request: TransferSeen | None
    responses: list[TransferSeen]
    answered: Record | None = None
    """Where its last Response ended."""
    meets_a_gap: bool = False
    """Then its tag may have been answered and used again unseen."""

    @classmethod
    def alone(cls, seen: TransferSeen, ended: Record) -> "Pair":
        """Of a transfer whose tag is ciphertext."""
        if isinstance(seen.transfer, Request):
            return cls(seen.record, seen.way, seen, [])
        return cls(seen.record, 1 - seen.way, None, [seen], ended)

    @property
    def state(self) -> PairState:
        if (self.request or self.responses[0]).is_ciphertext:
            return "not paired"
        if not self.request:
            return "request not seen"
        return "answered" if self.answered else "not followed" if self.meets_a_gap else "open"

    @property
    def latency(self) -> tuple[int, str] | None:
        if not (self.request and self.answered):
            return None
        (start, unit), (end, end_unit) = self.request.record.when, self.answered.when
        return (end - start, unit) if unit == end_unit else None


@dataclass(slots=True, eq=False)
class TlMessageSeen(Item):
    """Any but poison, which belongs to its transfer."""

    flit: int
    half: Literal["lower", "upper"]
    bits: int

    @property
    def message_type(self) -> int:
        return self.bits & 0xFF

    @property
    def shared_data(self) -> bool | None:
        ends_release = self.message_type == MessageType.INITIAL_RELEASE_COMPLETE
        return bool(self.bits & SHARED_DATA_FLAG) if ends_release else None


@dataclass(slots=True, eq=False)
class DlMessageSeen(Item):
    message: Message


@dataclass(slots=True, eq=False)
class CreditLevels(Item):
    """What the sender of `way` holds, in the accounts that have just changed."""

    levels: dict[str, int]
    is_absolute: bool
    """If not, a level is counted from what it was when the capture began."""


@dataclass(slots=True, eq=False)
class Event(Item):
    kind: EventKind
    text: str

    @property
    def lasts_to_the_end(self) -> bool:
        """It is dated where it began."""
        return self.kind in ("credit stall", "unanswered")

    @property
    def is_anomaly(self) -> bool:
        return self.kind not in ("reset", "joined", "unread", "link restart", "no key")


@dataclass(slots=True, eq=False)
class Broken(Item):
    violation: Violation
