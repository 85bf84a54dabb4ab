"""The packets of a pcap or a pcapng file, one at a time.

Scapy's reader gives a second section the first one's interfaces, so this is our own.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from ualink.pcap.records import CaptureError

MAX_BLOCK_BYTES = 1 << 24
SECTION, INTERFACE, OLD_PACKET, SIMPLE_PACKET, PACKET = 0x0A0D0D0A, 1, 2, 3, 6
BYTE_ORDER_MAGIC = 0x1A2B3C4D
END_OF_OPTIONS, IF_NAME, IF_DESCRIPTION, IF_TSRESOL, IF_TSOFFSET = 0, 2, 3, 9, 14

_PS = 10**12
_PCAP_MAGICS = {
    struct.pack(f"{order}I", magic): (order, ticks)
    for order in "<>"
    for magic, ticks in ((0xA1B2C3D4, 10**6), (0xA1B23C4D, 10**9))
}
_SECTION_BYTES = SECTION.to_bytes(4)
_LEAST_BODY = {SECTION: 16, INTERFACE: 8, OLD_PACKET: 20, SIMPLE_PACKET: 4, PACKET: 20}
_NUMBERED = 9, 0xBAD, 0x4000_0BAD
"""Journal entries and custom blocks, which Wireshark counts among the packets."""


class CutOffError(CaptureError):
    """The file ends within a record. All before that is sound."""


@dataclass(eq=False)
class Interface:
    link_type: int
    ticks_a_second: int = 10**6
    name: str = ""
    description: str = ""
    snap_length: int = 0
    offset_seconds: int = 0
    number: int = 0
    """Within its section."""


_NO_INTERFACE = Interface(link_type=-1)


class Packet(NamedTuple):
    interface: Interface
    time_ps: int | None
    data: bytes
    original_length: int = 0

    def whole_data(self) -> bytes:
        """A snap length is no fault of the sender's, and must not pass for a short flit."""
        if len(self.data) < self.original_length:
            kept = f"only {len(self.data):,} of a packet's {self.original_length:,} bytes"
            raise CaptureError(f"{kept} were captured. Capture it without a snap length")
        return self.data


def is_container(head: bytes) -> bool:
    return head[:4] == _SECTION_BYTES or head[:4] in _PCAP_MAGICS


def packets(file: BinaryIO) -> Iterator[Packet]:
    magic = file.read(4)
    return _pcapng(file, magic) if magic == _SECTION_BYTES else _pcap(file, magic)


def _pcap(file: BinaryIO, magic: bytes) -> Iterator[Packet]:
    order, ticks = _PCAP_MAGICS[magic]
    if len(rest := file.read(20)) < 20:
        raise CutOffError("it ends within its header")
    snap_length, link_type = struct.unpack(f"{order}12xII", rest)
    interface, offset = Interface(link_type & 0xFFFF, ticks), 24
    while head := file.read(16):
        if len(head) < 16:
            raise CutOffError(f"it ends within the packet at byte {offset:,}")
        seconds, fraction, length, on_the_wire = struct.unpack(f"{order}4I", head)
        if length > min(MAX_BLOCK_BYTES, max(snap_length, 1 << 18), on_the_wire):
            claim = f"claims to hold {length:,} of its {on_the_wire:,} bytes"
            raise CaptureError(f"the packet at byte {offset:,} {claim}, which cannot be")
        if len(data := file.read(length)) < length:
            raise CutOffError(f"it ends within the packet at byte {offset:,}")
        yield Packet(interface, seconds * _PS + fraction * _PS // ticks, data, on_the_wire)
        offset += 16 + length


def _pcapng(file: BinaryIO, magic: bytes) -> Iterator[Packet]:
    interfaces: list[Interface] = []
    for offset, order, kind, body in _blocks(file, magic):
        if kind == SECTION:
            if (major := struct.unpack_from(f"{order}H", body, 4)[0]) != 1:
                raise CaptureError(f"the section at byte {offset:,} is of pcapng version {major}")
            interfaces = []
        elif kind == INTERFACE:
            interfaces.append(_interface(order, body, len(interfaces)))
        elif kind in (PACKET, OLD_PACKET, SIMPLE_PACKET):
            yield _packet(offset, order, kind, body, interfaces)
        elif kind in _NUMBERED:
            yield Packet(_NO_INTERFACE, None, b"")


def _packet(offset: int, order: str, kind: int, body: bytes, known: list[Interface]) -> Packet:
    number, ticks, start = 0, None, 4
    if kind == SIMPLE_PACKET:
        (original,) = struct.unpack_from(f"{order}I", body)
        length = min(original, len(body) - start)
    else:
        form = f"{order}{'I' if kind == PACKET else 'H2x'}4I"
        number, high, low, length, original = struct.unpack_from(form, body)
        ticks, start = high << 32 | low, 20
    if number >= len(known):
        raise CaptureError(
            f"the packet at byte {offset:,} is of interface {number}, of {len(known)}"
        )
    if length > len(body) - start:
        room = f"its block has room for {len(body) - start:,}"
        raise CaptureError(f"the packet at byte {offset:,} claims {length:,} bytes, and {room}")
    interface = known[number]
    if ticks is None:
        length = min(length, interface.snap_length or length)
        return Packet(interface, None, body[start : start + length], original)
    time_ps = interface.offset_seconds * _PS + ticks * _PS // interface.ticks_a_second
    return Packet(interface, time_ps, body[start : start + length], original)


def _blocks(file: BinaryIO, magic: bytes) -> Iterator[tuple[int, str, int, bytes]]:
    offset, order, head = 0, "<", magic + file.read(8)
    while head:
        if len(head) < 12:
            raise CutOffError(f"it ends within the block at byte {offset:,}")
        if head[:4] == _SECTION_BYTES:
            order = "<" if head[8:] == BYTE_ORDER_MAGIC.to_bytes(4, "little") else ">"
            if head[8:] != struct.pack(f"{order}I", BYTE_ORDER_MAGIC):
                raise CaptureError(f"the section at byte {offset:,} has no byte-order mark")
        kind, length = struct.unpack_from(f"{order}II", head)
        lie = f"the block at byte {offset:,} claims {length:,} bytes"
        if length % 4 or not 12 + _LEAST_BODY.get(kind, 0) <= length <= MAX_BLOCK_BYTES:
            raise CaptureError(f"{lie}, which cannot be")
        rest = head[8:] + file.read(length - 12)
        if len(rest) < length - 8:
            if true_length := _length_by_its_end(order, rest):
                raise CaptureError(f"{lie}, and ends after {true_length:,}")
            raise CutOffError(f"it ends within the block at byte {offset:,}")
        if rest[-4:] != head[4:8]:
            raise CaptureError(f"{lie}, and does not end there")
        yield offset, order, kind, rest[:-4]
        offset, head = offset + length, file.read(12)


def _length_by_its_end(order: str, rest: bytes) -> int:
    """A block repeats its length at its end, which tells a wrong length from a cut."""
    words = struct.unpack_from(f"{order}{len(rest) // 4}I", rest)
    for place, word in enumerate(words):
        is_followed = place + 1 == len(words) or words[place + 1] in _LEAST_BODY
        if word == 12 + 4 * place and place >= 2 and is_followed:
            return int(word)
    return 0


def _interface(order: str, body: bytes, number: int) -> Interface:
    link_type, snap_length = struct.unpack_from(f"{order}H2xI", body)
    interface, at = Interface(link_type, snap_length=snap_length, number=number), 8
    while at + 4 <= len(body):
        code, length = struct.unpack_from(f"{order}HH", body, at)
        value, at = body[at + 4 : at + 4 + length], at + 4 + -(-length // 4) * 4
        if code == END_OF_OPTIONS:
            break
        if code == IF_NAME:
            interface.name = _text(value)
        elif code == IF_DESCRIPTION:
            interface.description = _text(value)
        elif code == IF_TSRESOL and value:
            interface.ticks_a_second = (2 if value[0] & 0x80 else 10) ** (value[0] & 0x7F)
        elif code == IF_TSOFFSET and len(value) == 8:
            (interface.offset_seconds,) = struct.unpack(f"{order}q", value)
    return interface


def _text(value: bytes) -> str:
    """A writer may end it with a zero."""
    return value.partition(b"\0")[0].decode(errors="replace")
