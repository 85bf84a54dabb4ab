"""Walks the segments of payload flits, as their headers direct (6.3.4)."""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from ualink.protocol.dl.flits import (
    HALF_SEGMENT,
    SECTOR_BYTES,
    SEGMENT_SECTORS,
    SEGMENT_STARTS,
    DlFlit,
)
from ualink.protocol.dl.headers import ALT, MESSAGE_BITS, SLOTS
from ualink.protocol.tl.flits import Flit


class Use(Enum):
    ALT = "alternative sector"
    CARRY = "carry-over"
    SLOT0 = "slot 0"
    SLOT1 = "slot 1"
    FILLER = "filler"


# Plain names for the hot paths.
ALT_SECTOR, CARRY, SLOT0, SLOT1, FILLER = Use


@dataclass(slots=True)
class Piece:
    use: Use
    segment: int
    sector: int
    """Its first, of the flit's 157."""
    octets: bytes
    completes: Flit | None = None

    @property
    def dword(self) -> int:
        return int.from_bytes(self.octets, "little")


class Walker:
    """Carry-over is flagged nowhere, so it must see each payload flit once, in order."""

    def __init__(self) -> None:
        self.carry = 0
        """The sectors that the open TL flit still lacks."""
        self._octets, self._message = b"", (False, False)

    def resume(self, carry: int) -> None:
        """In mid-stream. Zeros stand for the part of the open TL flit that was not seen."""
        self.carry, self._octets = carry, bytes(SECTOR_BYTES * (HALF_SEGMENT - carry))

    def pieces(self, flit: DlFlit) -> list[Piece]:
        """A slot 1 for which there is no room is passed over."""
        payload, pieces = flit.payload, []
        for use, segment, sector, span, message, lacking in places(self.carry, flit.segments):
            octets, completes = payload[span], None
            if lacking is not None:
                if message is None:
                    self._octets += octets
                else:
                    self._octets, self._message = octets, message
                self.carry = lacking
                if not lacking:
                    m0, m1 = self._message
                    completes = Flit.from_bytes(self._octets, m0, m1)
            pieces.append(Piece(use, segment, sector, octets, completes))
        return pieces


class _Place(NamedTuple):
    use: Use
    segment: int
    sector: int
    span: slice
    message: tuple[bool, bool] | None = None
    """M0 and M1, where a TL flit starts."""
    lacking: int | None = None
    """Of a piece of a TL flit, the sectors that are still to come."""


@lru_cache(maxsize=4096)
def places(carry: int, headers: bytes) -> tuple[_Place, ...]:
    """Where the pieces lie. A busy link has few such patterns."""
    found: list[_Place] = []
    at = 0

    def take(use: Use, count: int, *of_a_tl_flit: Any) -> None:
        nonlocal at
        span = slice(SECTOR_BYTES * at, SECTOR_BYTES * (at + count))
        found.append(_Place(use, segment, at, span, *of_a_tl_flit))
        at += count

    for segment, header in enumerate(headers):
        at = start = SEGMENT_STARTS[segment]
        end = start + SEGMENT_SECTORS[segment]
        if header & ALT:
            take(Use.ALT, 1)
        if carry:
            take(Use.CARRY, carry, None, 0)
            carry = 0
        for slot, use, fill_to in (0, Use.SLOT0, start + HALF_SEGMENT), (1, Use.SLOT1, end):
            if header & SLOTS[slot] and at < end:
                count, bits = min(HALF_SEGMENT, end - at), MESSAGE_BITS[slot].of(header)
                take(use, count, (bool(bits & 1), bits > 1), carry := HALF_SEGMENT - count)
            elif at < fill_to:
                take(Use.FILLER, fill_to - at)
    return tuple(found)
