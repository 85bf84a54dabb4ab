"""Byte lanes (2.8). A beat's data is one integer, with lane i in bits 8i+7..8i."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ualink.protocol.upli.encodings import BEAT_BYTES, REGION_BYTES

ALL_LANES = (1 << BEAT_BYTES) - 1
ALL_BITS = (1 << 8 * BEAT_BYTES) - 1

_BYTES_OF_EIGHT_LANES = [bytes(0xFF * (n >> lane & 1) for lane in range(8)) for n in range(256)]
_BIT_0_OF_EACH_WORD = sum(1 << 64 * word for word in range(8))
# Multiplying by this moves bit 64i to bit 448 + i, and no two partial products meet.
_GATHER_WORDS = sum(1 << 448 - 63 * word for word in range(8))


@lru_cache(maxsize=4096)
def bits_of(lanes: int) -> int:
    """Widen a mask of lanes to a mask of data bits."""
    groups = lanes.to_bytes(8, "little")
    return int.from_bytes(b"".join([_BYTES_OF_EIGHT_LANES[group] for group in groups]), "little")


def zero_lanes(data: int) -> int:
    """The mask of the lanes that hold 0."""
    octets = data.to_bytes(BEAT_BYTES, "little")
    return sum(1 << lane for lane, octet in enumerate(octets) if not octet)


def lowest_lane(lanes: int) -> int:
    return (lanes & -lanes).bit_length() - 1


def lanes_named(lanes: int) -> str:
    """Such as "lane 5", or "lanes 0-3, 56"."""
    runs = [found.span() for found in re.finditer("1+", f"{lanes:b}"[::-1])]
    names = [f"{first}-{end - 1}" if end > first + 1 else f"{first}" for first, end in runs]
    return f"lane{'s' * (lanes.bit_count() > 1)} {', '.join(names)}"


@lru_cache(maxsize=1024)  # A beat's sender, its checker and its receiver all ask.
def data_parity(data: int) -> int:
    """Eight even-parity bits, bit i for lanes 8i..8i+7 (3.1.1)."""
    data ^= data >> 32
    data ^= data >> 16
    data ^= data >> 8
    data ^= data >> 4
    data ^= data >> 2
    data ^= data >> 1
    return (data & _BIT_0_OF_EACH_WORD) * _GATHER_WORDS >> 448 & 0xFF


def beats_touched(addr: int, size: int) -> int:
    return (addr % BEAT_BYTES + size + BEAT_BYTES - 1) // BEAT_BYTES


def split_into_regions(addr: int, size: int) -> Iterator[tuple[int, int]]:
    """The (address, size) pieces of a transfer, none of which crosses 256 bytes."""
    end = addr + size
    while addr < end:
        piece = min(end - addr, REGION_BYTES - addr % REGION_BYTES)
        yield addr, piece
        addr += piece


def port_for_region(dst: int, addr: int, ports: int) -> int:
    """Our choice of source port. Any function of the destination and the region is legal."""
    return (dst + addr // REGION_BYTES) % ports
