"""Modes, streams and keys (9.5.7, 9.5.8), and the messages that swap a master key."""

from enum import IntEnum, StrEnum
from typing import Literal, Self

from ualink.protocol.errors import UsageError
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.encodings import CARRIES_DATA, ISOLATE, MESSAGE, WRITE_FULL, Message
from ualink.protocol.upli.transactions import Request

KEY_BYTES = 32
MAX_COUNT = (1 << 32) - 1
"""A stream key serves so many transactions if no threshold is configured."""
ADDRESS_LSB, ADDRESS_BITS = 2, 16
ENCRYPTED_ADDRESS = (1 << ADDRESS_BITS) - 1 << ADDRESS_LSB
"""ReqAddr[17:2]."""

Direction = Literal["tx", "rx"]
EventKind = Literal["integrity", "expired", "stale", "invalid", "timeout"]


class Mode(StrEnum):
    OFF = "off"
    ENCRYPTION = "encryption"
    INTEGRITY = "integrity"
    """Encryption with integrity. There is no integrity alone."""


class Stream(IntEnum):
    REQUESTS = 0
    READ_RESPONSES = 1
    WRITE_RESPONSES = 2

    @property
    def label(self) -> str:
        return ("request", "read response", "write response")[self] + " stream"


KEY_ROLLS = dict(zip(Stream, [*Message][1:], strict=True))
"""The KeyRollMSG that moves each stream to the new master key."""
_ROLLED: dict[int, Stream] = {message: stream for stream, message in KEY_ROLLS.items()}


class Key(bytes):
    """256 secret bits. Printing it, or anything that holds it, does not show them."""

    def __new__(cls, octets: bytes) -> Self:
        if not isinstance(octets, bytes | bytearray) or len(octets) != KEY_BYTES:
            raise UsageError(f"a key is {KEY_BYTES} bytes")
        return super().__new__(cls, octets)

    def __repr__(self) -> str:
        return "<key>"

    __str__ = __repr__


def stream_of(transfer: Transfer) -> Stream:
    if isinstance(transfer, Request):
        return Stream.REQUESTS
    return Stream.READ_RESPONSES if transfer.data else Stream.WRITE_RESPONSES


def rolled_by(transfer: Transfer) -> Stream | None:
    """Of a KeyRollMSG, whose type is in the clear."""
    is_message = isinstance(transfer, Request) and transfer.cmd == MESSAGE
    return _ROLLED.get(transfer.metadata) if is_message and isinstance(transfer, Request) else None


def answered_on(rolled: Stream) -> Stream:
    """The stream of the Response to that stream's KeyRollMSG."""
    return Stream.WRITE_RESPONSES if rolled is Stream.REQUESTS else rolled


def is_isolate(transfer: Transfer) -> bool:
    return isinstance(transfer, ResponsePart) and transfer.status == ISOLATE and not transfer.data


def encrypts_enables(transfer: Transfer) -> bool:
    is_request = isinstance(transfer, Request)
    return is_request and bool(transfer.cmd & CARRIES_DATA) and transfer.cmd != WRITE_FULL  # type: ignore[union-attr]
