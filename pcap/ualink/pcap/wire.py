"""A record as one packet: our header, and after it a flit or a cycle of UPLI."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, get_args

from ualink.pcap.records import CaptureError, Kind, Layer, Record, Start, Tap
from ualink.protocol.dl.flits import ByteOrder, CrcOrder
from ualink.protocol.layout import Layout
from ualink.protocol.tl import Device
from ualink.protocol.upli.signals import CHANNELS, CREDITS, Side

LINK_TYPE = 147
"""LINKTYPE_USER0."""
MAGIC, VERSION = b"UALK", 1

HEADER = Layout(
    ("magic", "Magic", 32),
    ("version", "Version", 8),
    ("layer", "Layer", 4),
    ("kind", "Kind", 4),
    *[(name, name.upper(), 1) for name in ("m0", "m1")],
    ("corrupt", "Corrupt", 1),
    ("group_start", "FEC group start", 1),
    ("in_reset", "In reset", 1),
    ("lapsed", "Drop or Isolation Mode", 1),
    ("has_time", "Has a time", 1),
    ("has_cycle", "Has a cycle", 1),
    ("dir", "Direction", 1),
    ("port", "Port", 2),
    ("count", "Count", 5),
    ("auth", "AuthTags", 1),
    ("sender", "Sender of direction a", 1),
    ("start", "Start", 2),
    ("ports", "Bifurcation", 2),
    ("crc_order", "CRC order", 2),
    ("header_order", "Header order", 1),
    ("encrypted", "Encrypted", 1),
    ("reserved", "Reserved", 6),
    ("tap", "Tap", 16),
    ("time_ps", "Time in ps", 64),
    ("cycle", "Cycle", 64),
    source="the capture header",
)
"""Little-endian. It repeats its tap's main settings, for readers that see packets alone."""
HEADER_BYTES = HEADER.bits // 8
COUNT = HEADER.fields["count"]
"""0 in a tap's first record, and then 1 to 31 in turn. It shows where a tool has left some out."""
MAX_TAPS = 1 << HEADER.fields["tap"].bits

CHOICES: dict[str, tuple[Any, ...]] = {
    "layer": tuple(Layer),
    "port": (0, 1, 2, 3),
    "auth": (False, True),
    "sender": tuple(Device),
    "start": get_args(Start),
    "ports": (1, 2, 4),
    "crc_order": get_args(CrcOrder),
    "header_order": get_args(ByteOrder),
    "encrypted": (False, True),
}
"""The settings of a `Tap` that the header has. Each field holds a place in one of these."""
TAP_BITS = HEADER.mask("magic", "version", "tap", *CHOICES)

_KIND, _FLAGS, _WAY, _TIME, _CYCLE = (
    HEADER.fields[name].lsb for name in ("kind", "m0", "dir", "time_ps", "cycle")
)
_HAS_TIME, _HAS_CYCLE = HEADER.mask("has_time"), HEADER.mask("has_cycle")
_LONG = (1 << 64) - 1


def next_count(count: int) -> int:
    return count % ((1 << COUNT.bits) - 1) + 1


def tap_word(tap: Tap, number: int) -> int:
    """The bits of the header that are the same in all of a tap's records."""
    values = {name: choices.index(getattr(tap, name)) for name, choices in CHOICES.items()}
    values |= {"magic": int.from_bytes(MAGIC, "little"), "version": VERSION}
    values["tap"] = number % MAX_TAPS
    return sum(value << HEADER.fields[name].lsb for name, value in values.items())


def packet_of(record: Record, of_tap: int) -> bytes:
    word = of_tap | record.kind << _KIND | record.flags << _FLAGS | record.way << _WAY
    if record.time_ps is not None:
        word |= _HAS_TIME | (record.time_ps & _LONG) << _TIME
    if record.cycle is not None:
        word |= _HAS_CYCLE | (record.cycle & _LONG) << _CYCLE
    return word.to_bytes(HEADER_BYTES, "little") + record.data


def header_word(packet: bytes) -> int:
    if len(packet) < HEADER_BYTES or not packet.startswith(MAGIC):
        raise CaptureError("it does not begin with our capture header")
    return int.from_bytes(packet[:HEADER_BYTES], "little")


def settings_in(word: int) -> dict[str, Any]:
    if (version := HEADER.fields["version"].of(word)) != VERSION:
        raise CaptureError(f"its header has version {version}, and this ualink reads {VERSION}")
    settings = {}
    for name, choices in CHOICES.items():
        if (place := HEADER.fields[name].of(word)) >= len(choices):
            raise CaptureError(f"its header has {place} as its {name}, which means nothing")
        settings[name] = choices[place]
    return settings


def record_of(packet: bytes, word: int, tap: Tap) -> Record:
    if (kind := word >> _KIND & 0xF) > Kind.EXCUSE:
        raise CaptureError(f"its header has {kind} as its kind, which means nothing")
    time = word >> _TIME & _LONG if word & _HAS_TIME else None
    cycle = word >> _CYCLE if word & _HAS_CYCLE else None
    flags = word >> _FLAGS & 0x3F
    return Record(tap, packet[HEADER_BYTES:], word >> _WAY & 1, flags, time, cycle, kind)


HANDSHAKE = Layout(
    *[
        (f"{s.lower()}_clk_{p.lower()}", f"{s}Clk{p}", 1)
        for s in ("Orig", "Comp")
        for p in ("Req", "Ack")
    ],
    ("reserved", "Reserved", 4),
    source="the handshake",
)
UPLI_PARTS = [
    ("handshake", HANDSHAKE),
    *[(f"{channel.name}Credit", CREDITS) for channel in CHANNELS],
    *[(channel.name, channel.layout) for channel in CHANNELS],
]
"""A cycle of UPLI. Each part is little-endian, and begins at a byte.

If a second copy follows, its set bits are the pins that were X or Z.
"""
UPLI_BYTES = sum(-(-layout.bits // 8) for _, layout in UPLI_PARTS)
BLOCK_BYTES = 9
"""Of one 64B/66B block, little-endian, with the bit that is sent first in bit 0."""


def _moves() -> Iterable[tuple[int, int, int, int]]:
    """Side, place among its pins, mask and place in the packet."""
    yield from ((side, 0, 3, 2 * side) for side in (0, 1))
    places = [(c.sender.peer, c.credit_lsb) for c in CHANNELS]
    places += [(c.sender, c.lsb) for c in CHANNELS]
    at = 8
    for (side, lsb), (_, layout) in zip(places, UPLI_PARTS[1:], strict=True):
        yield [*Side].index(side), lsb, (1 << layout.bits) - 1, at
        at += -(-layout.bits // 8) * 8


_MOVES = tuple(_moves())
Pins = tuple[int, int]
"""The Originator's and the Completer's, as `PINS` lays them out."""


def upli_data(pins: Pins, unknown: Pins = (0, 0)) -> bytes:
    word = sum((pins[side] >> lsb & mask) << at for side, lsb, mask, at in _MOVES)
    return word.to_bytes(UPLI_BYTES, "little") + (upli_data(unknown) if any(unknown) else b"")


@lru_cache(maxsize=64)
def upli_pins(data: bytes) -> Pins:
    word, pins = int.from_bytes(data, "little"), [0, 0]
    for side, lsb, mask, at in _MOVES:
        pins[side] |= (word >> at & mask) << lsb
    return pins[0], pins[1]
