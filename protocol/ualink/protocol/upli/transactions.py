"""Requests and Responses, each with all of its beats (2.7.3, 2.8)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, Self, TypedDict, Unpack

from ualink.protocol.errors import UsageError
from ualink.protocol.upli.encodings import (
    ADDRESS_BITS,
    ATOMIC_NR,
    ATOMIC_R,
    ATOMICS,
    BEAT_BYTES,
    CARRIES_DATA,
    ELEMENT_BYTES,
    MEMORY_COMMANDS,
    MESSAGE,
    READ,
    REGION_BYTES,
    VENDOR_COMMANDS,
    VENDOR_MESSAGES,
    WRITE,
    WRITE_FULL,
    command_name,
    status_name,
)
from ualink.protocol.upli.lanes import ALL_BITS, ALL_LANES, beats_touched

ANY = -1
"""As a Request's tag or port: the Originator chooses."""
_EVERY_BYTE = 0xFF
"""As a Read's ReqAttr."""
_IS_POISONED = attrgetter("poisoned")


class Payload(NamedTuple):
    """The 64 lanes of one beat. Read data has no enables on the wire, and keeps the default."""

    data: int
    enables: int = ALL_LANES
    poisoned: bool = False


class Header(TypedDict, total=False):
    """The fields that every kind of Request leaves to its caller."""

    src: int
    dst: int
    tag: int
    vc: int
    port: int
    auth_tag: int


@dataclass(slots=True)
class Request:
    """The Request channel's fields as they are on the wire, and the OrigData that goes along.

    The constructor takes anything, legal or not. The class methods build only legal Requests.
    """

    cmd: int
    addr: int = 0
    length: int = 0
    """ReqLen: doublewords less one."""
    num_beats: int = 0
    """ReqNumBeats: data beats less one."""
    attr: int = 0
    metadata: int = 0
    asi: int = 0
    src: int = 0
    dst: int = 0
    tag: int = ANY
    vc: int = 0
    port: int = ANY
    auth_tag: int = 0
    data: list[Payload] = field(default_factory=list)

    @classmethod
    def read(cls, addr: int, size: int, **header: Unpack[Header]) -> Self:
        """Read `size` bytes at any byte address."""
        length = _doublewords(addr, size) - 1
        selected = (1 << size) - 1 << addr % 4
        attr = selected & 0xF | (selected >> 4 * length) << 4
        return cls(READ, addr & ~3, length, 0, attr, **header)

    @classmethod
    def write(cls, addr: int, data: bytes, enables: int = -1, **header: Unpack[Header]) -> Self:
        """Write at any byte address. Bit i of `enables` says whether `data[i]` is written."""
        length = _doublewords(addr, len(data)) - 1
        beats = _in_lanes(addr % BEAT_BYTES, data, enables)
        return cls(WRITE, addr & ~3, length, len(beats) - 1, data=beats, **header)

    @classmethod
    def write_full(cls, addr: int, data: bytes, **header: Unpack[Header]) -> Self:
        if addr % BEAT_BYTES or len(data) % BEAT_BYTES:
            raise UsageError(
                f"a WriteFull covers whole 64-byte blocks, not {len(data)} bytes at {addr:#x}"
            )
        request = cls.write(addr, data, **header)
        request.cmd = WRITE_FULL
        return request

    @classmethod
    def atomic(
        cls,
        op_type: int,
        addr: int,
        element_bytes: int,
        operands: Sequence[int | None],
        second_operands: Sequence[int] | None = None,
        *,
        returns: bool = True,
        **header: Unpack[Header],
    ) -> Self:
        """An AtomicR, or an AtomicNR, on the elements from `addr` up. `None` skips an element.

        Elements are little-endian and lie in one 64-byte block, or with `second_operands` in one
        32-byte block.
        """
        if element_bytes not in ELEMENT_BYTES or op_type not in range(32):
            raise UsageError("an Atomic has an OpType of 0-31 and elements of 1, 2, 4 or 8 bytes")
        block = BEAT_BYTES if second_operands is None else BEAT_BYTES // 2
        size = element_bytes * len(operands)
        length = _doublewords(addr, size) - 1
        if addr % element_bytes or addr % block + size > block:
            raise UsageError(
                f"{len(operands)} elements of {element_bytes} bytes at {addr:#x} are misaligned "
                f"or leave their {block}-byte block"
            )
        data, enables = _elements_in_lanes(addr % block, element_bytes, operands)
        if second_operands is None:
            addr &= ~3
        elif len(second_operands) != len(operands):
            raise UsageError("a two-operand Atomic has a second operand for each first one")
        else:
            data |= _elements_in_lanes(addr % block + block, element_bytes, second_operands)[0]
            enables |= enables << block
            addr, length = addr - addr % block, 15
        attr = (op_type & 0xF) << 4 | ELEMENT_BYTES.index(element_bytes) << 2 | op_type >> 4
        cmd = ATOMIC_R if returns else ATOMIC_NR
        return cls(cmd, addr, length, 0, attr, data=[Payload(data, enables)], **header)

    @classmethod
    def message(
        cls, message_type: int, data: bytes = bytes(BEAT_BYTES), **header: Unpack[Header]
    ) -> Self:
        """A UPLI Write Message. Only vendor types (0xF0-0xFF) have a payload of their own."""
        if message_type not in VENDOR_MESSAGES:
            if message_type not in range(4):
                raise UsageError(f"message type {message_type:#x} is reserved")
            if data != bytes(BEAT_BYTES):
                raise UsageError("a standard message carries one beat of zeros")
        beats = _opaque_beats(data)
        return cls(MESSAGE, 0, 0, len(beats) - 1, 0, message_type, data=beats, **header)

    @classmethod
    def vendor(
        cls,
        cmd: int,
        data: bytes = b"",
        *,
        addr: int = 0,
        length: int = 0,
        attr: int = 0,
        metadata: int = 0,
        asi: int = 0,
        **header: Unpack[Header],
    ) -> Self:
        """A vendor-defined command, whose fields mean nothing to the fabric."""
        if cmd not in VENDOR_COMMANDS:
            raise UsageError(f"{cmd:#x} is no vendor command (0x08-0x0f, 0x2c-0x2f, 0x3c-0x3f)")
        if data and not cmd & CARRIES_DATA:
            raise UsageError("a vendor Read carries no data")
        beats = _opaque_beats(data) if cmd & CARRIES_DATA else []
        num_beats = max(len(beats) - 1, 0)
        return cls(cmd, addr, length, num_beats, attr, metadata, asi, data=beats, **header)

    def copy(self) -> Self:
        """It shares the list of beats."""
        return type(self)(*_FIELDS_OF_A_REQUEST(self))

    @property
    def size(self) -> int:
        """The bytes that ReqLen names."""
        return 4 * self.length + 4

    @property
    def blocks(self) -> int:
        """How many aligned 64-byte blocks ReqAddr and ReqLen touch."""
        return beats_touched(self.addr, 4 * self.length + 4)

    @property
    def is_vendor_defined(self) -> bool:
        return self.cmd in VENDOR_COMMANDS or (
            self.cmd == MESSAGE and self.metadata in VENDOR_MESSAGES
        )

    @property
    def poisoned(self) -> bool:
        return any(map(_IS_POISONED, self.data))

    @property
    def op_type(self) -> int:
        return self.attr >> 4 | (self.attr & 1) << 4

    @property
    def element_bytes(self) -> int:
        return ELEMENT_BYTES[self.attr >> 2 & 3]

    def lanes_in_range(self) -> list[int]:
        """For each block, the lanes between ReqAddr and the end that ReqLen gives."""
        return [*_lanes_by_block(self.addr % BEAT_BYTES, self.length, _EVERY_BYTE)]

    def lanes_selected(self) -> list[int]:
        """For each beat of a Read's Response, the lanes that mean something."""
        return [*_lanes_by_block(self.addr % BEAT_BYTES, self.length, self.attr)]

    def __str__(self) -> str:
        text = command_name(self.cmd)
        if self.cmd == MESSAGE:
            text += f" type {self.metadata:#04x}"
        elif self.cmd in ATOMICS:
            text += f" {self.addr:#x}, OpType {self.op_type} on {self.element_bytes} B"
        elif self.cmd in MEMORY_COMMANDS:
            text += f" {self.addr:#x}, {self.size} B"
            if self.cmd == READ and self.attr != _EVERY_BYTE:
                text += f", ReqAttr {self.attr:#04x}"
        if self.tag != ANY:
            text += f", tag {self.tag:#05x}"
        if self.port != ANY:
            text += f", port {self.port}"
        poison = ", poisoned" if self.poisoned else ""
        return f"{text}, VC {self.vc}, ID {self.src} to {self.dst}{poison}"


_FIELDS_OF_A_REQUEST = attrgetter(*[each.name for each in fields(Request)])


@dataclass(slots=True)
class Response:
    """A Read Response if it has data, in order of offset. Otherwise a Write Response."""

    status: int = 0
    src: int = 0
    dst: int = 0
    tag: int = 0
    vc: int = 0
    port: int = 0
    auth_tag: int = 0
    data: list[Payload] = field(default_factory=list)

    @classmethod
    def to(cls, request: Request, status: int = 0, data: Sequence[Payload] = ()) -> Self:
        return cls(
            status, request.dst, request.src, request.tag, request.vc, request.port, 0, list(data)
        )

    @property
    def poisoned(self) -> bool:
        return any(map(_IS_POISONED, self.data))

    def bytes_at(self, addr: int, size: int) -> bytes:
        """The data of a read of `size` bytes at `addr`, taken from its lanes."""
        lanes = b"".join([beat.data.to_bytes(BEAT_BYTES, "little") for beat in self.data])
        return lanes[addr % BEAT_BYTES : addr % BEAT_BYTES + size]

    def __str__(self) -> str:
        return status_name(self.status) + (", poisoned" if self.poisoned else "")


@dataclass(slots=True, eq=False)
class Transaction:
    """A Request and what became of it. Times are cycles of the interface where it was seen."""

    request: Request
    sent_at: int | None = None
    response: Response | None = None
    answered_at: int | None = None

    def __str__(self) -> str:
        sent = "not sent" if self.sent_at is None else f"cycle {self.sent_at}"
        outcome = f"{self.response} at cycle {self.answered_at}" if self.response else "open"
        return f"{sent}: {self.request} -> {outcome}"


@lru_cache(maxsize=4096)
def _lanes_by_block(first_lane: int, length: int, attr: int) -> tuple[int, ...]:
    size = 4 * length + 4
    selected = (1 << size) - 1 ^ ~attr & 0xF
    if length:
        selected ^= (~attr >> 4 & 0xF) << 4 * length
    selected <<= first_lane
    return tuple(selected >> lane & ALL_LANES for lane in range(0, first_lane + size, BEAT_BYTES))


def _doublewords(addr: int, size: int) -> int:
    if addr >> ADDRESS_BITS:
        raise UsageError(f"address {addr:#x} does not fit in {ADDRESS_BITS} bits")
    if size < 1 or addr % REGION_BYTES + size > REGION_BYTES:
        raise UsageError(
            f"one Request moves 1 to 256 bytes within a 256-byte region, not {size} at {addr:#x}"
        )
    return (addr % 4 + size + 3) // 4


def _in_lanes(first_lane: int, data: bytes, enables: int) -> list[Payload]:
    bits = int.from_bytes(data, "little") << 8 * first_lane
    enables = (enables & (1 << len(data)) - 1) << first_lane
    return [
        Payload(bits >> 8 * lane & ALL_BITS, enables >> lane & ALL_LANES)
        for lane in range(0, first_lane + len(data), BEAT_BYTES)
    ]


def _opaque_beats(data: bytes) -> list[Payload]:
    if not 0 < len(data) <= REGION_BYTES:
        raise UsageError(f"a Request carries 1 to 256 bytes, not {len(data)}")
    return _in_lanes(0, data, -1)


def _elements_in_lanes(lane: int, size: int, values: Sequence[int | None]) -> tuple[int, int]:
    data = enables = 0
    for value in values:
        if value is not None:
            if not -(1 << 8 * size - 1) <= value < 1 << 8 * size:
                raise UsageError(f"operand {value} does not fit in {size} bytes")
            data |= value % (1 << 8 * size) << 8 * lane
            enables |= (1 << size) - 1 << lane
        lane += size
    return data, enables
