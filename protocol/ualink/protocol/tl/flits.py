"""The 64-byte flit, its two halves, and messages (5.1)."""

from enum import IntEnum, StrEnum
from typing import NamedTuple, Self

from ualink.protocol.errors import UsageError

FLIT_BYTES = 64
HALF_BYTES = 32
HALF_BITS = 256
HALF = (1 << HALF_BITS) - 1
SECTOR_BITS = 32
SECTORS = 8
"""In one half."""

AUTH_TAG_BITS = 64
AUTH_TAG = (1 << AUTH_TAG_BITS) - 1
AUTH_TAG_SLOTS = 4

REQUEST_ALLOWANCE, RESPONSE_ALLOWANCE = 4, 8
"""The source rate limits of 5.7."""


class Flit(NamedTuple):
    """Each half is a little-endian number, so sector 0 is the lowest 32 bits of `lower`."""

    lower: int = 0
    upper: int = 0
    m0: bool = False
    m1: bool = False

    @classmethod
    def from_bytes(cls, octets: bytes, m0: bool = False, m1: bool = False) -> Self:
        if len(octets) != FLIT_BYTES:
            raise UsageError(f"a TL flit has {FLIT_BYTES} bytes, not {len(octets)}")
        bits = int.from_bytes(octets, "little")
        return tuple.__new__(cls, (bits & HALF, bits >> HALF_BITS, bool(m0), bool(m1)))

    def __bytes__(self) -> bytes:
        lower, upper, _, _ = self
        if (lower | upper) >> HALF_BITS:
            raise UsageError(f"each half of a flit is a number of {HALF_BITS} bits")
        return (lower | upper << HALF_BITS).to_bytes(FLIT_BYTES, "little")


class Half(StrEnum):
    """What a half-flit is. Only a message is marked; the rest follows from what came before."""

    CONTROL = "control"
    DATA = "data"
    BYTE_ENABLES = "byte_enables"
    AUTH_TAGS = "auth_tags"
    MANDATORY_NOP = "mandatory_nop"
    POISON = "poison"
    MESSAGE = "message"


class MessageType(IntEnum):
    """Byte 0 of a message half-flit (Table 5-28)."""

    NOP = 0x00
    INITIAL_RELEASE_COMPLETE = 0x01
    POISONED_DATA = 0x20


SHARED_DATA_FLAG = 1 << 8
"""In an Initial Credit Release Complete message."""


def spelt(half: int) -> str:
    """A half as the specification draws it: sector by sector, the highest first."""
    return half.to_bytes(HALF_BYTES, "big").hex("_", 4)
