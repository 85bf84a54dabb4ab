"""What both ends of a link must agree on. Nothing on the wire negotiates any of it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from ualink.protocol.errors import UsageError
from ualink.protocol.upli.encodings import ID_BITS
from ualink.protocol.upli.transactions import Request

MAX_ROWS, MAX_WAYS = 1 << ID_BITS, 4
REGION_LSB = 20
"""A cache entry holds ReqAddr from this bit up, so it stands for 1 MiB."""


class Device(StrEnum):
    ACCELERATOR = "accelerator"
    SWITCH = "switch"

    @property
    def peer(self) -> "Device":
        return Device.SWITCH if self is Device.ACCELERATOR else Device.ACCELERATOR


@dataclass(frozen=True)
class StreamConfig:
    """Of one direction."""

    sender: Device = Device.ACCELERATOR
    auth: bool = False
    cache_rows: int = MAX_ROWS
    cache_ways: int = MAX_WAYS
    """0 if there are no address caches."""
    message_enables: bool = True
    """Whether a UPLI Write Message has a byte-enable half. 5.1.1 can be read either way."""
    enables_by_address: bool = True
    """Whether a Write's enables lie by offset in the 256-byte block, as an Atomic's do.

    5.1.1 can also be read to start them at bit 0.
    """
    encrypted: bool = False
    """Whether UALinkSec protects what it carries. Then no tag pairs a Response with its Request."""

    def __post_init__(self) -> None:
        if not (0 < self.cache_rows <= MAX_ROWS and 0 <= self.cache_ways <= MAX_WAYS):
            shape = f"{self.cache_rows} rows of {self.cache_ways}"
            raise UsageError(f"a cache has up to {MAX_ROWS} rows of {MAX_WAYS} ways, not {shape}")
        object.__setattr__(self, "sender", Device(self.sender))

    @property
    def reverse(self) -> Self:
        return replace(self, sender=self.sender.peer)

    def cache_row(self, request: Request) -> int:
        """The ID that varies: the destination out of an Accelerator, else the source (5.5)."""
        return request.dst if self.sender is Device.ACCELERATOR else request.src


def stream_config(given: object) -> StreamConfig:
    if not isinstance(given, StreamConfig):
        raise UsageError(f"this needs a StreamConfig, such as StreamConfig(device), not {given!r}")
    return given
