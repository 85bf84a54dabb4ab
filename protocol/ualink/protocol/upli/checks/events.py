"""What an interface checker tells scoreboards. It reports what it saw, legal or not."""

from enum import IntFlag
from typing import NamedTuple

from ualink.protocol.upli.signals import AnyChannel, RdRspBeat, Side, WrRspBeat
from ualink.protocol.upli.transactions import Request, Transaction


class Damage(IntFlag):
    """Which parity of a data beat was wrong."""

    NONE = 0
    DATA = 1
    ENABLES = 2


class RequestBegan(NamedTuple):
    """A Request's own beat. Its data may still be on the way."""

    transaction: Transaction


class RequestEnded(NamedTuple):
    transaction: Transaction
    damage: dict[int, Damage]
    """By offset, for the beats that had any."""


class ResponseBeat(NamedTuple):
    beat: RdRspBeat | WrRspBeat
    damaged: bool


class UnknownData(NamedTuple):
    """Lanes of a Read Response that were X or Z. That is right for memory never written."""

    transaction: Transaction
    offset: int
    lanes: int


class Answered(NamedTuple):
    transaction: Transaction


class ControlError(NamedTuple):
    """The receiver must discard the beat or credit return, and enter Drop Mode (3.1.3)."""

    channel: AnyChannel
    receiver: Side
    beat: Request | RdRspBeat | WrRspBeat | None = None


class Reset(NamedTuple):
    pass


Event = RequestBegan | RequestEnded | ResponseBeat | UnknownData | Answered | ControlError | Reset
